"""A column of times, as values that sort. pandas parses the dates."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from seqcluster.common.errors import InputError, SuggestedOptions, ignore_warnings
from seqcluster.common.types import Array
from seqcluster.data.ragged import are_integers
from seqcluster.data.vocabulary import format_token
from seqcluster.readers.cells import MONTHS, parse_numbers, quote_cell
from seqcluster.readers.column import Column
from seqcluster.readers.options import AmbiguityError, Options
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import MAX_YEAR_SPREAD

type _ErrorFactory = Callable[..., InputError]
"""It takes the index of a distinct cell, the problem, and suggestions or choices of options."""

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)(.*)")
_MONTH_AND_NUMBER = re.compile(rf"({'|'.join(MONTHS)})([- ])\d\d", re.IGNORECASE)
_YEAR_AND_PART = re.compile(r"\d{4}[-/mw]\d\d?")  # Stata's 2020m9, or the season 2012/13
_NUMBERED_STEP = re.compile(r"([^\W\d]+[-_ ]?)(\d+)")
_TIME_OF_DAY = re.compile(r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)
_NAMED_HOURS = frozendict(noon="12:00", midnight="0:00")
_ZONE = re.compile(
    r"(.*:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?) ?"
    r"(?:(?:GMT|UTC)? ?([+-])(\d\d?):?(\d\d)?|Z|GMT|UTC|(?![AP]M)([A-Z]{2,5}))"
)
_EPOCH_UNITS = frozendict(s=(1e9, 2e9), ms=(1e12, 2e12))  # the years 2001 to 2033
_FORMAT = SuggestedOptions({"time_format": "%d/%m/%Y %H:%M"}, "or the like, to describe the times")


class Times(NamedTuple):
    """The time of each row: numbers, datetime64 or timedelta64."""

    instants: Array  # for sorting
    local: Array  # wall-clock time, for days and hours
    day_first: bool | None = None  # as stated, or as a day past 12 determines it

    def take(self, indices: Array) -> Times:
        instants = self.instants[indices]
        local = instants if self.local is self.instants else self.local[indices]
        return Times(instants, local, self.day_first)


def read_times(table: Table, columns: Sequence[Column], options: Options) -> Times:
    """A date and a time of day add up. Other parts, such as year and month, give only ranks."""
    parts = [_read_column(table, column, options) for column in columns]
    if len(parts) <= 1:
        return parts[0] if parts else _wrap_times(np.arange(len(table)))
    if [part.local.dtype.kind for part in parts] == ["M", "m"]:
        days, hours = parts
        return Times(days.instants + hours.local, days.local + hours.local, days.day_first)
    keys = pd.DataFrame({index: part.instants for index, part in enumerate(parts)})
    return _wrap_times(keys.groupby(list(keys)).ngroup().to_numpy())


def convert_epoch(times: Array) -> Array:
    """Return Unix seconds or milliseconds as datetime64, and other times unchanged."""
    for unit, (low, high) in _EPOCH_UNITS.items():
        if times.dtype.kind in "if" and len(times) and low <= times.min() <= times.max() <= high:
            return times.astype(np.int64).astype(f"datetime64[{unit}]")
    return times


def _read_column(table: Table, column: Column, options: Options) -> Times:
    """Inference and building both need the times, so the result or the error is cached."""
    if (key := (options.day_first, options.time_format)) not in column.cache:
        try:
            column.cache[key] = _parse_column(table, column, options)
        except InputError as error:
            column.cache[key] = error
    if isinstance(times := column.cache[key], InputError):
        raise times
    return times


def _parse_column(table: Table, column: Column, options: Options) -> Times:
    def make_error(index: Any, problem: str, *suggestions: Any) -> InputError:
        error_type = AmbiguityError if isinstance(suggestions[0], dict) else InputError
        location = table.locate(np.argmax(codes == index), column)
        return error_type(f"{quote_cell(values[index])} {problem}", *suggestions, location=location)

    times = None if options.time_format else _convert_typed(pd.Index(column.cells), column)
    if times is None:
        table.check_filled(column, "time")
        codes, values = column.encoded
        texts = list(map(format_token, values))
        times = _parse_text(texts, column.is_numeric, options, make_error).take(codes)
    if times.instants.dtype.kind in "if" and are_integers(times.instants):
        return _wrap_times(_unpack_dates(times.instants.astype(np.int64)))
    return times


def _wrap_times(times: Array) -> Times:
    return Times(times, times)


def _convert_typed(values: Any, column: Column) -> Times | None:
    """The fast path: the dtype orders the cells, or they are ISO times in at most one zone."""
    if values.hasnans:
        return None
    if getattr(values.dtype, "ordered", False):
        return _wrap_times(values.codes)
    if column.type == "date" and re.match(r"\d{4}-\d\d-", str(values[0])) and values.dtype == "str":
        with suppress(ValueError):
            if not values.isin(["now", "today"]).any():
                values = pd.to_datetime(values, format="ISO8601", cache=False)
    if hasattr(values, "categories") and column.is_typed:
        values = values.astype(values.categories.dtype)
    if hasattr(values, "to_timestamp"):
        values = values.to_timestamp()
    if getattr(values, "tz", None) is not None:
        return Times(values.tz_convert(None).to_numpy(), values.tz_localize(None).to_numpy())
    if values.dtype.kind in "iufmM" and np.isfinite(array := np.asarray(values)).all():
        return _wrap_times(array.astype(np.int64) if array.dtype.kind == "u" else array)
    return None


def _parse_text(
    texts: list[str], is_numeric: bool, options: Options, make_error: _ErrorFactory
) -> Times:
    if options.time_format is not None:
        return _parse_dates(texts, [options.time_format], make_error)
    if all(re.fullmatch(r"\d\d?\.(19|20)\d\d", text) for text in texts):  # 12.2020 is no decimal
        return _parse_dates(texts, ["%m.%Y"], make_error)
    if all(re.fullmatch(r"\d{4}-?W\d\d?", text) for text in texts):
        mondays = [f"{text.replace('-', '')}-1" for text in texts]
        return _parse_dates(mondays, ["%GW%V-%u"], make_error)
    if match := _MONTH_AND_NUMBER.fullmatch(texts[0]):
        choices = ({"time_format": f"%b{match[2]}%{part}"} for part in "yd")
        raise make_error(0, "may end in a year or in a day", *choices)
    if step := _NUMBERED_STEP.fullmatch(texts[0]):
        suffixes = [text.removeprefix(step[1]) for text in texts]
        if all(map(str.isdecimal, suffixes)):
            texts, is_numeric = suffixes, True
    if is_numeric:
        with suppress(ValueError, OverflowError):  # floats would round nanoseconds
            return _wrap_times(np.array(texts, np.int64))
        if not (is_valid := np.isfinite(numbers := parse_numbers(texts))).all():
            raise make_error(is_valid.argmin(), "is not a number, as the other times are", "fix it")
        return _wrap_times(numbers)
    if all(_TIME_OF_DAY.fullmatch(text) or text.casefold() in _NAMED_HOURS for text in texts):
        return _wrap_times(np.array(list(map(_parse_time_of_day, texts)), "timedelta64[us]"))
    words = [text[:3].casefold() for text in texts if text.isalpha()]
    for cycle in (_WEEKDAYS, MONTHS):
        if len(words) == len(texts) and set(words) <= set(cycle):
            return _wrap_times(np.array([cycle.index(word) + 1 for word in words]))
    if all(map(_YEAR_AND_PART.fullmatch, texts)):
        if all(text[4] != "w" and 1 <= int(text[5:]) <= len(MONTHS) for text in texts):
            return _parse_dates([f"{t[:4]}-{t[5:]}" for t in texts], ["%Y-%m"], make_error)
        return _wrap_times(np.array([int(text[:4]) + int(text[5:]) / 100 for text in texts]))
    texts, day_first = [text.replace(" Q", "Q") for text in texts], options.day_first
    if any(map(_DAY_AND_MONTH.match, texts)):
        texts, day_first = _move_year_first(texts, day_first, make_error)
    return _parse_dates(texts, ["ISO8601", None, "mixed"], make_error)._replace(day_first=day_first)


def _parse_time_of_day(text: str) -> int:
    """Return microseconds since midnight. The hour may exceed 23, as in a diary."""
    match: Any = _TIME_OF_DAY.fullmatch(_NAMED_HOURS.get(text.casefold(), text))
    hour = int(match[1]) % 12 + 12 * (match[4].casefold() == "pm") if match[4] else int(match[1])
    return round(1e6 * (3600 * hour + 60 * int(match[2]) + float(match[3] or 0)))


def _unpack_dates(numbers: Array) -> Array:
    """Return 202412 and 20241231 as dates, if all the numbers are valid as such."""
    for pattern, scale in {"%Y%m": 10**2, "%Y%m%d": 10**4}.items():
        if 1900 * scale <= numbers.min() <= numbers.max() < 2101 * scale:
            distinct, inverse = np.unique(numbers, return_inverse=True)
            dates = pd.to_datetime(distinct.astype(str), format=pattern, errors="coerce")
            if not dates.hasnans:
                return dates.to_numpy("datetime64[D]")[inverse]
    return numbers


def _move_year_first(
    texts: list[str], day_first: bool | None, make_error: _ErrorFactory
) -> tuple[list[str], bool]:
    """Rewrite `31/01/2024` or `1/31/2024` as ISO. One day past 12 determines the order of all."""
    dates = {i: date for i, date in enumerate(map(_DAY_AND_MONTH.match, texts)) if date}
    if day_first is None:
        index, date = next(iter(dates.items()))
        first, second, third = np.array([d.group(1, 3, 4) for d in dates.values()], int).T
        is_dotted, orders = date[2] == ".", ({"day_first": True}, {"day_first": False})
        # In `24/03/31` the year may be first, unless that number varies as a day does.
        is_valid = second.max() <= 12 and 1 <= third.min() <= third.max() <= 31
        if is_valid and not is_dotted and np.ptp(first) <= MAX_YEAR_SPREAD * (np.ptp(third) + 1):
            pattern = date[2].join(["%y", "%m", "%d"]) + _infer_time_format(date[5])
            raise make_error(
                index, "may have the year first or last", {"time_format": pattern}, *orders
            )
        if max(first.max(), second.max()) <= 12 and not is_dotted:
            raise make_error(index, "may have the day or the month first", *orders)
        day_first = bool(first.max() > 12 or (is_dotted and second.max() <= 12))
    texts, other_order = list(texts), SuggestedOptions({"day_first": not day_first})
    for index, date in dates.items():
        day, month = date.group(1, 3) if day_first else date.group(3, 1)
        if int(month) > 12:
            problem = f"is not a date with the {'day' if day_first else 'month'} first"
            raise make_error(index, problem, "fix it", other_order)
        century = "" if len(date[4]) == 4 else "20" if date[4] < "69" else "19"  # as in strptime
        texts[index] = f"{century}{date[4]}-{month:0>2}-{day:0>2}{date[5].removeprefix(',')}"
    return texts, day_first


def _infer_time_format(text: str) -> str:
    """Return the `strptime` format of the text after a date, such as `, 9:30 PM`."""
    text, has_meridiem = re.subn(r"(?i)[ap]m", "%p", text)
    directives = iter(["%I" if has_meridiem else "%H", "%M", "%S", "%f"])
    return re.sub(r"\d+", lambda digits: next(directives, digits[0]), text)


def _parse_dates(texts: list[str], formats: list[str | None], make_error: _ErrorFactory) -> Times:
    """Zones are removed first: pandas takes `GMT+2` as two hours behind, and rejects a mixture."""
    zones: list[Any] = list(map(_ZONE.fullmatch, texts))
    for index, zone in enumerate(zones):
        if (zone is None) != (zones[0] is None):
            problem = "cannot be ordered: only some times have a time zone"
            raise make_error(index, problem, "give all one")
        if zone and zone[5] != zones[0][5]:
            problem = "cannot be ordered: its zone has only a name"
            raise make_error(index, problem, "write it as +02:00")
    offsets = np.zeros(len(texts), "timedelta64[m]")
    if zones[0]:
        texts = [zone[1] for zone in zones]
        minutes = [60 * int(zone[3] or 0) + int(zone[4] or 0) for zone in zones]
        offsets[:] = np.where([zone[2] == "-" for zone in zones], -1, 1) * minutes
        formats = [form and re.sub(r" ?(GMT|UTC)?(%z|%Z|Z)$", "", form) for form in formats]
    if any(form and "%d" in form and not re.search("%[yY]", form) for form in formats):
        # strptime rejects a day without a year. 1904 is a leap year, so 29 February is valid.
        texts, formats = [f"1904 {text}" for text in texts], [f"%Y {form}" for form in formats]
    with ignore_warnings():
        for form in formats:  # from the fastest to the most general
            times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
            if not times.hasnans:
                break
    if (is_invalid := times.isna() | np.isin(texts, ["now", "today"])).any():
        raise make_error(is_invalid.argmax(), "is not a time", "fix it", _FORMAT)
    local = times.tz_localize(None).to_numpy()
    return Times(local - offsets, local)
