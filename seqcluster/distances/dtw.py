"""Dynamic time warping (DTW), and its barycenter."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import validate_integer
from seqcluster.compute.jit import inline
from seqcluster.compute.vector import (
    Vector,
    add_product,
    add_saturating,
    get_lane_count,
    greatest,
    in_registers,
    least,
    load,
    select_if_equal,
    select_if_less,
    splat,
    store,
)
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sampling import sample_systematically
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.base import Distance
from seqcluster.distances.centers.barycenter import (
    average_alignments,
    compute_alignment_sums,
    resample_barycenter,
)
from seqcluster.distances.chunking import select_best_center
from seqcluster.distances.elastic import Elastic
from seqcluster.distances.kernels.lanes import Block, Cell, get_narrowest_far
from seqcluster.distances.kernels.mode import find_modal_tokens

_MIN_FLOAT32_CELLS = 10**6  # against one center; less work does not repay compiling a kernel
_WINDOWED_UPDATES = 2  # per k-means iteration; they are cheap, and each gains little
_MAX_VOTING_ROWS = 4096  # that propose a center of tokens, which is then evaluated on all members


@dataclass(frozen=True)
class DTW(Elastic, verified=True):
    """Dynamic time warping: the square root of the sum of squared differences on the best path.

    For tokens, a mismatch costs 1. The center is the DTW barycenter; for tokens, a majority vote
    along the warping paths.

    Parameters
    ----------
    window : int, optional
        A Sakoe-Chiba radius: the maximum difference in position between two matched items. It is
        widened on one side by the difference in length, so that a path always exists. By default
        there is no limit.

    Examples
    --------
    >>> DTW()([0, 3, 0, 0], [0, 0, 3, 0]), round(DTW(window=0)([0, 3, 0, 0], [0, 0, 3, 0]), 4)
    (0.0, 4.2426)
    """

    window: int | None = None

    name = "dtw"
    references = (
        "H. Sakoe and S. Chiba (1978). Dynamic programming algorithm optimization for spoken word "
        "recognition. IEEE Transactions on Acoustics, Speech, and Signal Processing 26, 43-49.",
        "F. Petitjean, A. Ketterlin and P. Gançarski (2011). A global averaging method for dynamic "
        "time warping, with applications to clustering. Pattern Recognition 44, 678-693.",
    )
    power = 2
    tolerance = 3e-3

    def __post_init__(self) -> None:
        if self.window is not None:
            object.__setattr__(self, "window", validate_integer("window", self.window, minimum=0))

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        window = longest if self.window is None else min(self.window, longest)
        if channels > 1:
            return ChannelWarpingRule(_WARPING_RULE.far, window)
        if window < longest:
            return WindowedWarpingRule(_WARPING_RULE.far, window, tokens is not None)
        if tokens is None:
            return _WARPING_RULE
        return TokenWarpingRule(get_narrowest_far(max(longest, len(tokens))))

    def center(self, members: RaggedArray, start: Array) -> Array:
        # With the paths held fixed, each update is optimal, so the cost never increases.
        if members.tokens is None and self.window is None:
            sums = compute_alignment_sums(self, self.trace_moves, members, start, resample=True)
            return resample_barycenter(start, sums, int(members.lengths.min()), members.max_length)
        if members.tokens is None:  # resampling could move the paths out of the band
            for _ in range(_WINDOWED_UPDATES):
                sums = compute_alignment_sums(self, self.trace_moves, members, start)
                start = average_alignments(start, sums)
            return start
        sample = sample_systematically(members, _MAX_VOTING_ROWS)
        paths = self.align_members(start, sample)
        votes = (paths.position, sample.values[paths.item], sample.weights[paths.member])
        modes, _ = find_modal_tokens(*votes, len(start), len(members.tokens))
        return modes if sample is members else select_best_center(self, [start, modes], members)


def get_search_distance(distance: Distance, rows: RaggedArray) -> Distance:
    """Return a faster approximation for comparing restarts, or else `distance` itself."""
    if distance != DTW() or rows.tokens is not None or rows.channel_count > 1:
        return distance
    if rows.values.size * rows.max_length < _MIN_FLOAT32_CELLS:
        return distance
    # float32 has seven significant digits, and its squares overflow near 1e38.
    mean_step = np.abs(np.diff(rows.values, axis=0)).mean()
    max_value = np.abs(rows.values).max()
    fits_float32 = 1e-10 < max_value < min(1e4 * mean_step, 1e10)
    return _SinglePrecisionDTW() if fits_float32 else distance


@dataclass(frozen=True)
class _SinglePrecisionDTW(DTW, verified=True):
    """Computes costs in twice as many lanes. Centers are still computed in float64."""

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        return WarpingRule(np.float32(np.inf))

    def make_alignment_rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        return _WARPING_RULE


@in_registers(4)
class WarpingRule(NamedTuple):
    """A cell adds its squared difference to the minimum of its neighbors."""

    far: Any

    def cost(self, cell: Cell) -> Vector:
        difference = cell.x - cell.y
        return add_product(least(least(cell.diagonal, cell.up), cell.left), difference, difference)


_WARPING_RULE = WarpingRule(np.float64(np.inf))


class TokenWarpingRule(NamedTuple):
    """A cell adds 1 to the minimum of its neighbors, unless its tokens match."""

    far: Any

    def cost(self, cell: Cell) -> Vector:
        best = least(least(cell.diagonal, cell.up), cell.left)
        return select_if_equal(cell.x, cell.y, best, add_saturating(best, splat(1, best)))


@inline
def _compute_band_extent(window: int, length: int, block: Block, width: int) -> tuple[int, int]:
    """Return the maximum extent of any lane's band below and above the diagonal."""
    min_length = width
    for lane in range(get_lane_count(block.lengths)):
        min_length = min(min_length, int(block.lengths[lane]))
    below = min(window + max(length - min_length, 0), length - 1)
    above = min(window + max(width - length, 0), width - 1)
    return below, above


