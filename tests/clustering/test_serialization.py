"""Saving and loading."""

import datetime
import json
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest
from generated import make_number_rows, make_token_rows
from test_distance_contract import every_distance

import seqcluster as sc

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.json"


def assert_same_result(loaded, result):
    assert loaded.to_text(None) == result.to_text(None)
    assert repr(tuple(loaded)) == repr(tuple(result))
    assert loaded.to_frame().equals(result.to_frame())
    assert (loaded.seed, loaded.settings) == (result.seed, result.settings)


@every_distance
def test_every_distance_round_trips(distance, slow, make, rng, path):
    result, new = sc.k_means(3, make(rng, 30), distance), make(rng, 20)
    result.save(path)
    loaded = sc.load(path)
    assert_same_result(loaded, result)
    assert loaded.distance == distance
    np.testing.assert_array_equal(loaded.assign(new), result.assign(new))


def test_tokens_and_ids_keep_their_types(path):
    day, (codes, _) = datetime.date(2026, 1, 2), sc.create_dicts([["x"]])
    rows = [["1", 2, 2.5, ("a", 3), b"\xff", day], ["\udc80", codes["x"]]]
    result = sc.k_means(2, sc.Sequences(rows, ids=[day, ("b", 1)], weights=[2, 0.5]))
    result.save(path)
    loaded = sc.load(path)
    assert_same_result(loaded, result)
    assert list(map(type, loaded.data.tokens)) == list(map(type, result.data.tokens))


def test_scaling_trees_and_matrices_round_trip(rng, path):
    points = make_number_rows(rng, 20, 3, 3)
    for result, new in [
        (sc.hierarchical(3, sc.standardize(points)), points),
        (sc.k_medoids(3, sc.z_normalize(points)), points),
        (sc.k_medoids(3, sc.pairwise(points), "precomputed"), sc.pairwise(points)),
    ]:
        result.save(path)
        loaded = sc.load(path)
        assert_same_result(loaded, result)
        np.testing.assert_array_equal(loaded.assign(new), result.assign(new))
        np.testing.assert_array_equal(loaded.tree, result.tree)


def test_load_requires_the_user_function(rng, path):
    rows = make_token_rows(rng, 20)
    result = sc.k_means(2, rows, naive.compute_hamming)
    result.save(path)
    with pytest.raises(ValueError, match=r"load\(path, dist_fun=compute_hamming\)"):
        sc.load(path)
    assert sc.load(path, naive.compute_hamming).predict(rows).tolist() == result.labels.tolist()


def test_version_1_files_open():
    tokens = sc.load(FIXTURES / "tokens_v1.json")
    assert tokens.centroids == [["cup", "tea"], ["bowl", "milk", "spoon"]]
    assert (tokens.data.ids, tokens.cost) == (["ann", "bo", "cy", "di"], 2)
    assert tokens.predict([["bowl", "unseen", "spoon"], ["tea"]]).tolist() == [1, 0]
    series = sc.load(FIXTURES / "series_v1.json")
    assert (series.distance, series.method, len(series.tree)) == (sc.DTW(2), "hierarchical", 2)
    assert series.predict([[70, 50, 30, 10], [5, 6, 7]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3.*Upgrade"),
        ({"format": "other"}, "not a saved clustering"),
        ({"labels": [0, 0, 9, 1]}, "damaged"),
        ({"centers": {"lengths": [1, 1], "values": [0, 99]}}, "damaged"),
        ({"centers": {"lengths": [5, 5], "values": [0, 1]}}, "damaged"),
        ({"distance": None}, "damaged"),
    ],
)
def test_invalid_files_are_rejected(change, message, path):
    path.write_text(json.dumps(json.loads((FIXTURES / "tokens_v1.json").read_text()) | change))
    with pytest.raises(ValueError, match=f"result.json.*{message}"):
        sc.load(path)


def test_save_never_overwrites_the_input(tmp_path):
    source = tmp_path / "rows.csv"
    source.write_text("item1,item2\na,b\nb,a\n")
    with pytest.raises(ValueError, match="would replace the input"):
        sc.k_means(1, sc.read_sequences(source)).save(source)
    assert source.read_text().startswith("item1")


PREDICTIONS = json.loads((FIXTURES / "version_1_predictions.json").read_text())


@pytest.mark.parametrize("name", PREDICTIONS)
def test_version_1_files_predict_as_they_did_and_can_be_saved_again(name, path):
    expected, result = PREDICTIONS[name], sc.load(FIXTURES / "version_1" / f"{name}.json")
    rows = expected["rows"]
    result.save(path)
    for loaded in (result, sc.load(path)):
        labels, distances = loaded.assign(pd.DataFrame(rows) if isinstance(rows, dict) else rows)
        assert labels.tolist() == expected["labels"]
        np.testing.assert_allclose(distances, expected["distances"], atol=1e-8)
        assert repr(loaded.centroids) == expected["centroids"]


@pytest.mark.parametrize("kind", ["datetime64[ns]", "datetime64[D]", "timedelta64[ns]"])
def test_numpy_datetime_tokens_round_trip(kind, rng, path):
    table = rng.integers(5, size=(20, 4)).astype(kind)
    for rows in (table, list(map(list, table))):
        result = sc.k_means(3, rows, seed=0)
        result.save(path)
        loaded = sc.load(path)
        assert loaded.data.tokens == result.data.tokens
        assert loaded.data.tokens[0].dtype.kind in "mM"
        np.testing.assert_array_equal(loaded.assign(rows), (result.labels, result.distances))


def test_attributes_times_and_states_round_trip(path):
    born = pd.to_datetime(["1990-01-02", None, "1971-05-06"])
    attributes = pd.DataFrame({"born": born, "sex": list("fmf"), "age": [1.5, np.nan, 3]})
    data = sc.Sequences(
        [[1, 2], [2, 2], [1, 1]],
        attributes=attributes,
        times=["May", "June"],
        states={2: "b", 1: "a"},
    )
    sc.k_means(2, data, seed=0).save(path, include_attributes=True)
    loaded = sc.load(path)
    assert (loaded.data.times, loaded.data.states) == (["May", "June"], ["b", "a"])
    pd.testing.assert_frame_equal(loaded.data.attributes, data.attributes, check_dtype=False)
    assert loaded.predict([[2, 2]]).item() == loaded.labels[1]


def test_distance_for_another_kind_of_rows_is_rejected(rng, path):
    sc.k_means(2, make_number_rows(rng, 9), naive.compute_dtw).save(path)
    with pytest.raises(ValueError, match=r"dist_fun does not fit.*compares tokens"):
        sc.load(path, dist_fun="levenshtein")
