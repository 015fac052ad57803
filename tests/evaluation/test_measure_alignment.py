"""Permuting a labeled axis of an argument changes no measure."""

import numpy as np
import pandas as pd
import pytest
from generated import make_blobs, make_token_clusters, make_token_rows

import seqcluster as sc

ROW_COUNT = 30
IDS = [f"p{index}" for index in range(ROW_COUNT)]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def make_data(rng, kind="tokens"):
    rows = make_token_rows(rng, ROW_COUNT, 4, 4, alphabet=3)
    rows = rows if kind == "tokens" else rng.normal(size=(ROW_COUNT, 4))
    return sc.Sequences(rows, ids=IDS, weights=rng.integers(1, 4, ROW_COUNT))


def permute_rows(rng, data):
    """Encode the rows again in another order, which also changes their token codes."""
    permuted = data[rng.permutation(len(data))]
    return sc.Sequences(permuted.to_lists(), ids=permuted.ids, weights=permuted.weights)


def permute_matrix(rng, matrix):
    return matrix.iloc[rng.permutation(len(matrix)), rng.permutation(len(matrix))]


def make_labels(rng, group_count=3):
    return pd.Series(rng.permutation(ROW_COUNT) % group_count, IDS)


def assert_comparisons_equal(actual, expected):
    pd.testing.assert_frame_equal(actual.table, expected.table)
    pd.testing.assert_frame_equal(actual.to_frame(), expected.to_frame())


@pytest.mark.parametrize(
    "measure",
    [
        lambda data, by, weights: sc.silhouette(data, by, "lcs", weights=weights).tolist(),
        lambda data, by, weights: sc.discrepancy(data, by, "lcs", weights=weights, max_rows=20),
        lambda data, by, weights: sc.time_in_states(data, by).to_dict(),
        lambda data, by, weights: sc.time_in_states(sc.k_means(2, data, seed=0), by).to_dict(),
    ],
    ids=["silhouette", "discrepancy", "time_in_states", "time_in_states of a result"],
)
def test_labels_and_weights_are_aligned_by_id(rng, measure):
    data, labels = make_data(rng), make_labels(rng)
    weights = pd.Series(rng.uniform(0.5, 2, ROW_COUNT), IDS)
    expected = measure(data, labels.to_numpy(), weights.to_numpy())
    labels, weights = (series.sample(frac=1, random_state=rng) for series in (labels, weights))
    for by in (labels, labels.to_dict(), sc.from_labels(permute_rows(rng, data), labels)):
        assert measure(data, by, weights) == expected


def test_distance_matrix_is_aligned_by_id(rng):
    data, labels = make_data(rng, "numbers"), make_labels(rng)
    matrix = pd.DataFrame(sc.pairwise(data), IDS, IDS)
    permuted = permute_matrix(rng, matrix)
    expected = sc.silhouette(data, labels, "euclidean")
    assert sc.silhouette(data, labels, permuted) == pytest.approx(expected)
    widths = sc.silhouette(permuted, labels, "precomputed", weights=pd.Series(data.weights, IDS))
    assert pd.Series(widths, permuted.index)[IDS].tolist() == pytest.approx(expected)
    assert sc.discrepancy(data, labels, permuted) == sc.discrepancy(data, labels, matrix)
    for max_rows in (None, 20):
        assert_comparisons_equal(
            sc.compare(data, 2, {"matrix": permuted}, runs=2, max_rows=max_rows, seed=0),
            sc.compare(data, 2, {"matrix": matrix.to_numpy()}, runs=2, max_rows=max_rows, seed=0),
        )


