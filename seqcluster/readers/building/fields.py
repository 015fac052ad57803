"""The ids, weights and attributes of the sequences."""

import re
from collections.abc import Container
from itertools import compress
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.metadata import RowFields
from seqcluster.data.ragged import are_integers
from seqcluster.readers.building.grid import format_times
from seqcluster.readers.building.numbers import check_thousands, mask_sentinels
from seqcluster.readers.cells import THOUSANDS, parse_numbers, quote_cell
from seqcluster.readers.column import MISSING, Column, find_group_values
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table


def build_row_fields(table: Table, layout: Layout) -> RowFields:
    """Each row is a sequence. Without an id column, the ids are the frame's index."""
    index, rows = table.frame.index, slice(None)
    ids = _get_ids(layout.ids, rows) if layout.ids else None
    if ids is None and (table.is_typed or index[-1] >= len(index)):
        ids = index.tolist()
    unused = layout.get_unused_columns(table)
    unused = [c for c in unused if not c.is_level or layout.ids or index.nlevels > 1]
    attributes = _get_attributes(table, layout, dict.fromkeys(unused, rows))
    return RowFields(_read_weights(table, layout), ids, attributes)


def build_case_fields(
    table: Table, layout: Layout, rows: Array, sequences: Array, starts: Array | None
) -> RowFields:
    """The `rows` of the table belong to `sequences`, which may be periods that have `starts`."""
    first_rows = rows[np.flatnonzero(np.diff(sequences, prepend=-1))]
    parts = [_get_ids(column, first_rows) for column in layout.case]
    parts += [] if starts is None else [format_times(starts)]
    ids = parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))
    source_rows = {}
    for column in [*(layout.case if parts[1:] else ()), *layout.get_unused_columns(table)]:
        codes = column.encoded.codes[rows]
        if find_group_values(codes, sequences) is not None:  # the value may be in any of its rows
            source_rows[column] = first_rows.copy()
            source_rows[column][sequences[codes != MISSING]] = rows[codes != MISSING]
    attributes = {} if starts is None else {"date": starts}
    attributes |= _get_attributes(table, layout, source_rows, reserved=attributes)
    if (weights := _read_weights(table, layout)) is None:
        return RowFields(None, ids, attributes)
    if (differs := weights[rows] != weights[first_rows][sequences]).any():
        problem, row = "the weight changes within a case", rows[differs.argmax()]
        raise table.make_error(problem, "give each case one", row=row, column=layout.weights)
    return RowFields(weights[first_rows], ids, attributes)


def convert_labels(texts: list[Any]) -> list[Any]:
    """Return labels as the numbers that pandas would read, if that keeps them distinct."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,30}", str(text)) for text in texts):
        return list(map(int, texts))
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", str(text)) for text in texts):
        numbers = list(map(float, texts))
        if len(set(numbers)) == len(set(texts)):
            return list(map(int, numbers)) if all(map(float.is_integer, numbers)) else numbers
    return texts


def _get_ids(column: Column, rows: Any) -> list[Any]:
    if column.cells.dtype.kind == "i" and not column.is_typed:
        return np.asarray(column.cells)[rows].tolist()
    codes, values = column.encoded
    values = values if column.is_typed else convert_labels(values)
    return np.fromiter([*values, ""], object)[codes[rows]].tolist()


def _get_attributes(
    table: Table, layout: Layout, source_rows: dict[Column, Any], reserved: Container[str] = ()
) -> dict[str, Any]:
    """A DataFrame's column keeps its dtype. A repeated name is replaced by the column's index."""
    attributes = {}
    for column, rows in source_rows.items():
        is_repeated = column.label in attributes or column.label in reserved
        if column.filled:
            is_native = column.is_typed and table.format != "XES"
            cells = column.cells if is_native else _convert_cells(table, column, layout.options)
            attributes[str(column.index) if is_repeated else column.label] = cells[rows].copy()
    return attributes


def _convert_cells(table: Table, column: Column, options: Options) -> Array:
    """Return numbers if all cells are plain ones, and otherwise text, as for `007`."""
    numbers = np.asarray(column.cells) if column.is_parsed else None
    if numbers is None or np.fmax.reduce(np.abs(numbers)) >= 2**53:
        (codes, values), markers = column.encoded, options.get_missing_markers()
        values = list(map(str, values)) if column.is_parsed else values
        nulls = markers & {"NA"}  # R writes NA, while the other markers may be words
        texts = np.fromiter([*(None if v in nulls else v for v in values), None], object)
        if not column.is_numeric or any(re.match(r"0\d", str(value)) for value in values):
            return texts[codes]
        parsed = parse_numbers(values, table.decimal)
        if not markers.issuperset(compress(values, ~(np.abs(parsed) < 2**53))):
            return texts[codes]
        numbers = np.append(parsed, np.nan)[codes]
    numbers = mask_sentinels(numbers, options)
    return numbers.astype(np.int64) if are_integers(numbers) else numbers


def _read_weights(table: Table, layout: Layout) -> Array | None:
    if (column := layout.weights) is None:
        return None
    (codes, values), decimal = column.encoded, layout.options.decimal or table.decimal
    weights = np.append(parse_numbers(values, decimal), np.nan)[codes]
    if (is_invalid := ~((weights >= 0) & (weights < np.inf))).any():
        problem = f"{quote_cell([*values, ''][codes[is_invalid.argmax()]])} is not a weight"
        raise table.make_error(problem, "give 0 or more", row=is_invalid.argmax(), column=column)
    marked = [value for value in values if isinstance(value, str) and re.search("[.,]", value)]
    is_rare = 2 * len(marked) < len(values) and all(map(THOUSANDS.fullmatch, marked))
    if decimal is None and (is_rare or "," in "".join(marked)):  # 1.200 among counts
        check_thousands(marked, table.name)
    return weights
