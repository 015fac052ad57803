"""Permuting a labeled axis of the input changes no result."""

import io

import numpy as np
import pandas as pd
import pytest

import seqcluster as sc

CHANNELS = ["x", "y", "z"]
IDS = [f"case{index}" for index in range(12)]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def permute_labels(rng, labels):
    """Return a permutation other than the identity."""
    order = rng.permutation(len(labels))
    return [labels[index] for index in np.roll(order, int((np.diff(order) > 0).all()))]


def make_long_table(rng, tokens=False):
    values = rng.choice(list("abc"), (72, 3)) if tokens else rng.normal([0, 5, 50], size=(72, 3))
    return pd.DataFrame(values, columns=CHANNELS).assign(id=np.repeat(IDS, 6), t=[*range(6)] * 12)


def read_channels(table, channels):
    return sc.read_events(table, case="id", time="t", event=channels)


def assert_same_assignment(result, rows):
    labels, distances = result.assign(rows)
    assert labels.tolist() == result.labels.tolist()
    np.testing.assert_allclose(distances, result.distances, atol=1e-6)


def save_and_load(result, directory, **options):
    result.save(directory / "result.json", **options)
    return sc.load(directory / "result.json")


@pytest.mark.parametrize("distance", ["dtw", "euclidean", "shape", "hamming", "lcs"])
def test_predict_matches_channels_by_name(distance, rng, tmp_path):
    table = make_long_table(rng, tokens=distance in ("hamming", "lcs"))
    data, permuted = (
        read_channels(table, CHANNELS),
        read_channels(table, permute_labels(rng, CHANNELS)),
    )
    result = sc.k_means(3, data, distance, seed=0)
    assert_same_assignment(result, permuted)
    model = save_and_load(result, tmp_path, include_rows=False)
    assert model.predict(permuted).tolist() == result.labels.tolist()
    np.testing.assert_allclose(sc.pairwise(data, distance, permuted).diagonal(), 0, atol=1e-6)


def test_scaling_follows_its_channel(rng):
    table = make_long_table(rng)
    result = sc.k_means(3, sc.standardize(read_channels(table, CHANNELS)), "dtw", seed=0)
    assert_same_assignment(result, read_channels(table, permute_labels(rng, CHANNELS)))


def test_extra_channels_are_ignored_and_absent_ones_rejected(rng):
    table = make_long_table(rng)
    result = sc.k_means(3, read_channels(table, ["y", "x"]), "dtw", seed=0)
    assert_same_assignment(result, read_channels(table, CHANNELS))
    with pytest.raises(ValueError, match="channels of the new rows lack 'y'"):
        result.predict(read_channels(table, ["x", "z"]))


def test_rows_that_are_frames_are_matched_by_column(rng):
    frames = [frame[CHANNELS] for _, frame in make_long_table(rng).groupby("id")]
    permuted = [frame[permute_labels(rng, CHANNELS)] for frame in frames]
    np.testing.assert_allclose(sc.pairwise(permuted, "dtw"), sc.pairwise(frames, "dtw"), rtol=1e-6)
    assert_same_assignment(sc.k_means(3, frames, "dtw", seed=0), permuted)
    with pytest.raises(ValueError, match="columns of row 1 lack 'z'"):
        sc.pairwise([frames[0], frames[1].rename(columns={"z": "w"})], "dtw")


def test_points_are_matched_by_column(rng):
    table = make_long_table(rng)[CHANNELS]
    permuted = table[permute_labels(rng, CHANNELS)]
    series = [row[permute_labels(rng, CHANNELS)] for _, row in table.iterrows()]
    for data in (table, series):
        result = sc.k_means(3, data, "euclidean", seed=0)
        for rows in (permuted, sc.read_sequences(permuted), series):
            assert_same_assignment(result, rows)


def make_labeled_matrix(rng):
    rows = pd.Series([rng.normal(size=5) for _ in IDS], IDS)
    return rows, pd.DataFrame(sc.pairwise(rows, "dtw"), IDS, IDS)


def test_matrix_beside_rows_is_matched_by_id(rng):
    rows, matrix = make_labeled_matrix(rng)
    permuted = matrix.loc[permute_labels(rng, IDS), permute_labels(rng, IDS)]
    np.testing.assert_array_equal(sc.pairwise(rows, permuted), matrix)
    np.testing.assert_array_equal(sc.pairwise(rows[3:], permuted), matrix.iloc[3:, 3:])
    with pytest.raises(ValueError, match="rows of the matrix lack 'case0'"):
        sc.pairwise(rows, matrix.rename(index={"case0": "other"}, columns={"case0": "other"}))


def test_unlabeled_matrix_is_matched_by_position(rng):
    rows, matrix = make_labeled_matrix(rng)
    rows.index = rng.permutation(len(rows))
    np.testing.assert_array_equal(sc.pairwise(rows, pd.DataFrame(matrix.to_numpy())), matrix)


