"""`standardize` on series."""

import numpy as np
import pandas as pd
import pytest

import seqcluster as sc


def test_each_channel_is_scaled_over_all_rows(tmp_path):
    rng = np.random.default_rng(0)
    rows = [rng.normal([0, 500], [1, 90], (length, 2)) for length in (5, 6, 7, 8)]
    counts = [1, 2, 1, 3]
    pooled = np.concatenate([row for row, n in zip(rows, counts, strict=True) for _ in range(n)])
    scaled = sc.standardize(sc.Sequences(rows, weights=counts))
    for row, actual in zip(rows, scaled, strict=True):
        assert actual == pytest.approx((row - pooled.mean(axis=0)) / pooled.std(axis=0))

    result = sc.k_means(2, scaled, "dtw", seed=0)
    result.save(tmp_path / "model.json")
    assert sc.load(tmp_path / "model.json").assign(rows)[1] == pytest.approx(result.distances)


def test_series_from_a_long_table_keep_their_shape():
    frame = pd.DataFrame({"id": list("aabb"), "t": [0, 1, 0, 1], "v": [0.5, 2.5, 0.5, 2.5]})
    scaled = sc.standardize(frame)
    assert (scaled.to_lists(), str(scaled.scaling)) == ([[-1, 1]] * 2, "each channel standardized")
