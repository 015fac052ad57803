"""The index plot of several groups: sorting, figure size, and the choice of labels or a legend."""

from itertools import cycle
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from seqcluster.clustering.data_kind import infer_data_kind
from seqcluster.common.types import Array, Data
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance
from seqcluster.distances.edit_script import REPLACED, compute_edit_scripts
from seqcluster.plots.canvas import Canvas, get_size
from seqcluster.plots.colors import Channel, sort_tokens, split_token_channels
from seqcluster.plots.groups import Group, Grouping, compute_axis_length
from seqcluster.plots.index_plot.grid import BLANK, TokenGrid, build_aligned_grid, build_grid
from seqcluster.plots.index_plot.layout import Block, compute_blocks, split_into_columns
from seqcluster.plots.index_plot.renderer import CellLabel, TokenGridRenderer, build_edit_entries
from seqcluster.plots.legend import build_token_entries
from seqcluster.plots.style import FIGURE_WIDTH, MIN_FONT_SIZE, SMALL_SIZE, TITLE_SIZE
from seqcluster.plots.text import (
    draw_text,
    fit_text,
    format_label,
    format_multiplicity,
    measure_text,
    set_axis_label,
    set_title,
)
from seqcluster.plots.time_axis import TimeAxis
from seqcluster.preprocessing.groups import resolve_groups

_SORT_ORDERS = {"start": "from the start", "end": "from the end", "length": "by length"}
_MAX_ROWS = 600  # more would be thinner than a printed line
_MAX_LEGIBLE_ROWS = 80
_MIN_INSERTION_FRACTION = 0.15  # among many rows, a column for every insertion hides the center
_MIN_WIDTH, _MAX_WIDTH = 330.0, 760.0
_MAX_LABELS = 900  # each takes matplotlib about a millisecond


