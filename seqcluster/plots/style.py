"""The style of all figures. Lengths and font sizes are in points throughout the package."""

from typing import Any

import numpy as np
lazy import matplotlib as mpl
lazy from matplotlib.colors import to_rgb
lazy from matplotlib.ticker import MaxNLocator

from seqcluster.common.types import Array

FIGURE_WIDTH = 500  # the text width of a journal page
TITLE_SIZE, LABEL_SIZE, SMALL_SIZE, MIN_FONT_SIZE = 9.0, 8.5, 7.5, 5.0
MUTED_COLOR = "#707070"  # for text and lines that are not data
DASHED: frozendict[str, Any] = frozendict(linewidth=0.8, linestyle=(0, (3, 2)))

RC_PARAMS: dict[Any, Any] = {
    "axes.titlepad": 4,
    "hatch.linewidth": 0.4,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.2,
    "legend.frameon": False,
    "legend.handlelength": 1.3,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.45,
}


def apply_axes_style(ax: Any) -> None:
    """Set what `RC_PARAMS` cannot: the user's Axes already exists, and ticks are created lazily."""
    ax.spines[["top", "right"]].set_visible(False)
    # Measuring a spine recomputes its ticks, whose labels already determine the margin.
    ax.spines[:].set(color=MUTED_COLOR, linewidth=0.6, in_layout=False)
    ax.tick_params(color=MUTED_COLOR, labelsize=SMALL_SIZE, length=2.5, width=0.6, gridOn=False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize(LABEL_SIZE)
        axis.get_offset_text().set_fontsize(SMALL_SIZE)


def get_text_color() -> Any:
    return mpl.rcParams["text.color"]


def get_background_color() -> Any:
    return mpl.rcParams["axes.facecolor"]


def mix_with_background(rgba: Array, opacity: float) -> Array:
    return opacity * rgba + (1 - opacity) * np.array([*to_rgb(get_background_color()), 1])


def create_integer_locator(max_intervals: int) -> MaxNLocator:
    return MaxNLocator(max_intervals, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
