"""Drawing one block of the index plot: its title, cells, token labels and edit marks."""

import math
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection, PolyCollection
lazy from matplotlib.colors import to_rgba
lazy from matplotlib.lines import Line2D
lazy from matplotlib.patches import PathPatch, Rectangle
lazy from matplotlib.path import Path

from seqcluster.common.types import Array
from seqcluster.distances.edit_script import DELETED, REPLACED, SAME, SWAPPED
from seqcluster.plots.colors import Channel, get_contrast_color
from seqcluster.plots.index_plot.grid import BLANK, TokenGrid
from seqcluster.plots.index_plot.layout import TITLE_HEIGHT, Block
from seqcluster.plots.legend import Entry, create_swatch
from seqcluster.plots.style import (
    LABEL_SIZE,
    MIN_FONT_SIZE,
    MUTED_COLOR,
    SMALL_SIZE,
    TITLE_SIZE,
    get_background_color,
    get_text_color,
    mix_with_background,
)
from seqcluster.plots.text import (
    draw_text,
    fit_text,
    format_label,
    format_multiplicity,
    measure_text,
    select_spaced,
)

_MATCH_OPACITY = 0.2  # of a token that equals the center's
_MAX_COLUMNS = 1200  # more than a page resolves
_MAX_VECTOR_CELLS = 2000  # larger blocks are rasterized in PDF and SVG files
_MIN_LABELED_RUN_WIDTH = 20.0
_LABEL_PADDING = 2.0
_LINE_SPACING = 1.25
_BOLD_WIDTH_FACTOR = 1.17


class CellLabel(NamedTuple):
    x: float
    y: float
    text: str
    size: float
    color: str


