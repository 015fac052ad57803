"""A set of centers with every row assigned, and the moves that change it."""

from copy import replace
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import apply_to_chunks, map_chunks, sum_chunks
from seqcluster.compute.jit import kernel
from seqcluster.compute.parallel import track_progress
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import (
    compute_cost_matrix,
    find_nearest_centers,
    has_exact_centers,
    update_centers,
)
from seqcluster.distances.base import Distance
from seqcluster.distances.centers.medoid import find_medoid

_CENTER_ITERATIONS = 10
_MIN_INCREMENTAL_SECONDS = 1e-4  # a faster assignment is repeated in full


@dataclass(slots=True)
class Solution:
    """Each row belongs to its nearest center; the first, in a tie. Every move returns a copy."""

    rows: RaggedArray
    distance: Distance
    centers: RaggedArray
    labels: Array
    costs: Array
    second_costs: Array  # a lower bound on each row's cost with any other center
    stale: Array  # True for centers that may improve, because they or their members have changed
    sizes: Array = field(init=False)
    cost: float = field(init=False)

    def __post_init__(self) -> None:
        def sum_chunk(labels: Array, costs: Array, weights: Array) -> Array:
            totals = np.zeros(self.k + 1)
            totals[-1] = _accumulate_sizes_and_cost(labels, costs, weights, totals)
            return totals

        totals = sum_chunks(apply_to_chunks(sum_chunk, self.labels, self.costs, self.rows.weights))
        self.sizes, self.cost = totals[:-1], float(totals[-1])

    @classmethod
    def from_centers(cls, centers: RaggedArray, rows: RaggedArray, distance: Distance) -> Solution:
        """Assign every row to the nearest of `centers`."""
        nearest = find_nearest_centers(distance, centers, rows)
        return cls(rows, distance, centers, *nearest, np.ones(len(centers), bool))

    @classmethod
    def from_labels(cls, labels: Array, rows: RaggedArray, distance: Distance) -> Solution:
        """Fit a center to each cluster. No row moves, even if another center is nearer."""
        counts = np.bincount(labels)
        indices = np.split(np.argsort(labels, kind="stable"), counts.cumsum()[:-1])
        # A singleton is its own center, and a threshold can leave thousands of them.
        stale = counts > 1
        clusters = np.flatnonzero(stale).tolist()
        groups = {cluster: rows.take(indices[cluster]) for cluster in clusters}
        starts = [rows.get_row(members[0]) for members in indices]
        for cluster, group in groups.items():
            starts[cluster] = find_medoid(distance, group, starts[cluster])
        centers = rows.stack_rows(starts)
        iterations = 1 if has_exact_centers(distance, rows) else _CENTER_ITERATIONS
        for _ in track_progress(range(iterations), "centers"):
            centers, stale = update_centers(distance, rows, labels, centers, stale)
        costs = np.zeros(len(rows))
        for cluster, group in groups.items():
            center = centers.slice_rows(cluster, cluster + 1)
            costs[indices[cluster]] = compute_cost_matrix(distance, center, group)[0]
        return cls(rows, distance, centers, labels, costs, np.zeros(len(rows)), stale)

    @property
    def k(self) -> int:
        return len(self.stale)

    def replace_centers(self, centers: RaggedArray, moved: Array) -> Solution:
        """Reassign the rows, given that only the centers marked in `moved` are different or new."""
        if 2 * np.count_nonzero(moved) > len(moved) or self._is_assignment_cheap():
            nearest = find_nearest_centers(self.distance, centers, self.rows)
        else:
            indices = np.flatnonzero(moved)
            nearest = find_nearest_centers(self.distance, centers.take(indices), self.rows)
            previous = (self.labels, self.costs, self.second_costs)
            apply_to_chunks(partial(_merge_assignments, moved, indices), *previous, *nearest)
            self._reassign_rows(nearest.labels < 0, centers, *nearest)
        stale = find_changed_clusters(len(moved), self.labels, nearest.labels)
        return Solution(self.rows, self.distance, centers, *nearest, stale)

    def add_centers(self, row_indices: Array) -> Solution:
        centers = self.centers.concatenate_rows(self.rows.take(row_indices))
        expanded = self.replace_centers(centers, np.arange(len(centers)) >= self.k)
        expanded.stale[: self.k] |= self.stale
        return expanded

    def select_clusters(self, clusters: Array) -> Solution:
        """Keep only the centers of `clusters`, in this order."""
        centers, stale = self.centers.take(clusters), self.stale[clusters]
        new_labels = np.full(self.k, -1)
        new_labels[clusters] = np.arange(len(clusters))
        labels = renumbered = map_chunks(new_labels.take, self.labels)
        costs, second_costs = self.costs, self.second_costs
        mask = map_chunks(_needs_reassignment, labels, costs, second_costs)
        if mask.any():
            labels, costs, second_costs = (
                map_chunks(np.copy, array) for array in (labels, costs, second_costs)
            )
            self._reassign_rows(mask, centers, labels, costs, second_costs)
            stale |= find_changed_clusters(len(clusters), renumbered, labels)
        return Solution(self.rows, self.distance, centers, labels, costs, second_costs, stale)

    def drop_empty_clusters(self) -> Solution:
        if np.count_nonzero(self.sizes) == self.k:
            return self
        return self.select_clusters(np.flatnonzero(self.sizes))

    def relocate_empty_clusters(self, k: int) -> Solution:
        """Drop the empty clusters, then add the costliest rows as centers until there are `k`."""
        solution = self.drop_empty_clusters()
        while solution.k < k and solution.cost > 0:
            costliest = (solution.costs * self.rows.weights).argmax(0, keepdims=True)
            expanded = solution.add_centers(costliest).drop_empty_clusters()
            if expanded.cost >= solution.cost:  # the cost is a rounding error of a user's distance
                break
            solution = expanded
        return solution

    def sort_by_size(self) -> Solution:
        """Renumber by descending size. Tied rows then move to the larger cluster, so it repeats."""
        solution = self.select_clusters(order_by_size(self.labels, self.sizes))
        for _ in range(len(self.rows)):  # each repetition moves at least one row
            if not (np.diff(solution.sizes) > 0).any():
                break
            solution = solution.select_clusters(order_by_size(solution.labels, solution.sizes))
        return solution

    def refine_second_costs(self, clusters: Array) -> Solution:
        """Replace the bounds in `second_costs` by exact values for the members of `clusters`."""
        if self._is_assignment_cheap():
            return self
        indices = np.flatnonzero(np.isin(self.labels, clusters))
        rows = self.rows if len(clusters) == self.k else self.rows.take(indices)
        second_costs = self.second_costs.copy()
        second_costs[indices] = find_nearest_centers(self.distance, self.centers, rows).second_costs
        return replace(self, second_costs=second_costs)

    def _is_assignment_cheap(self) -> bool:
        return self.distance.estimate_seconds(self.centers, self.rows) < _MIN_INCREMENTAL_SECONDS

    def _reassign_rows(self, mask: Array, centers: RaggedArray, *outputs: Array) -> None:
        """Compare the rows in `mask` with every center, and write their `Nearest` to `outputs`."""
        if len(indices := np.flatnonzero(mask)):
            nearest = find_nearest_centers(self.distance, centers, self.rows.take(indices))
            for output, values in zip(outputs, nearest, strict=True):
                output[indices] = values


