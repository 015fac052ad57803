"""Selection of the sequence, id and weight columns."""

import pytest
from reader_helpers import (
    NUMBERS,
    POINT_CSV,
    TOKEN_BODY,
    TOKEN_CSV,
    TOKENS,
    add_column,
    apply_suggestions,
    get_notes,
    read_candidates,
    read_rows,
    read_text,
)

NAMES = ["ann", "bo", "cy", "di"]
PADDED = "item1,item2,item3\ncup,bowl,spoon\nbowl,cup,\nspoon,spoon,cup\ncup,,\n"


def test_numbered_columns_are_selected_and_others_reported():
    text = add_column(add_column(PADDED, ["town", *"xxyy"]), ["age", 30, 41, 25, 67], append=True)
    data = read_text(text)
    assert data.to_lists() == TOKENS
    assert 'left out: "town", "age"' in get_notes(data)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("item1,item10,item2", "acb"),
        ("item10,item1,item2", "bca"),
        ("t3,t1,t2", "bca"),
        ("t3,t2,t1", "cba"),
        ("t-2,t-1,t-0", "abc"),
        ("y98,y99,y00", "abc"),
        ("Nov.93,Dec.93,Jan.94", "abc"),
        ("Dec.93,Jan.94,Nov.93", "cab"),
        ("Jan 30,Jan 31,Feb 1", "abc"),
        ("2020-03-01,2020-02-01,2020-01-01", "cba"),
        ("Q4 2019,Q1 2020,Q2 2020", "abc"),
        ("item,item.1,item.2", "abc"),
    ],
)
def test_numbered_columns_are_sorted(header, expected):
    assert read_rows(f"{header}\na,b,c\nb,b,a\n")[0] == list(expected)


def test_two_numbered_variables_do_not_form_a_column_group():
    assert read_rows("pm10,pm25,wind,rain\n1.5,2,3,4\n5,6,7,8\n")[0] == [1.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("id_header", "ids"),
    [("", [0, 1, 2, 3]), ("id", [17, 4, 9, 2]), ("CaseID", ["007", "1", "2", "3"]), ("who", NAMES)],
)
def test_id_column_is_excluded_from_items(id_header, ids):
    for text, expected in [(TOKEN_CSV, TOKENS), ("x,y,z\n" + POINT_CSV, NUMBERS)]:
        data = read_text(add_column(text, [id_header, *ids]))
        assert (data.to_lists(), data.ids) == (expected, ids)
        assert data.source.id_column == (id_header or None)


@pytest.mark.parametrize("ids", [list(range(1, 9)), [*NAMES, "ed", "flo", "gus", "hal"]])
def test_ids_are_detected_without_header(ids):
    for text, expected in [(TOKEN_BODY, TOKENS), (POINT_CSV, NUMBERS)]:
        data = read_text(add_column(text * 2, ids))
        assert (data.to_lists(), data.ids) == (expected * 2, ids)


def test_row_names_without_header_cell_are_ids():
    data = read_text('"x" "y"\n"r1" 1.5 2\n"r2" 2 3\n"r3" 4 4\n')
    assert (data[0], data.ids) == ([1.5, 2], ["r1", "r2", "r3"])


def test_unique_first_data_column_is_not_an_id():
    assert read_rows("age,height\n31,1.7\n25,1.8\n47,1.6\n")[0] == [31, 1.7]
    assert read_rows("12,1.7\n25,1.8\n47,1.6\n48,1.5\n90,1.5\n")[0] == [12, 1.7]
    assert read_rows("glass,bowl\nspoon,bowl\ncup,bowl\n")[0] == ["glass", "bowl"]


def test_id_column_option_selects_or_disables_ids():
    assert read_text("a,b\n7,1.5\n3,2.5\n", id_column="a").ids == [7, 3]
    assert read_rows("id,b\n7,1.5\n3,2.5\n", id_column=False) == [[7, 1.5], [3, 2.5]]


@pytest.mark.parametrize("append", [False, True])
def test_text_column_among_numbers_is_excluded(append):
    data = read_text(add_column("x,y,z\n" + POINT_CSV, ["region", *"nnss"], append))
    assert data.to_lists() == NUMBERS
    assert 'left out: "region"' in get_notes(data)
    assert read_rows(add_column(POINT_CSV, "nnss", append)) == NUMBERS


