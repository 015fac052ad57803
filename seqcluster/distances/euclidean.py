"""The Euclidean distance with padding."""

from dataclasses import dataclass

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import validate_float
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.base import CenterKind
from seqcluster.distances.centers.mean import compute_cluster_means
from seqcluster.distances.kernels.mode import EMPTY
from seqcluster.distances.lockstep import Lockstep


@dataclass(frozen=True)
class Euclidean(Lockstep, verified=True):
    """The square root of the sum of squared differences. The center is the mean.

    For tokens, it is the square root of the number of differing positions, with padding as a
    separate symbol, and the center has the most frequent token at each position.

    Parameters
    ----------
    pad : float, default 0.0
        The value with which the shorter numeric row is padded.

    Examples
    --------
    >>> Euclidean()([1, 2, 2], [1, 2])
    2.0
    """

    pad: float = 0.0

    name = "euclidean"
    power = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "pad", validate_float("pad", self.pad))

    def _get_pad_and_mismatch(self, tokens: Tokens) -> tuple[float, float | None]:
        return (self.pad, None) if tokens is None else (float(EMPTY), 1.0)

    def get_center_kind(self, rows: RaggedArray) -> CenterKind:
        return "mean" if rows.tokens is None else "mode"

    def center(self, members: RaggedArray, start: Array) -> Array:
        if members.tokens is not None:
            return super().center(members, start)
        labels, starts = np.zeros(len(members), np.int64), members.stack_rows([start])
        return compute_cluster_means(members, labels, starts, np.ones(1, bool), self.pad)[0].values


euclidean_distance = Euclidean()
