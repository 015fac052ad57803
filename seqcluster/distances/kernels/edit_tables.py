"""Forward (prefix) and backward (suffix) alignment scores of a center against all its members.

A score is the sum of both lengths minus the edit distance: a match scores 2, and a substitution 1,
or 0 if it costs as much as two indels. As in Hirschberg's algorithm, the score after one edit of
the center is the maximum sum ("join") of a prefix score and a suffix score across that edit.

Members are interleaved in blocks of lanes, and each table row spans all blocks. Tokens are numbered
by descending frequency. Weights are integers, so no sum depends on the lane count.

Only a sliding window of each block's columns, the band, is computed. The prefix is one full row,
updated in place. A suffix stores only the windows, each preceded by a zero vector for the column
that enters the next window.
"""

from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, subroutine
from seqcluster.compute.vector import (
    find_lowest_bit,
    get_lane_count,
    greatest,
    in_registers,
    load,
    mask_less,
    select_if_equal,
    splat,
    store,
)
from seqcluster.distances.kernels.lanes import interleave_rows
from seqcluster.distances.kernels.mode import EMPTY

UNEDITED, DELETED, INSERTED, REPLACED = range(4)
"""The joins: no edit, deletion of the next token, and insertion or substitution of a token that
matches nothing."""

_FREQUENT_TOKENS = 16  # these have one bit each, and are counted in all lanes at once


@in_registers(1)
class Scores(NamedTuple):
    far: Any  # the padding code; its dtype is the dtype of the lanes
    substitution: int


class Members(NamedTuple):
    items: Array
    bits: Array  # for each item, the bit of its token; 0 if the token is not frequent
    starts: Array  # each block's offset; it has one column more than its longest row
    band: Array  # the extent of each block's window before and after the position
    suffix_starts: Array  # the index of each block's zero vector in a suffix
    weights: Array
    bounds: Array  # for each token, an upper bound on the weight of the members that contain it
    matched: Array  # workspace: one vector of token bits for each block
    counters: Array  # workspace of `_count_rare_tokens`


@inline
def _get_window(members: Members, block: int, position: int) -> tuple[int, int, int]:
    """Return a block's first and last column at `position`, and their index shift in a suffix."""
    start, end = members.starts[block], members.starts[block + 1]
    first = start + max(position - members.band[0, block], 0)
    last = min(start + position + members.band[1, block], end - 1)
    return first, last, members.suffix_starts[block] + 1 - first


@inline
def fill_members(
    scores: Scores,
    values: Array,
    offsets: Array,
    members: Members,
    center_length: int,
    prefix: Array,
    suffix: Array,
) -> None:
    """Interleave the members, and write the scores of the empty prefix and the empty suffix.

    Suffix scores start at half the dtype's range, and at 0 beyond a member's end, so a join that
    includes padding is never the maximum.
    """
    lanes = get_lane_count(scores)
    for block in range(len(members.starts) - 1):
        start = members.starts[block]
        interleave_rows(
            values, offsets, block * lanes, 1, members.items[start * lanes :], scores.far
        )
        for item in range(start * lanes, members.starts[block + 1] * lanes):
            index = np.uint64(item)
            token = members.items[index]
            members.bits[index] = 1 << token if token < _FREQUENT_TOKENS else 0
            prefix[index] = 0
        first, last, shift = _get_window(members, block, center_length)
        store(suffix, members.suffix_starts[block], splat(0, scores))
        for lane in range(lanes):
            member = block * lanes + lane
            length = offsets[member + 1] - offsets[member] if member < len(offsets) - 1 else 0
            for j in range(first, last + 1):
                index = np.uint64((j + shift) * lanes + lane)
                suffix[index] = scores.far // 2 + 1 if j - start <= length else 0


@inline
def extend_scores(
    scores: Scores,
    token: int,
    members: Members,
    source_row: Array,
    target_row: Array,
    position: int,
    step: int,
) -> None:
    """Extend the prefix (`step` 1) or the suffix (`step` -1) by one token, up to `position`."""
    x = splat(token, scores)
    match = splat(2, scores)
    mismatch = splat(scores.substitution, scores)
    for block in range(len(members.starts) - 1):
        first, last, shift = _get_window(members, block, position)
        j, source_shift, target_shift = first, 0, 0
        if step == -1:
            j, target_shift = last, shift
            source_shift = _get_window(members, block, position + 1)[2]
            store(target_row, members.suffix_starts[block], splat(0, scores))
        left = diagonal = load(source_row, j + source_shift)
        store(target_row, j + target_shift, left)
        for _ in range(last - first):
            y = load(members.items, j if step == 1 else j - 1)
            j += step
            up = load(source_row, j + source_shift)
            left = greatest(greatest(diagonal + select_if_equal(x, y, match, mismatch), up), left)
            store(target_row, j + target_shift, left)
            diagonal = up


class Suffix(NamedTuple):
    """The scores of `center[position:]`."""

    scores: Array
    position: int


