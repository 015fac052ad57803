"""Unreadable files, DataFrames, workbooks and source metadata."""

import gzip
import io
import pickle
import subprocess
import sys

import pandas as pd
import pytest
from reader_helpers import NUMBERS, TOKEN_CSV, TOKENS, get_notes, read_text

from seqcluster import read_data, read_sequences
from seqcluster.preprocessing.inputs import to_sequences


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\n,,\n# nothing\n", "is empty"),
        ("a.csv", b"item1,item2\n", "has a header and no rows"),
        ("a.csv", b"height,weight\n", "has a header and no rows"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a binary file"),
        ("a.csv", bytes(range(64)), "is a binary file"),
        ("a.csv", b'a,b\nb,"a\na,a\n', r"line 2: a quote \(\"\) is never closed"),
        ("a.csv", b'a,b\nb,"a\na,a"\nb,a\n', "line 2, .* joins several lines"),
        ("a.csv.gz", gzip.compress(TOKEN_CSV.encode())[:-12], "cannot be unpacked"),
        ("a.xlsx", TOKEN_CSV.encode(), "is damaged"),
        ("a.parquet", TOKEN_CSV.encode(), "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_error_is_one_line_with_file_name(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message) as error:
        read_sequences(tmp_path / name)
    assert name in str(error.value)
    assert "\n" not in str(error.value)


def test_directory_and_missing_file_are_rejected(tmp_path):
    with pytest.raises(IsADirectoryError, match="is a directory"):
        read_sequences(tmp_path)
    with pytest.raises(FileNotFoundError, match="there is no file"):
        read_sequences(tmp_path / "missing.csv")


@pytest.mark.parametrize(
    "option",
    [{"kind": "words"}, {"missing": "skip"}, {"header": 0}, {"sep": "::"}, {"encoding": "x"}],
)
def test_invalid_option_error_names_the_option(tmp_path, option):
    (path := tmp_path / "a.csv").write_text(TOKEN_CSV)
    with pytest.raises(ValueError, match=next(iter(option))):
        read_sequences(path, **option)


def test_source_metadata_survives_pickling(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,age,V1,V2,V3\na,30,x,,y\nb,30,y,x,x\n")
    data = pickle.loads(pickle.dumps(read_sequences(path)))
    assert (data.source.path, data.source.id_column) == (path.resolve(), "id")
    for phrase in (
        "as tokens",
        "header on line 1",
        'from column "id"',
        'out: "age"',
        "1 missing value",
    ):
        assert phrase in repr(data)


def test_read_data_repeats_rows_by_count():
    rows = read_data(io.StringIO("a-b,2\nb-a,1\n"), split="-", weight_column=1)
    assert rows == [["a", "b"], ["a", "b"], ["b", "a"]]
    assert rows[0] is not rows[1]


@pytest.mark.slow
def test_reading_csv_imports_pandas_but_not_matplotlib(tmp_path):
    (path := tmp_path / "a.csv").write_text(TOKEN_CSV)
    code = (
        "import sys, seqcluster; seqcluster.read_sequences(sys.argv[1]);"
        "print({'pandas', 'matplotlib'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert output == "{'pandas'}\n"


def test_frame_is_read_like_file_without_mutation():
    frame = pd.read_csv(io.StringIO(TOKEN_CSV)).set_axis(list("wxyz"))
    frame = frame.assign(age=[30, 41, 25, 67]).iloc[:, ::-1].rename_axis("person")
    original = frame.copy()
    data = to_sequences(frame)
    assert (data.to_lists(), data.ids, data.source.id_column) == (TOKENS, list("wxyz"), "person")
    assert 'left out: "age"' in get_notes(data)
    assert frame.equals(original)


def test_frame_with_id_column_and_missing_values_is_interpolated():
    frame = pd.DataFrame({"id": [7, 9], "t1": [1.5, 2], "t2": [None, 3], "t3": [2.5, None]})
    with pytest.raises(ValueError, match=r'row 0, column "t2": .*missing.*read_sequences\(source'):
        to_sequences(frame)
    data = read_sequences(frame.convert_dtypes(), missing="interpolate")
    assert (data.to_lists(), data.ids) == ([[1.5, 2, 2.5], [2, 3]], [7, 9])


def test_small_integer_frame_kind_depends_on_distance():
    frame = pd.DataFrame([[1, 2, 2], [2, 1, None], [1, 1, 2]])
    with pytest.raises(ValueError, match="may be codes"):
        to_sequences(frame)
    assert to_sequences(frame, "auto").kind == "series"
    assert to_sequences(frame, "tokens").tokens == (1, 2)
    assert to_sequences(frame.astype("category")).tokens == (1, 2)


def test_frame_column_of_lists_or_strings_is_read():
    frame = pd.DataFrame({"name": list("wxyz"), "steps": TOKENS, "n": [1, 2, 3, 4]})
    data = read_sequences(frame, weight_column="n")
    assert (data.to_lists(), data.ids, data.weights[3]) == (TOKENS, list("wxyz"), 4)
    assert to_sequences(frame).to_lists() == TOKENS
    assert read_sequences(pd.DataFrame({"dna": ["ACG", "TT"]}), split="")[1] == ["T", "T"]


def test_parquet_numbers_and_lists_are_read(tmp_path):
    pd.DataFrame(NUMBERS, columns=list("xyz")).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame({"steps": TOKENS}).to_parquet(tmp_path / "lists.parquet")
    assert read_data(tmp_path / "a.parquet") == NUMBERS
    assert read_data(tmp_path / "lists.parquet") == TOKENS


def test_workbook_with_notes_sheet_title_and_na_token_is_read(tmp_path):
    table = [
        ["Breakfast study", "", ""],
        [""] * 3,
        ["id", "V1", "V2"],
        [1, "NA", "cup"],
        [2, "cup", "01"],
    ]
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as writer:
        pd.DataFrame([[1.5, 2]]).to_excel(writer, sheet_name="notes", header=False, index=False)
        pd.DataFrame(table).to_excel(writer, sheet_name="data", header=False, index=False)
    data = read_sequences(path)
    assert (data.to_lists(), data.ids) == ([["NA", "cup"], ["cup", "01"]], [1, 2])
    assert read_data(path, sheet="notes") == [[1.5, 2]]


def test_read_sequences_rejects_lists_and_suggests_sequences():
    with pytest.raises(TypeError, match=r"Sequences\(rows\)"):
        read_sequences(TOKENS)
    assert to_sequences(TOKENS).to_lists() == read_text(TOKEN_CSV).to_lists()
