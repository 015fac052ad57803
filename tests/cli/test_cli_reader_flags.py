"""The command's reader flags, precomputed matrices and center files."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from seqcluster.cli import main

CASES = Path(__file__).parents[1] / "readers" / "cases"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        return out if status == 0 else err

    return run_command


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lms_log_unsorted.csv", "4 rows of 6 tokens"),
        ("xes_export_shared_codes.csv", "4 rows of 3 tokens"),
        ("spells.csv", "4 rows of 12 tokens"),
        ("person_period_states.csv", "4 rows of 5 tokens"),
        ("series_in_columns.csv", "4 rows of 12 numbers"),
        ("two_state_families.csv", "6 rows of 4 tokens"),
        ("bit_strings.txt", "6 rows of 8 tokens"),
        ("class_first_points.csv", "18 rows of 13 numbers"),
        ("station_gaps.csv", "4 rows of 4 to 5 numbers"),
        ("distance_matrix.csv", "6 rows of 6 numbers"),
    ],
)
def test_first_suggested_flags_read_the_expected_layout(run, name, expected):
    line = f"cluster {name} -k 2"
    for _ in range(2):
        if suggestion := re.search(r"error: .*?[Pp]ass (--.*?)(,| if | to | for |\.$)", run(line)):
            line += f" {suggestion[1]}"
    assert expected in run(line)


@pytest.mark.parametrize("save_flag", ["", "--no-rows"])
def test_precomputed_matrix_is_clustered_saved_and_predicted(run, save_flag):
    outputs = f"--centers c.csv --save m.json {save_flag}"
    run(f"cluster distance_matrix.csv --distance precomputed -k 2 {outputs}")
    assert sorted(pd.read_csv("c.csv")["medoid"]) == [1, 4]
    run("predict m.json distance_matrix.csv --out new.csv")
    assert pd.read_csv("new.csv")["cluster"].tolist() in ([0] * 3 + [1] * 3, [1] * 3 + [0] * 3)


def test_centers_are_written_as_fasta_and_csv(run):
    Path("reads.fa").write_text(">a\nACGTACGT\n>b\nACGTACGT\n>c\nACGAACGT\n")
    run("cluster reads.fa -k 1 --centers c.fasta")
    assert Path("c.fasta").read_text() == ">cluster0\nACGTACGT\n"
    run("cluster tracks_long.csv -k 1 --distance euclidean --centers c.csv")
    centers = pd.read_csv("c.csv")
    assert list(centers)[:3] == ["cluster", "lat 0", "lon 0"]
    assert centers["lat 0"][0] == pytest.approx(pd.read_csv("tracks_long.csv")["lat"][::5].mean())


@pytest.mark.parametrize("save_flag", ["", "--no-rows"])
def test_predict_reuses_saved_reader_flags(run, save_flag):
    flags = "--event job_state --states school=S --states work=W --states home --states care"
    run(f"cluster person_period_states.csv -k 2 {flags} --save m.json {save_flag} --out fit.csv")
    run("predict m.json person_period_states.csv --out new.csv")
    assert Path("new.csv").read_text() == Path("fit.csv").read_text()


def test_periods_are_labeled_by_case_and_date(run):
    run("cluster lms_log_unsorted.csv -k 2 --period week --out out.csv")
    assert pd.read_csv("out.csv").iloc[0, :2].to_dict() == {"user": "b2e", "date": "2022-02-28"}


def test_suggested_skip_line_flag_resolves_the_error(run):
    Path("in.csv").write_text("item1,item2,item3\nQ1,Q2,Q3\na,b,a\nb,a,a\na,a,b\n")
    assert "--skip-line 2" in run("cluster in.csv -k 1")
    assert "3 rows of 3 tokens" in run("cluster in.csv -k 1 --skip-line 2")


def test_inspect_lists_candidates_with_flags_and_first_rows(run):
    output = run("inspect series_in_columns.csv")
    for phrase in (
        "Layout 1 is read by default.",
        "1. 4 rows of 12 numbers; each is a column",
        "pass --layout 1, or pass --transpose --id-column Date",
        "AAX: 10.37, 11.85",
        "2. 12 rows of 4 numbers; each is a row",
        "2020-02-03: 10.37, 11.73, 30.47, 31.31",
    ):
        assert phrase in output


@pytest.mark.parametrize(
    "name",
    [
        "two_state_families.csv",
        "series_in_columns.csv",
        "bit_strings.txt",
        "person_period_states.csv",
        "epoch_seconds_and_value.csv",
        "spells_aligned_with_double_tabs.txt",
        "label_tab_then_space_tokens.txt",
    ],
)
def test_listed_flags_read_their_candidate(run, name):
    pattern = r"^\d+\. (.*?)[,;] .*\n +pass (--layout \d+), or pass (.*)$"
    candidates = re.findall(pattern, run(f"inspect {name}"), re.MULTILINE)
    assert len(candidates) > 1
    for shape, _, flags in candidates:
        assert f"\n1. {shape}" in run(f"inspect {name} {flags}")
    for shape, *flag_choices in candidates[:2]:
        for flags in flag_choices:
            assert shape in run(f"cluster {name} -k 1 {flags}")


def test_ambiguity_error_refers_to_layout_numbers(run):
    assert "(layout 2)" in run("cluster person_period_states.csv -k 2")
    assert "the layout is ambiguous" in run("inspect person_period_states.csv")


def test_predict_reuses_selected_layout(run):
    run("cluster person_period_states.csv -k 2 --layout 2 --save m.json --out fit.csv")
    run("predict m.json person_period_states.csv --out new.csv")
    assert Path("new.csv").read_text() == Path("fit.csv").read_text()


def test_out_of_range_layout_is_rejected(run):
    assert "must be from 1 to 3; got 9" in run("cluster series_in_columns.csv -k 2 --layout 9")


def test_inspect_rejects_missing_file(run):
    assert 'there is no file "absent.csv"' in run("inspect absent.csv")
