"""Measure the agreement of clusters with the labels of real datasets, for docs/accuracy.md.

python -m benchmarks.accuracy DIRECTORY [--only defaults|tokens|series]
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import seqcluster as sc
from benchmarks.real import load_datasets
from tests import families

SEEDS = range(3)
RULES = {"silhouette": "silhouette", "variance ratio": "variance_ratio", "elbow": "cost"}
FAMILIES = {
    "timing": families.make_timing_row,
    "level": families.make_level_row,
    "rhythm": families.make_frequency_row,
    "shape": families.make_shape_row,
    "content": families.make_content_row,
    "order": families.make_order_row,
}
DISTANCES = {
    "tokens": {
        "NGrams": lambda rows: "ngrams",
        "Damerau-Levenshtein": lambda rows: "damerau-levenshtein",
        "Levenshtein": lambda rows: "levenshtein",
        "LCS": lambda rows: "lcs",
        "OM, transition costs": lambda rows: sc.OptimalMatching(sc.transition_costs(rows)),
        "Hamming": lambda rows: "hamming",
        "DTW": lambda rows: "dtw",
    },
    "series": {
        "Shape": lambda rows: "shape",
        "Euclidean": lambda rows: "euclidean",
        "DTW": lambda rows: "dtw",
        "DTW, window 10%": lambda rows: sc.DTW(max(rows.max_length // 10, 1)),
        "MSM": lambda rows: "msm",
    },
}


def load_labeled(directory, kind):
    """Yield each labeled dataset's name, rows and labels."""
    for name, rows, labels, _ in load_datasets(directory, kind):
        if labels is not None:
            print(name, file=sys.stderr)
            yield name, sc.Sequences(rows, kind="tokens" if kind == "tokens" else "numbers"), labels


def load_multichannel(directory):
    for name in ("motions", "vowels"):
        table = pd.read_csv(directory / "logs" / f"{name}.csv")
        recordings = [steps for _, steps in table.groupby("rec")]
        rows = [steps.drop(columns=["rec", "t", "y"]).to_numpy() for steps in recordings]
        yield name, sc.Sequences(rows), [steps["y"].iloc[0] for steps in recordings]


def generate_datasets():
    """Yield datasets of three groups of 60 rows that differ in one property only."""
    for name, make_row in FAMILIES.items():
        rows, labels = families.make_groups(make_row, np.random.default_rng(0), 60)
        yield f"generated: {name}", sc.Sequences(rows), labels


def compute_mean_ari(labels, results):
    return np.mean([adjusted_rand_score(labels, result.labels) for result in results])


def cluster_at_true_k(rows, labels, distance=None):
    k = len(set(labels))
    return [sc.k_means(k, rows, distance, seed=seed, progress=False) for seed in SEEDS]


def score_defaults(rows, labels):
    """Return one row of the table of default settings."""
    results = cluster_at_true_k(rows, labels)
    distance = results[0].distance
    scores = {"distance": type(distance).__name__, "k given": compute_mean_ari(labels, results)}
    choose = partial(sc.choose_k, rows, distance, progress=False)
    scores["k chosen"] = compute_mean_ari(labels, [choose(seed=seed).best for seed in SEEDS])
    max_clusters = max(10, 3 * len(set(labels)) // 2)
    for rule, criterion in RULES.items():
        choices = [
            choose(criterion=criterion, max_clusters=max_clusters, seed=seed) for seed in SEEDS
        ]
        scores[rule] = compute_mean_ari(labels, [choice.best for choice in choices])
    return scores


def build_defaults_table(directory):
    def score_datasets(datasets):
        return pd.DataFrame.from_dict(
            {name: score_defaults(*rows_and_labels) for name, *rows_and_labels in datasets}, "index"
        )

    def append_mean(table, title):
        mean = table.mean(numeric_only=True, skipna=False).rename(f"**{len(table)} {title}**")
        return pd.concat([table, mean.to_frame().T])

    published = pd.read_csv(directory / "series-published.csv", index_col="set")
    series = list(load_labeled(directory, "series"))
    equal_length = score_datasets(
        dataset for dataset in series if dataset[1].kind == "points"
    ).join(published)
    ragged = [dataset for dataset in series if dataset[1].kind == "series"]
    parts = [
        append_mean(score_datasets(load_labeled(directory, "tokens")), "token sets"),
        append_mean(equal_length, "series sets of one length"),
        append_mean(equal_length.loc[published.index], "of them, with published results").tail(1),
        score_datasets([*ragged, *load_multichannel(directory), *generate_datasets()]),
        append_mean(score_datasets(load_labeled(directory, "points")), "point sets").tail(1),
    ]
    return pd.concat(parts)


def build_distances_table(directory, kind):
    scores = {
        name: {
            title: compute_mean_ari(labels, cluster_at_true_k(rows, labels, make_distance(rows)))
            for title, make_distance in DISTANCES[kind].items()
        }
        for name, rows, labels in load_labeled(directory, kind)
    }
    table = pd.DataFrame.from_dict(scores, "index")
    table.loc["**mean**"] = table.mean()
    return table


def format_markdown(table):
    def format_cell(value):
        return value if isinstance(value, str) else "" if pd.isna(value) else f"{value:z.2f}"

    rows = [["set", *table.columns], ["---"] * (len(table.columns) + 1)]
    rows += [map(format_cell, row) for row in table.itertuples()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def print_table(heading, table):
    print(f"## {heading}\n\n{format_markdown(table)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path, help="the labeled datasets; see docs/accuracy.md")
    parser.add_argument("--only", choices=["defaults", *DISTANCES], help="one of the tables")
    options = parser.parse_args()
    if options.only in (None, "defaults"):
        print_table("With default settings", build_defaults_table(options.directory))
    for kind in DISTANCES:
        if options.only in (None, kind):
            print_table(f"Each distance for {kind}", build_distances_table(options.directory, kind))


if __name__ == "__main__":
    main()
