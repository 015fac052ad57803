"""The vertical layout of groups within one Axes, in points from its top.

One Axes for each group would be several times slower to lay out and draw.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.plots.index_plot.grid import TokenGrid

TITLE_HEIGHT = 15.0

_CENTER_HEIGHT, _CENTER_MARGIN, _GROUP_MARGIN = 14.0, 3.0, 7.0
_ROW_HEIGHT, _MIN_LEGIBLE_ROW_HEIGHT, _MIN_BODY_HEIGHT = 11.5, 7.5, 4.0
_MAX_HEIGHT, _COMPACT_HEIGHT = 620.0, 300.0  # of a column's rows, if legible and if not


class Block(NamedTuple):
    """The location of one grid: a title, the center, and the body of member rows."""

    grid: TokenGrid
    column: int
    scale: float  # below 1 if titles and centers must shrink to fit
    top: float
    center_edges: Array
    row_edges: Array


def split_into_columns(grids: list[TokenGrid], count: int) -> tuple[list[list[TokenGrid]], float]:
    """Return `count` columns of similar height, and their preferred height."""
    unit = _choose_unit_height(grids, count)
    heights = [_get_fixed_height(grid) + _get_body_height(grid, unit) for grid in grids]
    ends = np.cumsum([0, *heights])
    cuts = [int(np.abs(ends - ends[-1] * part / count).argmin()) for part in range(count + 1)]
    return [grids[start:end] for start, end in pairwise(cuts)], float(np.diff(ends[cuts]).max())


def compute_blocks(columns: list[list[TokenGrid]], height: float) -> list[Block]:
    """Fill `height`, with each body in proportion to its group's weight."""
    min_height = max(sum(_get_fixed_height(g) + _get_body_height(g, 0) for g in c) for c in columns)
    scale = 0.9 * height / min_height if min_height > 0.99 * height else 1.0
    unit = np.inf
    for column in columns:
        # The column must fit however many of its smallest groups are at the minimum height.
        sizes = np.sort([grid.group.size for grid in column if grid.group.size])
        reserved = sum(map(_get_fixed_height, column)) + _MIN_BODY_HEIGHT * np.arange(len(sizes))
        unit = np.min((height - scale * reserved) / sizes[::-1].cumsum()[::-1], initial=unit)
    blocks = []
    for index, column in enumerate(columns):
        top = 0.0
        for grid in column:
            body_height = _get_body_height(grid, unit, scale)
            body_top = top + scale * (_get_fixed_height(grid) - _GROUP_MARGIN)
            center_edges = top + scale * (TITLE_HEIGHT + np.array([0, _CENTER_HEIGHT]))
            row_heights = _compute_row_heights(grid.group.sample_weights, body_height)
            row_edges = body_top + np.append(0, np.cumsum(row_heights))
            blocks.append(Block(grid, index, scale, top, center_edges, row_edges))
            top = body_top + body_height + scale * _GROUP_MARGIN
    return blocks


def _choose_unit_height(grids: list[TokenGrid], column_count: int) -> float:
    """Return the height for a weight of 1 that makes every row legible, if a page allows it."""
    groups = [grid.group for grid in grids if grid.group.size]
    total = sum(group.size for group in groups)
    # Small groups of many distinct rows must not stretch the figure.
    large_groups = [group for group in groups if group.size >= total / (4 * len(groups))]
    rows_per_weight = max(len(group.rows) / group.size for group in large_groups)
    if rows_per_weight * _MIN_LEGIBLE_ROW_HEIGHT * total > _MAX_HEIGHT * column_count:
        return _COMPACT_HEIGHT * column_count * (0.7 if len(grids) == 1 else 1) / total
    slack = 1.15 if any(np.ptp(group.sample_weights) for group in groups) else 1  # for duplicates
    return min(rows_per_weight * _ROW_HEIGHT * slack, _MAX_HEIGHT * column_count / total)


def _get_fixed_height(grid: TokenGrid) -> float:
    return TITLE_HEIGHT + len(grid.center) * (_CENTER_HEIGHT + _CENTER_MARGIN) + _GROUP_MARGIN


def _get_body_height(grid: TokenGrid, unit: float, scale: float = 1.0) -> float:
    return max(grid.group.size * unit, _MIN_BODY_HEIGHT * scale) if len(grid.cells) else 0.0


def _compute_row_heights(weights: Array, height: float) -> Array:
    """Give each row a legible height if possible, and divide the remainder by weight."""
    if not len(weights):
        return weights
    if height < len(weights) * _MIN_LEGIBLE_ROW_HEIGHT * 0.85 or np.ptp(weights) == 0:
        return height * weights / weights.sum()
    base_height = min(_ROW_HEIGHT, height / len(weights))
    excess = weights - weights.min()
    return base_height + (height - base_height * len(weights)) * excess / excess.sum()
