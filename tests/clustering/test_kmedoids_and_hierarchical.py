"""k-medoids and hierarchical clustering."""

from itertools import product

import naive
import numpy as np
import pytest
from generated import is_same_partition, make_blobs, make_token_rows
from scipy.cluster import hierarchy

import seqcluster as sc
from seqcluster import limits


@pytest.mark.parametrize(("count", "k"), [(5, 1), (31, 2), (33, 5), (100, 12)])
def test_no_single_swap_improves_the_medoids(count, k, rng):
    matrix, weights = sc.pairwise(rng.normal(size=(count, 3))), rng.uniform(0.1, 9, count)
    result = sc.k_medoids(k, matrix, "precomputed", weights=weights, seed=0)
    medoids = [row for (row,) in result.centroids]
    assert result.cost == pytest.approx(matrix[medoids].min(axis=0) @ weights)
    assert result.labels.tolist() == result.predict(matrix).tolist()
    for index, candidate in product(range(k), range(count)):
        swapped = [*medoids[:index], candidate, *medoids[index + 1 :]]
        assert matrix[swapped].min(axis=0) @ weights >= result.cost - 1e-9


@pytest.mark.parametrize("distance", ["damerau-levenshtein", "dtw", naive.compute_hamming])
def test_medoids_are_rows(distance, rng):
    rows = make_token_rows(rng, 80)
    result = sc.k_medoids(4, rows, distance, seed=0)
    assert all(centroid in rows for centroid in result.centroids)
    assert result.labels.tolist() == result.predict(rows).tolist()


def test_medoids_are_sampled_where_the_matrix_would_not_fit(rng, monkeypatch):
    points, labels = make_blobs(rng, [[0, 0], [20, 0], [0, 20]], 400)
    exact = sc.k_medoids(3, points, seed=0)
    monkeypatch.setattr(limits, "MATRIX_BYTES", 8 * 200**2)
    sampled = sc.k_medoids(3, points, seed=0)
    assert is_same_partition(sampled.labels.tolist(), labels.tolist())
    assert all((points == centroid).all(axis=1).any() for centroid in sampled.centroids)
    assert sampled.cost == pytest.approx(exact.cost, rel=0.005)


@pytest.mark.parametrize("method", [sc.k_medoids, sc.hierarchical])
def test_rows_at_distance_zero_share_a_cluster(method):
    with pytest.warns(UserWarning, match="1 cluster is empty"):
        assert method(3, [[1], [1, 1], [5], [1]], "dtw").labels.tolist() == [0, 0, 1, 0]
    assert method(1, [["a"]]).centroids == [["a"]]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 2], [1, 0, 2]], "must be square"),
        ([[0, np.nan], [np.nan, 0]], r"nan at \[0, 1\]"),
        ([[0, -1], [-1, 0]], r"-1 at \[0, 1\]"),
        ([[0, 1], [2, 0]], "must be symmetric"),
        ([[1, 0.5], [0.5, 1]], "not similarities"),
    ],
)
def test_invalid_matrices_raise(matrix, message):
    with pytest.raises(ValueError, match=message):
        sc.k_medoids(1, matrix, "precomputed")


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("max_scipy_rows", [0, 5000])
def test_tree_matches_scipy_on_repeated_rows(linkage, max_scipy_rows, rng, monkeypatch):
    monkeypatch.setattr("seqcluster.clustering.hierarchical._MAX_SCIPY_ROWS", max_scipy_rows)
    points, copies = rng.normal(size=(300, 2)), rng.integers(1, 6, 300)
    repeated = points.repeat(copies, axis=0)
    expected = hierarchy.linkage(repeated, linkage)
    for k in (1, 2, 7):
        result = sc.hierarchical(k, repeated, linkage=linkage)
        labels = hierarchy.fcluster(expected, k, "maxclust")
        assert is_same_partition(result.labels.tolist(), labels.tolist())
        weighted = sc.hierarchical(k, points, linkage=linkage, weights=copies)
        assert weighted.labels.repeat(copies).tolist() == result.labels.tolist()
    np.testing.assert_allclose(result.tree[:, 2], expected[-299:, 2])
    assert hierarchy.is_valid_linkage(result.tree)
    np.testing.assert_allclose(result.centroids[0], repeated[result.labels == 0].mean(axis=0))


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single"])
@pytest.mark.parametrize("weight", [1, 0.5])
def test_ties_still_give_k_clusters(linkage, weight, rng):
    rows = make_token_rows(rng, 90, 2, 4)
    result = sc.hierarchical(6, rows, linkage=linkage, weights=np.full(90, weight))
    assert result.sizes.all()
    assert result.sizes.tolist() == sorted(result.sizes, reverse=True)
    centers = [result.centroids[label] for label in result.labels]
    assert result.distances.tolist() == list(
        map(naive.compute_damerau, rows, centers, strict=False)
    )
