"""The columns of a long table that may hold its events."""

import numpy as np

from seqcluster.readers import names
from seqcluster.readers.column import Column, get_names
from seqcluster.readers.inference import roles
from seqcluster.readers.inference.joined import PUNCTUATION, detect_separator
from seqcluster.readers.inference.panel import Key, Panel
from seqcluster.readers.thresholds import LONG_FAMILY, MANY_CASES, MANY_COLUMNS, MAX_CHANNELS


def contains_tokens(column: Column) -> bool:
    return column.type == "text" or (column.type == "integer" and names.is_code(column.name))


def is_row_id(column: Column) -> bool:
    is_key = column.type == "text" or roles.is_named_as_id(column)
    if not is_key and roles.is_counter(column):  # first, or without gaps
        is_key = column.index == 0 or MANY_CASES < np.ptp(column.numbers) < len(column.cells)
    return is_key and column.is_unique


def find_varying_columns(panel: Panel, columns: list[Column]) -> list[Column]:
    """Return the columns that change within a case, without times, row ids and rare fields."""

    def is_time(column: Column) -> bool:
        # A measurement may have a name such as `reaction time`, but does not follow the time.
        if roles.contains_dates(column) or not roles.is_time_column(column):
            return roles.contains_dates(column)
        is_unit = column.type != "decimal" and column.name.casefold() in names.TIME_UNITS
        return is_unit or panel.order_by(column).is_monotonic or panel.order_by(column).is_grid

    def is_auxiliary(column: Column) -> bool:
        is_cost = names.is_duration(column.name) and any(map(contains_tokens, varying))
        return (
            is_cost or names.is_lagged(column.name) or 2 * len(column.filled) < len(column.sample)
        )

    columns = [c for c in columns if c not in panel.case + panel.time and not c.is_level]
    varying = [
        c for c in columns if panel.varies(c) and not is_time(c) and not roles.is_saved_index(c)
    ]
    varying = varying or [column for column in columns if names.is_event(column.name)]
    for is_excluded in (is_row_id, is_auxiliary):
        varying = [column for column in varying if not is_excluded(column)] or varying
    return varying


def find_event_choices(varying: list[Column]) -> dict[Key, bool]:
    """Return each choice of event columns, and whether it is among the likeliest."""
    words = list(filter(contains_tokens, varying))
    numbers = [column for column in varying if column not in words]
    decimals = [column for column in numbers if column.type == "decimal"]
    activities = [column for column in varying if names.is_activity(column.name)]
    named = activities or [column for column in words if names.is_event(column.name)]
    named = [column for column in named if column.type == "text"] or named
    words.sort(key=lambda column: column not in named)
    choices: list[Key] = [
        (column,) for group in (words, numbers) for column in group[: MAX_CHANNELS + 1]
    ]
    coordinates = tuple(column for column in numbers if names.is_coordinate(column.name))
    choices[:0] = [coordinates] * (len(coordinates) > 1)
    groups = (named, words * (len(words) <= MAX_CHANNELS), decimals, numbers)
    choices += [tuple(group) for group in groups if len(group) > 1]
    # An activity may have a cost beside it. Beside several measurements it may be their class.
    if len(named) == 1 and (len(decimals) < 2 if activities else roles.are_flags(numbers)):
        likeliest = [tuple(named)]
    elif numbers and not words and roles.have_like_scales(numbers):
        likeliest = [tuple(numbers)]
    else:
        likeliest = [c for c in choices if not named or c[0] in numbers or set(c) <= set(named)]
    return {choice: choice in likeliest for choice in likeliest + choices}


def are_steps_in_row(
    panel: Panel,
    columns: list[Column],
    varying: list[Column],
    items: list[Column],
    is_instant: bool,
) -> bool:
    """Return True if each row is a sequence already, so that a case may well have several rows."""
    if len(set(items)) == 1 and names.is_activity(items[0].name):
        return False
    families = ([c for c in family if c in varying] for family in panel.table.families)
    family = max(families, key=len, default=[]) if panel.table.names else varying
    is_too_long = len(family) >= (MANY_COLUMNS if panel.time else MAX_CHANNELS + 1)
    if (is_too_long and not is_instant) or (len(family) > 1 and names.are_steps(get_names(family))):
        return True
    if len(family) >= LONG_FAMILY and not is_instant and all(c.type == "text" for c in family):
        return roles.share_tokens(family)
    words = [column for column in columns if column.type == "text"][:MANY_COLUMNS]
    shared = roles.find_shared_tokens(words)
    sharing = {column for column in words if not shared.isdisjoint(column.vocabulary)}
    # A log may have an old and a new state.
    if len(sharing) > 2 * bool(panel.time) and 2 * len(sharing & set(varying)) > len(varying):
        return True
    for column in filter(panel.varies, words):
        separator = detect_separator(column)
        is_joined = separator in PUNCTUATION or (separator == "" and not panel.time)
        if separator is not None and names.is_sequence(column.name):
            return True
        if is_joined and len(varying) <= MAX_CHANNELS:
            return True
    return False
