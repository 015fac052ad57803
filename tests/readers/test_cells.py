"""Parsing of cells as tokens, numbers and missing values."""

import io
import random

import numpy as np
import pytest
from reader_helpers import (
    NAN,
    POINT_CSV,
    TOKEN_CSV,
    assert_rows_equal,
    get_notes,
    read_rows,
    read_text,
)

from seqcluster import k_means, read_data


@pytest.mark.parametrize("header", ["", "a,b,c\n", "item1,item2,item3\n"])
def test_na_strings_can_be_tokens(header):
    data = read_text(header + "NA,cup,None\nnull,cup,nan\n")
    assert (data.lengths.tolist(), len(data.tokens)) == ([3, 3], 5)


def test_leading_zeros_imply_tokens():
    assert read_text("01,1,001\n1,01,1\n").tokens == ("01", "1", "001")
    assert read_text("01,1,cup\n1,01,1\n").tokens == ("01", "1", "cup")


def test_numbers_mixed_with_strings_are_tokens():
    assert read_rows("2,3,K,A\nK,Q,2,5\n7,8,A,J\n10,J,Q,K\n")[0] == ["2", "3", "K", "A"]


@pytest.mark.parametrize("padding", ["", "NA", "nan"])
def test_padding_is_not_a_token(padding):
    data = read_text(f"V1,V2,V3\ncup,{padding},{padding}\nbowl,cup,{padding}\ncup,cup,cup\n")
    assert (data.lengths.tolist(), data.tokens) == ([1, 2, 3], ("cup", "bowl"))


def test_token_codes_are_dense_and_in_order_of_appearance():
    data = read_text("item2,item1,item3\n b,a,NA\n,c,b\n")
    assert data.tokens == ("a", "b", "c")
    assert (data.values.tolist(), data.values.dtype) == ([0, 1, 2, 1], np.int32)


def test_integer_codes_written_as_floats_are_the_same_tokens():
    assert read_text("V1,V2\n1,2.0\n2,\n1,1.0\n", kind="tokens").tokens == ("1", "2")


def test_similar_tokens_stay_distinct_with_warning():
    text = "FM7,Fm7,C\nC,Fm7,C.\n\N{FULLWIDTH LATIN CAPITAL LETTER C},C\n"
    with pytest.warns(UserWarning, match='"FM7" / "Fm7".*fold_case=True') as records:
        assert len(read_text(text).tokens) == 5
    assert "seqcluster" not in records[0].filename.rpartition("tests")[2]
    assert read_text(text, fold_case=True).tokens == ("Fm7", "C")


def test_missing_token_policies():
    text = TOKEN_CSV + "cup,,bowl\n"
    assert read_rows(text)[-1] == ["cup", "bowl"]
    assert "1 missing value dropped" in get_notes(read_text(text))
    assert read_rows(text, missing="keep")[-2:] == [["cup"], ["cup", "(missing)", "bowl"]]
    for missing in ("error", "interpolate"):
        with pytest.raises(ValueError, match='line 6, column "item2": a token is missing'):
            read_text(text, missing=missing)


def test_na_values_mark_missing_cells():
    assert read_rows("a,*,b\nb,a,*\n", na_values="*") == [["a", "b"], ["b", "a"]]
    assert read_rows("t1,t2,t3\n1,-99.0,2\n", na_values=-99, missing="interpolate") == [[1, 1.5, 2]]


@pytest.mark.parametrize("missing_cell", ["", "NA", "NaN", "?"])
def test_missing_number_policies_for_series(missing_cell):
    text = f"week1,week2,week3,week4\n1.5,{missing_cell},2.5,{missing_cell}\n{missing_cell},4,5,6\n"
    with pytest.raises(ValueError, match='line 2, column "week2": a number is missing'):
        read_text(text, missing="error")
    assert read_rows(text, missing="drop") == [[1.5, 2.5], [4, 5, 6]]
    assert read_rows(text, missing="interpolate") == [[1.5, 2, 2.5], [4, 4, 5, 6]]
    for missing in (None, "keep"):
        data = read_text(text, missing=missing)
        assert_rows_equal(data, [[1.5, NAN, 2.5], [NAN, 4, 5, 6]])
        assert "2 missing values kept as NaN" in get_notes(data)
        message = r'line 2, column "week2": a number is missing.*"interpolate".*"drop"'
        with pytest.raises(ValueError, match=message):
            k_means(1, data)


@pytest.mark.parametrize("header", ["", "height,weight,age\n", "x1,x2,x3\n"])
def test_drop_removes_incomplete_points(header):
    data = read_text(f"{header}1.5,2,3\n4,,6\n7,8,9\n", missing="drop")
    assert (data.to_lists(), data.ids) == ([[1.5, 2, 3], [7, 8, 9]], [0, 2])
    assert "1 row with missing values left out: line" in get_notes(data)


