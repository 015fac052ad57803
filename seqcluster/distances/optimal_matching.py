"""Optimal matching: an edit distance with a substitution cost for each pair of tokens."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import validate_float
from seqcluster.compute.vector import (
    Vector,
    add_product,
    get_lane_count,
    in_registers,
    least,
    splat,
)
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.transitions import count_token_channels
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.edit import EditDistance, EditRule, make_integer_rule
from seqcluster.distances.kernels.bit_rules import INDEL, LEVENSHTEIN, BitRule
from seqcluster.distances.kernels.lanes import Block, Cell
from seqcluster.distances.substitution import (
    TRANSITIONS,
    FittedCosts,
    SubstitutionCosts,
    SubstitutionDistance,
    compute_max_state_cost,
)

_FAR = np.float64(np.inf)
_MAX_INTEGER_INDEL = 1000  # so that no cost overflows 32 bits
_PROFILE_VECTORS = 2**16


@dataclass(frozen=True, repr=False)
class OptimalMatching(SubstitutionDistance, EditDistance, verified=True):
    """The minimum cost of insertions, deletions and substitutions. The center is a median string.

    The costs of several channels are summed. If a table does not list the missing state, that
    state has the table's maximum cost.

    Parameters
    ----------
    substitution : float, str, DataFrame, mapping or list, default 2.0
        The cost of replacing one token by another.

        - A number: a constant cost.
        - ``"transitions"``: `transition_costs`, fitted to the rows.
        - A square DataFrame labeled by token.
        - A mapping from pairs of tokens, each pair given in one order or in both.
        - A list with a number, a DataFrame or a mapping for each channel.
    indel : float, default 1.0
        The cost of an insertion or a deletion, in each channel.
    normalized : bool, default False
        Whether to divide by the maximum distance between rows of those lengths, which gives 0 to
        1. It uses the largest substitution cost among the states of the table, or of the rows
        that ``"transitions"`` was fitted to. Missing and unseen states cost no more than that.
    learned : tuple, optional
        The fitted costs, which `fit` sets.
    max_substitution : float, optional
        That largest substitution cost, which `fit` sets for ``"transitions"``.

    Examples
    --------
    >>> OptimalMatching({("school", "college"): 0.5})(["school", "school"], ["college"])
    1.5
    """

    substitution: Any = 2.0
    indel: float = 1.0
    normalized: bool = False
    learned: FittedCosts = field(default=(), repr=False, compare=False)
    max_substitution: float | None = field(default=None, repr=False, compare=False)

    name = "optimal-matching"
    references = (
        "A. Abbott and J. Forrest (1986). Optimal matching methods for historical sequences. "
        "Journal of Interdisciplinary History 16, 471-494.",
        "G. Pollock (2007). Holistic trajectories: a study of combined employment, housing "
        "and family careers by using multiple-sequence analysis. Journal of the Royal "
        "Statistical Society A 170, 167-183.",
    )
    cell_seconds = 6e-11
    # A file without this parameter was normalized by the cost of missing and unseen states.
    stored_defaults = frozendict(max_substitution=math.inf)

    def __post_init__(self) -> None:
        EditDistance.__post_init__(self)
        SubstitutionDistance.__post_init__(self)
        object.__setattr__(self, "indel", validate_float("indel", self.indel, minimum=0))
        if self.max_substitution not in (None, math.inf):
            limit = validate_float("max_substitution", self.max_substitution, minimum=0)
            object.__setattr__(self, "max_substitution", limit)
        for name in ("indel", "max_substitution"):
            if getattr(self, name) == 0:
                raise ValueError(f"{name} must be more than 0; got 0.")

    def _fit_parameters(self, rows: RaggedArray) -> dict[str, Any]:
        parameters = super()._fit_parameters(rows)
        if self.normalized and self.substitution == TRANSITIONS and self.max_substitution is None:
            # A subset keeps the vocabulary of its source, so some tokens may not occur in it.
            codes = np.flatnonzero(np.bincount(rows.values, rows.weights.repeat(rows.lengths)))
            states = tuple((rows.tokens or ())[code] for code in codes)
            table = SubstitutionCosts(TRANSITIONS, parameters["learned"]).get_tables(rows.tokens)[0]
            max_cost = compute_max_state_cost(table[np.ix_(codes, codes)], states)
            parameters["max_substitution"] = max_cost
        return parameters

    @cached_property
    def _costs(self) -> SubstitutionCosts:
        limit = self.max_substitution if self.normalized else math.inf
        return SubstitutionCosts(self.substitution, self.learned, limit=limit)

    @cached_property
    def _integer_unit(self) -> float | None:
        """A common divisor of both constant costs, in which integer lanes can count."""
        if not self._has_constant_cost or self.indel >= _MAX_INTEGER_INDEL:
            return None
        cost = min(self.substitution, 2 * self.indel)
        return next((u for u in (1, 0.5, 0.25) if not cost % u and not self.indel % u), None)

    @property
    def _clips_result(self) -> bool:
        """A sum of costs may exceed the divisor by rounding. Older files keep their results."""
        return self.normalized and self.max_substitution != math.inf

    def _compute_pair_cost(self, values: Array, split: int, tokens: Tokens) -> float | None:
        if self.substitution == TRANSITIONS and not self.learned:
            return None
        if (cost := super()._compute_pair_cost(values, split, tokens)) is None:
            return None
        cost *= self._integer_unit or 1
        return min(cost, 1.0) if self._clips_result else cost

    def _fill_costs(self, a: RaggedArray, b: RaggedArray, out: Array) -> None:
        super()._fill_costs(a, b, out)
        if self._integer_unit not in (None, 1):
            out *= self._integer_unit
        if self._clips_result:
            np.minimum(out, 1, out=out)

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        if not self._has_constant_cost:
            indel = self.indel * count_token_channels(tokens)
            return CostTableRule(_FAR, self._costs.get_tables(tokens)[0], indel)
        if unit := self._integer_unit:
            substitution = int(min(self.substitution, 2 * self.indel) / unit)
            return make_integer_rule(tokens, longest, substitution, int(self.indel / unit))
        return EditRule(_FAR, self.substitution, self.indel)

    def get_bit_rule(self) -> BitRule | None:
        if self.indel != 1 or not self._has_constant_cost:
            return None
        return {1.0: LEVENSHTEIN, 2.0: INDEL}.get(min(self.substitution, 2.0))

    def get_max_costs(self, tokens: Tokens) -> tuple[float, float]:
        if self._has_constant_cost:
            return self.substitution, self.indel
        return self._costs.get_max_cost(tokens), self.indel * count_token_channels(tokens)

    def compute_mean_substitution(self, tokens: Tokens) -> float:
        if self._has_constant_cost:
            return self.substitution
        table = self._costs.get_tables(tokens)[0, :-1, :-1]
        return table.sum() / max(table.size - len(table), 1)


@in_registers(4)
class CostTableRule(NamedTuple):
    """Edits with a cost table. A lookup in each lane is slow, so a token's costs against the block
    (its query profile) are gathered at its first occurrence and cached in `Block.scratch`.

    The cached costs are halved, and a multiply-add doubles them. That is exact, and some
    processors execute it in parallel with the other additions of the recurrence.
    """

    far: Any
    table: Array
    indel: float

    def edge(self, count: int) -> float:
        return count * self.indel

    def scratch_rows(self, width: int) -> int:
        return max(min(len(self.table), _PROFILE_VECTORS // (width + 1)), 1)

    def prepare_row(self, x: Array, i: int, block: Block, width: int) -> tuple[int, int, int]:
        token, lanes = x[i], get_lane_count(block.items)
        row = token if token < len(block.tags) else token % len(block.tags)
        if block.tags[row] != token:
            block.tags[row] = token
            costs, profile = self.table[token], block.scratch[row * width * lanes :]
            items = block.items[lanes:]
            for index in range(width * lanes):
                profile[index] = costs[np.uint32(items[index])] / 2
        return 0, width, row * width

    def moves(self, cell: Cell) -> tuple[Vector, Vector, Vector]:
        indel = splat(self.indel, cell.x)
        return cell.diagonal + (cell.local + cell.local), cell.up + indel, cell.left + indel

    def cost(self, cell: Cell) -> Vector:
        substituted = add_product(cell.diagonal, cell.local, splat(2, cell.x))
        return least(substituted, least(cell.up, cell.left) + splat(self.indel, cell.x))
