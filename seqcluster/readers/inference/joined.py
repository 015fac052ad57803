"""Layouts with a whole sequence in one cell: `home-search-cart`, `ACGT` or `['cup', 'bowl']`."""

import re
from collections.abc import Iterator
from copy import replace
from itertools import chain

from seqcluster.data.vocabulary import find_item_separator
from seqcluster.readers import names
from seqcluster.readers.cells import LIST_SYNTAX, is_number, quote_cell, split_cell
from seqcluster.readers.column import Column
from seqcluster.readers.inference.roles import (
    find_shared_tokens,
    has_few_integers,
    is_counter,
    is_named_as_id,
)
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import (
    MANY_COLUMNS,
    MAX_CATEGORIES,
    MAX_CHANNELS,
    MIN_PATTERN_ROWS,
)

ARROWS = ("->", "=>", "→", ">")
PUNCTUATION = (*ARROWS, "|", ";", ",")
"""These separate items. The other separators also occur inside names, such as `/shop/cart`."""
_NAME_SEPARATORS = ("-", "/", " ", "_", ":")
_SEPARATORS = (*PUNCTUATION, *_NAME_SEPARATORS)


def generate_joined_layouts(table: Table, free: list[Column], options: Options) -> Iterator[Layout]:
    others = [column for column in free if not is_named_as_id(column)]
    is_wide = len(free) > MAX_CHANNELS + 1 and options.columns is None
    for column in _find_columns(table, free, options)[:MANY_COLUMNS]:
        is_named = names.is_sequence(column.name)
        separator, evidence = _score_column(column, options, is_only=others in ([], [column]))
        if separator is not None:
            item_count = len(split_cell(" ".join(map(str, column.filled)), separator))
            is_long = sum(evidence.values()) > 1 and item_count > len(free) * len(column.filled)
            evidence |= {
                "named as a sequence": is_named,
                "more items than columns": is_long
                and len(others) > 1
                and separator not in ("", " "),
                "many other columns": -(is_wide > (is_named or is_long)),
            }
            layout = Layout((column,), options).replace_options(split=separator)
            yield from _add_counts(layout.add_evidence(evidence), free)


def _find_columns(table: Table, free: list[Column], options: Options) -> list[Column]:
    """Return the columns that may hold joined items. The steps of a wide table do not."""
    if options.get_stated("columns", "channels"):
        columns = table.select_columns([] if options.columns is None else options.columns)
        return columns if len(columns) == 1 else []
    text = [c for c in free if c.type in ("text", "list") or _is_digit_string(c)]
    if options.split is not None:
        columns = [c for c in text if any(options.split in cell for cell in c.vocabulary)]
        if not columns and len(free) > 1:
            raise table.make_error(f"no cell contains {quote_cell(options.split)}", "check split")
        return columns or free
    steps = set(chain(*table.families))
    shared = find_shared_tokens(text)
    return [c for c in text if _contains_lists(c) or (c not in steps and not shared & c.vocabulary)]


def _score_column(
    column: Column, options: Options, is_only: bool
) -> tuple[str | None, dict[str, int]]:
    """Return the separator that the column may have, and the evidence for it."""
    if column.type == "list" or (options.split is None and _contains_lists(column)):
        return LIST_SYNTAX, {"lists": 8}
    separator = detect_separator(column)
    is_id = is_named_as_id(column) and not is_only and not names.is_sequence(column.name)
    if options.split is not None:
        return options.split, {"stated": 1 - is_id, "recurring items": separator == options.split}
    if separator is not None and (separator in PUNCTUATION or not is_id):
        return separator, {"items that recur at different positions": 2}
    if is_id or column.type != "text" or options.columns is not None:
        return None, {}
    cells = column.vocabulary
    for separator in _SEPARATORS:
        if 2 * sum(separator in cell for cell in cells) >= len(cells):
            return separator, {"a separator in most cells": 1}
    are_distinct = len(cells) == len(column.filled) > 1 and not names.is_item(column.name)
    return "" if is_only and max(map(len, cells)) > 1 else None, {"distinct words": are_distinct}


def detect_separator(column: Column) -> str | None:
    """Return what separates the items in the column's cells, or "" for strings of characters."""
    for separators in (PUNCTUATION, _NAME_SEPARATORS) if column.type == "text" else ():
        if separator := find_item_separator(column.vocabulary, separators):
            return separator
    for separator in PUNCTUATION if column.type == "text" else ():
        items = str(column.filled[0]).split(separator)
        if len(items) > MAX_CHANNELS and all(map(is_number, items)):
            return separator
    text = "".join(map(str, column.filled))
    alphabet = "".join(set(text))
    is_code = (alphabet.isalpha() and alphabet.isupper()) or _is_digit_string(column)
    is_small = len(alphabet) < min(MAX_CATEGORIES / 2, len(column.vocabulary))
    min_length = MIN_PATTERN_ROWS if is_small and is_code else MANY_COLUMNS
    is_code |= is_small and alphabet.isalpha()  # lower-case DNA
    return "" if is_code and len(text) >= min_length * len(column.filled) else None


def _is_digit_string(column: Column) -> bool:
    """`00101` and numerals that a float cannot represent are strings. The loader keeps them."""
    if not all(isinstance(cell, str) and cell.isdecimal() for cell in column.filled):
        return False
    return any(re.match(r"0\d|\d{17}", cell) for cell in column.filled)


def _contains_lists(column: Column) -> bool:
    cells = column.vocabulary if column.type == "text" else ()
    are_bracketed = all(cell[0] + cell[-1] == "[]" for cell in cells)
    has_items = any(cell == "[]" or set(cell) & set(", '") for cell in cells)
    return column.type == "list" or (are_bracketed and has_items)


def _add_counts(layout: Layout, free: list[Column]) -> Iterator[Layout]:
    """A frequency table has a count after each sequence. A few repeated integers may be classes."""

    def may_be_count(column: Column) -> bool:
        if column.type != "integer" or not (column.numbers >= 0).all():
            return False
        has_role = names.is_label(column.name) or is_named_as_id(column) or is_counter(column)
        return names.is_count(column.name) or (free == [*layout.items, column] and not has_role)

    options, counts = layout.options, list(filter(may_be_count, free))
    is_open = not options.get_stated("weight_column", "columns") and options.split != LIST_SYNTAX
    if is_open and len(counts) == 1:
        name = counts[0].name
        is_clear = names.is_count(name) or not (name or has_few_integers(counts[0]))
        yield replace(layout, weights=counts[0])
        layout = layout.add_evidence({"an unused count": -is_clear})
    yield layout
