"""`plot_silhouette`: each row's silhouette width, sorted within its cluster."""

from typing import Any

import numpy as np

from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.common.types import Array
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.evaluation.silhouette import sampled_silhouette
from seqcluster.plots.canvas import Canvas, Target, get_size, run_plot
from seqcluster.plots.colors import get_cluster_color
from seqcluster.plots.style import DASHED, FIGURE_WIDTH, MUTED_COLOR, SMALL_SIZE, get_text_color
from seqcluster.plots.text import fit_text, select_spaced, set_tick_labels, set_title

_MIN_HEIGHT_FRACTION = 0.02  # so that every cluster is visible


def plot_silhouette(
    clustering: Clustering | Choice, *, greyscale: bool = False, ax: Target | None = None
) -> Any:
    """Draw each row's silhouette, sorted within its cluster.

    From larger data about 2,000 rows are sampled, and the title says so.

    Parameters
    ----------
    clustering : Clustering or Choice
        The result of any method, or of `from_labels`.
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
    >>> figure = sc.plot_silhouette(sc.k_means(2, points, seed=0), ax=Figure())
    >>> figure.axes[0].get_title("left")
    'Mean silhouette 0.93 (dashed)'
    """
    result = to_clustering("plot_silhouette", clustering)
    return run_plot(draw_silhouette, ax, result, *sampled_silhouette(result), greyscale=greyscale)


def compute_mean_silhouettes(
    clustering: Clustering, indices: Array, widths: Array
) -> tuple[Array, float]:
    """Return each cluster's mean and the overall mean, given the widths of the rows `indices`."""
    labels, weights = clustering.labels[indices], clustering.data.weights[indices]
    totals = np.bincount(labels, weights, clustering.k)
    means = np.bincount(labels, weights * widths, clustering.k) / np.where(totals > 0, totals, 1)
    # Small clusters are oversampled, so each cluster's mean is weighted by its full size.
    return means, float(np.average(means, weights=clustering.sizes))


def draw_silhouette(canvas: Canvas, clustering: Clustering, indices: Array, widths: Array) -> None:
    labels, weights = clustering.labels[indices], clustering.data.weights[indices]
    means, mean = compute_mean_silhouettes(clustering, indices, widths)
    count = len(clustering.centers)
    sizes = clustering.sizes[:count]
    ax = canvas.create_panel(0.9 * FIGURE_WIDTH, float(np.clip(130 + 18 * count, 250, 640)))
    heights = np.maximum(sizes / sizes.sum(), min(_MIN_HEIGHT_FRACTION, 0.5 / count))
    spacing = min(0.025, 0.3 / count)
    tops = np.cumsum(heights + spacing) - heights
    for cluster in np.unique(labels[weights > 0]):
        members = np.flatnonzero((labels == cluster) & (weights > 0))
        members = members[np.argsort(-widths[members])]
        cumulative = np.append(0, np.cumsum(weights[members]))
        edges = tops[cluster] + heights[cluster] * cumulative / cumulative[-1]
        outline = (np.repeat(edges, 2)[1:-1], np.repeat(widths[members], 2))
        ax.fill_betweenx(*outline, color=get_cluster_color(cluster, canvas.greyscale), linewidth=0)

    ax.axvline(0, color=MUTED_COLOR, linewidth=0.6)
    bottom = tops[-1] + heights[-1] + spacing
    ax.set(xlim=(min(widths.min(), 0) - 0.02, 1), ylim=(bottom, 0), xlabel="Silhouette", yticks=[])
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    if count == 1:
        set_title(ax, "One cluster: every silhouette is 0")
    else:
        ax.axvline(mean, color=get_text_color(), **DASHED)
        note = f", on a sample of {len(widths):,}" if len(widths) < len(clustering.data) else ""
        set_title(ax, f"Mean silhouette {mean:z.2f} (dashed){note}")

    canvas.run_layout()
    middles = tops + heights / 2
    labeled = select_spaced(middles * get_size(ax)[1] / bottom, 1.3 * SMALL_SIZE)
    titles, row_counts = clustering.titles, np.bincount(clustering.labels)
    tick_labels = [
        f"{fit_text(titles[c], canvas.width / 4)}: n = {row_counts[c]:,}, mean {means[c]:z.2f}"
        for c in labeled
    ]
    set_tick_labels(ax.yaxis, middles[labeled], tick_labels)
