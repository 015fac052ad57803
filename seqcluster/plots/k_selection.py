"""Plots over the number of clusters: `plot_choice`, `plot_elbow` and `plot_counts`."""

import textwrap
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import MaxNLocator, PercentFormatter

from seqcluster.common.formatting import format_count
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.evaluation.choose_k.criteria import MEASURES
from seqcluster.evaluation.counter import ClusterCounts
from seqcluster.evaluation.elbow import Elbow
from seqcluster.plots.canvas import Canvas, Target, get_size, run_plot, validate_result
from seqcluster.plots.colors import ACCENT_COLOR, LINE_COLOR
from seqcluster.plots.style import (
    DASHED,
    FIGURE_WIDTH,
    LABEL_SIZE,
    SMALL_SIZE,
    apply_axes_style,
    create_integer_locator,
    get_background_color,
)
from seqcluster.plots.text import measure_text, set_title

_OTHER_MEASURES = ("explained", "silhouette", "separate", "smallest_cluster")
_K_LABEL = "Number of clusters, k"


def plot_choice(choice: Choice, *, ax: Target | None = None) -> Any:
    """Draw the measure that selected the number of clusters and three others, under the reason.

    Parameters
    ----------
    choice : Choice
        The result of `choose_k`.
    ax : Axes, Figure or SubFigure, optional
        As for `plot_data`.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> points = [[0], [1], [2], [20], [21], [22]]
    >>> figure = sc.plot_choice(sc.choose_k(points, seed=0), ax=Figure())
    """
    return run_plot(draw_choice, ax, validate_result(choice, Choice, "choose_k"))


def draw_choice(canvas: Canvas, choice: Choice, show_reason: bool = True) -> None:
    names = list(dict.fromkeys([choice.measure, *_OTHER_MEASURES]))[:4]
    axes = canvas.create_panels(FIGURE_WIDTH, 300, 2, 2)
    for ax, name in zip(axes.flat, names, strict=True):
        _draw_curve(ax, choice.summary["k"], choice.summary[name], choice.k)
        title = MEASURES[name].title
        set_title(ax, f"{title} (decided)" if name == choice.measure else title, LABEL_SIZE)
        if name == "explained":
            ax.set_ylim(-0.04, 1.04)
            ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
        elif name == "separate":
            ax.set_ylim(0, choice.summary[name].max() + 1)
            ax.yaxis.set_major_locator(create_integer_locator(5))
    for ax in axes[-1]:
        ax.set_xlabel(_K_LABEL)
    if show_reason and not isinstance(canvas.target, Axes):
        reason = textwrap.fill(choice.reason, max(int(canvas.width / (0.56 * LABEL_SIZE)), 20))
        canvas.target.suptitle(reason, x=0.01, ha="left", size=LABEL_SIZE, parse_math=False)


def plot_elbow(elbow: Elbow, *, ax: Target | None = None) -> Any:
    """Draw the cost for each k, with the elbow marked if there is one.

    Parameters
    ----------
    elbow : Elbow
        The result of `elbow`.
    ax : Axes, Figure or SubFigure, optional
        As for `plot_data`.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> points = [[0], [1], [2], [20], [21], [22]]
    >>> figure = sc.plot_elbow(sc.elbow(points, seed=0), ax=Figure())
    """
    return run_plot(_draw_elbow, ax, validate_result(elbow, Elbow, "elbow"))


def _draw_elbow(canvas: Canvas, elbow: Elbow) -> None:
    ax = canvas.create_panel(0.8 * FIGURE_WIDTH, 235)
    _draw_curve(ax, elbow.ks, elbow.costs, elbow.k)
    ax.set(xlabel=_K_LABEL, ylabel="Total cost", ylim=(0, 1.06 * max(elbow.costs) or 1))
    # The cost of a single cluster, which is not among the costs if `ks` starts above 1.
    total = elbow.costs[0] / (1 - elbow.explained[0]) if elbow.explained[0] < 1 else 0
    if total:
        functions = (lambda cost: 1 - cost / total, lambda explained: total * (1 - explained))
        right = ax.secondary_yaxis("right", functions=functions, ylabel="Share of cost explained")
        right.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        right.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        apply_axes_style(right)
        right.spines["right"].set_visible(True)
    if elbow.k is None:
        set_title(ax, "No elbow")
    else:
        explained = elbow.explained[list(elbow.ks).index(elbow.k)]
        set_title(ax, f"Elbow at k = {elbow.k}, with {explained:.0%} of the cost explained")


def plot_counts(counts: ClusterCounts, *, ax: Target | None = None) -> Any:
    """Draw how many runs of the cluster counter ended with each number of clusters.

    Parameters
    ----------
    counts : ClusterCounts
        The result of `cluster_counter`.
    ax : Axes, Figure or SubFigure, optional
        As for `plot_data`.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> points = [[0], [1], [2], [20], [21], [22]]
    >>> figure = sc.plot_counts(sc.cluster_counter(3, points, runs=5, seed=0), ax=Figure())
    """
    return run_plot(_draw_counts, ax, validate_result(counts, ClusterCounts, "cluster_counter"))


def _draw_counts(canvas: Canvas, result: ClusterCounts) -> None:
    ks, max_count = range(1, len(result.counts) + 1), max(result.counts)
    ax = canvas.create_panel(0.75 * FIGURE_WIDTH, 220)
    colors = [ACCENT_COLOR if k == result.k else LINE_COLOR for k in ks]
    bars = ax.bar(ks, result.counts, 0.75, color=colors)
    ax.set(xlabel="Clusters left at the end of a run", ylabel="Runs", ylim=(0, 1.12 * max_count))
    ax.yaxis.set_major_locator(create_integer_locator(5))
    runs = format_count(result.runs, "run")
    set_title(ax, f"{format_count(result.k, 'cluster')} in {max_count:,} of {runs}")
    _set_k_ticks(ax, ks)
    labels_fit = get_size(ax)[0] / len(ks) >= measure_text(f"{max_count:,}") * SMALL_SIZE + 1
    labels = [
        f"{count:,}" if k == result.k or (count and labels_fit) else ""
        for k, count in zip(ks, result.counts, strict=True)
    ]
    ax.bar_label(bars, labels, padding=2, size=SMALL_SIZE)


def _draw_curve(ax: Axes, ks: Any, values: Any, selected_k: int | None) -> None:
    values = np.where(np.isfinite(values), values, np.nan)
    ax.plot(ks, values, "-o", color=LINE_COLOR, linewidth=1.3, ms=3.5 if len(ks) <= 30 else 2)
    ax.margins(y=0.1)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda y, _: f"{y:,.7g}".replace("-", "\N{MINUS SIGN}"))
    if np.isnan(values).all():
        ax.set_yticks([])
    if selected_k is not None:
        ax.axvline(selected_k, color=ACCENT_COLOR, zorder=1, **DASHED)
        (marker,) = ax.plot(selected_k, values[list(ks).index(selected_k)], "o", color=ACCENT_COLOR)
        marker.set(markersize=7, mec=get_background_color(), clip_on=False, in_layout=False)
    _set_k_ticks(ax, ks)


def _set_k_ticks(ax: Axes, ks: Any) -> None:
    """Tick every k if the labels fit."""
    ax.set_xlim(min(ks) - 0.6, max(ks) + 0.6)
    max_count = max(int(get_size(ax)[0] / (measure_text(str(max(ks))) * SMALL_SIZE + 5)), 1)
    ticks = create_integer_locator(max_count).tick_values(min(ks), max(ks)) if len(ks) > 1 else ks
    ax.set_xticks([tick for tick in ticks if min(ks) <= tick <= max(ks)])
