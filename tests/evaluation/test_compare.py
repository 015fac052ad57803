import csv

import naive
import numpy as np
import pytest
from generated import make_blobs, make_token_clusters, make_token_rows
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

import seqcluster as sc
from seqcluster.cli import main


def make_column_distance(column):
    return lambda a, b: abs(a[column] - b[column])


def test_separated_clusters_agree_under_all_default_distances(rng):
    rows, _, _ = make_token_clusters(rng, 3, 15, rate=0.05)
    comparison = sc.compare(rows, 3, seed=0)
    assert comparison.suggested == comparison.table.index[0] == "damerau-levenshtein"
    assert {"ngrams", "damerau-levenshtein:normalized=true"} < set(comparison.table.index)
    assert "hamming" not in comparison.table.index
    assert comparison.table.level.isna().all()
    assert (comparison.agreement == 1).all(axis=None)
    assert (comparison.certainty == 1).all()
    for name in comparison.table.index:
        assert (
            sc.k_means(3, rows, name, seed=0).labels.tolist()
            == comparison.to_frame()[name].tolist()
        )


def test_scores_match_definitions_with_frequency_weights(rng):
    rows, counts = make_token_rows(rng, 40, 2, 9), rng.integers(1, 4, 40)
    comparison = sc.compare(
        rows, 3, [sc.LCS(), "hamming", naive.compute_edit_distance], weights=counts, seed=0
    )
    labels, lengths = (
        comparison.labels.repeat(counts, 1),
        np.log1p([*map(len, rows)]).repeat(counts),
    )
    np.testing.assert_allclose(
        comparison.agreement, naive.compute_matrix(adjusted_rand_score, labels)
    )
    for labeling, fraction in zip(labels, comparison.table.length, strict=True):
        means = np.array([lengths[labeling == label].mean() for label in labeling])
        assert fraction == pytest.approx(means.var() / lengths.var())
    expected = sc.stability(comparison.clusterings["lcs"], runs=10, seed=0).jaccard.mean()
    assert comparison.table.stability["lcs"] == pytest.approx(expected)


def test_reassigned_or_tied_rows_have_lower_certainty():
    points = [[0, 0]] * 10 + [[8, 8]] * 10 + [[0, 8], [4, 4], [0, 4]]
    comparison = sc.compare(
        points, 2, {"x": make_column_distance(0), "y": make_column_distance(1)}, seed=0
    )
    assert comparison.suggested == "x"
    assert comparison.certainty.tolist() == [1] * 20 + [0.5, 0.5, 0.75]


def test_split_cluster_keeps_full_certainty(rng):
    points, _ = make_blobs(rng, [[0, 0], [0, 40], [40, 80]], 20)
    comparison = sc.compare(
        points, distances={"x": make_column_distance(0), "y": make_column_distance(1)}, seed=0
    )
    assert comparison.table.k.tolist() == [2, 3]
    assert comparison.agreement.loc["x", "y"] < 0.7
    assert (comparison.certainty == 1).all()


def test_distance_that_separates_by_level_is_not_suggested(rng):
    waves = np.sin(np.outer(np.tile([0.3, 0.9], 20), np.arange(40)))
    series = waves + rng.normal(0, 0.1, (40, 40)) + np.repeat([0, 50], 20)[:, None]
    comparison = sc.compare(series, 2, ["euclidean", "shape:level=false"], seed=0)
    assert comparison.suggested == "shape:level=false"
    np.testing.assert_allclose(comparison.table.level, [1, 0], atol=0.01)


def test_sampled_comparison_reports_size_and_labels_all_rows(rng):
    points, _ = make_blobs(rng, [[0, 0], [20, 20]], 300)
    comparison = sc.compare(points, max_rows=100, seed=0)
    assert comparison.table.index.tolist() == ["euclidean", "standardized"]
    assert (comparison.sample_size, len(comparison.clusterings["euclidean"].data)) == (100, 100)
    assert comparison.certainty.tolist() == [1] * 600
    assert "sample of 100 rows" in " ".join(str(comparison).split())


def test_output_escapes_names_and_reports_absence_of_clusters(rng):
    comparison = sc.compare(
        rng.uniform(size=(80, 6)), distances={"<b>$x^$\x1b": "euclidean"}, seed=0
    )
    assert "None of these distances finds clusters" in str(comparison)
    assert "\x1b" not in str(comparison)
    assert "&lt;b&gt;" in comparison._repr_html_()
    sc.plot_comparison(comparison, ax=Figure()).draw_without_rendering()


def test_compare_command_writes_labels_and_figure(rng, tmp_path, capsys):
    source, output, figure = (str(tmp_path / name) for name in ("in.csv", "out.csv", "figure.svg"))
    with open(source, "w", newline="") as file:
        csv.writer(file).writerows(make_token_clusters(rng, 2, 10, rate=0.1)[0])
    names = ["--distance", "lcs", "--distance", "levenshtein"]
    assert main(["compare", source, "-k", "2", *names, "--out", output, "--figure", figure]) == 0
    assert 'Use "lcs": it finds 2 clusters' in capsys.readouterr().out
    assert (tmp_path / "out.csv").read_text().splitlines()[0] == "id,lcs,levenshtein,certainty"
    assert "Agreement" in (tmp_path / "figure.svg").read_text()


@pytest.mark.parametrize("distances", [[], ["lcs", sc.LCS()], "lcs", ["precomputed"]])
def test_invalid_distance_lists_are_rejected(distances):
    with pytest.raises((TypeError, ValueError), match="distances must"):
        sc.compare(["ab", "cd"], 2, distances)
