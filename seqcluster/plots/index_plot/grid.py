"""Rows of tokens as a table of cells: left-justified, or aligned with their center."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.edit_script import INSERTED, REPLACED, Edit
from seqcluster.plots.groups import Group

BLANK = -1


class TokenGrid(NamedTuple):
    """The sampled rows of one group."""

    group: Group
    center: Array  # one row of cells, or none
    cells: Array  # token codes, or BLANK
    edits: Array  # the edit operation in each cell; REPLACED throughout if not aligned
    is_truncated: Array  # for each row, whether it continues past the last column
    hidden_insertions: list[tuple[int, int]]  # (row, next column) of insertions without a column

    @property
    def column_count(self) -> int:
        return self.cells.shape[1]

    def map_codes(self, code_map: Array) -> TokenGrid:
        return self._replace(center=code_map[self.center], cells=code_map[self.cells])


def build_grid(group: Group, length: int) -> TokenGrid:
    cells = _pad_rows(group.rows, length)
    center = _pad_rows(
        group.rows.stack_rows([] if group.center is None else [group.center]), length
    )
    edits = np.where(cells == BLANK, BLANK, REPLACED)
    return TokenGrid(group, center, cells, edits, group.rows.lengths > length, [])


def build_aligned_grid(
    group: Group, scripts: list[list[Edit]], length: int, min_insertion_fraction: float
) -> TokenGrid:
    """Give a column to each token of the center, and to each sufficiently frequent insertion."""
    assert group.center is not None
    max_columns = length + max(length // 4, 8)
    slots = [_compute_slots(script) for script in scripts]
    counts = Counter(slot for row in slots for slot in row if slot[1])
    insertions = sorted(
        (slot for slot, count in counts.items() if count >= min_insertion_fraction * len(scripts)),
        key=lambda slot: (-counts[slot], slot[1]),
    )[: max_columns - min(len(group.center), length)]
    center_slots = [(position, 0) for position in range(len(group.center))]
    column_of = {slot: column for column, slot in enumerate(sorted(center_slots + insertions))}

    center = np.full((1, len(column_of)), BLANK)
    center[0, [column_of[slot] for slot in center_slots]] = group.center
    cells, edits = np.full((2, len(scripts), len(column_of)), BLANK)
    hidden = set()
    for row, script in enumerate(scripts):
        column = -1
        for edit, slot in zip(script, slots[row], strict=True):
            if slot in column_of:
                column = column_of[slot]
                cells[row, column], edits[row, column] = edit.token, edit.kind
            elif column < max_columns:
                hidden.add((row, column + 1))
    is_truncated = (edits[:, max_columns:] != BLANK).any(axis=1)
    center, cells, edits = (table[:, :max_columns] for table in (center, cells, edits))
    return TokenGrid(group, center, cells, edits, is_truncated, sorted(hidden))


def _pad_rows(rows: RaggedArray, length: int) -> Array:
    """Return the first `length` codes of each row, padded with BLANK."""
    table = np.full((len(rows), length), BLANK)
    columns = np.arange(length)
    is_filled = columns < rows.lengths[:, None]
    table[is_filled] = rows.values[(rows.offsets[:-1, None] + columns)[is_filled]]
    return table


def _compute_slots(script: list[Edit]) -> list[tuple[int, int]]:
    """Return each edit's position in the center, and its rank among the insertions after it."""
    slots = []
    for position, edits in groupby(script, lambda edit: edit.position):
        run = list(edits)
        first_rank = 1 if run[0].kind == INSERTED else 0
        slots += [(position, rank) for rank in range(first_rank, first_rank + len(run))]
    return slots