def test_precomputed_columns_are_matched_by_id(rng, tmp_path):
    _, matrix = make_labeled_matrix(rng)
    permuted = matrix[permute_labels(rng, IDS)]
    from_file = sc.read_sequences(io.StringIO(permuted.to_csv()), kind="points")
    result = sc.k_medoids(3, matrix, "precomputed", seed=0)
    model = save_and_load(result, tmp_path, include_rows=False)
    for data in (permuted, from_file):
        np.testing.assert_allclose(sc.pairwise(data, "precomputed"), matrix)
        assert_same_assignment(result, data)
        assert model.predict(data).tolist() == result.labels.tolist()


def test_result_as_grouping_is_matched_by_id(rng):
    rows, _ = make_labeled_matrix(rng)
    result = sc.k_means(3, rows, "dtw", seed=0)
    order = permute_labels(rng, IDS)
    regrouped = sc.from_labels(rows[order], result, "dtw")
    assert regrouped.labels.tolist() == result.to_frame()["cluster"][order].tolist()
    assert np.count_nonzero(result.crosstab(regrouped)) == 3


def test_attributes_and_weights_are_matched_by_id(rng):
    rows, _ = make_labeled_matrix(rng)
    age = pd.Series(range(12), IDS)
    data = sc.Sequences(rows, attributes={"age": age[permute_labels(rng, IDS)]})
    assert data.attributes["age"].tolist() == age.tolist()
    weights = age[permute_labels(rng, IDS)].to_dict()
    assert sc.k_means(1, rows, weights=weights).data.weights.tolist() == age.tolist()


@pytest.mark.parametrize("ids", [IDS, list(range(101, 113))])
def test_series_is_matched_by_the_id_column_or_by_the_table_index(ids, rng):
    table = pd.DataFrame(rng.normal(size=(12, 3)), columns=CHANNELS).assign(id=ids)
    expected = list(range(1, 13))
    by_id = pd.Series(expected, ids).loc[permute_labels(rng, ids)]
    for data in (table, sc.read_sequences(table)):
        for weights in (by_id, by_id.rename_axis("id"), pd.Series(expected)):
            assert sc.k_means(1, data, weights=weights).data.weights.tolist() == expected
    reversed_rows = pd.Series(expected)[::-1]
    assert sc.k_means(1, table, weights=reversed_rows).data.weights.tolist() == expected


@pytest.mark.parametrize("ids", [IDS, list(range(12))[::-1]])
def test_attribute_from_the_table_of_the_ids_keeps_its_order(ids, rng):
    table = pd.DataFrame({"id": ids, "age": range(12)})
    for rows in (table, table[::2]):
        values = rng.normal(size=(len(rows), 3))
        data = sc.Sequences(values, ids=rows["id"], attributes={"age": rows["age"]})
        assert data.attributes["age"].tolist() == rows["age"].tolist()


def test_attribute_is_matched_by_key_or_else_by_position():
    attributes = {"age": {"bo": 2, "ann": 1}, "size": pd.Series([3, 4], [7, 5])}
    data = sc.Sequences(["ab", "cd"], ids=["ann", "bo"], attributes=attributes)
    assert data.attributes.to_dict("list") == {"age": [1, 2], "size": [3, 4]}


def test_cyclic_times_are_matched_by_position(rng):
    values = rng.normal(size=(12, 4))
    result = sc.k_means(3, sc.Sequences(values, times=["am", "pm"] * 2), "dtw", seed=0)
    assert_same_assignment(result, sc.Sequences(values, times=["pm", "am"] * 2))


def test_matrix_with_a_default_index_accepts_numbered_columns(rng, tmp_path):
    _, matrix = make_labeled_matrix(rng)
    table = pd.DataFrame(matrix.to_numpy(), columns=range(1, 13))
    for data in (table, table.to_numpy()):
        result = sc.k_medoids(3, data, "precomputed", seed=0)
        assert_same_assignment(result, table)
        assert_same_assignment(save_and_load(result, tmp_path), table)


def test_loaded_result_without_ids_is_matched_by_position(rng, tmp_path):
    values = rng.normal(size=(12, 3))
    result = sc.k_means(3, values, seed=0)
    regrouped = sc.from_labels(
        sc.Sequences(values, ids=range(1, 13)), save_and_load(result, tmp_path)
    )
    assert regrouped.labels.tolist() == result.labels.tolist()


def test_grouped_frames_are_matched_with_the_channels_of_a_long_table(rng):
    table = make_long_table(rng)
    result = sc.k_means(3, sc.standardize(read_channels(table, CHANNELS)), "dtw", seed=0)
    permuted = table[["id", *permute_labels(rng, CHANNELS)]]
    assert_same_assignment(result, permuted.groupby("id", sort=False))
