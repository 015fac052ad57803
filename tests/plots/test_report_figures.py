"""The figures and the CSS colors that the report embeds."""

import base64
import re

import numpy as np
import pytest
from figure_inspection import get_legend_colors
from matplotlib import pyplot as plt

import seqcluster as sc
from seqcluster.clustering.data_kind import infer_result_kind
from seqcluster.plots.colors import CLUSTER_COLORS
from seqcluster.reporting.report import get_token_styles, render_figures

EVENTS = ["abc", "abd", "abc", "xyz", "xyw", "xyz"]
POINTS = [[0.5, 0], [1, 0], [9, 9], [9, 8]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "distance", "expected"),
    [
        (EVENTS, "levenshtein", ["tokens", "alignment", "distribution"]),
        (EVENTS, "hamming", ["tokens", "distribution"]),
        (["aaab", "aaaa", "bbbb"], "hamming", ["distribution", "states"]),
        (POINTS, "dtw", ["series", "quantiles"]),
        (POINTS, "euclidean", ["points"]),
        (1 - np.eye(3), "precomputed", ["distances"]),
    ],
)
def test_figures_depend_on_the_kind_of_result(rows, distance, expected):
    result, open_figures = sc.hierarchical(2, rows, distance), plt.get_fignums()
    figures = render_figures(result, None, infer_result_kind(result), None)
    assert list(figures) == [*expected, "dendrogram"]
    assert plt.get_fignums() == open_figures
    for uri in figures.values():
        assert base64.b64decode(uri.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")


@pytest.mark.slow
def test_evidence_follows_the_cluster_figures():
    choice = sc.choose_k(POINTS, seed=0)
    result = sc.hierarchical(2, POINTS)
    figures = render_figures(result, choice, "points", sc.sampled_silhouette(result))
    assert list(figures) == ["points", "dendrogram", "silhouette", "choice"]


def test_token_styles_match_the_figures():
    data = sc.Sequences(EVENTS)
    backgrounds = {token: css.split(";")[0] for token, css in get_token_styles(data).items()}
    colors = get_legend_colors(sc.plot_distribution(data))
    assert backgrounds == {token: f"background: {color}" for token, color in colors.items()}
    assert get_token_styles(sc.Sequences(POINTS)) == {}
    assert set(get_token_styles(sc.Sequences([[["a", "x"], ["b", "y"]]])).values()) == {""}


@pytest.mark.slow
def test_cluster_sections_have_the_colors_of_the_figures(tmp_path):
    sc.write_report(sc.k_means(2, POINTS, seed=0), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'<article style="border-left-color: (#\w+)', page) == [*CLUSTER_COLORS[:2]]
