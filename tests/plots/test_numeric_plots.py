"""Series, points, and the plots of scores: the drawn values equal those of the result."""

import numpy as np
import pytest
from figure_inspection import get_strings
from generated import make_blobs
from matplotlib.colors import to_hex

import seqcluster as sc
from seqcluster.plots.colors import get_cluster_color


def make_waves(rng, count=12, length=40):
    phases = np.arange(length) / 4 + np.arange(count)[:, None] % 2 * 3
    return np.sin(phases) + rng.normal(scale=0.1, size=(count, length))


def test_each_panel_has_its_members_and_center(rng):
    result = sc.k_means(2, make_waves(rng), seed=0)
    axes = sc.plot_clusters(result).axes
    for ax, cluster, center in zip(axes, *result, strict=True):
        drawn = [line[:, 1].tolist() for line in ax.collections[0].get_segments()]
        assert sorted(drawn) == sorted(row.tolist() for row in cluster)
        assert ax.lines[-1].get_ydata() == pytest.approx(center)
    assert axes[0].get_ylim() == axes[1].get_ylim()


def test_every_channel_has_its_own_panel_and_scale(rng):
    rows = np.stack([make_waves(rng), 1000 + make_waves(rng)], axis=2)
    result = sc.k_means(2, rows, seed=0)
    for figure in (sc.plot_clusters(result), sc.plot_distribution(result)):
        assert [ax.get_ylim()[0] > 900 for ax in figure.axes] == [False, False, True, True]
    assert len(sc.plot_data(rows).axes) == 2


def test_aligned_series_are_warped_onto_the_center():
    result = sc.k_means(1, [[0, 5, 0], [0, 0, 0, 5, 0], [0, 5, 5, 0, 0]], "dtw", seed=0)
    (ax,) = sc.plot_clusters(result, align=True).axes
    for line in ax.collections[0].get_segments():
        assert line[:, 1] == pytest.approx(result.centroids[0])


def test_a_long_series_keeps_its_spike():
    row = np.zeros(50_000)
    row[31_337] = 9
    (line,) = sc.plot_data([row, row[:10]]).axes[0].collections[0].get_segments()[:1]
    assert len(line) <= 1002
    assert line[line[:, 1].argmax()].tolist() == [31_338, 9]


def test_smooth_rows_are_series_and_others_points(rng):
    assert "Position" in get_strings(sc.plot_data(make_waves(rng)))
    assert "12 points in 40 dimensions" in get_strings(sc.plot_data(rng.normal(size=(12, 40))))
    assert "12 points in 40 dimensions" in get_strings(sc.plot_data(make_waves(rng), kind="points"))
    assert "Position" in get_strings(
        sc.plot_clusters(sc.k_means(2, rng.normal(size=(9, 4)), "dtw"))
    )


def test_points_have_the_color_of_their_cluster(rng):
    points, _ = make_blobs(rng, [[0, 0], [9, 0], [0, 9]], 10)
    result = sc.k_means(3, points, seed=0)
    scatter = sc.plot_clusters(result).axes[0].collections[0]
    drawn = zip(
        map(tuple, scatter.get_offsets()), map(to_hex, scatter.get_facecolors()), strict=True
    )
    assert set(drawn) == set(
        zip(map(tuple, points), map(get_cluster_color, result.labels), strict=True)
    )


def test_projection_keeps_the_distances_within_a_plane(rng):
    flat = rng.normal(size=(20, 2))
    points = flat @ np.linalg.qr(rng.normal(size=(5, 2)))[0].T + 100
    drawn = np.asarray(sc.plot_data(points).axes[0].collections[0].get_offsets())
    assert np.sort(sc.pairwise(drawn), None) == pytest.approx(np.sort(sc.pairwise(flat), None))


def test_numeric_distribution_shows_the_weighted_median():
    rows = sc.Sequences([[0, 1], [5, 6], [9, 7]], weights=[1, 1, 5])
    (ax,) = sc.plot_distribution(sc.k_means(1, rows)).axes
    assert ax.lines[-1].get_ydata()[::3].tolist() == [9, 7]
    (ax,) = sc.plot_distribution(sc.k_means(1, rows, "dtw")).axes
    assert ax.lines[-1].get_ydata().tolist() == [9, 7]


def test_quantiles_exclude_ended_rows_and_stop_at_low_coverage():
    rows = sc.Sequences([[9.5], [1, 2], [3, 4], [5, 6, 7]], weights=[6, 2, 3, 1])
    median = sc.plot_distribution(rows).axes[0].lines[-1].get_ydata()
    assert median == pytest.approx([5, 4, np.nan], nan_ok=True)


def test_silhouette_title_states_the_mean_and_the_sampling(rng):
    points, _ = make_blobs(rng, [[0, 0], [5, 0]], 1500)
    result = sc.k_means(2, points[:100], seed=0)
    mean = sc.silhouette(points[:100], result.labels).mean()
    assert f"Mean silhouette {mean:.2f} (dashed)" in get_strings(sc.plot_silhouette(result))
    title = sc.plot_silhouette(sc.k_means(2, points, seed=0)).axes[0].get_title("left")
    assert "on a sample" in title


def test_dendrogram_cut_lies_between_the_expected_merges():
    result = sc.hierarchical(
        2, sc.Sequences([[0], [1], [10], [12], [0]], ids="abcde"), linkage="complete"
    )
    (ax,) = sc.plot_dendrogram(result).axes
    assert 2 < ax.lines[0].get_ydata()[0] < 12
    leaves = sorted((text.get_position()[0], text.get_text()) for text in ax.get_xticklabels())
    assert [name for _, name in leaves] == ["a \N{MULTIPLICATION SIGN}2", "b", "c", "d"]


def test_deep_dendrogram_does_not_overflow_the_stack():
    result = sc.hierarchical(3, 1.01 ** np.arange(1500)[:, None], linkage="average")
    assert "Average linkage, cut into 3 clusters" in get_strings(sc.plot_dendrogram(result))


def test_k_plots_show_the_scores_and_mark_the_selected_k(rng):
    points, _ = make_blobs(rng, [[0, 0], [30, 0], [0, 30]], 20)
    elbow = sc.elbow(points, ks=range(1, 9), seed=0)
    curve, mark = sc.plot_elbow(elbow).axes[0].lines[:2]
    assert (list(curve.get_ydata()), mark.get_xdata()[0]) == (list(elbow.costs), elbow.k)

    counts = sc.cluster_counter(6, points, runs=10, seed=0)
    assert [bar.get_height() for bar in sc.plot_counts(counts).axes[0].patches] == counts.counts

    choice = sc.choose_k(points, seed=0)
    figure = sc.plot_choice(choice)
    assert figure.get_suptitle().split()[:4] == choice.reason.split()[:4]
    assert [ax.lines[1].get_xdata()[0] for ax in figure.axes] == [choice.k] * 4
