"""Rows of tokens: the location, color and label of each cell."""

from itertools import combinations

import numpy as np
import pytest
from figure_inspection import (
    DATA,
    assert_no_label_overlap,
    get_cell_blocks,
    get_cell_colors,
    get_drawn_texts,
    get_legend_colors,
    get_strings,
    render_pixels,
)
from matplotlib.colors import to_hex, to_rgba_array

import seqcluster as sc
from seqcluster.plots.colors import (
    CLUSTER_COLORS,
    OTHER_COLOR,
    TOKEN_COLORS,
    assign_token_colors,
    split_token_channels,
)
from seqcluster.plots.distribution import compute_token_fractions
from seqcluster.plots.groups import Grouping

TIMES = "\N{MULTIPLICATION SIGN}"
SPECIAL_TOKENS = ["$5 to $9", "_hidden", "<b>&amp;", r"\frac{", "7%", "a^b_c"]

# Normal vision, then protanopia, deuteranopia and tritanopia (Machado et al., 2009), on linear RGB.
VISION_MATRICES = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]


@pytest.fixture(autouse=True)
def reset_colors():
    sc.set_token_colors()
    yield
    sc.set_token_colors()


@pytest.fixture(scope="module")
def breakfasts():
    return sc.k_means(3, sc.read_sequences(DATA / "sequences_str.csv"), seed=0)


def test_members_follow_the_center_in_order_of_distance():
    result = sc.k_means(1, ["axyd", "abcd", "abd", "abcd", "abcd", "abd"], seed=0)
    lines = {}
    for text, _ in get_drawn_texts(sc.plot_clusters(result)):
        if text.axes and text in text.axes.texts:
            lines.setdefault(text.get_position()[1], []).append(text)
    read = [
        " ".join(text.get_text() for text in sorted(line, key=lambda text: text.get_position()))
        for _, line in sorted(lines.items())
    ]
    assert read == [
        "Cluster 0 6 sequences (100%)",
        "center a b c d",
        f"a b c d {TIMES}3",
        f"a b d {TIMES}2",
        "a x y d",
    ]


def test_block_heights_are_proportional_to_cluster_sizes(breakfasts):
    heights = [np.ptp(edges) for _, edges in get_cell_blocks(sc.plot_clusters(breakfasts))[1::2]]
    assert heights / np.sum(heights) == pytest.approx(breakfasts.sizes / 60)


def test_padding_is_blank():
    to_code, _ = sc.create_dicts(["abc"])
    ((colors, _),) = get_cell_blocks(
        sc.plot_data([[to_code[t] for t in "abc"], [to_code["a"], 0, 0]])
    )
    assert colors[..., 3].tolist() == [[1, 1, 1], [1, 0, 0]]


@pytest.mark.slow
def test_tokens_have_the_same_colors_in_subsets_and_clusterings(breakfasts):
    subsets = [breakfasts.data[breakfasts.labels == cluster] for cluster in range(3)]
    cell_colors = {}
    for figure in [*map(sc.plot_data, subsets), sc.plot_clusters(breakfasts)]:
        for token, colors in get_cell_colors(figure).items():
            cell_colors.setdefault(token, set()).update(colors)
    assert cell_colors.keys() == set(breakfasts.data.tokens)
    legend_colors = get_legend_colors(sc.plot_distribution(breakfasts))
    assert cell_colors == {token: {color} for token, color in legend_colors.items()}
    assert len(set(legend_colors.values())) == len(legend_colors)


def test_figure_does_not_depend_on_earlier_figures():
    expected = render_pixels(sc.plot_data(["aab"]))
    sc.set_token_colors()
    sc.plot_data(["bbbxxa"])
    assert np.array_equal(render_pixels(sc.plot_data(["aab"])), expected)
    assert get_cell_colors(sc.plot_data(["aab"])) == {
        "a": {TOKEN_COLORS[0]},
        "b": {TOKEN_COLORS[1]},
    }


def test_channels_do_not_share_colors():
    colors = get_legend_colors(sc.plot_distribution([[["a", "x"], ["b", "y"]]]))
    assert [colors[token] for token in "abxy"] == list(TOKEN_COLORS[:4])


def test_rare_tokens_share_one_color():
    rows = sc.Sequences([[f"t{i}"] * (40 - i) for i in range(30)])
    colors = assign_token_colors(rows, rows.states, greyscale=False)
    assert (colors.codes, colors.other_count) == (list(range(20)), 10)
    assert {to_hex(color) for color in colors.rgba[20:30]} == {OTHER_COLOR}
    assert get_legend_colors(sc.plot_distribution(sc.k_means(1, rows)))["other (10)"] == OTHER_COLOR


