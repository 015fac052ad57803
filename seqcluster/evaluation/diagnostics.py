"""Detection of clusters that only sort the rows by length or by level, which is rarely intended."""

import numpy as np

from seqcluster.clustering.result import Clustering
from seqcluster.clustering.sample import draw_weighted_sample
from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.damerau import DamerauLevenshtein
from seqcluster.distances.rescaled import Resampled, compute_median_length
from seqcluster.preprocessing.default_distance import MIN_SERIES_LENGTH

_MIN_EXPLAINED_FRACTION = 0.6
_MAX_COMPARED_CENTERS = 10
_MIN_LENGTH_RATIO = 1.5  # rows of 30 and of 33 may be sorted by length, but not because of it
_MIN_ROWS = 10  # fewer rows can be sorted by any feature at random
_SAMPLE_SIZE, _MAX_RESAMPLED_LENGTH = 2000, 200


def diagnose_clusters(clustering: Clustering) -> str | None:
    """Return a sentence, with a distance to try, if length or level explains the clusters."""
    data = clustering.data
    if data.kind == "indices" or np.count_nonzero(data.weights) < _MIN_ROWS:
        return None
    indices, weights = draw_weighted_sample(data.weights, _SAMPLE_SIZE, np.random.default_rng(0))
    rows, labels = data.take(indices, weights), clustering.labels[indices]
    return _check_length(rows, labels, clustering) or _check_level(rows, labels, clustering)


def _check_length(rows: RaggedArray, labels: Array, clustering: Clustering) -> str | None:
    # On a log scale, neither the few longest rows nor the many short ones dominate.
    between, total = decompose_variance(np.log1p(rows.lengths), labels, rows.weights)
    if between <= _MIN_EXPLAINED_FRACTION * total or not np.ptp(rows.lengths):
        return None
    clusters = (rows.take(np.flatnonzero(labels == label)) for label in np.unique(labels))
    medians = list(map(compute_median_length, clusters))
    if max(medians) < _MIN_LENGTH_RATIO * min(medians):
        return None
    lengths = f"their median lengths run from {min(medians):,} to {max(medians):,}"
    if "length" in clustering.distance.ignores:
        return (
            f"These clusters also differ in length: {lengths}. The distance does not measure "
            "length, so the short and the long rows differ in other ways too."
        )
    if rows.tokens is not None and not _are_edits_due_to_length(clustering.centers):
        return None
    alternative = "shape" if rows.tokens is None else "ngrams"
    return (
        f"These clusters mostly sort the rows by length: {lengths}. "
        f'The distance "{alternative}" compares rows whatever their lengths.'
    )


def _are_edits_due_to_length(centers: RaggedArray) -> bool:
    """Return True if length differences account for over half of the edits between the centers."""
    centers = centers.slice_rows(0, _MAX_COMPARED_CENTERS)
    differences = np.abs(centers.lengths[:, None] - centers.lengths)
    return bool(2 * differences.sum() > DamerauLevenshtein().between(centers, centers).sum())


def _check_level(rows: RaggedArray, labels: Array, clustering: Clustering) -> str | None:
    if rows.tokens is not None or not rows.lengths.all() or "level" in clustering.distance.ignores:
        return None
    length = min(compute_median_length(rows), _MAX_RESAMPLED_LENGTH)
    if length < MIN_SERIES_LENGTH:
        return None
    table = Resampled(length).vectors(rows)
    series = table.reshape(len(rows), length, rows.channel_count)
    between, total = decompose_variance(series.mean(axis=1), labels, rows.weights)
    # The clusters must separate the levels, and differ little in mean series and in amplitude.
    between_series, _ = decompose_variance(table, labels, rows.weights)
    between_amplitudes, _ = decompose_variance(series.std(axis=1), labels, rows.weights)
    reference = max(total, between_series / length, between + between_amplitudes)
    if between <= _MIN_EXPLAINED_FRACTION * reference:
        return None
    return (
        f"These clusters mostly sort the rows by level: they account for {between / total:.0%} of "
        'the variance of the rows\' means. The distance "shape:level=false" ignores level.'
    )


def decompose_variance(values: Array, labels: Array, weights: Array) -> tuple[float, float]:
    """Return the weighted between-cluster variance and the total, each summed over the columns."""
    fractions = weights / weights.sum()
    centered = (values - values[0]).reshape(len(values), -1)
    centered = centered - fractions @ centered
    sums = np.zeros((labels.max() + 1, centered.shape[1]))
    np.add.at(sums, labels, centered * fractions[:, None])
    sizes = np.bincount(labels, fractions)
    between = ((sums[sizes > 0] ** 2).sum(axis=1) / sizes[sizes > 0]).sum()
    return float(between), float(fractions @ (centered**2).sum(axis=1))
