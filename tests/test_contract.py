"""Every entry point against every kind of distance, and every method and criterion."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import naive
import numpy as np
import pytest
from generated import is_same_partition, make_token_clusters
from matplotlib.figure import Figure

import seqcluster as sc
from seqcluster.clustering.registry import METHODS
from seqcluster.compute.vector import greatest, least, magnitude
from seqcluster.distances.base import DISTANCES
from seqcluster.distances.elastic import Elastic
from seqcluster.distances.features import FeatureDistance
from seqcluster.estimator import SequenceKMeans
from seqcluster.evaluation.choose_k.criteria import CRITERIA


@dataclass(frozen=True)
class OnlyBetween(sc.Distance):
    def between(self, a, b):
        return np.array([[naive.compute_hamming(x, y) for y in b] for x in a])


@dataclass(frozen=True)
class CustomCenter(sc.Distance):
    """The difference between mean levels, with a custom center."""

    reads = "numbers"

    def between(self, a, b):
        return np.array([[abs(np.mean(x) - np.mean(y)) for y in b] for x in a])

    def center(self, members, start):
        return np.array([np.median([np.mean(row) for row in members])])


class MaxDifference(NamedTuple):
    far: Any

    def cost(self, cell):
        best = least(least(cell.diagonal, cell.up), cell.left)
        return greatest(magnitude(cell.x - cell.y), best)


@dataclass(frozen=True)
class CustomRecurrence(Elastic):
    reads = "numbers"

    def rule(self, tokens, longest, channels):
        return MaxDifference(np.float64(np.inf))


@dataclass(frozen=True)
class CustomFeatures(FeatureDistance):
    reads = "numbers"

    def vectors(self, rows):
        return [[np.mean(row), np.ptp(row)] for row in rows]


def make_two_groups(numeric):
    """Rows of one length in two separated groups, and their labels."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat([0, 1], [14, 10]))
    if numeric:
        wave = np.sin(np.arange(24) / 3)
        offset = 5 * np.sin(np.arange(24) * 2.0) + 9
        rows = [(wave + group * offset + rng.normal(0, 0.1, 24)).tolist() for group in labels]
        return rows, labels
    templates = [list("abcdabcdabcd"), list("wwxxyyzzwwxx")]
    rows = [list(templates[group]) for group in labels]
    for row in rows:
        row[rng.integers(12)] = str(rng.choice(list("abcdwxyz")))
    return rows, labels


class Case(NamedTuple):
    data: Any
    dist_fun: Any
    labels: Any
    is_custom: bool  # a saved file cannot store the distance


def make_case(name):
    if name == "precomputed":
        rows, labels = make_two_groups(False)
        return Case(sc.pairwise(rows, "levenshtein"), name, labels, False)
    dist_fun = OTHER_DISTANCES.get(name, name)
    reads = DISTANCES[name].reads if name in DISTANCES else getattr(dist_fun, "reads", "auto")
    rows, labels = make_two_groups(reads == "numbers" or name == "default, numbers")
    return Case(rows, dist_fun, labels, not isinstance(dist_fun, str | None))


OTHER_DISTANCES = {
    "default, tokens": None,
    "default, numbers": None,
    "function": naive.compute_hamming,
    "only between": OnlyBetween(),
    "custom center": CustomCenter(),
    "custom recurrence": CustomRecurrence(),
    "custom features": CustomFeatures(),
}
BUILT_IN = [name for name, kind in DISTANCES.items() if kind.__module__.startswith("seqcluster.")]


# A custom recurrence is compiled in every process.
CASE_PARAMETERS = [
    pytest.param(name, marks=[pytest.mark.slow] if name == "custom recurrence" else [])
    for name in [*BUILT_IN, "precomputed", *OTHER_DISTANCES]
]


