"""Seeded data with known structure."""

import numpy as np


def make_token_rows(rng, count, shortest=1, longest=12, alphabet=4):
    lengths = rng.integers(shortest, longest + 1, count)
    return [[f"t{code}" for code in rng.integers(alphabet, size=n)] for n in lengths]


def make_number_rows(rng, count, shortest=1, longest=12, channels=None):
    lengths = rng.integers(shortest, longest + 1, count)
    return [rng.normal(size=(n, channels) if channels else n).round(1).tolist() for n in lengths]


def mutate_row(rng, row, rate, alphabet):
    """Return a copy with a random edit (of four kinds) at each token with probability `rate`."""
    copy = []
    for token in row:
        edit = rng.integers(4) if rng.random() < rate else None
        other = f"t{rng.integers(alphabet)}"
        if edit == 3 and copy:
            copy.insert(-1, token)
        else:
            copy += {0: [other], 1: [], 2: [token, other]}.get(edit, [token])
    return copy or list(row)


def make_token_clusters(rng, k, cluster_size, rate=0.2, length=20, alphabet=10):
    """Return `cluster_size` noisy copies of `k` sequences, their true labels, and the sequences."""
    originals = make_token_rows(rng, k, length, length, alphabet)
    labels = rng.permutation(np.repeat(np.arange(k), cluster_size))
    rows = [mutate_row(rng, originals[label], rate, alphabet) for label in labels]
    return rows, labels, originals


def make_blobs(rng, centers, cluster_size, spread=1.0):
    labels = rng.permutation(np.repeat(np.arange(len(centers)), cluster_size))
    points = np.asarray(centers, float)[labels]
    return points + rng.normal(scale=spread, size=points.shape), labels


def is_same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
