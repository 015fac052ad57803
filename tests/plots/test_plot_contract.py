"""Properties of every plot, on every kind of result."""

import subprocess
import sys
import warnings
from functools import cache, partial

import matplotlib as mpl
import numpy as np
import pytest
from figure_inspection import DATA, assert_no_label_overlap, get_strings, render_pixels
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

import seqcluster as sc


def make_random_rows(count, lengths, alphabet):
    rng = np.random.default_rng(0)
    return [rng.choice(alphabet, rng.integers(*lengths)).tolist() for _ in range(count)]


def read_breakfasts():
    return sc.read_sequences(DATA / "sequences_str.csv")


def read_runs():
    return sc.read_sequences(DATA / "sequences_num.csv")


def make_normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def cluster_with_empty_clusters(k, rows):
    with warnings.catch_warnings(action="ignore"):
        return sc.k_means(k, rows, seed=0)


def cluster_hierarchically(k, rows, dist_fun=None):
    return sc.hierarchical(k, rows, dist_fun, progress=False)


RESULTS = {
    "tokens": lambda: cluster_hierarchically(3, read_breakfasts()),
    "tokens, k=1": lambda: cluster_hierarchically(1, read_breakfasts()),
    "tokens, k=20": lambda: cluster_hierarchically(20, read_breakfasts()),
    "many tokens": lambda: cluster_hierarchically(
        4, make_random_rows(300, (1, 60), [f"w{i}" for i in range(90)])
    ),
    "long names": lambda: cluster_hierarchically(
        2, make_random_rows(9, (2, 6), [c * 60 for c in "abcdefgh"])
    ),
    "empty rows": lambda: cluster_hierarchically(2, ["", "", "a", "abcde", "abcdf"]),
    "one row": lambda: cluster_hierarchically(1, ["abc"]),
    "weights": lambda: cluster_hierarchically(
        2, sc.Sequences(["abc", "abd", "xy", "xyz", "q"], weights=[2e6, 0.25, 1234.5, 1, 0])
    ),
    "empty clusters": lambda: cluster_with_empty_clusters(4, ["ab", "ab", "cd"]),
    "warped tokens": lambda: cluster_hierarchically(3, read_breakfasts(), "dtw"),
    "a function": lambda: cluster_hierarchically(
        3, read_breakfasts(), lambda x, y: len(set(x) ^ set(y))
    ),
    "series": lambda: cluster_hierarchically(3, read_runs()),
    "series, k=20": lambda: cluster_hierarchically(20, sc.z_normalize(read_runs())),
    "series, empty clusters": lambda: cluster_with_empty_clusters(
        3, [[1e9, 2e9, 1e9], [3e9 + 0.5]]
    ),
    "channels": lambda: cluster_hierarchically(4, make_normal(20, 15, 3), "dtw"),
    "points": lambda: cluster_hierarchically(20, make_normal(200, 2)),
    "points in 30 dimensions": lambda: cluster_hierarchically(4, make_normal(25, 30)),
    "equal points": lambda: cluster_hierarchically(1, [[1.5, 2.0, 3.0]] * 3),
    "single numbers": lambda: cluster_hierarchically(3, make_normal(50, 1)),
    "a matrix": lambda: cluster_hierarchically(3, sc.pairwise(read_breakfasts()), "precomputed"),
}
PLOTS = {
    "data": lambda result, **options: sc.plot_data(result.data, **options),
    "clusters": sc.plot_clusters,
    "aligned": partial(sc.plot_clusters, align=True),
    "distribution": sc.plot_distribution,
    "silhouette": sc.plot_silhouette,
    "dendrogram": sc.plot_dendrogram,
}
K_PLOTS = {
    "elbow": (sc.plot_elbow, lambda rows: sc.elbow(rows, seed=0)),
    "counts": (sc.plot_counts, lambda rows: sc.cluster_counter(6, rows, runs=5, seed=0)),
    "choice": (sc.plot_choice, lambda rows: sc.choose_k(rows, seed=0)),
}


@cache
def get_result(name):
    return RESULTS[name]()


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("plot", PLOTS)
def test_labels_are_neither_overlapping_nor_clipped(name, plot):
    if plot == "dendrogram" and get_result(name).tree is None:
        message = "only hierarchical"
    elif plot == "distribution" and name == "a matrix":
        message = "no positions"
    else:
        assert_no_label_overlap(PLOTS[plot](get_result(name)))
        return
    plt.close("all")
    with pytest.raises(ValueError, match=message):
        PLOTS[plot](get_result(name))
    assert not plt.get_fignums()


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows", [read_breakfasts, lambda: make_normal(60, 2), lambda: ["ab", "ab"]]
)
@pytest.mark.parametrize("name", K_PLOTS)
def test_k_plots_have_no_label_overlap(name, rows):
    plot, compute_result = K_PLOTS[name]
    with warnings.catch_warnings(action="ignore"):
        result = compute_result(rows())
    assert_no_label_overlap(plot(result))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tokens", "series"])
