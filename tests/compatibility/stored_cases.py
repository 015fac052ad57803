"""The results in `fixtures/version_2`: how each was created, and the new rows that it assigns."""

import contextlib
import datetime
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from compatibility_inputs import (
    STATES,
    compute_jaccard_distance,
    compute_manhattan_matrix,
    generate_numeric_channels,
    generate_point_clusters,
    generate_points,
    generate_series,
    generate_token_channels,
    generate_tokens,
    generate_weights,
)

import seqcluster as sc

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "version_2"
EXPECTED_PATH = Path(__file__).with_name("expected_stored_results.json")


class StoredCase(NamedTuple):
    create_result: Callable[[], sc.Clustering]
    new_rows: Any  # None if the result cannot assign new rows
    dist_fun: Any = None  # the argument of `load`


TOKENS = generate_tokens(1, 12)
ALIGNED_TOKENS = generate_tokens(2, 12, 5, 5)
NEW_TOKENS = [*generate_tokens(3, 6, 3, 8), ["work", "unseen", "home", "home", "unseen"]]
NEW_KNOWN_TOKENS = NEW_TOKENS[:-1]  # a cost table rejects tokens that it does not list
TOKEN_CHANNELS, NEW_TOKEN_CHANNELS = generate_token_channels(4, 10), generate_token_channels(5, 6)
SERIES, NEW_SERIES = generate_series(6, 10), generate_series(7, 6, 4, 9)
POINTS, NEW_POINTS = generate_points(8, 12), generate_points(9, 6)
CHANNELS, NEW_CHANNELS = generate_numeric_channels(10, 8), generate_numeric_channels(11, 6)
MATRIX = compute_manhattan_matrix(POINTS, POINTS)
COST_MAPPING = {
    ("school", "work"): 1.5,
    ("school", "home"): 0.5,
    ("school", "travel"): 1.75,
    ("work", "home"): 1.25,
    ("work", "travel"): 0.75,
    ("home", "travel"): 1.375,
}
COST_TABLE = pd.DataFrame(
    [[COST_MAPPING.get((a, b), COST_MAPPING.get((b, a), 0.0)) for a in STATES] for b in STATES],
    index=STATES,
    columns=STATES,
)


def define_k_means_case(rows, distance, new_rows, k=3, **options):
    return StoredCase(partial(sc.k_means, k, rows, distance, seed=7, **options), new_rows)


def define_csv_case(frame, read_file, distance, new_frame, **csv_options):
    """Define a case whose rows are read from `frame`, written as CSV under a relative path."""

    def create_result():
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            frame.to_csv("input.csv", index=False, **csv_options)
            return sc.k_means(3, read_file("input.csv"), distance, seed=7)

    return StoredCase(create_result, new_frame)


def create_wide_frame(rows, columns):
    """Return `rows` between columns of ids, attributes and weights."""
    frame = pd.DataFrame(rows, columns=columns)
    frame.insert(0, "person", [f"p{index}" for index in range(len(rows))])
    frame.insert(1, "age", [20 + 7 * index % 31 for index in range(len(rows))])
    return frame.assign(weight=generate_weights(12, len(rows)))


def create_event_frame(rows):
    """Return an event log in reverse time order, in which two columns could be the event."""
    records = [
        (f"t{index}", f"2026-01-{index + 1:02}T{step + 8:02}:30:00", token, "xy"[step % 2], "web")
        for index, row in enumerate(rows)
        for step, token in enumerate(row)
    ]
    return pd.DataFrame(records[::-1], columns=["ticket", "logged", "status", "agent", "origin"])


def create_spell_frame(rows):
    records = [
        (index, 2 * step + 1, 2 * step + 2, token)
        for index, row in enumerate(rows)
        for step, token in enumerate(row)
    ]
    return pd.DataFrame(records, columns=["person", "begin", "until", "state"])


def create_attribute_result():
    attributes = {
        "text": ["f", "m", None, "f"],
        "integer": [31, 45, 27, 60],
        "float": [1.5, float("nan"), 3.0, float("inf")],
        "boolean": [True, False, True, True],
        "date": [datetime.date(2026, 1, day) for day in range(1, 5)],
        "datetime": [datetime.datetime(2026, 1, 2, hour, 30) for hour in range(4)],
        "duration": [datetime.timedelta(seconds=1.5 * count) for count in range(4)],
    }
    return sc.k_means(2, sc.Sequences(TOKENS[:4], attributes=attributes), "lcs", seed=7)


