"""Clusters that are scored and improved on a cost matrix alone, with no centers.

A cluster's cost is the weighted sum of the costs between its pairs of rows, over its weight. For
points this equals the k-means cost. For any other distance it is a proxy for that cost, and
minimizing it is the k-groups method of Li and Rizzo (2017). Each row's summed cost to each cluster
is stored, so a move takes one pass over a row of the matrix, whatever the distance.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import run_tasks

_MAX_PASSES, _TRIAL_PASSES = 30, 2
# Below this fraction of `max_cost`, as after an outlier is split off, rounding errors dominate.
_RECOMPUTE_FRACTION = 1e-5
_ENTRY_SECONDS = 4e-10  # to add one entry of the matrix to a sum
_MIN_COLUMNS_PER_TASK = 800
# Transfers stop after a pass that saves less than this fraction of the mean cluster cost.
_TOLERANCE = 1e-3


class Partition:
    """Rows in non-empty clusters. Every move returns a new partition.

    `sums[c, i]` is the weighted sum of the entries between row i and the rows of cluster c, and
    `pair_sums[c, d]` that between the rows of two clusters. `medoids` are the members with the
    lowest sum. `max_cost` is the highest cost since `sums` was last computed from `matrix`.
    """

    def __init__(
        self, matrix: Array, weights: Array, labels: Array, sums: Array, max_cost: float = 0.0
    ) -> None:
        self.matrix, self.weights, self.labels, self.sums = matrix, weights, labels, sums
        self.k = k = len(sums)
        self.max_cost = max_cost
        self.sizes, self.pair_sums = np.zeros(k), np.zeros((k, k))
        self.costs, self.medoids = np.empty(k), np.empty(k, np.int64)
        self.cost: float = _summarize_clusters(
            weights, labels, sums, self.sizes, self.pair_sums, self.costs, self.medoids
        )

    @classmethod
    def from_labels(cls, matrix: Array, weights: Array, labels: Array) -> Partition:
        """Return these clusters in the same order, renumbered without the empty ones."""
        labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        sums = np.zeros((labels.max() + 1, len(labels)))
        move_rows(matrix, weights, np.full(len(labels), -1), labels, sums)
        return cls(matrix, weights, labels, sums)

    def replace_labels(self, labels: Array) -> Partition:
        """`from_labels`, by an incremental update if most labels are unchanged."""
        k, changed_count = labels.max() + 1, np.count_nonzero(labels != self.labels)
        if k < self.k or not np.bincount(labels).all() or 2 * changed_count > len(labels):
            return Partition.from_labels(self.matrix, self.weights, labels)
        sums = np.zeros((k, len(labels)))
        sums[: self.k] = self.sums
        move_rows(self.matrix, self.weights, self.labels, labels, sums)
        return self._replace_sums(labels, sums)

    def transfer_rows(self) -> Partition:
        """Move single rows while that lowers the cost."""
        return self._run_transfers(self.labels.copy(), self.sums.copy())

    def split_cluster(self, clusters: Array, draws: Array) -> Partition | None:
        """Try to split each of `clusters`, and improve the best result; None if none can be split.

        Each row of `draws` holds two uniform numbers in [0, 1), which select the two seeds.
        """
        count, k = len(clusters), self.k
        labels = self.labels[None].repeat(count, axis=0)
        sums, flags = np.zeros((count, k + 1, len(self.labels))), np.zeros((count, 3, k + 1), int)
        sums[:, :k] = self.sums
        workspace = (flags, np.zeros(flags.shape), np.empty(labels.shape))
        tasks = list(zip(clusters.tolist(), draws, labels, sums, *workspace, strict=True))
        seconds = count * _ENTRY_SECONDS * self.matrix.size / k
        split = partial(_split_cluster, self.matrix, self.weights)
        costs = run_tasks(split, tasks, seconds, send="never")
        best = costs.index(min(costs))
        if costs[best] == np.inf:
            return None
        return self._run_transfers(labels[best].copy(), sums[best].copy())

    def merge_clusters(self, groups: Array) -> Partition:
        """Merge the pair of clusters that raises the cost least, and improve the result.

        Pairs with equal values in `groups`, or with a negative value, take precedence.
        """
        labels, sums = self.labels.copy(), self.sums.copy()
        merged = _merge_clusters(self.sizes, self.pair_sums, self.costs, groups, labels, sums)
        return self._run_transfers(labels, sums[:-1], merged)

    def _run_transfers(
        self, labels: Array, sums: Array, changed: int | slice = np.s_[:]
    ) -> Partition:
        flags, totals = np.zeros((3, len(sums)), np.int64), np.zeros((3, len(sums)))
        flags[0, changed] = 1
        _transfer_rows(self.matrix, self.weights, labels, sums, _MAX_PASSES, flags, totals)
        return self._replace_sums(labels, sums)

    def _replace_sums(self, labels: Array, sums: Array) -> Partition:
        updated = Partition(self.matrix, self.weights, labels, sums, max(self.max_cost, self.cost))
        if updated.cost < _RECOMPUTE_FRACTION * updated.max_cost:
            return Partition.from_labels(self.matrix, self.weights, labels)
        return updated


@inline
def _add_scaled(values: Array, weight: float, total: Array) -> None:
    for j in range(len(values)):
        total[j] += weight * values[j]


def move_rows(matrix: Array, weights: Array, before: Array, after: Array, sums: Array) -> None:
    """Update `sums` for the rows whose label changes. A label of -1 means no cluster."""
    width = matrix.shape[1]
    task_count = max(width // _MIN_COLUMNS_PER_TASK, 1)
    tasks = list(pairwise(width * task // task_count for task in range(task_count + 1)))
    seconds = _ENTRY_SECONDS * width * int(np.count_nonzero(before != after))
    move = partial(_move_rows, matrix, weights, before, after, sums)
    run_tasks(move, tasks, seconds, send="never")


@kernel
def _move_rows(
    matrix: Array, weights: Array, before: Array, after: Array, sums: Array, start: int, end: int
) -> None:
    for row in range(len(before)):
        if before[row] != after[row]:
            entries = matrix[row, start:end]
            _add_scaled(entries, weights[row], sums[after[row], start:])
            if before[row] >= 0:
                _add_scaled(entries, -weights[row], sums[before[row], start:])


@kernel
def _summarize_clusters(
    weights: Array,
    labels: Array,
    sums: Array,
    sizes: Array,
    pair_sums: Array,
    costs: Array,
    medoids: Array,
) -> float:
    """Fill the last four arrays, and return the total cost."""
    for row in range(len(labels)):
        label, weight = labels[row], weights[row]
        if sizes[label] == 0 or sums[label, row] < sums[label, medoids[label]]:
            medoids[label] = row
        sizes[label] += weight
        for cluster in range(len(sums)):
            pair_sums[label, cluster] += weight * sums[cluster, row]
    total = 0.0
    for cluster in range(len(sums)):
        costs[cluster] = pair_sums[cluster, cluster] / (2 * sizes[cluster])
        total += costs[cluster]
    return total


def seed_clusters(
    matrix: Array, weights: Array, draws: Array, *, ignore_diagonal: bool
) -> tuple[Array, Array]:
    """Return one seed row for each of `draws`, or fewer if the cost reaches 0, and the labels."""
    seeds, labels = np.empty(len(draws), np.int64), np.zeros(len(weights), np.int64)
    costs = np.ones(len(weights))
    count = _draw_seeds(matrix, weights, draws, ignore_diagonal, 0, seeds, labels, costs)
    return seeds[:count], labels


@kernel
def _draw_seeds(
    matrix: Array,
    weights: Array,
    draws: Array,
    ignore_diagonal: bool,
    label_offset: int,
    seeds: Array,
    labels: Array,
    costs: Array,
) -> int:
    """Draw seeds in proportion to the rows' cost with earlier seeds, and return their number.

    On entry, `costs` is 1 for the rows to divide and 0 for others. Rows that are nearest to seed
    `i > 0` get the label `label_offset + i`. With `ignore_diagonal`, each seed joins its own
    cluster even if the diagonal of a user's matrix holds rounding errors.
    """
    for index in range(len(draws)):
        total = 0.0
        for row in range(len(labels)):
            total += weights[row] * costs[row]
        if total <= 0:
            return index
        seed, cumulative = 0, weights[0] * costs[0]
        while cumulative <= draws[index] * total and cumulative < total:
            seed += 1
            cumulative += weights[seed] * costs[seed]
        seeds[index] = seed
        for row in range(len(labels)):
            cost = 0.0 if ignore_diagonal and row == seed else matrix[seed, row]
            if index == 0:
                costs[row] *= cost
            elif cost < costs[row]:
                labels[row], costs[row] = label_offset + index, cost
    return len(draws)


@kernel
def _merge_clusters(
    sizes: Array, pair_sums: Array, costs: Array, groups: Array, labels: Array, sums: Array
) -> int:
    """Ward's step. Return the merged cluster; the last cluster takes the freed label."""
    last = len(sizes) - 1
    target, source = 0, last
    min_increase, is_preferred = np.inf, False
    for b in range(1, len(sizes)):
        for a in range(b):
            merged_sum = pair_sums[a, a] / 2 + pair_sums[b, b] / 2 + pair_sums[a, b]
            increase = merged_sum / (sizes[a] + sizes[b]) - costs[a] - costs[b]
            is_related = groups[a] == groups[b] or groups[a] < 0 or groups[b] < 0
            if increase < min_increase if is_related == is_preferred else is_related:
                target, source = a, b
                min_increase, is_preferred = increase, is_related
    for row in range(len(labels)):
        sums[target, row] += sums[source, row]
        sums[source, row] = sums[last, row]
        if labels[row] == source:
            labels[row] = target
        elif labels[row] == last:
            labels[row] = source
    return target


