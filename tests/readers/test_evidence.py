"""Tables in which a distractor column or name supports a wrong layout."""

import io
import json
import math
from datetime import date, timedelta
from random import Random

import numpy as np
import pandas as pd
import pytest
from reader_helpers import read_text

import seqcluster as sc

STATES = ["school", "training", "employed", "jobless", "retired"]
GERMAN_MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"


def format_table(header, rows, sep=","):
    return "".join(sep.join(map(str, row)) + "\n" for row in [[header]] * bool(header) + [*rows])


def make_career(index, step_count):
    rng = Random(index)
    ends, states = rng.sample(range(1, step_count), 2), rng.sample(STATES, 3)
    return [states[sum(step >= end for end in ends)] for step in range(step_count)]


def make_date(index):
    return date(2019, 1, 1) + timedelta(Random(f"date{index}").randint(0, 600))


def make_number(*key):
    return round(Random(str(key)).gauss(20, 3), 2)


def make_spells(case_count):
    for case in range(case_count):
        career = make_career(case, 30)
        begins = [t for t in range(30) if t == 0 or career[t] != career[t - 1]]
        for begin, end in zip(begins, [*begins[1:], 30], strict=True):
            yield case + 1, make_date(case), begin + 1, end, career[begin]


def assert_ambiguous(text, expected_shape):
    with pytest.raises(ValueError, match="inspect the table"):
        read_text(text)
    results = [candidate.read() for candidate in sc.inspect_table(io.StringIO(text)).candidates]
    assert expected_shape in [(len(data), len(data[0])) for data in results]


def test_persistent_states_in_columns_are_transposed():
    careers = [make_career(index, 20) for index in range(4)]
    text = format_table("year,ann,bob,cy,di", zip(range(1990, 2010), *careers, strict=True))
    assert read_text(text).to_lists() == careers


@pytest.mark.parametrize("name", ["trajectory", "verlauf"])
def test_joined_states_outrank_covariates(name):
    careers = [make_career(index, 10) for index in range(30)]
    rows = (
        [10001 + i, "ab"[i % 2], 20 + i * 7 % 40, make_number(i), "-".join(career)]
        for i, career in enumerate(careers)
    )
    assert read_text(format_table(f"id,group,age,income,{name}", rows)).to_lists() == careers


@pytest.mark.parametrize(("outer", "inner"), [(" ", "-"), ("-", " "), (" > ", " ")])
def test_separator_inside_items_is_not_split(outer, inner):
    tokens = [f"{a}{inner}{b}" for a, b in zip("pqrs", "wxyz", strict=True)]
    rows = [Random(index).choices(tokens, k=8) for index in range(20)]
    text = format_table("id,sequence", enumerate(map(outer.join, rows)))
    assert read_text(text).to_lists() == rows


@pytest.mark.parametrize("sort_index", [0, 2])
@pytest.mark.parametrize(
    "header", ["subject,signup_date,start,stop,status", "kennung,eintritt,inicio,hasta,zustand"]
)
def test_date_attribute_is_not_time_of_spells(header, sort_index):
    text = format_table(header, sorted(make_spells(30), key=lambda row: row[sort_index]))
    assert read_text(text).to_lists() == [make_career(case, 30) for case in range(30)]


def test_class_shared_by_long_series_is_not_case():
    start = pd.Timestamp("2021-03-08")
    rows = (
        [case, 20 * (case != 1), start + pd.Timedelta(hours=t), (case + t) % 7 + 0.5]
        for case in range(3)
        for t in range(4800)
    )
    assert_ambiguous(format_table("user_id,treatment,timestamp,value", rows), (600, 24))


def test_integers_that_move_by_one_are_not_states():
    rows = (
        [case, t, round(20 + case % 3 + 2 * math.sin(t / 4))]
        for case in range(12)
        for t in range(24)
    )
    assert_ambiguous(format_table("id,time,temperature", rows), (12, 24))


def test_partly_recognized_month_names_are_all_read():
    rows = [[make_number(index, month) for month in range(12)] for index in range(10)]
    assert read_text(format_table(GERMAN_MONTHS.replace(" ", ","), rows)).to_lists() == rows


def test_second_header_of_pivot_table_is_not_silently_data():
    text = ",x,x,y,y\ntime,0,1,0,1\na,1.5,2.5,0.5,1\nb,3.5,1.2,0.7,2\nc,2.5,1.1,4.5,3\n"
    assert_ambiguous(text, (3, 4))


def test_title_does_not_change_tab_separator():
    rows = ([c, t, make_number(c, t), make_number(t, c, 1)] for c in range(12) for t in range(6))
    data = read_text(format_table("Export of the data\n\nid\ttime\tu\tv", rows, "\t"))
    assert np.shape(data.to_lists()) == (12, 6, 2)


def test_comma_in_first_line_only_separates_known_tokens():
    text = "go home,eat lunch\ngo home\neat lunch\ngo home\n"
    assert read_text(text)[0] == ["go home", "eat lunch"]


@pytest.mark.parametrize("ids", [["1.10", "1.1"], ["1e5", "2e5"]])
def test_ids_that_resemble_floats_keep_their_text(ids):
    assert read_text(f"id,t1,t2\n{ids[0]},a,b\n{ids[1]},b,a\n").ids == ids


def test_frame_gives_python_scalars():
    frame = pd.DataFrame({"id": [1, 2], "s1": [1, 2], "s2": [2, 2]})
    data = sc.read_sequences(frame, kind="tokens")
    assert json.dumps([data.ids, data.to_lists()]) == "[[1, 2], [[1, 2], [2, 2]]]"


def test_column_of_dicts_is_an_attribute():
    data = sc.read_sequences(pd.DataFrame({"t1": [1.5, 2], "t2": [3, 0.5], "meta": [{"a": 1}] * 2}))
    assert data.to_lists() == [[1.5, 3], [2, 0.5]]
    assert data.attributes["meta"].tolist() == [{"a": 1}] * 2


def test_read_data_repeats_rows_by_inferred_count():
    rows = sc.read_data(io.StringIO("path,count\nhome-cart,2\ncart-home,1\n"))
    assert rows == [["home", "cart"], ["home", "cart"], ["cart", "home"]]


def test_lower_case_dna_beside_mixed_ids_is_split():
    rows = ["".join(Random(index).choices("acgt", k=30)) for index in range(20)]
    ids = [f"gene{chr(65 + index)}" if index < 10 else 800 + index for index in range(20)]
    text = format_table("", zip("+" * 10 + "x" * 10, ids, rows, strict=True))
    assert read_text(text).to_lists() == list(map(list, rows))


def test_constant_column_is_not_a_variable_of_points():
    rows = (
        [2023, ("east", "west")[i // 12], "abcdefghijkl"[i % 12], abs(i % 12 - 6.2)]
        for i in range(24)
    )
    assert_ambiguous(format_table("year,region,band,rate", rows), (2, 12))


@pytest.mark.parametrize("sep", [",", " "])
def test_few_unordered_integers_are_ambiguous_under_any_separator(sep):
    rows = (Random(index).choices(range(4), k=7) for index in range(40))
    assert_ambiguous(format_table("", rows, sep), (40, 7))


def test_coordinates_are_first_candidate_among_other_measurements():
    rows = (
        [track, t, make_number(track, t), 1000 * make_number(t, track), make_number(t) / 1000]
        for track in range(12)
        for t in range(6)
    )
    text = format_table("track_id,frame,lat,lon,confidence", rows)
    assert sc.inspect_table(io.StringIO(text)).candidates[0].options["event"] == ["lat", "lon"]
