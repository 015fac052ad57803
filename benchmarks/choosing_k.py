"""Measure the accuracy of each rule for choosing k, for docs/accuracy.md.

python -m benchmarks.choosing_k [--data DIRECTORY]
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
lazy import pandas as pd

import seqcluster as sc
from tests.generated import make_token_rows, mutate_row

# The tests import `FAMILIES`, and must not need the peer libraries that these modules import.
lazy from benchmarks.accuracy import print_table
lazy from benchmarks.real import load_datasets

RULES = ("auto", "silhouette", "variance ratio", "counter", "elbow")
COUNTER_RUNS = 15


def choose_item(rng, *choices):
    return choices[rng.integers(len(choices))]


def make_labels(rng, k, mean_size, ratio):
    """Return labels with about `mean_size` rows per cluster, and a size ratio of `ratio`."""
    fractions = float(ratio) ** np.r_[0, 1, rng.random(k)][:k]
    return np.repeat(
        np.arange(k),
        np.maximum(np.rint(k * mean_size * fractions / fractions.sum()), 3).astype(int),
    )


def make_centers(rng, k, dimensions, separation):
    """Return random points whose pairwise distances are at least `separation`."""
    if dimensions >= k:
        axes = np.linalg.qr(rng.normal(size=(dimensions, k)))[0].T
        return axes * separation / 2**0.5 * rng.uniform(1, 1.3, (k, 1))
    side, centers = 0.8 * separation * k ** (1 / dimensions), []
    while len(centers) < k:
        point, side = rng.uniform(0, side, dimensions), side * 1.002
        if all(np.linalg.norm(point - center) >= separation for center in centers):
            centers.append(point)
    return np.array(centers)


def make_blobs(rng, k=None, dimensions=2, separation=6, mean_size=60, ratio=1, centers=None):
    if centers is None:
        centers = make_centers(rng, k or rng.integers(2, 9), dimensions, separation)
    points = centers[make_labels(rng, len(centers), mean_size, ratio)]
    return points + rng.normal(size=points.shape), len(centers)


def make_elongated_blobs(rng):
    k = rng.integers(2, 7)
    labels = make_labels(rng, k, 100, 2)
    shapes = np.linalg.qr(rng.normal(size=(k, 3, 3)))[0] * [3, 1, 1]
    noise = np.einsum("nij,nj->ni", shapes[labels], rng.normal(size=(len(labels), 3)))
    return make_centers(rng, k, 3, 13)[labels] + noise, k


def make_nested_blobs(rng):
    groups = make_centers(rng, choose_item(rng, 2, 3), 2, 40)
    return make_blobs(
        rng,
        centers=np.vstack([g + make_centers(rng, choose_item(rng, 2, 3), 2, 6) for g in groups]),
    )


def make_close_pair(rng):
    centers = make_centers(rng, choose_item(rng, 2, 3, 4), 2, 12)
    return make_blobs(rng, centers=np.vstack([centers, centers[0] + [3.8, 0]]), mean_size=80)


def make_blobs_with_outliers(rng):
    points, k = make_blobs(rng, separation=8, mean_size=80)
    outliers = rng.uniform(points.min(0) - 15, points.max(0) + 15, (len(points) // 50, 2))
    return np.vstack([points, outliers]), k


def make_rounded_blobs(rng):
    points, k = make_blobs(rng, dimensions=choose_item(rng, 1, 2, 3), mean_size=400)
    return sc.Sequences(points.round(), kind="numbers"), k


def make_weighted_blobs(rng):
    points, k = make_blobs(rng)
    return sc.Sequences(points, weights=rng.lognormal(3, 1, len(points))), k


def make_token_clusters(rng, k, mean_size, lengths=(12, 30)):
    alphabet, length = choose_item(rng, 4, 8, 20), rng.integers(lengths[0], lengths[1] + 1)
    templates, rate = make_token_rows(rng, k, length, length, alphabet), rng.uniform(0.1, 0.35)
    labels = make_labels(rng, k, mean_size, rng.uniform(1, 8))
    return [mutate_row(rng, templates[label], rate, alphabet) for label in labels], k


def make_repeated_variants(rng):
    """Return short rows: six variants of each template, with power-law frequencies."""
    k, fractions, rows = choose_item(rng, 2, 3, 4), np.arange(1, 7) ** -1.2, []
    for template in make_token_rows(rng, k, 5, 8, 12):
        variants = [template]
        while len(variants) < len(fractions):
            if (variant := mutate_row(rng, template, 0.15, 12)) not in variants:
                variants.append(variant)
        rows += [variants[i] for i in rng.choice(6, 13, p=fractions / fractions.sum())]
    return rows, k


def make_noisy_copies(rng, template, count, rate, alphabet, repeated):
    """Return mutated copies of `template`. If `repeated`, some rows duplicate earlier rows."""
    rows = [template] if repeated else []
    while len(rows) < count:
        is_copy = repeated and rng.random() < len(rows) / (len(rows) + 4)
        rows.append(
            choose_item(rng, *rows) if is_copy else mutate_row(rng, template, rate, alphabet)
        )
    return rows


def make_permuted_templates(rng, repeated):
    """Return clusters that order the same few tokens differently, with a silhouette of 0.35-0.6."""
    k, alphabet = rng.integers(2, 6), rng.integers(6, 11)
    labels = make_labels(
        rng, k, max(choose_item(rng, 20, 30, 40, 60, 100, 150) / k, 7), rng.uniform(1, 3)
    )
    while True:
        tokens, rate, rows = [f"t{n}" for n in range(alphabet)], rng.uniform(0.08, 0.45), []
        orders = [np.argsort(np.arange(alphabet) + rng.normal(0, 3, alphabet)) for _ in range(k)]
        templates = [[tokens[n] for n in order[: rng.integers(4, 8)]] for order in orders]
        if (sc.pairwise(templates) + 3 * np.eye(k)).min() < 3:
            continue
        for template, count in zip(templates, np.bincount(labels), strict=True):
            rows += make_noisy_copies(rng, template, count, rate, alphabet, repeated)
        if 0.35 <= sc.silhouette(rows, labels, progress=False).mean() <= 0.6:
            return rows, k


def make_sixteen_variants(rng):
    """Return 39 rows in three clusters: five repeated variants, and eleven that occur once."""
    while True:
        alphabet, rate = rng.integers(6, 10), rng.uniform(0.25, 0.55)
        orders = [rng.permutation(alphabet)[: rng.integers(4, 8)] for _ in range(3)]
        templates = [[f"t{n}" for n in order] for order in orders]
        if (sc.pairwise(templates) + 3 * np.eye(3)).min() < 3:
            continue
        labels, variants = np.r_[0, 1, 2, rng.integers(3, size=10), 0, 1, 2], list(templates)
        while len(variants) < 16:
            label = labels[len(variants)]
            variant = mutate_row(rng, templates[label], rate, alphabet)
            distances = np.array(
                [sc.damerau_levenshtein_distance(variant, row) for row in templates]
            )
            if variant not in variants and np.count_nonzero(distances <= distances[label]) == 1:
                variants.append(variant)
        copies = np.r_[2 + rng.multinomial(18, [0.27, 0.27, 0.27, 0.095, 0.095]), [1] * 11]
        indices = np.repeat(np.arange(16), copies)
        rows = [variants[i] for i in indices]
        if 0.43 <= sc.silhouette(rows, labels[indices], progress=False).mean() <= 0.55:
            return rows, 3


def make_single_template(rng):
    alphabet, count = rng.integers(6, 11), choose_item(rng, 20, 30, 40, 60, 100, 150)
    template = [f"t{n}" for n in rng.permutation(alphabet)[: rng.integers(4, 9)]]
    rate, repeated = rng.uniform(0.08, 0.45), choose_item(rng, False, True)
    return make_noisy_copies(rng, template, count, rate, alphabet, repeated), 1


def make_life_courses(rng):
    """Return a few orders of states, with a common first state and random spell durations."""
    k, length, orders, rows = rng.integers(2, 6), choose_item(rng, 16, 36, 72), [], []
    while len(orders) < k:
        order = [0, *(1 + rng.permutation(6)[: rng.integers(1, 4)])]
        if all(len(set(order) ^ set(other)) >= 2 for other in orders):
            orders.append(order)
    concentration = choose_item(rng, 1.5, 3, 6)
    for label in make_labels(rng, k, choose_item(rng, 25, 60, 120), 3):
        states = [rng.integers(7) if rng.random() < 0.1 else state for state in orders[label]]
        spells = rng.multinomial(length, rng.dirichlet([concentration] * len(states)))
        rows.append([f"t{state}" for state in np.repeat(states, spells)])
    return rows, k


def make_warped_series(rng, k, mean_size):
    shapes, rows = rng.normal(size=(k, 8)), []
    for label in make_labels(rng, k, mean_size, 2):
        times = np.linspace(0, 1, rng.integers(35, 50)) ** rng.uniform(0.7, 1.4)
        curve = np.interp(times, np.linspace(0, 1, 8), shapes[label])
        rows.append(curve * rng.uniform(0.9, 1.1) + rng.normal(0, 0.2, len(times)))
    return rows, k


def choose_shape(rng, *dimensions):
    return choose_item(rng, 30, 100, 300, 1000), choose_item(rng, *dimensions)


def make_random_strings(rng):
    lengths = choose_item(rng, (5, 5), (20, 20), (3, 12), (10, 30))
    count, alphabet = choose_item(rng, 30, 100, 400), choose_item(rng, 2, 4, 20)
    return make_token_rows(rng, count, *lengths, alphabet), 1


def make_few_random_strings(rng):
    lengths = choose_item(rng, (3, 3), (4, 8), (6, 6), (2, 10), (1, 30), (12, 12))
    count, max_copies = choose_item(rng, 20, 30, 40, 60, 100, 150), choose_item(rng, 1, 4, 12)
    rows = make_token_rows(rng, count, *lengths, choose_item(rng, 2, 3, 4, 6, 10, 26))
    copies = rng.zipf(1.7, count).clip(max=max_copies)
    return [rows[i] for i in np.repeat(np.arange(count), copies)[:count]], 1


# Each function returns rows and their true k. A "gap" is the distance between the nearest centers,
# in standard deviations. Each name seeds its family's data, so renaming it changes the results.
FAMILIES = {
    "points: 1 to 5 dimensions, gap 6": lambda r: make_blobs(
        r, dimensions=choose_item(r, 1, 2, 3, 5)
    ),
    "points: 20 to 500 dimensions, gap 10": lambda r: make_blobs(
        r, None, choose_item(r, 20, 100, 500), 10, 40
    ),
    "points: sizes 20:1, gap 7": lambda r: make_blobs(r, separation=7, mean_size=150, ratio=20),
    "points: overlapping, gap 3.5": lambda r: make_blobs(r, separation=3.5, mean_size=200),
    "points: one close pair among far clusters": make_close_pair,
    "points: elongated 3:1": make_elongated_blobs,
    "points: groups of clusters": make_nested_blobs,
    "points: 20 to 40 clusters": lambda r: make_blobs(
        r, choose_item(r, 20, 30, 40), choose_item(r, 2, 8), 5.5, 30
    ),
    "points: 8 to 12 rows a cluster": lambda r: make_blobs(
        r, choose_item(r, 2, 3, 4, 5), 2, 7, choose_item(r, 8, 12)
    ),
    "points: 2% outliers": make_blobs_with_outliers,
    "points: rounded to whole numbers": make_rounded_blobs,
    "points: uneven weights": make_weighted_blobs,
    "tokens: k 2 to 10, 10-35% edited, sizes up to 8:1": lambda r: make_token_clusters(
        r, r.integers(2, 11), 40
    ),
    "tokens: 13 short rows a habit, many repeated": make_repeated_variants,
    "tokens: habits that share their tokens, few repeats": lambda r: make_permuted_templates(
        r, False
    ),
    "tokens: habits that share their tokens, many repeats": lambda r: make_permuted_templates(
        r, True
    ),
    "tokens: three habits in 39 rows, 16 of them distinct": make_sixteen_variants,
    "tokens: life courses": make_life_courses,
    "series: warped shapes": lambda r: make_warped_series(r, r.integers(2, 7), 30),
    "none: one Gaussian, 1 to 500 dimensions": lambda r: (
        r.normal(size=choose_shape(r, 1, 2, 10, 500)),
        1,
    ),
    "none: a uniform box": lambda r: (r.random(choose_shape(r, 1, 2, 3, 10)), 1),
    "none: one skewed cloud": lambda r: (r.lognormal(0, 0.7, choose_shape(r, 1, 2, 5)), 1),
    "none: random whole numbers, 0 to 4": lambda r: (
        sc.Sequences(r.integers(0, 5, choose_shape(r, 1, 2, 8)), kind="numbers"),
        1,
    ),
    "none: random strings": make_random_strings,
    "none: noisy copies of one sequence": lambda r: make_token_clusters(
        r, 1, choose_item(r, 30, 100, 400), (6, 30)
    ),
    "none: 20 to 150 random strings, with repeats": make_few_random_strings,
    "none: 20 to 150 copies of one habit, with slips": make_single_template,
    "none: one warped shape": lambda r: make_warped_series(r, 1, choose_item(r, 40, 150)),
}


def estimate_k(rows, k, seed):
    """Return the k of each rule. The counter and the elbow may search beyond the true `k`."""
    options, max_clusters = {"seed": seed, "progress": False}, max(15, int(k) * 3 // 2)
    rows = sc.Sequences(rows)
    choice = sc.choose_k(rows, **options)
    # The classic rules select among the values of k that the same sweep evaluated.
    classic = choice.table[["silhouette", "variance_ratio"]].fillna(-1).idxmax() + 1
    counts = sc.cluster_counter(max_clusters, rows, runs=COUNTER_RUNS, **options)
    elbow = sc.elbow(rows, ks=range(1, max_clusters + 1), **options)
    return [choice.k, *classic, counts.k, elbow.k or 1]


def score_families(trials):
    for name, family in FAMILIES.items():
        correct_counts = np.zeros(len(RULES))
        for trial in range(trials):
            rows, k = family(np.random.default_rng([zlib.crc32(name.encode()), 1, trial]))
            correct_counts += np.equal(estimate_k(rows, k, trial), k)
        yield name, [f"{fraction:.0%}" for fraction in correct_counts / trials]


def score_point_datasets(directory):
    correct_counts = np.zeros(len(RULES), int)
    for name, points, _, k in load_datasets(directory, "points"):
        estimates = estimate_k(sc.Sequences(points, kind="numbers"), k, seed=0)
        correct_counts += np.equal(estimates, k)
        yield name, [str(k), *(f"**{n}**" if n == k else str(n) for n in estimates)]
    yield "right", ["", *map(str, correct_counts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="a directory with points/ and points-labels/")
    parser.add_argument("--trials", type=int, default=40, help="data sets for each family")
    options = parser.parse_args()
    if options.trials:
        rows = dict(score_families(options.trials))
        print_table("The number of clusters in generated data", pd.DataFrame(rows, RULES).T)
    if options.data:
        rows = dict(score_point_datasets(options.data))
        print_table("The number of clusters in public points", pd.DataFrame(rows, ["k", *RULES]).T)


if __name__ == "__main__":
    main()
