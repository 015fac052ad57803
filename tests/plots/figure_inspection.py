"""Helpers that read the text and the colors of a drawn figure."""

from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_hex
from matplotlib.text import Text

DATA = Path(__file__).parents[2] / "data"


def render_pixels(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def get_drawn_texts(figure):
    """Return every `Text` that is rendered, with its bounding box."""
    boxes, draw = {}, Text.draw

    def record_text(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            boxes[text] = text.get_window_extent(renderer).frozen()

    with patch.object(Text, "draw", record_text):
        render_pixels(figure)
    return list(boxes.items())


def get_strings(figure):
    return [text.get_text() for text, _ in get_drawn_texts(figure)]


def assert_no_label_overlap(figure):
    """Assert that the figure has data and labels, and that no label overlaps or is clipped."""
    texts, tolerance = get_drawn_texts(figure), figure.dpi / 72 / 2
    assert texts, "the figure has no labels"
    assert any(ax.has_data() for ax in figure.axes), "the figure has no data"
    bounds = figure.bbox.padded(2 * tolerance)
    for text, box in texts:
        assert bounds.contains(*box.min), f"{text} is clipped"
        assert bounds.contains(*box.max), f"{text} is clipped"
    extents = [(text, box.padded(-tolerance).extents.tolist()) for text, box in texts]
    for (first, a), (second, b) in combinations(extents, 2):
        is_disjoint = a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
        assert is_disjoint, f"{first} overlaps {second}"


def get_cell_blocks(figure):
    """Return the colors and the row edges of each block of cells, from the top."""
    meshes = [mesh for ax in figure.axes for mesh in ax.collections if isinstance(mesh, QuadMesh)]
    return [(np.asarray(mesh.get_array()), mesh.get_coordinates()[:, 0, 1]) for mesh in meshes]


def get_cell_colors(figure):
    """Return the set of pixel colors behind each cell label."""
    texts = [text for ax in figure.axes for text in ax.texts]
    for text in texts:
        text.set_alpha(0)
    pixels, colors = render_pixels(figure), {}
    for text in texts:
        if text.get_horizontalalignment() == "center":
            x, y = text.axes.transData.transform(text.get_position())
            color = to_hex(pixels[len(pixels) - 1 - int(y), int(x)] / 255)
            colors.setdefault(text.get_text(), set()).add(color)
    return colors


def get_legend_colors(figure):
    legends = [*figure.legends, *(ax.get_legend() for ax in figure.axes)]
    return {
        text.get_text(): to_hex(handle.get_facecolor())
        for legend in filter(None, legends)
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
        if text.get_text() and hasattr(handle, "get_facecolor")
    }
