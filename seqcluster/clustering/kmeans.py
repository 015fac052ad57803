"""k-means, for any distance."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from seqcluster.clustering.initialization import INITIALIZERS, initialize_random, sample_coreset
from seqcluster.clustering.kmedoids import search_medoids
from seqcluster.clustering.lloyd import MAX_ITER, run_lloyd, run_to_convergence
from seqcluster.clustering.local_search import (
    get_search_parameters,
    run_breathing,
    run_hartigan,
    run_trial,
)
from seqcluster.clustering.problem import Problem
from seqcluster.clustering.result import Call, Clustering
from seqcluster.clustering.solution import Solution
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import (
    resolve_seed,
    validate_choice,
    validate_integer,
    validate_optional_integer,
)
from seqcluster.compute.parallel import open_execution_context, track_progress
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import has_exact_centers
from seqcluster.distances.base import Distance, DistFun
from seqcluster.distances.centers.medoid import find_medoid
from seqcluster.distances.dtw import get_search_distance

EXPLICIT_INIT = "given centres"
"""The `init` setting of a run from the user's centers. Saved files contain this spelling."""

_MEDOID_RESTARTS = 8
_MEDOID_SAMPLE_SIZE = 400
_FUNCTION_SAMPLE_SIZE = 200  # smaller, since every pair is one call of a user's function
_MAX_MEDOIDS = 500  # more would need a matrix of over 200 MB


