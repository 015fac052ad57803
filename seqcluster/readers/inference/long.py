"""Layouts with one event in each row: every plausible case, with its time and its events."""

from collections.abc import Iterator
from itertools import combinations

from seqcluster.readers import names
from seqcluster.readers.column import Column
from seqcluster.readers.inference import events, roles, timing
from seqcluster.readers.inference.panel import Key, Panel, sample_cases
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import Options, to_list
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import (
    MANY_CASES,
    MANY_COLUMNS,
    MAX_CHANNELS,
    MAX_KEY_COLUMNS,
    NEARLY_ALL,
)


def generate_long_layouts(
    table: Table, free: list[Column], options: Options, ids: Column | None
) -> Iterator[Layout]:
    def get_stated(keys: object, xes_name: str) -> Key:
        keys = xes_name if keys is None and xes_name in table.names else keys
        return tuple(map(table.get_column, to_list(keys)))

    case = get_stated(options.case, names.XES_CASE)
    items = get_stated(options.event, names.XES_EVENT)
    columns = [c for c in free if c not in items and c.type not in ("empty", "list")]
    steps = {c for family in table.families if len(family) > MAX_CHANNELS for c in family}
    keys = [c for c in columns if c not in steps and (table.names or len(columns) < MANY_COLUMNS)]
    times = [c for c in keys if c.is_full and roles.is_time_column(c)][:MAX_KEY_COLUMNS]
    times = list(get_stated(options.time, names.XES_TIME) or times)
    if case or ids or options.case is not None:
        panels = [sample_cases(table, options, case or ((ids,) if ids else ()))]
    else:
        panels = _find_cases(table, options, keys, times)
    name_ranks = [_rank_name(panel.case) for panel in panels]
    for panel in (timed for p in panels for timed in timing.find_times(p, keys, times)):
        varying = events.find_varying_columns(panel, columns)
        choices = {items: True} if items else events.find_event_choices(varying)
        likeliest = [c for choice, is_likeliest in choices.items() if is_likeliest for c in choice]
        evidence = {"a declared case": 6}
        if not case:
            evidence = _score_panel(panel, columns, varying, likeliest, times, max(name_ranks))
            evidence["the time is an attribute of other cases"] = -3 * _has_attribute_as_time(
                panel, panels, times
            )
        for choice, is_likeliest in choices.items():
            channels = tuple(column.label for column in choice) if len(choice) > 1 else ()
            layout = Layout(choice, options, "long", channels, case=panel.case, time=panel.time)
            layout = layout.add_evidence(evidence | {"less likely events": is_likeliest - 1})
            yield from timing.generate_time_variants(panel, layout)
        if not choices and evidence.get("a time column") and len(columns) == 2:
            yield Layout((), options, "long")  # its events are absent


def _has_attribute_as_time(panel: Panel, panels: list[Panel], times: list[Column]) -> bool:
    """A date of birth is constant within each person, and orders no other group of rows."""
    if not panel.time or _rank_name(panel.case) or panel.is_monotonic or panel.regularity == 1:
        return False
    others = (other for other in panels if other.case and other.case[0] not in times)
    return any(not other.varies(panel.time[0]) for other in others)


def _rank_name(case: Key) -> int:
    """Return 3 for a name such as `case_id`, 2 for `user`, 1 for `tab name`, and otherwise 0."""
    named = [c for c in case if roles.is_named_as_id(c) and not names.is_event(c.name)]
    is_id = any(not column.name.casefold().endswith("name") for column in named)
    return bool(named) + is_id + any(names.is_case(column.name) for column in named)


def _find_cases(
    table: Table, options: Options, keys: list[Column], times: list[Column]
) -> list[Panel]:
    """Return a panel for each different grouping of the rows, the likeliest first."""
    levels = [column for column in keys if column.is_level]
    if len(levels) > 1 and not any(roles.contains_dates(c) for c in times if c not in levels):
        # A MultiIndex without its time is the case. (school, pupil) has none, and names the rows.
        may_be_time = not levels[-1].name or table.frame.shape[1] == 1
        for time in ([c for c in levels if c in times] or levels[-1:] * may_be_time)[-1:]:
            return [sample_cases(table, options, tuple(c for c in levels if c is not time))]
        if table.frame.index.is_unique and not any(map(names.is_event, table.names)):
            return []
    shared = roles.find_shared_tokens([column for column in keys if column.type == "text"])

    def may_be_case(column: Column) -> bool:
        if roles.is_saved_index(column) or (column.is_unique and (column in times or not times)):
            return False
        is_discrete = column.type == "text" and shared.isdisjoint(column.vocabulary)
        is_discrete |= column.type in ("integer", "date")
        is_plausible = column.is_full and (bool(times) or len(keys) <= 2 * MAX_KEY_COLUMNS)
        return _rank_name((column,)) > 0 or (is_discrete and is_plausible)

    def rank_column(column: Column) -> tuple[int, ...]:
        is_measurement = column.is_numeric and column.index > 0
        return -_rank_name((column,)), column in times, names.is_event(column.name), is_measurement

    groupings: dict[bytes, Panel] = {}
    for column in sorted(filter(may_be_case, keys), key=rank_column)[:MAX_KEY_COLUMNS]:
        if 1 < len(column.encoded.values) < len(table):
            panel = sample_cases(table, options, (column,))
            groupings.setdefault(panel.rows.tobytes() + panel.cases.tobytes(), panel)
    panels = list(groupings.values())
    timed = [timing.choose_time(panel, times) for panel in panels if panel.case[0] not in times]
    if not any(panel.time and panel.is_unique for panel in timed):  # as for shop and item
        parts = sorted((panel.case[0] for panel in timed if panel.time), key=lambda c: c.index)
        pairs = (sample_cases(table, options, pair) for pair in combinations(parts, 2))
        panels[:0] = [panel for panel in pairs if timing.choose_time(panel, times).is_grid]
    if options.period is not None or any(map(roles.contains_dates, times)):
        panels.append(sample_cases(table, options, ()))  # one series, to be split into periods
    return panels