@pytest.fixture(params=CASE_PARAMETERS)
def case(request):
    return make_case(request.param)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_separated_groups_and_round_trips(case, method, tmp_path):
    result = METHODS[method].function(2, case.data, case.dist_fun)
    assert is_same_partition(result.labels.tolist(), case.labels.tolist())
    assert result.settings.keys() == METHODS[method].settings.keys()
    labels, distances = result.assign(case.data)
    assert labels.tolist() == result.labels.tolist()
    np.testing.assert_allclose(distances, result.distances, atol=1e-6)
    assert sc.stability(result, runs=2, seed=0)["jaccard"].tolist() == [1, 1]

    result.save(tmp_path / "result.json")
    loaded = sc.load(tmp_path / "result.json", case.dist_fun if case.is_custom else None)
    assert str(loaded) == str(result)
    np.testing.assert_array_equal(loaded.assign(case.data[:5]), result.assign(case.data[:5]))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_can_be_swept(case, method):
    options = {"max_clusters": 3, "criterion": "silhouette", "method": method, "seed": 0}
    choice = sc.choose_k(case.data, case.dist_fun, **options)
    assert (choice.k, choice.best.method) == (2, method)
    assert is_same_partition(choice.best.predict(case.data).tolist(), case.labels.tolist())


def test_measures_agree_with_the_matrix(case):
    matrix = sc.pairwise(case.data, case.dist_fun)
    cross_matrix = sc.pairwise(case.data, case.dist_fun, case.data[:3])
    np.testing.assert_allclose(cross_matrix, matrix[:, :3], atol=1e-6)
    widths = sc.silhouette(case.data, case.labels, case.dist_fun)
    np.testing.assert_allclose(widths, sc.silhouette(matrix, case.labels, "precomputed"), atol=1e-6)
    result = sc.k_means(2, case.data, case.dist_fun, seed=0)
    np.testing.assert_allclose(sc.sampled_silhouette(result)[1], widths, atol=1e-6)
    assert sc.elbow(case.data, case.dist_fun, ks=[1, 2], seed=0).costs[1] <= result.cost * 1.1
    assert sc.cluster_counter(4, case.data, case.dist_fun, runs=3, seed=0).runs == 3


def test_given_labels_and_their_measures_agree_with_the_matrix(case):
    matrix = sc.pairwise(case.data, case.dist_fun)
    result = sc.from_labels(case.data, case.labels, case.dist_fun)
    assert result.labels.tolist() == case.labels.tolist()
    expected = sc.quality(sc.from_labels(matrix, case.labels, "precomputed"))
    assert sc.quality(result) == pytest.approx(expected, rel=1e-4, abs=1e-6)
    test = sc.discrepancy(case.data, case.labels, case.dist_fun, permutations=99)
    assert (test.pseudo_r2, test.p_value) == pytest.approx((expected["R2"], 0.01), rel=1e-4)


def test_every_init_accepts_a_zero_weight(case):
    weights = np.append(0, np.ones(len(case.labels) - 1))
    centers = [[1], [2]] if case.dist_fun == "precomputed" else case.data[1:3]
    for init in ["k-means++", "forgy", "random-assignment", "random", centers]:
        result = sc.k_means(2, case.data, case.dist_fun, init=init, weights=weights, seed=0)
        assert result.predict(case.data).tolist() == result.labels.tolist()


def test_estimator_is_consistent_with_its_clustering(case):
    model = SequenceKMeans(2, case.dist_fun, random_state=0).fit(case.data)
    table = model.transform(case.data)
    assert table.argmin(axis=1).tolist() == model.labels_.tolist()
    np.testing.assert_allclose(table.min(axis=1), model.clustering_.distances, atol=1e-6)
    assert model.score(case.data) == pytest.approx(-model.inertia_)


def test_result_renders_as_table_html_and_figure(case):
    result = sc.k_means(2, case.data, case.dist_fun, seed=0)
    assert result.summary()["size"].tolist() == [14, 10]
    assert "<table" in result._repr_html_()
    assert sc.plot_clusters(result, align=True, ax=Figure()).axes


@pytest.mark.slow
@pytest.mark.parametrize("name", ["precomputed", "only between", "custom features"])
def test_report_contains_figures(name, tmp_path):
    case = make_case(name)
    sc.write_report(sc.k_means(2, case.data, case.dist_fun, seed=0), tmp_path / "report.html")
    assert "<img" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_criterion_finds_separated_groups(criterion, rng):
    # `max_clusters` leaves larger values of k to reject. Each group is under 10% of the rows, so
    # any split of one also violates the 5% minimum of "smallest_cluster".
    rows, labels, _ = make_token_clusters(rng, 12, 10, rate=0.1)
    choice = sc.choose_k(rows, "levenshtein", criterion=criterion, max_clusters=16, seed=0)
    assert choice.k == 12
    assert is_same_partition(choice.best.labels, labels)
