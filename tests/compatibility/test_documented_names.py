"""The names, signatures, columns and flags that the README and docs/*.md show."""

import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pytest
from compatibility_inputs import (
    generate_points,
    generate_series,
    generate_token_channels,
    generate_token_clusters,
)

import seqcluster as sc

PUBLIC_NAMES = [
    *("DTW", "LCS", "MSM", "Choice", "ClusterCounts", "Clustering", "Comparison"),
    *("DamerauLevenshtein", "Discrepancy", "Distance", "DynamicHamming", "Elbow", "Euclidean"),
    *("Hamming", "Levenshtein", "NGrams", "OptimalMatching", "Resampled", "Sequences", "Shape"),
    *("Standardized", "__version__", "choose_k", "cluster_counter", "compare"),
    *("convert_with_dictionary", "create_dicts", "damerau_levenshtein_distance", "discrepancy"),
    *("dtw_distance", "elbow", "euclidean_distance", "from_labels", "hierarchical", "indicators"),
    *("k_means", "k_medoids", "levenshtein_on_numbers", "load", "max_dim", "pairwise"),
    *("plot_choice", "plot_clusters", "plot_comparison", "plot_counts", "plot_data"),
    *("plot_dendrogram", "plot_distribution", "plot_elbow", "plot_silhouette"),
    *("process_all_datasets", "quality", "read_data", "read_events", "read_sequences"),
    *("sampled_silhouette", "set_token_colors", "silhouette", "stability", "standardize"),
    *("time_in_states", "transition_costs", "transition_rates", "write_report", "z_normalize"),
]

