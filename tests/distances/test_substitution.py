"""Fitted costs, the missing state, several channels, and normalized distances."""

import json
from copy import replace
from functools import partial
from itertools import product

import naive
import naive_costs
import numpy as np
import pytest
from generated import make_token_rows

import seqcluster as sc
from seqcluster.data.vocabulary import MISSING_STATE, CombinedToken
from seqcluster.distances.edit_script import REPLACED, SAME, compute_edit_scripts

FITTED_COST_DISTANCES = [
    sc.OptimalMatching("transitions"),
    sc.Hamming("transitions"),
    sc.DynamicHamming(),
]


def make_rows_with_missing(rng, count):
    rows = make_token_rows(rng, count, 5, 8)
    return [[MISSING_STATE if token == "t3" else token for token in row] for row in rows]


def combine_channels(*channels):
    return [list(map(CombinedToken, zip(*row, strict=True))) for row in zip(*channels, strict=True)]


def test_fitted_costs_are_weighted_and_fixed_for_the_missing_state(rng):
    rows, weights = make_rows_with_missing(rng, 20), rng.uniform(0.1, 3, 20).tolist()
    data = sc.Sequences(rows, weights=weights)
    get_cost = naive_costs.fit_transition_costs(rows, weights)
    references = [
        partial(naive.compute_edit_distance, substitution=get_cost),
        partial(naive_costs.compute_hamming, get_cost=lambda _, a, b: get_cost(a, b), max_cost=2),
        naive_costs.fit_dynamic_hamming(rows, weights),
    ]
    for distance, function in zip(FITTED_COST_DISTANCES, references, strict=True):
        np.testing.assert_allclose(
            sc.pairwise(data, distance), naive.compute_matrix(function, rows)
        )
    by_table = sc.pairwise(data, sc.OptimalMatching(sc.transition_costs(data)))
    assert (by_table == sc.pairwise(data, "optimal-matching:substitution=transitions")).all()


def test_unlisted_missing_state_has_the_maximum_cost():
    costs = {("a", "b"): 0.5, ("a", "c"): 1.5, ("b", "c"): 1}
    for distance in sc.OptimalMatching(costs), sc.Hamming(costs):
        assert distance(["a", MISSING_STATE, MISSING_STATE], ["b", "b", MISSING_STATE]) == 2


def test_channel_costs_are_summed(rng):
    channels = [make_token_rows(rng, 15, 6, 6, alphabet) for alphabet in (2, 3)]
    rows = combine_channels(*channels)
    cost_functions = [naive_costs.fit_transition_costs(channel) for channel in channels]

    def get_cost(a, b):
        return sum(cost(x, y) for cost, x, y in zip(cost_functions, a.parts, b.parts, strict=True))

    expected = naive.compute_matrix(
        partial(naive.compute_edit_distance, substitution=get_cost, indel=2 * 0.8), rows
    )
    by_channel = [sc.transition_costs(channel) for channel in channels]
    for costs in "transitions", by_channel, sc.transition_costs(rows):
        np.testing.assert_allclose(sc.pairwise(rows, sc.OptimalMatching(costs, 0.8)), expected)
    for distance in sc.Hamming(), sc.Hamming("transitions"), sc.DynamicHamming():
        expected = sum(sc.pairwise(channel, distance) for channel in channels)
        np.testing.assert_allclose(sc.pairwise(rows, distance), expected)
    x, y = combine_channels(["aa", "ab"], ["cc", "cc"])
    assert [sc.OptimalMatching(1.5)(x, y), sc.Hamming([3, 1])(x, y)] == [1.5, 3]
    with pytest.raises(ValueError, match="costs for 3 channels, and the rows have 2"):
        sc.pairwise(rows, sc.Hamming([1, 1, 1]))


@pytest.mark.parametrize(
    "distance",
    [
        *FITTED_COST_DISTANCES,
        sc.Hamming([2, {("t0", "t1"): 1}]),
        sc.OptimalMatching(normalized=True),
    ],
)
def test_fitted_costs_are_saved_and_accept_unseen_states(distance, rng, tmp_path):
    rows = combine_channels(make_token_rows(rng, 30, 6, 6), make_token_rows(rng, 30, 6, 6, 2))
    new_rows = combine_channels(make_token_rows(rng, 9, 8, 8, 6), make_token_rows(rng, 9, 8, 8, 2))
    result = sc.k_means(3, rows, distance, seed=0)
    result.save(tmp_path / "saved.json")
    loaded = sc.load(tmp_path / "saved.json")
    np.testing.assert_array_equal(loaded.assign(new_rows), result.assign(new_rows))
    np.testing.assert_allclose(loaded.assign(rows)[1], result.distances)


@pytest.mark.parametrize("distance", FITTED_COST_DISTANCES[1:])
def test_center_has_the_minimum_cost_of_all_rows(distance, rng):
    data = sc.Sequences(make_token_rows(rng, 12, 1, 4, 3), weights=rng.uniform(0.1, 3, 12))
    candidates = [list(row) for n in range(5) for row in product(data.tokens, repeat=n)]
    min_cost = (data.weights @ sc.pairwise(data, distance, candidates)).min()
    assert sc.k_means(1, data, distance, seed=0).cost == pytest.approx(min_cost)


