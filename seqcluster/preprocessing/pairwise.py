"""The matrix of distances among a user's rows."""

from copy import replace
from typing import Any

from seqcluster.common.types import Array, Data
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.deduplication import DistinctRows, deduplicate_rows
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance, DistFun, check_rows
from seqcluster.distances.dtw import DTW
from seqcluster.distances.embedding import embed_rows
from seqcluster.distances.euclidean import Euclidean
from seqcluster.distances.matrix import check_matrix_size, fill_matrix
from seqcluster.preprocessing.pipeline import fit_pipeline


def pairwise(
    data: Data,
    dist_fun: DistFun = None,
    other: Data | None = None,
    *,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Array:
    """Return the distance from each row of `data` to each row of `other`, or of `data` itself.

    Parameters
    ----------
    data : Data
        The rows.
    dist_fun : DistFun, optional
        A distance, its name, or a function of two rows. By default it is chosen from `data`.
    other : Data, optional
        The rows for the columns of the matrix. By default, `data`.
    workers, executor, progress : optional
        As for `k_means`.

    Returns
    -------
    ndarray of shape (len(data), len(other))
        The distances, as float64.

    Examples
    --------
    >>> pairwise(["abc", "acb", "xyz"])
    array([[0., 1., 3.],
           [1., 0., 3.],
           [3., 3., 0.]])
    """
    with open_execution_context("distances", workers, executor, progress):
        rows, pipeline = fit_pipeline(data, dist_fun)
        if other is None:
            check_matrix_size(len(rows), len(rows))
            distinct, metric = _embed_distinct(pipeline.distance, rows)
            return fill_matrix(metric.between, metric, distinct, distinct)

        others, distance = pipeline.transform(other)
        if (
            dist_fun is None
            and distance == Euclidean()
            and (others.lengths != rows.max_length).any()
        ):
            distance = DTW()
            check_rows(distance, rows)
            check_rows(distance, others)
        check_matrix_size(len(rows), len(others))
        left, metric = _embed_distinct(distance, replace(rows, tokens=others.tokens))
        right, _ = _embed_distinct(distance, others)
        return fill_matrix(metric.between, metric, left, right)


def _embed_distinct(distance: Distance, rows: Sequences) -> tuple[DistinctRows, Distance]:
    distinct = deduplicate_rows(rows)
    embedded, metric = embed_rows(distance, distinct.rows)
    return distinct._replace(rows=embedded), metric
