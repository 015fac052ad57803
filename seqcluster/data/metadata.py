"""What a `Sequences` holds besides its items: shared metadata, and fields for each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.errors import SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.data.scaling import Scaling

_MIN_WEIGHT, _MAX_WEIGHT = 1e-30, 1e30  # outside this range, products underflow or overflow

type Column = Any
"""One value for each row: a list, or a numpy or pandas array."""


@dataclass(frozen=True)
class SourceMetadata:
    """The table that the rows were read from, and how it was read."""

    name: str
    """The file as the user named it, or "DataFrame"."""
    path: Path | None = None
    """The resolved path of the file, so that no output overwrites it."""
    id_column: str | None = None
    notes: tuple[str, ...] = ()
    """One phrase for each decision of the reader."""
    variables: tuple[str, ...] = ()
    """The names of the measured columns, in files of format version 1, which have no `replay`."""
    unused_columns: tuple[str, ...] = ()
    """The columns that are not part of the sequences, whether or not they are attributes."""
    replay: dict[str, Any] | None = field(default=None, hash=False)
    """JSON-compatible reader options for new rows; see `readers.replay`."""
    first_missing: str | None = field(default=None, compare=False)
    """The location of the first missing number, for the error that clustering raises."""
    modified: frozenset[str] = field(default=frozenset(), compare=False)
    """What was changed after reading: "rows" (subset or relabeled), "weights", or "kind"."""

    def get_options(self, group: str) -> dict[str, Any]:
        """Return one group of the options in `replay`: "stated", "columns" or "cells"."""
        options = {**self.replay[group]} if self.replay else {}
        if "states" in options:
            options["states"] = dict(options["states"])
        return options

    def get_reader_call(self) -> SuggestedOptions:
        """Return the reader function and the user's options that read the source again."""
        options = self.get_options("stated")
        function = "read_events" if options.pop("long", False) else "read_sequences"
        return SuggestedOptions(options, function=function)


class Metadata(NamedTuple):
    """What applies to all the rows. A derived `Sequences` shares it with the original."""

    source: SourceMetadata | None = None
    scaling: Scaling | None = None
    times: tuple[Any, ...] | None = None
    """The time or column name of each position, if the rows share an axis."""
    states: tuple[Any, ...] | None = None
    """The tokens in the user's order, including those that occur in no row."""
    state_labels: tuple[tuple[Any, Any], ...] = ()
    """Pairs of a source value and the token that replaced it."""
    channel_names: tuple[str, ...] | None = None
    id_names: tuple[Any, ...] = ()
    """The name of the ids; or of each part, if they are tuples."""
    survey_weights: bool = False
    """Whether the user declared integer weights to be survey weights rather than counts."""


class RowFields(NamedTuple):
    """None selects the default: weight 1, the position as id, and no attributes."""

    weights: Array | None = None
    ids: Sequence[Any] | None = None
    attributes: Mapping[Any, Column] | None = None

    def take(self, indices: Array) -> RowFields:
        def take_column(column: Column) -> Column:
            if column is None:
                return None
            return column[indices] if hasattr(column, "dtype") else [column[i] for i in indices]

        attributes = {name: take_column(column) for name, column in (self.attributes or {}).items()}
        return RowFields(take_column(self.weights), take_column(self.ids), attributes)


def validate_weights(weights: Any, row_count: int) -> Array:
    """Return a copy with one finite, non-negative float64 for each row, not all zero."""
    try:
        weights = np.asarray(weights, np.float64).copy()
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"weights must be numbers: {error}.") from None
    if weights.shape != (row_count,):
        raise ValueError(f"weights must hold one number for each of the {row_count} rows.")
    is_valid = (weights == 0) | ((weights >= _MIN_WEIGHT) & (weights <= _MAX_WEIGHT))
    if not is_valid.all():
        row = is_valid.argmin()
        suggestion = "Weights must be finite and not negative"
        if 0 < weights[row] < np.inf:
            suggestion = f"Rescale positive weights to between {_MIN_WEIGHT:g} and {_MAX_WEIGHT:g}"
        raise ValueError(f"row {row} has the weight {weights[row]:g}. {suggestion}.")
    if row_count and not weights.any():
        raise ValueError("every weight is 0. Give at least one row a positive weight.")
    return weights
