"""Building one sequence from each case of a long table, or from each period of a case."""

from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.data.ragged import compute_item_positions, compute_offsets
from seqcluster.readers.building.events import (
    Events,
    check_grid_size,
    expand_spells,
    read_event_times,
    select_stage,
)
from seqcluster.readers.building.fields import build_case_fields
from seqcluster.readers.building.grid import (
    Grid,
    find_modal_step,
    format_times,
    make_grid,
)
from seqcluster.readers.building.items import Items
from seqcluster.readers.building.tokens import normalize_tokens, read_matrix
from seqcluster.readers.cells import quote_cell
from seqcluster.readers.column import MISSING, combine_codes
from seqcluster.readers.datetimes import Times
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import AmbiguityError
from seqcluster.readers.table import Table


def build_long(table: Table, layout: Layout) -> Items:
    options, times = layout.options, read_event_times(table, layout.time, layout)
    if not layout.time:
        options.reject("without times", "period", "end", "day_first", "time_format")
    if not layout.time and not layout.duration:
        options.reject("without times", "step")
    if len(layout.time) > 1 and times.local.dtype.kind != "M":
        options.reject("to times in several columns", "step", "period", "end", "duration")
    for column in layout.case:
        table.check_filled(column, "case")
    cases = combine_codes([column.encoded.codes for column in layout.case], len(table))
    all_events = Events(np.arange(len(table)), cases, times.instants)
    events, notes = select_stage(table, layout, all_events)
    events = events.sort()
    grid = _choose_grid(layout, events)
    # Days follow the wall clock, while a plain run of hours follows elapsed time.
    if layout.has_spells or options.period is not None or (grid and not grid.is_sub_daily):
        events = events._replace(times=times.local[events.rows])
    if grid and layout.has_spells:
        events = expand_spells(table, layout, events, grid)
    if options.period is not None:
        items = _build_periods(table, layout, events, grid)
    else:
        items = _build_cases(table, layout, events, grid, times)
        if len(layout.time) == 1 or times.local.dtype.kind == "M":
            # A case spans its events at every stage of the life cycle.
            span = _match_cases(all_events, events) if notes and not layout.has_spells else events
            _add_span(items, span, times, grid if layout.has_spells else None)
    items.notes[:0] = notes
    return items


def _choose_grid(layout: Layout, events: Events) -> Grid | None:
    """Spells, and periods of numbers, need a grid even if no step was stated."""
    step, times = layout.options.step, events.times
    if step is None and layout.has_spells and times.dtype.kind in "mM":
        are_days = times.dtype.kind == "M" and (times == times.astype("datetime64[D]")).all()
        choices = ({"step": step} for step in (("month", "day") if are_days else ("15min", "hour")))
        raise AmbiguityError("spells between dates or times need the length of a step", *choices)
    if step is None and layout.has_spells:
        step = 1
    if step is None and layout.options.period is not None and layout.options.kind != "tokens":
        step = find_modal_step(times, events.sequences)
    return None if step is None else make_grid("step", step, times)


def _build_items(table: Table, layout: Layout, events: Events, starts: Array | None) -> Items:
    """Return one item for each event. The sequences may be periods that begin at `starts`."""
    matrix, tokens = read_matrix(table, layout)
    offsets, column = events.compute_offsets(), None if layout.channels else layout.items[0]
    items = Items(
        matrix[events.rows] if layout.channels else matrix[:, 0][events.rows],
        offsets,
        tokens,
        lambda sequence, position: table.locate(events.rows[offsets[sequence] + position], column),
        build_case_fields(table, layout, events.rows, events.sequences, starts),
    )
    normalize_tokens(items, table, layout)
    return items


def _build_cases(
    table: Table, layout: Layout, events: Events, grid: Grid | None, times: Times
) -> Items:
    items = _build_items(table, layout, events, None)
    offsets, policy = items.offsets, layout.options.missing
    if grid is None:
        longest = items.lengths.argmax()
        axis = events.take(np.arange(offsets[longest], offsets[longest + 1]))
        is_shared = len(layout.time) == 1 or times.local.dtype.kind == "M"
        is_shared = is_shared and (events.times[offsets[:-1]] == axis.times[0]).all()
        if is_shared and (events.times == axis.times[compute_item_positions(offsets)]).all():
            items.times = format_times(times.local[axis.rows])
        items.apply_missing_policy(policy, lambda row: events.times[offsets[row] :])
        return items
    begins = grid.find_slots(events.times[offsets[:-1]])
    ends = grid.find_slots(np.maximum.reduceat(events.times, offsets[:-1])) + 1
    if 2 * np.mean(ends - begins) >= ends.max() - begins.min():  # most cover the table's span
        begins = np.full_like(begins, begins.min())
    else:
        items.notes.append("each case starts at its own first time")
    _move_to_grid(table, items, events, grid, begins, ends)
    if np.ptp(begins) == 0:
        items.times = format_times(grid.get_starts(begins[0] + np.arange(items.lengths.max())))
    items.apply_missing_policy(policy)
    return items


