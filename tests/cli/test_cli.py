"""The `seqcluster` command."""

import csv
import shutil
from pathlib import Path

import pytest

import seqcluster as sc
from seqcluster.cli import main
from seqcluster.clustering.registry import METHODS
from seqcluster.distances.base import DISTANCES

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        try:
            status = main(line.split())
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return run_command


def read_table(path):
    return list(csv.reader(Path(path).read_text().splitlines()))


def test_output_matches_library_result(run):
    result = sc.k_means(4, sc.read_sequences("sequences_str.csv"), seed=0)
    status, out, err = run("cluster sequences_str.csv -k 4 --all --out labels.csv")
    assert (status, err) == (0, "")
    assert out == f"{result.data!r}\n\n{result.to_text(max_rows=None)}\n"
    expected = result.to_frame().reset_index().astype(str).values.tolist()
    assert read_table("labels.csv") == [["id", "cluster", "distance"], *expected]


@pytest.mark.parametrize("method", METHODS)
def test_k_is_chosen_by_default(method, run):
    data = sc.read_sequences("sequences_str.csv")
    _, out, _ = run(f"cluster sequences_str.csv --method {method}")
    assert sc.choose_k(data, method=method, seed=0).reason in " ".join(out.split())
    assert f"3 clusters of 60 sequences by {method}" in out


@pytest.mark.parametrize("name", DISTANCES)
def test_every_distance_clusters_saves_and_predicts(name, run):
    file = "sequences_num.csv" if DISTANCES[name].reads == "numbers" else "sequences_str.csv"
    if name == "standardized":
        file = "points/three_blobs.txt"
    assert run(f"cluster {file} -k 3 --distance {name} --save m.json --out fit.csv")[0] == 0
    assert run(f"predict m.json {file} --out new.csv")[0] == 0
    assert read_table("new.csv") == read_table("fit.csv")
    assert run(f"predict m.json {file}")[1].splitlines() == Path("fit.csv").read_text().splitlines()


@pytest.mark.parametrize(
    ("file", "flags"),
    [("sequences_str.csv", ""), ("sequences_num.csv", "--scale rows"), ("tickets.csv", "")],
)
def test_model_without_rows_predicts_the_fitted_labels(file, flags, run):
    assert run(f"cluster {file} -k 3 {flags} --save m.json --no-rows --out fit.csv")[0] == 0
    assert sc.load("m.json").assignment is None
    assert run(f"predict m.json {file} --out new.csv")[0] == 0
    assert read_table("new.csv") == read_table("fit.csv")


@pytest.mark.parametrize(
    ("flags", "has_ids", "has_attributes"),
    [("", True, False), ("--include-attributes", True, True), ("--no-rows", False, False)],
)
def test_save_flags_select_ids_and_attributes(flags, has_ids, has_attributes, run):
    rows = [f"user{i},user{i}@example.org,{'a,b' if i % 2 else 'c,d'}\n" for i in range(6)]
    Path("in.csv").write_text("".join(["id,email,item1,item2\n", *rows]))
    assert run(f"cluster in.csv -k 2 --save m.json {flags}")[0] == 0
    text = Path("m.json").read_text()
    assert ("user3" in text, "example.org" in text) == (has_ids, has_attributes)


def test_event_logs_scaling_and_costs(run):
    _, out, _ = run("cluster tickets.csv -k 3 --case ticket --event event --time time")
    assert "center  open, triage, answer, confirm, close" in out
    assert "z-normalized" in run("cluster sequences_num.csv -k 3 --scale rows")[1]
    assert "transitions" in run("cluster sequences_str.csv -k 3 --transition-costs")[1]


@pytest.mark.slow
def test_report_is_written(run):
    assert run("cluster sequences_str.csv --report report.html")[0] == 0
    assert "tray" in Path("report.html").read_text(encoding="utf-8")


def test_formulas_in_ids_are_escaped(run):
    Path("in.csv").write_text("name,item1,item2\n=1+1,a,b\n@x,a,b\nann,b,b\n")
    run("cluster in.csv -k 1 --out out.csv")
    assert [row[0] for row in read_table("out.csv")] == ["id", "'=1+1", "'@x", "ann"]


def test_best_k_continues_after_invalid_file(run):
    Path("points/bad.csv").write_text("")
    status, out, err = run("best-k points")
    assert out == "five_blobs_3d.txt\t5\none_cloud.txt\t1\nthree_blobs.txt\t3\n"
    assert Path("best_k.txt").read_text() == out
    assert (status, err.count("\n"), "bad.csv" in err) == (1, 1, True)


def test_warning_is_one_line(run):
    Path("in.csv").write_text("item1\ncup\ncup\nbowl\n")
    status, _, err = run("cluster in.csv -k 3")
    expected = "k is 3, but there are only 2 distinct sequences; 1 cluster is empty."
    assert (status, err) == (0, f"seqcluster: warning: {expected}\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster nothing.csv", "nothing.csv"),
        ("cluster points", "is a directory"),
        ("cluster sequences_str.csv -k 0", "k must be a whole number"),
        ("cluster sequences_str.csv -k 2.5", "invalid int value"),
        ("cluster sequences_str.csv --distance cosine", "The names are"),
        ("cluster sequences_str.csv -k 2 --out sequences_str.csv", "would replace the input"),
        ("cluster sequences_str.csv -k 2 --out a --save a", "same name"),
        ("cluster sequences_str.csv -k 2 --out no/where.csv", "no directory"),
        ("cluster sequences_str.csv -k 2 --linkage ward", "--linkage does not apply"),
        ("cluster sequences_str.csv -k 2 --max-clusters 5", "--max-clusters does not apply"),
        ("cluster tickets.csv --case ticket --split -", '"split" does not apply'),
        ("cluster tickets.csv --centers c.fasta", "only tokens of one letter"),
        ("cluster nothing.csv --no-rows", "--no-rows does not apply without --save"),
        ("cluster nothing.csv --include-attributes", "attributes does not apply without --save"),
        ("cluster nothing.csv --save m --no-rows --include-attributes", "with --no-rows"),
        ("cluster nothing.csv --distance precomputed --scale rows", "--scale does not apply"),
        ("cluster nothing.csv --distance lcs --transition-costs", "needs --distance optimal"),
        ("cluster codes.csv", "--kind tokens --columns s1:s3 for 15 rows of 2 to 3 tokens"),
        ("predict sequences_str.csv sequences_str.csv", "not a saved clustering"),
        ("", "required"),
    ],
)
def test_errors_are_one_line(line, message, run):
    Path("codes.csv").write_text("s1,s2,s3\n" + "1,2,2\n2,1\n1,1,3\n" * 5)
    status, out, err = run(line)
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
