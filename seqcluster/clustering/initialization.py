"""Initial centers, and the coreset on which centers are searched."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from seqcluster.clustering.solution import Solution
from seqcluster.common.types import Array
from seqcluster.compute.chunks import map_chunks
from seqcluster.compute.parallel import check_cancelled
from seqcluster.data.ragged import RaggedArray, compute_item_positions, compute_offsets
from seqcluster.data.sampling import sample_systematically
from seqcluster.distances.assignment import compute_cost_matrix, update_centers
from seqcluster.distances.base import Distance


def _draw_indices(weights: Array, count: int, rng: Generator) -> Array:
    """Draw `count` indices with replacement, with probabilities proportional to `weights`."""
    cumulative = weights.cumsum()
    return cumulative[:-1].searchsorted(rng.random(count) * cumulative[-1], side="right")


def add_greedy_centers(solution: Solution, count: int, rng: Generator) -> Solution:
    """Add up to `count` centers by greedy k-means++: each is the best of several D² draws."""
    rows, distance, costs = solution.rows, solution.distance, solution.costs
    draw_count = 2 + int(math.log(solution.k + count))
    selected: list[int] = []
    exponent = 2 if distance.power == 1 else 1  # converts costs to squared distances
    while len(selected) < count and costs.any():
        check_cancelled()
        drawn = _draw_indices(rows.weights * costs**exponent, draw_count, rng)
        candidates = np.array(list(dict.fromkeys(drawn.tolist())))  # outliers are drawn repeatedly
        table = np.minimum(compute_cost_matrix(distance, rows.take(candidates), rows), costs)
        best = np.einsum("ij,j", table, rows.weights).argmin()
        costs = table[best]
        selected.append(candidates[best])
    return solution.add_centers(np.array(selected)) if selected else solution


def initialize_plus_plus(k: int, rows: RaggedArray, distance: Distance, rng: Generator) -> Solution:
    first = Solution.from_centers(rows.take(_draw_indices(rows.weights, 1, rng)), rows, distance)
    return add_greedy_centers(first, k - 1, rng)


def initialize_forgy(k: int, rows: RaggedArray, distance: Distance, rng: Generator) -> Solution:
    """Start from distinct rows, drawn at random."""
    probabilities = rows.weights / rows.weights.sum()
    indices = rng.choice(len(rows), min(k, len(rows)), replace=False, p=probabilities)
    return Solution.from_centers(rows.take(indices), rows, distance).relocate_empty_clusters(k)


def initialize_partition(k: int, rows: RaggedArray, distance: Distance, rng: Generator) -> Solution:
    """Start from the centers of a random partition."""
    count, order = min(k, len(rows)), rng.permutation(len(rows))
    labels, starts = np.argsort(order) % count, rows.take(order[:count])
    centers, _ = update_centers(distance, rows, labels, starts, np.ones(count, bool))
    return Solution.from_centers(centers, rows, distance).relocate_empty_clusters(k)


def initialize_random(k: int, rows: RaggedArray, distance: Distance, rng: Generator) -> Solution:
    """Start from synthetic rows: random tokens, or numbers uniform in each position's range."""
    offsets = compute_offsets(rows.lengths[_draw_indices(rows.weights, k, rng)])
    if rows.tokens is not None:
        values = rng.integers(len(rows.tokens) or 1, size=offsets[-1], dtype=np.int32)
    else:
        low = np.full((rows.max_length, *rows.values.shape[1:]), np.inf)
        high = -low
        row_positions, center_positions = map(compute_item_positions, (rows.offsets, offsets))
        np.minimum.at(low, row_positions, rows.values)
        np.maximum.at(high, row_positions, rows.values)
        values = rng.uniform(low[center_positions], high[center_positions])
    return Solution.from_centers(rows.replace_rows(values, offsets), rows, distance)


INITIALIZERS: dict[str, Callable[[int, RaggedArray, Distance, Generator], Solution]] = {
    "k-means++": initialize_plus_plus,
    "forgy": initialize_forgy,
    "random-assignment": initialize_partition,
    "random": initialize_random,
}


def sample_coreset(
    k: int, rows: RaggedArray, distance: Distance, rng: Generator, size: int
) -> RaggedArray:
    """Return about `size` weighted rows that preserve the cost of `k` centers; all up to 2 * size.

    A uniform sample would miss a small, distant cluster. Sensitivity sampling favors the rows that
    are far from approximate centers, or in a small cluster.
    """
    if len(rows) <= 2 * size:
        return rows
    uniform_sample = sample_systematically(rows, size, offset=rng.random())
    centers = initialize_plus_plus(k, uniform_sample, distance, rng).centers
    solution = Solution.from_centers(centers, rows, distance)
    uniform_term = 1 / solution.sizes.sum()

    def compute_importance(labels: Array, costs: Array, weights: Array) -> Array:
        cluster_term = 1 / (solution.k * solution.sizes[labels])
        return (uniform_term + cluster_term + costs / (solution.cost or 1)) * weights

    importance = map_chunks(compute_importance, solution.labels, solution.costs, rows.weights)
    return sample_systematically(rows, size, importance, rng.random())
