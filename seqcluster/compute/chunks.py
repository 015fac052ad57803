"""Chunked, multithreaded passes over long arrays, so that steps between kernels use all cores."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.parallel import run_tasks

CHUNK_SIZE = 2**16
"""Few enough items to fit in the CPU cache, and enough to outweigh the overhead of a thread."""


def run_chunks[T](function: Callable[[int, int], T], count: int, size: int = CHUNK_SIZE) -> list[T]:
    """Return `function(start, end)` for each chunk of `range(count)`. There is at least one."""
    if count <= size:
        return [function(0, count)]
    bounds = [(start, min(start + size, count)) for start in range(0, count, size)]
    return run_tasks(function, bounds, send="never")


def apply_to_chunks[T](function: Callable[..., T], *arrays: Array) -> list[T]:
    """Return `function` of the corresponding chunks of `arrays`, for each chunk."""
    if len(arrays[0]) <= CHUNK_SIZE:
        return [function(*arrays)]
    return run_chunks(lambda start, end: function(*(a[start:end] for a in arrays)), len(arrays[0]))


def map_chunks(function: Callable[..., Array], *arrays: Array) -> Array:
    """Return `function(*arrays)`, for an elementwise function."""
    if len(arrays[0]) <= CHUNK_SIZE:
        return function(*arrays)
    out = np.empty(len(arrays[0]), function(*(array[:0] for array in arrays)).dtype)
    apply_to_chunks(lambda target, *chunks: np.copyto(target, function(*chunks)), out, *arrays)
    return out


def sum_chunks(results: Sequence[Any]) -> Any:
    """Add the results of the chunks in order, so that rounding is reproducible."""
    return sum(results[1:], results[0])
