"""Known values, lane boundaries and invalid input."""

import math

import naive
import numpy as np
import pandas as pd
import pytest
from generated import make_number_rows, make_token_rows

import seqcluster as sc
from seqcluster.distances import optimal_matching
from seqcluster.distances.registry import to_distance

MODULE_LEVEL_DISTANCES = [sc.euclidean_distance, sc.dtw_distance, sc.levenshtein_on_numbers]
RESTRICTED = sc.DamerauLevenshtein(restricted=True)


@pytest.mark.parametrize(
    ("distance", "x", "y", "expected"),
    [
        (sc.DamerauLevenshtein(), ["glass", "bowl"], ["bowl", "spoon", "glass"], 2),
        (RESTRICTED, ["glass", "bowl"], ["bowl", "spoon", "glass"], 3),
        (sc.Euclidean(), [1, 2, 2], [1, 2], 2),
        (sc.Euclidean(pad=5), [1, 2, 2], [1, 2], 3),
        (sc.DTW(), [0, 0, 0], [1, 1, 1], math.sqrt(3)),
        (sc.DTW(window=1), [1, 2], [1, 1, 1, 2, 2, 2], 0),
        (sc.DTW(window=0), [0, 3, 0, 0], [0, 0, 3, 0], math.sqrt(18)),
        (sc.DTW(window=1), [0, 3, 0, 0], [0, 0, 3, 0], 0),
        (sc.DamerauLevenshtein(), [], ["a", "b", "c"], 3),
        (sc.DamerauLevenshtein(), [], [], 0),
        (sc.DamerauLevenshtein(), [2**60, 1], [2**60 + 1, 1], 1),
        (sc.DamerauLevenshtein(), [0.5, -0.0], [0.25, 0.0], 1),
        (sc.LCS(), "", "ab", 2),
        (sc.Hamming(), [3, 0], [3], 1),
    ],
)
def test_known_values_through_every_entry_point(distance, x, y, expected):
    for container in (list, tuple, np.array):
        a, b = container(list(x)), container(list(y))
        actual = [distance(a, b), distance(b, a), sc.pairwise([a, b], distance)[0, 1]]
        assert [*actual, sc.pairwise([a], distance, [b]).item()] == [pytest.approx(expected)] * 4


@pytest.mark.parametrize("distance", MODULE_LEVEL_DISTANCES)
def test_tokens_and_codes_are_labels(distance):
    rows = [["glass", "bowl"], ["spoon", "bowl"], ["cup", "bowl"]]
    assert (sc.pairwise(rows, distance) == 1 - np.eye(3)).all()
    sc.convert_with_dictionary(rows, sc.create_dicts(rows)[0])
    assert (sc.pairwise(rows, distance) == 1 - np.eye(3)).all()
    assert distance(rows[0], rows[2]) == distance([*rows[0], 0, 0], rows[2]) == 1


@pytest.mark.parametrize("length", [126, 127, 128, 253, 254, 255, 256, 300])
def test_byte_lanes_never_overflow(length):
    rows = [[f"t{i}"] * length for i in range(5)]
    for distance, expected in [
        (sc.DamerauLevenshtein(), length),
        (RESTRICTED, length),
        (sc.LCS(), 2 * length),
        (sc.OptimalMatching(5, 3), 5 * length),
        (sc.DTW(), math.sqrt(length)),
    ]:
        assert distance(rows[0], rows[1]) == expected
        assert (sc.pairwise([*rows, rows[0]], distance)[0] == [0, *[expected] * 4, 0]).all()


def test_lengths_beyond_uint16_lanes():
    x, y = np.zeros(66_000, int), np.ones(30, int)
    assert sc.DamerauLevenshtein()(x, y) == 66_000
    assert sc.pairwise([x, y, y[:5], y[:6]], "lcs")[0].tolist() == [0, 66_030, 66_005, 66_006]


@pytest.mark.parametrize("vocabulary", [254, 255, 256, 257, 65_535, 65_537])
def test_large_vocabularies_keep_tokens_distinct(vocabulary):
    data = sc.Sequences(np.arange(vocabulary).repeat(2).reshape(-1, 2), kind="tokens")
    for distance in (sc.DamerauLevenshtein(), RESTRICTED, sc.Hamming()):
        actual = sc.pairwise(data[[0, 1, 2, -1]], distance, data)
        assert np.argwhere(actual != 2).tolist() == [[0, 0], [1, 1], [2, 2], [3, vocabulary - 1]]


@pytest.mark.parametrize(
    ("distance", "reference", "make_rows"),
    [
        (sc.DamerauLevenshtein(), naive.compute_damerau, make_token_rows),
        (RESTRICTED, lambda x, y: naive.compute_edit_distance(x, y, swaps=True), make_token_rows),
        (sc.MSM(), naive.compute_msm, make_number_rows),
    ],
)
def test_long_pair_matches_reference(distance, reference, make_rows, rng):
    for lengths in [(129, 270), (270, 65), (3, 300)]:
        x, y = (make_rows(rng, 1, length, length)[0] for length in lengths)
        assert [distance(x, y), sc.pairwise([x], distance, [y]).item()] == pytest.approx(
            [reference(x, y)] * 2
        )


