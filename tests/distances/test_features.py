"""The distances that map rows to feature vectors."""

import pickle
from dataclasses import replace
from functools import partial

import families
import naive_features as naive
import numpy as np
import pytest
from generated import make_number_rows, make_token_rows
from sklearn.metrics import adjusted_rand_score

import seqcluster as sc
from seqcluster.distances import learning
from seqcluster.distances.kernels.convolution import Filters, compute_responses, pool_responses
from seqcluster.distances.kernels.ngram_counts import count_ngrams


def make_points(rng, count):
    return (rng.normal(size=(count, 3)) * [1, 50, 1000]).tolist()


CASES = {
    "ngrams": (sc.NGrams(), make_token_rows),
    "anchored": (sc.NGrams(2, anchored=True), make_token_rows),
    "shape": (sc.Shape(), make_number_rows),
    "shape of channels": (sc.Shape(level=False), partial(make_number_rows, channels=3)),
    "standardized": (sc.Standardized(), make_points),
    "resampled": (sc.Resampled(), partial(make_number_rows, channels=2)),
}
parametrize_distances = pytest.mark.parametrize(
    ("distance", "make_rows"), CASES.values(), ids=CASES
)


def compute_vectors(distance, rows, **options):
    data = sc.Sequences(rows, **options)
    return distance.fit(data).vectors(data)


@pytest.mark.parametrize("anchored", [False, True])
@pytest.mark.parametrize("n", [1, 2, 3, 50])
def test_ngrams_match_reference(n, anchored, rng):
    rows = [*make_token_rows(rng, 15), ["t1"]]
    expected = naive.compute_ngram_distances(rows, n, anchored)
    np.testing.assert_allclose(sc.pairwise(rows, sc.NGrams(n, anchored)), expected, atol=1e-3)


def test_ngrams_of_a_large_vocabulary_have_distinct_columns(rng):
    rows = [rng.integers(3000, size=length).tolist() for length in rng.integers(0, 200, 100)]
    data = sc.Sequences(rows, kind="tokens")
    counts, keys = count_ngrams(data.values, data.offsets, 3, False)
    expected = [naive.count_ngrams(row, 3) for row in rows]
    assert len(keys) == len(set().union(*expected))
    for row_index, ngrams in enumerate(expected):
        assert counts.values[counts.rows == row_index].tolist() == list(ngrams.values())


