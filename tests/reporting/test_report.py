import base64
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot as plt

import seqcluster as sc
from seqcluster.reporting.summary.clusters import summarize_clusters
from seqcluster.reporting.tables import build_cluster_comparison

DATA = Path(__file__).parents[2] / "data"


class Report(HTMLParser):
    """A written report: its tags with their attributes, and its text."""

    def __init__(self, result, directory, **options):
        super().__init__()
        sc.write_report(result, directory / "report.html", progress=False, **options)
        self.html, self.tags, self.parts = (directory / "report.html").read_text("utf-8"), [], []
        self.feed(self.html)
        self.text = " ".join(" ".join(self.parts).split())
        self.figures = [
            attributes["alt"].split()[-1] for tag, attributes in self.tags if tag == "img"
        ]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.parts.append(data)

    def run_code(self, data):
        """Execute the report's reproduction code and return its result."""
        names = {"data": data}
        exec(next(part for part in self.parts if part.startswith("from seqcluster")), names)
        return names["choice"].best if "choice" in names else names["result"]


@pytest.mark.slow
def test_choice_report_is_complete_and_self_contained(tmp_path):
    data = sc.read_sequences(DATA / "sequences_str.csv")
    choice = sc.choose_k(data)
    settings, figures = dict(mpl.rcParams), plt.get_fignums()
    report = Report(choice, tmp_path)
    assert (dict(mpl.rcParams), plt.get_fignums()) == (settings, figures)
    for expected in (choice.reason, *data.source.notes, f"seed {choice.seed}", sc.__version__):
        assert expected in report.text
    assert report.text.count("stable under resampling") == choice.k
    assert report.figures == ["tokens", "alignment", "distribution", "choice", "silhouette"]
    assert report.run_code(data).labels.tolist() == choice.best.labels.tolist()

    anchors = {f"#{attributes['id']}" for _, attributes in report.tags if "id" in attributes}
    for tag, attributes in report.tags:
        assert tag not in ("script", "link", "iframe")
        assert attributes.get("href", "#k") in anchors
        if "src" in attributes:
            png = attributes["src"].removeprefix("data:image/png;base64,")
            assert base64.b64decode(png).startswith(b"\x89PNG")
    assert not re.search(r"https?://|url\(|@import", report.html)


@pytest.mark.parametrize(
    ("cluster", "shape", "figures"),
    [
        (lambda rows: sc.k_means(2, rows), (20, 3), ["points", "silhouette"]),
        (lambda rows: sc.k_means(1, rows, sc.DTW(2)), (8, 12, 2), ["series", "quantiles"]),
        (
            lambda rows: sc.hierarchical(2, rows, linkage="average"),
            (12, 2),
            ["points", "dendrogram", "silhouette"],
        ),
    ],
)
def test_report_code_reproduces_the_result(cluster, shape, figures, rng, tmp_path):
    rows = rng.normal(size=shape)
    result = cluster(rows)
    report = Report(result, tmp_path)
    assert report.figures == figures
    assert report.run_code(rows).distances.tolist() == result.distances.tolist()


def test_report_of_precomputed_matrix(rng, tmp_path):
    matrix = sc.pairwise(rng.normal(size=(15, 2)))
    result = sc.k_medoids(2, matrix, "precomputed")
    report = Report(result, tmp_path)
    assert report.figures == ["distances", "silhouette"]
    assert np.array_equal(report.run_code(matrix).labels, result.labels)


def test_user_text_is_escaped(tmp_path):
    tokens = ["<script>alert(1)</script>", '"><video src=x>', "{{ 7 * 7 }}", "$a_b$"]
    data = sc.Sequences([tokens[:2], tokens[:2], tokens[2:], tokens[2:]], ids=tokens)
    with pytest.warns(UserWarning, match="empty"):
        result = sc.k_means(3, data, seed=0)
    report = Report(result, tmp_path, title="</title><b>")
    assert not {"script", "video", "b"} & {tag for tag, _ in report.tags}
    assert all(token in report.text for token in [*tokens, "</title><b>", "stayed empty"])


def test_tokens_have_the_figure_colors(tmp_path):
    sc.set_token_colors({"a": "#123456"})
    html = Report(sc.k_means(1, [["a", "b"]]), tmp_path).html
    sc.set_token_colors()
    assert 'style="background: #123456; color: white">a<' in html


def test_input_file_is_not_overwritten(tmp_path):
    path = Path(shutil.copy(DATA / "sequences_str.csv", tmp_path))
    with pytest.raises(ValueError, match="would replace the input"):
        sc.write_report(sc.k_means(2, sc.read_sequences(path)), path)
    assert path.read_bytes() == (DATA / "sequences_str.csv").read_bytes()


def test_other_argument_types_are_rejected(tmp_path):
    with pytest.raises(TypeError, match=r"write_report takes a Clustering, .*; got list"):
        sc.write_report([["a"]], tmp_path / "report.html")


