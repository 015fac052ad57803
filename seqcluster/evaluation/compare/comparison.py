"""`compare`: the sensitivity of a clustering to the choice of distance."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.clustering.kmeans import k_means
from seqcluster.clustering.result import Clustering
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import resolve_seed, validate_integer, validate_optional_integer
from seqcluster.compute.parallel import open_execution_context, track_progress
from seqcluster.data.deduplication import deduplicate_rows, normalize_weights
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.distances.assignment import compute_cost_matrix
from seqcluster.distances.base import DistFun
from seqcluster.evaluation.cases import draw_cases, resolve_max_rows
from seqcluster.evaluation.choose_k.choice import choose_k
from seqcluster.evaluation.compare.candidates import (
    select_candidate_distances,
    validate_named_distances,
)
from seqcluster.evaluation.diagnostics import decompose_variance, diagnose_clusters
from seqcluster.evaluation.stability import RECOVERY_THRESHOLD, compute_jaccard_scores
from seqcluster.preprocessing.pipeline import fit_pipeline
lazy from seqcluster.reporting.html import render_result_html
lazy from seqcluster.reporting.text import format_result

_CHUNK_VALUES = 2**20
_TIE_TOLERANCE = 1e-9  # relative to the cost of the nearest center


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    data : Sequences
        All the rows.
    suggested : str
        The name of the distance to use: the first whose clusters are stable and do not mostly
        separate the rows by length or level, or else the one that best meets these conditions.
    clusterings : dict of Clustering
        The result under each distance, by name. It holds only the sample, if there is one.
    scores : dict of arrays
        The columns of `table`.
    rand_indices, labels, certainties : ndarray
        The values of `agreement`, `to_frame` and `certainty`.
    seed : int
        Pass it as ``seed=`` to reproduce this comparison.
    sample_size : int or None
        The number of sampled cases; None if all rows were clustered.

    Examples
    --------
    >>> rows = ["aaab", "aaaa", "abaa", "xyxy", "xyxx", "xyyy"] * 5
    >>> compare(rows, 2, ["hamming", "lcs"], seed=0).suggested
    'hamming'
    """

    data: Sequences
    suggested: str
    clusterings: dict[str, Clustering]
    scores: dict[str, Array]
    rand_indices: Array
    labels: Array
    certainties: Array
    seed: int
    sample_size: int | None

    @property
    def table(self) -> pd.DataFrame:
        """One row for each distance, with the columns that `compare` describes."""
        return pd.DataFrame(self.scores, pd.Index(list(self.clusterings), name="distance"))

    @property
    def agreement(self) -> pd.DataFrame:
        """The adjusted Rand index of each pair of distances: 1 for equal clusters, 0 by chance."""
        return pd.DataFrame(self.rand_indices, list(self.clusterings), list(self.clusterings))

    @property
    def certainty(self) -> pd.Series:
        """For each row, the fraction of the distances under which it stays in its cluster."""
        return pd.Series(self.certainties, self.data.index, name="certainty")

    def to_frame(self) -> pd.DataFrame:
        """Return each row's cluster under each distance, and its certainty, indexed by id."""
        frame = pd.DataFrame(self.labels.T, self.data.index, list(self.clusterings))
        return frame.assign(certainty=self.certainties)

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.clusterings)} distances, suggesting {self.suggested!r}>"

    def __str__(self) -> str:
        return format_result(self)

    def _repr_html_(self) -> str:
        return render_result_html(self)


