"""Lock-step costs: squared Euclidean distances of numbers, and Hamming distances of tokens."""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.vector import (
    Vector,
    add_product,
    allocate_aligned,
    allocate_vectors,
    count_lanes,
    get_lane_count,
    load,
    select_if_equal,
    splat,
    store,
)
from seqcluster.data.ragged import RaggedArray, compute_item_positions, compute_offsets
from seqcluster.distances.kernels.lanes import interleave_rows
from seqcluster.distances.kernels.nearest import update_two_nearest

LANES = count_lanes("float64")
_TILE_ROWS = 4  # register tiling: reuse each load in independent accumulators


def pad_rows(rows: RaggedArray, pad: float, width: int = 0, dtype: type = np.float64) -> Array:
    """Return the rows as a padded matrix, with interleaved channels and `width` columns if set."""
    shape = (len(rows), width or rows.max_length * rows.channel_count)
    if rows.values.size == shape[0] * shape[1]:
        return rows.values.reshape(shape).astype(dtype, copy=False)
    table: Array = np.full(shape, pad, dtype)
    table[np.arange(shape[1]) < rows.lengths[:, None] * rows.channel_count] = rows.values.ravel()
    return table


def pack_lanes(rows: RaggedArray, pad: float) -> tuple[Array, Array]:
    """Return the rows interleaved in padded blocks of `LANES`, and the offset of each block."""
    first_rows = np.arange(0, len(rows), LANES)
    if rows.kind == "points":
        widths = np.full(len(first_rows), rows.max_length)
    else:
        widths = np.maximum.reduceat(rows.lengths, first_rows)
    starts = compute_offsets(widths * rows.channel_count)
    items = allocate_aligned(int(starts[-1]) * LANES)
    _pack_blocks(rows.values.reshape(-1), rows.offsets, rows.channel_count, pad, items, starts)
    return items, starts


@kernel
def _pack_blocks(
    values: Array, offsets: Array, channels: int, pad: float, out: Array, starts: Array
) -> None:
    for block in range(len(starts) - 1):
        interleave_rows(values, offsets, block * LANES, channels, out[starts[block] * LANES :], pad)


@inline
def _add_cost(total: Vector, x: float, y: Vector, mismatch: float | None) -> Vector:
    """Add the squared difference of numbers, or the `mismatch` cost of tokens."""
    if mismatch is None:
        difference = splat(x, y) - y
        return add_product(total, difference, difference)
    return select_if_equal(splat(x, y), y, total, total + splat(mismatch, y))


@kernel
def compute_pair_cost(values: Array, split: int, pad: float, mismatch: float | None) -> float:
    """Return the cost of `values[:split]` against the rest, rounded exactly as in a block."""
    x, y = values[:split], values[split:]
    buffer = allocate_vectors(1, pad)
    total = splat(0, buffer)
    for j in range(max(len(x), len(y))):
        other = splat(y[j] if j < len(y) else pad, buffer)
        total = _add_cost(total, x[j] if j < len(x) else pad, other, mismatch)
    store(buffer, 0, total)
    return buffer[0]


@inline
def _add_tile_costs(
    totals: tuple[Vector, ...], xs: tuple[float, ...], y: Vector, mismatch: float | None
) -> tuple[Vector, ...]:
    return (
        _add_cost(totals[0], xs[0], y, mismatch),
        _add_cost(totals[1], xs[1], y, mismatch),
        _add_cost(totals[2], xs[2], y, mismatch),
        _add_cost(totals[3], xs[3], y, mismatch),
    )


@inline
def _sum_tile(
    table: Array, first: int, items: Array, start: int, end: int, pad: float, mismatch: float | None
) -> tuple[Vector, ...]:
    """Return the costs of four rows of `table` against one block. Row indices are clamped."""
    last = len(table) - 1
    p, q = table[first], table[min(first + 1, last)]
    r, s = table[min(first + 2, last)], table[min(first + 3, last)]
    zero = splat(0, items)
    totals: tuple[Vector, ...] = (zero, zero, zero, zero)
    overlap = min(len(p), end - start)
    for j in range(overlap):
        totals = _add_tile_costs(totals, (p[j], q[j], r[j], s[j]), load(items, start + j), mismatch)
    for j in range(overlap, len(p)):
        totals = _add_tile_costs(totals, (p[j], q[j], r[j], s[j]), splat(pad, items), mismatch)
    for j in range(overlap, end - start):
        totals = _add_tile_costs(totals, (pad, pad, pad, pad), load(items, start + j), mismatch)
    return totals