def test_class_column_is_excluded():
    assert (
        read_rows(add_column("x,y,z\n" + POINT_CSV, ["class", 1, 1, 2, 2], append=True)) == NUMBERS
    )


def test_numeric_column_among_tokens_is_excluded():
    text = add_column(PADDED.replace("item1,item2,item3", "am,noon,pm"), ["age", 30, 30, 25, 67])
    assert read_rows(text) == TOKENS


def test_column_with_disjoint_vocabulary_is_excluded():
    body = PADDED.partition("\n")[2] * 2
    data = read_text(add_column("am,noon,pm\n" + body, ["town", *"xxyyxyxy"]))
    assert data.to_lists() == TOKENS * 2
    assert 'left out: "town"' in get_notes(data)


def test_first_column_of_large_vocabulary_is_not_an_id():
    table = [[f"w{4 * row + column}" for column in range(4)] for row in range(300)]
    table[0][1] = table[1][1]
    assert read_rows("V1,V2,V3,V4\n" + "\n".join(map(",".join, table))) == table


@pytest.mark.parametrize("append", [False, True])
def test_class_column_beside_series_is_an_attribute(append):
    series = [[round(row + step * step / 7 + 0.01, 2) for step in range(20)] for row in range(8)]
    text = add_column("\n".join(",".join(map(str, row)) for row in series), [1, 2] * 4, append)
    data = read_text(text)
    assert (data.to_lists(), data.attributes.iloc[:, 0].tolist()) == (series, [1, 2] * 4)
    assert read_rows(text, columns=slice(0, 20) if append else "1:") == series
    assert 21 in [candidate.max_length for candidate in read_candidates(text)]


@pytest.mark.parametrize("columns", [["y", "z"], [1, 2], "y:z", "Y:", slice(1, 3), ["1", -1]])
def test_columns_are_selected_by_name_index_or_range(columns):
    assert read_rows("x,y,z\n" + POINT_CSV, columns=columns) == [row[1:] for row in NUMBERS]


def test_unknown_column_error_lists_available_columns():
    with pytest.raises(ValueError, match=r'no column "w"\. Choose from "x", "y", "z"'):
        read_text("x,y,z\n" + POINT_CSV, columns="w")


def test_multiple_column_groups_require_selection():
    text = "x1,y1,x2,y2\n1.5,2,3,4\n5,6\n"
    with pytest.raises(ValueError, match=r'channels=\["x", "y"\].*columns="x".*columns="x1:y2"'):
        read_text(text)
    assert read_rows(text, channels=["x", "y"]) == [[[1.5, 2], [3, 4]], [[5, 6]]]
    assert read_rows(text, columns="x") == [[1.5, 3], [5]]
    assert read_rows(text, columns="x1:y2") == [[1.5, 2, 3, 4], [5, 6]]


@pytest.mark.parametrize("options", [{}, {"split": "-"}, {"split": "-", "weight_column": 1}])
def test_count_beside_delimited_states_is_the_weight(options):
    data = read_text("home-cart-end,12\nhome-end,3\ncart-home-end,1\n", **options)
    assert data.to_lists() == [["home", "cart", "end"], ["home", "end"], ["cart", "home", "end"]]
    assert data.weights.tolist() == [12, 3, 1]
    assert "weights from column 1" in get_notes(data)


@pytest.mark.parametrize(
    ("text", "split", "expected"),
    [
        ("id,path\n1,a > b > c\n2,b > a\n", ">", [list("abc"), list("ba")]),
        ("path,label\na b,x\nb a c,x\n", " ", [list("ab"), list("bac")]),
        ('"cup,bowl"\n"bowl,cup,cup"\n', ",", [["cup", "bowl"], ["bowl", "cup", "cup"]]),
        ("id,values\n1,1.5|2\n2,2|1.5|3\n", "|", [[1.5, 2], [2, 1.5, 3]]),
    ],
)
def test_joined_items_are_split_without_options(text, split, expected):
    assert read_rows(text) == read_rows(text, split=split) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,read\n1,ACGT\n2,AGGT\n3,TT\n", ["ACGT", "AGGT", "TT"]),
        ("ACGTAC\nAGGTAC\nTTGAC\n", ["ACGTAC", "AGGTAC", "TTGAC"]),
    ],
)
def test_few_short_strings_suggest_character_split(text, expected):
    with pytest.raises(ValueError, match='split=""'):
        read_text(text)
    expected = list(map(list, expected))
    assert apply_suggestions(text)[0].to_lists() == read_rows(text, split="") == expected


