"""The command's messages on stderr, and its files of labels and centers."""

import shlex
import sys
from itertools import chain
from pathlib import Path
from typing import Any

from seqcluster.clustering.result import Clustering
from seqcluster.common.atomic_write import write_csv, write_text
from seqcluster.common.errors import InputError, InputMessage, SuggestedOptions
from seqcluster.common.formatting import escape_control_characters
from seqcluster.common.types import Array
from seqcluster.data.sequences import Sequences
from seqcluster.readers.formats.fasta import FASTA_SUFFIXES


def print_message(message: object, prefix: str = "error: ") -> None:
    """Print one line on stderr, with suggested options formatted as flags."""
    text = message.format_message(format_flags) if isinstance(message, InputMessage) else message
    line = escape_control_characters(" ".join(str(text).splitlines()))
    print(f"seqcluster: {prefix}{line}", file=sys.stderr)


def format_flags(suggestion: SuggestedOptions) -> str:
    """Return text such as `pass --kind tokens`. The flags imply the reader function."""
    flags = []
    for name, value in suggestion.options.items():
        flag = "distance" if name == "dist_fun" else name.replace("_", "-")
        if name == "skip_rows" and isinstance(value, list):
            flag = "skip-line"
        if value is False:
            flags.append(f"--no-{flag}")
        elif value is True or value is ...:
            flags.append(f"--{flag}")
        else:
            for text in map(str, value if isinstance(value, list | tuple) else [value]):
                separator = "=" if text.startswith("-") else " "
                flags.append(f"--{flag}{separator}{shlex.quote(text)}")
    return f"pass {' '.join(flags)}"


def write_row_table(target: Any, data: Sequences, columns: dict[str, Array]) -> None:
    """Write each row's id and its values in `columns`. A compound id gets a column per part."""
    id_names = [str(name or f"id{i}") for i, name in enumerate(data.metadata.id_names, start=1)]
    id_columns = zip(*data.ids, strict=True) if len(id_names) > 1 else [data.ids]
    rows = zip(*id_columns, *(values.tolist() for values in columns.values()), strict=True)
    write_csv(target, [*(id_names if len(id_names) > 1 else ["id"]), *columns], rows)


def check_centers_format(path: str, data: Sequences) -> None:
    """Raise InputError if `path` is a FASTA file and the items of `data` are not letters."""
    if _is_fasta(path) and not all(map(_is_letter, data.tokens or [""])):
        problem = "FASTA holds only tokens of one letter"
        raise InputError(problem, "name a CSV file for the centers", location=path)


def write_centers(path: str, result: Clustering) -> None:
    """Write one center per row. For a precomputed matrix, a center is the id of a row."""
    centers, data, length = result.centers.to_lists(), result.data, result.centers.max_length
    if _is_fasta(path):
        records = (f">cluster{i}\n{''.join(map(str, row))}\n" for i, row in enumerate(centers))
        write_text(path, "".join(records))
        return
    names = (data.times or [])[:length]
    if len(names) < length:
        names = [f"item{i + 1}" for i in range(length)]
    if data.kind == "indices":
        names, centers = ["medoid"], [[data.ids[row[0]]] for row in centers]
    elif data.channel_count > 1:
        channels = data.channel_names or [f"channel{i + 1}" for i in range(data.channel_count)]
        names = [f"{channel} {name}" for name in names for channel in channels]
        centers = [list(chain.from_iterable(row)) for row in centers]
    write_csv(path, ["cluster", *names], ([label, *row] for label, row in enumerate(centers)))


def _is_fasta(path: str) -> bool:
    return Path(path).suffix.lower() in FASTA_SUFFIXES.split()


def _is_letter(token: Any) -> bool:
    return len(str(token)) == 1 and (str(token).isalnum() or token in ("*", "-", "."))
