"""The events of a long table: selected, sorted, and expanded from spells to steps."""

from typing import NamedTuple

import numpy as np

from seqcluster import limits
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.data.hashing import factorize_array
from seqcluster.data.ragged import compute_item_positions, compute_offsets
from seqcluster.readers.building.grid import Grid, is_numeric_spacing
from seqcluster.readers.building.numbers import read_numbers
from seqcluster.readers.cells import format_list, quote_cell
from seqcluster.readers.column import Column
from seqcluster.readers.datetimes import Times, convert_epoch, read_times
from seqcluster.readers.layout import Layout
from seqcluster.readers.names import XES_LIFECYCLE
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import MAX_SCALE_RATIO, MIN_PLACEHOLDER_STEPS


class Events(NamedTuple):
    rows: Array  # of the table
    sequences: Array
    times: Array

    def take(self, order: Array) -> Events:
        return Events(self.rows[order], self.sequences[order], self.times[order])

    def compute_offsets(self) -> Array:
        return compute_offsets(np.bincount(self.sequences))

    def sort(self) -> Events:
        """Sort stably by sequence and time. Packed keys sort several times faster than lexsort."""
        times = self.times.view(np.int64) if self.times.dtype.kind in "mM" else self.times
        if (np.diff(self.sequences) >= (times[1:] < times[:-1])).all():
            return self
        indices, bits = np.arange(len(times)), len(times).bit_length()

        def argsort_stably(keys: Array) -> Array:
            return np.sort((keys.astype(np.int64) << bits) | indices) & (2**bits - 1)

        keys = times - times.min()
        if keys.dtype.kind == "i":  # times in microseconds are usually whole seconds
            keys //= max(np.gcd.reduce(keys), 1)
        if keys.dtype.kind != "i" or not 0 <= keys.min() <= keys.max() < 2 ** (62 - bits):
            keys = np.unique(times, return_inverse=True)[1]
        order = argsort_stably(keys)
        return self.take(order[argsort_stably(self.sequences[order])])


def read_event_times(table: Table, columns: tuple[Column, ...], layout: Layout) -> Times:
    """Unix times stay numbers, unless a step or a period such as "day" needs dates."""
    times = read_times(table, columns, layout.options)
    if all(map(is_numeric_spacing, layout.options.get_stated("step", "period").values())):
        return times
    return Times(convert_epoch(times.instants), convert_epoch(times.local))


def select_stage(table: Table, layout: Layout, events: Events) -> tuple[Events, list[str]]:
    """Return the events at the selected stage of the life cycle or at none, and notes."""
    options, column = layout.options, table.find_column(XES_LIFECYCLE)
    if column is None:
        options.reject(f'without a column "{XES_LIFECYCLE}"', "lifecycle", location=table.name)
    if column is None or options.lifecycle in (None, "all"):
        return events, []
    (codes, stages), stage = column.encoded, quote_cell(options.lifecycle)
    if not any(is_selected := [quote_cell(s).casefold() == stage.casefold() for s in stages]):
        choices = f"choose from {format_list(list(map(quote_cell, [*stages, 'all'])))}"
        raise table.make_error(f"no event is at the stage {stage}", choices)
    selected, notes = events.take(np.array([*is_selected, True])[codes]), []
    sequences, first_indices = factorize_array(selected.sequences)
    if count := len(codes) - len(sequences):
        notes.append(f"only {stage} events; {count:,} others left out")
    if count := events.sequences.max() + 1 - len(first_indices):
        notes.append(f"{format_count(count, 'trace')} without a {stage} event left out")
    return selected._replace(sequences=sequences), notes


def expand_spells(table: Table, layout: Layout, events: Events, grid: Grid) -> Events:
    """Return one event for each step that a spell covers."""
    column, begins = layout.end or layout.duration, events.times
    assert column is not None

    def check_spells(is_valid: Array, problem: str, *suggestions: str) -> None:
        if not is_valid.all():
            row = events.rows[is_valid.argmin()]
            raise table.make_error(problem, *suggestions, row=row, column=column)

    if layout.end or column.type == "date":
        bounds = read_event_times(table, (column,), layout).local[events.rows]
    else:
        bounds = read_numbers(table, column, layout.options)[events.rows]
    # NumPy's dtype kinds: "M" is a date, "m" a duration, and "i" and "f" are numbers.
    kinds = (begins.dtype.kind + bounds.dtype.kind).replace("i", "f")
    if kinds not in (("ff", "mm", "MM") if layout.end else ("ff", "mf", "Mf", "mm", "Mm")):
        problem = "these do not go with the times at which spells begin"
        raise table.make_error(problem, column=column)
    if not layout.time:  # each spell begins where the previous one ends
        elapsed = np.cumsum(bounds) - bounds
        begins = elapsed - elapsed[events.compute_offsets()[:-1]][events.sequences]
    slots = grid.find_slots(begins) if layout.end or np.isfinite(bounds).all() else begins
    if layout.end:
        suggestion = "write times after midnight as 25:00 and so on" if kinds == "mm" else "fix it"
        check_spells(bounds >= begins, "the spell ends before it begins", suggestion)
        counts = grid.find_slots(bounds) - slots + 1
    else:
        check_spells(bounds >= np.zeros_like(bounds), "this is not a duration", "fix it")
        is_in_steps = kinds in ("mf", "Mf")
        counts = np.ceil(bounds) if is_in_steps else grid.find_slots(begins + bounds) - slots
        counts = counts.astype(np.int64)

    # An open spell often has a placeholder for its end, such as 9999-12-31.
    max_count = max(MIN_PLACEHOLDER_STEPS, MAX_SCALE_RATIO * (np.ptp(slots) + counts.min()))
    problem = f"the spell would have {counts.max():,} steps"
    check_spells(counts <= max_count, f"{problem}, far beyond the others", "give it its real end")
    suggestions = ("check it", "choose a longer step", "raise seqcluster.limits.ROW_LENGTH")
    check_spells(counts <= limits.ROW_LENGTH, problem, *suggestions)
    check_grid_size(table, counts, events.rows)
    is_covered = np.bincount(events.sequences, counts)[events.sequences] > 0
    check_spells(is_covered, "the spells of this case are shorter than a step", "fix them")
    slots = np.repeat(slots, counts) + compute_item_positions(compute_offsets(counts))
    events = events.take(np.repeat(np.arange(len(counts)), counts))
    return events._replace(times=grid.get_starts(slots))


def check_grid_size(table: Table, lengths: Array, rows: Array) -> None:
    """`rows` has the row of the table in which each of the `lengths` ends."""
    if (total := lengths.sum(dtype=np.float64)) > limits.GRID_STEPS:
        problem = f"the grid would have {total:,.0f} steps, and the limit is {limits.GRID_STEPS:,}"
        suggestions = ("check it", "choose a longer step", "raise seqcluster.limits.GRID_STEPS")
        raise table.make_error(problem, *suggestions, row=rows[lengths.argmax()])
