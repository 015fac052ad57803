"""Greedy median string refinement: one pass over a center that applies each improving edit.

The pass runs left to right, and joins prefixes of the edited center with suffixes of the original
center. Within the band, every gain is therefore exact regardless of earlier edits.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from seqcluster import limits
from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import call_interruptibly
from seqcluster.compute.vector import allocate_vectors, count_lanes, get_lane_count
from seqcluster.data.ragged import RaggedArray, compute_offsets
from seqcluster.distances.kernels import edit_tables as tables
from seqcluster.distances.kernels.checkpoints import find_checkpoint, get_slot, plan_checkpoints
from seqcluster.distances.kernels.edit_tables import Members, Scores, Suffix
from seqcluster.distances.kernels.lanes import BAND_ROWS, STEP_SECONDS
from seqcluster.distances.kernels.mode import EMPTY

_TABLE_BYTES = 2**24
_WEIGHT_BITS = 29  # precision of the total weight, so that twice the total fits in int32

GAIN_TOLERANCE = 0.05
"""An edit is still reported if it increases the members' mean distance by less than this."""


class Slots(NamedTuple):
    """The result of a pass for each slot: the tokens of the center and the gaps around them."""

    old: Array  # the original token; `EMPTY` in a gap
    new: Array  # the token after the pass
    other: Array  # the best token other than `old`; `EMPTY` if none is within `GAIN_TOLERANCE`
    other_gain: Array  # the decrease in the members' mean distance with `other`
    deletion_gain: Array  # the decrease if the slot is empty


