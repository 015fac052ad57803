"""Jobs for the distance of one pair, and for `pairwise`."""

import math
from functools import partial

import numpy as np
from rapidfuzz import distance as scorers
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances
lazy from dtaidistance.dtw import distance_fast

import seqcluster as sc
from benchmarks import inputs, peers
from benchmarks.harness import Job, register_job

register_pair, register_matrix = (
    partial(register_job, "One pair"),
    partial(register_job, "pairwise"),
)
EDIT_DISTANCES = {
    "Damerau-Levenshtein": (sc.DamerauLevenshtein(), "DamerauLevenshtein"),
    "restricted": (sc.DamerauLevenshtein(restricted=True), "OSA"),
    "Levenshtein": (sc.Levenshtein(), "Levenshtein"),
    "LCS": (sc.LCS(), "Indel"),
    "Hamming": (sc.Hamming(), "Hamming"),
}


def make_dtw_pair_job(length, _):
    x, y = inputs.make_series(2, length).tolist()
    peer_calls = {
        "dtaidistance": lambda: distance_fast(np.array(x), np.array(y), use_pruning=False)
    }
    return Job(lambda: sc.dtw_distance(x, y), peer_calls, calls=1000 if length < 100 else 2)


def make_edit_pair_job(name, length, _):
    (ours, scorer), (x, y) = EDIT_DISTANCES[name], inputs.make_token_rows(2, length, k=50)
    theirs, (a, b) = getattr(scorers, scorer).distance, inputs.to_strings([x, y])
    peer_calls = {"rapidfuzz": lambda: theirs(x, y)}
    if length > 100:
        peer_calls["rapidfuzz on strings"] = lambda: theirs(a, b)
    if name == "Levenshtein":
        peer_calls["StringZilla"] = lambda: peers.run_stringzilla([a], [b]).item()
    return Job(lambda: ours(x, y), peer_calls, calls=1000 if length < 100 else 2)


register_pair("DTW, length 5,000")(partial(make_dtw_pair_job, 5000))
register_pair("Damerau-Levenshtein, length 5,000")(
    partial(make_edit_pair_job, "Damerau-Levenshtein", 5000)
)
register_pair("Levenshtein, length 5,000")(partial(make_edit_pair_job, "Levenshtein", 5000))
register_pair("DTW, length 10")(partial(make_dtw_pair_job, 10))
register_pair("Damerau-Levenshtein, length 10")(
    partial(make_edit_pair_job, "Damerau-Levenshtein", 10)
)


@register_pair("Euclidean, length 10")
def make_euclidean_pair_job(_):
    x, y = inputs.make_series(2, 10).tolist()
    return Job(lambda: sc.euclidean_distance(x, y), {"math": lambda: math.dist(x, y)}, calls=1000)


def make_edit_matrix_job(name, make_rows, _):
    """seqcluster receives lists of string tokens. The peers receive pre-encoded strings."""
    (distance, scorer), rows = EDIT_DISTANCES[name], make_rows()
    texts = inputs.to_strings(rows)
    peer_calls = {"rapidfuzz": lambda: peers.run_rapidfuzz(scorer, texts)}
    if name == "Levenshtein" and len(texts[0]) < 100:  # it is much slower on longer rows
        peer_calls["StringZilla"] = lambda: peers.run_stringzilla(texts)
    return Job(lambda: sc.pairwise(rows, distance), peer_calls)


for name, shape, *arguments in [
    ("Damerau-Levenshtein", "1,500 x 30", 1500, 30),
    ("Damerau-Levenshtein", "1,500 x 30, 900 tokens", 1500, 30, 900),
    ("Damerau-Levenshtein", "192 x 300", 192, 300),
    ("Damerau-Levenshtein", "40 x 30", 40, 30),
    ("Damerau-Levenshtein", "3,000 x 5", 3000, 5),
    ("Damerau-Levenshtein", "8 x 5,000, 4 tokens", 8, 5000, 4),
    ("restricted", "4,000 x 30", 4000, 30),
    ("restricted", "1,000 x 170", 1000, 170),
    ("restricted", "40 x 30", 40, 30),
    ("Levenshtein", "4,000 x 30", 4000, 30),
    ("Levenshtein", "1,000 x 170", 1000, 170),
    ("LCS", "4,000 x 30", 4000, 30),
    ("LCS", "1,000 x 170", 1000, 170),
    ("Hamming", "4,000 x 30", 4000, 30),
]:
    register_matrix(f"{name}, {shape}")(
        partial(make_edit_matrix_job, name, partial(inputs.make_token_rows, *arguments))
    )
