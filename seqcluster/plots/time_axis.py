"""The x axis of sequences: their times if they have any, and otherwise their positions."""

import re
from datetime import date
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib import dates as mdates
lazy from matplotlib.axes import Axes

from seqcluster.common.formatting import format_times
from seqcluster.data.sequences import Sequences
from seqcluster.plots.style import SMALL_SIZE, create_integer_locator
from seqcluster.plots.text import format_label, measure_text, set_tick_labels

_NUMBERED_NAME = re.compile(r"([^\W\d_]{3,})[ ._]?(0|[1-9]\d{0,8})")
_TICK_STEPS = (1, 2, 3, 4, 6, 12)  # they divide days and years; then multiples of 24 follow
_LABEL_SPACING = 12.0
_CONCISE_DATE_WIDTH = 45.0


class TimeAxis(NamedTuple):
    """Position `i`, counted from 0, is at `x = i + 1`, whatever its time."""

    name: str
    times: tuple[Any, ...] = ()
    labels: tuple[str, ...] = ()
    label_width: float = 0.0

    @classmethod
    def from_rows(cls, data: Sequences) -> TimeAxis:
        """The times `week1, week2` become 1 and 2 on an axis named "Week"."""
        name, times = "Time", data.metadata.times
        if not times:
            return cls("Position")
        if all(isinstance(time, str) for time in times):
            name = ""  # such as "Sep.93", which needs no axis label
            parts = [match.groups() for match in map(_NUMBERED_NAME.fullmatch, times) if match]
            if len(parts) == len(times) and len({prefix for prefix, _ in parts}) == 1:
                name, times = parts[0][0].capitalize(), tuple(int(number) for _, number in parts)
        labels = tuple(format_times(times))
        sample = map(format_label, labels[:: len(labels) // 24 + 1])
        return cls(name, times, labels, max(map(measure_text, sample)) * SMALL_SIZE)

    def set_ticks(self, ax: Axes, length: int, width: float) -> None:
        """Tick the first `length` positions, which span `width`, as densely as labels allow."""
        if not self.times:
            ticks = create_integer_locator(int(np.clip(width / 26, 1, 16))).tick_values(0, length)
            ax.set_xticks([tick for tick in ticks if 1 <= tick <= length] or [1])
            return
        times = self.times[:length]
        has_full_dates = isinstance(times[0], date) and len(self.labels[0]) >= len("2020-01-31")
        if has_full_dates and len(times) >= 24 and _set_date_ticks(ax, times, width):
            return
        max_count = max(int(width / (self.label_width + _LABEL_SPACING)), 1)
        indices = np.arange(0)
        if (values := np.array(times)).dtype.kind in "iuf":  # prefer round ages or years
            ticks = create_integer_locator(max_count).tick_values(values.min(), values.max())
            indices = np.flatnonzero(np.isin(values.round(9), ticks))
        if len(indices) < 2 or np.diff(indices).min() < 0.9 * length / max_count:
            steps = chain(_TICK_STEPS, (24 * 2**power for power in count()))
            indices = np.arange(0, len(times), next(s for s in steps if s * max_count >= length))
        set_tick_labels(ax.xaxis, indices + 1, [format_label(self.labels[i]) for i in indices])


def _set_date_ticks(ax: Axes, times: tuple[Any, ...], width: float) -> bool:
    """Tick round dates. Return False if the dates are too irregular to interpolate."""
    days = mdates.date2num(times)
    if not np.diff(days).min() > 0.2 * np.diff(days).max():
        return False
    timezone = getattr(times[0], "tzinfo", None)
    locator = mdates.AutoDateLocator(timezone)
    ticks = np.asarray(locator.tick_values(*mdates.num2date(days[[0, -1]], timezone)))
    ticks = ticks[(days[0] <= ticks) & (ticks <= days[-1])]
    positions = np.interp(ticks, days, np.arange(1, len(days) + 1))
    spacing = np.diff(positions).min(initial=len(days)) * width / len(days)
    stride = int(np.ceil(_CONCISE_DATE_WIDTH / spacing))
    formatter = mdates.ConciseDateFormatter(locator, timezone)
    # Every label names its month or day, because the stride can skip the tick that starts one.
    formatter.formats[2:4] = ["%b %d", "%b %d\n%H:%M"]
    formatter.zero_formats[2:4] = formatter.formats[2:4]
    formatter.offset_formats[2:4] = ["%Y", "%Y"]
    labels = formatter.format_ticks(ticks[::stride])
    labels[-1] = f"{labels[-1]}\n{formatter.get_offset()}".strip()
    set_tick_labels(ax.xaxis, positions[::stride], labels)
    return True
