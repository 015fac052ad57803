"""Discrepancy analysis: an analysis of variance that needs only distances."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcluster.clustering.kgroups import Partition
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_integer
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import open_execution_context, run_tasks
from seqcluster.compute.vector import Vector, get_lane_count, load, select_if_equal, splat, store
from seqcluster.data.deduplication import count_cases
from seqcluster.distances.base import Distance, DistFun
from seqcluster.distances.matrix import compute_square_matrix
from seqcluster.evaluation.cases import (
    draw_distinct_cases,
    rescale_survey_weights,
    resolve_max_rows,
)
from seqcluster.evaluation.quality import compute_pseudo_anova
from seqcluster.preprocessing.groups import resolve_groups
from seqcluster.preprocessing.pipeline import fit_pipeline

_BATCH_SIZE = 64  # permutations that are evaluated in one pass over the matrix
_TIE_TOLERANCE = 1e-9  # relative to the observed within-group discrepancy


@dataclass(frozen=True)
class Discrepancy:
    """The result of `discrepancy`.

    Attributes
    ----------
    pseudo_r2 : float
        The fraction of the total discrepancy that the groups explain.
    pseudo_f : float
        The ratio of between-group to within-group discrepancy, each per degree of freedom.
    p_value : float
        The fraction of the permutations that explain at least as much, counting the given labels.
    groups : dict
        The discrepancy of each group: half the mean distance between two of its rows.
    distance : Distance
        The fitted distance.
    permutations : int
        The number of random permutations.
    sample_size : int or None
        The number of sampled cases; None if all cases were used.
    set_aside : tuple of str
        The columns of the source table that are not part of the sequences.

    Examples
    --------
    >>> discrepancy(["aa", "ab", "xx", "xy"], [1, 1, 2, 2], "hamming").groups
    {1: 0.25, 2: 0.25}
    """

    pseudo_r2: float
    pseudo_f: float
    p_value: float
    groups: dict[Any, float]
    distance: Distance
    permutations: int
    sample_size: int | None
    set_aside: tuple[str, ...]


def discrepancy(
    data: Data,
    by: Any,
    dist_fun: DistFun = None,
    *,
    permutations: int = 1000,
    squared: bool = False,
    max_rows: int | None = None,
    weights: Any = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Discrepancy:
    """Test whether the rows differ by an attribute, such as sex, without clustering them.

    The labels are permuted among the cases. With frequency weights each copy of a row is a case.
    With survey weights each row is one case, and keeps its weight.

    Parameters
    ----------
    by : str, array-like, mapping or Clustering
        The name of an attribute, or one label for each row. Labeled inputs are aligned by id.
        Rows without a label form one group.
    permutations : int, default 1000
        The number of random permutations from which the p-value is estimated.
    squared : bool, default False
        Whether to square the distances. Squared Euclidean distances give the classical ANOVA.
    max_rows : int, optional
        With more cases, a random sample of this size is tested. By default 3,000, or fewer for
        a slow distance.
    seed : int, default 0
        The seed of the permutations and of the sample.
    data, dist_fun, weights, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    Discrepancy
        With ``.pseudo_r2``, ``.pseudo_f``, ``.p_value`` and ``.sample_size``.

    References
    ----------
    M. Studer, G. Ritschard, A. Gabadinho and N. S. Müller (2011). Discrepancy analysis of state
    sequences. Sociological Methods and Research 40, 471-510.

    Examples
    --------
    >>> test = discrepancy(["aa", "ab", "xx", "xy"] * 5, [1, 1, 2, 2] * 5, "hamming")
    >>> test.pseudo_r2, test.p_value < 0.01
    (0.6, True)
    """
    permutations = validate_integer("permutations", permutations)
    rng = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    with open_execution_context("discrepancy", workers, executor, progress):
        rows, pipeline = fit_pipeline(data, dist_fun, weights)
        labels, names = resolve_groups(by, data, rows)
        rows = rescale_survey_weights(rows)
        _check_group_count(labels[rows.weights > 0])
        max_rows = resolve_max_rows(max_rows, pipeline.distance, rows)
        sample, case_weights = draw_distinct_cases(rows, labels, max_rows, rng)
        sampled_groups, labels = np.unique(labels[sample.first_indices], return_inverse=True)
        _check_group_count(labels)
        embedded, distance = pipeline.embed(sample.rows)
        matrix = compute_square_matrix(distance, embedded)
        if squared:
            matrix **= 2
        partition = Partition.from_labels(matrix, sample.rows.weights, labels)

        arguments = (matrix, sample.inverse, case_weights, labels[sample.inverse])
        tasks = [(*arguments, child) for child in rng.spawn(math.ceil(permutations / _BATCH_SIZE))]
        seconds = 1e-10 * len(case_weights) ** 2 * permutations
        batches = run_tasks(_run_permutations, tasks, seconds, stage="permutations", send="never")
    is_extreme = np.concatenate(batches)[:permutations] <= partition.cost * (1 + _TIE_TOLERANCE)
    pseudo_f, pseudo_r2 = compute_pseudo_anova(partition)
    group_names = [names[group] for group in sampled_groups]
    return Discrepancy(
        pseudo_r2=pseudo_r2,
        pseudo_f=pseudo_f,
        p_value=(1 + int(is_extreme.sum())) / (1 + permutations),
        groups=dict(zip(group_names, (partition.costs / partition.sizes).tolist(), strict=True)),
        distance=pipeline.distance,
        permutations=permutations,
        sample_size=max_rows if max_rows < count_cases(rows).sum() else None,
        set_aside=rows.source.unused_columns if rows.source else (),
    )


def _check_group_count(labels: Array) -> None:
    if not len(labels) or labels.min() == labels.max():
        raise ValueError(
            "by must divide the tested rows into two groups or more. If the sample missed a "
            "rare group, increase max_rows."
        )


def _run_permutations(
    matrix: Array, indices: Array, weights: Array, labels: Array, rng: np.random.Generator
) -> Array:
    """Return the within-group discrepancy for each of `_BATCH_SIZE` permutations of `labels`."""
    permuted = np.tile(labels.astype(np.float64), (_BATCH_SIZE, 1))
    _shuffle_rows(permuted, rng.random(permuted.shape))
    sums, sizes = np.zeros((2, labels.max() + 1, _BATCH_SIZE))
    _sum_within_groups(matrix, indices, weights, permuted.T.ravel(), sums, sizes)
    return (sums / sizes).sum(axis=0)


@kernel
def _shuffle_rows(table: Array, draws: Array) -> None:
    """Apply a Fisher-Yates shuffle to each row. It is several times faster than NumPy's."""
    for row in range(len(table)):
        for i in range(table.shape[1]):
            j = int(draws[row, i] * (i + 1))
            table[row, i], table[row, j] = table[row, j], table[row, i]


