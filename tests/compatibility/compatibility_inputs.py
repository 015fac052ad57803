"""Generated inputs for the compatibility tests. Editing a generator invalidates the fixtures.

The generators call only `random.Random.random`, whose stream Python keeps stable across releases.
Numbers are multiples of 1/64, so the inputs are identical on every platform.
"""

from itertools import accumulate
from random import Random

STATES = ("school", "work", "home", "travel")


def draw_integer(rng, low, high):
    """Return an integer from `low` to `high`, inclusive."""
    return low + int(rng.random() * (high - low + 1))


def draw_item(rng, items):
    return items[draw_integer(rng, 0, len(items) - 1)]


def draw_number(rng, radius):
    """Return a multiple of 1/64 from `-radius` to `radius`."""
    return draw_integer(rng, -64 * radius, 64 * radius) / 64


def generate_tokens(seed, row_count, min_length=4, max_length=7, alphabet=STATES):
    """Return rows of tokens without clusters. A token repeats with probability 0.4 or more."""
    rng, rows = Random(seed), []
    for _ in range(row_count):
        row = [draw_item(rng, alphabet)]
        for _ in range(draw_integer(rng, min_length, max_length) - 1):
            row.append(row[-1] if rng.random() < 0.4 else draw_item(rng, alphabet))
        rows.append(row)
    return rows


def generate_token_channels(seed, row_count, length=4):
    """Return rows in which each item has a token for each of two channels."""
    first = generate_tokens(seed, row_count, length, length, ("school", "job"))
    second = generate_tokens(seed + 1000, row_count, length, length, ("parents", "alone", "pair"))
    return [list(map(list, zip(*pair, strict=True))) for pair in zip(first, second, strict=True)]


def generate_series(seed, row_count, min_length=5, max_length=8):
    """Return random walks."""
    rng = Random(seed)
    lengths = [draw_integer(rng, min_length, max_length) for _ in range(row_count)]
    return [list(accumulate(draw_number(rng, 2) for _ in range(length))) for length in lengths]


def generate_numeric_channels(seed, row_count, length=4):
    """Return series of two channels with different ranges."""
    rng = Random(seed)
    return [
        [[draw_number(rng, 2), 100 + draw_number(rng, 30)] for _ in range(length)]
        for _ in range(row_count)
    ]


def generate_points(seed, row_count, radii=(2, 20, 200)):
    """Return uniformly distributed points, with a column for each of `radii`."""
    rng = Random(seed)
    return [[draw_number(rng, radius) for radius in radii] for _ in range(row_count)]


def generate_weights(seed, row_count, unit=1):
    """Return weights of 1 to 7 times `unit`."""
    rng = Random(seed)
    return [unit * draw_integer(rng, 1, 7) for _ in range(row_count)]


def generate_token_clusters(seed, row_count, cluster_count, length=12):
    """Return copies of `cluster_count` prototypes, with 45% of the tokens drawn again."""
    rng = Random(seed)
    prototypes = [[draw_item(rng, "abcdef") for _ in range(length)] for _ in range(cluster_count)]
    return [
        [draw_item(rng, "abcdef") if rng.random() < 0.45 else token for token in prototype]
        for prototype in (draw_item(rng, prototypes) for _ in range(row_count))
    ]


def generate_point_clusters(seed, row_count, cluster_count):
    """Return points in `cluster_count` cubes, which may overlap."""
    rng = Random(seed)
    centers = [[draw_number(rng, 20) for _ in range(3)] for _ in range(cluster_count)]
    return [
        [value + draw_number(rng, 7) for value in center]
        for center in (draw_item(rng, centers) for _ in range(row_count))
    ]


def compute_manhattan_matrix(rows, other_rows):
    return [
        [sum(abs(x - y) for x, y in zip(row, other, strict=True)) for other in other_rows]
        for row in rows
    ]


def compute_jaccard_distance(x, y):
    return 1 - len(set(x) & set(y)) / len(set(x) | set(y))
