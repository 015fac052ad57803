"""Numeric series: translucent members under a bold center."""

import math

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.colors import to_rgba_array

from seqcluster.common.types import Array
from seqcluster.common.validation import validate_integer
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance
from seqcluster.distances.edit_script import warp_to_center
from seqcluster.plots.canvas import Canvas
from seqcluster.plots.colors import get_channel_names, get_cluster_color
from seqcluster.plots.groups import Group, Grouping
from seqcluster.plots.panels import create_group_panels
from seqcluster.plots.style import get_background_color, get_text_color, mix_with_background
from seqcluster.plots.time_axis import TimeAxis

_MAX_ROWS = 500  # more lines only darken the panel
_MAX_LINE_POINTS = 1000
_MAX_VECTOR_POINTS = 20_000


def draw_series(
    canvas: Canvas, grouping: Grouping, max_length: int | None, distance: Distance | None = None
) -> None:
    """Draw the groups. With an elastic `distance`, the members are warped onto their center."""
    data, groups = grouping.data, grouping.sample_groups(_MAX_ROWS)
    time_axis = TimeAxis.from_rows(data)
    if distance and distance.elastic:
        time_axis = time_axis._replace(name=f"{time_axis.name or 'Time'} in the center")
        for index, group in enumerate(groups):
            if group.center is not None:
                rows = data.wrap_rows(warp_to_center(distance, group.center, group.rows))
                groups[index] = group._replace(rows=rows)
    centers = [group.center for group in groups if group.center is not None]
    values = np.concatenate([group.rows.values for group in groups] + centers)
    length = max(*(group.rows.max_length for group in groups), *map(len, centers), 1)
    if max_length is not None:
        length = min(validate_integer("max_length", max_length), length)
    panels = create_group_panels(canvas, grouping, time_axis, length, get_y_labels(data))
    for ax, index, channel in panels:
        group = groups[index]
        lines = [
            _build_line(group.rows.get_row(i)[:length], channel) for i in range(len(group.rows))
        ]
        if lines:
            is_dense = sum(map(len, lines)) * len(groups) > _MAX_VECTOR_POINTS
            _draw_members(ax, group, lines, get_cluster_color(index, canvas.greyscale), is_dense)
        if group.center is not None:
            draw_center_line(ax, _build_line(group.center[:length], channel))
        set_limits(ax, length, values.reshape(-1, data.channel_count)[:, channel])


def _draw_members(ax: Axes, group: Group, lines: list[Array], color: str, is_dense: bool) -> None:
    # A line that represents several rows is as opaque as their copies would be together.
    base_alpha = np.clip(2 / math.sqrt(len(lines)), 0.07, 0.9)
    copies = np.minimum(group.sample_weights / np.median(group.sample_weights), 20)
    # However many lines overlap, they stay paler than the center.
    opacity = 0.7 if group.center is not None and len(lines) > 20 else 1
    rgba = mix_with_background(to_rgba_array(color), opacity)
    members = LineCollection(lines, colors=rgba, linewidths=0.7, rasterized=is_dense)
    members.set_alpha(1 - (1 - base_alpha) ** copies)
    ax.add_collection(members, autolim=False)
    if single_points := [line[0] for line in lines if len(line) == 1]:
        ax.plot(*np.transpose(single_points), ".", color=color, markersize=3)


def draw_center_line(ax: Axes, line: Array) -> None:
    """Draw a bold line, with an outline that separates it from the members."""
    marker = "o" if len(line) == 1 else ""
    ax.plot(*line.T, color=get_background_color(), linewidth=2.8, alpha=0.7)
    ax.plot(*line.T, color=get_text_color(), linewidth=1.5, marker=marker, markersize=4)


def get_y_labels(data: Sequences) -> list[str]:
    if data.channel_count == 1 and not data.channel_names:
        return ["z-score" if data.scaling else "Value"]
    names = get_channel_names(data, data.channel_count)
    return [f"{name} (z)" for name in names] if data.scaling else names


def set_limits(ax: Axes, length: int, values: Array) -> None:
    """Fit the y axis to the `values` of all groups, so that their panels are comparable."""
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    margin = max(0.05 * (high - low), 1e-9 * abs(high)) if high > low else 0.05 * abs(high) or 1
    ax.set(xlim=(0.5, length + 0.5), ylim=(low - margin, high + margin))


def _build_line(row: Array, channel: int) -> Array:
    """Return the vertices. A long row is reduced to the extremes of each window, to keep spikes."""
    values = row[:, channel] if row.ndim == 2 else row
    indices = np.arange(len(values))
    if len(values) > _MAX_LINE_POINTS:
        stride = math.ceil(2 * len(values) / _MAX_LINE_POINTS)
        windows = np.pad(values, (0, -len(values) % stride), "edge").reshape(-1, stride)
        extremes = indices[::stride] + np.array([windows.argmin(axis=1), windows.argmax(axis=1)])
        indices = np.union1d(extremes, [0, len(values) - 1])
    return np.column_stack((indices + 1, values[indices]))
