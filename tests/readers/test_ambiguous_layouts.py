"""A clear winner is read. Otherwise one error suggests candidates that read in one round."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from reader_helpers import (
    CASE_DIRECTORY,
    NAN,
    TOKEN_BODY,
    TOKENS,
    apply_suggestions,
    assert_rows_equal,
    open_source,
    read_candidates,
    read_text,
    to_lines,
)

from seqcluster import inspect_table, read_events, read_sequences
from seqcluster.common.errors import InputError


def get_shapes(results):
    """Return the row count, maximum length, and channel count or "tokens" of each result."""
    return [
        (len(r), r.max_length, r.channel_count if r.tokens is None else "tokens") for r in results
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("person_period_states.csv", [(4, 5, "tokens")] * 3 + [(20, 2, "tokens")]),
        (
            "two_state_families.csv",
            [(6, 4, "tokens"), (6, 4, 2), (6, 4, "tokens"), (6, 4, 1), (6, 8, "tokens"), (6, 8, 1)],
        ),
    ],
)
def test_ambiguous_files_offer_expected_layouts(name, expected):
    assert get_shapes(apply_suggestions(CASE_DIRECTORY / name))[0] == expected[0]
    assert Counter(expected) <= Counter(get_shapes(read_candidates(CASE_DIRECTORY / name)))


def test_bit_strings_are_split_into_characters():
    path = CASE_DIRECTORY / "bit_strings.txt"
    assert read_sequences(path).to_lists() == list(map(list, path.read_text().split()))


def test_class_before_points_is_an_attribute():
    path = CASE_DIRECTORY / "class_first_points.csv"
    values, data = np.loadtxt(path, delimiter=","), read_sequences(path)
    assert data.to_lists() == values[:, 1:].tolist()
    assert data.attributes.iloc[:, 0].tolist() == values[:, 0].tolist()
    assert values.tolist() in [candidate.to_lists() for candidate in read_candidates(path)]


def test_person_period_states_are_suggested_separately_and_combined():
    job, home, combined = apply_suggestions(CASE_DIRECTORY / "person_period_states.csv")[:3]
    assert job[0] == ["school", "school", "work", "work", "work"]
    assert (home[0][-1], combined[0][-1].parts) == ("owns", ("work", "owns"))
    assert (job.ids, job.times) == ([1, 2, 3, 4], [20, 21, 22, 23, 24])


def test_series_in_columns_keep_every_column():
    path = CASE_DIRECTORY / "series_in_columns.csv"
    by_column, by_row = read_sequences(path), read_candidates(path)[1]
    assert by_column.to_lists() == pd.read_csv(path, index_col=0).T.to_numpy().tolist()
    assert get_shapes([by_row]) == [(12, 4, 1)]
    assert (by_column.ids, by_column[2][:2]) == (["AAX", "BBY", "KEY", "DDZ"], [30.47, 29.58])
    assert (by_column.times[0], by_row.ids[0]) == ("2020-02-03", "2020-02-03")
    assert by_row[0] == [10.37, 11.73, 30.47, 31.31]


def test_missing_numbers_are_not_an_ambiguity():
    path = CASE_DIRECTORY / "station_gaps.csv"
    assert_rows_equal(
        read_sequences(path)[:3],
        [[1.5, NAN, 2.5, 3, 3.5], [NAN, NAN, 2.4, 3.1, 3.3], [9.5, 9.1, NAN, 8]],
    )
    assert read_sequences(path, missing="interpolate")[0] == [1.5, 2, 2.5, 3, 3.5]
    text = to_lines("h,w,z 1.5,,3 4,5,6 7,8,9")
    assert_rows_equal(read_text(text), [[1.5, NAN, 3], [4, 5, 6], [7, 8, 9]])
    assert read_text(text, missing="drop")[0] == [4, 5, 6]
    assert read_text(text, kind="series", missing="interpolate")[0] == [1.5, 2.25, 3]


def test_column_groups_of_codes_become_token_channels():
    data = read_sequences(CASE_DIRECTORY / "two_state_families.csv", channels=["home", "job"])
    assert (data[0], data.channel_names) == (["1+1", "1+1", "2+9", "2+9"], ["home", "job"])
    assert (data[0][2].parts, data.times) == (("2", "9"), [1, 2, 3, 4])


@pytest.mark.parametrize("is_labeled", [False, True])
def test_distance_matrix_is_not_read_as_points(is_labeled):
    matrix = np.loadtxt(CASE_DIRECTORY / "distance_matrix.csv", delimiter=",")
    frame = pd.DataFrame(matrix, list("uvwxyz"), list("uvwxyz"))
    text = frame.to_csv() if is_labeled else frame.to_csv(header=False, index=False)
    with pytest.raises(InputError, match=r'symmetric.*dist_fun="precomputed".*kind="points"'):
        read_text(text)
    assert read_text(text, kind="points").to_lists() == matrix.tolist()


@pytest.mark.parametrize(
    ("text", "expected_first_rows"),
    [
        ("red,green cup,bowl", [["cup", "bowl"], ["red", "green"]]),
        ("item1,item2,item3 Q1,Q2,Q3 " + TOKEN_BODY, [TOKENS[0], ["Q1", "Q2", "Q3"]]),
        (
            "item1,item2,item3 drink,dish,tool " + TOKEN_BODY * 50,
            [TOKENS[0], ["drink", "dish", "tool"]],
        ),
        ('x,y "1,234",5 "2,500",7', [[1234, 5], [1.234, 5]]),
        ("3,17,250 9,4 31,8,77,5", [["3", "17", "250"], [3, 17, 250]]),
        ("x1,y1,x2,y2 1.5,2,3,4 5,6,7,8", [[[1.5, 2], [3, 4]], [1.5, 3], [1.5, 2, 3, 4]]),
        ("height,age,q1,q2,q3 1.8,30,.5,2,3 1.6,41,4,5,6", [[0.5, 2, 3], [1.8, 30, 0.5, 2, 3]]),
        (
            "visits,spent,rating " + " ".join(f"{n},{n * 7 % 5}.5,{n % 3}.5" for n in range(1, 11)),
            [[2.5, 1.5], [1, 2.5, 1.5]],
        ),
        ("a,b,t 1.5,2,0 2.5,1,1 3.5,4,2 0.5,3,3", [[1.5, 2.5, 3.5, 0.5], [1.5, 2, 0]]),
        (
            "site,plot,mass a,1,1.5 a,2,2.5 b,1,3.5 b,2,4.5",
            [[1.5, 2.5], [1, 1.5]],
        ),
        (
            "trip,lat,lon 1,.5,.1 1,.6,.2 1,.7,.3 2,.5,.4 2,.4,.5 2,.3,.6",
            [[0.5, 0.1], [1, 0.5, 0.1], [[0.5, 0.1], [0.6, 0.2], [0.7, 0.3]]],
        ),
        ("id,a,b 1,\"['x','y']\",\"['y','z']\"", [["x", "y"], ["y", "z"]]),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_suggestions_include_expected_first_rows(text, expected_first_rows):
    first_rows = [data[0] for data in apply_suggestions(to_lines(text))]
    assert [row for row in first_rows if row in expected_first_rows] == expected_first_rows


@pytest.mark.parametrize(
    ("text", "expected", "alternative_first_row"),
    [
        ("a-b-c,3 b-a,2", [list("abc"), list("ba")], list("abc")),
        (
            "wo,was,wann T1,on,2024-01-01 T2,on,2024-01-02 T1,off,2024-01-03",
            [["on", "off"], ["on"]],
            ["T1", "on"],
        ),
    ],
)
def test_clear_winner_is_read_and_alternative_is_listed(text, expected, alternative_first_row):
    assert read_text(to_lines(text)).to_lists() == expected
    assert alternative_first_row in [data[0] for data in read_candidates(to_lines(text))[1:]]


@pytest.mark.parametrize(
    "source",
    [
        "red,green\ncup,bowl\n",
        'x,y\n"1,234",5\n"2,500",7\n',
        "3,17,250\n9,4\n31,8,77,5\n",
        *sorted(set(CASE_DIRECTORY.iterdir()) - {CASE_DIRECTORY / "distance_matrix.csv"}),
    ],
    ids=lambda source: getattr(source, "name", None),
)
def test_candidates_are_distinct_and_reproduced_by_their_options(source):
    candidates, results = inspect_table(open_source(source)).candidates, set()
    for candidate in candidates:
        data = candidate.read()
        rows = repr(data.to_lists())
        assert repr(read_sequences(open_source(source), **candidate.options).to_lists()) == rows
        assert repr(candidate.preview.to_lists()) == repr(data[:3].to_lists())
        assert candidate.description.startswith(data.describe())
        results.add((data.values.tobytes(), data.tokens, rows, str(data.weights)))
    assert len(results) == len(candidates) > 0


def test_layout_number_selects_candidate():
    text = to_lines("x1,y1,x2,y2 1.5,2,3,4 5,6,7,8")
    candidates = read_candidates(text)
    for number, expected in enumerate(candidates, start=1):
        assert read_text(text, layout=number).to_lists() == expected.to_lists()
    with pytest.raises(ValueError, match=f"layout must be from 1 to {len(candidates)}; got 99"):
        read_text(text, layout=99)
    for invalid in (0, -1, 1.5, "1"):
        with pytest.raises((ValueError, TypeError), match="layout"):
            read_text(text, layout=invalid)


def test_inspection_prints_shape_options_evidence_and_first_rows():
    inspection = inspect_table(CASE_DIRECTORY / "series_in_columns.csv")
    assert inspection.problem is None
    assert sum(inspection.candidates[0].evidence.values()) > 0
    for phrase in (
        "Layout 1 is read by default.",
        "1. 4 rows of 12 numbers; each is a column",
        'pass layout=1, or pass transpose=True, id_column="Date"',
        "evidence: ",
        "AAX: 10.37, 11.85",
        "2. 12 rows of 4 numbers; each is a row",
    ):
        assert phrase in repr(inspection)
    assert "ambiguous" in inspect_table(CASE_DIRECTORY / "person_period_states.csv").problem


def test_candidates_agree_with_explicit_options():
    path = CASE_DIRECTORY / "two_state_families.csv"
    assert {data.kind for data in read_candidates(path, kind="tokens")} == {"tokens"}
    assert {len(data) for data in read_candidates(path, transpose=False)} == {6}


def test_duration_column_suggests_spells():
    unexpanded, spells, *_ = apply_suggestions(
        to_lines("id,state,duration 1,school,2 1,work,1 2,work,2 2,home,1")
    )
    assert (unexpanded[0], spells[0]) == (["school", "work"], ["school", "school", "work"])


def test_user_and_session_are_suggested_as_case_columns():
    rows = [
        f"u{n // 4},s{n // 2},{'ab'[n % 2]},2024-01-0{n % 4 + 1}" for n in (0, 4, 2, 6, 1, 5, 3, 7)
    ]
    text = "\n".join(["user_id,session_id,page,time", *rows])
    assert [data.to_lists() for data in apply_suggestions(text)[:2]] == [
        [list("abab")] * 2,
        [list("ab")] * 4,
    ]
    assert 8 in map(len, read_candidates(text))


def test_composite_case_key_is_inferred():
    frame = pd.MultiIndex.from_product([["n", "s"], ["tea", "jam", "oat"], range(2001, 2005)])
    frame = frame.to_frame(index=False, name=["shop", "good", "year"]).assign(
        sold=np.arange(24) / 8
    )
    data = read_sequences(frame)
    assert data.to_lists() == (np.arange(24) / 8).reshape(6, 4).tolist()
    assert (data.ids[1], data[1]) == (("n", "jam"), [0.5, 0.625, 0.75, 0.875])
    assert data.attributes["good"].tolist()[:3] == ["tea", "jam", "oat"]


@pytest.mark.parametrize("zones", [[], ["east"], ["east", "west"]])
def test_few_long_hourly_series_are_split_into_days(zones):
    hours = pd.date_range("2021-06-01", periods=24 * 20, freq="h")
    zone_frame = pd.DataFrame({"timestamp": hours, "mw": np.arange(len(hours)) + 0.5})
    frame = pd.concat([zone_frame.assign(zone=zone) for zone in zones] or [zone_frame])
    days = read_text(frame.to_csv(index=False))
    assert days.to_lists() == frame["mw"].to_numpy().reshape(-1, 24).tolist()
    assert (max(len(zones), 1), len(hours), 1) in get_shapes(read_candidates(frame))


def test_dated_spells_suggest_time_grid():
    text = to_lines(
        "id,start,end,state 1,2020-01-01,2020-02-29,school 1,2020-03-01,2020-03-31,work "
        "2,2020-01-01,2020-01-31,home 2,2020-02-01,2020-03-31,work"
    )
    unexpanded, months = apply_suggestions(text, read_events)[:2]
    assert (unexpanded[0], months[0]) == (["school", "work"], ["school", "school", "work"])
    assert months.times == ["2020-01", "2020-02", "2020-03"]


@pytest.mark.parametrize(
    ("times", "expected_orders"),
    [
        (["01/02/2024", "02/01/2024"], ["ba", "ab"]),
        (["24/03/31", "24/04/01"], ["ab", "ba"]),
        (["Dec-20", "Jan-21"], ["ab", "ba"]),
    ],
)
def test_ambiguous_dates_suggest_reader_that_accepts_the_option(times, expected_orders):
    text = f"case,event,time\n1,a,{times[0]}\n1,b,{times[1]}\n2,a,{times[0]}\n2,a,{times[1]}\n"
    assert ["".join(data[0]) for data in apply_suggestions(text)[:2]] == expected_orders


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("item1,item2\na,b\n", {"sheet": "data"}),
        ("item1,item2\na,b\n", {"decimal": ","}),
        ("x,y\n1.5,2\n", {"fold_case": True}),
        ("x,y\n1.5,2\n", {"kind": "numbers", "states": [1, 2]}),
        ("x,y\n1.5,2\n", {"transpose": True, "split": "-"}),
        (pd.DataFrame({"x": [1.5]}), {"sep": ";"}),
    ],
)
def test_inapplicable_option_is_rejected(source, options):
    with pytest.raises(InputError, match="does not apply"):
        read_sequences(io.StringIO(source) if isinstance(source, str) else source, **options)
