"""`Pipeline`: the fitted steps from a user's rows to the rows that the algorithms compare."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcluster.common.errors import InputError
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Data
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance, DistFun, check_rows
from seqcluster.distances.embedding import Embedding, embed_rows
from seqcluster.distances.precomputed import parse_new_distances, parse_square_matrix
from seqcluster.distances.registry import to_distance
from seqcluster.preprocessing.alignment import align_rows
from seqcluster.preprocessing.default_distance import choose_default_distance
from seqcluster.preprocessing.inputs import align_with_rows, squeeze_channel_axis, to_sequences
from seqcluster.readers import is_frame


@dataclass(frozen=True, eq=False)
class Pipeline:
    """All the state that is learned from the training rows before they are clustered.

    `predict`, `save`, `load`, `stability` and the report's code use this object, and never derive
    that state from the rows again.
    """

    template: Sequences
    """No rows, but the vocabulary, channels, column labels, reader options and scaling."""
    length_range: tuple[int, int]
    """The minimum and maximum length of the training rows."""
    distance: Distance
    distance_reason: str | None = None
    """Why this distance was chosen, if the user named none."""
    matrix_ids: Sequence[Any] | None = None
    """The row labels of a precomputed matrix, by which the columns of new rows are matched."""
    is_prefitted: bool = False
    """Whether the distance had learned its parameters before the user passed it."""

    @classmethod
    def from_rows(
        cls, rows: Sequences, distance: Distance, reason: str | None, is_prefitted: bool
    ) -> Pipeline:
        """Record the state of training rows to which `distance` has been fitted."""
        template = replace(rows.wrap_rows(rows.stack_rows([])), metadata=rows.metadata)
        length_range = int(rows.lengths.min(initial=rows.max_length)), rows.max_length
        matrix_ids = rows.given_ids if rows.kind == "indices" else None
        return cls(template, length_range, distance, reason, matrix_ids, is_prefitted)

    @property
    def point_length(self) -> int | None:
        """The common length of the training rows, if they are numeric and have one."""
        shortest, longest = self.length_range
        return longest if self.template.tokens is None and shortest == longest else None

    def transform(self, data: Data) -> tuple[Sequences, Distance]:
        """Return new rows encoded like the training rows, and the distance that compares them."""
        template = self.template
        if template.kind == "indices":
            return parse_new_distances(data, len(template.tokens or ()), self.matrix_ids)
        kind = "tokens" if template.tokens is not None else "numbers"
        if isinstance(data, RaggedArray) or is_frame(data):
            rows = to_sequences(data, kind, template.source)
        else:
            # The training rows have resolved the ambiguities that `to_sequences` rejects.
            data = squeeze_channel_axis(data) if template.channel_count == 1 else data
            is_series = kind == "numbers" and self.point_length is None
            rows = Sequences(data, kind="series" if is_series else kind)
        rows = align_rows(rows, template)
        check_rows(self.distance, rows)
        return rows, self.distance

    def transform_for_centers(self, data: Data) -> tuple[Sequences, Distance]:
        """`transform` for rows that meet cluster centers. It rejects shapes that are mistakes."""
        if isinstance(data, list | tuple) and data and self.template.row_format.container != "str":
            first = data[0]
            if isinstance(first, str) and len(first) > 1 and first in (self.template.tokens or ()):
                raise ValueError(f"row 0 is the token {first!r}. Pass a list of rows: [row].")
        rows, distance = self.transform(data)
        is_table = isinstance(data, np.ndarray) or is_frame(data)
        if is_table and len(rows) > 1 and rows.max_length == 1 < self.length_range[0]:
            raise InputError(
                f"data has one column, so it reads as {len(rows):,} rows of length 1, and every "
                f"clustered row has {self.length_range[0]} or more items.",
                "pass [series] for one series",
            )
        # Padding would let rows of another length pass for points with the same columns.
        if self.point_length is not None and distance.get_center_kind(rows) == "mean":
            for row in np.flatnonzero(rows.lengths != self.point_length)[:1]:
                raise InputError(
                    f"it has {format_count(rows.lengths[row], 'item')}, and every clustered row "
                    f"has {self.point_length}.",
                    "give the new rows the same columns",
                    location=f"row {row}",
                )
        return rows, distance

    def embed(self, rows: RaggedArray) -> Embedding:
        """Return encoded rows in the space in which the algorithms run."""
        return embed_rows(self.distance, rows)


def fit_pipeline(data: Data, dist_fun: DistFun, weights: Any = None) -> tuple[Sequences, Pipeline]:
    """Validate the arguments of a public function. `weights` replaces the weights of the rows."""
    distance: Distance | None = None
    if isinstance(dist_fun, str) and dist_fun == "precomputed":
        rows, distance = parse_square_matrix(data)
    elif dist_fun is None:
        rows = to_sequences(data)
    else:
        distance = to_distance(dist_fun)
        # A user's function receives the rows exactly as they were passed.
        is_verbatim = (
            distance.black_box and not isinstance(data, RaggedArray) and not is_frame(data)
        )
        rows = Sequences(data) if is_verbatim else to_sequences(data, distance.reads)
    if weights is not None:
        weights = align_with_rows("weights", weights, data, rows)
        rows = Sequences(rows, weights=weights.to_numpy() if hasattr(weights, "iloc") else weights)

    reason = None
    if distance is None:
        distance, reason = choose_default_distance(rows)
    check_rows(distance, rows)
    fitted = distance.fit(rows)
    if not isinstance(fitted, Distance):
        raise TypeError(f"the fit of {distance!r} must return a distance; got {fitted!r:.60}.")
    learned = getattr(distance, "learned", None)
    is_prefitted = distance.is_verified and learned is not None and len(learned) > 0
    return rows, Pipeline.from_rows(rows, fitted, reason, is_prefitted)
