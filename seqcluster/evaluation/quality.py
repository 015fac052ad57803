"""The weighted cluster quality indices of WeightedCluster.

As in that package, the pairs are all the entries of the distance matrix, including its diagonal.
"""

from functools import reduce
from typing import Any, overload

import numpy as np
lazy import pandas as pd

from seqcluster.clustering.kgroups import Partition
from seqcluster.clustering.result import Clustering, to_clustering
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.common.validation import validate_integer
from seqcluster.compute.jit import kernel
from seqcluster.compute.parallel import open_execution_context, track_progress
from seqcluster.data.deduplication import deduplicate_rows, deduplicate_within_groups
from seqcluster.data.labels import match_labels
from seqcluster.distances.matrix import compute_square_matrix
from seqcluster.evaluation.cases import (
    draw_distinct_cases,
    rescale_survey_weights,
    resolve_max_rows,
)
from seqcluster.evaluation.silhouette import compute_silhouette_widths

_MISMATCH_MESSAGE = (
    "the clusterings differ in their rows, weights or distance. Call quality on each one, "
    "or pass their labels to from_labels with one distance."
)
_INDEX_NAMES = ("PBC", "HG", "HGSD", "ASW", "ASWw", "CH", "R2", "CHsq", "R2sq", "HC")


class Quality(dict[str, float]):
    """The indices by name. `sample_size` is the number of sampled cases, or None."""

    sample_size: int | None = None
    set_aside: tuple[str, ...] = ()  # the columns of the source table that were not clustered

    def __repr__(self) -> str:
        parts = [", ".join(f"{name}={value:.4g}" for name, value in self.items())]
        if self.sample_size:
            parts.append(f"estimated from a sample of {self.sample_size:,} rows")
        if self.set_aside:
            parts.append(f"{format_count(len(self.set_aside), 'column')} set aside")
        return f"<Quality: {'; '.join(parts)}>"


@overload
def quality(clustering: Clustering, **options: Any) -> Quality: ...
@overload
def quality(clustering: list[Clustering], **options: Any) -> pd.DataFrame: ...


