"""Deterministic synthetic inputs."""

import numpy as np
import pandas as pd


def make_code_rows(count, length, alphabet=12, k=8, rate=0.3, sigma=0.0):
    """Return noisy copies of `k` templates, and the templates. Log lengths have SD `sigma`."""
    rng = np.random.default_rng(0)
    lengths = np.clip(length * rng.lognormal(0, sigma, count), 1, 100 * length).astype(int)
    templates = rng.integers(alphabet, size=(k, lengths.max()))
    positions = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    row_indices = np.repeat(np.arange(count), lengths)
    items = templates[rng.integers(k, size=count)[row_indices], positions]
    edit = np.where(rng.random(len(items)) < rate, rng.integers(4, size=len(items)), -1)
    swapped = np.flatnonzero((edit[:-1] == 3) & (row_indices[:-1] == row_indices[1:]))
    items[swapped], items[swapped + 1] = items[swapped + 1], items[swapped]
    copies = np.select([(edit == 1) & (positions > 0), edit == 2], [0, 2], 1)
    last_indices = copies.cumsum() - 1
    items, changed = np.repeat(items, copies), last_indices[(edit == 0) | (edit == 2)]
    items[changed] = rng.integers(alphabet, size=len(changed))
    ends, items = np.bincount(row_indices, copies).cumsum().astype(int).tolist(), items.tolist()
    return [items[start:end] for start, end in zip([0, *ends], ends, strict=False)], templates


def make_token_rows(count, length, alphabet=12, **options):
    """Return the rows of `make_code_rows` with string tokens, as read from a file."""
    words = [f"t{code}" for code in range(alphabet)]
    return [
        [words[code] for code in row]
        for row in make_code_rows(count, length, alphabet, **options)[0]
    ]


def to_strings(rows):
    """Encode each token as one character, the fastest input of the string libraries."""
    characters = {}
    return [
        "".join(characters.setdefault(t, chr(0x21 + len(characters))) for t in row) for row in rows
    ]


def to_frame(rows):
    return pd.DataFrame(rows).add_prefix("item")


def make_series(count, length, k=6, channels=None):
    """Return noisy, warped copies of `k` smooth curves."""
    rng = np.random.default_rng(0)
    times = np.linspace(0, 1, length) ** rng.uniform(0.7, 1.4, (count, 1))
    waves = np.sin(np.pi * times[..., None] * np.arange(1, 7))
    shapes = rng.normal(size=(k, 6, channels or 1))[rng.integers(k, size=count)]
    values = waves @ shapes + rng.normal(0, 0.3, (count, length, channels or 1))
    return values if channels else values[..., 0]


def make_points(count, dimensions, k):
    """Return Gaussian blobs, some of which overlap."""
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(k, dimensions)) * 5 * k ** (1 / dimensions) / dimensions**0.5
    return centers[rng.integers(k, size=count)] + rng.normal(size=(count, dimensions))
