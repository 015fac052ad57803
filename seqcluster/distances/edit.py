"""The base class of the edit distances."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.vector import (
    Vector,
    add_saturating,
    in_registers,
    least,
    select_if_equal,
    splat,
)
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.centers.median_string import refine_median_string
from seqcluster.distances.elastic import Elastic, should_vectorize_pairs
from seqcluster.distances.kernels.bit_parallel import count_edits
from seqcluster.distances.kernels.bit_rules import BitRule
from seqcluster.distances.kernels.lanes import Cell, get_narrowest_far


@in_registers(4)
class EditRule(NamedTuple):
    """Insertions, deletions and substitutions, each at a constant cost."""

    far: Any
    substitution: Any
    indel: Any

    def edge(self, count: int) -> Any:
        return min(count * self.indel, self.far)

    def moves(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        substitution, indel = splat(self.substitution, cell.x), splat(self.indel, cell.x)
        diagonal = select_if_equal(
            cell.x, cell.y, cell.diagonal, add_saturating(cell.diagonal, substitution)
        )
        return diagonal, add_saturating(cell.up, indel), add_saturating(cell.left, indel)

    def cost(self, cell: Cell) -> Vector:
        """The minimum of `moves`, with one addition fewer."""
        local = select_if_equal(cell.x, cell.y, splat(0, cell.x), splat(self.substitution, cell.x))
        by_indel = add_saturating(least(cell.up, cell.left), splat(self.indel, cell.x))
        return least(add_saturating(cell.diagonal, local), by_indel)


def make_integer_rule(tokens: Tokens, longest: int, substitution: int, indel: int = 1) -> EditRule:
    """Return an `EditRule` with integer costs, in the narrowest lanes that cannot overflow."""
    max_value = max(max(substitution, indel) * max(longest, 1), len(tokens or ()))
    return EditRule(get_narrowest_far(max_value), substitution, indel)


class EditDistance(Elastic):
    """The minimum cost of the edits that turn one row into another. Every value is a label."""

    reads = "tokens"
    allows_empty = True
    cell_seconds = 2e-11

    normalized: bool = False

    def __post_init__(self) -> None:
        if self.normalized not in (True, False):
            raise ValueError(f"normalized must be True or False; got {self.normalized!r}.")

    def __repr__(self) -> str:
        names = [field.name for field in dataclasses.fields(self) if field.repr]  # type: ignore[arg-type]
        names = [name for name in names if name != "normalized" or self.normalized]
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

    def get_max_costs(self, tokens: Tokens) -> tuple[float, float]:
        """Return the maximum substitution cost, and the cost of an insertion or a deletion."""
        return 1.0, 1.0

    def compute_mean_substitution(self, tokens: Tokens) -> float:
        """Return the mean cost of a substitution."""
        return self.get_max_costs(tokens)[0]

    def get_bit_rule(self) -> BitRule | None:
        """Return the bit-parallel recurrence that equals `rule`, if there is one."""
        return None

    def _select_bit_rule(self) -> BitRule | None:
        # A user's subclass may override `rule`, and the bit-parallel kernel assumes symmetry.
        return self.get_bit_rule() if self.is_verified else None

    @property
    def is_bit_parallel(self) -> bool:  # type: ignore[override]
        return self._select_bit_rule() is not None

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        rule = self._select_bit_rule()
        factor = 1 if rule is None else rule.cell_seconds / self.cell_seconds
        return factor * super().estimate_seconds(a, b)

    def get_integer_bound(self, max_length: int) -> int | None:
        return 2 * max_length if self.is_bit_parallel and not self.normalized else None

    def _fill_costs(self, a: RaggedArray, b: RaggedArray, out: Array) -> None:
        rule = self._select_bit_rule()
        # A bit-parallel lane computes many cells per step, so it is faster from three rows on.
        if rule is None or (len(b) < 3 and should_vectorize_pairs(a, b)):
            super()._fill_costs(a, b, out)
        else:
            count_edits(rule, a, b, out)
        if self.normalized:
            out /= self._compute_divisor(a.lengths[:, None], b.lengths, b.tokens)

    def _compute_pair_cost(self, values: Array, split: int, tokens: Tokens) -> float | None:
        cost = super()._compute_pair_cost(values, split, tokens)
        if cost is None or not self.normalized:
            return cost
        return float(cost / self._compute_divisor(split, len(values) - split, tokens))

    def _compute_divisor(self, a_lengths: Any, b_lengths: Any, tokens: Tokens) -> Array:
        """Return the maximum distance between rows of these lengths, or 1 if that is 0."""
        substitution, indel = self.get_max_costs(tokens)
        paired_cost = np.minimum(a_lengths, b_lengths) * min(substitution, 2 * indel)
        max_distance = paired_cost + np.abs(a_lengths - b_lengths) * indel
        return np.where(max_distance > 0, max_distance, 1)

    def center(self, members: RaggedArray, start: Array) -> Array:
        """Edit `start` toward the median string."""
        _, indel = self.get_max_costs(members.tokens)
        substitution = 2 if self.compute_mean_substitution(members.tokens) > 1.5 * indel else 1
        return refine_median_string(self, members, start, substitution)
