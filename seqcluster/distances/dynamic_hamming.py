"""The dynamic Hamming distance, whose substitution costs depend on the position."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.transitions import split_channels
from seqcluster.distances.hamming import LockstepSubstitution
from seqcluster.distances.substitution import (
    TRANSITIONS,
    FittedCosts,
    SubstitutionCosts,
    compute_symmetric_rates,
)

_MAX_COST = 4.0


@dataclass(frozen=True)
class DynamicHamming(LockstepSubstitution, verified=True):
    """The Hamming distance with costs that are low at the times when transitions are frequent.

    At position `t`, states `a` and `b` cost 4 minus the weighted transition rates from `a` to `b`
    and from `b` to `a`, in the step into `t` and in the step out of it. The first and last
    positions count their one step twice. The missing state, an unseen state and a position past
    the end of a row cost 4. The costs of several channels are summed. The center has the token
    with the minimum total cost at each position.

    Parameters
    ----------
    learned : tuple, optional
        The fitted costs, which `fit` sets. Every function that takes a distance calls `fit`.

    Examples
    --------
    >>> from seqcluster import pairwise
    >>> pairwise(["aab", "abb", "bbb"], DynamicHamming())[0]
    array([0. , 2.5, 5.5])
    """

    learned: FittedCosts = field(default=(), repr=False, compare=False)

    name = "dynamic-hamming"
    references = (
        "L. Lesnard (2010). Setting cost in optimal matching to uncover contemporaneous "
        "socio-temporal patterns. Sociological Methods and Research 38, 389-419.",
    )
    substitution = TRANSITIONS

    def _fit_parameters(self, rows: RaggedArray) -> dict[str, Any]:
        return {"learned": tuple(map(_fit_costs_by_position, split_channels(rows)))}

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        return 3e-11 * (len(a) * len(b.values) + len(b) * len(a.values)) + 2e-9 * len(b.values)

    @cached_property
    def _costs(self) -> SubstitutionCosts:
        return SubstitutionCosts(TRANSITIONS, self.learned, _MAX_COST)


def _fit_costs_by_position(channel: RaggedArray) -> tuple[tuple[Any, ...], Array]:
    """Return the states, and a table for each position plus one for all later positions."""
    rates = compute_symmetric_rates(channel, by_position=True)
    zeros = np.zeros_like(rates[:1])
    incoming = np.concatenate([rates[:1], rates, zeros])
    outgoing = np.concatenate([rates, rates[-1:], zeros])
    return channel.tokens or (), _MAX_COST - incoming - outgoing
