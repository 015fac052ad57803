"""Special token types, state labels, and the sort order of states."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from seqcluster.common.errors import InputError
from seqcluster.common.types import Array

type Tokens = tuple[Any, ...] | None
"""The token of each code; None for numeric rows."""

MISSING_STATE = "(missing)"
"""The token of a missing value that keeps its position."""


class Code(int):
    """An integer that is a categorical label, never a quantity.

    Rows of codes cluster exactly as their tokens do. A trailing `int` 0 is padding.
    """

    __slots__ = ()


class RowIndices(tuple[int, ...]):
    """The vocabulary of rows that are only indices into a precomputed matrix."""

    __slots__ = ()


class CombinedToken(str):
    """A multichannel token such as `married+employed`, with each channel's state in `parts`."""

    parts: tuple[Any, ...]

    def __new__(cls, parts: Iterable[Any]) -> Self:
        parts = tuple(parts)
        token = super().__new__(cls, "+".join(map(str, parts)))
        token.parts = parts
        return token

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.parts,)


def get_token_parts(token: Any) -> tuple[Any, ...]:
    """Return the state of each channel. A single-channel token is its own only part."""
    return token.parts if isinstance(token, CombinedToken) else (token,)


def format_token(token: Any) -> str:
    """Return the token as it appears in a file, so that 7, 7.0 and "7" compare equal."""
    return str(int(token) if isinstance(token, float) and token.is_integer() else token)


def find_item_separator(cells: Collection[str], separators: Iterable[str]) -> str | None:
    """Return a separator that splits `cells` into items that recur at several positions.

    The parts of names, dates and codes keep their positions. Of several separators, the one with
    the smallest vocabulary is chosen: one inside the items would join parts of adjacent items.
    """
    vocabulary_sizes = {}
    for separator in filter("".join(cells).__contains__, separators):
        rows = [[item.strip() for item in cell.split(separator)] for cell in cells]
        positions = defaultdict(set)
        for row in rows:
            for position, item in enumerate(row):
                positions[item].add(position)
        recurring = sum(len(positions[item]) > 1 for row in rows for item in row if item)
        if 2 * recurring >= sum(map(len, rows)):
            vocabulary_sizes[separator] = sum(map(len, positions))
    return min(vocabulary_sizes, key=vocabulary_sizes.__getitem__, default=None)


def get_natural_sort_key(token: Any) -> tuple[Any, ...]:
    """Sort numbers first, then text with `s2` before `s10`, then the missing state."""
    if isinstance(token, Real):
        return (0, token)
    if isinstance(token, str) and token == MISSING_STATE:
        return (2,)
    # Splitting on a capture group puts text at the even indices and digits at the odd ones.
    parts: list[Any] = re.split(r"([0-9]{1,18})", str(token).casefold())
    parts[1::2] = map(int, parts[1::2])
    return (1, parts)


def sort_states(tokens: Sequence[Any], order: Sequence[Any]) -> list[Any]:
    """Return the states of `order`, then the other tokens in natural order.

    For multichannel tokens, `order` lists single-channel states and sorts their combinations.
    """
    ranks = {state: rank for rank, state in enumerate(order)}

    def get_key(token: Any) -> list[Any]:
        parts = get_token_parts(token)
        return [(ranks.get(part, len(ranks)), get_natural_sort_key(part)) for part in parts]

    if any(isinstance(token, CombinedToken) for token in tokens):
        return sorted(tokens, key=get_key)
    return [*ranks, *sorted((t for t in tokens if t not in ranks), key=get_natural_sort_key)]


def relabel_token(token: Any, labels: Mapping[str, Any]) -> Any:
    """Replace the state of each channel by its label. `labels` is keyed by `format_token`."""
    if isinstance(token, CombinedToken):
        return CombinedToken(relabel_token(part, labels) for part in token.parts)
    return labels.get(format_token(token), token)


def merge_tokens(codes: Array, tokens: Iterable[Any]) -> tuple[Array, tuple[Any, ...]]:
    """Return `codes` renumbered so that equal `tokens` share one, and the distinct tokens."""
    code_of: dict[Any, int] = {}
    new_codes = [code_of.setdefault(token, len(code_of)) for token in tokens]
    return np.array(new_codes, np.int32)[codes], tuple(code_of)


def apply_states(
    codes: Array, tokens: Sequence[Any], states: Iterable[Any] | Mapping[Any, Any]
) -> tuple[Array, tuple[Any, ...], tuple[Any, ...], tuple[tuple[Any, Any], ...]]:
    """Return the new codes, the new tokens, their order, and the (value, label) pairs."""
    if isinstance(states, str):
        raise TypeError("states must be a list of states, or a mapping from value to label.")
    pairs = tuple(states.items() if isinstance(states, Mapping) else ((s, s) for s in states))
    labels = {MISSING_STATE: MISSING_STATE} | {format_token(value): label for value, label in pairs}
    observed = dict.fromkeys(part for token in tokens for part in get_token_parts(token))
    if unknown := [state for state in observed if format_token(state) not in labels]:
        raise InputError(
            f"the rows hold {', '.join(map(repr, unknown[:5]))}, which the states do not list.",
            "list every state",
        )
    codes, tokens = merge_tokens(codes, (relabel_token(token, labels) for token in tokens))
    order = tuple(dict.fromkeys(label for _, label in pairs))
    return codes, tokens, order, pairs if isinstance(states, Mapping) else ()