def create_empty_cluster_result():
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return sc.k_means(4, ["abc", "xyz", "abc"], "levenshtein", seed=7)


def encode_with_padding(rows):
    """Return `rows` as codes from the dictionary of `TOKENS`, padded with 0 to 8 items."""
    codes, _ = sc.create_dicts(TOKENS)
    return [[codes[token] for token in row] + [0] * (8 - len(row)) for row in rows]


TYPED_TOKENS = ("1", 2, 2.5, ("a", 3), b"\xff\x00", datetime.date(2026, 1, 2))
STATE_LABELS = {3: "work", 1: "school", 2: "home"}
MONTHS = [f"month{number}" for number in range(1, 6)]
MEASUREMENTS = ["height", "width", "mass"]
TRACK_COLUMNS = [f"{channel}{step}" for step in range(1, 5) for channel in "xy"]
WIDE_OPTIONS = {"id_column": "person", "weight_column": "weight"}

DISTANCE_CASES = {
    "damerau-levenshtein": (TOKENS, sc.DamerauLevenshtein(), NEW_TOKENS),
    "damerau-levenshtein-restricted": (TOKENS, sc.DamerauLevenshtein(True), NEW_TOKENS),
    "damerau-levenshtein-normalized": (TOKENS, sc.DamerauLevenshtein(normalized=True), NEW_TOKENS),
    "levenshtein": (TOKENS, sc.Levenshtein(), NEW_TOKENS),
    "levenshtein-normalized": (TOKENS, sc.Levenshtein(normalized=True), NEW_TOKENS),
    "lcs": (TOKENS, sc.LCS(), NEW_TOKENS),
    "lcs-normalized": (TOKENS, sc.LCS(normalized=True), NEW_TOKENS),
    "optimal-matching": (TOKENS, sc.OptimalMatching(1.5, 1.25), NEW_TOKENS),
    "optimal-matching-normalized": (TOKENS, sc.OptimalMatching(1.5, normalized=True), NEW_TOKENS),
    "optimal-matching-transitions": (TOKENS, sc.OptimalMatching("transitions"), NEW_TOKENS),
    "optimal-matching-transitions-normalized": (
        TOKENS,
        sc.OptimalMatching("transitions", normalized=True),
        NEW_TOKENS,
    ),
    "optimal-matching-table": (TOKENS, sc.OptimalMatching(COST_TABLE), NEW_KNOWN_TOKENS),
    "optimal-matching-table-normalized": (
        TOKENS,
        sc.OptimalMatching(COST_TABLE, normalized=True),
        NEW_KNOWN_TOKENS,
    ),
    "optimal-matching-mapping": (TOKENS, sc.OptimalMatching(COST_MAPPING, 1.5), NEW_KNOWN_TOKENS),
    "optimal-matching-channels": (
        TOKEN_CHANNELS,
        sc.OptimalMatching("transitions"),
        NEW_TOKEN_CHANNELS,
    ),
    "hamming": (ALIGNED_TOKENS, sc.Hamming(), NEW_TOKENS),
    "hamming-transitions": (ALIGNED_TOKENS, sc.Hamming("transitions"), NEW_TOKENS),
    "hamming-table": (ALIGNED_TOKENS, sc.Hamming(COST_TABLE), NEW_KNOWN_TOKENS),
    "hamming-channels": (
        TOKEN_CHANNELS,
        sc.Hamming([{("school", "job"): 2.5}, 1]),
        NEW_TOKEN_CHANNELS,
    ),
    "dynamic-hamming": (ALIGNED_TOKENS, sc.DynamicHamming(), NEW_TOKENS),
    "dynamic-hamming-channels": (TOKEN_CHANNELS, sc.DynamicHamming(), NEW_TOKEN_CHANNELS),
    "ngrams": (TOKENS[:7], sc.NGrams(), NEW_TOKENS),
    "ngrams-anchored": (ALIGNED_TOKENS[:7], sc.NGrams(1, anchored=True), NEW_TOKENS),
    "euclidean": (POINTS, sc.Euclidean(), NEW_POINTS),
    "euclidean-pad": (SERIES, sc.Euclidean(pad=1.5), NEW_SERIES),
    "euclidean-tokens": (TOKENS, sc.Euclidean(), NEW_TOKENS),
    "dtw": (SERIES, sc.DTW(), NEW_SERIES),
    "dtw-window": (SERIES, sc.DTW(window=1), NEW_SERIES),
    "dtw-tokens": (TOKENS, sc.DTW(), NEW_TOKENS),
    "dtw-channels": (CHANNELS, sc.DTW(), NEW_CHANNELS),
    "msm": (SERIES, sc.MSM(cost=0.5), NEW_SERIES),
    "shape": (generate_series(13, 4, 16, 20), sc.Shape(), generate_series(14, 6, 14, 24)),
    "standardized": (POINTS, sc.Standardized(), NEW_POINTS),
    "resampled": (SERIES, sc.Resampled(), NEW_SERIES),
    "default-distance": (TOKENS, None, NEW_TOKENS),
}

