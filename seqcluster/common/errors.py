"""Structured errors and warnings: a location, a problem and suggestions.

Suggested options are data, so Python can format them as arguments and the command as flags.
"""

import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

_PACKAGE_PREFIX = f"{Path(__file__).parents[1]}{os.sep}"

_is_ignoring = ContextVar("is_ignoring_warnings", default=False)
# In place of a message pattern, the filter has a test that passes only inside `ignore_warnings`.
_IGNORE_FILTER = ("ignore", SimpleNamespace(match=lambda _: _is_ignoring.get()), Warning, None, 0)


class SuggestedOptions(NamedTuple):
    """Options that would resolve a problem. The value `...` is one that the user must choose."""

    options: Mapping[str, Any]
    when: str = ""
    """The condition under which they apply, such as "if they are categories"."""
    function: str | None = None
    """The function that takes the options, if it is not the one that was called."""


def format_python_options(suggestion: SuggestedOptions) -> str:
    """Return text such as `pass kind="tokens"`."""
    arguments = [f"{name}={_format_literal(value)}" for name, value in suggestion.options.items()]
    if suggestion.function is None:
        return f"pass {', '.join(arguments)}"
    return f"call {suggestion.function}({', '.join(['source', *arguments])})"


class InputMessage(Exception):
    """A problem with the input. A text suggestion is a lower-case phrase, such as "fix it"."""

    def __init__(
        self, problem: str, *suggestions: str | SuggestedOptions, location: str = ""
    ) -> None:
        super().__init__(problem, *suggestions)
        self.problem = problem if problem.endswith(".") else f"{problem}."
        self.suggestions = suggestions
        self.location = location

    def __str__(self) -> str:
        return self.format_message(format_python_options)

    def format_message(self, format_options: Callable[[SuggestedOptions], str]) -> str:
        statement = f"{self.location}: {self.problem}" if self.location else self.problem
        sentence = ", or ".join(
            item if isinstance(item, str) else f"{format_options(item)} {item.when}".rstrip()
            for item in self.suggestions
        )
        return f"{statement} {sentence[0].upper()}{sentence[1:]}." if sentence else statement


class InputError(InputMessage, ValueError):
    """Input that cannot be used."""


class InputWarning(InputMessage, UserWarning):
    """Input that was used, but possibly not as intended."""


def warn_user(warning: InputWarning) -> None:
    """Issue a warning that is attributed to the first caller outside the package."""
    warnings.warn(warning, skip_file_prefixes=(_PACKAGE_PREFIX,))


@contextmanager
def ignore_warnings() -> Iterator[None]:
    """Ignore this thread's warnings. `catch_warnings` would replace the filters of all threads."""
    filters: Any = warnings.filters
    filters.insert(0, _IGNORE_FILTER)
    try:
        with _is_ignoring.set(True):
            yield
    finally:
        with suppress(ValueError):  # the filters were reset in the meantime
            filters.remove(_IGNORE_FILTER)


def _format_literal(value: Any) -> str:
    if value is ...:
        return ""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_literal, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
