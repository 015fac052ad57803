"""Validation of the parameters that several public functions share."""

import math
import secrets
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

MAX_MAGNITUDE = 1e100
"""Squares of larger numbers, weighted and summed over a data set, could overflow."""


def validate_integer(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` as an int, or raise ValueError for the parameter `name`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number, {minimum} or more; got {value!r}.")
    return int(value)


def validate_float(name: str, value: Any, minimum: float = -math.inf) -> float:
    """Return `value` as a float, or raise ValueError for the parameter `name`."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (abs(number) < MAX_MAGNITUDE and number >= minimum):
        bound = "" if minimum == -math.inf else f", {minimum:g} or more"
        raise ValueError(f"{name} must be a finite number{bound}; got {value!r}.")
    return number


def validate_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is in `choices`, or raise ValueError for the parameter `name`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def resolve_seed(seed: int | None) -> int:
    """Return the user's seed, or a random one that the result can record."""
    return secrets.randbits(32) if seed is None else validate_integer("seed", seed, minimum=0)


def validate_optional_integer(name: str, value: Any) -> int | None:
    """Like `validate_integer`, but accept None."""
    return None if value is None else validate_integer(name, value)
