"""Reading preserves rows, columns, the positions of missing values and the source metadata."""

import pandas as pd
import pytest
from reader_helpers import CASE_DIRECTORY, get_notes, read_rows, read_text, to_lines

from seqcluster import read_sequences

MISSING = "(missing)"


def test_settings_line_above_header_is_skipped():
    for options in ({}, {"skip_rows": 1}):
        data = read_sequences(CASE_DIRECTORY / "settings_line_above_header.csv", **options)
        assert (len(data), data[0], data.ids[0]) == (6, [0.62, 0.67, 0.55, 0.94], "I0")


def test_full_row_with_comment_prefix_is_data():
    data = read_text("s1,s2,s3\n# of cups,tea,milk\ntea,milk,tea\n# end\n")
    assert data.to_lists() == [["# of cups", "tea", "milk"], ["tea", "milk", "tea"]]
    assert "skipped a remark on line 4" in get_notes(data)


def test_quoted_cell_may_contain_comment_line():
    text = 'id,notes,s1,s2\na,"first\n# heading",x,y\nb,"fine",y,x\n'
    data = read_text(text)
    assert (data.ids, data.to_lists()) == (["a", "b"], [["x", "y"], ["y", "x"]])
    assert data.attributes["notes"].iloc[0] == "first\n# heading"
    with pytest.raises(ValueError, match='line 4, column "s1": a token is missing'):
        read_text(text.replace('",y,x', '",,x'), missing="error")


@pytest.mark.parametrize(
    "remaining_lines", ["page2,page1,page4\n", "home,cart,home\ncart,home,cart\n"]
)
def test_row_below_explicit_header_is_data(remaining_lines):
    text = "step1,step2,step3\npage1,page2,page3\n" + remaining_lines
    assert read_rows(text, header=True)[0] == ["page1", "page2", "page3"]


@pytest.mark.parametrize(
    ("total_cells", "expected_row_count"), [("9,1.5", 4), ("7.5,6", 3), ("2.5,2", 3)]
)
def test_total_row_is_skipped_only_if_it_matches_aggregate(total_cells, expected_row_count):
    assert (
        len(read_text(to_lines(f"firm,x,y Shell,1.5,2 BP,2.5,1 Eni,3.5,3 Total,{total_cells}")))
        == expected_row_count
    )


def test_empty_na_values_disables_default_markers():
    text = to_lines("s1,s2,s3 EU,AS,NA AS,EU,EU")
    assert read_rows(text)[0] == ["EU", "AS"]
    assert read_rows(text, na_values=[])[0] == ["EU", "AS", "NA"]


def test_character_split_keeps_spaces():
    data = read_text("name\nACME INC\nAC ME INC\n", columns="name", split="")
    assert list(map("".join, data)) == ["ACME INC", "AC ME INC"]


def test_column_is_not_dropped_by_name_alone():
    frame = pd.DataFrame({"energy": [0.5, 0.7, 0.2], "key": [5, 1, 9], "tempo": [120.5, 98, 140]})
    assert read_sequences(frame)[0] == [0.5, 5, 120.5]
    assert read_sequences(frame.rename(columns={"energy": "target"}))[0] == [0.5, 5, 120.5]
    assert read_rows(to_lines("label,am,pm tea,jam,tea jam,tea,jam"), header=True)[0] == [
        "tea",
        "jam",
        "tea",
    ]


@pytest.mark.parametrize(
    "header", ["t2200,t2300,t0000,t0100", "s0793,s0893,s0194,s0294", "m11,m12,m1,m2"]
)
def test_time_and_date_columns_keep_file_order(header):
    data = read_text(f"{header}\na,b,c,d\nb,b,a,a\n")
    assert (data[0], data.times) == (list("abcd"), header.split(","))


@pytest.mark.parametrize("header", ["y1,y2,y3,y4", "2001,2002,2003,2004", "mon,tue,wed,thu"])
def test_missing_tokens_keep_position_on_time_axis(header):
    text = f"{header}\n,,U,U\nU,U,,\nU,,E,U\n"
    expected = [[MISSING, MISSING, "U", "U"], ["U", "U"], ["U", MISSING, "E", "U"]]
    assert read_rows(text) == expected
    assert read_rows(text, missing="drop")[0] == ["U", "U"]


def test_persistent_states_imply_time_axis():
    header = ",".join(f"V{n}" for n in range(1, 9))
    assert read_rows(f"{header}\na,a,a,,b,b,b,b\nb,b,b,b,a,a,a,a\n")[0][3] == MISSING
    assert read_rows(f"{header}\na,b,a,,b,a,b,a\nb,a,b,a,b,a,b,a\n")[0][3] == "b"


def test_unused_columns_become_typed_attributes():
    data = read_text(
        to_lines("id,zip,age,pay,sex,2001,2002 a,01234,31,1.5,f,x,y b,99999,45,NA,NA,y,y")
    )
    assert data.attributes.iloc[0].tolist() == ["01234", 31, 1.5, "f"]
    assert data.attributes.isna().iloc[1].tolist() == [False, False, True, True]
    assert (data.times, data.source.unused_columns) == ([2001, 2002], ("zip", "age", "pay", "sex"))


def test_attributes_stay_aligned_after_dropping_rows():
    data = read_text(to_lines("town,h,w p,1.5,2 p,,3 q,4,5"), missing="drop")
    assert (data.ids, data.attributes["town"].tolist()) == ([0, 2], ["p", "q"])


def test_frame_dtypes_are_preserved():
    dtype = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"y1": ["high", "low"], "y2": ["low", "low"]}, dtype=dtype)
    frame["born"] = pd.to_datetime(["1990-01-01", "1990-01-01"])
    frame["group"] = pd.Categorical([2, 2])
    data = read_sequences(frame)
    assert data.states == ["low", "mid", "high"]
    assert data.attributes.dtypes.equals(frame.dtypes[["born", "group"]])


def test_transposed_series_are_sorted_by_date():
    text = to_lines("day,a,b 2024-01-04,4.5,1 2024-01-02,,2 2024-01-01,1.5,3")
    data = read_text(text, transpose=True, missing="interpolate")
    assert (data.ids, data.to_lists()) == (["a", "b"], [[1.5, 2.5, 4.5], [3, 2, 1]])
    assert read_rows(to_lines("ann,bo tea,jam jam,tea tea,"), transpose=True, header=True) == [
        ["tea", "jam", "tea"],
        ["jam", "tea"],
    ]


def test_numeric_weekday_columns_are_the_series():
    data = read_text(to_lines("shop,lat,mon,tue,wed,thu,fri a,48.1,1.5,2,3,4,5 b,52.5,2,3,4,5,6.5"))
    assert (data[0], data.attributes["lat"].tolist()) == ([1.5, 2, 3, 4, 5], [48.1, 52.5])


def test_day_by_hour_pivot_has_one_row_per_day():
    hours = pd.date_range("2024-01-01", periods=72, freq="h")
    frame = pd.DataFrame({"day": hours.normalize(), "hour": hours.hour, "kw": hours.hour + 0.5})
    data = read_sequences(frame.pivot(index="day", columns="hour", values="kw"))
    assert (len(data), data.times) == (3, list(range(24)))


def test_na_on_time_axis_is_missing_unless_declared_state():
    text = to_lines("y1,y2,y3 NA,EU,NA EU,NA,EU")
    assert read_rows(text) == [[MISSING, "EU"], ["EU", MISSING, "EU"]]
    assert (
        read_rows(text, states=["NA", "EU"])[0]
        == read_rows(text, na_values=[])[0]
        == ["NA", "EU", "NA"]
    )
