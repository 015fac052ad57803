"""The colors of clusters, and of the tokens in each channel."""

import math
from collections.abc import Hashable, Mapping, Sequence
from copy import replace
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.colors import to_hex, to_rgb, to_rgba_array

from seqcluster.common.types import Array
from seqcluster.data.sequences import Sequences
from seqcluster.data.transitions import count_token_channels, get_channel_states
from seqcluster.data.vocabulary import MISSING_STATE, sort_states

# Each palette is distinguishable under the three kinds of color blindness, its first colors best.
TOKEN_COLORS = (
    *("#4477aa", "#ee8866", "#44bb99", "#eedd88", "#882255", "#99ddff", "#aa88aa", "#115a27"),
    *("#334488", "#cc9944", "#bbeebb", "#cc5566", "#7777cc", "#ffbb99", "#885544", "#88aaee"),
    *("#555500", "#ff99aa", "#774477", "#aa6633"),
)
CLUSTER_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#e69f00", "#882255", "#56b4e9", "#332288", "#bbbb55"),
    *("#ff99cc", "#446644", "#9988ff", "#771100", "#88bb77", "#887799", "#bb7744", "#004444"),
    *("#ddaaaa", "#663377", "#775500", "#aa1133"),
)
OTHER_COLOR = "#d6d6d6"
LINE_COLOR, ACCENT_COLOR = CLUSTER_COLORS[:2]

_MISSING_COLOR = "#f3f3f3"
_CLUSTER_GRAYS = ("#555555", "#999999")  # alternating, so that neighbors differ
_MAX_GRAY_LEVELS = 6  # more cannot be distinguished in print
_HATCHES = ("", "//////", ".....")
_MAX_SORTED_TOKENS = 1000

_user_colors: dict[Hashable, str] = {}


def set_token_colors(colors: Mapping[Any, Any] | None = None) -> None:
    """Fix the colors of tokens in all later figures and reports, replacing any earlier call.

    Other tokens are colored in the order of the data's `states`, so a `Sequences` of up to 20
    tokens, its subsets and its clusterings all use the same colors.

    Parameters
    ----------
    colors : mapping, optional
        From a token to any matplotlib color. None restores the default colors.

    Examples
    --------
    >>> import seqcluster as sc
    >>> sc.set_token_colors({"work": "tab:blue", "school": "#eedd88"})
    >>> sc.set_token_colors()
    """
    global _user_colors
    _user_colors = {token: to_hex(color) for token, color in (colors or {}).items()}


class TokenColors(NamedTuple):
    """The colors of the tokens of one channel."""

    rgba: Array  # indexed by code; code -1 is transparent
    codes: list[int]  # the codes that have their own color, in the order of the states
    other_count: int  # the number of tokens that share `other_color`
    other_color: str
    hatches: Mapping[int, str]

    def get_hatch_style(self, code: int) -> dict[str, Any]:
        if code not in self.hatches:
            return {}
        return {"hatch": self.hatches[code], "hatchcolor": get_contrast_color(self.rgba[code])}


def assign_token_colors(
    rows: Sequences, vocabulary: Sequence[Hashable], greyscale: bool
) -> TokenColors:
    """Color `vocabulary` in order or, if it is too large, the most frequent tokens of `rows`."""
    tokens = rows.tokens or ()
    totals = np.bincount(rows.values, np.repeat(rows.weights, rows.lengths), len(tokens))
    ranked_codes = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
    code_of = {tokens[code]: code for code in ranked_codes}
    if greyscale:
        frequent = list(code_of)[: _MAX_GRAY_LEVELS * len(_HATCHES)]
        color_of, hatch_of = _assign_grays(sort_tokens(rows, frequent))
    else:
        color_of, hatch_of = _assign_palette(vocabulary, list(code_of)), {}
    colored = sort_tokens(rows, [token for token in color_of if token in code_of])
    codes = [code_of[token] for token in colored]
    other_color = _MISSING_COLOR if greyscale else OTHER_COLOR  # which resembles a gray level
    rgba = np.tile(to_rgba_array(other_color), (len(tokens) + 1, 1))
    rgba[codes] = to_rgba_array([color_of[token] for token in colored])
    rgba[-1] = 0
    hatches = {code_of[token]: hatch for token, hatch in hatch_of.items() if hatch}
    return TokenColors(rgba, codes, len(code_of) - len(codes), other_color, hatches)


