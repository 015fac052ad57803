"""Partitions on a matrix, against the same sums computed from coordinates."""

from itertools import combinations

import numpy as np
import pytest
from generated import is_same_partition, make_blobs

from seqcluster.clustering.kgroups import Partition, seed_clusters
from seqcluster.clustering.sweep import sweep_by_splitting


def compute_squared_distances(points):
    return ((points[:, None] - points) ** 2).sum(axis=2)


def compute_naive_cost(points, weights, labels):
    total = 0.0
    for cluster in np.unique(labels):
        members = labels == cluster
        mean = np.average(points[members], axis=0, weights=weights[members])
        total += weights[members] @ ((points[members] - mean) ** 2).sum(axis=1)
    return total


@pytest.fixture
def random_partition(rng):
    points, weights = rng.normal(size=(50, 3)), rng.uniform(0.5, 3, 50)
    return (
        points,
        weights,
        Partition.from_labels(compute_squared_distances(points), weights, np.arange(50) % 4),
    )


def test_every_move_maintains_cost_and_medoids(random_partition, rng):
    points, weights, start = random_partition
    _, seed_labels = seed_clusters(start.matrix, weights, rng.random(6), ignore_diagonal=True)
    partitions = [
        (4, start),
        (4, start.transfer_rows()),
        (5, start.replace_labels(np.r_[4, 4, start.labels[2:]])),
        (2, start.replace_labels(start.labels % 2)),
        (5, start.split_cluster(np.array([2, 0, 2]), rng.random((3, 2)))),
        (3, start.merge_clusters(np.zeros(4, np.int64))),
        (6, Partition.from_labels(start.matrix, weights, seed_labels).transfer_rows()),
    ]
    for k, partition in partitions:
        assert partition.k == len(set(partition.labels)) == k
        assert partition.cost == pytest.approx(
            compute_naive_cost(points, weights, partition.labels)
        )
        for cluster, medoid in enumerate(partition.medoids):
            members = np.flatnonzero(partition.labels == cluster)
            totals = start.matrix[np.ix_(members, members)] @ weights[members]
            assert medoid == members[totals.argmin()]


def test_transfers_reach_a_local_optimum(random_partition):
    points, weights, start = random_partition
    best = start.transfer_rows()
    for row in range(50):
        for cluster in range(4):
            labels = np.where(np.arange(50) == row, cluster, best.labels)
            assert compute_naive_cost(points, weights, labels) > 0.999 * best.cost


def test_cheapest_pair_is_merged_unless_another_shares_a_group(rng):
    points, labels = make_blobs(rng, [[0], [10], [100], [130]], 10, spread=0.1)
    weights = np.ones(40)
    start = Partition.from_labels(compute_squared_distances(points), weights, labels)
    merges = {(a, b): np.where(labels == b, a, labels) for a, b in combinations(range(4), 2)}
    cheapest = min(merges.values(), key=lambda merged: compute_naive_cost(points, weights, merged))
    assert is_same_partition(start.merge_clusters(np.arange(4)).labels, cheapest)
    assert is_same_partition(start.merge_clusters(np.array([0, 1, 2, 2])).labels, merges[2, 3])


def test_sweep_ends_at_singletons_and_is_accurate_with_an_outlier(rng):
    points, weights = np.r_[rng.normal(size=(20, 2)), [[1e12, 0]]], np.ones(21)
    partitions = list(sweep_by_splitting(compute_squared_distances(points), weights, 3, rng))
    assert [partition.k for partition in partitions] == list(range(1, 22))
    for partition in partitions:
        assert partition.cost == pytest.approx(
            compute_naive_cost(points, weights, partition.labels)
        )
    assert (np.diff([partition.cost for partition in partitions]) < 0).all()


def test_seeds_are_drawn_in_proportion_to_weighted_cost(rng):
    matrix, weights = compute_squared_distances(np.array([[0.0], [1], [3]])), np.array([1.0, 6, 3])
    frequencies = np.zeros((3, 3))
    for draws in rng.random((5000, 2)):
        frequencies[*seed_clusters(matrix, weights, draws, ignore_diagonal=False)[0]] += 1 / 5000
    conditional = matrix * weights / (matrix @ weights)[:, None]
    np.testing.assert_allclose(frequencies, weights[:, None] / 10 * conditional, atol=0.02)
