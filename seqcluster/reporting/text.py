"""Results as plain text."""

import math
import textwrap
from typing import Any

lazy import pandas as pd

from seqcluster.clustering.result import Clustering
from seqcluster.common.formatting import (
    escape_control_characters,
    format_count,
    format_number,
    format_percent,
    format_size,
)
from seqcluster.common.validation import validate_integer
from seqcluster.reporting.descriptions import CONTRAST_LEGEND, list_features, list_notes
from seqcluster.reporting.rows import format_id, format_rows, has_custom_ids
from seqcluster.reporting.summary.clusters import summarize_clusters
from seqcluster.reporting.views import build_view

LINE_WIDTH = 100
MAX_CLUSTERS = 100  # that are described individually
_LABEL_WIDTH = 14
_BAR_WIDTH = 40
_MAX_NAMED_COLUMNS = 12  # a center of points with more columns is shown without their names


def format_result(result: Any) -> str:
    """Format the result's `View`."""
    view = build_view(result)
    frame = view.frame.rename_axis(index=None, columns=view.frame.index.name)  # one header line
    with pd.option_context("display.unicode.east_asian_width", True):
        table = frame.to_string(col_space=[len(name) + 1 for name in frame], justify="right")
    header, *lines = table.splitlines()
    for index, label in enumerate(frame.index):
        if view.marker:
            lines[index] += f"  <- {view.marker}" if label == view.selected else ""
        elif view.bars:
            lines[index] += f"  {'#' * math.ceil(_BAR_WIDTH * view.bars[index])}".rstrip()
    headline = _wrap_paragraphs([view.headline])[1:]
    return "\n".join([*headline, "", header, *lines, *_wrap_paragraphs(view.notes)])


def format_clustering_headline(result: Clustering) -> str:
    """Return the numbers of clusters and rows, the method, the distance and the cost."""
    row_count, total_weight = len(result.data), result.data.weights.sum()
    method = "the labels given," if result.method == "labels" else result.method
    weight = "" if total_weight == row_count else f" (weight {format_number(total_weight)})"
    return escape_control_characters(
        f"{format_count(result.k, 'cluster')} of {format_count(row_count, 'sequence')}{weight} by "
        f"{method} with {result.distance!r}, cost {result.cost:,.6g}"
        f"{'' if result.converged else ', not converged'}"
    )


def format_clustering(result: Clustering, max_rows: int | None, hint: str = "") -> str:
    """Describe each cluster with at most `max_rows` distinct rows."""
    max_rows = None if max_rows is None else validate_integer("max_rows", max_rows, minimum=0)
    truncate = max_rows is not None
    summary, data, titles = summarize_clusters(result), result.data, result.titles
    centers = format_rows(result.centers, data, truncate)
    names = data.metadata.times
    if summary.kind == "points" and names and len(names) <= _MAX_NAMED_COLUMNS:
        centers = [", ".join(map("{} {}".format, names, c.split(", "))) for c in centers]  # noqa: B912
    lines = [format_clustering_headline(result)]
    cluster_count = MAX_CLUSTERS if truncate else result.k
    for cluster, profile in enumerate(summary.profiles[:cluster_count]):
        size = format_size(profile.row_count, profile.weight)
        lines += ["", f"{titles[cluster]}: {size} ({format_percent(profile.fraction)})"]
        for label, text in list_features(summary, cluster):
            lines += _format_entry(label, text, "; ")
        entries = [("center", centers[cluster])]
        if max_rows != 0 and not profile.is_center_observed:
            entries.append(("", "No row is exactly this. The most typical comes next."))
        # In a full listing each row stays on one line, so that it can be searched for.
        for label, text in entries + _list_members(result, cluster, max_rows):
            lines += _format_entry(label, text, ", " if truncate else None)
    for title in titles[len(result.centers) : cluster_count]:
        lines += ["", f"{title}: empty"]
    if cluster_count < result.k:
        lines += ["", f"Further clusters: {result.k - cluster_count:,} more"]
    is_truncated = truncate and any(line.endswith((" more", " more)")) for line in lines)
    copies = "its weight with its copies" if data.has_survey_weights else "how often it occurs"
    legend = [f"Each row follows its distance to the center and, after an x, {copies}."]
    if has_custom_ids(data):
        legend.append("A row that has no copies starts with its [id].")
    if any(" against " in line for line in lines):
        legend.append(CONTRAST_LEGEND)
    if is_truncated:
        legend.append(f"To see everything: {hint or 'print(result.to_text(max_rows=None))'}")
    lines += [*_wrap_paragraphs(list_notes(result)), "", *legend]
    return "\n".join(map(escape_control_characters, lines))


def _list_members(result: Clustering, cluster: int, max_rows: int | None) -> list[tuple[str, str]]:
    """Return the nearest distinct rows as (label, text), labeled by distance and weight."""
    data, (indices, weights) = result.data, result.get_members(cluster)
    rows = data[indices[:max_rows]]
    show_ids = data.kind != "indices" and has_custom_ids(data)
    entries = []
    for index, text in enumerate(format_rows(rows, data, truncate=max_rows is not None)):
        if show_ids and weights[index] == rows.weights[index]:  # duplicates have no single id
            text = f"[{format_id(rows.ids[index])}] {text}"
        copies = "" if weights[index] == 1 else f"x{format_number(weights[index])}"
        entries.append((f"{result.distances[indices[index]]:.4g} {copies:>6}", text))
    if len(rows) < len(indices):
        prefix = "a weight of " if data.has_survey_weights else ""
        entries.append(("", f"... and {prefix}{format_number(weights[len(rows) :].sum())} more"))
    return entries


def _format_entry(label: str, text: str, separator: str | None) -> list[str]:
    """Return the lines of `text` beside its label, wrapped only at `separator`."""
    first, *parts = text.split(separator) if separator else [text]
    lines = [f"  {label:>{_LABEL_WIDTH}}  {first}"]
    for part in parts:
        if len(f"{lines[-1]}{separator}{part},") <= LINE_WIDTH:
            lines[-1] += f"{separator}{part}"
        else:
            lines[-1] += str(separator).rstrip()
            lines.append(f"  {'':>{_LABEL_WIDTH}}  {part}")
    return lines


def _wrap_paragraphs(texts: list[str]) -> list[str]:
    """Return the wrapped lines after a blank one, or no lines if all `texts` are empty."""
    wrapper = textwrap.TextWrapper(LINE_WIDTH, break_on_hyphens=False)
    lines = [line for text in texts for line in wrapper.wrap(escape_control_characters(text))]
    return ["", *lines] if lines else []