@pytest.mark.parametrize("plot", PLOTS)
def test_plot_modifies_only_the_given_axes(name, plot):
    figure, (ax, other) = plt.subplots(1, 2, figsize=(13, 7), layout="constrained")
    settings, figures = dict(mpl.rcParams), plt.get_fignums()
    assert PLOTS[plot](get_result(name), ax=ax) is ax
    assert (dict(mpl.rcParams), plt.get_fignums()) == (settings, figures)
    assert tuple(figure.get_size_inches()) == (13, 7)
    assert not other.has_data()
    assert any(panel.collections for panel in figure.axes)
    assert_no_label_overlap(figure)
    plt.close(figure)


@pytest.mark.parametrize("plot", PLOTS)
def test_draws_on_a_given_figure(plot):
    figure = plt.figure(figsize=(8, 6))
    assert PLOTS[plot](get_result("tokens"), ax=figure) is figure
    assert_no_label_overlap(figure)
    plt.close(figure)


@pytest.mark.parametrize("name", K_PLOTS)
def test_k_plots_draw_on_a_subfigure(name):
    plot, compute_result = K_PLOTS[name]
    subfigure = plt.figure(figsize=(7, 8), layout="constrained").subfigures(2)[0]
    assert plot(compute_result(read_breakfasts()), ax=subfigure) is subfigure
    assert_no_label_overlap(subfigure.figure)
    plt.close(subfigure.figure)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tokens", "series"])
@pytest.mark.parametrize("plot", ["clusters", "aligned", "distribution"])
@pytest.mark.parametrize("layout", [None, "tight"])
def test_subplots_need_no_constrained_layout(name, plot, layout):
    figure, ax = plt.subplots(layout=layout)
    PLOTS[plot](get_result(name), ax=ax)
    assert_no_label_overlap(figure)
    plt.close(figure)


def test_twenty_clusters_fit_in_small_axes():
    figure, ax = plt.subplots(figsize=(4, 3), layout="constrained")
    sc.plot_clusters(get_result("tokens, k=20"), ax=ax)
    assert_no_label_overlap(figure)
    plt.close(figure)


def test_only_the_latest_figure_stays_open_without_a_display():
    plt.close("all")
    figures = [sc.plot_data([]) for _ in range(25)]
    assert isinstance(figures[0], Figure)
    assert plt.gcf() is figures[-1]
    assert len(plt.get_fignums()) == 1
    assert get_strings(figures[0]) == ["No sequences"]


@pytest.mark.slow
def test_figures_save_as_vectors(tmp_path):
    for suffix in ("pdf", "svg"):
        sc.plot_clusters(get_result("tokens"), align=True).savefig(tmp_path / f"figure.{suffix}")
    assert "<image" not in (tmp_path / "figure.svg").read_text()


def test_invalid_arguments_are_named_in_the_error():
    with pytest.raises(TypeError, match=r"plot_clusters takes a Clustering, .*; got list"):
        sc.plot_clusters(["ab"])
    with pytest.raises(TypeError, match="the Elbow that elbow returns; got list"):
        sc.plot_elbow([3, 2, 1])
    with pytest.raises(TypeError, match="ax must be one matplotlib Axes"):
        sc.plot_data(["ab"], ax=np.empty(2))
    with pytest.raises(ValueError, match="the rows hold tokens"):
        sc.plot_data(["ab"], kind="points")


@pytest.mark.slow
@pytest.mark.parametrize("plot", [name for name in PLOTS if name != "data"])
def test_choice_is_drawn_as_its_best_clustering(plot):
    choice = sc.choose_k(["abc", "abd", "xyz", "xyw"] * 5, method="hierarchical", seed=0)
    expected = render_pixels(PLOTS[plot](choice.best))
    assert np.array_equal(render_pixels(PLOTS[plot](choice)), expected)


@pytest.mark.parametrize("plot", PLOTS)
def test_result_without_rows_is_rejected(plot, tmp_path):
    get_result("tokens").save(tmp_path / "model.json", include_rows=False)
    with pytest.raises(ValueError, match="include_rows=False"):
        PLOTS[plot](sc.load(tmp_path / "model.json"))


def test_overlap_assertion_rejects_blank_overlapping_and_clipped_figures():
    figure = Figure()
    with pytest.raises(AssertionError, match="no labels"):
        assert_no_label_overlap(figure)
    ax = figure.subplots()
    with pytest.raises(AssertionError, match="no data"):
        assert_no_label_overlap(figure)
    ax.plot([0, 1])
    assert_no_label_overlap(figure)
    texts = [ax.text(0.5, 0.5, string) for string in ("first", "second")]
    with pytest.raises(AssertionError, match="overlaps"):
        assert_no_label_overlap(figure)
    texts[0].set_x(2)
    with pytest.raises(AssertionError, match="clipped"):
        assert_no_label_overlap(figure)


@pytest.mark.slow
def test_importing_loads_no_heavy_library():
    # Numba imports the top of SciPy for its version.
    heavy = {"matplotlib", "pandas", "jinja2", "scipy.cluster"}
    code = f"from seqcluster import *; import sys; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=DATA.parent)
