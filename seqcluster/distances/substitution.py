"""Substitution costs: a constant, a table, or costs that are fitted to transition rates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from seqcluster import limits
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import MAX_MAGNITUDE, validate_choice, validate_float
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.transitions import (
    compute_transition_rates,
    count_token_channels,
    get_channel_states,
    split_channels,
)
from seqcluster.data.vocabulary import MISSING_STATE, CombinedToken, Tokens, get_token_parts
from seqcluster.distances.base import Distance, validate_rows
from seqcluster.distances.learning import (
    validate_fitted_array,
    validate_fitted_tokens,
    validate_fitted_tuple,
)

TRANSITIONS = "transitions"
_MAX_TRANSITION_COST = 2.0  # of two states that never follow each other

type FittedCosts = tuple[tuple[tuple[Any, ...], Array], ...]
"""For each channel, its states and a stack of cost tables: one table, or one for each position."""


class CostTable(NamedTuple):
    """A table of substitution costs, as tuples so that it can be compared and saved."""

    tokens: tuple[Any, ...]
    table: tuple[tuple[float, ...], ...]

    def __repr__(self) -> str:
        return f"<costs for {len(self.tokens)} tokens>"


class ChannelCosts(NamedTuple):
    """For each channel, a constant cost or the two fields of a `CostTable`."""

    channels: tuple[Any, ...]

    def __repr__(self) -> str:
        return f"<costs for {len(self.channels)} channels>"


@dataclass(eq=False)
class SubstitutionCosts:
    """Builds the cost tables for any vocabulary, from a validated `substitution` and `learned`.

    The costs of channels are summed. An unseen state costs `unseen_cost`, and a missing state that
    a table does not list costs the table's maximum. All costs are then clipped at `limit`. If
    `limit` is None, each given table is clipped at its `compute_max_state_cost`.
    """

    substitution: Any
    learned: FittedCosts = ()
    unseen_cost: float = _MAX_TRANSITION_COST
    limit: float | None = math.inf
    _cached: tuple[Tokens, Array, float] | None = field(default=None, init=False, repr=False)

    def get_tables(self, tokens: Tokens) -> Array:
        """Return a stack of tables in the order of `tokens`. The last index is for padding."""
        return self._get_entry(tokens)[1]

    def get_max_cost(self, tokens: Tokens) -> float:
        """Return the maximum substitution cost, which does not depend on which tokens occur."""
        return self._get_entry(tokens)[2]

    def _get_entry(self, tokens: Tokens) -> tuple[Tokens, Array, float]:
        entry = self._cached  # read once, since another thread may replace it
        if entry is None or entry[0] is not tokens:
            channels = [self._build_tables(*channel) for channel in self._match_channels(tokens)]
            stacks, max_costs = zip(*channels, strict=True)
            tables, max_cost = sum(stacks[1:], stacks[0]), sum(max_costs)
            if self.limit is not None and self.limit < max_cost:
                tables, max_cost = np.minimum(tables, self.limit), self.limit
            entry = self._cached = (tokens, tables, max_cost)
        return entry

    def _match_channels(self, tokens: Tokens) -> list[tuple[Any, Sequence[Any]]]:
        """Return the costs and the states of each channel."""
        substitution = self.substitution
        if isinstance(substitution, CostTable):
            combined = {token for token in tokens or () if isinstance(token, CombinedToken)}
            if not combined.isdisjoint(substitution.tokens):
                return [(substitution, tokens or ())]
        states = get_channel_states(tokens)
        if substitution == TRANSITIONS:
            costs: Sequence[Any] = self.learned or [self.unseen_cost] * len(states)
        elif isinstance(substitution, ChannelCosts):
            costs = substitution.channels
        else:
            costs = [substitution] * len(states)
        if len(costs) != len(states):
            raise ValueError(
                f"there are substitution costs for {len(costs)} channels, and the rows have "
                f"{len(states)}. Write each step as a list with a state for each channel."
            )
        return list(zip(costs, states, strict=True))

    def _build_tables(self, costs: Any, states: Sequence[Any]) -> tuple[Array, float]:
        """Return the tables of one channel in the order of `states`, and their maximum cost."""
        is_constant = isinstance(costs, float)
        listed, tables = ((), np.zeros((1, 0, 0))) if is_constant else costs
        # A file may hold codes as text and a table may hold them as numbers, or the reverse.
        index_of = {str(state): index for index, state in enumerate(listed)}
        index_of.update((state, index) for index, state in enumerate(listed))
        indices = [index_of.get(state, index_of.get(str(state), -1)) for state in states]
        if is_constant or self.substitution == TRANSITIONS:
            max_cost = costs if is_constant else self.unseen_cost
        else:
            _check_states_listed(states, indices)
            tables = np.array(tables).reshape(1, len(listed), len(listed))
            if self.limit is None and any(map(_has_missing_state, listed)):
                tables = np.minimum(tables, compute_max_state_cost(tables[0], listed))
            max_cost = float(tables.max(initial=0))

        size = len(tables) * (len(states) + 1) ** 2
        limits.check_memory("The table of costs", 24 * size, "MATRIX_BYTES", "Use fewer states")
        tables = np.pad(tables, ((0, 0), (0, 1), (0, 1)), constant_values=max_cost)
        tables = tables.take([*indices, -1], axis=1).take([*indices, -1], axis=2)
        code_of: dict[Any, int] = {}
        codes = np.array([*(code_of.setdefault(state, len(code_of)) for state in states), -1])
        tables[:, codes[:, None] == codes] = 0
        return tables, max_cost


class SubstitutionDistance(Distance):
    """The base class of the distances that have the attributes `substitution` and `learned`."""

    substitution: Any
    learned: FittedCosts

    reads = "tokens"

    def __post_init__(self) -> None:
        object.__setattr__(self, "substitution", _validate_substitution(self.substitution))
        object.__setattr__(self, "learned", _validate_fitted_costs(self.learned))

    def fit(self, rows: Data) -> Distance:
        if self.learned:
            return self
        parameters = self._fit_parameters(validate_rows(self, rows))
        return replace(self, **parameters) if parameters["learned"] else self  # type: ignore[type-var]

    def _fit_parameters(self, rows: RaggedArray) -> dict[str, Any]:
        return {"learned": fit_substitution_costs(self.substitution, rows)}

    def check(self, rows: RaggedArray) -> None:
        super().check(rows)
        if not self._has_constant_cost:
            self._costs.get_tables(rows.tokens)

    @property
    def _has_constant_cost(self) -> bool:
        return isinstance(self.substitution, float) and not self.learned

    @cached_property
    def _costs(self) -> SubstitutionCosts:
        return SubstitutionCosts(self.substitution, self.learned)


def compute_symmetric_rates(channel: RaggedArray, by_position: bool = False) -> Array:
    """Return `p(a to b) + p(b to a)`, or 0 for the missing state, which resembles no other."""
    rates = compute_transition_rates(channel, by_position)
    rates = rates + rates.swapaxes(1, 2)
    is_missing = np.array([state == MISSING_STATE for state in channel.tokens or ()], bool)
    rates[:, is_missing] = 0
    rates[:, :, is_missing] = 0
    return rates


def fit_substitution_costs(substitution: Any, rows: RaggedArray) -> FittedCosts:
    """Return `learned` for `SubstitutionCosts`. It is empty for given costs on one channel."""
    if substitution == TRANSITIONS:
        return tuple(
            (channel.tokens or (), _MAX_TRANSITION_COST - compute_symmetric_rates(channel))
            for channel in split_channels(rows)
        )
    # Empty tables record that there are several channels, so that a constant cost is summed too.
    channel_count = count_token_channels(rows.tokens)
    return (((), np.zeros((1, 0, 0))),) * channel_count if channel_count > 1 else ()


def compute_max_state_cost(table: Array, states: Sequence[Any]) -> float:
    """Return the maximum cost among `states` other than the missing state; infinity if it is 0."""
    indices = [index for index, state in enumerate(states) if not _has_missing_state(state)]
    return float(table[np.ix_(indices, indices)].max(initial=0)) or math.inf


def _has_missing_state(token: Any) -> bool:
    return MISSING_STATE in get_token_parts(token)


def _check_states_listed(states: Sequence[Any], indices: list[int]) -> None:
    unlisted = (state for state, index in zip(states, indices, strict=True) if index < 0)
    if names := list(dict.fromkeys(repr(state) for state in unlisted if state != MISSING_STATE)):
        raise ValueError(
            f"substitution has no costs for {', '.join(names[:5])}"
            f"{' and others' if len(names) > 5 else ''}. Give every token in the data its costs."
        )


def _validate_fitted_costs(learned: Any) -> FittedCosts:
    channels: list[tuple[tuple[Any, ...], Array]] = []
    for index, channel in enumerate(validate_fitted_tuple("learned", learned)):
        name = f"learned[{index}]"
        states, tables = validate_fitted_tuple(name, channel, 2)
        states = validate_fitted_tokens(name, states)
        shape = (len(channels[0][1]) if channels else None, len(states), len(states))
        tables = validate_fitted_array(name, tables, np.float64, shape, below=MAX_MAGNITUDE)
        if not len(tables) or (tables < 0).any() or (tables != tables.swapaxes(1, 2)).any():
            raise ValueError(f"fitted parameter {name} must be symmetric, non-negative tables.")
        channels.append((states, tables))
    return tuple(channels)


def _validate_substitution(substitution: Any) -> float | str | CostTable | ChannelCosts:
    """Validate `substitution` in the form that a user passes, or in its stored form."""
    if isinstance(substitution, str):
        return validate_choice("substitution", substitution, [TRANSITIONS])
    if isinstance(substitution, tuple) and len(substitution) == 1:  # a stored `ChannelCosts`
        substitution = list(substitution[0])
    if isinstance(substitution, list):
        channels = map(_validate_costs, substitution)
        return ChannelCosts(tuple(c if isinstance(c, float) else tuple(c) for c in channels))
    return _validate_costs(substitution)


def _validate_costs(substitution: Any) -> float | CostTable:
    """Return a constant, or a complete, symmetric, non-negative table with a zero diagonal."""
    if hasattr(substitution, "columns"):
        tokens, table = _parse_cost_frame(substitution)
    elif isinstance(substitution, Mapping):
        tokens, table = _parse_cost_mapping(substitution)
    elif isinstance(substitution, tuple) and len(substitution) == 2:  # a stored `CostTable`
        tokens = list(validate_fitted_tokens("substitution.tokens", substitution[0]))
        shape = (len(tokens), len(tokens))
        table = validate_fitted_array("substitution.table", substitution[1], np.float64, shape)
    elif isinstance(substitution, Real):
        return validate_float("substitution", substitution, minimum=0)
    else:
        raise TypeError(
            "substitution must be a number, a DataFrame labeled by token, a mapping from pairs "
            f"of tokens, or a list of these by channel; got {type(substitution).__name__}."
        )
    for is_invalid, message in (
        (np.isnan(table), "is missing. Give every pair of tokens a cost"),
        ((table < 0) | (table >= MAX_MAGNITUDE), "is {:g}. Costs must be finite and not negative"),
        (np.diag(np.diag(table) != 0), "is {:g}. Keeping a token must cost 0"),
        (~np.isclose(table, table.T, 1e-9, 0), "is {:g}, but {:g} back. Costs must be symmetric"),
    ):
        if is_invalid.any():
            i, j = np.argwhere(is_invalid)[0]
            raise ValueError(
                f"the substitution cost from {tokens[i]!r} to {tokens[j]!r} "
                f"{message.format(table[i, j], table[j, i])}."
            )
    return CostTable(tuple(tokens), tuple(map(tuple, np.minimum(table, table.T).tolist())))


def _parse_cost_frame(frame: pd.DataFrame) -> tuple[list[Any], Array]:
    # Labels are matched as text, because a CSV file gives a numeric index and text column names.
    tokens, column_of = frame.index.tolist(), {str(c): i for i, c in enumerate(frame.columns)}
    if len(set(tokens)) != len(tokens) or len(column_of) != len(frame.columns):
        raise ValueError("substitution names a token twice. Give each one row and one column.")
    if unpaired := column_of.keys() ^ set(map(str, tokens)):
        raise ValueError(f"substitution needs both a row and a column for {min(unpaired)!r}.")
    return tokens, frame.to_numpy(np.float64)[:, [column_of[str(token)] for token in tokens]]


def _parse_cost_mapping(costs: Mapping[Any, Any]) -> tuple[list[Any], Array]:
    for key in costs:
        if not isinstance(key, tuple) or len(key) != 2:
            raise ValueError(f"the keys of substitution must be pairs of tokens; got {key!r}.")
    tokens = list(dict.fromkeys(token for pair in costs for token in pair))
    table = [
        [costs.get((a, b), costs.get((b, a), 0 if a == b else np.nan)) for b in tokens]
        for a in tokens
    ]
    return tokens, np.array(table, np.float64).reshape(len(tokens), len(tokens))
