"""Results as HTML. All markup is in the templates, which escape every plain string."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from seqcluster.clustering.result import Clustering
from seqcluster.common.formatting import format_number, format_percent, format_size
from seqcluster.common.types import Array
from seqcluster.data.sequences import Sequences
from seqcluster.reporting import views
from seqcluster.reporting.descriptions import format_cluster_summary, list_notes
from seqcluster.reporting.rows import encode_runs, format_id, format_rows, is_text_data
from seqcluster.reporting.summary.clusters import ClusterProfile, summarize_clusters
from seqcluster.reporting.tables import FormattedFrame, build_size_frame
from seqcluster.reporting.text import format_clustering_headline

type TokenStyles = Mapping[Any, str]
"""The CSS `style` of each token."""

_MAX_ROWS, _MAX_CLUSTERS = 5, 20
_MAX_RUNS, _MAX_NUMBERS, _MAX_CHARACTERS = 16, 8, 60  # in one cell
_MAX_SPARKLINE_POINTS, _MAX_SPARKLINE_CHANNELS = 100, 4


def render_template(name: str, **context: Any) -> str:
    return _get_environment().get_template(name).render(**context)


def render_result_html(result: Any) -> str:
    """Render the result's `View`."""
    return _render_view(result, views.build_view(result))


def render_sequences_html(data: Sequences) -> str:
    """Show the size of the data, how it was read, and its first rows."""
    return _render_view(data, build_head_view(data, {}))


def render_clustering_html(clustering: Clustering) -> str:
    """Show the size, spread, center and description of each cluster."""
    summary, data, macros = summarize_clusters(clustering), clustering.data, _get_macros()
    profiles, k = summary.profiles[:_MAX_CLUSTERS], len(summary.profiles)
    sizes = build_size_frame(profiles).rename(columns={"size": "weight"})
    columns = sizes.map(format_number).to_dict("list")
    if (sizes["weight"] == sizes["rows"]).all():
        del columns["weight"]
    columns["share"] = [macros.render_bar(share, format_percent(share)) for share in sizes["share"]]
    columns["most typical" if summary.kind == "distances" else "center"] = [
        macros.render_center(
            center, render_typical_row(profiles[i], data, {}), format_cluster_summary(summary, i)
        )
        for i, center in enumerate(render_rows(clustering.centers[:_MAX_CLUSTERS], data, {}))
    ]
    names = (clustering.names or range(k))[: len(profiles)]
    frame = _build_markup_frame(columns, list(map(macros.render_name, names)), "cluster")
    notes = [f"And {k - len(frame):,} more."] if k > len(frame) else []
    if count := clustering.k - k:
        notes.append(f"{count:,} {'cluster is' if count == 1 else 'clusters are'} empty.")
    headline = format_clustering_headline(clustering)
    return _render_view(clustering, views.View(headline, frame, notes + list_notes(clustering)))


def build_head_view(data: Sequences, styles: TokenStyles) -> views.View:
    """Return a view of the first rows."""
    rows = data[:_MAX_ROWS]
    columns = {"weight": rows.weights} if (data.weights != 1).any() else {}
    note = f"and {len(data) - len(rows):,} more" if len(data) > len(rows) else ""
    frame = build_row_frame(rows, data, styles, "id", columns)
    source_notes = "; ".join(data.source.notes if data.source else ())
    return views.View(source_notes, frame, [note], title=f"Sequences: {data.describe()}")


def build_row_frame(
    rows: Sequences, data: Sequences, styles: TokenStyles, id_name: str, numbers: dict[str, Array]
) -> FormattedFrame:
    """Return some `rows` of `data` by id, with the columns in `numbers` and then the items."""
    columns = {name: list(map(format_number, values)) for name, values in numbers.items()}
    if data.kind != "indices":
        columns["sequence"] = render_rows(rows, data, styles)
    id_name = (data.source and data.source.id_column) or id_name
    return _build_markup_frame(columns, list(map(format_id, rows.ids)), id_name)


def _build_markup_frame(
    columns: dict[str, list[str]], labels: list[str], index_name: str
) -> FormattedFrame:
    """The `object` dtype keeps `Markup`, which the `str` dtype can convert to a plain string."""
    return pd.DataFrame(columns, pd.Index(labels, object, name=index_name), dtype=object)


def render_rows(rows: Sequences, data: Sequences, styles: TokenStyles) -> list[str]:
    """Render members or centers of `data` as tokens, text, or sparklines on a common scale."""
    macros, tokens = _get_macros(), rows.tokens
    arrays = [rows.get_row(index) for index in range(len(rows))]
    if tokens is not None and data.kind != "indices" and not is_text_data(data):
        runs = [encode_runs(row, _MAX_RUNS, _MAX_RUNS) for row in arrays]
        return [
            macros.render_tokens(pairs, len(row) - sum(n for _, n in pairs), tokens, styles)
            for row, pairs in zip(arrays, runs, strict=True)
        ]
    is_short = rows.max_length <= _MAX_NUMBERS and rows.channel_count == 1
    if tokens is not None or is_short or not len(rows.values):
        return list(map(macros.render_text, format_rows(rows, data)))
    minimum, span = rows.values.min(axis=0), np.ptp(rows.values, axis=0)
    scaled = [(row - minimum) / np.where(span, span, 1) for row in arrays]
    return [macros.render_series(_build_polylines(r, rows.max_length), len(r)) for r in scaled]


def render_typical_row(profile: ClusterProfile, data: Sequences, styles: TokenStyles) -> str:
    """Render the most typical row if it differs from the center; otherwise nothing."""
    if profile.is_center_observed:
        return ""
    return render_rows(data[[profile.typical_index]], data, styles)[0]


def _build_polylines(row: Array, max_length: int) -> list[str]:
    """Return each channel's SVG points in a box of 100 by 20. `row` is scaled to [0, 1]."""
    positions = np.arange(0, len(row), len(row) // _MAX_SPARKLINE_POINTS + 1)
    xs = 100 * positions / max(max_length - 1, 1)
    return [
        " ".join(f"{x:.1f},{19 - 18 * y:.1f}" for x, y in zip(xs, channel, strict=True))
        for channel in np.atleast_2d(row[positions].T)[:_MAX_SPARKLINE_CHANNELS]
        if len(channel)
    ]


def _format_label(value: Any) -> str:
    """Truncate a token, id or name, and quote it if it is invisible."""
    text = str(value)
    text = text if text.isprintable() and not text.isspace() else repr(text)
    return text if len(text) <= _MAX_CHARACTERS else f"{text[: _MAX_CHARACTERS - 1]}\u2026"


def _render_view(result: Any, view: views.View) -> str:
    return render_template("view.html", view=view, result_type=type(result).__name__)


def _get_macros() -> Any:
    return _get_environment().get_template("macros.html").module


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("seqcluster.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = {"number": format_number, "percent": format_percent, "size": format_size}
    environment.filters.update(filters, label=_format_label, id=format_id)
    return environment
