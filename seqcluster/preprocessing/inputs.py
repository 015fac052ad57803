"""Conversion of any `data` argument to `Sequences`, by the same rules as for a file."""

from copy import replace
from typing import Any

import numpy as np

from seqcluster.common.errors import InputError, SuggestedOptions
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Data
from seqcluster.data.coercion import (
    EncodedRows,
    are_states,
    get_code_evidence,
    has_few_values,
    parse_numeric_strings,
)
from seqcluster.data.labels import align_by_index
from seqcluster.data.metadata import SourceMetadata, validate_weights
from seqcluster.data.ragged import RaggedArray, are_integers, check_layout
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import find_item_separator
from seqcluster.readers import is_frame, read_like

# A spatial point has up to three channels. With more than that, and more channels than steps, the
# time axis is probably the last one.
_MAX_COORDINATES = 3
_SAMPLE_ROWS = 100


def to_sequences(
    data: Data, kind: str | None = None, source: SourceMetadata | None = None
) -> Sequences:
    """Return the user's rows, validated, as a new object.

    `kind` is the `reads` trait of the named distance, or None if none was named. A DataFrame is
    read with the options of `source`, if given.
    """
    if isinstance(data, RaggedArray):
        rows = _reject_missing_numbers(Sequences(data))
        return _validate_arrays(rows.to_tokens() if kind == "tokens" else rows)
    if is_frame(data):
        return _reject_missing_numbers(_read_frame(data, kind, source))
    data = squeeze_channel_axis(data)
    if kind == "tokens":
        return _reject_joined_items(Sequences(data, kind="tokens"))
    rows = _parse_numeric_tokens(Sequences(data), kind)
    _reject_channels_first(rows)
    return _reject_joined_items(rows if kind else _resolve_integers(rows))


def squeeze_channel_axis(data: Any) -> Any:
    """Convert univariate series in aeon's layout, each of shape (1, length), to 1-D rows."""

    def is_univariate(row: Any) -> bool:
        return isinstance(row, np.ndarray) and row.ndim == 2 and len(row) == 1

    if isinstance(data, np.ndarray) and data.ndim == 3:
        return data[:, 0] if data.shape[1] == 1 and data.shape[2] > _MAX_COORDINATES else data
    if isinstance(data, list) and all(map(is_univariate, data)):
        is_long = any(row.size > _MAX_COORDINATES for row in data)
        return [row[0] for row in data] if is_long else data
    return data


def align_with_rows(name: str, values: Any, data: Data, rows: Sequences) -> Any:
    """Return one value for each of the `rows` made from `data`. Labeled values are aligned."""
    index: Any = getattr(data, "index", ()) if hasattr(data, "iloc") else ()
    are_both_indexed = hasattr(values, "iloc") and len(index) == len(rows)
    if are_both_indexed and (values.index.equals(index) or not rows.is_id_index(values.index)):
        return align_by_index(name, values, index)
    return rows.align_values(name, values)


def _reject_missing_numbers(rows: Sequences) -> Sequences:
    """The readers keep a missing number as NaN, to which no distance is defined."""
    source = rows.source
    if not source or not source.first_missing or not (is_nan := np.isnan(rows.values)).any():
        return rows
    location = source.first_missing
    if "rows" in source.modified:
        row = np.searchsorted(rows.offsets, np.argwhere(is_nan)[0, 0], side="right") - 1
        location = f"{source.name}, row {rows.ids[row]!r}"
    are_points = source.get_options("cells").get("kind") == "points"
    as_series = {"kind": "series"} if are_points else {}
    reader = source.get_reader_call().function
    drop = SuggestedOptions(
        {"missing": "drop"}, "to leave out such rows" if are_points else "to remove them", reader
    )
    interpolate = SuggestedOptions(
        as_series | {"missing": "interpolate"}, "if each row is a series" * are_points, reader
    )
    raise InputError(
        f"a number is missing ({is_nan.sum():,} in all), and clustering needs complete rows",
        "fill it in",
        *((drop, interpolate) if are_points else (interpolate, drop)),
        location=location,
    )