@kernel
def compute_lockstep_costs(
    table: Array, items: Array, starts: Array, pad: float, mismatch: float | None, out: Array
) -> None:
    """Write the cost of each row of `table` against each packed row."""
    last = len(table) - 1
    for block in range(len(starts) - 1):
        for first in range(0, len(table), _TILE_ROWS):
            tile = _sum_tile(table, first, items, starts[block], starts[block + 1], pad, mismatch)
            store(out[first], block, tile[0])
            store(out[min(first + 1, last)], block, tile[1])
            store(out[min(first + 2, last)], block, tile[2])
            store(out[min(first + 3, last)], block, tile[3])


@kernel
def find_nearest_lockstep(
    table: Array,
    items: Array,
    starts: Array,
    pad: float,
    mismatch: float | None,
    labels: Array,
    costs: Array,
    second_costs: Array,
) -> None:
    """Fuse `compute_lockstep_costs` and `find_two_nearest`, so that no cost matrix is stored."""
    k = len(table)
    label_buffer = allocate_vectors(1, pad)
    for block in range(len(starts) - 1):
        best = (splat(0, items), splat(np.inf, items), splat(np.inf, items))
        for first in range(0, k, _TILE_ROWS):
            tile = _sum_tile(table, first, items, starts[block], starts[block + 1], pad, mismatch)
            best = update_two_nearest(best, tile[0], first, k)
            best = update_two_nearest(best, tile[1], first + 1, k)
            best = update_two_nearest(best, tile[2], first + 2, k)
            best = update_two_nearest(best, tile[3], first + 3, k)
        store(label_buffer, 0, best[0])
        store(costs, block, best[1])
        store(second_costs, block, best[2])
        block_labels = labels[block * LANES : (block + 1) * LANES]
        for lane in range(len(block_labels)):
            block_labels[lane] = label_buffer[lane]


def compute_weighted_hamming(tables: Array, a: RaggedArray, b: RaggedArray) -> Array:
    """Return the cost of each row of `a` against each row of `b`, with a table for each position.

    The last table applies to all later positions. The highest code of a table is the padding.
    """
    width = max(a.max_length, b.max_length)
    size = tables.shape[1]
    pairs, slots = a.get_cached(("pairs", width, size), lambda: _index_pairs(a, width, size))
    codes = b.get_cached(("codes", width, size), lambda: pad_rows(b, size - 1, width, np.int32))
    out = np.empty((len(a), (len(b) + LANES - 1) // LANES * LANES))
    _sum_costs(tables, pairs, slots, codes, out)
    return out[:, : len(b)]


def find_min_cost_row(tables: Array, members: RaggedArray) -> Array:
    """Return the optimal center: the minimum-cost token at each position, up to the best length."""
    width, size = members.max_length, tables.shape[1]
    if not width:
        return members.values[:0]
    keys = compute_item_positions(members.offsets) * size + members.values
    totals = np.bincount(keys, members.weights.repeat(members.lengths), width * size)
    token_weights = totals.reshape(width, size)
    token_weights[:, -1] = np.bincount(members.lengths, members.weights).cumsum()[:-1]
    costs = np.einsum("ab,tb->ta", tables[-1], token_weights)
    costs[: len(tables)] = np.einsum("tab,tb->ta", tables[:width], token_weights[: len(tables)])
    savings = np.cumsum(costs[:, -1] - costs[:, :-1].min(axis=1))
    return costs[: np.argmax(np.r_[0, savings]), :-1].argmin(axis=1).astype(np.int32)


def _index_pairs(rows: RaggedArray, width: int, size: int) -> tuple[Array, Array]:
    """Return the distinct (position, token) pairs of the rows, and each item's index among them."""
    keys = pad_rows(rows, size - 1, width, np.int32) + np.arange(width) * size
    occurs = np.zeros(width * size, bool)
    occurs[keys] = True
    return np.argwhere(occurs.reshape(width, size)), (occurs.cumsum(dtype=np.int32) - 1)[keys]


@kernel
def _sum_costs(tables: Array, pairs: Array, slots: Array, codes: Array, out: Array) -> None:
    """Build a cost profile of the pairs for each block, so that a position takes one addition."""
    profile = allocate_vectors(len(pairs), 0.0)
    lanes, last = get_lane_count(profile), len(slots) - 1
    for block in range(out.shape[1] // lanes):
        for slot in range(len(pairs)):
            position, token = pairs[slot, 0], pairs[slot, 1]
            costs = tables[min(position, len(tables) - 1), token]
            for lane in range(lanes):
                row = min(block * lanes + lane, len(codes) - 1)
                profile[slot * lanes + lane] = costs[np.uint32(codes[row, position])]
        # Unroll by four rows to keep the accumulators independent. Row indices are clamped.
        for i in range(0, len(slots), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = splat(0, profile)
            for position in range(slots.shape[1]):
                a = a + load(profile, slots[i, position])
                b = b + load(profile, slots[j, position])
                c = c + load(profile, slots[k, position])
                d = d + load(profile, slots[m, position])
            store(out[i], block, a)
            store(out[j], block, b)
            store(out[k], block, c)
            store(out[m], block, d)
