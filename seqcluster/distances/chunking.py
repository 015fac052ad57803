"""Partitioning rows into chunks that fit the cache and balance the load between threads."""

import math
from itertools import pairwise
from typing import ClassVar, Protocol

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import sum_chunks
from seqcluster.compute.parallel import run_tasks
from seqcluster.compute.vector import MAX_LANES
from seqcluster.data.ragged import RaggedArray

LONG_ROW_LENGTH = 4096
"""One row of this length fills all SIMD lanes, and a block of such rows exceeds the cache."""

_CHUNK_VALUES = 2**18
_CHUNK_ROWS = 2**15
_CHUNK_SECONDS = 2.5e-4  # against one center

_LENGTH_BREAK_RATIO = 4  # of a row's length to the maximum length of the preceding rows
_SHORT_ROW_LENGTH = 32


class CostFunction(Protocol):
    """The part of a `Distance` that the center algorithms use."""

    thread_safe: ClassVar[bool]

    def costs(self, a: RaggedArray, b: RaggedArray) -> Array: ...

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float: ...


def get_max_lanes(rows: RaggedArray) -> int:
    """Return the lane count of the widest kernel for `rows`, of which chunk sizes are multiples.

    It does not depend on the processor, so neither do the chunks and the order of summation.
    """
    return MAX_LANES["float32" if rows.tokens is None else "uint8"]


def split_into_chunks(distance: CostFunction, rows: RaggedArray) -> list[RaggedArray]:
    """Return consecutive slices of `rows`, each of which is one task for a thread."""

    def build_chunks() -> list[RaggedArray]:
        seconds = distance.estimate_seconds(rows, rows) / max(len(rows), 1)
        size = max(len(rows) / _CHUNK_ROWS, rows.values.size / _CHUNK_VALUES)
        count = min(math.ceil(max(size, seconds / _CHUNK_SECONDS)), len(rows))
        breaks = find_length_breaks(rows)
        if count > 1:
            lanes = get_max_lanes(rows)
            count += count % 2  # an even count balances the load better
            ends = np.searchsorted(rows.offsets, np.arange(1, count) * (len(rows.values) // count))
            breaks += ((ends + lanes // 2) // lanes * lanes).tolist()
        breaks = sorted({index for index in breaks if 0 < index < len(rows)})
        if not breaks:
            return []  # caching `[rows]` would create a reference cycle
        return [rows.slice_rows(start, end) for start, end in pairwise([0, *breaks, len(rows)])]

    return rows.get_cached(("chunks", type(distance)), build_chunks) or [rows]


def find_length_breaks(rows: RaggedArray) -> list[int]:
    """Return the indices at which to split sorted rows, so that lanes hold similar lengths."""
    if rows.max_length <= _LENGTH_BREAK_RATIO * _SHORT_ROW_LENGTH:
        return []
    running_max = np.maximum.accumulate(np.maximum(rows.lengths, _SHORT_ROW_LENGTH))
    return (np.flatnonzero(running_max[1:] > _LENGTH_BREAK_RATIO * running_max[:-1]) + 1).tolist()


def compute_total_costs(
    distance: CostFunction, candidates: RaggedArray, members: RaggedArray
) -> Array:
    """Return the weighted total cost of `members` with each candidate as their center."""
    totals = run_tasks(
        lambda chunk: np.einsum("ij,j", distance.costs(candidates, chunk), chunk.weights),
        [(chunk,) for chunk in split_into_chunks(distance, members)],
        distance.estimate_seconds(candidates, members),
        send="never",
        threads=distance.thread_safe,
    )
    return sum_chunks(totals)


def select_best_center(
    distance: CostFunction, candidates: list[Array], members: RaggedArray
) -> Array:
    """Return the first candidate with the minimum total cost."""
    totals = compute_total_costs(distance, members.stack_rows(candidates), members)
    return candidates[totals.argmin()]