def quality(  # type: ignore[misc]
    clustering: Clustering | list[Clustering],
    *,
    max_rows: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Quality | pd.DataFrame:
    """Compute the weighted indices of WeightedCluster, under the clustering's own distance.

    Parameters
    ----------
    clustering : Clustering or list of Clustering
        Any result, such as that of `from_labels`. The results in a list must have the same rows,
        weights and distance. Their rows are aligned by id.
    max_rows : int, optional
        With more distinct rows, the indices of all rows are estimated from a random sample of this
        many cases. By default 3,000, or fewer for a slow distance.
    seed : int, default 0
        The seed of the sample.
    workers, executor, progress : optional
        As for `k_means`.

    Returns
    -------
    mapping, or DataFrame
        The indices below, and ``.sample_size``, which is None if every row was measured. For a
        list, one row for each clustering, indexed by k, with the sample size in ``table.attrs``.

        - `PBC`: the correlation between two rows' distance and their being in different clusters.
        - `HG`, `HGSD`: the same by ranks, as Hubert's gamma and as Somers' D.
        - `HC`: Hubert's C, from 0 at best to 1. For all the others, higher is better.
        - `ASW`: the mean silhouette, with weights as counts.
        - `ASWw`: the same, for weights on any scale.
        - `R2`, `CH`: the explained fraction of the discrepancy, and its pseudo F.
        - `R2sq`, `CHsq`: the same on squared distances.

    References
    ----------
    M. Studer (2013). WeightedCluster library manual: a practical guide to creating typologies of
    trajectories in the social sciences with R. LIVES Working Papers 24.

    Examples
    --------
    >>> from seqcluster import k_means
    >>> indices = quality(k_means(2, [[0], [1], [10], [11]], seed=0))
    >>> indices["HG"], round(indices["R2"], 3)
    (1.0, 0.905)
    """
    is_list = isinstance(clustering, list | tuple) and len(clustering) > 0
    arguments: Any = clustering if is_list else [clustering]
    results = [to_clustering("quality", argument) for argument in arguments]
    rng = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    reference = results[0]
    labelings, reordered = [reference.labels], []
    for result in results[1:]:
        order = _match_rows(result, reference)
        labelings.append(result.labels if order is None else result.labels[order])
        if order is not None:
            reordered.append((result, order))

    # Rows are merged only if, in every clustering, they are equal and in the same cluster.
    keys = labelings + [deduplicate_rows(result.data).inverse[order] for result, order in reordered]
    groups = reduce(_combine_labels, keys)
    data = rescale_survey_weights(reference.data)
    distinct = deduplicate_within_groups(data, groups)
    max_rows = resolve_max_rows(max_rows, reference.distance, data)
    sample_size = max_rows if np.count_nonzero(distinct.rows.weights) > max_rows else None
    if sample_size:
        distinct, _ = draw_distinct_cases(data, groups, sample_size, rng)
    has_weight = distinct.rows.weights > 0
    indices, weights = distinct.first_indices[has_weight], distinct.rows.weights[has_weight]

    with open_execution_context("quality", workers, executor, progress):
        matrix = _compute_matrix(reference, indices)
        # Token codes and fitted parameters depend on the row order, so compare the distances.
        for result, order in reordered:
            if np.abs(_compute_matrix(result, order[indices]) - matrix).max() > 1e-6 * matrix.max():
                raise ValueError(_MISMATCH_MESSAGE)
        pairs = SortedPairs(matrix, weights)
        scores = [
            pairs.compute_indices(labels[indices])
            for labels in track_progress(labelings, "clusterings")
        ]
    if sample_size:
        # A pseudo F is about 1 without an effect, and its excess is proportional to the row count.
        scale = data.weights.sum() / weights.sum()
        for score in scores:
            score |= {n: float(np.maximum(1 + scale * (score[n] - 1), 0)) for n in ("CH", "CHsq")}
    if is_list:
        table = pd.DataFrame(scores, pd.Index([result.k for result in results], name="k"))
        table.attrs["sample_size"] = sample_size
        return table
    mapping = Quality(scores[0])
    mapping.sample_size = sample_size
    mapping.set_aside = data.source.unused_columns if data.source else ()
    return mapping


def _match_rows(result: Clustering, reference: Clustering) -> Array | None:
    """Return each reference row's index in `result`; None if their data is identical."""
    rows, expected = result.data, reference.data
    if len(rows) != len(expected) or repr(result.distance) != repr(reference.distance):
        raise ValueError(_MISMATCH_MESSAGE)
    order = match_labels("ids of the clusterings", rows.given_ids, expected.given_ids)
    indices = np.arange(len(rows)) if order is None else np.array(order)
    if not np.array_equal(rows.weights[indices], expected.weights):
        raise ValueError(_MISMATCH_MESSAGE)
    is_identical = (
        order is None
        and np.array_equal(rows.values, expected.values)
        and np.array_equal(rows.offsets, expected.offsets)
        and result.distance == reference.distance
    )
    return None if is_identical else indices


def _combine_labels(first: Array, second: Array) -> Array:
    """Return one label for each distinct pair of a `first` and a `second` label."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _compute_matrix(result: Clustering, indices: Array) -> Array:
    rows, distance = result.pipeline.embed(result.data.take(indices))
    return compute_square_matrix(distance, rows)


class SortedPairs:
    """The pairs of weighted rows, sorted by distance once for any number of clusterings."""

    def __init__(self, matrix: Array, weights: Array) -> None:
        self.matrix, self.squared_matrix, self.weights = matrix, matrix**2, weights
        pair_count = len(matrix) * (len(matrix) - 1) // 2
        distances, pairs = np.empty(pair_count), np.empty((pair_count, 2), np.uint32)
        _list_pairs(matrix, distances, pairs)
        order = np.argsort(distances)
        self.distances, self.pairs = distances.take(order), pairs.take(order, axis=0)

    def compute_indices(self, labels: Array) -> dict[str, float]:
        """Return each index by name; NaN if it is undefined, as most are for one cluster."""
        linear = Partition.from_labels(self.matrix, self.weights, labels)
        squared = Partition.from_labels(self.squared_matrix, self.weights, labels)
        if linear.k == 1 or not linear.pair_sums.any():
            return dict.fromkeys(_INDEX_NAMES, np.nan) | {"R2": 0.0, "R2sq": 0.0}

        pair_weight, within_weight = self.weights.sum() ** 2, (linear.sizes**2).sum()
        between_weight = pair_weight - within_weight
        total_sum, within_sum = linear.pair_sums.sum(), linear.pair_sums.trace()
        deviation = np.sqrt(squared.pair_sums.sum() / pair_weight - (total_sum / pair_weight) ** 2)
        difference = (total_sum - within_sum) / between_weight - within_sum / within_weight
        concordant, discordant, tied, min_sum, max_sum = _compare_pairs(
            self.distances, self.pairs, self.weights, labels, within_weight / 2, between_weight / 2
        )
        self_weights = np.array([[1.0], [0.0]])  # for ASW and ASWw
        widths = compute_silhouette_widths(linear.sums, linear.labels, linear.sizes, self_weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = (
                difference * np.sqrt(within_weight * between_weight) / pair_weight / deviation,
                np.divide(concordant - discordant, concordant + discordant),
                np.divide(concordant - discordant, concordant + discordant + tied / 2),
                *(np.average(row, weights=self.weights) for row in widths),
                *compute_pseudo_anova(linear),
                *compute_pseudo_anova(squared),
                np.maximum(within_sum / 2 - min_sum, 0) / (max_sum - min_sum),
            )
        return dict(zip(_INDEX_NAMES, map(float, values), strict=True))


def compute_pseudo_anova(partition: Partition) -> tuple[float, float]:
    """Return the pseudo F and the pseudo R2, with the total weight as the number of cases."""
    case_count, k = partition.sizes.sum(), partition.k
    total = partition.pair_sums.sum() / (2 * case_count)
    between = max(total - partition.cost, np.float64(0))
    residual_df = case_count - k if case_count > k else np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(between / (k - 1) / partition.cost * residual_df), float(between / total)


@kernel
def _list_pairs(matrix: Array, distances: Array, pairs: Array) -> None:
    """Copy the lower triangle and its indices. It is several times faster than `tril_indices`."""
    pair = 0
    for i in range(len(matrix)):
        for j in range(i):
            distances[pair] = matrix[i, j]
            pairs[pair, 0], pairs[pair, 1] = i, j
            pair += 1


@kernel
def _compare_pairs(
    distances: Array,
    pairs: Array,
    weights: Array,
    labels: Array,
    within_total: float,
    between_total: float,
) -> tuple[float, float, float, float, float]:
    """Compare each within-cluster pair with each between-cluster pair, in order of distance.

    Return the weight of the comparisons in which the former is nearer, farther and tied; then the
    minimum and maximum sum of distances over any pairs of total weight `within_total`.
    """
    concordant = discordant = tied = min_sum = max_sum = 0.0
    within_below = between_below = 0.0
    # The weights of the pairs at the current distance. At distance 0 they include the diagonal.
    within = (weights**2).sum() / 2
    between = distance = 0.0
    for pair in range(len(distances) + 1):
        if pair == len(distances) or distances[pair] != distance:
            concordant += between * within_below
            discordant += within * between_below
            tied += within * between
            below, current = within_below + between_below, within + between
            min_sum += distance * min(max(within_total - below, 0.0), current)
            max_sum += distance * min(max(below + current - between_total, 0.0), current)
            within_below += within
            between_below += between
            within = between = 0.0
        if pair < len(distances):
            i, j = pairs[pair, 0], pairs[pair, 1]
            weight = weights[i] * weights[j]
            within_part = weight if labels[i] == labels[j] else 0.0
            within += within_part
            between += weight - within_part
            distance = distances[pair]
    return concordant, discordant, tied, min_sum, max_sum
