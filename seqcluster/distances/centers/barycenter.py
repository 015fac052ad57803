"""DTW barycenter averaging (DBA; Petitjean et al., 2011), with adaptive resampling.

DBA replaces each item of the center with the mean of the member segments aligned with it. That
preserves the timing of the initial center, which oversamples some regions and undersamples others.
So a step may also drop redundant items, and split items whose segments are heterogeneous.

Every change is evaluated with the warping paths fixed. Realignment can only lower the cost, so no
step increases the sum of squared differences.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import sum_chunks
from seqcluster.compute.jit import inline, kernel
from seqcluster.compute.parallel import run_tasks
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.chunking import CostFunction, split_into_chunks
from seqcluster.distances.kernels.alignment import LEFT, UP, Moves

_EARLY, _LATE, _SINGLE = range(3)


class AlignmentSums(NamedTuple):
    """For each item of a center, weighted sums over the member segments aligned with it.

    The three parts are the early halves of segments, the late halves, and single-item segments.
    """

    residuals: Array  # shape (items, parts, channels)
    weights: Array  # shape (items, parts)
    single_costs: Array  # of single-item segments, which align with both halves of a split
    drop_gains: Array  # the cost decrease from reassigning the segments to adjacent items
    cost: float  # the weighted total of all paths


def compute_alignment_sums(
    distance: CostFunction,
    trace: Callable[[Array, RaggedArray], Moves],
    members: RaggedArray,
    center: Array,
    resample: bool = False,
) -> AlignmentSums:
    """Align the members with `center`, and accumulate their residuals at each of its items.

    Unless `resample`, the sums that only `resample_barycenter` uses remain 0.
    """
    items = center.reshape(len(center), -1)

    def sum_chunk(chunk: RaggedArray) -> AlignmentSums:
        traced = trace(center, chunk)
        length, channels = items.shape
        residuals, weights = np.zeros((length, 3, channels)), np.zeros((length, 3))
        cost = float(np.einsum("i,i", traced.costs, chunk.weights))
        sums = AlignmentSums(residuals, weights, np.zeros(length), np.zeros(length), cost)
        rows = (chunk.values.reshape(-1, channels), chunk.offsets, chunk.weights)
        _accumulate_alignments(traced, *rows, items, resample, sums)
        return sums

    tasks = [(chunk,) for chunk in split_into_chunks(distance, members)]
    seconds = 2 * distance.estimate_seconds(members, members) / len(members)
    chunk_sums = run_tasks(sum_chunk, tasks, seconds, send="never")
    return AlignmentSums._make(map(sum_chunks, zip(*chunk_sums, strict=True)))


def average_alignments(center: Array, sums: AlignmentSums) -> Array:
    """Apply the DBA update: move each item to the mean of its aligned segments."""
    shifts = sums.residuals.sum(axis=1) / sums.weights.sum(axis=1, keepdims=True)
    return center + shifts.reshape(center.shape)


def resample_barycenter(
    center: Array, sums: AlignmentSums, min_length: int, max_length: int
) -> Array:
    """Apply the DBA update, and split or drop items where that lowers the cost.

    Splits never increase the length above `max_length`, nor drops decrease it below `min_length`.
    """
    items = center.reshape(len(center), -1)
    means = np.empty((len(center), 3, items.shape[1]))
    gains = np.empty((2, len(center)))  # of splits, and of drops
    _compute_gains(items, sums, means, gains)
    order = np.argsort(-gains, kind="stable")
    out = np.empty((2 * len(center), items.shape[1]))
    length = _apply_changes(items, means, gains, order, min_length, max_length, out)
    return out[:length].reshape(length, *center.shape[1:])


@inline
def _compute_segment_cost(
    values: Array, first: int, end: int, center: Array, position: int
) -> float:
    """Return the sum of squared differences between `values[first:end]` and `center[position]`."""
    total = 0.0
    for item in range(first, end):
        for channel in range(values.shape[1]):
            residual = values[np.uint64(item), channel] - center[np.uint64(position), channel]
            total += residual * residual
    return total


@kernel
def _accumulate_alignments(
    traced: Moves,
    values: Array,
    offsets: Array,
    member_weights: Array,
    center: Array,
    resample: bool,
    sums: AlignmentSums,
) -> None:
    moves, starts, ends, _ = traced
    residuals, weights, single_costs, drop_gains, _ = sums
    length, channels = center.shape
    first_items, last_items = np.empty(length, np.int64), np.empty(length + 1, np.int64)
    for member in range(len(member_weights)):
        # The segment of position `i` is `first_items[i]` to `last_items[i + 1]`, inclusive.
        position, item = length - 1, offsets[member + 1] - 1
        last_items[length] = item
        for step in range(starts[member], ends[member]):
            move = moves[np.uint64(step)]
            first_items[np.uint64(position)] = item
            item = item if move == UP else item - 1
            last_items[np.uint64(position)] = item
            position = position if move == LEFT else position - 1

        weight = member_weights[member]
        for i in range(length):
            first, end = first_items[i], last_items[i + 1] + 1
            for item in range(first, end):
                half = _EARLY if 2 * item + 1 < first + end else _LATE
                part = _SINGLE if end - first == 1 else half
                weights[i, part] += weight
                # Summing residuals keeps a center that equals its members exactly unchanged.
                for channel in range(channels):
                    residual = values[np.uint64(item), channel] - center[i, channel]
                    residuals[i, part, channel] += weight * residual
            if not resample:
                continue
            cost = weight * _compute_segment_cost(values, first, end, center, i)
            single_costs[i] += cost if end - first == 1 else 0.0
            if 0 < i < length - 1:
                # Exclude the items that are also aligned with an adjacent position.
                first, end = max(first, last_items[i] + 1), min(end, first_items[i + 1])
                to_previous = _compute_segment_cost(values, first, end, center, i - 1)
                to_next = _compute_segment_cost(values, first, end, center, i + 1)
                drop_gains[i] += cost - weight * min(to_previous, to_next)


@kernel
def _compute_gains(center: Array, sums: AlignmentSums, means: Array, gains: Array) -> None:
    """Write each item's half and full means, and the gain of a split or drop over the DBA update.

    `sums.drop_gains` assumes that adjacent items are fixed, so their update gains are subtracted.
    """
    length, residuals, weights = len(center), sums.residuals, sums.weights
    split_gains, drop_gains = gains[0], gains[1]
    for i in range(length):
        drop_gains[i] = sums.drop_gains[i] if 0 < i < length - 1 else -np.inf
    for i in range(length):
        early_weight = weights[i, _EARLY] + weights[i, _SINGLE]
        late_weight = weights[i, _LATE] + weights[i, _SINGLE]
        weight = early_weight + weights[i, _LATE]
        mean_gain = halves_gain = 0.0
        for channel in range(center.shape[1]):
            early = residuals[i, _EARLY, channel] + residuals[i, _SINGLE, channel]
            late = residuals[i, _LATE, channel] + residuals[i, _SINGLE, channel]
            total = early + residuals[i, _LATE, channel]
            means[i, _EARLY, channel] = center[i, channel] + early / early_weight
            means[i, _LATE, channel] = center[i, channel] + late / late_weight
            means[i, _SINGLE, channel] = center[i, channel] + total / weight
            mean_gain += total * (total / weight)
            halves_gain += early * (early / early_weight) + late * (late / late_weight)
        split_gains[i] = halves_gain - sums.single_costs[i] - mean_gain
        for neighbor in range(max(i - 1, 0), min(i + 2, length)):
            drop_gains[neighbor] -= mean_gain


_MOVED, _FIXED, _SPLIT, _DROPPED = range(4)


@kernel
def _apply_changes(
    center: Array,
    means: Array,
    gains: Array,
    order: Array,
    min_length: int,
    max_length: int,
    out: Array,
) -> int:
    """Greedily pair splits and drops in `order`, write the new center, and return its length."""
    length = len(center)
    actions = np.zeros(length, np.uint8)
    next_split = next_drop = 0
    while next_split < len(center) and next_drop < len(center) - 2:
        split, drop = order[0, next_split], order[1, next_drop]
        split_gain, drop_gain = gains[0, split], gains[1, drop]
        if actions[split] != _MOVED:
            next_split += 1
        elif actions[drop] != _MOVED or actions[drop - 1] == _SPLIT or actions[drop + 1] == _SPLIT:
            next_drop += 1
        elif split_gain > 0 and length < max_length:
            actions[split] = _SPLIT
            length += 1
        elif drop_gain > 0 and length > min_length:
            actions[drop - 1], actions[drop], actions[drop + 1] = _FIXED, _DROPPED, _FIXED
            length -= 1
        elif abs(split - drop) < 2:
            next_drop += 1
        elif split_gain + drop_gain > 0:
            actions[split] = _SPLIT
            actions[drop - 1], actions[drop], actions[drop + 1] = _FIXED, _DROPPED, _FIXED
        else:
            break

    for channel in range(center.shape[1]):
        position = 0
        for i in range(len(center)):
            if actions[i] == _SPLIT:
                out[position, channel] = means[i, _EARLY, channel]
                out[position + 1, channel] = means[i, _LATE, channel]
                position += 2
            elif actions[i] != _DROPPED:
                is_fixed = actions[i] == _FIXED
                value = center[i, channel] if is_fixed else means[i, _SINGLE, channel]
                out[position, channel] = value
                position += 1
    return length
