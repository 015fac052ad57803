"""A regular grid of times: years, days, quarters of an hour, or steps of any number."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array

_MONTH_COUNTS = frozendict(month=1, M=1, MS=1, ME=1, quarter=3, Q=3, year=12, Y=12)
_MONDAY = np.datetime64("1970-01-05")
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Grid:
    """Slot `i` starts at `origin + i * size`. For months, both are in the unit of months."""

    origin: Any
    size: Any

    def __str__(self) -> str:
        if not isinstance(self.size, np.timedelta64):
            return f"steps of {self.size:g}"
        size = self.size.item()
        return (
            format_count(size, "month") if _is_monthly(self.size) else str(size).split(", 0:00")[0]
        )

    @property
    def is_sub_daily(self) -> bool:
        is_duration = isinstance(self.size, np.timedelta64) and not _is_monthly(self.size)
        return is_duration and bool(self.size < _DAY)

    def format_elapsed(self, count: int) -> list[Any]:
        """Return labels for slots since the first: times of day, or counts of steps."""
        is_counted = isinstance(self.size, np.timedelta64) and not self.is_sub_daily
        return format_times(np.arange(count) * (1 if is_counted else self.size))

    def find_slots(self, times: Array) -> Array:
        times = times.astype("datetime64[M]") if _is_monthly(self.size) else times
        if np.result_type(times, self.origin).kind == "f" or isinstance(self.size, float):
            slots = (times - self.origin) / self.size + 1e-6  # 0.3 / 0.1 < 3
            return np.floor(slots).astype(np.int64)
        return (times - self.origin) // self.size

    def get_starts(self, slots: Any) -> Array:
        starts = self.origin + slots * self.size
        return np.round(starts, 9) if isinstance(self.size, float) else starts


def is_numeric_spacing(spacing: Any) -> bool:
    return isinstance(spacing, Real) and not isinstance(spacing, bool | np.timedelta64)


def make_grid(name: str, spacing: Any, times: Array) -> Grid:
    """Return the grid of an option such as `step="15min"`, for these times."""
    if times.dtype.kind not in "mM":
        if not is_numeric_spacing(spacing) or not 0 < spacing < np.inf:
            raise ValueError(f"{name} must be a positive number, as the times are numbers.")
        return Grid(times.min(), spacing)
    size = None if is_numeric_spacing(spacing) else _parse_duration(spacing)
    if (
        size is None
        or size.astype(np.int64) <= 0
        or (_is_monthly(size) and times.dtype.kind == "m")
    ):
        raise ValueError(
            f'{name} must be a length of time such as "15min", "hour", "day", "week", "month" '
            f'or "year"; got {spacing!r}.'
        )
    if _is_monthly(size):
        return Grid(np.datetime64("1970-01"), size)
    return Grid(_MONDAY if times.dtype.kind == "M" else np.timedelta64(0, "s"), size)


def format_times(times: Array) -> list[Any]:
    """Return times as plain values: numbers, `2024-03`, `2024-03-01`, or `09:30` within a day."""
    if times.dtype.kind == "m":
        minutes, seconds = np.divmod(times / np.timedelta64(1, "s"), 60)
        labels = [f"{int(minute) // 60:02}:{int(minute) % 60:02}" for minute in minutes]
        return (
            [f"{a}:{b:02g}" for a, b in zip(labels, seconds, strict=True)]
            if seconds.any()
            else labels
        )
    if times.dtype.kind != "M":
        return times.tolist()
    units = ("D", "m", "s") if np.datetime_data(times.dtype)[0] != "M" else ("M",)
    exact = (unit for unit in units if (times.astype(f"datetime64[{unit}]") == times).all())
    return np.datetime_as_string(times, next(exact, "us")).tolist()  # type: ignore[call-overload]


def find_modal_step(times: Array, groups: Array) -> Any:
    """Return the most frequent time from one row of a group to the next."""
    steps = np.diff(times)[np.diff(groups) == 0]
    steps = np.round(steps, 9) if steps.dtype.kind == "f" else steps
    steps, counts = np.unique(steps[steps > np.zeros((), steps.dtype)], return_counts=True)
    if not len(steps):
        raise ValueError("no case has two different times, so none can be split into periods.")
    step = steps[counts.argmax()]
    if times.dtype.kind == "M" and 28 * _DAY <= step <= 31 * _DAY:
        return "month"
    return step if times.dtype.kind in "mM" else step.item()


def _parse_duration(spacing: Any) -> Any:
    if isinstance(spacing, str) and (parts := re.fullmatch(r"([\d.]*) ?([A-Za-z]+)", spacing)):
        count, unit = parts[1] or "1", parts[2].removesuffix("s") or "s"
        if unit in _MONTH_COUNTS and count.isdecimal():
            return np.timedelta64(int(count) * _MONTH_COUNTS[unit], "M")
        spacing = count + {"week": "W", "w": "W", "d": "D", "H": "h"}.get(unit, parts[2])
    try:
        duration = pd.Timedelta(spacing).to_timedelta64()
    except TypeError, ValueError:
        return None
    return None if np.isnat(duration) else duration.astype("timedelta64[us]")


def _is_monthly(size: Any) -> bool:
    return isinstance(size, np.timedelta64) and np.datetime_data(size.dtype)[0] == "M"