def _score_panel(
    panel: Panel,
    columns: list[Column],
    varying: list[Column],
    items: list[Column],
    times: list[Column],
    best_name_rank: int,
) -> dict[str, int]:
    """Return the evidence that the panel's case and time make the table long."""
    case, time = panel.case, panel.time
    is_typed, is_dated = bool(time) and time[0] in times, any(map(roles.contains_dates, time))
    is_instant = (
        is_typed and names.is_instant(time[0].name) and (is_dated or panel.regularity > 0.5)
    )
    # Survival data has a duration, and a flag for how it ended.
    are_flags = all(c.type == "integer" and c.vocabulary <= {"0", "1", "2"} for c in items)
    is_survival = are_flags and bool(time) and not is_dated and not panel.is_grid
    are_tokens = all(map(events.contains_tokens, items)) and not is_survival
    are_steps = events.are_steps_in_row(panel, columns, varying, items, is_instant)
    evidence = {"a sequence in each row": -3 * are_steps}
    if not case:
        is_series = not are_tokens and panel.is_unique and panel.regularity > 0.5
        is_single = (is_series or are_tokens) and len(varying) == 1
        return evidence | {"one series": 2 * is_series + are_tokens, "one variable": is_single}

    name_rank, is_many = _rank_name(case), panel.case_count >= MANY_CASES
    is_named = name_rank > 0 or (case[0].is_level and is_typed)
    min_mean_size = 1 / NEARLY_ALL if case[0].index <= 1 or are_tokens else 2
    is_key = panel.is_unique or any(map(events.contains_tokens, items))
    is_key &= len(panel.table) >= min_mean_size * panel.case_count
    is_smooth = not are_tokens and (bool(time) or panel.is_contiguous)
    is_smooth = is_smooth and roles.is_autocorrelated(items, panel.sorted_rows, panel.cases)
    is_ordered = is_smooth or panel.has_runs
    is_episodic = is_many and is_dated and panel.is_compact
    is_strong = not is_survival and (panel.is_grid or (is_ordered and (is_named or is_many)))
    # Two counters form a grid either way round. The case is the first, or has more values.
    is_swapped = not is_typed and panel.is_grid and time[0].index < case[0].index
    is_swapped = is_swapped and panel.case_count <= int(panel.ranks.max()) + 1
    has_other_role = names.is_event(case[0].name) or names.is_label(case[0].name)
    has_row_ids = any(map(events.is_row_id, set(columns) - {*time, *items, *columns[:1]}))
    has_row_ids |= columns[0].type == "text" and events.is_row_id(columns[0])
    evidence |= {
        "the case is a time, or follows it": -(
            (case[0] in times and len(columns) > 2) or is_swapped
        ),
        "the case is named as an event or a class": -(
            has_other_role and (best_name_rank > name_rank or not panel.is_grid)
        ),
        "another column is named as the case": -(
            best_name_rank > name_rank
            and (best_name_rank == 3 or not is_strong or case[0] in times)
        ),
        "each row has its own id": -(has_row_ids and not are_tokens and not panel.is_grid),
    }
    if not is_key:
        return evidence
    if not (is_strong or is_named or is_ordered or is_episodic):
        is_pair = len(columns) <= MAX_CHANNELS and case[0].index == 0
        is_pair &= are_tokens or (panel.is_contiguous and any(c.type == "text" for c in columns))
        is_sole = (is_many or (is_dated and case[0].index == 0)) and not best_name_rank
        return evidence | {"a repeated column": (is_dated or is_pair) * (1 + is_sole)}
    return evidence | {
        "repeated ids, or cases that are ordered or compact in time": 1,
        "many ordered cases, or a grid": is_strong,
        "a time column": is_typed,
        "a grid of times": is_typed
        and panel.is_grid
        and (case[0] not in times or len(varying) == 1),
        "autocorrelated rows": is_smooth and is_strong and not is_typed,
        "measurements at instants": is_instant and not are_tokens and not is_survival,
        "events that are tokens": are_tokens,
        "measurements of repeated ids": is_named and not (time or are_tokens or is_strong),
    }
