"""The k that "auto" selects, on one seeded data set of each kind."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from generated import is_same_partition, make_blobs, make_token_clusters, make_token_rows

import seqcluster as sc
from benchmarks.choosing_k import FAMILIES
from seqcluster.evaluation.choose_k.chance import shuffled

DATA_DIRECTORY = Path(__file__).parents[3] / "data"
TRIANGLE = [[0, 0], [8, 0], [3, 8]]
EDIT_DISTANCE = "damerau-levenshtein"
LIFE_COURSES = "tokens: life courses"
MIN_CORRECT_COUNTS = {  # of 20 data sets
    "tokens: habits that share their tokens, few repeats": 16,
    "tokens: habits that share their tokens, many repeats": 8,
    "tokens: three habits in 39 rows, 16 of them distinct": 8,
    "none: 20 to 150 random strings, with repeats": 18,
    "none: 20 to 150 copies of one habit, with slips": 16,
}


def generate_datasets(family, count):
    return [FAMILIES[family](np.random.default_rng(seed)) for seed in range(count)]


@pytest.mark.parametrize(
    "family", [name for name in FAMILIES if name not in (*MIN_CORRECT_COUNTS, LIFE_COURSES)]
)
def test_k_is_correct_on_a_majority_of_each_generated_family(family):
    distance = "dtw" if "DTW" in family else None
    assert (
        sum(sc.choose_k(rows, distance, seed=0).k == k for rows, k in generate_datasets(family, 3))
        >= 2
    )


@pytest.mark.parametrize("family", MIN_CORRECT_COUNTS)
def test_accuracy_on_small_datasets_of_short_rows(family):
    datasets = generate_datasets(family, 20)
    is_correct = [sc.choose_k(rows, "damerau-levenshtein", seed=0).k == k for rows, k in datasets]
    assert sum(is_correct) >= MIN_CORRECT_COUNTS[family]


def test_three_clusters_with_shared_tokens_are_detected():
    variants = {
        "gbscm": 8, "bsgcm": 1, "gbsmc": 1, "gbcm": 1, "gbscmp": 1, "gsbmc": 1,
        "pgmbs": 6, "pmgsb": 4, "pgmb": 1, "gpmbs": 1, "pcgmsb": 1,
        "cmbg": 6, "mcbsg": 4, "cmbgp": 1, "mcg": 1, "cbmsg": 1,
    }  # fmt: skip
    rows = [row for row, copies in variants.items() for _ in range(copies)]
    choice = sc.choose_k(rows, max_clusters=16, seed=0)
    assert choice.table.silhouette.idxmax() + 1 > 3
    assert choice.k == sc.cluster_counter(8, rows, runs=20, seed=0).k == 3


def test_life_courses_are_partitioned_and_reported_as_overlapping():
    choices = [
        sc.choose_k(rows, EDIT_DISTANCE, seed=0) for rows, _ in generate_datasets(LIFE_COURSES, 5)
    ]
    assert all(1 < choice.k <= 10 for choice in choices)
    overlapping = [choice for choice in choices if choice.evidence == "overlapping"]
    assert overlapping
    assert all("a useful division" in choice.reason for choice in overlapping)


@pytest.mark.parametrize("method", ["k-means", "k-medoids", "hierarchical"])
def test_max_clusters_at_or_above_the_selected_k_has_no_effect(method):
    for rows, _ in generate_datasets(LIFE_COURSES, 3):
        unlimited = sc.choose_k(rows, EDIT_DISTANCE, method=method, seed=0)
        for limit in (unlimited.k, unlimited.k + 1, 10, 20):
            limited = sc.choose_k(rows, EDIT_DISTANCE, method=method, max_clusters=limit, seed=0)
            assert limited.best.labels.tolist() == unlimited.best.labels.tolist()


@pytest.mark.parametrize("rate", [0, 0.02, 0.1])
def test_sweep_continues_for_many_small_clusters(rng, rate):
    rows, labels, _ = make_token_clusters(rng, 20, 5, rate=rate, length=40, alphabet=4)
    choice = sc.choose_k(rows, EDIT_DISTANCE, seed=0)
    assert is_same_partition(choice.best.labels, labels)
    assert choice.evidence == "separate"


@pytest.mark.parametrize("distance", [None, EDIT_DISTANCE])
def test_length_variation_alone_gives_one_cluster(rng, distance):
    choice = sc.choose_k(make_token_rows(rng, 60, 1, 80, 2), distance, seed=0)
    assert choice.table.silhouette.max() > 0.4
    assert choice.k == 1


def test_identical_rows_form_a_cluster():
    rows = ["gbscm"] * 5 + ["gbsmc", "gbcm"] + ["pmgb"] * 5 + ["pmg", "pmgbs"] + ["cspp"] * 7
    assert sc.choose_k(rows, seed=0).k == 3


def test_deciding_measure_is_consistent_with_the_reason():
    measures = set()
    for family in (LIFE_COURSES, "points: sizes 20:1, gap 7", "points: elongated 3:1"):
        for rows, _ in generate_datasets(family, 4):
            choice = sc.choose_k(rows, seed=0)
            column = choice.table.set_index("k")[choice.measure]
            measures.add(choice.measure)
            if choice.measure == "bend":
                assert f"{column[choice.k]:.1f} times as steeply" in choice.reason
            elif choice.measure == "valley":
                assert column[choice.k] > 5.5
            elif choice.measure == "distinct_silhouette":
                assert column[choice.k] >= 0.98 * column.max()
            elif choice.measure == "separate":
                match = re.search(r"k=(\d+) to k=(\d+) shows (\d+) groups", choice.reason)
                min_k, max_k, group_count = map(int, match.groups())
                assert set(column.loc[min_k:max_k]) == {group_count}
            else:
                assert column.idxmax() == choice.k
    assert measures >= {"bend", "separate", "penalized_silhouette"}


def test_shuffle_preserves_lengths_and_token_counts_by_position(rng):
    rows = sc.Sequences(make_token_rows(rng, 30, 2, 6))
    permuted = shuffled(rows, rng)
    assert permuted.to_lists() != rows.to_lists()
    assert permuted.lengths.tolist() == rows.lengths.tolist()
    before, after = (
        Counter(item for row in data.to_lists() for item in enumerate(row))
        for data in (rows, permuted)
    )
    assert before == after


@pytest.mark.parametrize(
    ("name", "k"),
    [
        ("sequences_str.csv", 3),
        ("sequences_num.csv", 3),
        ("points/three_blobs.txt", 3),
        ("points/five_blobs_3d.txt", 5),
        ("points/one_cloud.txt", 1),
    ],
)
def test_example_files_give_the_expected_k(name, k):
    rows = sc.read_sequences(DATA_DIRECTORY / name)
    assert {sc.choose_k(rows, seed=seed).k for seed in range(3)} == {k}


def test_example_event_log_gives_three_clusters():
    cases = sc.read_events(
        DATA_DIRECTORY / "tickets.csv", case="ticket", event="event", time="time"
    )
    assert sc.choose_k(cases, seed=0).k == 3


@pytest.mark.parametrize(
    ("rows", "k"),
    [
        (["abc"], 1),
        (["abc"] * 9, 1),
        (["abc", "xyz"], 1),
        (["abc"] * 30 + ["abd"] * 20, 1),
        (["abc", "abd", "xyz", "xyw"], 2),
        (["abc", "xyz", "pqr"] * 20, 3),
        (["abcd", "wxyz", "pqrs"] * 20 + ["abce"], 3),
        ([[0], [10], [20]] * 20, 3),
        ([[0, 0], [0, 1], [10, 10], [10, 11]], 2),
        ([[0.0], [0.3], [10.0], [10.4], [20.0], [20.2]] * 10, 3),
    ],
)
def test_few_distinct_rows_give_the_expected_k(rows, k):
    choice = sc.choose_k(rows, seed=0)
    assert (choice.k, len(choice.best.centers)) == (k, k)


def test_duplicates_increase_the_silhouette_but_not_k():
    variants = {
        "abcde": 6, "abde": 3, "abcdex": 2, "bacde": 1, "abcd": 1,
        "fghij": 5, "fghj": 3, "fgxhij": 2, "fghji": 2, "ghij": 1,
        "klmn": 5, "klm": 2, "kxlmn": 2, "lkmn": 2, "klmnx": 1, "kmn": 1,
    }  # fmt: skip
    rows = [row for row, copies in variants.items() for _ in range(copies)]
    choice = sc.choose_k(rows, max_clusters=16, seed=0)
    assert choice.table.silhouette.idxmax() + 1 > 10
    assert choice.k == 3
    assert sc.choose_k(sc.pairwise(rows), "precomputed", max_clusters=16, seed=0).k == 3


@pytest.mark.parametrize("centers", [[[0, 0]], TRIANGLE])
def test_k_is_invariant_to_duplicated_rows(rng, centers):
    points, _ = make_blobs(rng, centers, 40)
    for copies in (10, rng.zipf(2, len(points)).clip(max=50)):
        assert sc.choose_k(points.repeat(copies, axis=0), seed=0).k == len(centers)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_k_is_invariant_to_scale(rng, scale):
    assert sc.choose_k(make_blobs(rng, TRIANGLE, 30)[0] * scale, seed=0).k == 3


@pytest.mark.parametrize("distance", ["levenshtein", "lcs", "optimal-matching", "dtw"])
def test_other_token_distances_give_the_expected_k(rng, distance):
    assert sc.choose_k(make_token_clusters(rng, 4, 25, rate=0.15)[0], distance, seed=0).k == 4
    assert sc.choose_k(make_token_rows(rng, 80, 12, 12), distance, seed=0).k == 1


def test_distant_outlier_forms_a_cluster_and_is_reported(rng):
    points, labels = make_blobs(rng, TRIANGLE, 50, spread=0.7)
    choice = sc.choose_k(np.vstack([points, [[900, 900]]]), seed=0)
    assert is_same_partition(choice.best.labels, [*labels, 3])
    assert "Outliers take 1 cluster of the 4" in choice.reason


def test_parallel_elongated_clusters_are_not_split(rng):
    points, labels = make_blobs(rng, [[0, 0], [0, 12], [0, 24]], 200)
    choice = sc.choose_k(points * [8, 1], "euclidean", seed=0)
    assert is_same_partition(choice.best.labels, labels)
    assert (choice.evidence, choice.measure) == ("separate", "separate")


def test_small_clusters_are_not_merged_to_split_a_large_one(rng):
    small_clusters, labels = make_blobs(rng, [[40, 0], [46, 0]], 25, spread=0.5)
    points = np.vstack([small_clusters, rng.normal(0, 2, (600, 2))])
    choice = sc.choose_k(points, seed=0)
    assert is_same_partition(choice.best.labels, [*labels, *[2] * 600])
    assert choice.best.cost > sc.k_means(3, points, seed=0).cost
    assert choice.table.cost[2] == pytest.approx(choice.best.cost)


def test_separated_rings_are_not_split_into_arcs(rng):
    labels, phases = np.arange(90) % 3, rng.uniform(0, 2 * np.pi, (90, 1))
    points = np.zeros((90, 3, 9))
    angles = phases * np.arange(1, 5)
    points[np.arange(90), labels] = np.hstack(
        [np.sin(angles), np.cos(angles), np.full((90, 1), 1.5)]
    )
    choice = sc.choose_k(points.reshape(90, -1), "euclidean", seed=0)
    assert choice.table.penalized_silhouette.idxmax() + 1 > 3
    assert is_same_partition(choice.best.labels, labels)


def test_sweep_does_not_stop_early_on_a_grid_of_clusters(rng):
    points, _ = make_blobs(rng, 5 * np.mgrid[:6, :6].reshape(2, -1).T, 50)
    assert sc.choose_k(points, seed=0).k == 36
