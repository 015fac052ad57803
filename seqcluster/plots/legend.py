"""Legends and their entries."""

import math
from collections.abc import Sequence
from itertools import batched, chain, zip_longest
from typing import Any

lazy from matplotlib.artist import Artist
lazy from matplotlib.legend import Legend
lazy from matplotlib.patches import Patch

from seqcluster.plots.colors import Channel
from seqcluster.plots.text import format_label, get_text_properties, measure_text

type Entry = tuple[Artist, str]


def create_swatch(color: Any, **style: Any) -> Patch:
    return Patch(**{"facecolor": color, "linewidth": 0, **style})


def build_token_entries(channel: Channel) -> list[Entry]:
    """Return the channel's name if it has one, each colored token, and "other"."""
    colors = channel.colors
    entries: list[Entry] = []
    if channel.name:
        entries.append((create_swatch("none"), format_label(f"{channel.name}:")))
    for code in colors.codes:
        swatch = create_swatch(colors.rgba[code], **colors.get_hatch_style(code))
        entries.append((swatch, format_label(channel.tokens[code])))
    if colors.other_count:
        entries.append((create_swatch(colors.other_color), f"other ({colors.other_count:,})"))
    return entries


def draw_legend(
    parent: Any, sections: Sequence[list[Entry]], max_width: float, size: float, **location: Any
) -> Legend:
    """Add a legend of at most `max_width`, or one column. Each section starts a new row."""
    longest = max(map(len, sections))
    # The handle and the spacing around it take three times the font size.
    column_width = (max(measure_text(label) for _, label in chain(*sections)) + 3) * size
    column_count = math.ceil(longest / math.ceil(longest / max(max_width // column_width, 1)))
    rows = [row for section in sections for row in batched(section, column_count, strict=False)]
    columns = zip_longest(*rows, fillvalue=(create_swatch("none"), ""))  # matplotlib's order
    handles, labels = zip(*chain(*columns), strict=True)
    legend = parent.legend(handles, labels, ncols=column_count, fontsize=size, **location)
    for text in legend.get_texts():
        text.set(**get_text_properties(text.get_text()))
    return legend
