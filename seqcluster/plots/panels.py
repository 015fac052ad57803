"""Small multiples: one panel for each group and channel, over a common time axis."""

import math
import re
from collections.abc import Iterator

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import MaxNLocator

from seqcluster.plots.canvas import Canvas
from seqcluster.plots.groups import Grouping
from seqcluster.plots.style import FIGURE_WIDTH, SMALL_SIZE, TITLE_SIZE
from seqcluster.plots.text import fit_text, measure_text, set_axis_label, set_title
from seqcluster.plots.time_axis import TimeAxis

_MAX_CHANNELS = 12
_MAX_TWO_LINE_TITLES = 9
# The maximum number of groups; the columns, panel height and relative figure width for them.
_LAYOUTS = (
    (1, 1, 190, 0.8),
    (2, 2, 140, 1),
    (3, 3, 115, 1),
    (4, 2, 140, 1),
    (9, 3, 115, 1),
    (24, 4, 85, 1.16),
    (math.inf, 5, 75, 1.45),
)


def create_group_panels(
    canvas: Canvas, grouping: Grouping, time_axis: TimeAxis, length: int, y_labels: list[str]
) -> Iterator[tuple[Axes, int, int]]:
    """Yield each panel with its group index and channel index. Only outer panels are labeled."""
    x_label, channel_count = time_axis.name, min(len(y_labels), _MAX_CHANNELS)
    if channel_count < len(y_labels):
        x_label += f" ({channel_count} of {len(y_labels)} channels)"
    group_count = len(grouping.titles)
    _, columns, height, width = next(layout for layout in _LAYOUTS if group_count <= layout[0])
    rows = math.ceil(group_count / columns)
    panel_height = height * (1 if channel_count == 1 else 0.6)
    figure_height = 35 + rows * (channel_count * panel_height + 12)
    axes = canvas.create_panels(FIGURE_WIDTH * width, figure_height, rows * channel_count, columns)
    margin = 0 if isinstance(canvas.target, Axes) else 45
    # Half of the first tick label extends to the left of each panel.
    panel_width = max((canvas.width - margin) / columns - 6 - time_axis.label_width / 2, 20)
    titles, title_size = _choose_titles(grouping, panel_width)
    for (row, column), ax in np.ndenumerate(axes):
        group, channel = row // channel_count * columns + column, row % channel_count
        if group >= group_count:
            ax.remove()
            continue
        is_bottom = channel == channel_count - 1 and group + columns >= group_count
        if channel == 0:
            lines = [fit_text(line, panel_width, title_size) for line in titles[group]]
            set_title(ax, "\n".join(lines), title_size)
        time_axis.set_ticks(ax, length, min(panel_width, 240) if columns > 1 else panel_width)
        ax.tick_params(labelleft=column == 0, labelbottom=is_bottom)
        # Measuring an axis takes most of the layout's time, so skip those without labels.
        ax.xaxis.set_in_layout(is_bottom)
        ax.yaxis.set_in_layout(column == 0)
        locator = MaxNLocator(5 if panel_height > 90 else 3, steps=[1, 2, 2.5, 5, 10])
        ax.yaxis.set_major_locator(locator)
        ax.yaxis.get_offset_text().set_visible(column == 0)
        if is_bottom:
            set_axis_label(ax.xaxis, x_label.strip())
        if column == 0:
            set_axis_label(ax.yaxis, y_labels[channel], 1.1 * panel_height)
        yield ax, group, channel


def _choose_titles(grouping: Grouping, width: float) -> tuple[list[list[str]], float]:
    """Return the lines of the most detailed titles that fit in `width`, and their font size."""
    full = grouping.format_captions()
    medium = [re.sub(r"(\S+) sequences?", r"n = \1", caption) for caption in full]
    short = [f"n = {count:,}" for count in grouping.row_counts]
    formats = [(full, True), (full, False), (medium, False), (short, True), (short, False)]
    if len(full) > _MAX_TWO_LINE_TITLES:
        formats = [(short, True), ([""] * len(full), True)]
    for captions, is_one_line in formats:
        titles = [[*filter(None, lines)] for lines in zip(grouping.titles, captions, strict=True)]
        titles = [[": ".join(lines)] for lines in titles] if is_one_line else titles
        widest = max(measure_text(fit_text(line, math.inf)) for lines in titles for line in lines)
        if widest * SMALL_SIZE <= width:
            return titles, min(TITLE_SIZE, width / widest)
    return titles, SMALL_SIZE - 1
