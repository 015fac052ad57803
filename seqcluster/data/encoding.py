"""Conversion of rows in any Python container to flat arrays."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain, count
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.data.coercion import (
    EncodedRows,
    convert_numeric_tokens,
    encode_numbers,
    format_location,
    is_missing,
    is_numeric_type,
    make_number_error,
    parse_numeric_strings,
    reject_incomplete_points,
    strip_token_padding,
    strip_trailing_nan,
    validate_numbers,
)
from seqcluster.data.hashing import factorize_array
from seqcluster.data.ragged import RowFormat, compute_offsets
from seqcluster.data.vocabulary import MISSING_STATE, Code, CombinedToken, Tokens

_CONTAINERS = frozendict({list: "list", tuple: "tuple", str: "str", np.ndarray: "array"})


def encode_rows(data: Any, kind: str | None = None) -> EncodedRows:
    """Flatten and validate `data`. `kind` is as for `Sequences`."""
    rows = _flatten_rows(_unwrap_collection(data), as_tokens=kind == "tokens")
    if kind in ("numbers", "series") and rows.tokens is not None:
        rows = parse_numeric_strings(rows)
        if rows.tokens:
            raise ValueError(
                f"the rows hold tokens, such as {rows.tokens[0]!r:.60}, where numbers are needed."
            )
    if rows.tokens is None and rows.is_padded is not None and kind != "series":
        reject_incomplete_points(rows, rows.is_padded)
    return rows


def encode_pair(x: Any, y: Any, as_tokens: bool) -> tuple[Array, Tokens] | None:
    """Return the concatenated values of two rows and their tokens; None if they need validation.

    This is the fast path for a user's loop over short rows, where `encode_rows` would dominate.
    """
    if type(x) is type(y) is np.ndarray:
        if as_tokens or x.dtype != np.float64 or y.dtype != np.float64 or x.ndim + y.ndim != 2:
            return None
        values = np.concatenate((x, y))
        return (values, None) if np.abs(values).max(initial=0) < MAX_MAGNITUDE else None
    if type(x) not in (list, tuple, str) or type(y) not in (list, tuple, str):
        return None
    items = [*x, *y]
    types = set(map(type, items))
    if types <= {int, float} and not as_tokens:
        return (np.array(items, np.float64), None) if math.hypot(*items) < MAX_MAGNITUDE else None
    if types not in ({str}, {Code}, {int}):
        return None
    codes, tokens = _factorize_items(items, len(items))
    return None if "" in tokens else (codes, tokens)


def _factorize_items(items: Iterable[Any], item_count: int) -> tuple[Array, tuple[Any, ...]]:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(code_of.__getitem__, items), np.int32, item_count), tuple(code_of)


def _unwrap_collection(data: Any) -> Any:
    """Return an array or an iterable of rows, or raise an error that names the correct call."""
    if isinstance(data, str | bytes | os.PathLike):
        raise TypeError(
            f"data must be a collection of sequences; got the single value {str(data)[:60]!r}. "
            "To read a file, call read_sequences(path) first."
        )
    if hasattr(type(data), "centroids"):  # it would unpack as two rows, the clusters and centroids
        raise TypeError("data must be rows, not a Clustering. Pass its rows: result.data.")
    if hasattr(data, "toarray"):
        raise TypeError("data cannot be a sparse matrix. Pass data.toarray().")
    if hasattr(data, "__array__") and not isinstance(data, Iterable):
        data = np.asarray(data)
    if isinstance(data, np.ndarray) and data.dtype.kind == "c":
        raise ValueError("Complex data not supported: give the two parts as two channels.")
    if not hasattr(data, "__iter__"):
        raise TypeError(
            f"data must be a collection of sequences, such as a list of lists; "
            f"got {type(data).__name__}."
        )
    if hasattr(data, "to_pylist"):  # pyarrow's scalars would be taken for tokens
        return data.to_pylist()
    return data.tolist() if _is_masked_array(data) else data


def _is_masked_array(array: Any) -> bool:
    """Its `tolist` returns None for masked values, whereas `np.asarray` drops the mask."""
    return isinstance(array, np.ndarray) and hasattr(array, "mask")


def _flatten_rows(data: Any, as_tokens: bool) -> EncodedRows:
    if isinstance(data, np.ndarray) and data.ndim in (2, 3) and data.dtype.kind in "iuf":
        items = np.asarray(data).reshape(len(data) * data.shape[1], *data.shape[2:])
        return _encode_array(items, np.arange(len(data) + 1) * data.shape[1], "array", as_tokens)

    rows = list(data)
    types = set(map(type, rows))
    if not types <= _CONTAINERS.keys():
        rows = [_unwrap_row(row, index) for index, row in enumerate(rows)]
        types = set(map(type, rows))
    container = _CONTAINERS[types.pop()] if len(types) == 1 else "list"
    offsets = compute_offsets(np.fromiter(map(len, rows), np.int64, len(rows)))
    if container == "str":
        points = np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), np.int32)
        codes, first_indices = factorize_array(points)
        characters = tuple(map(chr, points[first_indices].tolist()))
        return EncodedRows(codes, offsets, characters, RowFormat("str"))
    if container == "array" and all(row.dtype.kind in "iuf" and row.ndim < 3 for row in rows):
        _check_channel_shapes(row.shape[1:] for row in rows)
        return _encode_array(np.concatenate(rows), offsets, container, as_tokens)

    first = next(chain.from_iterable(rows), "")
    if isinstance(first, list | np.ndarray) and _has_text_channels(first, as_tokens):
        return _encode_tokens(_combine_token_channels(rows, offsets), offsets, "list")
    is_point = isinstance(first, tuple) and all(is_numeric_type(type(value)) for value in first)
    if isinstance(first, list | np.ndarray) or (is_point and not as_tokens):
        return _encode_array(_stack_channels(rows, offsets), offsets, container, as_tokens)
    if not as_tokens and is_numeric_type(type(first)):
        types = set(map(type, chain.from_iterable(rows)))
        if all(map(is_numeric_type, types)):
            values = np.fromiter(chain.from_iterable(rows), np.float64, offsets[-1])
            row_format = RowFormat(container, all(issubclass(t, int | np.integer) for t in types))
            return encode_numbers(values, offsets, row_format, chain.from_iterable(rows))
    encoded = _encode_tokens(rows, offsets, container)
    return encoded if as_tokens else convert_numeric_tokens(encoded)


def _unwrap_row(row: Any, index: int) -> Any:
    """Return one row as a list, a string or an array."""
    if isinstance(row, str):
        return str(row)
    if isinstance(row, Set | Mapping) or not isinstance(row, Iterable):
        raise TypeError(
            f"row {index} is {row!r:.60}, not a sequence. Each row must hold items in order; "
            "write a single value as [value]."
        )
    if hasattr(row, "as_py"):
        return row.as_py()
    if _is_masked_array(row) and np.ma.is_masked(row):
        return row.tolist()  # type: ignore[attr-defined]
    return np.asarray(row) if hasattr(row, "__array__") else list(row)


def _has_text_channels(item: Any, as_tokens: bool) -> bool:
    """Return True if a multichannel item holds strings that are not to be parsed as numbers."""
    strings = [part for part in np.ravel(np.array(item, object)) if isinstance(part, str)]
    if as_tokens:
        return bool(strings)
    try:
        np.array(strings, np.float64)
    except ValueError:
        return True
    return False


def _combine_token_channels(rows: list[Any], offsets: Array) -> list[list[Any]]:
    """Replace each multichannel item by a `CombinedToken`, or by None if all are missing."""
    items = chain.from_iterable(rows)
    _check_channel_shapes((np.array(item, object).shape for item in items), offsets)

    def combine_states(item: Any) -> Any:
        states = np.array(item, object).ravel()
        if all(map(is_missing, states)):
            return None
        return CombinedToken(MISSING_STATE if is_missing(state) else state for state in states)

    return [list(map(combine_states, row)) for row in rows]


def _stack_channels(rows: list[Any], offsets: Array) -> Array:
    items = list(chain.from_iterable(rows))
    try:
        values = np.array(items, np.float64)
    except TypeError, ValueError:
        _check_channel_shapes(map(np.shape, items), offsets)
        values = np.empty(0)
    if values.ndim != 2:
        raise ValueError(
            "an item must be a token, a number, or a list with one of these for each channel."
        )
    return values


def _check_channel_shapes(shapes: Iterable[tuple[int, ...]], offsets: Array | None = None) -> None:
    """`shapes` has one entry for each row, or with `offsets` one for each item."""
    expected = None
    for index, shape in enumerate(shapes):
        expected = shape if expected is None else expected
        if shape != expected:
            location = f"row {index}" if offsets is None else format_location(offsets, index)
            raise ValueError(
                f"{location} has {math.prod(shape)} channels where earlier items have "
                f"{math.prod(expected)}. Give every item the same channels. A multichannel row "
                "has the shape (length, channels); transpose it if the channels come first."
            )


def _encode_array(items: Array, offsets: Array, container: str, as_tokens: bool) -> EncodedRows:
    is_integer = items.dtype.kind != "f"
    if not as_tokens:
        return encode_numbers(items, offsets, RowFormat(container, is_integer), items)
    if not is_integer:
        items, offsets, _ = strip_trailing_nan(items, offsets)
    if items.shape[1:] == (1,):
        items = items[:, 0]
    if items.ndim > 1:
        raise ValueError(
            "items with several channels of numbers cannot be labels. Use Euclidean() or DTW() "
            "for them, or write them as text if they are codes."
        )
    codes, indices = factorize_array(items if is_integer else validate_numbers(items, offsets))
    return EncodedRows(codes, offsets, tuple(items[indices].tolist()), RowFormat(container))


def _encode_tokens(rows: Sequence[Any], offsets: Array, container: str) -> EncodedRows:
    if container == "array":  # `tolist` would convert nanosecond datetimes to ints
        rows = [list(row) if row.dtype.kind in "mM" else row.tolist() for row in rows]
    try:
        codes, tokens = _factorize_items(chain.from_iterable(rows), offsets[-1])
    except TypeError:
        for index, item in enumerate(chain.from_iterable(rows)):
            if getattr(item, "__hash__", None) is None:
                raise TypeError(
                    f"{format_location(offsets, index)}: a {type(item).__name__} cannot be a "
                    "token. Use a string, a number or a tuple."
                ) from None
        raise
    encoded = EncodedRows(codes, offsets, tokens, RowFormat(container))
    types = set(map(type, tokens))
    if types <= {str} and "" not in tokens:
        return encoded
    for code, token in enumerate(tokens):
        if isinstance(token, float | np.floating) and math.isinf(token):
            raise make_number_error(offsets, np.argmax(codes == code), token)
    return strip_token_padding(encoded, Code in types)
