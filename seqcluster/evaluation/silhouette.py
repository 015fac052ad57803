"""Weighted silhouette widths, computed tile by tile without a full distance matrix."""

from copy import replace
from typing import Any

import numpy as np

from seqcluster.clustering.kgroups import move_rows
from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_integer
from seqcluster.compute.executor import Broadcastable
from seqcluster.compute.parallel import check_cancelled, open_execution_context
from seqcluster.data.deduplication import deduplicate_within_groups, normalize_weights
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import run_blocks
from seqcluster.distances.base import Distance, DistFun
from seqcluster.distances.embedding import compute_max_sample_size
from seqcluster.distances.matrix import split_into_tiles
from seqcluster.preprocessing.groups import resolve_groups
from seqcluster.preprocessing.pipeline import Pipeline, fit_pipeline

_MAX_SAMPLE_CELLS = 1e10
_MIN_CLUSTER_SAMPLE = 10

SILHOUETTE_REFERENCES = (
    "P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and "
    "validation of cluster analysis. Journal of Computational and Applied Mathematics 20, "
    "53-65.",
)


def silhouette(
    data: Data,
    labels: Any,
    dist_fun: DistFun = None,
    *,
    weights: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Array:
    """Compute each row's silhouette width ``(b - a) / max(a, b)``, from -1 to 1.

    `a` is its mean distance to the other rows of its cluster, and `b` to the rows of the nearest
    other cluster. The width is 0 for a singleton cluster, and if there is only one cluster.
    A count of 3 is three equal rows, and survey weights are first scaled to a mean of 1. All
    pairwise distances are computed, but no matrix is stored.

    Parameters
    ----------
    labels : str, array-like, mapping or Clustering
        The name of an attribute, or one label for each row. Labeled inputs are aligned by id.
    data, dist_fun, weights, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    ndarray of float
        One value for each row.

    Examples
    --------
    >>> silhouette([[0], [1], [10]], [0, 0, 1]).round(4)
    array([0.9   , 0.8889, 0.    ])
    """
    with open_execution_context("silhouette", workers, executor, progress):
        rows, pipeline = fit_pipeline(data, dist_fun, weights)
        labels, _ = resolve_groups(labels, data, rows, "labels")
        return _score_rows(pipeline, replace(rows, weights=normalize_weights(rows)), labels)


def sampled_silhouette(
    clustering: Clustering,
    max_rows: int = 2000,
    seed: int = 0,
    *,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> tuple[Array, Array]:
    """Compute the silhouette widths within a sample of the rows, stratified by cluster.

    Parameters
    ----------
    clustering : Clustering
        The result to measure, under its own distance.
    max_rows : int, default 2000
        The approximate sample size; smaller for a slow distance. Each cluster is sampled in
        proportion to its row count, but contributes at least 10 rows if it has that many.
    seed : int, default 0
        The seed of the sample.
    workers, executor, progress : optional
        As for `k_means`.

    Returns
    -------
    positions : ndarray of int
        The indices of the sampled rows in ``clustering.data``.
    values : ndarray of float
        Their silhouette widths, as `silhouette` defines them.

    Examples
    --------
    >>> from seqcluster import k_means
    >>> positions, values = sampled_silhouette(k_means(2, [[0], [1], [10]], seed=0))
    >>> positions, values.round(2)
    (array([0, 1, 2]), array([0.9 , 0.89, 0.  ]))
    """
    clustering = to_clustering("sampled_silhouette", clustering)
    data, labels = clustering.data, clustering.labels
    size_limit = compute_max_sample_size(clustering.distance, data, _MAX_SAMPLE_CELLS)
    size = min(validate_integer("max_rows", max_rows), size_limit)
    rng = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    indices = np.arange(len(data))
    if len(data) > size:
        samples = []
        for cluster in np.unique(labels):
            members = np.flatnonzero(labels == cluster)
            count = max(size * len(members) // len(data), min(_MIN_CLUSTER_SAMPLE, len(members)))
            samples.append(rng.choice(members, count, replace=False))
        indices = np.sort(np.concatenate(samples))
    with open_execution_context("silhouette", workers, executor, progress):
        rows = data.take(indices, normalize_weights(data)[indices])
        return indices, _score_rows(clustering.pipeline, rows, labels[indices])


def _score_rows(pipeline: Pipeline, data: RaggedArray, labels: Array) -> Array:
    if not len(data):
        return np.empty(0)
    distinct, inverse, first_indices = deduplicate_within_groups(data, labels)
    rows, distance = pipeline.embed(distinct)
    tiled = _TiledRows(rows, labels[first_indices], distance)
    tasks = [(tiled, index) for index in range(len(tiled.blocks))]
    seconds = distance.estimate_seconds(rows, rows) + 1e-9 * len(rows) ** 2
    widths = run_blocks(distance, _TiledRows.score_block, tasks, seconds, stage="rows")
    return np.concatenate(widths)[inverse]


class _TiledRows(Broadcastable):
    """Labeled rows in consecutive blocks. They are sent to an executor once for all tasks."""

    def __init__(self, rows: RaggedArray, labels: Array, distance: Distance) -> None:
        self.blocks = split_into_tiles(distance, rows, rows)
        self.labels, self.sizes, self.distance = labels, np.bincount(labels, rows.weights), distance

    def score_block(self, index: int) -> Array:
        start, block = self.blocks[index]
        sums = np.zeros((len(self.sizes), len(block)))
        for other_start, other in self.blocks:
            check_cancelled()
            tile = np.ascontiguousarray(self.distance.between(other, block), np.float64)
            labels = self.labels[other_start : other_start + len(other)]
            move_rows(tile, other.weights.copy(), np.full(len(other), -1), labels, sums)
        labels = self.labels[start : start + len(block)]
        return compute_silhouette_widths(sums, labels, self.sizes, np.minimum(block.weights, 1))


def compute_silhouette_widths(
    sums: Array, labels: Array, sizes: Array, self_weights: Array
) -> Array:
    """Return the widths, given the weighted sum `sums[c, i]` of row i's distances to cluster c.

    `self_weights[..., i]` is excluded from the weight of row i's own cluster.
    """
    assigned = (labels, np.arange(len(labels)))
    other_member_weight = sizes[labels] - self_weights
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums / sizes[:, None]
        means[sizes == 0] = means[assigned] = np.inf
        within, nearest = sums[assigned] / other_member_weight, means.min(axis=0)
        widths = (nearest - within) / np.maximum(within, nearest)
    return np.where((other_member_weight > 1e-9 * self_weights) & np.isfinite(widths), widths, 0.0)
