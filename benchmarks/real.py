"""Jobs on real, labeled datasets. Each job pools its datasets by geometric means.

The directory has `series/NAME.csv`, `tokens/NAME.csv` and `points/NAME.txt`. Labels, one per line,
are in `NAME.labels` in the same directory or in `points-labels/`.
"""

from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score

import seqcluster as sc
from benchmarks import peers
from benchmarks.clustering import make_dtw_job, make_point_job, make_token_job
from benchmarks.harness import Job, register_job

register = partial(register_job, "Real data")
K_WITHOUT_LABELS = 6
MAX_CELLS = 1e7  # DP cells between all rows of a dataset and one center


def load_datasets(directory, kind):
    """Yield each dataset's name, rows, labels (or None) and k."""
    for path in sorted((directory / kind).glob("*.txt" if kind == "points" else "*.csv")):
        if "." not in path.stem:
            paths = [
                directory / f"{kind}{suffix}" / f"{path.stem}.labels" for suffix in ("", "-labels")
            ]
            labels = next((np.loadtxt(file, int) for file in paths if file.exists()), None)
            rows = sc.read_data(path, kind="tokens" if kind == "tokens" else "numbers")
            yield path.stem, rows, labels, K_WITHOUT_LABELS if labels is None else len(set(labels))


def load_small_series(directory):
    """Return the datasets on which the peers take seconds rather than minutes."""
    return [
        (rows, labels, k)
        for _, rows, labels, k in load_datasets(directory, "series")
        if sum(len(row) ** 2 for row in rows) <= MAX_CELLS
    ]


@register("k_means, DTW, the smaller sets of series", requires=["data"])
def make_series_jobs(options):
    return [make_dtw_job(rows, k) for rows, _, k in load_small_series(options.data)]


@register("k_means, MSM, those of one length", requires=["data", "aeon"])
def make_msm_jobs(options):
    datasets = [
        dataset
        for dataset in load_small_series(options.data)
        if len(set(map(len, dataset[0]))) == 1
    ]
    theirs = peers.run_aeon(options.aeon, "kasba", [(rows, k) for rows, _, k in datasets])

    def make_job(rows, labels, k, peer_result):
        return Job(
            lambda: sc.k_means(k, rows, "msm", seed=0).labels,
            {"aeon KASBA": lambda: peer_result},
            lambda ours, theirs: f"mean ARI {np.mean(ours):.3f} / {np.mean(theirs):.3f}",
            partial(adjusted_rand_score, labels),
        )

    return [
        make_job(*dataset, peer_result)
        for dataset, peer_result in zip(datasets, theirs, strict=True)
    ]


@register("k_means, Damerau-Levenshtein, every set of tokens", requires=["data"])
def make_token_jobs(options):
    return [
        make_token_job(rows, k, "OSA") for _, rows, _, k in load_datasets(options.data, "tokens")
    ]


@register("k_means, the points of 2,000 rows or more", requires=["data"])
def make_point_jobs(options):
    datasets = load_datasets(options.data, "points")
    return [
        make_point_job(np.array(rows, float), k) for _, rows, _, k in datasets if len(rows) >= 2000
    ]


@register("k_means, 100 seeds on each of those", requires=["data"])
def make_seed_jobs(options):
    def make_job(name, points, labels, k):
        means = np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])

        def is_one_to_one(result):
            distances = sc.pairwise(result.centroids, "euclidean", means, progress=False)
            return len(set(distances.argmin(axis=0))) == len(set(distances.argmin(axis=1))) == k

        return Job(
            lambda: [sc.k_means(k, points, "euclidean", seed=seed) for seed in range(100)],
            compare=lambda ours, _: "one center in each true cluster: {}% on {}, the worst".format(
                *min(ours)
            ),
            score=lambda results: (sum(map(is_one_to_one, results)), name),
        )

    datasets = load_datasets(options.data, "points")
    return [
        make_job(name, np.array(rows, float), *labels_and_k)
        for name, rows, *labels_and_k in datasets
        if len(rows) >= 2000
    ]
