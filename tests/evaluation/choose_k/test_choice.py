import pickle
import subprocess
import sys

import numpy as np
import pytest
from generated import is_same_partition, make_blobs, make_token_clusters
from sklearn.metrics import calinski_harabasz_score, silhouette_score

import seqcluster as sc
from seqcluster.data.sampling import sample_by_priority
from seqcluster.evaluation.choose_k.criteria import CRITERIA

TRIANGLE = [[0, 0], [9, 0], [4, 8]]
METHODS = ["k-means", "k-medoids", "hierarchical"]


def test_table_matches_reference_implementations(rng):
    points, _ = make_blobs(rng, TRIANGLE, 40)
    points = np.vstack([points, points[:30]])
    choice = sc.choose_k(points, seed=0)
    row = choice.table.set_index("k").loc[3]
    labels, matrix = choice.best.labels, sc.pairwise(points)
    members = [np.flatnonzero(labels == cluster) for cluster in range(3)]
    medoids = [rows[matrix[np.ix_(rows, rows)].sum(axis=1).argmin()] for rows in members]
    nearest, second, _ = np.sort(matrix[medoids], axis=0)
    assert row.cost == pytest.approx(choice.best.cost)
    assert row.explained == pytest.approx(1 - row.cost / (points.var(axis=0).sum() * len(points)))
    assert row.silhouette == pytest.approx(silhouette_score(points, labels))
    assert row.medoid_silhouette == pytest.approx(np.mean(1 - nearest / second))
    assert row.variance_ratio == pytest.approx(calinski_harabasz_score(points, labels))
    assert row.smallest_cluster == np.bincount(labels).min()
    assert choice.table.cost.is_monotonic_decreasing


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_criterion_selects_the_expected_k(rng, criterion):
    choice = sc.choose_k(make_blobs(rng, TRIANGLE, 40)[0], criterion=criterion, seed=0)
    table = choice.table
    expected = table.k[table.smallest_cluster >= 6].max() if criterion == "smallest_cluster" else 3
    assert choice.k == choice.best.k == expected
    for rows in (["abc"], ["abc"] * 4, ["abc", "xyz"], ["abc", "xyz", "xyz"]):
        assert sc.choose_k(rows, criterion=criterion).k <= len(set(rows))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_accepts_rows_a_matrix_and_a_function(rng, method):
    rows, labels, _ = make_token_clusters(rng, 3, 15)
    inputs = [(rows, None), (sc.pairwise(rows), "precomputed"), (rows, sc.Levenshtein().__call__)]
    for data, distance in inputs:
        best = sc.choose_k(data, distance, method=method, seed=0).best
        assert best.method == method
        assert is_same_partition(best.labels, labels)
    assert sc.choose_k(["abc"] * 3, method=method).k == 1


@pytest.mark.parametrize("linkage", ["ward", "average", "complete"])
def test_hierarchical_sweep_matches_direct_call(rng, linkage):
    points, _ = make_blobs(rng, TRIANGLE, 40, spread=1.3)
    choice = sc.choose_k(points, method="hierarchical", linkage=linkage, seed=0)
    direct = sc.hierarchical(choice.k, points, linkage=linkage)
    assert choice.k > 1
    assert choice.best.labels.tolist() == direct.labels.tolist()
    assert choice.best.tree.tolist() == direct.tree.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_sample_size_is_reported_and_every_row_is_labeled(rng, monkeypatch, method):
    monkeypatch.setattr("seqcluster.clustering.sample._MAX_ROWS_WITH_MEANS", 200)
    points, labels = make_blobs(rng, TRIANGLE, 400, spread=0.7)
    choice = sc.choose_k(points, method=method, seed=0)
    assert choice.sample_size == 200
    assert "sample of 200" in choice.reason
    assert is_same_partition(choice.best.labels, labels)
    assert choice.table.cost[2] == pytest.approx(choice.best.cost, rel=0.25)


def test_sweep_stops_early_only_without_max_clusters(rng):
    points, _ = make_blobs(rng, TRIANGLE, 150)
    default = sc.choose_k(points, seed=0)
    bounded = sc.choose_k(points, max_clusters=25, seed=0)
    assert (len(default.table), len(bounded.table), default.sample_size) == (10, 25, None)
    assert default.table[:6].equals(bounded.table[:6])


def test_reason_reports_a_better_k_above_max_clusters(rng):
    points, _ = make_blobs(rng, [[0, 0], [8, 0], [60, 0], [68, 0]], 40)
    limited = sc.choose_k(points, max_clusters=3, seed=0)
    assert limited.k == 2
    assert "edge of the range allowed, k=4" in limited.reason
    reason = sc.choose_k(points, seed=0).reason
    assert reason.startswith("k=4, because")
    assert "edge" not in reason