CASES = {name: define_k_means_case(*case) for name, case in DISTANCE_CASES.items()} | {
    "function": StoredCase(
        partial(sc.k_means, 3, TOKENS, compute_jaccard_distance, seed=7),
        NEW_TOKENS,
        compute_jaccard_distance,
    ),
    "precomputed": StoredCase(
        partial(sc.k_medoids, 3, MATRIX, "precomputed", seed=7),
        compute_manhattan_matrix(NEW_POINTS, POINTS),
    ),
    "matrix": StoredCase(partial(sc.k_medoids, 3, TOKENS, MATRIX, seed=7), None),
    # Methods.
    "k-means-options": define_k_means_case(
        POINTS, "euclidean", NEW_POINTS, init="forgy", restarts=3, max_iter=50
    ),
    "k-means-given-init": define_k_means_case(TOKENS, "lcs", NEW_TOKENS, init=TOKENS[:3]),
    "k-medoids": StoredCase(
        partial(sc.k_medoids, 3, SERIES, "dtw", restarts=2, seed=7), NEW_SERIES
    ),
    "hierarchical-k": StoredCase(
        partial(sc.hierarchical, 3, SERIES + SERIES[:2], "dtw", linkage="average"), NEW_SERIES
    ),
    "hierarchical-threshold": StoredCase(
        partial(sc.hierarchical, None, TOKENS, threshold=0.7), NEW_TOKENS
    ),
    "from-labels": StoredCase(
        partial(sc.from_labels, TOKENS, ["north", "south", "east", None] * 3, "lcs"), NEW_TOKENS
    ),
    "choose-k": StoredCase(
        lambda: sc.choose_k(
            generate_point_clusters(15, 16, 3), criterion="silhouette", max_clusters=4, seed=7
        ).best.rename({0: "largest"}),
        generate_point_clusters(15, 22, 3)[16:],
    ),
    "empty-cluster": StoredCase(create_empty_cluster_result, ["abd", "xy", "q"]),
    # Rows and their metadata.
    "attributes": StoredCase(create_attribute_result, NEW_TOKENS),
    "text-ids": define_k_means_case(
        sc.Sequences(TOKENS, ids=[f"café {index}" for index in range(12)]), "lcs", NEW_TOKENS
    ),
    "tuple-ids": define_k_means_case(
        sc.Sequences(TOKENS, ids=[("zone", datetime.date(2026, 1, day)) for day in range(1, 13)]),
        "lcs",
        NEW_TOKENS,
    ),
    "count-weights": define_k_means_case(
        POINTS, "euclidean", NEW_POINTS, weights=[0, *generate_weights(16, 11)]
    ),
    "fractional-weights": define_k_means_case(
        TOKENS, "lcs", NEW_TOKENS, weights=generate_weights(16, 12, 0.25)
    ),
    "survey-weights": define_k_means_case(
        sc.Sequences(TOKENS, weights=generate_weights(16, 12, 500), survey_weights=True),
        "lcs",
        NEW_TOKENS,
    ),
    "times-and-states": define_k_means_case(
        sc.Sequences(
            generate_tokens(17, 10, 5, 5, (1, 2, 3)),
            times=[datetime.date(2026, month, 1) for month in range(1, 6)],
            states=STATE_LABELS,
        ),
        "hamming",
        generate_tokens(18, 6, 5, 5, (1, 2, 3)),
    ),
    "typed-tokens": define_k_means_case(
        list(map(tuple, generate_tokens(19, 10, alphabet=TYPED_TOKENS))),
        "levenshtein",
        generate_tokens(20, 6, alphabet=TYPED_TOKENS),
    ),
    "padded-codes": StoredCase(
        partial(sc.k_medoids, 3, encode_with_padding(TOKENS), sc.levenshtein_on_numbers, seed=7),
        encode_with_padding(NEW_KNOWN_TOKENS),
    ),
    "integer-array": define_k_means_case(
        pd.DataFrame(POINTS).astype("int64").to_numpy(), "euclidean", NEW_POINTS
    ),
    # Scaling.
    "z-normalize": define_k_means_case(sc.z_normalize(SERIES), "dtw", NEW_SERIES),
    "standardize-columns": define_k_means_case(sc.standardize(POINTS), "euclidean", NEW_POINTS),
    "standardize-channels": define_k_means_case(sc.standardize(CHANNELS), "dtw", NEW_CHANNELS),
    # Readers. The new DataFrames are read with the options in `reading.replay`.
    "wide-csv-states": define_csv_case(
        create_wide_frame(generate_tokens(21, 10, 5, 5, (1, 2, 3)), MONTHS),
        partial(sc.read_sequences, columns="month", states=STATE_LABELS, **WIDE_OPTIONS),
        "optimal-matching",
        create_wide_frame(generate_tokens(22, 6, 5, 5, (1, 2, 3)), MONTHS),
        sep=";",
    ),
    "wide-csv-points": define_csv_case(
        create_wide_frame(POINTS, MEASUREMENTS),
        partial(sc.read_sequences, columns=MEASUREMENTS, **WIDE_OPTIONS),
        "euclidean",
        create_wide_frame(NEW_POINTS, MEASUREMENTS).iloc[:, ::-1],
    ),
    "wide-csv-channels": define_csv_case(
        create_wide_frame([[*pd.DataFrame(row).stack()] for row in CHANNELS], TRACK_COLUMNS),
        partial(sc.read_sequences, channels=["x", "y"], **WIDE_OPTIONS),
        "dtw",
        create_wide_frame([[*pd.DataFrame(row).stack()] for row in NEW_CHANNELS], TRACK_COLUMNS),
    ),
    "event-log": define_csv_case(
        create_event_frame(TOKENS[:8]),
        partial(sc.read_events, case="ticket", event="status", time="logged"),
        "levenshtein",
        create_event_frame(NEW_TOKENS),
    ),
    "event-log-channels": define_csv_case(
        create_event_frame(TOKENS[:8]),
        partial(
            sc.read_events, case=["origin", "ticket"], event=["status", "agent"], time="logged"
        ),
        "optimal-matching",
        create_event_frame(NEW_TOKENS),
    ),
    "spells": define_csv_case(
        create_spell_frame(ALIGNED_TOKENS[:8]),
        partial(sc.read_events, case="person", event="state", time="begin", end="until"),
        "hamming",
        create_spell_frame(NEW_TOKENS),
    ),
}


