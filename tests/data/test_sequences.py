"""`Sequences`, the dictionaries, deduplication and scaling."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from generated import make_number_rows, make_token_rows

import seqcluster as sc
from seqcluster.data.deduplication import deduplicate_rows
from seqcluster.data.sampling import sample_systematically


@pytest.mark.parametrize(
    "rows",
    [
        [["a", "b"], [], ["b"]],
        [("a", ("x", 1)), (2,)],
        ["abc", "", "\U0001f600a"],
        [[1, 2], [3]],
        [[0.5], [1.0, 2.0]],
        [[[1.0, 2.0]], [[3.0, 4.0], [5.0, 6.0]]],
    ],
)
def test_rows_round_trip(rows):
    data = pickle.loads(pickle.dumps(sc.Sequences(rows)))
    assert repr(list(data)) == repr([data[i] for i in range(len(rows))]) == repr(rows)


def test_ids_and_weights_follow_their_rows():
    data = sc.Sequences(pd.Series([["a"], ["b"], ["c"]], ["x", "y", "z"]), weights=[1, 2, 3])
    for part in (data[1:], data[[1, 2]], data[data.weights > 1]):
        assert (part.ids, part.weights.tolist(), list(part)) == (["y", "z"], [2, 3], [["b"], ["c"]])


def test_padding_is_never_a_token():
    data = sc.Sequences([["a", None, np.nan], ["b", "a", ""], [None, None, None]])
    assert (data.to_lists(), data.tokens) == ([["a"], ["b", "a"], []], ("a", "b"))


@pytest.mark.parametrize("padding", [None, pd.NA, ""])
def test_padded_numbers_stay_numbers(padding):
    data = sc.Sequences([[padding], [1.5, padding], [2, 3]])
    assert (data.kind, data.to_lists()) == ("series", [[], [1.5], [2, 3]])


def test_masked_values_are_padding():
    assert sc.Sequences(np.ma.masked_equal([[1, -9], [2, 3]], -9), kind="series").to_lists() == [
        [1],
        [2, 3],
    ]


def test_dictionaries_read_the_rows_of_a_dataframe_or_mapping():
    frame = pd.DataFrame({"item1": ["cup", "tea"], "item2": ["bowl", None]})
    for data in (frame, {"ann": ["cup", "bowl"], "bo": ["tea"]}):
        assert (sc.create_dicts(data)[0], sc.max_dim(data)) == ({"cup": 1, "bowl": 2, "tea": 3}, 2)


def test_input_array_is_copied():
    points = np.ones((2, 2))
    data = sc.Sequences(points)
    points[:] = 7
    assert data.to_lists() == [[1, 1], [1, 1]]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("file.csv", {}, "read_sequences"),
        ([1, 2], {}, r"row 0 is 1, not a sequence.*\[value\]"),
        ([["a"], {"b"}], {}, "row 1 is .*not a sequence"),
        ([["a", None, "b"]], {}, "row 0, position 1: None is a missing value"),
        ([["a", ["b"]]], {}, "row 0, position 1: a list cannot be a token"),
        ([[1, None, 2]], {}, "row 0, position 1: None is a missing value"),
        ([[1.5, 2], ["2,5", 1]], {}, "row 1, position 0: '2,5' is not a number"),
        ([[1], [2]], {"weights": [1, 1e200]}, r"row 1 has the weight 1e\+200. Rescale"),
        ([[1e200]], {}, "too large"),
        ([[[1, 2]], [[1, 2, 3]]], {}, "row 1, position 0 has 3 channels"),
        ([[1], [2]], {"weights": [1, -1]}, "row 1 has the weight -1"),
        ([[1], [2]], {"weights": [0, 0]}, "every weight is 0"),
        ([[1], [2]], {"weights": [1]}, "each of the 2 rows"),
        ([[1], [2]], {"ids": ["a"]}, "1 ids for 2 rows"),
    ],
)
def test_invalid_rows_are_reported_with_their_location(rows, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sc.Sequences(rows, **options)


def test_dictionaries_convert_inplace_and_back():
    shared = ["glass", "bowl"]
    data = [shared, ["spoon"], shared]
    to_code, to_token = sc.create_dicts(data)
    sc.convert_with_dictionary(data, to_code)
    assert (data, shared, sc.max_dim(data)) == ([[1, 2], [3], [1, 2]], [1, 2], 2)
    data[1].append(0)
    sc.convert_with_dictionary(data, to_token)
    assert data == [["glass", "bowl"], ["spoon"], ["glass", "bowl"]]


def test_a_missing_entry_changes_nothing():
    data = [["low"], ["high"]]
    before = copy.deepcopy(data)
    with pytest.raises(KeyError, match="row 1: 'high'"):
        sc.convert_with_dictionary(data, {"low": 1})
    assert data == before


def test_dictionary_of_ints_makes_numeric_rows():
    data = [["low"], ["high"]]
    sc.convert_with_dictionary(data, {"low": 0, "high": 4})
    assert sc.k_means(1, data).centroids == [[2]]


@pytest.mark.parametrize("make_rows", [make_token_rows, make_number_rows])
def test_deduplication_matches_naive_counts(make_rows, rng):
    rows = make_rows(rng, 3000, 0, 2)
    distinct, inverse, first_indices = deduplicate_rows(sc.Sequences(rows))
    lists = distinct.to_lists()
    assert [lists[index] for index in inverse] == rows
    assert distinct.weights.tolist() == [rows.count(row) for row in lists]
    assert first_indices.tolist() == [rows.index(row) for row in lists]
    assert (np.diff(distinct.lengths) >= 0).all()


def test_systematic_sample_keeps_total_weight_and_heavy_rows():
    rows = sc.Sequences(np.arange(1000.0)[:, None], weights=np.r_[np.ones(999), 1001])
    sample = sample_systematically(rows, 100)
    assert (sample.weights.sum(), sample[-1].tolist(), sample.weights[-1]) == (2000, [999], 1000)


def test_z_normalize_scales_each_row_and_channel(rng):
    rows = [*make_number_rows(rng, 5, 3, 9, channels=2), [[0.1, 7.0]] * 3]
    *varied, constant = map(np.array, sc.z_normalize(rows).to_lists())
    for row, scaled in zip(map(np.array, rows), varied, strict=False):
        np.testing.assert_allclose(scaled, (row - row.mean(0)) / row.std(0), atol=1e-12)
    assert not constant.any()


def test_predict_repeats_the_scaling():
    points = [[0, 1000], [0, 1300], [1, 1100], [1, 1200]]
    scaled = sc.standardize(points)
    result = sc.k_means(2, scaled, seed=0)
    assert result.labels.tolist() == result.predict(points).tolist() == [0, 0, 1, 1]
    assert result.predict(scaled).tolist() == [0, 0, 1, 1]
    assert result.predict([[1, 1000]]).tolist() == [1]
    shapes = sc.k_means(2, sc.z_normalize([[1, 2, 3], [10, 20, 30], [3, 2, 1]]), seed=0)
    assert shapes.predict([[900, 800, 700], [-5, 0, 5]]).tolist() == [1, 0]
    with pytest.raises(ValueError, match="scaled differently"):
        result.predict(sc.standardize(points[:3]))


def test_scaling_does_not_amplify_rounding_error():
    assert sc.z_normalize([[0.1 + 0.2, 0.3, 0.3, 0.3]]).to_lists() == [[0, 0, 0, 0]]
    assert np.abs(sc.standardize([[0.1 + 0.2], [0.3], [0.3]]).values).max() < 1e-15
    assert sc.z_normalize([[1e-20, 3e-20], [1e9 + 1, 1e9 + 3]]).to_lists() == [[-1, 1]] * 2


def test_derived_sequences_keep_metadata():
    data = sc.Sequences(
        [[1.5, 2.5], [4.5, 2.5], [0.5, 9.5]],
        ids="abc",
        weights=[1, 2, 3],
        attributes=pd.DataFrame({"sex": pd.Categorical(list("mff"))}, list("cba")),
        times=[1990, 1991],
    )
    for part in (data[1:], data[[1, 2]], data[data.weights > 1], sc.z_normalize(data)[1:]):
        assert (part.ids, part.weights.tolist(), part.times) == (["b", "c"], [2, 3], [1990, 1991])
        assert part.attributes["sex"].to_dict() == {"b": "f", "c": "m"}
    assert sc.k_means(2, data).centers.times == [1990, 1991]


def test_states_give_an_order_and_labels():
    assert sc.Sequences([["s10", "(missing)", "S2", 7]]).states == [7, "S2", "s10", "(missing)"]
    assert sc.Sequences(["ab"], states=list("bca")).states == ["b", "c", "a"]
    data = sc.Sequences([[2, 2, 3], [1, 1, 1]], states={1: "home", 2: "away", 3: "away"})
    assert (data.states, data[0]) == (["home", "away"], ["away"] * 3)
    result = sc.k_means(2, data)
    assert result.predict([[1, 1], [3, 2]]).tolist() == result.labels[::-1].tolist()
    with pytest.raises(ValueError, match="'c', which the states do not list"):
        sc.Sequences(["abc"], states=["a", "b"])


def test_sequences_are_immutable_and_derived_copies_share_no_cache():
    data = sc.Sequences([[1.5], [1.5], [2.5]])
    with pytest.raises(AttributeError, match="immutable"):
        data.values = np.zeros(3)
    assert len(deduplicate_rows(data).rows) == 2
    assert len(deduplicate_rows(copy.replace(data, values=np.zeros(3))).rows) == 1
    assert data.to_lists() == [[1.5], [1.5], [2.5]]


def test_source_records_what_was_modified_after_reading():
    data = sc.read_sequences(pd.DataFrame({"x": [0.5, 1.5], "y": [2.5, 3.5]}))
    assert sc.k_means(1, sc.standardize(data)).pipeline.template.source.modified == set()
    assert data[::-1].source.modified == {"rows"}
    assert sc.k_means(1, data, weights=[1, 2]).pipeline.template.source.modified == {"weights"}
    assert sc.k_means(1, data, "lcs").pipeline.template.source.modified == {"kind"}


def test_has_survey_weights_does_not_depend_on_reading_the_weights():
    data = sc.Sequences(["ab", "cd"], survey_weights=True)
    assert data.has_survey_weights
    assert data.weights.tolist() == [1, 1]
    assert data.has_survey_weights
