"""Reference implementations of the feature distances."""

from collections import Counter

import numpy as np


def count_ngrams(row, n, anchored=False):
    marked = ["start", *row, "end"]
    ngrams = [
        (start if anchored else 0, *marked[start : start + size])
        for start in range(len(marked) - 1)
        for size in range(1, n + 1)
        if start + size <= len(marked)
    ]
    return Counter(ngram for ngram in ngrams if ngram[1:] != ("start",))


def compute_ngram_distances(rows, n, anchored=False):
    """Exact for up to 20 distinct rows, whose rank is at most the number of components."""
    counts = [count_ngrams(row, n, anchored) for row in rows]
    ngrams = list(set().union(*counts))
    table = np.array([[count[ngram] for ngram in ngrams] for count in counts], float)
    roots = np.sqrt(table * (1 - np.log((table > 0).mean(axis=0))))
    vectors = roots / np.linalg.norm(roots, axis=1, keepdims=True)
    return np.linalg.norm(vectors[:, None] - vectors, axis=2)


def compute_filter_response(series, dilation, baseline_weight, taps):
    def get_value(t):
        return series[t] if 0 <= t < len(series) else 0.0

    windows = [
        [get_value(t + (tap - 4) * dilation) for tap in range(9)] for t in range(len(series))
    ]
    return np.array(
        [sum(steps[tap] for tap in taps) - baseline_weight * sum(steps) for steps in windows]
    )


def pool_row(inputs, filters, thresholds):
    length, features = inputs.shape[1], []
    position_weights = np.round(64 * np.cos(np.pi * (np.arange(length) + 0.5) / length)) / 64
    for group, dilation in enumerate(filters.dilations):
        series = filters.channel_weights[group] @ inputs
        baseline_weight = filters.baseline_weights[group]
        for taps, filter_thresholds in zip(filters.taps[group], thresholds[group], strict=True):
            response = compute_filter_response(series, dilation, baseline_weight, taps)
            for threshold in filter_thresholds:
                features += [
                    np.mean(response > threshold),
                    np.mean((response > threshold) * position_weights),
                ]
    return features


def resample_row(row, length):
    row = np.reshape(row, (len(row), -1))
    steps = np.linspace(0, len(row) - 1, length)
    return np.array([np.interp(steps, np.arange(len(row)), channel) for channel in row.T]).T
