"""Cluster-wise stability: whether each cluster is recovered from bootstrap samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.clustering.registry import RESULT_METHODS
from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.clustering.sample import draw_weighted_sample
from seqcluster.common.types import Array
from seqcluster.common.validation import resolve_seed, validate_integer
from seqcluster.compute.executor import Broadcastable
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.deduplication import count_cases, deduplicate_within_groups, normalize_weights
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import run_blocks
from seqcluster.distances.base import Distance
from seqcluster.distances.embedding import compute_max_sample_size
from seqcluster.distances.function import memoize_distance

# A cluster is recovered at or above the first Jaccard index, and dissolved at or below the second.
RECOVERY_THRESHOLD, _DISSOLUTION_THRESHOLD = 0.75, 0.5
# Limits on the distinct rows that are resampled, and on the work of their distance matrix.
_MAX_POOL_SIZE, _MIN_ROWS_PER_CLUSTER, _MAX_POOL_CELLS = 2000, 20, 2.5e9

STABILITY_REFERENCES = (
    "C. Hennig (2007). Cluster-wise assessment of cluster stability. Computational "
    "Statistics and Data Analysis 52, 258-271.",
)


def stability(
    clustering: Clustering,
    *,
    runs: int = 20,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Measure how well each cluster is recovered when bootstrap samples are clustered.

    Each run uses the result's fitted distance, method and settings, including a `threshold`; groups
    from `from_labels` use `k_means`. A cluster scores its highest Jaccard index with a new cluster.
    Cases are resampled: each copy under counts, and each respondent under survey weights.

    Parameters
    ----------
    clustering : Clustering
        The result to test.
    runs : int, default 20
        The number of bootstrap samples.
    seed, workers, executor, progress : optional
        As for `k_means`.

    Returns
    -------
    DataFrame
        For each non-empty cluster: its `size`, its mean score as `jaccard`, and the fractions of
        the runs in which it was `recovered` (0.75 or more) and `dissolved` (0.5 or less).
        Large data is first reduced to a sample with rows of every cluster. ``table.attrs`` has
        that `sample_size` or None, the `runs` and the `seed`.

    Examples
    --------
    >>> from seqcluster import k_means
    >>> result = k_means(2, [[x] for x in [*range(20), *range(100, 110)]], seed=0)
    >>> stability(result, seed=0).jaccard.tolist()
    [1.0, 1.0]
    """
    clustering = to_clustering("stability", clustering)
    runs, seed = validate_integer("runs", runs), resolve_seed(seed)
    with open_execution_context("stability", workers, executor, progress):
        scores, sample_size = _run_bootstrap(clustering, runs, seed)
    k = scores.shape[1]
    columns = {
        "size": clustering.sizes[:k],
        "jaccard": scores.mean(axis=0),
        "recovered": (scores >= RECOVERY_THRESHOLD).mean(axis=0),
        "dissolved": (scores <= _DISSOLUTION_THRESHOLD).mean(axis=0),
    }
    table = pd.DataFrame(columns, clustering.names and clustering.names[:k]).rename_axis("cluster")
    table.attrs.update(runs=runs, seed=seed, sample_size=sample_size)
    return table


def compute_jaccard_scores(clustering: Clustering, runs: int, seed: int) -> Array:
    """Return the scores of `stability`: a row for each run, and a column for each cluster."""
    return _run_bootstrap(clustering, runs, seed)[0]


@dataclass(frozen=True)
class _Pool(Broadcastable):
    """The distinct rows from which every run draws, and the method that clustered them."""

    rows: RaggedArray
    cases: Array  # the number of cases in each row
    labels: Array
    distance: Distance
    compute_labels: Callable[..., Array]


def _run_bootstrap(clustering: Clustering, runs: int, seed: int) -> tuple[Array, int | None]:
    """Return the Jaccard scores, and the size of the pool if it is only a sample."""
    data, rng = clustering.data, np.random.default_rng(seed)
    distinct = deduplicate_within_groups(data, clustering.labels)
    rows, labels = distinct.rows, clustering.labels[distinct.first_indices]
    weights = np.bincount(distinct.inverse, normalize_weights(data))
    sizes = np.bincount(labels, weights)
    k = len(sizes)
    size = min(compute_max_sample_size(clustering.distance, rows, _MAX_POOL_CELLS), _MAX_POOL_SIZE)
    size = max(size, _MIN_ROWS_PER_CLUSTER * k)
    # Half of the sample is allocated by weight, and half equally to the clusters.
    importance = weights * (k / sizes.sum() + 1 / sizes[labels])
    indices, sample_weights = draw_weighted_sample(weights, size, rng, importance)
    embedded, distance = clustering.pipeline.embed(rows.take(indices, sample_weights))
    cases = count_cases(data, distinct)[indices]
    method = RESULT_METHODS[clustering.method]
    # With init="random", the requested k exceeds the number of non-empty clusters.
    compute_labels = partial(method.compute_labels, clustering.k, **clustering.settings)
    pool = _Pool(embedded, cases, labels[indices], memoize_distance(distance), compute_labels)
    tasks = [(k, pool, run_rng) for run_rng in rng.spawn(runs)]
    scores = np.array(run_blocks(pool.distance, _score_resample, tasks, stage="runs"))
    return scores, len(indices) if len(indices) < np.count_nonzero(weights) else None


def _score_resample(k: int, pool: _Pool, rng: np.random.Generator) -> Array:
    """Return each cluster's best Jaccard index in one resample; 0 if none of its rows is drawn."""
    draws = rng.multinomial(int(pool.cases.sum()), pool.cases / pool.cases.sum())
    drawn = np.flatnonzero(draws)
    rows = pool.rows.take(drawn, (pool.rows.weights / pool.cases * draws)[drawn])
    new_labels = pool.compute_labels(rows, pool.distance, rng)
    new_k = new_labels.max() + 1  # a resample can have more than k clusters
    pairs, inverse = np.unique(pool.labels[drawn] * new_k + new_labels, return_inverse=True)
    old, new = np.divmod(pairs, new_k)
    overlaps = np.bincount(inverse, rows.weights)
    unions = np.bincount(old, overlaps)[old] + np.bincount(new, overlaps)[new] - overlaps
    scores = np.zeros(k)
    np.maximum.at(scores, old, overlaps / unions)
    return scores