# Parameters in Python syntax, without annotations. The `learned` fields of distances are not
# documented parameters; test_stored_formats.py checks them as stored keys.
EXECUTION = "workers=None, executor=None, progress=True"
SIGNATURES = {
    "DTW": "window=None",
    "LCS": "normalized=False",
    "MSM": "cost=1.0",
    "DamerauLevenshtein": "restricted=False, normalized=False",
    "DynamicHamming": "",
    "Euclidean": "pad=0.0",
    "Hamming": "substitution=1.0",
    "Levenshtein": "normalized=False",
    "NGrams": "n=3, anchored=False",
    "OptimalMatching": "substitution=2.0, indel=1.0, normalized=False",
    "Resampled": "length=None",
    "Shape": "level=True",
    "Standardized": "",
    "damerau_levenshtein_distance": "x, y",
    "dtw_distance": "x, y",
    "euclidean_distance": "x, y",
    "levenshtein_on_numbers": "x, y",
    "Sequences": "rows, *, ids=None, weights=None, survey_weights=False, kind=None, "
    "attributes=None, times=None, states=None",
    "choose_k": "data, dist_fun=None, *, max_clusters=None, kmeans_iter=5, criterion='auto', "
    f"method='k-means', linkage='ward', weights=None, seed=None, {EXECUTION}",
    "cluster_counter": "k, data, dist_fun=None, *, runs=100, method='separate', weights=None, "
    f"seed=None, {EXECUTION}",
    "compare": "data, k=None, distances=None, *, runs=10, max_rows=None, weights=None, "
    f"seed=None, {EXECUTION}",
    "convert_with_dictionary": "data, dictionary",
    "create_dicts": "data",
    "discrepancy": "data, by, dist_fun=None, *, permutations=1000, squared=False, max_rows=None, "
    f"weights=None, seed=0, {EXECUTION}",
    "elbow": f"data, dist_fun=None, *, ks=range(1, 16), weights=None, seed=None, {EXECUTION}",
    "from_labels": f"data, labels, dist_fun=None, *, weights=None, {EXECUTION}",
    "hierarchical": "k, data, dist_fun=None, *, linkage=None, threshold=None, weights=None, "
    f"{EXECUTION}",
    "indicators": "data",
    "k_means": "k, data, dist_fun=None, *, init='k-means++', restarts=None, max_iter=300, "
    f"weights=None, seed=None, {EXECUTION}",
    "k_medoids": f"k, data, dist_fun=None, *, weights=None, restarts=None, seed=None, {EXECUTION}",
    "load": "path, dist_fun=None",
    "max_dim": "data",
    "pairwise": f"data, dist_fun=None, other=None, *, {EXECUTION}",
    "plot_choice": "choice, *, ax=None",
    "plot_clusters": "clustering, *, align=False, sort=None, kind=None, max_length=None, "
    "greyscale=False, ax=None",
    "plot_comparison": "comparison, *, ax=None",
    "plot_counts": "counts, *, ax=None",
    "plot_data": "rows, *, by=None, sort=None, kind=None, max_length=None, greyscale=False, "
    "ax=None",
    "plot_dendrogram": "clustering, *, greyscale=False, ax=None",
    "plot_distribution": "clustering, *, by=None, max_length=None, greyscale=False, ax=None",
    "plot_elbow": "elbow, *, ax=None",
    "plot_silhouette": "clustering, *, greyscale=False, ax=None",
    "process_all_datasets": "directory='datasets', output='best_k.txt', *, max_clusters=None, "
    "kmeans_iter=5, dist_fun=None, criterion='auto', method='k-means', linkage='ward', seed=0, "
    f"{EXECUTION}, **reader_options",
    "quality": f"clustering, *, max_rows=None, seed=0, {EXECUTION}",
    "read_data": "path, **options",
    "read_events": "source, *, case=None, event=None, time=None, end=None, duration=None, "
    "step=None, period=None, weight_column=None, survey_weights=False, lifecycle=None, kind=None, "
    "states=None, day_first=None, time_format=None, header=None, sep=None, skip_rows=None, "
    "missing=None, na_values=None, fold_case=False, decimal=None, encoding=None, sheet=None",
    "read_sequences": "source, *, kind=None, header=None, columns=None, id_column=None, "
    "weight_column=None, survey_weights=False, channels=None, transpose=None, states=None, "
    "sep=None, split=None, skip_rows=None, missing=None, na_values=None, fold_case=False, "
    "decimal=None, encoding=None, sheet=None",
    "sampled_silhouette": f"clustering, max_rows=2000, seed=0, *, {EXECUTION}",
    "set_token_colors": "colors=None",
    "silhouette": f"data, labels, dist_fun=None, *, weights=None, {EXECUTION}",
    "stability": f"clustering, *, runs=20, seed=None, {EXECUTION}",
    "standardize": "data",
    "time_in_states": "data, by=None",
    "transition_costs": "data",
    "transition_rates": "data",
    "write_report": f"clustering_or_choice, path, *, title=None, {EXECUTION}",
    "z_normalize": "data",
    "Choice.clustering": "self, k",
    "Clustering.assign": f"self, rows, *, {EXECUTION}",
    "Clustering.crosstab": "self, by, *, shares=False",
    "Clustering.predict": f"self, rows, *, {EXECUTION}",
    "Clustering.rename": "self, names",
    "Clustering.save": "self, path",
    "Clustering.summary": "self",
    "Clustering.to_frame": "self",
    "Clustering.to_text": "self, max_rows=10",
    "Comparison.to_frame": "self",
    "Distance.between": "self, a, b",
    "Distance.center": "self, members, start",
    "Distance.check": "self, rows",
    "Distance.fit": "self, rows",
    "Sequences.to_lists": "self",
}

DISTANCE_NAMES = {
    "damerau-levenshtein": "DamerauLevenshtein",
    "dtw": "DTW",
    "dynamic-hamming": "DynamicHamming",
    "euclidean": "Euclidean",
    "hamming": "Hamming",
    "lcs": "LCS",
    "levenshtein": "Levenshtein",
    "msm": "MSM",
    "ngrams": "NGrams",
    "optimal-matching": "OptimalMatching",
    "resampled": "Resampled",
    "shape": "Shape",
    "standardized": "Standardized",
}

