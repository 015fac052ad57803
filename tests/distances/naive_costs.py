"""Reference implementations of the distances whose costs are fitted to the rows."""

from functools import cache
from itertools import zip_longest

MISSING = "(missing)"


def compute_hamming(x, y, get_cost, max_cost):
    pairs = enumerate(zip_longest(x, y))
    return sum(max_cost if None in (a, b) else get_cost(t, a, b) for t, (a, b) in pairs if a != b)


def compute_transition_rate(rows, weights, a, b, position=None):
    """The fraction of the steps from `a` that go to `b`, optionally only those at `position`."""
    steps = [
        (row[t + 1], weight)
        for row, weight in zip(rows, weights or [1] * len(rows), strict=True)
        for t in range(len(row) - 1)
        if row[t] == a and position in (None, t)
    ]
    return sum(weight for state, weight in steps if state == b) / (sum(w for _, w in steps) or 1)


def fit_transition_costs(rows, weights=None):
    @cache
    def get_cost(a, b):
        if a == b:
            return 0
        if MISSING in (a, b):
            return 2
        forward = compute_transition_rate(rows, weights, a, b)
        return 2 - forward - compute_transition_rate(rows, weights, b, a)

    return get_cost


def fit_dynamic_hamming(rows, weights=None):
    last = max(map(len, rows)) - 1

    @cache
    def get_cost(t, a, b):
        if t > last or MISSING in (a, b):
            return 4
        steps = (max(t - 1, 0), min(t, last - 1))
        return 4 - sum(
            compute_transition_rate(rows, weights, a, b, s)
            + compute_transition_rate(rows, weights, b, a, s)
            for s in steps
        )

    return lambda x, y: compute_hamming(x, y, get_cost, 4)
