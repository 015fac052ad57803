"""`plot_comparison`: the agreement and the scores of several distances."""

from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import PercentFormatter

from seqcluster.common.types import FilePath
from seqcluster.evaluation.compare.comparison import Comparison
from seqcluster.evaluation.stability import RECOVERY_THRESHOLD
from seqcluster.plots.canvas import Canvas, Target, create_figure, run_plot, validate_result
from seqcluster.plots.colors import ACCENT_COLOR, LINE_COLOR, get_contrast_color
from seqcluster.plots.style import DASHED, FIGURE_WIDTH, LABEL_SIZE, MUTED_COLOR, SMALL_SIZE
from seqcluster.plots.text import draw_text, format_label, set_tick_labels, set_title


def plot_comparison(comparison: Comparison, *, ax: Target | None = None) -> Any:
    """Draw the agreement of each pair of distances, their scores, and the certainty of the rows.

    Parameters
    ----------
    comparison : Comparison
        The result of `compare`.
    ax : Axes, Figure or SubFigure, optional
        As for `plot_data`.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> rows = ["aaab", "aaaa", "abaa", "xyxy", "xyxx", "xyyy"] * 5
    >>> figure = sc.plot_comparison(sc.compare(rows, 2, ["hamming", "lcs"]), ax=Figure())
    """
    return run_plot(_draw_comparison, ax, validate_result(comparison, Comparison, "compare"))


def save_comparison(comparison: Comparison, path: FilePath) -> None:
    """Write the figure in the format that the suffix of `path` names."""
    create_figure(_draw_comparison, comparison).savefig(Path(path).expanduser(), dpi=200)


def _draw_comparison(canvas: Canvas, comparison: Comparison) -> None:
    distances = list(comparison.clusterings)
    count = len(distances)
    names = [n for n in ("stability", "length", "level") if np.isfinite(comparison.scores[n]).any()]
    axes = canvas.create_panels(1.3 * FIGURE_WIDTH, 70 + 22 * max(count, 4), 1, len(names) + 2)
    matrix_ax, *score_axes, histogram_ax = axes[0]
    matrix_ax.get_gridspec().set_width_ratios([max(count, 4) / 2.5, *[0.8] * len(names), 1.4])
    _draw_agreement(matrix_ax, comparison)
    colors = [ACCENT_COLOR if name == comparison.suggested else LINE_COLOR for name in distances]
    for ax, name in zip(score_axes, names, strict=True):
        ax.barh(range(count), comparison.scores[name], 0.6, color=colors)
        ax.set(xlim=(0, 1), ylim=(count - 0.5, -0.5), yticks=[])
        ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        set_title(ax, "Stability" if name == "stability" else f"By {name}", LABEL_SIZE)
        if name == "stability":
            ax.axvline(RECOVERY_THRESHOLD, color=MUTED_COLOR, **DASHED)

    weights = comparison.data.weights / comparison.data.weights.sum()
    histogram_ax.hist(comparison.certainties, np.arange(11) / 10, weights=weights, color=LINE_COLOR)
    histogram_ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    set_title(histogram_ax, "Rows by certainty", LABEL_SIZE)


def _draw_agreement(ax: Axes, comparison: Comparison) -> None:
    image = ax.imshow(comparison.rand_indices, "Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(comparison.rand_indices):
        color = get_contrast_color(image.to_rgba(value))
        draw_text(ax, column, row, f"{value:z.2f}", SMALL_SIZE - 1, color=color)
    names, ks = list(comparison.clusterings), comparison.scores["k"]
    ticks = range(len(names))
    ax.set_xticks(ticks, [str(index + 1) for index in ticks])
    set_tick_labels(
        ax.yaxis, ticks, [f"{format_label(names[i])}, k={ks[i]}  {i + 1}" for i in ticks]
    )
    ax.get_yticklabels()[names.index(comparison.suggested)].set_fontweight("bold")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    set_title(ax, "Agreement", LABEL_SIZE)
    if comparison.sample_size:
        ax.set_xlabel(f"From a sample of {comparison.sample_size:,} rows")