MODULE_ATTRIBUTES = {
    "seqcluster.limits": "ROW_LENGTH MATRIX_BYTES ALIGNMENT_BYTES",
    "seqcluster.compute.vector": "greatest least magnitude in_registers add_product",
    "seqcluster.distances.elastic": "Elastic",
    "seqcluster.distances.edit": "EditDistance",
    "seqcluster.distances.features": "FeatureDistance",
    "seqcluster.distances.kernels.lanes": "Rule",
    "seqcluster.cli": "main",
}

INSTANCE_ATTRIBUTES = {
    "Sequences": "ids weights attributes times states lengths tokens kind to_lists channel_names "
    "has_survey_weights values offsets",
    "Clustering": "clusters centroids labels distances sizes cost seed converged names data k "
    "distance distance_reason method settings tree leaves _repr_html_",
    "Choice": "k best evidence reason measure table sample_size _repr_html_",
    "Comparison": "suggested table agreement certainty clusterings sample_size",
    "ClusterCounts": "counts k _repr_html_",
    "Elbow": "ks costs explained k _repr_html_",
    "Discrepancy": "pseudo_r2 pseudo_f p_value groups sample_size",
}

QUALITY_INDICES = "PBC HG HGSD HC ASW ASWw R2 R2sq CH CHsq"
CRITERIA = (
    "cost explained silhouette medoid_silhouette variance_ratio smallest_cluster "
    "penalized_silhouette PBC HG HC ASW ASWw CH R2"
)
SUMMARY_COLUMNS = "rows size share spread center typical outliers"

READING_FLAGS = (
    "--kind --header --no-header --columns --id-column --no-id-column --weight-column "
    "--survey-weights --channels --transpose --no-transpose --states --skip-rows --skip-line --sep "
    "--split --missing --na-values --no-na-values --fold-case --decimal --encoding --sheet"
)
EVENT_FLAGS = (
    "--case --event --time --end --duration --step --period --lifecycle --day-first "
    "--no-day-first --time-format"
)
CHOOSE_K_FLAGS = "--distance --criterion --max-clusters --kmeans-iter --seed"
COMMON_FLAGS = f"--help --out --workers --scheduler --progress --no-progress {READING_FLAGS}"
SUBCOMMAND_FLAGS = {
    "cluster": "-k --method --init --linkage --transition-costs --scale --all --centers --report "
    f"--save {CHOOSE_K_FLAGS} {EVENT_FLAGS}",
    "compare": f"-k --distance --scale --figure --seed {EVENT_FLAGS}",
    "best-k": CHOOSE_K_FLAGS,
    "predict": EVENT_FLAGS,
}


def assert_contains_names(actual, expected):
    """Assert that `actual` contains each of the space-separated names in `expected`."""
    assert set(expected.split()) - set(actual) == set()


