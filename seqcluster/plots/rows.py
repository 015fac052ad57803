"""`plot_data` and `plot_clusters`: an index plot, series or a scatter plot, as the rows require."""

from typing import Any

from seqcluster.clustering.data_kind import DataKind, infer_data_kind, infer_result_kind
from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.common.types import Data
from seqcluster.common.validation import validate_choice
from seqcluster.data.sequences import Sequences
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.plots.canvas import Canvas, Target, run_plot
from seqcluster.plots.groups import Grouping, convert_codes_to_tokens
from seqcluster.plots.index_plot.figure import draw_index_plot
from seqcluster.plots.points import draw_points, draw_strip_plot
from seqcluster.plots.series import draw_series
from seqcluster.plots.style import LABEL_SIZE, MUTED_COLOR
from seqcluster.preprocessing.inputs import to_sequences


def plot_data(
    rows: Data,
    *,
    by: Any = None,
    sort: Any = None,
    kind: str | None = None,
    max_length: int | None = None,
    greyscale: bool = False,
    ax: Target | None = None,
) -> Any:
    """Draw any rows: tokens as colored strips, series as lines, points as a scatter plot.

    For tokens this is the sequence index plot [1]_. Equal rows are drawn once, with their count.

    Parameters
    ----------
    rows : Data
        The rows.
    by : str, array-like or Clustering, optional
        The name of an attribute, or one label for each row. Each group gets its own panel.
    sort : str or array-like, optional
        The order of rows of tokens: ``"start"`` or ``"end"`` by their states read from that side,
        ``"length"``, the name of an attribute, or a value for each row.
        By default up to 80 distinct rows keep their order, and more are sorted.
    kind : {"tokens", "series", "points"}, optional
        How to draw numeric rows. By default it is inferred.
    max_length : int, optional
        The last position shown. By default, a few very long rows of tokens are truncated.
    greyscale : bool, default False
        Whether to use only grays, for print. Tokens go from light to dark in the order of the
        states, and are hatched if there are more than six.
    ax : Axes, Figure or SubFigure, optional
        Where to draw. By default a new figure is created and shown.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    References
    ----------
    .. [1] Gabadinho, Ritschard, Müller and Studer (2011). Analyzing and visualizing state
       sequences in R with TraMineR. Journal of Statistical Software 40(4).

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> data = sc.Sequences(["SSSW", "SWWW", "SSSS"], attributes={"sex": ["f", "m", "f"]})
    >>> figure = sc.plot_data(data, by="sex", sort="end", ax=Figure())
    """
    return run_plot(_draw_data, ax, rows, by, sort, kind, max_length, greyscale=greyscale)


def plot_clusters(
    clustering: Clustering | Choice,
    *,
    align: bool = False,
    sort: Any = None,
    kind: str | None = None,
    max_length: int | None = None,
    greyscale: bool = False,
    ax: Target | None = None,
) -> Any:
    """Draw each cluster's center, and its members from the nearest to the farthest.

    Parameters
    ----------
    clustering : Clustering or Choice
        The result of any method, or of `from_labels`.
    align : bool, default False
        Whether to align tokens with the center, which shows insertions, deletions and swaps, and
        to warp series onto it.
    sort, kind, max_length, greyscale, ax : optional
        As for `plot_data`.

    Returns
    -------
    Figure or Axes
        `ax`, or the new figure.

    Examples
    --------
    >>> import seqcluster as sc
    >>> from matplotlib.figure import Figure
    >>> result = sc.k_means(2, ["abc", "abd", "xy", "xyz"], seed=0)
    >>> figure = sc.plot_clusters(result, align=True, ax=Figure())
    """
    result = to_clustering("plot_clusters", clustering)
    return run_plot(draw_clusters, ax, result, align, sort, kind, max_length, greyscale=greyscale)


def _draw_data(
    canvas: Canvas, rows: Data, by: Any, sort: Any, kind: str | None, max_length: int | None
) -> None:
    data = to_sequences(rows, "tokens" if kind == "tokens" else "auto")
    if sort is not None and kind is None:
        data = convert_codes_to_tokens(data)
    kind = _resolve_kind(data, infer_data_kind(data), kind, sort)
    if not len(data.values):
        draw_placeholder(canvas, data)
    elif kind == "points":
        draw_points(canvas, Grouping.from_rows(rows, data, by))
    elif kind == "series":
        draw_series(canvas, Grouping.from_rows(rows, data, by), max_length)
    else:
        draw_index_plot(canvas, Grouping.from_rows(rows, data, by), rows, sort, max_length)


def draw_clusters(
    canvas: Canvas,
    clustering: Clustering,
    align: bool = False,
    sort: Any = None,
    kind: str | None = None,
    max_length: int | None = None,
) -> None:
    grouping = Grouping.from_clustering(clustering)
    kind = _resolve_kind(grouping.data, infer_result_kind(clustering), kind, sort)
    distance = clustering.distance if align else None
    if kind == "distances":
        draw_strip_plot(canvas, grouping, clustering.distances, "Distance to the center")
    elif kind == "points":
        draw_points(canvas, grouping)
    elif kind == "series":
        draw_series(canvas, grouping, max_length, distance)
    else:
        draw_index_plot(canvas, grouping, grouping.data, sort, max_length, distance)


def draw_placeholder(canvas: Canvas, data: Sequences) -> None:
    """State that `data` has no items."""
    ax = canvas.create_panel(200, 24)
    ax.set_axis_off()
    text = "Only empty sequences" if len(data) else "No sequences"
    ax.text(0, 0.5, text, size=LABEL_SIZE, va="center", color=MUTED_COLOR)


def _resolve_kind(data: Sequences, inferred: DataKind, kind: str | None, sort: Any) -> str:
    """Return `kind`, or by default the inferred kind, validated against the rows and `sort`."""
    if kind is None or inferred == "distances":
        kind = "tokens" if inferred in ("states", "events") else inferred
    else:
        validate_choice("kind", kind, ("tokens", "series", "points"))
        if len(data.values) and (kind == "tokens") != (data.tokens is not None):
            actual = "numbers" if data.tokens is None else "tokens"
            raise ValueError(f"kind is {kind!r}, but the rows hold {actual}. Omit kind.")
        if kind == "points" and (data.kind == "series" or data.channel_count > 1):
            raise ValueError("points need rows of one length, without channels. Use kind='series'.")
    if sort is not None and kind != "tokens" and len(data.values):
        raise ValueError(f"sort orders rows of tokens, and these are {kind}. Omit sort.")
    return kind
