"""Lloyd's algorithm, for any distance."""

from copy import replace

import numpy as np

from seqcluster.clustering.solution import Solution
from seqcluster.compute.parallel import check_cancelled
from seqcluster.distances.assignment import has_exact_centers, update_centers

MAX_ITER = 300


def run_lloyd(
    solution: Solution, max_iter: int = MAX_ITER, *, relocate: bool = True, tolerance: float = 0.0
) -> tuple[Solution, bool]:
    """Alternate center updates and assignment. Also return whether it converged in `max_iter`.

    An empty cluster restarts from the costliest row or, without `relocate`, is dropped.
    """
    k, rows, distance = solution.k if relocate else 0, solution.rows, solution.distance
    is_exact = has_exact_centers(distance, rows)
    tolerance = max(tolerance, distance.tolerance)
    solution = solution.relocate_empty_clusters(k)
    for _ in range(max_iter):
        check_cancelled()
        if not np.count_nonzero(solution.stale):
            return solution, True
        previous_cost = solution.cost
        centers, moved = update_centers(
            distance, rows, solution.labels, solution.centers, solution.stale
        )
        if not np.count_nonzero(moved):
            return replace(solution, stale=np.zeros(solution.k, bool)), True
        solution = solution.replace_centers(centers, moved)
        if not is_exact:
            solution.stale[moved] = True
        solution = solution.relocate_empty_clusters(k)
        if previous_cost - solution.cost <= tolerance * previous_cost:
            return solution, True
    return solution, not solution.stale.any()


def run_to_convergence(
    start: Solution, max_iter: int = MAX_ITER, relocate: bool = True
) -> tuple[Solution, bool]:
    """`run_lloyd`, with the clusters sorted by descending size."""
    solution, converged = run_lloyd(start, max_iter, relocate=relocate)
    ordered = solution.sort_by_size()
    if converged and sorted(ordered.sizes) != sorted(solution.sizes):
        # Sorting has moved tied rows to the larger cluster, so the centers need an update.
        solution, converged = run_lloyd(ordered, max_iter, relocate=relocate)
        ordered = solution.sort_by_size()
    return ordered.drop_empty_clusters(), converged
