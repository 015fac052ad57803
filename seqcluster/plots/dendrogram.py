"""`plot_dendrogram`: the tree of a hierarchical clustering, and its cut."""

from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection, PolyCollection

from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.common.formatting import format_count, format_size
from seqcluster.common.types import Array
from seqcluster.data.deduplication import deduplicate_rows
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.plots.canvas import Canvas, Target, get_size, run_plot
from seqcluster.plots.colors import get_cluster_color, get_contrast_color
from seqcluster.plots.legend import create_swatch
from seqcluster.plots.style import (
    DASHED,
    FIGURE_WIDTH,
    MIN_FONT_SIZE,
    MUTED_COLOR,
    SMALL_SIZE,
    get_text_color,
)
from seqcluster.plots.text import (
    draw_text,
    format_label,
    format_multiplicity,
    measure_text,
    set_axis_label,
    set_tick_labels,
    set_title,
)

_MAX_MERGES = 250  # a subtree below the highest merges is drawn as a wedge
_MAX_LABELED_LEAVES = 50
_BAR_HEIGHT = 0.07  # relative to the tree's height


class _Nodes(NamedTuple):
    """One value for each node of the tree, leaves first."""

    left: Array
    width: Array
    x: Array
    height: Array
    cluster: Array  # -1 above the cut


def plot_dendrogram(
    clustering: Clustering | Choice, *, greyscale: bool = False, ax: Target | None = None
) -> Any:
    """Draw the tree of merges, and the height at which it was cut.

    Parameters
    ----------
    clustering : Clustering or Choice
        A result of hierarchical clustering.
    greyscale, ax : optional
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
    >>> figure = sc.plot_dendrogram(sc.hierarchical(2, points), ax=Figure())
    >>> figure.axes[0].get_title("left")
    'Ward linkage, cut into 2 clusters'
    """
    result = to_clustering("plot_dendrogram", clustering)
    return run_plot(draw_dendrogram, ax, result, greyscale=greyscale)


def draw_dendrogram(canvas: Canvas, clustering: Clustering) -> None:
    data, tree, titles = clustering.data, clustering.tree, clustering.titles
    if tree is None:
        raise ValueError(
            f"only hierarchical builds a tree, and this result is from {clustering.method}. "
            "Pass hierarchical(k, data), or use plot_clusters."
        )
    rows, _, first_indices = deduplicate_rows(data)
    leaves, weights = first_indices[rows.weights > 0], rows.weights[rows.weights > 0]
    count = len(clustering.centers)
    colors = [get_cluster_color(cluster, canvas.greyscale) for cluster in range(count)]
    has_few_leaves = len(leaves) <= _MAX_LABELED_LEAVES
    widths = np.ones(len(leaves)) if has_few_leaves else weights
    nodes = _locate_nodes(tree, widths, clustering.labels[leaves])
    ax = canvas.create_panel(FIGURE_WIDTH, 290)
    if clustering.names and count <= _MAX_LABELED_LEAVES:  # a narrow bar shows only a number
        labels = [format_label(f"{cluster} {titles[cluster]}") for cluster in range(count)]
        canvas.add_legend(list(zip(map(create_swatch, colors), labels, strict=True)))
    _draw_branches(ax, tree, nodes, colors, max(_MAX_MERGES, 2 * count))

    top = nodes.height[-1] or 1.0
    if count > 1:
        cut = (nodes.height[nodes.cluster >= 0].max() + nodes.height[nodes.cluster < 0].min()) / 2
        ax.axhline(cut, color=get_text_color(), **DASHED)
    linkage = str(clustering.settings.get("linkage", "")).capitalize()
    set_title(ax, f"{linkage} linkage, cut into {format_count(count, 'cluster')}")
    ax.set(xlim=(0, nodes.width[-1]), ylim=(-1.25 * _BAR_HEIGHT * top, 1.04 * top), xticks=[])
    ax.set(yticks=[y for y in ax.get_yticks() if 0 <= y <= 1.04 * top], ylabel="Height of merge")
    ax.spines["bottom"].set_visible(False)
    ax.spines["left"].set(bounds=(0, 1.04 * top), position=("outward", 4))
    if not has_few_leaves:
        total = format_size(len(data), weights.sum())
        ax.set_xlabel(f"Clusters, as wide as their share of {total}")
    canvas.run_layout()

    scale = get_size(ax)[0] / nodes.width[-1]
    _draw_cluster_bars(ax, nodes, colors, titles, _BAR_HEIGHT * top, scale)
    if has_few_leaves and scale >= 1.3 * MIN_FONT_SIZE:
        labels = [
            format_label(data.ids[row]) + ("" if weight == 1 else f" {format_multiplicity(weight)}")
            for row, weight in zip(leaves, weights, strict=True)
        ]
        set_tick_labels(ax.xaxis, nodes.x[: len(leaves)], labels, rotation=90)
        ax.tick_params(axis="x", length=0, labelsize=min(SMALL_SIZE, scale / 1.3))
        set_axis_label(ax.xaxis, (data.source and data.source.id_column) or "Row")