for name in ("Damerau-Levenshtein", "restricted"):
    make_ragged_rows = partial(inputs.make_token_rows, 1000, 14, 1700, sigma=1.3)
    register_matrix(f"{name}, 1,000 x 1 to 1,400")(
        partial(make_edit_matrix_job, name, make_ragged_rows)
    )
register_matrix("restricted, 4,000 x 30, from 70,000 tokens")(
    partial(
        make_edit_matrix_job,
        "restricted",
        partial(inputs.make_token_rows, 4000, 30, 70_000, k=4000),
    )
)


def make_dtw_matrix_job(count, length, _, window=None, channels=None, ragged=False):
    data = rows = inputs.make_series(count, length, channels=channels)
    if ragged:
        rows = [row[: 10 + i * 37 % (length - 10)].copy() for i, row in enumerate(rows)]
        data = [row.tolist() for row in rows]
    peer_calls = {"dtaidistance": lambda: peers.run_dtaidistance(rows, window)}
    return Job(lambda: sc.pairwise(data, sc.DTW(window)), peer_calls)


register_matrix("DTW, 300 x 128, array")(partial(make_dtw_matrix_job, 300, 128))
register_matrix("DTW, 300 x 10 to 300, lists")(partial(make_dtw_matrix_job, 300, 300, ragged=True))
register_matrix("DTW, 3,000 x 5")(partial(make_dtw_matrix_job, 3000, 5))
register_matrix("DTW, 6 x 5,000")(partial(make_dtw_matrix_job, 6, 5000))
register_matrix("DTW, window 10, 600 x 128")(partial(make_dtw_matrix_job, 600, 128, window=10))
register_matrix("DTW, 3 channels, 200 x 128")(partial(make_dtw_matrix_job, 200, 128, channels=3))


@register_matrix("MSM, 300 x 128", requires=["aeon"])
def make_msm_matrix_job(options):
    rows = inputs.make_series(300, 128)
    peer_calls = {"aeon": lambda: peers.run_aeon(options.aeon, "msm", [(rows.tolist(),)])[0]}
    return Job(lambda: sc.pairwise(rows, "msm"), peer_calls)


def make_optimal_matching_job(costs, options):
    rows = [row[:30] for row in inputs.make_token_rows(2000, 45, 8)]
    distance = sc.OptimalMatching(sc.transition_costs(rows) if costs == "TRATE" else costs)
    peer_calls = {"TraMineR": lambda: peers.run_traminer(options.rscript, rows, costs)}
    return Job(lambda: sc.pairwise(rows, distance), peer_calls, workers=1)  # TraMineR uses one core


for label, costs in [("transition costs", "TRATE"), ("constant cost 1.5", 1.5)]:
    register_matrix(f"optimal matching, {label}, 2,000 x 30, one core", ["rscript"])(
        partial(make_optimal_matching_job, costs)
    )


def make_throughput_job(rows, distance):
    cells = len(rows) * (len(rows) - 1) / 2 * len(rows[0]) ** 2
    return Job(lambda: sc.pairwise(rows, distance), compare=lambda *_: "", workers=1, cells=cells)


@register_matrix("MSM, 400 x 144, one core")
def make_msm_throughput_job(_):
    return make_throughput_job(inputs.make_series(400, 144), "msm")


@register_matrix("optimal matching, transition costs, 600 x 144, one core")
def make_optimal_matching_throughput_job(_):
    rows = [row[:144] for row in inputs.make_token_rows(600, 200, 8)]
    return make_throughput_job(rows, sc.OptimalMatching(sc.transition_costs(rows)))


def make_euclidean_matrix_job(count, dimensions, _):
    points = inputs.make_points(count, dimensions, 5)
    peer_calls = {"scikit-learn": lambda: euclidean_distances(points)}
    peer_calls["SciPy"] = lambda: cdist(points, points)
    return Job(lambda: sc.pairwise(points, "euclidean"), peer_calls)


register_matrix("Euclidean, 4,000 x 2")(partial(make_euclidean_matrix_job, 4000, 2))
register_matrix("Euclidean, 2,000 x 500")(partial(make_euclidean_matrix_job, 2000, 500))
