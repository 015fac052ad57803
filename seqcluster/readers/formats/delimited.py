"""Delimited text. Its first records show the header and the dtypes, and pandas reads the rest."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, zip_longest
from statistics import median_high
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster import limits
from seqcluster.common.errors import InputError
from seqcluster.data.ragged import are_integers
from seqcluster.readers.cells import (
    MISSING_MARKERS,
    detect_decimal_mark,
    format_list,
    normalize_cell,
    quote_cell,
)
from seqcluster.readers.formats.dialect import detect_dialect
from seqcluster.readers.formats.header import HeaderFinder, Row
from seqcluster.readers.formats.irregular_rows import drop_irregular_rows
from seqcluster.readers.formats.records import Records, read_csv
from seqcluster.readers.formats.source import Source, check_line_size, read_blocks
from seqcluster.readers.names import is_id
from seqcluster.readers.options import Options, to_list
from seqcluster.readers.table import Table, get_sample_size
from seqcluster.readers.thresholds import MAX_PREAMBLE_ROWS

_HEAD_CHARACTERS = 2**14
_MIN_WIDTH, _MAX_WIDTH = 64, 4096  # of the frame of a ragged table; further cells overflow
_WORD = re.compile(r"(?i)(?!(true|false|-?inf|-?infinity|nan)$)(.*[^\W\de]|e$|.*\d[-:/]\d)")
"""A cell that keeps pandas from converting its column to numbers or booleans."""


def load_text(source: Source, options: Options) -> Table:
    loader = _TextLoader(source, options)
    source.check_line_sizes()
    try:
        return drop_irregular_rows(loader.load_table(), options)
    except pd.errors.ParserError:
        location = f"{source.name}, line {loader.records.lines[-1]}"
        raise InputError('a quote (") is never closed', "remove it", location=location) from None


class _TextLoader:
    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.options = source, options
        self.head, self.is_complete = _read_head(source, options)
        self.sep, self.comments = detect_dialect(self.head, options)
        stated = options.get_skipped_lines()
        self.skipped = self.comments | {n for n in range(self.head.count("\n") + 2) if n in stated}
        self.head_records = Records(self.head, self.sep, self.skipped)

    @cached_property
    def records(self) -> Records:
        """All the records. A large file is scanned only for a line number, or if pandas fails."""
        if self.is_complete:
            return self.head_records
        with self.source.open_text(self.options.encoding) as file:
            return Records(file.read().removeprefix("\ufeff"), self.sep, self.skipped)

    def load_table(self) -> Table:
        name, (rows, lines) = self.source.name, self._parse_head()
        if all(row[0].startswith("# ") and not row[1:] for row in rows):
            raise InputError(f"{name} is empty: it has no rows of data")
        finder = HeaderFinder(name, [row[: 2 * _MIN_WIDTH] for row in rows], lines, self.options)
        header, start = finder.find_header()
        notes = ["no header" if header is None else f"header on line {lines[header]}"]
        titles = [
            f"line {lines[i]} ({quote_cell(max(rows[i], key=len))})"
            for i in range(start)
            if i != header
        ]
        if titles:
            notes.append(f"skipped above the data: {format_list(titles, 3)}")
        if comments := list(map(str, sorted(self.comments))):
            notes.append(f"skipped a remark on line {format_list(comments, 3)}")

        names, rows = [] if header is None else rows[header], rows[start:]
        names = ["", *names] if _has_unnamed_row_names(names, rows) else names
        names = _align_names(names, rows) if self.sep == "\t" else names
        decimal = self.options.decimal or detect_decimal_mark(set(chain(*rows)), self.sep)
        # Empty rows below the header have source positions, as they have in `read_csv`.
        first = self.head_records.lines.index(lines[start - 1]) + 1 if start else 0
        frame, overflow = self._load_frame(first, names, rows, decimal or ".")
        return Table(
            name,
            frame,
            names,
            is_typed=False,
            get_line=lambda position: self.records.lines[first + position],
            overflow=overflow,
            sep=self.sep,
            decimal=decimal,
            notes=notes,
            warnings=finder.warnings,
        )

    def _parse_head(self) -> tuple[list[Row], list[int]]:
        """Return the first non-empty rows without their trailing empty cells, and their lines."""
        records = self.head_records
        if not (
            texts := records.texts if self.is_complete else records.texts[:-1] or records.texts
        ):
            return [], []
        width = median_high(text.count(self.sep) for text in texts) + 1
        cells, counts = records.parse_cells(texts[: get_sample_size(width)])
        normalized, rows = map(normalize_cell, cells.fillna("").tolist()), {}
        for line, count in zip(records.lines, counts, strict=False):
            row = rows[line] = [next(normalized) for _ in range(count)]
            while row and not row[-1]:
                row.pop()
        return list(filter(None, rows.values())), list(filter(rows.get, rows))

    def _load_frame(self, first: int, names: Row, rows: list[Row], decimal: str) -> tuple[Any, Any]:
        """pandas infers each dtype. Where that loses information, the column is read as text."""
        lengths = list(map(len, rows))
        width = min(max(lengths), max(_MIN_WIDTH, 2 * median_high(lengths)), _MAX_WIDTH)
        width = max(width, len(names))
        columns = zip_longest([""] * width, *(row[:width] for row in rows), fillvalue="")
        types = [self._infer_type(i, names, set(c), decimal) for i, c in enumerate(columns)]
        is_sample = not self.is_complete or len(rows) < len(self.head_records.texts) - first
        if is_sample and "integer" in types and self._has_leading_zeros():
            types = ["verbatim" if name == "integer" else name for name in types]
        fallback = "verbatim" if {"verbatim", "word"} & set(types) else "integer"
        types = [fallback if column_type == "empty" else column_type for column_type in types]
        # Without pyarrow, strings are Python objects and categories are faster.
        is_arrow = pd.StringDtype().storage == "pyarrow"
        dtypes = {"verbatim": "str"} | ({} if is_arrow else {"word": "category"})
        dtype = {index: dtypes[t] for index, t in enumerate(types) if t in dtypes}
        markers = list(self.options.get_missing_markers() & MISSING_MARKERS)
        na_values = {index: markers if t == "decimal" else [""] for index, t in enumerate(types)}
        arguments = {"na_values": na_values, "decimal": decimal}
        frame, overflow = self._parse_frame(first, width, dtype=dtype, **arguments)
        if lossy := [index for index, cells in frame.items() if _is_lossy(cells, types[index])]:
            dtype |= dict.fromkeys(lossy, "str")
            frame, overflow = self._parse_frame(first, width, dtype=dtype, **arguments)
        return frame, overflow

    def _has_leading_zeros(self) -> bool:
        """Scan the whole file for a cell such as `007`, which pandas would merge with `7`."""
        tail, boundary = b"", ord(" ") if f"{self.sep} " in self.head else self.sep.encode()[-1]
        for block in read_blocks(self.source.name, self.source.open_binary()):
            chars, tail = np.frombuffer(tail + block, np.uint8), block[-2:]
            before, first, second = chars[:-2], chars[1:-1], chars[2:]
            is_start = (before == boundary) | (before == ord('"')) | (before <= ord("\r"))
            if (is_start & (first == ord("0")) & (second - ord("0") < 10)).any():
                return True
        return False

    def _infer_type(self, index: int, names: Row, cells: set[str], decimal: str) -> str:
        """Numerals are "verbatim" if parsing is lossy, as for `007` or the token `NA`."""
        options, mark = self.options, re.escape(decimal)
        text = "".join(f"{cell}\n" for cell in cells - MISSING_MARKERS)
        if re.fullmatch(r"(-?(0|[1-9]\d{0,14})\n)*+", text):
            return "verbatim" if cells & MISSING_MARKERS - {""} else "integer" if text else "empty"
        if not re.fullmatch(rf"([-+]?(0|[1-9]\d{{0,14}})?({mark}\d*)?([eE][-+]?\d+)?\n)*+", text):
            is_unique = len(cells) > MAX_PREAMBLE_ROWS and pd.StringDtype().storage != "pyarrow"
            return (
                "verbatim" if not any(map(_WORD.match, cells)) else "text" if is_unique else "word"
            )
        roles = (options.case, options.id_column, options.weight_column)
        keys = {str(key).casefold() for role in roles for key in to_list(role)}
        is_key = not keys.isdisjoint([str(index), *map(str.casefold, names[index : index + 1])])
        is_key |= any(map(is_id, names[index : index + 1]))
        is_month = re.fullmatch(r"(\d\d?\.(19|20)\d\d\n)+", text)
        are_labels = options.kind == "tokens" or options.states is not None
        return "verbatim" if is_key or is_month or are_labels else "decimal"

    def _parse_frame(self, first: int, width: int, **arguments: Any) -> tuple[Any, Any]:
        source, sep, encoding = self.source, self.sep, self.source.path and self.options.encoding
        skip_count = self.head_records.lines[first] - 1
        preamble = self.head.split("\n", skip_count)[:skip_count]
        has_open_quote = any(line.count('"') % 2 for line in preamble)  # `skiprows` counts records
        can_skip = max(self.skipped, default=0) <= skip_count and not has_open_quote
        if can_skip and sep.isascii() and not self.is_complete:
            arguments |= {"skiprows": skip_count, "names": range(width), "encoding": encoding}
            content = source.path if source.content is None else source.open_binary()
            with suppress(pd.errors.ParserError, UnicodeError):  # a long row, or an error to locate
                # `skipinitialspace` disables the fastest tokenizer.
                frame = read_csv(content, sep, skipinitialspace=f"{sep} " in self.head, **arguments)
                if (
                    isinstance(frame.index, pd.RangeIndex)
                    and self.head_records.texts[first].count(sep) < width
                ):
                    return frame, None
            arguments = {name: arguments[name] for name in ("dtype", "na_values", "decimal")}
        return self.records.parse_frame(first, width, **arguments)


def _read_head(source: Source, options: Options) -> tuple[str, bool]:
    """Return the first lines, including all skipped ones, and whether they are the whole file."""
    skipped = options.get_skipped_lines()
    last_skipped = len(skipped) if isinstance(skipped, range) else max(skipped, default=0)
    lines: list[str] = []
    size, min_count = 0, last_skipped + 2 * MAX_PREAMBLE_ROWS
    with source.open_text(options.encoding) as file:
        while line := file.readline(limits.LINE_BYTES + 1):
            check_line_size(f"{source.name}, line {len(lines) + 1}", len(line))
            if len(lines) >= min_count and size > _HEAD_CHARACTERS:
                break
            lines.append(line)
            size += len(line)
    head = "".join(lines).removeprefix("\ufeff")
    if re.search(r"[\0-\x08]", head[:_HEAD_CHARACTERS]):
        raise source.make_binary_error()
    return head, not line


def _has_unnamed_row_names(header: Row, rows: Sequence[Row]) -> bool:
    """R's `write.table` omits the column of row names from the header."""
    if len(rows) < 3 or not header or any(len(row) != len(header) + 1 for row in rows):
        return False
    first_cells = [row[0] for row in rows]
    words = {cell for cell in first_cells if not re.fullmatch(r"[-+\d.,eE]+", cell)}
    words -= set(chain.from_iterable(row[1:] for row in rows))
    are_numbered = first_cells == [str(number + 1) for number in range(len(rows))]
    return are_numbered or (len(words) == len(rows) and len(header) > 1)


def _is_lossy(cells: Any, expected_type: str) -> bool:
    """Rows below the head may mix the types, or hold numerals that a float does not preserve."""
    if cells.dtype.kind == "f" and expected_type not in ("word", "text"):
        values = cells.to_numpy()
        is_respelled = expected_type == "integer" and are_integers(values)  # `1e3` among codes
        return is_respelled or bool(max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= 2**53)
    return cells.dtype not in ("str", "category", "int64")


def _align_names(header: Row, rows: Sequence[Row]) -> Row:
    """Tabs that only align the text give the header and the rows different empty cells."""
    is_filled, labels = list(map(any, zip_longest(*rows))), list(filter(None, header))
    if sum(is_filled) != len(labels) or len(is_filled) <= len(header):
        return header
    return [labels.pop(0) if has_cells else "" for has_cells in is_filled]
