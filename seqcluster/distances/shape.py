"""`Shape`: series compared by the responses of random convolution filters."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array, Data
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.scaling import Scaling
from seqcluster.distances.base import validate_rows
from seqcluster.distances.features import FeatureDistance
from seqcluster.distances.kernels.convolution import (
    TAP_COUNT,
    Filters,
    compute_responses,
    pool_responses,
)
from seqcluster.distances.learning import (
    compute_leading_components,
    draw_training_sample,
    map_row_chunks,
    validate_fitted_array,
    validate_fitted_tuple,
)

_SAMPLE_ROWS = 1000
_SECONDS_PER_VALUE = 6e-8

_FILTER_GROUPS, _FILTERS_PER_GROUP, _THRESHOLDS_PER_FILTER = 36, 4, 3
_MAX_FILTER_CHANNELS = 3
_CALIBRATION_ROWS, _RESPONSES_PER_ROW = 64, 4
_THRESHOLD_OFFSET = 1e-4  # above a response, so that rounding does not decide on flat segments

_TIMING_WEIGHT = 1 / 3  # of when a pattern occurs, relative to how often it does
_MIN_ROWS_FOR_WEIGHTING = 10  # fewer rows give no estimate of feature importance
_UNWEIGHTED_SCALE = 5  # dissimilar rows then have a distance of about 1
_DEVIATION_POWER = 1 / 3  # 1 would keep the scale of the components, and 0 would whiten them
_MIN_NEIGHBORS, _NEIGHBOR_FRACTION, _NEIGHBOR_QUERIES = 4, 0.04, 128
_MIN_NEIGHBOR_CORRELATION = 0.05
_RMS_NORM = 2  # of the vectors, before they are compressed to norms below 1

_AMPLITUDE_OFFSET = 0.01  # keeps the logarithm finite for a constant series
_MIN_GROUP_MARGIN = 0.2  # an empty interval of this width separates two groups
_MIN_GROUP_SIZE, _MIN_GROUP_FRACTION = 5, 0.1
_MIN_COVERAGE = 0.95  # the fraction of the rows that must belong to a group
_MIN_SEPARATION = 8.0  # between the means of adjacent groups, in pooled standard deviations
_LEVEL_GROUP_SPACING = 2


class _LevelGroups(NamedTuple):
    """Groups of rows that are separated in one column of `_compute_levels`."""

    column: int
    means: Array  # of the groups, in ascending order


class _ShapeModel(NamedTuple):
    """The fitted parameters, which are stored in this order."""

    centers: Array  # of each channel
    scales: Array
    filters: Filters
    thresholds: Array
    means: Array  # of each feature
    projection: Array  # by component and feature
    level_groups: _LevelGroups | None


@dataclass(frozen=True)
class Shape(FeatureDistance, verified=True):
    """Compare series by the patterns that they contain, at any length and with any channels.

    As in MiniRocket, each series is convolved with small random filters of many dilations. A
    feature is how often, or how early, a filter's response exceeds a threshold. The features are
    reduced to 20 components, each weighted by its correlation between neighboring rows. If the
    series form clearly separated groups by level or by amplitude, one more component encodes the
    group. A cluster is represented by its most typical row.

    Parameters
    ----------
    level : bool, default True
        Whether some of the filters respond to the level and the amplitude of a series. The others
        are applied to the z-normalized series.

    Notes
    -----
    The thresholds and components are fitted to a sample of the clustered rows, and the filters are
    the same for every seed. The distance of a result is already fitted, and is not refitted.

    Examples
    --------
    >>> import seqcluster as sc
    >>> rows = [[0, 1] * 10, [1, 0] * 15, [0, 0, 0, 1, 1, 1] * 4, [1, 1, 1, 0, 0, 0] * 5]
    >>> sc.k_means(2, rows, sc.Shape(), seed=0).labels.tolist()
    [0, 0, 1, 1]
    """

    level: bool = True
    learned: _ShapeModel | None = field(default=None, repr=False, compare=False)

    name = "shape"
    references = (
        "A. Dempster, D. F. Schmidt and G. I. Webb (2021). MiniRocket: a very fast (almost) "
        "deterministic transform for time series classification. Proceedings of the 27th ACM "
        "SIGKDD Conference on Knowledge Discovery and Data Mining, 248-257.",
        "J. Marco-Blanco and R. Cuevas (2024). Time series clustering with random convolutional "
        "kernels. Data Mining and Knowledge Discovery 38, 1862-1888.",
    )
    reads = "numbers"
    allows_empty = False

    @property
    def ignores(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("length",) if self.level else ("length", "level")

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", bool(self.level))
        if self.learned is not None:
            object.__setattr__(self, "learned", _validate_model(self.learned))

    def check(self, rows: RaggedArray) -> None:
        super().check(rows)
        if self.learned is not None and rows.channel_count != len(self.learned.centers):
            raise ValueError(
                f"this Shape was fitted to {len(self.learned.centers)} channels, and the rows "
                f"have {rows.channel_count}. Pass a new Shape()."
            )

    def fit(self, rows: Data) -> Shape:
        if self.learned is not None:
            return self
        sample = draw_training_sample(validate_rows(self, rows), _SAMPLE_ROWS)
        rng = np.random.default_rng(0)
        # The calibration rows are drawn in proportion to their weights, so they need none.
        strata = (np.arange(_CALIBRATION_ROWS) + rng.random(_CALIBRATION_ROWS)) / _CALIBRATION_ROWS
        calibration = sample.take(np.searchsorted(np.cumsum(sample.weights)[:-1], strata))
        scaling = _fit_robust_scaling(calibration)
        filters = _draw_filters(calibration, self.level, rng)
        inputs = _build_inputs(calibration, *scaling)
        thresholds = _fit_thresholds(inputs, calibration.offsets, filters, rng)

        def compute_features(chunk: RaggedArray) -> Array:
            inputs = _build_inputs(chunk, *scaling)
            return pool_responses(inputs, chunk.offsets, filters, thresholds)

        features = map_row_chunks(compute_features, sample, _SECONDS_PER_VALUE)
        means = sample.weights @ features
        projection = _fit_projection(features - means.astype(np.float32), sample.weights)
        groups = _find_level_groups(_compute_levels(sample, *scaling)) if self.level else None
        model = _ShapeModel(*scaling, filters, thresholds, means, projection.T, groups)
        return replace(self, learned=model)

    def vectors(self, rows: RaggedArray) -> Array:
        self.check(rows)
        model = self.fit(rows).learned
        assert model is not None

        def transform_chunk(chunk: RaggedArray) -> Array:
            inputs = _build_inputs(chunk, model.centers, model.scales)
            features = pool_responses(inputs, chunk.offsets, model.filters, model.thresholds)
            # Unlike `@`, einsum rounds a row's sums in the same way at any row index.
            vectors = np.einsum("if,cf->ic", features - model.means, model.projection)
            vectors = vectors.astype(np.float64)
            # Compressing large norms prevents a few outliers from forming their own cluster.
            vectors /= np.sqrt(1 + (vectors**2).sum(axis=1, keepdims=True))
            if model.level_groups is None:
                return vectors
            # The other features would outweigh even a clear separation in level or amplitude.
            column, group_means = model.level_groups
            levels = _compute_levels(chunk, model.centers, model.scales)[:, column]
            group_indices = np.interp(levels, group_means, np.arange(len(group_means)))
            return np.column_stack([vectors, _LEVEL_GROUP_SPACING * group_indices])

        return map_row_chunks(transform_chunk, rows, _SECONDS_PER_VALUE)


def _fit_robust_scaling(rows: RaggedArray) -> tuple[Array, Array]:
    """Return each channel's median over rows of the mean, and of the mean absolute deviation."""
    values = rows.values.reshape(-1, rows.channel_count)
    starts = rows.offsets[:-1]
    centers = np.median(np.add.reduceat(values, starts) / rows.lengths[:, None], axis=0)
    deviations = np.add.reduceat(np.abs(values - centers), starts) / rows.lengths[:, None]
    scales = np.median(deviations, axis=0)
    return centers, np.where(scales > 0, scales, 1.0)


