"""The base class of the distances that compare rows position by position, with padding."""

from abc import abstractmethod

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray, compute_item_positions
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.base import CenterKind, Distance, check_block
from seqcluster.distances.kernels.lockstep import (
    LANES,
    compute_lockstep_costs,
    compute_pair_cost,
    find_nearest_lockstep,
    pack_lanes,
    pad_rows,
)
from seqcluster.distances.kernels.mode import find_modal_tokens
from seqcluster.distances.kernels.nearest import Nearest


class Lockstep(Distance):
    """The cost is the sum of squared differences; for tokens, the sum of the mismatch costs."""

    tolerance = 1e-9

    @abstractmethod
    def _get_pad_and_mismatch(self, tokens: Tokens) -> tuple[float, float | None]:
        """Return the padding value, and the cost of a mismatch or None for numbers."""

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        m, n = len(a), len(b)
        return 1.2e-11 * (m * b.values.size + n * a.values.size + 6 * m * n) + 1e-9 * n

    def _compute_pair_cost(self, values: Array, split: int, tokens: Tokens) -> float | None:
        return compute_pair_cost(values, split, *self._get_pad_and_mismatch(tokens))

    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        return self.from_costs(self.costs(a, b))

    def costs(self, a: RaggedArray, b: RaggedArray) -> Array:
        out = np.empty((len(a), (len(b) + LANES - 1) // LANES * LANES))
        compute_lockstep_costs(*self._prepare_operands(a, b), out)
        return out[:, : len(b)]

    def nearest(self, centers: RaggedArray, rows: RaggedArray) -> Nearest:
        labels, costs = np.empty(len(rows), np.int64), np.empty((2, len(rows) + LANES))
        find_nearest_lockstep(*self._prepare_operands(centers, rows), labels, costs[0], costs[1])
        return Nearest(labels, costs[0, : len(rows)], costs[1, : len(rows)])

    def _prepare_operands(self, a: RaggedArray, b: RaggedArray) -> tuple:
        """Pad `a`, and pack `b` into lanes. The packing is cached for later sets of centers."""
        check_block(self, a, b)
        pad, mismatch = self._get_pad_and_mismatch(b.tokens)
        items, starts = b.get_cached(("lanes", pad), lambda: pack_lanes(b, pad))
        return pad_rows(a, pad), items, starts, pad, mismatch

    def get_center_kind(self, rows: RaggedArray) -> CenterKind:
        return "mode"

    def center(self, members: RaggedArray, start: Array) -> Array:
        """Return the modal token at each position, up to the length with the minimum cost."""
        positions = compute_item_positions(members.offsets)
        weights = members.weights.repeat(members.lengths)
        tokens, modal_weights = find_modal_tokens(
            positions, members.values, weights, members.max_length, len(members.tokens or ())
        )
        padding_weights = np.bincount(members.lengths, members.weights).cumsum()[:-1]
        return tokens[: np.argmax(np.r_[0, np.cumsum(modal_weights - padding_weights)])]
