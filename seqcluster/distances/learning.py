"""Shared steps of the distances that are fitted: sampling, truncated SVD and validation."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.parallel import run_tasks
from seqcluster.data.deduplication import deduplicate_rows
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sampling import sample_by_priority

_MAX_COMPONENTS = 20
_SUBSPACE_SIZE = 32  # with this oversampling, subspace iteration converges in few iterations
_SUBSPACE_ITERATIONS = 2

_SAMPLE_VALUES = 2**20
_MIN_SAMPLE_ROWS = 100
_CHUNK_VALUES = 2**16
_ROW_OVERHEAD_VALUES = 8  # the fixed cost of a row, as a number of values


def draw_training_sample(rows: RaggedArray, size: int) -> RaggedArray:
    """Return up to `size` distinct rows, or fewer if they are long, with weights that sum to 1.

    The sample is deterministic, and is the same for duplicated rows as for integer weights.
    """
    distinct = deduplicate_rows(rows).rows
    candidates = np.flatnonzero(distinct.weights > 0)
    if not len(candidates):
        raise ValueError("there are no rows with a positive weight to fit the distance to.")
    values_per_row = distinct.lengths[candidates].mean() * rows.channel_count + 1
    size = min(size, max(int(_SAMPLE_VALUES / values_per_row), _MIN_SAMPLE_ROWS))
    weights = distinct.weights[candidates]
    selected, factors = sample_by_priority(weights, size, np.random.default_rng(0))
    weights = weights[selected] * factors
    return distinct.take(candidates[selected], weights / weights.sum())


def compute_leading_components(
    matmat: Callable[[Array], Array], rmatmat: Callable[[Array], Array], row_count: int
) -> tuple[Array, Array]:
    """Return the largest singular values of `M`, and their right singular vectors as columns.

    `matmat(x)` is `M @ x` and `rmatmat(x)` is `M.T @ x`. This is the randomized subspace iteration
    of Halko, Martinsson and Tropp (2011).
    """
    basis = np.random.default_rng(0).standard_normal((row_count, _SUBSPACE_SIZE), np.float32)
    for _ in range(_SUBSPACE_ITERATIONS):
        basis = np.linalg.qr(matmat(rmatmat(basis)))[0]
    reduced = rmatmat(basis).astype(np.float64)
    eigenvalues, eigenvectors = np.linalg.eigh(reduced.T @ reduced)
    leading = np.argsort(-eigenvalues)[:_MAX_COMPONENTS]
    # Smaller eigenvalues are float32 rounding error.
    leading = leading[eigenvalues[leading] > 1e-9 * eigenvalues.max()]
    if not len(leading):
        return np.ones(1), np.zeros((len(reduced), 1))
    singular_values = np.sqrt(eigenvalues[leading])
    return singular_values, reduced @ eigenvectors[:, leading] / singular_values


def map_row_chunks(
    function: Callable[[RaggedArray], Array], rows: RaggedArray, seconds_per_value: float
) -> Array:
    """Return `function(rows)`, computed in small chunks on the current workers."""
    work = (rows.offsets + _ROW_OVERHEAD_VALUES * np.arange(len(rows) + 1)) * rows.channel_count
    starts = np.flatnonzero(np.diff(work[:-1] // _CHUNK_VALUES, prepend=-1)).tolist() or [0]
    tasks = [(rows.slice_rows(start, end),) for start, end in pairwise([*starts, len(rows)])]
    return np.concatenate(run_tasks(function, tasks, seconds_per_value * work[-1], send="never"))


def validate_fitted_tuple(name: str, value: Any, length: int | None = None) -> tuple[Any, ...]:
    """Return a fitted parameter, which may come from a file, as a tuple of `length` items."""
    if not isinstance(value, tuple | list) or length not in (None, len(value)):
        expected = "a tuple" if length is None else f"a tuple of {length} items"
        raise ValueError(f"fitted parameter {name} must be {expected}; got {value!r:.60}.")
    return tuple(value)


def validate_fitted_tokens(name: str, value: Any) -> tuple[Any, ...]:
    """`validate_fitted_tuple` for a vocabulary."""
    tokens = validate_fitted_tuple(name, value)
    if not all(isinstance(token, Hashable) for token in tokens):
        raise TypeError(f"fitted parameter {name} must hold hashable tokens; got {value!r:.60}.")
    return tokens


def validate_fitted_array(
    name: str,
    value: Any,
    dtype: type,
    shape: tuple[int | None, ...],
    above: float = -np.inf,
    below: float = np.inf,
) -> Array:
    """`validate_fitted_tuple` for an array, with exclusive bounds. None in `shape` is any size."""
    array, prefix = np.asarray(value), f"fitted parameter {name} must"
    if array.ndim != len(shape) or any(
        expected not in (None, size) for expected, size in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"{prefix} have shape {shape}; got {array.shape}.")
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{prefix} have dtype {dtype.__name__}; got {array.dtype}.")
    with np.errstate(over="ignore"):
        array = np.array(array, dtype, order="C")
    if not (is_valid := (above < array) & (array < below)).all():
        raise ValueError(f"{prefix} lie in ({above:g}, {below:g}); got {array[~is_valid][0]:g}.")
    return array
