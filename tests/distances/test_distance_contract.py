"""The contract of every distance. A new distance needs one entry in `CASES`."""

import pickle
import re
from functools import partial
from itertools import chain, combinations

import naive
import naive_costs
import numpy as np
import pytest
from generated import make_number_rows, make_token_rows

import seqcluster as sc
from seqcluster.distances.base import DISTANCES
from seqcluster.preprocessing.pipeline import fit_pipeline


def get_cost(a, b):
    return 0.3 + 0.45 * abs(int(a[1:]) - int(b[1:]))


def make_table_distance(prefix="t"):
    pairs = combinations(range(4), 2)
    costs = {(f"{prefix}{a}", f"{prefix}{b}"): get_cost(f"t{a}", f"t{b}") for a, b in pairs}
    return sc.OptimalMatching(costs, indel=0.7)


TRAINING_ROWS = make_token_rows(np.random.default_rng(0), 30, 4, 8, alphabet=3)
make_channel_rows = partial(make_number_rows, channels=3)
CASES = [
    (sc.Euclidean(), naive.compute_euclidean, make_number_rows),
    (sc.Euclidean(pad=2.5), partial(naive.compute_euclidean, pad=2.5), make_number_rows),
    (sc.Euclidean(), naive.compute_euclidean, make_channel_rows),
    (sc.Euclidean(), naive.compute_euclidean, make_token_rows),
    (sc.Hamming(), naive.compute_hamming, make_token_rows),
    (
        sc.Hamming(0.7),
        partial(naive_costs.compute_hamming, get_cost=lambda *_: 0.7, max_cost=0.7),
        make_token_rows,
    ),
    (
        sc.Hamming(make_table_distance().substitution),
        partial(
            naive_costs.compute_hamming,
            get_cost=lambda _, a, b: get_cost(a, b),
            max_cost=get_cost("t0", "t3"),
        ),
        make_token_rows,
    ),
    (
        sc.DynamicHamming().fit(sc.Sequences(TRAINING_ROWS)),
        naive_costs.fit_dynamic_hamming(TRAINING_ROWS),
        make_token_rows,
    ),
    (
        sc.Levenshtein(normalized=True),
        lambda x, y: naive.compute_edit_distance(x, y) / max(len(x), len(y), 1),
        make_token_rows,
    ),
    (sc.DTW(), naive.compute_dtw, make_number_rows),
    (sc.DTW(), naive.compute_dtw, make_token_rows),
    (sc.DTW(), naive.compute_dtw, make_channel_rows),
    (sc.DTW(window=0), partial(naive.compute_dtw, window=0), make_number_rows),
    (sc.DTW(window=2), partial(naive.compute_dtw, window=2), make_token_rows),
    (sc.DTW(window=3), partial(naive.compute_dtw, window=3), make_channel_rows),
    (sc.MSM(cost=0.4), partial(naive.compute_msm, cost=0.4), make_number_rows),
    (sc.DamerauLevenshtein(), naive.compute_damerau, make_token_rows),
    (
        sc.DamerauLevenshtein(restricted=True),
        partial(naive.compute_edit_distance, swaps=True),
        make_token_rows,
    ),
    (sc.Levenshtein(), naive.compute_edit_distance, make_token_rows),
    (sc.LCS(), partial(naive.compute_edit_distance, substitution=2), make_token_rows),
    (sc.OptimalMatching(), partial(naive.compute_edit_distance, substitution=2), make_token_rows),
    (
        sc.OptimalMatching(3, 2),
        partial(naive.compute_edit_distance, substitution=3, indel=2),
        make_token_rows,
    ),
    (
        sc.OptimalMatching(1.5, 1.25),
        partial(naive.compute_edit_distance, substitution=1.5, indel=1.25),
        make_token_rows,
    ),
    (
        sc.OptimalMatching(1.3, 0.9),
        partial(naive.compute_edit_distance, substitution=1.3, indel=0.9),
        make_token_rows,
    ),
    (
        make_table_distance(),
        partial(naive.compute_edit_distance, substitution=get_cost, indel=0.7),
        make_token_rows,
    ),
]


def has_token_costs(distance):
    return getattr(distance, "learned", ()) or isinstance(
        getattr(distance, "substitution", 1), tuple
    )


every_distance = pytest.mark.parametrize(
    ("distance", "slow", "make"),
    CASES,
    ids=[f"{i}-{case[0].name}" for i, case in enumerate(CASES)],
)


def test_every_named_distance_has_a_contract_case():
    built_in = {name for name, cls in DISTANCES.items() if cls.is_verified}
    feature_distances = {"ngrams", "shape", "standardized", "resampled"}  # in test_features.py
    assert {case[0].name for case in CASES} | feature_distances == built_in


