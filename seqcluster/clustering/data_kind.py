"""What the rows represent, which decides how they are described and drawn."""

from typing import Literal

import numpy as np

from seqcluster.clustering.result import Clustering
from seqcluster.data.sequences import Sequences
from seqcluster.preprocessing.default_distance import are_points

type DataKind = Literal["states", "events", "series", "points", "distances"]
"""States are tokens that persist, and events are tokens that do not. A matrix has distances."""

_MAX_SAMPLED_ITEMS = 100_000


def infer_result_kind(clustering: Clustering) -> DataKind:
    """`infer_data_kind`, except that rows under an elastic distance are never points."""
    kind = infer_data_kind(clustering.data)
    return "series" if kind == "points" and clustering.distance.elastic else kind


def infer_data_kind(data: Sequences) -> DataKind:
    if data.kind == "indices":
        return "distances"
    if data.kind == "tokens":
        are_states = data.get_cached("persistent", lambda: _are_persistent(data))
        return "states" if are_states else "events"
    if data.kind == "series" or data.channel_count > 1 or _is_declared_series(data):
        return "series"
    if data.scaling:
        return "series" if data.scaling.means is None else "points"
    return "points" if are_points(data) else "series"


def get_column_names(points: Sequences) -> list[str]:
    """Return each column's name in the source, or else an ordinal such as "2nd column"."""
    if points.metadata.times and len(points.metadata.times) == points.max_length:
        return list(map(str, points.metadata.times))
    return [f"{_format_ordinal(number)} column" for number in range(1, points.max_length + 1)]


def _format_ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}th" if number % 100 in (11, 12, 13) else f"{number}{suffix}"


def _are_persistent(data: Sequences) -> bool:
    """Return True if most tokens equal their predecessor."""
    indices = np.arange(1, len(data.values), len(data.values) // _MAX_SAMPLED_ITEMS + 1)
    indices = indices[~np.isin(indices, data.offsets)]
    is_repeated = data.values[indices] == data.values[indices - 1]
    return bool(is_repeated.sum() > len(indices) / 2)


def _is_declared_series(data: Sequences) -> bool:
    if data.source:
        return data.source.get_options("cells").get("kind") == "series"
    return bool(data.metadata.times)
