"""The separation test on a cost matrix, compared with the same test on coordinates."""

import numpy as np
import pytest
from generated import make_blobs
from scipy.special import xlogy

import seqcluster as sc
from seqcluster.clustering.kgroups import Partition
from seqcluster.clustering.sample import Sample
from seqcluster.evaluation.choose_k.valleys import find_valleys


def compute_valleys(rows, labels, distance):
    sample = Sample(sc.Sequences(rows), distance, len(rows), np.random.default_rng(0))
    partition = Partition.from_labels(sample.costs, sample.weights, np.asarray(labels))
    return find_valleys(
        partition, sample.evidence_weights, sample.resolution, sample.distance.power
    )


def compute_naive_depth(points, labels):
    """Return the valley depth of two clusters. Each row is excluded from its cluster's mean."""
    variances = [points[labels == c].var(axis=0, ddof=1).sum() for c in (0, 1)]

    def compute_cost_to_mean(row, cluster):
        other_members = points[(labels == cluster) & (np.arange(len(points)) != row)]
        return ((other_members - points[row]) ** 2).sum(axis=1).mean() - variances[cluster]

    costs = np.array([[compute_cost_to_mean(row, c) for row in range(len(points))] for c in (0, 1)])
    mean_separation = costs[1, labels == 0].mean() - variances[0]
    projections = costs[0] - costs[1]
    bins = 32 + 16 * projections / mean_separation

    def count_rows(start, end):
        return np.count_nonzero((start <= bins) & (bins < end))

    def compute_contrast(mean, radius, start, end):
        counts = np.array(
            [max(count_rows(mean - radius, mean + radius) - 1, 0), count_rows(start, end)]
        )
        widths = np.array([2 * radius, end - start])
        expected = counts.sum() * widths / widths.sum()
        ratio = 2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum()
        return np.sign(counts[0] - expected[0]) * abs(ratio) ** 0.5

    edges = (18, 20, 24, 28, 32, 36, 40, 44, 46)
    return max(
        min(max(compute_contrast(mean, r, start, end) for r in (1, 2, 4, 8)) for mean in (16, 48))
        for start in edges
        for end in edges
        if end - start >= 8
    )


@pytest.mark.parametrize(("separation", "group_count"), [(0, 1), (2, 1), (7, 2)])
def test_depth_matches_computation_from_coordinates(rng, separation, group_count):
    points, _ = make_blobs(rng, [[0, 0, 0], [separation, 0, 0]], 60)
    labels = (points[:, 0] > separation / 2).astype(np.int64)
    valleys = compute_valleys(points, labels, sc.Euclidean())
    assert (
        valleys.shallowest == valleys.deepest == pytest.approx(compute_naive_depth(points, labels))
    )
    assert valleys.separate == group_count


def test_halves_of_a_cluster_share_a_group_and_an_outlier_has_none(rng):
    points, labels = make_blobs(rng, [[0, 0], [12, 0]], 80)
    labels = np.where((labels == 0) & (points[:, 1] > 0), 2, labels)
    valleys = compute_valleys(np.r_[points, [[50, 50]]], [*labels, 3], sc.Euclidean())
    assert (valleys.groups.tolist(), valleys.separate) == ([0, 1, 0, -1], 2)


def test_resolution_is_the_edit_cost_under_a_normalized_distance():
    rows = sc.Sequences(["abcdefghij", "abcdefghxx", "zzzdefghijk", "abcdefghi", "bbcdefghij"])
    sample = Sample(rows, sc.Levenshtein(normalized=True), 5, np.random.default_rng(0))
    assert sample.resolution == pytest.approx(0.1)
