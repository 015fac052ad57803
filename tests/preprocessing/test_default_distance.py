"""The rule that picks a distance when none is named."""

import families
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import seqcluster as sc


def get_default_distance(rows, **options):
    return sc.k_means(1, rows, seed=0, **options).distance


@pytest.mark.parametrize(
    ("family", "distance"),
    [
        (families.make_timing_row, sc.Euclidean()),
        (families.make_level_row, sc.Euclidean()),
        (families.make_frequency_row, sc.Shape()),
        (families.make_shape_row, sc.Shape()),
        (families.make_content_row, sc.NGrams()),
        (families.make_order_row, sc.NGrams()),
        (families.make_spell_row, sc.DamerauLevenshtein()),
    ],
)
def test_default_distance_recovers_each_family(family, distance, rng):
    rows, labels = families.make_groups(family, rng)
    result = sc.k_means(3, rows, seed=0)
    assert result.distance == distance
    assert adjusted_rand_score(labels, result.labels) > 0.9
    assert result.distance_reason.startswith(f"{type(distance).__name__} was chosen")


def test_every_entry_point_agrees_and_a_named_distance_needs_no_reason(rng):
    rows, _ = families.make_groups(families.make_content_row, rng)
    named = sc.k_means(3, rows, "ngrams", seed=0)
    assert named.distance_reason is None
    assert (sc.pairwise(rows) == sc.pairwise(rows, named.distance)).all()
    results = [sc.k_medoids(2, rows), sc.hierarchical(5, rows), sc.choose_k(rows).best]
    assert {result.distance for result in results} == {sc.NGrams()}


def test_variants_of_any_length_get_an_edit_distance(rng):
    routes = [rng.choice(list("abcdefghij"), length) for length in (12, 30, 90)]
    rows = ["".join(route[rng.random(len(route)) > 0.07]) for route in routes * 40]
    assert get_default_distance(rows) == sc.DamerauLevenshtein()


def test_unalignable_rows_of_one_length_get_ngrams(rng):
    rows = [row[:20] for row in families.make_groups(families.make_content_row, rng)[0]]
    assert get_default_distance(rows) == sc.NGrams()
    letters = rng.choice(list("acgt"), (600, 60))
    letters[:300, 10:15], letters[300:, 40:45] = list("gtaag"), list("ccatt")
    result = sc.k_means(2, list(map("".join, letters)), seed=0)
    assert result.distance == sc.NGrams(1, anchored=True)
    assert adjusted_rand_score(np.arange(600) < 300, result.labels) > 0.9


def test_binary_rows_get_ngrams_only_if_overdispersed(rng):
    def make_binary_row(probability):
        return "".join(np.where(rng.random(rng.integers(10, 80)) < probability, "a", "b"))

    assert sc.choose_k([make_binary_row(0.5) for _ in range(300)], seed=0).k == 1
    assert (
        get_default_distance([make_binary_row(probability) for probability in [0.35, 0.65] * 100])
        == sc.NGrams()
    )


def test_default_distance_is_robust_to_a_few_outliers(rng):
    days, labels = families.make_groups(families.make_level_row, rng, group_size=100)
    days[5], days[50] = days[5][:-1], np.append(days[50], days[50][-1])
    result = sc.k_means(3, days, seed=0)
    assert result.distance == sc.Resampled(96)
    assert adjusted_rand_score(labels, result.labels) == 1
    assert get_default_distance([*days, np.full(96, 1e6), rng.normal(size=5000)]) == sc.Resampled(
        96
    )
    careers, _ = families.make_groups(families.make_spell_row, rng)
    assert get_default_distance([*careers, "a", "abc" * 2000]) == sc.DamerauLevenshtein()


def test_columns_in_different_units_are_standardized(rng):
    labels = np.arange(200) % 2
    table = np.column_stack([rng.normal(labels * 8), rng.normal(50_000, 9000, 200)])
    result = sc.k_means(2, table, seed=0)
    assert result.distance == sc.Standardized()
    assert adjusted_rand_score(labels, result.labels) == 1
    assert all(40_000 < income < 60_000 for _, income in result.centroids)


def test_points_on_one_scale_are_not_standardized(rng):
    collinear = rng.normal(size=(200, 2)) + np.arange(200)[:, None] % 4 * [100, 0]
    assert get_default_distance(collinear) == sc.Euclidean()
    with_outlier = rng.normal(size=(200, 3))
    with_outlier[7, 1] = 1e6
    assert get_default_distance(with_outlier) == sc.Euclidean()
    assert (
        get_default_distance(rng.exponential(size=(60, 40)) * (rng.random((60, 40)) < 0.03))
        == sc.Euclidean()
    )
    centers = rng.normal(size=(3, 300)) * 0.2
    assert get_default_distance(rng.normal(centers[np.arange(150) % 3])) == sc.Euclidean()


def test_random_walks_get_euclidean_and_one_cluster(rng):
    choice = sc.choose_k(rng.normal(size=(150, 60)).cumsum(axis=1), seed=0)
    assert (choice.k, choice.best.distance) == (1, sc.Euclidean())


def test_columns_named_in_words_are_no_series(rng):
    walks = rng.normal(size=(100, 15)).cumsum(axis=1).cumsum(axis=1) / 20
    walks += rng.normal(0, 5, (100, 1))
    assert get_default_distance(pd.DataFrame(walks).add_prefix("week")) == sc.Shape()
    words = "calm warm kind bold neat open shy fair keen glad wise loud firm soft mild"
    names = words.split()
    assert get_default_distance(pd.DataFrame(walks, columns=names)) == sc.Euclidean()


def test_few_rows_or_short_series_get_the_basic_distances(rng):
    assert get_default_distance(["a", "abcdefgh" * 9, "xyz"] * 50) == sc.DamerauLevenshtein()
    assert get_default_distance([[0.5, 1000.0], [0.7, 5000.0], [0.1, 9000.0]]) == sc.Euclidean()
    assert (
        get_default_distance([rng.normal(size=length) for length in rng.integers(3, 9, 50)])
        == sc.DTW()
    )


def test_zero_weight_rows_are_ignored(rng):
    careers, _ = families.make_groups(families.make_spell_row, rng)
    clicks, _ = families.make_groups(families.make_content_row, rng)
    weights = np.repeat([1, 0], 120)
    assert get_default_distance(careers + clicks, weights=weights) == sc.DamerauLevenshtein()
    assert get_default_distance(careers + clicks, weights=1 - weights) == sc.NGrams()


@pytest.mark.parametrize(
    "family",
    [
        families.make_timing_row,
        families.make_level_row,
        families.make_frequency_row,
        families.make_content_row,
        families.make_order_row,
    ],
)
def test_twelve_long_rows_are_a_sufficient_sample(family, rng):
    rows, labels = families.make_groups(family, rng, group_size=4)
    assert adjusted_rand_score(labels, sc.k_means(3, rows, seed=0).labels) == 1
