"""The channels of token rows, and the transition rates between states."""

from copy import replace

import numpy as np

from seqcluster import limits
from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray, compute_item_positions
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import CombinedToken, Tokens, merge_tokens

_BYTES_PER_RATE = 80  # including the cost tables that are derived from the rates


def count_token_channels(tokens: Tokens) -> int:
    return next((len(t.parts) for t in tokens or () if isinstance(t, CombinedToken)), 1)


def get_channel_states(tokens: Tokens) -> list[list[object]]:
    """Return each token's state in each channel. An uncombined token is the same in all."""
    return [
        [t.parts[channel] if isinstance(t, CombinedToken) else t for t in tokens or ()]
        for channel in range(count_token_channels(tokens))
    ]


def split_channels[Rows: RaggedArray](rows: Rows) -> list[Rows]:
    """Return the rows of each token channel, with their weights and metadata."""
    channels = (merge_tokens(rows.values, states) for states in get_channel_states(rows.tokens))
    return [rows.__replace__(values=codes, tokens=tokens) for codes, tokens in channels]


def add_unused_states(rows: Sequences) -> Sequences:
    """Return the same rows, with codes also for the declared states that occur in no row."""
    return replace(rows, tokens=tuple(dict.fromkeys([*(rows.tokens or ()), *(rows.states or ())])))


def compute_transition_rates(rows: RaggedArray, by_position: bool = False) -> Array:
    """Entry `[t, a, b]` is the weighted fraction of the steps from token `a` that go to `b`.

    The first axis has length 1, or with `by_position` one entry for each starting position.
    """
    size = len(rows.tokens or ())
    table_count = max(rows.max_length - 1, 1) if by_position else 1
    limits.check_memory(
        f"Counting the transitions among {size:,} tokens",
        _BYTES_PER_RATE * table_count * size**2,
        "MATRIX_BYTES",
        "Use a constant cost",
    )
    positions = compute_item_positions(rows.offsets)
    steps = np.flatnonzero(positions[1:] > 0)
    keys = rows.values[steps].astype(np.int64) * size + rows.values[steps + 1]
    if by_position:
        keys += positions[steps] * size**2
    weights = rows.weights.repeat(rows.lengths)[steps]
    counts = np.bincount(keys, weights, table_count * size**2).reshape(table_count, size, size)
    totals = counts.sum(axis=2, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)
