"""Inter-sequence SIMD: one dynamic programming (DP) sweep for every elastic distance.

A distance supplies its recurrence as a rule: a `NamedTuple` of parameters with the methods of
`Rule`. numba specializes the sweeps on the rule's type and, unlike with a function argument, can
cache them. The DP table has a row for each item of `x` and a column for each item of `y`. Each SIMD
lane holds a different `y`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from seqcluster.common.types import Array
from seqcluster.compute.jit import INLINE_OPTIONS, inline, kernel, subroutine
from seqcluster.compute.vector import (
    MAX_LANES,
    Vector,
    allocate_vectors,
    get_lane_count,
    least,
    load,
    mask_equal,
    shift_in,
    splat,
    store,
)

STEP_SECONDS = 3e-9
"""Approximate time to compute one cell in all lanes."""

BAND_ROWS = max(MAX_LANES.values())
"""The number of sequences that share an approximate band. If the band were set per vector, results
would depend on the CPU's lane count."""

Notes = tuple[Vector, Vector]


class Cell(NamedTuple):
    """The inputs of the recurrence at one cell. The compiler eliminates unused fields."""

    x: Vector
    y: Vector
    previous_x: Vector  # the items that precede `x` and `y`
    previous_y: Vector
    diagonal: Vector  # the three predecessor cells
    up: Vector
    left: Vector
    local: Vector  # the local cost from `Rule.prepare_row`
    from_up: Notes  # auxiliary state from `Rule.notes`
    from_left: Notes


class Block(NamedTuple):
    """Interleaved sequences, one per lane, and their DP workspace."""

    items: Array  # column 0 is unused; each column has one vector per channel
    lengths: Array  # one vector
    channels: int
    costs: Array  # the current row of the table; column 0 is the boundary
    notes: Array  # two vectors per column, read by the next row
    scratch: Array  # workspace of `Rule.prepare_row`
    tags: Array  # a cache tag for each row of `scratch`; `fill_block` resets them to -1


