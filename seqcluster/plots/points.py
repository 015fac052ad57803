"""Scatter plots of points, projected on two principal components if necessary."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import to_rgba_array
lazy from matplotlib.lines import Line2D

from seqcluster.clustering.data_kind import get_column_names
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.data.sampling import sample_evenly
from seqcluster.data.sequences import Sequences
from seqcluster.plots.canvas import Canvas, get_size
from seqcluster.plots.colors import get_cluster_color, get_contrast_color
from seqcluster.plots.groups import Grouping
from seqcluster.plots.legend import Entry, draw_legend
from seqcluster.plots.style import FIGURE_WIDTH, SMALL_SIZE, get_text_color
from seqcluster.plots.text import (
    draw_text,
    fit_text,
    format_label,
    select_spaced,
    set_axis_label,
    set_tick_labels,
    set_title,
)

_MAX_POINTS = 30_000
_MAX_PCA_VALUES = 1_000_000
_MAX_LEGEND_ENTRIES = 24
_CENTER_DIAMETER = 14.0
_MARKERS = "o^sDvP<X>*"  # they distinguish the groups in grayscale


def draw_points(canvas: Canvas, grouping: Grouping) -> None:
    """Color the points by group, and mark each cluster's center with its number."""
    data, _, titles, clustering = grouping
    if data.max_length == 1:
        centers = clustering.centers.values.reshape(-1) if clustering else None
        name = get_column_names(data)[0] if data.metadata.times else "Value"
        draw_strip_plot(canvas, grouping, data.values.reshape(-1), name, centers)
        return
    project, names = _fit_projection(data)
    has_legend = 1 < len(titles) <= _MAX_LEGEND_ENTRIES
    ax = canvas.create_panel(FIGURE_WIDTH * (1.1 if has_legend else 0.8), 340)
    indices = _sample_points(grouping)
    points = project(data.values.reshape(len(data), -1)[indices])
    _scatter_points(ax, points, grouping, indices, canvas.greyscale)
    set_axis_label(ax.xaxis, names[0])
    set_axis_label(ax.yaxis, names[1])
    spans = np.ptp(points, axis=0)
    if spans.max() < 5 * spans.min():
        ax.set_aspect("equal", adjustable="datalim")
    title = format_count(len(data), "point")
    title += f" in {data.max_length} dimensions" if data.max_length > 2 else ""
    set_title(ax, f"{format_count(clustering.k, 'cluster')} of {title}" if clustering else title)
    if has_legend:
        sections = [[entry] for entry in _build_group_entries(grouping, canvas.greyscale)]
        location = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
        draw_legend(ax, sections, 0, SMALL_SIZE, **location)
    if clustering:
        centers = project(clustering.centers.values.reshape(len(clustering.centers), -1))
        ax.update_datalim(centers)
        canvas.run_layout()
        ax.apply_aspect()
        _draw_centers(ax, centers, canvas.greyscale)


def draw_strip_plot(
    canvas: Canvas, grouping: Grouping, values: Array, name: str, centers: Array | None = None
) -> None:
    """Draw one value for each row, in a jittered band for each group."""
    count = int(grouping.labels.max()) + 1
    indices = _sample_points(grouping)
    ax = canvas.create_panel(FIGURE_WIDTH, 60 + count * (50 if count <= 4 else 20))
    y = grouping.labels[indices] + np.random.default_rng(0).uniform(-0.3, 0.3, len(indices))
    _scatter_points(ax, np.column_stack((values[indices], y)), grouping, indices, canvas.greyscale)
    if centers is not None:
        rows = np.arange(len(centers))
        ax.vlines(centers, rows - 0.4, rows + 0.4, get_text_color())
    ax.set_ylim(count - 0.4, -0.6)
    set_axis_label(ax.xaxis, name)
    set_title(ax, format_count(len(values), "row"))
    band_height = 0.7 * get_size(canvas.target)[1] / count
    ticks = select_spaced(np.arange(count) * band_height, 1.3 * SMALL_SIZE)
    ticks = [group for group in ticks if grouping.titles[group]]
    set_tick_labels(
        ax.yaxis, ticks, [fit_text(grouping.titles[g], canvas.width / 3) for g in ticks]
    )


def _build_group_entries(grouping: Grouping, greyscale: bool) -> list[Entry]:
    entries: list[Entry] = []
    for group, caption in enumerate(grouping.format_captions("point")):
        title = grouping.titles[group]
        if grouping.clustering:  # the number marks the cluster's center
            title = str(group) if title == f"Cluster {group}" else f"{group} {title}"
        color, marker = get_cluster_color(group, greyscale), _get_marker(group, greyscale)
        label = fit_text(f"{format_label(title)}: {caption}", 0.4 * FIGURE_WIDTH)
        entries.append((Line2D([], [], color=color, marker=marker, linestyle=""), label))
    return entries