def describe_attributes(result):
    attributes = result.data.attributes
    columns = {} if attributes is None else attributes.to_dict("list")
    return {
        name: [None if pd.isna(value) else repr(value) for value in values]
        for name, values in columns.items()
    }


def describe_result(result):
    """Return the stored state of `result` as JSON values. `repr` preserves the Python types."""
    data = result.data
    return {
        "k": result.k,
        "method": result.method,
        "settings": result.settings,
        "seed": result.seed,
        "converged": result.converged,
        "distance": repr(result.distance),
        "distance_reason": result.distance_reason,
        "names": result.names and list(result.names),
        "labels": result.labels.tolist(),
        "distances": result.distances.tolist(),
        "sizes": result.sizes.tolist(),
        "centroids": repr(result.centroids),
        "first_cluster": repr(result.clusters[0]),
        "tree": None if result.tree is None else result.tree.tolist(),
        "leaves": None if result.tree is None else result.leaves.tolist(),
        "kind": data.kind,
        "lengths": data.lengths.tolist(),
        "tokens": repr(data.tokens),
        "ids": repr(data.ids),
        "id_names": list(result.to_frame().index.names),
        "weights": data.weights.tolist(),
        "has_survey_weights": bool(data.has_survey_weights),
        "times": repr(data.times),
        "states": repr(data.states),
        "channel_names": data.channel_names,
    }
