"""CSV dialects, encodings and compression."""

import csv
import gzip
import io
import random
import unicodedata

import pytest
from reader_helpers import (
    NAN,
    NUMBERS,
    POINT_CSV,
    TOKEN_BODY,
    TOKEN_CSV,
    TOKENS,
    assert_rows_equal,
    read_rows,
    read_text,
)

from seqcluster import read_data, read_sequences

DIALECTS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", "|"),
    "runs of spaces": lambda text: " " + text.replace(",", "   "),
    "sep line": lambda text: "sep=~\n" + text.replace(",", "~"),
    "quotes": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.strip,
    "bom": lambda text: "\ufeff" + text,
    "spaces after commas": lambda text: text.replace(",", ", "),
    "spaces around values": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "separator-only rows": lambda text: text + ",,\n,,\n",
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "leading separator": lambda text: "," + text.replace("\n", "\n,"),
    "title": lambda text: "Breakfast study, spring\n\n" + text,
    "title without a blank line": lambda text: "The breakfast study\n" + text,
    "export details": lambda text: "Exported,2024-03-01\nRows,4\n\n" + text,
    "comments": lambda text: "# made by hand, on Monday\n#version 2\n" + text + "# end\n",
    "code fence": lambda text: "```csv\n" + text + "```\n",
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TOKEN_CSV, TOKENS),
        (TOKEN_BODY, TOKENS),
        (POINT_CSV, NUMBERS),
        ("x,y,z\n" + POINT_CSV, NUMBERS),
    ],
    ids=["tokens", "headerless tokens", "headerless numbers", "numbers"],
)
def test_each_dialect_reads_the_same_rows(tmp_path, dialect, text, expected):
    path = tmp_path / "data.csv"
    path.write_bytes(DIALECTS[dialect](text).encode())
    assert read_data(path) == expected


def test_gzip_file_is_decompressed(tmp_path):
    (path := tmp_path / "data.CSV.GZ").write_bytes(gzip.compress(TOKEN_CSV.encode()))
    assert read_data(path) == TOKENS


@pytest.mark.parametrize("sep", [";", "\t", " "])
def test_decimal_commas_are_parsed(sep):
    assert read_rows(POINT_CSV.replace(",", sep).replace(".", ",")) == NUMBERS


def test_decimal_commas_are_parsed_in_ragged_rows():
    assert read_rows("1,5\n2,5;3,5\n4,5\n0,5;1;2\n") == [[1.5], [2.5, 3.5], [4.5], [0.5, 1, 2]]


def test_comma_before_three_digits_requires_decimal_option():
    text = 'x,y\n"1,234",5\n"2,500",7\n'
    with pytest.raises(ValueError, match=r'"1,234" may stand before thousands.*decimal="\."'):
        read_text(text)
    assert read_rows(text, decimal=".") == [[1234, 5], [2500, 7]]
    assert read_rows(text, decimal=",") == [[1.234, 5], [2.5, 7]]
    assert read_rows("x;y\n1.234,5;2\n1.000;0,5\n", decimal=",") == [[1234.5, 2], [1000, 0.5]]


def test_repeated_tabs_are_alignment_unless_a_cell_is_missing():
    assert read_rows("1.5\t2\t3\n4\t\t5\t6.5\n7 8\t9\n") == [[1.5, 2, 3], [4, 5, 6.5], [7, 8, 9]]
    text = "1.5\t2\t3\n4\t\t6.5\n7\t8\t9\n"
    assert_rows_equal(read_text(text), [[1.5, 2, 3], [4, NAN, 6.5], [7, 8, 9]])
    with pytest.raises(ValueError, match=r"line 2, column 1 .* missing"):
        read_text(text, missing="error")


def test_tokens_may_contain_spaces_and_quoted_separators():
    text = 'green tea,"salt, fine"\ngreen tea\n"salt, fine",green tea\n'
    assert read_rows(text)[0] == ["green tea", "salt, fine"]


