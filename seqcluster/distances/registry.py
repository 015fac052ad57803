"""Lookup of distances by name, for `dist_fun`, the command line and saved files."""

import ast
import dataclasses
from typing import Any

from seqcluster.data.labels import get_axis_labels
from seqcluster.distances.base import DISTANCES, Distance, DistFun
from seqcluster.distances.function import FunctionDistance
from seqcluster.distances.precomputed import Precomputed, RowMatrix, parse_square_matrix
from seqcluster.distances.substitution import TRANSITIONS


def to_distance(dist_fun: DistFun) -> Distance:
    """Convert a distance, its class, a function, a matrix or a name such as `"dtw:window=5"`."""
    if isinstance(dist_fun, Distance):
        return dist_fun
    if isinstance(dist_fun, str):
        return _parse_distance(dist_fun)
    if isinstance(dist_fun, type) and issubclass(dist_fun, Distance):
        return dist_fun()
    if callable(dist_fun) and not isinstance(dist_fun, type):
        return FunctionDistance(dist_fun)
    is_list_of_lists = isinstance(dist_fun, list) and set(map(type, dist_fun)) == {list}
    if is_list_of_lists or getattr(dist_fun, "ndim", None) == 2:
        rows, distance = parse_square_matrix(dist_fun)
        return RowMatrix(distance.matrix, ids=get_axis_labels(rows.ids))
    raise TypeError(
        "dist_fun must be a distance, its name, a function of two rows or a matrix; "
        f"got {dist_fun!r:.60}."
    )


def _parse_distance(text: str) -> Distance:
    name, _, settings = text.partition(":")
    distance_class: Any = DISTANCES.get(name.strip().lower().replace("_", "-"))
    if distance_class is None:
        raise ValueError(
            f"there is no distance {name!r}. The names are {', '.join(sorted(DISTANCES))}."
        )
    valid_keys = [field.name for field in dataclasses.fields(distance_class) if field.repr]
    parameters = {}
    for setting in filter(None, settings.split(",")):
        key, _, value = map(str.strip, setting.partition("="))
        if key not in valid_keys:
            raise ValueError(
                f"{name} has no setting {key!r}. It has: {', '.join(valid_keys) or 'none'}."
            )
        is_text = (key, value) == ("substitution", TRANSITIONS)
        try:
            parameters[key] = value if is_text else ast.literal_eval(value.capitalize())
        except SyntaxError, ValueError:
            raise ValueError(f"in {text!r}, {key} needs a number, true or false.") from None
    return distance_class(**parameters)


def describe_distance(distance: Distance) -> dict[str, Any]:
    """Return the arguments of `rebuild_distance`, or only the repr of an unregistered distance."""
    if isinstance(distance, Precomputed):
        return {"name": repr(distance), "parameters": {}}
    if type(distance) not in DISTANCES.values() or not dataclasses.is_dataclass(distance):
        return {"function": repr(distance)}
    names = [field.name for field in dataclasses.fields(distance) if field.init]
    return {"name": distance.name, "parameters": {name: getattr(distance, name) for name in names}}


def rebuild_distance(name: str, parameters: dict[str, Any]) -> Distance | None:
    """Construct a stored distance, which validates `parameters`. None if `name` is unknown."""
    if name in ("precomputed", "matrix"):
        return Precomputed(None) if name == "precomputed" else RowMatrix(None)
    if name not in DISTANCES:
        return None
    return DISTANCES[name](**{**DISTANCES[name].stored_defaults, **parameters})
