"""The distribution of row attributes in each cluster, tested against the other rows."""

import calendar
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.coercion import is_missing
from seqcluster.data.metadata import Column
from seqcluster.data.sampling import compute_weighted_median
from seqcluster.data.vocabulary import format_token, get_natural_sort_key

_SIGNIFICANCE_LEVEL = 0.01  # for one cluster and one attribute
_MIN_DIFFERENCE = 0.1  # between the fractions inside and outside a cluster
_MAX_TABLE_SIZE = 1_000_000  # categories times clusters; a larger attribute is an identifier
_DTYPES = (
    ((date, np.datetime64), "datetime64[us]"),
    ((timedelta, np.timedelta64), "timedelta64[us]"),
    ((Real,), "float64"),
)


class Contrast(NamedTuple):
    """A significant difference in one attribute between a cluster and the other rows."""

    categories: list[str]  # those that are over-represented; empty for a numeric attribute
    inside: float  # their total fraction, or the median
    outside: float
    effect_size: float  # a difference of fractions; if numeric, of those beyond the overall median


class AttributeSummary(NamedTuple):
    """One attribute by cluster, without the rows in which it is missing."""

    name: str
    scale: Literal["category", "number", "seconds"]
    categories: list[str]  # empty for a numeric attribute
    table: Array  # a row per category, or one of medians; a column per cluster, then all rows
    contrasts: list[Contrast | None]  # for each cluster


def summarize_attributes(
    attributes: Mapping[Any, Column], labels: Array, weights: Array, k: int
) -> list[AttributeSummary]:
    """Summarize the attributes that vary. `weights` are numbers of independent cases."""
    summaries = []
    for name, column in attributes.items():
        values, is_valid = _convert_column(column)
        is_valid &= weights > 0
        values, groups = values[is_valid], (labels[is_valid], weights[is_valid], k)
        if not len(values) or (values == values[0]).all():
            continue
        if values.dtype.kind == "m":
            summary = summarize_numbers(str(name), values / np.timedelta64(1, "s"), *groups)
            summaries.append(summary._replace(scale="seconds"))
        elif values.dtype.kind == "M":
            for part, codes, names in _split_dates(values):
                if part not in attributes and np.ptp(codes) > 0:
                    summaries.append(_summarize_categories(f"{name} {part}", codes, names, *groups))
        # The median of a binary variable is less informative than its two fractions.
        elif values.dtype.kind in "iuf" and len(np.unique(values)) > 2:
            summaries.append(summarize_numbers(str(name), values.astype(np.float64), *groups))
        else:
            codes, names = _factorize_values(values, getattr(column, "categories", ()))
            if len(names) * k <= _MAX_TABLE_SIZE:
                summaries.append(_summarize_categories(str(name), codes, names, *groups))
    return summaries


def summarize_numbers(
    name: str, values: Array, labels: Array, weights: Array, k: int
) -> AttributeSummary:
    """Compute medians. The test compares the counts on each side of the overall median."""
    order = np.argsort(values)  # each median sorts again, which is fast on sorted input
    values, labels, weights = values[order], labels[order], weights[order]
    overall = compute_weighted_median(values, weights)
    sides = np.sign(values - overall).astype(np.int64) + 1
    tests = _summarize_categories(name, sides, ["below", "equal", "above"], labels, weights, k)
    medians = np.full((1, k + 1), overall)
    contrasts: list[Contrast | None] = [None] * k
    for cluster, test in enumerate(tests.contrasts):
        mask = labels == cluster
        medians[0, cluster] = inside = compute_weighted_median(values[mask], weights[mask])
        if test and (outside := compute_weighted_median(values[~mask], weights[~mask])) != inside:
            contrasts[cluster] = Contrast([], inside, outside, test.effect_size)
    return AttributeSummary(name, "number", [], medians, contrasts)


