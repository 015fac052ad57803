"""Unoptimized reference implementations, which the fast paths must equal."""

import math
from itertools import zip_longest

import numpy as np

_PAD = object()


def compute_squared_difference(a, b):
    return float(a != b) if isinstance(a, str) else float(np.sum(np.subtract(a, b) ** 2))


def compute_hamming(x, y):
    return sum(a != b for a, b in zip_longest(x, y, fillvalue=_PAD))


def compute_euclidean(x, y, pad=0.0):
    if any(isinstance(item, str) for item in [*x, *y]):
        return math.sqrt(compute_hamming(x, y))
    return math.sqrt(
        sum(compute_squared_difference(a, b) for a, b in zip_longest(x, y, fillvalue=pad))
    )


def compute_dtw(x, y, window=None):
    n, m = len(x), len(y)
    radius = max(n, m) if window is None else window
    table = [[math.inf] * (m + 1) for _ in range(n + 1)]
    table[0][0] = 0
    for i in range(n):
        for j in range(m):
            if -radius - max(n - m, 0) <= j - i <= radius + max(m - n, 0):
                best = min(table[i][j], table[i][j + 1], table[i + 1][j])
                table[i + 1][j + 1] = compute_squared_difference(x[i], y[j]) + best
    return math.sqrt(table[n][m])


def compute_msm(x, y, cost=1.0):
    def compute_split_merge_cost(new, a, b):
        return cost if min(a, b) <= new <= max(a, b) else cost + min(abs(new - a), abs(new - b))

    table = {}
    for i in range(len(x)):
        for j in range(len(y)):
            candidates = [abs(x[0] - y[0])] if i == j == 0 else []
            if i and j:
                candidates.append(table[i - 1, j - 1] + abs(x[i] - y[j]))
            if i:
                candidates.append(table[i - 1, j] + compute_split_merge_cost(x[i], x[i - 1], y[j]))
            if j:
                candidates.append(table[i, j - 1] + compute_split_merge_cost(y[j], x[i], y[j - 1]))
            table[i, j] = min(candidates)
    return table[len(x) - 1, len(y) - 1]


def compute_edit_distance(x, y, substitution=1, indel=1, swaps=False):
    """Weighted Levenshtein; with `swaps`, optimal string alignment."""
    get_cost = substitution if callable(substitution) else lambda a, b: substitution
    table = [[(i + j) * indel for j in range(len(y) + 1)] for i in range(len(x) + 1)]
    for i, a in enumerate(x, 1):
        for j, b in enumerate(y, 1):
            table[i][j] = min(
                table[i - 1][j - 1] + (0 if a == b else get_cost(a, b)),
                table[i - 1][j] + indel,
                table[i][j - 1] + indel,
            )
            if swaps and i > 1 and j > 1 and a == y[j - 2] and b == x[i - 2]:
                table[i][j] = min(table[i][j], table[i - 2][j - 2] + 1)
    return table[-1][-1]


def compute_damerau(x, y):
    """Lowrance and Wagner's algorithm, with its tables of last occurrences."""
    table = [[i + j for j in range(len(y) + 1)] for i in range(len(x) + 1)]
    last_row = {}
    for i, a in enumerate(x, 1):
        last_column = 0
        for j, b in enumerate(y, 1):
            best = min(table[i - 1][j - 1] + (a != b), table[i - 1][j] + 1, table[i][j - 1] + 1)
            row, column = last_row.get(b, 0), last_column
            if row and column:
                best = min(best, table[row - 1][column - 1] + (i - row) + (j - column) - 1)
            if a == b:
                last_column = j
            table[i][j] = best
        last_row[a] = i
    return table[-1][-1]


def compute_matrix(function, rows, others=None):
    return np.array([[function(x, y) for y in (rows if others is None else others)] for x in rows])
