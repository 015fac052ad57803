"""A large file, which pandas reads directly, gives the same result as its rows in small files."""

import bz2
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from reader_helpers import NAN, assert_rows_equal

from seqcluster import limits, read_sequences

ROW_COUNT = 3000
PART_ROWS = 500
RNG = np.random.default_rng(0)
WORDS = RNG.choice(["cup", "bowl", "spoon"], (ROW_COUNT, 4)).tolist()
CODES = RNG.integers(10, 15, (ROW_COUNT, 4)).astype(str).tolist()
AMOUNTS = RNG.normal(0, 50, (ROW_COUNT, 4)).round(2).tolist()
HEADER = "t1,t2,t3,t4"


@pytest.fixture(autouse=True, params=["pyarrow", "python"])
def set_string_storage(request):
    with pd.option_context("mode.string_storage", request.param):
        yield


def format_lines(rows):
    return [",".join(map(str, row)) for row in rows]


@pytest.fixture
def read_lines(tmp_path):
    def read_file(lines, header=HEADER, line_ending="\n", is_large=True, **options):
        content = (line_ending.join([header, *lines]) + line_ending).encode()
        assert (len(content) > 2**14) == is_large
        (path := tmp_path / "data.csv").write_bytes(content)
        return read_sequences(path, **options)

    return read_file


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("rows", "options"),
    [(WORDS, {}), (CODES, {"kind": "tokens"}), (AMOUNTS, {})],
    ids=["words", "codes", "amounts"],
)
def test_large_file_equals_its_parts(read_lines, rows, options, line_ending):
    lines, options = format_lines(rows), options | {"line_ending": line_ending}
    parts = [
        read_lines(lines[start : start + PART_ROWS], is_large=False, **options)
        for start in range(0, ROW_COUNT, PART_ROWS)
    ]
    data = read_lines(lines, **options)
    assert data.to_lists() == [row for part in parts for row in part] == rows
    assert data.ids == list(range(ROW_COUNT))


def test_large_file_of_full_precision_floats_equals_its_first_rows(read_lines):
    values = np.random.default_rng(1).normal(size=(1000, 4))
    lines = format_lines(values.tolist())
    data = read_lines(lines)
    assert data[:50].to_lists() == read_lines(lines[:50], is_large=False).to_lists()
    np.testing.assert_allclose(data.to_lists(), values, rtol=1e-12)


@pytest.mark.parametrize("rows", [WORDS, CODES], ids=["words", "codes"])
@pytest.mark.parametrize(
    "late_row",
    [
        ["007", "7", "07", "7"],
        ["TRUE", "false", "True", "FALSE"],
        [str(2**53 + 1), str(2**53), str(2**64 + 1), str(10**30)],
        ["1e3", "inf", "0x1F", "12"],
        ["12", "11", "10", "13", "14", "12"],
        ["12", "11"],
    ],
    ids=["leading zeros", "booleans", "huge integers", "float syntax", "longer", "shorter"],
)
@pytest.mark.filterwarnings("ignore:.*fold_case=True")
def test_late_tokens_keep_their_text(read_lines, rows, late_row):
    expected = [*rows, late_row, rows[0]]
    lines = format_lines(expected)
    assert read_lines(lines[-50:], is_large=False, kind="tokens").to_lists() == expected[-50:]
    assert read_lines(lines, kind="tokens").to_lists() == expected


@pytest.mark.parametrize("typo", ["12.5O", "TRUE", "1_0", "inf", "1e999", "#DIV/0!"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_late_invalid_number_error_reports_line_and_value(read_lines, typo, line_ending):
    lines = [*format_lines(AMOUNTS), "", f"1.5,{typo},3,4", "1.5,2,3,4"]
    with pytest.raises(ValueError, match="is not a") as error:
        read_lines(lines, line_ending=line_ending)
    assert f'line {ROW_COUNT + 3}, column "t2": "{typo}"' in str(error.value)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1.5,2,3,4,5,6", [1.5, 2, 3, 4, 5, 6]),
        ("1.5,2", [1.5, 2]),
        ("1.5,,NA,4", [1.5, NAN, NAN, 4]),
        (f"1.5,{10**30},3,4", [1.5, 1e30, 3, 4]),
        (' 1.5 ,"2",+3,4e0', [1.5, 2, 3, 4]),
    ],
    ids=["longer", "shorter", "missing", "huge integer", "spaces and quotes"],
)
def test_late_irregular_series_is_read(read_lines, line, expected):
    lines = [*format_lines(AMOUNTS), line]
    assert_rows_equal(read_lines(lines[-50:], is_large=False), [*AMOUNTS[-49:], expected])
    data = read_lines(lines)
    assert data[:-1].to_lists() == AMOUNTS
    assert_rows_equal(data[-1:], [expected])