class TokenGridRenderer:
    """Draws one channel on one Axes. Position 1 is at x = 1, and y is in points from the top."""

    def __init__(
        self, ax: Axes, channel: Channel, cell_width: float, label_width: float | None
    ) -> None:
        """`label_width` is the typical width of an event at font size 1, or None for states."""
        self.ax, self.tokens, self.colors = ax, channel.tokens, channel.colors
        self.cell_width = cell_width
        self.font_size = SMALL_SIZE
        self.has_cell_borders = False  # without them, a run of equal cells has one label
        if label_width:
            self.font_size = float(np.clip((cell_width - 4) / label_width, 6, SMALL_SIZE))
            min_width = max(7, label_width * MIN_FONT_SIZE + _LABEL_PADDING)
            self.has_cell_borders = cell_width >= min_width

    def compute_labels(self, cells: Array, edits: Array | int, edges: Array) -> list[CellLabel]:
        """Return a label for each cell, or each run of equal cells, in which one fits."""
        labels = []
        heights, matches = np.diff(edges), np.broadcast_to(edits == SAME, cells.shape)
        styles: dict[int, tuple[str, float, str]] = {}
        for row in np.flatnonzero((heights >= MIN_FONT_SIZE * _LINE_SPACING) & (cells.size > 0)):
            changes = (np.diff(cells[row]) != 0) | np.diff(matches[row]) | self.has_cell_borders
            starts = np.flatnonzero(np.append(True, changes))
            spans = np.diff(starts, append=cells.shape[1])
            is_wide = self.has_cell_borders | (spans * self.cell_width >= _MIN_LABELED_RUN_WIDTH)
            for start, span in np.column_stack((starts, spans))[is_wide].tolist():
                if (code := cells[row, start]) == BLANK:
                    continue
                if code not in styles:
                    text, rgba = format_label(self.tokens[code]), self.colors.rgba[code]
                    styles[code] = text, measure_text(text), get_contrast_color(rgba)
                text, width, color = styles[code]
                max_size = (span * self.cell_width - _LABEL_PADDING) / width
                size = min(self.font_size, max_size, heights[row] / _LINE_SPACING)
                if size >= MIN_FONT_SIZE:
                    x, y = start + (span + 1) / 2, edges[row] + heights[row] / 2
                    color = MUTED_COLOR if matches[row, start] else color
                    labels.append(CellLabel(x, y, text, size, color))
        return labels

    def draw_title(self, block: Block, width: float) -> None:
        """Draw the group's name, and its size if that fits in `width`."""
        group, scale = block.grid.group, block.scale
        if scale * LABEL_SIZE < MIN_FONT_SIZE:
            return
        y, indent = block.top + scale * TITLE_HEIGHT / 2, 0.0
        if group.name:
            name = fit_text(group.name, width / _BOLD_WIDTH_FACTOR, TITLE_SIZE * scale)
            draw_text(self.ax, 0.5, y, name, TITLE_SIZE * scale, ha="left", weight="bold")
            indent = (_BOLD_WIDTH_FACTOR * measure_text(name) * TITLE_SIZE + 6) * scale
        for caption in (group.caption, f"n = {group.row_count:,}"):
            if indent + measure_text(caption) * LABEL_SIZE * scale <= width:
                x = 0.5 + indent / self.cell_width
                draw_text(self.ax, x, y, caption, LABEL_SIZE * scale, ha="left", color=MUTED_COLOR)
                break

    def draw_center(self, block: Block, is_aligned: bool) -> None:
        grid, edges = block.grid, block.center_edges
        if grid.group.center is None:
            return
        self._draw_cells(grid.center, np.full_like(grid.center, REPLACED), edges)
        length = int((grid.center != BLANK).sum())
        frame = Rectangle(
            (0.5, edges[0]), grid.column_count if is_aligned else length, np.ptp(edges)
        )
        frame.set(fill=False, ec=get_text_color(), lw=0.9, zorder=2.5, clip_on=False)
        self.ax.add_artist(frame).set_in_layout(False)
        if (size := block.scale * SMALL_SIZE) >= MIN_FONT_SIZE:
            x = 0.5 - 4 / self.cell_width
            draw_text(self.ax, x, edges.mean(), "center", size, ha="right", color=MUTED_COLOR)
        if length < len(grid.group.center):
            self._draw_arrows(grid, edges.mean(keepdims=True))

    def draw_members(self, block: Block, is_aligned: bool) -> None:
        grid, edges = block.grid, block.row_edges
        self._draw_cells(grid.cells, grid.edits, edges)
        middles = edges[:-1] + np.diff(edges) / 2
        self._draw_arrows(grid, middles[grid.is_truncated])
        if is_aligned:
            self._draw_edit_marks(grid, edges, middles)

    def draw_multiplicities(self, block: Block, is_aligned: bool) -> None:
        grid, weights, heights = block.grid, block.grid.group.rows.weights, np.diff(block.row_edges)
        for row in np.flatnonzero((heights >= MIN_FONT_SIZE * _LINE_SPACING) & (weights != 1)):
            length = grid.column_count if is_aligned else np.count_nonzero(grid.cells[row] != BLANK)
            x = length + 0.5 + (8 if grid.is_truncated[row] else 3) / self.cell_width
            y = block.row_edges[row] + heights[row] / 2
            size = min(SMALL_SIZE, heights[row] / _LINE_SPACING)
            draw_text(self.ax, x, y, format_multiplicity(weights[row]), size, ha="left")

    def _draw_cells(self, cells: Array, edits: Array, y_edges: Array) -> None:
        if not cells.size:
            return
        stride = math.ceil(cells.shape[1] / _MAX_COLUMNS)
        x_edges = np.append(np.arange(0, cells.shape[1], stride), cells.shape[1]) + 0.5
        cells, matches = cells[:, ::stride], edits[:, ::stride] == SAME
        rgba = self.colors.rgba[cells]
        rgba[matches] = mix_with_background(rgba[matches], _MATCH_OPACITY)
        is_dense = cells.size * stride > _MAX_VECTOR_CELLS
        # Adjacent vector cells show hairlines unless their edges have the face color.
        edge_color = "none" if is_dense or self.has_cell_borders else "face"
        self.ax.pcolormesh(x_edges, y_edges, rgba, rasterized=is_dense, ec=edge_color, lw=0.15)
        for code in self.colors.hatches:  # one path for each token keeps its pattern continuous
            mask = (cells == code) & ~matches
            rows, columns = np.nonzero(np.diff(mask, prepend=False, append=False))
            path = Path.make_compound_path_from_polys(
                _build_rectangles(x_edges[columns], y_edges, rows[::2])
            )
            style = self.colors.get_hatch_style(code)
            self.ax.add_artist(PathPatch(path, fill=False, lw=0, in_layout=False, **style))
        borders = []
        if np.diff(y_edges).min() >= 3.5:  # between thinner rows, a border looks like a row
            borders += [[(0.5, y), (x_edges[-1], y)] for y in y_edges[1:-1]]
        if self.has_cell_borders:
            borders += [[(x, y_edges[0]), (x, y_edges[-1])] for x in x_edges[1:-1]]
        lines = LineCollection(borders, colors=get_background_color(), linewidths=0.8)
        self.ax.add_collection(lines, autolim=False)

    def _draw_edit_marks(self, grid: TokenGrid, edges: Array, middles: Array) -> None:
        """Draw a dash for a deletion, a frame for a swap, and a bar for a hidden insertion."""
        edits = np.where(np.diff(edges)[:, None] >= 2.5, grid.edits, BLANK)
        deletions = np.argwhere(edits == DELETED)
        dashes = [[(x + 0.75, middles[y]), (x + 1.25, middles[y])] for y, x in deletions]
        bars = [[(x + 0.5, edges[y]), (x + 0.5, edges[y + 1])] for y, x in grid.hidden_insertions]
        style: dict[str, Any] = {"ec": get_text_color(), "lw": 1.1 if self.cell_width >= 9 else 0.6}
        self.ax.add_collection(LineCollection(dashes + bars, capstyle="butt", **style), False)
        is_swapped = edits == SWAPPED
        pair_ends = 2 * (is_swapped.sum(axis=1, keepdims=True) // 2)  # truncation can split a pair
        rows, columns = np.nonzero(is_swapped & (is_swapped.cumsum(axis=1) <= pair_ends))
        x_bounds = columns + np.resize([0.5, 1.5], len(columns))
        frames = _build_rectangles(x_bounds, edges, rows[::2], inset=0.4)
        self.ax.add_collection(PolyCollection([*frames], fc="none", zorder=2.5, **style), False)

    def _draw_arrows(self, grid: TokenGrid, y: Array) -> None:
        if len(y):
            y = y[select_spaced(y, 4)]
            x = np.full(len(y), grid.column_count + 0.5 + 4 / self.cell_width)
            self.ax.plot(x, y, ">", color=MUTED_COLOR, markersize=3, markeredgewidth=0)


def _build_rectangles(x_bounds: Array, y_edges: Array, rows: Array, inset: float = 0) -> Array:
    """Return the corners of a rectangle in each of `rows`. `x_bounds` alternates left and right."""
    left, right = x_bounds[::2], x_bounds[1::2]
    top, bottom = y_edges[rows] + inset, y_edges[rows + 1] - inset
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)]).transpose(2, 0, 1)


def build_edit_entries(grids: list[TokenGrid]) -> list[Entry]:
    """Return the legend entries for the edit marks that occur in `grids`."""
    gray, color = np.array(to_rgba(MUTED_COLOR)), get_text_color()
    entries: list[Entry] = [
        (create_swatch(mix_with_background(gray, _MATCH_OPACITY)), "as the center"),
        (create_swatch(gray), "replaced or inserted"),
    ]
    if any(DELETED in grid.edits for grid in grids):
        entries.append((Line2D([], [], color=color, linewidth=1.1), "deleted"))
    if any(SWAPPED in grid.edits for grid in grids):
        entries.append((create_swatch("none", edgecolor=color, linewidth=1.1), "swapped"))
    if any(grid.hidden_insertions for grid in grids):
        entries.append((Line2D([], [], color=color, marker="|", linestyle=""), "more inserted"))
    return entries
