"""Moves that escape the local optima of Lloyd's algorithm."""

from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from seqcluster.clustering.initialization import add_greedy_centers
from seqcluster.clustering.lloyd import run_lloyd
from seqcluster.clustering.solution import Solution
from seqcluster.common.types import Array
from seqcluster.compute.chunks import map_chunks
from seqcluster.compute.parallel import track_progress
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import compute_cost_matrix, update_centers
from seqcluster.distances.base import Distance

_TRIAL_TOLERANCE = 1e-3  # as a fraction of the mean cluster cost
_MAX_HARTIGAN_ROUNDS = 8
_HARTIGAN_TOLERANCE = 1e-7  # as a fraction of the total cost
_MAX_HARTIGAN_ENTRIES = 2**22


class SearchParameters(NamedTuple):
    """The iteration and sample limits of the k-means search."""

    restarts: int
    single_cluster_restarts: int
    trial_iterations: int  # Lloyd iterations before a start or a breathing cycle is scored
    expanded_iterations: int  # Lloyd iterations with the extra centers of a breathing cycle
    max_no_improvement: int  # breathing cycles
    min_improvement: float  # as a fraction of the mean cluster cost
    min_sample_size: int
    sample_size_per_cluster: int


_MEAN_PARAMETERS = SearchParameters(2, 1, 20, 6, 9, 0.01, 12000, 400)
_TOKEN_PARAMETERS = SearchParameters(1, 1, 2, 1, 2, 0.05, 1000, 100)
_SERIES_PARAMETERS = SearchParameters(2, 12, 2, 1, 1, 0.05, 1000, 100)


def get_search_parameters(rows: RaggedArray, distance: Distance) -> SearchParameters:
    """A mean takes one cheap pass over the rows. Other centers take many times as long."""
    if distance.get_center_kind(rows) == "mean":
        return _MEAN_PARAMETERS
    return _SERIES_PARAMETERS if rows.tokens is None else _TOKEN_PARAMETERS


def run_trial(start: Solution) -> Solution:
    """Run enough Lloyd iterations to score a start."""
    iterations = get_search_parameters(start.rows, start.distance).trial_iterations
    return run_lloyd(start, iterations, tolerance=_TRIAL_TOLERANCE / start.k)[0]


def run_breathing(best: Solution, rng: np.random.Generator) -> Solution:
    """Breathing k-means (Fritzke, 2020): add centers, then remove those of lowest utility.

    Lloyd's algorithm often splits one true cluster and merges two others, which no local move
    repairs. Each cycle without improvement adds fewer centers.
    """
    parameters, k = get_search_parameters(best.rows, best.distance), best.k
    limit = parameters.max_no_improvement
    remaining_failures = min(limit, 3 * k) + min(k // 20, 5 * limit)
    for _ in track_progress(count(), "swapping centers"):
        if remaining_failures <= 0 or k == 1 or best.cost == 0:
            break
        expanded = add_greedy_centers(best, (min(k, remaining_failures + 2) + 1) // 2, rng)
        tolerance = 3 * _TRIAL_TOLERANCE / k
        expanded, _ = run_lloyd(expanded, parameters.expanded_iterations, tolerance=tolerance)
        candidate = run_trial(_remove_centers(expanded, k))
        improvement = (1 - candidate.cost / best.cost) * k
        if abs(improvement) < _TRIAL_TOLERANCE:
            remaining_failures -= 3  # the same optimum again is stronger evidence than a worse one
        elif improvement < parameters.min_improvement or candidate.k < k:
            remaining_failures -= 1
        if improvement > 0 and candidate.k == k:
            best = candidate
    return best


def _remove_centers(solution: Solution, k: int) -> Solution:
    """Remove the centers of lowest utility until `k` remain."""
    while solution.k > k:
        solution, candidates = _find_lowest_utility_centers(solution, 2 * (solution.k - k))
        is_retained, is_frozen = np.ones(solution.k, bool), np.zeros(solution.k, bool)
        centers = solution.centers
        center_costs = compute_cost_matrix(solution.distance, centers.take(candidates), centers)
        for cluster, costs in zip(candidates, center_costs, strict=True):
            if not is_frozen[cluster] and np.count_nonzero(is_retained) > k:
                # Two neighbors have low utility because of each other, so only one is removed.
                is_retained[cluster] = False
                is_frozen[np.where(is_retained, costs, np.inf).argmin()] = True
        solution = solution.select_clusters(np.flatnonzero(is_retained))
    return solution


def _find_lowest_utility_centers(solution: Solution, count: int) -> tuple[Solution, Array]:
    """Return the refined solution, and the `count` centers whose removal raises its cost least.

    `second_costs` holds lower bounds. They are made exact for the lowest-ranked centers until the
    first `count` are all exact.
    """
    is_exact = np.zeros(solution.k, bool)
    while True:
        margins = solution.rows.weights * (solution.second_costs - solution.costs)
        order = np.argsort(np.bincount(solution.labels, margins, solution.k), kind="stable")
        if is_exact[order[:count]].all():
            return solution, order[:count]
        inexact = order[~is_exact[order]][: max(4 * count, np.count_nonzero(is_exact))]
        solution = solution.refine_second_costs(inexact)
        is_exact[inexact] = True


def run_hartigan(best: Solution) -> Solution:
    """Apply all of Hartigan's transfers at once, while that lowers the cost. Centers are means.

    A transfer shifts both means, so moving a row to a slightly farther center can lower the cost.
    """
    rows, distance, weights = best.rows, best.distance, best.rows.weights
    for _ in range(_MAX_HARTIGAN_ROUNDS if best.k > 1 else 0):
        is_candidate = map_chunks(
            partial(_can_improve, best.sizes), best.labels, best.costs, best.second_costs, weights
        )
        indices = np.flatnonzero(is_candidate)[: _MAX_HARTIGAN_ENTRIES // best.k]
        if not len(indices):
            break
        sizes, sources = best.sizes[:, None], best.labels[indices]
        size_changes = np.where(np.arange(best.k)[:, None] == sources, -1, 1) * weights[indices]
        costs = compute_cost_matrix(distance, best.centers, rows.take(indices))
        targets = (costs * sizes / (sizes + size_changes)).argmin(axis=0)
        if (targets == sources).all():
            break
        labels = map_chunks(np.copy, best.labels)
        labels[indices] = targets
        centers, moved = update_centers(distance, rows, labels, best.centers, np.ones(best.k, bool))
        start = best.replace_centers(centers, moved)
        start.stale[moved] = True
        previous, best = best, min(best, run_lloyd(start)[0], key=lambda solution: solution.cost)
        if best.cost >= previous.cost * (1 - _HARTIGAN_TOLERANCE):
            break
    return best


def _can_improve(
    sizes: Array, labels: Array, costs: Array, second_costs: Array, weights: Array
) -> Array:
    """Return True where removing a row saves more than the lower bound on inserting it."""
    source_sizes, min_size = sizes[labels], sizes.min()
    remaining = source_sizes - weights
    # Removal saves `costs * source_sizes / remaining`; the denominators are multiplied out.
    savings = costs * source_sizes * (min_size + weights)
    return (savings > second_costs * min_size * remaining) & (remaining > 0)
