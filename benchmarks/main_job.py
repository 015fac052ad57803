"""The main job: `choose_k` and the command with default options, and the follow-up analyses."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics import adjusted_rand_score, silhouette_score
lazy import kmedoids
lazy from tslearn import clustering as tslearn_clustering

import seqcluster as sc
from benchmarks import inputs, peers
from benchmarks.harness import Job, register_job
from benchmarks.real import load_datasets
from benchmarks.workflows import make_command_job, make_temporary_directory, make_threads_job

SECTION = "The main job"
register = partial(register_job, SECTION)
# Some datasets have integer tokens, which the command would reject as ambiguous.
FLAGS = {"tokens": ["--kind", "tokens"], "series": []}
K_VALUES = range(2, 11)
# Each report takes seconds, so only these datasets are used.
REPORT_DATASETS = ("tokens/mvad", "tokens/reuters", "series/CBF")


def make_careers(count=1000, months=264):
    """Return synthetic life courses: a few long spells of nine states, in about six orders."""
    rng = np.random.default_rng(0)
    orders, rows = [rng.permutation(9)[:5] for _ in range(6)], []
    for number in rng.integers(len(orders), size=count):
        states = orders[number][: rng.integers(2, 6)]
        states = np.where(rng.random(len(states)) < 0.2, rng.integers(9, size=len(states)), states)
        spells = rng.multinomial(months, rng.dirichlet([2] * len(states)))
        rows.append([f"state{state}" for state in np.repeat(states, spells)])
    return rows


def run_choose_k(data, **options):
    # Slicing returns a new `Sequences` with no cached state, such as feature vectors.
    return sc.choose_k(data[:], seed=0, **options).best.labels


def run_medoids_sweep(texts, silhouette):
    """Run FasterPAM for each k on rapidfuzz's OSA matrix, and select by silhouette."""
    matrix = peers.run_rapidfuzz("OSA", texts).astype(np.float32)
    labelings = [kmedoids.fasterpam(matrix, k, random_state=0).labels for k in K_VALUES]
    if silhouette == "kmedoids":
        return max(labelings, key=lambda labels: kmedoids.silhouette(matrix, labels)[0])
    return max(labelings, key=partial(silhouette_score, matrix, metric="precomputed"))


def run_tslearn_sweep(rows):
    """Run tslearn's Euclidean k-means for each k, and select by silhouette."""
    labelings = [
        tslearn_clustering.TimeSeriesKMeans(k, random_state=0).fit(rows).labels_ for k in K_VALUES
    ]
    return max(
        labelings, key=partial(tslearn_clustering.silhouette_score, rows, metric="euclidean")
    )


def make_choose_k_job(peer_calls, data, classes):
    def compute_ari(labels):
        return np.nan if classes is None else adjusted_rand_score(classes, labels)

    def format_mean_ari(ours, theirs):
        if np.isnan(ours).all():
            return ""
        return f"mean ARI {np.nanmean(ours):.2f} / {np.nanmean(theirs):.2f}"

    return Job(partial(run_choose_k, data), peer_calls, format_mean_ari, compute_ari)


def make_token_sweep_job(rows, classes=None, silhouette="kmedoids"):
    theirs = partial(run_medoids_sweep, inputs.to_strings(rows), silhouette)
    name = f"rapidfuzz, FasterPAM, silhouette of {silhouette}"
    return make_choose_k_job({name: theirs}, sc.Sequences(rows, kind="tokens"), classes)


def make_real_token_jobs(silhouette, options):
    datasets = load_datasets(options.data, "tokens")
    return [make_token_sweep_job(rows, classes, silhouette) for _, rows, classes, _ in datasets]


register("choose_k, every set of tokens", requires=["data"])(
    partial(make_real_token_jobs, "scikit-learn")
)
register("the same, against a faster silhouette", requires=["data"])(
    partial(make_real_token_jobs, "kmedoids")
)
register("choose_k, generated careers 1,000 x 264")(lambda _: make_token_sweep_job(make_careers()))


@register("choose_k, every set of series of one length", requires=["data"])
def make_real_series_jobs(options):
    return [
        make_choose_k_job(
            {"tslearn": partial(run_tslearn_sweep, np.array(rows, float)[..., None])},
            sc.Sequences(rows, kind="numbers"),
            classes,
        )
        for _, rows, classes, _ in load_datasets(options.data, "series")
        if len(set(map(len, rows))) == 1
    ]


def make_command_jobs(kind, options):
    files = [path for path in sorted((options.data / kind).glob("*.csv")) if "." not in path.stem]
    # Earlier jobs have filled the compilation cache, so no warm-up run is needed.
    return [replace(make_command_job(path, *FLAGS[kind]), is_cold=True) for path in files]


register("the command, every set of tokens", requires=["data"])(
    partial(make_command_jobs, "tokens")
)
register("the command, every set of series", requires=["data"])(
    partial(make_command_jobs, "series")
)


@register("the command with --report, on mvad, reuters and CBF", requires=["data"])
def make_report_jobs(options):
    report = ["--report", make_temporary_directory() / "report.html"]
    return [
        make_command_job(options.data / f"{name}.csv", *FLAGS[name.split("/")[0]], *report)
        for name in REPORT_DATASETS
    ]


def make_follow_up_jobs(call, options):
    """Return one job per token or series dataset, which passes its clustering to `call`."""
    jobs = []
    for subdirectory, kind in (("tokens", "tokens"), ("series", "numbers")):
        for _, rows, _, _ in load_datasets(options.data, subdirectory):
            best = sc.choose_k(sc.Sequences(rows, kind=kind), seed=0, progress=False).best
            jobs.append(Job(partial(call, best), compare=lambda *_: ""))
    return jobs


register("stability, every set of tokens and series", requires=["data"])(
    partial(make_follow_up_jobs, lambda best: sc.stability(best, seed=0))
)
register("cluster_counter, the same sets", requires=["data"])(
    partial(make_follow_up_jobs, lambda best: sc.cluster_counter(10, best.data, seed=0))
)


@register("2 threads, choose_k, tokens 5,000 x 30")
def make_token_threads_job(_):
    return make_threads_job(partial(run_choose_k, sc.Sequences(inputs.make_token_rows(5000, 30))))


@register("2 threads, choose_k, series 5,000 x 100")
def make_series_threads_job(_):
    return make_threads_job(partial(run_choose_k, sc.Sequences(inputs.make_series(5000, 100))))


@register("2 threads, choose_k, generated careers 1,000 x 264")
def make_career_threads_job(_):
    return make_threads_job(partial(run_choose_k, sc.Sequences(make_careers())))
