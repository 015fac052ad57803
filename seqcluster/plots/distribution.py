"""`plot_distribution`: the fractions of tokens, or the quantiles of numbers, at each position."""

import math
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.lines import Line2D

from seqcluster.clustering.data_kind import infer_data_kind, infer_result_kind
from seqcluster.clustering.result import Clustering
from seqcluster.common.types import Array, Data
from seqcluster.data.sequences import Sequences
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.plots.canvas import Canvas, Target, get_size, run_plot
from seqcluster.plots.colors import (
    Channel,
    TokenColors,
    get_cluster_color,
    get_contrast_color,
    split_token_channels,
)
from seqcluster.plots.groups import Group, Grouping, compute_axis_length, convert_codes_to_tokens
from seqcluster.plots.legend import Entry, build_token_entries, create_swatch
from seqcluster.plots.panels import create_group_panels
from seqcluster.plots.rows import draw_placeholder
from seqcluster.plots.series import draw_center_line, get_y_labels, set_limits
from seqcluster.plots.style import MUTED_COLOR, get_background_color, get_text_color
from seqcluster.plots.text import draw_text, fit_text, format_label, measure_text, set_tick_labels
from seqcluster.plots.time_axis import TimeAxis
from seqcluster.preprocessing.inputs import to_sequences

_MAX_POSITIONS = 400  # a longer axis is sampled at equal steps
_MAX_QUANTILE_ROWS = 5000
_MIN_COVERAGE = 0.2  # of a group's weight; the quantiles of its few longest rows would be noise
_MAX_LABELED_COLUMNS = 12
_MAX_LABELED_POSITIONS = 40
_MIN_BAR_WIDTH, _BAR_LABEL_SIZE = 9, 6.5
_BANDS = ((0.05, 0.95, 0.2), (0.25, 0.75, 0.45))  # lower quantile, upper quantile, opacity


def plot_distribution(
    clustering: Clustering | Choice | Data,
    *,
    by: Any = None,
    max_length: int | None = None,
    greyscale: bool = False,
    ax: Target | None = None,
) -> Any:
    """Draw the weighted fraction of each token at each position, or the quantiles of numbers.

    For tokens this is the state distribution plot of TraMineR, which `plot_data` cites.

    Parameters
    ----------
    clustering : Clustering, Choice or Data
        A result, which gets a panel for each cluster unless `by` is given; or any rows.
    by, max_length, greyscale, ax : optional
        As for `plot_data`.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> figure = sc.plot_distribution(["SSSW", "SWWW", "SSSS"], by=["f", "m", "f"], ax=Figure())
    >>> [panel.get_title("left") for panel in figure.axes]
    ['f: 2 sequences (67%)', 'm: 1 sequence (33%)']
    """
    source = clustering.best if isinstance(clustering, Choice) else clustering
    return run_plot(draw_distribution, ax, source, by, max_length, greyscale=greyscale)


def draw_distribution(
    canvas: Canvas, source: Clustering | Data, by: Any = None, max_length: int | None = None
) -> None:
    if isinstance(source, Clustering):
        data, kind = source.data, infer_result_kind(source)
        grouping = Grouping.from_clustering(source)
        grouping = grouping if by is None else Grouping.from_rows(data, data, by)
    else:
        data = to_sequences(source, "auto")
        data = data if isinstance(source, Sequences) else convert_codes_to_tokens(data)
        kind, grouping = infer_data_kind(data), Grouping.from_rows(source, data, by)
    if kind == "distances":
        raise ValueError("a precomputed matrix has no positions to draw. Use plot_clusters.")
    if not len(data.values):
        draw_placeholder(canvas, data)
        return
    length = compute_axis_length(data, max_length)
    positions = np.arange(0, length, math.ceil(length / _MAX_POSITIONS))
    time_axis = TimeAxis.from_rows(data)
    name = "Column" if kind == "points" else time_axis.name
    name += f" (first {length:,})" if length < data.max_length else ""
    draw = _draw_quantiles if data.tokens is None else _draw_fractions
    draw(canvas, grouping, kind, time_axis._replace(name=name), positions, length)


def _draw_fractions(
    canvas: Canvas, grouping: Grouping, kind: str, axis: TimeAxis, positions: Array, length: int
) -> None:
    channels = split_token_channels(grouping.data, canvas.greyscale)
    fractions = [compute_token_fractions(grouping, channel, positions) for channel in channels]
    y_labels = [channel.name or "Share" for channel in channels]
    panels = list(create_group_panels(canvas, grouping, axis, length, y_labels))
    canvas.add_legend(*map(build_token_entries, channels))
    edges = np.append(positions, length) + 0.5
    for ax, group, channel in panels:
        _draw_stack(ax, fractions[channel][group], edges, channels[channel].colors)
    max_bar_width = 1.5 * get_size(panels[0][0])[0] / length  # the layout widens the panels
    if kind == "events" and length <= _MAX_LABELED_POSITIONS and max_bar_width >= _MIN_BAR_WIDTH:
        canvas.run_layout()
        for ax, group, channel in panels:
            _label_bars(ax, fractions[channel][group], channels[channel])


