"""Clusters for each k in turn, searched on the matrix of a sample and finalized on all the rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqcluster.clustering.hierarchical import (
    build_tree,
    build_tree_result,
    count_clusters,
    cut_tree,
)
from seqcluster.clustering.kgroups import Partition
from seqcluster.clustering.kmedoids import finalize_medoids, run_faster_pam
from seqcluster.clustering.lloyd import MAX_ITER, run_to_convergence
from seqcluster.clustering.problem import Problem
from seqcluster.clustering.result import Clustering
from seqcluster.clustering.sample import Sample
from seqcluster.clustering.solution import Solution, find_changed_clusters
from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.assignment import update_centers

_MIN_IMPROVEMENT = 0.01  # that replaces a partition, as a fraction of its mean cluster cost


@dataclass(frozen=True)
class Sweep(ABC):
    """An iterable of partitions of `sample`, from k = 1 until the cost cannot decrease."""

    problem: Problem
    sample: Sample
    restarts: int
    seed: int
    linkage: str = "ward"

    @abstractmethod
    def __iter__(self) -> Iterator[Partition]: ...

    @abstractmethod
    def build_result(self, k: int, labels: Array, medoids: Array) -> Clustering:
        """Cluster all the rows, from the labels and medoids of the partition for `k`."""

    def refine_labels(self, labels: Array) -> Partition | None:
        """Return a partition that is optimized from `labels`, if the method supports that."""
        return None


class KMeansSweep(Sweep):
    """A center such as a median string takes longer than the sweep, so only results have one."""

    def __iter__(self) -> Iterator[Partition]:
        sample, rng = self.sample, np.random.default_rng(self.seed)
        has_medoids = sample.distance.get_center_kind(sample.rows) == "medoid"
        sweep = _sweep_medoids if has_medoids else sweep_by_splitting
        return sweep(sample.costs, sample.weights, self.restarts, rng)

    def build_result(self, k: int, labels: Array, medoids: Array) -> Clustering:
        solution, converged = self.fit_centers(labels, medoids, self.problem.rows)
        settings = {"init": "k-means++", "restarts": None, "max_iter": MAX_ITER}
        return self.problem.build_result(k, solution, "k-means", settings, converged=converged)

    def refine_labels(self, labels: Array) -> Partition | None:
        if self.sample.distance.get_center_kind(self.sample.rows) == "medoid":
            return None
        return Partition.from_labels(self.sample.costs, self.sample.weights, labels).transfer_rows()

    def fit_centers(
        self, labels: Array, medoids: Array, rows: RaggedArray
    ) -> tuple[Solution, bool]:
        """`run_to_convergence` on `rows`, from the centers of these clusters of the sample."""
        k, distance, sample_rows = len(medoids), self.sample.distance, self.sample.rows
        starts = sample_rows.take(medoids)
        centers, moved = update_centers(distance, sample_rows, labels, starts, np.ones(k, bool))
        start = Solution.from_centers(centers, rows, distance)
        if sample_rows is rows:  # an unmoved center with unchanged members has converged
            start.stale = moved | find_changed_clusters(k, labels, start.labels)
        solution, converged = run_to_convergence(start)
        if solution.k < k:  # moving tied rows to the larger cluster has emptied a cluster
            solution = solution.relocate_empty_clusters(k).sort_by_size()
        return solution, converged


class KMedoidsSweep(Sweep):
    def __iter__(self) -> Iterator[Partition]:
        rng = np.random.default_rng(self.seed)
        return _sweep_medoids(self.sample.costs, self.sample.weights, self.restarts, rng)

    def build_result(self, k: int, labels: Array, medoids: Array) -> Clustering:
        problem, centers = self.problem, self.sample.rows.take(medoids)
        start = Solution.from_centers(centers, problem.rows, problem.distance)
        solution = finalize_medoids(start, is_sampled=not self.sample.is_full)
        return problem.build_result(k, solution, "k-medoids", {"restarts": self.restarts})


class HierarchicalSweep(Sweep):
    """The tree is built on all the rows, since the tree of a sample can be very different."""

    @cached_property
    def tree(self) -> Array:
        problem = self.problem
        return build_tree(problem.rows, problem.distance, self.linkage, problem.cases)

    def __iter__(self) -> Iterator[Partition]:
        for k in range(1, count_clusters(self.tree, 0) + 1):
            labels = cut_tree(self.tree, k)[self.sample.indices]
            yield Partition.from_labels(self.sample.costs, self.sample.weights, labels)

    def build_result(self, k: int, labels: Array, medoids: Array) -> Clustering:
        return build_tree_result(self.problem, self.tree, k, {"linkage": self.linkage})


def sweep_by_splitting(
    matrix: Array, weights: Array, restarts: int, rng: np.random.Generator
) -> Iterator[Partition]:
    """Yield k-groups partitions of non-increasing cost, each from the best of `restarts` splits.

    After each split, the cheapest pair of clusters is merged. If that improves on the partition
    before the split, an earlier k split the wrong cluster, and the merged partition replaces it.
    """
    current = Partition.from_labels(matrix, weights, np.zeros(len(weights), np.int64))
    while splittable_count := np.count_nonzero(current.costs > 0):
        costliest = (-current.costs).argsort(kind="stable")[:splittable_count]
        clusters = costliest.take(np.arange(restarts), mode="wrap")
        if (split := current.split_cluster(clusters, rng.random((restarts, 2)))) is None:
            break
        merged = split.merge_clusters(np.zeros(split.k, np.int64))
        if merged.cost < current.cost - _MIN_IMPROVEMENT * abs(current.cost) / current.k:
            current = merged
        else:
            yield current
            current = split
    yield current


def _sweep_medoids(
    matrix: Array, weights: Array, restarts: int, rng: np.random.Generator
) -> Iterator[Partition]:
    """Yield FasterPAM partitions. Their `cost` is that of the medoids, and is non-increasing."""
    partition = Partition.from_labels(matrix, weights, np.zeros(len(weights), np.int64))
    for k in range(2, len(weights) + 2):
        row_costs = weights * matrix[partition.medoids].min(axis=0)
        partition.cost = float(row_costs.sum())
        yield partition
        medoids = run_faster_pam(k, matrix, weights, rng, restarts)
        if np.sum(weights * matrix[medoids].min(axis=0)) >= partition.cost:
            medoids = np.append(partition.medoids, row_costs.argmax())
        partition = Partition.from_labels(matrix, weights, matrix[medoids].argmin(axis=0))
        if partition.k < k:
            return
