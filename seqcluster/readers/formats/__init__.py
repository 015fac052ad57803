"""Loading: any source as a `Table`."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from seqcluster.common.errors import InputError
from seqcluster.readers.formats.delimited import load_text
from seqcluster.readers.formats.fasta import FASTA_SUFFIXES, load_fasta
from seqcluster.readers.formats.frames import is_frame, load_frame, load_parquet, load_stata
from seqcluster.readers.formats.source import COMPRESSIONS, Source, open_source
from seqcluster.readers.formats.workbook import load_sheet
from seqcluster.readers.formats.xes import load_xes
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table

FILE_OPTIONS = ("header", "skip_rows", "sep", "encoding", "sheet")
"""The options that only some formats take."""


class Format(NamedTuple):
    """A file format, recognized by its suffix or else by its first bytes."""

    name: str
    suffixes: str
    signature: bytes | None = None  # a regular expression
    load: Callable[[Source, Options], Table] | None = None  # None if it is rejected by name
    options: tuple[str, ...] = ()  # those of `FILE_OPTIONS` that apply


_TEXT = Format("text", ".csv .tsv .tab .txt .dat .data", None, load_text, FILE_OPTIONS[:4])
FORMATS = (
    _TEXT,
    Format("Excel", ".xlsx .xlsm", None, load_sheet, ("header", "skip_rows", "sheet")),
    Format("Parquet", ".parquet", rb"PAR1\x15", load_parquet),
    Format("Stata", ".dta", rb"<stata_dta>", load_stata),
    Format("XES", ".xes", rb"(<[?!][^>]*>\s*)*<log[\s>]", load_xes),
    Format("FASTA", FASTA_SUFFIXES, rb">.*[\r\n]+[A-Za-z*.-]+(\s|$)", load_fasta, ("encoding",)),
    Format("FASTQ", ".fastq .fq", rb"@.*\s+[A-Za-z]+\s+\+"),
    Format("JSON", ".json .jsonl .ndjson", rb'\{\s*"|\[\s*[\[{]'),
    Format("MXML", ".mxml", rb"(<[?!][^>]*>\s*)*<WorkflowLog"),
    Format("HTML", ".html .htm", rb"(?i)<(!doctype html|html|table)"),
    Format("XML", "", rb"<(\?xml|!DOCTYPE)"),
    Format("ARFF", ".arff", rb"(?i)([%#][^\n]*\n\s*)*@relation\s"),
    Format("sktime's .ts", ".tsf", rb"(?i)([%#][^\n]*\n\s*)*@problemname\s"),
    Format("SPSS", ".sav .zsav .por", rb"\$FL[23]"),
    Format("SAS", ".sas7bdat .xpt"),
    Format("R data", ".rds .rda .rdata", rb"RD[XA][23]\n"),
    Format("MATLAB", ".mat", rb"MATLAB \d"),
    Format("NumPy", ".npy .npz", rb"\x93NUMPY"),
    Format("HDF5", ".h5 .hdf5", rb"\x89HDF"),
    Format("Arrow", ".feather .arrow", rb"ARROW1"),
    Format("pickle", ".pkl .pickle"),
    Format("SQLite", ".sqlite", rb"SQLite format"),
    Format("Excel 97", "", rb"\xd0\xcf\x11\xe0"),
    Format("OpenDocument", ".ods"),
    Format("ZIP", ".zip", rb"PK\x03\x04"),
    Format("PDF", ".pdf", rb"%PDF-"),
)

DATA_SUFFIXES = (
    *(s for entry in FORMATS if entry.load for s in entry.suffixes.split()),
    *COMPRESSIONS,
)
"""The files that the batch job reads."""


def to_source(source: Any) -> Any:
    """Return a DataFrame, or a `Source` that can be loaded more than once."""
    source = source.to_frame() if hasattr(source, "to_frame") else source
    return source if is_frame(source) else open_source(source)


def load_table(source: Any, options: Options, stated: Collection[str]) -> Table:
    """Those options that the user `stated`, unlike replayed ones, must apply to the format."""
    if not isinstance(source, Source):
        options.reject("to a DataFrame", *(name for name in FILE_OPTIONS if name in stated))
        return load_frame("DataFrame", source)
    file_format = _detect_format(source)
    if file_format.load is None:
        problem = f"{source.name} is in the {file_format.name} format, which is not read"
        raise InputError(problem, "save it as CSV, or load it in Python and pass the DataFrame")
    invalid = [name for name in FILE_OPTIONS if name in stated and name not in file_format.options]
    options.reject(f"to {file_format.name} files", *invalid, location=source.name)
    table = file_format.load(source, options)
    table.format, table.path = file_format.name, source.path and source.path.resolve()
    return table


def _detect_format(source: Source) -> Format:
    """A suffix such as `.csv` is used for anything, so there the content decides."""
    for entry in FORMATS:
        if entry is not _TEXT and source.suffix in entry.suffixes.split():
            return entry
    with source.open_binary() as stream:
        start = stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((e for e in FORMATS if e.signature and re.match(e.signature, start)), _TEXT)
