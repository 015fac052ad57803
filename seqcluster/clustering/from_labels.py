"""A clustering from existing labels."""

from typing import Any

import numpy as np

from seqcluster.clustering.problem import Problem
from seqcluster.clustering.result import Clustering
from seqcluster.clustering.solution import Solution
from seqcluster.common.errors import InputError
from seqcluster.common.types import Data
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.deduplication import deduplicate_within_groups
from seqcluster.distances.base import DistFun
from seqcluster.distances.function import memoize_distance
from seqcluster.preprocessing.groups import resolve_groups
from seqcluster.preprocessing.pipeline import fit_pipeline


def from_labels(
    data: Data,
    labels: Any,
    dist_fun: DistFun = None,
    *,
    weights: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Clustering:
    """Convert any grouping of the rows to a `Clustering`, for plots, measures and the report.

    No row changes its group. Each group gets the center that the distance defines.

    Parameters
    ----------
    labels : array-like, mapping, str or Clustering
        One label for each row, or the name of an attribute. A pandas Series is aligned by its
        index, and a mapping by the rows' ids.
    dist_fun : DistFun, optional
        As for `k_means`; or the square matrix of distances among the rows.
    data, weights, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    Clustering
        The labels 0 to k - 1 are unchanged. Any others become the `names` of the clusters, which
        are numbered in sorted order, or in the order of a pandas Categorical.

    Examples
    --------
    >>> result = from_labels(["aab", "xyz", "aab", "abb"], ["early", "late", "early", "early"])
    >>> result.labels, result.names, result.centroids
    (array([0, 1, 0, 0]), ('early', 'late'), ['aab', 'xyz'])
    """
    with open_execution_context("centers", workers, executor, progress):
        rows, pipeline = fit_pipeline(data, dist_fun, weights)
        if not len(rows):
            raise ValueError("data has no rows to group.")
        codes, names = resolve_groups(labels, data, rows, "labels")
        sizes = np.bincount(codes, rows.weights)
        if not sizes.all():
            message = f"every row with the label {names[sizes.argmin()]!r} has the weight 0."
            raise InputError(message, "remove those rows")
        distinct, inverse, first_indices = deduplicate_within_groups(rows, codes)
        embedded, distance = pipeline.embed(distinct)
        problem = Problem(rows, pipeline, distinct, embedded, memoize_distance(distance), inverse)
        solution = Solution.from_labels(codes[first_indices], embedded, problem.distance)
        result = problem.build_result(len(names), solution, "labels", {})
    are_indices = names == tuple(range(len(names))) and not isinstance(names[0], bool)
    return result if are_indices else result.rename(names)
