"""Rows, tokens and ids as single lines of text, with control characters escaped."""

import math
from itertools import groupby, islice
from typing import Any

import numpy as np

from seqcluster.clustering.data_kind import infer_data_kind
from seqcluster.common.formatting import escape_control_characters, format_number
from seqcluster.common.types import Array
from seqcluster.data.sequences import Sequences

_MAX_TOKENS, _MAX_NUMBERS, _MAX_CHARACTERS = 24, 12, 100  # in a truncated row
_MIN_DIGITS, _MAX_DIGITS = 4, 12
_PRECISION_SAMPLE_ROWS = 1000


def format_rows(rows: Sequences, data: Sequences, truncate: bool = True) -> list[str]:
    """Format members or centers of `data`. Rows of a precomputed matrix are shown by their ids."""
    if data.kind == "indices":
        ids = data.ids
        return [format_id(ids[index]) for index in rows.values]
    arrays = map(rows.get_row, range(len(rows)))
    if rows.tokens is None:
        return [_format_numbers(row, data, truncate) or "(empty)" for row in arrays]
    is_text = is_text_data(data)
    return [_format_tokens(row, rows.tokens, is_text, truncate) or "(empty)" for row in arrays]


def encode_runs(row: Array, max_unmerged: int, max_runs: int) -> list[tuple[int, int]]:
    """Return the first (code, count) runs. Rows of up to `max_unmerged` items are not merged."""
    if len(row) <= max_unmerged:
        return [(code, 1) for code in row[:max_runs].tolist()]
    return [(code, len(list(run))) for code, run in islice(groupby(row.tolist()), max_runs)]


def has_custom_ids(data: Sequences) -> bool:
    """Return True if the ids differ from the row indices."""
    if data.given_ids is None:
        return False
    return data.get_cached("has_custom_ids", lambda: data.ids != list(range(len(data))))


def is_text_data(data: Sequences) -> bool:
    """Return True if the rows are strings, such as names or DNA, whose tokens are characters."""
    tokens = data.tokens or ()
    if not tokens or not all(isinstance(token, str) and len(token) == 1 for token in tokens):
        return False
    if data.row_format.container == "str" or " " in tokens:
        return True
    is_long_word = data.max_length > _MAX_TOKENS and "".join(tokens).isalpha()
    return is_long_word and infer_data_kind(data) == "events"


def quote_token(token: Any) -> str:
    """Return `str(token)`, quoted if it is blank or contains a comma or a control character."""
    text = str(token)
    return text if text.isprintable() and text.strip() and "," not in text else repr(text)


def format_id(row_id: Any) -> str:
    """Join the parts of a tuple with spaces, and show timestamps at midnight as dates."""
    parts = row_id if isinstance(row_id, tuple) else (row_id,)
    text = " ".join(str(part).removesuffix(" 00:00:00") for part in parts)
    return escape_control_characters(text)


def format_level(level: float, amplitude: float) -> str:
    """Format the mean of a series, with more digits if `amplitude` is small relative to it."""
    digits = _compute_precision(np.array([level, level + amplitude]))
    return format_number(level) if digits == _MIN_DIGITS else _format_item(level, int(digits))


def _format_tokens(row: Array, tokens: tuple[Any, ...], is_text: bool, truncate: bool) -> str:
    limit = (_MAX_CHARACTERS if is_text else _MAX_TOKENS) if truncate else len(row)
    runs = encode_runs(row, limit // 2 if truncate and not is_text else len(row), limit)
    if is_text:
        text = escape_control_characters("".join(tokens[code] for code, _ in runs))
    else:
        text = ", ".join(quote_token(tokens[c]) + (f" *{n}" if n > 1 else "") for c, n in runs)
    omitted = len(row) - sum(count for _, count in runs)
    return f"{text} ... ({omitted} more)" if omitted else text


def _format_numbers(row: Array, data: Sequences, truncate: bool) -> str:
    if not len(row):
        return ""
    # The precision resolves differences within a column of points, or a channel of this series.
    reference = row
    if data.kind == "points" and row.shape == (data.max_length,) and len(row) <= _MAX_NUMBERS:
        reference = data.slice_rows(0, _PRECISION_SAMPLE_ROWS).values.reshape(-1, len(row))
    digits = np.broadcast_to(_compute_precision(reference), row.shape)
    limit = max(_MAX_NUMBERS // data.channel_count, 3) if truncate else len(row)
    selection, note = slice(limit), ""
    if len(row) > limit and infer_data_kind(data) == "series":
        selection, note = slice(None, None, math.ceil(len(row) / limit)), "evenly spaced; "
    items = row[selection].tolist()
    text = ", ".join(map(_format_item, items, digits[selection].tolist(), strict=True))
    return f"{text} ... ({note}{len(row) - len(items)} more)" if len(items) < len(row) else text


def _compute_precision(values: Array) -> Array:
    """Return, for each column, the number of leading digits common to its values, plus two."""
    magnitude, span = np.abs(values).max(axis=0), np.ptp(values, axis=0)
    varies = span > magnitude * 10.0**-_MAX_DIGITS
    common_digits = np.log10(np.where(varies, magnitude, 1) / np.where(varies, span, 1))
    return np.clip(np.ceil(common_digits) + 2, _MIN_DIGITS, _MAX_DIGITS).astype(int)


def _format_item(item: Any, digits: Any) -> str:
    """Format a number, or the numbers of several channels in parentheses."""
    if isinstance(item, list):
        return f"({' '.join(map(_format_item, item, digits, strict=True))})"
    return f"{item:.0f}" if 10 ** (digits - 1) <= abs(item) < 1e15 else f"{item:z.{digits}g}"
