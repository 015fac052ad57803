"""The full distance matrix, computed in tiles."""

from collections.abc import Callable
from itertools import combinations_with_replacement, product

import numpy as np

from seqcluster import limits
from seqcluster.common.types import Array
from seqcluster.compute.jit import kernel
from seqcluster.compute.parallel import run_tasks
from seqcluster.data.deduplication import DistinctRows
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import run_blocks
from seqcluster.distances.base import Distance
from seqcluster.distances.chunking import LONG_ROW_LENGTH, find_length_breaks, get_max_lanes

_TILE_ROWS = 448  # a tile of results then stays in the cache
_TILE_SECONDS = 2e-3
_BIT_PARALLEL_ROWS = 16  # for long rows; the other kernels vectorize within one pair
_EXPANSION_ENTRIES = 2**18  # per task


def check_matrix_size(rows: int, columns: int) -> None:
    """Reject a distance matrix that exceeds `limits.MATRIX_BYTES`."""
    limits.check_memory(
        f"A matrix of {rows:,} by {columns:,} distances",
        8 * rows * columns,
        "MATRIX_BYTES",
        "Use a sample, or k_means or k_medoids, which need no full matrix",
    )


def compute_square_matrix(
    distance: Distance, rows: RaggedArray, *, of_costs: bool = False
) -> Array:
    """Return the distances, or the costs, among rows that are already distinct."""
    check_matrix_size(len(rows), len(rows))
    distinct = DistinctRows(rows, np.arange(len(rows)), np.arange(len(rows)))
    compute_tile = distance.costs if of_costs else distance.between
    return fill_matrix(compute_tile, distance, distinct, distinct)


def split_into_tiles(
    distance: Distance, rows: RaggedArray, others: RaggedArray
) -> list[tuple[int, RaggedArray]]:
    """Return consecutive `(start, slice)` pairs of `rows`, sized for tiles against `others`."""
    lanes = get_max_lanes(rows)
    if len(rows.values) > LONG_ROW_LENGTH * len(rows):
        lanes = _BIT_PARALLEL_ROWS if distance.is_bit_parallel else 1
    pair_seconds = distance.estimate_seconds(rows, others) / max(len(rows) * len(others), 1)
    side = min(int((_TILE_SECONDS / max(pair_seconds, 1e-12)) ** 0.5), _TILE_ROWS)
    size = max(side, side**2 // max(min(len(others), side), 1), lanes) // lanes * lanes
    # Slices of long rows hold fewer rows, so that no tile dominates the running time.
    max_items = 1.5 * size * len(rows.values) / max(len(rows), 1)
    breaks = find_length_breaks(rows)
    slices = []
    start = 0
    while start < len(rows):
        end = min([start + size, *(index for index in breaks if index > start)])
        first_item = rows.offsets[start]
        while end > start + lanes and rows.offsets[min(end, len(rows))] - first_item > max_items:
            end -= lanes
        slices.append((start, rows.slice_rows(start, end)))
        start = end
    return slices


def fill_matrix(
    compute_tile: Callable[..., Array], distance: Distance, a: DistinctRows, b: DistinctRows
) -> Array:
    """Compute a table for the distinct rows tile by tile, then expand it to the original rows."""
    out = np.empty((len(a.inverse), len(b.inverse)))
    is_in_order = all((rows.inverse == np.arange(len(rows.inverse))).all() for rows in (a, b))
    bound = distance.get_integer_bound(max(a.rows.max_length, b.rows.max_length))
    if bound is None or is_in_order:
        table, indices = out, a.first_indices
    else:  # the fastest distances are limited by memory bandwidth, so use a narrow dtype
        table = np.empty((len(a.rows), len(b.rows)), np.min_scalar_type(bound))
        indices = np.arange(len(table))

    slices = split_into_tiles(distance, a.rows, b.rows)
    if a is b:
        # The longest rows are scheduled first, and the shorter operand goes in the lanes.
        pairs = list(combinations_with_replacement(slices[::-1], 2))
    else:
        pairs = list(product(slices, split_into_tiles(distance, b.rows, a.rows)))[::-1]

    def store_tile(index: int, tile: Array) -> None:
        (top, _), (left, _) = pairs[index]
        if distance.black_box and a is b and top == left:
            tile = np.minimum(tile, tile.T)  # a user's two triangles may differ by rounding
        tile = np.ascontiguousarray(tile, table.dtype)
        _write_tile(tile, indices, top, left, a is b and top != left, table)

    seconds = distance.estimate_seconds(a.rows, b.rows) + 1e-9 * out.size
    tasks = [(first, second) for (_, first), (_, second) in pairs]
    run_blocks(distance, compute_tile, tasks, seconds, stage="blocks", collect=store_tile)
    if not is_in_order:
        _expand_table(table, indices[a.inverse], b.inverse.astype(np.uint32), out)
    return out


def _expand_table(table: Array, sources: Array, columns: Array, out: Array) -> None:
    """Set `out[i, j] = table[sources[i], columns[j]]`."""
    # If `table` is `out`, the rows that are their own source must be overwritten last.
    is_own_source = sources == np.arange(len(out))
    step = max(_EXPANSION_ENTRIES // max(out.shape[1], 1), 1)
    for rows in (np.flatnonzero(~is_own_source), np.flatnonzero(is_own_source)):
        chunks = [rows[start : start + step] for start in range(0, len(rows), step)]
        tasks = [(table, sources, columns, chunk, out) for chunk in chunks]
        run_tasks(_expand_rows, tasks, 5e-10 * len(rows) * out.shape[1], send="never")


@kernel
def _write_tile(tile: Array, rows: Array, top: int, left: int, mirror: bool, table: Array) -> None:
    height, width = tile.shape
    for i in range(height):
        row = table[rows[top + i], left:]
        for j in range(width):
            row[j] = tile[i, j]
    if not mirror:
        return
    # Transpose four columns per pass, to use more of each cache line of the tile.
    for j in range(0, width, 4):
        q, r, s = min(j + 1, width - 1), min(j + 2, width - 1), min(j + 3, width - 1)
        first, second = table[rows[left + j], top:], table[rows[left + q], top:]
        third, fourth = table[rows[left + r], top:], table[rows[left + s], top:]
        for i in range(height):
            first[i] = tile[i, j]
            second[i] = tile[i, q]
            third[i] = tile[i, r]
            fourth[i] = tile[i, s]


@kernel
def _expand_rows(table: Array, sources: Array, columns: Array, rows: Array, out: Array) -> None:
    buffer = np.empty(table.shape[1], table.dtype)
    for index in range(len(rows)):
        source, target = table[sources[rows[index]]], out[rows[index]]
        for j in range(len(buffer)):
            buffer[j] = source[j]
        for j in range(len(target)):
            target[j] = buffer[columns[j]]