def k_means(
    k: int,
    data: Data,
    dist_fun: DistFun = None,
    *,
    init: Any = "k-means++",
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    weights: Any = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Clustering:
    """Partition the rows into `k` clusters, each with the center that the distance defines.

    Parameters
    ----------
    k : int
        The number of clusters.
    data : Data
        The rows: lists, tuples, strings, an array, a DataFrame or `Sequences`.
    dist_fun : DistFun, optional
        A distance, its name, or a function of two rows. By default it is chosen from the data.
        With ``"precomputed"``, `data` is a square matrix of distances.
    init : str or Data, default "k-means++"
        The initial centers. After the first three, centers are swapped to escape local optima.

        - ``"k-means++"``: rows that are far from each other.
        - ``"forgy"``: distinct rows, at random.
        - ``"random-assignment"``: the centers of a random partition.
        - ``"random"``: synthetic centers, for one Lloyd run in which empty clusters stay empty.
        - `k` rows, for one Lloyd run.
    restarts : int, optional
        The number of starts, of which the best is refined. By default 1 to 12, by kind of center.
    max_iter : int, default 300
        The maximum number of iterations in the last run of Lloyd's algorithm.
    weights : array-like, optional
        Replaces the weights of the rows. A pandas Series is aligned by its index.
    seed : int, optional
        The random seed. By default a new one is drawn, and stored in the result.
    workers : int, optional
        The number of threads; all cores by default.
    executor : Executor or dask.distributed.Client, optional
        Runs the larger blocks of work.
    progress : bool, default True
        Whether a progress bar is shown once the call has taken a second.

    Returns
    -------
    Clustering
        It unpacks as ``(clusters, centroids)``.

    See Also
    --------
    choose_k : Also selects k.
    k_medoids : Uses rows of the data as centers.

    Examples
    --------
    >>> clusters, centroids = k_means(1, ["xbc", "axc", "abx"])
    >>> centroids
    ['abc']
    """
    k = validate_integer("k", k)
    max_iter = validate_integer("max_iter", max_iter)
    seed = resolve_seed(seed)
    restarts = validate_optional_integer("restarts", restarts)
    name = validate_choice("init", init, INITIALIZERS) if isinstance(init, str) else EXPLICIT_INIT
    with open_execution_context("k-means", workers, executor, progress):
        problem = Problem.from_arguments(data, dist_fun, weights=weights)
        rng = np.random.default_rng(seed)
        origin = None
        if name == EXPLICIT_INIT:
            centers = problem.validate_centers(init, k)
            problem, start = problem.start_from_centers(centers)
            origin = Call("k_means", {"init": centers.to_lists(), "max_iter": max_iter})
        else:
            start = _search_centers(k, problem.rows, problem.distance, rng, name, restarts)
            if name != "random" and problem.distance.get_center_kind(problem.rows) == "mean":
                start = run_hartigan(run_lloyd(start, max_iter)[0])
        solution, converged = run_to_convergence(start, max_iter, relocate=name != "random")
        settings = {"init": name, "restarts": restarts, "max_iter": max_iter}
        return problem.build_result(
            k, solution, "k-means", settings, seed=seed, converged=converged, origin=origin
        )


def compute_k_means_labels(
    k: int,
    rows: RaggedArray,
    distance: Distance,
    rng: np.random.Generator,
    init: str = "k-means++",
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
) -> Array:
    """The `Method.compute_labels` of `k_means`."""
    # Explicit centers would reproduce the same clusters on any resample.
    init = "k-means++" if init == EXPLICIT_INIT else init
    start = _search_centers(k, rows, distance, rng, init, restarts)
    return run_to_convergence(start, max_iter, relocate=init != "random")[0].labels


def _search_centers(
    k: int,
    rows: RaggedArray,
    distance: Distance,
    rng: np.random.Generator,
    init: str,
    restarts: int | None,
) -> Solution:
    """Return the start of the last Lloyd run. On large data, the search runs on a coreset."""
    if init == "random":
        return initialize_random(k, rows, distance, rng)
    medoid_restarts = restarts or _MEDOID_RESTARTS
    if init == "k-means++" and distance.get_center_kind(rows) == "medoid":
        size = max(_FUNCTION_SAMPLE_SIZE, 5 * k)
        return search_medoids(k, rows, distance, rng, medoid_restarts, size)[0]

    parameters, proxy = get_search_parameters(rows, distance), get_search_distance(distance, rows)
    size = max(parameters.min_sample_size, parameters.sample_size_per_cluster * k)
    sample = sample_coreset(k, rows, proxy, rng, size)
    # Token centers move by discrete edits and stall early, so medoids are the better start.
    use_medoids = init == "k-means++" and rows.tokens is not None and k <= _MAX_MEDOIDS
    runs: Iterable[Solution]
    if k == 1:
        # A single center cannot be swapped, so only restarts can escape a local optimum.
        restarts = restarts or min(parameters.single_cluster_restarts, len(sample))
        starts = track_progress(range(restarts), "starts")
        runs = (run_lloyd(INITIALIZERS[init](k, sample, proxy, rng))[0] for _ in starts)
    elif use_medoids:
        size = max(_MEDOID_SAMPLE_SIZE, 5 * k)
        runs = [run_trial(search_medoids(k, sample, proxy, rng, medoid_restarts, size)[0])]
    else:
        starts = track_progress(range(restarts or parameters.restarts), "starts")
        runs = (run_trial(INITIALIZERS[init](k, sample, proxy, rng)) for _ in starts)
    best = run_breathing(min(runs, key=lambda run: run.cost), rng)
    # An iterative search for a median can stall at a higher cost than the medoid has.
    is_median = (use_medoids or distance.power == 1) and not has_exact_centers(distance, rows)
    if k == 1 and init == "k-means++" and is_median:
        best = _refine_from_medoid(best)
    if sample is rows and proxy is distance:
        return best
    centers = run_lloyd(best, tolerance=1e-5)[0].centers
    return Solution.from_centers(centers, rows, distance).relocate_empty_clusters(k)


def _refine_from_medoid(solution: Solution) -> Solution:
    """If the medoid costs less than the only center of `solution`, optimize from the medoid."""
    rows, distance = solution.rows, solution.distance
    medoid = find_medoid(distance, rows, solution.centers.get_row(0))
    start = Solution.from_centers(rows.stack_rows([medoid]), rows, distance)
    return run_lloyd(start)[0] if start.cost < solution.cost else solution