def test_user_colors_are_reserved_for_their_tokens():
    sc.set_token_colors({"b": TOKEN_COLORS[0], "c": "black"})
    colors = get_cell_colors(sc.plot_data(["aabc"]))
    assert colors == {"a": {TOKEN_COLORS[1]}, "b": {TOKEN_COLORS[0]}, "c": {"#000000"}}


def to_lab(colors, vision_matrix):
    rgb = to_rgba_array(colors)[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    xyz = (
        np.clip(linear @ np.transpose(vision_matrix), 0, 1)
        @ np.transpose(to_xyz)
        / [0.9505, 1, 1.089]
    )
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack((116 * y - 16, 500 * (x - y), 200 * (y - z)))


@pytest.mark.parametrize("vision_matrix", VISION_MATRICES)
@pytest.mark.parametrize("colors", [[*TOKEN_COLORS, OTHER_COLOR], CLUSTER_COLORS])
def test_palettes_are_distinguishable_under_color_blindness(colors, vision_matrix):
    lab_colors = to_lab([*colors, "white"], vision_matrix)
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab_colors, 2)) >= 10


@pytest.mark.parametrize("plot", [sc.plot_clusters, sc.plot_distribution, sc.plot_dendrogram])
def test_special_characters_are_drawn_literally(plot):
    rows = sc.Sequences(
        [SPECIAL_TOKENS[i:] + SPECIAL_TOKENS[:i] for i in range(6)], ids=SPECIAL_TOKENS
    )
    texts = [text for text, _ in get_drawn_texts(plot(sc.hierarchical(2, rows)))]
    special = [text for text in texts if text.get_text() in SPECIAL_TOKENS]
    assert {text.get_text() for text in special} == set(SPECIAL_TOKENS)
    assert not any(text.get_parse_math() for text in special)


def test_characters_without_a_glyph_are_escaped():
    strings = get_strings(
        sc.plot_data([["a\nb", "\U0010fffd", "\ud800", "\u00e9t\u00e9", "\u65e5"]])
    )
    assert {r"a\nb", r"\U0010fffd", r"\ud800", "\u00e9t\u00e9"} <= set(strings)
    assert "\u65e5" in strings or r"\u65e5" in strings


def test_alignment_fades_matches_and_lists_the_edits():
    result = sc.k_means(1, ["abcd"] * 5 + ["bacd", "abd", "abcxd"], seed=0)
    figure = sc.plot_clusters(result, align=True)
    (center, _), (members, _) = get_cell_blocks(figure)
    assert center[0, :, 3].tolist() == [1, 1, 1, 0, 1]
    is_opaque = np.isin([to_hex(color) for color in members.reshape(-1, 4)], TOKEN_COLORS)
    assert is_opaque.reshape(4, 5).astype(int).tolist() == [
        [0, 0, 0, 0, 0],
        [1, 1, 0, 0, 0],
        [0, 0, 0, 0, 0],
        [0, 0, 0, 1, 0],
    ]
    assert {"swapped", "deleted"} <= set(get_strings(figure))


def test_one_long_row_is_truncated():
    rows = ["abc"] * 50 + ["ab" * 5000]
    assert get_cell_blocks(sc.plot_data(rows))[0][0].shape[1] == 16
    assert any("truncated" in text for text in get_strings(sc.plot_data(rows)))
    assert get_cell_blocks(sc.plot_data(rows, max_length=100))[0][0].shape[1] == 100
    assert_no_label_overlap(sc.plot_data(rows, max_length=10_000))


def test_many_rows_are_sampled_in_proportion(rng):
    rows = sc.Sequences(rng.integers(4, size=(20_000, 12)), kind="tokens")
    result = sc.k_means(2, rows, "hamming", seed=0, restarts=1)
    members = get_cell_blocks(sc.plot_clusters(result))[1::2]
    assert sum(len(colors) for colors, _ in members) <= 600
    heights = [np.ptp(edges) for _, edges in members]
    assert heights / np.sum(heights) == pytest.approx(result.sizes / 20_000)


def test_fractions_are_weighted_and_exclude_ended_rows():
    data = sc.Sequences(["aa", "b"], weights=[3, 1])
    (channel,) = split_token_channels(data, greyscale=False)
    fractions = compute_token_fractions(Grouping.from_rows(data, data, None), channel, np.arange(2))
    assert fractions.tolist() == [[[0.75, 0.75], [0.25, 0], [0, 0]]]
