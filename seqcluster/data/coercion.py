"""Validation of in-memory items: finite numbers, padding, numeric strings and categorical codes."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.errors import InputError, SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.compute.parallel import run_tasks
from seqcluster.data.hashing import factorize_array
from seqcluster.data.ragged import RowFormat, take_rows
from seqcluster.data.vocabulary import MISSING_STATE, Code, Tokens

_BLOCK_SIZE = 2**17  # items, so that a block is still in the CPU cache when it is checked

# Up to this fraction of short rows are points with a missing value rather than short series.
_MAX_INCOMPLETE_FRACTION = 1 / 20

_MAX_EXACT_INTEGER = 2**53  # in float64
_MAX_CODE_COUNT = 50
_MAX_STATE_COUNT = 12
_NUMERAL = re.compile(r"\s*[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")


class EncodedRows(NamedTuple):
    """The first four fields are those of a `RaggedArray`."""

    values: Array
    offsets: Array
    tokens: Tokens
    row_format: RowFormat
    exact_values: Array | None = None
    """The items as Python ints, if some are too large for float64 to represent exactly."""
    is_padded: Array | None = None
    """Which rows had trailing padding removed, if any did."""


def validate_numbers(values: Array, offsets: Array) -> Array:
    """Return a finite float64 copy of `values`, in which equal numbers have equal bits."""

    def copy_block(start: int) -> bool:
        block = copied[start : start + _BLOCK_SIZE]
        np.add(values[start : start + _BLOCK_SIZE], 0.0, block)  # -0.0 + 0.0 is 0.0
        return bool(-MAX_MAGNITUDE < block.min(initial=0) <= block.max(initial=0) < MAX_MAGNITUDE)

    copied = np.empty(values.shape)
    starts = [(start,) for start in range(0, len(values), _BLOCK_SIZE)]
    if not all(run_tasks(copy_block, starts, 1e-9 * values.size, send="never")):
        index = np.argwhere(~(np.abs(copied) < MAX_MAGNITUDE))[0]
        raise make_number_error(offsets, index[0], copied[tuple(index)])
    return copied


def format_location(offsets: Array, index: Any) -> str:
    """Return the row and position of the item at a flat `index`."""
    row = np.searchsorted(offsets, index, side="right") - 1
    return f"row {row}, position {index - offsets[row]}"


def make_number_error(offsets: Array, index: Any, value: Any) -> InputError:
    location = format_location(offsets, index)
    if math.isfinite(value):
        return InputError(f"{value:g} is too large.", "rescale the data", location=location)
    suggestion = "remove it or fill it in; rows may have different lengths"
    return InputError(f"{value} is not a finite number.", suggestion, location=location)


def is_missing(value: Any) -> bool:
    """Return True for None, and for the missing values of numpy and pandas."""
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    is_nat = isinstance(value, np.datetime64 | np.timedelta64) and bool(np.isnat(value))
    return value is None or is_nan or is_nat or type(value).__name__ in ("NAType", "NaTType")


def strip_token_padding(rows: EncodedRows, has_codes: bool) -> EncodedRows:
    """Remove trailing None, NaN and empty strings; with `has_codes`, trailing zeros too."""
    codes, offsets, tokens, row_format = rows[:4]
    assert tokens is not None
    missing = np.array([is_missing(token) for token in tokens])
    fillers = ("", 0) if has_codes else ("",)
    is_padding = missing | [isinstance(token, str | Real) and token in fillers for token in tokens]
    if not is_padding.any():
        return rows
    lengths, input_lengths = _compute_unpadded_lengths(is_padding[codes], offsets), np.diff(offsets)
    if has_codes and not np.ptp(input_lengths):
        row_format = row_format._replace(padded_length=int(input_lengths[0]))
    codes, offsets = take_rows(codes, offsets, np.arange(len(lengths)), lengths)
    if missing[codes].any():
        index = missing[codes].argmax()
        has_states = any(isinstance(token, str) and token for token in tokens)
        example = f' with a token such as "{MISSING_STATE}"' if has_states else ""
        raise InputError(
            f"{tokens[codes[index]]!r} is a missing value inside the row.",
            f"remove it or fill it in{example}; rows may have different lengths",
            location=format_location(offsets, index),
        )
    new_codes, first_indices = factorize_array(codes)
    used_tokens = tuple(tokens[code] for code in codes[first_indices])
    return EncodedRows(new_codes, offsets, used_tokens, row_format, None, lengths < input_lengths)


def strip_trailing_nan(values: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """Return the values and offsets without padding, and which rows were padded."""
    is_padding: Any = np.isnan(values) if values.ndim == 1 else np.isnan(values).all(axis=1)
    lengths = _compute_unpadded_lengths(is_padding, offsets)
    is_padded = lengths < np.diff(offsets)
    if (is_blank := is_padded & (lengths == 0)).any():
        raise make_number_error(offsets, offsets[is_blank.argmax()], np.nan)
    values = np.ascontiguousarray(values, np.float64)
    return *take_rows(values, offsets, np.arange(len(lengths)), lengths), is_padded


def reject_incomplete_points(rows: EncodedRows, is_padded: Array) -> None:
    """Missing values in a few rows, or only in the last column, must not make points series."""
    lengths = np.diff(rows.offsets)
    is_short = lengths < lengths.max()
    is_table = is_short.mean() <= _MAX_INCOMPLETE_FRACTION or np.ptp(lengths) == 1
    if rows.values.ndim == 1 and is_table and (is_short & is_padded).any():
        row = np.argmax(is_short & is_padded)
        raise InputError(
            f"a number is missing, where other rows have {lengths.max()}.",
            "fill it in or remove the row",
            SuggestedOptions({"kind": "series"}, "if each row is a series", "Sequences"),
            location=f"row {row}, position {lengths[row]}",
        )


def _compute_unpadded_lengths(is_padding: Array, offsets: Array) -> Array:
    ends = np.maximum.accumulate(np.where(is_padding, 0, np.arange(1, len(is_padding) + 1)))
    return np.maximum(np.append(0, ends)[offsets[1:]] - offsets[:-1], 0)


def is_numeric_type(item_type: type) -> bool:
    is_label = issubclass(item_type, Code | bool | np.timedelta64)
    return issubclass(item_type, Real | Decimal) and not is_label


def encode_numbers(
    values: Array, offsets: Array, row_format: RowFormat, items: Iterable[Any]
) -> EncodedRows:
    """Validate numeric rows and strip their NaN padding. `items` are the original objects."""
    try:
        values, is_padded = validate_numbers(values, offsets), None
    except ValueError:
        values, offsets, is_padded = strip_trailing_nan(values, offsets)
        values = validate_numbers(values, offsets)
    exact_values = None
    is_flat_integer = row_format.is_integer and values.ndim == 1
    if is_flat_integer and np.abs(values).max(initial=0) >= _MAX_EXACT_INTEGER:
        exact_values = np.array(list(map(int, items)), object)
    return EncodedRows(values, offsets, None, row_format, exact_values, is_padded)


def convert_numeric_tokens(rows: EncodedRows) -> EncodedRows:
    """Return numeric rows if every token is a number, and reject a few typos among floats."""
    codes, offsets, tokens, row_format = rows[:4]
    if not tokens or not any(map(is_numeric_type, set(map(type, tokens)))):
        return rows
    is_numeric = np.array([is_numeric_type(type(token)) for token in tokens])
    items = np.fromiter(tokens, object)
    numbers = np.where(is_numeric, items, 0).astype(np.float64)
    if is_numeric.all():
        is_integer = all(isinstance(token, int | np.integer) for token in tokens)
        row_format = RowFormat(row_format.container, is_integer)
        encoded = encode_numbers(numbers[codes], offsets, row_format, items[codes])
        return encoded._replace(is_padded=rows.is_padded)
    if (numbers != np.rint(numbers)).any() and is_numeric[codes].mean() > 0.5:
        index = is_numeric[codes].argmin()
        raise InputError(
            f"{tokens[codes[index]]!r:.60} is not a number, as most items are.",
            "fix it",
            SuggestedOptions({"kind": "tokens"}, function="Sequences"),
            location=format_location(offsets, index),
        )
    return rows


def parse_numeric_strings(rows: EncodedRows) -> EncodedRows:
    """Return numeric rows if every token is a number or a numeric string; otherwise `rows`."""
    tokens = rows.tokens or ()
    parsed = tuple(map(_parse_numeral, tokens))
    if parsed == tokens:
        return rows
    converted = convert_numeric_tokens(rows._replace(tokens=parsed))
    return converted if converted.tokens is None else rows


def _parse_numeral(token: Any) -> Any:
    if not isinstance(token, str) or not _NUMERAL.fullmatch(token):
        return token
    return int(token) if token.strip().lstrip("+-").isdecimal() else float(token)


def has_few_values(integers: Array) -> bool:
    """Return True if a few distinct values recur, as categorical codes do."""
    sample = integers.reshape(-1)[:: integers.size // 100_000 | 1]
    sample = sample[~np.isnan(sample)]
    distinct = np.unique(sample)
    if not 0 < len(distinct) <= _MAX_CODE_COUNT:
        return False
    is_consecutive = distinct[-1] - distinct[0] <= len(distinct) <= _MAX_STATE_COUNT
    return sample.size >= (1.5 if is_consecutive else 3) * len(distinct)


def are_states(integers: Array, offsets: Array) -> bool:
    """Return True if a few values repeat in long runs, as the codes of states do.

    Counts with many zeros have long runs too, but only of their most frequent value. A measurement
    that changes slowly moves to the adjacent value: always, or mostly if it has many.
    """
    is_step = np.ones(len(integers), bool)
    is_step[offsets[:-1][offsets[:-1] < len(integers)]] = False
    pairs = np.column_stack([np.roll(integers, 1), integers])[is_step]
    before, after = pairs[~np.isnan(pairs).any(axis=1)].T
    is_repeat = before == after
    if not has_few_values(integers) or is_repeat.sum() < max(2 * len(before) / 3, _MAX_STATE_COUNT):
        return False
    values, counts = np.unique(after, return_counts=True)
    is_rare = before != values[counts.argmax()]
    do_all_persist = len(values) <= 2 or 2 * is_repeat[is_rare].sum() >= is_rare.sum()
    step_count, change_count = np.sum(np.abs(after - before) == 1), np.sum(~is_repeat)
    is_gradual = len(values) > _MAX_STATE_COUNT and 2 * step_count > change_count
    is_gradual |= len(values) > 3 and step_count == change_count > 0
    return bool(do_all_persist and not is_gradual)


def are_mostly_positive(values: Array) -> bool:
    """Codes are non-negative, except for a few such as -1 or -9 for "unknown"."""
    return len(np.unique(values[values < 0])) < 3


def get_code_evidence(values: Array, lengths: Array) -> str | None:
    """Return the reason why these integer rows may be categorical codes, if there is one."""
    if np.ptp(lengths) and are_mostly_positive(values):
        return "the rows differ in length"
    # Rows of one or two integers are points on a grid.
    if lengths.max() > 2 and has_few_values(values):
        return "they take only a few values"
    return None
