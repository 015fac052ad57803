"""A saved file that was edited is rejected on loading, or else works in full."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from generated import make_number_rows, make_token_rows

import seqcluster as sc
from seqcluster.distances.base import DISTANCES

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "version_1"
INVALID_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    3.5,
    10**6,
    2**70,
    1e308,
    float("nan"),
    "",
    "lcs",
    [],
    [[]],
    {},
]


def iter_paths(node, path=()):
    """Yield the path of each value in a document; in a list, of the first and last."""
    yield path
    if isinstance(node, dict):
        for key, value in node.items():
            yield from iter_paths(value, (*path, key))
    elif isinstance(node, list) and node:
        for index in {0, len(node) - 1}:
            yield from iter_paths(node[index], (*path, index))


def mutate_document(text, rng):
    document = json.loads(text)
    *path, last = rng.choice(list(iter_paths(document))[1:])
    parent = document
    for key in path:
        parent = parent[key]
    value, draw = parent[last], rng.random()
    if draw < 0.15:
        del parent[last]
    elif draw < 0.4 and isinstance(value, list | int | float | str):
        parent[last] = value + value
    elif last == "name":
        parent[last] = rng.choice([*DISTANCES, "precomputed"])
    else:
        parent[last] = rng.choice(INVALID_VALUES)
    return (*path, last), document


def use_result(result, path):
    """Call every method that works without the original matrix."""
    assert str(result)
    if result.assignment is None:
        assert len(result.centroids) == result.k
        if result.centers.kind != "indices" and not result.centers.scaling:
            assert result.predict(result.centers).max() < len(result.centers)
        return
    assert result._repr_html_()
    assert len(result.summary()) == len(result.centers)
    assert len(result.clusters) == len(result.centroids) == result.k
    if result.data.kind != "indices":
        labels, distances = result.assign(result.data)
        assert 0 <= labels.min() <= labels.max() < len(result.centers)
        assert np.isfinite(distances).all()
        assert np.isfinite(sc.sampled_silhouette(result)[1]).all()
    result.save(path)


def check_mutations(text, path, count):
    rng, rejected = random.Random(0), 0
    for _ in range(count):
        mutated_path, document = mutate_document(text, rng)
        path.write_text(json.dumps(document))
        try:
            result = sc.load(path)
        except ValueError as error:
            assert path.name in str(error), mutated_path  # noqa: PT017
            rejected += 1
        else:
            print(mutated_path)  # shown if the next line fails
            if result.k < 100:
                use_result(result, path)
    assert 0 < rejected < count


@pytest.mark.parametrize("file", sorted(VERSION_1.iterdir()), ids=lambda file: file.stem)
def test_mutated_files_of_version_1(file, tmp_path):
    check_mutations(file.read_text(), tmp_path / "result.json", 60)


@pytest.mark.parametrize("name", [name for name, cls in DISTANCES.items() if cls.is_verified])
def test_mutated_files_of_every_distance(name, rng, tmp_path):
    make_rows = make_number_rows if DISTANCES[name].reads == "numbers" else make_token_rows
    rows = make_rows(rng, 12, 10, 10)
    data = sc.Sequences(rows, attributes={"age": range(12)}, times=range(10))
    sc.hierarchical(3, data, name).save(path := tmp_path / "result.json")
    check_mutations(path.read_text(), path, 80)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("padded", {"distance": {"name": "lcs", "parameters": {}}}),
        ("levenshtein", {"distance": {"name": "msm", "parameters": {}}}),
        ("levenshtein", {"distance": {"name": "precomputed", "parameters": {}}}),
        ("levenshtein", {"tokens": None}),
        ("levenshtein", {"k": 3.5}),
        ("levenshtein", {"method": "guessing"}),
        ("strings", {"tree": [[0, 1, 1, 2], [0, 4, 1, 3], [2, 5, 2, 4]]}),
        ("strings", {"tree": [[0, 5, 1, 2], [1, 2, 1, 3], [3, 4, 2, 4]]}),
        ("strings", {"tree": [[0, 1, 1, 2]]}),
    ],
)
def test_inconsistent_fields_are_rejected(name, change, tmp_path):
    path = tmp_path / "result.json"
    path.write_text(json.dumps(json.loads((VERSION_1 / f"{name}.json").read_text()) | change))
    with pytest.raises(ValueError, match=r"result\.json is damaged"):
        sc.load(path)


@pytest.mark.parametrize("distance", ["dtw", "standardized", "precomputed"])
def test_mutated_files_without_rows(distance, rng, tmp_path):
    rows = make_number_rows(rng, 12, 4, 4)
    data = sc.pairwise(rows) if distance == "precomputed" else sc.standardize(rows)
    sc.k_medoids(3, data, distance).save(path := tmp_path / "result.json", include_rows=False)
    check_mutations(path.read_text(), path, 150)