def _locate_nodes(tree: Array, leaf_widths: Array, labels: Array) -> _Nodes:
    """SciPy's `dendrogram` takes no leaf widths, and its recursion overflows on deep trees."""
    merges = list(enumerate(tree[:, :2].astype(int).tolist(), len(labels)))
    width, cluster, min_cluster = leaf_widths.tolist(), labels.tolist(), labels.tolist()
    for _, (a, b) in merges:
        width.append(width[a] + width[b])
        cluster.append(cluster[a] if cluster[a] == cluster[b] else -1)
        min_cluster.append(min(min_cluster[a], min_cluster[b]))
    left = [0.0] * len(width)
    for node, children in reversed(merges):
        a, b = sorted(children, key=lambda child: (min_cluster[child], -width[child]))
        left[a], left[b] = left[node], left[node] + width[a]
    x = np.array(left) + np.array(width) / 2
    for node, children in merges[-_MAX_MERGES:]:
        x[node] = x[children].mean()
    height = np.concatenate((np.zeros(len(labels)), tree[:, 2]))
    return _Nodes(np.array(left), np.array(width), x, height, np.array(cluster))


def _draw_branches(ax: Axes, tree: Array, nodes: _Nodes, colors: list[str], limit: int) -> None:
    left, width, x, height, cluster = nodes
    colors = [*colors, MUTED_COLOR]  # for cluster -1
    first_node = max(len(x) - limit, len(tree) + 1)
    lines, line_colors, wedge_colors = [], [], []
    wedges: list[Any] = []
    for node in range(first_node, len(x)):
        for child in tree[node - len(tree) - 1, :2].astype(int):
            corner, apex = (x[child], height[node]), (x[child], height[child])
            lines += [[(x[node], height[node]), corner], [corner, apex]]
            line_colors += [colors[cluster[node]], colors[cluster[child]]]
            if len(tree) < child < first_node:
                wedges.append([(left[child], 0), (left[child] + width[child], 0), apex])
                wedge_colors.append(colors[cluster[child]])
    line_width = 1.1 if len(tree) < 100 else 0.7
    ax.add_collection(LineCollection(lines, ec=line_colors, lw=line_width, capstyle="projecting"))
    ax.add_collection(PolyCollection(wedges, facecolors=wedge_colors, alpha=0.55, linewidths=0))


def _draw_cluster_bars(
    ax: Axes, nodes: _Nodes, colors: list[str], titles: list[str], height: float, scale: float
) -> None:
    """Draw a labeled bar under each cluster's leaves. `scale` is in points per unit of x."""
    roots = {cluster: node for node, cluster in enumerate(nodes.cluster.tolist()) if cluster >= 0}
    left, width = nodes.left[[*roots.values()]], nodes.width[[*roots.values()]]
    y, spacing = -0.7 * height, np.minimum(1.5 / scale, width / 4)
    ax.barh(y, width - spacing, height, left + spacing / 2, color=[colors[c] for c in roots])
    for cluster, x, span in zip(roots, left + width / 2, width * scale, strict=True):
        for text, min_size in (format_label(titles[cluster]), 6.5), (str(cluster), MIN_FONT_SIZE):
            if (size := min(SMALL_SIZE, (span - 2) / measure_text(text))) >= min_size:
                draw_text(ax, x, y, text, size, color=get_contrast_color(colors[cluster]))
                break
