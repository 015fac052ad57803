"""User input, subclasses and modified arrays are validated before a kernel reads them."""

from contextlib import nullcontext
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
import pytest
from generated import make_token_rows

import seqcluster as sc
from seqcluster.compute.vector import least, splat
from seqcluster.distances.base import DISTANCES
from seqcluster.distances.elastic import Elastic
from seqcluster.distances.features import FeatureDistance

ENTRY_POINTS = [
    lambda data, distance: sc.k_means(3, data, distance, seed=0),
    lambda data, distance: sc.k_medoids(3, data, distance, seed=0),
    lambda data, distance: sc.hierarchical(3, data, distance),
    lambda data, distance: sc.choose_k(data, distance, seed=0),
    lambda data, distance: sc.cluster_counter(3, data, distance, runs=2),
    lambda data, distance: sc.elbow(data, distance),
    lambda data, distance: sc.silhouette(data, np.arange(len(data)) % 2, distance),
    sc.pairwise,
]


@dataclass(frozen=True)
class Formula(sc.Distance):
    formula: Any

    def between(self, a, b):
        with np.errstate(all="ignore"):
            return self.formula(a.values.reshape(len(a), 1, -1), b.values.reshape(1, len(b), -1))


class AsymmetricRule(NamedTuple):
    far: Any

    def cost(self, cell):
        return least(cell.diagonal, least(cell.up + splat(1, cell.up), cell.left))


def compute_divergence(x, y):
    return (x * np.log(x / y)).sum(axis=2)


def compute_cosine_distance(x, y):
    return 1 - (x * y).sum(axis=2) / np.sqrt((x * x).sum(axis=2) * (y * y).sum(axis=2))


@pytest.mark.parametrize("call", ENTRY_POINTS)
@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (compute_divergence, "must be symmetric"),
        (lambda x, y: 1 - compute_cosine_distance(x, y), "Equal rows must give 0"),
        (lambda x, y: -abs(x - y).sum(axis=2), "0 or more"),
        (lambda x, y: abs(x - y).sum(axis=2)[:, :1], "returned the shape"),
        (lambda x, y: abs(x - y), "returned the shape"),
    ],
)
def test_invalid_distance_subclass_is_rejected(call, formula, message, rng):
    with pytest.raises(ValueError, match=message):
        call(rng.dirichlet([1, 1, 1], 100), Formula(formula))


@pytest.mark.parametrize("call", ENTRY_POINTS)
def test_error_names_the_row_with_a_nan_distance(call, rng):
    points = rng.random((100, 3))
    points[37] = 0
    with pytest.raises(ValueError, match=r"returned nan for .*\[0., 0., 0.\]"):
        call(points, Formula(compute_cosine_distance))


@pytest.mark.parametrize("call", ENTRY_POINTS)
def test_algorithms_terminate_with_a_nonzero_self_distance(call):
    distance = Formula(lambda x, y: abs(x - y).sum(axis=2) + 1e-9 * x.sum(axis=2))
    with pytest.warns(UserWarning, match="empty") if call in ENTRY_POINTS[:3] else nullcontext():
        assert call([[1.5, 2.5], [7.5, 1.5]] * 4, distance) is not None


@pytest.mark.parametrize("call", ENTRY_POINTS)
def test_asymmetric_pairs_in_a_large_matrix_are_detected(call, rng):
    matrix = sc.pairwise(rng.normal(size=(1200, 2)))
    for i, j in [(1, 2), (2, 3), (3, 1)]:
        matrix[i, j], matrix[j, i] = 0.25, 0.5
    with pytest.raises(ValueError, match=r"0.25 at \[1, 2\] but 0.5 .* symmetric"):
        call(matrix, "precomputed")


def test_matrix_asymmetry_within_rounding_is_accepted(rng):
    matrix = 1 - np.eye(1100)
    for i, j in [(0, 1), (1, 2), (2, 0)]:
        matrix[i, j] -= 1e-9
    assert sc.hierarchical(2, matrix, "precomputed", linkage="average").sizes.sum() == 1100
    assert sc.k_medoids(2, matrix, "precomputed").cost == pytest.approx(1098)


def test_new_precomputed_rows_are_validated_as_distances(rng):
    matrix = sc.pairwise(rng.normal(size=(40, 2)))
    assert (sc.pairwise(matrix, "precomputed", matrix) == matrix).all()
    with pytest.raises(ValueError, match="distances to the 40"):
        sc.pairwise(matrix, "precomputed", matrix[:, :5])
    with pytest.raises(ValueError, match="row of the matrix"):
        sc.k_means(2, matrix, "precomputed", init=[[0], [40]])


