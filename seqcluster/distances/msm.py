"""The move-split-merge (MSM) distance, and its barycenter."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import validate_float
from seqcluster.compute.jit import inline
from seqcluster.compute.vector import Vector, add_product, least, magnitude, splat
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.centers.barycenter import average_alignments, compute_alignment_sums
from seqcluster.distances.chunking import compute_total_costs
from seqcluster.distances.elastic import Elastic
from seqcluster.distances.kernels.lanes import Cell, Notes


@dataclass(frozen=True)
class MSM(Elastic, verified=True):
    """Move-split-merge, a metric for numeric series.

    Moving an item costs the change in its value. Splitting an item in two, or merging two equal
    ones, costs `cost`. The center is a barycenter along the optimal paths.

    Parameters
    ----------
    cost : float, default 1.0
        The cost of one split or merge, in the units of the values.

    Examples
    --------
    >>> MSM(cost=0.5)([1, 2], [1, 2, 2, 3])
    2.0
    """

    cost: float = 1.0

    name = "msm"
    references = (
        "A. Stefan, V. Athitsos and G. Das (2013). The move-split-merge metric for time series. "
        "IEEE Transactions on Knowledge and Data Engineering 25, 1425-1438.",
    )
    reads = "numbers"
    tolerance = 1e-3
    cell_seconds = 2e-10

    def __post_init__(self) -> None:
        object.__setattr__(self, "cost", validate_float("cost", self.cost, minimum=0))

    def check(self, rows: RaggedArray) -> None:
        super().check(rows)
        if rows.channel_count > 1:
            raise ValueError("MSM compares series of one channel. Use DTW() for several.")

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        return MoveSplitMergeRule(np.float64(np.inf), self.cost)

    def center(self, members: RaggedArray, start: Array) -> Array:
        # The mean minimizes squared differences, not these costs, so it may be worse than `start`.
        sums = compute_alignment_sums(self, self.trace_moves, members, start)
        average = average_alignments(start, sums)
        (total_cost,) = compute_total_costs(self, members.stack_rows([average]), members)
        return average if total_cost < sums.cost else start


@inline
def _add_half_difference(total: Vector, a: Vector, b: Vector) -> Vector:
    return add_product(total, splat(0.5, total), magnitude(a - b))


@inline
def _compute_moves(penalty: float, cell: Cell) -> tuple[Vector, Vector, Vector]:
    """Return the cost of arriving by each move, minus `|x - y| / 2`."""
    merge = _add_half_difference(splat(penalty, cell.x), cell.x, cell.previous_x)
    split = _add_half_difference(splat(penalty, cell.x), cell.y, cell.previous_y)
    moved = _add_half_difference(cell.diagonal, cell.x, cell.y)
    return moved, cell.from_up[0] + merge, cell.from_left[0] + split


@inline
def _compute_best_move(penalty: float, cell: Cell) -> Vector:
    moved, merged, split = _compute_moves(penalty, cell)
    return least(least(moved, merged), split)


class MoveSplitMergeRule(NamedTuple):
    """A merge costs `penalty` plus the distance from `x` to the interval [`previous_x`, `y`].

    That distance is `(|x - previous_x| + |x - y| - |previous_x - y|) / 2`, whose last term belongs
    to the cell above. So each cell passes on its cost minus `|x - y| / 2`, and no comparison is
    needed. A split is the same with the two rows exchanged.
    """

    far: Any
    penalty: float

    def moves(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        return _compute_moves(self.penalty, cell)

    def cost(self, cell: Cell) -> Vector:
        return _add_half_difference(_compute_best_move(self.penalty, cell), cell.x, cell.y)

    def notes(self, cell: Cell) -> tuple[Notes, Notes]:
        best = _compute_best_move(self.penalty, cell)
        return (best, cell.from_up[1]), (best, cell.from_left[1])
