"""`Summary`: the size, typical row and distinguishing features of each cluster."""

from typing import NamedTuple

import numpy as np

from seqcluster.clustering.data_kind import DataKind, get_column_names, infer_result_kind
from seqcluster.clustering.result import Clustering
from seqcluster.common.types import Array
from seqcluster.data.ragged import compute_item_positions
from seqcluster.data.sampling import (
    compute_weighted_median,
    compute_weighted_quantiles,
    sample_evenly,
)
from seqcluster.data.sequences import Sequences
from seqcluster.distances.embedding import find_most_typical_row
from seqcluster.reporting.summary.attributes import (
    AttributeSummary,
    summarize_attributes,
    summarize_numbers,
)
from seqcluster.reporting.summary.tokens import TokenStatistics, compute_token_statistics

_MAX_SAMPLE_ITEMS = 1_000_000  # statistics of the items of larger data come from a sample
_MIN_SAMPLE_ROWS = 200  # of each cluster


class ChannelStatistics(NamedTuple):
    """Weighted medians, over the series, of the measures of one channel."""

    level: float  # the mean
    amplitude: float  # the maximum minus the minimum
    peak: int  # the zero-based position of the maximum
    peak_quartiles: tuple[int, int]


class ClusterProfile(NamedTuple):
    """The statistics of one cluster."""

    row_count: int
    weight: float
    fraction: float  # of the total weight
    spread: float  # the mean distance to the center
    typical_index: int
    is_center_observed: bool  # False for a center of tokens that differs from the typical row
    outlier_indices: Array  # farthest first
    median_length: float
    tokens: TokenStatistics | None
    channels: list[ChannelStatistics]  # empty unless the rows are series


class Summary(NamedTuple):
    """The statistics of the non-empty clusters."""

    clustering: Clustering
    kind: DataKind
    profiles: list[ClusterProfile]
    attributes: list[AttributeSummary]
    columns: list[AttributeSummary]  # the dimensions of points


def summarize_clusters(clustering: Clustering) -> Summary:
    """Compute the summary. Rows of weight 0 contribute only to `row_count`."""
    data, labels, k = clustering.data, clustering.labels, len(clustering.centers)
    kind = infer_result_kind(clustering)
    members = [np.flatnonzero((labels == cluster) & (data.weights > 0)) for cluster in range(k)]
    sample_size = max(_MAX_SAMPLE_ITEMS * len(data) // (k * data.values.size + 1), _MIN_SAMPLE_ROWS)
    samples = [_sample_rows(data, indices, sample_size) for indices in members]
    has_tokens = kind in ("states", "events")
    tokens = compute_token_statistics(samples, kind == "states") if has_tokens else None
    sizes, row_counts = clustering.sizes, np.bincount(labels)
    profiles = []
    for cluster, indices in enumerate(members):
        indices = indices[np.argsort(clustering.distances[indices], kind="stable")]
        distances, weights = clustering.distances[indices], data.weights[indices]
        if clustering.center_vectors is None:
            nearest, total_weights = clustering.get_members(cluster)
            typical = int(nearest[total_weights > 0][0])
        else:
            typical = find_most_typical_row(data, indices, clustering.distances)
        center = clustering.centers.get_row(cluster)
        profile = ClusterProfile(
            row_count=int(row_counts[cluster]),
            weight=float(sizes[cluster]),
            fraction=float(sizes[cluster] / sizes.sum()),
            spread=float(np.average(distances, weights=weights)),
            typical_index=typical,
            is_center_observed=not has_tokens or np.array_equal(center, data.get_row(typical)),
            outlier_indices=indices[distances > _compute_upper_fence(distances, weights)][::-1],
            median_length=compute_weighted_median(data.lengths[indices], weights),
            tokens=tokens[cluster] if tokens else None,
            channels=_compute_channel_statistics(samples[cluster]) if kind == "series" else [],
        )
        profiles.append(profile)
    cases = data.weights
    if data.has_survey_weights:  # scaled to sum to the effective sample size
        cases = cases * cases.sum() / np.sum(cases**2)
    attributes = summarize_attributes(data.attribute_columns, labels, cases, k)
    columns = _summarize_columns(samples, cases.sum()) if kind == "points" else []
    return Summary(clustering, kind, profiles, attributes, columns)


def _sample_rows(data: Sequences, indices: Array, size: int) -> Sequences:
    selected, weights = sample_evenly(data.weights[indices], size)
    return data.wrap_rows(data.take(indices[selected], weights))


def _summarize_columns(samples: list[Sequences], case_count: float) -> list[AttributeSummary]:
    table = np.concatenate([rows.values.reshape(len(rows), -1) for rows in samples])
    labels = np.repeat(np.arange(len(samples)), [len(rows) for rows in samples])
    weights = np.concatenate([rows.weights for rows in samples])
    weights *= case_count / weights.sum()
    return [
        summarize_numbers(name, column, labels, weights, len(samples))
        for name, column in zip(get_column_names(samples[0]), table.T, strict=True)
    ]


def _compute_upper_fence(distances: Array, weights: Array) -> float:
    """Return Tukey's upper fence: the third quartile plus 1.5 interquartile ranges."""
    lower, upper = compute_weighted_quantiles(distances, weights, [0.25, 0.75])
    # With a range of 0, the next larger distance (such as one more edit) is not yet an outlier.
    width = upper - lower or (distances[distances > upper] - upper).min(initial=1.0)
    return float(upper + 1.5 * width)


def _compute_channel_statistics(series: Sequences) -> list[ChannelStatistics]:
    """Return the statistics of each channel; an empty list if every series is empty."""
    non_empty = series.lengths > 0
    if not non_empty.any():
        return []
    starts = series.offsets[:-1][non_empty]
    lengths, weights = series.lengths[non_empty], series.weights[non_empty]
    positions = compute_item_positions(series.offsets)
    statistics = []
    for values in series.values.reshape(-1, series.channel_count).T:
        maxima = np.maximum.reduceat(values, starts)
        is_peak = values == np.repeat(maxima, lengths)
        peaks = np.minimum.reduceat(np.where(is_peak, positions, series.max_length), starts)
        lower, peak, upper = compute_weighted_quantiles(peaks, weights, [0.25, 0.5, 0.75]).tolist()
        level = compute_weighted_median(np.add.reduceat(values, starts) / lengths, weights)
        amplitude = compute_weighted_median(maxima - np.minimum.reduceat(values, starts), weights)
        statistics.append(ChannelStatistics(level, amplitude, peak, (lower, upper)))
    return statistics