def _summarize_categories(
    name: str, codes: Array, categories: list[str], labels: Array, weights: Array, k: int
) -> AttributeSummary:
    counts = np.bincount(codes * k + labels, weights, len(categories) * k).reshape(-1, k)
    totals = counts.sum(axis=1)
    contrasts = [_find_contrast(categories, c, np.maximum(totals - c, 0)) for c in counts.T]
    table = np.column_stack([counts, totals])
    with np.errstate(invalid="ignore"):  # a cluster with only missing values gets NaN
        return AttributeSummary(name, "category", categories, table / table.sum(axis=0), contrasts)


def _find_contrast(categories: list[str], inside: Array, outside: Array) -> Contrast | None:
    """Test each category for over-representation, given its counts inside and outside."""
    if not inside.any() or not outside.any():
        return None
    log_ratio = (
        _compute_log_likelihood(inside)
        + _compute_log_likelihood(outside)
        - _compute_log_likelihood(inside + outside)
    )
    inside, outside = inside / inside.sum(), outside / outside.sum()
    # The p-value is at most about exp(-log_ratio), and is Bonferroni-corrected.
    is_significant = log_ratio > np.log(len(categories) / _SIGNIFICANCE_LEVEL)
    codes = np.flatnonzero((inside > outside) & is_significant)
    fraction, baseline = float(inside[codes].sum()), float(outside[codes].sum())
    if fraction - baseline < _MIN_DIFFERENCE:
        return None
    return Contrast([categories[code] for code in codes], fraction, baseline, fraction - baseline)


def _compute_log_likelihood(counts: Array) -> Array:
    """Return the maximum binomial log-likelihood of each count out of their total."""
    outcomes = np.array([counts, counts.sum() - counts])
    return np.sum(outcomes * np.log(np.where(outcomes > 0, outcomes / counts.sum(), 1)), axis=0)


def _convert_column(column: Column) -> tuple[Array, Array]:
    """Return an array of numbers, dates, durations or strings, and its non-missing mask."""
    if isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype.kind in "iufmM":
        return column, np.isfinite(column)
    cells = column.tolist() if hasattr(column, "tolist") else column
    cells = [None if is_missing(cell) else cell for cell in cells]
    types = set(map(type, cells)) - {type(None)}
    if types and bool not in types and not hasattr(column, "categories"):
        for base_types, dtype in _DTYPES:
            if all(issubclass(cell_type, base_types) for cell_type in types):
                # Timestamps are summarized in local time.
                local = [c.replace(tzinfo=None) if isinstance(c, datetime) else c for c in cells]
                with suppress(OverflowError):  # an integer beyond float64 is treated as a string
                    return _convert_column(np.array(local, dtype))
    strings = np.array(["" if cell is None else format_token(cell) for cell in cells], object)
    return strings, strings != ""


def _factorize_values(values: Array, order: Iterable[Any]) -> tuple[Array, list[str]]:
    """Return the code of each value, and the categories in `order` or else in natural order."""
    ranks = {format_token(value): rank for rank, value in enumerate(order)}
    cells = values.tolist()
    categories = sorted(set(cells), key=lambda c: (ranks.get(c, 0), get_natural_sort_key(c), c))
    codes = {category: code for code, category in enumerate(categories)}
    return np.array([codes[cell] for cell in cells]), list(map(format_token, categories))


def _split_dates(dates: Array) -> Iterator[tuple[str, Array, list[str]]]:
    """Yield the name, codes and categories of the weekday, the month and the year."""
    days, months = (dates.astype(f"datetime64[{unit}]").astype(np.int64) for unit in "DM")
    # The epoch, 1 January 1970, was a Thursday.
    yield "weekday", (days + calendar.THURSDAY) % 7, list(calendar.day_abbr)
    yield "month", months % 12, list(calendar.month_abbr)[1:]
    years, codes = np.unique(1970 + months // 12, return_inverse=True)
    yield "year", codes, list(map(str, years))