@pytest.mark.parametrize("max_rows", [None, 10])
@pytest.mark.parametrize(
    ("kind", "distance"),
    [
        ("tokens", "levenshtein"),
        ("tokens", "optimal-matching:substitution=transitions"),
        ("tokens", "dynamic-hamming"),
        ("tokens", "ngrams"),
        ("numbers", "standardized"),
    ],
)
def test_quality_aligns_clusterings_by_id(rng, kind, distance, max_rows):
    data, labels = make_data(rng, kind), make_labels(rng, 4)
    first = sc.from_labels(data, make_labels(rng), distance)
    actual, expected = (
        sc.quality([first, sc.from_labels(rows, labels, distance)], max_rows=max_rows)
        for rows in (permute_rows(rng, data), data)
    )
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_quality_aligns_precomputed_matrices_by_id(rng):
    matrix, labels = pd.DataFrame(sc.pairwise(make_data(rng), "lcs"), IDS, IDS), make_labels(rng)
    matrices = (matrix, permute_matrix(rng, matrix))
    table = sc.quality([sc.from_labels(data, labels, "precomputed") for data in matrices])
    assert table.iloc[0].equals(table.iloc[1])


@pytest.mark.parametrize("difference", ["row", "weight", "row count", "distance"])
def test_quality_rejects_permuted_clusterings_that_differ(difference):
    rows, weights = {"a": "xx", "b": "xx", "c": "yy", "d": "yz"}, [1, 1, 1, 1]
    labels = {"a": 0, "b": 0, "c": 1, "d": 1, "e": 1}
    first = sc.from_labels(rows, labels, "hamming", weights=weights)
    rows, weights, distance = {
        "row": (rows | {"b": "xz"}, weights, "hamming"),  # `first` has a duplicate here
        "weight": (rows, [1, 1, 1, 2], "hamming"),
        "row count": (rows | {"e": "zz"}, [*weights, 1], "hamming"),
        "distance": (rows, weights, "levenshtein"),
    }[difference]
    second = sc.from_labels(dict(reversed(rows.items())), labels, distance, weights=weights)
    with pytest.raises(ValueError, match="differ in their rows, weights or distance"):
        sc.quality([first, second])


def test_channels_are_aligned_by_name(rng):
    series = rng.normal(size=(ROW_COUNT, 12, 3)) * [1, 5, 25]
    frames = [pd.DataFrame(row, columns=list("xyz")) for row in series]
    permuted = [frames[0], *(frame.iloc[:, rng.permutation(3)] for frame in frames[1:])]
    assert_comparisons_equal(
        sc.compare(permuted, 2, ["euclidean", "dtw"], runs=2, max_rows=20, seed=0),
        sc.compare(frames, 2, ["euclidean", "dtw"], runs=2, max_rows=20, seed=0),
    )
    labels, reordered = make_labels(rng).to_numpy(), [frame[list("zxy")] for frame in frames]
    table = sc.quality([sc.from_labels(data, labels, "dtw") for data in (frames, reordered)])
    assert table.iloc[0].equals(table.iloc[1])


@pytest.mark.parametrize("max_rows", [None, 20])
def test_compare_keeps_scaling_ids_and_attributes(rng, max_rows):
    points, groups = make_blobs(rng, [[0, 1000], [20, 1020]], ROW_COUNT // 2)
    data = sc.standardize(sc.Sequences(points, ids=IDS, attributes={"group": groups}))
    comparison = sc.compare(data, 2, ["euclidean", "dtw"], runs=2, max_rows=max_rows, seed=0)
    for name, result in comparison.clusterings.items():
        assert result.data.scaling == data.scaling
        assert result.data.attributes.equals(data.attributes.loc[result.data.ids])
        assert result.predict(points).tolist() == comparison.to_frame()[name].tolist()
    assert (comparison.agreement == 1).all(axis=None)


@pytest.mark.parametrize("is_declared", [False, True])
def test_compare_keeps_survey_weights_in_sample(rng, is_declared):
    rows, _, _ = make_token_clusters(rng, 2, 200)
    weights = rng.integers(2, 9, len(rows)).astype(float)
    if not is_declared:
        weights[0] = 0.5  # the only evidence of survey weights, which the sample omits
    data = sc.Sequences(rows, weights=weights, survey_weights=is_declared)
    sample = sc.compare(data, 2, ["lcs"], runs=2, max_rows=20, seed=0).clusterings["lcs"].data
    assert 0 not in sample.ids
    assert sample.has_survey_weights
    assert sample.weights.tolist() == weights[sample.ids].tolist()
