"""Seeded calls whose labels must not change.

Most inputs have no clusters, so a search has many local optima and its labels depend on the random
stream. `NGrams` and `Shape` are omitted because their vectors depend on BLAS rounding.
"""

import hashlib
from functools import cache, partial
from pathlib import Path

import numpy as np
from compatibility_inputs import (
    compute_jaccard_distance,
    compute_manhattan_matrix,
    generate_point_clusters,
    generate_points,
    generate_series,
    generate_token_clusters,
    generate_tokens,
    generate_weights,
)

import seqcluster as sc

EXPECTED_PATH = Path(__file__).with_name("expected_seeded_labels.json")
SEED = 11
MAX_LISTED_LABELS = 200  # longer label arrays are recorded as a digest
LABEL_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"

INPUTS = {
    "tokens": lambda: generate_tokens(1, 100, 8, 14, "abcdef"),
    "aligned-tokens": lambda: generate_tokens(2, 100, 12, 12, "abcdef"),
    "series": lambda: generate_series(3, 100, 10, 16),
    "points": lambda: generate_points(4, 160, (50,) * 8),
    "count-weights": lambda: sc.Sequences(get_input("tokens"), weights=generate_weights(5, 100)),
    "survey-weights": lambda: sc.Sequences(
        get_input("points"), weights=generate_weights(6, 160, 0.25)
    ),
    "matrix": lambda: np.array(compute_manhattan_matrix(get_input("points"), get_input("points"))),
    "token-clusters": lambda: generate_token_clusters(7, 120, 5),
    "point-clusters": lambda: generate_point_clusters(8, 150, 6),
    # Above the sampling thresholds in docs/large-data.md and docs/choosing-k.md.
    "large-tokens": lambda: generate_tokens(9, 2600, 8, 12, "abcdef"),
    "large-series": lambda: generate_series(10, 2200, 8, 10),
    "large-points": lambda: np.array(generate_points(11, 25_000, (50,) * 4)),
}

MAIN_DISTANCES = [
    ("tokens", "damerau-levenshtein"),
    ("series", "dtw"),
    ("points", "euclidean"),
    ("count-weights", "optimal-matching"),
    ("survey-weights", "euclidean"),
    ("matrix", "precomputed"),
]
OTHER_DISTANCES = [
    ("tokens", "levenshtein"),
    ("tokens", "levenshtein:normalized=true"),
    ("tokens", "lcs"),
    ("tokens", "optimal-matching:substitution=transitions"),
    ("tokens", "dtw"),
    ("tokens", compute_jaccard_distance),
    ("aligned-tokens", "hamming"),
    ("aligned-tokens", "dynamic-hamming"),
    ("series", "dtw:window=2"),
    ("series", "msm"),
    ("series", "resampled"),
    ("points", "standardized"),
]


@cache
def get_input(name):
    return INPUTS[name]()


def run_case(function, input_name, distance, options, seed=SEED):
    """Return `k`, the labels and, for `choose_k`, the evidence."""
    seed_option = {} if function is sc.hierarchical else {"seed": seed}
    result = function(data=get_input(input_name), dist_fun=distance, **options, **seed_option)
    if function is sc.choose_k:
        labels = encode_labels(result.best.labels)
        return {"k": int(result.k), "evidence": result.evidence, "labels": labels}
    return {"k": result.k, "labels": encode_labels(result.labels)}


def encode_labels(labels):
    if len(labels) > MAX_LISTED_LABELS:
        return "sha256:" + hashlib.sha256(labels.astype("<i8").tobytes()).hexdigest()
    return "".join(LABEL_DIGITS[label] for label in labels)


def define_cases():
    cases = {}

    def add_case(function, input_name, distance, **options):
        parts = [function.__name__, input_name, getattr(distance, "__name__", str(distance))]
        name = " ".join(parts + [f"{key}={value}" for key, value in options.items()])
        cases[name] = partial(run_case, function, input_name, distance, options)

    for pair in MAIN_DISTANCES + OTHER_DISTANCES:
        add_case(sc.k_means, *pair, k=12)
        add_case(sc.k_medoids, *pair, k=16, restarts=1)
    for pair in MAIN_DISTANCES:
        for init in ["forgy", "random-assignment", "random"]:
            add_case(sc.k_means, *pair, k=12, init=init)
        add_case(sc.k_medoids, *pair, k=30)
        for linkage in ["ward", "ward.D", "average", "complete", "single"]:
            add_case(sc.hierarchical, *pair, k=8, linkage=linkage)
        for method in ["k-means", "k-medoids", "hierarchical"]:
            add_case(sc.choose_k, *pair, method=method, criterion="silhouette", max_clusters=12)
    for pair in [("token-clusters", "levenshtein"), ("point-clusters", None), ("series", "dtw")]:
        for method in ["k-means", "k-medoids", "hierarchical"]:
            add_case(sc.choose_k, *pair, method=method)
    add_case(sc.k_means, "points", "euclidean", k=12, restarts=5)
    add_case(sc.hierarchical, "tokens", None, k=None, threshold=0.85)
    add_case(sc.k_means, "large-tokens", "levenshtein", k=6)
    add_case(sc.k_means, "large-series", "dtw", k=6)
    add_case(sc.k_means, "large-points", "euclidean", k=7)
    add_case(sc.k_medoids, "large-points", "euclidean", k=7, restarts=1)
    add_case(sc.choose_k, "large-tokens", "levenshtein", criterion="silhouette", max_clusters=5)
    return cases


CASES = define_cases()