@pytest.mark.parametrize("distance", FITTED_COST_DISTANCES[1:])
def test_edit_scripts_of_hamming_distances_are_position_wise(distance, rng):
    rows = sc.Sequences(make_token_rows(rng, 30, 8, 8))
    scripts = compute_edit_scripts(distance.fit(rows), rows.get_row(0), rows)
    expected = np.where(rows.values.reshape(30, 8) == rows.get_row(0), SAME, REPLACED)
    assert [[edit.kind for edit in script] for script in scripts] == expected.tolist()


@pytest.mark.parametrize(
    ("distance_class", "options", "get_max_distance"),
    [
        (sc.Levenshtein, {}, max),
        (sc.DamerauLevenshtein, {}, max),
        (sc.DamerauLevenshtein, {"restricted": True}, max),
        (sc.LCS, {}, lambda m, n: m + n),
        (sc.OptimalMatching, {}, lambda m, n: m + n),
        (
            sc.OptimalMatching,
            {"substitution": 3, "indel": 2},
            lambda m, n: 3 * min(m, n) + 2 * abs(m - n),
        ),
    ],
)
def test_normalized_divides_by_the_maximum_distance(distance_class, options, get_max_distance, rng):
    rows = make_token_rows(rng, 70, 0, 9)
    unnormalized, normalized = distance_class(**options), distance_class(**options, normalized=True)
    expected = naive.compute_matrix(
        lambda x, y: unnormalized(x, y) / (get_max_distance(len(x), len(y)) or 1), rows
    )
    np.testing.assert_allclose(sc.pairwise(rows, normalized), expected)
    np.testing.assert_allclose(naive.compute_matrix(normalized, rows[:9]), expected[:9, :9])
    assert normalized("abc", "vwxyz") == 1
    assert "normalized" not in repr(unnormalized)
    assert "normalized=True" in repr(normalized)


NORMALIZED = sc.OptimalMatching("transitions", normalized=True)
ALTERNATING_ROWS = ["abababab", "babababa", "aabbaabb", "aaaaaaaa", "bbbbbbbb", "aab"]
COSTS_WITH_MISSING = {("a", "b"): 0.6, ("a", MISSING_STATE): 2, ("b", MISSING_STATE): 0.3}


def test_normalized_uses_the_maximum_fitted_cost_among_states(rng):
    rows = make_rows_with_missing(rng, 30)
    get_cost = naive_costs.fit_transition_costs(rows)
    max_cost = max(get_cost(a, b) for a, b in product(["t0", "t1", "t2"], repeat=2))
    assert max_cost < 2

    def compute_expected(x, y):
        cost = naive.compute_edit_distance(x, y, lambda a, b: min(get_cost(a, b), max_cost))
        return cost / (min(len(x), len(y)) * max_cost + abs(len(x) - len(y)))

    expected = naive.compute_matrix(compute_expected, rows)
    for distance in NORMALIZED, replace(NORMALIZED, substitution=sc.transition_costs(rows)):
        np.testing.assert_allclose(sc.pairwise(rows, distance), expected)
        fitted = distance.fit(rows)
        np.testing.assert_allclose(naive.compute_matrix(fitted, rows[:5]), expected[:5, :5])


@pytest.mark.parametrize("channel_count", [1, 2])
@pytest.mark.parametrize("substitution", ["transitions", COSTS_WITH_MISSING, 0.7])
def test_normalized_is_1_for_the_most_different_states(substitution, channel_count):
    rows = combine_channels(*[ALTERNATING_ROWS] * 2) if channel_count > 1 else ALTERNATING_ROWS
    matrix = sc.pairwise(rows, replace(NORMALIZED, substitution=substitution))
    assert matrix[3, 4] == pytest.approx(1)
    assert matrix.max() <= 1


def test_normalized_ignores_states_outside_the_training_rows():
    expected = sc.pairwise(ALTERNATING_ROWS, NORMALIZED)
    data = sc.Sequences([*ALTERNATING_ROWS, "zz"], weights=[1] * 6 + [0])
    for rows in data, data[:6]:
        np.testing.assert_allclose(sc.pairwise(rows, NORMALIZED)[:6, :6], expected)


def test_normalized_keeps_a_cost_for_unseen_states_if_all_fitted_costs_are_0():
    assert NORMALIZED.fit(["aaa"])("aa", "az") == 0.5


def test_normalized_clips_only_the_costs_above_the_maximum_among_states():
    distance = replace(NORMALIZED, substitution=COSTS_WITH_MISSING)
    assert [distance([state], [MISSING_STATE]) for state in "ab"] == [1, 0.5]
    assert replace(distance, normalized=False)(["a"], [MISSING_STATE]) == 2


