import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import seqcluster as sc

MARKUP = ["<script>alert(1)</script>", '"><img src=x>', "{{ 7 * 7 }}", "a & b"]


class Page(HTMLParser):
    """The tags and the visible text of a notebook view."""

    def __init__(self, result):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(re.sub(r"(?s)<style>.*?</style>", "", result._repr_html_()))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += f" {data} "


def test_tokens_ids_and_column_names_are_escaped():
    table = pd.DataFrame({"<i>": MARKUP, "first": MARKUP, "second": MARKUP[::-1]})
    data = sc.read_sequences(table, id_column="<i>")
    for page in (Page(data), Page(sc.k_means(4, data, seed=0))):
        assert not {"script", "img", "i"} & set(page.tags)
        assert all(token in page.text for token in MARKUP)


def test_sequences_view_shows_reader_notes(tmp_path):
    (tmp_path / "rows.csv").write_text("id,step1,step2\nann,cup,tea\nbo,cup,\n")
    data = sc.read_sequences(tmp_path / "rows.csv")
    text = Page(data).text
    assert data.describe() in text
    assert all(note in text for note in data.source.notes)
    assert "ann cup tea bo cup" in text


def test_id_column_may_have_the_name_of_another_column():
    table = pd.DataFrame({"sequence": ["ann", "bo"], "step1": ["cup"] * 2, "step2": ["tea"] * 2})
    page = Page(sc.read_sequences(table, id_column="sequence"))
    assert "sequence sequence ann cup tea bo cup tea" in page.text


def test_surrogates_in_ids_and_names_are_escaped():
    """`os.listdir` returns surrogates for undecodable bytes, which Arrow strings reject."""
    data = sc.Sequences(["ab", "cd"], ids=["x\udc80", "y"])
    assert r"x\udc80" in Page(data).text
    assert r"n\udc80" in Page(sc.k_means(2, data, seed=0).rename(["n\udc80", "m"])).text


def test_clustering_view_has_one_row_per_cluster():
    text = Page(sc.k_means(2, ["abc", "abc", "abd", "xy"], seed=0)).text
    assert "0 3 75% 0.3333 abc Typically 3 steps long. It has a (100% against 0%)" in text
    assert "1 1 25% 0 xy Typically 2 steps long. It has x (100% against 0%)" in text


def test_large_results_are_truncated(rng):
    data = sc.Sequences(rng.integers(50, size=(300, 500)), kind="tokens")
    assert "and 295 more" in Page(data).text
    assert len(data._repr_html_()) < 8000
    result = sc.k_means(30, data, "hamming", seed=0, restarts=1)
    assert "And 10 more" in Page(result).text
    assert Page(result).tags.count("tr") == 21


@pytest.mark.parametrize(
    ("rows", "polyline_count", "text"),
    [
        ([[1.5, 2], [1234567, 0.000012345]], 0, "0 1.5, 2 1 1234567, 1.234e-05"),
        ([list(range(20)), [3] * 9, []], 2, "length 20 1 length 9 2 (empty)"),
        (np.zeros((2, 30, 3)), 6, "length 30"),
        ([["work"] * 40 + ["school"]], 0, "work \N{MULTIPLICATION SIGN}40 school"),
        ([], 0, "0 rows"),
    ],
)
def test_row_preview_matches_data_kind(rows, polyline_count, text):
    page = Page(sc.Sequences(rows))
    assert page.tags.count("polyline") == polyline_count
    assert text in page.text


def test_precomputed_matrix_shows_ids_as_centers():
    matrix = pd.DataFrame([[0, 1], [1, 0]], ["ann", "bo"], ["ann", "bo"])
    assert "ann" in Page(sc.k_medoids(2, matrix, "precomputed")).text


def test_selected_k_is_highlighted(rng):
    points = rng.normal(size=(60, 2)) + np.repeat([[0, 0], [30, 0], [0, 30]], 20, axis=0)
    choice, counts = sc.choose_k(points, seed=0), sc.cluster_counter(6, points, runs=5, seed=0)
    for result in (choice, counts, sc.elbow(points, seed=0)):
        assert re.findall(r'class="selected">\s*<td>(\d+)', result._repr_html_()) == [str(result.k)]
    assert choice.reason in Page(choice).text
    assert "nan" not in Page(choice).text.split()


def test_text_color_is_inherited():
    html = sc.k_means(1, ["ab"])._repr_html_()
    assert set(re.findall(r"[ ;{]color: *(\w+|#\w+)", html)) == {"inherit"}


def test_text_and_html_show_the_same_table(rng):
    points = rng.normal(size=(40, 2)) + np.repeat([[0, 0], [30, 0]], 20, axis=0)
    comparison = sc.compare(points, 2, ["euclidean", "dtw"], runs=2, seed=0)
    for result in (sc.choose_k(points, seed=0), sc.elbow(points, seed=0), comparison):
        table = str(result).split("\n\n")[1].replace("<-", "")
        assert " ".join(table.split()) in Page(result).text


def test_cluster_names_and_string_rows_are_escaped():
    page = Page(sc.k_means(4, MARKUP, seed=0).rename(MARKUP))
    assert not {"script", "img"} & set(page.tags)
    assert all(page.text.count(text) >= 2 for text in MARKUP)


def test_choice_view_emphasizes_only_k():
    choice = sc.choose_k([[0], [1], [2], [20], [21], [22]], seed=0)
    assert re.findall(r"<strong>(.*?)</strong>", choice._repr_html_()) == ["k = 2"]
    assert "<code>.best</code>" in choice._repr_html_()
