"""The nearest and second-nearest center of each row."""

from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.vector import Vector, greatest, least, select_if_less, splat


class Nearest(NamedTuple):
    """For each row: the nearest center (lowest index on ties), its cost, and the second cost."""

    labels: Array
    costs: Array
    second_costs: Array


def find_two_nearest(table: Array) -> Nearest:
    """Reduce a cost matrix with shape (centers, rows)."""
    row_count = table.shape[1]
    nearest = Nearest(np.empty(row_count, np.int64), np.empty(row_count), np.empty(row_count))
    _scan_costs(np.ascontiguousarray(table, np.float64), *nearest)
    return nearest


@kernel
def _scan_costs(table: Array, labels: Array, costs: Array, second_costs: Array) -> None:
    for row in range(len(labels)):
        labels[row] = 0
        costs[row] = second_costs[row] = np.inf
    for center in range(len(table)):
        for row in range(len(labels)):
            cost, best, second = table[center, row], costs[row], second_costs[row]
            larger = best if cost < best else cost
            second_costs[row] = larger if larger < second else second
            labels[row] = center if cost < best else labels[row]
            costs[row] = cost if cost < best else best


@inline
def update_two_nearest(
    best: tuple[Vector, ...], cost: Vector, center: int, k: int
) -> tuple[Vector, ...]:
    """The step of `find_two_nearest` on vectors, for kernels that store no cost matrix."""
    if center >= k:
        return best
    label, first, second = best
    label = select_if_less(cost, first, splat(center, cost), label)
    return label, least(cost, first), least(greatest(cost, first), second)
