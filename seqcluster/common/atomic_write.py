"""Atomic writes that never overwrite an input, and CSV output with formulas escaped."""

import csv
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import batched, chain
from pathlib import Path
from typing import Any, TextIO

from seqcluster.common.formatting import escape_control_characters
from seqcluster.common.types import FilePath

_FORMULA_PREFIXES = frozenset("=+-@\t\r\n")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_ROWS_PER_WRITE = 2_000


def check_output_path(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Raise if `path` is unwritable or is one of `inputs`. Call this before a long computation."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise IsADirectoryError(f"{path} is a directory. Name a file to write.")
    if _is_stream(path):
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no directory {target.parent}. Create it first.")
    if target.exists():
        for source in inputs:
            if source is not None and os.path.exists(source) and target.samefile(source):
                raise ValueError(f"{path} would replace the input {source}. Choose another name.")
    if not all(os.access(part, os.W_OK) for part in (target.parent, target) if part.exists()):
        raise PermissionError(f"{path} cannot be written: permission denied. Choose another path.")


def write_text(path: FilePath, text: str, *, inputs: Iterable[FilePath | None] = ()) -> None:
    """Write UTF-8 text. If the write is interrupted, an existing file is unchanged."""
    with _open_atomic(path, inputs) as file:
        file.write(text)


def write_csv(
    path: FilePath | TextIO,
    header: Iterable[Any],
    rows: Iterable[Iterable[Any]],
    *,
    inputs: Iterable[FilePath | None] = (),
) -> None:
    """Write a table atomically. Text that a spreadsheet would evaluate gets a leading `'`."""
    stream = (
        _open_atomic(path, inputs) if isinstance(path, str | os.PathLike) else nullcontext(path)
    )
    with stream as file:
        # An open text stream translates "\n" to the platform's line ending.
        writer = csv.writer(file, lineterminator="\n" if file is path else "\r\n")
        escape = _escape_for_terminal if file.isatty() else escape_csv_formula
        for batch in batched(map(tuple, chain([header], rows)), _ROWS_PER_WRITE, strict=False):
            is_numeric = set(map(type, chain.from_iterable(batch))) <= {int, float}
            writer.writerows(batch if is_numeric else (map(escape, row) for row in batch))


def escape_csv_formula(cell: Any) -> Any:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = str(cell)
    is_formula = text.lstrip(" ")[:1] in _FORMULA_PREFIXES and not _SIGNED_NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def _escape_for_terminal(cell: Any) -> Any:
    cell = escape_csv_formula(cell)
    return escape_control_characters(cell) if isinstance(cell, str) else cell


def _is_stream(path: FilePath) -> bool:
    """Return True for a pipe or a device such as /dev/stdout, which must not be replaced."""
    return os.fspath(path) == "/dev/stdout" or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def _open_atomic(path: FilePath, inputs: Iterable[FilePath | None]) -> Iterator[TextIO]:
    """Open a temporary file in the target's directory, and rename it to the target on success."""
    check_output_path(path, inputs)
    if _is_stream(path):
        with open(path, "a", encoding="utf-8", newline="") as file:
            yield file
        return
    target = Path(os.path.realpath(os.path.expanduser(path)))
    # `tempfile` would create a file that only its owner can read.
    temporary = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        # File names that are not UTF-8 reach the text as surrogates.
        with open(temporary, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
