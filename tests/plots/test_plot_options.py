"""Groups, names, times, the order of states and rows, channels and greyscale."""

import numpy as np
import pandas as pd
import pytest
from figure_inspection import (
    assert_no_label_overlap,
    get_cell_blocks,
    get_legend_colors,
    get_strings,
    render_pixels,
)
from matplotlib.colors import to_hex

import seqcluster as sc
from seqcluster.data.vocabulary import CombinedToken
from seqcluster.plots.colors import split_token_channels

STATES = {"s": "school", "w": "work", "h": "home"}
MONTHS = [f"{month}.{year}" for year in range(93, 96) for month in ("Jan", "Apr", "Jul", "Oct")]


@pytest.fixture(autouse=True)
def reset_colors():
    sc.set_token_colors()


@pytest.fixture(scope="module")
def careers():
    rows = ["s" * n + "wh"[n % 2] * (12 - n) for n in range(1, 11)]
    attributes = {"sex": ["m", "f"] * 5, "born": list(range(1980, 1970, -1))}
    return sc.Sequences(rows, states=STATES, times=MONTHS, attributes=attributes)


def get_drawn_rows(figure):
    """Return the rows of each block from the top, as the initials of their states."""
    letter = {color: name[0] for name, color in get_legend_colors(figure).items()}
    return [
        ["".join(letter[to_hex(cell)] for cell in row if cell[3]) for row in colors]
        for colors, _ in get_cell_blocks(figure)
    ]


@pytest.mark.parametrize("plot", [sc.plot_data, sc.plot_distribution])
def test_states_have_their_order_their_labels_and_their_times(plot, careers):
    figure = plot(careers, by="sex")
    strings = get_strings(figure)
    assert list(get_legend_colors(figure)) == ["school", "work", "home"]
    assert strings.count("school") == 1  # in the legend, and in no cell
    assert "Jan.93" in strings
    assert not any("Position" in text for text in strings)
    assert sum(text.startswith(("sex = f", "sex = m")) for text in strings) == 2
    assert_no_label_overlap(figure)


def test_tick_labels_match_the_times_of_their_positions(careers):
    ages = sc.Sequences(careers, times=range(17, 29))
    for data in (careers, ages):
        for ax in (sc.plot_data(data).axes[0], sc.plot_distribution(data).axes[0]):
            ticks = [(text.get_position()[0], text.get_text()) for text in ax.get_xticklabels()]
            assert len(ticks) > 1
            assert all(str(data.times[position - 1]) == text for position, text in ticks)


def test_numbered_columns_give_the_axis_its_name_and_round_numbers(rng):
    data = sc.Sequences(rng.normal(size=(5, 40)), times=[f"week{n}" for n in range(3, 43)])
    (ax,) = sc.plot_data(data).axes
    assert ax.get_xlabel() == "Week"
    assert {text.get_text(): text.get_position()[0] for text in ax.get_xticklabels()}["20"] == 18


def test_by_takes_labels_aligned_by_id_or_a_clustering():
    data = sc.Sequences(["aaaa", "bbbb", "aaab"], ids=list("xyz"))
    by = pd.Series({"z": "one", "x": "one", "y": "two"})
    assert get_drawn_rows(sc.plot_data(data, by=by)) == [["aaaa", "aaab"], ["bbbb"]]
    result = sc.k_means(2, data, seed=0).rename(["early", "late"])
    assert {"early", "late"} <= set(get_strings(sc.plot_data(data, by=result)))


def test_a_clustering_can_be_drawn_by_an_attribute(careers):
    figure = sc.plot_distribution(sc.k_means(3, careers, seed=0), by="sex")
    assert [ax.get_title("left") for ax in figure.axes] == [
        "sex = f: 5 sequences (50%)",
        "sex = m: 5 sequences (50%)",
    ]


