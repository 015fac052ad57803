"""The base class of the distances that are defined by a dynamic program over two sequences."""

from abc import abstractmethod
from functools import partial
from itertools import pairwise, product
from typing import Any, ClassVar

import numpy as np

from seqcluster import limits
from seqcluster.common.types import Array
from seqcluster.compute.cache import make_type_unique
from seqcluster.compute.parallel import BLOCK_SECONDS, call_interruptibly, check_cancelled
from seqcluster.compute.vector import MAX_LANES
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.base import Distance, check_block
from seqcluster.distances.chunking import LONG_ROW_LENGTH, get_max_lanes
from seqcluster.distances.kernels.alignment import Moves, Paths, decode_paths, trace_alignments
from seqcluster.distances.kernels.lanes import STEP_SECONDS, sweep_block, sweep_pair

_CALL_OVERHEAD_STEPS = 5000  # the cost of calling a kernel from Python, in vector steps


class Elastic(Distance):
    """A subclass defines `rule`, and inherits the SIMD kernels for blocks, pairs and alignments."""

    elastic = True
    allows_empty = False
    cell_seconds: ClassVar[float] = 1e-10

    @abstractmethod
    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        """Return the recurrence for such rows, as `lanes.Rule` describes. It computes the cost."""

    def make_alignment_rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        """Return the recurrence whose optimal paths align rows with a center."""
        return self.rule(tokens, longest, channels)

    def _validate_rule(self, rule: Any, tokens: Tokens, max_length: int) -> Any:
        """Check that the lanes of a user's rule can hold such rows, and prepare it for numba."""
        if self.is_verified:
            return rule
        far = getattr(rule, "far", None)
        is_record = hasattr(rule, "_fields")
        if not is_record or not isinstance(far, np.generic) or far.dtype.name not in MAX_LANES:
            raise TypeError(
                "a rule must be a NamedTuple with a field `far`, whose type is one of numpy's "
                f"{', '.join(MAX_LANES)}; got {rule!r:.80}."
            )
        if far.dtype.kind == "u" and (tokens is None or max(max_length, len(tokens)) >= int(far)):
            raise ValueError(
                f"lanes of {far.dtype} cannot hold these rows. Give the rule a `far` of "
                "np.float64(np.inf), or a wider integer type for tokens."
            )
        return make_type_unique(rule)

    def _compute_pair_cost(self, values: Array, split: int, tokens: Tokens) -> float | None:
        if not 0 < split < len(values) <= limits.ROW_LENGTH:
            return None
        rule = self._validate_rule(self.rule(tokens, len(values), 1), tokens, len(values))
        if not hasattr(rule, "prepare_row"):
            return sweep_pair(rule, values, split)
        offsets, out = np.array([0, split, len(values)]), np.empty((1, 1))
        sweep_block(rule, values, offsets[:2], values, offsets[1:], len(values), 1, False, out)
        return out.item()

    def check(self, rows: RaggedArray) -> None:
        if rows.max_length > limits.ROW_LENGTH:
            raise ValueError(
                f"row {rows.lengths.argmax()} has {rows.max_length:,} items, and the limit for "
                f"{type(self).__name__} is {limits.ROW_LENGTH:,}. Shorten it, or raise "
                "seqcluster.limits.ROW_LENGTH."
            )
        super().check(rows)

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        return self.cell_seconds * (a.values.size + 2 * len(a)) * (len(b.values) + 2 * len(b))

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        return self.from_costs(self.costs(a, b))

    def costs(self, a: RaggedArray, b: RaggedArray) -> Array:
        check_block(self, a, b)
        if 1.5 * _count_vector_steps(b, a) < _count_vector_steps(a, b):
            return self.costs(b, a).T
        out = np.empty((len(a), len(b)))
        seconds = max(self.estimate_seconds(a, b), STEP_SECONDS * len(a.values) * b.max_length / 4)
        if seconds < BLOCK_SECONDS:
            self._fill_costs(a, b, out)
            return out
        count = min(len(a), int(seconds / BLOCK_SECONDS) + 1)
        for start, end in pairwise(len(a) * block // count for block in range(count + 1)):
            check_cancelled()
            fill_block = partial(self._fill_costs, a.slice_rows(start, end), b, out[start:end])
            call_interruptibly(fill_block, seconds / count)
        return out

    def _fill_costs(self, a: RaggedArray, b: RaggedArray, out: Array) -> None:
        """Write the costs to `out`. Only a verified distance is assumed to be a dissimilarity."""
        max_length = max(a.max_length, b.max_length)
        rule = self.rule(b.tokens, max_length, b.channel_count)
        rule = self._validate_rule(rule, b.tokens, max_length)
        if should_vectorize_pairs(a, b) and not hasattr(rule, "prepare_row"):
            for i, j in product(range(len(a)), range(len(b))):
                check_cancelled()
                x, y = a.get_row(i), b.get_row(j)
                if self.is_verified and np.array_equal(x, y):  # such as a singleton's center
                    out[i, j] = 0
                else:
                    out[i, j] = sweep_pair(rule, np.concatenate((x, y), axis=None), len(x))
        else:
            operands = (a.values.reshape(-1), a.offsets, b.values.reshape(-1), b.offsets)
            is_symmetric = a is b and self.is_verified
            sweep_block(rule, *operands, max_length, b.channel_count, is_symmetric, out)

    def trace_moves(self, center: Array, members: RaggedArray) -> Moves:
        """Return the moves of the optimal path between `center` and each member."""
        tokens, max_length = members.tokens, max(len(center), members.max_length)
        rule = self.make_alignment_rule(tokens, max_length, members.channel_count)
        return trace_alignments(self._validate_rule(rule, tokens, max_length), center, members)

    def align_members(self, center: Array, members: RaggedArray) -> Paths:
        """Return the optimal paths, with the positions at every step."""
        return decode_paths(self.trace_moves(center, members), len(center), members)


def should_vectorize_pairs(a: RaggedArray, b: RaggedArray) -> bool:
    """Return True if SIMD within one pair is estimated to be faster than one pair per lane."""
    steps = len(a.values) * len(b.values) / get_max_lanes(b)
    steps += _CALL_OVERHEAD_STEPS * len(a) * len(b)
    return len(b.values) > LONG_ROW_LENGTH * len(b) or 1.5 * steps < _count_vector_steps(a, b)


def _count_vector_steps(a: RaggedArray, b: RaggedArray) -> int:
    """Return an upper bound on the steps with `b` in the lanes, padded to its longest row."""
    return len(a.values) * b.max_length * -(-len(b) // get_max_lanes(b))