@pytest.mark.parametrize("distance", ["damerau-levenshtein", "dtw", "lcs", "euclidean"])
def test_matrices_are_expanded_to_the_original_rows(distance, rng):
    rows, others = make_token_rows(rng, 900, longest=6), make_token_rows(rng, 400, longest=6)
    square, rectangular = sc.pairwise(rows, distance), sc.pairwise(rows, distance, others)
    for i, j in rng.integers((900, 400), size=(300, 2)):
        assert square[i, j] == square[j, i] == to_distance(distance)(rows[i], rows[j])
        assert rectangular[i, j] == to_distance(distance)(rows[i], others[j])


def test_default_distance_depends_on_the_data():
    assert sc.pairwise(["ab", "ba"])[0, 1] == 1
    assert sc.pairwise([[0, 0.5, 0, 0], [0, 0, 0.5, 0]])[0, 1] == math.sqrt(0.5)
    assert sc.pairwise([[1.5, 2], [1.5, 1.5, 2]])[0, 1] == 0
    assert sc.pairwise([[1, 2]], other=[[1, 1, 2]]).item() == 0
    assert sc.pairwise([]).shape == (0, 0)


def test_transition_costs_count_weighted_steps_within_rows():
    costs = sc.transition_costs(sc.Sequences(["aab", "bc", "", "ba"], weights=[1, 3, 1, 1]))
    expected = [[0, 2 - 0.5 - 0.25, 2], [1.25, 0, 2 - 0.75], [2, 1.25, 0]]
    pd.testing.assert_frame_equal(costs, pd.DataFrame(expected, list("abc"), list("abc")))
    assert sc.OptimalMatching(costs.loc[["c", "a", "b"]])("ab", "bb") == 1.25


def test_cost_table_larger_than_the_scratch_buffer(rng):
    size, length = 400, 200
    assert size * length > optimal_matching._PROFILE_VECTORS
    costs = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) / 200
    x, y = rng.integers(size, size=(2, length)).tolist()
    expected = naive.compute_edit_distance(x, y, lambda a, b: costs[a, b])
    assert sc.OptimalMatching(pd.DataFrame(costs))(x, y) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sc.OptimalMatching({("a", "b"): 1, ("b", "a"): 2}), "'a' to 'b' is 1, but 2"),
        (lambda: sc.OptimalMatching({("a", "b"): -1}), "'a' to 'b' is -1"),
        (lambda: sc.OptimalMatching({("a", "b"): 1, ("a", "c"): 1}), "'b' to 'c' is missing"),
        (lambda: sc.OptimalMatching({("a", "a"): 1}), "Keeping a token must cost 0"),
        (lambda: sc.OptimalMatching({("a", "b"): 1})("ab", "az"), "no costs for 'z'"),
        (lambda: sc.OptimalMatching(pd.DataFrame([[0]], ["a"], ["b"])), "a column for 'a'"),
        (lambda: sc.OptimalMatching(indel=0), "indel must be more than 0"),
        (lambda: sc.MSM()("ab", "cd"), "compares numbers"),
        (lambda: sc.MSM(cost=-1), "cost must be a finite number, 0 or more"),
        (lambda: sc.DTW(window=1.5), "window must be a whole number"),
        (lambda: sc.pairwise([["a"], []], "dtw"), "row 1 is empty"),
        (lambda: sc.pairwise([[1]], "cosine"), "no distance 'cosine'. The names are .*dtw"),
        (lambda: sc.pairwise([[1]], "dtw:radius=2"), "no setting 'radius'. It has: window"),
        (lambda: sc.pairwise([[1], [2]], lambda x, y: math.nan), "returned nan for"),
        (lambda: sc.pairwise([[1], [2]], lambda x, y: None), "returned None for"),
        (lambda: sc.pairwise([[1.5]], "dtw", ["ab"]), "rows hold tokens"),
        (lambda: sc.pairwise(np.zeros((40_000, 1))), "40,000 by 40,000 distances needs 11.9 GiB"),
        (lambda: sc.dtw_distance(np.zeros(100_001), np.zeros(2)), "row 0 has 100,001 items"),
    ],
)
def test_invalid_input_raises_a_specific_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("distance", MODULE_LEVEL_DISTANCES)
@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("container", [list, np.array])
def test_non_finite_number_is_reported_with_its_location(distance, value, container):
    rows = [[1.0, 2.0, 3.0], [1.0, value, 2.0]]
    for call in (
        lambda: sc.k_means(1, container(rows), distance),
        lambda: distance(*map(container, rows)),
    ):
        with pytest.raises(ValueError, match="row 1, position 1"):
            call()


def test_names_accept_settings():
    assert to_distance("DTW:window=5") == sc.DTW(5)
    assert to_distance("damerau_levenshtein:restricted=true") == RESTRICTED
    assert to_distance("optimal-matching:substitution=1.5, indel=2") == sc.OptimalMatching(1.5, 2)