def _match_cases(all_events: Events, selected: Events) -> Events:
    """Return all the events of the selected cases, under the sequence numbers of those."""
    sequence_of = np.full(all_events.sequences.max() + 1, -1)
    sequence_of[all_events.sequences[selected.rows]] = selected.sequences
    events = all_events._replace(sequences=sequence_of[all_events.sequences])
    return events.take(events.sequences >= 0).sort()


def _add_span(items: Items, events: Events, times: Times, spell_grid: Grid | None) -> None:
    """Add the attributes `start` and `duration`. A spell lasts to the end of its last step."""
    first_indices = events.compute_offsets()[:-1]
    ends = np.maximum.reduceat(events.times, first_indices)
    ends = spell_grid.get_starts(spell_grid.find_slots(ends) + 1) if spell_grid else ends
    span = {
        "start": times.local[events.rows[first_indices]],
        "duration": ends - events.times[first_indices],
    }
    items.fields = items.fields._replace(attributes=span | dict(items.fields.attributes or {}))


def _build_periods(table: Table, layout: Layout, events: Events, grid: Grid | None) -> Items:
    periods = make_grid("period", layout.options.period, events.times)
    events = events.take(np.lexsort([periods.find_slots(events.times), events.sequences]))
    slots = periods.find_slots(events.times)
    is_first = (np.diff(slots, prepend=0) != 0) | (np.diff(events.sequences, prepend=-1) != 0)
    events = events._replace(sequences=np.cumsum(is_first) - 1)
    starts, ends = periods.get_starts(slots[is_first]), periods.get_starts(slots[is_first] + 1)
    items = _build_items(table, layout, events, starts)
    if grid:
        _move_to_grid(table, items, events, grid, grid.find_slots(starts), grid.find_slots(ends))
    if grid and items.tokens is None:
        _fill_skipped_hours(items, grid, starts)
        if layout.options.missing == "drop":
            labels = format_times(starts)
            items.drop_incomplete_rows("period", lambda row: str(labels[row]))
    items.apply_missing_policy(layout.options.missing)
    return items


def _move_to_grid(
    table: Table, items: Items, events: Events, grid: Grid, begins: Array, ends: Array
) -> None:
    """Give each sequence the slots from its begin up to its end. A slot with no item is missing."""
    positions = grid.find_slots(events.times) - begins[events.sequences]
    lengths = np.maximum(ends - begins, np.maximum.reduceat(positions, items.offsets[:-1]) + 1)
    check_grid_size(table, lengths, events.rows[items.offsets[1:] - 1])
    is_present, items.offsets = ~items.find_missing(np.all), compute_offsets(lengths)
    indices, size = items.offsets[events.sequences] + positions, items.offsets[-1]
    filled: Any
    if items.tokens is None:
        filled, counts = np.zeros((2, size, *items.values.shape[1:]))
        np.add.at(filled, indices, np.nan_to_num(items.values))
        np.add.at(counts, indices, ~np.isnan(items.values))
        filled = filled / np.where(counts > 0, counts, np.nan)
    else:
        filled = np.full(size, MISSING, np.int32)
        filled[indices[is_present]] = items.values[is_present]  # the last assignment stays
    items.values, items.times = filled, grid.format_elapsed(int(lengths.max()))
    items.notes.append(f"on a grid of {grid}")
    if count := int(np.sum(np.bincount(indices) > 1)):
        steps, aggregate = format_count(count, "step"), "the last" if items.tokens else "their mean"
        items.notes.append(f"{steps} with several events: {aggregate} is taken")
    ids = items.fields.ids or range(len(lengths))

    def locate(sequence: int, position: int) -> str:
        time = format_times(grid.get_starts(begins[[sequence]] + position))[0]
        return f"{table.name}, case {quote_cell(ids[sequence])}, at {time}"

    items.locate = locate


def _fill_skipped_hours(items: Items, grid: Grid, starts: Array) -> None:
    """Daylight saving skips one hour of a night in spring, in either hemisphere."""
    if not grid.is_sub_daily or starts.dtype.kind != "M":
        return
    indices = np.flatnonzero(items.find_missing())
    periods = items.find_rows(indices)
    times = pd.DatetimeIndex(starts[periods] + (indices - items.offsets[periods]) * grid.size)
    night_counts = np.bincount(periods, times.month.isin([3, 4, 9, 10]) & (times.hour <= 3))
    counts = np.bincount(periods)
    rows = np.flatnonzero((night_counts == counts) & (counts * grid.size == np.timedelta64(1, "h")))
    if len(rows):
        items.interpolate_rows(rows)
        items.notes.append(f"{format_count(len(rows), 'hour')} that clocks skipped: interpolated")
