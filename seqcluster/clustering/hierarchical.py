"""Agglomerative clustering of distinct, weighted rows, with a linkage matrix in SciPy's format.

SciPy takes no weights, so it receives every copy of a repeated row. For fractional weights or many
copies, a weighted nearest-neighbor chain finds the same merges on the distinct rows.
"""

from typing import Any

import numpy as np
lazy from scipy.cluster import hierarchy
lazy from scipy.spatial.distance import squareform

from seqcluster.clustering.problem import Problem
from seqcluster.clustering.result import Clustering
from seqcluster.clustering.solution import Solution, order_by_size
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_choice, validate_float, validate_integer
from seqcluster.compute.jit import kernel
from seqcluster.compute.parallel import open_execution_context, track_progress
from seqcluster.data.ragged import RaggedArray, are_integers
from seqcluster.distances.base import Distance, DistFun
from seqcluster.distances.damerau import DamerauLevenshtein
from seqcluster.distances.dtw import DTW
from seqcluster.distances.euclidean import Euclidean
from seqcluster.distances.matrix import compute_square_matrix
from seqcluster.preprocessing.inputs import to_sequences

LINKAGES: tuple[str, ...] = ("ward", "average", "complete", "single", "ward.D")
_WARD, _AVERAGE, _COMPLETE = range(3)
_MAX_SCIPY_ROWS = 1000  # beyond this, copying the distances takes longer than the merges
_MERGES_PER_CALL = 256
_THRESHOLD_TOLERANCE = 1e-9  # so that one edit in ten is within a threshold of 1 - 0.9


