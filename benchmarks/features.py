"""Jobs for k-means with the feature distances, against equivalent pipelines of other tools."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import seqcluster as sc
from benchmarks import inputs, peers
from benchmarks.harness import Job, register_job
from benchmarks.real import load_datasets

register = partial(register_job, "Feature distances")


def format_mean_ari(ours, theirs):
    return f"mean ARI {np.mean(ours):.2f} / {np.mean(theirs):.2f}"


def run_tfidf(texts, k):
    """Cluster on character 1- to 3-grams, with 20 components and one k-means start."""
    vectorizer = TfidfVectorizer(
        analyzer="char", ngram_range=(1, 3), lowercase=False, sublinear_tf=True, min_df=2
    )
    vectors = TruncatedSVD(20, random_state=0).fit_transform(vectorizer.fit_transform(texts))
    return KMeans(k, random_state=0).fit(normalize(vectors)).labels_


def make_tfidf_job(rows, labels, k):
    return Job(
        lambda: sc.k_means(k, rows, "ngrams", seed=0).labels,
        {"scikit-learn TF-IDF, SVD, k-means": partial(run_tfidf, inputs.to_strings(rows), k)},
        format_mean_ari,
        partial(adjusted_rand_score, labels),
    )


def make_minirocket_jobs(python, datasets):
    """Return one job for each (rows, labels, k) in `datasets`."""
    theirs = peers.run_aeon(python, "minirocket", [(rows, k) for rows, _, k in datasets])

    def make_job(rows, labels, k, peer_result):
        return Job(
            lambda: sc.k_means(k, rows, "shape", seed=0).labels,
            {"aeon MiniRocket, PCA, k-means": lambda: peer_result},
            format_mean_ari,
            partial(adjusted_rand_score, labels),
        )

    return [
        make_job(*dataset, peer_result)
        for dataset, peer_result in zip(datasets, theirs, strict=True)
    ]


@register("k_means, NGrams, the labelled sets of tokens", requires=["data"])
def make_real_token_jobs(options):
    datasets = load_datasets(options.data, "tokens")
    return [
        make_tfidf_job(rows, labels, k) for _, rows, labels, k in datasets if labels is not None
    ]


@register("k_means, NGrams, 20,000 x 10 to 90, k=8")
def make_large_token_job(_):
    rng = np.random.default_rng(0)
    probabilities, labels = rng.dirichlet(np.full(40, 0.3), 8), rng.integers(8, size=20_000)
    pages = np.array([f"page{number}" for number in range(40)])
    rows = [
        rng.choice(pages, rng.integers(10, 91), p=probabilities[label]).tolist() for label in labels
    ]
    return make_tfidf_job(rows, labels, 8)


@register("k_means, Shape, every fourth set of series of one length", requires=["data", "aeon"])
def make_real_series_jobs(options):
    datasets = [
        dataset
        for dataset in load_datasets(options.data, "series")
        if len(set(map(len, dataset[1]))) == 1
    ]
    return make_minirocket_jobs(
        options.aeon, [(np.array(rows), *labels_and_k) for _, rows, *labels_and_k in datasets[::4]]
    )


@register("k_means, Shape, 5,000 x 200, k=4", requires=["aeon"])
def make_large_series_jobs(options):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=5000)
    phases = np.arange(200) / np.array([7, 12, 20, 35])[labels, None] + rng.random((5000, 1))
    rows = np.sin(2 * np.pi * phases) + rng.normal(0, 0.5, phases.shape)
    return make_minirocket_jobs(options.aeon, [(rows, labels, 4)])
