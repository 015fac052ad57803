"""Bit-parallel unit-cost edit distances, with 32 cells of the DP table in each SIMD lane.

Adjacent cells differ by -1, 0 or +1, so a column is encoded as bit vectors, and one addition
propagates a match along it (Myers, 1999; Hyyrö, 2003 and 2004). Each lane holds a pattern `y`, with
one bit per item, and each step consumes one item of the text `x` to compute the next column. Longer
patterns take one pass per 32-bit word, with carries passed from each word to the next.

Passes are restricted to a diagonal band (Ukkonen, 1985). A path pays one edit for each diagonal
that it moves out and one to return, so the banded distance bounds the required width. If the band
was too narrow, the row is recomputed, and the wider band is retained for later rows.
"""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.vector import allocate_vectors, get_lane_count, load, splat, store
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.kernels.bit_rules import WORD_BITS, BitRule, Word, add_word
from seqcluster.distances.kernels.lanes import BAND_ROWS, find_length_range, mirror_lower_triangle

_INITIAL_MARGIN = 16
_MAX_MATCH_VECTORS = 2**16  # above this, match masks are rebuilt for each word instead of cached


def count_edits(
    rule: BitRule, a: RaggedArray, b: RaggedArray, out: Array, margin: int | None = None
) -> None:
    """Write the distance from each row of `a` to each row of `b` to `out`.

    With `margin`, the band is fixed and the results are upper bounds. The band includes at least
    `margin` diagonals on each side, in addition to the length difference.
    """
    token_slots = np.zeros(len(b.tokens or ()), np.uint32)
    a_slots = np.empty(len(a.values), np.uint32)
    size = _assign_slots(a.values, 2 if rule.has_lookahead else 1, token_slots, a_slots)
    max_words = (b.max_length + WORD_BITS - 1) // WORD_BITS
    cache_matches = size * max_words <= _MAX_MATCH_VECTORS
    texts = (a_slots, a.offsets, a.max_length)
    patterns = (b.values, b.offsets, max_words)
    band = (_INITIAL_MARGIN, True) if margin is None else (margin, False)
    _sweep_words(rule, *texts, *patterns, token_slots, size, cache_matches, *band, a is b, out)


@kernel
def _assign_slots(values: Array, step: int, token_slots: Array, out: Array) -> int:
    """Assign each token in `values` a slot in the match table, and return the slot count.

    Other tokens share slot 0, which is never read, so the table does not grow with the vocabulary.
    """
    size = step
    for i in range(len(values)):
        token = np.uint32(values[i])
        if token_slots[token] == 0:
            token_slots[token] = size
            size += step
        out[i] = token_slots[token]
    return size


@inline
def _build_masks(
    rule: BitRule, values: Array, offsets: Array, start: int, token_slots: Array, matches: Array
) -> None:
    """Fill the match table (Myers's Peq) for the word that begins at item `start` of each row."""
    lanes = get_lane_count(rule)
    size = len(matches) // lanes
    for slot in range(size):
        store(matches, slot, splat(0, rule))
    for lane in range(len(offsets) - 1):
        word_start = offsets[lane] + start
        for j in range(min(offsets[lane + 1] - word_start, WORD_BITS)):
            slot = token_slots[np.uint32(values[np.uint64(word_start + j)])]
            matches[np.uint64(slot * lanes + lane)] |= 1 << j
    if rule.has_lookahead:
        for slot in range(0, size, 2):
            store(matches, slot + 1, load(matches, slot) >> splat(1, rule))
        for lane in range(len(offsets) - 1):
            next_item = offsets[lane] + start + WORD_BITS
            if next_item < offsets[lane + 1]:
                matches[(token_slots[values[next_item]] + 1) * lanes + lane] |= 1 << (WORD_BITS - 1)


@inline
def _compute_margin(scores: Array, length: int, offsets: Array) -> int:
    """Return the band margin that contains every path with a cost of at most `scores`."""
    max_excess = 0
    for lane in range(len(offsets) - 1):
        excess = np.int64(scores[lane]) - abs(offsets[lane + 1] - offsets[lane] - length)
        max_excess = max(max_excess, excess)
    return max_excess // 2 + 2  # a transposition reads the cells adjacent to the path


@kernel
def _sweep_words(
    rule: BitRule,
    a_slots: Array,
    a_offsets: Array,
    a_max_length: int,
    b_values: Array,
    b_offsets: Array,
    max_words: int,
    token_slots: Array,
    size: int,
    cache_matches: bool,
    margin: int,
    is_exact: bool,
    is_square: bool,
    out: Array,
) -> None:
    lanes = get_lane_count(rule)
    matches = allocate_vectors(size * max_words if cache_matches else size, rule)
    carries = allocate_vectors(rule.carries * a_max_length, rule)
    valid_bits = allocate_vectors(max_words, rule)
    scores = allocate_vectors(1, rule)
    for first in range(0, len(b_offsets) - 1, lanes):
        offsets = b_offsets[first : first + lanes + 1]
        for lane in range(len(offsets) - 1):
            length = offsets[lane + 1] - offsets[lane]
            for word in range(max_words):
                bit_count = min(max(length - word * WORD_BITS, 0), WORD_BITS)
                valid_bits[word * lanes + lane] = (1 << bit_count) - 1
        min_length, max_length = find_length_range(b_offsets, first, lanes)
        word_count = (max_length + WORD_BITS - 1) // WORD_BITS
        if not is_exact:
            group = first - first % BAND_ROWS
            min_length, max_length = find_length_range(b_offsets, group, BAND_ROWS)

        has_masks = False
        row = first if is_square else 0
        while row < len(a_offsets) - 1:
            x = a_slots[a_offsets[row] : a_offsets[row + 1]]
            band_before = max(max_length - len(x), 0) + margin
            band_after = max(len(x) - min_length, 0) + margin
            score = splat(len(x), rule)
            end = 0
            for word in range(word_count):
                table_start = word * size * lanes if cache_matches else 0
                table = matches[table_start : table_start + size * lanes]
                if not has_masks:
                    _build_masks(rule, b_values, offsets, word * WORD_BITS, token_slots, table)

                # Beyond the previous word's band, assume horizontal deltas of +1 (zero carries).
                start = min(max(word * WORD_BITS - band_before, 0), end)
                previous_end, end = end, min((word + 1) * WORD_BITS + band_after, len(x))
                if word > 0:
                    for slot in range(previous_end * rule.carries, end * rule.carries):
                        store(carries, slot, splat(0, rule))
                steps = x[start:end]
                fields = (table, load(valid_bits, word), carries[start * rule.carries * lanes :])

                # Constant flags let the compiler specialize each call and remove its branches.
                if word_count == 1:
                    delta = add_word(rule, steps, Word(*fields, True, True))
                elif word == 0:
                    delta = add_word(rule, steps, Word(*fields, True, False))
                else:
                    delta = add_word(rule, steps, Word(*fields, False, False))
                score = score + delta
            store(scores, 0, score)
            has_masks = cache_matches
            if is_exact and word_count > 1:
                required = _compute_margin(scores, len(x), offsets)
                if required > margin:
                    margin = required + 1
                    continue
            results = out[row, first : first + lanes]
            for lane in range(len(results)):
                results[lane] = np.int32(scores[lane])
            row += 1
    if is_square:
        mirror_lower_triangle(out)
