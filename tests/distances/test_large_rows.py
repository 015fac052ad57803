"""Memory bounds for long rows and for many centers."""

import tracemalloc

import numpy as np
import pytest
from generated import make_token_rows, mutate_row

import seqcluster as sc
from seqcluster import limits
from seqcluster.distances.chunking import split_into_chunks


def measure_peak_mib(call):
    """Return the peak memory of `call` after compilation. tracemalloc includes numba's arrays."""
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def test_median_memory_for_long_rows_of_distinct_tokens(rng):
    original = [f"word{i}" for i in range(2500)]
    members = sc.Sequences([mutate_row(rng, original, 0.05, 10**6) for _ in range(4)])
    assert measure_peak_mib(lambda: sc.Levenshtein().center(members, members.get_row(0))) < 40


def test_levenshtein_memory_for_large_vocabulary(rng):
    rows = sc.Sequences(rng.integers(50_000, size=(4, 6000)), kind="tokens")
    assert measure_peak_mib(lambda: sc.Levenshtein().costs(rows.slice_rows(0, 1), rows)) < 20


def test_windowed_dtw_memory_for_long_series(rng):
    rows = rng.normal(size=(4, 40_000)).cumsum(axis=1)
    assert measure_peak_mib(lambda: sc.k_means(1, rows, "dtw:window=3", init=rows[:1])) < 100


@pytest.mark.parametrize("distance", ["dtw", "levenshtein"])
def test_alignment_memory_limit_is_enforced(distance, rng, monkeypatch):
    monkeypatch.setattr(limits, "ALIGNMENT_BYTES", 10_000)
    with pytest.raises(ValueError, match=r"500 (items|tokens) needs .*ALIGNMENT_BYTES"):
        sc.k_means(1, rng.integers(50, size=(3, 500)), distance)


def test_long_row_gets_separate_chunk_and_cluster(rng):
    rows = make_token_rows(rng, 300, 20, 20) + make_token_rows(rng, 1, 17_000, 17_000)
    assert len(split_into_chunks(sc.DamerauLevenshtein(), sc.Sequences(rows))[-1]) == 1
    result = sc.k_means(2, rows, "damerau-levenshtein", seed=0)
    assert result.sizes.tolist() == [300, 1]
    assert result.centroids[1] == rows[-1]


def test_large_k_needs_no_distance_matrix(rng, monkeypatch):
    monkeypatch.setattr(limits, "MATRIX_BYTES", 8 * 1000**2)
    result = sc.k_means(501, make_token_rows(rng, 1500, 6, 8), "levenshtein", seed=0)
    assert np.count_nonzero(result.sizes) == 501
