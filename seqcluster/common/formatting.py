"""Formatting of counts, numbers and times, for messages and results."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np

_UNIT_SECONDS = frozendict(days=86_400, hours=3_600, minutes=60)


def format_count(count: float, noun: str) -> str:
    """Return text such as "1 cluster" or "1,200 sequences"."""
    return f"{count:,.10g} {noun}" if count == 1 else f"{count:,.10g} {noun}s"


def escape_control_characters(text: str) -> str:
    """Escape each character that a terminal would interpret rather than display."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def format_number(value: float) -> str:
    """Return four significant digits, every integer digit from 1,000 up, or a dash for NaN."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:z.4g}"


def format_percent(fraction: float) -> str:
    """Return text such as "43%". No fraction is rounded to 0% or 100%."""
    if math.isnan(fraction):
        return "-"
    if 1e-12 < fraction < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= fraction < 1 - 1e-12 else f"{fraction:.0%}"


def format_size(rows: int, weight: float, noun: str = "sequence") -> str:
    """Return text such as "160 sequences", plus ", weight 209" if the two differ."""
    text = format_count(rows, noun)
    return text if weight == rows else f"{text}, weight {format_number(weight)}"


def format_duration(seconds: float) -> str:
    """Return text such as "5.3 days", in the largest unit of which there are at least two."""
    if math.isnan(seconds):
        return "-"
    for unit, unit_seconds in _UNIT_SECONDS.items():
        if abs(seconds) >= 2 * unit_seconds:
            return f"{format_number(float(f'{seconds / unit_seconds:.3g}'))} {unit}"
    return f"{seconds:.3g} seconds"


def format_times(times: Sequence[Any]) -> list[str]:
    """Format a time axis at its own resolution: for example, months without days."""
    times = [_to_python_time(value) for value in times]
    if all(isinstance(value, timedelta) for value in times):
        return [format_duration(value.total_seconds()) for value in times]
    if all(isinstance(value, time) for value in times):
        return _format_times_of_day(times)
    if all(isinstance(value, date) for value in times):
        return _format_dates(times)
    return [f"{value:.10g}" if isinstance(value, float) else str(value) for value in times]


def _to_python_time(value: Any) -> Any:
    """Convert a NumPy date or duration to Python's type; return any other value unchanged."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value


def _format_times_of_day(times: list[time]) -> list[str]:
    timespec = "seconds" if any(value.second for value in times) else "minutes"
    if any(value.microsecond for value in times):
        timespec = "milliseconds"
    return [value.replace(tzinfo=None).isoformat(timespec) for value in times]


def _format_dates(dates: list[Any]) -> list[str]:
    times = [day.time() if isinstance(day, datetime) else time() for day in dates]
    hours = _format_times_of_day(times)
    days = [f"{day:%Y-%m-%d}" for day in dates]
    if set(hours) != {"00:00"}:
        return hours if len(set(days)) == 1 else list(map(" ".join, zip(days, hours, strict=True)))
    if any(day.day != 1 for day in dates):
        return days
    pattern = "%Y" if all(day.month == 1 for day in dates) else "%b %Y"
    return [day.strftime(pattern) for day in dates]
