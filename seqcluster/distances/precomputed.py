"""Distances that the user supplies as a square matrix."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqcluster.common.errors import InputError
from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.compute.jit import kernel
from seqcluster.compute.parallel import run_tasks
from seqcluster.data.deduplication import deduplicate_rows
from seqcluster.data.labels import get_axis_labels, match_labels
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import RowIndices
from seqcluster.distances.base import Distance

_RELATIVE_TOLERANCE = 1e-6  # of the largest distance
_BLOCK_ENTRIES = 2**19
_MAX_MAGNITUDE_BITS = np.float64(MAX_MAGNITUDE).view(np.uint64)


@dataclass(frozen=True, eq=False, repr=False)
class Precomputed(Distance, verified=True):
    """The distance between rows of kind `"indices"`, each of which indexes `matrix`."""

    matrix: Array | None
    """None in a loaded result, because the matrix is not saved."""
    new_distances: Array | None = None
    """For each row whose index is past the matrix, its distances to the rows of the matrix."""

    reads = "tokens"
    black_box = True
    distributable = False  # a lookup is faster than sending the matrix

    def __repr__(self) -> str:
        return "precomputed"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Precomputed) or self.matrix is None or other.matrix is None:
            return self is other
        return self.matrix is other.matrix or np.array_equal(self.matrix, other.matrix)

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        return 3e-9 * len(a) * len(b)

    def check(self, rows: RaggedArray) -> None:
        if rows.kind != "indices" or (rows.lengths != 1).any():
            raise ValueError("each row of a precomputed matrix must be its own index.")

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        if self.new_distances is not None:
            known_count = self.new_distances.shape[1]
            if (a.values >= known_count).any():
                return self.new_distances[a.values[:, None] - known_count, b.values]
            return self.new_distances[b.values - known_count, a.values[:, None]]
        return self._require_matrix()[a.values[:, None], b.values]

    def _require_matrix(self) -> Array:
        if self.matrix is None:
            raise ValueError(
                "a saved result does not keep its matrix of distances. Cluster the matrix again, "
                "or pass it to from_labels with the result's labels."
            )
        return self.matrix


@dataclass(frozen=True, eq=False, repr=False)
class RowMatrix(Precomputed, verified=True):
    """A matrix that is passed with its rows, so that results can show the rows."""

    ids: Sequence[Any] | None = None
    """The labels of the matrix, which `fit` matches with the ids of the rows."""
    index_of: dict[bytes, int] = field(default_factory=dict)
    """The matrix index of each distinct row, keyed by its stored bytes."""

    reads = "auto"

    def __repr__(self) -> str:
        return "matrix"

    def check(self, rows: RaggedArray) -> None:
        """Rows of any kind are accepted."""

    def fit(self, rows: RaggedArray) -> Distance:
        matrix = self.matrix
        if matrix is None or self.index_of:
            return self
        ids = rows.given_ids if isinstance(rows, Sequences) else None
        if (order := match_labels("rows of the matrix", self.ids, ids)) is not None:
            matrix = matrix[np.ix_(order, order)]
        if len(matrix) != len(rows):
            raise ValueError(
                f"the matrix of distances has {len(matrix):,} rows, and the data has {len(rows):,}."
            )
        _, inverse, first_indices = deduplicate_rows(rows)
        for row in np.flatnonzero(first_indices[inverse] != np.arange(len(rows))):
            first = first_indices[inverse[row]]
            if not np.allclose(
                matrix[row], matrix[first], 0, _RELATIVE_TOLERANCE * matrix[row].max()
            ):
                raise InputError(
                    f"rows {first} and {row} are equal, but their distances in the matrix are not.",
                    "put the matrix in the order of the rows",
                    'pass it as the data, with dist_fun="precomputed"',
                )
        index_of = {rows.get_row(index).tobytes(): index for index in first_indices.tolist()}
        return RowMatrix(matrix, index_of=index_of)

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        return self._require_matrix()[self._get_indices(a)[:, None], self._get_indices(b)]

    def _get_indices(self, rows: RaggedArray) -> Array:
        def lookup_rows() -> tuple[Distance, Array]:
            keys = (rows.get_row(index).tobytes() for index in range(len(rows)))
            return self, np.fromiter(map(self.index_of.__getitem__, keys), np.int64, len(rows))

        try:  # the entry references the distance, so that its `id` is not reused
            return rows.get_cached(("matrix indices", id(self)), lookup_rows)[1]
        except KeyError:
            raise InputError(
                "the matrix of distances knows only the rows that it came with.",
                "use a distance that can compare new rows",
            ) from None


def get_precomputed_matrix(distance: Distance, rows: RaggedArray) -> Array | None:
    """Return the user's matrix without copying it, if `rows` are all its rows in order."""
    if type(distance) is not Precomputed or distance.matrix is None:
        return None
    return distance.matrix if np.array_equal(rows.values, range(len(distance.matrix))) else None


def can_compute_distances(distance: Distance) -> bool:
    """Return False for a precomputed distance that was loaded without its matrix."""
    return not isinstance(distance, Precomputed) or distance.matrix is not None


