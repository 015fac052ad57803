"""Files of format version 2 load as they did, and `save` writes the documented keys."""

import json

import numpy as np
import pytest
from stored_cases import (
    CASES,
    EXPECTED_PATH,
    FIXTURE_DIRECTORY,
    describe_attributes,
    describe_result,
)

import seqcluster as sc

EXPECTED = json.loads(EXPECTED_PATH.read_bytes())

# Keys are checked as subsets, since a later version may add optional ones.
TOP_LEVEL_KEYS = {
    *("format", "version", "written_by", "k", "method", "settings", "seed", "converged"),
    *("distance", "tokens", "rows", "centers", "form", "scaling", "reading", "ids", "weights"),
    *("labels", "distances", "tree", "attributes", "times", "states", "channel_names"),
    *("state_labels", "names", "survey_weights", "id_names", "center_vectors"),
    *("distance_reason", "origin"),
}
NESTED_KEYS = {
    "rows": {"lengths", "values"},
    "centers": {"lengths", "values"},
    "form": {"row", "whole", "padded_to"},
    "scaling": {"means", "deviations", "per_channel"},
    "reading": {"source", "id_column", "decisions", "set_aside", "replay", "path"},
}
REPLAY_KEYS = {"names", "stated", "cells", "columns"}
PARAMETER_KEYS = {
    "damerau-levenshtein": {"restricted", "normalized"},
    "levenshtein": {"normalized"},
    "lcs": {"normalized"},
    "optimal-matching": {"substitution", "indel", "normalized", "learned"},
    "hamming": {"substitution", "learned"},
    "dynamic-hamming": {"learned"},
    "ngrams": {"n", "anchored", "learned"},
    "euclidean": {"pad"},
    "dtw": {"window"},
    "msm": {"cost"},
    "shape": {"level", "learned"},
    "standardized": {"learned"},
    "resampled": {"length"},
    "precomputed": set(),
    "matrix": set(),
}
FLOAT32_CASES = {"ngrams", "ngrams-anchored", "shape"}  # features are rounded in single precision


def read_fixture(name):
    return json.loads((FIXTURE_DIRECTORY / f"{name}.json").read_bytes())


def load_fixture(name):
    return sc.load(FIXTURE_DIRECTORY / f"{name}.json", CASES[name].dist_fun)


def assert_expected_state(result, name):
    actual, expected = describe_result(result), EXPECTED[name]["result"]
    # A later version may add settings.
    assert actual.pop("settings").items() >= expected["settings"].items()
    assert actual == {key: value for key, value in expected.items() if key != "settings"}


def assert_expected_assignment(result, name):
    new_rows = CASES[name].new_rows
    if new_rows is None:
        with pytest.raises(ValueError, match="matrix"):
            result.assign(result.clusters[0])
        return
    expected = EXPECTED[name]["assign"]
    labels, distances = result.assign(new_rows)
    assert labels.tolist() == result.predict(new_rows).tolist() == expected["labels"]
    tolerance = 1e-5 if name in FLOAT32_CASES else 1e-10
    np.testing.assert_allclose(distances, expected["distances"], rtol=tolerance, atol=tolerance)


def test_every_fixture_has_a_case_and_expected_values():
    assert {path.stem for path in FIXTURE_DIRECTORY.glob("*.json")} == set(CASES) == set(EXPECTED)


def test_fixtures_have_version_2_and_cover_every_distance():
    documents = list(map(read_fixture, CASES))
    assert {document["version"] for document in documents} == {2}
    assert {document["distance"].get("name") for document in documents} == {*PARAMETER_KEYS, None}


@pytest.mark.parametrize("name", CASES)
def test_fixture_loads_with_its_stored_state(name):
    result = load_fixture(name)
    assert_expected_state(result, name)
    assert describe_attributes(result) == EXPECTED[name]["attributes"]


@pytest.mark.parametrize("name", CASES)
def test_fixture_assigns_new_rows(name):
    assert_expected_assignment(load_fixture(name), name)


@pytest.mark.parametrize("name", CASES)
def test_fixture_is_equivalent_after_saving_again(name, tmp_path):
    """Attributes are not compared: `save` is not required to write them."""
    path = tmp_path / "result.json"
    load_fixture(name).save(path)
    result = sc.load(path, CASES[name].dist_fun)
    assert_expected_state(result, name)
    assert_expected_assignment(result, name)
    assert json.loads(path.read_bytes())["origin"] == read_fixture(name)["origin"]


@pytest.mark.parametrize("name", CASES)
def test_new_file_has_the_documented_keys(name, tmp_path):
    path = tmp_path / "result.json"
    CASES[name].create_result().save(path)
    document, fixture = json.loads(path.read_bytes()), read_fixture(name)

    assert document.keys() >= TOP_LEVEL_KEYS
    assert document["format"] == "seqcluster clustering"
    assert document["version"] >= 2
    assert document["method"] == fixture["method"]
    assert document["settings"].keys() >= fixture["settings"].keys()
    assert document["form"].items() >= fixture["form"].items()
    for key, nested_keys in NESTED_KEYS.items():
        if fixture[key] is not None:
            assert document[key].keys() >= nested_keys, key
    if fixture["reading"] is not None:
        assert document["reading"]["path"] is None
        assert document["reading"]["replay"].keys() >= REPLAY_KEYS

    distance = document["distance"]
    if "function" in fixture["distance"]:
        assert distance["function"] == "compute_jaccard_distance"
    else:
        assert distance["name"] == fixture["distance"]["name"]
        assert distance["parameters"].keys() >= PARAMETER_KEYS[distance["name"]]
