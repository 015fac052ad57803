import numpy as np
import pytest

from seqcluster.clustering.sample import draw_weighted_sample


def test_all_weighted_rows_are_returned_if_they_fit(rng):
    indices, weights = draw_weighted_sample(np.array([2.0, 0, 3, 0]), 2, rng)
    assert (indices.tolist(), weights.tolist()) == ([0, 2], [2, 3])


def test_importance_selects_rows_and_preserves_total_weight(rng):
    weights, importance = np.tile([1.0, 0], 5000), np.r_[1e6, 1e6, np.ones(9998)]
    indices, sample_weights = draw_weighted_sample(weights, 1000, rng, importance)
    assert (len(set(indices)), indices[0], sample_weights[0]) == (1000, 0, 1)
    assert weights[indices].all()
    assert sample_weights.sum() == pytest.approx(5000, rel=0.1)
