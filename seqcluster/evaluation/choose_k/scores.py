"""What is measured on the partition for each k."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from seqcluster.clustering.kgroups import Partition
from seqcluster.clustering.sample import Sample
from seqcluster.common.types import Array
from seqcluster.evaluation.choose_k.valleys import find_valleys
from seqcluster.evaluation.elbow import compute_slope_ratios
from seqcluster.evaluation.quality import SortedPairs
from seqcluster.evaluation.silhouette import compute_silhouette_widths

PENALTY = 0.01
"""What each cluster must add to the silhouette, which otherwise creeps up with k."""

PENALIZED = 20
"""Clusters beyond this many are free, or no silhouette could pay for a hundred real ones."""


class Trial:
    """The partition of the sample for one k. Its slower measures wait until they are needed."""

    def __init__(self, k: int, sample: Sample, partition: Partition) -> None:
        self.k, self.sample = k, sample
        self.labels, self.sizes, self.cost = partition.labels, partition.sizes, partition.cost
        self.medoids = partition.medoids
        self.indices: dict[str, float] = {}
        self.separate: int
        self.valley: float
        self.groups, self.separate, self.valley, self.deepest_valley = find_valleys(
            partition, sample.evidence_weights, sample.resolution, sample.distance.power
        )

    @property
    def outliers(self) -> int:
        """The number of clusters that are too small to test for valleys."""
        return int(np.count_nonzero(self.groups < 0))

    @property
    def is_separate(self) -> bool:
        """Whether clear valleys part all the clusters that are large enough to test."""
        return 1 < self.separate == len(self.groups) - self.outliers

    @property
    def silhouette(self) -> float:
        return self._silhouettes[0]

    @property
    def distinct_silhouette(self) -> float:
        """The mean silhouette if a row's copies are no neighbours.

        The usual one rises towards 1 as repeated rows get clusters of their own. This does not.
        """
        return self._silhouettes[1]

    @cached_property
    def _silhouettes(self) -> tuple[float, float]:
        weights = self.sample.weights
        if len(self.sizes) == 1:
            return np.nan, np.nan
        summed = self.sample.sum_distances(self.labels)
        selves = np.array([np.minimum(weights, 1), weights])
        values = compute_silhouette_widths(summed.sums, summed.labels, summed.sizes, selves)
        usual, distinct = (values * weights).sum(axis=1) / weights.sum()
        return float(usual), float(distinct)

    def medoid_silhouette(self) -> float:
        """The mean of 1 - (distance to the nearest medoid) / (distance to the second nearest)."""
        if len(self.sizes) == 1:
            return np.nan
        medoids = self.sample.sum_distances(self.labels).medoids
        nearest, second = np.partition(self.sample.distances[medoids], 1, axis=0)[:2]
        ratios = np.divide(nearest, second, out=np.zeros(len(second)), where=second > 0)
        return 1 - float(np.average(ratios, weights=self.sample.weights))


class Scores:
    """The trials for k = 1, 2, 3 ..., and the measures that compare them."""

    def __init__(self, trials: list[Trial]) -> None:
        self.trials, self.sample = trials, trials[0].sample
        self.distinct = len(self.sample.weights)

    def __len__(self) -> int:
        return len(self.trials)

    def at(self, k: int) -> Trial:
        return self.trials[k - 1]

    def up_to(self, k: int) -> Scores:
        return Scores(self.trials[:k])

    def each(self, measure: Callable[[Trial], float]) -> Array:
        return np.array([measure(trial) for trial in self.trials])

    def index(self, name: str) -> Array:
        """One of the indices of `quality`. The pairs are sorted once for all that are missing."""
        missing = [trial for trial in self.trials if not trial.indices]
        if missing:
            pairs = SortedPairs(self.sample.distances, self.sample.weights)
            for trial in missing:
                trial.indices = pairs.compute_indices(trial.labels)
        return self.each(lambda trial: trial.indices[name])

    def costs(self) -> Array:
        return self.each(lambda trial: trial.cost)

    def bends(self) -> Array:
        return compute_slope_ratios(self.costs(), self.distinct)

    def penalized_silhouettes(self) -> Array:
        return self.each(
            lambda trial: trial.distinct_silhouette - PENALTY * min(trial.k, PENALIZED)
        )

    def variance_ratios(self) -> Array:
        """The Calinski-Harabasz index, with the cost as the scatter."""
        costs, ks = self.costs(), np.arange(1, len(self) + 1)
        cases = max(self.sample.weights.sum(), self.distinct)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (costs[0] - costs) / (ks - 1) / (costs / (cases - ks))
