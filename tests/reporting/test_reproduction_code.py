"""Executing the report's code gives the same clustering."""

import re
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import make_token_rows

import seqcluster as sc
from seqcluster.reporting.reproduction_code import generate_reproduction_code

DATA = Path(__file__).parents[2] / "data"
STATES = dict.fromkeys(["school", "university", "training"], "study") | {"work": 1, "jobless": 0}
WEIGHTS = np.arange(40) % 7 * 3 + 1


def assert_reproduces(result, **variables):
    code = generate_reproduction_code(result)
    assert not re.search(r"(from|import) seqcluster", code)
    assert set(re.findall(r"\bdata\.(\w+)", code)) <= {"ids", "to_lists"}
    exec(f"from seqcluster import *\n{code}", variables)
    assert variables["result"].labels.tolist() == result.labels.tolist()
    assert variables["result"].cost == pytest.approx(result.cost)
    assert variables["result"].data.has_survey_weights == result.data.has_survey_weights


@pytest.fixture
def points_csv(rng, tmp_path):
    table = np.column_stack([rng.integers(1, 9, (40, 3)) * [1, 10, 100], WEIGHTS[::-1]])
    np.savetxt(tmp_path / "points.csv", table, "%d", ",", header="x,y,z,weight", comments="")
    return tmp_path / "points.csv"


@pytest.fixture
def points(points_csv):
    return sc.read_sequences(points_csv, kind="points", weight_column="weight")


def test_code_reads_and_scales_the_file():
    series = sc.z_normalize(sc.read_sequences(DATA / "sequences_num.csv", columns="3:9"))
    assert_reproduces(sc.k_means(6, series, "dtw:window=2"))
    tickets = sc.read_events(DATA / "tickets.csv", case="ticket", event="event", time="time")
    assert_reproduces(sc.k_medoids(5, tickets, weights=np.arange(len(tickets)) + 0.5))


def test_code_generation_does_not_read_the_file(points, points_csv):
    result = sc.k_means(3, points)
    expected = generate_reproduction_code(result)
    points_csv.unlink()
    assert "read_sequences" in expected
    assert generate_reproduction_code(result) == expected


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("careers.csv", {"weight_column": "weight", "states": STATES}),
        ("sequences_num.csv", {"columns": slice(2, 8), "kind": "tokens"}),
        ("tickets.csv", {"case": "ticket", "event": "event", "time": "time", "step": "day"}),
        ("tickets.csv", {"case": "ticket", "event": "event", "step": timedelta(hours=36)}),
    ],
)
def test_reader_options_are_reproduced(name, options):
    read = sc.read_events if "case" in options else sc.read_sequences
    assert_reproduces(sc.k_medoids(3, read(DATA / name, **options), "hamming"))


@pytest.mark.parametrize(
    "cluster",
    [
        partial(sc.k_means, 4),
        partial(sc.k_medoids, 4, weights=WEIGHTS),
        partial(sc.hierarchical, 4, weights=np.ones(40)),
        partial(sc.hierarchical, None, threshold=1.5),
        partial(sc.from_labels, labels=np.arange(40) % 3),
    ],
    ids=["k-means", "k-medoids", "hierarchical", "threshold", "labels"],
)
@pytest.mark.parametrize(
    "preprocess",
    [
        lambda data: data,
        sc.z_normalize,
        sc.standardize,
        lambda data: sc.standardize(sc.Sequences(data, weights=WEIGHTS)),
        lambda data: sc.Sequences(sc.standardize(data), weights=WEIGHTS),
        lambda data: sc.Sequences(data, kind="tokens"),
        lambda data: sc.Sequences(data, survey_weights=True),
    ],
    ids=["none", "rows", "columns", "weights-first", "weights-last", "tokens", "survey"],
)
def test_preprocessing_is_reproduced_from_the_file(points, preprocess, cluster):
    assert_reproduces(cluster(preprocess(points)))


