"""What the cells of a layout mean: tokens, points or series, and whether integers are codes."""

import re
from collections import Counter
from copy import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from seqcluster.common.errors import SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.data.coercion import are_mostly_positive, are_states, has_few_values
from seqcluster.data.ragged import compute_offsets
from seqcluster.data.vocabulary import format_token
from seqcluster.readers import names
from seqcluster.readers.cells import normalize_cell, parse_numbers, split_cell
from seqcluster.readers.column import get_names
from seqcluster.readers.inference.events import contains_tokens
from seqcluster.readers.inference.joined import ARROWS
from seqcluster.readers.inference.panel import sample_cases
from seqcluster.readers.inference.roles import take_numbers
from seqcluster.readers.layout import Layout
from seqcluster.readers.table import Table, get_sample_size
from seqcluster.readers.thresholds import (
    LONG_FAMILY,
    MANY_COLUMNS,
    MAX_CATEGORIES,
    MIN_AUTOCORRELATION,
    MIN_PATTERN_ROWS,
    NEARLY_ALL,
    SAMPLE_ROWS,
)


def resolve_kind(table: Table, layout: Layout, best_only: bool) -> list[Layout]:
    """Return the layout as tokens or as numbers, or both if the cells leave that open."""
    options = layout.options
    if layout.items[0].type == "list":
        return [layout.replace_options(missing=options.missing or "drop")]
    if _are_labels(layout):
        return [_resolve_tokens(layout)]
    as_numbers = _drop_empty_columns(layout) if len(table) > 2 else layout
    values, lengths = _sample_numbers(table, as_numbers)
    are_points = _are_points(as_numbers, values, lengths)
    as_numbers = as_numbers.replace_options(kind="points" if are_points else "series")
    if options.kind is not None or np.isnan(values).all():
        return [as_numbers]
    if best_only and are_points and _is_distance_matrix(table, as_numbers):
        raise table.make_error(
            "the table is square and symmetric with 0 on its diagonal, as distances are",
            SuggestedOptions({"dist_fun": "precomputed"}, "to cluster by those distances"),
            SuggestedOptions({"kind": "points"}, "to read the rows as they are"),
        )

    is_integral = np.floor(values) == values
    are_integers = (is_integral | np.isnan(values)).all()
    # Codes may have subcodes such as 110.1. It takes many cells to tell those from measurements.
    may_be_codes = are_integers or (len(values) > MANY_COLUMNS and np.mean(is_integral) > 0.5)
    has_few = may_be_codes and has_few_values(values)
    is_ragged = layout.form == "wide" and not (are_points or layout.channels) and np.ptp(lengths)
    is_list = is_ragged and not names.are_times(get_names(layout.items))
    is_list = is_list and (are_integers or has_few) and are_mostly_positive(values)
    if not has_few and not is_list:
        return [as_numbers]
    as_tokens = replace(_resolve_tokens(layout), choices={"kind": "tokens"})
    as_numbers = replace(as_numbers, choices={"kind": "numbers"})
    if are_integers and are_states(values, compute_offsets(lengths)):
        note = "the integers are states, since a few values repeat in long runs"
        first, second = replace(as_tokens, notes=(*layout.notes, note)), as_numbers
    elif is_list or (are_integers and not _are_amounts(table, as_numbers, values)):
        return [as_tokens, as_numbers]
    else:
        first, second = as_numbers, as_tokens
    return [first] if best_only else [first, second.add_evidence({"the other kind is clear": -1})]


def _drop_empty_columns(layout: Layout) -> Layout:
    """A doubled separator, or a year without data, is not a missing number in every row."""
    if layout.form != "wide" or layout.channels:
        return layout
    end = max((column.index for column in layout.items if column.type != "empty"), default=-1)
    items = tuple(column for column in layout.items if column.type != "empty" or column.index > end)
    return replace(layout, items=items)


def _get_sample_cells(layout: Layout) -> list[list[Any]]:
    """Return the sample of each column, or the items of each sampled cell if it is split."""
    samples, separator = [column.sample for column in layout.items], layout.options.split
    if separator is None:
        return samples
    cells = samples[0][: get_sample_size(len(str(samples[0][0])))]
    return [list(map(normalize_cell, split_cell(cell, separator))) for cell in cells]


def _are_labels(layout: Layout) -> bool:
    """Return True for text, and for numerals that are declared, named or spelled as labels."""
    options, items = layout.options, layout.items
    if options.kind not in (None, "auto"):
        return options.kind == "tokens"
    if options.states is not None or all(column.is_categorical for column in items):
        return True
    if options.split in ("", *ARROWS) or (options.split and names.is_route(items[0].name)):
        return True
    is_state = layout.has_spells and any(column.type == "integer" for column in items)
    if layout.form == "long" and (is_state or any(map(contains_tokens, items))):
        return True
    if all(column.is_parsed for column in items) and options.split is None:
        return False
    markers = options.get_missing_markers()
    counts = Counter(cell for cell in chain(*_get_sample_cells(layout)) if cell not in markers)
    words = set(compress(counts, np.isnan(parse_numbers(list(counts)))))
    numerals, word_count = (
        list(map(format_token, counts.keys() - words)),
        sum(counts[word] for word in words),
    )
    # `9,10,J,Q` has too many words for typos, and `01` beside `1` is a label.
    are_frequent = len(words) > 1 and word_count >= max(3, 2 * (1 - NEARLY_ALL) * counts.total())
    has_zeros = any(re.match(r"0\d", numeral) for numeral in numerals)
    are_cards = (are_frequent or has_zeros) and all(map(str.isdecimal, numerals))
    return are_cards or 2 * word_count > counts.total() or not counts