class Rule:
    """The compiled methods of a recurrence, with their defaults. Define `moves` or `cost`.

    Each vector spans two registers, unless the class is decorated with `vector.in_registers`.
    """

    far: Any
    """The cost of an unreachable cell (infinity). Its dtype is the dtype of the lanes."""

    def moves(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        """Return the cost via the diagonal, upper and left predecessor.

        A term that is common to all three may be omitted here and added in `cost`.
        """
        return cell.diagonal, cell.up, cell.left

    def cost(self, cell: Cell) -> Vector:
        """Return the value of the cell."""
        diagonal, up, left = _compute_moves(self, cell)
        return least(least(diagonal, up), left)

    def edge(self, count: int) -> Any:
        """Return the boundary value: the cost of `count` items against an empty sequence."""
        return self.far if count else type(self.far)(0)

    def notes(self, cell: Cell) -> tuple[Notes, Notes]:
        """Return auxiliary state for the cells below and to the right. It is initially `far`."""
        return cell.from_up, cell.from_left

    def scratch_rows(self, width: int) -> int:
        """Return the number of rows to allocate in `Block.scratch`."""
        return 1

    def prepare_row(self, x: Array, i: int, block: Block, width: int) -> tuple[int, int, int]:
        """Return row `i`'s start and end column, and the offset of `Cell.local` in scratch."""
        return 0, width, 0

    def band_width(self, length: int, block: Block, width: int) -> int:
        """Return the maximum column count of `prepare_row` for an `x` of this `length`."""
        return width


def dispatch_on_rule(default: Any) -> Callable[..., Any]:
    """Overload `default` so that compiled code calls its first argument's override, if any."""

    @overload(default, strict=False, jit_options=INLINE_OPTIONS)
    @wraps(default)  # numba inspects the signature
    def select_method(rule: Any, *args: Any) -> Callable[..., Any]:
        return getattr(rule.instance_class, default.__name__, default)

    return default


_compute_moves = dispatch_on_rule(Rule.moves)
_compute_cost = dispatch_on_rule(Rule.cost)
_get_edge_cost = dispatch_on_rule(Rule.edge)
_compute_notes = dispatch_on_rule(Rule.notes)
_count_scratch_rows = dispatch_on_rule(Rule.scratch_rows)
_prepare_row = dispatch_on_rule(Rule.prepare_row)
get_band_width = dispatch_on_rule(Rule.band_width)


def has_notes(rule: Rule) -> bool:
    """Return True if the rule defines `notes`. It is a compile-time constant."""
    return hasattr(rule, "notes")


@overload(has_notes, strict=False, jit_options=INLINE_OPTIONS)
def _overload_has_notes(rule: Any) -> Callable[..., bool]:
    result = has_notes(rule.instance_class)
    return lambda rule: result


def get_narrowest_far(max_value: int) -> Any:
    """Return `far` in the narrowest unsigned dtype that holds costs and codes up to `max_value`."""
    if max_value < 2**8 - 1:
        return _FAR_8
    return _FAR_16 if max_value < 2**16 - 1 else _FAR_32


_FAR_8 = np.uint8(2**8 - 1)
_FAR_16 = np.uint16(2**16 - 1)
_FAR_32 = np.uint32(2**32 - 1)


@inline
def find_length_range(offsets: Array, first: int, count: int) -> tuple[int, int]:
    """Return the minimum and maximum length of up to `count` rows, starting at row `first`."""
    min_length, max_length = offsets[first + 1] - offsets[first], 0
    for row in range(first, min(first + count, len(offsets) - 1)):
        length = offsets[np.uint64(row + 1)] - offsets[np.uint64(row)]
        min_length, max_length = min(min_length, length), max(max_length, length)
    return min_length, max_length


@inline
def interleave_rows(
    values: Array, offsets: Array, first: int, channels: int, out: Array, fill: Any
) -> int:
    """Copy the rows from `first` on into the lanes of `out`, and return their maximum length."""
    lanes = get_lane_count(out)
    row_count = min(lanes, len(offsets) - 1 - first)
    min_length, width = find_length_range(offsets, first, lanes)
    for j in range(min_length * channels if row_count == lanes else 0, width * channels):
        store(out, j, splat(fill, out))
    for lane in range(row_count):
        source = offsets[np.uint64(first + lane)] * channels
        end, target = offsets[np.uint64(first + lane + 1)] * channels, lane
        while source < end:
            out[np.uint64(target)] = values[np.uint64(source)]
            source += 1
            target += lanes
    return width


@subroutine
def allocate_block(rule: Rule, max_length: int, channels: int) -> Block:
    """Allocate a block for sequences of up to `max_length` items."""
    scratch_rows = _count_scratch_rows(rule, max_length)
    return Block(
        allocate_vectors((max_length + 1) * channels, rule),
        allocate_vectors(1, rule),
        channels,
        allocate_vectors(max_length + 1, rule),
        allocate_vectors(2 * max_length, rule),
        allocate_vectors(scratch_rows * max_length, rule),
        np.empty(scratch_rows, np.int64),
    )


@inline
def fill_block(block: Block, values: Array, offsets: Array, first: int) -> int:
    """Load the rows from `first` on into the block, and return their maximum length."""
    lanes = get_lane_count(block.items)
    for lane in range(lanes):
        row = min(first + lane, len(offsets) - 2)
        block.lengths[lane] = offsets[row + 1] - offsets[row]
    for tag in range(len(block.tags)):
        block.tags[tag] = -1
    store(block.items, 0, splat(0, block.items))
    columns = block.items[lanes * block.channels :]
    return interleave_rows(values, offsets, first, block.channels, columns, 0)


@inline
def _advance_row(
    rule: Rule,
    x: Vector,
    previous_x: Vector,
    left: Vector,
    from_left: Notes,
    block: Block,
    columns: tuple[int, int, int],
    moves: Array | None,
) -> tuple[Vector, Notes]:
    """Replace `block.costs` with the next row of the table. This is the package's hot loop."""
    start, end, local_start = columns
    diagonal = load(block.costs, start)
    previous_y = load(block.items, start)
    store(block.costs, start, left)
    for j in range(start, end):
        y = load(block.items, j + 1)
        up = load(block.costs, j + 1)
        local = load(block.scratch, local_start + j)
        from_up = (load(block.notes, 2 * j), load(block.notes, 2 * j + 1))
        cell = Cell(x, y, previous_x, previous_y, diagonal, up, left, local, from_up, from_left)
        to_below, from_left = _compute_notes(rule, cell)
        if has_notes(rule):
            store(block.notes, 2 * j, to_below[0])
            store(block.notes, 2 * j + 1, to_below[1])
        left = _compute_cost(rule, cell)
        store(block.costs, j + 1, left)
        if moves is not None:
            via_diagonal, via_up, via_left = _compute_moves(rule, cell)
            best = least(least(via_diagonal, via_up), via_left)
            moves[np.uint64(2 * (j - start))] = mask_equal(via_diagonal, best)
            moves[np.uint64(2 * (j - start) + 1)] = mask_equal(via_up, best)
        diagonal = up
        previous_y = y
    return left, from_left


@inline
def initialize_table(rule: Rule, block: Block, width: int) -> None:
    """Write the boundary row of the table to the block."""
    for j in range(width + 1):
        store(block.costs, j, splat(_get_edge_cost(rule, j), rule))
    if has_notes(rule):
        for j in range(2 * width):
            store(block.notes, j, splat(rule.far, rule))


@inline
def fill_row(rule: Rule, x: Array, i: int, block: Block, width: int, moves: Array | None) -> int:
    """Compute row `i` of the table in every lane, and return its first computed column.

    Unless None, `moves` receives two traceback masks for each computed column: the lanes in which
    the diagonal predecessor is optimal, and those in which the upper one is.
    """
    far = splat(rule.far, rule)
    previous_x = splat(x[i - 1], rule) if i > 0 else far
    left = splat(_get_edge_cost(rule, i + 1), rule)
    columns = _prepare_row(rule, x, i, block, width)
    _advance_row(rule, splat(x[i], rule), previous_x, left, (far, far), block, columns, moves)
    return columns[0]


@kernel
def sweep_block(
    rule: Rule,
    a_values: Array,
    a_offsets: Array,
    b_values: Array,
    b_offsets: Array,
    max_length: int,
    channels: int,
    is_square: bool,
    out: Array,
) -> None:
    """Write the cost of each row of `a` against each row of `b`, which occupy the lanes.

    If `is_square`, `a` and `b` are the same rows, and only the lower triangle is computed.
    """
    block = allocate_block(rule, max_length, channels)
    lanes = get_lane_count(rule)
    b_count = len(b_offsets) - 1
    for first in range(0, b_count, lanes):
        width = fill_block(block, b_values, b_offsets, first)
        for row in range(first if is_square else 0, len(a_offsets) - 1):
            x = a_values[a_offsets[row] * channels : a_offsets[row + 1] * channels]
            initialize_table(rule, block, width)
            for i in range(a_offsets[row + 1] - a_offsets[row]):
                fill_row(rule, x, i, block, width, None)
            for lane in range(min(lanes, b_count - first)):
                out[row, first + lane] = block.costs[np.int64(block.lengths[lane]) * lanes + lane]
    if is_square:
        mirror_lower_triangle(out)


@inline
def mirror_lower_triangle(table: Array) -> None:
    """Copy the lower triangle of `table` to its upper triangle."""
    for i in range(len(table)):
        for j in range(i + 1, len(table)):
            table[i, j] = table[np.uint64(j), np.uint64(i)]


@kernel
def sweep_pair(rule: Rule, values: Array, split: int) -> float:
    """Return the cost of `values[:split]` against the rest, for rules without `prepare_row`.

    This is wavefront SIMD within one pair. Each lane computes a strip of columns and lags one row
    behind the previous lane, whose right boundary is its left boundary.
    """
    x, y = values[:split], values[split:]
    if len(x) == 0 or len(y) == 0:
        return float(_get_edge_cost(rule, len(values)))
    lanes = get_lane_count(rule)
    width = (len(y) + lanes - 1) // lanes
    strip_count = (len(y) + width - 1) // width
    block = allocate_block(rule, width, 1)
    far = splat(rule.far, block.costs)
    for j in range(width + 1):
        store(block.items, j, far)
        store(block.costs, j, far)

    item = right = far
    notes = (far, far)
    for step in range(len(x) + strip_count - 1):
        if step < strip_count:  # initialize lane `step` with the boundary row
            for j in range(width + 1):
                column = step * width + j
                block.items[j * lanes + step] = y[min(max(column - 1, 0), len(y) - 1)]
                block.costs[j * lanes + step] = _get_edge_cost(rule, column)
            if has_notes(rule):
                for j in range(2 * width):
                    block.notes[j * lanes + step] = rule.far
        previous_x = item
        item = shift_in(splat(x[min(step, len(x) - 1)], far), item)
        left = shift_in(splat(_get_edge_cost(rule, step + 1), far), right)
        notes = (shift_in(far, notes[0]), shift_in(far, notes[1]))
        right, notes = _advance_row(rule, item, previous_x, left, notes, block, (0, width, 0), None)
    last_column = len(y) - (strip_count - 1) * width
    return float(block.costs[last_column * lanes + strip_count - 1])
