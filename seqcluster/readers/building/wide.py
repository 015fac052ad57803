"""Building one sequence from each row, or from each column."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.common.errors import InputError, SuggestedOptions
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.data.hashing import factorize_array
from seqcluster.data.metadata import RowFields
from seqcluster.data.ragged import compute_offsets, take_rows
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import format_token
from seqcluster.readers import names
from seqcluster.readers.building.fields import build_row_fields, convert_labels
from seqcluster.readers.building.items import AS_SERIES, Items
from seqcluster.readers.building.numbers import decode_numbers
from seqcluster.readers.building.tokens import normalize_tokens, read_matrix
from seqcluster.readers.cells import parse_numbers, split_cell
from seqcluster.readers.column import MISSING, Encoded, combine_codes, get_names
from seqcluster.readers.datetimes import read_times
from seqcluster.readers.layout import Layout
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import NEARLY_ALL


def build_wide(table: Table, layout: Layout) -> Items:
    def locate(row: int, position: int) -> str:
        index = position * layout.channel_count if options.split is None else 0
        return table.locate(row, layout.items[index] if index < len(layout.items) else None)

    options, steps = layout.options, []
    if layout.items[0].type == "list":
        kind = "tokens" if options.kind == "tokens" or options.states else None
        rows = Sequences(list(layout.items[0].cells), kind=kind)
        tokens = None if rows.tokens is None else list(rows.tokens)
        items = Items(rows.values, rows.offsets, tokens, locate)
        items.channel_names, steps = rows.metadata.channel_names, list(map(str, rows.times or ()))
    elif options.split is not None:
        items = _split_cells(table, layout, locate)
    else:
        matrix, tokens = read_matrix(table, layout)
        values = matrix.reshape(-1, layout.channel_count) if layout.channels else matrix.reshape(-1)
        offsets = np.arange(len(table) + 1) * (len(layout.items) // layout.channel_count)
        items = Items(values, offsets, tokens, locate)
        steps = get_names(layout.items[:: layout.channel_count])
    if layout.channels:  # x1 and y1 are at the time 1
        stem = re.compile(re.escape(layout.channels[0]), re.IGNORECASE)
        steps = [stem.sub("", step, count=1).strip("-_ .") or step for step in steps]
    items.fields = build_row_fields(table, layout)
    _finish_rows(table, layout, items, steps, _parse_step_times(steps))
    return items


def build_transposed(table: Table, layout: Layout) -> Items:
    """The rows are sorted by their times, if those can be parsed."""
    rows, steps, times = np.arange(len(table)), [], None
    if layout.time:
        with suppress(InputError):
            times = read_times(table, layout.time, layout.options).instants
            rows, times = np.argsort(times, kind="stable"), np.sort(times)
        codes, values = layout.time[0].encoded
        labels = [format_token(value).removesuffix(" 00:00:00") for value in [*values, ""]]
        steps = [labels[code] for code in codes[rows]]
    matrix, tokens = read_matrix(table, layout)
    items = Items(
        matrix[rows].T.reshape(-1),
        np.arange(len(layout.items) + 1) * len(rows),
        tokens,
        lambda sequence, position: table.locate(rows[position], layout.items[sequence]),
        RowFields(ids=convert_labels([column.name or column.index for column in layout.items])),
    )
    _finish_rows(table, layout, items, steps, times)
    return items


def _encode_cells(cells: Any) -> Encoded:
    codes, values = pd.factorize(np.asarray(cells, object))
    return Encoded(codes.astype(np.int32), values.tolist())


def _split_cells(table: Table, layout: Layout, locate: Callable[[int, int], str]) -> Items:
    """Each distinct row of cells is split once."""
    columns, separator = [column.encoded for column in layout.items], layout.options.split or ""
    rows, first_rows = factorize_array(combine_codes([column.codes for column in columns]))
    pieces = [
        [
            p
            for c in columns
            if c.codes[row] != MISSING
            for p in split_cell(c.values[c.codes[row]], separator)
        ]
        for row in first_rows.tolist()
    ]
    offsets = compute_offsets(np.fromiter(map(len, pieces), np.int64))
    codes, tokens = _encode_cells(list(chain.from_iterable(pieces)))
    codes, offsets = take_rows(codes, offsets, rows.astype(np.int64), np.diff(offsets)[rows])
    items = Items(codes, offsets, tokens, locate)
    if layout.options.kind != "tokens":
        numbers = decode_numbers(table, Encoded(codes, tokens), layout.options, items.locate_item)
        items.values, items.tokens = numbers, None
    return items


def _append_overflow(table: Table, layout: Layout, items: Items, labels: Array, cells: Any) -> None:
    """Cells beyond the last column continue the sequence, or are reported, or are an error."""
    rows = table.frame.index.get_indexer(labels)
    rows, encoded = rows[rows >= 0], _encode_cells(cells[rows >= 0])
    if not layout.is_open_ended and layout.options.get_stated("columns", "channels"):
        items.notes.append(f"left out: {format_count(len(rows), 'cell')} beyond the last column")
    elif not layout.is_open_ended and len(rows):
        width, line = table.frame.shape[1], int(table.describe_row(rows[0]).split()[-1])
        count = format_count(width + np.sum(rows == rows[0]), "cell")
        problem = f"the row has {count} where the table has {width}"
        skip = SuggestedOptions({"skip_rows": [line]}, "to leave it out")
        raise table.make_error(problem, "fix it", skip, row=rows[0])
    elif len(rows):
        if items.tokens is None:
            values = decode_numbers(table, encoded, layout.options, lambda i: table.locate(rows[i]))
        else:
            values = np.where(encoded.codes == MISSING, MISSING, encoded.codes + len(items.tokens))
            items.tokens += encoded.values
        items.values = np.insert(items.values, items.offsets[rows + 1], values)
        items.offsets = items.offsets + compute_offsets(np.bincount(rows, minlength=len(table)))


def _finish_rows(table: Table, layout: Layout, items: Items, steps: list[str], times: Any) -> None:
    """Remove the padding, and apply the missing-value policy. The `steps` are at `times`."""
    if table.overflow:
        _append_overflow(table, layout, items, *table.overflow)
    items.times = convert_labels(steps)
    normalize_tokens(items, table, layout)
    if items.has_missing() or table.overflow or layout.options.split is not None:
        _remove_padding(table, layout, items)
        has_times = times is not None and len(times) >= items.lengths.max()
        items.apply_missing_policy(layout.options.missing, (lambda _: times) if has_times else None)


def _remove_padding(table: Table, layout: Layout, items: Items) -> None:
    """Points keep their length. A row without numbers is left out, and one without tokens stays."""
    are_points, policy = layout.options.kind == "points", layout.options.missing
    lengths = items.compute_unpadded_lengths(items.find_missing(np.all))
    is_empty = lengths == 0
    if are_points:
        lengths = np.minimum(items.lengths, _get_point_length(items, layout, lengths)) * ~is_empty
    items.truncate_rows(lengths)
    describe = table.describe_row if layout.form == "wide" else lambda i: layout.items[i].label
    if items.tokens is not None or is_empty.all():
        if count := is_empty.sum():
            items.notes.append(f"{format_count(count, 'row')} without tokens")
    elif policy == "error" and is_empty.any():
        location = items.locate(int(is_empty.argmax()), 0)
        raise InputError("the row has no numbers", "remove it", location=location)
    elif are_points and policy == "interpolate" and items.has_missing():
        problem = "a number is missing from a row of measurements"
        raise items.make_error(items.find_missing().argmax(), problem, "fill it in", AS_SERIES)
    elif are_points and policy == "drop":
        items.drop_incomplete_rows("row", describe)
    else:
        items.drop_rows(is_empty, "row", "without numbers", describe)


def _get_point_length(items: Items, layout: Layout, lengths: Array) -> int:
    """Return the number of variables. A few longer rows are errors."""
    length = max(int(np.bincount(lengths).argmax()), len(get_names(layout.items)))
    if 0 < np.mean(lengths > length) <= 1 - NEARLY_ALL:
        row = int(np.argmax(lengths > length))
        count = format_count(lengths[row], "number")
        as_series = SuggestedOptions({"kind": "series"}, "if each row is a series")
        problem = f"the row has {count} where the others have {length}"
        raise InputError(problem, "fix it", as_series, location=items.locate(row, length))
    return int(lengths.max())


def _parse_step_times(steps: list[str]) -> Array | None:
    """Return the times of the steps, if their names give them: `0,1,10`, `t0,t1,t10` or dates."""
    times = parse_numbers(steps)
    if steps and (np.isnan(times).any() or all(map(str.isdecimal, steps))):
        times = np.array(names.parse_counter(steps) or times)
    if all(re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:]+)?", step) for step in steps):
        with suppress(ValueError):
            times = np.array(steps, "datetime64[s]").astype(np.int64)
    return times if (np.diff(times) > 0).all() else None