@inline
def compute_joins(
    scores: Scores,
    members: Members,
    prefix: Array,
    suffix: Suffix,
    next_suffix: Suffix,
    joins: Array,
) -> None:
    """Write the four joins of each member. `next_suffix` is `suffix` without its first token."""
    blocks = len(members.starts) - 1
    mismatch = splat(scores.substitution, scores)
    for block in range(blocks):
        first, last, shift = _get_window(members, block, suffix.position)
        next_shift = _get_window(members, block, next_suffix.position)[2]
        previous = load(prefix, first)
        unedited = previous + load(suffix.scores, first + shift)
        deleted = previous + load(next_suffix.scores, first + next_shift)
        inserted = replaced = splat(0, scores)
        for j in range(first + 1, last + 1):
            current = load(prefix, j)
            full, tail = load(suffix.scores, j + shift), load(next_suffix.scores, j + next_shift)
            unedited = greatest(unedited, current + full)
            deleted = greatest(deleted, current + tail)
            inserted = greatest(inserted, previous + full)
            replaced = greatest(replaced, previous + tail)
            previous = current
        store(joins, UNEDITED * blocks + block, unedited)
        store(joins, DELETED * blocks + block, deleted)
        store(joins, INSERTED * blocks + block, greatest(unedited, inserted + mismatch))
        store(joins, REPLACED * blocks + block, greatest(deleted, replaced + mismatch))


@inline
def sum_score_changes(joins: Array, edit: int, weights: Array) -> Any:
    """Return the weighted sum, over the members, of join `edit` minus join `UNEDITED`."""
    total = np.int32(0)
    for member in range(len(weights)):
        score = np.int32(joins[np.uint64(edit * len(weights) + member)])
        total = np.int32(total + weights[member] * (score - np.int32(joins[member])))
    return np.int64(total)


@subroutine
def find_best_token(
    scores: Scores,
    members: Members,
    prefix: Array,
    suffix: Suffix,
    unmatched: Array,
    excluded: int,
    threshold: int,
) -> tuple[int, int]:
    """Return the token with the most support between `prefix` and `suffix`, and that support.

    Support is the total weight of the members whose score the token raises above `unmatched`. The
    result is never `excluded`, and is `EMPTY` if no token's support exceeds `threshold`.
    """
    best = EMPTY
    max_support: Any = threshold
    if members.bounds[0] <= threshold:
        return best, max_support
    for block in range(len(members.starts) - 1):
        target = load(unmatched, block) - splat(scores.substitution, scores)
        matched = zero = splat(0, scores)
        first, last, shift = _get_window(members, block, suffix.position)
        for j in range(first, last):
            joined = load(prefix, j) + load(suffix.scores, j + 1 + shift)
            matched = matched | select_if_equal(joined, target, load(members.bits, j), zero)
        store(members.matched, block, matched)

    token = 0
    while token < _FREQUENT_TOKENS and members.bounds[token] > max_support:
        support = np.int32(0)
        for member in range(len(members.weights)):
            weight = members.weights[member]
            supports = np.uint16(members.matched[member] & (1 << token))
            support = np.int32(support + (weight if supports else 0))
        if support > max_support and token != excluded:
            best, max_support = token, np.int64(support)
        token += 1

    end = token
    while members.bounds[end] > max_support:
        members.counters[end, 0] = -1
        members.counters[end, 2] = 0
        end += 1
    if end > token:
        _count_rare_tokens(scores, members, prefix, suffix, unmatched, excluded, end)
    for rare_token in range(token, end):
        if members.counters[rare_token, 2] > max_support and rare_token != excluded:
            best, max_support = rare_token, members.counters[rare_token, 2]
    return best, max_support


@inline
def _count_rare_tokens(
    scores: Scores,
    members: Members,
    prefix: Array,
    suffix: Suffix,
    unmatched: Array,
    excluded: int,
    end: int,
) -> None:
    """Accumulate the support of the tokens from `_FREQUENT_TOKENS` up to `end`.

    `counters[token]` holds the last block that counted it, that block's lane mask, and the support.
    """
    lanes = get_lane_count(scores)
    counters = members.counters
    for block in range(len(members.starts) - 1):
        target = load(unmatched, block) - splat(scores.substitution, scores)
        first, last, shift = _get_window(members, block, suffix.position)
        for j in range(first, last):
            y = load(members.items, j)
            joined = load(prefix, j) + load(suffix.scores, j + 1 + shift)
            codes = y - splat(_FREQUENT_TOKENS, y)  # frequent tokens wrap around to high values
            codes = select_if_equal(y, splat(excluded, y), splat(-1, y), codes)
            codes = select_if_equal(joined, target, codes, splat(-1, y))
            lane_mask = mask_less(codes, splat(end - _FREQUENT_TOKENS, y))
            while lane_mask:
                lane = find_lowest_bit(lane_mask)
                lane_mask &= lane_mask - 1
                token = members.items[np.uint64(j * lanes + lane)]
                weight = members.weights[np.uint64(block * lanes + lane)]
                counted = counters[token, 1] if counters[token, 0] == block else 0
                counters[token, 0] = block
                counters[token, 1] = counted | (1 << lane)
                counters[token, 2] += 0 if (counted >> lane) & 1 else weight