def test_filters_match_reference(rng):
    # Multiples of 1/4 sum exactly, so that both versions fall on the same side of every threshold.
    lengths = np.array([40, 1, 2, 33, 33, 7, 70])
    offsets = np.concatenate([[0], lengths.cumsum()])
    inputs = rng.integers(-8, 8, (2, offsets[-1])).astype(np.float32) / 4
    filters = Filters(
        np.array([[1, 0], [-1, 1], [0, 1]], np.float32),
        np.array([1, 3, 10**12]),
        np.array([0.25, 0, 0.5], np.float32),
        rng.integers(9, size=(3, 2, 3)),
    )
    thresholds = rng.normal(size=(3, 2, 2)).astype(np.float32)
    rows = np.split(inputs, offsets[1:-1], axis=1)
    expected = [naive.pool_row(row, filters, thresholds) for row in rows]
    np.testing.assert_allclose(
        pool_responses(inputs, offsets, filters, thresholds), expected, atol=1e-6
    )
    middle = compute_responses(inputs, offsets, filters, np.full((len(rows), 1), 0.5))[0, 1, :, 0]
    responses = [naive.compute_filter_response(row[0], 1, 0.25, filters.taps[0, 1]) for row in rows]
    assert middle.tolist() == [response[len(response) // 2] for response in responses]


def test_leading_components_match_full_svd(rng):
    table = (rng.normal(size=(300, 90)) * 0.85 ** np.arange(90)).astype(np.float32)
    values, components = learning.compute_leading_components(table.dot, table.T.dot, len(table))
    _, expected, directions = np.linalg.svd(table)
    np.testing.assert_allclose(values, expected[:20], rtol=1e-2)
    np.testing.assert_allclose(abs((directions[:10] * components.T[:10]).sum(axis=1)), 1, 1e-3)


def test_resampled_interpolates_and_decodes_means(rng):
    rows = make_number_rows(rng, 20, channels=2)
    expected = np.array([naive.resample_row(row, 7) for row in rows])
    np.testing.assert_allclose(
        compute_vectors(sc.Resampled(7), rows), expected.reshape(20, -1), atol=1e-12
    )
    np.testing.assert_allclose(
        sc.k_means(1, rows, "resampled:length=7").centroids[0], expected.mean(0)
    )


def test_standardized_points_keep_their_units(rng):
    rows = make_points(rng, 50)
    np.testing.assert_allclose(
        sc.pairwise(rows, "standardized"), sc.pairwise(sc.standardize(rows), "euclidean"), atol=1e-9
    )
    result = sc.k_means(2, rows, "standardized", seed=0)
    means = [np.mean(cluster, axis=0) for cluster in result.clusters]
    np.testing.assert_allclose(result.centroids, means)


@parametrize_distances
def test_vectors_do_not_depend_on_row_order_or_chunks(distance, make_rows, rng, monkeypatch):
    data = sc.Sequences(make_rows(rng, 70))
    fitted = distance.fit(data)
    expected = fitted.vectors(data)
    assert (fitted.vectors(data[::-1]) == expected[::-1]).all()
    monkeypatch.setattr(learning, "_CHUNK_VALUES", 5)
    assert (fitted.vectors(data) == expected).all()


@parametrize_distances
def test_weights_equal_duplicated_rows_at_any_scale(distance, make_rows, rng):
    rows, weights = make_rows(rng, 60), rng.integers(0, 4, 60)
    copies = [row for row, weight in zip(rows, weights, strict=True) for _ in range(weight)]
    expected = sc.pairwise(rows, distance.fit(sc.Sequences(copies)))
    for scale in (1, 1 / 1024):
        weighted = distance.fit(sc.Sequences(rows, weights=weights * scale))
        np.testing.assert_allclose(sc.pairwise(rows, weighted), expected, atol=1e-9)


@parametrize_distances
def test_loaded_result_predicts_the_same_labels(distance, make_rows, rng, tmp_path):
    rows, new_rows = make_rows(rng, 60), make_rows(rng, 20)
    result = sc.k_means(3, rows, distance, seed=0)
    result.save(tmp_path / "result.json")
    for copy in (sc.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result))):
        assert (copy.predict(rows) == result.labels).all()
        assert (copy.assign(new_rows)[1] == result.assign(new_rows)[1]).all()
        assert copy.distance(*new_rows[:2]) == pytest.approx(
            sc.pairwise(new_rows, result.distance)[0, 1]
        )


@parametrize_distances
@pytest.mark.parametrize("count", [1, 2, 9, 10])
def test_duplicate_rows_have_equal_distances_in_small_samples(distance, make_rows, count, rng):
    rows = make_rows(rng, count)
    matrix = sc.pairwise(rows * 2, distance)
    assert (matrix[:count] == matrix[count:]).all()
    assert not matrix.diagonal().any()
    assert matrix.any() == (count > 1)


@pytest.mark.parametrize("name", ["ngrams", "shape"])
def test_centroid_is_the_most_typical_row(name, rng):
    distance, make_rows = CASES[name]
    result = sc.k_means(3, make_rows(rng, 50), distance, seed=0)
    for cluster, center in enumerate(result.centroids):
        lengths = list(map(len, result.clusters[cluster]))
        low, high = np.quantile(lengths, [0.25, 0.75], method="inverted_cdf")
        nearest_first = [result.data[int(row)] for row in result.get_members(cluster)[0]]
        assert center == next(row for row in nearest_first if low <= len(row) <= high)
    assert result.centroids == [result.data[row] for row in result.summary()["typical"]]


def test_ngrams_ignore_token_names_and_accept_unseen_tokens(rng):
    rows = make_token_rows(rng, 80)
    renamed = [[{"t0": "z", "t1": 7}.get(token, token) for token in row] for row in rows]
    assert (compute_vectors(sc.NGrams(), rows) == compute_vectors(sc.NGrams(), renamed)).all()
    fitted = sc.NGrams().fit(sc.Sequences(rows))
    assert fitted(["new", "words"], rows[0]) == pytest.approx(1)


def test_shape_is_scale_invariant_and_can_ignore_level(rng):
    rows = rng.normal(size=(40, 50)).cumsum(axis=1)
    expected = sc.pairwise(rows, "shape")
    np.testing.assert_allclose(sc.pairwise(rows * 2.0**200, "shape"), expected, atol=1e-6)
    shapes_only = sc.Shape(level=False).fit(sc.Sequences(rows))
    assert shapes_only(rows[0], rows[0] * 4 + 64) < 0.01