def test_normalized_does_not_exceed_1_by_rounding():
    distance = sc.OptimalMatching(0.1, 0.7, normalized=True)
    rows = [token * length for token in "ab" for length in range(1, 30)]
    assert sc.pairwise(rows, distance).max() == naive.compute_matrix(distance, rows).max() == 1


def test_normalized_assignment_is_bounded_and_independent_of_other_rows(tmp_path):
    result = sc.k_medoids(3, ALTERNATING_ROWS, NORMALIZED, seed=0)
    result.save(tmp_path / "result.json")
    new_rows = [*map(list, ["zzzzzzzz", "zzzzzzza", "zzzzzzzb", "abb"]), [MISSING_STATE] * 8]
    labels, distances = result.assign(new_rows)
    assert distances.max() <= 1
    assert distances[[0, 4]] == pytest.approx(1)
    assert (distances[1:3] < 0.9).all()  # one known state among unseen ones still counts
    for model in result, sc.load(tmp_path / "result.json"):
        for row, label, distance in zip(new_rows, labels, distances, strict=True):
            assert [array.item() for array in model.assign([row])] == [label, distance]


@pytest.mark.parametrize("substitution", ["transitions", COSTS_WITH_MISSING])
def test_file_without_max_substitution_divides_by_the_missing_state_cost(substitution, tmp_path):
    path, distance = tmp_path / "result.json", replace(NORMALIZED, substitution=substitution)
    sc.k_medoids(2, ALTERNATING_ROWS, distance, seed=0).save(path)
    document = json.loads(path.read_text())
    del document["distance"]["parameters"]["max_substitution"]
    path.write_text(json.dumps(document))
    loaded = sc.load(path)
    loaded.save(path)
    expected = sc.pairwise(ALTERNATING_ROWS, replace(distance, normalized=False))[3, 4] / 16
    for result in loaded, sc.load(path):
        assert sc.pairwise(ALTERNATING_ROWS, result.distance)[3, 4] == expected


@pytest.mark.parametrize(
    "make_distance",
    [
        lambda: sc.Hamming(0),
        lambda: sc.Hamming("rates"),
        lambda: sc.LCS(normalized="yes"),
        lambda: sc.OptimalMatching(max_substitution=0),
        lambda: sc.OptimalMatching(max_substitution=np.nan),
        lambda: sc.OptimalMatching({("a", "b"): 1e308}),
        lambda: sc.OptimalMatching(({"a": 0}, [[0.0]])),
        lambda: sc.DynamicHamming(((("a", "b"), np.zeros((0, 2, 2))),)),
        lambda: sc.DynamicHamming(((("a", "b"), np.zeros((1, 3, 3))),)),
        lambda: sc.DynamicHamming(((("a", "b"), [[[0, 1], [2, 0]]]),)),
    ],
)
def test_invalid_parameters_are_rejected(make_distance):
    with pytest.raises(ValueError, match=r"must be|must have shape"):
        make_distance()


@pytest.mark.parametrize("container", [list, np.array])
def test_lists_of_states_are_parsed_as_channels(container):
    work = [["school", "job", "job"], ["school", "school", "job"]]
    home = [["parents", "alone", "alone"], ["parents", "parents", "parents"]]
    rows = container(np.stack([work, home], axis=2).tolist())
    assert sc.pairwise(rows, sc.Hamming([2, 1]))[0, 1] == 4
    by_channel = sc.pairwise(work, "dynamic-hamming") + sc.pairwise(home, "dynamic-hamming")
    assert np.allclose(sc.pairwise(rows, "dynamic-hamming"), by_channel)
    assert sc.OptimalMatching()(rows[0], rows[1]) == 6
    result = sc.k_means(2, rows, seed=0)
    assert result.predict(rows).tolist() == result.labels.tolist()


def test_none_in_one_channel_is_the_missing_state():
    rows = sc.Sequences([[["job", None], ["job", "alone"], [None, None]]])
    assert rows[0] == ["job+(missing)", "job+alone"]
    with pytest.raises(ValueError, match="row 0, position 1 has 1 channels"):
        sc.Sequences([[["job", "alone"], ["job"]]])


@pytest.mark.parametrize(
    ("distance", "rows"),
    [
        (sc.OptimalMatching("transitions"), ["aab", "abb", "bcc"]),
        (sc.Hamming("transitions"), [[1, 1, 2], [1, 2, 2], [2, 3, 3]]),
        (sc.DynamicHamming(), ["aab", "abb", "bcc"]),
        (sc.NGrams(), ["aab", "abb", "bcc"]),
        (sc.Shape(), [[0.5, 1, 2], [2, 1, 0], [4, 4, 0]]),
        (sc.Standardized(), np.array([[0.5, 10], [2, 30], [4, 0]])),
        (sc.Resampled(), [[0.5, 1], [2, 1, 0], [4, 4, 0]]),
    ],
)
def test_fit_accepts_lists_and_arrays(distance, rows):
    fitted = distance.fit(rows)
    assert fitted(rows[0], rows[1]) == pytest.approx(sc.pairwise(rows, distance)[0, 1], abs=1e-5)
