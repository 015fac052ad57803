from copy import replace

import numpy as np
import pytest
from generated import make_blobs, make_token_clusters, make_token_rows

import seqcluster as sc


@pytest.mark.parametrize("method", [sc.k_means, sc.k_medoids, sc.hierarchical])
def test_true_cluster_is_recovered_and_arbitrary_split_is_not(rng, method):
    points = np.vstack([rng.normal(size=(120, 6)), rng.normal(30, 0.2, (15, 6))])
    result = method(3, points, **({} if method is sc.hierarchical else {"seed": 0}))
    table = sc.stability(result, runs=12, seed=0)
    assert table.index.name == "cluster"
    assert table["size"].tolist() == result.sizes.tolist()
    assert table.loc[result.labels[-1]].tolist() == [15, 1, 1, 0]
    assert (table.jaccard.drop(result.labels[-1]) < 0.8).all()
    assert table.attrs == {"runs": 12, "seed": 0, "sample_size": None}


def test_tokens_and_precomputed_matrix(rng):
    rows, _, _ = make_token_clusters(rng, 3, 15)
    for result in sc.k_means(3, rows, seed=0), sc.k_medoids(3, sc.pairwise(rows), "precomputed"):
        assert sc.stability(result, runs=5, seed=0).jaccard.tolist() == [1, 1, 1]


def test_function_is_called_once_per_pair(rng):
    points, calls = make_blobs(rng, [[0], [12]], 15)[0], []

    def compute_difference(a, b):
        calls.append(frozenset((a[0], b[0])))
        return abs(a[0] - b[0])

    result = sc.k_means(2, points, compute_difference, seed=0)
    calls.clear()
    assert sc.stability(result, seed=0).jaccard.tolist() == [1, 1]
    assert len(calls) == len(set(calls))


def test_many_rows_are_sampled_without_losing_a_small_cluster(rng):
    points = np.vstack([make_blobs(rng, [[0, 0], [20, 0]], 15_000)[0], rng.normal(900, 1, (12, 2))])
    table = sc.stability(sc.k_means(3, points, seed=0), runs=5, seed=0)
    assert table.attrs["sample_size"] <= 2000
    assert table.jaccard.tolist() == [1, 1, 1]


def test_weights_equal_repeated_rows():
    rows, weights = [[0], [1], [10], [11], [50]], [30, 20, 4, 5, 0]
    weighted = sc.k_means(2, sc.Sequences(rows, weights=weights), seed=0)
    repeated = sc.k_means(2, np.repeat(rows, weights, axis=0), seed=0)
    assert sc.stability(weighted, seed=0).equals(sc.stability(repeated, seed=0))


def test_empty_clusters_have_no_row():
    with pytest.warns(UserWarning, match="empty"):
        result = sc.k_means(3, ["abc"] * 4, seed=0)
    assert sc.stability(result).jaccard.tolist() == [1]


def test_accepts_a_choice_and_rejects_rows(rng):
    rows = make_token_rows(rng, 30)
    choice = sc.choose_k(rows, seed=0)
    assert sc.stability(choice, seed=0).equals(sc.stability(choice.best, seed=0))
    assert sc.time_in_states(choice).equals(sc.time_in_states(rows, by=choice.best))
    assert sc.time_in_states(rows, by=choice).equals(sc.time_in_states(choice.best))
    with pytest.raises(TypeError, match="takes a Clustering"):
        sc.stability(rows)


def test_cases_are_resampled_rather_than_distinct_rows(rng):
    rows = [row for row in make_token_rows(rng, 12, 3, 6) for _ in range(30)]
    integer, fractional = (
        sc.stability(sc.k_means(3, rows, weights=np.full(360, weight), seed=0), seed=0)["jaccard"]
        for weight in (1, 1.0001)
    )
    np.testing.assert_allclose(integer, fractional, atol=0.05)


@pytest.mark.slow
def test_outlier_is_recovered_only_when_drawn(rng):
    points = np.vstack([rng.normal(size=(60, 2)), [[90, 90]]])
    table = sc.stability(sc.k_means(2, points, seed=0), runs=200, seed=0)
    assert table["jaccard"][1] == pytest.approx(1 - 1 / np.e, abs=0.08)


def test_survey_weights_are_scale_invariant_and_counts_are_copies(rng):
    points, weights = rng.normal(size=(60, 4)), rng.integers(1, 4, 60)

    def compute_jaccard(weights, **options):
        result = sc.k_means(3, sc.Sequences(points, weights=weights, **options), seed=0)
        return sc.stability(result, seed=0).jaccard

    survey = compute_jaccard(weights * 0.37)
    np.testing.assert_allclose(compute_jaccard(weights * 1000, survey_weights=True), survey)
    assert compute_jaccard(weights * 1000).mean() > survey.mean() + 0.1


def test_stability_keeps_threshold(rng, tmp_path):
    words = ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 20)) for _ in range(90)]
    variants = [word[:i] + "#" + word[i + 1 :] for word in words[:10] for i in range(8)]
    result = sc.hierarchical(None, variants + words[10:], threshold=0.2)
    table = sc.stability(result, seed=0)
    assert table["size"].tolist() == [8] * 10 + [1] * 80
    assert table.jaccard[:10].min() > 0.85
    result.save(tmp_path / "result.json")
    assert sc.stability(sc.load(tmp_path / "result.json"), seed=0).equals(table)


def test_threshold_may_give_more_clusters_than_the_result_has():
    # A resample that omits rows of the chain breaks it under single linkage.
    rows = [[x] for x in range(30)] + [[100]] * 20
    result = sc.hierarchical(None, rows, linkage="single", threshold=1)
    chain_score, duplicate_score = sc.stability(result, seed=0).jaccard
    assert chain_score < 0.5
    assert duplicate_score == 1


def test_random_init_is_replayed_without_relocation(rng):
    # Random centers seldom reach all nine blobs, so a run that recovers them all is not "random".
    points, _ = make_blobs(rng, 20 * np.mgrid[:3, :3].reshape(2, -1).T, 15, spread=0.1)
    result = sc.k_means(9, points, seed=0)
    assert sc.stability(result, seed=0).jaccard.min() == 1
    result = replace(result, settings=result.settings | {"init": "random"})
    assert sc.stability(result, seed=0).jaccard.mean() < 0.9


def test_random_init_is_replayed_with_the_requested_k(rng):
    points, _ = make_blobs(rng, [[0, 0], [20, 0], [0, 20], [20, 20]], 15, spread=0.01)
    result = sc.k_means(30, points, init="random", seed=0)
    assert len(result.centers) == 4
    assert sc.stability(result, seed=0).jaccard.min() > 0.9