@pytest.mark.parametrize(("level_step", "amplitude_ratio"), [(1, 1), (0, 3)])
def test_shape_separates_waves_by_level_or_amplitude(level_step, amplitude_ratio, rng, tmp_path):
    labels = np.arange(120) % 4
    waves = np.sin(np.arange(100) / 5 + rng.uniform(0, 2 * np.pi, (120, 1)))
    rows = waves * amplitude_ratio ** labels[:, None] + level_step * labels[:, None]
    rows += rng.normal(0, 0.1, rows.shape)
    result = sc.k_means(4, rows, "shape", seed=0)
    assert adjusted_rand_score(labels, result.labels) == 1
    result.save(tmp_path / "waves.json")
    assert (sc.load(tmp_path / "waves.json").predict(rows) == result.labels).all()
    assert sc.Shape(level=False).fit(rows).learned.level_groups is None


def test_shape_pair_distance_ranks_phase_below_frequency():
    steps = np.arange(100)
    wave, shifted, faster = np.sin(steps / 5), np.sin(steps / 5 + 1), np.sin(steps / 1.5)
    assert 0 < sc.Shape()(wave, shifted) < sc.Shape()(wave, faster)


@pytest.mark.parametrize(
    ("family", "name"),
    [
        (families.make_content_row, "ngrams"),
        (families.make_order_row, "ngrams"),
        (families.make_frequency_row, "shape"),
        (families.make_shape_row, "shape"),
    ],
)
def test_sampled_fit_recovers_groups_on_any_worker_count(family, name, rng, monkeypatch):
    monkeypatch.setattr(learning, "_SAMPLE_VALUES", 1)
    rows, labels = families.make_groups(family, rng, group_size=300)
    serial, parallel = (sc.k_means(3, rows, name, seed=0, workers=workers) for workers in (1, 2))
    assert (serial.distances == parallel.distances).all()
    assert adjusted_rand_score(labels, serial.labels) > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sc.NGrams(0), "n must be a whole number"),
        (lambda: sc.pairwise(["ab", "cd"], "shape"), "compares numbers"),
        (lambda: sc.pairwise([[1.5], []], "shape"), "row 1 is empty"),
        (lambda: sc.pairwise([[1.5], []], "resampled"), "row 1 is empty"),
        (lambda: sc.Resampled(10**12)([1.5], [2.5]), "Use a smaller length"),
        (lambda: sc.pairwise([[1.5, 2], [1.5]], "standardized"), "needs 2 numbers"),
        (lambda: sc.Shape().fit(sc.Sequences([[1.5, 2]]))([[1, 2]], [[3, 4]]), "channels"),
    ],
)
def test_invalid_input_is_rejected(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_invalid_shape_model_is_rejected(rng):
    fitted = sc.Shape().fit(sc.Sequences(make_number_rows(rng, 20)))
    learned, filters = fitted.learned, fitted.learned.filters
    for changes, message in [
        ({"filters": filters._replace(taps=filters.taps + 9)}, r"taps must lie in \(-1, 9\)"),
        ({"filters": filters._replace(dilations=-filters.dilations)}, "dilations must lie in"),
        ({"filters": (filters[0][1:], *filters[1:])}, r"channel_weights .* \(36, 2\); got \(35, 2"),
        ({"filters": filters._replace(baseline_weights=[1.0])}, "baseline_weights must have shape"),
        ({"filters": filters[1:]}, "filters must be a tuple of 4 items"),
        ({"thresholds": learned.thresholds[:, :2]}, "taps must have shape"),
        ({"scales": learned.scales * np.nan}, "scales must lie in .*; got nan"),
        ({"level_groups": (2, [0.0, 1.0])}, "level_groups.column must lie in"),
    ]:
        with pytest.raises(ValueError, match=f"fitted parameter {message}"):
            replace(fitted, learned=learned._replace(**changes))


@pytest.mark.parametrize(
    ("distance_class", "learned", "error", "message"),
    [
        (sc.NGrams, 3, ValueError, "learned must be a tuple of 3 items; got 3"),
        (sc.NGrams, ([[]], [1], [[1.0]]), TypeError, "tokens must hold hashable tokens"),
        (sc.NGrams, (("a",), [0.5], [[1.0]]), TypeError, "keys must have dtype int64"),
        (sc.NGrams, (("a",), [1, 2], [[1.0]]), ValueError, "projection must have shape"),
        (sc.Standardized, [[0.0], [0.0]], ValueError, "deviations must lie in"),
        (sc.Shape, {}, ValueError, "learned must be a tuple of 7 items"),
    ],
)
def test_invalid_fitted_parameter_is_named(distance_class, learned, error, message):
    with pytest.raises(error, match=f"fitted parameter {message}"):
        distance_class(learned=learned)