def _scale_channels(rows: RaggedArray, centers: Array, scales: Array) -> Array:
    """Return the scaled values, with one column for each channel."""
    values = rows.values.reshape(-1, rows.channel_count)
    return np.clip(values - centers, -1e30 * scales, 1e30 * scales) / scales


def _compute_levels(rows: RaggedArray, centers: Array, scales: Array) -> Array:
    """Return each row's channel means, followed by the logarithms of its standard deviations."""
    channels = _scale_channels(rows, centers, scales).T
    means = np.add.reduceat(channels, rows.offsets[:-1], axis=1) / rows.lengths
    mean_squares = np.add.reduceat(channels**2, rows.offsets[:-1], axis=1) / rows.lengths
    amplitudes = np.sqrt(np.maximum(mean_squares - means**2, 0))
    return np.concatenate([means, np.log(amplitudes + _AMPLITUDE_OFFSET)]).T


def _find_level_groups(features: Array) -> _LevelGroups | None:
    """Return the groups of the column with the greatest separation, if any column has groups."""
    best_groups, best_separation = None, _MIN_SEPARATION
    min_size = max(_MIN_GROUP_SIZE, _MIN_GROUP_FRACTION * len(features))
    for column, values in enumerate(np.sort(features.T)):
        runs = np.split(values, np.flatnonzero(np.diff(values) > _MIN_GROUP_MARGIN) + 1)
        groups = [run for run in runs if len(run) >= min_size]
        if len(groups) < 2 or sum(map(len, groups)) < _MIN_COVERAGE * len(values):
            continue
        means = np.array([group.mean() for group in groups])
        variances = np.array([group.var() for group in groups])
        deviations = np.sqrt((variances[1:] + variances[:-1]) / 2)
        separation = (np.diff(means) / np.maximum(deviations, 1e-9)).min()
        if separation > best_separation:
            best_groups, best_separation = _LevelGroups(column, means), separation
    return best_groups


