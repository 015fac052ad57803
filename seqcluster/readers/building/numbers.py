"""Cells as numbers, with an error that locates the first one that is not."""

from collections.abc import Callable, Sequence
from itertools import compress
from statistics import mode

import numpy as np

from seqcluster.common.errors import InputError, SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.readers.cells import (
    THOUSANDS,
    UNIT_SYMBOL,
    normalize_cell,
    parse_numbers,
    quote_cell,
)
from seqcluster.readers.column import Column, Encoded
from seqcluster.readers.options import AmbiguityError, Options
from seqcluster.readers.table import Table


def read_numbers(table: Table, column: Column, options: Options) -> Array:
    """Return a whole column as numbers, with NaN for missing values. It may be a read-only view."""
    if column.is_parsed and not column.is_typed:  # the loader has checked their magnitude
        return mask_sentinels(np.asarray(column.cells), options)
    if column.is_parsed:
        numbers = column.cells.to_numpy(np.float64, na_value=np.nan)
        if not (np.abs(numbers) >= MAX_MAGNITUDE).any():
            return mask_sentinels(numbers, options)
    return decode_numbers(table, column.encoded, options, lambda row: table.locate(row, column))


def decode_numbers(
    table: Table, cells: Encoded, options: Options, locate: Callable[[int], str]
) -> Array:
    """Parse each distinct cell once. `locate` takes an index into `cells.codes`."""
    codes, markers = cells.codes, options.get_missing_markers()
    texts = [
        normalize_cell(str(float(v) if isinstance(v, bool) else v)) for v in [*cells.values, ""]
    ]
    is_missing = np.array([text in markers for text in texts])
    numbers = np.where(is_missing, np.nan, parse_numbers(texts, options.decimal or table.decimal))
    is_invalid = ~is_missing & ~(np.abs(numbers) < MAX_MAGNITUDE)
    units = ["".join(UNIT_SYMBOL.findall(text)).strip() for text in texts]
    if any(units):  # `€3` or `3` among `$` amounts is in another unit
        common = mode(compress(units, ~is_missing))
        is_invalid |= ~is_missing & (np.array(units) != common)
    if is_invalid[codes].any():
        index = int(is_invalid[codes].argmax())
        text, is_large = texts[codes[index]], abs(numbers[codes[index]]) >= MAX_MAGNITUDE
        raise InputError(
            f"{quote_cell(text)} is not a {'number of a usable size' if is_large else 'number'}",
            "fix it",
            SuggestedOptions({"na_values": text}, "if it is a missing value"),
            SuggestedOptions({"kind": "tokens"}),
            location=locate(index),
        )
    if not options.decimal and not table.decimal:
        check_thousands([text for text in texts if "," in text], table.name)
    return mask_sentinels(numbers, options)[codes]


def check_thousands(texts: Sequence[str], location: str) -> None:
    for text in filter(THOUSANDS.fullmatch, (UNIT_SYMBOL.sub("", text) for text in texts)):
        problem = f"the mark in {quote_cell(text)} may stand before thousands or before decimals"
        raise AmbiguityError(problem, {"decimal": "."}, {"decimal": ","}, location=location)


def mask_sentinels(numbers: Array, options: Options) -> Array:
    """Apply numeric `na_values`, such as -99, to every spelling of them."""
    if options.na_values is None:
        return numbers
    sentinels = parse_numbers(list(options.get_missing_markers()))
    return np.where(np.isin(numbers, sentinels), np.nan, numbers)
