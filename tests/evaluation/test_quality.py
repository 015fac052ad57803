from itertools import permutations

import numpy as np
import pytest
from generated import make_blobs, make_token_clusters
from scipy.stats import f_oneway

import seqcluster as sc


def compute_within_discrepancy(matrix, labels, weights):
    masks = [weights * (labels == label) for label in set(labels)]
    return sum(mask @ matrix @ mask / (2 * mask.sum()) for mask in masks)


def compute_anova(matrix, labels, weights):
    total = compute_within_discrepancy(matrix, labels * 0, weights)
    within = compute_within_discrepancy(matrix, labels, weights)
    k = len(set(labels))
    return (total - within) / (k - 1) / (within / (weights.sum() - k)), 1 - within / total


def compute_quality(matrix, labels, weights):
    d, w = matrix.ravel(), np.outer(weights, weights).ravel()
    is_within = (labels[:, None] == labels).ravel()
    covariance = np.cov(d, ~is_within, aweights=w)
    signs = np.sign(d[~is_within] - d[is_within][:, None])
    joint_weights = np.outer(w[is_within], w[~is_within])
    concordant, tied, discordant = (joint_weights[signs == sign].sum() for sign in (1, 0, -1))

    def sum_first_distances(order):
        return np.diff(np.minimum(w[order].cumsum(), w[is_within].sum()), prepend=0) @ d[order]

    def compute_silhouette(self_weight):
        values = []
        for distances, label in zip(matrix, labels, strict=True):
            is_member = labels == label
            a = distances[is_member] @ weights[is_member] / (weights[is_member].sum() - self_weight)
            others = [labels == other for other in set(labels) - {label}]
            b = min(np.average(distances[other], weights=weights[other]) for other in others)
            values.append((b - a) / max(a, b))
        return np.average(values, weights=weights)

    min_sum, max_sum = sum_first_distances(d.argsort()), sum_first_distances(d.argsort()[::-1])
    return {
        "PBC": covariance[0, 1] / np.sqrt(covariance.diagonal().prod()),
        "HG": (concordant - discordant) / (concordant + discordant),
        "HGSD": (concordant - discordant) / (concordant + discordant + tied / 2),
        "ASW": compute_silhouette(1),
        "ASWw": compute_silhouette(0),
        **dict(zip(["CH", "R2"], compute_anova(matrix, labels, weights), strict=True)),
        **dict(zip(["CHsq", "R2sq"], compute_anova(matrix**2, labels, weights), strict=True)),
        "HC": (w[is_within] @ d[is_within] - min_sum) / (max_sum - min_sum),
    }


@pytest.mark.parametrize("distance", ["levenshtein", "dynamic-hamming", "ngrams"])
def test_quality_matches_definitions_with_ties_duplicates_and_weights(rng, distance):
    rows, labels, _ = make_token_clusters(rng, 3, 12, rate=0.3, length=3, alphabet=3)
    data = sc.Sequences(rows, weights=np.append(0, rng.uniform(0.2, 3, 35)))
    expected = compute_quality(sc.pairwise(data, distance), labels, data.weights)
    indices = sc.quality(sc.from_labels(data, labels, distance))
    assert indices == pytest.approx(expected)
    assert indices.sample_size is None


def test_quality_of_list_matches_single_results_and_choice_table(rng):
    points, _ = make_blobs(rng, [[0, 0], [9, 0], [0, 9]], 15)
    choice = sc.choose_k(points, "euclidean", max_clusters=5, method="hierarchical", seed=0)
    results = [choice.clustering(k) for k in range(1, 6)]
    table = sc.quality(results)
    assert table.loc[4].to_dict() == pytest.approx(sc.quality(results[3]))
    assert table.loc[1].dropna().to_dict() == {"R2": 0, "R2sq": 0}
    names = ["PBC", "HG", "HC", "ASW", "ASWw", "CH", "R2"]
    np.testing.assert_allclose(choice.table[names], table[names], atol=1e-12)
    with pytest.raises(ValueError, match="differ in their rows, weights or distance"):
        sc.quality([results[1], sc.k_means(2, points, "dtw")])
    assert sc.quality(choice) == sc.quality(choice.best)
    with pytest.raises(TypeError, match="takes a Clustering"):
        sc.quality(choice.best.labels)


