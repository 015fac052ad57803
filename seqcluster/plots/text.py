"""User-supplied text in figures: escaped, measured, truncated, and never parsed as math."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

lazy import matplotlib as mpl
lazy from matplotlib import font_manager
lazy from matplotlib.axes import Axes
lazy from matplotlib.axis import Axis
lazy from matplotlib.font_manager import FontProperties
lazy from matplotlib.text import Text
lazy from matplotlib.textpath import text_to_path

from seqcluster.common.formatting import escape_control_characters
from seqcluster.plots.style import LABEL_SIZE, SMALL_SIZE, TITLE_SIZE

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_MAX_LABEL_LENGTH = 50
_HINTING_FACTOR = 1.06  # hinted glyphs are wider than their outlines
# Matplotlib's own font, then those of Linux, macOS and Windows for the scripts that it lacks.
_FALLBACK_FAMILIES = (
    *("DejaVu Sans", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback", "FreeSerif"),
    *("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
)


def format_label(value: Any) -> str:
    """Return a token or an id as drawable text of limited length."""
    text = str(value)
    if len(text) > _MAX_LABEL_LENGTH:
        text = text[: _MAX_LABEL_LENGTH - 1] + _ELLIPSIS
    return _escape_text(text)


def format_multiplicity(weight: float) -> str:
    rounded = round(weight) if weight >= 100 else float(f"{weight:.3g}")
    return f"\N{MULTIPLICATION SIGN}{rounded:,.10g}"


def fit_text(text: str, max_width: float, size: float = SMALL_SIZE) -> str:
    """Return drawable text, truncated to `max_width` at font size `size`."""
    fitted = text = _escape_text(text)
    while (width := measure_text(fitted) * size) > max_width and len(text) > 1:
        text = text[: max(min(int(len(text) * max_width / width), len(text) - 1), 1)]
        fitted = text.rstrip() + _ELLIPSIS
    return fitted


def measure_text(text: str) -> float:
    """Return the width of drawable text at font size 1."""
    return _measure_in_font(text, font_manager.findfont(FontProperties()))


def get_text_properties(text: str) -> dict[str, Any]:
    """Return the `Text` properties that draw `text` literally."""
    families = mpl.rcParams["font.family"]
    if not text.isascii():
        families = list(dict.fromkeys([*families, *filter(None, map(_find_family, text))]))
    return {"family": families, "parse_math": False, "usetex": False}


def draw_text(ax: Axes, x: float, y: float, text: str, size: float, **style: Any) -> Text:
    """Draw text that is known to fit inside `ax`, so the layout engine need not measure it."""
    style = {"ha": "center", "va": "center_baseline", **get_text_properties(text), **style}
    return ax.text(x, y, text, size=size, in_layout=False, **style)


def set_title(ax: Axes, text: str, size: float = TITLE_SIZE) -> None:
    ax.set_title(text, loc="left", size=size, **get_text_properties(text))


def set_axis_label(axis: Axis, text: str, max_width: float = math.inf) -> None:
    text = fit_text(text, max_width, LABEL_SIZE)
    axis.set_label_text(text, **get_text_properties(text))


def set_tick_labels(axis: Axis, ticks: Any, labels: Sequence[str], **style: Any) -> None:
    axis.set_ticks(ticks, labels, **get_text_properties("".join(labels)), **style)


def select_spaced(coordinates: Iterable[float], min_spacing: float) -> list[int]:
    """Return the indices of coordinates at least `min_spacing` apart, preferring earlier ones."""
    selected: dict[int, float] = {}
    for index, coordinate in enumerate(coordinates):
        if all(abs(coordinate - other) >= min_spacing for other in selected.values()):
            selected[index] = coordinate
    return list(selected)


def _escape_text(text: str) -> str:
    """Replace control characters, and characters without a glyph, by escape sequences."""
    return "".join(
        character if character.isascii() or _find_family(character) else ascii(character)[1:-1]
        for character in escape_control_characters(text)
    )


def _find_family(character: str) -> str | None:
    """Return the first font family with a glyph for `character`."""
    for family in (*mpl.rcParams["font.family"], *_FALLBACK_FAMILIES):
        try:
            properties = FontProperties(family=[family])
            path = font_manager.findfont(properties, fallback_to_default=False)
        except ValueError:  # not installed
            continue
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


@lru_cache(maxsize=4096)
def _measure_in_font(text: str, font_path: str) -> float:
    """`font_path` is only a cache key, which changes with the user's font."""
    properties = FontProperties(family=get_text_properties(text)["family"], size=100)
    width = text_to_path.get_text_width_height_descent(text, properties, ismath=False)[0]
    return max(width / 100 * _HINTING_FACTOR, 0.3)
