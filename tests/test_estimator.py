"""The scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from generated import is_same_partition, make_blobs, make_token_clusters
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import seqcluster as sc
from seqcluster.estimator import SequenceKMeans


def test_estimator_matches_k_means(rng):
    rows, _, _ = make_token_clusters(rng, 3, 20)
    model = clone(SequenceKMeans(3, sc.DTW(window=4), random_state=1)).fit(rows)
    result = sc.k_means(3, rows, sc.DTW(window=4), seed=1)
    assert model.labels_.tolist() == model.predict(rows).tolist() == result.labels.tolist()
    assert model.score(rows) == pytest.approx(-model.inertia_) == -result.cost
    np.testing.assert_allclose(model.transform(rows).min(axis=1), result.distances)
    with pytest.raises(NotFittedError):
        clone(model).predict(rows)


def test_estimator_works_in_pipelines(rng):
    points, labels = make_blobs(rng, [[0, 0], [20, 20]], 30)
    predicted = make_pipeline(StandardScaler(), SequenceKMeans(2)).fit_predict(points)
    assert is_same_partition(predicted.tolist(), labels.tolist())
    rows, labels, _ = make_token_clusters(rng, 3, 20)
    classifier = make_pipeline(SequenceKMeans(3, random_state=0), LogisticRegression())
    assert classifier.fit(rows, labels).score(rows, labels) == 1


def test_grid_search_on_ragged_rows(rng):
    rows, labels, _ = make_token_clusters(rng, 3, 20)
    grid = {"n_clusters": [2, 3, 6], "distance": ["levenshtein"]}
    search = GridSearchCV(SequenceKMeans(random_state=0), grid, scoring="adjusted_rand_score", cv=2)
    assert search.fit(rows, labels).best_params_["n_clusters"] == 3


def test_sample_weights():
    model = SequenceKMeans(1, random_state=np.random.RandomState(0))
    assert model.fit([[0.0], [4.0]], sample_weight=[3, 1]).cluster_centers_ == [[1.0]]


EXPECTED_FAILURES = {
    "check_all_zero_sample_weights_error": "rejected, but with another message",
    "check_estimators_nan_inf": "rejected, but with another message",
    "check_n_features_in_after_fitting": "rejected, but with another message",
    "check_fit1d": "a number in place of a row is a TypeError, not a ValueError",
    "check_fit2d_predict1d": "the same TypeError, from predict",
    "check_estimators_empty_data_messages": "an empty sequence is a valid row",
    "check_estimators_dtypes": "integers with few distinct values are rejected as ambiguous",
    "check_transformer_n_iter": "the search has many runs, so it has no single iteration count",
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([SequenceKMeans(3)], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


def test_transform_returns_dataframe_with_input_index(rng):
    table = pd.DataFrame(rng.normal(size=(20, 2)), range(100, 120), ["height", "weight"])
    model = SequenceKMeans(2, random_state=0).set_output(transform="pandas")
    out = model.fit_transform(table)
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (2, ["height", "weight"])
    assert out.columns.tolist() == ["sequencekmeans0", "sequencekmeans1"]
    assert out.index.equals(table.index)
    assert not hasattr(model.fit(["abc", "abcd", "x"]), "feature_names_in_")
    assert model.n_features_in_ == 4


def test_cross_validation_preserves_weights_and_kind(rng):
    codes = rng.integers(4, size=(30, 6))
    data = sc.Sequences(codes, kind="tokens", weights=rng.integers(1, 9, 30))
    model = SequenceKMeans(2, random_state=0)
    results = cross_validate(model, data, cv=2, return_estimator=True)
    expected = clone(model).fit(data[15:])
    assert results["estimator"][0].clustering_.data.kind == "tokens"
    assert results["estimator"][0].inertia_ == expected.inertia_
    assert results["test_score"][0] == expected.score(data[:15])


def test_cross_validation_splits_both_matrix_axes(rng):
    points, _ = make_blobs(rng, [[0, 0], [20, 20]], 10)
    model = SequenceKMeans(2, "precomputed", random_state=0)
    assert cross_validate(model, sc.pairwise(points), cv=2)["test_score"].min() > -30


def test_score_aligns_sample_weight_by_id():
    data = sc.Sequences([[0.5], [1.5], [8.5]], ids=list("abc"))
    model = SequenceKMeans(1, "euclidean").fit(data)
    weights = pd.Series([1, 2, 3], list("abc"))
    assert model.score(data, sample_weight=weights[::-1]) == pytest.approx(-(9 + 2 * 4 + 3 * 25))
