"""`Items`: the sequences while they are built, and the policies for their missing values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqcluster.common.errors import InputError, InputWarning, SuggestedOptions
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array
from seqcluster.data.metadata import RowFields
from seqcluster.data.ragged import take_rows
from seqcluster.data.vocabulary import MISSING_STATE
from seqcluster.readers.cells import format_list
from seqcluster.readers.column import MISSING

AS_SERIES = SuggestedOptions({"kind": "series", "missing": "interpolate"}, "if each is a series")


@dataclass
class Items:
    """Flat rows that can be shortened, and still name the source of an item."""

    values: Array
    """Indices into `tokens` or `MISSING`; or numbers or NaN, with a column for each channel."""
    offsets: Array
    tokens: list[Any] | None
    locate: Callable[[int, int], str]
    """The location of an item in the source, from its row and its position in the row."""
    fields: RowFields = RowFields()  # noqa: RUF009 (it is a tuple)
    times: list[Any] | None = None
    channel_names: tuple[str, ...] | None = None
    first_missing: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[InputWarning] = field(default_factory=list)

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def find_rows(self, indices: Any) -> Any:
        """Return the row of the item at a flat index, or at each of several."""
        return np.searchsorted(self.offsets, indices, side="right") - 1

    def locate_item(self, index: Any) -> str:
        row = int(self.find_rows(index))
        return self.locate(row, int(index - self.offsets[row]))

    def make_error(self, index: Any, problem: str, *suggestions: Any) -> InputError:
        return InputError(problem, *suggestions, location=self.locate_item(index))

    def has_missing(self) -> bool:
        lowest = self.values.min(initial=0)  # NaN propagates
        return bool(np.isnan(lowest) if self.tokens is None else lowest == MISSING)

    def find_missing(self, across_channels: Callable[..., Any] = np.any) -> Array:
        """Return which items are missing: in `np.any` of their channels, or in `np.all`."""
        is_missing = np.isnan(self.values) if self.tokens is None else self.values == MISSING
        return is_missing if is_missing.ndim == 1 else across_channels(is_missing, axis=1)

    def compute_unpadded_lengths(self, is_padding: Array) -> Array:
        if not is_padding.any():
            return self.lengths
        starts, ends = self.offsets[:-1], self.offsets[1:]
        run_starts = np.flatnonzero(is_padding & np.diff(is_padding, prepend=False))
        last_runs = run_starts[np.maximum(np.searchsorted(run_starts, ends) - 1, 0)]
        is_padded = (ends > starts) & is_padding[ends - 1]
        return np.where(is_padded, np.maximum(last_runs, starts), ends) - starts

    def truncate_rows(self, lengths: Array) -> None:
        rows = np.arange(len(lengths))
        self.values, self.offsets = take_rows(self.values, self.offsets, rows, lengths)

    def drop_rows(
        self, is_dropped: Array, noun: str, reason: str, describe: Callable[[int], str]
    ) -> None:
        """Remove whole rows, and note the first few. The others keep their ids."""
        dropped, kept, locate = np.flatnonzero(is_dropped), np.flatnonzero(~is_dropped), self.locate
        if len(dropped):
            examples = format_list([*map(describe, dropped[:3].tolist()), *dropped[3:]], 3)
            self.notes.append(f"{format_count(len(dropped), noun)} {reason} left out: {examples}")
            self.values, self.offsets = take_rows(
                self.values, self.offsets, kept, self.lengths[kept]
            )
            self.fields = self.fields._replace(ids=self.fields.ids or range(len(is_dropped))).take(
                kept
            )
            self.locate = lambda row, position: locate(int(kept[row]), position)

    def drop_incomplete_rows(self, noun: str, describe: Callable[[int], str]) -> None:
        """For points and periods, in which dropping one value would shift the others."""
        indices = np.flatnonzero(self.find_missing())
        is_incomplete = np.bincount(self.find_rows(indices), minlength=len(self.lengths)) > 0
        if is_incomplete.all():
            raise self.make_error(indices[0], f"a number is missing in every {noun}", AS_SERIES)
        self.drop_rows(is_incomplete | (self.lengths == 0), noun, "with missing values", describe)

    def apply_missing_policy(
        self, policy: str | None, get_times: Callable[[int], Array] | None = None
    ) -> None:
        """`get_times` returns the times of a row's items, for interpolation."""
        if not self.has_missing():
            return
        is_missing = self.find_missing()
        count, first = format_count(int(is_missing.sum()), "missing value"), is_missing.argmax()
        if policy == "drop":
            self.offsets = self.offsets - np.searchsorted(np.flatnonzero(is_missing), self.offsets)
            self.values, self.times = self.values[~is_missing], None
            self.notes.append(f"{count} dropped")
        elif policy == "error" or (policy == "interpolate" and self.tokens is not None):
            keep = SuggestedOptions({"missing": "keep"}, "to keep its position")
            drop = SuggestedOptions({"missing": "drop"}, "to remove it")
            reason = ", and tokens cannot be interpolated" * (policy == "interpolate")
            noun = "number" if self.tokens is None else "token"
            raise self.make_error(first, f"a {noun} is missing{reason}", "fill it in", keep, drop)
        elif self.tokens is not None:
            state = MISSING_STATE
            while state in self.tokens:
                state = f"({state})"
            self.values = np.where(is_missing, np.int32(len(self.tokens)), self.values)
            self.tokens = [*self.tokens, state]
            self.notes.append(f"{count} kept as the token {state}")
        elif policy == "interpolate":
            self.interpolate_rows(np.unique(self.find_rows(np.flatnonzero(is_missing))), get_times)
            self.notes.append(f"{count} interpolated")
        else:
            self.first_missing = self.locate_item(first)
            self.notes.append(f"{count} kept as NaN")

    def interpolate_rows(
        self, rows: Array, get_times: Callable[[int], Array] | None = None
    ) -> None:
        """Interpolate linearly in time. Before the first value and after the last, repeat it."""
        for row in rows.tolist():
            values = self.values[self.offsets[row] : self.offsets[row + 1]]
            times = np.arange(len(values)) if get_times is None else get_times(row)[: len(values)]
            times = (times - times[0]).astype(np.float64)
            for channel in values.reshape(len(values), -1).T:
                if (is_nan := np.isnan(channel)).all():
                    problem = "there is no number to interpolate from"
                    raise self.make_error(self.offsets[row], problem, "fill it in")
                channel[is_nan] = np.interp(times[is_nan], times[~is_nan], channel[~is_nan])
