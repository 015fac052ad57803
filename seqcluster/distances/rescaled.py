"""Euclidean distances between rows that are first mapped to a common scale or a common length."""

from dataclasses import dataclass, field, replace

import numpy as np

from seqcluster import limits
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_optional_integer
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sampling import compute_weighted_quantiles
from seqcluster.data.scaling import fit_standard_scaling
from seqcluster.distances.base import validate_rows
from seqcluster.distances.features import FeatureDistance
from seqcluster.distances.learning import validate_fitted_array


@dataclass(frozen=True)
class Standardized(FeatureDistance, verified=True):
    """The Euclidean distance between points, with each column divided by its standard deviation.

    All columns then have equal weight, whatever their units. Unlike after `standardize`, the rows
    and the centers of a result keep their units.

    Examples
    --------
    >>> import seqcluster as sc
    >>> sc.pairwise([[1, 100], [3, 100], [1, 300], [3, 300]], sc.Standardized())[0, :3].tolist()
    [0.0, 2.0, 2.0]
    """

    learned: Array | None = field(default=None, repr=False, compare=False)
    """Two rows: the mean and the standard deviation of each column."""

    name = "standardized"
    reads = "numbers"
    ignores = ("level",)  # a mean over different units is meaningless

    def __post_init__(self) -> None:
        if self.learned is not None:
            learned = validate_fitted_array("learned", self.learned, np.float64, (2, None))
            validate_fitted_array("deviations", learned[1], np.float64, (None,), above=0)
            object.__setattr__(self, "learned", learned)

    def check(self, rows: RaggedArray) -> None:
        sizes = rows.lengths * rows.channel_count
        expected = sizes.max(initial=0) if self.learned is None else self.learned.shape[1]
        if (sizes != expected).any() or not expected:
            row = (sizes != expected).argmax()
            raise ValueError(
                f"Standardized needs {expected or 'one or more'} numbers in every row, and row "
                f"{row} has {sizes[row]}. For series, use Shape()."
            )

    def fit(self, rows: Data) -> Standardized:
        if self.learned is not None:
            return self
        rows = validate_rows(self, rows)
        scaling = fit_standard_scaling(rows.values.reshape(len(rows), -1), rows.weights)
        return replace(self, learned=np.array([scaling.means, scaling.deviations]))

    def vectors(self, rows: RaggedArray) -> Array:
        self.check(rows)
        means, deviations = np.asarray(self.fit(rows).learned)
        return (rows.values.reshape(len(rows), len(means)) - means) / deviations

    def decode_vectors(self, vectors: Array, like: RaggedArray) -> RaggedArray:
        means, deviations = np.asarray(self.learned)
        return _to_rows(vectors * deviations + means, like)


@dataclass(frozen=True)
class Resampled(FeatureDistance, verified=True):
    """The Euclidean distance between series that are linearly interpolated to one length.

    It suits series that cover one period in different numbers of steps, such as days of 23 and 25
    hours.

    Parameters
    ----------
    length : int, optional
        The number of steps. By default, the median length of the rows.

    Examples
    --------
    >>> Resampled(3)([0, 4], [0, 2, 4])
    0.0
    """

    length: int | None = None

    name = "resampled"
    reads = "numbers"
    allows_empty = False
    ignores = ("length",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", validate_optional_integer("length", self.length))

    def fit(self, rows: Data) -> Resampled:
        if self.length is not None:
            return self
        return replace(self, length=max(compute_median_length(validate_rows(self, rows)), 1))

    def vectors(self, rows: RaggedArray) -> Array:
        self.check(rows)
        length = self.fit(rows).length or 1
        values = rows.values.reshape(-1, rows.channel_count)
        added_bytes = 8 * len(rows) * (length - rows.max_length) * rows.channel_count
        limits.check_memory(f"{self!r}", added_bytes, "MATRIX_BYTES", "Use a smaller length")
        last = rows.lengths[:, None] - 1
        steps, remainders = np.divmod(last * np.arange(length), max(length - 1, 1))
        before = values[rows.offsets[:-1, None] + steps]
        after = values[rows.offsets[:-1, None] + np.minimum(steps + 1, last)]
        fractions = remainders[:, :, None] / max(length - 1, 1)
        return (before + fractions * (after - before)).reshape(-1, length * rows.channel_count)

    def decode_vectors(self, vectors: Array, like: RaggedArray) -> RaggedArray:
        return _to_rows(vectors, like)


def compute_median_length(rows: RaggedArray) -> int:
    """Return the weighted median of the row lengths."""
    if len(rows.values) == len(rows) * rows.max_length:  # `np.quantile` dominates small calls
        return rows.max_length
    return int(compute_weighted_quantiles(rows.lengths, rows.weights, [0.5])[0])


def _to_rows(table: Array, like: RaggedArray) -> RaggedArray:
    offsets = np.arange(len(table) + 1) * (table.shape[1] // like.channel_count)
    return like.replace_rows(table.reshape(-1, *like.values.shape[1:]), offsets)
