"""FASTA: a `>name description` line above each sequence of residues."""

import re

lazy import pandas as pd

from seqcluster.common.errors import InputError
from seqcluster.common.formatting import format_count
from seqcluster.readers.formats.source import Source
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table

FASTA_SUFFIXES = ".fasta .fa .fas .fna .faa"


def load_fasta(source: Source, options: Options) -> Table:
    """Lower case only marks repeats or low quality, and digits only number the positions."""
    lines: list[int] = []
    records: list[list[str]] = []
    with source.open_text(options.encoding) as file:
        for number, line in enumerate(file, start=1):
            line = line.removeprefix("\ufeff").strip()
            if line.startswith(">"):
                lines.append(number)
                records.append([line[1:] or f"line {number}"])
            elif line and not line.startswith(";"):
                if not records:
                    location = f"{source.name}, line {number}"
                    raise InputError(
                        'no ">" line names this sequence', "add one", location=location
                    )
                records[-1].append(line)
    if not records:
        raise InputError(f"{source.name} is empty: it has no rows of data")
    rows, digit_count = [], 0
    for title, *parts in records:
        name, *description = title.split(maxsplit=1)
        residues, count = re.subn(r"\d", "", "".join("".join(parts).split()).upper())
        rows.append([name, "".join(description), residues])
        digit_count += count
    names = ["id", "description", "sequence"]
    notes = [f"skipped {format_count(digit_count, 'digit')}"] if digit_count else []
    if count := sum(row[-1].count("*") for row in rows):
        notes.append(f"{format_count(count, 'stop')} (*)")
    frame = pd.DataFrame(rows, dtype="str")
    return Table(source.name, frame, names, is_typed=False, get_line=lines.__getitem__, notes=notes)
