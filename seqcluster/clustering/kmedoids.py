"""k-medoids: clusters whose centers are rows of the data, by weighted FasterPAM."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqcluster import limits
from seqcluster.clustering.initialization import sample_coreset
from seqcluster.clustering.kgroups import seed_clusters
from seqcluster.clustering.lloyd import run_to_convergence
from seqcluster.clustering.problem import Problem
from seqcluster.clustering.result import Clustering
from seqcluster.clustering.solution import Solution
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import resolve_seed, validate_integer, validate_optional_integer
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import (
    BLOCK_SECONDS,
    check_cancelled,
    open_execution_context,
    run_tasks,
)
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.base import Distance, DistFun
from seqcluster.distances.kernels.nearest import Nearest
from seqcluster.distances.matrix import compute_square_matrix
from seqcluster.distances.precomputed import get_precomputed_matrix

_DEFAULT_RESTARTS = 4
_LARGE_K = 50  # above it the variance between restarts is low, so half as many are used
_SAMPLE_SIZE = 5000  # up to twice as many distinct rows are not sampled: a matrix of 800 MB
_ENTRY_SECONDS = 3e-10
_MAX_ROUNDS = 100  # through all the candidates; a few are typical


def k_medoids(
    k: int,
    data: Data,
    dist_fun: DistFun = None,
    *,
    weights: Any = None,
    restarts: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Clustering:
    """Partition the rows into `k` clusters, each with one of its rows as center, by FasterPAM.

    Above 10,000 distinct rows, the medoids are found in a sample and then refined on all the rows.

    Parameters
    ----------
    restarts : int, optional
        The number of starts, of which the best is returned. By default 4, or 2 for `k` above 50.
    k, data, dist_fun, weights, seed, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    Clustering
        For a precomputed matrix, each centroid is ``[row number]``.

    Examples
    --------
    >>> k_medoids(1, [[0], [1], [5]]).centroids
    [[1]]
    """
    k, seed = validate_integer("k", k), resolve_seed(seed)
    restarts = validate_optional_integer("restarts", restarts)
    with open_execution_context("k-medoids", workers, executor, progress):
        problem = Problem.from_arguments(data, dist_fun, weights=weights)
        rng = np.random.default_rng(seed)
        solution = finalize_medoids(
            *search_medoids(k, problem.rows, problem.distance, rng, restarts)
        )
        return problem.build_result(k, solution, "k-medoids", {"restarts": restarts}, seed=seed)


def compute_k_medoids_labels(
    k: int, rows: RaggedArray, distance: Distance, rng: np.random.Generator, restarts: int | None
) -> Array:
    """The `Method.compute_labels` of `k_medoids`."""
    return search_medoids(k, rows, distance, rng, restarts)[0].labels


def search_medoids(
    k: int,
    rows: RaggedArray,
    distance: Distance,
    rng: np.random.Generator,
    restarts: int | None,
    sample_size: int | None = None,
) -> tuple[Solution, bool]:
    """Assign `rows` to the medoids of a coreset. Also return whether that omitted any rows."""
    sample, matrix = rows, get_precomputed_matrix(distance, rows)
    if matrix is None:
        size = sample_size or min(_SAMPLE_SIZE, int((limits.MATRIX_BYTES / 8) ** 0.5) // 2)
        sample = sample_coreset(k, rows, distance, rng, size)
        matrix = compute_square_matrix(distance, sample, of_costs=True)
    restarts = restarts or (_DEFAULT_RESTARTS if k <= _LARGE_K else _DEFAULT_RESTARTS // 2)
    medoids = sample.take(run_faster_pam(k, matrix, sample.weights, rng, restarts))
    solution = Solution.from_centers(medoids, rows, distance).relocate_empty_clusters(k)
    return solution, sample is not rows


def finalize_medoids(start: Solution, is_sampled: bool) -> Solution:
    """Refine the medoids of a sample on all the rows, and sort the clusters by size."""
    if not is_sampled:
        return start.sort_by_size()
    distance = _MedoidDistance(start.distance)
    return run_to_convergence(Solution.from_centers(start.centers, start.rows, distance))[0]


@dataclass(frozen=True)
class _MedoidDistance(Distance):
    """The costs of `inner`, with the medoid as center."""

    inner: Distance

    @property
    def thread_safe(self) -> bool:  # type: ignore[override]
        return self.inner.thread_safe

    @property
    def distributable(self) -> bool:  # type: ignore[override]
        return self.inner.distributable

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        return self.inner.costs(a, b)

    def nearest(self, centers: RaggedArray, rows: RaggedArray) -> Nearest:
        return self.inner.nearest(centers, rows)

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        return self.inner.estimate_seconds(a, b)


class _State(NamedTuple):
    """Each row's two nearest medoids, as indices into `medoids`, and its costs with them.

    Unlike `Nearest`, it identifies the second, so that a swap rescans only the rows it affects.
    """

    medoids: Array
    labels: Array
    second_labels: Array
    costs: Array
    second_costs: Array


def run_faster_pam(
    k: int, matrix: Array, weights: Array, rng: np.random.Generator, restarts: int
) -> Array:
    """Return the best medoids of `restarts` runs; fewer than `k` if those already cost 0.

    In FasterPAM (Schubert and Rousseeuw, 2021), one pass over the rows of a symmetric matrix
    evaluates the swap of a candidate with every medoid, and an improving swap is applied
    immediately. Here the pass evaluates a batch of candidates, so that it vectorizes.
    """
    tasks = [(matrix, weights, draws) for draws in rng.random((restarts, min(k, len(matrix))))]
    seconds = 4 * _ENTRY_SECONDS * matrix.size * restarts
    runs = run_tasks(_run_restart, tasks, seconds, stage="swapping medoids", send="never")
    return min(runs, key=lambda run: run[0])[1]


def _run_restart(matrix: Array, weights: Array, draws: Array) -> tuple[float, Array]:
    """Cycle through the candidates until a full round makes no swap. Return cost and medoids."""
    count = len(matrix)
    medoids, _ = seed_clusters(matrix, weights, draws, ignore_diagonal=False)
    if len(medoids) < len(draws):
        return 0.0, medoids
    labels, costs = np.zeros((2, count), np.int64), np.full((2, count), np.inf)
    state = _State(medoids, labels[0], labels[1], costs[0], costs[1])
    width = min(max(count // 16, 32), 256)
    batches = min(int(BLOCK_SECONDS / (_ENTRY_SECONDS * count * width)) + 1, 4 * count // width + 4)
    workspace = np.empty((len(draws) + 1, width)), np.empty((len(draws) + 1, 1))
    start, candidates_since_swap = 0, 0
    # Each swap lowers the cost, unless rounding has made the matrix slightly asymmetric.
    for _ in range(_MAX_ROUNDS * (count // (width * batches) + 1)):
        if candidates_since_swap >= count:
            break
        check_cancelled()
        start, candidates_since_swap = _swap_batches(
            matrix, weights, state, *workspace, batches, start, candidates_since_swap
        )
    return float(np.einsum("i,i", state.costs, weights)), medoids


@inline
def _update_nearest_medoids(state: _State, row: int, label: int, cost: float) -> None:
    if cost < state.costs[row]:
        state.second_labels[row], state.second_costs[row] = state.labels[row], state.costs[row]
        state.labels[row], state.costs[row] = label, cost
    elif cost < state.second_costs[row]:
        state.second_labels[row], state.second_costs[row] = label, cost


@inline
def _compute_swap_costs(
    entries: Array, stride: int, width: int, weights: Array, state: _State, changes: Array
) -> None:
    """Swapping candidate `c` for medoid `m` changes the cost by `changes[m, c] + changes[-1, c]`.

    The cost of row `r` with candidate `c` is `entries[r * stride + c]`.
    """
    k = len(state.medoids)
    for label in range(k + 1):
        for c in range(width):
            changes[label, c] = 0.0
    for row in range(len(weights)):
        weight, cost, second = weights[row], state.costs[row], state.second_costs[row]
        new_costs, losses, gains = entries[row * stride :], changes[state.labels[row]], changes[k]
        for c in range(width):
            change = weight * ((new_costs[c] if new_costs[c] < second else second) - cost)
            losses[c] += change if change > 0 else 0.0
            gains[c] += change if change < 0 else 0.0


@inline
def _swap_medoid(matrix: Array, state: _State, label: int, candidate: int) -> None:
    state.medoids[label] = candidate
    for row in range(len(matrix)):
        if state.labels[row] == label or state.second_labels[row] == label:
            state.costs[row] = state.second_costs[row] = np.inf
            for other in range(len(state.medoids)):
                _update_nearest_medoids(state, row, other, matrix[state.medoids[other], row])
        else:
            _update_nearest_medoids(state, row, label, matrix[candidate, row])


@kernel
def _swap_batches(
    matrix: Array,
    weights: Array,
    state: _State,
    changes: Array,
    single_changes: Array,
    batch_count: int,
    start: int,
    candidates_since_swap: int,
) -> tuple[int, int]:
    """Evaluate the candidates from `start` on. Return the last two arguments for the next call.

    `changes` and `single_changes` are workspace for the swap costs of a batch and of one candidate.
    """
    count, k, entries = len(matrix), len(state.medoids), matrix.reshape(-1)
    if state.costs[0] == np.inf:  # the first call assigns the rows, which saves a kernel dispatch
        for label in range(k):
            medoid = state.medoids[label]
            for row in range(count):
                _update_nearest_medoids(state, row, label, matrix[medoid, row])
    for _ in range(batch_count):
        width, tolerance = min(changes.shape[1], count - start), 0.0
        for row in range(count):
            tolerance += 1e-12 * weights[row] * state.costs[row]
        _compute_swap_costs(entries[start:], count, width, weights, state, changes)
        candidates_since_swap += width
        for label in range(k):
            best, best_change = -1, -tolerance
            for c in range(width):
                if changes[label, c] + changes[k, c] < best_change:
                    best, best_change = start + c, changes[label, c] + changes[k, c]
            if best >= 0 and candidates_since_swap == 0:  # a swap in this batch made it stale
                _compute_swap_costs(entries[best * count :], 1, 1, weights, state, single_changes)
                best_change = single_changes[label, 0] + single_changes[k, 0]
            if best_change < -tolerance:
                _swap_medoid(matrix, state, label, best)
                candidates_since_swap = 0
        start = (start + width) % count
        if candidates_since_swap >= count:
            break
    return start, candidates_since_swap
