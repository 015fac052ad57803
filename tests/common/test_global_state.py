"""No call changes the warning filters or the field size limit of the `csv` module."""

import csv
import io
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pandas as pd
import pytest

import seqcluster as sc
from seqcluster.cli import batch
from seqcluster.common.errors import ignore_warnings


@pytest.fixture
def slow_date_parsing(monkeypatch):
    """Make the threads overlap while they parse dates, as they do on large files."""
    to_datetime = pd.to_datetime
    monkeypatch.setattr(pd, "to_datetime", lambda *a, **k: time.sleep(0.05) or to_datetime(*a, **k))


def write_event_logs(directory, count):
    times = pd.date_range("2024-01-01", periods=240, freq="h")
    for index in range(count):
        log = pd.DataFrame(
            {
                "case": [f"c{row // 6}" for row in range(240)],
                "activity": (list("abcabc") + list("xyzxyz")) * 20,
                "timestamp": times.strftime("%b %d, %Y %H:%M" if index % 2 else "%Y-%m-%d %H:%M"),
            }
        )
        log.to_csv(directory / f"log{index}.csv", index=False)


@pytest.mark.usefixtures("slow_date_parsing")
def test_batch_of_event_logs_preserves_warning_filters(tmp_path):
    write_event_logs(tmp_path, 8)
    with warnings.catch_warnings(record=True, action="always") as records:
        expected = list(warnings.filters)
        assert len(sc.process_all_datasets(tmp_path, None, workers=8, max_clusters=2)) == 8
        assert warnings.filters == expected
        warnings.warn("mine", stacklevel=1)
    assert [str(record.message) for record in records] == ["mine"]


def test_batch_restores_filters_that_a_library_leaks_across_threads(tmp_path, monkeypatch):
    entered, exited = [threading.Event(), threading.Event()], threading.Event()

    def read_with_interleaved_filters(path):
        if path.name == "log0.csv":
            with warnings.catch_warnings(action="ignore"):
                entered[0].set()
                assert entered[1].wait(60)
            exited.set()
        else:
            assert entered[0].wait(60)
            with warnings.catch_warnings():  # on exit, reinstalls the other thread's "ignore"
                entered[1].set()
                assert exited.wait(60)
        return ["abc", "abd", "xyz"]

    write_event_logs(tmp_path, 2)
    monkeypatch.setattr(batch, "read_sequences", read_with_interleaved_filters)
    expected = list(warnings.filters)
    assert len(sc.process_all_datasets(tmp_path, None, workers=2, max_clusters=2)) == 2
    assert warnings.filters == expected


def test_ignore_warnings_affects_only_its_own_thread():
    expected = list(warnings.filters)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()  # a thread that starts inside the block may inherit its context
        with ignore_warnings():
            warnings.warn("ignored", stacklevel=1)
            with pytest.raises(UserWarning, match="other thread"):
                pool.submit(warnings.warn, "other thread").result()
    assert warnings.filters == expected
    with pytest.raises(UserWarning, match="afterward"):
        warnings.warn("afterward", stacklevel=1)


def test_reader_does_not_silence_other_threads(tmp_path, monkeypatch):
    pd.DataFrame({"item1": list("aab"), "item2": list("bba")}).to_excel(
        tmp_path / "data.xlsx", index=False
    )
    load_workbook, errors = openpyxl.load_workbook, []

    def load_with_warnings(*args, **kwargs):
        warnings.warn("no default style", stacklevel=1)
        errors.append(pool.submit(warnings.warn, "other thread").exception())
        return load_workbook(*args, **kwargs)

    monkeypatch.setattr(openpyxl, "load_workbook", load_with_warnings)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert len(sc.read_sequences(tmp_path / "data.xlsx")) == 3
    assert list(map(str, errors)) == ["other thread"]


def test_long_cell_is_read_without_changing_the_csv_field_size_limit():
    original = csv.field_size_limit(1000)
    try:
        text = f"id,sequence\na,{'AC' * 70_000}\nb,GT\n"
        data = sc.read_sequences(io.StringIO(text), id_column="id", split="")
        assert data.lengths.tolist() == [140_000, 2]
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(original)