def test_distance_that_converts_numbers_to_tokens(points):
    assert_reproduces(sc.k_medoids(3, points, sc.NGrams(2)))


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["file-weights", "replaced-weights"])
@pytest.mark.parametrize("scale", [sc.standardize, sc.z_normalize])
def test_given_centers_are_scaled_once(points, scale, weights):
    init = points.to_lists()[:4]
    result = sc.k_means(4, scale(points), init=init, weights=weights)
    assert "result.predict requires scaled rows" in generate_reproduction_code(result)
    assert_reproduces(result)
    subset = scale(points)[5:]
    assert_reproduces(sc.k_means(4, subset, init=init), data=subset)


def test_standardized_channels_with_replaced_weights(rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(197, 2)) * [1, 50], columns=["x", "y"])
    table.assign(case=table.index // 5, time=table.index % 5).to_csv(
        tmp_path / "a.csv", index=False
    )
    data = sc.read_events(tmp_path / "a.csv", case="case", event=["x", "y"], time="time")
    assert_reproduces(sc.k_medoids(3, sc.standardize(data), "dtw", weights=WEIGHTS))


@pytest.mark.parametrize(
    "modify",
    [
        lambda data: data[10:],
        lambda data: data[::-1],
        lambda data: sc.Sequences(data, states={token: token[0] for token in data.tokens}),
    ],
    ids=["subset", "reversed", "relabeled"],
)
def test_modified_rows_are_not_read_from_the_file(modify):
    data = modify(sc.read_sequences(DATA / "sequences_str.csv"))
    result = sc.k_means(5, data)
    assert "read_sequences" not in generate_reproduction_code(result)
    assert_reproduces(result, data=data)


def test_loaded_result_requires_its_rows(points, tmp_path):
    sc.k_means(3, sc.standardize(points)[5:]).save(tmp_path / "result.json")
    result = sc.load(tmp_path / "result.json")
    assert generate_reproduction_code(result).startswith("# data holds the rows")
    assert_reproduces(result, data=result.data)


@pytest.mark.parametrize(
    "distance",
    [sc.NGrams(), sc.Shape(), sc.Standardized(), sc.OptimalMatching("transitions")],
    ids=lambda distance: distance.name,
)
def test_prefitted_distance_is_a_required_variable(distance, rng, tmp_path):
    is_numeric = distance.reads == "numbers"
    rows = rng.normal(size=(60, 12)) if is_numeric else make_token_rows(rng, 60, 5, 9)
    assert_reproduces(sc.k_medoids(4, rows, distance), data=rows)
    result = sc.k_medoids(4, rows, distance.fit(rows[:15]))
    assert "distance = load(path).distance" in generate_reproduction_code(result)
    result.save(tmp_path / "result.json")
    assert_reproduces(result, data=rows, distance=sc.load(tmp_path / "result.json").distance)


def test_precomputed_matrix_from_a_file_is_a_required_variable(rng, tmp_path):
    np.savetxt(tmp_path / "matrix.csv", sc.pairwise(rng.normal(size=(12, 2))), delimiter=",")
    matrix = sc.read_sequences(tmp_path / "matrix.csv", kind="points")
    assert_reproduces(sc.k_medoids(3, matrix, "precomputed"), data=matrix)


def test_weights_costs_initial_centers_and_choices(rng):
    rows, weights = make_token_rows(rng, 60, 5, 9), rng.integers(1, 30, 60)
    choice = sc.choose_k(rows, weights=weights, criterion="silhouette", max_clusters=6)
    for result in (
        choice.best,
        choice.clustering(5),
        sc.k_means(4, rows, sc.OptimalMatching(sc.transition_costs(rows), 0.8), weights=weights),
        sc.k_means(3, rows, "levenshtein", init=rows[:3]),
        sc.hierarchical(None, rows, "lcs", linkage="complete", threshold=6),
        sc.from_labels(rows, weights % 3),
    ):
        assert_reproduces(result, data=rows)