@pytest.mark.parametrize(
    ("sort", "expected"),
    [
        (None, ["wwws", "sssww", "ssh", "hhhh"]),
        ("start", ["sssww", "ssh", "wwws", "hhhh"]),
        ("end", ["wwws", "sssww", "ssh", "hhhh"]),
        ("length", ["ssh", "wwws", "hhhh", "sssww"]),
        ("age", ["hhhh", "sssww", "wwws", "ssh"]),
        ([3, 2, 1, 0], ["hhhh", "ssh", "sssww", "wwws"]),
    ],
)
def test_sorting(sort, expected):
    rows = ["wwws", "sssww", "ssh", "hhhh"]
    data = sc.Sequences(rows, states=STATES, attributes={"age": [30, 9, 100, 8]})
    assert get_drawn_rows(sc.plot_data(data, sort=sort)) == [expected]
    if sort is not None:
        assert get_drawn_rows(sc.plot_clusters(sc.k_means(1, data), sort=sort))[1] == expected


def test_invalid_sort_and_by_are_rejected(careers, rng):
    with pytest.raises(ValueError, match="one of 'start', 'end', 'length', 'sex', 'born'"):
        sc.plot_data(careers, sort="first")
    with pytest.raises(ValueError, match="sort orders rows of tokens"):
        sc.plot_data(rng.normal(size=(5, 2)), sort="start")
    with pytest.raises(ValueError, match="100 different values"):
        sc.plot_data(["ab"] * 100, by=range(100))


@pytest.mark.parametrize(
    "plot", [sc.plot_clusters, sc.plot_distribution, sc.plot_silhouette, sc.plot_dendrogram]
)
@pytest.mark.parametrize("kind", ["tokens", "series", "points"])
def test_cluster_names_are_literal_and_greyscale_has_no_color(plot, kind, careers, rng):
    rows = {
        "tokens": careers,
        "series": rng.normal(size=(12, 20)).cumsum(axis=1),
        "points": rng.normal(size=(12, 2)),
    }[kind]
    result = sc.hierarchical(3, rows).rename(["$5 to $9", "_late", "a long name " * 20])
    figure = plot(result, greyscale=True)
    strings = " ".join(get_strings(figure))
    assert "$5 to $9" in strings
    assert "_late" in strings
    assert "Cluster 0" not in strings
    assert_no_label_overlap(figure)
    assert not np.ptp(render_pixels(figure)[..., :3], axis=2).any()


def test_greyscale_states_differ_by_level_or_hatch():
    figure = sc.plot_data([[state] * 5 for state in "abcdefghij"], greyscale=True)
    handles = figure.legends[0].legend_handles
    assert len({(handle.get_facecolor(), handle.get_hatch()) for handle in handles}) == 10
    assert sum(patch.get_hatch() is not None for patch in figure.axes[0].patches) == 5


def test_each_channel_of_tokens_has_its_panel():
    rows = [
        [CombinedToken(pair) for pair in zip(work, family, strict=True)]
        for work, family in [("sssww", "aaamm"), ("wwwww", "aammm")]
    ]
    data = sc.Sequences(rows).replace_metadata(channel_names=("work", "family"))
    figure = sc.plot_data(data)
    assert [ax.get_title("left") for ax in figure.axes] == ["work", "family"]
    assert get_drawn_rows(figure) == [["sssww", "wwwww"], ["aaamm", "aammm"]]
    assert [ax.get_ylabel() for ax in sc.plot_distribution(data).axes] == ["work", "family"]
    result = sc.k_means(2, data, seed=0)
    for figure in (sc.plot_clusters(result), sc.plot_clusters(result, align=True)):
        assert_no_label_overlap(figure)


def test_series_have_their_channel_names_and_their_dates(rng):
    months = pd.date_range("2020-01-01", periods=24, freq="MS")
    data = sc.Sequences(rng.normal(size=(6, 24, 2)), times=months)
    data = data.replace_metadata(channel_names=("rain", "$heat$"))
    for plot in (sc.plot_data, sc.plot_distribution):
        figure = plot(data, by=[1, 2] * 3)
        assert {"rain", "$heat$", "Jan 2020", "Time"} <= set(get_strings(figure))
        assert_no_label_overlap(figure)


