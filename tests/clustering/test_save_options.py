"""What a saved file discloses, and what a file without rows can do."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from generated import make_number_rows, make_token_rows

import seqcluster as sc
from seqcluster.distances.base import DISTANCES

BUILT_IN = [name for name, cls in DISTANCES.items() if cls.is_verified]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def table(rng):
    table = pd.DataFrame(rng.choice(list("ab"), (40, 10))).add_prefix("y")
    return table.assign(
        id=[f"subject{index}" for index in range(40)],
        email=[f"person{index}@example.org" for index in range(40)],
    )


def cluster_table(source):
    return sc.hierarchical(2, sc.read_sequences(source, columns="y", id_column="id"))


def test_attributes_are_saved_only_on_request(table, path):
    result = cluster_table(table)
    result.save(path)
    assert "example.org" not in path.read_text()
    assert sc.load(path).to_frame().equals(result.to_frame())
    result.save(path, include_attributes=True)
    assert sc.load(path).data.attributes["email"].tolist() == table["email"].tolist()


def test_file_without_rows_has_no_row_data(table, path, tmp_path):
    source = tmp_path / "confidential.csv"
    source.write_text("Restricted to the study team\n" + table.to_csv(index=False))
    result = cluster_table(source).rename(["first", "second"])
    result.save(path, include_rows=False)
    for text in ("example.org", "subject", "confidential", "Restricted"):
        assert text not in path.read_text()
    document = json.loads(path.read_text())
    assert {document[key] for key in ("rows", "ids", "weights", "labels", "distances", "tree")} == {
        None
    }
    model = sc.load(path)
    assert (model.names, model.centroids) == (result.names, result.centroids)
    np.testing.assert_array_equal(model.assign(table), result.assign(table))


def test_file_without_rows_has_no_ids_of_a_transposed_table(rng, path):
    table = pd.DataFrame(rng.normal(size=(30, 6))).add_prefix("subject")
    result = sc.k_means(2, sc.read_sequences(table, transpose=True), "dtw", seed=0)
    result.save(path, include_rows=False)
    assert "subject" not in path.read_text()
    assert sc.load(path).predict(table).tolist() == result.labels.tolist()


@pytest.mark.parametrize("name", BUILT_IN)
def test_file_without_rows_predicts_the_same(name, rng, path):
    make_rows = make_number_rows if DISTANCES[name].reads == "numbers" else make_token_rows
    rows, new_rows = make_rows(rng, 30, 12, 12), make_rows(rng, 10, 12, 12)
    result = sc.k_means(3, sc.standardize(rows) if name == "msm" else rows, name, seed=0)
    result.save(path, include_rows=False)
    sc.load(path).save(path)
    np.testing.assert_array_equal(sc.load(path).assign(new_rows), result.assign(new_rows))


def test_result_without_rows_names_the_cause(rng, path):
    sc.k_means(2, make_number_rows(rng, 20, 3, 3), seed=0).save(path, include_rows=False)
    model = sc.load(path)
    assert "saved without rows" in str(model)
    for function in (sc.stability, sc.plot_clusters, sc.quality, sc.Clustering.summary):
        with pytest.raises(ValueError, match="include_rows=False"):
            function(model)
    with pytest.raises(ValueError, match="every clustered row has 3"):
        model.predict([[0.5, 1.5]])


def test_attributes_need_rows(table, path):
    with pytest.raises(ValueError, match="needs include_rows=True"):
        cluster_table(table).save(path, include_attributes=True, include_rows=False)
    assert not path.exists()


@dataclass(frozen=True)
class ScaledManhattan(sc.Distance):
    scale: float = 1.0

    def fit(self, rows):
        return ScaledManhattan(float(rows.values.std()))

    def between(self, a, b):
        return np.abs(a.values.reshape(-1, 1, 3) - b.values.reshape(-1, 3)).sum(axis=2) / self.scale


def test_user_distance_is_not_refitted_to_the_centers(rng, path):
    rows = rng.normal(size=(20, 3))
    result = sc.k_medoids(2, rows, ScaledManhattan(), seed=0)
    result.save(path, include_rows=False)
    np.testing.assert_array_equal(sc.load(path, result.distance).assign(rows), result.assign(rows))


def test_numpy_string_option_is_saved(rng, path):
    sc.hierarchical(2, rng.normal(size=(8, 3)), linkage=np.str_("average")).save(path)
    assert sc.load(path).settings["linkage"] == "average"
