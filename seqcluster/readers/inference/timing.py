"""The time of a long table, and how it is sampled: events, spells, a grid of waves, or periods."""

import re
from collections.abc import Iterator
from copy import replace

import numpy as np

from seqcluster.readers import names
from seqcluster.readers.column import Column, combine_codes, get_names
from seqcluster.readers.inference import roles
from seqcluster.readers.inference.events import contains_tokens
from seqcluster.readers.inference.panel import Panel
from seqcluster.readers.layout import Layout
from seqcluster.readers.thresholds import (
    MANY_CASES,
    MAX_CHANNELS,
    MAX_KEY_COLUMNS,
    NEARLY_ALL,
    SIGNIFICANCE,
)

_DAYS_PER_WEEK = 7


def find_times(panel: Panel, keys: list[Column], times: list[Column]) -> list[Panel]:
    """Return the panel under each likely time. Without a time column, any counter may be one."""
    options = panel.options
    is_stated = options.case is not None and options.event is not None
    if options.time is None and is_stated and not options.get_stated("step", "period", "end"):
        return [panel]
    if options.time is not None or names.XES_TIME in get_names(times):
        is_optional = options.time is None and panel.table.format == "XES"  # it is in order already
        return [panel if is_optional and times[0].cells.isna().any() else panel.order_by(*times)]
    if (timed := choose_time(panel, times)).time or len(keys) <= 2:
        return [timed]
    ordinals = []
    for column in keys[: 2 * MAX_KEY_COLUMNS] + keys[-1:]:
        has_role = names.is_event(column.name) or names.is_duration(column.name)
        has_role |= roles.is_saved_index(column) or (names.is_id(column.name) and not column.index)
        is_ordinal = column.is_full and (
            column.is_numeric or roles.contains_numbered_labels(column)
        )
        if is_ordinal and not has_role and panel.varies(column):
            ordinals.append(panel.order_by(column))
    for timed in ordinals:
        if any(_are_spells_adjacent(timed, end) for end in keys[: 2 * MAX_KEY_COLUMNS]):
            return [timed]
    for timed in ordinals:
        is_ordered = timed.has_runs and 0.5 ** panel.is_step.sum() < SIGNIFICANCE
        if timed.regularity == 1 and (timed.is_grid or (is_ordered and timed.is_unique)):
            return [timed]
        if is_ordered and timed.is_unique:  # beside numbers, it may be a measurement
            has_tokens = any(contains_tokens(c) and panel.varies(c) for c in keys)
            return [timed] if has_tokens else [timed, panel]
    return [panel]


def choose_time(panel: Panel, times: list[Column]) -> Panel:
    """Order the panel by its best time column, or by parts such as year and month."""

    def rank_column(column: Column) -> tuple[float, ...]:
        timed, is_date = panel.order_by(column), column.type == "date"
        is_start = not names.is_end(column.name) and not names.is_duration(column.name)
        is_shared = timed.is_monotonic or timed.is_grid
        time_count = 0 if is_date else timed.ranks.max()  # age, rather than the calendar year
        return is_start, is_date, round(timed.uniqueness, 1), is_shared, -time_count

    columns = list(filter(panel.varies, times))
    if len(columns) < 2:
        return panel.order_by(*columns)
    best = max(columns, key=rank_column)
    peers = [column for column in columns if rank_column(column)[:2] == rank_column(best)[:2]]
    by_unit = {_get_unit(column): column for column in reversed(peers)}
    parts = [by_unit[unit] for unit in (*names.TIME_UNITS, None) if unit in by_unit]
    is_partial = panel.order_by(best).uniqueness < 1
    if best.type == "date":  # a date and a time of day, unless the date has its own
        is_partial = not _has_hours(parts[0])
    return panel.order_by(*parts) if is_partial and best in parts else panel.order_by(best)


def _get_unit(column: Column) -> str | None:
    """Return the part of a time that a column holds, by its cells or else by its name."""
    if column.type == "date":
        return "time" if re.match(r"(0 days )?\d\d?:", str(column.filled[0])) else "date"
    units = (unit for unit in names.TIME_UNITS if unit in column.name.casefold())
    return "year" if roles.contains_years(column) else next(units, None)


def _has_hours(column: Column) -> bool:
    return any(":" in cell and "00:00:00" not in cell for cell in column.vocabulary)


def generate_time_variants(panel: Panel, layout: Layout) -> Iterator[Layout]:
    """Yield the layout as periods, spells and plain events, as far as the options leave it open."""
    table, options = panel.table, layout.options
    is_inferred = options.case is None or options.event is None
    stages = table.find_column(names.XES_LIFECYCLE)  # an activity that starts and completes
    has_stages = stages not in (None, *layout.items) and (is_inferred or table.format == "XES")
    if has_stages and stages and "complete" in map(str.casefold, stages.vocabulary):
        layout = layout.replace_options(lifecycle=options.lifecycle or "complete")
    bounds = {
        role: table.get_column(key) for role, key in options.get_stated("end", "duration").items()
    }
    layout = replace(layout, end=bounds.get("end"), duration=bounds.get("duration"))
    if not is_inferred or layout.has_spells or options.period is not None:
        yield layout
        return
    are_tokens = any(map(contains_tokens, layout.items))
    if panel.all_times.dtype.kind == "M" and not (layout.case and are_tokens):
        yield from _split_periods(panel, layout)
    if layout.case and (spells := _find_adjacent_spells(panel, layout)):
        yield spells
        yield layout.add_evidence({"unexpanded spells": -1})
    elif layout.case:
        yield _choose_grid(panel, layout)
        yield from _find_named_spells(panel, layout) if are_tokens and not options.step else ()


