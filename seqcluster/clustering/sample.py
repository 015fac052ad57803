"""The sample on which clusterings are scored, with its distance matrix."""

from copy import copy
from functools import cached_property

import numpy as np

from seqcluster.clustering.kgroups import Partition
from seqcluster.common.types import Array
from seqcluster.compute.chunks import map_chunks
from seqcluster.compute.executor import Broadcastable
from seqcluster.compute.jit import kernel
from seqcluster.data.ragged import RaggedArray, are_integers
from seqcluster.data.sampling import sample_by_priority
from seqcluster.distances.base import Distance
from seqcluster.distances.embedding import compute_max_sample_size
from seqcluster.distances.matrix import compute_square_matrix

# Where centers are means, the matrix is cheap and may be larger.
_MAX_ROWS, _MAX_ROWS_WITH_MEANS = 1000, 2000
# The work budget of the matrix. A user's function has no faster way to finalize a clustering.
_MAX_CELLS, _MAX_BLACK_BOX_CELLS = 5e9, 2e10
_PROBE_COUNT = 5
_MIN_ROWS_FOR_RESOLUTION = 8  # fewer rows cannot show that their distances are discrete


def compute_default_sample_size(rows: RaggedArray, distance: Distance) -> int:
    """Return the number of distinct rows in a sample, unless k is large."""
    max_rows = _MAX_ROWS_WITH_MEANS if distance.get_center_kind(rows) == "mean" else _MAX_ROWS
    cells = _MAX_BLACK_BOX_CELLS if distance.black_box else _MAX_CELLS
    return min(compute_max_sample_size(distance, rows, cells), max_rows)


def draw_weighted_sample(
    weights: Array, size: int, rng: np.random.Generator, importance: Array | None = None
) -> tuple[Array, Array]:
    """Return up to `size` indices of positive weight, and the weight that each represents.

    They are drawn without replacement, in proportion to `importance` or else to `weights`.
    """
    weighted = np.flatnonzero(weights)
    importance = weights if importance is None else importance
    drawn, factors = sample_by_priority(importance[weighted], size, rng)
    return weighted[drawn], weights[weighted[drawn]] * factors


class Sample(Broadcastable):
    """Up to `size` distinct rows, reweighted to represent all of `rows`."""

    def __init__(
        self, rows: RaggedArray, distance: Distance, size: int, rng: np.random.Generator
    ) -> None:
        self.distance = distance
        self._last_partition: Partition | None = None
        self.indices, self.weights = draw_weighted_sample(rows.weights, size, rng)
        self.is_full = len(self.indices) == len(rows)
        if not self.is_full:
            self.weights *= rows.weights.sum() / self.weights.sum()
        self.rows = rows if self.is_full else rows.take(self.indices, self.weights)
        if distance.black_box:
            self._merge_equal_rows()
        self.resolution = _estimate_cost_resolution(self.costs) ** (1 / distance.power)
        """The step between distances, such as the cost of an edit; about 0 if continuous."""
        if rows.tokens and not distance.black_box:
            self.resolution = _estimate_substitution_cost(self.rows, distance) or self.resolution

    def _merge_equal_rows(self) -> None:
        """Under a user's matrix or function, duplicates are detectable only by a cost of 0."""
        first_indices = (self.costs == self.costs.diagonal()).argmax(axis=0)
        unique, inverse = np.unique(first_indices, return_inverse=True)
        if len(unique) < len(self.rows):
            self.weights = np.bincount(inverse, self.weights)
            self.rows, self.indices = self.rows.take(unique, self.weights), self.indices[unique]
            self.costs = self.costs[np.ix_(unique, unique)]

    @cached_property
    def costs(self) -> Array:
        return compute_square_matrix(self.distance, self.rows, of_costs=True)

    @cached_property
    def distances(self) -> Array:
        if self.distance.power == 1:
            return self.costs
        return map_chunks(self.distance.from_costs, self.costs.ravel()).reshape(self.costs.shape)

    @cached_property
    def evidence_weights(self) -> Array:
        """Each row's weight as evidence of a cluster: the square root of its relative weight.

        At full weight, any variant that occurs a few times would be detected as a cluster.
        """
        weights = self.weights
        unit = weights.min() if are_integers(weights) else np.sort(weights)[len(weights) // 4]
        return np.sqrt(weights / unit)

    def sum_distances(self, labels: Array) -> Partition:
        """Return the partition of `distances`, updated incrementally from the previous call."""
        if self._last_partition is None:
            self._last_partition = Partition.from_labels(self.distances, self.weights, labels)
        else:
            self._last_partition = self._last_partition.replace_labels(labels)
        return self._last_partition

    def release_matrices(self) -> None:
        """Free the cached arrays. They are recomputed on demand."""
        self._last_partition = None
        for name in ("costs", "distances", "evidence_weights"):
            vars(self).pop(name, None)

    def select_rows(self, indices: Array, weights: Array) -> Sample:
        subset = copy(self)
        subset.release_matrices()
        subset.indices, subset.weights = self.indices[indices], weights
        subset.rows = self.rows.take(indices, weights)
        subset.costs = np.empty((len(indices), len(indices)))
        _copy_submatrix(self.costs, indices.astype(np.uint32), subset.costs)
        return subset


@kernel
def _copy_submatrix(matrix: Array, indices: Array, out: Array) -> None:
    for i in range(len(indices)):
        for j in range(len(indices)):
            out[i, j] = matrix[indices[i], indices[j]]


def _estimate_substitution_cost(rows: RaggedArray, distance: Distance) -> float:
    """Return the median distance between a row and its copy with one token replaced."""
    probes = rows.take(np.flatnonzero(rows.lengths)[:_PROBE_COUNT])
    values, midpoints = probes.values.copy(), probes.offsets[:-1] + probes.lengths // 2
    values[midpoints] = (values[midpoints] + 1) % len(rows.tokens or ())
    edited = probes.replace_rows(values, probes.offsets)
    return float(np.median(distance.between(probes, edited).diagonal())) if len(probes) else 0.0


def _estimate_cost_resolution(costs: Array) -> float:
    """Return the smallest difference between two costs that exceeds rounding error."""
    values = np.unique(costs[:: len(costs) // 16 + 1, :: len(costs) // 128 + 1])
    if len(costs) < _MIN_ROWS_FOR_RESOLUTION:
        return float(are_integers(np.round(values, 9)))
    differences = np.diff(values)
    differences = differences[differences > 1e-9 * values[1:]]
    return float(differences.min()) if len(differences) else 0.0