def compare(
    data: Data,
    k: int | None = None,
    distances: Iterable[DistFun] | Mapping[Any, DistFun] | None = None,
    *,
    runs: int = 10,
    max_rows: int | None = None,
    weights: Any = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> Comparison:
    """Cluster the rows by k-means under several distances, and compare the results.

    Parameters
    ----------
    k : int, optional
        The number of clusters. By default `choose_k` finds one for each distance.
    distances : list or mapping, optional
        Distances, their names, functions or matrices, in order of preference; or a mapping from
        display names to these. A labeled matrix is aligned by id. By default, the distances that
        suit the rows, starting with the default distance.
    runs : int, default 10
        The number of bootstrap samples from which each stability is estimated.
    max_rows : int, optional
        With more distinct rows, a random sample of this many cases is clustered, and all rows are
        assigned to its centers. By default 3,000, or fewer for a slow distance.
    data, weights, seed, workers, executor, progress
        As for `k_means`.

    Returns
    -------
    Comparison
        With the ``.suggested`` distance, the ``.agreement`` of each pair, each row's
        ``.certainty``, and a ``.table`` with these columns. NaN is a value that does not apply.

        - `k`: the number of clusters.
        - `stability`: the clusters' mean `jaccard`, as in `stability`.
        - `length`, `level`: the between-cluster fraction of the variance of the rows' log
          lengths, and of their means.
        - `agreement`: the mean adjusted Rand index with the other distances.

        Certainty refers to a row's cluster under the suggested distance. Splitting or merging that
        cluster does not lower it, and a row that is tied between centers counts fractionally.

    References
    ----------
    L. Hubert and P. Arabie (1985). Comparing partitions. Journal of Classification 2, 193-218.

    Examples
    --------
    >>> rows = ["aaab", "aaaa", "abaa", "xyxy", "xyxx", "xyyy"] * 5
    >>> compare(rows, 2, ["hamming", "lcs"], seed=0).agreement
             hamming  lcs
    hamming      1.0  1.0
    lcs          1.0  1.0
    """
    k, runs = validate_optional_integer("k", k), validate_integer("runs", runs)
    seed = resolve_seed(seed)
    candidates = None if distances is None else validate_named_distances(distances)
    with open_execution_context("comparing", workers, executor, progress):
        # The first distance decides whether integers are token codes or numbers.
        rows, _ = fit_pipeline(
            data, next(iter(candidates.values())) if candidates else None, weights
        )
        if not len(rows):
            raise ValueError("there are no rows to cluster.")
        fits = {
            name: fit_pipeline(rows, dist_fun)
            for name, dist_fun in (candidates or select_candidate_distances(rows)).items()
        }
        max_rows = min(
            resolve_max_rows(max_rows, pipeline.distance, encoded)
            for encoded, pipeline in fits.values()
        )
        is_sampled = np.count_nonzero(deduplicate_rows(rows).rows.weights) > max_rows
        cases = draw_cases(rows, max_rows, np.random.default_rng(seed)) if is_sampled else None

        results, nearest_masks, stabilities = {}, [], []
        for name, (encoded, pipeline) in track_progress(fits.items(), "distances"):
            sample = encoded if cases is None else _select_cases(encoded, *cases)
            if k is None:
                result = choose_k(sample, pipeline.distance, seed=seed).best
            else:
                result = k_means(k, sample, pipeline.distance, seed=seed)
            results[name] = result
            nearest_masks.append(_mark_nearest_centers(result, encoded))
            is_split = len(result.centers) > 1
            stabilities.append(
                compute_jaccard_scores(result, runs, seed).mean() if is_split else np.nan
            )

    labels = np.array([is_nearest.argmax(axis=0) for is_nearest in nearest_masks])
    weights = normalize_weights(rows)
    rand = np.array([[_compute_adjusted_rand_index(a, b, weights) for b in labels] for a in labels])
    scores = {
        "k": np.array([len(result.centers) for result in results.values()]),
        "stability": np.array(stabilities),
        "length": _compute_explained_variance(np.log1p(rows.lengths), labels, weights),
        "level": _compute_explained_variance(_compute_levels(rows), labels, weights),
        "agreement": (rand.sum(axis=1) - 1) / (len(rand) - 1 or np.nan),
    }
    ranks = list(map(_rank_clustering, results.values(), np.nan_to_num(stabilities), strict=True))
    best_index = ranks.index(max(ranks))
    return Comparison(
        data=rows,
        suggested=list(results)[best_index],
        clusterings=results,
        scores=scores,
        rand_indices=rand,
        labels=labels,
        certainties=_compute_certainties(labels[best_index], nearest_masks, weights),
        seed=seed,
        sample_size=max_rows if is_sampled else None,
    )


def _select_cases(rows: Sequences, indices: Array, weights: Array) -> Sequences:
    # If all the sampled survey weights were integers, they would otherwise be taken for counts.
    return Sequences(rows[indices], weights=weights, survey_weights=rows.has_survey_weights)


def _compute_levels(rows: Sequences) -> Array:
    """Return each row's mean in each channel; 0 for tokens, which have no level."""
    if rows.tokens is not None or not rows.lengths.all():
        return np.zeros(len(rows))
    sums = np.add.reduceat(rows.values.reshape(-1, rows.channel_count), rows.offsets[:-1])
    levels = sums / rows.lengths[:, None]
    # The means of z-normalized rows differ only by rounding error.
    return levels if np.ptp(levels, axis=0).max() > 1e-3 * np.ptp(rows.values) else levels * 0


def _compute_explained_variance(values: Array, labelings: Array, weights: Array) -> Array:
    """Return the between-cluster fraction of the variance of `values`, for each labeling."""
    mask = weights > 0
    parts = [decompose_variance(values[mask], labels[mask], weights[mask]) for labels in labelings]
    return np.array([between / total if total > 0 else np.nan for between, total in parts])


def _rank_clustering(result: Clustering, stability: float) -> tuple[bool, bool, float]:
    """Return a sort key that prefers stable clusters, then those not driven by length or level."""
    # If the distance ignores length, a difference in length cannot have caused the clusters.
    is_unconfounded = diagnose_clusters(result) is None or "length" in result.distance.ignores
    is_stable = stability >= RECOVERY_THRESHOLD
    return is_stable, is_unconfounded and stability > 0, min(stability, RECOVERY_THRESHOLD)


def _compute_adjusted_rand_index(first: Array, second: Array, weights: Array) -> float:
    """Return 1 for equal partitions. The expected value for independent ones is 0."""
    table = _build_contingency_table(first, second, weights)
    if np.count_nonzero(table) == table.any(axis=0).sum() == table.any(axis=1).sum():
        return 1.0
    joint_pairs, first_pairs, second_pairs, all_pairs = (
        float((sizes * (sizes - 1)).sum() / 2)
        for sizes in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    expected = first_pairs * second_pairs / all_pairs
    return (joint_pairs - expected) / ((first_pairs + second_pairs) / 2 - expected)


def _compute_certainties(labels: Array, nearest_masks: list[Array], weights: Array) -> Array:
    """Return the mean fraction of each row's nearest centers that match its cluster in `labels`.

    Two clusters match if either has its largest overlap with the other, so splitting or merging
    a cluster lowers no certainty. Clusterings with one cluster are ignored.
    """
    fractions = []
    for is_nearest in nearest_masks:
        if len(is_nearest) > 1:
            table = _build_contingency_table(labels, is_nearest.argmax(axis=0), weights)
            is_match = (table == table.max(axis=1, keepdims=True)) | (table == table.max(axis=0))
            fractions.append((is_nearest & is_match[labels].T).sum(axis=0) / is_nearest.sum(axis=0))
    return np.mean(fractions, axis=0) if fractions else np.ones(len(labels))


def _mark_nearest_centers(result: Clustering, rows: RaggedArray) -> Array:
    """Return a mask, by cluster and row, of the nearest centers of encoded rows, including ties."""
    centers = result.center_vectors or result.centers
    step = _CHUNK_VALUES * len(rows) // (rows.values.size + len(rows)) + 1
    masks = []
    for start in range(0, len(rows), step):
        embedded, distance = result.pipeline.embed(rows.slice_rows(start, start + step))
        costs = compute_cost_matrix(distance, centers, embedded)
        masks.append(costs <= costs.min(axis=0) * (1 + _TIE_TOLERANCE))
    return np.concatenate(masks, axis=1)


def _build_contingency_table(first: Array, second: Array, weights: Array) -> Array:
    shape = (first.max() + 1, second.max() + 1)
    return np.bincount(first * shape[1] + second, weights, shape[0] * shape[1]).reshape(shape)
