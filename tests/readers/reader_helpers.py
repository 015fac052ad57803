"""Shared tables, and functions that pass a string to the readers as a file."""

import io
from pathlib import Path

import numpy as np
import pytest

from seqcluster import inspect_table, read_events, read_sequences
from seqcluster.common.errors import InputError, SuggestedOptions

CASE_DIRECTORY = Path(__file__).with_name("cases")

NAN = float("nan")

TOKENS = [["cup", "bowl", "spoon"], ["bowl", "cup"], ["spoon", "spoon", "cup"], ["cup"]]
TOKEN_BODY = "cup,bowl,spoon\nbowl,cup\nspoon,spoon,cup\ncup\n"
TOKEN_CSV = "item1,item2,item3\n" + TOKEN_BODY

NUMBERS = [[1.5, 2.0, -3.25], [4.0, 0.5, 6.5], [7.5, 8.25, 0.75], [2.5, 9.5, 3.5]]
POINT_CSV = "1.5,2,-3.25\n4,0.5,6.5\n7.5,8.25,0.75\n2.5,9.5,3.5\n"


def read_text(text, **options):
    return read_sequences(io.StringIO(text), **options)


def read_rows(text, **options):
    return read_text(text, **options).to_lists()


def get_notes(data):
    return "; ".join(data.source.notes)


def add_column(text, cells, append=False):
    """Prepend one of `cells` to each line of `text`, or append it."""
    pairs = zip(cells, text.splitlines(), strict=True)
    return "".join(f"{line},{cell}\n" if append else f"{cell},{line}\n" for cell, line in pairs)


def read_event_text(text, **options):
    return read_events(io.StringIO(text), **options)


def to_lines(text):
    """Convert a table that is written with spaces in place of newlines."""
    return text.replace(" ", "\n") + "\n"


def open_source(source):
    """Return a string as an open text file, and a path or a DataFrame unchanged."""
    return io.StringIO(source) if isinstance(source, str) else source


def apply_suggestions(source, reader=read_sequences, **options):
    """Expect an `InputError`, and return the result of each suggestion, which must not raise."""
    with pytest.raises(InputError) as error:
        reader(open_source(source), **options)
    return [
        reader(open_source(source), **options | suggestion.options)
        for suggestion in error.value.suggestions
        if isinstance(suggestion, SuggestedOptions)
    ]


def read_candidates(source, **options):
    """Return the result of each candidate layout, in rank order."""
    return [each.read() for each in inspect_table(open_source(source), **options).candidates]


def get_shape(data):
    return len(data), data.max_length


def assert_rows_equal(data, expected):
    """Compare rows of numbers exactly, with NaN equal to NaN."""
    np.testing.assert_equal(data.to_lists(), expected)
