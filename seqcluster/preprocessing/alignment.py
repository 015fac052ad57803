"""Alignment of new rows with the channels, columns, vocabulary and scaling of fitted rows."""

from collections.abc import Sequence
from copy import replace
from itertools import chain
from typing import Any

import numpy as np

from seqcluster.data.labels import match_labels
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import (
    Code,
    CombinedToken,
    format_token,
    merge_tokens,
    relabel_token,
)


def align_rows(rows: Sequences, reference: Sequences) -> Sequences:
    """Return `rows` encoded like `reference`. Unseen tokens get codes after the known ones.

    If `reference` holds tokens, so must `rows`.
    """
    rows = _align_columns(_align_channels(rows, reference), reference)
    if reference.tokens is not None:
        return _align_vocabulary(rows, reference)
    if not len(rows.values):
        return replace(rows, values=reference.values[:0], tokens=None)
    if rows.tokens is not None:
        raise ValueError(
            f"the new rows hold tokens, such as {rows.tokens[0]!r}, and the known ones numbers."
        )
    if rows.channel_count != reference.channel_count:
        raise ValueError(
            f"the new rows have {rows.channel_count} channels, and the known rows have "
            f"{reference.channel_count}."
        )
    rows = replace(rows, values=rows.values.reshape(-1, *reference.values.shape[1:]))
    if rows.scaling == reference.scaling:
        return rows
    if rows.scaling or not reference.scaling:
        raise ValueError(
            "the new rows were scaled differently from the known ones. "
            "Pass them in their original units, and they will be scaled to match."
        )
    return rows.apply_scaling(reference.scaling)


def are_measurement_names(labels: Sequence[Any]) -> bool:
    """Time steps are numbered or dated. Labels that are mostly words name separate variables."""
    return sum(not any(map(str.isdigit, str(label))) for label in labels) > len(labels) / 2


def _align_channels(rows: Sequences, reference: Sequences) -> Sequences:
    order = match_labels("channels of the new rows", rows.channel_names, reference.channel_names)
    if order is None:
        return rows
    rows = rows.replace_metadata(channel_names=reference.metadata.channel_names)
    if rows.tokens is None:
        return replace(rows, values=rows.values.reshape(-1, rows.channel_count).take(order, axis=1))

    def reorder_parts(token: Any) -> Any:
        is_combined = isinstance(token, CombinedToken)
        return CombinedToken(token.parts[index] for index in order) if is_combined else token

    codes, tokens = merge_tokens(rows.values, map(reorder_parts, rows.tokens))
    return replace(rows, values=codes, tokens=tokens)


def _align_columns(rows: Sequences, reference: Sequences) -> Sequences:
    """Reorder the positions of a table by column label. Other times are matched by position."""
    labels, expected = rows.metadata.times, reference.metadata.times
    if not labels or not expected or labels == expected or (rows.lengths != len(labels)).any():
        return rows
    if len(set(expected)) < len(expected):  # cyclic labels, such as the weekdays of a month
        return rows
    are_variables = reference.tokens is None and are_measurement_names(expected)
    if set(labels) != set(expected) and not are_variables:
        return rows
    order = match_labels("columns of the new rows", labels, expected)
    if order is None:
        return rows
    values = rows.values[np.add.outer(rows.offsets[:-1], order).ravel()]
    rows = rows.replace_metadata(times=expected)
    return replace(rows, values=values, offsets=np.arange(len(rows) + 1) * len(order))


def _align_vocabulary(rows: Sequences, reference: Sequences) -> Sequences:
    known = reference.tokens or ()
    new: Sequence[Any] = rows.tokens or ()
    if new is known:
        return rows
    if any(isinstance(token, Code) for token in known[:1]) and 0 in new and 0 not in known:
        # An array loses the `Code` type, but its trailing zeros are still padding.
        lists = [[Code(item) if item else 0 for item in row] for row in rows.to_lists()]
        rows = Sequences(lists, ids=rows.ids, weights=rows.weights)
        new = rows.tokens or ()
    if state_labels := reference.metadata.state_labels:
        labels, seen = {format_token(value): label for value, label in state_labels}, set(known)
        new = [token if token in seen else relabel_token(token, labels) for token in new]
    # The code 7 is text in a file and a number in an array, but is the same state.
    known_types = {isinstance(token, str) for token in known}
    new_types = {isinstance(token, str) for token in rows.tokens or ()}
    if len(known_types) == 1 and known_types.isdisjoint(new_types):
        by_text = {format_token(token): token for token in known}
        new = [by_text.get(format_token(token), token) for token in new]
    codes, tokens = merge_tokens(rows.values + len(known), chain(known, new))
    return replace(rows, values=codes, tokens=tokens)
