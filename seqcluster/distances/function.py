"""A user's function of two sequences, as a distance whose centers are medoids."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.compute.parallel import check_cancelled
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.base import Distance

_ROUNDING_TOLERANCE = 1e-6  # formulas such as 1 - cosine are not exactly 0 for equal rows


@dataclass(frozen=True)
class FunctionDistance(Distance, verified=True):
    """Calls `function` with rows in their input format, and with each pair in one order only.

    The distance is therefore symmetric for any function. If `cache` is a dict, it caches results.
    """

    function: Callable[[Any, Any], float]
    cache: dict[bytes, dict[bytes, float]] | None = field(default=None, compare=False)

    black_box = True
    thread_safe = False  # Python code holds the GIL, and may not be reentrant

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def __reduce__(self) -> tuple[Any, ...]:
        """Omit the cache, which would be sent to an executor with every task."""
        return FunctionDistance, (self.function,)

    def fit(self, rows: RaggedArray) -> Distance:
        """Reject a similarity, which would group each row with the least similar rows."""
        if len(rows):
            row = rows[int(rows.lengths.argmax())]
            if (value := self._evaluate_pair(row, row)) > _ROUNDING_TOLERANCE:
                raise ValueError(
                    f"the distance function {self!r} returned {value:g} for {row!r:.80} and "
                    "itself. It must return 0 for equal rows; for a similarity, return 1 minus it."
                )
        return self

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        return 1e-5 * len(a) * len(b)

    def estimate_pair_cells(self, rows: RaggedArray) -> float:
        return 100_000

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        out = np.zeros((len(a), len(b)))
        cache = {} if self.cache is None else self.cache
        b_rows = _get_keyed_rows(b)
        for i, a_row in enumerate(_get_keyed_rows(a)):
            for j, b_row in enumerate(b_rows):
                if a_row[0] == b_row[0]:
                    continue
                (x_key, x), (y_key, y) = (a_row, b_row) if a_row[0] < b_row[0] else (b_row, a_row)
                distances = cache.setdefault(x_key, {})
                if (value := distances.get(y_key)) is None:
                    check_cancelled()
                    value = distances[y_key] = self._evaluate_pair(x, y)
                out[i, j] = value
        return out

    def _evaluate_pair(self, x: Any, y: Any) -> float:
        result = self.function(x, y)
        try:
            value = math.nan if isinstance(result, str) else float(result)
        except TypeError, ValueError:
            value = math.nan
        if not -_ROUNDING_TOLERANCE <= value < MAX_MAGNITUDE:
            raise ValueError(
                f"the distance function {self!r} returned {result!r:.40} for {x!r:.80} and "
                f"{y!r:.80}. It must return a finite number, 0 or more."
            )
        return max(value, 0.0)


def memoize_distance(distance: Distance) -> Distance:
    """Return a distance that calls a user's function at most once for each pair."""
    return replace(distance, cache={}) if isinstance(distance, FunctionDistance) else distance


def _get_keyed_rows(rows: RaggedArray) -> list[tuple[bytes, Any]]:
    """Return each row's stored bytes, and the row in its input format."""
    return rows.get_cached(
        "keyed", lambda: [(rows.get_row(i).tobytes(), row) for i, row in enumerate(rows.to_rows())]
    )
