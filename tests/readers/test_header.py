"""Detection of title, header and totals rows."""

import pytest
from reader_helpers import (
    NUMBERS,
    POINT_CSV,
    TOKEN_BODY,
    TOKEN_CSV,
    TOKENS,
    add_column,
    get_notes,
    read_rows,
    read_text,
)


@pytest.mark.parametrize(
    "header",
    ["item1,item2,item3", "drink,dish,tool", "0,1,2", "1,2,3", "1990,1995,2000", "Jan,Feb,Mar"],
)
def test_header_is_detected_above_tokens_and_numbers(header):
    assert read_rows(f"{header}\n{TOKEN_BODY}") == TOKENS
    assert read_rows(f"{header}\n{POINT_CSV}") == NUMBERS


@pytest.mark.parametrize("header", ["item1,item2", "item1", "a", "first,second", "sequence"])
@pytest.mark.parametrize("lines", [["cup", "cup,bowl,spoon"], ["cup,bowl,spoon", "cup"]])
def test_rows_may_be_longer_than_header(header, lines):
    assert read_rows("\n".join([header, *lines])) == [line.split(",") for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        "s1,s2,s3\ns2,s1\ns3,s3\n",
        "page7,page2\npage31,page4\npage9,page8\n",
        "saffron,truffle,cup\ncup,bowl\nbowl,cup\n",
        "home,search,user\nhome,cart\nsearch,home\n",
        "ill,ill,ill\nwork,work,home\nhome,work,work\n",
        "1,2,3\n4,5,6\n7,8,9\n",
        "1,2,3,4,5\n1,2,3,4,6\n9,8,9,8,9\n",
        "0,1\n5,9\n7,2\n",
        "1990,2005\n2010,1985\n1970,1999\n",
    ],
)
def test_first_row_similar_to_others_is_data(text):
    data = read_text(text, kind="auto")
    assert len(data) == 3
    assert "no header" in get_notes(data)


@pytest.mark.parametrize("steps", ["0,1,2,3,4", "10,20,30,40,50", "1,2,3,4,5"])
@pytest.mark.parametrize("body", ["91,17,63,8,75\n", "0.5,0.2,0.7,0.1,0.3\n"])
def test_evenly_spaced_first_row_is_header(steps, body):
    assert len(read_text(f"{steps}\n{body * 6}", kind="numbers")) == 6


def test_wavelength_row_is_header():
    body = "0.5,0.2,0.7,0.1,0.3,0.9,0.4,0.6\n0.1,0.8,0.2,0.3,0.1,0.5,0.9,0.2\n"
    assert read_rows("400.1,402.3,404.2,406.9,408.1,410.2,412.5,414.1\n" + body) == read_rows(body)


def test_ambiguous_first_row_requires_header_option():
    text = "red,green\ncup,bowl\n"
    with pytest.raises(ValueError, match=r"line 1: .*header=True.*header=False"):
        read_text(text)
    assert read_rows(text, header=True) == [["cup", "bowl"]]
    assert read_rows(text, header=False) == [["red", "green"], ["cup", "bowl"]]


def test_single_row_is_data_unless_ambiguous():
    assert read_rows("cup,bowl,cup\n") == [["cup", "bowl", "cup"]]
    assert read_rows(",cup,bowl\n", header=False) == [["cup", "bowl"]]
    with pytest.raises(ValueError, match="header=False"):
        read_text(",cup,bowl\n")


def test_header_true_overrides_detection():
    assert read_rows("cup,bowl,spoon\n" + TOKEN_BODY, header=True) == TOKENS


@pytest.mark.parametrize(
    "header_lines",
    ["x,y,z\ncm,cm,kg\n", "x,y,z\n-,-,-\n", "Size,,Mass\nx,y,z\n", "Size,Size,Mass\nx,y,z\n"],
)
def test_second_header_row_above_numbers_is_skipped(header_lines):
    assert read_rows(header_lines + POINT_CSV, columns=["x", "y", "z"]) == NUMBERS
    assert "skipped above the data: line" in get_notes(read_text(header_lines + POINT_CSV))


@pytest.mark.parametrize(
    "header_lines",
    ["item1,item2,item3\n(a),(b),(c)\n", "Meal,,\nV1,V2,V3\n"],
)
def test_second_header_row_above_tokens_is_skipped(header_lines):
    assert read_rows(header_lines + TOKEN_BODY) == TOKENS


