from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import make_token_clusters

import seqcluster as sc
from seqcluster.reporting.summary.attributes import summarize_attributes
from seqcluster.reporting.summary.clusters import summarize_clusters
from seqcluster.reporting.summary.tokens import Pattern

DATA = Path(__file__).parents[2] / "data"


def test_summary_matches_expected_values():
    rows = ["abcd"] * 6 + ["abce", "abcdefg"] + ["xdcy"] * 2
    table = sc.k_means(2, sc.Sequences(rows, ids="ABCDEFGHIJ"), seed=0).summary()
    assert table.index.name == "cluster"
    assert table.loc[0].to_dict() == {
        "rows": 8,
        "size": 8,
        "share": 0.8,
        "spread": 0.5,
        "center": "abcd",
        "typical": "A",
        "outliers": ["H"],
        "tokens": ["a", "b", "e"],
        "steps": [("a", "b"), ("b", "c"), ("c", "d")],
        "lacks": ["x", "y"],
        "repeats": [],
        "ends": ["d"],
        "length": 4,
        "time": {"a": 1, "b": 1, "c": 1, "d": 7 / 8, "e": 2 / 8, "f": 1 / 8, "g": 1 / 8},
    }


def test_token_order_is_reported_in_steps():
    first = (
        summarize_clusters(sc.k_means(2, ["aab", "aab", "baa"], seed=0)).profiles[0].tokens.patterns
    )
    assert (first["tokens"], first["steps"]) == ([], [Pattern(("a", "b"), 1.0, 0.0)])


def test_weights_are_equivalent_to_copies():
    rows, weights = ["abc", "abd", "xyz", "xy", "abcdefgh"], [5, 2, 3, 1, 0]
    weighted = sc.k_means(2, sc.Sequences(rows, weights=weights), seed=0).summary()
    copies = [row for row, weight in zip(rows, weights, strict=True) for _ in range(weight)]
    copied = sc.k_means(2, copies, seed=0).summary()
    assert (weighted["rows"].tolist(), copied["rows"].tolist()) == ([3, 2], [7, 4])
    differing = ["rows", "typical"]
    pd.testing.assert_frame_equal(weighted.drop(columns=differing), copied.drop(columns=differing))


def test_pattern_prevalence_matches_naive_count(rng):
    result = sc.k_means(3, make_token_clusters(rng, 3, 30, alphabet=25)[0], seed=0)
    for cluster, profile in enumerate(summarize_clusters(result).profiles):
        patterns = profile.tokens.patterns
        assert patterns["tokens"]
        assert patterns["steps"]
        for pattern in patterns["tokens"] + patterns["steps"] + patterns["lacks"]:
            contains = pd.Series(
                [
                    any(
                        tuple(row[i : i + len(pattern.tokens)]) == pattern.tokens
                        for i in range(len(row))
                    )
                    for row in result.data
                ]
            )
            assert pattern.inside == pytest.approx(contains[result.labels == cluster].mean())
            assert pattern.outside == pytest.approx(contains[result.labels != cluster].mean())


def test_numeric_outliers_are_sorted_farthest_first():
    table = sc.k_means(1, [[x] for x in [*range(-10, 11), 50, -60]]).summary()
    assert table.loc[0, "outliers"] == [22, 21]
    assert "tokens" not in table


def test_center_of_precomputed_matrix_is_an_id():
    names = ["ann", "bo", "cy"]
    matrix = pd.DataFrame([[0, 1, 2], [1, 0, 1], [2, 1, 0]], names, names)
    assert sc.k_medoids(1, matrix, "precomputed").summary().loc[0, "center"] == "bo"


def test_summary_with_empty_clusters_and_empty_rows():
    with pytest.warns(UserWarning, match="empty"):
        result = sc.k_means(3, ["", "", "ab"], seed=0)
    assert result.summary()["center"].tolist() == ["(empty)", "ab"]


def test_repeats_and_ends_distinguish_rows_with_equal_token_sets():
    rows = [
        ["triage", "work", "close"],
        ["triage", "triage", "work", "close"],
        ["triage", "work"],
    ]
    table = sc.from_labels(rows * 5, ["usual", "twice", "open"] * 5).summary()
    assert table["repeats"].to_dict() == {"open": [], "twice": ["triage"], "usual": []}
    assert table.loc["open", "ends"] == ["work"]
    assert table["length"].to_dict() == {"open": 2, "twice": 4, "usual": 3}


def test_series_level_amplitude_and_peak():
    rows = [[1, 5, 1, 1], [2, 8, 2, 4], [0, 9, 0, 3], [10, 10, 10, 14]]
    data = sc.Sequences(rows, times=["night", "morning", "noon", "evening"])
    table = sc.from_labels(data, [0, 0, 0, 1], "euclidean").summary()
    assert table[["level", "amplitude", "peak"]].values.tolist() == [
        [3, 6, "morning"],
        [11, 4, "evening"],
    ]


def test_channels_are_summarized_separately():
    rows = np.array([[[0, 10], [4, 10], [2, 40]]] * 2, float)
    data = sc.Sequences(rows).replace_metadata(channel_names=("x", "y"))
    row = sc.k_means(1, data, "euclidean").summary().loc[0]
    assert row[["level x", "peak x", "level y", "amplitude y", "peak y"]].tolist() == [
        2,
        2,
        20,
        30,
        3,
    ]


