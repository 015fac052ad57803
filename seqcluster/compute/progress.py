"""One progress bar for a whole call, displayed after a delay."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

lazy from IPython.display import display
lazy from tqdm import tqdm

# With `tqdm(delay=)`, every short call would import tqdm and add an output to a notebook.
_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.2

type ProgressMode = bool | Literal["always"]
"""True displays the bar in a notebook or a terminal; "always" also if stderr is a file."""


class ProgressBar:
    """Displays the outermost stage. Any thread may record steps; only the creating thread draws."""

    def __init__(self, title: str, mode: ProgressMode) -> None:
        is_enabled = mode == "always" or (mode and (_is_notebook() or _is_terminal()))
        self._title = title
        self._next_draw_time = time.monotonic() + _DELAY_SECONDS if is_enabled else float("inf")
        self._thread_id = threading.get_ident()
        self._stage: tuple[str, int | None, list[None]] | None = None
        self._bar: Any = None

    @contextmanager
    def track_stage(self, name: str | None, total: int | None) -> Iterator[Callable[[], None]]:
        """Yield a function that records one completed step."""
        steps: list[None] = []  # `append` is atomic, unlike incrementing an integer
        is_outermost = False
        if name is not None and self._stage is None:
            self._stage, is_outermost = (name, total, steps), True
        try:
            yield partial(steps.append, None)
        finally:
            if is_outermost:
                self._stage = None

    def draw_if_due(self) -> None:
        if time.monotonic() < self._next_draw_time or threading.get_ident() != self._thread_id:
            return
        self._next_draw_time = time.monotonic() + _REDRAW_SECONDS
        name, total, steps = self._stage or ("", None, [])
        label = f"{self._title}: {name}" if name else self._title
        layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}]" if total else "{desc} [{elapsed}]"
        if self._bar is None:
            # Jupyter would save in the notebook whatever is written to stderr.
            file = _NotebookOutput() if _is_notebook() else sys.stderr
            self._bar = tqdm(desc=label, total=total, bar_format=layout, leave=False, file=file)
        self._bar.desc, self._bar.bar_format = label, layout
        self._bar.total, self._bar.n = total, len(steps)
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _NotebookOutput:
    """A file that displays its last line in a notebook, and nothing if that line is blank."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle = display({}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        line = text.strip()
        self._handle.update({"text/plain": line} if line else {}, raw=True)


def _is_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
