"""A user's grouping of the rows: the name of an attribute, or one label for each row."""

from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.errors import InputError
from seqcluster.common.types import Array, Data
from seqcluster.data.coercion import is_missing
from seqcluster.data.labels import match_labels
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import MISSING_STATE, get_natural_sort_key
from seqcluster.preprocessing.inputs import align_with_rows


class Groups(NamedTuple):
    """Each row's group, numbered from 0, and the user's label for each. No group is empty."""

    labels: Array
    names: tuple[Any, ...]


def is_result(argument: Any) -> bool:
    """Return True for a `Clustering` or a `Choice`, which higher layers define."""
    return hasattr(type(argument), "centroids") or hasattr(type(argument), "best")


def resolve_groups(by: Any, data: Data, rows: Sequences, argument: str = "by") -> Groups:
    """Return the groups of `rows`, which were made from `data`. `by` may be a result.

    They are in the order of a pandas Categorical, or else sorted. Unlabeled rows come last.
    """
    if is_result(by):
        by = getattr(by, "best", by)
        order = match_labels(f"ids of {argument}", by.data.given_ids, rows.given_ids)
        labels = by.labels if order is None else by.labels[order]
        labels, names = resolve_groups(labels, data, rows, argument)
        return Groups(labels, tuple(by.names[index] for index in names) if by.names else names)
    is_name = isinstance(by, str)
    cells = _get_attribute(by, rows) if is_name else align_with_rows(argument, by, data, rows)
    if getattr(cells, "ndim", 1) != 1 or not hasattr(cells, "__len__") or len(cells) != len(rows):
        raise ValueError(
            f"{argument} must name an attribute, or hold one label for each of the "
            f"{len(rows):,} rows."
        )
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biu":
        distinct, labels = np.unique(cells, return_inverse=True)
        return Groups(labels, tuple(distinct.tolist()))

    values = [_normalize_label(cell) for cell in cells]
    categories = getattr(getattr(cells, "dtype", None), "categories", ())
    ranks = {_normalize_label(category): rank for rank, category in enumerate(categories)}

    def get_sort_key(value: Any) -> tuple[Any, ...]:
        return ranks.get(value, len(ranks)), get_natural_sort_key(value), str(value)

    index_of = {name: index for index, name in enumerate(sorted(set(values), key=get_sort_key))}
    return Groups(np.array([index_of[value] for value in values], np.int64), tuple(index_of))


def _get_attribute(name: str, rows: Sequences) -> Any:
    if name in rows.attribute_columns:
        return rows.attribute_columns[name]
    known = list(map(str, rows.attribute_columns))
    candidates = ", ".join(map(repr, get_close_matches(name, known) or known))
    suggestions = [f"use one of {candidates}"] if known else []
    raise InputError(
        f"the rows have no attribute {name!r}.", *suggestions, "pass one label for each row"
    )


def _normalize_label(cell: Any) -> Any:
    if is_missing(cell):
        return MISSING_STATE
    return cell.item() if isinstance(cell, np.number | np.bool_ | np.str_) else cell
