"""DataFrames, and the formats that declare their types: Parquet and Stata."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

lazy import pandas as pd
lazy from pyarrow import parquet

from seqcluster.common.errors import InputError, ignore_warnings
from seqcluster.readers.cells import normalize_cell, quote_cell
from seqcluster.readers.formats.source import Source
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table


def is_frame(data: Any) -> bool:
    """Return True for a DataFrame of pandas, or of a library that converts to one."""
    if "pandas" in sys.modules and isinstance(data, pd.DataFrame):
        return True
    is_convertible = hasattr(data, "to_pandas") and hasattr(data, "columns")
    return is_convertible or hasattr(data, "collect_schema")


def load_frame(name: str, frame: Any) -> Table:
    if hasattr(type(frame), "collect"):  # a polars LazyFrame
        frame = frame.collect()
    if hasattr(type(frame), "to_arrow"):
        frame = frame.to_arrow()
    if type(frame).__module__.startswith("pyarrow"):
        frame = frame.to_pandas(integer_object_nulls=True)  # floats would round large codes
    elif hasattr(type(frame), "to_pandas"):
        frame = frame.to_pandas()
    if frame.empty:
        raise InputError(f"{name} is empty: it has no rows of data")
    labels = list(frame.columns)
    if labels == list(range(len(labels))) and frame.columns.name is None:
        labels = []
    texts = (" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in labels)
    return Table(name, frame, [normalize_cell(text.removesuffix(" 00:00:00")) for text in texts])


@contextmanager
def open_with_library(source: Source, package: str) -> Iterator[IO[bytes]]:
    try:
        with source.open_binary() as stream, ignore_warnings():  # about styles and encodings
            yield stream
    except ImportError:
        problem = f"reading {source.name} needs {package}"
        raise InputError(problem, f"run: pip install {package}") from None
    except Exception as error:  # each library has its own exceptions for a damaged file
        problem = (
            f"{source.name} is damaged, or is not what its name says: {quote_cell(error, 100)}"
        )
        raise InputError(problem) from error


def load_parquet(source: Source, options: Options) -> Table:
    with open_with_library(source, "pyarrow") as stream:
        content = parquet.read_table(stream)
    return load_frame(source.name, content)


def load_stata(source: Source, options: Options) -> Table:
    """A variable is categorical if half its values have labels, and otherwise stays numeric."""
    with (
        open_with_library(source, "pandas") as stream,
        pd.read_stata(stream, iterator=True, convert_categoricals=False) as reader,
    ):
        frame, label_sets = reader.read(), reader.value_labels()
        label_set_names = reader._lbllist  # pandas has no public mapping from variables to sets
    notes = []
    for name, label_set in zip(frame.columns, label_set_names, strict=True):
        labels, values = label_sets.get(label_set, {}), frame[name].dropna().unique().tolist()
        # Surveys label their codes for non-response, which are negative, on numeric variables too.
        answers = [value for value in values if value not in labels or value >= 0] if labels else []
        if labels and 2 * sum(value in labels for value in answers) >= len(answers) > 0:
            frame[name] = _apply_labels(frame[name], labels, values)
        elif labels and (codes := sorted(set(values) - set(answers))):
            frame[name] = frame[name].mask(frame[name].isin(codes))
            notes.append(f"in {quote_cell(name)}, the labeled codes {codes} are missing values")
    table = load_frame(source.name, frame)
    table.notes += notes
    return table


def _apply_labels(series: Any, labels: dict[Any, str], values: list[Any]) -> Any:
    """Stata allows two values to share a label. Each then keeps its value as a suffix."""
    counts, values = Counter(labels.values()), sorted(values)
    unique = {v: f"{text} ({v})" if counts[text] > 1 else text for v, text in labels.items()}
    categorical = pd.Categorical(series, values, ordered=True)
    return categorical.rename_categories([unique.get(value, value) for value in values])
