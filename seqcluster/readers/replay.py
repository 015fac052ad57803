"""A layout as options that can be stored, with which new rows are read like the training rows."""

from contextlib import suppress
from dataclasses import fields
from typing import Any

import numpy as np

from seqcluster.common.errors import InputError
from seqcluster.data.metadata import SourceMetadata
from seqcluster.readers.cells import LIST_SYNTAX, format_list, quote_cell
from seqcluster.readers.column import get_names
from seqcluster.readers.datetimes import read_times
from seqcluster.readers.layout import Layout
from seqcluster.readers.names import are_variables
from seqcluster.readers.options import Options, to_list
from seqcluster.readers.table import Table

_OPTION_NAMES = frozenset(field.name for field in fields(Options))
_CELL_OPTIONS = (
    *("kind", "missing", "na_values", "fold_case", "decimal"),
    *("sep", "header", "skip_rows", "sheet", "encoding"),
)


def encode_layout(table: Table, layout: Layout, stated: Options) -> dict[str, Any]:
    """Return the layout as JSON values.

    "stated" are the user's own options, and "cells" those that apply to any new table. "columns"
    give the columns their roles, in a table that has the "names".
    """
    groups = {
        "stated": stated.get_stated(),
        "cells": layout.options.get_stated(*_CELL_OPTIONS),
        "columns": _encode_roles(table, layout),
    }
    if stated.states is not None:
        groups["stated"]["states"] = groups["cells"]["states"] = stated.get_state_labels().items()
    if isinstance(stated.columns, slice):
        groups["stated"]["columns"] = [column.index for column in layout.items]
    return {"names": get_names(layout.items)} | {
        group: {name: _to_json(value) for name, value in options.items() if value is not None}
        for group, options in groups.items()
    }


def get_stored_names(source: SourceMetadata) -> list[str]:
    return source.replay["names"] if source.replay else list(source.variables)


def decode_options(source: SourceMetadata, stated: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the options for the cells, and for the columns unless the user has `stated` others."""
    cells, columns = source.get_options("cells"), source.get_options("columns")
    if source.variables:  # all that a file of format version 1 has
        columns = {"columns": list(source.variables)}
    if stated.keys() & {"columns", "channels", "transpose", "case", "event"}:
        columns = {}
    if stated.get("kind") == "numbers" and cells.get("kind") in ("points", "series"):
        del stated["kind"]
    return [
        {name: group[name] for name in group.keys() & _OPTION_NAMES} for group in (cells, columns)
    ]


def select_applicable_roles(
    table: Table, roles: dict[str, Any], names: list[str]
) -> dict[str, Any]:
    """Return the stored roles of the columns, unless the new table has none of their names."""
    absent = [name for name in names if not getattr(table.find_column(name), "name", "")]
    # A DataFrame of another width may hold just the sequences.
    last_key = str((to_list(roles.get("columns")) or [""])[-1]).partition(":")[0]
    is_alike = not table.is_typed or last_key == str(table.frame.shape[1] - 1)
    is_positional = not names and not table.columns[-1].name and is_alike
    if roles.get("transpose") and absent:  # other series have other names
        roles.pop("columns", None)
    elif len(absent) == len(names) and not is_positional and not roles.get("transpose"):
        return {}
    if absent and roles.get("columns") == names:
        quoted = format_list(list(map(quote_cell, absent)))
        raise InputError(f"the new rows lack {quoted}, which the known rows have", "add them")
    for role in ("id_column", "weight_column"):
        if roles.get(role, False) is not False and not table.find_column(roles[role]):
            del roles[role]
    return roles


def _encode_roles(table: Table, layout: Layout) -> dict[str, Any]:
    options, keys = layout.options, list(map(table.get_key, layout.items))
    if layout.form == "long":
        roles = layout.to_options(table) | options.get_stated("time_format") | {"long": True}
        with suppress(InputError):  # a few new dates may not show whether the day is first
            roles["day_first"] = read_times(table, layout.time[:1], options).day_first
        return {name: value for name, value in roles.items() if name != "kind"}
    if layout.form == "transposed":
        return layout.to_options(table) | {
            "columns": None if options.columns is None else keys,
            "kind": None,
        }
    roles = {
        "weight_column": layout.weights and table.get_key(layout.weights),
        "id_column": table.get_key(layout.ids) if layout.ids else options.id_column,
        "split": None if options.split == LIST_SYNTAX else options.split,
    }
    if options.channels is not None or isinstance(options.columns, str):
        return roles | options.get_stated("channels", "columns")
    names = get_names(layout.items)
    open_keys = [*keys[:-1], f"{keys[-1]}:"] if layout.is_open_ended else keys
    if not names:
        return roles | {"columns": open_keys}
    if len(set(names)) == len(keys):
        if options.columns is not None or len(keys) == 1 or options.kind == "points":
            return roles | {"columns": keys}
        # A few new rows would not show why a column was left out.
        used_count = len(keys) + bool(layout.ids) + bool(layout.weights)
        is_entire_row = layout.is_open_ended and used_count > max(c.index for c in layout.items)
        if are_variables(names) and not is_entire_row:
            return roles | {"columns": open_keys}
    return roles | {"transpose": False}  # the steps are inferred again: there may be more or fewer


def _to_json(value: Any) -> Any:
    """A value that JSON cannot hold is stored as its text, which the readers also accept."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        return value.item()
    if isinstance(value, str | int | float):
        return value
    return list(map(_to_json, value)) if hasattr(value, "__len__") else str(value)
