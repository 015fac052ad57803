import numpy as np
import pytest
from generated import make_blobs, make_token_clusters, make_token_rows

import seqcluster as sc


def test_counts_report_the_mode_and_run_count():
    counts = sc.ClusterCounts([7, 69, 21, 2, 1], "random", 0)
    assert (counts.k, counts.runs) == (2, 100)
    assert "2 clusters in 69 of 100 runs" in repr(counts)
    assert "larger k" in str(sc.ClusterCounts([1, 9], "separate", 0))


def test_separate_method_is_correct_where_random_overcounts(rng):
    points, _ = make_blobs(rng, [[0, 0], [8, 0], [3, 8]], 60)
    counts = sc.cluster_counter(10, points, runs=20, seed=0)
    assert len(counts.counts) == 10
    assert counts.counts[2] >= 18
    assert sc.cluster_counter(10, points, runs=20, method="random", seed=0).k > 3


def test_random_method_matches_k_means_with_random_init(rng):
    points, _ = make_blobs(rng, [[0, 0], [8, 0], [3, 8]], 20, spread=0.01)
    expected = [len(sc.k_means(10, points, init="random", seed=seed).centers) for seed in range(60)]
    counts = sc.cluster_counter(10, points, runs=60, method="random", seed=0)
    assert counts.k == np.bincount(expected).argmax() == 3


@pytest.mark.parametrize("k", [1, 2, 6])
def test_finds_generated_token_clusters(rng, k):
    assert (
        sc.cluster_counter(10, make_token_clusters(rng, k, 30, rate=0.3)[0], runs=10, seed=0).k == k
    )


def test_random_strings_are_one_cluster(rng):
    assert sc.cluster_counter(8, make_token_rows(rng, 150, 10, 20), runs=10, seed=0).k == 1


def test_counts_vary_when_k_is_ambiguous(rng):
    points, _ = make_blobs(rng, [[0], [4]], 70)
    assert min(sc.cluster_counter(6, points, runs=40, seed=0).counts[:2]) >= 4


def test_function_is_called_once_per_pair_across_runs(rng):
    points, calls = make_blobs(rng, [[0], [12]], 20)[0], []

    def compute_difference(a, b):
        calls.append(None)
        return abs(a[0] - b[0])

    assert sc.cluster_counter(5, points, compute_difference, runs=20, seed=0).k == 2
    assert len(calls) == 40 * 39 // 2 + 1  # and one row against itself


def test_many_rows_and_uneven_weights(rng):
    points, _ = make_blobs(rng, [[0, 0], [8, 0], [3, 8]], 2000)
    weights = rng.lognormal(size=len(points))
    assert sc.cluster_counter(8, points, weights=weights, runs=5, seed=0).k == 3


@pytest.mark.parametrize("method", ["separate", "random"])
@pytest.mark.parametrize("rows", [["abc"], ["abc"] * 5])
def test_one_distinct_row(rows, method):
    assert sc.cluster_counter(3, rows, runs=9, method=method).counts == [9, 0, 0]


def test_generated_seed_is_recorded(rng):
    points = rng.random((40, 2))
    first = sc.cluster_counter(9, points, runs=30, method="random")
    assert sc.cluster_counter(9, points, runs=30, method="random", seed=first.seed) == first


@pytest.mark.parametrize("options", [{"runs": 0}, {"method": "guess"}])
def test_invalid_arguments_raise(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sc.cluster_counter(3, ["ab", "cd"], **options)
