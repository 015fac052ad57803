"""A result notices when it only sorts the rows by length or by level."""

import re

import families
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import seqcluster as sc
from seqcluster.evaluation.diagnostics import diagnose_clusters


def make_shape_at_random_level(group, rng):
    return families.make_shape_row(group, rng) + rng.normal(0, 10)


def make_content_at_random_length(group, rng):
    return (families.make_content_row(group, rng) * 30)[: int(20 * 25 ** rng.random())]


@pytest.mark.parametrize(
    ("family", "distance", "expected"),
    [
        (make_content_at_random_length, "levenshtein", "by length"),
        (make_shape_at_random_level, "euclidean", "by level"),
    ],
)
def test_suggested_distance_recovers_the_groups(family, distance, expected, rng):
    rows, labels = families.make_groups(family, rng)
    note = diagnose_clusters(sc.k_means(3, rows, distance, seed=0))
    assert expected in note
    better = sc.k_means(3, rows, re.search('"(.*)"', note)[1], seed=0)
    assert diagnose_clusters(better) is None
    assert adjusted_rand_score(labels, better.labels) > 0.9


def make_amplitude_row(group, rng):
    return 4**group * (0.4 + np.sin(2 * np.pi * (np.arange(100) / 10 + rng.random())))


@pytest.mark.parametrize(
    "family", [families.make_timing_row, families.make_spell_row, families.make_frequency_row]
)
def test_other_groups_get_no_note(family, rng):
    assert diagnose_clusters(sc.k_means(3, families.make_groups(family, rng)[0], seed=0)) is None


def test_points_single_clusters_and_matrices_get_no_note(rng):
    points = rng.normal(size=(60, 2)) + np.arange(60)[:, None] % 2 * 20
    assert diagnose_clusters(sc.k_means(2, points, seed=0)) is None
    assert diagnose_clusters(sc.k_medoids(2, sc.pairwise(points), "precomputed", seed=0)) is None
    assert (
        diagnose_clusters(sc.k_means(1, families.make_groups(families.make_level_row, rng)[0]))
        is None
    )
    assert diagnose_clusters(sc.k_means(2, ["a" * 30, "b" * 33] * 10, seed=0)) is None


def test_level_correlated_with_amplitude_gets_no_note(rng):
    rows, labels = families.make_groups(make_amplitude_row, rng)
    assert diagnose_clusters(sc.from_labels(rows, labels, "euclidean")) is None


def test_dissimilar_rows_of_different_lengths_get_no_note():
    assert diagnose_clusters(sc.k_means(3, ["abcde", "abfghie", "abjklmnoe"] * 10, seed=0)) is None


def test_length_that_the_distance_ignores_gets_its_own_note():
    note = diagnose_clusters(sc.k_means(2, ["ab" * 2, "xy" * 20] * 10, "ngrams", seed=0))
    assert "from 4 to 40. The distance does not measure length" in note