def compute_token_fractions(grouping: Grouping, channel: Channel, positions: Array) -> Array:
    """Return fractions of group weight, by group, color and position. The last color is "other"."""
    data, codes = channel.rows, channel.colors.codes
    shape = (len(grouping.titles), len(codes) + 1)
    layer_of = np.full(len(channel.tokens), len(codes))
    layer_of[codes] = np.arange(len(codes))
    totals = np.zeros((*shape, len(positions)))
    rows = np.arange(len(data))
    for column, position in enumerate(positions):
        rows = rows[data.lengths[rows] > position]
        layers = layer_of[data.values[data.offsets[rows] + position]]
        bins = grouping.labels[rows] * shape[1] + layers
        totals[..., column] = np.bincount(bins, data.weights[rows], math.prod(shape)).reshape(shape)
    sizes = grouping.sizes
    return totals / np.where(sizes > 0, sizes, 1)[:, None, None]


def _draw_stack(ax: Axes, fractions: Array, edges: Array, colors: TokenColors) -> None:
    """Stack the states from the bottom. Where rows have ended, the total is below 100%."""
    ax.set(xlim=(edges[0], edges[-1]), ylim=(0, 1))
    ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    styles = [{"fc": colors.rgba[code], **colors.get_hatch_style(code)} for code in colors.codes]
    styles.append({"fc": colors.other_color})
    if len(layers := np.flatnonzero(fractions.any(axis=1))):
        steps = np.pad(fractions[layers], ((0, 0), (0, 1)), "edge")
        # Antialiasing would leave a seam between two layers.
        areas = ax.stackplot(edges, steps, step="post", linewidth=0, antialiased=False)
        for area, layer in zip(areas, layers, strict=True):
            area.set(in_layout=False, **styles[layer])


def _label_bars(ax: Axes, fractions: Array, channel: Channel) -> None:
    """If positions are wide enough, separate them and label each bar in which its token fits."""
    length = fractions.shape[1]
    width, height = get_size(ax)
    if (bar_width := width / length) < _MIN_BAR_WIDTH:
        return
    ax.vlines(np.arange(1, length) + 0.5, 0, 1, get_background_color(), linewidth=0.8)
    if channel.rows.metadata.times is None:
        ax.set_xticks(np.arange(1, length + 1, 1 if bar_width > 16 or length < 10 else 2))
    middles = np.cumsum(fractions, axis=0) - fractions / 2
    for layer, column in np.argwhere(fractions[:-1] * height >= 1.3 * _BAR_LABEL_SIZE):
        code = channel.colors.codes[layer]
        text = format_label(channel.tokens[code])
        text_width = measure_text(text) * _BAR_LABEL_SIZE + 3
        if text_width <= max(bar_width, fractions[layer, column] * height):
            label = draw_text(ax, column + 1, middles[layer, column], text, _BAR_LABEL_SIZE)
            label.set(rotation=0 if text_width <= bar_width else 90, rotation_mode="anchor")
            label.set_color(get_contrast_color(channel.colors.rgba[code]))


def _draw_quantiles(
    canvas: Canvas, grouping: Grouping, kind: str, axis: TimeAxis, positions: Array, length: int
) -> None:
    data, groups = grouping.data, grouping.sample_groups(_MAX_QUANTILE_ROWS)
    quantiles = np.array([_compute_quantiles(group, positions) for group in groups])
    are_boxes = kind == "points" or length == 1
    panels = create_group_panels(canvas, grouping, axis, length, get_y_labels(data))
    for ax, group, channel in panels:
        x, y = positions + 1, quantiles[group, ..., channel]
        if are_boxes:  # NaN separates the columns; `bxp` would create several artists for each
            x, y = (x[:, None] + [-0.35, 0.35, np.nan]).reshape(-1), np.repeat(y, 3, axis=1)
            ax.plot(x, y[0], color=get_text_color(), linewidth=1.5, solid_capstyle="butt")
        else:
            draw_center_line(ax, np.column_stack((x, y[0])))
        color = get_cluster_color(group, canvas.greyscale)
        for low, high, (_, _, alpha) in zip(y[1::2], y[2::2], _BANDS, strict=True):
            ax.fill_between(x, low, high, color=color, alpha=alpha, linewidth=0)
        if are_boxes and data.times and length <= _MAX_LABELED_COLUMNS:
            names = [fit_text(str(name), 60) for name in data.times[:length]]
            set_tick_labels(ax.xaxis, positions + 1, names, rotation=90)
        values = quantiles[..., channel]
        set_limits(ax, length, values[~np.isnan(values)])
    entries: list[Entry] = [(Line2D([], [], color=get_text_color(), linewidth=1.5), "median")]
    for low, high, alpha in reversed(_BANDS):
        entries.append((create_swatch(MUTED_COLOR, alpha=alpha + 0.1), f"middle {high - low:.0%}"))
    canvas.add_legend(entries)


def _compute_quantiles(group: Group, positions: Array) -> Array:
    """Return the median and the band limits, by level, position and channel."""
    rows = group.rows
    levels = [0.5, *(level for band in _BANDS for level in band[:2])]
    is_present = rows.lengths[:, None] > positions
    weights = group.sample_weights[:, None] * is_present
    count = np.count_nonzero(weights.sum(axis=0) >= _MIN_COVERAGE * group.size) if len(rows) else 0
    indices = np.where(is_present, rows.offsets[:-1, None] + positions, 0)[:, :count]
    values = rows.values.reshape(-1, rows.channel_count)[indices]
    weights = np.broadcast_to(weights[:, :count, None], values.shape)
    quantiles = np.full((len(levels), len(positions), rows.channel_count), np.nan)
    if count:
        quantiles[:, :count] = np.quantile(
            values, levels, 0, weights=weights, method="inverted_cdf"
        )
    return quantiles