@kernel
def _transfer_rows(
    matrix: Array,
    weights: Array,
    labels: Array,
    sums: Array,
    max_passes: int,
    flags: Array,
    totals: Array,
) -> float:
    """Hartigan's method: move each row in turn to its cheapest cluster. Return the final cost.

    `flags[0]` marks the clusters that have changed: no move between two others lowers the cost.
    The rest of `flags`, and `totals`, which must be 0, are workspace.
    """
    changed, stale, stale_clusters = flags[0], flags[1], flags[2]
    sizes, pair_sums, costs = totals[0], totals[1], totals[2]
    for row in range(len(labels)):
        sizes[labels[row]] += weights[row]
        pair_sums[labels[row]] += weights[row] * sums[labels[row], row] / 2
    # A cluster with weight <= `weight_epsilon` is treated as empty.
    total, weight_epsilon = 0.0, 0.0
    for cluster in range(len(sums)):
        costs[cluster] = pair_sums[cluster] / sizes[cluster]
        total += costs[cluster]
        weight_epsilon += 1e-12 * sizes[cluster]

    for _ in range(max_passes):
        savings, stale_count = 0.0, 0
        for cluster in range(len(sums)):
            stale[cluster], changed[cluster] = changed[cluster], 0
            if stale[cluster]:
                stale_clusters[stale_count] = cluster
                stale_count += 1
        for row in range(len(labels)):
            source, weight = labels[row], weights[row]
            if sizes[source] - weight <= weight_epsilon:
                continue
            source_cost = (sums[source, row] - costs[source]) / (sizes[source] - weight)
            target, target_cost = source, source_cost
            for index in range(len(sums) if stale[source] else stale_count):
                other = index if stale[source] else stale_clusters[index]
                increase = sums[other, row] - costs[other]
                if increase < target_cost * (sizes[other] + weight) and other != source:
                    target, target_cost = other, increase / (sizes[other] + weight)
            if target != source:
                savings += weight * (source_cost - target_cost)
                labels[row] = target
                for cluster, change in ((source, -weight), (target, weight)):
                    pair_sums[cluster] += change * sums[cluster, row]
                    sizes[cluster] += change
                    changed[cluster] = 1
                    costs[cluster] = pair_sums[cluster] / sizes[cluster]
                    _add_scaled(matrix[row], change, sums[cluster])
        if savings <= _TOLERANCE * total / len(sums):
            break
    total = 0.0
    for cluster in range(len(sums)):
        total += costs[cluster]
    return total


