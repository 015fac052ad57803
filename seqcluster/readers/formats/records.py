"""The records of delimited text, for what `pandas.read_csv` does not report.

That is the line on which a record starts, and the cells beyond a given width. pandas parses them.
"""

import io
import re
from collections.abc import Collection
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.common.errors import ignore_warnings
from seqcluster.common.types import Array
from seqcluster.readers.formats.dialect import WHITESPACE

_ESCAPES = "\x01\x02"  # replace a separator and a newline inside quotes


def read_csv(content: Any, sep: str, **arguments: Any) -> Any:
    """Only the empty cell is a missing value, unless `na_values` says otherwise."""
    sep, arguments = r"\s+" if sep == WHITESPACE else sep, {"na_values": [""]} | arguments
    with ignore_warnings():  # about columns of mixed types
        return pd.read_csv(
            content, sep=sep, header=None, keep_default_na=False, compression=None, **arguments
        )


class Records:
    """The non-blank records of a text, as `read_csv` counts them."""

    def __init__(self, text: str, sep: str, skipped: Collection[int]) -> None:
        if skipped:
            text = "\n".join("" if n in skipped else s for n, s in enumerate(text.split("\n"), 1))
        if '"' in text:
            escapes = str.maketrans(f"{sep}\n", _ESCAPES)
            boundaries = re.escape(sep) + r"\t" * (sep == WHITESPACE)
            quoted = rf'(?<![^{boundaries}\n]) *"(?:[^"]++|"")*+(?:"|\Z)'
            text = re.sub(quoted, lambda match: match[0].lstrip(" ").translate(escapes), text)
        self.sep, self.texts, self.lines = sep, list[str](), list[int]()
        number, blank = 1, " \t".replace(sep, "") if sep == "\t" else " \t"
        for line in text.split("\n"):
            if line.strip(blank):
                self.lines.append(number)
                self.texts.append(" ".join(line.split()) if sep == WHITESPACE else line)
            number += 1 + line.count(_ESCAPES[1])

    def parse_cells(self, texts: list[str]) -> tuple[Any, list[int]]:
        """Return the cells of some records as one column of text, and the count of each."""
        column = [text.replace(self.sep, "\n") for text in texts]
        frame = self._parse_texts(column, names=[0], dtype=object, skip_blank_lines=False)
        return frame[0], [text.count(self.sep) + 1 for text in texts]

    def parse_frame(
        self, start: int, width: int, **arguments: Any
    ) -> tuple[Any, tuple[Array, Any] | None]:
        """Return the frame and the overflow of a `Table`, from the record at `start` on."""
        texts, tails = self.texts[start:], {}
        for position, text in enumerate(texts):
            if text.count(self.sep) >= width:
                tail = text.split(self.sep, width)[-1]
                texts[position] = text[: -len(tail) - 1] or '""'
                tails[position] = tail.rstrip(f"{self.sep} ")
        frame = self._parse_texts(texts, names=range(width), **arguments)
        if not (tails := {position: tail for position, tail in tails.items() if tail}):
            return frame, None
        cells, counts = self.parse_cells(list(tails.values()))
        return frame, (np.repeat(list(tails), counts), cells.array)

    def _parse_texts(self, texts: list[str], **arguments: Any) -> Any:
        content = "\n".join([*texts, ""]).replace(_ESCAPES[0], self.sep).replace(_ESCAPES[1], "\n")
        return read_csv(io.BytesIO(content.encode()), self.sep, skipinitialspace=True, **arguments)