def _get_marker(group: int, greyscale: bool) -> str:
    return _MARKERS[group % len(_MARKERS)] if greyscale else "o"


def _fit_projection(data: Sequences) -> tuple[Callable[[Array], Array], list[str]]:
    """Return the projection onto the plane, and the names of its axes."""
    if data.max_length == 2:
        return np.asarray, get_column_names(data)
    sample_size = int(np.clip(_MAX_PCA_VALUES // data.max_length, 50, 5000))
    indices, weights = sample_evenly(data.weights, sample_size)
    sample = data.values.reshape(len(data), -1)[indices]
    mean = np.average(sample, axis=0, weights=weights)
    centered = (sample - mean) * np.sqrt(weights / weights.sum())[:, None]
    # The row of zeros ensures two components, even for a single point.
    _, scales, components = np.linalg.svd(np.vstack((centered, 0 * mean)), full_matrices=False)
    # The sign of a component is arbitrary. Fixing it gives the same figure on every machine.
    basis = np.array([axis * np.sign(axis[np.abs(axis).argmax()]) for axis in components[:2]])
    explained = scales**2 / (np.sum(scales**2) or 1)
    names = [f"Principal component {i + 1} ({explained[i]:.0%} of variance)" for i in range(2)]
    return lambda points: (points - mean) @ basis.T, names


def _sample_points(grouping: Grouping) -> Array:
    """Return row indices, shuffled so that no group hides another. Small groups are complete."""
    rng, labels = np.random.default_rng(0), grouping.labels
    probabilities = np.maximum(_MAX_POINTS / len(labels), 100 / grouping.row_counts[labels])
    is_drawn = (grouping.data.weights > 0) & (rng.random(len(labels)) < probabilities)
    return rng.permutation(np.flatnonzero(is_drawn))


def _scatter_points(
    ax: Axes, points: Array, grouping: Grouping, indices: Array, greyscale: bool
) -> None:
    weights, labels = grouping.data.weights[indices], grouping.labels[indices]
    groups = range(labels.max() + 1)
    colors = to_rgba_array([get_cluster_color(group, greyscale) for group in groups])[labels]
    markers = np.array([_get_marker(group, greyscale) for group in groups])[labels]
    area = np.clip(400 / np.sqrt(len(points)), 2, 26)
    areas = area * np.clip(weights / np.median(weights), 0.2, 12)
    is_dense = len(points) > 3000
    style: dict[str, Any] = {"alpha": 0.6 if is_dense else 0.75, "lw": 0, "rasterized": is_dense}
    for marker in np.unique(markers).tolist():
        mask = markers == marker
        sizes = areas[mask] if np.ptp(weights) else area  # a scalar size is much faster to draw
        ax.scatter(points[mask, 0], points[mask, 1], sizes, colors[mask], marker=marker, **style)


def _draw_centers(ax: Axes, centers: Array, greyscale: bool) -> None:
    """Draw each cluster's number in a disk, displaced on a leader line where disks overlap."""
    diameter = _CENTER_DIAMETER * (1 if len(centers) <= 100 else 1.3)
    pixels = diameter * ax.figure.dpi / 72
    steps = np.arange(60)[:, None]
    spiral = 0.6 * pixels * np.sqrt(steps) * np.hstack((np.cos(2.4 * steps), np.sin(2.4 * steps)))
    occupied = np.empty((0, 2))
    for cluster, center in enumerate(centers):
        candidates = ax.transData.transform(center) + spiral
        is_free = (np.abs(candidates[:, None] - occupied).max(axis=2) > 1.1 * pixels).all(axis=1)
        if not is_free[0]:
            ax.plot(*center, "o", color=get_text_color(), ms=2.5, scalex=False, scaley=False)
        if not is_free.any():
            continue
        occupied = np.vstack((occupied, candidates[is_free.argmax()]))
        x, y = ax.transData.inverted().transform(occupied[-1])
        color = get_cluster_color(cluster, greyscale)
        disk = Line2D([center[0], x], [center[1], y], lw=0.6, color=get_text_color(), marker="o")
        disk.set(markevery=[1], ms=diameter, mfc=color, mew=0.8, clip_on=False, in_layout=False)
        ax.add_artist(disk)  # unlike `plot`, it does not change the limits
        draw_text(ax, x, y, str(cluster), 7, color=get_contrast_color(color), weight="bold")
