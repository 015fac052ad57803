"""k-means and its result."""

import copy
from collections import Counter
from itertools import product
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest
from generated import (
    is_same_partition,
    make_blobs,
    make_number_rows,
    make_token_clusters,
    make_token_rows,
)

import seqcluster as sc
from seqcluster.clustering import solution
from seqcluster.clustering.initialization import INITIALIZERS
from seqcluster.clustering.solution import Solution

BREAKFAST_PATH = Path(__file__).parents[2] / "data" / "sequences_str.csv"
CLASSIC_DISTANCES = [sc.euclidean_distance, sc.dtw_distance, sc.levenshtein_on_numbers]
EDIT_DISTANCES = [
    "levenshtein",
    "levenshtein:normalized=true",
    "damerau-levenshtein",
    "lcs",
    "optimal-matching:substitution=transitions",
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("distance", CLASSIC_DISTANCES)
@pytest.mark.parametrize("padded", [False, True])
def test_classic_workflow(distance, padded):
    data = sc.read_data(BREAKFAST_PATH)
    tokens = copy.deepcopy(data)
    to_code, to_token = sc.create_dicts(data)
    sc.convert_with_dictionary(data, to_code)
    width = sc.max_dim(data)
    for row in data if padded else []:
        row += [0] * (width - len(row))
    before = copy.deepcopy(data)

    clusters, centroids = result = sc.k_means(5, data, distance, seed=0)
    assert result.labels.tolist() == sc.k_means(5, tokens, distance, seed=0).labels.tolist()
    assert result.labels.tolist() == result.predict(data).tolist()
    assert [distance(row, centroids[i]) for row, i in zip(data, result.labels, strict=True)] == (
        result.distances.tolist()
    )
    for cluster in [*clusters, centroids]:
        sc.convert_with_dictionary(cluster, to_token)
    assert sorted(row for cluster in clusters for row in cluster) == sorted(tokens)
    assert data == before


def test_median_string_need_not_be_a_member():
    result = sc.k_means(1, ["xbc", "axc", "abx"])
    assert (result.centroids, result.cost) == (["abc"], 3)


@pytest.mark.parametrize("k", [1, 2, 3])
@pytest.mark.parametrize("distance", EDIT_DISTANCES)
def test_k_means_is_no_costlier_than_k_medoids(distance, k, rng):
    for seed in range(30):
        rows = make_token_rows(rng, rng.integers(k + 2, 10), 2, 7, alphabet=3)
        weights = rng.integers(1, 4, len(rows)) if seed % 2 else None
        k_means, k_medoids = (
            method(k, rows, distance, weights=weights, seed=seed)
            for method in (sc.k_means, sc.k_medoids)
        )
        assert k_means.cost <= k_medoids.cost + 1e-9, (rows, weights, seed)


def test_msm_center_is_no_costlier_than_the_medoid(rng):
    for seed in range(60):
        rows = make_number_rows(rng, rng.integers(3, 10), 2, 7)
        costs = [method(1, rows, "msm", seed=seed).cost for method in (sc.k_means, sc.k_medoids)]
        assert costs[0] <= costs[1] + 1e-9, (rows, seed)


def test_single_center_escapes_a_local_optimum_above_the_medoid():
    rows = ["bbaac", "baccb", "cb"]
    assert {sc.k_means(1, rows, "levenshtein", seed=seed).cost for seed in range(10)} == {6}


def test_modal_center_ends_where_padding_is_the_mode():
    rows = ["ab", "ac", "adx", "abyz", "abwz", "b", "b"]
    assert sc.k_means(1, rows, "euclidean").centroids == ["ab"]


def test_means_are_padded_and_weighted():
    data = sc.Sequences([[1, 2, 9], [4]], weights=[1, 2])
    assert sc.k_means(1, data, sc.Euclidean(pad=3)).centroids == [pytest.approx([3, 8 / 3, 5])]


def test_empty_cluster_is_relocated():
    result = sc.k_means(2, [[0, 0], [0, 1], [10, 10], [10, 11]], init=[[5, 5], [99, 99]])
    assert (result.cost, result.centroids) == (1.0, [[0, 0.5], [10, 10.5]])


def test_dtw_clusters_rows_of_any_lengths():
    result = sc.k_means(3, [[0, 0], [0, 0, 0, 0], [5, 5, 5], [5], [9] * 5], "dtw")
    assert is_same_partition(result.labels.tolist(), [0, 0, 1, 1, 2])
    assert (result.cost, result.predict([[9] * 7]).tolist()) == (0, [2])


def test_labels_match_centers_at_max_iter():
    rows = [[0], [1], [4], [10]]
    result = sc.k_means(2, rows, init=[[0], [1]], max_iter=1)
    assert (result.centroids, result.converged) == ([[0], [5]], False)
    assert result.labels.tolist() == result.predict(rows).tolist() == [0, 0, 1, 1]
    assert sc.k_means(2, rows, init=[[0], [1]]).converged


@pytest.mark.parametrize("init", ["k-means++", "forgy", "random-assignment"])
def test_surplus_clusters_are_empty_with_a_warning(init):
    with pytest.warns(UserWarning, match="only 2 distinct sequences; 1 cluster is empty"):
        clusters, centroids = sc.k_means(3, [["cup"]] * 3 + [["bowl"]] * 2, init=init)
    assert clusters == [[["cup"]] * 3, [["bowl"]] * 2, []]
    assert centroids == [["cup"], ["bowl"], []]
    with pytest.warns(UserWarning, match="distinguishes only 1 sequence"):
        assert sc.k_means(2, [[0.1], [0.1, 0.1]], "dtw", init=init).sizes.tolist() == [2, 0]


def test_random_init_leaves_clusters_empty(rng):
    points, _ = make_blobs(rng, [[0, 0], [10, 10]], 20, spread=0.01)
    counts = [
        np.count_nonzero(sc.k_means(6, points, init="random", seed=s).sizes) for s in range(20)
    ]
    assert Counter(counts).most_common(1)[0][0] == 2


@pytest.mark.parametrize("init", INITIALIZERS)
@pytest.mark.parametrize("distance", [*CLASSIC_DISTANCES, naive.compute_hamming])
@pytest.mark.parametrize("make_rows", [make_token_rows, make_number_rows])
def test_every_init_gives_a_consistent_result(init, distance, make_rows, rng):
    rows = make_rows(rng, 30, 2, 5) * 2
    result = sc.k_means(4, rows, distance, init=init, seed=3)
    assert result.labels.tolist() == result.predict(rows).tolist()
    assert result.labels[:30].tolist() == result.labels[30:].tolist()
    assert [len(cluster) for cluster in result.clusters] == sorted(result.sizes, reverse=True)
    assert result.converged


def test_explicit_init_matches_naive_lloyd(rng):
    points = rng.normal(size=(300, 3))
    centers = points[:7]
    for _ in range(100):
        labels = ((points[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)
        centers = np.array([points[labels == cluster].mean(axis=0) for cluster in range(7)])
    result = sc.k_means(7, points, init=points[:7])
    assert is_same_partition(result.labels.tolist(), labels.tolist())
    assert result.cost == pytest.approx(((points - centers[labels]) ** 2).sum())


def test_explicit_init_accepts_unseen_tokens():
    result = sc.k_means(2, ["aab", "aab", "ccd"], init=["aaz", "ccz"])
    assert (result.centroids, result.predict(["zab", "qcd"]).tolist()) == (["aab", "ccd"], [0, 1])


def test_incremental_assignment_equals_full_assignment(rng, monkeypatch):
    monkeypatch.setattr(solution, "_MIN_INCREMENTAL_SECONDS", 0)
    rows, distance = sc.Sequences(make_token_rows(rng, 200)), sc.DamerauLevenshtein()
    indices = np.arange(8)
    incremental = Solution.from_centers(rows.take(indices), rows, distance)
    for _ in range(20):
        moved = rng.random(8) < 0.25
        moved[rng.integers(8)] = True
        indices, order = np.where(moved, rng.integers(200, size=8), indices), rng.permutation(8)
        incremental = incremental.replace_centers(rows.take(indices), moved).select_clusters(order)
        indices = indices[order]
        expected = Solution.from_centers(rows.take(indices), rows, distance)
        assert (incremental.labels == expected.labels).all()
        assert (incremental.costs == expected.costs).all()
        assert (incremental.second_costs <= expected.second_costs).all()


@pytest.mark.parametrize("seed", range(5))
def test_each_of_many_blobs_gets_one_center(seed, rng):
    points, labels = make_blobs(rng, list(product(range(0, 70, 10), repeat=2)), 30)
    assert is_same_partition(sc.k_means(49, points, seed=seed).labels.tolist(), labels.tolist())


def test_coreset_keeps_a_small_distant_cluster(rng):
    points, labels = make_blobs(rng, [[0, 0], [20, 0], [5000, 5000]], [40_000, 40_000, 3])
    assert is_same_partition(sc.k_means(3, points, seed=0).labels.tolist(), labels.tolist())


def test_hartigan_moves_a_row_to_a_farther_mean():
    rows = [[0.0], [2.0], *[[3.1 + i / 1e4] for i in range(50)]]
    assert sc.k_means(2, rows, init=[[1], [3.1]]).sizes.tolist() == [50, 2]
    assert sc.k_means(2, rows, seed=0).sizes.tolist() == [51, 1]


@pytest.mark.parametrize("distance", ["damerau-levenshtein", "levenshtein", "lcs"])
@pytest.mark.parametrize(
    ("cluster_size", "alphabet"),
    [(150, 10), (150, 5000), pytest.param(2500, 10, marks=pytest.mark.slow)],
)
def test_generating_sequences_are_recovered(distance, cluster_size, alphabet, rng):
    rows, _, originals = make_token_clusters(rng, 3, cluster_size, rate=0.3, alphabet=alphabet)
    assert sorted(sc.k_means(3, rows, distance, seed=0).centroids) == sorted(originals)


@pytest.mark.parametrize("count", [40, pytest.param(700, marks=pytest.mark.slow)])
def test_function_receives_original_rows_and_each_pair_once(count, rng):
    rows, call_counts = (
        [tuple(row) for row in rng.integers(99, size=(count, 3)).tolist()],
        Counter(),
    )

    def compute_manhattan(x, y):
        assert (type(x), type(x[0])) == (tuple, int)
        call_counts[frozenset((x, y))] += 1
        return sum(abs(a - b) for a, b in zip(x, y, strict=True))

    clusters, centroids = sc.k_means(3, rows, compute_manhattan, seed=0, progress=False)
    assert max(call_counts.values()) == 1
    for cluster, centroid in zip(clusters, centroids, strict=True):
        totals = naive.compute_matrix(compute_manhattan, cluster).sum(axis=1)
        assert totals[cluster.index(centroid)] == totals.min()


def test_weights_equal_repeats_and_zero_weights_are_only_assigned(rng):
    rows, counts = make_number_rows(rng, 30, 4, 4), rng.integers(4, size=30)
    weighted = sc.k_means(3, sc.Sequences(rows, weights=counts), seed=0)
    repeated = sc.k_means(3, np.repeat(rows, counts, axis=0), seed=0)
    assert weighted.labels.repeat(counts).tolist() == repeated.labels.tolist()
    assert weighted.labels.tolist() == weighted.predict(rows).tolist()
    assert weighted.cost == pytest.approx(repeated.cost)


@pytest.mark.slow
def test_seeded_result_is_independent_of_worker_count(rng):
    square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    series, tokens = make_number_rows(rng, 300, 40, 60), make_token_rows(rng, 2500, 20, 40)
    for data in (square, series, tokens, rng.normal(size=(30_000, 20))):
        first, *others = (sc.k_means(2, data, seed=5, workers=count) for count in (1, 2, 7))
        for other in others:
            assert (other.labels == first.labels).all()
            assert (other.distances == first.distances).all()


def test_generated_seed_is_recorded(rng):
    points = rng.random((100, 2))
    first = sc.k_means(9, points, init="random")
    assert (sc.k_means(9, points, init="random", seed=first.seed).labels == first.labels).all()


def test_to_frame_joins_with_the_input_table():
    table = pd.DataFrame({"a": [0.5, 9.5, 1.5], "b": [0.5, 9.5, 0.5]}, ["x", "y", "z"])
    joined = table.join(sc.k_means(2, table).to_frame())
    assert joined[["cluster", "distance"]].values.tolist() == [[0, 0.5], [1, 0], [0, 0.5]]


def test_predict_matches_columns_by_name(tmp_path):
    ages = [50.5, 51, 52, 50, 51, 53, 52, 50, 51, 52]
    table = pd.DataFrame({"visits": [*range(1, 11), 50, 52, 50], "age": [*ages, 1.5, 2, 1]})
    sc.k_means(2, table, seed=0).save(tmp_path / "result.json")
    result = sc.load(tmp_path / "result.json")
    assert result.predict(table.head(10)).tolist() == [0] * 10  # alone, "visits" looks like an id
    for variant in (
        table[["age", "visits"]],
        table.assign(more=99.5),
        table.set_axis([0, 1], axis=1),
    ):
        assert result.predict(variant).tolist() == [0] * 10 + [1] * 3
    with pytest.raises(ValueError, match='lack "visits"'):
        result.predict(table[["age"]])


def test_predict_rejects_a_flat_list_of_tokens():
    with pytest.raises(ValueError, match=r"Pass a list of rows: \[row\]"):
        sc.k_means(1, [["bowl", "milk"]]).predict(["bowl", "milk"])


def test_codes_match_whether_text_or_numbers():
    result = sc.k_means(2, [["1", "1"], ["1", "1"], ["2", "2"]])
    for kind in (int, float):
        assert result.predict(np.array([[2, 2], [1, 1]], kind)).tolist() == [1, 0]


def test_str_deduplicates_sorts_and_truncates_rows():
    rows = [["cup", "tea"]] * 13 + [["cup", "tea", f"x{i}"] for i in range(12)] + [["a,\nb"] * 9]
    result = sc.k_means(2, rows[::-1], seed=0)
    lines = [" ".join(line.split()) for line in str(result).splitlines()]
    assert lines[2] == "Cluster 0: 25 sequences (96%)"
    center = lines.index("center cup, tea")
    assert lines[center + 1 : center + 3] == ["0 x13 cup, tea", "1 cup, tea, x11"]
    assert "... and 3 more" in lines
    assert "center " + ", ".join([r"'a,\nb'"] * 9) in lines
    assert "to_text(max_rows=None)" in lines[-1]
    assert all(f"x{i}\n" in result.to_text(max_rows=None) for i in range(12))


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (0, {}, "k must be a whole number, 1 or more; got 0"),
        (2.5, {}, "got 2.5"),
        (2, {"init": "kmeans"}, "init must be one of 'k-means\\+\\+'"),
        (2, {"init": [[0]]}, "init holds 1 centers, and k is 2"),
        (1, {"init": [[np.nan]]}, "init: row 0, position 0"),
        (2, {"seed": -1}, "seed must be"),
        (2, {"workers": 0}, "workers must be"),
        (2, {"data": []}, "no rows"),
    ],
)
def test_invalid_arguments_are_named(k, options, message):
    with pytest.raises(ValueError, match=message):
        sc.k_means(k, **{"data": [[0], [1]], **options})


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, np.float32])
@pytest.mark.parametrize("shape", [(3,), (4, 2)])
def test_assign_is_equal_for_arrays_and_lists(convert, shape, rng, monkeypatch):
    monkeypatch.setattr("seqcluster.distances.assignment._TABLE_VALUES", 1)
    model = sc.k_means(4, rng.normal(size=(50, *shape)), "euclidean", seed=0)
    table = convert(rng.normal(size=(2500, *shape)))
    assert np.array_equal(model.assign(table), model.assign(table.tolist()))
    assert len(model.predict(table[:0])) == 0


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e200, 1e100])
def test_predict_locates_an_invalid_number_in_an_array(value, rng):
    model = sc.k_means(2, rng.normal(size=(20, 3)), "euclidean", seed=0)
    table = rng.normal(size=(100, 3))
    table[77, 1] = value
    with pytest.raises(ValueError, match="row 77, position 1"):
        model.predict(table)
