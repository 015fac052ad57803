"""The cluster counter: start many runs with too many clusters, and count those that remain."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from seqcluster.clustering.initialization import initialize_random
from seqcluster.clustering.kgroups import Partition, seed_clusters
from seqcluster.clustering.lloyd import run_to_convergence
from seqcluster.clustering.problem import Problem
from seqcluster.clustering.sample import Sample, compute_default_sample_size, draw_weighted_sample
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import resolve_seed, validate_choice, validate_integer
from seqcluster.compute.parallel import check_cancelled, open_execution_context, run_tasks
from seqcluster.data.metadata import SourceMetadata
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import run_blocks
from seqcluster.distances.base import Distance, DistFun
from seqcluster.evaluation.choose_k.chance import NullTestResult, run_null_test
from seqcluster.evaluation.choose_k.rule import automatic
from seqcluster.evaluation.choose_k.scores import Scores, Trial
lazy from seqcluster.reporting.html import render_result_html
lazy from seqcluster.reporting.text import format_result
lazy from seqcluster.reporting.views import format_counts_headline

_SUBSAMPLE_FRACTION = 0.8
_ROWS_PER_RUN, _ROWS_PER_CLUSTER, _MAX_POOL_SIZE = 400, 40, 4000
_ROWS_PER_RANDOM_RUN = 10_000


@dataclass(frozen=True, repr=False)
class ClusterCounts:
    """The number of runs that ended with each number of clusters.

    Attributes
    ----------
    counts : list of int
        ``counts[i]`` runs ended with ``i + 1`` clusters.
    method : str
    seed : int

    Examples
    --------
    >>> ClusterCounts([7, 69, 21, 2, 1], "separate", seed=0).k
    2
    """

    counts: list[int]
    method: str
    seed: int
    source: SourceMetadata | None = field(default=None, repr=False, compare=False)

    @property
    def k(self) -> int:
        """The most frequent number of clusters; the smallest, in a tie."""
        return self.counts.index(max(self.counts)) + 1

    @property
    def runs(self) -> int:
        return sum(self.counts)

    def __repr__(self) -> str:
        return f"<ClusterCounts: {format_counts_headline(self)}; counts {self.counts}>"

    def _repr_html_(self) -> str:
        return render_result_html(self)

    def __str__(self) -> str:
        return format_result(self)


def cluster_counter(
    k: int,
    data: Data,
    dist_fun: DistFun = None,
    *,
    runs: int = 100,
    method: str = "separate",
    weights: Any = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> ClusterCounts:
    """Start `runs` times with `k` clusters, more than you expect, and count the non-empty ones.

    Parameters
    ----------
    k : int
        The maximum number of clusters in a run.
    runs : int, default 100
        The number of runs.
    method : {"separate", "random"}, default "separate"
        - ``"separate"``: each run takes 80% of the rows, merges the clusters pair by pair, and
          selects their number by the rule of `choose_k`.
        - ``"random"``: the classic procedure, ``k_means(init="random")`` and then a count. It is
          accurate only for very compact clusters.
    data, dist_fun, weights, seed, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    ClusterCounts
        The frequency of each number of clusters, and the most frequent as ``.k``.

    Examples
    --------
    >>> cluster_counter(4, [[x] for x in [*range(20), *range(100, 120)]], runs=10, seed=0).k
    2
    """
    k, runs, seed = validate_integer("k", k), validate_integer("runs", runs), resolve_seed(seed)
    method = validate_choice("method", method, ("separate", "random"))
    rng = np.random.default_rng(seed)
    with open_execution_context("counting clusters", workers, executor, progress):
        problem = Problem.from_arguments(data, dist_fun, weights=weights)
        rows, distance = problem.rows, problem.distance
        if method == "random":
            rows = _sample_rows(rows, 10 * _ROWS_PER_RANDOM_RUN, rng)
            tasks: list[Any] = [(k, rows, distance, run_rng) for run_rng in rng.spawn(runs)]
            run_counts = run_blocks(distance, _count_nonempty_clusters, tasks, stage="runs")
        else:
            min_size = min(_ROWS_PER_CLUSTER * k, _MAX_POOL_SIZE)
            size = max(compute_default_sample_size(rows, distance), min_size)
            pool = Sample(rows, distance, size, rng)
            cases = problem.cases[pool.indices].astype(np.int64)
            null_test = run_null_test(pool, problem)
            tasks = [(k, pool, cases, null_test, run_rng) for run_rng in rng.spawn(runs)]
            run_counts = run_tasks(_count_separate_clusters, tasks, stage="runs")
    counts = np.bincount(run_counts, minlength=k + 1)[1:].tolist()
    return ClusterCounts(counts, method, seed, problem.data.source)


def _sample_rows(rows: RaggedArray, size: int, rng: Generator) -> RaggedArray:
    return rows if len(rows) <= size else rows.take(*draw_weighted_sample(rows.weights, size, rng))


def _count_nonempty_clusters(k: int, rows: RaggedArray, distance: Distance, rng: Generator) -> int:
    start = initialize_random(k, _sample_rows(rows, _ROWS_PER_RANDOM_RUN, rng), distance, rng)
    return run_to_convergence(start, relocate=False)[0].k


def _count_separate_clusters(
    k: int, pool: Sample, cases: Array, null_test: NullTestResult | None, rng: Generator
) -> int:
    """One run. It uses only the matrix, so its time does not depend on the distance."""
    # Rows are drawn without replacement, since duplicates would be detected as clusters.
    weights = pool.weights * rng.binomial(cases, _SUBSAMPLE_FRACTION) / cases
    weights = weights if weights.any() else pool.weights
    size = max(_ROWS_PER_RUN, _ROWS_PER_CLUSTER * k)
    sample = pool.select_rows(*draw_weighted_sample(weights, size, rng))
    _, labels = seed_clusters(sample.costs, sample.weights, rng.random(k), ignore_diagonal=True)
    partition = Partition.from_labels(sample.costs, sample.weights, labels).transfer_rows()
    trials = [Trial(partition.k, sample, partition)]
    while partition.k > 1:
        check_cancelled()
        partition = partition.merge_clusters(trials[-1].groups)
        trials.append(Trial(partition.k, sample, partition))
    return automatic(Scores(trials[::-1]), lambda: null_test).k if len(trials) > 1 else 1
