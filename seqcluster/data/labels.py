"""Labeled axes of input data (ids, columns, channels), and alignment by label."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from seqcluster.common.errors import InputError
from seqcluster.data.vocabulary import format_token


class LabeledRows(NamedTuple):
    rows: Any
    ids: Iterable[Any] | None = None
    position_labels: tuple[str, ...] | None = None
    channel_names: tuple[str, ...] | None = None


def match_labels(
    axis: str, labels: Sequence[Any] | None, expected: Sequence[Any] | None
) -> list[int] | None:
    """Return the index in `labels` of each expected label, or None to match by position.

    Position is used if either side is unlabeled, if the two have no label in common, or if the
    expected labels are the default 0, 1, 2 ... and `labels` lacks some of them.
    """
    if labels is None or expected is None or list(labels) == list(expected):
        return None
    # A file has the id 7 as text in its header, and as a number in its first column.
    indices = {format_token(label): index for index, label in enumerate(labels)}
    keys = list(map(format_token, expected))
    if indices.keys().isdisjoint(keys):
        return None
    if missing := [key for key in keys if key not in indices]:
        if get_axis_labels(expected) is None:
            return None
        problem = f"the {axis} lack {', '.join(map(repr, missing[:5]))}"
    elif len(indices) < len(labels) or len(set(keys)) < len(keys):
        problem = f"the {axis} cannot be matched by label, because a label is repeated"
    else:
        return [indices[key] for key in keys]
    raise InputError(problem, "use the same unique labels on both sides")


def get_axis_labels(axis: Iterable[Any]) -> list[Any] | None:
    """Return the labels of a DataFrame's axis; None if they are only its positions."""
    labels = list(axis)
    return None if labels == list(range(len(labels))) else labels


def extract_labels(data: Any) -> LabeledRows:
    """Separate rows from their labels. Labeled rows are reordered like the first row."""
    ids = None
    if hasattr(type(data), "ngroups"):  # a pandas groupby, whose frames also hold the key columns
        keys = list(data.exclusions)
        data = {key: group.drop(columns=keys, errors="ignore") for key, group in data}
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):  # a sparse matrix can be a dict
        ids, data = list(data), list(data.values())
    elif hasattr(data, "iloc"):
        ids, data = data.index, list(data)
    elif hasattr(data, "__next__"):
        data = list(data)
    rows = data if isinstance(data, list | tuple) else ()
    if rows and all(hasattr(type(row), "columns") for row in rows):
        names = get_axis_labels(rows[0].columns) or []
        frames = [_reorder_columns(row, index, names) for index, row in enumerate(rows)]
        return LabeledRows(frames, ids, None, tuple(map(str, names)) if len(names) > 1 else None)
    if rows and all(hasattr(row, "iloc") and row.index.inferred_type == "string" for row in rows):
        first = rows[0].index
        if first.is_unique and all(sorted(row.index) == sorted(first) for row in rows):
            return LabeledRows([row.loc[first] for row in rows], ids, tuple(first))
    return LabeledRows(data, ids)


def _reorder_columns(frame: Any, row_index: int, names: list[Any]) -> Any:
    columns = list(frame.columns)
    order = match_labels(f"columns of row {row_index}", get_axis_labels(columns), names)
    if order is None or len(order) < len(columns):  # `encode_rows` rejects the extra channels
        return frame
    return frame[[columns[index] for index in order]]


def align_by_index(name: str, values: Any, ids: Sequence[Any] | None) -> Any:
    """Return `values` in the order of `ids`, if `values` is a pandas object."""
    if ids is None or not hasattr(values, "iloc") or values.index.tolist() == list(ids):
        return values
    if values.index.is_unique:
        indices = values.index.get_indexer(list(ids))
        if (indices >= 0).all():
            return values.iloc[indices]
    if len(values) != len(ids) or get_axis_labels(values.index) is None:
        return values  # the caller reports a wrong length
    raise ValueError(
        f"the index of {name} does not match the rows one to one. Give it the same index, "
        f"or pass {name}.to_numpy() to take the values in order."
    )
