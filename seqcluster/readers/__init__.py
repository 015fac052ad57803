"""Files and DataFrames to `Sequences`. docs/input.md describes the model.

There are three stages, which share only `Table`, `Options` and `Layout`:

1. `formats` loads the source as a `Table`, with pandas.
2. `inference` enumerates the layouts that the table may have, and scores each.
3. `building` reads the table under one layout, and guesses nothing.

`candidates` runs them, and `replay` stores a layout so that new rows are read in the same way.
"""

from seqcluster.readers.api import inspect_table, read_data, read_events, read_like, read_sequences
from seqcluster.readers.formats import DATA_SUFFIXES
from seqcluster.readers.formats.frames import is_frame

__all__ = [
    "DATA_SUFFIXES",
    "inspect_table",
    "is_frame",
    "read_data",
    "read_events",
    "read_like",
    "read_sequences",
]