def sort_tokens(rows: Sequences, tokens: list[Any]) -> list[Any]:
    """Return some of the tokens of `rows` in the order of its states."""
    subset = set(tokens)
    return [token for token in sort_states(tokens, rows.metadata.states or ()) if token in subset]


def _assign_palette(vocabulary: Sequence[Hashable], by_frequency: list[Any]) -> dict[Any, str]:
    fixed = {MISSING_STATE: _MISSING_COLOR} | _user_colors
    reserved = {fixed[token] for token in vocabulary if token in fixed}
    palette = [color for color in TOKEN_COLORS if color not in reserved]
    tokens = [token for token in dict.fromkeys(vocabulary) if token not in fixed]
    if len(tokens) > len(palette):
        tokens = [token for token in by_frequency if token not in fixed]
    return dict(zip(tokens, palette, strict=False)) | fixed


def _assign_grays(tokens: list[Any]) -> tuple[dict[Any, str], dict[Any, str]]:
    """Return gray levels from light to dark, and hatches for tokens that share a level."""
    hatch_count = max(math.ceil(len(tokens) / _MAX_GRAY_LEVELS), 1)
    levels = np.linspace(0.88, 0.12, math.ceil(len(tokens) / hatch_count))
    colors = {token: to_hex(str(levels[i // hatch_count])) for i, token in enumerate(tokens)}
    return colors, {token: _HATCHES[i % hatch_count] for i, token in enumerate(tokens)}


def get_cluster_color(cluster: int, greyscale: bool = False) -> str:
    colors = _CLUSTER_GRAYS if greyscale else CLUSTER_COLORS
    return colors[cluster % len(colors)]


def get_contrast_color(color: Any) -> str:
    """Return black or white, whichever has more contrast with `color`."""
    luminance = np.power(to_rgb(color), 2.2) @ (0.2126, 0.7152, 0.0722)
    return "black" if luminance > 0.2 else "white"


class Channel(NamedTuple):
    name: str  # empty if it is the only channel
    rows: Sequences  # all the rows, encoded in this channel's tokens
    code_map: Array  # from the code of a combined token to this channel's; -1 maps to -1
    colors: TokenColors

    @property
    def tokens(self) -> tuple[Any, ...]:
        return self.rows.tokens or ()


def split_token_channels(data: Sequences, greyscale: bool = False) -> list[Channel]:
    """Return the channels. No two tokens share a color, if the palette is large enough."""
    count = count_token_channels(data.tokens or ())
    if count > 1:
        names = get_channel_names(data, count)
        parts = [_extract_channel(data, states) for states in get_channel_states(data.tokens)]
    else:
        names, parts = [""], [(data, np.arange(len(data.tokens or ())))]
    vocabulary: list[Any] = []
    for rows, _ in parts:  # a large vocabulary is colored by frequency, and is slow to sort
        is_large = len(rows.tokens or ()) > _MAX_SORTED_TOKENS
        vocabulary += (rows.tokens if is_large else rows.states) or ()
    return [
        Channel(name, rows, np.append(codes, -1), assign_token_colors(rows, vocabulary, greyscale))
        for name, (rows, codes) in zip(names, parts, strict=True)
    ]


def get_channel_names(data: Sequences, count: int) -> list[str]:
    return data.channel_names or [f"Channel {index}" for index in range(count)]


def _extract_channel(data: Sequences, states: Any) -> tuple[Sequences, Array]:
    """`states` holds the channel's state in each combined token."""
    code_of = {state: code for code, state in enumerate(dict.fromkeys(states))}
    codes = np.array([code_of[state] for state in states], np.int32)
    order = tuple(state for state in data.metadata.states or () if state in code_of)
    rows = data.replace_metadata(states=order)
    return replace(rows, values=codes[data.values], tokens=tuple(code_of)), codes
