"""The Hamming distance, with optional substitution costs."""

from dataclasses import dataclass, field
from typing import Any

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.base import check_block
from seqcluster.distances.kernels.lockstep import compute_weighted_hamming, find_min_cost_row
from seqcluster.distances.kernels.mode import EMPTY
from seqcluster.distances.kernels.nearest import Nearest, find_two_nearest
from seqcluster.distances.lockstep import Lockstep
from seqcluster.distances.substitution import FittedCosts, SubstitutionDistance


class LockstepSubstitution(SubstitutionDistance, Lockstep):
    """The sum of substitution costs by position. Only a constant cost needs no cost tables."""

    def costs(self, a: RaggedArray, b: RaggedArray) -> Array:
        if self._has_constant_cost:
            return super().costs(a, b)
        check_block(self, a, b)
        return compute_weighted_hamming(self._costs.get_tables(b.tokens), a, b)

    def nearest(self, centers: RaggedArray, rows: RaggedArray) -> Nearest:
        if self._has_constant_cost:
            return super().nearest(centers, rows)
        return find_two_nearest(self.costs(centers, rows))

    def center(self, members: RaggedArray, start: Array) -> Array:
        if self._has_constant_cost:
            return super().center(members, start)
        return find_min_cost_row(self._costs.get_tables(members.tokens), members)

    def _compute_pair_cost(self, values: Array, split: int, tokens: Tokens) -> float | None:
        if self._has_constant_cost:
            return super()._compute_pair_cost(values, split, tokens)
        return None

    def _get_pad_and_mismatch(self, tokens: Tokens) -> tuple[float, float | None]:
        return float(EMPTY), self.substitution


@dataclass(frozen=True)
class Hamming(LockstepSubstitution, verified=True):
    """The sum of the substitution costs at the positions that differ. Every value is a label.

    A position past the end of a row has the maximum cost against any token. The costs of several
    channels are summed. The center has the token with the minimum total cost at each position.

    Parameters
    ----------
    substitution : float, str, DataFrame, mapping or list, default 1.0
        The cost of replacing one token by another, as for `OptimalMatching`.
    learned : tuple, optional
        The fitted costs, which `fit` sets.

    Examples
    --------
    >>> Hamming()("abcd", "axc")
    2.0
    >>> Hamming({("a", "b"): 0.5})("aab", "abb")
    0.5
    """

    substitution: Any = 1.0
    learned: FittedCosts = field(default=(), repr=False, compare=False)

    name = "hamming"
    references = (
        "R. W. Hamming (1950). Error detecting and error correcting codes. Bell System "
        "Technical Journal 29, 147-160.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.substitution == 0:
            raise ValueError("substitution must be more than 0, or every distance would be 0.")