@pytest.mark.parametrize("criterion", ["auto", "PBC", "HG", "HC", "ASW", "ASWw", "CH", "R2"])
def test_selected_k_is_invariant_to_survey_weight_scale(rng, criterion):
    points, _ = make_blobs(rng, [[0, 0], [20, 0], [0, 20]], 20)
    weights = rng.integers(1, 5, 60)
    small, large = (
        sc.choose_k(data, "euclidean", criterion=criterion, max_clusters=8, seed=0)
        for data in (
            sc.Sequences(points, weights=weights / 1000),
            sc.Sequences(points, weights=weights * 1000, survey_weights=True),
        )
    )
    assert small.k == large.k == 3
    assert small.table.equals(large.table)


def test_max_rows_draws_sample_and_reports_its_size(rng):
    points, labels = make_blobs(rng, [[0, 0], [5, 0]], 400)
    result = sc.from_labels(points, labels, "euclidean")
    full, sampled = sc.quality(result), sc.quality(result, max_rows=300)
    assert (sampled.sample_size, "a sample of 300 rows" in repr(sampled)) == (300, True)
    assert sampled["ASW"] == pytest.approx(full["ASW"], abs=0.04)
    for name in ("CH", "CHsq"):
        assert sampled[name] == pytest.approx(full[name], rel=0.15)
    test = sc.discrepancy(points, labels, "euclidean", max_rows=300, permutations=99)
    assert (test.sample_size, test.p_value) == (300, 0.01)
    assert test.pseudo_r2 == pytest.approx(full["R2"], abs=0.04)


def test_discrepancy_of_squared_distances_equals_anova(rng):
    values, groups = rng.normal(size=45), np.repeat(["a", "b", "c"], 15)
    test = sc.discrepancy(values[:, None], groups, "euclidean", squared=True, permutations=4000)
    expected = f_oneway(*values.reshape(3, 15))
    assert test.pseudo_f == pytest.approx(expected.statistic)
    assert test.p_value == pytest.approx(expected.pvalue, abs=0.04)
    assert test.groups["b"] == pytest.approx(values[15:30].var())


def test_p_value_matches_exhaustive_permutation_test(rng):
    rows, labels = ["aab", "aab", "abb", "bbb", "bba", "aab"], np.array([0, 0, 1, 1, 2, 2])
    weights, matrix = rng.uniform(0.2, 3, 6), sc.pairwise(rows, "hamming")
    within = [
        compute_within_discrepancy(matrix, np.array(permuted), weights)
        for permuted in permutations(labels)
    ]
    tests = [
        sc.discrepancy(
            rows, labels, "hamming", weights=weights * scale, permutations=5000, workers=workers
        )
        for scale, workers in [(1, 1), (1000, 2)]
    ]
    assert (tests[0].pseudo_f, tests[0].pseudo_r2) == pytest.approx(
        compute_anova(matrix, labels, weights)
    )
    assert tests[0].p_value == tests[1].p_value
    assert tests[0].p_value == pytest.approx(np.mean(within <= within[0] + 1e-9), abs=0.03)


def test_frequency_weights_count_cases_and_survey_weights_do_not():
    rows, by = ["aa", "ab", "bb"], {"sex": ["f", "f", "m"]}
    weighted = sc.Sequences(rows, weights=[10, 10, 10], attributes=by)
    copies = sc.discrepancy(np.repeat(rows, 10).tolist(), np.repeat(by["sex"], 10), "hamming")
    assert sc.discrepancy(weighted, "sex", "hamming") == copies
    assert copies.p_value < 0.01
    assert (
        sc.discrepancy(sc.Sequences(weighted, survey_weights=True), "sex", "hamming").p_value > 0.5
    )


@pytest.mark.parametrize("scale", [1 / 40, 1000])
def test_indices_are_invariant_to_survey_weight_scale(rng, scale):
    points, labels = rng.normal(size=(40, 2)), np.arange(40) % 2
    points[:, 0] += 3 * labels
    weights = rng.uniform(0.5, 2, 40)
    weights /= weights.mean()
    normalized, scaled = (sc.Sequences(points, weights=w) for w in (weights, weights * scale))
    expected = sc.quality(sc.from_labels(normalized, labels, "euclidean"))
    assert sc.quality(sc.from_labels(scaled, labels, "euclidean")) == pytest.approx(expected)
    assert sc.discrepancy(scaled, labels, "euclidean").pseudo_f == pytest.approx(expected["CH"])


def test_discrepancy_rejects_single_group():
    with pytest.raises(ValueError, match="two groups or more"):
        sc.discrepancy(["a", "b"], [1, 1])