def hierarchical(
    k: int | None,
    data: Data,
    dist_fun: DistFun = None,
    *,
    linkage: str | None = None,
    threshold: float | None = None,
    weights: Any = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Clustering:
    """Merge the two nearest groups until `k` remain, or until none are within `threshold`.

    A row of weight 3 counts as three equal rows. Each cluster then gets the center that the
    distance defines. A row can be nearer to another center, so `predict` can differ from `labels`.

    Parameters
    ----------
    k : int or None
        The number of clusters; None with `threshold`.
    linkage : str, optional
        The distance between two groups. By default ``"ward"``, or ``"complete"`` with `threshold`.

        - ``"ward"``: the increase in squared distances, as in SciPy and R's ``ward.D2``.
        - ``"ward.D"``: the same on unsquared distances, as in R's ``ward.D``.
        - ``"average"``, ``"complete"``, ``"single"``: the mean, maximum or minimum distance between
          their rows.
    threshold : float, optional
        The maximum distance at which groups merge, so an isolated row remains a singleton.
        With no `dist_fun`, tokens get Damerau-Levenshtein, normalized if the threshold is below 1:
        0.1 groups rows that are 90% similar. Numbers get Euclidean, or DTW if their lengths differ.
    data, dist_fun, weights, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    Clustering
        With the `tree` of all the merges.

    Examples
    --------
    >>> hierarchical(2, [[0], [1], [10], [11], [12]]).labels
    array([1, 1, 0, 0, 0])
    >>> hierarchical(None, ["globex", "acme company", "acme compnay"], threshold=0.1).labels
    array([1, 0, 0])
    """
    if (k is None) == (threshold is None):
        raise ValueError(f"exactly one of k and threshold must be None; got {k=}, {threshold=}.")
    if linkage is None:
        linkage = "ward" if threshold is None else "complete"
    settings: dict[str, Any] = {"linkage": validate_choice("linkage", linkage, LINKAGES)}
    if threshold is None:
        k = validate_integer("k", k)
    else:
        threshold = settings["threshold"] = validate_float("threshold", threshold, minimum=0)
        if dist_fun is None:
            dist_fun = _choose_threshold_distance(to_sequences(data), threshold)
    with open_execution_context("hierarchical", workers, executor, progress):
        problem = Problem.from_arguments(data, dist_fun, weights=weights)
        tree = build_tree(problem.rows, problem.distance, linkage, problem.cases)
        k = k or count_clusters(tree, settings["threshold"])
        return build_tree_result(problem, tree, k, settings)


def build_tree_result(
    problem: Problem, tree: Array, k: int, settings: dict[str, Any]
) -> Clustering:
    """Cut `tree` into `k` clusters, number them by descending size, and fit their centers."""
    labels = cut_tree(tree, k)
    ranks = np.argsort(order_by_size(labels, np.bincount(labels, problem.rows.weights)))
    solution = Solution.from_labels(ranks[labels], problem.rows, problem.distance)
    return problem.build_result(k, solution, "hierarchical", settings, tree=tree)


def compute_tree_labels(
    k: int,
    rows: RaggedArray,
    distance: Distance,
    rng: np.random.Generator,
    linkage: str,
    threshold: float | None = None,
) -> Array:
    """The `Method.compute_labels` of `hierarchical`. A `threshold` takes precedence over `k`."""
    tree = build_tree(rows, distance, linkage, rows.weights)
    return cut_tree(tree, k if threshold is None else count_clusters(tree, threshold))


def _choose_threshold_distance(rows: RaggedArray, threshold: float) -> Distance:
    """Return a distance with interpretable units: edits, or the units of the data."""
    if rows.tokens is not None:
        return DamerauLevenshtein(normalized=threshold < 1)
    return Euclidean() if rows.kind == "points" else DTW()


def build_tree(rows: RaggedArray, distance: Distance, linkage: str, cases: Array) -> Array:
    """Return one row for each merge, lowest first: two nodes, their distance, and the leaf count.

    `cases` counts the respondents in each row. Only `"ward.D"` uses it, to weight them as R does.
    """
    matrix = compute_square_matrix(distance, rows)
    if linkage == "ward.D":
        # R's ward.D applies Ward's recurrence to the distances, and "ward" to their squares.
        merges = _find_merges(np.sqrt(matrix, out=matrix), rows.weights, cases, "ward")
        merges[:, 2] **= 2
    else:
        merges = _find_merges(matrix, rows.weights, rows.weights, linkage)
    return _to_linkage_matrix(merges, len(rows))


def count_clusters(tree: Array, threshold: float) -> int:
    """Return the number of clusters after all merges at a distance of at most `threshold`."""
    return 1 + int(np.count_nonzero(tree[:, 2] > threshold * (1 + _THRESHOLD_TOLERANCE)))


def cut_tree(tree: Array, k: int) -> Array:
    """Label the leaves before the last `k - 1` merges. Rows at distance 0 are never separated."""
    leaf_count = len(tree) + 1
    merge_count = leaf_count - min(k, count_clusters(tree, 0))
    roots = np.arange(leaf_count + merge_count)
    for step, (a, b) in reversed(list(enumerate(tree[:merge_count, :2].astype(int).tolist()))):
        roots[a] = roots[b] = roots[leaf_count + step]
    return np.unique(roots[:leaf_count], return_inverse=True)[1]


def _find_merges(matrix: Array, weights: Array, cases: Array, linkage: str) -> Array:
    """Return a row from each side of each merge, and its height, lowest first. Modifies matrix."""
    are_counts = are_integers(weights) and np.array_equal(weights, cases)
    if len(matrix) > 1 and are_counts and weights.sum() <= _MAX_SCIPY_ROWS:
        return _find_scipy_merges(matrix, weights, linkage)
    merges, sizes = np.empty((len(matrix) - 1, 3)), weights.copy()
    if linkage == "ward":
        _convert_to_ward(matrix, sizes, cases)
    for start in track_progress(range(0, len(merges), _MERGES_PER_CALL), "merging"):
        _run_chain(matrix, sizes, LINKAGES.index(linkage), merges[start : start + _MERGES_PER_CALL])
    if linkage == "ward":
        merges[:, 2] = np.sqrt(np.maximum(merges[:, 2], 0))
    return merges[np.argsort(merges[:, 2], kind="stable")]


def _find_scipy_merges(matrix: Array, weights: Array, linkage: str) -> Array:
    copies = np.repeat(np.arange(len(matrix)), weights.astype(np.int64))
    if len(copies) > len(matrix):
        matrix = matrix[np.ix_(copies, copies)]
    merges = hierarchy.linkage(squareform(matrix, checks=False), linkage)[:, :3]
    node_rows = copies.tolist()
    for node in merges[:, 0].astype(int).tolist():
        node_rows.append(node_rows[node])
    merges[:, :2] = np.array(node_rows)[merges[:, :2].astype(int)]
    return merges


def _to_linkage_matrix(merges: Array, leaf_count: int) -> Array:
    """Replace the rows in `merges` by nodes, and omit merges among the copies of one row."""
    # SciPy's DisjointSet takes three times as long, which adds 7% to a call of `hierarchical`.
    parents, sizes, tree = list(range(leaf_count)), [1] * leaf_count, []

    def find_root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for row, other, height in merges.tolist():
        a, b = sorted((find_root(int(row)), find_root(int(other))))
        if a != b:
            parents[a] = parents[b] = len(parents)
            parents.append(len(parents))
            sizes.append(sizes[a] + sizes[b])
            tree.append((a, b, height, sizes[-1]))
    return np.array(tree, np.float64).reshape(-1, 4)


@kernel
def _convert_to_ward(matrix: Array, sizes: Array, cases: Array) -> None:
    """Convert distances to squared Ward distances between the groups of each row's cases."""
    for a in range(len(sizes)):
        for b in range(len(sizes)):
            factor = (cases[a] * sizes[b] + cases[b] * sizes[a]) / (sizes[a] + sizes[b])
            matrix[a, b] = matrix[a, b] * matrix[a, b] * factor


@kernel
def _run_chain(matrix: Array, sizes: Array, linkage: int, merges: Array) -> None:
    """Fill `merges` by the nearest-neighbor chain algorithm, with Lance-Williams updates."""
    chain, depth = np.empty(len(sizes), np.int64), 0
    for merge in range(len(merges)):
        if depth == 0:
            chain[0], depth = np.argmax(sizes), 1
        while True:
            a = chain[depth - 1]
            b = previous = chain[depth - 2] if depth > 1 else -1
            height = matrix[a, b] if depth > 1 else np.inf
            for other in range(len(sizes)):
                if matrix[a, other] < height and sizes[other] > 0 and other != a:
                    b, height = other, matrix[a, other]
            if b == previous:
                break
            chain[depth], depth = b, depth + 1
        merges[merge, 0], merges[merge, 1], merges[merge, 2] = a, b, height
        depth -= 2
        size_a, size_b = sizes[a], sizes[b]
        sizes[a] = sizes[b] = 0.0
        for other in range(len(sizes)):
            size, to_a, to_b = sizes[other], matrix[a, other], matrix[b, other]
            if size > 0:
                if linkage == _WARD:
                    updated = (size_a + size) * to_a + (size_b + size) * to_b - size * height
                    updated /= size_a + size_b + size
                elif linkage == _AVERAGE:
                    updated = (size_a * to_a + size_b * to_b) / (size_a + size_b)
                elif linkage == _COMPLETE:
                    updated = max(to_a, to_b)
                else:
                    updated = min(to_a, to_b)
                # Rounding must not put a later merge below this one.
                matrix[b, other] = matrix[other, b] = max(updated, height)
        sizes[b] = size_a + size_b