def test_references_use_one_citation_style():
    pattern = r"([A-Z]\. )+\w[^()]* \(\d{4}\)\. .+\. .+, \d+-\d+\."
    cited = {name: cls.references for name, cls in DISTANCES.items() if cls.is_verified}
    assert {name for name in cited if not cited[name]} == {"euclidean", "standardized", "resampled"}
    for reference in chain.from_iterable(cited.values()):
        assert re.fullmatch(pattern, reference), reference


@every_distance
@pytest.mark.parametrize("count", [1, 15, 17, 33, 65])
def test_blocks_match_reference_at_lane_boundaries(distance, slow, make, count, rng):
    rows, others = make(rng, 3), make(rng, count)
    expected = naive.compute_matrix(slow, rows, others)
    np.testing.assert_allclose(sc.pairwise(rows, distance, others), expected, atol=1e-12)
    np.testing.assert_allclose(sc.pairwise(others, distance, rows), expected.T, atol=1e-12)


@every_distance
def test_pairs_and_blocks_match_reference_at_word_boundaries(distance, slow, make, rng):
    rows = [make(rng, 1, length, length)[0] for length in (1, 2, 16, 17, 31, 32, 33, 64, 65)]
    matrix = sc.pairwise(rows, distance)
    for (i, x), (j, y) in combinations(enumerate(rows), 2):
        expected = pytest.approx(slow(x, y))
        assert [matrix[i, j], distance(x, y), distance(y, x)] == [expected] * 3


@every_distance
def test_matrix_is_symmetric_with_zero_diagonal(distance, slow, make, rng):
    rows = make(rng, 150)
    matrix = sc.pairwise(rows, distance)
    assert (matrix == matrix.T).all()
    assert not matrix.diagonal().any()
    np.testing.assert_allclose(matrix, sc.pairwise(rows, distance, list(rows)), atol=1e-12)
    assert not any(distance(row, row) for row in rows[:10])


@every_distance
def test_center_never_costs_more_than_its_start(distance, slow, make, rng):
    for size in (1, 2, 5, 20):
        rows = make(rng, size + 1)
        data = fit_pipeline(rows, distance, rng.uniform(0.1, 5, size + 1))[0]
        members = data.slice_rows(0, size)
        for start in (data.get_row(0), data.get_row(size)):
            before, after = data.stack_rows([start, distance.center(members, start)]).to_lists()
            costs = naive.compute_matrix(slow, [before, after], rows[:size]) ** distance.power
            assert costs[1] @ members.weights <= costs[0] @ members.weights + 1e-9


@every_distance
def test_centroids_reproduce_distances_and_labels(distance, slow, make, rng):
    rows = make(rng, 40)
    result = sc.k_means(4, rows, distance, seed=0)
    table = naive.compute_matrix(slow, rows, result.centroids)
    np.testing.assert_allclose(result.distances, table[range(40), result.labels], atol=1e-9)
    np.testing.assert_allclose(result.distances, table.min(axis=1), atol=1e-9)
    assert result.labels.tolist() == result.predict(rows).tolist()
    assert result.sizes.tolist() == sorted(result.sizes, reverse=True)
    assert result.sizes.all()


@pytest.mark.parametrize(
    "distance",
    [case[0] for case in CASES if case[2] is make_token_rows and not has_token_costs(case[0])],
)
def test_results_are_invariant_to_token_names_and_codes(distance, rng):
    rows = make_token_rows(rng, 60)
    expected = sc.k_means(3, rows, distance, seed=1).labels.tolist()
    names = {"t0": "z", "t1": "a", "t2": 7, "t3": ("m", 1)}
    codes, _ = sc.create_dicts([["t3", "t1", "t0", "t2"]])
    for dictionary in (names, codes):
        renamed = [[dictionary[token] for token in row] for row in rows]
        assert (sc.pairwise(renamed, distance) == sc.pairwise(rows, distance)).all()
        assert sc.k_means(3, renamed, distance, seed=1).labels.tolist() == expected


def test_labels_are_invariant_to_renaming_tokens_with_their_costs(rng):
    rows = make_token_rows(rng, 60)
    renamed = [[token.replace("t", "u") for token in row] for row in rows]
    expected = sc.k_means(3, rows, make_table_distance(), seed=1).labels
    assert (sc.k_means(3, renamed, make_table_distance("u"), seed=1).labels == expected).all()


@every_distance
def test_pickle_round_trip(distance, slow, make, rng):
    x, y = make(rng, 2)
    copy = pickle.loads(pickle.dumps(distance))
    assert (copy, hash(copy), copy(x, y)) == (distance, hash(distance), distance(x, y))
