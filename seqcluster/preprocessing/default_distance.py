"""The distance that is used when none is named. It depends on neither k nor a seed."""

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance
from seqcluster.distances.damerau import DamerauLevenshtein
from seqcluster.distances.dtw import DTW
from seqcluster.distances.euclidean import Euclidean
from seqcluster.distances.learning import draw_training_sample
from seqcluster.distances.ngrams import NGrams
from seqcluster.distances.rescaled import Resampled, Standardized, compute_median_length
from seqcluster.distances.shape import Shape
from seqcluster.preprocessing import number_evidence, token_evidence
from seqcluster.preprocessing.alignment import are_measurement_names

MIN_SERIES_LENGTH = 12
"""Shorter numeric rows have no usable shape."""

# With fewer distinct rows the statistics are unreliable. Long rows give more evidence each.
_MIN_ROWS = 20
_MIN_LONG_ROWS, _LONG_ROW_VALUES = 12, 40
_TOKEN_SAMPLE_SIZE, _NUMBER_SAMPLE_SIZE = 2000, 400
_MIN_COMMON_LENGTH_FRACTION = 0.95

_MAX_LENGTH_R2 = 0.5
_MIN_ALIGNMENT_GAIN = 0.15  # unrelated rows gain 0, with a standard deviation of about 0.05
_VARIANT_ALIGNMENT_GAIN = 0.75
_NEAR_DUPLICATE_EDIT_RATE = 0.1


def choose_default_distance(rows: Sequences) -> tuple[Distance, str]:
    """Return the distance, and one sentence that gives the reason."""
    if not rows.weights.any():
        distance, reason = _get_basic_distance(rows), "there are no rows to learn from"
    elif rows.tokens is not None:
        distance, reason = _choose_token_distance(rows)
    else:
        distance, reason = _choose_numeric_distance(rows)
    return distance, f"{type(distance).__name__} was chosen as the distance because {reason}."


def _get_basic_distance(rows: RaggedArray) -> Distance:
    """Return the distance for this kind of rows that learns nothing from them."""
    if rows.tokens is not None:
        return DamerauLevenshtein()
    return Euclidean() if rows.kind == "points" else DTW()


def are_points(rows: Sequences) -> bool:
    """Return True if the numbers of a row are separate measurements, and not steps of a series.

    The default distance, `compare`, the summary and the plots all use this test.
    """

    def classify_rows() -> bool:
        sample, table = _sample_numeric_rows(rows)
        if rows.channel_count > 1 or not _has_common_length(sample):
            return False
        if table.shape[1] < MIN_SERIES_LENGTH:
            return True
        if _is_too_small(sample):
            return not number_evidence.are_rows_smooth(table)
        has_variable_names = are_measurement_names(rows.metadata.times or ())
        return has_variable_names or not number_evidence.has_serial_dependence(table)

    return bool(len(rows) and rows.lengths.all()) and rows.get_cached("are points", classify_rows)


def _choose_token_distance(rows: Sequences) -> tuple[Distance, str]:
    sample = draw_training_sample(rows, _TOKEN_SAMPLE_SIZE)
    if _is_too_small(sample):
        return DamerauLevenshtein(), "the rows are tokens, and too few differ to learn from"
    # Two tokens make so few n-grams that random rows would show spurious groups.
    if token_evidence.is_binary_noise(sample):
        return DamerauLevenshtein(), "the rows hold two tokens at about the same rates"

    gain, edit_rate = token_evidence.compute_alignment_gain(sample)
    length_r2 = token_evidence.compute_length_r2(sample)
    if gain < _VARIANT_ALIGNMENT_GAIN and length_r2 > max(gain, _MAX_LENGTH_R2):
        return NGrams(), "edits between these rows would mostly measure their lengths"
    if gain > _MIN_ALIGNMENT_GAIN or edit_rate < _NEAR_DUPLICATE_EDIT_RATE:
        return DamerauLevenshtein(), "the rows are variants of each other, or share a time axis"
    if _has_common_length(sample) and token_evidence.has_position_dependence(sample):
        return NGrams(1, anchored=True), "the rows agree only in single tokens at fixed positions"
    return NGrams(), "the rows are too dissimilar for edits to align them"


def _choose_numeric_distance(rows: Sequences) -> tuple[Distance, str]:
    if not rows.lengths.all() or _is_too_small(_sample_numeric_rows(rows)[0]):
        lengths = "have one length" if rows.kind == "points" else "differ in length"
        return _get_basic_distance(rows), f"the rows {lengths}, and are too few to learn from"

    sample, table = _sample_numeric_rows(rows)
    is_short = table.shape[1] < MIN_SERIES_LENGTH
    if is_short and not _has_common_length(sample):
        return DTW(), "the series differ in length, and are too short to have a shape"
    lockstep = Euclidean() if rows.kind == "points" else Resampled(compute_median_length(sample))
    if is_short or are_points(rows):
        if rows.kind == "points" and number_evidence.has_mixed_units(table):
            return Standardized(), "the rows are points whose columns are in different units"
        return lockstep, "the rows are points whose columns are on one scale"
    is_table = rows.channel_count == 1 and _has_common_length(sample)
    if is_table and number_evidence.are_random_walks(table):
        return lockstep, "the series move like random walks, whose patterns are spurious"
    if number_evidence.are_separated_by_value(table, rows.channel_count):
        return lockstep, "the values of the series, by level or timing, already form groups"
    return Shape(), "the rows are series whose raw values form no clear groups"


def _sample_numeric_rows(rows: RaggedArray) -> tuple[RaggedArray, Array]:
    """Return a sample of non-empty rows, and the same rows resampled to their median length."""

    def draw_sample() -> tuple[RaggedArray, Array]:
        sample = draw_training_sample(rows, _NUMBER_SAMPLE_SIZE)
        return sample, Resampled(compute_median_length(sample)).vectors(sample)

    return rows.get_cached("numeric sample", draw_sample)


def _is_too_small(sample: RaggedArray) -> bool:
    are_long = compute_median_length(sample) * sample.channel_count >= _LONG_ROW_VALUES
    return len(sample) < (_MIN_LONG_ROWS if are_long else _MIN_ROWS)


def _has_common_length(sample: RaggedArray) -> bool:
    has_median_length = sample.lengths == compute_median_length(sample)
    return bool(sample.weights[has_median_length].sum() >= _MIN_COMMON_LENGTH_FRACTION)
