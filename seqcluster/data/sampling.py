"""Weighted samples and weighted quantiles."""

from collections.abc import Sequence

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import CHUNK_SIZE, apply_to_chunks, run_chunks
from seqcluster.data.ragged import RaggedArray


def select_evenly(importance: Array, size: int, offset: float = 0.5) -> tuple[Array, Array]:
    """Systematic sampling: return the drawn indices, and the total importance each represents.

    `size` points are spaced evenly over the cumulative importance, shifted by `offset` in [0, 1).
    """
    totals = np.cumsum([0, *apply_to_chunks(np.sum, importance)])
    step = totals[-1] / size
    points = (np.arange(size) + offset) * step
    bounds = [*np.searchsorted(points, totals[:-1]), size]

    def draw_chunk(start: int, end: int) -> Array:
        chunk = start // CHUNK_SIZE
        local_points = points[bounds[chunk] : bounds[chunk + 1]] - totals[chunk]
        cumulative = np.cumsum(importance[start : end - 1])
        return start + np.searchsorted(cumulative, local_points, side="right")

    drawn = np.concatenate(run_chunks(draw_chunk, len(importance)))
    indices, counts = np.unique(drawn, return_counts=True)
    return indices, counts * step


def sample_systematically(
    rows: RaggedArray, size: int, importance: Array | None = None, offset: float = 0.5
) -> RaggedArray:
    """Return at most `size` rows, reweighted to represent all. `importance` defaults to weight."""
    if len(rows) <= size:
        return rows
    importance = rows.weights if importance is None else importance
    indices, totals = select_evenly(importance, size, offset)
    return rows.take(indices, totals * rows.weights[indices] / importance[indices])


def sample_evenly(weights: Array, size: int) -> tuple[Array, Array]:
    """Return at most `size` indices of positive weight, and the weight that each represents."""
    indices = np.flatnonzero(weights)
    return (indices, weights[indices]) if len(indices) <= size else select_evenly(weights, size)


def sample_by_priority(
    importance: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Priority sampling: return up to `size` distinct indices, and their weight factors."""
    if len(importance) <= size:
        return np.arange(len(importance)), np.ones(len(importance))
    priorities = importance / (1 - rng.random(len(importance)))
    order = np.argpartition(-priorities, size)
    indices = np.sort(order[:size])
    return indices, np.maximum(priorities[order[size]] / importance[indices], 1)


def compute_weighted_quantiles(
    values: Array, weights: Array, levels: Sequence[float] | Array
) -> Array:
    """An integer weight counts as that many copies of its value."""
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def compute_weighted_median(values: Array, weights: Array) -> float:
    """Return the middle value, or the mean of the two middle values; NaN for no values."""
    if not len(values):
        return float("nan")
    return float(compute_weighted_quantiles(values, weights, [0.5 - 1e-12, 0.5 + 1e-12]).mean())