@pytest.mark.parametrize("timezone", [None, "Asia/Tokyo"])
def test_full_dates_are_ticked_at_round_dates(timezone, rng):
    days = pd.date_range("2020-01-20", periods=150, freq="D", tz=timezone)
    figure = sc.plot_data(sc.Sequences(rng.normal(size=(3, 150)), times=days))
    ticks = {text.get_text(): text.get_position()[0] for text in figure.axes[0].get_xticklabels()}
    assert ticks == pytest.approx({"Feb": 13, "Mar": 42, "Apr": 73, "May": 103, "Jun\n2020": 134})


@pytest.mark.slow
@pytest.mark.parametrize("frequency", ["100ms", "s", "min", "h", "D", "W", "B", "400D"])
@pytest.mark.parametrize("length", [24, 200])
def test_date_labels_do_not_overlap(frequency, length, rng):
    times = pd.date_range("2019-12-30 22:58", periods=length, freq=frequency)
    data = sc.Sequences(rng.normal(size=(3, length)), times=times)
    assert_no_label_overlap(sc.plot_data(data, by=range(3)))
    states = sc.Sequences(["a" * length], times=times)
    assert_no_label_overlap(sc.plot_data(states))


def test_long_times_and_names_are_not_clipped(careers, rng):
    hours = pd.date_range("2020", periods=300, freq="7h")
    data = sc.Sequences(rng.normal(size=(10, 300)), times=hours)
    assert_no_label_overlap(sc.plot_data(data, by=list(range(5)) * 2))
    names = [f"a rather long name of a type {number}" for number in range(10)]
    assert_no_label_overlap(sc.plot_distribution(careers, by=names))


def test_points_have_group_legend_and_named_axes(rng):
    table = pd.DataFrame(rng.normal(size=(20, 2)), columns=["height", "weight"])
    strings = get_strings(sc.plot_data(table, by=["f", "m"] * 10))
    assert {"height", "weight", "f: 10 points (50%)"} <= set(strings)


def test_weighted_groups_give_their_rows_and_their_weight():
    data = sc.Sequences(["ab", "ab", "xy"], weights=[2.5, 1, 0.5])
    result = sc.k_means(2, data, seed=0)
    assert "2 sequences, weight 3.5 (88%)" in get_strings(sc.plot_clusters(result))
    assert any("Cluster 0: n = 2," in text for text in get_strings(sc.plot_silhouette(result)))


def test_integer_codes_are_sorted_and_stacked_as_states():
    codes = np.array([[1, 1, 2], [3, 2, 2], [1, 3, 3]])
    tokens = sc.Sequences(codes, kind="tokens")
    assert get_strings(sc.plot_data(codes, sort="end")) == get_strings(
        sc.plot_data(tokens, sort="end")
    )
    assert get_strings(sc.plot_distribution(codes)) == get_strings(sc.plot_distribution(tokens))


def test_the_states_of_channels_have_their_order_and_their_labels():
    states = {"s": "school", "j": "job", "p": "parents", "a": "alone"}
    steps = [["j", "a"], ["s", "p"], ["s", "a"]]
    table = pd.DataFrame(steps, columns=["work", "home"]).assign(person="ann", year=range(3))
    read = sc.read_events(table, case="person", event=["work", "home"], time="year", states=states)
    for data in (read, sc.Sequences([steps], states=states)):
        assert data.states == ["school+parents", "school+alone", "job+alone"]
        in_order = [channel.rows.states for channel in split_token_channels(data, greyscale=True)]
        assert in_order == [["school", "job"], ["parents", "alone"]]
        assert sc.k_means(1, data).assign([steps])[1].tolist() == [0]
