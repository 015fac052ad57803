"""DTW barycenters and median strings."""

from pathlib import Path

import numpy as np
import pytest
from generated import make_number_rows, make_token_rows, mutate_row

import seqcluster as sc
from seqcluster.distances.chunking import compute_total_costs
from seqcluster.distances.dtw import get_search_distance

WALKS = Path(__file__).parents[1] / "fixtures" / "dtw_walks.csv"


@pytest.mark.parametrize("channels", [None, 3])
@pytest.mark.parametrize(("min_length", "max_length"), [(1, 3), (4, 40), (25, 25)])
def test_barycenter_cost_is_nonincreasing_and_length_is_in_range(
    channels, min_length, max_length, rng
):
    distance = sc.DTW()
    for count in (2, 3, 40):
        rows = make_number_rows(rng, count, min_length, max_length, channels)
        members = sc.Sequences(rows, weights=rng.uniform(0.1, 3, count))
        centers = [members.get_row(0)]
        for _ in range(8):
            centers.append(distance.center(members, centers[-1]))
        costs = compute_total_costs(distance, members.stack_rows(centers), members)
        assert (np.diff(costs) < 1e-9).all()
        assert all(members.lengths.min() <= len(center) <= members.max_length for center in centers)


def test_barycenter_drops_redundant_items_and_splits_others():
    members = sc.Sequences([[0.0, 0.0, 0.0, 4.0, 8.0, 12.0], [0.0, 0.0, 4.0, 8.0, 12.0, 12.0]])
    start = np.array([0.0, 0.0, 0.0, 0.0, 6.0, 12.0])
    assert sc.DTW().center(members, start).tolist() == [0, 0, 0, 4, 8, 12]


def test_barycenter_cost_is_stable_across_seeds():
    walks = sc.read_sequences(WALKS)
    costs = [sc.k_means(1, walks, "dtw", seed=seed).cost for seed in range(10)]
    assert max(costs) < 1.03 * min(costs)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e40), (0, 1e-40)])
def test_single_precision_search_returns_exact_distances(offset, scale, rng):
    labels = np.arange(120) % 2
    values = np.sin(np.outer(labels + 1, np.arange(100)) / 9) + rng.normal(0, 0.1, (120, 100))
    rows = sc.Sequences(offset + scale * values)
    assert (get_search_distance(sc.DTW(), rows) != sc.DTW()) == ((offset, scale) == (0, 1))
    result = sc.k_means(2, rows, "dtw", seed=0)
    assert (result.labels == labels).all()
    assert (result.distances == sc.pairwise(result.centers, "dtw", rows).min(axis=0)).all()


def test_median_of_long_spells_has_median_durations():
    rows = ["a" * first + "b" * (200 - first) for first in (20, 90, 100, 110, 180)]
    for distance in ("damerau-levenshtein", "optimal-matching"):
        result = sc.k_means(1, rows, distance, init=[rows[0]])
        assert result.centroids == [rows[2]]


def test_fixed_length_median_can_shift_tokens(rng):
    original = make_token_rows(rng, 1, 30, 30, alphabet=9)[0]
    rows = [[*original[:i], "other", *original[i + 1 :]] for i in range(30)]
    result = sc.k_means(1, rows, "levenshtein", init=[[*original[1:], "t0"]])
    assert result.centroids == [original]


def test_median_finds_insertion_masked_by_rejected_edit(rng):
    original = make_token_rows(rng, 1, 30, 30, alphabet=12)[0]
    rows = [mutate_row(rng, original, 0.4, 12) for _ in range(200)]
    for position in range(30):
        start = original[:position] + original[position + 1 :]
        assert sc.k_means(1, rows, "damerau-levenshtein", init=[start]).centroids == [original]


def test_median_band_includes_off_diagonal_paths(rng):
    original = make_token_rows(rng, 1, 400, 400, alphabet=12)[0]
    rows = [[f"new{i}"] * 80 + original[:-80] for i in range(2)]
    rows += [original[80:] + [f"new{i}"] * 80 for i in range(2, 4)]
    start = [*original[:200], "error", *original[201:]]
    assert sc.k_means(1, rows, "levenshtein", init=[start]).centroids == [original]


def test_row_with_majority_weight_is_the_median():
    rows = ["abc", "abd", "abdd"]
    for weight, median in [(3, "abc"), (1, "abd")]:
        result = sc.k_means(1, rows, "levenshtein", init=["abc"], weights=[weight, 1, 1])
        assert result.centroids == [median]


def test_median_supports_large_vocabulary(rng):
    original = [f"word{i}" for i in range(400)]
    rows = [mutate_row(rng, original, 0.05, 5000) for _ in range(9)]
    assert sc.k_means(1, rows, seed=0, dist_fun="damerau-levenshtein").centroids == [original]
