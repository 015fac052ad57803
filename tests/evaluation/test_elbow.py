import numpy as np
import pytest
from generated import make_blobs, make_number_rows, make_token_clusters, make_token_rows

import seqcluster as sc

CORNERS = [[0, 0], [10, 0], [0, 10], [10, 10]]


def test_costs_match_expected_values():
    result = sc.elbow([[0], [1], [10], [11], [20], [21]], ks=range(1, 7), seed=0)
    assert result.costs == pytest.approx([401.5, 101.5, 1.5, 1, 0.5, 0])
    assert result.explained == pytest.approx([1 - cost / 401.5 for cost in result.costs])
    assert result.k == 3
    assert "99.6%  <- elbow" in str(result)


@pytest.mark.parametrize(
    "distance",
    ["euclidean", "dtw", "msm", "damerau-levenshtein", lambda a, b: abs(sum(a) - sum(b))],
)
def test_cost_decreases_with_k(rng, distance):
    result = sc.elbow(make_number_rows(rng, 50, longest=5), distance, seed=0)
    assert result.ks == list(range(1, 16))
    assert (np.diff(result.costs) < 0).all()


def test_a_longer_range_keeps_the_costs_and_the_elbow(rng):
    points, _ = make_blobs(rng, CORNERS, 50)
    short, default, long = (sc.elbow(points, ks=range(1, last), seed=3) for last in (5, 16, 41))
    assert short.k == default.k == long.k == 4
    assert long.costs[:15] == default.costs
    assert long.costs[:4] == short.costs


def test_explained_is_relative_to_one_cluster_for_any_ks(rng):
    points, _ = make_blobs(rng, CORNERS, 50)
    full, subset = sc.elbow(points, seed=0), sc.elbow(points, ks=[8, 2, 6], seed=0)
    assert (subset.ks, subset.k) == ([2, 6, 8], None)
    assert subset.explained == [full.explained[k - 1] for k in subset.ks]


def test_finds_token_clusters_and_elbows_beyond_the_default_range(rng):
    assert sc.elbow(make_token_clusters(rng, 5, 25)[0], seed=0).k == 5
    points, _ = make_blobs(rng, 12 * np.mgrid[:4, :5].reshape(2, -1).T, 20)
    assert sc.elbow(points, ks=range(1, 30), seed=0).k == 20


def test_no_elbow_without_clusters(rng):
    point_sets = [rng.normal(size=(300, 2)), rng.random((300, 1)), rng.random((400, 2))]
    for rows in [*point_sets, make_token_rows(rng, 150, 15, 15)]:
        assert sc.elbow(rows, seed=0).k is None


@pytest.mark.parametrize("rows", [["abc"], ["abc"] * 5])
def test_one_distinct_row(rows):
    result = sc.elbow(rows)
    assert (result.k, result.costs, result.explained) == (None, [0] * 15, [0] * 15)


def test_costs_cover_all_rows_of_sampled_data(rng):
    points, _ = make_blobs(rng, CORNERS, 3000)
    result = sc.elbow(points, seed=0)
    assert result.k == 4
    assert (np.diff(result.costs) < 0).all()
    assert result.costs[3] == pytest.approx(sc.k_means(4, points, seed=0).cost, rel=0.01)


@pytest.mark.parametrize("ks", [5, [], [0, 1], [1.5]])
def test_invalid_ks_raise(ks):
    with pytest.raises(ValueError, match="ks must"):
        sc.elbow([[0], [1]], ks=ks)


def test_costs_keep_the_scale_of_survey_weights():
    rows, weights = [[0], [2], [10], [12]], [100.5] * 4
    assert sc.elbow(rows, "euclidean", ks=[2], weights=weights).costs == [pytest.approx(402)]
