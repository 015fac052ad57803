"""Factorization of rows and of numbers, with hash tables that threads fill in parallel."""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import CHUNK_SIZE, map_chunks, run_chunks
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import run_tasks

_MAX_TABLES = 8  # a power of 2; each table scans all the rows for its own


def factorize_array(array: Array) -> tuple[Array, Array]:
    """Return codes 0, 1, 2 ... in order of appearance, and the first index of each code."""
    if array.dtype.kind in "iub" and len(array) and array.min() >= 0 and array.max() < 2**20:
        codes = np.empty(len(array), np.int32)
        code_of = np.full(int(array.max()) + 1, -1, np.int32)
        first_indices = np.empty(len(code_of), np.int64)
        code_count = _factorize_integers(array.astype(np.int32), code_of, codes, first_indices)
        return codes, first_indices[:code_count]
    keys = array.astype(np.float64) + 0.0 if array.dtype.kind == "f" else array.astype(np.int64)
    groups, first_indices = group_equal_rows(keys, np.arange(len(array) + 1))
    return groups.astype(np.int32), first_indices


@kernel
def _factorize_integers(array: Array, code_of: Array, codes: Array, first_indices: Array) -> int:
    code_count = 0
    for i in range(len(array)):
        if code_of[array[i]] < 0:
            code_of[array[i]], first_indices[code_count] = code_count, i
            code_count += 1
        codes[i] = code_of[array[i]]
    return code_count


def group_equal_rows(values: Array, offsets: Array) -> tuple[Array, Array]:
    """`factorize_array` for rows."""
    row_count = len(offsets) - 1
    words = values.reshape(-1).view(np.uint32)
    item_words = values[:1].nbytes // 4
    table_count = 1 if row_count <= CHUNK_SIZE else _MAX_TABLES
    hashes = np.empty(row_count, np.uint64)
    table_of = np.empty(row_count, np.uint8)
    first_copies = np.empty(row_count, np.int64)

    def hash_chunk(start: int, end: int) -> None:
        _hash_rows(words, item_words, offsets[start : end + 1], hashes[start:end])
        table_of[start:end] = (hashes[start:end] >> 32) & (table_count - 1)
        first_copies[start:end] = np.arange(start, end)

    def fill_table(table: int) -> int:
        rows = np.flatnonzero(table_of == table)
        slots = np.full(1 << (2 * len(rows)).bit_length(), -1, np.int32)
        return _find_duplicates(words, item_words, offsets, hashes, rows, slots, first_copies)

    run_chunks(hash_chunk, row_count, CHUNK_SIZE // 4)
    tasks = [(table,) for table in range(table_count)]
    if not sum(run_tasks(fill_table, tasks, 1e-8 * row_count, send="never")):
        return first_copies, first_copies
    first_indices = np.flatnonzero(first_copies == np.arange(row_count))
    groups = np.empty(row_count, np.int64)
    groups[first_indices] = np.arange(len(first_indices))
    return map_chunks(groups.take, first_copies), first_indices


@kernel
def _hash_rows(words: Array, item_words: int, offsets: Array, hashes: Array) -> None:
    for row in range(len(hashes)):
        first = np.uint64(offsets[row] * item_words)
        total = np.uint64(0)
        for j in range(np.uint64((offsets[row + 1] - offsets[row]) * item_words)):
            mixed = words[first + j] + (j + np.uint64(1)) * np.uint64(0xD6E8FEB86659FD93)
            total += (mixed ^ (mixed >> np.uint64(29))) * mixed
        mixed = (total ^ (total >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        hashes[row] = mixed >> np.uint64(24)  # the high bits have the best avalanche


@kernel
def _find_duplicates(
    words: Array,
    item_words: int,
    offsets: Array,
    hashes: Array,
    rows: Array,
    slots: Array,
    first_copies: Array,
) -> int:
    """Set `first_copies` for each of `rows` that equals an earlier row, and return their count.

    The table uses linear probing. Rows with equal hashes are compared in full.
    """
    duplicate_count = 0
    for index in range(len(rows)):
        row = rows[index]
        slot = np.int64(hashes[row]) & (len(slots) - 1)
        while slots[slot] >= 0:
            other = slots[slot]
            if hashes[other] == hashes[row] and _are_equal(words, item_words, offsets, other, row):
                first_copies[row] = other
                duplicate_count += 1
                break
            slot = (slot + 1) & (len(slots) - 1)
        else:
            slots[slot] = row
    return duplicate_count


@inline
def _are_equal(words: Array, item_words: int, offsets: Array, a: int, b: int) -> bool:
    length = offsets[a + 1] - offsets[a]
    if length != offsets[b + 1] - offsets[b]:
        return False
    differ = False
    for j in range(length * item_words):
        differ |= words[offsets[a] * item_words + j] != words[offsets[b] * item_words + j]
    return not differ