def _split_periods(panel: Panel, layout: Layout) -> Iterator[Layout]:
    """A few long series are likely meant as days. One daily series may be meant as weeks."""
    day_count = np.ptp(panel.all_times) / np.timedelta64(1, "D")
    is_sub_daily = len(panel.table) > 2 * day_count * panel.case_count >= 2
    is_series = not layout.case and (panel.is_monotonic or panel.regularity > 0.5)
    if is_sub_daily or (is_series and day_count >= MANY_CASES * _DAYS_PER_WEEK):
        is_likely = bool(is_sub_daily and day_count >= _DAYS_PER_WEEK - 1)
        are_few = bool(layout.case) and panel.case_count < MAX_CHANNELS
        evidence = {
            "too few series to cluster": is_likely and are_few,
            "enough series to cluster": -(panel.case_count >= MANY_CASES),
            "few days, or whole days": -2 * (not is_likely),
        }
        yield layout.replace_options(period="day" if is_sub_daily else "week").add_evidence(
            evidence
        )


def _find_adjacent_spells(panel: Panel, layout: Layout) -> Layout | None:
    """Return the layout with integers that say when each row ends, or how long until the next."""
    if [column.type for column in layout.time] != ["integer"]:
        return None
    begins = panel.take_sorted(panel.time[0])
    for column in layout.get_unused_columns(panel.table):
        if column.type != "integer" or not column.is_full:
            continue
        if _are_spells_adjacent(panel, column):
            points = 0 if roles.are_flags(layout.items) else 3  # survival data has flags
            return replace(layout, end=column).add_evidence({"adjacent spells": points})
        values = panel.take_sorted(column)
        if names.is_end(column.name) and np.mean(values >= begins) >= NEARLY_ALL:
            return replace(layout, end=column)
        reaches_next = (np.diff(begins) == values[:-1])[panel.is_step]
        if names.is_duration(column.name) and 2 * reaches_next.sum() > len(reaches_next):
            return replace(layout, duration=column)
    return None


def _are_spells_adjacent(panel: Panel, end: Column) -> bool:
    """Return True if nearly every row of a case begins at the `end` of the last, or just after."""
    if end.type != "integer" or not end.is_full or panel.time[0].type != "integer":
        return False
    begins, ends = panel.take_sorted(panel.time[0]), panel.take_sorted(end)
    pauses, lengths = (begins[1:] - ends[:-1])[panel.is_step], ends - begins
    are_adjacent = len(pauses) > 1 and np.isin(pauses, [0, 1]).mean() >= NEARLY_ALL
    return bool(are_adjacent and np.mean(lengths >= 0) >= NEARLY_ALL and lengths.max() > 1)


def _find_named_spells(panel: Panel, layout: Layout) -> Iterator[Layout]:
    """Yield the layout with a column that only its name marks as a duration or an end."""
    has_start = any(map(roles.is_time_column, layout.time))
    for column in filter(lambda c: c.is_full, layout.get_unused_columns(panel.table)):
        if column.type == "integer" and names.is_duration(column.name) and not has_start:
            yield replace(layout, time=(), duration=column)
        if column.type == "date" and names.is_end(column.name) and has_start:
            spells = replace(layout, end=column)
            spells = spells.replace_options(step="15min" if _has_hours(column) else "month")
            yield spells.add_evidence({"activities": -names.is_activity(layout.items[0].name)})


def _choose_grid(panel: Panel, layout: Layout) -> Layout:
    """Mostly consecutive years, ages or waves get a grid, so that absent rows are missing."""
    if len(layout.time) != 1 or layout.options.get_stated("time", "step"):
        return layout
    column, times = layout.time[0], panel.all_times
    if _is_cyclic(panel, column):
        note = f"in the order of the rows, since {column} wraps around"
        return replace(layout, time=(), notes=(note,))
    if times.dtype.kind != "i" or not names.are_times([column.name] * 2):
        return layout
    intervals = np.unique(np.diff(np.unique(times))).tolist()
    steps = np.diff(times[panel.sorted_rows])[panel.is_step]
    keys = combine_codes([c.encoded.codes for c in (*layout.case, column)])
    is_grid = len(intervals) == 1 and keys.max() + 1 == len(keys)
    is_grid = is_grid and 2 * np.sum(steps == intervals[0]) >= len(steps)
    return layout.replace_options(step=intervals[0]) if is_grid else layout


def _is_cyclic(panel: Panel, column: Column) -> bool:
    """Return True for hours, weekdays or months that follow the rows, but wrap around."""
    if column.type == "integer":
        has_cycle = _get_unit(column) in ("month", "hour") and column.numbers.max() <= 24
    else:
        has_cycle = panel.all_times.dtype.kind == "m" or all(map(str.isalpha, column.vocabulary))
    if not has_cycle or getattr(column.cells.dtype, "ordered", False):
        return False
    texts = np.array(column.cells[panel.rows].astype(str), str)
    is_sorted_as_text = (texts[1:] >= texts[:-1])[panel.is_step].all()  # 1, 10, 11, 12, 2
    steps = np.diff(panel.ranks)[panel.is_step]
    return not is_sorted_as_text and bool(2 < np.sum(steps < 0) <= np.sum(steps > 0) / 2)
