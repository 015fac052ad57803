"""The distinct rows of a data set, each with the total weight of its copies."""

from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import map_chunks
from seqcluster.data.hashing import group_equal_rows
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences


class DistinctRows(NamedTuple):
    """Sorted by length, so that the rows in one block of SIMD lanes have similar lengths."""

    rows: RaggedArray
    inverse: Array  # for each original row, its index in `rows`
    first_indices: Array  # for each of `rows`, the index of its first original copy


def deduplicate_rows(data: RaggedArray) -> DistinctRows:
    return data.get_cached("distinct", lambda: _deduplicate_rows(data))


def deduplicate_within_groups(data: RaggedArray, labels: Array) -> DistinctRows:
    """Merge equal rows only if they have the same label, a non-negative integer."""
    keys = deduplicate_rows(data).inverse * (labels.max(initial=0) + 1) + labels
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    rows = data.take(first_indices, np.bincount(inverse, data.weights))
    return DistinctRows(rows, inverse, first_indices)


def count_cases(data: Sequences, distinct: DistinctRows | None = None) -> Array:
    """Return the number of cases in each row, or in each of the `distinct` rows.

    A frequency weight counts cases. A row with a survey weight is one case.
    """
    cases = (data.weights > 0).astype(np.float64) if data.has_survey_weights else data.weights
    return cases if distinct is None else np.bincount(distinct.inverse, cases, len(distinct.rows))


def normalize_weights(data: Sequences) -> Array:
    """Return frequency weights unchanged, and survey weights scaled to a mean of 1."""
    if not data.has_survey_weights:
        return data.weights
    mantissas, exponents = np.frexp(data.weights / data.weights[data.weights > 0].mean())
    # The last bits depend on the original scale of the weights, and could break a tie.
    return np.ldexp(np.round(mantissas * 2**40) / 2**40, exponents)


def _deduplicate_rows(data: RaggedArray) -> DistinctRows:
    inverse, first_indices = group_equal_rows(data.values, data.offsets)
    if len(data.values) != len(data) * data.max_length:
        # numpy uses radix sort for narrow integers, which is several times faster.
        lengths = data.lengths[first_indices].astype(np.min_scalar_type(data.max_length))
        order = np.argsort(lengths, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        inverse = map_chunks(ranks.take, inverse)
        first_indices = map_chunks(first_indices.take, order)
    elif len(first_indices) == len(data):
        rows = data.replace_rows(data.values, data.offsets, data.weights)
        return DistinctRows(rows, inverse, first_indices)
    weights = np.bincount(inverse, data.weights, len(first_indices))
    return DistinctRows(data.take(first_indices, weights), inverse, first_indices)
