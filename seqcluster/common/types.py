"""Type aliases for the signatures in every layer."""

import os
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]

type FilePath = str | os.PathLike[str]

type Row = Iterable[Any]
"""One sequence: a list, tuple or array of tokens or numbers, or a string of characters."""

type Data = Iterable[Row]
"""Rows: a list of them, a 2-D or 3-D array, a DataFrame, a Series of lists, or `Sequences`."""