def test_list_literals_written_by_pandas_are_parsed():
    assert read_rows("id,s\n1,\"['a b', 'c']\"\n2,['c']\n") == [["a b", "c"], ["c"]]
    assert read_rows('id,s\n1,"[1.5, 2]"\n2,[3. 4.]\n') == [[1.5, 2], [3, 4]]


def test_hyphens_inside_tokens_are_not_split():
    assert read_rows("on-air,e-mail\ne-mail,on-air\n")[0] == ["on-air", "e-mail"]


@pytest.mark.parametrize("weight", ["-1", "many", ""])
def test_invalid_weight_error_reports_line(weight):
    with pytest.raises(ValueError, match=r'line 3, column "n": .* is not a weight'):
        read_text(f"n,item1,item2\n2,a,b\n{weight},b,a\n", weight_column="n")


def test_row_extending_past_excluded_column_is_rejected():
    with pytest.raises(ValueError, match="line 1502: the row has 4 cells where the table has 3"):
        read_text("item1,item2,group\n" + "a,b,x\n" * 1500 + "a,b,a,x\n")


def test_long_row_after_inference_sample_is_not_truncated():
    assert read_rows("item1,item2\n" + "a,b\n" * 1500 + "b,b,b,c\n")[-1] == ["b", "b", "b", "c"]


@pytest.mark.parametrize("steps", ["first,second,third", "a,b,c", "mon,tue,wed"])
def test_columns_with_ordinal_names_are_the_sequence(steps):
    data = read_text(f"land,town,{steps}\nNO,Oslo,cup,tea,jam\nIT,Rome,tea,cup,\n")
    assert data.to_lists() == [["cup", "tea", "jam"], ["tea", "cup"]]
    assert data.ids == ["NO", "IT"]


def test_increasing_coordinate_is_not_an_id():
    points = [[x, x * x / 2] for x in range(30)]
    assert read_rows("x,y\n" + "".join(f"{x},{y}\n" for x, y in points)) == points


@pytest.mark.parametrize("text", ["a-b-c,3\na-b,2\n", "route,visits\nin-buy-out,9\nin-buy,5\n"])
def test_count_beside_delimited_states_is_not_the_sequence(text):
    with pytest.raises(ValueError, match='split="-"'):
        read_text(text)


def test_single_item_column_is_not_split():
    assert read_rows("item\ncup\nbowl\n") == [["cup"], ["bowl"]]


def test_class_column_is_excluded_in_file_sorted_by_class():
    series = ",".join(f"{step * step % 7}.5" for step in range(20))
    data = read_text(f"1,{series}\n" * 1100 + f"2,{series}\n")
    assert data.to_lists() == [list(map(float, series.split(",")))] * 1101
    assert data.attributes.iloc[:, 0].tolist() == [1] * 1100 + [2]


def test_first_column_empty_in_inference_sample_is_kept():
    assert read_rows(",a,b\n" * 1100 + "c,a,b\n")[-1] == ["c", "a", "b"]


def test_extra_cell_after_inference_sample_is_rejected():
    with pytest.raises(
        ValueError, match=r"line 1202: the row has 4 numbers where the others have 3"
    ):
        read_text("height,weight,age\n" + POINT_CSV * 300 + "1,5,2,3\n")


@pytest.mark.parametrize("header", ["", "height,weight,age\n"])
def test_extra_cell_within_inference_sample_is_rejected(header):
    with pytest.raises(ValueError, match="the row has 4 numbers where the others have 3"):
        read_text(header + POINT_CSV * 3 + "1,5,2,3\n" + POINT_CSV * 10)


def test_explicit_columns_ignore_extra_cells():
    assert len(read_text("a,b,c\n" + "x,y,z\n" * 1500 + "y,x,z,z\n", columns=["a", "b"])) == 1501


def test_ambiguous_thousands_separator_in_weights_is_rejected():
    with pytest.raises(ValueError, match=r'"1\.200" may stand before thousands'):
        read_text("n,item1,item2\n1.200,a,b\n35,b,a\n7,a,a\n", weight_column="n")
