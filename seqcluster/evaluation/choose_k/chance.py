"""Whether rows without valleys have any structure: do clusters explain more than by chance?

The same short sweep runs on some of the rows and on rows like them that have no groups, as in the
gap statistic of Tibshirani, Walther and Hastie (2001).
"""

from collections.abc import Callable
from dataclasses import fields, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from seqcluster.clustering.problem import Problem
from seqcluster.clustering.sample import Sample
from seqcluster.clustering.sweep import sweep_by_splitting
from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray, compute_item_positions
from seqcluster.distances.base import Distance
from seqcluster.distances.damerau import DamerauLevenshtein
from seqcluster.distances.dtw import DTW
from seqcluster.distances.embedding import embed_rows
from seqcluster.distances.features import to_point_rows
from seqcluster.distances.matrix import compute_square_matrix
from seqcluster.distances.rescaled import Resampled

_ROWS = 150
# Fewer rows are compared with up to this many references, since each then tells less.
_MOST_REFERENCES = 6
_LARGEST_K, _TRIES = 5, 3
# Rows without groups seldom beat their reference by more than these factors. Their own shuffled
# items mimic them most closely; features and Gaussian clouds leave more to chance.
_OVER_SHUFFLED, _OVER_OTHERS = 1.2, 1.25
# In fewer dimensions than this, even a uniform box divides better than a Gaussian cloud.
_FEWEST_DIMENSIONS = 4
_HANDFUL = 12
_WARPED_LENGTH = 24


class NullTestResult(NamedTuple):
    """Whether the cost falls clearly faster for the rows than for a reference, and its name."""

    beaten: bool
    reference: str


def run_null_test(sample: Sample, problem: Problem) -> NullTestResult | None:
    """None for points in few dimensions, which have no fair reference."""
    rng = np.random.default_rng(0)  # the answer is a property of the rows, not of a seed
    kept = np.sort(rng.permutation(len(sample.rows))[:_ROWS])
    rows = problem.distinct.take(sample.indices[kept], np.ones(len(kept)))
    distance = sample.distance
    if distance.black_box and rows.kind == "tokens":
        # A user's function is not asked about rows that were made up.
        return _against_shuffled(rows, DamerauLevenshtein(), _OVER_SHUFFLED, rng)
    if not distance.black_box and distance.get_center_kind(sample.rows) != "mean":
        return _against_shuffled(rows, distance, _OVER_SHUFFLED, rng)
    if rows.kind == "tokens" and problem.pipeline.distance.is_verified:
        return _against_shuffled(rows, _unfitted(problem.pipeline.distance), _OVER_OTHERS, rng)

    costs = sample.costs[kept][:, kept]
    products = _inner_products(costs)
    if not np.trace(products) ** 2 > _FEWEST_DIMENSIONS * np.sum(products**2):
        return None
    if not _beats(costs, lambda: _rotated(products, rng), _OVER_OTHERS, rng):
        return NullTestResult(False, "a single Gaussian cloud of the same spread")
    if rows.kind == "series" and rows.channel_count == 1:
        # One shape at many speeds is no Gaussian cloud, and yet has no groups.
        short = to_point_rows(Resampled(_WARPED_LENGTH).vectors(rows))
        return _against_shuffled(short, DTW(), _OVER_OTHERS, rng)
    return NullTestResult(True, "")


def _unfitted(distance: Any) -> Distance:
    """Without what it has learned, so that shuffled rows get features that suit them as well."""
    return replace(distance, **{one.name: None for one in fields(distance) if not one.repr})


def _against_shuffled(
    rows: RaggedArray, distance: Distance, margin: float, rng: np.random.Generator
) -> NullTestResult:
    def costs_among(some: RaggedArray) -> Array:
        space = embed_rows(distance.fit(some), some)
        return compute_square_matrix(space.distance, space.rows, of_costs=True)

    beaten = _beats(costs_among(rows), lambda: costs_among(shuffled(rows, rng)), margin, rng)
    return NullTestResult(beaten, "the same rows shuffled position by position")


def _beats(
    costs: Array, reference: Callable[[], Array], margin: float, rng: np.random.Generator
) -> bool:
    count = min(_ROWS // len(costs), _MOST_REFERENCES)
    by_chance = np.mean([_fall(reference(), rng) for _ in range(count)])
    # A handful of rows falls into groups by luck.
    return bool(_fall(costs, rng) > margin ** max(_HANDFUL / len(costs), 1) * by_chance)


def shuffled(rows: RaggedArray, rng: np.random.Generator) -> RaggedArray:
    """The rows with their first items dealt out anew, their second, and so on.

    Lengths and what is usual at each position stay. What goes together does not.
    """
    places = compute_item_positions(rows.offsets)
    values = np.empty_like(rows.values)
    dealt = np.argsort(places + rng.random(len(places)))
    values[np.argsort(places, kind="stable")] = rows.values[dealt]
    return rows.replace_rows(values, rows.offsets)


def _inner_products(costs: Array) -> Array:
    """Those of centred points whose squared distances are the costs, on a scale of about 1."""
    means = costs.mean(axis=0)
    return (means + means[:, None] - means.mean() - costs) / (2 * means.mean() or 1)


def _rotated(products: Array, rng: np.random.Generator) -> Array:
    """The costs among random mixtures of the points, which keep their covariance."""
    rotation = np.linalg.qr(rng.normal(size=products.shape))[0]
    mixed = rotation @ products @ rotation.T
    norms = mixed.diagonal()
    return np.maximum(norms + norms[:, None] - (mixed + mixed.T), 0)


def _fall(costs: Array, rng: np.random.Generator) -> float:
    """The fall in the logarithm of the cost, summed over k. Each distinct row counts once."""
    sweep = sweep_by_splitting(np.ascontiguousarray(costs), np.ones(len(costs)), _TRIES, rng)
    curve = [partition.cost for partition in islice(sweep, min(_LARGEST_K, len(costs) // 2))]
    return sum(np.log(curve[0] / cost) for cost in curve[1:] if cost > 0)