@inline
def _mask_band(window: int, length: int, i: int, block: Block, width: int) -> tuple[int, int, int]:
    """Return the column range of row `i`, and the offset of its band mask in `block.scratch`.

    The mask is 0 inside each lane's band, which is widened by that lane's difference in length,
    and infinity outside. Each row uses a shifted view of one mask, which is written for row 0.
    """
    if i == 0:
        block.tags[0], block.tags[1] = _compute_band_extent(window, length, block, width)
        zero = splat(0, block.costs)
        far = splat(np.inf, block.costs)
        excess = load(block.lengths, 0) - splat(length, far)
        first = least(excess, zero) - splat(window, far)
        last = greatest(excess, zero) + splat(window, far)
        for index in range(block.tags[0] + block.tags[1] + 1):
            shift = splat(index - block.tags[0], far)
            mask = select_if_less(shift, first, far, select_if_less(last, shift, far, zero))
            store(block.scratch, index, mask)
    below, above = block.tags[0], block.tags[1]
    return max(i - below, 0), min(i + above + 1, width), below - i


@inline
def _compute_band_width(window: int, length: int, block: Block, width: int) -> int:
    below, above = _compute_band_extent(window, length, block, width)
    return min(below + above + 1, width)


@in_registers(4)
class WindowedWarpingRule(NamedTuple):
    """`WarpingRule` or `TokenWarpingRule` within a band around the diagonal."""

    far: Any
    window: int
    has_tokens: bool

    def scratch_rows(self, width: int) -> int:
        return 2

    def prepare_row(self, x: Array, i: int, block: Block, width: int) -> tuple[int, int, int]:
        return _mask_band(self.window, len(x), i, block, width)

    def band_width(self, length: int, block: Block, width: int) -> int:
        return _compute_band_width(self.window, length, block, width)

    def cost(self, cell: Cell) -> Vector:
        difference = cell.x - cell.y
        if self.has_tokens:
            difference = select_if_equal(cell.x, cell.y, difference, splat(1, difference))
        difference = difference + cell.local
        return add_product(least(least(cell.diagonal, cell.up), cell.left), difference, difference)


@in_registers(4)
class ChannelWarpingRule(NamedTuple):
    """`prepare_row` sums the squared differences over the channels before the recurrence."""

    far: Any
    window: int

    def scratch_rows(self, width: int) -> int:
        return 3

    def prepare_row(self, x: Array, i: int, block: Block, width: int) -> tuple[int, int, int]:
        channels = block.channels
        start, end, band = _mask_band(self.window, len(x) // channels, i, block, width)
        offset = len(x) // channels + width  # the first scratch vector after the mask
        for j in range(start, end):
            total = load(block.scratch, band + j)
            for channel in range(channels):
                y = load(block.items, (j + 1) * channels + channel)
                difference = splat(x[i * channels + channel], y) - y
                total = add_product(total, difference, difference)
            store(block.scratch, offset + j, total)
        return start, end, offset

    def band_width(self, length: int, block: Block, width: int) -> int:
        return _compute_band_width(self.window, length, block, width)

    def cost(self, cell: Cell) -> Vector:
        return cell.local + least(least(cell.diagonal, cell.up), cell.left)


dtw_distance = DTW()