def draw_index_plot(
    canvas: Canvas,
    grouping: Grouping,
    raw_rows: Data,
    sort: Any,
    max_length: int | None,
    distance: Distance | None = None,
) -> None:
    """Draw the groups. With a `distance`, the members are aligned with their center."""
    data = grouping.data
    length = compute_axis_length(data, max_length)
    order = sort if isinstance(sort, str) and sort in _SORT_ORDERS else None
    sort_keys = None if order or sort is None else _resolve_sort_keys(sort, raw_rows, data)
    groups = grouping.sample_groups(_MAX_ROWS // 2 if distance else _MAX_ROWS, sort_keys)
    is_dense = sum(len(group.rows) for group in groups) > _MAX_LEGIBLE_ROWS
    if sort is None and is_dense and not grouping.clustering:
        # Sorting reveals the pattern where single rows are illegible.
        order = "length" if length > 3 * np.median(data.lengths) else "start"
    notes = []
    if order:
        groups = [_sort_group(group, order) for group in groups]
        notes.append(f"rows sorted {_SORT_ORDERS[order]}")
    elif (name := sort if isinstance(sort, str) else getattr(sort, "name", None)) is not None:
        notes.append(f"rows sorted by {name}")
    grids = []
    for group in groups:
        if distance and group.center is not None:
            scripts = compute_edit_scripts(distance, group.center, group.rows)
            min_fraction = _MIN_INSERTION_FRACTION if is_dense else 0
            grids.append(build_aligned_grid(group, scripts, length, min_fraction))
        else:
            grids.append(build_grid(group, length))
    if any(grid.is_truncated.any() for grid in grids):
        notes.append("an arrow marks a truncated row")
    _draw_grids(canvas, data, grids, distance is not None, "; ".join(notes))


def _resolve_sort_keys(sort: Any, raw_rows: Data, data: Sequences) -> Array:
    if isinstance(sort, str) and sort not in data.attribute_columns:
        choices = ", ".join(map(repr, [*_SORT_ORDERS, *data.attribute_columns]))
        raise ValueError(f"sort must be one of {choices}, or a value for each row; got {sort!r}.")
    return resolve_groups(sort, raw_rows, data, argument="sort").labels


def _sort_group(group: Group, order: str) -> Group:
    """Sort the rows lexicographically, in the order of the states."""
    rows, tokens = group.rows, group.rows.tokens or ()
    code_of = {tokens[code]: code for code in np.unique(rows.values).tolist()}
    ranks = np.zeros(len(tokens), np.int64)
    ranks[[code_of[token] for token in sort_tokens(rows, [*code_of])]] = range(len(code_of))
    keys = [ranks[rows.get_row(row)].tolist() for row in range(len(rows))]
    if order == "end":
        keys = [key[::-1] for key in keys]
    elif order == "length":
        keys = [[len(key), *key] for key in keys]
    indices = np.array(sorted(range(len(rows)), key=keys.__getitem__), np.int64)
    return group._replace(rows=rows[indices], sample_weights=group.sample_weights[indices])


def _draw_grids(
    canvas: Canvas, data: Sequences, grids: list[TokenGrid], is_aligned: bool, note: str
) -> None:
    """Stack the grids in one Axes for each channel, or in up to three if there are many grids."""
    channels = split_token_channels(data, canvas.greyscale)
    if len(channels) > 1:
        height = split_into_columns(grids, 1)[1] + 15  # for the channel names
        columns = [[grid.map_codes(channel.code_map) for grid in grids] for channel in channels]
    else:
        count = 1 if isinstance(canvas.target, Axes) else 1 + (len(grids) > 8) + (len(grids) > 30)
        columns, height = split_into_columns(grids, count)
    length = max(1, *(grid.column_count for grid in grids))
    label_width = None if infer_data_kind(data) == "states" else _measure_events(grids, channels)
    max_weight = max(grid.group.rows.weights.max(initial=1) for grid in grids)
    left_margin = 30.0 * len(grids[0].center)  # for the word "center"
    margins = left_margin + max(measure_text(format_multiplicity(max_weight)) * SMALL_SIZE, 22) + 8
    width = _choose_figure_width(len(columns), length, label_width, margins)
    axes = canvas.create_panels(width, height + (8 if is_aligned else 38), 1, len(columns))[0]
    time_axis = TimeAxis.from_rows(data)

    def set_x_axes(width: float) -> float:
        """Scale and tick Axes of this width, and return the width of a cell."""
        max_cell_width = max((label_width or 0) * SMALL_SIZE + 16, 44)
        cell_width = min(max(width - margins, width / 2) / length, max_cell_width)
        for ax in axes:
            if not is_aligned:
                time_axis.set_ticks(ax, length, cell_width * length)
            ax.set_xlim(0.5 + np.array([-left_margin, width - left_margin]) / cell_width)
        return cell_width

    column_width = canvas.width / len(columns)
    name = time_axis.name
    x_label = f"{name} ({note})" if name and note else name or note[:1].upper() + note[1:]
    for ax, channel in zip(axes, cycle(channels)):
        ax.set(yticks=[], facecolor="none")
        ax.spines["left"].set_visible(False)
        ax.spines["bottom"].set(bounds=(0.5, length + 0.5), visible=not is_aligned)
        ax.xaxis.set_visible(not is_aligned)  # aligned columns differ from group to group
        set_axis_label(ax.xaxis, x_label, 0.9 * column_width)
        set_title(ax, fit_text(channel.name, 0.8 * column_width, TITLE_SIZE))
    set_x_axes(column_width)

    def compute_layout() -> tuple[list[TokenGridRenderer], list[Block]]:
        canvas.run_layout()
        width, height = get_size(axes[0])
        cell_width = set_x_axes(width)
        renderers = []
        for ax, channel in zip(axes, cycle(channels)):
            ax.set_ylim(height, 0)
            renderers.append(TokenGridRenderer(ax, channel, cell_width, label_width))
        return renderers, compute_blocks(columns, height)

    renderers, blocks = compute_layout()
    labels, is_complete = _select_labels(renderers, blocks, are_states=label_width is None)
    sections = [] if is_complete else [build_token_entries(channel) for channel in channels]
    sections += [build_edit_entries(grids)] if is_aligned else []
    canvas.add_legend(*sections)
    if not is_complete and not canvas.is_resizable:  # the legend has shrunk the Axes
        renderers, blocks = compute_layout()
        labels, _ = _select_labels(renderers, blocks, are_states=label_width is None)

    for block, block_labels in zip(blocks, labels, strict=True):
        renderer = renderers[block.column]
        if len(channels) == 1 or block.column == 0:
            renderer.draw_title(block, get_size(axes[0])[0] * len(channels) - left_margin)
        renderer.draw_center(block, is_aligned)
        renderer.draw_members(block, is_aligned)
        if not data.has_survey_weights:
            renderer.draw_multiplicities(block, is_aligned)
        for x, y, text, size, color in block_labels:
            draw_text(renderer.ax, x, y, text, size, color=color)


def _choose_figure_width(
    column_count: int, length: int, label_width: float | None, margins: float
) -> float:
    """Return a width at which the events can be labeled, if one fits on a page."""
    if not label_width or column_count * (label_width * MIN_FONT_SIZE + 2) * length > _MAX_WIDTH:
        return FIGURE_WIDTH * (1 + 0.3 * (column_count - 1))
    column_width = max(label_width * SMALL_SIZE + 8, 24) * length + margins
    return max(min(column_count * column_width, _MAX_WIDTH), _MIN_WIDTH, 260 * column_count)


def _measure_events(grids: list[TokenGrid], channels: list[Channel]) -> float:
    """Return a width, at font size 1, that suffices for most token labels."""
    tables = [table for grid in grids for table in (grid.center, grid.cells[:20, :50])]
    codes = np.concatenate([table[table != BLANK] for table in tables])
    codes, counts = np.unique(codes[:: len(codes) // 500 + 1], return_counts=True)
    if not len(codes):
        return 1.0
    widths = [
        max(measure_text(format_label(c.tokens[c.code_map[code]])) for c in channels)
        for code in codes
    ]
    typical = float(np.quantile(np.repeat(widths, counts), 0.9))
    return max(typical, 0.8 * max(widths)) if len(codes) <= 40 else typical


def _select_labels(
    renderers: list[TokenGridRenderer], blocks: list[Block], are_states: bool
) -> tuple[list[list[CellLabel]], bool]:
    """Return the labels of each block, and whether every cell has one.

    Members are labeled if that replaces the legend, or if there are more tokens than colors.
    Otherwise only centers are labeled: their spells, or their events if cells have borders.
    """
    center_labels, all_labels, cell_count = [], [], 0
    for grid, column, _, _, center_edges, row_edges in blocks:
        renderer = renderers[column]
        center = renderer.compute_labels(grid.center, REPLACED, center_edges)
        members = [] if are_states else renderer.compute_labels(grid.cells, grid.edits, row_edges)
        center_labels.append(center if are_states or renderer.has_cell_borders else [])
        all_labels.append(center + members)
        cell_count += int((grid.center != BLANK).sum() + (grid.cells != BLANK).sum())
    label_count = sum(map(len, all_labels))
    is_complete = label_count == cell_count
    if label_count <= _MAX_LABELS and (is_complete or any(r.colors.other_count for r in renderers)):
        return all_labels, is_complete
    if sum(map(len, center_labels)) > _MAX_LABELS:
        return [[] for _ in blocks], False
    return center_labels, False
