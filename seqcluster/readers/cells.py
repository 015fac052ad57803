"""The syntax of one cell: numbers, dates, missing-value markers and joined items."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.common.types import Array
from seqcluster.data.vocabulary import format_token

MISSING_MARKERS = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "None"}
    | {"?", ".", "..", ":", "-", "--", "---"}
)
"""The spellings of a missing number. Among tokens, all but the empty cell are tokens."""

LIST_SYNTAX = "[]"
"""As `split`: each cell is a list, or the text of one such as `['cup', 'bowl']`."""

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
UNIT_SYMBOL = re.compile(r"[$€£¥]\s?(?=[-+.\d])|\s?[%$€£¥]$")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""A number such as `1,234`, whose mark may precede thousands or decimals."""

_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,\[\]]+)""")
_INVISIBLE = str.maketrans("\N{NO-BREAK SPACE}", " ", "\N{ZERO WIDTH SPACE}\ufeff")
_NUMERALS = frozendict(
    {
        mark: re.compile(
            rf"[-+]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{other}'\s]\d{{3}})+|\d*)"
            rf"([{mark}]\d*)?([eE][-+]?\d+)?"
        )
        for mark, other in (".,", ",.")
    }
)
_MONTH = f"({'|'.join(MONTHS)})[a-z]*"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d|"
    rf"\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|([a-z]+,? )?{_MONTH} \d\d?,? \d{{4}})(,?[T ]+\d\d?:.*)?|"
    rf"\d\d?:\d\d(:\d\d.*| ?[ap]m)?|(19|20)\d\d([-/]\d\d|-?W\d\d?|[- ]?Q[1-4]|[- ]{_MONTH})|"
    rf"{_MONTH}[- ]\d{{4}}",
    re.IGNORECASE,
)


def normalize_cell(cell: str) -> str:
    """Remove invisible differences: surrounding spaces, and the encoding of accents."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()


def split_cell(cell: Any, separator: str) -> list[str]:
    text = format_token(cell)
    if separator == LIST_SYNTAX:
        return ["".join(groups) for groups in _LIST_ITEM.findall(text)]
    return text.split(None if separator == " " else separator) if separator else list(text)


def quote_cell(value: Any, max_length: int = 60) -> str:
    """Return a value as messages show it: truncated, and on one line."""
    text = str(value)
    prefix = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:max_length])
    return f'"{prefix}..."' if len(text) > max_length else f'"{prefix}"'


def format_list(phrases: Sequence[str], max_count: int = 8) -> str:
    suffix = f" and {len(phrases) - max_count:,} more" if len(phrases) > max_count else ""
    return ", ".join(phrases[:max_count]) + suffix


def is_date(cell: Any) -> bool:
    """Return True for a date or a time of day in a common format."""
    if isinstance(cell, str):
        return _DATE.fullmatch(cell) is not None
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta | pd.Period)


def parse_number(cell: Any, decimal: str | None = None) -> float:
    """Return NaN if `cell` is not a number. `decimal` is the mark that is tried first."""
    if not isinstance(cell, str):
        return (
            float(cell) if isinstance(cell, Real | Decimal) and type(cell) is not bool else np.nan
        )
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    text = UNIT_SYMBOL.sub("", cell.strip())
    for mark in ",." if decimal == "," else ".,":
        if _NUMERALS[mark].fullmatch(text):
            return float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(mark, "."))
    return np.nan


def is_number(cell: Any) -> bool:
    return not np.isnan(parse_number(cell))


def parse_numbers(cells: Sequence[Any], decimal: str | None = None) -> Array:
    """`parse_number` for each cell. pandas parses those in the plain format."""
    objects = np.fromiter(cells, object, len(cells))
    numbers = np.full(len(objects), np.nan)
    if decimal != "," and set(map(type, cells)) == {str}:
        numbers[:] = pd.to_numeric(objects, errors="coerce")
    failed = np.flatnonzero(np.isnan(numbers))
    numbers[failed] = [parse_number(cell, decimal) for cell in objects[failed]]
    return numbers


def are_mostly_numbers(cells: Iterable[Any]) -> bool:
    """Return True if at least half the cells are numbers, so that a typo does not make text."""
    counts = Counter(cell for cell in cells if cell not in MISSING_MARKERS)
    is_parsed = ~np.isnan(parse_numbers(list(counts)))
    return bool(2 * np.dot(is_parsed, list(counts.values())) >= counts.total() > 0)


def detect_decimal_mark(cells: Collection[str], sep: str | None) -> str | None:
    """Return the only mark under which all numerals are valid; None if the cells leave it open."""
    numerals = [UNIT_SYMBOL.sub("", cell) for cell in cells if "," in cell]
    if not any(pattern.fullmatch(cell) for pattern in _NUMERALS.values() for cell in numerals):
        return None
    numerals += [cell for cell in cells if "." in cell]
    valid = {mark: set(filter(regex.fullmatch, numerals)) for mark, regex in _NUMERALS.items()}
    marks = [mark for mark in valid if valid[mark] == valid["."] | valid[","]]
    return marks[-1] if len(marks) == 1 or (marks and sep == ";") else None
