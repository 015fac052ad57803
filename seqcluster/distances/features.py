"""The base class of the distances that map each row to a feature vector."""

from abc import abstractmethod

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.coercion import validate_numbers
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.base import Distance, check_block
from seqcluster.distances.euclidean import Euclidean


class FeatureDistance(Distance):
    """The Euclidean distance between feature vectors. The centers are mean vectors.

    A subclass defines `vectors`, and `fit` if it has fitted parameters. These belong in a field
    with `repr=False`, as numbers, tokens, arrays or tuples of these, and are saved with a result.
    `__post_init__` must validate them, since they may come from a file.
    """

    power = 2

    @abstractmethod
    def vectors(self, rows: RaggedArray) -> Array:
        """Return a 2-D array with one vector for each row, independent of the other rows."""

    def decode_vectors(self, vectors: Array, like: RaggedArray) -> RaggedArray | None:
        """Invert `vectors`. With None, each cluster is represented by its most typical row."""
        return None

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        check_block(self, a, b)
        return Euclidean().between(embed_as_points(self, a), embed_as_points(self, b))


def embed_as_points(distance: FeatureDistance, rows: RaggedArray) -> RaggedArray:
    """Return the feature vectors of `rows` with their weights. The result is cached."""

    def build_points() -> tuple[Distance, RaggedArray]:
        table = np.asarray(distance.vectors(rows), np.float64)
        if table.ndim != 2 or len(table) != len(rows) or not table.shape[1]:
            raise ValueError(
                f"{distance!r} returned the shape {table.shape}; `vectors` must return the shape "
                f"({len(rows)}, feature_count), with at least one feature."
            )
        return distance, to_point_rows(table, rows.weights)

    # The entry references the distance, so that its `id` is not reused.
    return rows.get_cached(("vectors", id(distance)), build_points)[1]


def to_point_rows(table: Array, weights: Array | None = None) -> RaggedArray:
    """Validate a 2-D array, and return its rows."""
    offsets = np.arange(len(table) + 1) * table.shape[1]
    return RaggedArray(validate_numbers(table.reshape(-1), offsets), offsets, weights=weights)
