"""Choosing the number of clusters."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
lazy import pandas as pd

from seqcluster.clustering.hierarchical import LINKAGES
from seqcluster.clustering.kgroups import Partition
from seqcluster.clustering.problem import Problem
from seqcluster.clustering.registry import METHODS
from seqcluster.clustering.result import Call, Clustering
from seqcluster.clustering.sample import Sample, compute_default_sample_size
from seqcluster.clustering.sweep import Sweep
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import (
    resolve_seed,
    validate_choice,
    validate_integer,
    validate_optional_integer,
)
from seqcluster.compute.parallel import open_execution_context
from seqcluster.distances.base import DistFun
from seqcluster.evaluation.choose_k.criteria import CRITERIA, MEASURES
from seqcluster.evaluation.choose_k.rule import Evidence, Verdict, by_usefulness
from seqcluster.evaluation.choose_k.scores import Scores, Trial
from seqcluster.evaluation.choose_k.search import search
lazy from seqcluster.reporting.html import render_result_html
lazy from seqcluster.reporting.text import format_result

# A sample grows until it has this many rows for each cluster, or its matrix has 200 MB.
_ROWS_PER_CLUSTER, _LARGEST_SAMPLE = 20, 5000
_SUMMARY = ("explained", "silhouette", "smallest_cluster", "separate")
# The columns that the rule reads. They stay as the search saw them, also for the chosen k.
_OF_THE_COST = ("cost", "explained", "variance_ratio", "bend")
_SEARCHED = (*_OF_THE_COST, "separate", "valley", "distinct_silhouette", "penalized_silhouette")


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """A number of clusters, the clustering that has it, and the evidence.

    Attributes
    ----------
    k : int
    best : Clustering
        The clustering of all the rows into `k` clusters.
    evidence : {"separate", "overlapping", "none"}
        Whether the rows thin out between the clusters; or have structure without such gaps, so
        that the clusters are a useful division; or show no structure.
    reason : str
        Why this k, in a few sentences.
    measure : str
        The column of `table` that decided.
    summary : dict of arrays
        The few columns of `table` that are printed.
    criterion : str
    seed : int
    settings : dict
        With the data, the distance and `seed`, the arguments that give this choice again.
    sample_size : int or None
        The number of distinct rows behind `table`, if that was only a sample.

    Examples
    --------
    >>> choice = choose_k([[0], [1], [10], [11], [20], [21]], seed=0)
    >>> choice.k, choice.evidence
    (3, 'separate')
    """

    k: int
    evidence: Evidence
    reason: str
    measure: str
    criterion: str
    seed: int
    settings: dict[str, Any]
    sample_size: int | None
    _sweep: Sweep
    _scores: Scores
    _last: int
    _finished: dict[int, Clustering] = field(default_factory=dict)

    @property
    def best(self) -> Clustering:
        return self.clustering(self.k)

    def clustering(
        self, k: int, *, workers: int | None = None, executor: Any = None, progress: bool = True
    ) -> Clustering:
        """The clustering of all the rows for any k that was tried.

        Parameters
        ----------
        k : int
            A value in the column ``k`` of `table`.
        workers : int, optional
            The number of threads; all cores by default.
        executor : Executor or dask.distributed.Client, optional
            Runs the larger blocks of work.
        progress : bool, default True
            Whether a bar is shown once the call has taken a second.

        Returns
        -------
        Clustering

        Examples
        --------
        >>> choose_k([[0], [1], [10], [11], [30], [31]], seed=0).clustering(2).centroids
        [[5.5], [30.5]]
        """
        k = validate_integer("k", k)
        if k > self._last:
            raise ValueError(f"k={k} was not tried. Pass max_clusters={k} to choose_k.")
        if k not in self._finished:
            trial = self._scores.at(k)
            with open_execution_context("finding centers", workers, executor, progress):
                result = self._sweep.build_result(k, trial.labels, trial.medoids)
            origin = Call("choose_k", {**self.settings, "seed": self.seed})
            self._finished[k] = replace(result, origin=origin)
        return self._finished[k]

    @cached_property
    def summary(self) -> dict[str, Array]:
        return self._columns([*_SUMMARY, self.measure])

    def _columns(self, names: list[str]) -> dict[str, Array]:
        columns = {"k": np.arange(1, self._last + 1)}
        for name in names:
            scores = self._scores if name in (*_SEARCHED, self.measure) else self._scores_with_best
            columns[name] = MEASURES[name].column(scores)[: self._last]
        return columns

    @cached_property
    def _scores_with_best(self) -> Scores:
        """Finding the true centres can move some rows, so the chosen k is measured again."""
        problem, sample, trials = self._sweep.problem, self._sweep.sample, list(self._scores.trials)
        weighs = problem.inverse >= 0
        labels = np.empty(len(problem.rows), np.int64)
        labels[problem.inverse[weighs]] = self.best.labels[weighs]
        partition = Partition.from_labels(sample.costs, sample.weights, labels[sample.indices])
        trials[self.k - 1] = Trial(self.k, sample, partition)
        return Scores(trials)

    @cached_property
    def scores(self) -> dict[str, Array]:
        """The columns of `table`. Those beyond `summary` are measured when this is first read."""
        with open_execution_context("measuring each k"):
            columns = self._columns(list(MEASURES))
        self._scores.sample.release_matrices()
        return columns

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each k that was tried."""
        return pd.DataFrame(self.scores)

    def __repr__(self) -> str:
        return f"<Choice: k={self.k} of 1 to {self._last}, by {self.criterion!r}>"

    def _repr_html_(self) -> str:
        return render_result_html(self)

    def __str__(self) -> str:
        return format_result(self)


