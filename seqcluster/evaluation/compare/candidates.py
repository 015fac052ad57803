"""The candidate distances of `compare`, and their names."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import DISTANCES, DistFun
from seqcluster.distances.registry import to_distance
from seqcluster.preprocessing.default_distance import are_points, choose_default_distance

_MAX_STATE_COUNT = 100  # with more, transitions are too sparse to estimate costs
_WINDOW_FRACTION = 0.1  # of the length


def select_candidate_distances(rows: Sequences) -> dict[str, DistFun]:
    """Return the default distance, then one for each other feature that may matter in such rows."""
    default = format_distance_name(choose_default_distance(rows)[0])
    has_common_length = rows.lengths.min() == rows.max_length
    can_warp = rows.lengths.all()
    if rows.tokens is not None:
        has_few_states = len(rows.tokens) <= _MAX_STATE_COUNT
        is_suitable = {
            "damerau-levenshtein": True,
            "damerau-levenshtein:normalized=true": not has_common_length,
            "optimal-matching:substitution=transitions": has_few_states,
            "lcs": not has_few_states,
            "hamming": has_common_length,
            "dynamic-hamming": has_common_length and has_few_states,
            "dtw": can_warp,
            "ngrams": True,
        }
    else:
        is_series = can_warp and (rows.kind == "series" or not are_points(rows))
        is_suitable = {
            "euclidean": has_common_length,
            "standardized": has_common_length and not is_series,
            "resampled": is_series
            and not has_common_length
            and not default.startswith("resampled"),
            f"dtw:window={max(round(_WINDOW_FRACTION * rows.max_length), 1)}": is_series
            and has_common_length,
            "dtw": is_series,
            "msm": is_series and rows.channel_count == 1,
            "shape": is_series,
            "shape:level=false": is_series,
        }
    return {name: name for name in [default, *filter(is_suitable.get, is_suitable)]}


def validate_named_distances(
    distances: Iterable[DistFun] | Mapping[Any, DistFun],
) -> dict[str, DistFun]:
    """Return a user's list or mapping of distances as a mapping by name."""
    if isinstance(distances, Mapping):
        pairs = [(str(name), distance) for name, distance in distances.items()]
    elif isinstance(distances, str) or not isinstance(distances, Iterable):
        raise TypeError("distances must be a list of distances, or a mapping from names to them.")
    else:
        pairs = [(format_distance_name(distance), distance) for distance in distances]
    if len(dict(pairs)) != len(pairs) or not pairs:
        raise ValueError(
            "distances must hold one or more distances with unique names. "
            'To name them, pass a mapping: {"mine": distance}.'
        )
    if any(isinstance(distance, str) and distance == "precomputed" for _, distance in pairs):
        raise ValueError("distances must not hold 'precomputed'. List the matrix itself.")
    return dict(pairs)


def format_distance_name(dist_fun: DistFun) -> str:
    """Return the distance as a `dist_fun` string, with its non-default parameters."""
    if dist_fun is None or isinstance(dist_fun, str):
        return dist_fun or "default"
    distance: Any = to_distance(dist_fun)
    if type(distance) not in DISTANCES.values() or not dataclasses.is_dataclass(distance):
        return repr(distance)
    settings = [
        f"{field.name}={getattr(distance, field.name)}".lower()
        for field in dataclasses.fields(distance)
        if field.repr and getattr(distance, field.name) != field.default
    ]
    return ":".join(filter(None, [distance.name, ",".join(settings)]))  # type: ignore[union-attr]