def assert_compatible_signature(function, expected_source):
    """Assert that `function` has the expected parameters, and that any others are optional."""
    expected = inspect.signature(eval(f"lambda {expected_source}: None")).parameters
    actual = inspect.signature(function).parameters

    def describe_parameters(parameters):
        return [(each.name, each.kind, repr(each.default)) for each in parameters]

    retained = [parameter for name, parameter in actual.items() if name in expected]
    assert describe_parameters(retained) == describe_parameters(expected.values())
    positional = [
        name for name, each in expected.items() if each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    assert list(actual)[: len(positional)] == positional
    for name in actual.keys() - expected.keys():
        parameter = actual[name]
        assert parameter.default is not parameter.empty or parameter.kind is parameter.VAR_KEYWORD


@pytest.fixture(scope="module")
def instances():
    rows = generate_token_clusters(1, 30, 3)
    data = sc.Sequences(rows, attributes={"sex": ["f", "m"] * 15})
    return {
        "Sequences": data,
        "Clustering": sc.hierarchical(3, data, "lcs"),
        "Choice": sc.choose_k(data, "lcs", max_clusters=4, seed=0),
        "Comparison": sc.compare(data, 3, ["lcs", "hamming"], runs=2, seed=0),
        "ClusterCounts": sc.cluster_counter(4, data, "lcs", runs=2, seed=0),
        "Elbow": sc.elbow(data, "lcs", ks=range(1, 4), seed=0),
        "Discrepancy": sc.discrepancy(data, "sex", "lcs", permutations=10),
    }


def test_public_names_are_exported():
    assert set(PUBLIC_NAMES) <= set(sc.__all__)
    assert [name for name in PUBLIC_NAMES if not hasattr(sc, name)] == []


@pytest.mark.parametrize("name", SIGNATURES)
def test_signature_is_compatible(name):
    assert_compatible_signature(pkgutil.resolve_name(f"seqcluster:{name}"), SIGNATURES[name])


@pytest.mark.parametrize(("name", "class_name"), DISTANCE_NAMES.items())
def test_distance_has_its_name_and_parameter_attributes(name, class_name):
    distance = getattr(sc, class_name)()
    assert isinstance(distance, sc.Distance)
    assert distance.name == name
    assert_contains_names(dir(distance), " ".join(re.findall(r"(\w+)=", SIGNATURES[class_name])))


def test_distance_traits_have_their_defaults():
    expected = {"power": 1, "reads": "auto", "tolerance": 1e-4, "thread_safe": True}
    assert {name: getattr(sc.Distance, name) for name in expected} == expected


@pytest.mark.parametrize("module_name", MODULE_ATTRIBUTES)
def test_module_has_its_attributes(module_name):
    assert_contains_names(dir(importlib.import_module(module_name)), MODULE_ATTRIBUTES[module_name])


@pytest.mark.parametrize("class_name", INSTANCE_ATTRIBUTES)
def test_instance_has_its_attributes(class_name, instances):
    instance = instances[class_name]
    assert isinstance(instance, getattr(sc, class_name))
    for name in INSTANCE_ATTRIBUTES[class_name].split():
        getattr(instance, name)


def test_clustering_unpacks_as_clusters_and_centroids(instances):
    result = instances["Clustering"]
    clusters, centroids = result
    assert (clusters, centroids) == (result.clusters, result.centroids)


def test_multichannel_token_has_parts():
    rows = generate_token_channels(1, 2)
    token = sc.Sequences(rows).tokens[0]
    assert (list(token.parts), str(token)) == (rows[0][0], "+".join(rows[0][0]))


def test_tables_have_their_columns(instances):
    data, result, choice = instances["Sequences"], instances["Clustering"], instances["Choice"]
    assert_contains_names(choice.table, f"k separate valley bend distinct_silhouette {CRITERIA}")
    assert_contains_names(instances["Comparison"].table, "k stability length agreement")
    assert_contains_names(result.to_frame(), "cluster distance")
    assert_contains_names(result.rename(["a", "b", "c"]).to_frame(), "cluster_name")
    assert_contains_names(sc.indicators(data), "length spells entropy complexity")
    assert_contains_names(sc.stability(result, runs=2, seed=0), "size jaccard recovered dissolved")
    assert_contains_names(sc.quality(result), QUALITY_INDICES)
    assert_contains_names(sc.quality([result, choice.best]), QUALITY_INDICES)
    assert sc.quality(result).sample_size is None
    series_comparison = sc.compare(generate_series(1, 20), 2, ["dtw", "msm"], runs=2, seed=0)
    assert_contains_names(series_comparison.table, "level")


def test_summary_has_its_columns(instances):
    token_columns = "length time tokens lacks repeats steps ends attributes"
    assert_contains_names(instances["Clustering"].summary(), f"{SUMMARY_COLUMNS} {token_columns}")
    series_summary = sc.k_means(2, generate_series(1, 20), "dtw", seed=0).summary()
    assert_contains_names(series_summary, f"{SUMMARY_COLUMNS} length level amplitude peak")
    point_summary = sc.k_means(2, generate_points(1, 20), "euclidean", seed=0).summary()
    assert_contains_names(point_summary, f"{SUMMARY_COLUMNS} columns")


@pytest.mark.parametrize("criterion", CRITERIA.split())
def test_criterion_is_accepted(criterion, instances):
    choice = sc.choose_k(instances["Sequences"], "lcs", criterion=criterion, max_clusters=4, seed=0)
    assert choice.evidence in {"separate", "overlapping", "none"}


@pytest.mark.parametrize(
    ("name", "default", "run_operation"),
    [
        ("ROW_LENGTH", 100_000, lambda rows: sc.pairwise(rows, "dtw")),
        ("MATRIX_BYTES", 8 * 2**30, lambda rows: sc.pairwise(rows, "dtw")),
        ("ALIGNMENT_BYTES", 4 * 2**30, lambda rows: sc.k_means(2, rows, "dtw", seed=0)),
    ],
)
def test_assignment_to_a_limit_takes_effect(name, default, run_operation, monkeypatch):
    assert getattr(sc.limits, name) == default
    monkeypatch.setattr(sc.limits, name, 2)
    with pytest.raises(ValueError, match=rf"seqcluster\.limits\.{name}"):
        run_operation(generate_series(1, 10))


def test_estimator_has_its_parameters_and_attributes():
    pytest.importorskip("sklearn")
    from seqcluster.estimator import SequenceKMeans

    assert_compatible_signature(
        SequenceKMeans,
        "n_clusters=8, distance=None, random_state=None, *, init='k-means++', restarts=None, "
        "max_iter=300, workers=None",
    )
    assert_contains_names(
        dir(SequenceKMeans(2, "euclidean", 0).fit(generate_points(1, 10))),
        "fit fit_predict predict transform score set_output clustering_ labels_ cluster_centers_ "
        "inertia_ n_features_in_",
    )


def test_distance_subclass_hooks_are_called():
    called_hooks = set()

    @dataclass(frozen=True)
    class LengthDifference(sc.Distance):
        scale: float = 1.0

        def between(self, a, b):
            return self.scale * abs(a.lengths[:, None] - b.lengths)

        def fit(self, rows):
            return LengthDifference(2.0)

        def check(self, rows):
            called_hooks.add("check")

        def center(self, members, start):
            called_hooks.add("center")
            return start

    result = sc.k_means(2, ["a", "ab", "abc", "abcdefgh"], LengthDifference(), seed=0)
    assert (result.labels.tolist(), result.distance.scale) == ([0, 0, 0, 1], 2.0)
    assert called_hooks == {"check", "center"}


def test_feature_distance_subclass_needs_only_vectors():
    from seqcluster.distances.features import FeatureDistance

    @dataclass(frozen=True)
    class LengthFeature(FeatureDistance):
        def vectors(self, rows):
            return rows.lengths[:, None]

    assert LengthFeature()("abcd", "z") == 3


def test_elastic_subclass_needs_only_a_rule():
    from seqcluster.compute.vector import greatest, in_registers, least, magnitude
    from seqcluster.distances.elastic import Elastic

    @in_registers(4)
    class MaximumDifference(NamedTuple):
        far: Any

        def cost(self, cell):
            best = least(least(cell.diagonal, cell.up), cell.left)
            return greatest(magnitude(cell.x - cell.y), best)

    @dataclass(frozen=True)
    class Frechet(Elastic):
        reads = "numbers"

        def rule(self, tokens, longest, channels):
            return MaximumDifference(np.float64(np.inf))

    assert Frechet()([0, 5, 1], [0, 4, 4, 1]) == 1


def test_rule_has_its_methods():
    from seqcluster.distances.kernels.lanes import Rule

    assert_contains_names(dir(Rule), "moves cost edge notes scratch_rows prepare_row band_width")


@pytest.mark.parametrize("subcommand", SUBCOMMAND_FLAGS)
def test_subcommand_has_its_flags(subcommand, capsys, monkeypatch):
    from seqcluster.cli import main

    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("PYTHON_COLORS", "0")
    with pytest.raises(SystemExit, match="0"):
        main([subcommand, "--help"])
    usage = capsys.readouterr().out
    flags = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage)
    assert_contains_names(flags, f"{COMMON_FLAGS} {SUBCOMMAND_FLAGS[subcommand]}")


def test_package_runs_as_a_module():
    command = [sys.executable, "-m", "seqcluster", "--version"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.split() == ["seqcluster", sc.__version__]
