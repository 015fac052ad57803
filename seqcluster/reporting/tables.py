"""A `Summary` as tables: the DataFrame of `summary()`, and the report's cluster comparison."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.clustering.result import Clustering
from seqcluster.common.formatting import format_number, format_percent
from seqcluster.reporting.descriptions import (
    describe_contrasts,
    format_channel,
    format_statistic,
    get_channel_names,
    has_variable_length,
)
from seqcluster.reporting.rows import format_rows
from seqcluster.reporting.summary.attributes import AttributeSummary
from seqcluster.reporting.summary.clusters import ClusterProfile, Summary, summarize_clusters

type FormattedFrame = pd.DataFrame
"""A frame of strings for display. Its index is shown as the first column."""

_MAX_TOKENS, _MAX_COLUMNS = 20, 30
_MAX_ATTRIBUTE_ROWS = 30
_MAX_INSIGNIFICANT_CATEGORIES = 4  # with more, an attribute is listed only if it is significant
_MAX_CATEGORIES = 12  # with more, only the significant categories are listed


class SignificantCell(str):
    """A formatted statistic that differs significantly from that of the other clusters."""

    is_significant = True


def build_size_frame(profiles: list[ClusterProfile]) -> pd.DataFrame:
    """Return the first columns of `summary()`, indexed by cluster number."""
    records = [
        (p.row_count, int(p.weight) if p.weight.is_integer() else p.weight, p.fraction, p.spread)
        for p in profiles
    ]
    return pd.DataFrame(records, columns=["rows", "size", "share", "spread"])


def build_summary_frame(clustering: Clustering) -> pd.DataFrame:
    """Return one record for each non-empty cluster, with rows referred to by id."""
    summary, data = summarize_clusters(clustering), clustering.data
    ids, times = data.ids, data.metadata.times or range(1, data.max_length + 1)
    if summary.kind == "distances":
        centers = [ids[index] for index in clustering.centers.values]
    else:
        centers = format_rows(clustering.centers, data)
    records = []
    for cluster, profile in enumerate(summary.profiles):
        record: dict[str, Any] = {
            "center": centers[cluster],
            "typical": ids[profile.typical_index],
            "outliers": [ids[index] for index in profile.outlier_indices],
        }
        if summary.kind in ("states", "events", "series"):
            record["length"] = profile.median_length
        for index, name in enumerate(get_channel_names(data) if summary.kind == "series" else ()):
            suffix = f" {name}" if data.channel_count > 1 else ""
            channel = profile.channels[index] if profile.channels else None
            record[f"level{suffix}"] = channel and channel.level
            record[f"amplitude{suffix}"] = channel and channel.amplitude
            record[f"peak{suffix}"] = channel and times[channel.peak]
        if profile.tokens:
            record["time"] = profile.tokens.mean_counts
            for name, patterns in profile.tokens.patterns.items():
                record[name] = [p.tokens if name == "steps" else p.tokens[0] for p in patterns]
        for name, attributes in ("columns", summary.columns), ("attributes", summary.attributes):
            if attributes:
                record[name] = describe_contrasts(attributes, cluster)
        records.append(record)
    names = (clustering.names or range(clustering.k))[: len(records)]
    frame = build_size_frame(summary.profiles).join(pd.DataFrame(records))
    return frame.set_axis(pd.Index(names, name="cluster"))


def build_cluster_comparison(summary: Summary, max_clusters: int) -> dict[str, FormattedFrame]:
    """Return a frame for each section title, with a column for each cluster, then all rows."""
    data = summary.clustering.data
    durations = [attribute for attribute in summary.attributes if attribute.scale == "seconds"]
    attributes = [attribute for attribute in summary.attributes if attribute.scale != "seconds"]
    sections = {"Size": [*_tabulate_sizes(summary), *_tabulate_attributes(durations)]}
    if summary.kind == "states":
        sections["Mean time in each state, in positions"] = [*_tabulate_tokens(summary)]
    elif summary.kind == "events":
        title = "Share of rows with each token (and its mean count)"
        sections[title] = [*_tabulate_tokens(summary)]
    elif summary.kind == "series":
        for index, name in enumerate(get_channel_names(data)):
            sections[f"Medians of {name}"] = [*_tabulate_channel(summary, index)]
    sections["Columns"] = [*_tabulate_attributes(summary.columns[:_MAX_COLUMNS])]
    sections["Attributes"] = [*_tabulate_attributes(attributes)]

    # Column 0 holds the labels. The `object` dtype keeps the type of each `SignificantCell`.
    columns = [*range(min(len(summary.profiles), max_clusters)), -1]
    return {
        title: pd.DataFrame(rows, dtype=object).set_index(0).iloc[:, columns]
        for title, rows in sections.items()
        if rows
    }


def _tabulate_sizes(summary: Summary) -> Iterator[Sequence[str]]:
    data, profiles = summary.clustering.data, summary.profiles
    yield ["rows", *map(format_number, [*(p.row_count for p in profiles), len(data)])]
    if (data.weights != 1).any():
        yield ["weight", *map(format_number, [*(p.weight for p in profiles), data.weights.sum()])]
    yield ["share", *(format_percent(p.fraction) for p in profiles), "100%"]
    if has_variable_length(data):
        yield ["median length", *(format_number(p.median_length) for p in profiles), ""]


def _tabulate_tokens(summary: Summary) -> Iterator[Sequence[str]]:
    statistics = [profile.tokens for profile in summary.profiles if profile.tokens]
    fractions = [profile.fraction for profile in summary.profiles]
    totals: Counter[Any] = Counter()
    for fraction, cluster in zip(fractions, statistics, strict=True):
        totals.update({token: fraction * mean for token, mean in cluster.mean_counts.items()})
    frequent = dict(totals.most_common(_MAX_TOKENS))
    for token in filter(frequent.__contains__, summary.clustering.data.states or ()):
        values = [(c.prevalence.get(token, 0), c.mean_counts.get(token, 0)) for c in statistics]
        values.append(np.dot(fractions, values))
        template = "{1:.1f}" if summary.kind == "states" else "{0} ({1:.1f})"
        yield [str(token), *(template.format(format_percent(p), n) for p, n in values)]


def _tabulate_channel(summary: Summary, index: int) -> Iterator[Sequence[str]]:
    columns = [
        format_channel(summary.clustering.data, p.channels[index]) if p.channels else ("-",) * 3
        for p in summary.profiles
    ]
    return zip(("level", "amplitude", "peak at"), *columns, ("",) * 3, strict=True)


def _tabulate_attributes(attributes: list[AttributeSummary]) -> Iterator[Sequence[str]]:
    """Yield a row for each median or category, with the significant cells marked."""
    for attribute in attributes:
        name, _, categories, table, _ = attribute
        contrasts = {column: c for column, c in enumerate(attribute.contrasts) if c}
        if not contrasts and len(categories) > _MAX_INSIGNIFICANT_CATEGORIES:
            continue
        entries = [(f"{name}, median", 0, list(contrasts))]
        if len(categories) == 2:  # the first fraction is the complement of the second
            entries = [(f"{name} = {categories[1]}", 1, list(contrasts))]
        elif categories:
            entries = []
            for index in np.flatnonzero(table[:, -1]).tolist():
                marked = [i for i, c in contrasts.items() if categories[index] in c.categories]
                if marked or len(categories) <= _MAX_CATEGORIES:
                    entries.append((f"{name} = {categories[index]}", index, marked))
        for label, index, marked in entries[:_MAX_ATTRIBUTE_ROWS]:
            cells = [format_statistic(attribute, value) for value in table[index]]
            yield [label, *(SignificantCell(c) if i in marked else c for i, c in enumerate(cells))]
