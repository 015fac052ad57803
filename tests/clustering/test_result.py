"""Taking a result back to the user's table, and to other libraries."""

import numpy as np
import pandas as pd
import pytest
from generated import is_same_partition, make_token_rows
from scipy.cluster.hierarchy import fcluster

import seqcluster as sc


def test_to_frame_joins_on_a_multiindex(rng):
    index = pd.MultiIndex.from_product([["north", "south"], list("pqrst")], names=["site", "name"])
    table = pd.DataFrame(rng.normal(size=(10, 2)), index, ["height", "weight"])
    for data in (table, pd.Series(table.to_numpy().tolist(), index)):
        result = sc.k_means(2, data, seed=0)
        assert table.join(result.to_frame())["cluster"].tolist() == result.labels.tolist()


def test_to_frame_rejects_repeated_ids(rng):
    table = pd.DataFrame(rng.normal(size=(10, 2)), columns=["height", "weight"])
    with pytest.raises(ValueError, match=r"the id 0 names several rows.*assign"):
        sc.k_means(2, pd.concat([table, table + 1])).to_frame()


def test_leaves_map_scipy_labels_to_rows(rng):
    rows = make_token_rows(rng, 30, 1, 9) * 2
    result = sc.hierarchical(4, rows, "levenshtein", weights=rng.uniform(1, 2, 60))
    labels = fcluster(result.tree, 4, "maxclust")[result.leaves]
    assert is_same_partition(labels.tolist(), result.labels.tolist())


@pytest.mark.parametrize("distance", ["optimal-matching", "lcs", "levenshtein"])
def test_center_keeps_the_common_row_length(distance, rng):
    (center,) = sc.k_means(1, ["EEEEUU", "EEEESS", "EEEETT"], distance).centroids
    assert (center[:4], len(center)) == ("EEEE", 6)
    careers = np.sort(rng.integers(6, size=(200, 30)) * rng.integers(3, size=(200, 1)))
    assert set(map(len, sc.k_means(4, careers, distance, seed=0).centroids)) == {30}
