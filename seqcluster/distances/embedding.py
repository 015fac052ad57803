"""The rows and the distance on which the algorithms run, for any kind of `dist_fun`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE, validate_integer
from seqcluster.data.ragged import RaggedArray, check_layout
from seqcluster.data.sampling import compute_weighted_quantiles
from seqcluster.distances.base import CenterKind, Distance
from seqcluster.distances.chunking import select_best_center
from seqcluster.distances.euclidean import Euclidean
from seqcluster.distances.features import FeatureDistance, embed_as_points

_PAIR_OVERHEAD_CELLS = 10  # for storing one entry of the matrix
_MIN_SAMPLE_SIZE = 200
_VALIDATION_ROWS = 32
_ROUNDING_TOLERANCE = 1e-6  # relative to the maximum of a block, or to 1 if that is greater


class Embedding(NamedTuple):
    """Rows, and a distance on them that is verified or validated."""

    rows: RaggedArray
    distance: Distance


def embed_rows(distance: Distance, rows: RaggedArray) -> Embedding:
    """Map rows to the vectors of a feature distance, or wrap a user's subclass for validation.

    Every algorithm gets its rows and its distance from this function.
    """
    if isinstance(distance, FeatureDistance):
        return Embedding(embed_as_points(distance, rows), Euclidean())
    if distance.is_verified:
        return Embedding(rows, distance)
    validated = ValidatedDistance(distance)
    # Validate one square block, since an algorithm may never compare a pair in both orders.
    sample = rows.take(np.arange(0, len(rows), len(rows) // _VALIDATION_ROWS + 1))
    if len(sample):
        validated.between(sample, sample)
    return Embedding(rows, validated)


def decode_centers(
    distance: Distance, rows: RaggedArray, centers: RaggedArray, labels: Array, costs: Array
) -> tuple[RaggedArray, RaggedArray | None]:
    """Return embedded centers in the format of `rows`, and their feature vectors if any."""
    if not isinstance(distance, FeatureDistance):
        return rows.replace_rows(centers.values, centers.offsets), None
    decoded = distance.decode_vectors(centers.values.reshape(len(centers), -1), rows)
    if decoded is None:
        clusters = (np.flatnonzero(labels == cluster) for cluster in range(len(centers)))
        indices = [find_most_typical_row(rows, members, costs) for members in clusters]
        decoded = rows.take(np.array(indices))
    return rows.replace_rows(decoded.values, decoded.offsets), centers


def find_most_typical_row(rows: RaggedArray, members: Array, costs: Array) -> int:
    """Return the member with the lowest cost among those in the interquartile range of lengths.

    Feature vectors ignore length, so the overall nearest member may have an atypical length.
    """
    lengths, weights = rows.lengths[members], rows.weights[members]
    lower, upper = compute_weighted_quantiles(lengths, weights, [0.25, 0.75])
    is_atypical = (lengths < lower) | (lengths > upper)
    return int(members[np.lexsort((-weights, costs[members], is_atypical))[0]])


def compute_max_sample_size(distance: Distance, rows: RaggedArray, cells: float) -> int:
    """Return the number of such rows whose distance matrix can be computed in `cells` cells.

    The budget is in work and not in time, so that tuning a kernel never changes a sample.
    """
    pair_cells = distance.estimate_pair_cells(rows) + _PAIR_OVERHEAD_CELLS
    return max(int((cells / pair_cells) ** 0.5), _MIN_SAMPLE_SIZE)


@dataclass(frozen=True)
class ValidatedDistance(Distance):
    """Validates the results of a user's `Distance` before a kernel reads them.

    It uses only `between` and `center` of `inner`, since an inherited fast path may disagree.
    """

    inner: Distance

    black_box = True

    def __post_init__(self) -> None:
        validate_integer(f"the power of {self!r}", self.inner.power)
        for trait in ("power", "reads", "tolerance", "thread_safe", "distributable"):
            object.__setattr__(self, trait, getattr(self.inner, trait))

    def __repr__(self) -> str:
        return repr(self.inner)

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        block = np.array(self.inner.between(a, b), np.float64)
        if block.shape != (len(a), len(b)):
            raise ValueError(
                f"{self!r} returned the shape {block.shape}; `between` must return the shape "
                f"(len(a), len(b)) = {len(a), len(b)}."
            )
        bound = MAX_MAGNITUDE ** (2 / max(self.power, 2))
        is_in_range = (block >= -_ROUNDING_TOLERANCE) & (block < bound)
        violations = {"It must return a finite number, 0 or more": ~is_in_range}
        if a is b and is_in_range.all():
            tolerance = _ROUNDING_TOLERANCE * block.max(initial=1)
            violations["Equal rows must give 0"] = np.diag(block.diagonal() > tolerance)
            violations["The distance must be symmetric"] = np.abs(block - block.T) > tolerance
        for requirement, is_invalid in violations.items():
            if is_invalid.any():
                i, j = np.argwhere(is_invalid)[0].tolist()
                raise ValueError(
                    f"{self!r} returned {block[i, j]:g} for {a[i]!r:.80} and {b[j]!r:.80}. "
                    f"{requirement}."
                )
        return np.maximum(block, 0, out=block)

    def center(self, members: RaggedArray, start: Array) -> Array:
        if self.get_center_kind(members) == "medoid":
            return super().center(members, start)
        result = np.asarray(self.inner.center(members, start.copy()))
        try:
            center = np.ascontiguousarray(result.astype(start.dtype, casting="same_kind"))
            if result.ndim == 0 or center.shape[1:] != start.shape[1:]:
                raise ValueError(f"it has the shape {result.shape}.")
            row = members.stack_rows([center])
            check_layout(center, row.offsets, None if row.tokens is None else len(row.tokens))
            self.inner.check(row)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{self!r} returned a center that is not a row like `start`: {error}"
            ) from None
        return select_best_center(self, [start, center], members)

    def get_center_kind(self, rows: RaggedArray) -> CenterKind:
        return Distance.get_center_kind(self.inner, rows)  # an inherited "mean" is unverified

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        return self.inner.estimate_seconds(a, b)

    def estimate_pair_cells(self, rows: RaggedArray) -> float:
        return self.inner.estimate_pair_cells(rows)