@pytest.mark.parametrize(
    ("rows", "options"),
    [(WORDS, {}), (CODES, {"kind": "tokens"}), (AMOUNTS, {})],
    ids=["words", "codes", "amounts"],
)
@pytest.mark.parametrize(
    ("line", "has_position"), [("", False), ("  ", False), (",,,", True), (HEADER, True)]
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_late_non_data_line_is_skipped(read_lines, rows, options, line, has_position, line_ending):
    lines = format_lines(rows)
    data = read_lines([*lines[:-1], line, lines[-1]], line_ending=line_ending, **options)
    assert data.to_lists() == rows
    assert data.ids == [*range(ROW_COUNT - 1), ROW_COUNT - 1 + has_position]


@pytest.mark.parametrize("late_id", ["007", "TRUE", "x1", str(2**53 + 1), str(2**64 + 1)])
def test_late_id_and_attribute_keep_their_text(read_lines, late_id):
    ids = [*map(str, range(ROW_COUNT)), late_id]
    lines = format_lines([i, i[-3:].lstrip("0") or 0, *WORDS[0]] for i in ids[:-1])
    lines.append(f"{late_id},{late_id},cup,cup,cup,cup")
    small = read_lines(lines[-50:], header=f"id,zip,{HEADER}", is_large=False)
    large = read_lines(lines, header=f"id,zip,{HEADER}")
    assert large.ids[-50:] == small.ids
    assert list(map(str, large.ids)) == ids
    assert large.attributes["zip"].tolist()[-50:] == small.attributes["zip"].tolist()


@pytest.mark.parametrize("late_case", ["007", "7.5", str(2**53 + 1)])
def test_late_case_is_not_merged_with_similar_number(read_lines, late_case):
    cases = [*range(999), 2**53 if len(late_case) > 3 else 999]
    lines = [f"{case},{step},{WORDS[0][step]}" for case in cases for step in range(3)]
    data = read_lines([*lines, f"{late_case},0,cup"], header="case,time,activity")
    assert data.to_lists() == [WORDS[0][:3]] * 1000 + [["cup"]]
    assert str(data.ids[-1]) == late_case


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_large_compressed_file_and_stream_are_read(tmp_path, suffix, module):
    text = "\n".join([HEADER, *format_lines(AMOUNTS)])
    (path := tmp_path / f"data.csv.{suffix}").write_bytes(module.compress(text.encode()))
    assert (
        read_sequences(path).to_lists() == read_sequences(io.StringIO(text)).to_lists() == AMOUNTS
    )


@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz"])
@pytest.mark.parametrize("row_count", [1, ROW_COUNT], ids=["early", "late"])
def test_line_size_limit_is_enforced(tmp_path, monkeypatch, name, row_count):
    lines = [HEADER, *format_lines(WORDS[:row_count]), "cup," + "x" * 2**22, "cup,bowl\n"]
    content = "\n".join(lines).encode()
    (path := tmp_path / name).write_bytes(gzip.compress(content, 1) if "gz" in name else content)
    monkeypatch.setattr(limits, "LINE_BYTES", 2**20)
    with pytest.raises(ValueError, match=r"1,048,576 bytes.*limits\.LINE_BYTES"):
        read_sequences(path)


def test_decompressed_size_limit_is_enforced(tmp_path, monkeypatch):
    content = "\n".join([HEADER, *format_lines(WORDS)]).encode()
    (path := tmp_path / "data.csv.gz").write_bytes(gzip.compress(content))
    monkeypatch.setattr(limits, "FILE_BYTES", len(content))
    assert read_sequences(path).to_lists() == WORDS
    monkeypatch.setattr(limits, "FILE_BYTES", len(content) - 1)
    with pytest.raises(ValueError, match=r"data\.csv\.gz.*limits\.FILE_BYTES"):
        read_sequences(path)
