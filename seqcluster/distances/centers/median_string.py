"""The median string: the token sequence with the minimum total edit distance to the members."""

from functools import cache

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sampling import sample_systematically
from seqcluster.distances.chunking import CostFunction, select_best_center
from seqcluster.distances.kernels.bit_parallel import count_edits
from seqcluster.distances.kernels.bit_rules import INDEL, LEVENSHTEIN, WORD_BITS
from seqcluster.distances.kernels.edit_pass import GAIN_TOLERANCE, Slots, run_edit_pass
from seqcluster.distances.kernels.mode import EMPTY

_MAX_SAMPLE_SIZE = 2048  # edits are proposed on a sample, and evaluated on all members
_MAX_SINGLE_EDITS = 4
_MIN_MARGIN = 16
_MAX_COST_RATIO = 1.01  # of the banded total distance to the exact one


def refine_median_string(
    distance: CostFunction, members: RaggedArray, start: Array, substitution_cost: int
) -> Array:
    """Return `start` after one edit pass, if that lowers the cost. k-means iterates this step.

    The pass is banded, and models neither transpositions nor per-token costs. So `distance`
    evaluates its result and, if that is no improvement, alternative edits with the highest gains.

    Members of equal length share a time axis, and their center keeps that length. Otherwise it
    would lose every segment on which they disagree.
    """
    max_weight_row = members.weights.argmax()
    has_majority = 2 * members.weights[max_weight_row] > members.weights.sum()
    if has_majority and np.array_equal(members.get_row(max_weight_row), start):
        return start  # optimal by the triangle inequality

    keep_length = bool((members.lengths == len(start)).all())
    sample = sample_systematically(members, _MAX_SAMPLE_SIZE)
    margin = _choose_margin(start, sample, substitution_cost)
    slots = run_edit_pass(start, sample, substitution_cost, margin, keep_length)

    def select_best(proposals: list[Array]) -> Array:
        rows = [contents[contents != EMPTY] for contents in proposals]
        rows = [row for row in rows if not np.array_equal(row, start)]
        rows = [row for row in rows if len(row) == len(start) or not keep_length]
        # Evaluate `start` in the same call: the rounding of a total depends on the block's layout.
        return select_best_center(distance, [start, *rows], members) if rows else start

    edited = select_best([slots.new])
    if edited is not start:
        return edited
    if (slots.new != slots.old).any():  # the rejected edits may have masked better ones
        slots = run_edit_pass(start, sample, substitution_cost, margin, dry_run=True)
    return select_best(_propose_edits(slots) + (_propose_shifts(slots) if keep_length else []))


def _choose_margin(center: Array, members: RaggedArray, substitution_cost: int) -> int:
    """Return a band margin at which the total distance is within `_MAX_COST_RATIO` of exact.

    Bit-parallel distances determine it in a small fraction of the time of an edit pass.
    """
    rule, centers = LEVENSHTEIN if substitution_cost == 1 else INDEL, members.stack_rows([center])

    @cache
    def sum_edits(margin: int | None) -> float:
        out = np.empty((1, len(members)))
        count_edits(rule, centers, members, out, margin)
        return float(np.einsum("i,i", out[0], members.weights))

    margin, max_length = _MIN_MARGIN, max(len(center), members.max_length)
    while 4 * margin <= max_length:
        # A bit-parallel band is rounded up to full words, which adds half a word on average.
        if sum_edits(margin - WORD_BITS // 2) <= _MAX_COST_RATIO * sum_edits(None):
            return margin
        margin *= 2
    return max_length


def _propose_edits(slots: Slots) -> list[Array]:
    """Return slot contents with the highest-gain edits: singly, combined, and as transpositions."""
    token_gains = np.where(slots.other == EMPTY, -np.inf, slots.other_gain)
    deletion_gains = np.where(slots.old == EMPTY, -np.inf, slots.deletion_gain)
    contents = np.where(token_gains >= deletion_gains, slots.other, EMPTY)
    gains = np.maximum(token_gains, deletion_gains)
    ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > -GAIN_TOLERANCE)]
    if not len(ranked):
        return []

    gain_count = np.count_nonzero(gains > 0)
    subsets = [np.array([slot]) for slot in ranked[:_MAX_SINGLE_EDITS]]
    subsets += [ranked[:count] for count in (gain_count // 2, gain_count // 4) if count > 1]
    proposals = []
    for subset in subsets:
        proposals.append(slots.old.copy())
        proposals[-1][subset] = contents[subset]

    token_slots = np.flatnonzero(slots.old != EMPTY)
    nearest = int(np.searchsorted(token_slots, ranked[0]))
    for first in range(max(nearest - 1, 0), min(nearest + 1, len(token_slots) - 1)):
        pair = token_slots[first : first + 2]
        proposals.append(slots.old.copy())
        proposals[-1][pair] = slots.old[pair[::-1]]
    return proposals


def _propose_shifts(slots: Slots) -> list[Array]:
    """Return slot contents with the best 1, 2, 4, ... insertions and equally many deletions."""
    insertions = np.flatnonzero((slots.old == EMPTY) & (slots.other != EMPTY))
    deletions = np.flatnonzero(slots.old != EMPTY)
    pair_count = min(len(insertions), len(deletions))
    insertions = insertions[np.argsort(-slots.other_gain[insertions], kind="stable")[:pair_count]]
    deletions = deletions[np.argsort(-slots.deletion_gain[deletions], kind="stable")[:pair_count]]
    gains = slots.other_gain[insertions] + slots.deletion_gain[deletions]
    proposals = []
    for exponent in range(int(np.count_nonzero(gains > 0)).bit_length()):
        count = 2**exponent
        contents = slots.old.copy()
        contents[insertions[:count]] = slots.other[insertions[:count]]
        contents[deletions[:count]] = EMPTY
        proposals.append(contents)
    return proposals