def _build_inputs(rows: RaggedArray, centers: Array, scales: Array) -> Array:
    """Return the filter inputs: each channel z-normalized by row, then each channel only scaled.

    The scaled channels are normalized jointly, since their relative levels are part of the shape.
    """
    scaled = _scale_channels(rows, centers, scales)
    normalized = Scaling().apply(scaled.reshape(-1), rows.offsets * rows.channel_count)
    inputs = np.empty((2, rows.channel_count, len(scaled)), np.float32)
    inputs[0] = normalized.reshape(scaled.shape).T
    inputs[1] = scaled.T
    return inputs.reshape(2 * rows.channel_count, len(scaled))


def _draw_filters(rows: RaggedArray, level: bool, rng: np.random.Generator) -> Filters:
    channels, max_channels = rows.channel_count, min(rows.channel_count, _MAX_FILTER_CHANNELS)
    max_dilation = max((np.median(rows.lengths) - 1) / (TAP_COUNT - 1), 1)  # spans the median row
    groups = _FILTER_GROUPS * max_channels
    dilations = np.geomspace(1, max_dilation + 1, groups, endpoint=False).astype(np.int64)
    channel_weights = np.zeros((groups, 2, channels), np.float32)
    # With this baseline, a constant series gives no response.
    baseline_weights = np.full(groups, 3 / TAP_COUNT, np.float32)
    # Each channel has its own level, so with several channels more groups respond to levels.
    period = 9 if channels == 1 else 3
    for group in range(groups):
        uses_level = level and group % period == period // 3
        uses_amplitude = level and group % period == 2 * period // 3
        selected = rng.permutation(channels)[: rng.integers(max_channels) + 1]
        source = 1 if uses_level or uses_amplitude else 0
        channel_weights[group, source, selected] = rng.choice([-1, 1], len(selected))
        if uses_level:
            baseline_weights[group] = 0
    taps = np.argsort(rng.random((groups, _FILTERS_PER_GROUP, TAP_COUNT)))[:, :, :3].copy()
    return Filters(channel_weights.reshape(groups, -1), dilations, baseline_weights, taps)


def _fit_thresholds(
    inputs: Array, offsets: Array, filters: Filters, rng: np.random.Generator
) -> Array:
    """Return evenly spaced quantiles of each filter's responses."""
    positions = rng.random((_CALIBRATION_ROWS, _RESPONSES_PER_ROW))
    responses = compute_responses(inputs, offsets, filters, positions)
    responses = np.sort(responses.reshape(*responses.shape[:2], -1))
    strata = np.arange(_THRESHOLDS_PER_FILTER) + rng.random((*responses.shape[:2], 1))
    ranks = (strata / _THRESHOLDS_PER_FILTER * responses.shape[2]).astype(np.int64)
    return np.take_along_axis(responses, ranks, axis=2) + np.float32(_THRESHOLD_OFFSET)


