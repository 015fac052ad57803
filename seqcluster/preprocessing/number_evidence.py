"""Statistics of a table of sampled numeric rows, on which the default distance is based."""

from collections.abc import Iterator

import numpy as np

from seqcluster.common.types import Array
from seqcluster.distances.learning import compute_leading_components

_TRIMMED_FRACTION = 0.04  # of the rows, the farthest from the median

_SIGNIFICANT_Z_SCORE = 3.3  # a false positive rate of about 0.001
_MAX_CORRELATED_COLUMNS = 128
_MAX_NOISE_RATIO = 1.15  # of the standard deviation of correlations to its null value
_MAX_VARIABLE_COUNT = 100  # wider tables are not separate measurements
_MAX_SPREAD_CHANGE = 1 / 3  # between adjacent columns of a series, relative to the mean spread
_MAX_SMOOTH_RATIO = 0.5  # of the squared differences of adjacent values to those of any two

_MIN_UNIT_RATIO = 10  # of the spreads of two columns

_MAX_GROUPS, _LLOYD_ITERATIONS = 8, 4
_MIN_GROUP_SIZE = 5  # rows, or a quarter of them if that is fewer
# Standard deviations between two means. The halves of a normal distribution are 2.7 apart, and
# those of a uniform one 3.5.
_MIN_SEPARATION = 4.5
# The required separation rises to this as within-group pattern exceeds between-group variance.
_MAX_REQUIRED_SEPARATION = 50


def has_serial_dependence(table: Array) -> bool:
    """Return True if the columns are steps of one quantity, so that their order matters."""
    table = _trim_rows(table)
    spreads = table.std(axis=0)
    is_heterogeneous = np.abs(np.diff(spreads)).mean() > _MAX_SPREAD_CHANGE * spreads.mean()
    if is_heterogeneous and len(spreads) < _MAX_VARIABLE_COUNT:
        return False
    return _has_lag_correlation(_normalize_columns(table))


def are_rows_smooth(table: Array) -> bool:
    """Return True if adjacent values of a row differ much less than any two of its values."""
    mean_square = 2 * table.var(axis=1, ddof=1).mean()
    return bool(np.mean(np.diff(table) ** 2) <= _MAX_SMOOTH_RATIO * mean_square)


def are_random_walks(table: Array) -> bool:
    """Return True if the increments are uncorrelated, so that any pattern is spurious."""
    increments = _normalize_columns(np.diff(_trim_rows(table)))
    null_deviation = 1 / np.sqrt(len(increments))
    is_noise = _compute_correlations(increments).std() < _MAX_NOISE_RATIO * null_deviation
    return is_noise and not _has_lag_correlation(increments)


def has_mixed_units(table: Array) -> bool:
    """Return True if one column's spread dominates, even within well-separated groups.

    Groups that are far apart along one column increase its spread too, but not within each group.
    """
    if not _has_dominant_column(table):
        return False
    return all(_has_dominant_column(residuals) for residuals, _ in _bisect_rows(_trim_rows(table)))


def are_separated_by_value(table: Array, channel_count: int) -> bool:
    """Return True if the raw series form separate groups, with only noise left within each."""
    table = _trim_rows(table)
    centered = table - table.mean(axis=0)
    for residuals, separation in _bisect_rows(table):
        # Unlike the variance, the autocovariance at lag 1 excludes white noise.
        within = abs(
            np.einsum("ij,ij", residuals[:, channel_count:], residuals[:, :-channel_count])
        )
        between = np.vdot(centered, centered) - np.vdot(residuals, residuals)
        if separation > _MAX_REQUIRED_SEPARATION * within / (within + between):
            return True
    return False


def _normalize_columns(table: Array) -> Array:
    """Center the columns and scale them to unit norm, so that their products are correlations."""
    centered = table - table.mean(axis=0)
    return centered / np.maximum(np.linalg.norm(centered, axis=0), 1e-300)