def test_report_of_cluster_with_empty_rows(tmp_path):
    sc.write_report(sc.k_means(2, ["", "", "", "ab", "abc"], seed=0), tmp_path / "report.html")
    assert "Cluster 1" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def careers():
    return sc.read_sequences(DATA / "careers.csv", weight_column="weight")


def test_overview_and_methods_paragraphs(careers, tmp_path):
    result = sc.hierarchical(4, careers, "optimal-matching").rename(list("ABCD"))
    report = Report(result, tmp_path)
    overview, remainder = report.text.split("Figures", 2)[1:]
    assert "The 400 sequences were divided into 4 clusters." in overview
    assert "Typically school, then university, then work." in overview
    assert "Set aside, and not clustered: sex, cohort, grades." in overview
    assert "Cluster 0" not in report.text

    methods = remainder.rsplit(" Methods ", 1)[1]
    width = np.average(sc.silhouette(careers, result, "optimal-matching"), weights=careers.weights)
    jaccard = sc.stability(result, seed=0).jaccard
    for expected in (
        "survey weights",
        "linkage ward",
        f"was {width:.2f}",
        f"{jaccard.min():.2f} to",
    ):
        assert expected in methods
    cited = {int(n) for group in re.findall(r"\[([\d, ]+)\]", methods) for n in group.split(",")}
    assert cited == set(range(1, report.html.split("<ol")[1].count("<li>") + 1))
    assert "Hennig" in methods


def test_comparison_table_has_state_times_and_attribute_fractions(careers, tmp_path):
    result = sc.k_medoids(3, careers, "hamming", seed=0)
    text = Report(result, tmp_path).text
    times = sc.time_in_states(result)["work"]
    assert "work " + " ".join(f"{time:.1f}" for time in times) in text
    men = careers.weights * (careers.attributes["sex"] == "male")
    fractions = np.bincount(result.labels, men) / result.sizes
    assert "sex = male " + " ".join(f"{share:.0%}" for share in fractions) in text


def test_comparison_table_keeps_the_total_when_clusters_are_omitted():
    result = sc.from_labels([f"row {number}" for number in range(5)], [0, 0, 1, 2, 3], "lcs")
    sizes = build_cluster_comparison(summarize_clusters(result), max_clusters=2)["Size"]
    assert sizes.loc["rows"].tolist() == ["2", "1", "5"]


def test_report_of_given_labels(careers, tmp_path):
    report = Report(sc.from_labels(careers, "sex"), tmp_path)
    assert report.figures == ["distribution", "states", "silhouette"]
    assert "Labels made elsewhere put the rows in 2 clusters." in report.text


def test_methods_paragraph_cites_the_references_of_a_user_distance(tmp_path):
    class Cited(sc.Hamming):
        references = ("A. Author (2001). A title. A Journal.",)

    sc.write_report(sc.k_means(2, ["aab", "abb", "xyz"], Cited(), seed=0), tmp_path / "report.html")
    assert Cited.references[0] in (tmp_path / "report.html").read_text("utf-8")


def test_threshold_appears_in_settings_code_and_methods(tmp_path):
    result = sc.hierarchical(None, ["aaaa", "aaab", "xyxy", "xyxz"], "lcs", threshold=2.5)
    settings, methods = Report(result, tmp_path).text.rsplit(" Methods ", 1)
    assert "linkage complete threshold 2.5" in settings
    assert "hierarchical(None, data, LCS(" in settings
    assert "(linkage complete, threshold 2.5)" in methods


def test_comparison_table_marks_only_significant_cells(tmp_path):
    attributes = {"<i>": ["<u>", "<u>", "b", "c"] * 30}
    data = sc.Sequences(["ab", "ab", "xy", "xy"] * 30, attributes=attributes)
    report = Report(sc.from_labels(data, ["<em>", "<em>", "All", "All"] * 30), tmp_path)
    assert re.findall(r'class="marked">(.*?)<', report.html) == ["100%", "50%", "50%"]
    assert "<i> = <u> 100% 0% 50%" in report.text
    assert not {"i", "u", "em"} & {tag for tag, _ in report.tags}


@pytest.mark.slow
def test_contrast_legend_appears_only_with_contrasts(tmp_path, rng):
    series = rng.normal(size=(10, 30)) + np.repeat([[0], [9]], 5, axis=0)
    assert " against " not in Report(sc.k_means(2, series, "dtw", seed=0), tmp_path).text
    text = Report(sc.k_means(2, ["ab", "ab", "xy", "xy"], seed=0), tmp_path).text
    assert text.count('"90% against 5%"') == 1
    assert "a \N{RIGHTWARDS ARROW} b (100% against 0%)" in text


@pytest.mark.slow
def test_score_table_has_readable_headers(tmp_path):
    choice = sc.choose_k([[0], [1], [2], [20], [21], [22]], seed=0)
    assert "k explained silhouette smallest cluster" in Report(choice, tmp_path).text