def choose_k(
    data: Data,
    dist_fun: DistFun = None,
    *,
    max_clusters: int | None = None,
    kmeans_iter: int = 5,
    criterion: str = "auto",
    method: str = "k-means",
    linkage: str = "ward",
    weights: Any = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Choice:
    """Cluster the rows for k = 1, 2, 3 ..., and pick the k that they bear out.

    Each k is tried on the distances among a sample of the rows, without centers. The chosen k is
    then finished exactly, on all the rows.

    Parameters
    ----------
    data : Data
        The rows: lists, tuples, strings, an array, a DataFrame or `Sequences`.
    dist_fun : DistFun, optional
        A distance, its name, or a function of two rows. By default it is chosen from the data.
    max_clusters : int, optional
        The largest k to return, and the last in the table. By default the sweep goes on until it
        is clearly past the best.
    kmeans_iter : int, default 5
        The number of tries for each k.
    criterion : str, default "auto"
        - ``"auto"`` tests for structure, and can answer 1.
        - ``"cost"`` and ``"explained"`` take the elbow.
        - ``"smallest_cluster"`` takes the last k at which every cluster has 5% of the rows.
        - ``"silhouette"``, ``"variance_ratio"`` and other scores take their best value.
    method : {"k-means", "k-medoids", "hierarchical"}, default "k-means"
        How the rows are clustered.
    linkage : str, default "ward"
        As for `hierarchical`.
    weights : array-like, optional
        Replaces the weights of the rows. A pandas Series is aligned by its index.
    seed : int, optional
        One seed gives one result. By default a new one is drawn, and kept in the result.
    workers : int, optional
        The number of threads; all cores by default.
    executor : Executor or dask.distributed.Client, optional
        Runs the larger blocks of work.
    progress : bool, default True
        Whether a bar is shown once the call has taken a second.

    Returns
    -------
    Choice
        With ``.k``, the clustering ``.best``, the ``.evidence``, the ``.reason`` and a ``.table``.

    References
    ----------
    S. Li and M. L. Rizzo (2017). K-groups: a generalization of k-means clustering.
    arXiv:1711.04359.

    P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> choose_k([[0], [1], [10], [11], [20], [21]], seed=0).k
    3
    """
    settings = checked_settings(max_clusters, kmeans_iter, criterion, method, linkage)
    seed = resolve_seed(seed)
    with open_execution_context("choosing k", workers, executor, progress):
        problem = Problem.from_arguments(data, dist_fun, weights=weights)
        size = max(compute_default_sample_size(problem.rows, problem.distance), max_clusters or 0)
        while True:
            sample = Sample(problem.rows, problem.distance, size, np.random.default_rng([seed, 1]))
            sweep = METHODS[method].sweep(problem, sample, kmeans_iter, seed, linkage)
            scores, verdict = search(sweep, criterion, max_clusters)
            needed = _ROWS_PER_CLUSTER * max(verdict.k, verdict.runner_up or 0)
            if sample.is_full or size >= min(needed, _LARGEST_SAMPLE):
                break
            size = min(2 * needed, _LARGEST_SAMPLE)
        choice = Choice(
            k=verdict.k,
            evidence=cast(Evidence, verdict.evidence),
            reason=_reason(verdict, scores, max_clusters),
            measure=verdict.measure,
            criterion=criterion,
            seed=seed,
            settings=settings,
            sample_size=None if sample.is_full else size,
            _sweep=sweep,
            _scores=scores,
            _last=min(max_clusters or len(scores), len(scores)),
        )
        _ = choice.summary  # finishes the chosen k, and measures it while the matrix is at hand
    sample.release_matrices()
    return choice


def checked_settings(
    max_clusters: int | None = None,
    kmeans_iter: int = 5,
    criterion: str = "auto",
    method: str = "k-means",
    linkage: str = "ward",
) -> dict[str, Any]:
    """These arguments of `choose_k`, checked, and without `linkage` where it has no meaning."""
    settings = {
        "max_clusters": validate_optional_integer("max_clusters", max_clusters),
        "kmeans_iter": validate_integer("kmeans_iter", kmeans_iter),
        "criterion": validate_choice("criterion", criterion, CRITERIA),
        "method": validate_choice("method", method, METHODS),
    }
    linkage = validate_choice("linkage", linkage, LINKAGES)
    return {**settings, "linkage": linkage} if method == "hierarchical" else settings


def _reason(verdict: Verdict, scores: Scores, max_clusters: int | None) -> str:
    k, sample, trial = verdict.k, scores.sample, scores.at(verdict.k)
    sentences = [f"k={k}, because {verdict.why}."]
    if verdict.evidence == "overlapping":
        sentences.append(
            "The rows have structure, but clear gaps do not part all these clusters: they are a "
            "useful division, not a count of natural groups."
        )
    elif trial.is_separate and verdict.measure != "separate":
        sentences.append("The rows thin out clearly between the clusters, so these are separate.")
    elif verdict.finer and not trial.is_separate:
        sentences.append(
            f"These {k} clusters follow the groups only roughly; those for "
            f"k={verdict.finer} do not cut across them."
        )
    elif verdict.evidence == "none" and k > 1:
        sentences.append("Nothing shows that the rows have groups.")
    if trial.is_separate and trial.outliers:
        sentences.append(f"Outliers take {format_count(trial.outliers, 'cluster')} of the {k}.")
    if k == 1 and verdict.measure == "separate":
        sentences.append(f"To divide them anyway, try k={by_usefulness(scores).k}.")
    if max_clusters and (verdict.runner_up or 0) > max_clusters:
        sentences.append(
            f"Beyond the edge of the range allowed, k={verdict.runner_up} does better."
        )
    elif verdict.runner_up:
        sentences.append(f"The runner-up is k={verdict.runner_up}.")
    if 1 < k == len(scores) < scores.distinct:
        sentences.append("This is the edge of the range tried: raise max_clusters to look further.")
    if not sample.is_full:
        sentences.append(f"It was judged on a sample of {len(sample.rows):,} distinct rows.")
    return " ".join(sentences)
