"""Case weights and random samples of cases, for the measures that need pairwise distances.

A row with a frequency weight of 3 is three cases. A row with a survey weight is one case.
"""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import validate_integer
from seqcluster.data.deduplication import (
    DistinctRows,
    count_cases,
    deduplicate_within_groups,
    normalize_weights,
)
from seqcluster.data.sequences import Sequences
from seqcluster.distances.base import Distance
from seqcluster.distances.embedding import compute_max_sample_size

_DEFAULT_MAX_ROWS = 3000  # their distance matrix takes 72 MB
_DEFAULT_MAX_CELLS = 5e10
_MAX_WEIGHT_SCALE = 3


def rescale_survey_weights(data: Sequences) -> Sequences:
    """Return the rows with weights whose total approximates the number of cases.

    Survey weights with a mean near 1 are not changed, so that the results equal those of R.
    """
    if not data.has_survey_weights:
        return data
    if 1 / _MAX_WEIGHT_SCALE <= data.weights[data.weights > 0].mean() <= _MAX_WEIGHT_SCALE:
        return data
    return Sequences(data, weights=normalize_weights(data), survey_weights=True)


def resolve_max_rows(max_rows: int | None, distance: Distance, rows: Sequences) -> int:
    """Validate `max_rows`, or derive its default from the cost of `distance`."""
    if max_rows is not None:
        return validate_integer("max_rows", max_rows, minimum=2)
    return min(compute_max_sample_size(distance, rows, _DEFAULT_MAX_CELLS), _DEFAULT_MAX_ROWS)


def draw_cases(data: Sequences, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the row index and the weight of up to `size` cases, drawn without replacement."""
    case_counts = count_cases(data).astype(np.int64)
    cumulative = case_counts.cumsum()
    cases = np.arange(min(cumulative[-1], size))
    if cumulative[-1] > size:
        cases = np.sort(rng.choice(cumulative[-1], size, replace=False))
    indices = np.searchsorted(cumulative, cases, side="right")
    return indices, data.weights[indices] / case_counts[indices]


def draw_distinct_cases(
    data: Sequences, labels: Array, size: int, rng: np.random.Generator
) -> tuple[DistinctRows, Array]:
    """Return the cases of `draw_cases` deduplicated within `labels`, and each case's weight.

    `inverse` has one entry for each case, and `first_indices` refers to the rows of `data`.
    """
    indices, weights = draw_cases(data, size, rng)
    distinct = deduplicate_within_groups(data.take(indices, weights), labels[indices])
    return distinct._replace(first_indices=indices[distinct.first_indices]), weights