def test_missing_last_measurement_requires_series_kind():
    for text in ["height,weight,age\n1.5,2,3\n4,5,\n", POINT_CSV * 10 + "4,5\n"]:
        assert_rows_equal(read_text(text)[-1:], [[4, 5, NAN]])
        with pytest.raises(ValueError, match=r'a number is missing.*kind="series"'):
            k_means(1, read_text(text))
        assert read_rows(text, kind="series")[-1] == [4, 5]


def test_distinct_variables_are_not_interpolated():
    with pytest.raises(ValueError, match="missing from a row of measurements"):
        read_text("height,weight,age\n1.5,,3\n4,5,6\n", missing="interpolate")


def test_row_without_numbers_is_left_out_and_reported():
    text = "id,t1,t2\na,1.5,2\nb,,\nc,3,4\n"
    with pytest.raises(ValueError, match=r"line 3, .*the row has no numbers"):
        read_text(text, missing="error")
    for missing in (None, "drop"):
        data = read_text(text, missing=missing)
        assert (data.ids, data.to_lists()) == (["a", "c"], [[1.5, 2], [3, 4]])
        assert "1 row without numbers left out: line 3" in get_notes(data)


def test_missing_value_policies_for_one_channel():
    text = "x1,x2,x3,y1,y2,y3\n1,,3,4.5,5,6\n"
    options = {"channels": ["x", "y"]}
    assert read_rows(text, missing="drop", **options) == [[[1, 4.5], [3, 6]]]
    assert read_rows(text, missing="interpolate", **options) == [[[1, 4.5], [2, 5], [3, 6]]]


@pytest.mark.parametrize("typo", ["12.5O", "1_0", "$3", "#DIV/0!", "inf", "1e999"])
@pytest.mark.parametrize("repeat_count", [0, 1, 400])
def test_invalid_number_error_reports_line_and_value(typo, repeat_count):
    with pytest.raises(ValueError, match="is not a") as error:
        read_text(f"x,y,z\n{POINT_CSV * repeat_count}1,{typo},3\n{POINT_CSV}")
    assert f'line {2 + 4 * repeat_count}, column "y": "{typo}"' in str(error.value)


def test_invalid_number_ending_longest_row_is_rejected():
    with pytest.raises(ValueError, match='"oops" is not a number'):
        read_text("1.5,2\n2,3,oops\n4,4\n")


@pytest.mark.parametrize("template", ["{}%", "${}", "€{}", "{} €", "£{}"])
def test_unit_sign_shared_by_column_is_removed(template):
    expected = [[1181.3, 3.5], [6.25, 1.0]]
    body = "".join(",".join(template.format(f"{x:.2f}") for x in row) + "\n" for row in expected)
    assert read_rows("open,close\n" + body) == expected


def test_integer_percentages_are_numbers():
    assert read_rows("h,w\n5%,3%\n6%,1%\n") == [[5, 3], [6, 1]]


def test_mixed_currencies_in_one_column_are_rejected():
    with pytest.raises(ValueError, match="is not a number"):
        read_text("open,close\n$1.50,$2.50\n€3.50,$4.50\n$5.50,$6.50\n")


@pytest.mark.parametrize("text", ["x;y\n1.234,5;2\n1.000;0,5\n", 'x,y\n"1,234.5",2\n"1,000",0.5\n'])
def test_number_with_both_marks_determines_decimal_mark(text):
    assert read_rows(text) == [[1234.5, 2], [1000, 0.5]]


@pytest.mark.parametrize(
    "text", ["3,17,250\n9,4\n31,8,77,5\n", "V1,V2,V3\n0,0,1\n1,2,2\n0,1,1\n", "3 17 250\n9 4\n"]
)
def test_ambiguous_integers_require_kind(text):
    with pytest.raises(ValueError, match=r'may be codes.*kind="tokens".*kind="numbers"'):
        read_text(text)
    assert read_text(text, kind="tokens").kind == "tokens"
    assert read_text(text, kind="numbers").tokens is None
    assert (
        read_data(io.StringIO(text))
        == read_rows(text, kind="auto")
        == read_rows(text, kind="numbers")
    )
    assert type(read_data(io.StringIO(text))[0][0]) is int


def test_integer_measurements_are_points():
    rng = random.Random(0)
    text = "".join(f"{rng.randrange(999)},{rng.randrange(999)}\n" for _ in range(200))
    assert read_text(text).kind == "points"
    assert read_text("0 0 1\n1 2 2\n0 1 1\n").kind == "points"


@pytest.mark.parametrize("header", ["", "x,y\n", "height,weight\n"])
def test_pairs_of_small_integers_are_points(header):
    assert read_rows(header + "0,0\n0,1\n1,0\n1,1\n") == [[0, 0], [0, 1], [1, 0], [1, 1]]
