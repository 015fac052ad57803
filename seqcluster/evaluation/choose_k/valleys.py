"""Whether neighbouring clusters are really separate: do the rows thin out between them?

The rows of two clusters are placed on the line through both means, at 0 for one and 1 for the
other; cost(x, a) - cost(x, b) gives that place from the matrix alone. A single cluster cut in two
is densest, or level, at the cut. Two clusters have a valley there.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcluster.clustering.kgroups import Partition
from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel

# The depth of a valley, in standard errors, that chance seldom gives.
_CLEAR = 3.3
# A cluster with fewer votes is taken for outliers, which are no evidence either way.
_FEWEST_VOTES = 3

# The histogram runs from -0.5 to 1.5. Windows, in bins, are tried for each peak and the valley.
_BINS, _FIRST_MEAN, _SECOND_MEAN = 64, 16, 48
_PEAK_RADII = (1, 2, 4, 8)
_VALLEY_EDGES = (18, 20, 24, 28, 32, 36, 40, 44, 46)
_NARROWEST_VALLEY = 8


class Valleys(NamedTuple):
    """What the valleys say of one partition."""

    groups: Array
    """For each cluster, a number shared with those that no clear valley parts; -1 for outliers."""
    separate: int
    """The number of such groups."""
    shallowest: float
    deepest: float
    """The depths of the valleys between neighbours, in standard errors; NaN if there are none."""


def find_valleys(partition: Partition, votes: Array, step: float, power: int) -> Valleys:
    """Test each pair of neighbouring clusters.

    `votes` and `step` are those of the `Sample`, and a cost is a distance to this `power`.
    """
    k, root = partition.k, 1 / power
    groups = np.arange(k)
    groups[np.bincount(partition.labels, votes, k) < _FEWEST_VOTES] = -1
    means = _Means(np.empty(partition.sums.shape), np.zeros((k, k)), np.empty(k))
    _locate_means(partition.weights, partition.labels, partition.sums, partition.sizes, means)
    found = _join_neighbors(means, partition.labels, votes, step, root, groups, np.empty(_BINS + 1))
    return Valleys(groups, *found)


class _Means(NamedTuple):
    """Costs as if each cluster had a mean. Among points these are exact identities."""

    to_rows: Array
    apart: Array
    variances: Array


@kernel
def _locate_means(weights: Array, labels: Array, sums: Array, sizes: Array, means: _Means) -> None:
    to_rows, apart, variances = means
    for row in range(len(labels)):
        own, weight = labels[row], weights[row]
        share = weight / sizes[own]
        for cluster in range(len(sums)):
            # In many dimensions a row would seem to belong to any mean that it is part of.
            others = sizes[cluster] - weight if cluster == own else sizes[cluster]
            mean = sums[cluster, row] / others if others > 1e-9 * weight else 0.0
            to_rows[cluster, row] = mean
            apart[own, cluster] += share * mean
    for a in range(len(sums)):
        variances[a] = apart[a, a] / 2
        for row in range(len(labels)):
            to_rows[a, row] -= variances[a]
        for b in range(a + 1):
            apart[a, b] = apart[b, a] = apart[a, b] - variances[a] - variances[b]


@kernel
def _join_neighbors(
    means: _Means,
    labels: Array,
    votes: Array,
    step: float,
    root: float,
    groups: Array,
    below: Array,
) -> tuple[int, float, float]:
    """Give one number in `groups` to neighbours without a clear valley, and count the groups."""
    separate = 0
    shallowest, deepest = np.inf, -np.inf
    for b in range(len(groups)):
        if groups[b] < 0:
            continue
        separate += 1
        for a in range(b):
            if groups[a] < 0 or not _are_neighbors(means.apart, groups, a, b):
                continue
            _count_votes(means, labels, votes, _blur(means, a, b, step, root), groups, a, b, below)
            depth = _depth(below)
            shallowest = depth if depth < shallowest else shallowest
            deepest = depth if depth > deepest else deepest
            if depth < _CLEAR and groups[a] != groups[b]:
                separate -= 1
                joining = groups[b]
                for cluster in range(b + 1):
                    if groups[cluster] == joining:
                        groups[cluster] = groups[a]
    if shallowest > deepest:
        return 1, np.nan, np.nan
    return separate, shallowest, deepest


@inline
def _are_neighbors(apart: Array, groups: Array, a: int, b: int) -> bool:
    """Whether no third cluster is nearer to both (the relative neighbourhood graph)."""
    for c in range(len(groups)):
        if c != a and c != b and groups[c] >= 0:  # noqa: SIM102
            if apart[a, c] < apart[a, b] and apart[b, c] < apart[a, b]:
                return False
    return True


@inline
def _blur(means: _Means, a: int, b: int, step: float, root: float) -> float:
    """The bins that one step takes up. Rows that are one edit apart have no valley between them."""
    within = means.variances[a] + means.variances[b]
    spread = within**root
    gap = (within + means.apart[a, b]) ** root - (spread if spread > step else step)
    return (_SECOND_MEAN - _FIRST_MEAN) * step / gap if gap > step / 2 else 2.0 * _BINS


@inline
def _count_votes(
    means: _Means,
    labels: Array,
    votes: Array,
    blur: float,
    groups: Array,
    a: int,
    b: int,
    below: Array,
) -> None:
    """Fill `below` with the votes to the left of each bin, on the line from mean `a` to `b`."""
    to_rows, apart, _ = means
    for edge in range(len(below)):
        below[edge] = 0.0
    width = 1 if blur < 1 else np.int64(blur + 0.5)
    for row in range(len(labels) if apart[a, b] > 0 else 0):
        if labels[row] != a and labels[row] != b:
            continue
        past_middle = (to_rows[a, row] - to_rows[b, row]) / (2 * apart[a, b])
        # Other clusters narrow the border between the two, which would look like a valley. So a
        # row counts only if it would still belong to the pair after sliding to that border.
        facing = True
        for c in range(len(groups)):
            slid = to_rows[c, row] + past_middle * (apart[a, b] + apart[a, c] - apart[b, c])
            if slid < to_rows[a, row] and c != a and c != b and groups[c] >= 0:
                facing = False
        start = _BINS / 2 + past_middle * (_SECOND_MEAN - _FIRST_MEAN) - (width - 1) / 2
        if facing and -width < start < _BINS:
            first = np.int64(start + width) - width
            for place in range(first, first + width):
                if 0 <= place < _BINS:
                    below[place + 1] += votes[row] / width
    for edge in range(_BINS):
        below[edge + 1] += below[edge]


@inline
def _depth(below: Array) -> float:
    """How surely some window between the means is emptier than a window round each of them.

    This is the signed root of the likelihood ratio against an even density.
    """
    deepest = -np.inf
    for start in _VALLEY_EDGES:
        for end in _VALLEY_EDGES:
            if end - start < _NARROWEST_VALLEY:
                continue
            valley = below[end] - below[start]
            weaker = _contrast(below, _FIRST_MEAN, valley, end - start)
            if weaker > deepest:
                second = _contrast(below, _SECOND_MEAN, valley, end - start)
                weaker = second if second < weaker else weaker
            deepest = weaker if weaker > deepest else deepest
    return math.copysign(math.sqrt(abs(deepest)), deepest)


@inline
def _contrast(below: Array, mean: int, valley: float, valley_width: int) -> float:
    """Twice the log-likelihood ratio of the best window round `mean`, signed by its excess."""
    best, of_valley = -np.inf, _likelihood(valley, valley_width)
    for radius in _PEAK_RADII:
        # The window is centred on its own rows, so one vote comes free.
        peak, width = below[mean + radius] - below[mean - radius] - 1, 2 * radius
        peak = peak if peak > 0 else 0.0
        gain = (
            _likelihood(peak, width) + of_valley - _likelihood(peak + valley, width + valley_width)
        )
        signed = math.copysign(2 * gain, peak * valley_width - valley * width)
        best = signed if signed > best else best
    return best


@inline
def _likelihood(count: float, width: int) -> float:
    return count * math.log(count / width) if count > 0 else 0.0
