"""Dilated convolutions of series, pooled by the proportion of values above thresholds."""

from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.jit import inline, kernel

TAP_COUNT = 9
"""The number of taps in a filter."""

# Position weights are integers, so that the compiler may vectorize their sum.
_POSITION_SCALE = 64


class Filters(NamedTuple):
    """Groups of MiniRocket-style filters: the sum of three taps minus a multiple of all taps."""

    channel_weights: Array  # for each group, the weight of each channel in the convolved series
    dilations: Array  # for each group, the spacing of the taps
    baseline_weights: Array  # for each group, the weight of the subtracted sum of all taps
    taps: Array  # for each group and filter, the indices of the three added taps


def compute_responses(inputs: Array, offsets: Array, filters: Filters, fractions: Array) -> Array:
    """Return each filter's response at the given `fractions` of each row's length."""
    thresholds = np.empty((*filters.taps.shape[:2], 0), np.float32)
    return _apply_filters(inputs, offsets, filters, thresholds, fractions)[1]


def pool_responses(inputs: Array, offsets: Array, filters: Filters, thresholds: Array) -> Array:
    """Return the fraction of responses above each threshold, unweighted and weighted by position.

    `inputs` has shape (channels, items), with the rows concatenated. Rows are zero-padded.
    """
    return _apply_filters(inputs, offsets, filters, thresholds, np.empty((len(offsets) - 1, 0)))[0]


def _apply_filters(
    inputs: Array, offsets: Array, filters: Filters, thresholds: Array, fractions: Array
) -> tuple[Array, Array]:
    lengths = np.diff(offsets)
    max_length = int(lengths.max(initial=0))
    features = np.empty((len(lengths), thresholds.size * 2), np.float32)
    probes = np.empty((*filters.taps.shape[:2], *fractions.shape), np.float32)
    probe_indices = (fractions * lengths[:, None]).astype(np.int64)
    buffers = np.zeros(TAP_COUNT * max_length, np.float32), *np.empty((2, max_length), np.float32)
    workspace = (*buffers, np.empty(max_length, np.int32))
    _convolve_rows(
        inputs, offsets, filters, thresholds, probe_indices, *workspace, features, probes
    )
    return features, probes


@inline
def _add_three_taps(total: np.float32, series: Array, first: int, dilation: int) -> np.float32:
    """Add three consecutive taps, unrolled so that the caller's loop is vectorized."""
    total += series[np.uint64(first)]
    total += series[np.uint64(first + dilation)]
    return total + series[np.uint64(first + 2 * dilation)]


@kernel
def _convolve_rows(
    inputs: Array,
    offsets: Array,
    filters: Filters,
    thresholds: Array,
    probe_indices: Array,
    padded: Array,
    baseline: Array,
    response: Array,
    position_weights: Array,
    features: Array,
    probes: Array,
) -> None:
    channel_weights, dilations, baseline_weights, taps = filters
    margin = TAP_COUNT // 2 * len(response)
    series = padded[margin:]
    previous_length = 0
    for row in range(len(features)):
        length = offsets[row + 1] - offsets[row]
        if length != previous_length:
            for t in range(length):
                position_weights[t] = round(_POSITION_SCALE * np.cos(np.pi * (t + 0.5) / length))
        feature = 0
        for group in range(len(dilations)):
            for t in range(max(length, previous_length)):
                series[t] = 0
            previous_length = length
            for channel in range(len(inputs)):
                weight = channel_weights[group, channel]
                if weight != 0:
                    source = inputs[channel, offsets[row] :]
                    for t in range(length):
                        series[t] += weight * source[t]

            # Any dilation of `length` or more reads only zero padding outside the middle tap.
            dilation = min(dilations[group], length)
            first = margin - TAP_COUNT // 2 * dilation
            baseline_weight = baseline_weights[group]
            for t in range(length):
                total = _add_three_taps(np.float32(0), padded, first + t, dilation)
                total = _add_three_taps(total, padded, first + t + 3 * dilation, dilation)
                total = _add_three_taps(total, padded, first + t + 6 * dilation, dilation)
                baseline[t] = baseline_weight * total

            for filter_index in range(taps.shape[1]):
                a = padded[first + taps[group, filter_index, 0] * dilation :]
                b = padded[first + taps[group, filter_index, 1] * dilation :]
                c = padded[first + taps[group, filter_index, 2] * dilation :]
                for t in range(length):
                    response[t] = a[t] + b[t] + c[t] - baseline[t]
                for probe in range(probe_indices.shape[1]):
                    probes[group, filter_index, row, probe] = response[probe_indices[row, probe]]
                for level in range(thresholds.shape[2]):
                    threshold = thresholds[group, filter_index, level]
                    count, position_sum = np.int32(0), np.int32(0)
                    for t in range(length):
                        if response[t] > threshold:
                            count = np.int32(count + 1)
                            position_sum = np.int32(position_sum + position_weights[t])
                    features[row, feature] = count / length
                    features[row, feature + 1] = position_sum / (_POSITION_SCALE * length)
                    feature += 2