def _validate_arrays(rows: Sequences) -> Sequences:
    """A user can edit the arrays in place, so nothing derived from them is reused."""
    check_layout(rows.values, rows.offsets, None if rows.tokens is None else len(rows.tokens))
    if "weights" in vars(rows):
        rows = replace(rows, weights=validate_weights(rows.weights, len(rows)))
    return replace(rows, offsets=rows.offsets)


def _read_frame(frame: Any, kind: str | None, source: SourceMetadata | None) -> Sequences:
    try:
        return read_like(frame, source, kind=kind)
    except InputError as error:
        # The function that received the frame does not accept reader options.
        suggestions = [
            suggestion._replace(function=suggestion.function or "read_sequences")
            if isinstance(suggestion, SuggestedOptions) and "dist_fun" not in suggestion.options
            else suggestion
            for suggestion in error.suggestions
        ]
        raise InputError(error.problem, *suggestions, location=error.location) from None


def _parse_numeric_tokens(rows: Sequences, kind: str | None) -> Sequences:
    """Parse numeric strings, as from `csv.reader`. The characters of a string stay tokens."""
    if not rows.tokens or rows.row_format.container == "str":
        return rows
    values, _, tokens, row_format, *_ = parse_numeric_strings(
        EncodedRows(rows.values, rows.offsets, rows.tokens, rows.row_format)
    )
    if tokens is not None or (kind == "auto" and row_format.is_integer and has_few_values(values)):
        return rows  # tokens, or codes that the distance can compare as tokens
    return replace(rows, values=values, tokens=None, row_format=row_format)


def _reject_joined_items(rows: Sequences) -> Sequences:
    """A string is a row of characters, but `school-work-work` is likely meant as three states."""
    separators = [s for s in "->|;," if s in (rows.tokens or ())] * (rows.row_format[0] == "str")
    if not separators or rows.max_length > _SAMPLE_ROWS**2:
        return rows
    texts = set(rows.slice_rows(0, min(len(rows), _SAMPLE_ROWS)))
    separator = find_item_separator(texts, separators)
    items = [item for text in texts for item in text.split(separator)]
    are_words = 2 * sum(len(item.strip()) > 2 for item in items) > len(items)
    if separator and are_words and 2 * len(set(items)) <= len(items):
        raise InputError(
            f"the strings look like states joined by {separator!r}, such as {min(texts)!r:.60}",
            f"split each with str.split({separator!r})",
            SuggestedOptions({}, "to compare their characters", "Sequences"),
        )
    return rows


def _resolve_integers(rows: Sequences) -> Sequences:
    """Return integers as states if that is clear, and reject them if they may be codes."""
    if rows.tokens is not None or rows.channel_count > 1 or not len(rows.values):
        return rows
    # Testing a prefix first avoids a full pass over most data sets.
    if not are_integers(rows.values[:100]) or not are_integers(rows.values):
        return rows
    sample = rows.slice_rows(0, min(len(rows), _SAMPLE_ROWS**2))
    if are_states(sample.values.reshape(-1), sample.offsets):
        return rows.to_tokens()
    if reason := get_code_evidence(rows.values, rows.lengths):
        raise InputError(
            f"these whole numbers may be codes for categories, since {reason}.",
            SuggestedOptions({"kind": "tokens"}, "if they are", "Sequences"),
            SuggestedOptions({"kind": "numbers"}, "if they are amounts", "Sequences"),
            "name a distance",
        )
    return rows


def _reject_channels_first(rows: Sequences) -> None:
    length, channel_count = rows.max_length, rows.channel_count
    is_transposed = rows.kind == "points" and channel_count > max(length, _MAX_COORDINATES)
    if is_transposed and not rows.channel_names:
        raise InputError(
            f"each row reads as {format_count(length, 'step')} of {channel_count} channels.",
            "pass np.swapaxes(source, 1, 2) if the last axis is time, as in aeon and sktime",
            SuggestedOptions({"kind": "series"}, "if it holds the channels", "Sequences"),
        )