def test_first_sequence_of_rare_tokens_is_kept():
    assert read_rows("item1,item2,item3\nsaffron,truffle\n" + TOKEN_BODY)[0] == [
        "saffron",
        "truffle",
    ]


def test_repeated_header_in_concatenated_files_is_skipped():
    assert read_rows(TOKEN_CSV + TOKEN_CSV) == TOKENS + TOKENS


def test_totals_row_is_skipped():
    data = read_text(add_column(f"x,y,z\n{POINT_CSV}15.5,20.25,7.5\n", ["name", *"abcd", "Total"]))
    assert data.to_lists() == NUMBERS
    assert "skipped the totals on line 6" in get_notes(data)


@pytest.mark.parametrize(
    "header", ["x,y,z", "item", "item,item,item", "col_a,col_b,col_c", "start,middle,end", "steps"]
)
def test_common_column_names_are_header_without_repeated_tokens(header):
    assert read_rows(f"{header}\ncup,bowl,tea\nglass,fork,jam\n")[0] == ["cup", "bowl", "tea"]


def test_first_row_in_different_letter_case_is_data():
    assert read_rows("Cup,Bowl\n" + TOKEN_BODY, fold_case=True) == [["cup", "bowl"], *TOKENS]


def test_uncertain_header_emits_warning():
    with pytest.warns(UserWarning, match="line 1: this is taken as the header.*header=False"):
        assert read_rows("tea,jam\ncup,bowl\nbowl,cup\n")[0] == ["cup", "bowl"]


def test_short_first_row_of_unique_tokens_is_ambiguous():
    with pytest.raises(ValueError, match=r"header=True.*header=False"):
        read_text("tea,jam\ncup,bowl,spoon\nbowl,cup,spoon\n")


def test_possible_second_header_requires_option():
    text = "item1,item2,item3\ndrink,dish,tool\n" + TOKEN_BODY * 50
    with pytest.raises(ValueError, match="line 2: this may be a second header"):
        read_text(text)
    assert read_rows(text, skip_rows=[2]) == TOKENS * 50
    assert read_rows(text, header=True)[0] == ["drink", "dish", "tool"]


def test_numbered_tokens_are_not_a_second_header():
    assert read_rows("s1,s2\nC4,C5\nE4,G4\n") == [["C4", "C5"], ["E4", "G4"]]


@pytest.mark.parametrize(
    ("text", "expected_first_row"),
    [
        ("0,1,2,3\n1.5,2.5,3.5,4.5\n2.5,3.5,4.5,5.5\n", [1.5, 2.5, 3.5, 4.5]),
        ("0,1,2,3\n10,20,30,40\n15,25,35,45\n", [10, 20, 30, 40]),
        ("land,1960,1961\na,1500,1600\nb,2100,2200\n", [1500, 1600]),
        ("0.0,1.0,2.0\n0.5,1.5,2.7\n9.1,8.2,9.0\n", [0, 1, 2]),
        ("0 1 2\n5 1 7\n9 9 3\n", [0, 1, 2]),
        ("10,20,30,40,50\n11,19,33,41,52\n50,41,33,22,11\n", [10, 20, 30, 40, 50]),
    ],
)
def test_increasing_numbers_are_header_only_if_unlike_other_rows(text, expected_first_row):
    assert read_rows(text)[0] == expected_first_row


def test_invalid_number_in_first_row_is_not_a_header():
    with pytest.raises(ValueError, match=r'line 1, .*"oops" is not a number'):
        read_text("1.5,oops\n2.5,3\n4,5\n")


def test_title_resembling_column_name_is_skipped():
    assert read_rows("Breakfast sequences\n\ndrink,dish,tool\n" + TOKEN_BODY) == TOKENS


def test_total_is_a_token_in_token_data():
    assert read_rows(TOKEN_CSV + "total,5\n")[-1] == ["total", "5"]


@pytest.mark.parametrize("header", ["", "a,b\n", "first,second\n"])
@pytest.mark.parametrize("body", ["C4,C4\nA3\n", "user,user\nstart,end\n", "C,C\nG,T\n"])
def test_first_row_with_repeated_token_is_data(header, body):
    assert read_rows(header + body) == [line.split(",") for line in body.split()]
