"""Running the three stages: rank the layouts, read them, and merge those with equal results."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from copy import replace
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from seqcluster.common.errors import InputError, InputWarning, SuggestedOptions, warn_user
from seqcluster.common.formatting import format_count
from seqcluster.data.sequences import Sequences
from seqcluster.readers.building import build_sequences
from seqcluster.readers.formats import load_table
from seqcluster.readers.inference import enumerate_layouts
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import AmbiguityError, Options
from seqcluster.readers.replay import encode_layout
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import MAX_CANDIDATES
lazy from seqcluster.reporting.inspection import format_inspection

_PREVIEW_ROWS = 3

type _RankedLayout = tuple[int, Table, Layout, dict[str, Any]]
"""The points by which a layout trails the best under its header, and the options that select it."""


@dataclass(frozen=True)
class Candidate:
    """One way to read a table."""

    description: str
    """The shape of the result, and what one sequence is."""
    options: dict[str, Any]
    """The arguments with which `read_sequences` reads the table in this way."""
    evidence: dict[str, int]
    """The points for and against it."""
    preview: Sequences = field(repr=False)
    """Its first rows."""
    read: Callable[[], Sequences] = field(repr=False)


@dataclass(frozen=True)
class Inspection:
    """The result of `inspect_table`."""

    name: str
    candidates: list[Candidate]
    """From the most evidence down."""
    problem: str | None
    """Why the table is not read without a choice; None if the first candidate is read."""

    def __repr__(self) -> str:
        return format_inspection(self)


class _Reading(NamedTuple):
    data: Sequences
    warnings: list[InputWarning]
    table: Table
    layout: Layout
    options: dict[str, Any]  # those that select this reading, beyond the reader's own


class Reader:
    """One source under one set of options, of which the user has just `stated` some."""

    def __init__(self, source: Any, options: Options, stated: Collection[str]) -> None:
        self.source, self.options, self.stated = source, options, stated
        self._tables: dict[str, Table] = {}
        self._ambiguity: InputError | None = None  # the first one about the header or the cells

    def load_table(self, options: Options) -> Table:
        key = repr([options.get_stated("header", "skip_rows", "decimal"), options.kind == "tokens"])
        if key not in self._tables:
            self._tables[key] = load_table(self.source, options, self.stated)
        return self._tables[key]

    def read(self) -> Sequences:
        data, warnings, table, layout, _ = self.find_best_reading()
        for warning in warnings:
            warn_user(warning)
        return _replace_source(data, replay=encode_layout(table, layout, self.options))

    def find_best_reading(self) -> _Reading:
        """Raise unless the layouts with the most evidence all give one result."""
        readings = self._read_best_layouts({})
        best = next(readings)
        for other in readings:
            if _compute_digest(other.data) != _compute_digest(best.data):
                raise self._list_in_error(best.table, _describe_difference(best, other))
            best = _merge_readings(best, other)
        if best.layout.score < 1 and not self.options.is_long:
            raise self._list_in_error(best.table, "no layout has evidence for it")
        return best

    def list_candidates(self) -> list[Candidate]:
        """Each is read in full under its own options, so that every listed one is valid."""
        candidates: dict[bytes, Candidate] = {}
        for _, _, layout, options in self._rank_layouts({}, best_only=False):
            with suppress(ValueError):
                for reading in self._read_best_layouts(options):
                    digest = _compute_digest(reading.data)
                    candidates.setdefault(digest, self._make_candidate(reading, layout))
        return list(candidates.values())

    def _make_candidate(self, reading: _Reading, ranked: Layout) -> Candidate:
        options = replace(self.options, **reading.options)
        reader = Reader(self.source, options, self.stated)
        reader._tables = self._tables
        return Candidate(
            f"{reading.data.describe()}; each is {ranked.describe()}",
            {name: value for name, value in options.get_stated().items() if name != "long"},
            dict(ranked.evidence),
            reading.data[:_PREVIEW_ROWS],
            reader.read,
        )

    def _rank_layouts(self, extra: dict[str, Any], best_only: bool) -> list[_RankedLayout]:
        options = replace(self.options, **extra)
        try:
            table = self.load_table(options)
        except AmbiguityError as error:
            self._ambiguity = self._ambiguity or error
            parts = [self._rank_layouts(extra | choice, best_only) for choice in error.choices]
            return sorted(chain(*parts), key=lambda ranked: ranked[0])
        layouts = enumerate_layouts(table, options, best_only)
        return [
            (layouts[0].score - x.score, table, x, x.to_options(table) | extra) for x in layouts
        ]

    def _read_best_layouts(self, extra: dict[str, Any]) -> Iterator[_Reading]:
        """An error under one of them is raised: a typo must not select another layout."""
        for _, table, layout, options in self._rank_layouts(extra, best_only=True):
            try:
                yield _Reading(*build_sequences(table, layout), table, layout, options)
            except AmbiguityError as error:
                self._ambiguity = self._ambiguity or error
                readings, failure = list[_Reading](), None
                for choice in error.choices:
                    try:
                        readings += self._read_best_layouts(options | choice)
                    except ValueError as invalid:  # the cells rule this interpretation out
                        failure = failure or invalid
                if failure and not readings:
                    raise failure from None
                yield from readings

    def _list_in_error(self, table: Table, problem: str) -> InputError:
        cause, stated = self._ambiguity or table.make_error(problem), self.options.get_stated()
        candidates, suggestions = self.list_candidates(), []
        for number, candidate in enumerate(candidates[: MAX_CANDIDATES // 2], start=1):
            options = {name: v for name, v in candidate.options.items() if name not in stated}
            shape = re.split("[;,] ", candidate.description)[0]
            suggestions.append(SuggestedOptions(options, f"for {shape} (layout {number})"))
        inspect = f"inspect the table to see its {format_count(len(candidates), 'layout')}"
        return InputError(cause.problem, *suggestions, inspect, location=cause.location)


def _describe_difference(best: _Reading, other: _Reading) -> str:
    first, second = best.layout, other.layout
    if first.describe() != second.describe():
        return (
            f"the layout is ambiguous: a sequence may be {first.describe()}, or {second.describe()}"
        )
    for role in ("case", "time", "items", "weights"):
        if getattr(first, role) != getattr(second, role):
            return f"the layout is ambiguous: different columns may hold the {role}"
    return "these numbers may be codes for categories, or amounts"


def _compute_digest(data: Sequences) -> bytes:
    digest = hashlib.blake2b(repr((data.tokens, data.values.shape)).encode(errors="replace"))
    for array in (data.values, data.offsets, data.weights):
        digest.update(np.ascontiguousarray(array))
    return digest.digest()


def _merge_readings(first: _Reading, second: _Reading) -> _Reading:
    """Ambiguous dates may give one order. Keep only what does not depend on their meaning."""
    if all(first.options.get(n) == second.options.get(n) for n in ("day_first", "time_format")):
        return first
    data, columns = first.data, dict(first.data.attribute_columns)
    for name in {"start", "duration"} & columns.keys():
        if not np.array_equal(columns[name], second.data.attribute_columns[name]):
            del columns[name]
    if data.times != second.data.times:
        data = data.replace_metadata(times=None)
    note = "the dates are ambiguous, but every interpretation gives this order"
    notes = tuple(dict.fromkeys([*(data.source.notes if data.source else ()), note]))
    data = _replace_source(replace(data, attribute_columns=columns), notes=notes)
    layout = first.layout.replace_options(day_first=None, time_format=None)
    return first._replace(data=data, layout=layout)


def _replace_source(data: Sequences, **changes: Any) -> Sequences:
    return data.replace_metadata(source=data.source and replace(data.source, **changes))
