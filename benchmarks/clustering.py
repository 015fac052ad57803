"""Jobs for the three clustering methods, `predict`, and the selection of k."""

from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score

import seqcluster as sc
from benchmarks import inputs, peers
from benchmarks.harness import Job, format_cost_ratio, register_job

register_clustering = partial(register_job, "Clustering")
register_choose_k = partial(register_job, "Choosing k")
EDIT_DISTANCE = "damerau-levenshtein"


def make_cost_function(data, distance):
    """Return a function that computes the cost of a result, of a peer's centers, or of a float."""

    def compute_cost(result):
        if isinstance(result, sc.Clustering | float):
            return getattr(result, "cost", result)
        return float((sc.pairwise(result, distance, data, progress=False).min(axis=0) ** 2).sum())

    return compute_cost


def make_token_job(rows, k, scorer):
    texts = inputs.to_strings(rows)
    name = f"rapidfuzz {scorer} + FasterPAM"
    peer_calls = {
        name: lambda: float(peers.run_faster_pam(peers.run_rapidfuzz(scorer, texts).view("i4"), k))
    }
    ours = partial(sc.k_means, k, rows, EDIT_DISTANCE, seed=0)
    return Job(ours, peer_calls, format_cost_ratio, make_cost_function(rows, None))


def make_dtw_job(rows, k):
    peer_calls = {"tslearn": partial(peers.run_tslearn, rows, k)}
    warm_up = partial(peers.run_tslearn, inputs.make_series(20, 10), 2)
    ours = partial(sc.k_means, k, rows, "dtw", seed=0)
    return Job(ours, peer_calls, format_cost_ratio, make_cost_function(rows, "dtw"), warm_up)


def make_point_job(points, k, peer="scikit-learn", convert=np.asarray):
    data = convert(points)
    peer_calls = {
        "scikit-learn": lambda: peers.run_sklearn(data, k).cluster_centers_,
        "faiss": lambda: peers.run_faiss(points, k),
    }
    ours = partial(sc.k_means, k, data, "euclidean", seed=0)
    return Job(
        ours, {peer: peer_calls[peer]}, format_cost_ratio, make_cost_function(points, "euclidean")
    )


for label, k, scorer, shape in [
    ("10,000 x 30", 8, "OSA", {"count": 10_000, "length": 30}),
    ("2,000 x 30, same distance", 8, "DamerauLevenshtein", {"count": 2000, "length": 30}),
    ("40 x 30", 2, "DamerauLevenshtein", {"count": 40, "length": 30}),
    ("10,000 x 30", 200, "OSA", {"count": 10_000, "length": 30}),
    ("10,000 x 5", 8, "OSA", {"count": 10_000, "length": 5}),
    ("10,000 x 30, 70,000 tokens", 8, "OSA", {"count": 10_000, "length": 30, "alphabet": 70_000}),
    ("1,500 x 1 to 1,400", 4, "DamerauLevenshtein", {"count": 1500, "length": 14, "sigma": 1.3}),
    ("16 x 5,000, 4 tokens", 2, "DamerauLevenshtein", {"count": 16, "length": 5000, "alphabet": 4}),
]:
    register_clustering(f"k_means, tokens {label}, k={k}")(
        lambda _, k=k, scorer=scorer, shape=shape: make_token_job(
            inputs.make_token_rows(**shape, k=k), k, scorer
        )
    )
register_clustering("k_means, DTW 500 x 100, k=6")(
    lambda _: make_dtw_job(inputs.make_series(500, 100), 6)
)

for count, dimensions, k, peer, convert in [
    (40, 2, 2, "scikit-learn", np.ndarray.tolist),
    (2000, 10, 8, "scikit-learn", np.asarray),
    (20_000, 10, 8, "scikit-learn", inputs.to_frame),
    (20_000, 2, 200, "scikit-learn", np.asarray),
    (10_000, 500, 10, "scikit-learn", np.asarray),
    (100_000, 10, 20, "scikit-learn", np.asarray),
    (1_000_000, 2, 10, "scikit-learn", np.asarray),
    (10_000, 500, 10, "faiss", np.asarray),
    (100_000, 10, 20, "faiss", np.asarray),
]:
    format_label = {inputs.to_frame: ", DataFrame", np.ndarray.tolist: ", lists"}.get(convert, "")
    register_clustering(f"k_means, points {count:,} x {dimensions}, k={k}{format_label} ({peer})")(
        lambda _, shape=(count, dimensions, k), options=(peer, convert): make_point_job(
            inputs.make_points(*shape), shape[2], *options
        )
    )


def make_medoids_job(count, k, _):
    matrix = sc.pairwise(inputs.make_points(count, 5, k), "euclidean", progress=False)
    ours = partial(sc.k_medoids, k, matrix, "precomputed", seed=0)
    peer_calls = {"kmedoids": partial(peers.run_faster_pam, matrix, k)}
    return Job(ours, peer_calls, format_cost_ratio, make_cost_function(matrix, None))


for count, k in [(300, 5), (2000, 2), (5000, 10), (5000, 200)]:
    register_clustering(f"k_medoids, matrix of {count:,}, k={k}")(
        partial(make_medoids_job, count, k)
    )


def check_same_partition(ours, theirs):
    return "equal" if adjusted_rand_score(ours[0], theirs[0]) == 1 else "DIFFER"


