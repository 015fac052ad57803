"""Sparse matrices of n-gram counts, and their products with dense matrices."""

from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel

# The key of an n-gram is a 64-bit hash of its codes, so its size does not depend on n.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_START, _END = -2, -3  # boundary markers, distinct from all token codes
_MAX_KEYS = 2**22  # an n-gram that first occurs after this many others is assumed to be rare


class SparseMatrix(NamedTuple):
    """A sparse matrix in coordinate (COO) format.

    SciPy's `coo_array` multiplies more slowly, and importing it would delay the command's start.
    """

    rows: Array
    columns: Array
    values: Array

    def multiply_dense(self, dense: Array, row_count: int) -> Array:
        """Return the product of this matrix, which has `row_count` rows, and `dense`."""
        product = np.zeros((row_count, dense.shape[1]), np.float32)
        values = self.values.astype(np.float32, copy=False)
        _add_products(*self[:2], values, np.ascontiguousarray(dense, np.float32), product)
        return product

    def transpose(self) -> SparseMatrix:
        return SparseMatrix(self.columns, self.rows, self.values)


def count_ngrams(
    codes: Array, offsets: Array, n: int, anchored: bool, known_keys: Array | None = None
) -> tuple[SparseMatrix, Array]:
    """Return the count of each n-gram in each row, and the key of each column.

    The columns are `known_keys` if given, or else all n-grams in order of first occurrence.
    """
    lengths = np.diff(offsets) + 2
    n = min(n, int(lengths.max(initial=1)))
    max_entries = int((lengths * np.minimum(lengths, n)).sum())
    if known_keys is None:
        keys, column_count = np.empty(min(max_entries, _MAX_KEYS), np.uint64), 0
    else:
        keys, column_count = known_keys.view(np.uint64).copy(), len(known_keys)
    slots = np.full(2 << len(keys).bit_length(), -1, np.int32)
    table = SparseMatrix(
        *(np.empty(max_entries, dtype) for dtype in (np.uint32, np.uint32, np.float32))
    )
    entry_ends = np.zeros(len(keys), np.int64)
    entry_count, column_count = _count_entries(
        codes, offsets, n, anchored, keys, column_count, slots, entry_ends, table
    )
    return SparseMatrix(*(part[:entry_count] for part in table)), keys[:column_count].view(np.int64)


@kernel
def _count_entries(
    codes: Array,
    offsets: Array,
    n: int,
    anchored: bool,
    keys: Array,
    column_count: int,
    slots: Array,
    entry_ends: Array,
    table: SparseMatrix,
) -> tuple[int, int]:
    """Add columns until `keys` is full. `entry_ends` is 1 + the index of a column's last entry."""
    rows, columns, counts = table
    for column in range(column_count):
        slots[_find_slot(keys[column], keys, slots)] = column
    entry_count = 0
    for row in range(len(offsets) - 1):
        row_start, length = offsets[row], offsets[row + 1] - offsets[row]
        first_entry = entry_count
        # Positions -1 and `length` hold the boundary markers.
        for start in range(-1, length):
            key = np.uint64(start + 2 if anchored else 1) * _MULTIPLIER
            for end in range(start, min(start + n, length + 1)):
                code = _START if end < 0 else _END if end == length else codes[row_start + end]
                key = (key ^ (key >> np.uint64(29)) ^ np.uint64(code)) * _MULTIPLIER
                if end < 0:
                    continue
                slot = _find_slot(key, keys, slots)
                if slots[slot] < 0:
                    if column_count == len(keys):
                        break  # every extension of an unknown n-gram is unknown
                    slots[slot] = column_count
                    keys[column_count] = key
                    column_count += 1
                column = slots[slot]
                if entry_ends[column] > first_entry:
                    counts[entry_ends[column] - 1] += 1
                else:
                    rows[entry_count] = row
                    columns[entry_count] = column
                    counts[entry_count] = 1
                    entry_count += 1
                    entry_ends[column] = entry_count
    return entry_count, column_count


@inline
def _find_slot(key: np.uint64, keys: Array, slots: Array) -> int:
    """Return the slot of `key` in the hash table, or the first free slot, by linear probing."""
    slot = int(np.int64(key >> np.uint64(32))) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _add_products(rows: Array, columns: Array, values: Array, dense: Array, out: Array) -> None:
    for entry in range(len(values)):
        row, column, value = rows[entry], columns[entry], values[entry]
        for j in range(dense.shape[1]):
            out[row, j] += value * dense[column, j]
