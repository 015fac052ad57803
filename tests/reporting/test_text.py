"""The text output of `print` and of the command."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import seqcluster as sc
from seqcluster.common.formatting import format_percent, format_times

ESCAPE = "\x1b]0;title\x07\x1b[2J"


def get_lines(result):
    return [" ".join(line.split()) for line in str(result).splitlines()]


def test_strings_print_verbatim():
    lines = get_lines(sc.k_means(2, ["acme inc", "acme inc.", "globex"], seed=0))
    assert {"center acme inc", "1 acme inc.", "center globex"} <= set(lines)


def test_long_character_rows_print_as_strings():
    assert "center " + "ACGT" * 10 in get_lines(sc.k_means(1, [list("ACGT" * 10)]))


def test_precision_distinguishes_close_numbers():
    track = [[48.10012 + step * 1e-4, 11.5 - step * 2e-5] for step in range(4)]
    assert "center (48.10012 11.5), (48.10022 11.49998)," in " ".join(
        get_lines(sc.k_means(1, [track]))
    )
    assert "level 48.10027;" in str(sc.k_means(1, [track]))
    points = [[48.10012, 3.14159], [48.10031, 9.5]]
    result = sc.k_means(2, points, seed=0)
    assert result.summary()["center"].tolist() == ["48.10012, 3.142", "48.10031, 9.5"]
    assert "48.10031, 9.5" in result._repr_html_()


def test_describe_reports_vocabulary_size():
    assert sc.Sequences(["ab", "abc"]).describe() == "2 rows of 2 to 3 tokens, 3 different tokens"


def test_weights_are_printed_with_row_counts():
    lines = get_lines(
        sc.k_means(2, sc.Sequences(["ab", "ab", "xy"], weights=[2.5, 1, 0.5]), seed=0)
    )
    assert lines[0].startswith("2 clusters of 3 sequences (weight 4) by k-means")
    assert "Cluster 0: 2 sequences, weight 3.5 (88%)" in lines
    assert "survey weights" in " ".join(lines)


def test_only_unique_rows_show_their_id():
    lines = get_lines(sc.k_means(1, sc.Sequences(["ab", "ab", "abc"], ids=["x", "y", "z"])))
    assert {"0 x2 ab", "1 [z] abc"} <= set(lines)


def test_state_times_and_cluster_names_are_printed():
    rows = [["school"] * 6 + ["work"] * 2, ["work"] * 8]
    lines = get_lines(sc.k_means(2, rows, seed=0).rename(["late", "early"]))
    assert lines[2:4] == ["late: 1 sequence (50%)", "time in school 75%; work 25%"]


def test_unobserved_center_is_noted():
    assert "No row is exactly this" in str(sc.k_means(1, ["xbcd", "axcd", "abxd", "abcx"], seed=0))
    assert "No row is exactly this" not in str(sc.k_means(1, ["abcd", "abcd", "abxd"], seed=0))


def test_length_warning_appears_in_every_output(tmp_path):
    result = sc.k_means(2, ["a" * n for n in [*range(2, 8), *range(40, 46)]], "levenshtein", seed=0)
    sc.write_report(result, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    for text in (" ".join(get_lines(result)), result._repr_html_(), report):
        assert "mostly sort the rows by length" in text


@pytest.fixture
def people_csv(tmp_path):
    path = tmp_path / "people.csv"
    rows = [f"p{n},{'fm'[n % 2]},{['a,a,b', 'c,c,c'][n % 2]}" for n in range(40)]
    path.write_text("\n".join(["id,sex,step1,step2,step3", *rows]))
    return path


def test_text_and_html_report_unused_columns(people_csv):
    data = sc.read_sequences(people_csv)
    choice = sc.choose_k(data, seed=0)
    for result in (choice, choice.best, sc.elbow(data), sc.cluster_counter(3, data, runs=2)):
        assert "Set aside, and not clustered: sex." in str(result)
        assert "Set aside, and not clustered: sex." in result._repr_html_()


@pytest.mark.slow
def test_cluster_command_imports_neither_matplotlib_nor_jinja2(people_csv):
    code = (
        "import sys; from seqcluster.cli import main; main(['cluster', sys.argv[1], '-k', '2']);"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    process = subprocess.run(
        [sys.executable, "-c", code, people_csv], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    assert "sex = f (100% against 0%)" in process.stdout


def test_control_characters_in_data_are_escaped():
    rows = [[ESCAPE, "a"], ["b", "c"]] * 20
    attributes = {ESCAPE: [ESCAPE, "x"] * 20}
    data = sc.Sequences(rows, ids=[f"{ESCAPE}{n}" for n in range(40)], attributes=attributes)
    result = sc.k_means(2, data, seed=0).rename([ESCAPE, "other"])
    series = sc.Sequences([[1.5, 2]], times=[ESCAPE] * 2).replace_metadata(channel_names=(ESCAPE,))
    texts = [str(result), repr(result), result.to_text(None), str(sc.k_means(1, series))]
    for text in (*texts, result.summary()["attributes"].iloc[0][0], str(sc.k_means(1, [ESCAPE]))):
        assert text.replace("\n", "").isprintable()


@pytest.mark.skipif(sys.platform == "win32", reason="no such file name is allowed")
def test_control_characters_in_file_name_are_escaped(people_csv):
    data = sc.read_sequences(people_csv.rename(people_csv.with_name(f"{ESCAPE}.csv")))
    assert repr(data).replace("\n", "").isprintable()


def test_percentages_never_round_to_0_or_100():
    assert list(map(format_percent, [0, 0.001, 0.43, 0.999, 1])) == [
        "0%",
        "<1%",
        "43%",
        ">99%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("times", "kind", "texts"),
    [
        (["2020", "2021"], "datetime64[ns]", ["2020", "2021"]),
        (["2020-01", "2020-02"], "datetime64[ns]", ["Jan 2020", "Feb 2020"]),
        (["2020-01-01", "2020-01-02"], "datetime64[D]", ["2020-01-01", "2020-01-02"]),
        (["2020-01-01T00", "2020-01-01T06"], "datetime64[s]", ["00:00", "06:00"]),
        ([0, 90], "timedelta64[m]", ["0 seconds", "90 minutes"]),
        ([0.5, 1], "float", ["0.5", "1"]),
    ],
)
def test_times_use_minimal_resolution(times, kind, texts):
    assert format_times(list(np.array(times, kind))) == texts


def test_point_columns_are_named_and_long_series_are_subsampled():
    points = sc.read_sequences(io.StringIO("height,weight\n1.5,60\n1.7,80\n"))
    assert "center height 1.6, weight 70" in get_lines(sc.k_means(1, points))
    series = sc.k_means(1, [np.arange(24) + 0.5])
    assert series.summary()["center"][0].endswith("20.5, 22.5 ... (evenly spaced; 12 more)")


@pytest.mark.slow
def test_cluster_count_is_limited_unless_max_rows_is_none(tmp_path):
    result = sc.from_labels([f"row {number}" for number in range(130)], range(130), "levenshtein")
    assert str(result).count("center  ") == 100
    assert "30 more" in str(result)
    assert result.to_text(max_rows=None).count("center  ") == 130
    sc.write_report(result, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").count("<article") == 100


def test_cluster_counts_print_a_histogram():
    lines = get_lines(sc.ClusterCounts([1, 3, 0], "separate", seed=0))
    assert lines[0] == "2 clusters in 3 of 4 runs"
    assert lines[2:6] == ["clusters runs", f"1 1 {'#' * 10}", f"2 3 {'#' * 30}", "3 0"]


def test_comparison_prints_long_names_in_full():
    name = "distance" * 10
    comparison = sc.compare(["aab", "xyz"] * 5, 2, {name: "lcs", "b": "hamming"}, runs=2, seed=0)
    assert f"1 {name} 2 1.00 1.00 1.00" in get_lines(comparison)
    assert "\n2 b      " in str(comparison)  # aligned left


def test_wide_characters_are_aligned():
    distances = {"編集距離": "lcs", "hamming": "hamming"}
    text = str(sc.compare(["aab", "xyz"] * 5, 2, distances, runs=2, seed=0))
    assert text.split("\n\n")[1].splitlines() == [
        "distance    k  stability     1     2",
        "1 編集距離  2       1.00  1.00  1.00",
        "2 hamming   2       1.00  1.00  1.00",
    ]


def test_pandas_display_options_do_not_change_tables():
    elbow = sc.Elbow([1, 2, 10], [100.0, 10.0, 0.5], [0.0, 0.9, 0.995], 2, seed=0)
    expected = [
        "k   cost  explained",
        "1    100       0.0%",
        "2     10      90.0%  <- elbow",
        "10   0.5      99.5%",
    ]
    options = {"max_rows": 2, "max_columns": 1, "max_colwidth": 4, "colheader_justify": "left"}
    with pd.option_context({f"display.{name}": value for name, value in options.items()}):
        assert str(elbow).splitlines()[2:] == expected
