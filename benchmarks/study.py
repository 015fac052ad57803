"""The steps of a life-course study, against the single-threaded TraMineR and WeightedCluster.

`python -m benchmarks.study DIRECTORY` checks our values against the R results stored in
`DIRECTORY/study/traminer.json`, and the normalized distances against rapidfuzz.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import distance as scorers
from rapidfuzz import process

import seqcluster as sc
from benchmarks import inputs
from benchmarks.harness import Job, TimedResult, register_job

register = partial(register_job, "A study, on one core", requires=["data", "rscript"])
BIOFAM_CHANNELS = {"child": [4, 5, 6], "married": [2, 3, 6], "left home": [1, 3, 5, 6]}
TRANSITION_OM = sc.OptimalMatching("transitions")


def load_mvad(directory):
    return sc.read_sequences(
        directory / "study" / "mvad.csv", columns="Sep.93:Jun.99", weight_column="weight"
    )


def load_biofam_channels(directory):
    """Return a matrix of "yes" and "no" for each channel."""
    states = pd.read_csv(directory / "study" / "biofam.csv").loc[:, "a15":"a30"].to_numpy()
    return [np.where(np.isin(states, codes), "yes", "no") for codes in BIOFAM_CHANNELS.values()]


def combine_channels(channels):
    return sc.Sequences(np.stack(channels, axis=2).tolist())


def run_r(rscript, task, channels, weights, labels=((0,),)):
    with tempfile.TemporaryDirectory() as directory:
        for number, rows in enumerate(channels):
            np.savetxt(f"{directory}/rows_{number}.csv", rows, "%s", ",")
        np.savetxt(f"{directory}/weights.csv", weights)
        np.savetxt(f"{directory}/labels.csv", np.transpose(labels), "%s", ",")
        command = [rscript, Path(__file__).with_name("run_study.R"), task, directory]
        seconds = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
        return TimedResult(np.fromfile(f"{directory}/result"), seconds)


def make_r_job(options, ours, peer, task, data, labels=((0,),)):
    theirs = partial(run_r, options.rscript, task, [data.to_lists()], data.weights, labels)
    return Job(ours, {peer: theirs}, score=np.ravel, workers=1)


@register("quality for k = 2 to 10, mvad, from its matrix")
def make_quality_job(options):
    data = load_mvad(options.data)
    matrix = sc.pairwise(data, TRANSITION_OM)
    results = [
        sc.k_medoids(k, matrix, "precomputed", weights=data.weights, seed=0) for k in range(2, 11)
    ]
    labels = [result.labels for result in results]
    return make_r_job(
        options, lambda: sc.quality(results), "WeightedCluster", "quality", data, labels
    )


@register("discrepancy, 1,000 permutations, mvad, from its matrix")
def make_discrepancy_job(options):
    data = load_mvad(options.data)
    matrix, by = sc.pairwise(data, TRANSITION_OM), data.attributes["gcse5eq"].to_numpy()

    def run_discrepancy():
        test = sc.discrepancy(matrix, by, "precomputed", weights=data.weights)
        return test.pseudo_f, test.pseudo_r2

    return make_r_job(options, run_discrepancy, "TraMineR", "discrepancy", data, [by])


@register("dynamic Hamming matrix, mvad")
def make_dynamic_hamming_job(options):
    data = load_mvad(options.data)
    return make_r_job(
        options, lambda: sc.pairwise(data, "dynamic-hamming"), "TraMineR", "dynamic", data
    )


@register("optimal matching matrix, three channels of biofam")
def make_multichannel_job(options):
    channels = load_biofam_channels(options.data)
    data = combine_channels(channels)
    theirs = partial(run_r, options.rscript, "channels", channels, data.weights)
    return Job(
        lambda: sc.pairwise(data, TRANSITION_OM), {"TraMineR": theirs}, score=np.ravel, workers=1
    )


def compare_with_r(directory):
    """Yield each key of traminer.json, our value, and R's value."""
    reference = json.loads((directory / "study" / "traminer.json").read_text())
    data, theirs = load_mvad(directory), reference["mvad"]
    biofam = combine_channels(load_biofam_channels(directory))
    indicators = sc.indicators(data)[:12]
    with_missing = pd.read_csv(directory / "study" / "mvad.csv").loc[:11, "Sep.93":"Aug.94"]
    with_missing.iloc[0, :3] = with_missing.iloc[1, 4] = with_missing.iloc[2, 9:] = None
    actual = {
        "states": [data.states.index(state) for state in theirs["states"]],
        "transition_rates": sc.transition_rates(data),
        "mean_time": sc.time_in_states(data).loc["all"],
        "entropy": indicators.entropy,
        "complexity": indicators.complexity,
        "om_trate": sc.pairwise(data, TRANSITION_OM)[:12, :12],
        "hamming_trate": sc.pairwise(data, sc.Hamming("transitions"))[:12, :12],
        "dynamic_hamming": sc.pairwise(data, sc.DynamicHamming())[:12, :12],
        "labels": sc.k_medoids(4, data, TRANSITION_OM, seed=0).labels,
        **sc.quality(sc.from_labels(data, theirs["labels"], TRANSITION_OM)),
        **vars(sc.discrepancy(data, "gcse5eq", TRANSITION_OM)),
        "biofam_three_channels": sc.pairwise(biofam, TRANSITION_OM)[:12, :12],
        "mvad_with_gaps": sc.pairwise(sc.read_sequences(with_missing), TRANSITION_OM),
    }
    expected = {**reference, **theirs, **theirs["quality"], **theirs["discrepancy"]}
    expected["states"] = range(len(theirs["states"]))
    # R numbers its clusters in another order.
    actual["labels"], expected["labels"] = (
        pd.factorize(np.array(values["labels"]))[0] for values in (actual, expected)
    )
    for name, value in expected.items():
        if not isinstance(value, str | dict):
            yield name, actual[name], value


def compare_with_rapidfuzz():
    rows = [*inputs.make_token_rows(300, 14, 6, sigma=1.0), []]
    texts = inputs.to_strings(rows)
    for distance, scorer, options in [
        (sc.Levenshtein(normalized=True), scorers.Levenshtein, {}),
        (sc.DamerauLevenshtein(normalized=True), scorers.DamerauLevenshtein, {}),
        (sc.DamerauLevenshtein(restricted=True, normalized=True), scorers.OSA, {}),
        (sc.LCS(normalized=True), scorers.Indel, {}),
        (sc.OptimalMatching(3, 2, normalized=True), scorers.Levenshtein, {"weights": (2, 2, 3)}),
    ]:
        theirs = process.cdist(
            texts, texts, scorer=scorer.normalized_distance, scorer_kwargs=options, dtype=float
        )
        yield repr(distance), sc.pairwise(rows, distance), theirs


def main(directory):
    print("| value | largest difference | |\n|---|---|---|")
    all_equal = True
    for name, ours, theirs in [*compare_with_r(directory), *compare_with_rapidfuzz()]:
        is_equal = np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)
        difference = np.abs(np.asarray(ours, float) - np.asarray(theirs, float)).max()
        print(f"| {name} | {difference:.1e} | {'equal' if is_equal else 'DIFFER'} |")
        all_equal = all_equal and is_equal
    return int(not all_equal)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