@pytest.mark.parametrize("center", [[99, 0], [-1], [0.5], [[0, 1]], 0, "a"])
def test_invalid_center_is_rejected(center):
    class InvalidCenter(sc.Levenshtein):
        def center(self, members, start):
            return center

    with pytest.raises(ValueError, match="center that is not a row"):
        sc.k_means(1, ["abc", "abd"], InvalidCenter())


def test_center_with_a_higher_cost_is_discarded():
    class ReversedCenter(sc.Levenshtein):
        def center(self, members, start):
            return start[::-1]

    assert sc.k_means(1, ["abc", "abc", "abd"], ReversedCenter(), init=["abc"]).centroids == ["abc"]


@pytest.mark.parametrize("table", [np.zeros(3), np.zeros((1, 2)), np.full((3, 2), np.nan)])
def test_invalid_vectors_are_rejected(table):
    class Features(FeatureDistance):
        def vectors(self, rows):
            return table

    with pytest.raises(ValueError, match=r"returned the shape|not a finite number"):
        sc.k_means(2, ["a", "b", "c"], Features())


@pytest.mark.parametrize("far", [np.uint8(255), np.inf, np.int8(9)])
def test_invalid_lane_type_is_rejected(far):
    class Rule(NamedTuple):
        far: Any

    class Narrow(Elastic):
        def rule(self, tokens, longest, channels):
            return Rule(far)

    with pytest.raises((TypeError, ValueError), match=r"cannot hold|field `far`"):
        sc.pairwise([[0.5, 300.5], [1.5]], Narrow())


@pytest.mark.parametrize("name", [name for name, cls in DISTANCES.items() if cls.is_verified])
def test_subclass_of_a_built_in_distance_is_validated(name):
    class Subclass(DISTANCES[name]):
        def between(self, a, b):
            return np.full((len(a), len(b)), np.nan)

        def vectors(self, rows):
            return np.full((len(rows), 1), np.nan)

    assert not Subclass.is_verified
    with pytest.raises(ValueError, match=r"returned nan|not a finite number"):
        sc.pairwise([[1, 2], [3, 4]], Subclass())


@pytest.mark.parametrize("base_class", [sc.Levenshtein, sc.OptimalMatching, sc.DTW])
def test_subclass_rule_is_not_assumed_to_be_symmetric(base_class, rng):
    class Asymmetric(base_class):
        def rule(self, tokens, longest, channels):
            return AsymmetricRule(np.float64(np.inf))

    with pytest.raises(ValueError, match="must be symmetric"):
        sc.pairwise(make_token_rows(rng, 200, 3, 8), Asymmetric())


def test_subclass_keeps_the_values_of_its_base_class(rng):
    class Subclass(sc.DamerauLevenshtein):
        pass

    rows = make_token_rows(rng, 100)
    assert (sc.pairwise(rows, Subclass()) == sc.pairwise(rows, sc.DamerauLevenshtein())).all()


@pytest.mark.parametrize("distance", [sc.Levenshtein(), sc.Hamming(), sc.DTW(), sc.Euclidean()])
def test_incompatible_operands_are_rejected(distance):
    letters, numbers = sc.Sequences(["abc"]), sc.Sequences([[1e9, -5.5]])
    for a, b in [(letters, sc.Sequences(["z"])), (numbers, letters), (letters, numbers)]:
        with pytest.raises(ValueError, match=r"different tokens|compares tokens"):
            distance.between(a, b)


def test_modified_arrays_are_rejected():
    for name, value in [("values", 99), ("values", -1), ("offsets", 50), ("weights", -1)]:
        data = sc.Sequences(["abc", "abd", "xyz"])
        sc.k_means(2, data)
        getattr(data, name)[1] = value
        with pytest.raises(ValueError, match=r"code outside|and sum to|weight -1"):
            sc.k_means(2, data)


def test_similarity_function_is_rejected():
    def compute_similarity(x, y):
        return SequenceMatcher(None, x, y).ratio()

    with pytest.raises(ValueError, match="must return 0 for equal rows"):
        sc.k_means(2, ["abc", "abd", "xyz"], compute_similarity)


def test_asymmetric_function_gives_a_symmetric_matrix(rng):
    matrix = sc.pairwise(rng.random((50, 1)), lambda x, y: max(x[0] - y[0], 2 * (y[0] - x[0])))
    assert (matrix == matrix.T).all()


def test_built_in_name_cannot_be_registered_again():
    with pytest.raises(ValueError, match="name of a built-in distance"):
        type("Custom", (sc.Distance,), {"name": "dtw"})
