"""Layouts with one sequence in each column, and time down the rows."""

from collections.abc import Iterator

from seqcluster.readers import names
from seqcluster.readers.column import Column, get_names
from seqcluster.readers.inference import roles
from seqcluster.readers.inference.panel import Panel, sample_cases
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import (
    LONG_FAMILY,
    MANY_CASES,
    MANY_COLUMNS,
    MAX_KEY_COLUMNS,
    MIN_PATTERN_ROWS,
    SAMPLE_ROWS,
)


def generate_transposed_layouts(
    table: Table, free: list[Column], options: Options, time: Column | None
) -> Iterator[Layout]:
    """`time` is the stated id column: what would be the ids of the rows are their times."""
    axis = None
    if options.id_column is None and len(free) > 1:
        edges = free[:MAX_KEY_COLUMNS] + free[MAX_KEY_COLUMNS:][-2:]
        axis = next(filter(None, (_find_axis(table, column, options) for column in edges)), None)
        is_label = names.is_time(free[0].name) or free[0].is_numeric != free[-1].is_numeric
        time = axis.time[0] if axis else free[0] if is_label else roles.find_id_column(free[:1])
    others = [c for c in free if c is not time and not c.is_level and c.filled]
    others = [c for c in others if c.name.casefold() not in names.TIME_UNITS]
    others = [
        c for c in others if not (c.is_unique and names.is_id(c.name) and roles.is_counter(c))
    ]
    numeric = [column for column in others if column.is_numeric]
    is_numeric = 2 * len(numeric) >= len(others) and options.kind != "tokens"
    items = numeric if is_numeric else others
    items = items if options.columns is None else table.select_columns(options.columns)
    layout = Layout(tuple(items), options, "transposed", time=(time,) if time else ())
    if options.transpose or not axis:
        yield layout.add_evidence({"stated": bool(options.transpose)})
    else:
        yield layout.add_evidence(_score_series(table, axis, items, others, is_numeric))


def _score_series(
    table: Table, axis: Panel, items: list[Column], others: list[Column], is_numeric: bool
) -> dict[str, int]:
    """Tokens, and numbers beside a plain counter, are series only if just the columns persist."""
    columns, rows = items[: 2 * MANY_COLUMNS], axis.sorted_rows[: SAMPLE_ROWS // 4]
    are_columns_smooth = roles.is_autocorrelated(columns, rows)
    are_rows_smooth = roles.is_autocorrelated(columns, rows, axis=1)
    is_counter = roles.is_counter(axis.time[0]) and not roles.is_time_column(axis.time[0])
    is_weak = is_counter or not is_numeric
    if is_weak and (are_rows_smooth or not are_columns_smooth or len(items) < MIN_PATTERN_ROWS):
        return {}
    tokens = set().union(*(column.vocabulary for column in columns))
    if not is_numeric and 2 * len(roles.find_shared_tokens(columns)) <= len(tokens):
        return {}
    is_regular, labels = axis.regularity > 0.5, get_names(items)
    has_classes = any(c.type == "text" and len(c.vocabulary) > 1 for c in set(others) - set(items))
    are_named_alike = not names.are_variables(labels) or (
        len(items) >= MIN_PATTERN_ROWS
        and not any(map(names.is_measurement, labels))
        and (not is_numeric or roles.have_like_scales(items))
    )
    are_alike = is_regular and len(items) > 1 and (len(items) >= MANY_COLUMNS or are_named_alike)
    min_count = MANY_COLUMNS if names.are_variables(labels) else LONG_FAMILY
    are_many = are_alike and len(items) >= min_count
    family = get_names(max(table.families, key=len, default=items))
    return {
        "one row for each time": (is_regular or not has_classes)
        and not (is_counter and is_numeric),
        "several series": len(items) > 1 and (are_many or not has_classes),
        "many like columns": are_many and is_numeric,  # tokens may be a routine on each date
        "autocorrelated columns": are_alike and are_columns_smooth,
        "autocorrelated rows": -(are_many and are_rows_smooth),
        "columns named as steps": -2 * (names.are_steps(family) and family[0] not in ("0", "1")),
    }


def _find_axis(table: Table, column: Column, options: Options) -> Panel | None:
    """Return the rows in time order, if the column has distinct dates or regular numbers."""
    name = column.name.casefold()
    if not column.is_unique or len(table) < MIN_PATTERN_ROWS - (column.type == "date"):
        return None
    # People may be sorted by age, and week1 is one step of a row.
    is_time = roles.is_time_column(column) and names.get_stem(name) == name
    is_time &= not name.endswith("age") or len(table.columns) >= MANY_COLUMNS
    is_first = column.index == 0 and column.is_numeric and name not in ("", "x")
    is_first = is_first and not roles.is_named_as_id(column)
    if not (column.type == "date" or is_time or (is_first and len(table) >= MANY_CASES)):
        return None
    axis = sample_cases(table, options, ()).order_by(column)
    is_ordered = axis.regularity > 0.5 or axis.is_monotonic or name in names.TIME_UNITS
    is_axis = axis.regularity == 1 or (is_ordered and (is_time or column.type == "date"))
    return axis if is_axis else None