def _sample_numbers(table: Table, layout: Layout) -> tuple[Array, Array]:
    """Return some sequences end to end without their padding, and their lengths."""
    if layout.form == "long":
        panel = sample_cases(table, layout.options, layout.case).order_by(*layout.time)
        matrix = take_numbers(layout.items, panel.sorted_rows)
        return matrix.T.ravel(), np.tile(np.bincount(panel.cases), len(layout.items))
    if layout.options.split is not None:
        rows = list(map(parse_numbers, _get_sample_cells(layout)))
        return np.concatenate(rows), np.array(list(map(len, rows)))
    if layout.form == "transposed":
        matrix = take_numbers(layout.items, np.arange(min(len(table), SAMPLE_ROWS))).T
    else:
        cells, step = np.column_stack([c.numbers for c in layout.items]), layout.channel_count
        matrix = np.vstack([cells[:, channel::step] for channel in range(step)])
    is_padding = np.logical_and.accumulate(np.isnan(matrix)[:, ::-1], axis=1)[:, ::-1]
    return matrix[~is_padding], (~is_padding).sum(axis=1)


def _are_points(layout: Layout, values: Array, lengths: Array) -> bool:
    """Return True if each column is its own variable, so that a short row lacks a value."""
    options, labels = layout.options, get_names(layout.items)
    if layout.form != "wide" or layout.channels or options.split is not None:
        return False
    if options.kind in ("points", "series") or names.are_times(labels):
        return options.kind == "points"
    if labels and names.are_variables(labels) and np.mean(lengths <= len(labels)) >= NEARLY_ALL:
        return True
    is_rectangular = np.bincount(lengths).max() >= NEARLY_ALL * len(lengths)
    lacks_last = np.isnan(values).any() and np.ptp(lengths) == 1
    return options.missing != "interpolate" and bool(is_rectangular or lacks_last)


def _are_amounts(table: Table, layout: Layout, values: Array) -> bool:
    """Return True for named variables or coordinates, or if many values change gradually."""
    labels, width = get_names(layout.items), len(layout.items)
    changes = values[np.append(True, values[1:] != values[:-1]) & ~np.isnan(values)]
    has_many = len(np.unique(changes)) > MAX_CATEGORIES
    are_variables = (names.are_variables(labels) or not labels) and width == 2
    are_variables |= names.are_coordinates(labels) or (has_many and names.are_variables(labels))
    is_aligned = table.sep == " " and (has_many or width <= MIN_PATTERN_ROWS)
    if layout.options.kind == "points" and (are_variables or is_aligned):
        return True
    return has_many and bool(np.corrcoef(changes[1:], changes[:-1])[0, 1] > MIN_AUTOCORRELATION)


def _is_distance_matrix(table: Table, layout: Layout) -> bool:
    if len(table) != len(layout.items) or len(table) < 3:
        return False
    size = min(len(table), MAX_CATEGORIES)
    corner = take_numbers(layout.items[:size], np.arange(size))
    return bool(corner.any()) and not corner.diagonal().any() and np.allclose(corner, corner.T)


def _resolve_tokens(layout: Layout) -> Layout:
    options, layout = layout.options, replace(layout, has_time_axis=_has_time_axis(layout))
    missing = options.missing or ("keep" if layout.has_time_axis else "drop")
    states = options.get_state_labels() or _get_category_order(layout)
    return layout.replace_options(kind="tokens", missing=missing, states=states)


def _has_time_axis(layout: Layout) -> bool:
    """Return True if positions are times: by the layout, by the names, or since states persist."""
    if layout.options.step or layout.has_spells or layout.form == "transposed":
        return True
    if layout.form == "long":  # a panel observes several cases at each time
        is_counted = len(layout.time) == 1 and names.are_times(2 * get_names(layout.time))
        return is_counted and 2 * len(layout.time[0].vocabulary) <= len(layout.time[0].filled)
    labels = get_names(layout.items[:: layout.channel_count])
    if layout.options.split is not None or not labels or layout.channels or names.are_times(labels):
        return layout.options.split is None and bool(labels)
    cells = np.array([column.sample for column in layout.items], object)
    repeats = (cells[1:] == cells[:-1])[(cells[1:] != "") & (cells[:-1] != "")]
    return len(labels) >= LONG_FAMILY and bool(2 * repeats.sum() > len(repeats))


def _get_category_order(layout: Layout) -> list[Any] | None:
    """Merge ordered categories. Each column may list only those that it has, as from Stata."""
    dtypes = [column.cells.dtype for column in layout.items]
    are_ordered = all(getattr(dtype, "ordered", False) for dtype in dtypes)
    if not are_ordered or layout.channels or layout.options.split is not None:
        return None
    order: list[Any] = []
    for categories in sorted((dtype.categories for dtype in dtypes), key=len, reverse=True):
        position = 0
        for category in categories:
            if category not in order:
                order.insert(position, category)
            position = order.index(category) + 1
    return order
