"""Atomic writes, and the escaping of CSV output."""

import csv
import io
import os
import stat

import numpy as np
import pytest

from seqcluster.common.atomic_write import check_output_path, write_csv, write_text


def read_cells(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_write_text_replaces_file_with_utf8(tmp_path):
    path = tmp_path / "out.txt"
    write_text(path, "old")
    write_text(path, "café\n")
    assert path.read_bytes() == "café\n".encode()
    assert os.listdir(tmp_path) == ["out.txt"]


def test_interrupted_write_preserves_existing_file(tmp_path):
    def generate_rows():
        yield from ([number] for number in range(10_000))
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(path, ["n"], generate_rows())
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["out.csv"]


def test_file_mode_is_default_or_preserved(tmp_path):
    reference, path = tmp_path / "reference", tmp_path / "out"
    reference.write_text("")
    write_text(path, "")
    assert path.stat().st_mode == reference.stat().st_mode
    path.chmod(0o640)
    write_text(path, "again")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_input_is_never_overwritten(tmp_path, link):
    source = output = tmp_path / "data.csv"
    source.write_text("data")
    if link:
        link(source, output := tmp_path / "other.csv")
    with pytest.raises(ValueError, match="would replace the input"):
        write_text(output, "results", inputs=[None, source])
    assert source.read_text() == "data"


def test_write_preserves_symlink(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_text(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "text"


def test_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "text")
    assert os.read(reader, 10) == b"text"
    os.close(reader)


def test_directory_or_missing_parent_is_rejected(tmp_path):
    with pytest.raises(IsADirectoryError, match="is a directory"):
        check_output_path(tmp_path, [])
    with pytest.raises(FileNotFoundError, match="there is no directory"):
        check_output_path(tmp_path / "missing" / "out.csv", [])


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-1+2", "@A1", " =A1", "\t=A1", "\r=A1"])
def test_formulas_are_escaped(tmp_path, text):
    write_csv(tmp_path / "out.csv", [text], [[text]])
    assert read_cells(tmp_path / "out.csv") == [["'" + text]] * 2


def test_numbers_and_other_text_are_not_escaped(tmp_path):
    row = [-1, -2.5, "-3", "-1e-5", np.float64(-0.5), np.int64(-4), None, 'a,"b"', "a=b"]
    write_csv(tmp_path / "out.csv", ["h"], iter([row]))
    expected = ["-1", "-2.5", "-3", "-1e-5", "-0.5", "-4", "", 'a,"b"', "a=b"]
    assert read_cells(tmp_path / "out.csv") == [["h"], expected]


def test_stream_line_endings_and_terminal_escaping():
    windows = io.TextIOWrapper(io.BytesIO(), newline="\r\n", write_through=True)
    write_csv(windows, ["id"], [["a\x1b[2J"]])
    assert windows.buffer.getvalue() == b"id\r\na\x1b[2J\r\n"

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    write_csv(terminal := Terminal(), ["id"], [["a\x1b[2J"]])
    assert terminal.getvalue() == "id\na\\x1b[2J\n"