def test_points_report_distinguishing_columns(rng):
    table = pd.DataFrame(rng.normal(size=(80, 2)), columns=["height", "weight"])
    table.loc[:39, "weight"] += 50
    (phrase,) = sc.from_labels(table, [0] * 40 + [1] * 40, "euclidean").summary()["columns"].iloc[0]
    assert phrase.startswith(f"weight (median {table.weight[:40].median():.4g} against")


def test_attribute_statistics_match_pandas(rng):
    labels = rng.integers(3, size=600)
    table = pd.DataFrame(
        {
            "sex": np.where(rng.random(600) < 0.3 + 0.5 * (labels == 0), "f", "m"),
            "age": rng.integers(20, 60, 600) + 20.0 * (labels == 1),
        }
    )
    table.loc[::7] = None
    weights = rng.integers(1, 4, 600)
    columns = {name: cells.array for name, cells in table.items()}
    sex, age = summarize_attributes(columns, labels, weights.astype(float), 3)
    copies = table.assign(cluster=labels).loc[table.index.repeat(weights)].reset_index()
    fractions = pd.crosstab(copies.sex, copies.cluster, normalize="columns")
    assert sex.table[:, :-1] == pytest.approx(fractions.to_numpy())
    assert age.table[0, :-1].tolist() == copies.groupby("cluster").age.median().tolist()
    assert sex.contrasts[0].categories == ["f"]
    assert age.contrasts[1].outside == copies.age[copies.cluster != 1].median()


def test_attribute_false_positive_rate_is_below_1_percent(rng):
    is_significant = []
    for _ in range(100):
        labels = rng.choice(4, 200, p=[0.6, 0.3, 0.08, 0.02])
        columns = {
            "two": rng.integers(2, size=200),
            "amount": rng.normal(size=200),
            "many": [f"v{value}" for value in rng.integers(40, size=200)],
            "name": [f"n{row}" for row in range(200)],
        }
        for attribute in summarize_attributes(columns, labels, np.ones(200), 4):
            is_significant += [contrast is not None for contrast in attribute.contrasts]
    assert np.mean(is_significant) < 0.01


def test_survey_weight_scale_does_not_affect_significance(rng):
    rows, labels = ["ab", "cd"] * 10, [0, 1] * 10
    attributes = {"sex": ["f"] * 3 + ["m"] * 17}
    data = sc.Sequences(rows, weights=[1000.5] * 20, attributes=attributes)
    assert sc.from_labels(data, labels).summary()["attributes"].tolist() == [[], []]


DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(140)]


@pytest.mark.parametrize(
    "days",
    [DAYS, np.array(DAYS, "datetime64[ns]"), pd.Series(pd.to_datetime(DAYS, utc=True))],
    ids=["dates", "numpy", "pandas"],
)
def test_dates_are_summarized_by_weekday_and_durations_by_median(days):
    weekend = np.array([day.weekday() >= 5 for day in DAYS])
    durations = np.where(weekend, 72, 5).astype("timedelta64[h]")
    data = sc.Sequences(["ab"] * 140, attributes={"start": days, "duration": durations})
    assert sc.from_labels(data, weekend).summary()["attributes"].iloc[1] == [
        "start weekday = Sat, Sun (100% against 0%)",
        "duration (median 3 days against 5 hours)",
    ]


def test_summary_accepts_mixed_attribute_dtypes():
    attributes = {
        "lists": [[1], [2], [1], [2]],
        "empty": [None] * 4,
        "mixed": [1, "a", None, float("nan")],
        "nullable": pd.array([1, 2, None, 3], "Int64"),
        "huge": [10**400, 1, 2, 3],
        7: [True, False, True, False],
    }
    result = sc.k_means(2, sc.Sequences(["a", "b"] * 2, attributes=attributes), seed=0)
    assert [attribute.name for attribute in summarize_clusters(result).attributes] == [
        "lists",
        "mixed",
        "nullable",
        "huge",
        "7",
    ]


def test_loaded_event_log_prints_identically(tmp_path):
    tickets = sc.read_events(DATA / "tickets.csv", case="ticket", event="event", time="time")
    result = sc.k_means(3, tickets, seed=0)
    result.save(tmp_path / "result.json", include_attributes=True)
    assert "; duration " in str(result)
    assert str(sc.load(tmp_path / "result.json")) == str(result)


def test_crosstab_matches_pandas():
    data = sc.read_sequences(DATA / "careers.csv", weight_column="weight")
    result = sc.k_medoids(3, data, "hamming", seed=0).rename(list("ABC"))
    names, grades = result.to_frame()["cluster_name"], data.attributes["grades"]
    expected = pd.crosstab(names, grades, data.weights, aggfunc="sum")
    assert result.crosstab("grades").stack().to_dict() == pytest.approx(expected.stack().to_dict())
    fractions = result.crosstab(grades[::-1], shares=True).to_numpy()
    assert fractions == pytest.approx(expected.div(expected.sum(axis=1), axis=0).to_numpy())
