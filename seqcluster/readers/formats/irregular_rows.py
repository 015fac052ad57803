"""Rows below the header that are not data: empty rows, comments, repeated headers and totals."""

from dataclasses import replace

import numpy as np
lazy import pandas as pd

from seqcluster.common.errors import InputError
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.readers import names
from seqcluster.readers.cells import format_list, is_number, normalize_cell, parse_numbers
from seqcluster.readers.column import Column
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table

_COMMENT = r"(##? |```|~~~)[^\n]*"


def drop_irregular_rows(table: Table, options: Options) -> Table:
    """Return the table without them, and with a note of each. The others keep their index."""
    columns, blanks = table.columns, [""] * len(table.columns)
    empty = np.setdiff1d(_find_rows(columns, blanks), table.overflow[0] if table.overflow else [])
    comments = np.empty(0, np.int64)
    if columns[0].type != "empty" and not columns[0].is_parsed:
        lone = _find_rows(columns[1:], blanks) if columns[1:] else np.arange(len(table))
        is_comment = pd.Series(columns[0].cells[lone]).str.fullmatch(_COMMENT, na=False)
        comments = lone[is_comment.to_numpy(bool)]
    groups = {"a remark": comments}
    # Concatenated files repeat their header. One that the user declared may also be a sequence.
    is_distinctive = table.families or any(map(names.is_id, table.names[:1]))
    if not all(map(is_number, filter(None, table.names))) and (
        is_distinctive or not options.header
    ):
        groups["a copy of the header"] = _find_rows(columns, [column.name for column in columns])
    is_kept = np.ones(len(table), bool)
    is_kept[np.concatenate([empty, *groups.values()])] = False
    if not is_kept.any():
        raise InputError(f"{table.name} is empty: it has no rows of data")
    last = len(table) - 1 - int(is_kept[::-1].argmax())
    if _is_total(table, last, is_kept):
        groups["the totals"], is_kept[last] = np.array([last]), False
    if is_kept.all():
        return table

    notes = [f"skipped {format_count(len(empty), 'empty row')}"] if len(empty) else []
    for description, rows in groups.items():
        if lines := [table.describe_row(row).removeprefix("line ") for row in rows.tolist()]:
            notes.append(f"skipped {description} on line {format_list(lines, 3)}")
    frame = table.frame[is_kept]
    for index in frame.select_dtypes("category"):
        frame[index] = frame[index].cat.remove_unused_categories()
    return replace(table, frame=frame, notes=table.notes + notes)


def _find_rows(columns: list[Column], expected: list[str], rows: Array | None = None) -> Array:
    """Return the rows, or those of `rows`, in which each column has its `expected` text."""
    for column, text in zip(columns, expected, strict=False):
        if (rows is not None and not len(rows)) or (
            column.is_parsed and text and not is_number(text)
        ):
            return np.empty(0, np.int64)
        cells = column.cells if rows is None else column.cells[rows]
        matches = np.flatnonzero(
            cells.isin([text, f"{text} ", f" {text}", f"\ufeff{text}"]) if text else cells.isna()
        )
        rows = matches if rows is None else rows[matches]
    return np.asarray(rows)


def _is_total(table: Table, row: int, is_kept: Array) -> bool:
    """Return True if the row is labeled as a total, and most of its numbers are sums or means."""
    cells = [column.cells[row] for column in table.columns]
    labels = (normalize_cell(cell) for cell in cells if isinstance(cell, str))
    if not names.is_total(next(filter(None, labels), "")):
        return False
    matches = []
    for column, total in zip(table.columns, parse_numbers(cells, table.decimal), strict=True):
        if not np.isnan(total):
            numbers = parse_numbers(list(column.cells[:row][is_kept[:row]]), table.decimal)
            numbers = numbers[~np.isnan(numbers)]
            tolerance = 10.0 ** -len(f"{total:.15g}".partition(".")[2]) / 2  # its rounding
            results = [numbers.sum(), numbers.mean()] if len(numbers) > 1 else []
            matches.append(np.isclose(total, results, rtol=1e-3, atol=tolerance).any())
    return bool(2 * sum(matches) > len(matches))
