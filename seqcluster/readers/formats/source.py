"""A file as bytes and as text, decompressed and within the size limits."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from seqcluster import limits
from seqcluster.common.errors import InputError, SuggestedOptions
from seqcluster.readers.cells import quote_cell

COMPRESSIONS: frozendict[str, Any] = frozendict({".gz": gzip, ".bz2": bz2, ".xz": lzma})

_BLOCK_BYTES = 2**18


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None
    content: bytes | None = None
    """None for a regular, uncompressed file, which pandas reads in parallel from its path."""

    @property
    def suffix(self) -> str:
        """In lower case, and without that of a compression."""
        name = Path(self.name.lower())
        return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix

    def open_binary(self) -> IO[bytes]:
        return open(self.path or "", "rb") if self.content is None else io.BytesIO(self.content)

    @contextmanager
    def open_text(self, encoding: str | None) -> Iterator[IO[str]]:
        """A stream had no encoding of its own, and is stored as UTF-8."""
        encoding = (self.path and encoding) or "utf-8"
        try:
            with io.TextIOWrapper(self.open_binary(), encoding) as file:
                yield file
        except UnicodeError as error:
            if b"\0" in getattr(error, "object", b""):
                raise self.make_binary_error() from None
            is_windows = SuggestedOptions({"encoding": "cp1252"}, "if Excel on Windows saved it")
            problem = f"{self.name} is not {encoding.upper()} text"
            raise InputError(problem, is_windows, "save it as UTF-8") from None

    def check_line_sizes(self) -> None:
        """Probing finds every line that exceeds the limit by a tenth, without reading the file."""
        with self.open_binary() as stream:
            for offset in range(0, stream.seek(0, os.SEEK_END), max(limits.LINE_BYTES // 10, 1)):
                stream.seek(offset)
                line = stream.readline(limits.LINE_BYTES + 1)
                check_line_size(self.name, len(line.partition(b"\r")[0]))

    def make_binary_error(self) -> InputError:
        is_utf16 = SuggestedOptions({"encoding": "utf-16"}, 'if it is "Unicode text" from Windows')
        return InputError(
            f"{self.name} is a binary file, not UTF-8 text", "save it as CSV", is_utf16
        )


def open_source(source: Any) -> Source:
    if isinstance(source, io.TextIOBase):
        return Source(str(getattr(source, "name", "the text")), None, source.read().encode())
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"source must be a path, an open text file or a DataFrame; got "
            f"{type(source).__name__}. For rows that are in memory, call Sequences(rows)."
        )
    name, path = os.fspath(source), Path(source).expanduser()
    if os.path.isdir(path):
        raise IsADirectoryError(f"{name} is a directory. Name one of the files in it.")
    if not os.path.exists(path):
        directory = "" if path.is_absolute() else f" in {Path.cwd()}"
        raise FileNotFoundError(
            f"there is no file {quote_cell(name, 200)}{directory}. Check the path."
        )
    if not os.access(path, os.R_OK):
        raise PermissionError(f"{name} cannot be read: permission denied.")
    if compression := COMPRESSIONS.get(path.suffix.lower()):
        return Source(name, path, _decompress(name, compression.open(path)))
    return Source(name, path, None if path.is_file() else path.read_bytes())  # a pipe reads once


def check_line_size(location: str, size: int) -> None:
    if size > limits.LINE_BYTES:
        problem = f"a line is longer than the limit of {limits.LINE_BYTES:,} bytes"
        suggestion = "raise seqcluster.limits.LINE_BYTES"
        raise InputError(problem, "check the file", suggestion, location=location)


def _decompress(name: str, stream: IO[bytes]) -> bytes:
    """A small archive can expand without bound, so the limits are checked after each block."""
    content = io.BytesIO()
    try:
        for block in read_blocks(name, stream):
            content.write(block)
            limits.check_memory(f"Unpacking {name}", content.tell(), "FILE_BYTES", "Unpack it")
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        raise InputError(f"{name} cannot be unpacked ({error})", "save it again") from None
    return content.getvalue()


def read_blocks(name: str, stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the bytes of the stream, and raise as soon as a line exceeds the limit."""
    line_size = 0
    with stream:
        while block := stream.read(_BLOCK_BYTES):
            line_size = 0 if b"\n" in block or b"\r" in block else line_size + len(block)
            check_line_size(name, line_size)
            yield block
