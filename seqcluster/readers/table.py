"""`Table`: a loaded DataFrame, with the lookup of columns and the location of cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from seqcluster.common.errors import InputError, InputWarning, SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.readers import names
from seqcluster.readers.cells import format_list, quote_cell
from seqcluster.readers.column import MISSING, Column
from seqcluster.readers.thresholds import MAX_PREAMBLE_ROWS, SAMPLE_CELLS, SAMPLE_ROWS


def get_sample_size(width: int) -> int:
    return min(SAMPLE_ROWS, max(SAMPLE_CELLS // max(width, 1), 2 * MAX_PREAMBLE_ROWS))


@dataclass(eq=False)
class Table:
    name: str
    frame: Any
    """For text, its index holds the position of each row in the source, as in `read_csv`."""
    names: list[str]  # empty if there is no header
    is_typed: bool = True
    get_line: Callable[[int], int] | None = None
    """The source line of an index label. It may scan the file, so it is for messages only."""
    overflow: tuple[Array, Any] | None = None
    """Cells to the right of the last column, in reading order: their index labels and text."""
    sep: str | None = None
    decimal: str | None = None
    format: str = "DataFrame"
    path: Path | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[InputWarning] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns, followed by the levels of an index that is more than row numbers."""
        # The sample is random rather than strided, since a stride can equal the length of a case.
        size = min(get_sample_size(self.frame.shape[1]), len(self))
        rows = np.sort(np.random.default_rng(0).choice(len(self), size, replace=False))
        labels = self.names + [""] * (self.frame.shape[1] - len(self.names))
        columns = [
            Column(index, labels[index], series.array, rows, self.is_typed, bool(self.names))
            for index, (_, series) in enumerate(self.frame.items())
        ]
        index = self.frame.index
        if index.nlevels > 1 or index.name is not None or index.dtype.kind not in "iu":
            for level, label in enumerate(index.names):
                name, cells = "" if label is None else str(label), index.get_level_values(level)
                columns.append(
                    Column(len(columns), name, cells.array, rows, True, True, is_level=True)
                )
        return columns

    @cached_property
    def families(self) -> list[list[Column]]:
        """The numbered families, largest first. One that ends the header has the longer rows."""
        families = names.find_families({i: name for i, name in enumerate(self.names) if name})
        unnamed = range(len(self.names), self.frame.shape[1])
        families = [[*f, *unnamed] if len(self.names) - 1 in f else f for f in families]
        return [[self.columns[index] for index in family] for family in families]

    @cached_property
    def _columns_by_name(self) -> dict[Any, Column]:
        columns = [column for column in reversed(self.columns) if column.name]
        by_name = {_simplify_name(c.name): c for c in columns} | {c.name: c for c in columns}
        if self.is_typed and self.names:
            return dict(zip(self.frame.columns, self.columns, strict=False)) | by_name
        return by_name

    def find_column(self, key: Any) -> Column | None:
        """Return the column with this name, or else at this index."""
        by_name, width = self._columns_by_name, self.frame.shape[1]
        is_integer = isinstance(key, Integral) and not isinstance(key, bool)
        if is_integer and key not in by_name and -width <= key < len(self.columns):
            return self.columns[key + width if key < 0 else key]
        text = str(key).strip()
        column = by_name.get(key) or by_name.get(text) or by_name.get(_simplify_name(text))
        is_index = text.isdecimal() and int(text) < len(self.columns)
        return column or (self.columns[int(text)] if is_index else None)

    def get_column(self, key: Any) -> Column:
        """`find_column`, or an error that lists the columns."""
        if column := self.find_column(key):
            return column
        problem = f"there is no column {quote_cell(key)}"
        if self.names:
            known = [quote_cell(column.name) for column in self.columns if column.name]
            raise self.make_error(problem, f"choose from {format_list(known, 20)}")
        by_index = f"give a position from 0 to {len(self.columns) - 1}"
        raise self.make_error(
            f"{problem}, and no header", by_index, SuggestedOptions({"header": True})
        )

    def get_key(self, column: Column) -> str | int:
        """Return the value of an option that selects `column`."""
        return column.name if self._columns_by_name.get(column.name) is column else column.index

    def select_columns(self, keys: Any) -> list[Column]:
        """Return columns by name, index, family (`"item"`), range (`"jan:dec"`) or slice."""
        columns = self.columns[: self.frame.shape[1]]
        if isinstance(keys, slice):
            return columns[keys]
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return [column for key in keys for column in self.select_columns(key)]
        if column := self.find_column(keys):
            return [column]
        text = str(keys)
        for family in self.families:
            if names.get_stem(family[0].name) == names.get_stem(text) == names.get_template(text):
                return family
        # The names may hold colons too, as in "00:00:23:30".
        for ends in [(text[:i], text[i + 1 :]) for i, char in enumerate(text) if char == ":"]:
            if text.count(":") == 1 or all(not end or end in self.names for end in ends):
                first, last = (self.get_column(end).index if end else None for end in ends)
                return columns[first : None if last is None else last + 1]
        return [self.get_column(keys)]

    def format_columns(self, columns: Sequence[Column], is_open_ended: bool = False) -> Any:
        """Return the shortest keys from which `select_columns` gives `columns`."""
        keys = list(map(self.get_key, columns))
        span = f"{keys[0]}:{'' if is_open_ended else keys[-1]}"
        if len(keys) > 2 and span.count(":") == 1 and self.select_columns(span) == list(columns):
            return span
        stem = names.get_stem(columns[0].name)
        if stem and list(columns) in self.families and self.select_columns(stem) == list(columns):
            return stem
        return [*keys[:-1], f"{keys[-1]}:"] if is_open_ended else keys if keys[1:] else keys[0]

    def locate(self, row: Any = None, column: Column | None = None) -> str:
        """Return the file, and the line and the column if they are given."""
        parts = [self.name, None if row is None else self.describe_row(int(row)), column]
        return ", ".join(str(part) for part in parts if part)

    def describe_row(self, row: int) -> str:
        label = self.frame.index[row : row + 1].tolist()[0]
        return f"line {self.get_line(label)}" if self.get_line else f"row {label!r}"

    def make_error(
        self, problem: str, *suggestions: Any, row: Any = None, column: Column | None = None
    ) -> InputError:
        return InputError(problem, *suggestions, location=self.locate(row, column))

    def check_filled(self, column: Column, role: str) -> None:
        if (is_missing := column.encoded.codes == MISSING).any():
            problem, suggestion = f"the {role} is missing", "fill it in, or remove the row"
            raise self.make_error(problem, suggestion, row=is_missing.argmax(), column=column)


def _simplify_name(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())
