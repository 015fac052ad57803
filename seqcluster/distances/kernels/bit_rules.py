"""The recurrences of `bit_parallel`: each updates one word of a column from the previous column.

The bit vectors follow Hyyrö's notation, with one bit for each cell of the column:

    match    the two items are equal (Eq)
    vp, vn   the vertical delta, from the cell above, is +1 or -1
    hp, hn   the horizontal delta, from the previous column, is +1 or -1
    d0       the diagonal delta is 0
"""

from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline
from seqcluster.compute.vector import Vector, in_registers, load, popcount, splat, store
from seqcluster.distances.kernels.lanes import dispatch_on_rule

WORD_BITS = 32


class Word(NamedTuple):
    """One 32-item word of the patterns in the lanes."""

    matches: Array  # the match mask of each token
    valid_bits: Vector  # the bits that are not padding
    carries: Array  # per step, masks of the previous word; their top bits are the carries
    is_first: bool
    is_only: bool  # the patterns fit in one word, so no carries are stored


class BitRule:
    """A bit-parallel recurrence. Like a `lanes.Rule`, it is a `NamedTuple` with these members."""

    far: Any
    """Its dtype is the dtype of the words."""

    carries: int
    """The number of carry masks that each step passes to the next word."""

    has_lookahead: bool
    """Whether each match mask is followed by a copy that is shifted right by one item."""

    cell_seconds: float
    """Approximate time to compute one cell of the table."""

    def add_word(self, x: Array, word: Word) -> Vector:
        """Return the contribution of this word to the distance from `x`."""


add_word = dispatch_on_rule(BitRule.add_word)


@inline
def _add_carry(word: Word, slot: int, value: Vector) -> Vector:
    """Return `value` plus the previous word's carry in `slot`."""
    if word.is_first:
        return value
    return value + (load(word.carries, slot) >> splat(WORD_BITS - 1, value))


@inline
def _store_carry(word: Word, slot: int, mask: Vector) -> None:
    """Store `mask`, whose top bit is the carry into the next word."""
    if not word.is_only:
        store(word.carries, slot, mask)


@inline
def _shift_with_carry(word: Word, slot: int, mask: Vector) -> Vector:
    """Return the multiword `mask << 1`."""
    shifted = _add_carry(word, slot, mask + mask)
    _store_carry(word, slot, mask)
    return shifted


@inline
def _add_with_carry(word: Word, slot: int, mask: Vector, subset: Vector) -> Vector:
    """Return the multiword sum of `mask` and a `subset` of its bits."""
    total = _add_carry(word, slot, mask) + subset
    _store_carry(word, slot, subset | (mask & ~total))
    return total


@inline
def _advance_column(
    word: Word, slot: int, match: Vector, swaps: Vector, vp: Vector, vn: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Apply Myers's step, and return the new `vp`, `vn`, `d0` and `~hp`.

    `swaps` marks the cells in which a transposition makes the diagonal delta 0.
    """
    # A cell in `vp` is in `hn` if it matches or if the cell above is in `hn`. That is the carry
    # recurrence of an addition, so the carry bits equal `hn << 1`.
    total = _add_with_carry(word, slot, vp, vp & match)
    hn_shifted = total ^ (vp & ~match)
    known_d0 = match | vn | swaps
    d0 = known_d0 | hn_shifted
    not_hp = (d0 | vp) & ~vn
    not_hp_shifted = _shift_with_carry(word, slot + 1, not_hp)
    return hn_shifted | (not_hp_shifted & ~known_d0), known_d0 & ~not_hp_shifted, d0, not_hp


@in_registers(4)
class _Levenshtein(NamedTuple):
    far: Any = np.uint32(0)
    carries: int = 2
    has_lookahead: bool = False
    cell_seconds: float = 6e-12

    def add_word(self, x: Array, word: Word) -> Vector:
        vn = no_swaps = splat(0, self)
        vp = ~vn
        for i in range(len(x)):
            match = load(word.matches, x[i])
            vp, vn, _, _ = _advance_column(word, 2 * i, match, no_swaps, vp, vn)
        return popcount(vp & word.valid_bits) - popcount(vn & word.valid_bits)


class _RestrictedDamerau(NamedTuple):
    """Optimal string alignment: a swap sets `d0` if the diagonal predecessor is not in `d0`."""

    far: Any = np.uint32(0)
    carries: int = 3
    has_lookahead: bool = False
    cell_seconds: float = 8e-12

    def add_word(self, x: Array, word: Word) -> Vector:
        vn = previous_match = splat(0, self)
        vp = d0 = ~vn
        for i in range(len(x)):
            match = load(word.matches, x[i])
            swaps = _shift_with_carry(word, 3 * i + 2, match & ~d0) & previous_match
            vp, vn, d0, _ = _advance_column(word, 3 * i, match, swaps, vp, vn)
            previous_match = match
        return popcount(vp & word.valid_bits) - popcount(vn & word.valid_bits)


class _Damerau(NamedTuple):
    """Unrestricted Damerau-Levenshtein distance.

    A transposition across other items is optimal only if they all lie in one sequence (Zhao and
    Sahni, 2019). It starts as in the restricted distance, and sets `d0` only if the delta is +1 at
    every skipped item. Across items of `y`, that is a run of `vp`, along which an addition
    propagates the start bit. Across items of `x`, it remains `pending` while its cell is in `hp`.
    """

    far: Any = np.uint32(0)
    carries: int = 4
    has_lookahead: bool = True
    cell_seconds: float = 1.3e-11

    def add_word(self, x: Array, word: Word) -> Vector:
        vn = previous_match = pending = splat(0, self)
        vp = d0 = ~vn
        for i in range(len(x)):
            match = load(word.matches, x[i])
            starts = match & ~d0
            over_y = _add_with_carry(word, 4 * i + 2, vp | starts, starts) & ~vp & previous_match
            over_x = _shift_with_carry(word, 4 * i + 3, pending & match)
            swaps = over_y | over_x
            vp, vn, d0, not_hp = _advance_column(word, 4 * i, match, swaps, vp, vn)
            pending = (pending & ~not_hp) | (load(word.matches, x[i] + 1) & ~d0)
            previous_match = match
        return popcount(vp & word.valid_bits) - popcount(vn & word.valid_bits)


@in_registers(4)
class _Indel(NamedTuple):
    """Indel distance: each item outside the longest common subsequence costs 1."""

    far: Any = np.uint32(0)
    carries: int = 1
    has_lookahead: bool = False
    cell_seconds: float = 3e-12

    def add_word(self, x: Array, word: Word) -> Vector:
        unmatched = ~splat(0, self)
        for i in range(len(x)):
            match = unmatched & load(word.matches, x[i])
            unmatched = _add_with_carry(word, i, unmatched, match) | (unmatched ^ match)
        unmatched_count = popcount(unmatched & word.valid_bits)
        return unmatched_count + unmatched_count - popcount(word.valid_bits)


LEVENSHTEIN: Any = _Levenshtein()
RESTRICTED_DAMERAU: Any = _RestrictedDamerau()
DAMERAU: Any = _Damerau()
INDEL: Any = _Indel()