def _fit_projection(features: Array, weights: Array) -> Array:
    """Return the matrix that maps centered features to vectors."""
    weighted = features * np.sqrt(weights, dtype=np.float32)[:, None]
    scales: Array = np.ones(features.shape[1], np.float32)
    scales[1::2] = _TIMING_WEIGHT
    if len(features) >= _MIN_ROWS_FOR_WEIGHTING:
        scales /= np.maximum(np.sqrt(np.einsum("if,if->f", weighted, weighted)), 1e-3)
    weighted *= scales
    deviations, components = compute_leading_components(weighted.dot, weighted.T.dot, len(weighted))
    projection: Array = components * scales[:, None]
    if len(features) < _MIN_ROWS_FOR_WEIGHTING:
        return projection / np.sqrt(len(projection)) * _UNWEIGHTED_SCALE

    # The largest components are often only phase shifts and noise, so they are partly whitened.
    # The directions that separate groups are those along which neighbors are correlated.
    deviations = deviations[: len(features) // 2]
    projection = projection[:, : len(deviations)] / deviations
    whitened = features @ projection.astype(np.float32)
    directions = _compute_neighbor_directions(whitened, deviations, weights)
    mixing = deviations[:, None] ** _DEVIATION_POWER * directions
    rms_norm = np.sqrt(weights @ ((whitened @ mixing) ** 2).sum(axis=1))
    return projection @ mixing * _RMS_NORM / max(rms_norm, 1e-30)


def _compute_neighbor_directions(whitened: Array, deviations: Array, weights: Array) -> Array:
    """Return orthogonal columns, each scaled by the correlation between neighbors along it."""
    unit_vectors = whitened * np.sqrt(deviations, dtype=np.float32)
    unit_vectors /= np.maximum(np.linalg.norm(unit_vectors, axis=1, keepdims=True), 1e-30)
    queries = np.arange(0, len(whitened), -(-len(whitened) // _NEIGHBOR_QUERIES))
    dissimilarities = -unit_vectors[queries] @ unit_vectors.T
    dissimilarities[np.arange(len(queries)), queries] = np.inf
    count = max(_MIN_NEIGHBORS, int(_NEIGHBOR_FRACTION * len(whitened)))
    neighbors = np.argpartition(dissimilarities, count, axis=1)[:, :count]
    factors = np.sqrt(weights[queries] / weights[queries].sum() / count)
    differences = (whitened[queries, None] - whitened[neighbors]) * factors[:, None, None]
    differences = differences.reshape(-1, whitened.shape[1])
    semivariances, directions = np.linalg.eigh(differences.T @ differences / 2)
    return directions * np.maximum(1 - semivariances, _MIN_NEIGHBOR_CORRELATION)


def _validate_model(learned: Any) -> _ShapeModel:
    validate = validate_fitted_array
    model = _ShapeModel(*validate_fitted_tuple("learned", learned, len(_ShapeModel._fields)))
    centers = validate("centers", model.centers, np.float64, (None,))
    scales = validate("scales", model.scales, np.float64, centers.shape, above=0)
    thresholds = validate("thresholds", model.thresholds, np.float32, (None, None, None))
    groups, group_size, _ = thresholds.shape
    weights, dilations, baseline_weights, taps = validate_fitted_tuple("filters", model.filters, 4)
    filters = Filters(
        validate("channel_weights", weights, np.float32, (groups, 2 * len(centers))),
        validate("dilations", dilations, np.int64, (groups,), above=0),
        validate("baseline_weights", baseline_weights, np.float32, (groups,)),
        validate("taps", taps, np.int64, (groups, group_size, 3), above=-1, below=TAP_COUNT),
    )
    means = validate("means", model.means, np.float32, (2 * thresholds.size,))
    projection = validate("projection", model.projection, np.float32, (None, len(means)))
    level_groups = None
    if model.level_groups is not None:
        column, group_means = validate_fitted_tuple("level_groups", model.level_groups, 2)
        level_groups = _LevelGroups(
            int(validate("level_groups.column", column, np.int64, (), -1, 2 * len(centers))),
            validate("level_groups.means", group_means, np.float64, (None,)),
        )
    return _ShapeModel(centers, scales, filters, thresholds, means, projection, level_groups)
