"""Chunked computations equal their unchunked equivalents."""

import numpy as np
import pytest
from generated import make_blobs

import seqcluster as sc
from seqcluster.compute.chunks import CHUNK_SIZE, map_chunks
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.hashing import group_equal_rows
from seqcluster.data.sampling import sample_systematically

ITEM_COUNT = 2 * CHUNK_SIZE + 7


def test_map_chunks_fills_every_position(rng):
    a, b = rng.normal(size=(2, ITEM_COUNT))
    with open_execution_context("", workers=2, progress=False):
        assert (map_chunks(np.less, a, b) == (a < b)).all()


@pytest.mark.parametrize("distinct_count", [1, 1000, 10**12])
def test_equal_rows_are_grouped_across_hash_tables(distinct_count, rng):
    values = rng.integers(distinct_count, size=ITEM_COUNT).astype(np.float64)
    group_of = {}
    expected = [group_of.setdefault(value, len(group_of)) for value in values.tolist()]
    groups, first_indices = group_equal_rows(values, np.arange(ITEM_COUNT + 1))
    assert groups.tolist() == expected
    assert values[first_indices].tolist() == list(group_of)


def test_systematic_sample_continues_across_chunks(rng):
    weights = rng.integers(1, 4, ITEM_COUNT)
    rows = sc.Sequences(np.arange(ITEM_COUNT)[:, None] + 0.5, weights=weights)
    thresholds = (np.arange(500) + 0.5) * (weights.sum() / 500)
    sample = sample_systematically(rows, 500)
    assert (sample.values == np.searchsorted(weights.cumsum(), thresholds, "right") + 0.5).all()
    assert sample.weights.sum() == pytest.approx(weights.sum())


@pytest.mark.slow
def test_chunked_k_means_is_independent_of_worker_count(rng):
    points, _ = make_blobs(rng, [[0, 0], [5, 0], [0, 9]], CHUNK_SIZE)
    serial, threaded = (sc.k_means(3, points, seed=0, workers=workers) for workers in (1, 2))
    assert serial.centroids[0].tolist() == threaded.centroids[0].tolist()
    assert (serial.distances == threaded.distances).all()
    centers = np.array(serial.centroids)
    assert centers == pytest.approx(
        np.array([points[serial.labels == c].mean(0) for c in range(3)]), abs=1e-3
    )
    expected_distances = np.linalg.norm(points[:, None] - centers, axis=2)
    labels, distances = serial.assign(points)
    assert (labels == expected_distances.argmin(axis=1)).all()
    assert (labels == serial.labels).all()
    assert distances == pytest.approx(expected_distances.min(axis=1))

    points[CHUNK_SIZE + 5, 0] = np.inf
    with pytest.raises(ValueError, match=f"row {CHUNK_SIZE + 5}, position 0"):
        serial.predict(points)