def _compute_correlations(normalized: Array) -> Array:
    """Return the correlation of each pair of columns, in a fixed sample of the columns."""
    indices = np.random.default_rng(0).permutation(normalized.shape[1])[:_MAX_CORRELATED_COLUMNS]
    columns = normalized[:, indices]
    return (columns.T @ columns)[np.triu_indices(len(indices), 1)]


def _has_lag_correlation(normalized: Array) -> bool:
    """Return True if nearby columns correlate significantly differently from any two columns."""
    correlations = _compute_correlations(normalized)
    # High and low frequencies can cancel at one lag, but not at both.
    for lag in (1, 2):
        lagged = np.einsum("ij,ij->j", normalized[:, lag:], normalized[:, :-lag])
        standard_error = correlations.std() / np.sqrt(len(lagged))
        if abs(lagged.mean() - correlations.mean()) > _SIGNIFICANT_Z_SCORE * standard_error + 1e-9:
            return True
    return False


def _has_dominant_column(table: Array) -> bool:
    # A column that is mostly one value, such as a rare count, gives no evidence of its unit.
    low, high = np.quantile(table, [0.2, 0.8], axis=0)
    ranges = np.sort((high - low)[high > low])
    return len(ranges) > 1 and ranges[-1] > _MIN_UNIT_RATIO * ranges[(len(ranges) - 1) // 4]


def _trim_rows(table: Array) -> Array:
    """Drop the farthest rows, and rescale the rest to the range of float32."""
    centered = table - np.median(table, axis=0)
    order = np.argsort(np.einsum("ij,ij->i", centered, centered), kind="stable")
    trimmed = centered[np.sort(order[: len(table) - int(_TRIMMED_FRACTION * len(table))])]
    return trimmed / (np.abs(trimmed).max() or 1)


def _bisect_rows(table: Array) -> Iterator[tuple[Array, float]]:
    """Run bisecting k-means, and yield the residuals and separation of each clear partition."""
    centered = (table - table.mean(axis=0)).astype(np.float32)
    _, components = compute_leading_components(centered.dot, centered.T.dot, len(table))
    points = centered @ components
    min_size = min(_MIN_GROUP_SIZE, len(points) // 4)
    labels = np.zeros(len(points), np.int64)
    means = points.mean(axis=0, keepdims=True)
    for k in range(2, _MAX_GROUPS + 1):
        residuals = points - means[labels]
        is_split = labels == np.bincount(labels, (residuals**2).sum(axis=1)).argmax()
        axis = np.linalg.eigh(residuals[is_split].T @ residuals[is_split])[1][:, -1]
        labels[is_split & (residuals @ axis > 0)] = k - 1
        for _ in range(_LLOYD_ITERATIONS):
            means = _build_averaging_matrix(labels, k) @ points
            costs = (means**2).sum(axis=1) - 2 * points @ means.T
            labels = costs.argmin(axis=1)
        separation = _compute_min_separation(costs, labels)
        if separation > _MIN_SEPARATION and np.bincount(labels, minlength=k).min() >= min_size:
            yield table - (_build_averaging_matrix(labels, k) @ table)[labels], separation


def _build_averaging_matrix(labels: Array, k: int) -> Array:
    """Its product with a table is the mean row of each group."""
    is_member = labels == np.arange(k)[:, None]
    return is_member / np.maximum(is_member.sum(axis=1, keepdims=True), 1)


def _compute_min_separation(costs: Array, labels: Array) -> float:
    """Return the smallest distance between two groups, in standard deviations along their axis."""
    # A row's extra cost at another center is proportional to its distance from the boundary.
    margins = costs - costs.min(axis=1, keepdims=True)
    averaging = _build_averaging_matrix(labels, costs.shape[1])
    means = averaging @ margins
    variances = np.maximum(averaging @ margins**2 - means**2, 1e-30)
    separations = (means + means.T) / np.sqrt((variances + variances.T) / 2)
    return float(separations[np.triu_indices(len(separations), 1)].min())
