"""One column of a table: its cells, their codes, and the statistics of a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.hashing import factorize_array
from seqcluster.data.vocabulary import format_token
from seqcluster.readers.cells import (
    MISSING_MARKERS,
    are_mostly_numbers,
    is_date,
    normalize_cell,
    parse_numbers,
    quote_cell,
)
from seqcluster.readers.thresholds import NEARLY_ALL

MISSING = -1
"""The code of an empty cell."""


class Encoded(NamedTuple):
    """Row `i` holds `values[codes[i]]`, or nothing if its code is `MISSING`."""

    codes: Array
    values: list[Any]


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    name: str
    cells: Any  # a pandas extension array
    sample_rows: Array
    is_typed: bool
    """Whether the source declares types. Otherwise every cell was text, and pandas parsed it."""
    has_header: bool
    is_level: bool = False  # of a DataFrame's index
    cache: dict[Any, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"column {quote_cell(self.name)}" if self.name else f"column {self.index} (from 0)"

    @property
    def label(self) -> str:
        return self.name or f"column {self.index}"

    @property
    def is_parsed(self) -> bool:
        """Whether the cells have a numeric dtype."""
        return self.cells.dtype.kind in "iuf"

    @property
    def is_categorical(self) -> bool:
        return self.is_typed and self.cells.dtype == "category"

    @cached_property
    def encoded(self) -> Encoded:
        """The whole column, with one code for cells that differ only invisibly."""
        cells = self.cells
        if self.type == "list":
            cells = cells.map(tuple, na_action="ignore")
        if cells.dtype == "category" and not self.is_typed:
            codes, values = cells.codes, cells.categories.tolist()
        else:
            codes, uniques = factorize_cells(cells)
            codes = codes.astype(np.min_scalar_type(-len(uniques) - 1))
            values = uniques.astype(object).tolist()  # Python's scalars, rather than NumPy's
        if self.is_parsed:
            return Encoded(codes, values)
        normalized = [normalize_cell(v) if isinstance(v, str) else v for v in values]
        if normalized == values and "" not in values:
            return Encoded(codes, values)
        return merge_equal_values(codes, normalized)

    @cached_property
    def sample(self) -> list[Any]:
        """The normalized cells of the sampled rows, with "" for an empty one."""
        return _normalize_sample(self.cells[self.sample_rows])

    @cached_property
    def filled(self) -> list[Any]:
        """The non-empty cells of the sample; if it has none, the first of the whole column."""
        if not (filled := [cell for cell in self.sample if cell != ""]):
            rows = np.flatnonzero(~self.cells.isna())[: len(self.sample_rows)]
            return [cell for cell in _normalize_sample(self.cells[rows]) if cell != ""]
        return filled

    @cached_property
    def vocabulary(self) -> set[str]:
        """The distinct cells of `filled`, as text so that columns can be compared."""
        return set(map(format_token, set(self.filled)))

    @cached_property
    def numbers(self) -> Array:
        """The sample as numbers, with NaN for other cells."""
        if self.is_parsed:
            return self.cells[self.sample_rows].to_numpy(np.float64, na_value=np.nan)
        return parse_numbers(self.sample)

    @cached_property
    def type(self) -> str:
        """The type of most cells: "integer", "decimal", "date", "text", "list" or "empty"."""
        if self.is_parsed:
            has_fractions = any(number % 1 for number in self.filled)
            return "decimal" if has_fractions else "integer" if self.filled else "empty"
        if _LIST in set(self.filled):
            return "list"
        if self.vocabulary <= MISSING_MARKERS:
            return "empty"
        if not self.is_categorical and are_mostly_numbers(self.filled):
            return "decimal" if (np.floor(self.numbers) < self.numbers).any() else "integer"
        dates = set(filter(is_date, set(self.filled)))
        return "date" if 2 * sum(c in dates for c in self.filled) > len(self.filled) else "text"

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "decimal")

    @cached_property
    def is_full(self) -> bool:
        return self.sample.count("") <= (1 - NEARLY_ALL) * len(self.sample)

    @cached_property
    def is_unique(self) -> bool:
        """Whether nearly all sampled rows differ. A namesake does not disqualify ids."""
        return len(set(self.filled)) >= NEARLY_ALL * len(self.sample)


_LIST = sentinel("_LIST")
"""Replaces a list in a sample, whose cells must be hashable."""


def _normalize_sample(cells: Any) -> list[Any]:
    def normalize_value(cell: Any) -> Any:
        if isinstance(cell, str):
            return normalize_cell(cell)
        if isinstance(cell, list | tuple | np.ndarray) or hasattr(cell, "iloc"):
            return _LIST
        return cell if cell.__hash__ else str(cell)

    values = np.array(cells.astype(object), object)
    values[cells.isna()] = ""
    return values.tolist() if cells.dtype.kind in "iuf" else list(map(normalize_value, values))


def factorize_cells(cells: Any) -> tuple[Array, Any]:
    try:
        return cells.factorize()
    except TypeError:  # dicts and sets are unhashable
        return cells.map(str, na_action="ignore").factorize()


def merge_equal_values(codes: Array, values: list[Any]) -> Encoded:
    """Give equal values one code, and the empty string the code `MISSING`."""
    code_of = {"": MISSING}
    new_codes = [code_of.setdefault(value, len(code_of) - 1) for value in values]
    if len(code_of) - 1 < len(values):
        codes = np.array([*new_codes, MISSING], np.int32)[codes]
    return Encoded(codes, list(code_of)[1:])


def combine_codes(parts: Sequence[Array], row_count: int = 0) -> Array:
    """Return a code for each distinct combination, in order of appearance."""

    def combine_pair(first: Array, second: Array) -> Array:
        return factorize_array(first * np.int64(second.max(initial=0) + 2) + second + 1)[0]

    first, *others = parts or [np.zeros(row_count, np.int32)]
    return reduce(combine_pair, others, factorize_array(first)[0])


def find_group_values(codes: Array, groups: Array) -> Array | None:
    """Return each group's code, ignoring empty cells; None if some group has two."""
    is_filled = codes != MISSING
    values = np.full(groups.max() + 1, MISSING, codes.dtype)
    values[groups[is_filled]] = codes[is_filled]
    return None if ((codes != values[groups]) & is_filled).any() else values


def get_names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns if column.name]
