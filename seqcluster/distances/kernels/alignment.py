"""Optimal alignments of many rows to one center, by SIMD dynamic programming and traceback.

Traceback masks are stored for one strip of the table at a time, and earlier strips are recomputed
from checkpoints. As with Hirschberg's algorithm, that avoids memory quadratic in the row length.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from seqcluster import limits
from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import call_interruptibly
from seqcluster.compute.vector import allocate_vectors, count_lanes, get_lane_count, load, store
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.kernels.checkpoints import find_checkpoint, get_slot, plan_checkpoints
from seqcluster.distances.kernels.lanes import (
    STEP_SECONDS,
    Block,
    Rule,
    allocate_block,
    fill_block,
    fill_row,
    get_band_width,
    has_notes,
    initialize_table,
)

DIAGONAL, UP, LEFT = 0, 1, 2
"""A move consumes an item of both sequences, of the center only, or of the member only."""

_STRIP_CELLS = 2**23
_CHECKPOINT_CELLS = 2**19


class Moves(NamedTuple):
    """Each member's path, in reverse order, as `moves[starts[member] : ends[member]]`."""

    moves: Array
    starts: Array
    ends: Array
    costs: Array  # of each path


class Paths(NamedTuple):
    """The steps of all paths, grouped by member and in reverse order within each member."""

    member: Array
    position: Array  # the index of the last consumed item of the center; -1 if none
    item: Array  # the last consumed item of the member, as an index into `members.values`