@kernel
def _split_cluster(
    matrix: Array,
    weights: Array,
    cluster: int,
    draws: Array,
    labels: Array,
    sums: Array,
    flags: Array,
    totals: Array,
    costs: Array,
) -> float:
    """Move part of `cluster` to the last cluster, which is empty, and run a few transfer passes.

    Return the cost; infinity if the cluster cannot be split.
    """
    new = len(sums) - 1
    for row in range(len(labels)):
        costs[row] = labels[row] == cluster
    # The seeds are not needed, so they go to workspace. The cast avoids a second compilation.
    if _draw_seeds(matrix, weights, draws, np.bool_(True), new - 1, flags[2], labels, costs) < 2:
        return np.inf
    surplus = 0
    for row in range(len(labels)):
        surplus += (labels[row] == new) - (labels[row] == cluster)
    for row in range(len(labels)):
        # Each moved row takes a pass over its matrix row, so the smaller part is moved.
        if surplus > 0 and (labels[row] == new or labels[row] == cluster):
            labels[row] = new + cluster - labels[row]
        if labels[row] == new:
            _add_scaled(matrix[row], weights[row], sums[new])
    _add_scaled(sums[new], -1.0, sums[cluster])
    flags[0, cluster] = flags[0, new] = 1
    return _transfer_rows(matrix, weights, labels, sums, np.int64(_TRIAL_PASSES), flags, totals)
