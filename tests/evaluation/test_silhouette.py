from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from generated import make_blobs, make_number_rows, make_token_clusters
from sklearn.metrics import silhouette_samples

import seqcluster as sc


def test_silhouette_matches_expected_values():
    assert sc.silhouette([[0], [1], [10]], [0, 0, 1]) == pytest.approx([0.9, 8 / 9, 0])


@pytest.mark.parametrize("distance", ["euclidean", "dtw", "msm", "damerau-levenshtein", "lcs"])
def test_silhouette_equals_scikit_learn_with_duplicates_across_clusters(rng, distance):
    rows = make_number_rows(rng, 400, longest=4)
    rows += rows[:100]
    labels = rng.integers(5, size=len(rows))
    labels[0] = 9
    expected = silhouette_samples(sc.pairwise(rows, distance), labels, metric="precomputed")
    assert sc.silhouette(rows, labels, distance) == pytest.approx(expected)


def test_precomputed_matrix_function_and_named_labels_agree(rng):
    points, labels = make_blobs(rng, [[0, 0], [3, 0], [0, 3]], 15)
    expected = silhouette_samples(points, labels)
    names = np.array(["a", None, 2], object)[labels]
    assert sc.silhouette(sc.pairwise(points), labels, "precomputed") == pytest.approx(expected)
    assert sc.silhouette(points, names, lambda a, b: np.hypot(*(a - b))) == pytest.approx(expected)


def test_frequency_weights_equal_repeated_rows(rng):
    points, labels = make_blobs(rng, [[0], [3]], 10)
    weights = rng.integers(1, 4, 20)
    expected = silhouette_samples(points.repeat(weights, axis=0), labels.repeat(weights))
    assert sc.silhouette(points, labels, weights=weights).repeat(weights) == pytest.approx(expected)


def test_uniform_survey_weights_and_zero_weight_rows_have_no_effect(rng):
    points, labels = make_blobs(rng, [[0], [3]], 10)
    weights = np.r_[np.full(19, 0.05), 0]
    widths = sc.silhouette(points, np.r_[labels[:19], 7], weights=weights)
    assert widths == pytest.approx([*silhouette_samples(points[:19], labels[:19]), 0])


@pytest.mark.parametrize(
    ("rows", "labels"),
    [(["ab"] * 4, [0, 0, 1, 1]), (["ab"], [0]), (["ab", "cd", "ef"], [0, 0, 0])],
)
def test_silhouette_is_zero_where_undefined(rows, labels):
    assert sc.silhouette(rows, labels).tolist() == [0] * len(rows)


def test_labels_of_wrong_length_are_rejected():
    with pytest.raises(ValueError, match="each of the 3 rows"):
        sc.silhouette([[0], [1], [2]], [0, 1])


def test_sampled_silhouette_uses_all_rows_of_small_data(rng):
    rows, _, _ = make_token_clusters(rng, 3, 20)
    result = sc.k_means(3, rows, seed=0)
    indices, values = sc.sampled_silhouette(result)
    assert indices.tolist() == list(range(60))
    assert values.tolist() == sc.silhouette(rows, result.labels).tolist()


def test_sampled_silhouette_keeps_small_cluster_and_approximates_widths(rng):
    points = np.vstack([make_blobs(rng, [[0, 0], [5, 0]], 1500)[0], rng.normal(90, 1, (4, 2))])
    result = sc.k_means(3, points, seed=0)
    indices, values = sc.sampled_silhouette(result, max_rows=400)
    assert len(indices) <= 410
    assert np.count_nonzero(result.labels[indices] == 2) == 4
    assert values == pytest.approx(sc.silhouette(points, result.labels)[indices], abs=0.1)


@pytest.mark.slow
def test_results_are_independent_of_workers_and_executor(rng, monkeypatch):
    """The functions share one process pool, because it is slow to start."""
    monkeypatch.setattr("seqcluster.compute.parallel._MIN_EXECUTOR_SECONDS", 0)
    monkeypatch.setattr("seqcluster.compute.parallel._MIN_THREAD_SECONDS", 0)
    points, labels = make_blobs(rng, [[0, 0], [4, 0], [0, 4]], 120)

    def compute_results(**options):
        choice = sc.choose_k(points, max_clusters=5, seed=1, **options)
        return (
            sc.silhouette(points, labels, **options).tolist(),
            str(choice),
            choice.best.labels.tolist(),
            sc.elbow(points, seed=1, **options).costs,
            sc.cluster_counter(6, points, runs=6, seed=1, **options).counts,
            sc.stability(choice.best, runs=4, seed=1, **options).to_dict(),
        )

    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert (
            compute_results(workers=1)
            == compute_results(workers=3)
            == compute_results(executor=executor)
        )