def parse_square_matrix(data: Any) -> tuple[Sequences, Precomputed]:
    """Validate a distance matrix, and return its index rows and its distance."""
    matrix, row_labels, column_labels = _to_table(data)
    if matrix.shape[1] != len(matrix):
        raise ValueError(f"a precomputed matrix must be square; got the shape {matrix.shape}.")
    # Pairs such as R's "X1" and "1" differ on the two axes, so only a permutation is applied.
    if {*map(str, row_labels or range(len(matrix)))} == {*map(str, column_labels or ())}:
        order = match_labels("columns", column_labels, row_labels or range(len(matrix)))
        matrix = matrix if order is None else matrix.take(order, axis=1)
    largest, suspect_rows = _scan_matrix(matrix)
    diagonal, tolerance = matrix.diagonal(), _RELATIVE_TOLERANCE * largest
    if (diagonal > tolerance).any():
        raise ValueError(
            f"row {diagonal.argmax()} of the matrix is {diagonal.max():g} from itself. "
            "Pass distances, with 0 on the diagonal, not similarities."
        )
    step = _BLOCK_ENTRIES // max(len(matrix), 1) + 1
    for start in range(0, len(suspect_rows), step):
        _check_symmetry(matrix, suspect_rows[start : start + step], tolerance)
    return _make_index_rows(data, 0, len(matrix)), Precomputed(matrix)


def parse_new_distances(
    data: Any, known_count: int, known_ids: Sequence[Any] | None
) -> tuple[Sequences, Precomputed]:
    """`parse_square_matrix` for new rows, which hold their distances to the known rows."""
    table, _, column_labels = _to_table(data)
    if (order := match_labels("columns of the new rows", column_labels, known_ids)) is not None:
        table = table.take(order, axis=1)
    if table.shape[1] != known_count:
        raise ValueError(
            f"each row must hold its distances to the {known_count} clustered rows; "
            f"got {table.shape[1]} numbers."
        )
    _check_entries(table)
    return _make_index_rows(data, known_count, len(table)), Precomputed(None, table)


def _make_index_rows(data: Any, start: int, row_count: int) -> Sequences:
    indices = np.arange(start, start + row_count, dtype=np.int32)
    tokens = RowIndices(range(start + row_count))
    rows = RaggedArray(indices, np.arange(row_count + 1), tokens)
    if not isinstance(data, Sequences):
        return Sequences(rows, ids=data.index if hasattr(data, "iloc") else None)
    labeled = Sequences(rows, ids=data.given_ids, attributes=data.attribute_columns)
    labeled = labeled.replace_metadata(source=data.source, id_names=data.metadata.id_names)
    return replace(labeled, weights=data.weights)


def _to_table(data: Any) -> tuple[Array, Sequence[Any] | None, Sequence[Any] | None]:
    """Return a 2-D float64 array, and its row and column labels."""
    row_labels = column_labels = None
    if isinstance(data, Sequences) and data.kind == "points":
        row_labels, column_labels = data.given_ids, data.times
        data = data.values.reshape(len(data), -1)
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        row_labels, column_labels = get_axis_labels(data.index), get_axis_labels(data.columns)
    table = np.ascontiguousarray(data, np.float64)
    if table.ndim != 2:
        raise ValueError(f"precomputed distances must be a table; got the shape {table.shape}.")
    return table, row_labels, column_labels


def _check_entries(table: Array) -> None:
    is_invalid = ~((table >= 0) & (table < MAX_MAGNITUDE))
    if is_invalid.any():
        i, j = np.argwhere(is_invalid)[0]
        raise ValueError(
            f"the matrix has {table[i, j]:g} at [{i}, {j}]. "
            "Distances must be finite and not negative."
        )


def _check_symmetry(matrix: Array, rows: Array, tolerance: float) -> None:
    is_asymmetric = np.abs(matrix[rows] - matrix[:, rows].T) > tolerance
    if is_asymmetric.any():
        index, j = np.argwhere(is_asymmetric)[0]
        i = rows[index]
        raise ValueError(
            f"the matrix has {matrix[i, j]:g} at [{i}, {j}] but {matrix[j, i]:g} at "
            f"[{j}, {i}]. Distances must be symmetric."
        )


def _scan_matrix(matrix: Array) -> tuple[float, Array]:
    """Check every entry. Return the largest, and the rows that differ from their columns.

    Column-wise access would be slower than clustering, so one row-wise pass computes a checksum
    of each row and each column, and only the pairs that differ are compared.
    """
    size, bits = len(matrix), matrix.view(np.uint64)
    keys = np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64) | np.uint64(1)
    step = _BLOCK_ENTRIES // max(size, 1) + 1
    tasks = [(bits[start : start + step], keys, start) for start in range(0, size, step)]
    scans = run_tasks(_compute_checksums, tasks, 2e-10 * matrix.size, send="never")
    # As unsigned integers, negative numbers and NaN are greater than all valid distances.
    max_bits = np.uint64(max((max_bits for max_bits, _ in scans), default=0))
    largest = float(max_bits.view(np.float64))
    if max_bits >= _MAX_MAGNITUDE_BITS:
        _check_entries(matrix)
        largest = float(matrix.max())  # only -0.0 passes that check
    return largest, np.flatnonzero(sum(differences for _, differences in scans))


@kernel
def _compute_checksums(bits: Array, keys: Array, start: int) -> tuple[Any, Array]:
    """Return the maximum of a block of rows, and its part of (column - row checksum)."""
    max_bits, differences = np.uint64(0), np.zeros(len(keys), np.uint64)
    for i in range(len(bits)):
        row, key, checksum = bits[i], keys[start + i], np.uint64(0)
        for j in range(len(row)):
            max_bits = max(max_bits, row[j])
            checksum += row[j] * keys[j]
            differences[j] += row[j] * key
        differences[start + i] -= checksum
    return max_bits, differences
