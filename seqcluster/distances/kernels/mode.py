"""The weighted mode of the tokens that are aligned with each position of a center."""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import kernel

EMPTY = -1


def find_modal_tokens(
    positions: Array, tokens: Array, weights: Array, length: int, token_count: int
) -> tuple[Array, Array]:
    """Return the weighted mode at each position, and its weight. Ties go to the lowest code."""
    modes, totals = np.full(length, EMPTY, np.int32), np.zeros(length)
    _count_votes(positions, tokens, weights, token_count, modes, totals)
    return modes, totals


@kernel
def _count_votes(
    positions: Array, tokens: Array, weights: Array, token_count: int, modes: Array, totals: Array
) -> None:
    # A linked list of votes for each position avoids a dense matrix of positions by tokens.
    heads = np.full(len(modes), -1, np.int64)
    links = np.empty(len(positions), np.int64)
    for vote in range(len(positions)):
        links[vote] = heads[positions[vote]]
        heads[positions[vote]] = vote

    support = np.empty(token_count)
    last_position = np.full(token_count, -1, np.int64)
    for position in range(len(modes)):
        vote = heads[position]
        while vote >= 0:
            token = tokens[vote]
            total = weights[vote] + (support[token] if last_position[token] == position else 0.0)
            if total > totals[position] or (total == totals[position] and token < modes[position]):
                modes[position] = token
                totals[position] = total
            support[token] = total
            last_position[token] = position
            vote = links[vote]