@inline
def _add_if_equal(total: Vector, cost: float, left: Vector, right: Vector) -> Vector:
    return total + select_if_equal(left, right, splat(cost, left), splat(0, left))


@kernel
def _sum_within_groups(
    matrix: Array, indices: Array, weights: Array, labels: Array, sums: Array, sizes: Array
) -> None:
    """Accumulate the weighted pairwise distances and the weights, by group and permutation.

    Case `i` is row `indices[i]` of `matrix`. `labels` holds each case's label in every
    permutation, and each permutation takes one SIMD lane.
    """
    width = _BATCH_SIZE // get_lane_count(labels)
    costs, totals = np.empty(len(indices)), np.empty(_BATCH_SIZE)
    for i in range(len(indices)):
        for j in range(i):
            costs[j] = weights[j] * matrix[indices[i], indices[j]]
        # Two independent accumulators hide the latency of the addition.
        for block in range(0, width, 2):
            first, second = load(labels, i * width + block), load(labels, i * width + block + 1)
            first_sum = second_sum = splat(0, labels)
            for j in range(i):
                offset = j * width + block
                first_sum = _add_if_equal(first_sum, costs[j], first, load(labels, offset))
                second_sum = _add_if_equal(second_sum, costs[j], second, load(labels, offset + 1))
            store(totals, block, first_sum)
            store(totals, block + 1, second_sum)
        for permutation in range(_BATCH_SIZE):
            group = int(labels[i * _BATCH_SIZE + permutation])
            sums[group, permutation] += weights[i] * totals[permutation]
            sizes[group, permutation] += weights[i]
