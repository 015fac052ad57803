"""Long-format tables: column inference, spells, time grids, periods and attributes."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from reader_helpers import (
    CASE_DIRECTORY,
    apply_suggestions,
    assert_rows_equal,
    get_notes,
    read_event_text,
    read_text,
    to_lines,
)

from seqcluster import read_events, read_sequences

MISSING = "(missing)"


@pytest.mark.parametrize("reader", [read_sequences, read_events])
@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("name", "expected_id", "expected_start", "length"),
    [
        ("long_series_station.csv", "Aby", [20, 27, 30], 6),
        ("lms_log_unsorted.csv", "b2e", ["Page opened", "Attempt sent", "Post made"], 6),
        ("xes_export_shared_codes.csv", "T11", ["Open", "Post", "Pay"], 3),
        ("log_constant_first_columns.csv", "North", [13, 16, 19], 6),
        ("spells.csv", 1, ["school"] * 3, 12),
        ("tracks_long.csv", "T0", [[48.1, 11.5], [48.101, 11.5], [48.102, 11.5]], 5),
    ],
)
def test_unambiguous_long_table_needs_no_options(
    name, expected_id, expected_start, length, as_frame, reader
):
    data = reader(pd.read_csv(CASE_DIRECTORY / name) if as_frame else CASE_DIRECTORY / name)
    assert (data.ids[0], data[0][:3], data.lengths.tolist()) == (
        expected_id,
        expected_start,
        [length] * 4,
    )


def test_result_is_invariant_to_row_order():
    frame = pd.read_csv(CASE_DIRECTORY / "long_series_station.csv")
    shuffled = read_sequences(frame.sample(frac=1, random_state=0))
    original = read_sequences(frame)
    assert dict(zip(shuffled.ids, shuffled, strict=True)) == dict(
        zip(original.ids, original, strict=True)
    )


def test_cases_longer_than_inference_sample_are_detected():
    rows = [f"{site},{step},{step % 7}.5" for site in ("ab", "cd", "ef") for step in range(1200)]
    data = read_text("\n".join(["site,step,level", *rows]))
    assert (data.ids, data.max_length) == (["ab", "cd", "ef"], 1200)


def test_columns_constant_within_cases_become_attributes():
    data = read_sequences(CASE_DIRECTORY / "xes_export_shared_codes.csv")
    first = data.attributes.loc["T11"]
    assert (first["amount"], first["sizeClass"]) == (30, "A")
    assert (first["start"], first["duration"]) == (pd.Timestamp("2021-01-01"), pd.Timedelta("59D"))
    assert "paid" not in data.attributes
    assert 'left out: "paid"' in get_notes(data)


@pytest.mark.parametrize("names", [["who", "when"], [None, "timepoints"], ["Kunde", "Monat"]])
def test_multiindex_provides_case_and_time(names):
    index = pd.MultiIndex.from_product([["a", "b"], [2, 0, 1]], names=names)
    frame = pd.DataFrame({"x": np.arange(6) + 0.5, "y": np.arange(6.0) / 4}, index)
    data = read_sequences(frame)
    assert (data.ids, data.channel_names) == (["a", "b"], ["x", "y"])
    assert data[1] == [[4.5, 1], [5.5, 1.25], [3.5, 0.75]]
    assert read_sequences(frame["x"])[0] == [1.5, 2.5, 0.5]


def test_index_levels_are_selected_by_name():
    index = pd.MultiIndex.from_product([["a", "b"], [1, 0]], names=["who", "when"])
    frame = pd.DataFrame({"what": list("xyzx")}, index)
    assert read_events(frame, case="when", event="what", time=None).ids == [1, 0]
    assert read_events(frame, case="who", event="what", time="when")[0] == ["y", "x"]


def test_multiindex_with_step_columns_provides_ids():
    index = pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["meter", "day"])
    data = read_sequences(pd.DataFrame(np.eye(4) / 2, index, ["h0", "h1", "h2", "h3"]))
    assert (data.ids[1], data.attributes["meter"].tolist()) == (("a", 2), list("aabb"))


def test_log_with_empty_event_column_is_rejected():
    with pytest.raises(ValueError, match="only the time changes"):
        read_text(to_lines("id,event,time a,,2024-01-01 a,,2024-01-02 b,,2024-01-01 b,,2024-01-03"))


def test_weight_must_be_constant_within_case():
    text = to_lines("id,t,state,w a,1,x,2.5 a,2,y,2.5 b,1,x,1 b,2,x,1")
    assert read_event_text(text, weight_column="w").weights.tolist() == [2.5, 1]
    with pytest.raises(ValueError, match='line 3, column "w": the weight changes'):
        read_event_text(text.replace("y,2.5", "y,3"), weight_column="w")


def test_time_may_span_multiple_columns():
    text = to_lines(
        "id,year,month,v a,2021,1,3.5 a,2020,2,2.5 a,2020,1,1.5 b,2020,1,0.5 b,2020,2,1"
    )
    assert (
        read_text(text)[0] == read_event_text(text, case="id", event="v", time=["year", "month"])[0]
    )
    assert read_text(text)[0] == [1.5, 2.5, 3.5]
    text = to_lines(
        "id,date,time,page a,2024-01-01,10:00,y a,2024-01-01,9:00,x a,2024-01-02,8:00,z"
    )
    assert read_text(text + "b,2024-01-01,9:30,x\n")[0] == ["x", "y", "z"]


SPELL_COLUMNS = {"case": "id", "event": "state"}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,a,b,state 1,3,3,y 1,1,2,x 2,1,3,y", {"time": "a", "end": "b"}),
        ("id,a,b,state 1,1,3,x 1,3,3,y 2,1,3,y", {"time": "a", "end": "b"}),
        ("id,a,n,state 1,1,2,x 1,3,1,y 2,1,3,y", {"time": "a", "duration": "n"}),
        ("id,n,state 1,2,x 2,3,y 1,1,y", {"duration": "n"}),
        ("id,n,state 1,20,x 1,10,y 2,30,y", {"duration": "n", "step": 10}),
        (
            "id,a,n,state 1,2020-11-15,2,x 1,2021-01-01,1,y 2,2020-11-01,3,y",
            {"time": "a", "duration": "n", "step": "month"},
        ),
        (
            "id,a,b,state 1,8:00,8:29,x 1,8:30,8:44,y 2,8:00,8:44,y",
            {"time": "a", "end": "b", "step": "15min"},
        ),
    ],
)
def test_spells_are_expanded_to_steps(text, options):
    assert read_event_text(to_lines(text), **SPELL_COLUMNS, **options).to_lists() == [
        list("xxy"),
        list("yyy"),
    ]


def test_read_sequences_accepts_event_options():
    text = to_lines("id,a,b,state 1,3,3,y 1,1,2,x 2,1,3,y")
    data = read_text(text, **SPELL_COLUMNS, time="a", end="b")
    assert data.to_lists() == [list("xxy"), list("yyy")]
    with pytest.raises(TypeError, match="unexpected keyword argument 'cases'"):
        read_text(text, cases="id")


def test_spells_are_detected_in_any_number_format():
    text = to_lines("id,begin,end,state 1,1.0,2,x 1,3e0,3,y 2,1.0,3,y")
    assert read_text(text).to_lists() == [list("xxy"), list("yyy")]


def test_spells_round_trip_to_source_rows():
    table = np.random.default_rng(0).choice(list("ab"), (30, 12), p=[0.8, 0.2])
    spells = []
    for person, row in enumerate(table):
        starts = [0, *np.flatnonzero(row[1:] != row[:-1]) + 1, len(row)]
        spells += [(person, a + 1, b, row[a]) for a, b in pairwise(starts)]
    data = read_sequences(pd.DataFrame(spells, columns=["id", "begin", "end", "state"]))
    assert (data.to_lists(), data.times) == (table.tolist(), list(range(1, 13)))
    assert set(data.attributes["duration"]) == {12}


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("1,5,4,x", {"end": "b"}, "line 3, .*ends before it begins"),
        ("1,5,,x", {"end": "b"}, "line 3, .*the time is missing"),
        ("1,5,-1,x", {"duration": "b"}, "line 3, .*not a duration"),
        ("1,5,9999999999,x", {"end": "b"}, "line 3, .*the spell would have 9,999,999,995 steps"),
        ("1,5,6,x", {"step": "day"}, "step must be a positive number"),
    ],
)
def test_invalid_spell_is_rejected(row, options, message):
    with pytest.raises(ValueError, match=message):
        read_event_text(
            to_lines(f"id,a,b,state 1,1,4,y {row}"), **SPELL_COLUMNS, time="a", **options
        )


def test_date_column_is_rejected_as_duration():
    with pytest.raises(ValueError, match='column "b": these do not go with the times'):
        read_event_text(
            to_lines("id,a,b,state 1,1,2024-01-01,y"), **SPELL_COLUMNS, time="a", duration="b"
        )


PANEL = "id,year,state 1,2001,a 1,2002,a 1,2004,b 2,2002,b 2,2003,b 2,2004,a 3,2001,a 3,2002,b"


def test_absent_panel_year_is_missing():
    expected = [["a", "a", MISSING, "b"], [MISSING, "b", "b", "a"], ["a", "b"]]
    data = read_event_text(to_lines(PANEL), **SPELL_COLUMNS, time="year", step=1)
    assert (data.to_lists(), data.times) == (expected, [2001, 2002, 2003, 2004])
    assert read_text(to_lines(PANEL)).to_lists() == expected
    assert read_event_text(to_lines(PANEL), **SPELL_COLUMNS, time="year")[0] == ["a", "a", "b"]
    with pytest.raises(ValueError, match='case "1", at 2003: a token is missing'):
        read_event_text(to_lines(PANEL), step=1, missing="error")


def test_time_between_spells_and_empty_panel_state_are_missing():
    spells = read_event_text(
        to_lines("id,a,b,state 1,1,1,x 1,3,3,y"), **SPELL_COLUMNS, time="a", end="b"
    )
    panel = read_event_text(
        to_lines("id,year,state 1,1, 1,2,y 2,1,x 2,2,x"), **SPELL_COLUMNS, time="year"
    )
    assert (spells[0], panel[0]) == (["x", MISSING, "y"], [MISSING, "y"])


def test_yyyymm_integers_are_dates():
    assert read_text(to_lines("id,month,state 1,202012,a 1,202101,b 2,202012,b 2,202101,b"))[0] == [
        "a",
        "b",
    ]
    spells = to_lines("id,begin,end,state 1,202011,202101,a 1,202102,202102,b 2,202011,202102,b")
    assert apply_suggestions(spells)[0].to_lists() == [list("aaab"), list("bbbb")]


def test_tracks_are_detected_with_leading_coordinate_columns():
    text = to_lines("x,y,track_id,frame .5,1,7,0 .6,2,7,1 .7,3,8,0 .8,4,8,1")
    assert read_text(text)[1] == [[0.7, 3], [0.8, 4]]


def test_ordered_categorical_is_time_axis():
    waves = pd.Categorical(["post", "pre"] * 2, ["pre", "post"], ordered=True)
    frame = pd.DataFrame({"id": [1, 1, 2, 2], "wave": waves, "state": list("abbb")})
    assert read_sequences(frame)[0] == ["b", "a"]


def test_cases_distant_in_time_use_relative_time_axis():
    data = read_event_text(to_lines("id,t,state 1,1950,a 1,1952,b 2,1990,b 2,1991,a"), step=1)
    assert (data.to_lists(), data.times) == ([["a", MISSING, "b"], ["b", "a"]], [0, 1, 2])


def test_step_aggregates_numbers_by_mean_and_tokens_by_last():
    text = to_lines("id,t,v a,0.0,1.5 a,0.05,2.5 a,0.1,4 a,0.2,5 a,0.3,6")
    options = {"case": "id", "event": "v", "time": "t", "step": 0.1}
    assert read_event_text(text, **options)[0] == [2, 4, 5, 6]
    assert read_event_text(text, **options, kind="tokens")[0] == ["2.5", "4", "5", "6"]


def test_interpolation_uses_time_values():
    text = to_lines("id,t,v a,0,0.5 a,1, a,10,10.5")
    assert read_event_text(text, case="id", event="v", time="t", missing="interpolate")[0][1] == 1.5
    for header in ("t0,t1,t10", "id,2020-01-01,2020-01-02,2020-01-11"):
        row = "a,0.5,,10.5" if "id" in header else "0.5,,10.5"
        assert read_text(f"{header}\n{row}\n", missing="interpolate")[0] == [0.5, 1.5, 10.5]


@pytest.mark.parametrize("time_kind", ["zone", "offsets", "naive"])
@pytest.mark.parametrize("start", ["03-27", "10-30"])
def test_daylight_saving_days_have_24_steps(time_kind, start):
    first = pd.Timestamp(f"2021-{start}", tz="Europe/Berlin")
    times = pd.date_range(first, first + pd.DateOffset(days=3), freq="h", inclusive="left")
    frame = pd.DataFrame({"meter": "m", "at": times, "kw": times.hour + 0.0})
    if time_kind != "zone":
        frame["at"] = times.astype(str) if time_kind == "offsets" else times.tz_localize(None)
    data = read_events(frame, case="meter", event="kw", time="at", period="day", kind="numbers")
    assert data.to_lists() == [list(range(24))] * 3
    assert data.attributes["date"].tolist()[0] == first.tz_localize(None)
    assert (data.ids[0], data.times[:2]) == (("m", f"2021-{start}"), ["00:00", "01:00"])


def test_missing_value_policies_for_incomplete_period():
    times = pd.date_range("2021-06-07", periods=21, freq="D")
    series = pd.Series(np.arange(21) + 0.5, times, name="sold").drop(times[9])
    with pytest.raises(ValueError, match="at 2021-06-16: a number is missing"):
        read_events(series, period="week", missing="error")
    expected = series.reindex(times).to_numpy().reshape(3, 7).tolist()
    assert_rows_equal(read_events(series, period="week"), expected)
    assert read_events(series, period="week", missing="drop").ids == ["2021-06-07", "2021-06-21"]
    assert read_events(series, period="week", missing="interpolate")[1][2] == 9.5


def test_log_is_split_into_days_without_grid():
    text = "user,page,time\na,x,2024-01-01 9:00\na,y,2024-01-01 23:00\na,x,2024-01-02 1:00\n"
    data = read_event_text(text, case="user", event="page", time="time", period="day")
    assert (data.to_lists(), data.ids[1]) == ([["x", "y"], ["x"]], ("a", "2024-01-02"))


def test_states_option_sets_order_and_labels():
    text = to_lines("id,t,state 1,1,2 1,2,1 2,1,1 2,2,1")
    data = read_event_text(text, states={3: "old", 2: "wed", 1: "single"})
    assert (data[0], data.states) == (["wed", "single"], ["old", "wed", "single"])
    with pytest.raises(ValueError, match='line 2, column "state": "2" is not among the states'):
        read_event_text(text, states=[1])


@pytest.mark.parametrize(
    "text",
    [
        "species,year,bill,wing " + "a,2007,1.5,2 a,2007,2.5,3 a,2008,2,2 b,2007,3,4.5 " * 5,
        "id,joined,sex,income,debt 1,2020-01-01,f,1.5,2 2,2020-02-01,f,2.5,1 3,2020-01-05,m,3,2",
        "meter,date,h0,h1,h2 a,2024-01-01,1.5,2,3 a,2024-01-02,2,3,4 b,2024-01-01,3,4,5",
    ],
)
def test_wide_tables_resembling_long_format_keep_their_rows(text):
    assert len(read_text(to_lines(text))) == len(text.split()) - 1


@pytest.mark.parametrize(
    "irregular_line",
    ["", "\n", ",,,\n", "# a remark\n", "case,event,time,note\n", "9,a,1,x,y\n", " 9 ,a,1\n"],
)
def test_large_log_equals_concatenation_of_its_parts(irregular_line):
    rng = np.random.default_rng(0)
    parts = [
        "".join(
            f'{part}-{c},{"ab"[e]},{t},"one\ntwo"\n'
            for c, e, t in rng.integers(0, [9, 2, 50], (500, 3))
        )
        for part in range(3)
    ]
    parts[-1] += irregular_line + "last,b,0,\n"
    header, options = "case,event,time,note\n", {"case": "case", "event": "event", "time": "time"}
    small = [read_event_text(header + part, **options) for part in parts]
    large = read_event_text(header + "".join(parts), **options)
    assert large.to_lists() == [row for data in small for row in data]
    assert large.ids == [str(name) for data in small for name in data.ids]
    with pytest.raises(
        ValueError, match=f"line {3003 + irregular_line.count(chr(10))}, .*time is missing"
    ):
        read_event_text(header + "".join(parts) + "z,a,,\n", **options)
