"""`Sequences`: a `RaggedArray` with ids, attributes and metadata."""

from collections.abc import Iterable, Mapping
from copy import replace
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.common.formatting import escape_control_characters, format_count
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_choice
from seqcluster.data.coercion import validate_numbers
from seqcluster.data.encoding import encode_rows
from seqcluster.data.hashing import factorize_array
from seqcluster.data.labels import align_by_index, extract_labels
from seqcluster.data.metadata import Column, Metadata, RowFields, SourceMetadata, validate_weights
from seqcluster.data.ragged import RaggedArray, are_integers, compute_item_positions
from seqcluster.data.scaling import Scaling
from seqcluster.data.vocabulary import apply_states, sort_states
lazy from seqcluster.reporting.html import render_sequences_html


class Sequences(RaggedArray):
    """Rows of tokens or of numbers, with their ids, weights, attributes and time axis.

    Parameters
    ----------
    rows : Data
        Lists, tuples, strings or arrays, or a 2-D or 3-D array. An item may be a list with a
        number or a string for each channel. None or NaN at the end of a row is padding. The keys
        of a mapping or a pandas ``groupby`` become the ids. Rows that are DataFrames have one
        channel for each column, matched by name.
    ids : iterable, optional
        A name for each row. By default, its position or the index of a pandas Series.
    weights : array-like, optional
        The number of cases that each row represents; 1 by default. A Series is aligned by id.
    survey_weights : bool, default False
        Whether each row is one respondent, whatever its weight. Fractional weights imply it.
    kind : {"tokens", "numbers", "series"}, optional
        ``"tokens"`` treats numbers as labels. ``"numbers"`` also parses numeric strings.
        ``"series"`` does so too, and allows any row to end early.
    attributes : DataFrame or mapping of columns, optional
        Covariates of each row, such as sex or cohort. A pandas object is aligned by id.
    times : iterable, optional
        The time or name of each position.
    states : list or mapping, optional
        The tokens in their order; or a mapping from each value to the label that replaces it.

    Examples
    --------
    >>> data = Sequences([["glass", "bowl"], ["cup"]], ids=["ann", "bo"])
    >>> len(data), data[0], data.tokens
    (2, ['glass', 'bowl'], ('glass', 'bowl', 'cup'))
    """

    metadata = Metadata()
    given_ids: list[Any] | None = None
    attribute_columns: Mapping[Any, Column] = frozendict()
    _exact_values: Array | None = None  # see `EncodedRows.exact_values`

    def __init__(
        self,
        rows: Data,
        *,
        ids: Iterable[Any] | None = None,
        weights: Any = None,
        survey_weights: bool = False,
        kind: str | None = None,
        attributes: Any = None,
        times: Iterable[Any] | None = None,
        states: Iterable[Any] | Mapping[Any, Any] | None = None,
    ) -> None:
        if kind is not None:
            validate_choice("kind", kind, ["tokens", "numbers", "series"])
        if states is not None:
            kind = "tokens"
        if hasattr(type(rows), "columns"):
            raise TypeError("to turn a DataFrame into Sequences, call read_sequences(frame).")
        fields = vars(self)
        if isinstance(rows, RaggedArray):
            fields.update(rows.__getstate__())
            if kind == "tokens":
                fields.update(self.to_tokens().__getstate__())
        else:
            rows, row_labels, position_labels, channel_names = extract_labels(rows)
            encoded = encode_rows(rows, kind)
            super().__init__(*encoded[:3], row_format=encoded.row_format)
            source = SourceMetadata("Series") if position_labels and times is None else None
            metadata = Metadata(source, times=position_labels, channel_names=channel_names)
            fields.update(_exact_values=encoded.exact_values, metadata=metadata)
            ids = row_labels if ids is None else ids

        changes: dict[str, Any] = {"survey_weights": True} if survey_weights else {}
        if ids is not None:
            changes["id_names"] = tuple(getattr(ids, "names", ())) or self.metadata.id_names
            fields["given_ids"] = ids.tolist() if hasattr(ids, "tolist") else list(ids)
            if len(self.ids) != len(self):
                raise ValueError(f"there are {len(self.ids)} ids for {len(self)} rows.")
        if weights is not None:
            fields["weights"] = validate_weights(self.align_values("weights", weights), len(self))
            fields["metadata"] = self._mark_modified("weights")
        if attributes is not None:
            fields["attribute_columns"] = self._validate_attributes(attributes, ids)
        if times is not None:
            times = changes["times"] = tuple(times)
            if len(times) < self.max_length:
                raise ValueError(f"there are {len(times)} times for {self.max_length} positions.")
        if states is not None:
            fields["values"], fields["tokens"], changes["states"], changes["state_labels"] = (
                apply_states(self.values, self.tokens or (), states)
            )
            fields["metadata"] = self._mark_modified("rows")
        if changes:
            fields["metadata"] = self.metadata._replace(**changes)

    def __repr__(self) -> str:
        notes = map(escape_control_characters, self.source.notes if self.source else ())
        return "\n  ".join([f"Sequences: {self.describe()}", *notes])

    def _repr_html_(self) -> str:
        return render_sequences_html(self)

    def _validate_attributes(self, table: Any, ids: Any) -> dict[Any, Column]:
        """Return the columns of a DataFrame or a mapping, aligned with the rows."""
        if not hasattr(table, "items"):
            raise TypeError("attributes must be a DataFrame, or a mapping from names to columns.")
        is_frame = hasattr(table, "iloc")
        columns = {}
        for name, column in (self.align_values("attributes", table) if is_frame else table).items():
            is_series = hasattr(column, "iloc")
            if not (is_frame or (is_series and _is_in_row_order(column, ids, self.ids))):
                column = self.align_values(f"attributes[{name!r}]", column)
            column = column.array.copy() if is_series else column
            column = columns[name] = column if hasattr(column, "dtype") else list(column)
            if len(column) != len(self):
                raise ValueError(
                    f"attribute {name!r} has {len(column)} values for {len(self)} rows."
                )
        return columns

    def _select_rows(self, indices: Array) -> Sequences:
        rows = self.wrap_rows(self.take(indices))
        _, ids, columns = RowFields(None, self.given_ids, self.attribute_columns).take(indices)
        ids = indices.tolist() if ids is None else ids
        exact_values = self._exact_values
        if exact_values is not None:
            starts = np.repeat(self.offsets[indices], rows.lengths)
            exact_values = exact_values[starts + compute_item_positions(rows.offsets)]
        return replace(rows, given_ids=ids, attribute_columns=columns, _exact_values=exact_values)

    def _decode_items(self) -> list[Any]:
        exact_values = self._exact_values
        return super()._decode_items() if exact_values is None else exact_values.tolist()

    def _mark_modified(self, part: str) -> Metadata:
        source = self.source
        if source is None or part in source.modified:
            return self.metadata
        return self.metadata._replace(source=replace(source, modified=source.modified | {part}))

    @property
    def shape(self) -> tuple[int]:
        """`(len(self),)`. It makes scikit-learn split the rows with their weights and kind."""
        return (len(self),)

    @property
    def ids(self) -> list[Any]:
        """Each row's id; its position, unless ids were given."""
        if self.given_ids is None:
            return self.get_cached("ids", lambda: list(range(len(self))))
        return self.given_ids

    @property
    def index(self) -> pd.Index:
        """The ids as the index of a DataFrame."""
        index, names = pd.Index(self.ids), list(self.metadata.id_names)
        if index.nlevels > 1:
            return index.set_names(names) if len(names) == index.nlevels else index
        name = self.source and self.source.id_column
        return index.rename(name or next(iter(names), None) or "id")

    @property
    def attributes(self) -> pd.DataFrame:
        """The covariates of each row, such as the other columns of its file."""
        columns, index = dict(self.attribute_columns), self.index
        # pandas cannot group by a name that is both a column and a level of the index.
        names = [None if name in columns else name for name in index.names]
        return pd.DataFrame(columns, index.set_names(names))

    @property
    def times(self) -> list[Any] | None:
        """The time or name of each position, if the rows share an axis."""
        return None if self.metadata.times is None else list(self.metadata.times)

    @property
    def states(self) -> list[Any] | None:
        """The tokens in the given order, or else sorted; None for numbers."""
        return None if self.tokens is None else sort_states(self.tokens, self.metadata.states or ())

    @property
    def channel_names(self) -> list[str] | None:
        """The name of each channel, if they are named."""
        return None if self.metadata.channel_names is None else list(self.metadata.channel_names)

    @property
    def source(self) -> SourceMetadata | None:
        return self.metadata.source

    @property
    def scaling(self) -> Scaling | None:
        return self.metadata.scaling

    @property
    def has_survey_weights(self) -> bool:
        """Whether each row is one respondent. Otherwise a weight counts copies of the row."""
        if self.metadata.survey_weights or "weights" not in vars(self):
            return self.metadata.survey_weights
        return not are_integers(self.weights) or bool(self.weights.sum() >= 2**53)

    def describe(self) -> str:
        """Return the size and kind of the data in one line."""
        shortest, longest = int(self.lengths.min(initial=self.max_length)), self.max_length
        text = f"{format_count(len(self), 'row')} of {shortest:,}"
        text += f" to {longest:,}" if shortest < longest else ""
        plural = "s" * (shortest != 1 or longest != 1)
        if self.tokens is not None:
            text += f" token{plural}, {format_count(len(self.tokens), 'different token')}"
        else:
            text += f" number{plural}"
            text += f" in {self.channel_count} channels" if self.channel_count > 1 else ""
        if (self.weights != 1).any():
            meaning = "survey weights" if self.has_survey_weights else "counts"
            text += f", total weight {self.weights.sum():,.10g} ({meaning})"
        return f"{text}, {self.scaling}" if self.scaling else text

    def replace_metadata(self, **changes: Any) -> Sequences:
        return replace(self, metadata=self.metadata._replace(**changes))

    def wrap_rows(self, rows: RaggedArray) -> Sequences:
        """Return other rows, such as a sample or centers, with this metadata but no ids."""
        fields = {name: getattr(rows, name) for name in ("values", "offsets", "tokens", "weights")}
        fields.update(given_ids=None, attribute_columns=frozendict(), _exact_values=None)
        return replace(self, **fields, metadata=self._mark_modified("rows"))

    def apply_scaling(self, scaling: Scaling) -> Sequences:
        return replace(
            self.replace_metadata(scaling=scaling),
            values=validate_numbers(scaling.apply(self.values, self.offsets), self.offsets),
            row_format=self.row_format._replace(is_integer=False),
            _exact_values=None,
        )

    def align_values(self, name: str, values: Any) -> Any:
        """Return one value for each row, reordered by id if `values` is labeled."""
        if isinstance(values, Mapping):
            if not values.keys() >= set(self.ids):
                raise ValueError(f"as a mapping, {name} must have the id of every row as a key.")
            return [values[row_id] for row_id in self.ids]
        if hasattr(values, "iloc") and not self.is_id_index(values.index):
            return values
        return align_by_index(name, values, self.given_ids)

    def is_id_index(self, index: pd.Index) -> bool:
        """Return False if the ids are a table's column, and `index` numbers that table's rows."""
        column = self.source and self.source.id_column
        return (
            not column or index.name == column or set(self.ids) == set(index) != {*range(len(self))}
        )

    def to_tokens(self) -> Sequences:
        """Return the same rows with each number treated as a label."""
        if self.tokens is not None:
            return self
        if self.channel_count > 1:
            raise ValueError(
                "items with several channels cannot be labels. Use Euclidean() or DTW() for them."
            )
        if self._exact_values is not None:
            codes, _, tokens, *_ = encode_rows([self._exact_values.tolist()], "tokens")
        else:
            codes, first_indices = factorize_array(self.values.reshape(-1))
            numbers = self.values.reshape(-1)[first_indices].tolist()
            tokens = tuple(int(number) if number.is_integer() else number for number in numbers)
        metadata = self._mark_modified("kind")
        return replace(self, values=codes, tokens=tokens, metadata=metadata, _exact_values=None)


def _is_in_row_order(column: pd.Series, ids_argument: Any, ids: list[Any]) -> bool:
    """Return True if `column` is from the same table as the ids, or its index holds no id."""
    if hasattr(ids_argument, "iloc") and column.index.equals(ids_argument.index):
        return True
    return set(column.index).isdisjoint(ids)
