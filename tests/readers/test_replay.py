"""New rows are read with the reader options of the training rows, after `save` and `load`."""

import io

import pandas as pd
import pytest
from reader_helpers import to_lines

import seqcluster as sc
from seqcluster.readers import read_like


@pytest.fixture
def read_with_saved_options(tmp_path):
    def read_new_rows(training_text, new_rows, reader=sc.read_sequences, **options):
        data = reader(io.StringIO(to_lines(training_text)), **options)
        sc.k_means(1, data, seed=0).save(tmp_path / "model.json")
        metadata = sc.load(tmp_path / "model.json").data.source
        assert metadata == data.source
        call = metadata.get_reader_call()
        reread = getattr(sc, call.function)(io.StringIO(to_lines(training_text)), **call.options)
        assert list(reread) == list(data)
        source = io.StringIO(to_lines(new_rows)) if isinstance(new_rows, str) else new_rows
        return read_like(source, metadata, kind="numbers" if data.tokens is None else "tokens")

    return read_new_rows


@pytest.mark.parametrize(
    ("training_text", "options", "new_rows", "expected_first_row"),
    [
        ("h,w 1.5,2 3,4", {}, "w;age;h 7;30;6,5", [6.5, 7]),
        ("h,w,z 1.5,2,3 3,4,5", {"columns": slice(1, 3)}, "z,w,h 1,2,3", [2, 1]),
        ("h,w 1.5,2 3,4", {}, "8,9", [8, 9]),
        ("item1,item2 a,b b,a", {}, "item1,item2,item3 b,b,a", list("bba")),
        (
            "town,tea,lunch,supper " + "Ulm,a,b,a Rom,b,a,b " * 4,
            {},
            "town,tea,lunch,supper Ulm,a,a,b",
            list("aab"),
        ),
        ("who,age, a,1,x-y b,1,y-x-x", {"split": "-"}, "who,age, c,1,y-y d,1,x", ["y", "y"]),
        ("y1,y2 a,b b,a", {}, "y1,y2 ,a", ["(missing)", "a"]),
        ("s1,s2 1,2 2,1", {"states": {1: "on", 2: "off"}}, "s1,s2 2,2", ["off", "off"]),
        ("a-b,3 b-a,2", {"split": "-", "weight_column": 1}, "b-b-a", list("bba")),
        ("ann,a,b bo,b,a cy,a,a", {"id_column": 0, "header": False}, "di,c,d", ["c", "d"]),
        (
            "t1,t2,t3 1,-9,2.5",
            {"na_values": -9, "missing": "interpolate"},
            "t1,t2,t3 1,-9,3",
            [1, 2, 3],
        ),
        (
            "x1,y1,x2,y2 1.5,2,3,4",
            {"channels": ["x", "y"]},
            "x1,x2,y1,y2 1,2,3,4",
            [[1, 3], [2, 4]],
        ),
        ("t,a,b 1,1.5,2 2,3,4", {"transpose": True, "columns": "b"}, "t,a,b 1,5,6", [6]),
        ("t,a,b 1,1.5,2 2,3,4 3,3,3", {"transpose": True}, "t,c 1,5 2,6", [5, 6]),
        (
            "case,event,time 1,a,13/01/2024 1,b,14/01/2024 2,a,13/01/2024 2,a,15/01/2024",
            {},
            "time,case,event 01/02/2024,9,a 02/01/2024,9,b",
            ["b", "a"],
        ),
    ],
)
def test_saved_layout_applies_to_new_rows(
    read_with_saved_options, training_text, options, new_rows, expected_first_row
):
    assert read_with_saved_options(training_text, new_rows, **options)[0] == expected_first_row


def test_saved_spell_options_apply_to_new_rows(read_with_saved_options):
    options = {"case": "p", "event": "s", "time": "a", "end": "b"}
    assert read_with_saved_options("p,a,b,s 1,1,2,x", "p,a,b,s 7,1,3,y", sc.read_events, **options)[
        0
    ] == list("yyy")


def test_saved_file_options_are_ignored_for_frames(read_with_saved_options):
    assert read_with_saved_options("h~w 1.5~2", pd.DataFrame({"w": [1], "h": [2]}), sep="~")[0] == [
        2,
        1,
    ]


def test_missing_column_error_names_the_column(read_with_saved_options):
    with pytest.raises(ValueError, match='the new rows lack "w"'):
        read_with_saved_options("h,w 1.5,2 3,4", "h,z 1,2")
