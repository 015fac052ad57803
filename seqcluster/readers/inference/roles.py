"""Evidence about columns and groups of them: keys, times, vocabularies and autocorrelation."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from seqcluster.common.errors import ignore_warnings
from seqcluster.common.types import Array
from seqcluster.readers import names
from seqcluster.readers.cells import MISSING_MARKERS, parse_numbers
from seqcluster.readers.column import Column
from seqcluster.readers.datetimes import convert_epoch
from seqcluster.readers.thresholds import (
    MANY_CASES,
    MAX_CATEGORIES,
    MAX_SCALE_RATIO,
    MIN_AUTOCORRELATION,
    MIN_PATTERN_ROWS,
    SAMPLE_CELLS,
    SIGNIFICANCE,
)


def find_id_column(unused: list[Column]) -> Column | None:
    """Return the column that names the rows, among those that are not part of the sequences."""
    unique = [c for c in unused if not c.is_level and c.type != "list" and c.is_unique]
    tests: tuple[Callable[[Column], bool], ...]
    tests = (is_named_as_id, is_saved_index, is_counter, lambda c: c.type in ("text", "date"))
    tests += (lambda c: c.type == "integer" and not c.index and not c.has_header,)
    return next((column for test in tests for column in unique if test(column)), None)


def is_saved_index(column: Column) -> bool:
    """pandas and R write their index as a first column with no name."""
    is_unnamed = column.name.casefold() == "unnamed: 0" or (column.has_header and not column.name)
    return column.index == 0 and is_unnamed and column.is_unique


def is_named_as_id(column: Column) -> bool:
    is_discrete = column.type in ("integer", "text") or column.name.casefold().endswith("id")
    return is_discrete and names.is_id(column.name) and not is_saved_index(column)


def is_counter(column: Column) -> bool:
    """Return True for integers that are consecutive, or that chance would not make all distinct."""
    row_count = len(column.cells)
    if column.type != "integer" or row_count < MIN_PATTERN_ROWS or not column.is_unique:
        return False
    span = np.nanmax(column.numbers) - np.nanmin(column.numbers) + 1
    log_probability = -row_count * (row_count - 1) / (2 * span)  # the birthday problem
    if span != row_count and log_probability > 2 * np.log(SIGNIFICANCE):
        return False
    first_rows = np.arange(min(row_count, SAMPLE_CELLS))
    return bool(np.diff(np.sort(take_numbers([column], first_rows)[:, 0])).min() > 0)


def find_shared_tokens(columns: Sequence[Column]) -> set[str]:
    """Return the tokens that occur in more than one of the columns."""
    counts = Counter(chain.from_iterable(column.vocabulary for column in columns))
    return {token for token, count in counts.items() if count > 1} - MISSING_MARKERS


def share_tokens(columns: Sequence[Column]) -> bool:
    """Return True if most of the filled columns draw on one vocabulary."""
    shared = find_shared_tokens(columns)
    sharing_count = sum(not shared.isdisjoint(column.vocabulary) for column in columns)
    return 2 * sharing_count > sum(column.is_full for column in columns)


def are_mostly_numeric(columns: Sequence[Column]) -> bool:
    return (
        sum(len(c.filled) * (1 if c.is_numeric else -1) for c in columns if c.type != "empty") > 0
    )


def is_constant(column: Column) -> bool:
    return bool(column.name) and len(column.vocabulary) == 1 and len(column.filled) > MANY_CASES


def is_anonymous(column: Column) -> bool:
    """Return True if the column's name, if any, only numbers it."""
    return not column.name or "#" in names.get_template(column.name)


def have_like_scales(columns: Sequence[Column]) -> bool:
    with ignore_warnings():  # about columns without numbers
        deviations = np.nanstd([column.numbers for column in columns], axis=1)
    deviations = deviations[deviations > 0]
    return bool(deviations.max(initial=0) <= MAX_SCALE_RATIO * deviations.min(initial=np.inf))


def take_numbers(columns: Sequence[Column], rows: Array) -> Array:
    """Return a matrix of the cells in `rows`, with NaN for those that are not numbers."""
    parts = [(column.is_parsed, column.cells[rows]) for column in columns]
    return np.column_stack(
        [c.to_numpy(float, na_value=np.nan) if p else parse_numbers(list(c)) for p, c in parts]
    )


def is_autocorrelated(
    columns: Sequence[Column], rows: Array, groups: Array | None = None, axis: int = 0
) -> bool:
    """Return True if successive cells of a group differ much less than random ones of it do."""
    if not columns:
        return False
    numeric = [column for column in columns if column.is_numeric]
    cells = take_numbers(numeric, rows) if numeric else _take_texts(columns, rows)
    cells = np.moveaxis(cells, axis, 0)
    groups = np.zeros(len(cells), np.int64) if groups is None else groups
    is_step = np.diff(groups) == 0

    def sum_changes(matrix: Array) -> Array:
        changes = np.diff(matrix, axis=0) ** 2 if numeric else matrix[1:] != matrix[:-1]
        return np.nansum(changes[is_step], axis=0)

    shuffled = cells[np.lexsort([np.random.default_rng(0).random(len(groups)), groups])]
    is_smooth = sum_changes(cells) < (1 - MIN_AUTOCORRELATION) * sum_changes(shuffled)
    return bool(0.5 ** is_step.sum() < SIGNIFICANCE and 2 * is_smooth.sum() > len(is_smooth))


def _take_texts(columns: Sequence[Column], rows: Array) -> Array:
    return np.column_stack([np.array(column.cells[rows].astype(object), str) for column in columns])


def contains_dates(column: Column) -> bool:
    """Return True for dates, times of day and Unix timestamps."""
    if not column.is_numeric or names.is_id(column.name):
        return column.type == "date"
    return convert_epoch(column.numbers).dtype.kind == "M" and len(column.vocabulary) > 1


def contains_years(column: Column) -> bool:
    is_eligible = column.type == "integer" and not names.is_id(column.name)
    return is_eligible and bool(
        1900 <= column.numbers.min() < column.numbers.max() <= names.YEARS[-1]
    )


def contains_numbered_labels(column: Column) -> bool:
    """Return True for `T1, T2, T3`, as the names of columns are after `melt`."""
    templates = set(map(names.get_template, column.vocabulary)) if column.type == "text" else ()
    return len(templates) == 1 and "#" in min(templates)


def is_time_column(column: Column) -> bool:
    """Return True for dates and years; or, under a name such as `week`, for ordered values."""
    if contains_dates(column) or contains_years(column):
        return True
    if not names.is_time(column.name) or names.is_ordinal(column.name):  # `second`
        return False
    if column.is_numeric or getattr(column.cells.dtype, "ordered", False):
        return True
    return contains_numbered_labels(column) or names.are_times(sorted(column.vocabulary)[:2])


def are_flags(columns: Sequence[Column]) -> bool:
    return all(column.vocabulary <= {"0", "1"} for column in columns)


def has_few_integers(column: Column) -> bool:
    """Return True for a few integers that each recur, as classes do."""
    max_count = min(MAX_CATEGORIES, len(column.filled) / 2)
    return column.type == "integer" and column.is_full and 1 < len(column.vocabulary) <= max_count