def test_settings_and_seed_reproduce_a_choice(rng):
    points = rng.random((80, 2))
    first = sc.choose_k(points, kmeans_iter=2, criterion="silhouette")
    repeated = sc.choose_k(points, seed=first.seed, **first.settings)
    assert str(repeated) == str(first)
    assert repeated.best.labels.tolist() == first.best.labels.tolist()


def test_zero_weight_rows_form_no_cluster(rng):
    points, labels = make_blobs(rng, TRIANGLE, 40)
    choice = sc.choose_k(points, weights=labels < 2, seed=0)
    assert (choice.k, len(choice.best.labels)) == (2, 120)


def test_function_is_called_once_per_pair(rng):
    points, calls = make_blobs(rng, [[0], [12]], 20)[0], []

    def compute_difference(a, b):
        calls.append(None)
        return abs(a[0] - b[0])

    assert sc.choose_k(points, compute_difference, seed=0).k == 2
    assert len(calls) == 40 * 39 // 2 + 1  # and one row against itself


@pytest.mark.parametrize(
    "options",
    [
        {"max_clusters": 0},
        {"kmeans_iter": 0},
        {"criterion": "gap"},
        {"method": "x"},
        {"linkage": 1},
    ],
)
def test_invalid_arguments_raise(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        sc.choose_k(["ab", "cd"], **options)


def test_choose_k_does_not_import_slow_libraries():
    script = (
        "import sys, seqcluster as sc; str(sc.choose_k(['abc', 'abd', 'xyz', 'xyw'] * 3));"
        "print(*{'matplotlib', 'scipy.cluster', 'scipy.spatial'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_priority_sample_preserves_total_weight_and_includes_the_largest(rng):
    weights = np.r_[5000, rng.integers(1, 5, 9999)].astype(float)
    indices, factors = sample_by_priority(weights, 1000, rng)
    assert (len(set(indices)), indices[0], factors[0]) == (1000, 0, 1)
    assert (weights[indices] * factors).sum() == pytest.approx(weights.sum(), rel=0.1)


def test_reason_suggests_another_k_if_one_cluster_is_selected(rng):
    choice = sc.choose_k(rng.random((300, 2)), seed=0)
    assert (choice.k, choice.evidence) == (1, "none")
    assert f"anyway, try k={choice.table.penalized_silhouette.idxmax() + 1}." in choice.reason


@pytest.mark.parametrize("method", METHODS)
def test_every_evaluated_k_gives_a_clustering_of_all_rows(rng, method):
    points, _ = make_blobs(rng, TRIANGLE, 30)
    choice = sc.choose_k(points, max_clusters=6, method=method, seed=0)
    assert choice.clustering(choice.k) is choice.best
    for k, cost in zip(choice.table.k, choice.table.cost, strict=True):
        result = choice.clustering(k)
        assert (len(result.centers), len(result.labels), result.method) == (k, 90, method)
        assert result.cost == pytest.approx(cost, rel=1e-3)
    with pytest.raises(ValueError, match="max_clusters=7"):
        choice.clustering(7)


def test_best_clustering_has_the_true_centers_and_exact_distances(rng):
    rows, labels, templates = make_token_clusters(rng, 4, 30)
    best = sc.choose_k(rows, "damerau-levenshtein", seed=0).best
    center_distances = sc.pairwise(rows, "damerau-levenshtein", best.centroids)
    assert sorted(best.centroids) == sorted(templates)
    assert is_same_partition(best.labels, labels)
    assert best.distances.tolist() == center_distances.min(axis=1).tolist()


def test_sample_size_increases_with_the_cluster_count(rng, monkeypatch):
    monkeypatch.setattr("seqcluster.clustering.sample._MAX_ROWS_WITH_MEANS", 200)
    points, _ = make_blobs(rng, 12 * np.mgrid[:4, :4].reshape(2, -1).T, 60)
    choice = sc.choose_k(points, seed=0)
    assert choice.k == 16
    assert 20 * 16 <= choice.sample_size < len(points)


def test_choice_is_pickled_without_its_matrix(rng):
    choice = sc.choose_k(make_blobs(rng, TRIANGLE, 200)[0], seed=0)
    pickled = pickle.dumps(choice)
    assert len(pickled) < 600 * 600
    assert pickle.loads(pickled).table.equals(choice.table)
