"""Statistics of a sample of token rows, on which the default distance is based."""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray, compute_item_positions, compute_offsets
from seqcluster.distances.damerau import DamerauLevenshtein

_MIN_QUERY_ROWS, _QUERY_FRACTION = 32, 0.04  # of the sampled rows
_ALIGNED_PREFIX_LENGTH = 64  # the prefixes of variants are variants too
_MAX_MEASURED_LENGTH = 256


def compute_alignment_gain(sample: RaggedArray) -> tuple[float, float]:
    """Return the fraction of edits that position saves, and the edits per token.

    Both compare half rows with their nearest neighbors. Among variants, or on a shared time axis,
    a first half is nearer to other first halves than to second halves.
    """
    lengths = np.minimum(sample.lengths, _ALIGNED_PREFIX_LENGTH) // 2
    first, second = _slice_items(sample, 0, lengths), _slice_items(sample, lengths, lengths)
    queries = _select_queries(len(sample))

    def sum_nearest(halves: RaggedArray, others: RaggedArray) -> float:
        edits = DamerauLevenshtein().between(halves.take(queries), others).astype(np.float64)
        edits[np.arange(len(queries)), queries] = np.inf
        return float(edits.min(axis=1).sum())

    aligned = sum_nearest(first, first) + sum_nearest(second, second)
    crossed = sum_nearest(first, second) + sum_nearest(second, first)
    return 1 - aligned / max(crossed, 1), aligned / max(2 * lengths[queries].sum(), 1)


def compute_length_r2(sample: RaggedArray) -> float:
    """Return the fraction of the variance of edit distances that the longer length explains."""
    rows = sample.take(_select_queries(len(sample)))
    # All rows are truncated by one factor, which keeps their lengths in proportion.
    factor = min(_MAX_MEASURED_LENGTH / max(rows.max_length, 1), 1)
    rows = _slice_items(rows, 0, np.ceil(rows.lengths * factor).astype(np.int64))
    pairs = np.triu_indices(len(rows), 1)
    edits = DamerauLevenshtein().between(rows, rows)[pairs]
    longer = np.maximum.outer(rows.lengths, rows.lengths)[pairs]
    if not np.ptp(longer) or not np.ptp(edits):
        return 0.0
    return float(np.corrcoef(edits, longer)[0, 1] ** 2)


def has_position_dependence(sample: RaggedArray) -> bool:
    """Return True if the chi-squared of token by position is twice its degrees of freedom."""
    positions, width = compute_item_positions(sample.offsets), sample.max_length
    _, tokens = np.unique(sample.values, return_inverse=True)
    cells, counts = np.unique(tokens * width + positions, return_counts=True)
    by_token, by_position = np.bincount(tokens), np.bincount(positions)
    expected = by_token[cells // width] * by_position[cells % width] / len(tokens)
    chi_squared = (counts**2 / expected).sum() - len(tokens)
    return bool(chi_squared > 2 * (len(by_token) - 1) * (len(by_position) - 1))


def is_binary_noise(sample: RaggedArray) -> bool:
    """Return True for two tokens whose counts and switches per row have binomial variance."""
    if np.count_nonzero(np.bincount(sample.values)) != 2:
        return False
    row_indices = np.repeat(np.arange(len(sample)), sample.lengths)
    for events in (sample.values == sample.values[0], sample.values != np.roll(sample.values, 1)):
        expected = events.mean() * sample.lengths
        squares = (np.bincount(row_indices, events, len(sample)) - expected) ** 2
        if squares.sum() > 2 * (1 - events.mean()) * expected.sum():
            return False
    return True


def _select_queries(row_count: int) -> Array:
    """Return evenly spaced indices into a sample that is sorted by length, without the extremes."""
    count = max(_MIN_QUERY_ROWS, int(_QUERY_FRACTION * row_count))
    return np.unique(((np.arange(count) + 0.5) * row_count / count).astype(np.int64))


def _slice_items(rows: RaggedArray, starts: int | Array, lengths: Array) -> RaggedArray:
    offsets = compute_offsets(lengths)
    row_starts: Array = np.repeat(rows.offsets[:-1] + starts, lengths)
    return rows.replace_rows(rows.values[row_starts + compute_item_positions(offsets)], offsets)