def run_edit_pass(
    center: Array,
    members: RaggedArray,
    substitution_cost: int,
    margin: int,
    keep_length: bool = False,
    dry_run: bool = False,
) -> Slots:
    """Apply improving edits to `center`. `substitution_cost` is 1 or 2, and an indel costs 1.

    The band has `margin` diagonals on each side, in addition to the length difference. With
    `keep_length`, indels are reported but not applied. With `dry_run`, no edit is applied, so each
    gain is that of a single edit of `center`.
    """
    exponent = np.frexp(members.weights.sum())[1]
    int_weights = np.ldexp(members.weights, _WEIGHT_BITS - exponent).astype(np.int32)
    total_weight = int(int_weights.sum())
    tokens, bounds = _rank_tokens(members, int_weights)
    codes = np.full(len(members.tokens or ()), len(tokens), np.int32)
    codes[tokens] = np.arange(len(tokens))

    fits_16_bits = 4 * (members.max_length + 2) < 2**16 and len(tokens) < 2**16 - 1
    far = np.uint16(2**16 - 1) if fits_16_bits else np.uint32(2**32 - 1)
    scores = Scores(far, 2 - substitution_cost)
    lanes = count_lanes(scores.far.dtype, scores)
    first_rows = np.arange(0, len(members), lanes)
    widths = np.maximum.reduceat(members.lengths, first_rows)
    band = _compute_bands(len(center), members, margin).take(first_rows // BAND_ROWS, axis=1)
    starts = compute_offsets(widths + 1)
    suffix_starts = compute_offsets(np.minimum(band[0] + band[1], widths) + 2)
    weights = np.zeros(len(widths) * lanes, np.int32)
    weights[: len(members)] = int_weights

    vector_bytes = lanes * scores.far.itemsize
    row_bytes = int(suffix_starts[-1]) * vector_bytes
    radix, checkpoints = plan_checkpoints(len(center), _TABLE_BYTES // row_bytes)
    limits.check_memory(
        f"The center of {len(members):,} rows of up to {members.max_length:,} tokens",
        checkpoints * row_bytes + 3 * int(starts[-1]) * vector_bytes + 64 * len(members.values),
        "ALIGNMENT_BYTES",
        "Shorten the rows, use k_medoids",
    )

    max_insertions = 0 if keep_length else members.max_length
    records = np.empty((2 * len(center) + 1 + max_insertions, 5), np.int64)
    values = codes.take(members.values)
    rows = (values, members.offsets, starts, band, suffix_starts, weights, bounds, total_weight)
    counters = np.empty((len(bounds), 3), np.int64)
    center_codes = codes[center].astype(np.int64)
    call = partial(
        _edit_center, scores, center_codes, *rows, radix, checkpoints, dry_run, counters, records
    )
    slot_count = call_interruptibly(call, STEP_SECONDS * len(center) * suffix_starts[-1])

    position, change, other, other_gain, deletion_gain = records[:slot_count].T
    # The index `EMPTY` (-1) selects the appended element.
    other = np.append(tokens, EMPTY)[other].astype(np.int32)
    old = np.append(center, EMPTY)[position].astype(np.int32)
    new = np.choose(change, (old, other, EMPTY)).astype(np.int32)
    return Slots(old, new, other, other_gain / total_weight, deletion_gain / total_weight)


def _compute_bands(length: int, members: RaggedArray, margin: int) -> Array:
    """Return the band's extent below and above the diagonal, for each group of `BAND_ROWS`."""
    groups = np.arange(0, len(members), BAND_ROWS)
    min_lengths = np.minimum.reduceat(members.lengths, groups)
    max_lengths = np.maximum.reduceat(members.lengths, groups)
    return np.maximum((length - min_lengths, max_lengths - length), 0) + margin


def _rank_tokens(members: RaggedArray, weights: Array) -> tuple[Array, Array]:
    """Return the tokens by descending frequency, and `Members.bounds` with a final sentinel."""
    counts = np.zeros(len(members.tokens or ()), np.int64)
    _count_tokens(members.values, members.offsets, weights, counts)
    present = counts.nonzero()[0]
    tokens = present[(-counts[present]).argsort(kind="stable")]
    return tokens, np.concatenate((np.minimum(counts[tokens], weights.sum()), [-(2**40)]))


@kernel
def _count_tokens(values: Array, offsets: Array, weights: Array, counts: Array) -> None:
    for member in range(len(weights)):
        for item in range(offsets[member], offsets[member + 1]):
            # Adding 1 retains the tokens of a member whose weight was rounded to 0.
            counts[np.uint32(values[np.uint64(item)])] += weights[member] + 1


_UNCHANGED, _REPLACED, _DELETED = range(3)
_MAX_GAIN = 2**63 - 1


@inline
def _record_slot(
    record: Array, position: int, change: int, other: int, gain: int, deletion_gain: int
) -> None:
    record[0] = position
    record[1] = change
    record[2] = other
    record[3] = gain
    record[4] = deletion_gain


@kernel
def _edit_center(
    scores: Scores,
    center: Array,
    values: Array,
    offsets: Array,
    starts: Array,
    band: Array,
    suffix_starts: Array,
    weights: Array,
    bounds: Array,
    total_weight: int,
    radix: int,
    checkpoints: int,
    dry_run: bool,
    counters: Array,
    records: Array,
) -> int:
    """Allocate the tables and call `_scan_center`, which compiles faster without allocations."""
    columns, blocks = starts[-1], len(starts) - 1
    items, bits = allocate_vectors(columns, scores), allocate_vectors(columns, scores)
    matched = allocate_vectors(blocks, scores)
    members = Members(items, bits, starts, band, suffix_starts, weights, bounds, matched, counters)
    prefix = allocate_vectors(columns, scores)
    suffixes = allocate_vectors(checkpoints * suffix_starts[-1], scores)
    joins = allocate_vectors(4 * blocks, scores)
    tables.fill_members(scores, values, offsets, members, len(center), prefix, suffixes)
    return _scan_center(
        scores, center, members, prefix, suffixes, joins, total_weight, radix, dry_run, records
    )


@inline
def _scan_center(
    scores: Scores,
    center: Array,
    members: Members,
    prefix: Array,
    suffixes: Array,
    joins: Array,
    total_weight: int,
    radix: int,
    dry_run: bool,
    records: Array,
) -> int:
    """Write one row of `records` for each slot, and return the slot count.

    Indels are applied only if `records` has surplus rows; each insertion uses one.
    """
    length, size = len(center), members.suffix_starts[-1] * get_lane_count(scores)
    weights = members.weights
    inserted = joins[tables.INSERTED * len(weights) :]
    replaced = joins[tables.REPLACED * len(weights) :]

    substitution_cost = 2 - scores.substitution
    tolerance = np.int64(GAIN_TOLERANCE * total_weight)
    max_insertions = len(records) - 2 * length - 1
    can_delete = max_insertions > 0
    slot = 0
    for position in range(length + 1):
        remaining = length - position
        # Suffixes are indexed by length. This position needs `remaining` and `remaining - 1`.
        first, end = 0, length
        if position > 0:
            first = find_checkpoint(remaining, radix) if remaining > 0 else 0
            end = remaining - 1
        for row in range(first, end):
            source = suffixes[get_slot(row, radix) * size :]
            target = suffixes[get_slot(row + 1, radix) * size :]
            start = length - 1 - row
            tables.extend_scores(scores, center[start], members, source, target, start, -1)
        next_position = min(position + 1, length)
        suffix = Suffix(suffixes[get_slot(remaining, radix) * size :], position)
        next_suffix = Suffix(
            suffixes[get_slot(length - next_position, radix) * size :], next_position
        )
        current = center[position] if remaining > 0 else EMPTY

        should_insert = True
        while should_insert:
            tables.compute_joins(scores, members, prefix, suffix, next_suffix, joins)
            deletion = tables.sum_score_changes(joins, tables.DELETED, weights) + total_weight
            insertion = tables.sum_score_changes(joins, tables.INSERTED, weights) - total_weight
            threshold = (-tolerance - insertion) // substitution_cost
            new_token, support = tables.find_best_token(
                scores, members, prefix, suffix, inserted, np.int64(EMPTY), threshold
            )
            insertion += substitution_cost * support
            replacement = tables.sum_score_changes(joins, tables.REPLACED, weights)
            threshold = (-tolerance - replacement) // substitution_cost
            other, support = tables.find_best_token(
                scores, members, prefix, next_suffix, replaced, current, threshold
            )
            replacement += substitution_cost * support

            change, token = _UNCHANGED, current
            gain = _MAX_GAIN if dry_run else 0  # an edit must exceed this gain
            if remaining > 0 and other != EMPTY and replacement > gain:
                change, token, gain = _REPLACED, other, replacement
            if remaining > 0 and can_delete and deletion > gain:
                change, token, gain = _DELETED, EMPTY, deletion
            should_insert = max_insertions > 0 and new_token != EMPTY and insertion > gain
            gap_change = _REPLACED if should_insert else _UNCHANGED
            _record_slot(records[slot], EMPTY, gap_change, new_token, insertion, 0)
            slot += 1
            if should_insert:
                token = new_token
                max_insertions -= 1
            elif remaining > 0:
                _record_slot(records[slot], position, change, other, replacement, deletion)
                slot += 1
            if token != EMPTY:
                prefix_end = position if should_insert else next_position
                tables.extend_scores(scores, token, members, prefix, prefix, prefix_end, 1)
    return slot
