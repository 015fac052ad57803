"""`Panel`: the rows of a sample of cases, and the structure that a time gives them."""

from contextlib import suppress
from copy import replace
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seqcluster.common.errors import InputError
from seqcluster.common.types import Array
from seqcluster.data.ragged import compute_item_positions, compute_offsets
from seqcluster.readers.column import (
    MISSING,
    Column,
    combine_codes,
    factorize_cells,
    find_group_values,
)
from seqcluster.readers.datetimes import convert_epoch, read_times
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import MIN_PATTERN_ROWS, NEARLY_ALL, SAMPLE_ROWS

type Key = tuple[Column, ...]
"""Columns that together identify a case, a time or an event."""


@dataclass(frozen=True)
class Panel:
    """Without a `time`, the rows are in file order and have none of the structures."""

    table: Table
    options: Options
    case: Key
    case_count: int
    is_contiguous: bool
    """Whether the rows of each case are adjacent."""
    rows: Array
    """The first rows of the sampled cases, by case and then in file order."""
    cases: Array
    time: Key = ()
    _by_time: dict[Key, Panel] = field(default_factory=dict)

    def order_by(self, *time: Column) -> Panel:
        if time not in self._by_time:
            self._by_time[time] = replace(self, time=time)
        return self._by_time[time]

    def varies(self, column: Column) -> bool:
        """Return True if some case has two different values in the column."""
        return find_group_values(factorize_cells(column.cells[self.rows])[0], self.cases) is None

    @cached_property
    def all_times(self) -> Array:
        """A value in time order for each row of the table. Building reports ambiguous dates."""
        for day_first in (self.options.day_first, True):
            with suppress(InputError):
                options = replace(self.options, day_first=day_first)
                return convert_epoch(read_times(self.table, self.time, options).instants)
        return self.time[0].encoded.codes.astype(np.float64)

    @cached_property
    def ranks(self) -> Array:
        return np.unique(self.all_times[self.rows], return_inverse=True)[1]

    @cached_property
    def sorted_rows(self) -> Array:
        return self.rows[np.lexsort([self.ranks, self.cases])]

    def take_sorted(self, column: Column) -> Array:
        """Return the column's times as floats, in the order of `sorted_rows`."""
        return self.order_by(column).all_times[self.sorted_rows].astype(np.float64)

    @cached_property
    def is_step(self) -> Array:
        """Whether each row and the next belong to one case."""
        return np.diff(self.cases) == 0

    @cached_property
    def uniqueness(self) -> float:
        """The fraction of the rows that have a time of their own within their case."""
        fraction = int(combine_codes([self.cases, self.ranks]).max() + 1) / len(self.rows)
        if np.bincount(self.cases).max() < MIN_PATTERN_ROWS * SAMPLE_ROWS:
            return fraction
        # A truncated case may repeat its times below the sample.
        time_count = 1 + np.count_nonzero(np.diff(np.sort(self.all_times.astype(np.float64))))
        return min(fraction, self.case_count * int(time_count) / len(self.table))

    @property
    def is_unique(self) -> bool:
        return self.uniqueness >= NEARLY_ALL

    @cached_property
    def regularity(self) -> float:
        """The fraction of the intervals between distinct times that have the median length."""
        intervals = np.diff(np.sort(self.all_times[self.rows].astype(np.float64)))
        intervals = intervals[intervals > 0]
        if not self.time or not len(intervals):
            return 0.0
        return float(np.isclose(intervals, np.median(intervals), rtol=1 - NEARLY_ALL).mean())

    @property
    def is_grid(self) -> bool:
        """Whether the cases are observed at mostly the same times, once at each."""
        case_count, time_count = int(self.cases[-1]) + 1, int(self.ranks.max()) + 1
        min_size = max(2 * case_count, 1.5 * time_count, case_count * time_count / 2)
        return len(self.rows) >= min_size and self.is_unique

    @property
    def is_monotonic(self) -> bool:
        """Whether time moves in one direction through the rows of each case."""
        steps = np.diff(self.ranks)[self.is_step]
        return bool(max(np.sum(steps >= 0), np.sum(steps <= 0)) >= NEARLY_ALL * len(steps))

    @property
    def has_runs(self) -> bool:
        """Whether each case is a block of rows in time order, and time restarts in the next."""
        steps = np.diff(self.ranks)
        restarts = bool(steps.max(initial=0) > 0 > steps.min(initial=0))
        return self.is_contiguous and restarts and self.is_monotonic and 2 * self.uniqueness >= 1

    @property
    def is_compact(self) -> bool:
        """Whether the cases span less than half the time that random groups of rows would."""
        starts, sizes = np.flatnonzero(np.append(True, ~self.is_step)), np.bincount(self.cases)
        spans = np.maximum.reduceat(self.ranks, starts) - np.minimum.reduceat(self.ranks, starts)
        return bool(2 * spans.sum() < self.ranks.max() * np.sum((sizes - 1) / (sizes + 1)))


def sample_cases(table: Table, options: Options, case: Key) -> Panel:
    """Cases are sampled whole, since a sample of rows would separate the events of a case."""
    if not case:
        rows = np.arange(min(len(table), MIN_PATTERN_ROWS * SAMPLE_ROWS))
        return Panel(table, options, case, 1, True, rows, np.zeros_like(rows))
    codes = combine_codes([_fill_forward(column.encoded.codes) for column in case])
    count = int(codes.max()) + 1
    rows = np.flatnonzero(codes < MIN_PATTERN_ROWS * max(1, SAMPLE_ROWS * count // len(table)))
    rows = rows[np.argsort(codes[rows].astype(np.int16), kind="stable")]
    positions = compute_item_positions(compute_offsets(np.bincount(codes[rows])))
    rows = rows[positions < MIN_PATTERN_ROWS * SAMPLE_ROWS]
    is_contiguous = bool((codes[1:] >= codes[:-1]).all())
    return Panel(table, options, case, count, is_contiguous, rows, codes[rows])


def _fill_forward(codes: Array) -> Array:
    """A spreadsheet may name a case only in its first row. Building reports the empty cells."""
    if codes.min() > MISSING:
        return codes
    return codes[np.maximum.accumulate(np.where(codes == MISSING, 0, np.arange(len(codes))))]
