"""The token patterns that are over- or under-represented in each cluster."""

from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.sequences import Sequences

_MAX_PATTERNS = 3  # of each type, for each cluster
_MIN_DIFFERENCE = 0.2  # between a pattern's prevalence inside and outside a cluster

type Counts = tuple[Array, Array]
"""Sorted distinct pattern keys, and the total weight of the rows that contain each."""


class Pattern(NamedTuple):
    """A token or a transition, and the fraction of rows that contain it."""

    tokens: tuple[Any, ...]
    inside: float
    outside: float


class TokenStatistics(NamedTuple):
    """The tokens of one cluster."""

    mean_counts: dict[Any, float]  # occurrences per row, in descending order
    prevalence: dict[Any, float]  # the fraction of rows that contain each token
    patterns: dict[str, list[Pattern]]  # by column of `summary()`, largest difference first


def compute_token_statistics(samples: list[Sequences], are_states: bool) -> list[TokenStatistics]:
    """Compare each cluster's sample with all the others. States persist, so they never repeat."""
    tokens = samples[0].tokens or ()
    sizes = np.array([sample.weights.sum() for sample in samples])
    counts = [_count_patterns(sample) for sample in samples]
    totals = {
        name: _sum_by_key(*map(np.concatenate, zip(*(c[name] for c in counts), strict=True)))
        for name in counts[0]
    }

    def find_patterns(cluster: int, name: str, sign: int = 1) -> list[Pattern]:
        if len(samples) == 1:
            return []
        (keys, total_weights), (cluster_keys, cluster_weights) = totals[name], counts[cluster][name]
        weights = np.zeros(len(keys))
        weights[np.searchsorted(keys, cluster_keys)] = cluster_weights
        inside = weights / sizes[cluster]
        outside = np.maximum(total_weights - weights, 0) / np.delete(sizes, cluster).sum()
        differences = (sign * (inside - outside)).round(9)
        indices = np.flatnonzero(differences >= _MIN_DIFFERENCE)
        patterns = []
        for index in indices[np.argsort(-differences[indices], kind="stable")[:_MAX_PATTERNS]]:
            codes = divmod(keys[index], len(tokens)) if name == "steps" else (keys[index],)
            pattern = tuple(tokens[code] for code in codes)
            patterns.append(Pattern(pattern, float(inside[index]), float(outside[index])))
        return patterns

    statistics = []
    for cluster, sample in enumerate(samples):
        frequent = find_patterns(cluster, "tokens")
        # A repeat is informative only if it separates the cluster better than its token does.
        baseline = {pattern.tokens: pattern.inside - pattern.outside for pattern in frequent}
        repeats = [] if are_states else find_patterns(cluster, "repeats")
        patterns = {
            "tokens": frequent,
            "steps": find_patterns(cluster, "steps"),
            "lacks": find_patterns(cluster, "tokens", sign=-1),
            "repeats": [p for p in repeats if p.inside - p.outside > baseline.get(p.tokens, 0)],
            "ends": find_patterns(cluster, "ends"),
        }
        codes, weights = counts[cluster]["tokens"]
        present = [tokens[code] for code in codes.tolist()]
        prevalence = dict(zip(present, (weights / sizes[cluster]).tolist(), strict=True))
        means = np.bincount(sample.values, np.repeat(sample.weights, sample.lengths))[codes]
        ranked = zip(present, (means / sizes[cluster]).tolist(), strict=True)
        mean_counts = dict(sorted(ranked, key=lambda item: -item[1]))
        statistics.append(TokenStatistics(mean_counts, prevalence, patterns))
    return statistics


def _count_patterns(rows: Sequences) -> dict[str, Counts]:
    """The key of a transition is `source * len(rows.tokens) + target`; other keys are codes."""
    codes = rows.values.astype(np.int64)
    row_indices = np.repeat(np.arange(len(rows)), rows.lengths)
    is_transition = (np.diff(row_indices) == 0) & (np.diff(codes) != 0)
    transitions = (codes[:-1] * len(rows.tokens or ()) + codes[1:])[is_transition]
    transitions, transition_rows, _ = _count_within_rows(
        transitions, row_indices[1:][is_transition]
    )
    tokens, token_rows, occurrences = _count_within_rows(codes, row_indices)
    non_empty = np.flatnonzero(rows.lengths)
    return {
        "tokens": _sum_by_key(tokens, rows.weights[token_rows]),
        "steps": _sum_by_key(transitions, rows.weights[transition_rows]),
        "repeats": _sum_by_key(tokens[occurrences > 1], rows.weights[token_rows[occurrences > 1]]),
        "ends": _sum_by_key(codes[rows.offsets[non_empty + 1] - 1], rows.weights[non_empty]),
    }


def _count_within_rows(keys: Array, row_indices: Array) -> tuple[Array, Array, Array]:
    """Return the distinct (key, row) pairs and their counts. `row_indices` must be sorted."""
    order = np.argsort(keys, kind="stable")
    keys, row_indices = keys[order], row_indices[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1) | np.diff(row_indices, prepend=-1))
    return keys[starts], row_indices[starts], np.diff(starts, append=len(keys))


def _sum_by_key(keys: Array, weights: Array) -> Counts:
    distinct, inverse = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(inverse, weights, len(distinct))