def order_by_size(labels: Array, sizes: Array) -> Array:
    """Return the clusters by descending size, with ties in the order of their first rows."""
    first_indices = np.full(len(sizes), len(labels))
    if len(set(sizes.tolist())) < len(sizes):  # only a tie needs this pass over all the rows
        np.minimum.at(first_indices, labels, np.arange(len(labels)))
    return np.lexsort((first_indices, -sizes))


def find_changed_clusters(k: int, before: Array, after: Array) -> Array:
    """Return a mask of the `k` clusters that have gained or lost a row between two labelings."""
    changed = np.zeros(k, bool)
    apply_to_chunks(partial(_mark_changed_clusters, changed), before, after)
    return changed


def _needs_reassignment(labels: Array, costs: Array, second_costs: Array) -> Array:
    """Return True where a row has no center, or may be tied with a center of lower index."""
    return (labels < 0) | (second_costs <= costs)


@kernel
def _accumulate_sizes_and_cost(labels: Array, costs: Array, weights: Array, sizes: Array) -> float:
    total = 0.0
    for row in range(len(labels)):
        sizes[np.uint64(labels[row])] += weights[row]
        total += weights[row] * costs[row]
    return total


@kernel
def _merge_assignments(
    moved: Array,
    moved_indices: Array,
    old_labels: Array,
    old_costs: Array,
    old_second_costs: Array,
    labels: Array,
    costs: Array,
    second_costs: Array,
) -> None:
    """Update the nearest of the moved centers to the nearest of all; -1 where that is unknown."""
    for row in range(len(labels)):
        old_label, old_cost, bound = old_labels[row], old_costs[row], old_second_costs[row]
        label, cost, second = moved_indices[np.uint64(labels[row])], costs[row], second_costs[row]
        if moved[np.uint64(old_label)]:
            labels[row] = label if cost < bound else -1
            second_costs[row] = second if second < bound else bound
        elif cost < old_cost or (cost == old_cost and label < old_label):
            labels[row] = label
            second_costs[row] = second if second < old_cost else old_cost
        else:
            labels[row], costs[row] = old_label, old_cost
            second_costs[row] = cost if cost < bound else bound


@kernel
def _mark_changed_clusters(changed: Array, before: Array, after: Array) -> None:
    for row in range(len(before)):
        if before[row] != after[row]:
            changed[after[row]] = True
            if before[row] >= 0:
                changed[before[row]] = True