@register_clustering("hierarchical, Ward, points 4,000 x 10")
def make_ward_job(_):
    points = inputs.make_points(4000, 10, 8)
    peer_calls = {"SciPy": lambda: fcluster(linkage(points, "ward"), 8, "maxclust")}
    return Job(
        lambda: sc.hierarchical(8, points, "euclidean").labels, peer_calls, check_same_partition
    )


@register_clustering("predict, tokens 100,000 x 30, k=8")
def make_predict_tokens_job(_):
    rows = inputs.make_token_rows(100_000, 30)
    model = sc.k_means(8, rows[:2000], EDIT_DISTANCE, seed=0, progress=False)
    texts = inputs.to_strings([*model.centroids, *rows])

    def run_peer():
        return peers.run_rapidfuzz("DamerauLevenshtein", texts[8:], texts[:8]).argmin(axis=1)

    return Job(lambda: model.predict(rows), {"rapidfuzz": run_peer})


@register_clustering("predict, points 1,000,000 x 10, k=20")
def make_predict_points_job(_):
    points = inputs.make_points(1_000_000, 10, 20)
    model = sc.k_means(20, points[:5000], "euclidean", seed=0, progress=False)
    peer_model = peers.run_sklearn(points[:5000], 20, 1, init=np.array(model.centroids))
    peer_model.cluster_centers_ = np.array(model.centroids)
    return Job(lambda: model.predict(points), {"scikit-learn": lambda: peer_model.predict(points)})


@register_clustering("planted sequences, 30% of tokens edited, 200 rows each")
def make_recovery_jobs(_):
    def make_job(k, length, alphabet):
        rows, templates = inputs.make_code_rows(200 * k, length, alphabet, k)
        ours = partial(sc.k_means, k, rows, EDIT_DISTANCE, seed=0)

        def find_templates(result):
            return [row in result.centroids for row in templates.tolist()]

        return Job(ours, compare=format_recovery, score=find_templates)

    def format_recovery(ours, _):
        return f"{sum(map(sum, ours))} of {sum(map(len, ours))} recovered"

    return [make_job(k, n, a) for k in (3, 10, 25) for n in (12, 30, 80) for a in (4, 12, 200)]


@register_choose_k("silhouette, points 10,000 x 10")
def make_point_silhouette_job(_):
    points, labels = inputs.make_points(10_000, 10, 8), np.arange(10_000) % 8
    peer_calls = {"scikit-learn": lambda: silhouette_samples(points, labels, n_jobs=-1)}
    return Job(lambda: sc.silhouette(points, labels, "euclidean"), peer_calls)


@register_choose_k("silhouette, tokens 1,500 x 30")
def make_token_silhouette_job(_):
    rows, labels = inputs.make_token_rows(1500, 30), np.arange(1500) % 8
    texts = inputs.to_strings(rows)

    def run_peer():
        matrix = peers.run_rapidfuzz("DamerauLevenshtein", texts).astype(float)
        return silhouette_samples(matrix, labels, metric="precomputed")

    return Job(
        lambda: sc.silhouette(rows, labels, EDIT_DISTANCE), {"rapidfuzz + scikit-learn": run_peer}
    )


def make_formatter(label):
    return lambda ours, theirs: f"{label}: {ours[0]}" + (f" / {theirs[0]}" if theirs else "")


@register_choose_k("elbow, points 5,000 x 10, k up to 15")
def make_elbow_job(_):
    points = inputs.make_points(5000, 10, 8)
    peer_calls = {
        "scikit-learn": lambda: [peers.run_sklearn(points, k, 5).inertia_ for k in range(1, 16)]
    }
    return Job(
        lambda: sc.elbow(points, seed=0).costs,
        peer_calls,
        lambda a, b: format_cost_ratio(a[0], b[0]),
    )


def make_counter_job(method, _):
    points = inputs.make_points(1000, 2, 3)

    def run_peer():
        runs = (
            peers.run_sklearn(points, 10, 1, seed, init="random").labels_ for seed in range(100)
        )
        return np.bincount([len(set(labels)) for labels in runs]).argmax()

    ours = partial(sc.cluster_counter, 10, points, method=method, seed=0)
    return Job(lambda: ours().k, {"scikit-learn": run_peer}, make_formatter("k of 3"))


for method in ("separate", "random"):
    register_choose_k(f"cluster_counter, {method}, points 1,000 x 2, 100 runs")(
        partial(make_counter_job, method)
    )


@register_choose_k("choose_k, points 5,000 x 10, k up to 15")
def make_choose_k_points_job(_):
    points = inputs.make_points(5000, 10, 8)

    def run_peer():
        return max(
            range(2, 16),
            key=lambda k: silhouette_score(points, peers.run_sklearn(points, k, 5).labels_),
        )

    ours = partial(sc.choose_k, points, max_clusters=15, seed=0)
    return Job(lambda: ours().k, {"scikit-learn": run_peer}, make_formatter("k of 8"))


@register_choose_k("choose_k, DTW 25,000 x 100, k up to 10")
def make_choose_k_series_job(_):
    ours = partial(sc.choose_k, inputs.make_series(25_000, 100), "dtw", max_clusters=10, seed=0)
    return Job(lambda: ours().k, compare=make_formatter("k of 6"))