def test_sep_option_overrides_detection():
    assert read_rows("a;b,c\nc,a;b\n", sep=",") == [["a;b", "c"], ["c", "a;b"]]
    assert read_rows("a,b\tc\nc\ta,b\n", sep="\\t") == [["a,b", "c"], ["c", "a,b"]]


def test_hashtags_are_not_comments():
    assert read_rows("#a,#b\n#b,#c\nx,#a\n") == [["#a", "#b"], ["#b", "#c"], ["x", "#a"]]


def test_unicode_normalization_forms_are_one_token():
    assert read_text(f"café,tea\ntea,{unicodedata.normalize('NFD', 'café')}\n").tokens == (
        "café",
        "tea",
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_non_utf8_file_requires_encoding_option(tmp_path, encoding):
    (path := tmp_path / "data.csv").write_bytes("café,thé\nthé\n".encode(encoding))
    with pytest.raises(ValueError, match=f'not UTF-8 text.*encoding="{encoding}"'):
        read_sequences(path)
    assert read_data(path, encoding=encoding) == [["café", "thé"], ["thé"]]


WORDS = ["cup", "bowl", "green tea", "café", 'the "best"', "a,b", "x;y", "None", "茶", "on-air"]


def make_random_table(rng, sep):
    """Return rows of tokens or of numbers, and the text of their cells."""
    row_count, max_length = rng.randint(25, 60), rng.randint(3, 12)
    lengths = [max_length] + [rng.randint(2, max_length) for _ in range(row_count - 1)]
    if rng.random() < 0.5:
        words = rng.sample(WORDS, rng.randint(3, 6))
        table = [rng.choices(words, k=length) for length in lengths]
        return table, list(table)
    if rng.random() < 0.5:
        lengths = [max_length] * row_count
    table = [[round(rng.gauss(0, 50), 2) for _ in range(length)] for length in lengths]
    decimal_mark = rng.choice(".,") if sep == ";" else "."
    return table, [[str(number).replace(".", decimal_mark) for number in row] for row in table]


@pytest.mark.parametrize("seed", range(200))
def test_random_sequences_round_trip_in_random_dialects(tmp_path, seed):
    rng = random.Random(seed)
    sep = rng.choice(",;\t|")
    table, records = make_random_table(rng, sep)
    width = len(table[0])
    if padding := rng.choice([None, "", "NA"]):
        records = [record + [padding] * (width - len(record)) for record in records]
    first_number = rng.choice([0, 1, 1990])
    header = [f"{rng.choice(['item', 'X', 't_', ''] if first_number != 1 else ['V'])}{{}}"] * width
    header = [name.format(first_number + index) for index, name in enumerate(header)]
    ids = rng.choice([None, list(range(len(table))), [f"p{index}" for index in range(len(table))]])
    if ids:
        records = [[name, *record] for name, record in zip(ids, records, strict=True)]
        header = [rng.choice(["", "id", "Name"]), *header]
    if has_header := rng.random() < 0.7:
        records = [header, *records]
    if rng.random() < 0.3:
        records = [[*record, ""] for record in records]
    if rng.random() < 0.3:
        records.insert(rng.randint(3, len(records)), rng.choice([[], [""] * width]))

    text, line_ending = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    text.write(
        rng.choice(
            [
                "",
                "",
                "\ufeff",
                f"# a note{line_ending}",
                f"A table from the study{line_ending}{line_ending}",
            ]
        )
    )
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=sep, lineterminator=line_ending, quoting=quoting).writerows(records)
    (path := tmp_path / "data.csv").write_bytes(text.getvalue().encode())

    data = read_sequences(path)
    assert data.to_lists() == table
    # A separator-only row has a source position, and a blank line has none.
    body = list(filter(None, records))[has_header:]
    assert data.ids == (ids or [index for index, record in enumerate(body) if any(record)])
