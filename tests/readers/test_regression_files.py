"""Generated inputs in layouts that were once misread, or rejected without a useful suggestion."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from reader_helpers import (
    CASE_DIRECTORY,
    apply_suggestions,
    assert_rows_equal,
    get_notes,
    read_candidates,
    read_event_text,
    read_rows,
    read_text,
    to_lines,
)

import seqcluster as sc
from seqcluster import limits

MISSING = "(missing)"


def read_offered_rows(path):
    """Return the rows of each suggestion in the error for an ambiguous file."""
    return [data.to_lists() for data in apply_suggestions(path)]


@pytest.mark.parametrize("sep", [" ", ",", ";", "\t"])
def test_codes_in_long_runs_are_states_with_any_separator(sep):
    text = (CASE_DIRECTORY / "state_codes_space_separated.txt").read_text()
    data = read_text(text.replace(" ", sep))
    assert data.to_lists() == [line.split() for line in text.splitlines()]
    assert "the integers are states" in repr(data)
    assert read_rows(text.replace(" ", sep), kind="numbers")[0][7:9] == [1, 2]


def test_date_and_clock_with_noon_and_midnight_give_days():
    path = CASE_DIRECTORY / "date_and_clock_with_noon_midnight.csv"
    expected = pd.read_csv(path)[["volume", "speed"]].to_numpy().reshape(21, 24, 2)
    data = sc.read_sequences(path)
    assert (data.to_lists(), data.channel_names) == (expected.tolist(), ["volume", "speed"])


@pytest.mark.parametrize("options", [{}, {"period": "day"}])
def test_epoch_seconds_give_days(options):
    path = CASE_DIRECTORY / "epoch_seconds_and_value.csv"
    data = sc.read_sequences(path, **options)
    assert data.to_lists() == pd.read_csv(path)["power"].to_numpy().reshape(14, 24).tolist()
    assert data.ids[0] == "2021-01-04"


def test_dashes_below_two_header_rows_are_missing_numbers():
    path = CASE_DIRECTORY / "two_header_rows_dash_gaps.csv"
    numbers = pd.read_csv(path, header=1, na_values="---").select_dtypes("number")
    expected = numbers.to_numpy().tolist()
    assert repr(expected) in map(repr, read_offered_rows(path))
    assert_rows_equal(sc.read_sequences(path, columns="low:max"), [row[3:7] for row in expected])


def test_joined_sessions_in_long_table_are_sequences():
    path = CASE_DIRECTORY / "long_table_of_joined_sessions.csv"
    expected = [list(session) for session in ("PQT", "TQR", "PQT", "QT", "PQT", "R", "PQT")]
    assert sc.read_sequences(path).to_lists() == expected


def test_label_before_space_separated_tokens_is_an_attribute():
    path = CASE_DIRECTORY / "label_tab_then_space_tokens.txt"
    records = [line.split() for line in path.read_text().splitlines()]
    data = apply_suggestions(path)[0]
    assert data.to_lists() == [record[1:] for record in records]
    assert data.attributes.iloc[:, 0].tolist() == [int(record[0]) for record in records]


@pytest.mark.parametrize("has_header", [False, True])
@pytest.mark.parametrize("index", [0, 10, 20])
@pytest.mark.parametrize("cells", [[1] * 12 + [2] * 12, range(1, 25)], ids=["class", "id"])
def test_class_or_id_column_in_any_position_is_not_clustered_silently(cells, index, has_header):
    values = np.random.default_rng(0).normal(size=(24, 20)).cumsum(axis=1).round(2)
    frame = pd.DataFrame(values).add_prefix("t")
    frame.insert(index, "k", cells)
    text = frame.to_csv(index=False, header=has_header)
    is_ambiguous = sc.inspect_table(io.StringIO(text)).problem is not None
    results = read_candidates(text) if is_ambiguous else [read_text(text)]
    assert values.tolist() in [data.to_lists() for data in results]


def test_series_below_header_of_digits_are_columns():
    path = CASE_DIRECTORY / "time_down_header_of_digits.csv"
    expected = pd.read_csv(path, index_col=0).T.to_numpy().tolist()
    with pytest.raises(ValueError, match="transpose=True"):
        sc.read_sequences(path)
    assert sc.read_sequences(path, transpose=True).to_lists() == expected


def test_spells_aligned_with_double_tabs_give_days():
    path = CASE_DIRECTORY / "spells_aligned_with_double_tabs.txt"
    days = {}
    for date, *_, activity in map(str.split, path.read_text().splitlines()[2:]):
        days.setdefault(date, []).append(activity)
    data = sc.read_sequences(path)
    assert (data.ids, data.to_lists()) == (list(days), list(days.values()))


def test_header_names_match_cells_aligned_with_double_tabs():
    path = CASE_DIRECTORY / "spells_aligned_with_double_tabs.txt"
    data = sc.read_events(path, event="Activity", time="Begin time", period="day")
    assert data[0] == ["Rest", "Wash", "Meal", "Out", "Meal", "Screen"]


def test_decimal_codes_in_wide_spells_are_offered_as_tokens():
    path = CASE_DIRECTORY / "wide_spell_triples_decimal_codes.csv"
    records = list(csv.reader(path.read_text().splitlines()))[1:]
    expected = [list(filter(None, record[1::3])) for record in records]
    observed = [
        [[token for token in row if token != MISSING] for row in rows]
        for rows in read_offered_rows(path)
    ]
    assert expected in observed


def test_cross_section_with_date_column_is_points():
    path = CASE_DIRECTORY / "cross_section_with_a_date_column.csv"
    expected = pd.read_csv(path, sep=";")[["Price", "Yield", "Daily Volume"]]
    data = sc.read_sequences(path)
    assert (data.kind, data.to_lists()) == ("points", expected.to_numpy().tolist())


def test_suggestion_for_all_families_includes_every_column():
    path = CASE_DIRECTORY / "families_advice_all_omits_columns.tsv"
    expected = pd.read_csv(path, sep="\t", index_col=0).to_numpy().tolist()
    assert expected in read_offered_rows(path)


@pytest.mark.parametrize(
    ("name", "case"),
    [("gps_interleaved_by_time.csv", "CabID"), ("gps_blocks_without_time.csv", "route")],
)
def test_gps_tracks_need_no_options(name, case):
    groups = pd.read_csv(CASE_DIRECTORY / name).groupby(case, sort=False)
    expected = {key: group.iloc[:, -2:].to_numpy().tolist() for key, group in groups}
    data = sc.read_sequences(CASE_DIRECTORY / name)
    assert (data.ids, data.to_lists()) == (list(expected), list(expected.values()))


def test_date_interpretations_with_equal_order_are_one_candidate():
    path = CASE_DIRECTORY / "two_digit_year_same_both_ways.csv"
    expected = [["open", "edit", "save"], ["open", "read", "close"]]
    data = sc.read_sequences(path)
    assert (data.ids, data.to_lists()) == (["u0", "u1"], expected)
    assert "the dates are ambiguous" in get_notes(data)
    assert [candidate.to_lists() for candidate in read_candidates(path)].count(expected) == 1


def test_late_start_keeps_its_years_and_empty_row_is_reported():
    path = CASE_DIRECTORY / "years_with_empty_row_and_late_start.csv"
    expected = pd.read_csv(path, index_col=0).dropna(how="all")
    data = sc.read_sequences(path)
    assert_rows_equal(data, expected.to_numpy().tolist())
    assert (data.ids, data.times) == (expected.index.tolist(), list(range(2000, 2012)))
    assert "1 row without numbers left out: line 9" in get_notes(data)
    with pytest.raises(ValueError, match=r'line 5, column "2000": a number is missing \(6 in all'):
        sc.k_means(2, data)


def test_state_codes_among_survey_covariates_need_no_options():
    """The layout of TraMineR's biofam, as R's `write.csv` saves it."""
    rng = np.random.default_rng(0)
    ages = np.arange(15, 31)
    states = (ages >= rng.integers(18, 24, (60, 1))) * rng.integers(1, 4, (60, 1))
    states = np.where(ages >= rng.integers(25, 33, (60, 1)), 6, states)
    covariates = {
        "idhous": rng.permutation(90_000)[:60],
        "sex": rng.choice(["man", "woman"], 60),
        "birthyr": rng.integers(1909, 1958, 60),
        "p02r01": rng.choice(["none", "other", None], 60),
        "p02r04": rng.choice(["never", "once a week"], 60),
    }
    columns = covariates | {f"a{age}": cells for age, cells in zip(ages, states.T, strict=True)}
    columns |= {"wp00tbgp": rng.uniform(500, 1500, 60), "wp00tbgs": rng.uniform(0.5, 1.5, 60)}
    frame = pd.DataFrame(columns, rng.permutation(2000)[:60])
    data = read_text(frame.to_csv(na_rep="NA"))
    assert (data.to_lists(), data.ids) == (states.astype(str).tolist(), frame.index.tolist())
    assert list(data.attributes) == [*covariates, "wp00tbgp", "wp00tbgs"]


def test_joined_paths_with_counts_need_no_options():
    rng = np.random.default_rng(0)
    pages = ["account", "home", "product", "search", "end"]
    paths = sorted({tuple(rng.choice(pages, rng.integers(2, 7)).tolist()) for _ in range(200)})
    counts = rng.geometric(0.01, len(paths)).tolist()
    data = read_text("".join(f"{'-'.join(p)},{n}\n" for p, n in zip(paths, counts, strict=True)))
    assert (data.to_lists(), data.weights.tolist()) == (list(map(list, paths)), counts)


def test_prices_with_one_ticker_in_each_column_need_no_options(tmp_path):
    rng = np.random.default_rng(0)
    values = (rng.uniform(20, 500, 30) * rng.normal(1, 0.01, (80, 30)).cumprod(axis=0)).round(2)
    tickers = ["".join(rng.choice(list("ABCDEFGHKLM"), 4)) for _ in range(30)]
    frame = pd.DataFrame(values, pd.bdate_range("2015-01-02", periods=80, name="Date"), tickers)
    frame.to_csv(path := tmp_path / "values.csv.gz")
    data = sc.read_sequences(path)
    assert (data.ids, data.to_lists()) == (tickers, values.T.tolist())


@pytest.mark.parametrize("name", ["reaction_time", "time_in_bed", "day_length", "hours", "age"])
def test_measurement_named_like_a_time_is_a_channel(name):
    values = np.random.default_rng(0).normal(8, 1, (12, 6, 2)).round(2)
    index = pd.MultiIndex.from_product(
        [range(12), pd.date_range("2024-01-01", periods=6)], names=["subject", "date"]
    )
    data = read_text(pd.DataFrame(values.reshape(-1, 2), index, [name, "score"]).to_csv())
    assert (data.channel_names, data.to_lists()) == ([name, "score"], values.tolist())


def test_prices_with_currency_sign_in_long_table_are_numbers():
    text = to_lines(
        "symbol,date,close A,2024-01-02,$1181.30 A,2024-01-03,$1190.05 "
        "B,2024-01-02,$7.10 B,2024-01-03,$7.25"
    )
    assert read_rows(text) == [[1181.3, 1190.05], [7.1, 7.25]]


def test_iso_weeks_are_put_on_weekly_grid():
    text = to_lines(
        "id,week,state 1,2020-W52,a 1,2020-W53,b 1,2021-W02,a "
        "2,2020-W52,b 2,2021-W01,b 2,2021-W02,a"
    )
    data = read_event_text(text, case="id", event="state", time="week", step="week")
    assert data.to_lists() == [["a", "b", MISSING, "a"], ["b", MISSING, "b", "a"]]
    assert data.times == ["2020-12-21", "2020-12-28", "2021-01-04", "2021-01-11"]


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("text", "keys", "options"),
    [
        ("id,y1,y2 111000.0,a,b 112000.0,b,b 113000.0,a,a", "id", {}),
        ("id,t,state 111000.0,1,a 111000.0,2,b 112000.0,1,b 112000.0,2,b", "id", {"case": "id"}),
        (
            "home,pid,t,state 111000.0,1,1,a 111000.0,1,2,b 111000.0,2,1,b 112000.0,1,1,b",
            ["home", "pid"],
            {"case": ["home", "pid"], "event": "state", "time": "t"},
        ),
    ],
    ids=["wide", "long", "composite"],
)
def test_ids_written_as_floats_join_with_source_frame(text, keys, options, as_frame):
    frame = pd.read_csv(io.StringIO(to_lines(text)))
    data = sc.read_sequences(frame if as_frame else io.StringIO(to_lines(text)), **options)
    result = sc.k_means(2, data, seed=0)
    joined = frame.join(result.to_frame()["cluster"], on=keys)
    assert joined.drop_duplicates(keys)["cluster"].tolist() == result.labels.tolist()


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("1,1,4,a 1,5,99999999,b 2,1,8,a", {}),
        ("1,1990,1994,a 1,1995,9999,b 2,1990,1998,a", {}),
        (
            "1,2020-01-01,2020-03-31,a 1,2020-04-01,9999-12-31,b 2,2020-01-01,2020-06-30,a",
            {"step": "month"},
        ),
        (
            "1,2020-01-01,2020-03-31,a 1,2020-04-01,9999-12-31,b 2,2020-01-01,2020-06-30,a",
            {"step": "day"},
        ),
    ],
    ids=["steps", "years", "months", "days"],
)
def test_placeholder_spell_end_is_rejected_with_its_line(rows, options):
    text = to_lines(f"id,begin,end,state {rows}")
    with pytest.raises(ValueError, match='line 3, column "end"'):
        read_event_text(text, case="id", event="state", time="begin", end="end", **options)


def test_grid_size_limit_is_enforced(monkeypatch):
    text = to_lines("id,begin,end,state 1,1,30,a 1,31,60,b 2,1,60,a")
    options = {"case": "id", "event": "state", "time": "begin", "end": "end"}
    monkeypatch.setattr(limits, "GRID_STEPS", 120)
    assert read_event_text(text, **options).lengths.tolist() == [60, 60]
    monkeypatch.setattr(limits, "GRID_STEPS", 119)
    with pytest.raises(ValueError, match=r"limits\.GRID_STEPS"):
        read_event_text(text, **options)


@pytest.mark.parametrize(
    ("irregular_line", "expected_ids"),
    [(",,", [0, 2, 3, 4]), ("y1,y2,y3", [0, 2, 3, 4]), ("", [0, 1, 2, 3])],
)
def test_default_ids_are_positions_in_read_csv(irregular_line, expected_ids):
    text = f"y1,y2,y3\na,a,a\n{irregular_line}\nb,b,b\na,a,a\nb,b,b"
    data = read_text(text)
    assert data.ids == expected_ids
    assert pd.read_csv(io.StringIO(text)).loc[data.ids].to_numpy().tolist() == data.to_lists()


def test_options_apply_to_list_columns():
    frame = pd.DataFrame({"steps": [["a", "b", "a"], ["A", "*", "B", "b"]]})
    data = sc.read_sequences(frame, fold_case=True, na_values="*")
    assert data.to_lists() == [list("aba"), list("abb")]
    labeled = sc.read_sequences(pd.DataFrame({"steps": [[1, 2], [2]]}), states={1: "on", 2: "off"})
    assert labeled.to_lists() == [["on", "off"], ["off"]]


@pytest.mark.parametrize("container", [list, pd.Series])
@pytest.mark.parametrize("distance", [None, "optimal-matching", "levenshtein"])
def test_strings_of_joined_states_are_rejected(container, distance):
    rows = container(["school-work-work", "school-school-work", "home-home-work"])
    with pytest.raises(ValueError, match=r"states joined by '-'.*str\.split\('-'\)"):
        sc.pairwise(rows, distance)
    assert sc.pairwise([row.split("-") for row in rows], "optimal-matching")[0].tolist() == [
        0,
        2,
        4,
    ]
    assert sc.pairwise(sc.Sequences(rows), "levenshtein")[0, 1] == 5


def test_hyphenated_names_are_compared_by_character():
    assert sc.pairwise(["anne-marie", "jean-luc", "anna-maria"], "levenshtein")[0, 2] == 2


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_in_memory_integers_in_long_runs_are_states(convert):
    codes = np.loadtxt(CASE_DIRECTORY / "state_codes_space_separated.txt", dtype=int)
    data = sc.k_means(2, convert(codes), seed=0).data
    assert (data.kind, data.to_lists()) == ("tokens", codes.tolist())
    assert sc.k_means(2, convert(codes), "euclidean", seed=0).data.tokens is None


def test_counts_with_many_zeros_are_not_read_as_states():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 5, (30, 24)) * (rng.random((30, 24)) < 0.1)
    with pytest.raises(ValueError, match="may be codes"):
        read_text(pd.DataFrame(counts).to_csv(index=False, header=False))


def test_first_column_role_is_independent_of_row_count():
    def get_outcome(row_count):
        values = np.random.default_rng(0).normal(50, 9, (row_count, 2)).round(1)
        frame = pd.DataFrame(values, columns=["height", "weight"])
        frame.insert(0, "dose", range(1, row_count + 1))
        inspection = sc.inspect_table(io.StringIO(frame.to_csv(index=False)))
        return "ambiguous" if inspection.problem else inspection.candidates[0].preview.max_length

    assert get_outcome(4) == get_outcome(20) == get_outcome(50)
