"""`Layout`: the role of each column, and the meaning of the cells. Building guesses nothing."""

from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass
from typing import Any

from seqcluster.readers.cells import LIST_SYNTAX
from seqcluster.readers.column import Column
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table


@dataclass(frozen=True)
class Layout:
    items: tuple[Column, ...]
    """The columns of the sequence, step by step and then channel by channel."""
    options: Options
    """With the inferred values filled in. `kind` is then "tokens", "series" or "points"."""
    form: str = "wide"
    """One sequence is a row ("wide"), many rows ("long") or a column ("transposed")."""
    channels: tuple[str, ...] = ()
    """The channel names, if an item takes several cells."""
    is_open_ended: bool = False
    """Whether cells to the right of the last column are items too."""
    has_time_axis: bool = False
    """Whether the positions of tokens are times."""
    ids: Column | None = None
    weights: Column | None = None
    case: tuple[Column, ...] = ()
    time: tuple[Column, ...] = ()
    end: Column | None = None
    duration: Column | None = None
    evidence: Mapping[str, int] = frozendict()
    """The points for and against this layout, each with its description."""
    choices: Mapping[str, Any] = frozendict()
    """Options beyond the roles of the columns that distinguish it from other layouts."""
    notes: tuple[str, ...] = ()

    @property
    def score(self) -> int:
        return sum(self.evidence.values())

    @property
    def channel_count(self) -> int:
        return len(self.channels) or 1

    @property
    def has_spells(self) -> bool:
        return bool(self.end or self.duration)

    def replace_options(self, **changes: Any) -> Layout:
        return replace(self, options=replace(self.options, **changes))

    def add_evidence(self, evidence: Mapping[str, Any]) -> Layout:
        """A true condition is one point, and its negation is one point against."""
        points = {description: int(value) for description, value in evidence.items() if value}
        return replace(self, evidence={**self.evidence, **points})

    def get_unused_columns(self, table: Table) -> list[Column]:
        used = {
            *self.items,
            *self.case,
            *self.time,
            self.ids,
            self.weights,
            self.end,
            self.duration,
        }
        return [column for column in table.columns if column not in used]

    def to_options(self, table: Table) -> dict[str, Any]:
        """Return the arguments of `read_sequences` that give each column this role."""
        options: dict[str, Any] = {}
        if self.form == "long":
            for name, columns in {
                "case": self.case,
                "event": self.items,
                "time": self.time,
            }.items():
                keys = list(map(table.get_key, columns))
                options[name] = keys[0] if len(keys) == 1 else keys
            options |= {"time": options["time"] if self.time else None, "id_column": None}
            options |= self.options.get_stated("step", "period", "lifecycle")
        elif self.form == "transposed":
            time_key = table.get_key(self.time[0]) if self.time else False
            options = {"transpose": True, "id_column": time_key}
        elif self.channels:
            options["channels"] = self.options.channels
        else:
            is_ragged = bool(table.overflow) or not self.items[-1].name
            options["columns"] = table.format_columns(self.items, self.is_open_ended and is_ragged)
        if self.options.split not in (None, LIST_SYNTAX):
            options["split"] = self.options.split
        roles = {"end": self.end, "duration": self.duration, "weight_column": self.weights}
        options |= {name: table.get_key(column) for name, column in roles.items() if column}
        return options | dict(self.choices)

    def describe(self) -> str:
        """Return what one sequence is."""
        if self.form == "long":
            unit = f"one {self.options.period} of a case" if self.options.period else "a case"
            return f"{unit} with one {'spell' if self.has_spells else 'event'} in each row"
        if self.form == "transposed":
            return "a column"
        return "a row" if self.options.split is None else "the items in one cell"
