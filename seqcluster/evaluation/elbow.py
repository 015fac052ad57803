"""The elbow method: the k beyond which another cluster barely lowers the cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqcluster.clustering.initialization import sample_coreset
from seqcluster.clustering.problem import Problem
from seqcluster.clustering.sample import Sample, compute_default_sample_size
from seqcluster.clustering.solution import Solution
from seqcluster.clustering.sweep import KMeansSweep
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import resolve_seed, validate_integer
from seqcluster.compute.parallel import open_execution_context, track_progress
from seqcluster.data.metadata import SourceMetadata
from seqcluster.distances.base import DistFun
lazy from seqcluster.reporting.html import render_result_html
lazy from seqcluster.reporting.text import format_result
lazy from seqcluster.reporting.views import format_elbow_headline

MIN_SLOPE_RATIO = 1.8  # of an elbow

_LOOKAHEAD = 3  # the number of later slopes with which a slope is compared
_DEFAULT_MAX_K = 15
_SLOPE_EPSILON = 0.03  # slopes of about this size are noise, and so are their ratios
_RESTARTS = 5
_MAX_SAMPLE_SIZE, _ROWS_PER_CLUSTER = 1000, 10


@dataclass(frozen=True, repr=False)
class Elbow:
    """The cost of the best clustering found for each k.

    Attributes
    ----------
    ks : list of int
    costs : list of float
    explained : list of float
        The fraction of the cost of a single cluster that each k removes.
    k : int or None
        The elbow, if the curve has one.
    seed : int

    Examples
    --------
    >>> elbow([[0], [1], [10], [11]], ks=[1, 2]).costs
    [101.0, 1.0]
    """

    ks: list[int]
    costs: list[float]
    explained: list[float]
    k: int | None
    seed: int
    source: SourceMetadata | None = field(default=None, repr=False, compare=False)

    def __repr__(self) -> str:
        return f"<Elbow: {format_elbow_headline(self)}>"

    def _repr_html_(self) -> str:
        return render_result_html(self)

    def __str__(self) -> str:
        return format_result(self)


def elbow(
    data: Data,
    dist_fun: DistFun = None,
    *,
    ks: Iterable[int] = range(1, _DEFAULT_MAX_K + 1),
    weights: Any = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Elbow:
    """Compute the k-means cost for each of `ks`, which never increases, and find its elbow.

    On large data the centers are fitted on a sample, but the costs are those of all the rows.

    Parameters
    ----------
    ks : iterable of int, default 1 to 15
        The values of k to report. Those beyond the number of distinct rows cost 0.
    data, dist_fun, weights, seed, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    Elbow
        The costs, and the elbow as ``.k``, which is None if there is none among `ks`.

    Examples
    --------
    >>> elbow([[0], [1], [10], [11], [20], [21]], ks=range(1, 7), seed=0)
    <Elbow: elbow at k=3, for k from 1 to 6>
    """
    if isinstance(ks, Iterable):
        ks = sorted({validate_integer("each of ks", k) for k in ks})
    if not isinstance(ks, list) or not ks:
        raise ValueError(f"ks must hold the values of k to try, such as range(1, 16); got {ks!r}.")
    seed = resolve_seed(seed)
    with open_execution_context("elbow", workers, executor, progress):
        problem = Problem.from_arguments(data, dist_fun, weights=weights)
        # The search covers more of the curve than is reported, so `ks` cannot move the elbow.
        max_k = max(ks[-1], _DEFAULT_MAX_K) + _LOOKAHEAD
        curve = _iter_costs(problem, max_k, seed)
        costs = np.array([next(curve, 0.0) for _ in track_progress(range(max_k), "trying each k")])
    # Survey weights were normalized for the search. The costs are on the original scale.
    costs *= problem.data.weights.sum() / problem.rows.weights.sum()
    k, indices, source = find_elbow(costs, len(problem.rows)), np.array(ks) - 1, problem.data.source
    explained = compute_explained_fractions(costs)[indices].tolist()
    return Elbow(ks, costs[indices].tolist(), explained, k if k in ks else None, seed, source)


def compute_explained_fractions(costs: Array) -> Array:
    """Return the reduction of each cost, as a fraction of `costs[0]`."""
    return 1 - costs / costs[0] if costs[0] > 0 else np.zeros(len(costs))


def compute_slope_ratios(costs: Array, distinct_count: int) -> Array:
    """For k = 1, 2, 3 ...: the log-log slope into k over the steepest just after it, or NaN.

    Without clusters the cost decreases as a power of k, which gives ratios of about 1.
    """
    # The cost drops to 0 as k approaches the number of distinct rows.
    usable = costs[: max(distinct_count * 2 // 3, 3)]
    usable = usable[usable > 0]
    slopes = (-np.diff(np.log(usable)) / np.diff(np.log(np.arange(len(usable)) + 1))).tolist()
    ratios = np.full(len(costs), np.nan)
    for i in range(1, len(slopes)):
        ratios[i] = slopes[i - 1] / (max(0, *slopes[i : i + _LOOKAHEAD]) + _SLOPE_EPSILON)
    return ratios


def find_elbow(costs: Array, distinct_count: int) -> int | None:
    """Return the sharpest elbow up to k=15, or else the first, so longer curves give the same."""
    ratios = compute_slope_ratios(costs, distinct_count)
    elbows = (np.flatnonzero(ratios > MIN_SLOPE_RATIO) + 1).tolist()
    in_range = [k for k in elbows if k <= _DEFAULT_MAX_K]
    return max(in_range, key=lambda k: ratios[k - 1], default=min(elbows, default=None))


def _iter_costs(problem: Problem, max_k: int, seed: int) -> Iterator[float]:
    """Yield the cost of all the rows for k = 1, 2, 3 ..., until it is 0."""
    rows, distance, rng = problem.rows, problem.distance, np.random.default_rng([seed, 1])
    size = min(compute_default_sample_size(rows, distance), _MAX_SAMPLE_SIZE)
    size = max(size, _ROWS_PER_CLUSTER * max_k)
    sweep = KMeansSweep(problem, Sample(rows, distance, size, rng), _RESTARTS, seed)
    coreset = sample_coreset(_DEFAULT_MAX_K, rows, distance, rng, 2 * size)
    partitions, best = iter(sweep), None
    while best is None or best.cost > 0:
        # The previous solution with one more center keeps the cost from increasing.
        candidates = [] if best is None else [best.relocate_empty_clusters(best.k + 1)]
        if partition := next(partitions, None):
            solution, _ = sweep.fit_centers(partition.labels, partition.medoids, coreset)
            candidates.append(Solution.from_centers(solution.centers, rows, distance))
        best = min(candidates, key=lambda solution: solution.cost)
        yield best.cost