def trace_alignments(rule: Rule, center: Array, members: RaggedArray) -> Moves:
    """Return the optimal path between `center` and each member."""
    length, width = len(center), members.max_length
    lanes = count_lanes(rule.far.dtype, rule)
    cells = min(length * width, max(_STRIP_CELLS, width))
    strip_count = length // max(cells // max(width, 1), 1)
    radix, slot_count = plan_checkpoints(strip_count, _CHECKPOINT_CELLS // (width + 1))
    max_steps = length * len(members) + len(members.values)

    # Rows for items, costs, two notes and scratch; a checkpoint holds the costs and the notes.
    table_rows = members.channel_count + 6 + 3 * slot_count
    table_bytes = table_rows * max(length, width) * lanes * rule.far.itemsize + cells * lanes / 4
    limits.check_memory(
        f"Aligning rows of {max(length, width):,} items",
        table_bytes + 17 * max_steps,
        "ALIGNMENT_BYTES",
        "Shorten the rows, use k_medoids",
    )

    starts = members.offsets[:-1] + length * np.arange(len(members))
    traced = Moves(np.empty(max_steps, np.uint8), starts, starts.copy(), np.empty(len(members)))
    masks = np.empty(2 * cells, f"u{max(lanes // 8, 1)}")
    rows = (members.values.reshape(-1), members.offsets, width, members.channel_count)
    call = partial(_trace_paths, rule, center.reshape(-1), *rows, radix, slot_count, masks, *traced)
    call_interruptibly(call, STEP_SECONDS * length * width)
    return traced


def decode_paths(traced: Moves, length: int, members: RaggedArray) -> Paths:
    """Convert moves to item indices. `length` is the length of the center."""
    moves, starts, ends, _ = traced
    counts = ends - starts
    member = np.repeat(np.arange(len(members)), counts)
    first_steps = counts.cumsum() - counts
    move = moves[np.arange(len(member)) + (starts - first_steps)[member]]

    def count_consumed(consumes: Array) -> Array:
        """Return the number of items consumed before each step, over all paths."""
        return consumes.cumsum() - consumes

    position = (member + 1) * length - 1 - count_consumed(move != LEFT)
    ends_and_starts = members.offsets[1:] + members.offsets[:-1]
    item = ends_and_starts[member] - 1 - count_consumed(move != UP)
    return Paths(member, position, item)


@inline
def _copy_vectors(source: Array, start: int, target: Array, offset: int, count: int) -> None:
    for j in range(count):
        store(target, offset + j, load(source, start + j))


@inline
def _trace_strip(
    masks: Array,
    row_offsets: Array,
    top: int,
    cursors: Array,
    count: int,
    moves: Array,
    ends: Array,
) -> None:
    """Trace each lane back from cell `cursors[:, lane]` until it moves above row `top`.

    Lanes advance round-robin to hide load latency, since each move depends on the previous one.
    """
    is_active = True
    while is_active:
        is_active = False
        for lane in range(count):
            i, j = cursors[0, lane], cursors[1, lane]
            if i >= top and j >= 0:
                is_active = True
                cell = np.uint64(row_offsets[np.uint64(i)] + 2 * j)
                via_diagonal = (masks[cell] >> lane) & 1
                via_up = (masks[cell + np.uint64(1)] >> lane) & 1
                move = DIAGONAL if via_diagonal else (UP if via_up else LEFT)
                moves[np.uint64(ends[lane])] = move
                ends[lane] += 1
                cursors[0, lane] = i if move == LEFT else i - 1
                cursors[1, lane] = j if move == UP else j - 1


@inline
def _save_checkpoint(rule: Rule, block: Block, width: int, checkpoints: Array, slot: int) -> None:
    _copy_vectors(block.costs, 0, checkpoints, slot * (3 * width + 1), width + 1)
    if has_notes(rule):
        _copy_vectors(block.notes, 0, checkpoints, slot * (3 * width + 1) + width + 1, 2 * width)


@inline
def _restore_checkpoint(
    rule: Rule, block: Block, width: int, checkpoints: Array, slot: int
) -> None:
    _copy_vectors(checkpoints, slot * (3 * width + 1), block.costs, 0, width + 1)
    if has_notes(rule):
        _copy_vectors(checkpoints, slot * (3 * width + 1) + width + 1, block.notes, 0, 2 * width)


@kernel
def _trace_paths(
    rule: Rule,
    center: Array,
    values: Array,
    offsets: Array,
    max_length: int,
    channels: int,
    radix: int,
    slot_count: int,
    masks: Array,
    moves: Array,
    starts: Array,
    ends: Array,
    costs: Array,
) -> None:
    length = len(center) // channels
    lanes = get_lane_count(rule)
    block = allocate_block(rule, max(max_length, length), channels)
    row_offsets = np.empty(length, np.int64)  # the index in `masks` of each row's column 0
    cursors = np.empty((2, lanes), np.int64)
    for first in range(0, len(costs), lanes):
        count = min(lanes, len(costs) - first)
        width = fill_block(block, values, offsets, first)
        stride = 2 * get_band_width(rule, length, block, width)
        height = max(len(masks) // stride, 1) if stride else max(length, 1)
        last_strip = max(length - 1, 0) // height
        checkpoints = allocate_vectors(slot_count * (3 * width + 1) if last_strip > 0 else 0, rule)

        initialize_table(rule, block, width)
        first_strip = 0
        for strip in range(last_strip, -1, -1):
            # Recompute from the nearest checkpoint; `masks` retains only the final strip.
            for current in range(first_strip, strip + 1):
                if current < strip:
                    _save_checkpoint(rule, block, width, checkpoints, get_slot(current, radix))
                for i in range(current * height, min((current + 1) * height, length)):
                    row_start = (i - current * height) * stride
                    first_column = fill_row(rule, center, i, block, width, masks[row_start:])
                    row_offsets[i] = row_start - 2 * first_column
            if strip == last_strip:
                for lane in range(count):
                    member_length = offsets[first + lane + 1] - offsets[first + lane]
                    costs[first + lane] = block.costs[member_length * lanes + lane]
                    cursors[0, lane] = length - 1
                    cursors[1, lane] = member_length - 1
            _trace_strip(masks, row_offsets, strip * height, cursors, count, moves, ends[first:])
            if strip > 0:
                first_strip = find_checkpoint(strip, radix)
                _restore_checkpoint(rule, block, width, checkpoints, get_slot(first_strip, radix))

        # The remainder of each path follows the boundary of the table.
        for lane in range(count):
            for _ in range(max(cursors[0, lane], cursors[1, lane]) + 1):
                moves[ends[first + lane]] = UP if cursors[0, lane] >= 0 else LEFT
                ends[first + lane] += 1
