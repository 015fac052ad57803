"""The arguments of the readers, validated."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from seqcluster.common.errors import InputError, SuggestedOptions
from seqcluster.common.validation import validate_choice, validate_integer
from seqcluster.data.vocabulary import format_token
from seqcluster.readers.cells import MISSING_MARKERS, normalize_cell

MISSING_POLICIES = ("drop", "keep", "interpolate", "error")
NUMERIC_KINDS = ("numbers", "points", "series")
EVENT_OPTIONS = (
    *("case", "event", "time", "end", "duration", "step", "period"),
    *("lifecycle", "day_first", "time_format"),
)
"""The options that select a long table."""

_CHOICES = frozendict(
    kind=("tokens", *NUMERIC_KINDS, "auto"), missing=MISSING_POLICIES, decimal=(".", ",")
)


class AmbiguityError(InputError):
    """Cells have several interpretations. The options of each give a candidate layout."""

    def __init__(self, problem: str, *choices: dict[str, Any], location: str = "") -> None:
        super().__init__(problem, *map(SuggestedOptions, choices), location=location)
        self.choices = choices


def to_list(value: Any) -> list[Any]:
    """Normalize an option that takes none, one or several values."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


@dataclass(frozen=True)
class Options:
    """None leaves an option to inference. The field names are stored keys; see `replay`."""

    long: bool = False  # each row is known to be one event
    kind: str | None = None
    header: bool | None = None
    skip_rows: Any = None
    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    missing: str | None = None
    na_values: Any = None
    fold_case: bool = False
    states: Any = None
    weight_column: Any = None
    survey_weights: bool = False
    columns: Any = None
    channels: Any = None
    split: str | None = None
    transpose: bool | None = None
    id_column: Any = None
    case: Any = None
    event: Any = None
    time: Any = None
    end: Any = None
    duration: Any = None
    step: Any = None
    period: Any = None
    lifecycle: str | None = None
    day_first: bool | None = None
    time_format: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.get_stated().items():
            if name in _CHOICES:
                validate_choice(name, value, _CHOICES[name])
            if name in ("header", "transpose", "day_first") and not isinstance(value, bool):
                raise ValueError(f"{name} must be True, False or None; got {value!r}.")
            if (
                name in ("sep", "split", "encoding", "sheet", "lifecycle")
                and type(value) is not str
            ):
                raise ValueError(f"{name} must be text; got {value!r}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            problem = f'the encoding "{self.encoding}" is unknown'
            raise InputError(problem, SuggestedOptions({"encoding": "cp1252"})) from None
        if self.weight_column is None:
            self.reject("without a column of weights", "survey_weights")
        if self.is_long:
            self.reject("to events", "columns", "channels", "split", "transpose", "id_column")
        if self.channels is not None:
            self.reject("where channels name the columns", "columns", "split")
        if self.transpose:
            self.reject("where each column is a sequence", "channels", "split", "weight_column")
        if self.end is not None:
            self.reject("where spells have an end", "duration")

    @property
    def is_long(self) -> bool:
        return self.long or bool(self.get_stated(*EVENT_OPTIONS))

    def get_stated(self, *names: str) -> dict[str, Any]:
        """Return those of the named options, or of all, that do not have their default."""
        selected = (field for field in fields(self) if not names or field.name in names)
        return {f.name: v for f in selected if (v := getattr(self, f.name)) is not f.default}

    def reject(self, condition: str, *names: str, location: str = "") -> None:
        """Raise if one of the named options, which cannot apply, was stated."""
        if names and (stated := self.get_stated(*names)):
            problem = f'the option "{min(stated).replace("_", " ")}" does not apply {condition}'
            raise InputError(problem, "leave it out", location=location)

    def get_column_names(self) -> set[str]:
        """Return the names by which columns were selected. A row that has one is the header."""
        roles = (self.columns, self.id_column, self.weight_column, self.case, self.event, self.time)
        keys = (key for role in roles for key in to_list(role))
        return {key for key in keys if isinstance(key, str) and key and not key.isdecimal()}

    def get_skipped_lines(self) -> range | set[int]:
        """Return the numbers, from 1, of the lines in `skip_rows`."""
        if isinstance(self.skip_rows, Integral):
            return range(1, validate_integer("skip_rows", self.skip_rows, 0) + 1)
        return {validate_integer("skip_rows", line) for line in to_list(self.skip_rows)}

    def get_state_labels(self) -> dict[Any, Any]:
        if isinstance(self.states, Mapping):
            return dict(self.states)
        return {state: state for state in to_list(self.states)}

    def get_missing_markers(self, defaults: Iterable[str] = MISSING_MARKERS) -> frozenset[str]:
        """Return the cells that are missing values. `na_values=[]` disables the `defaults`."""
        markers = {normalize_cell(format_token(v)) or str(v) for v in to_list(self.na_values)}
        if markers or self.na_values is None:
            markers |= set(defaults) - set(map(format_token, self.get_state_labels()))
        return frozenset({*markers, ""})
