"""The edit operations that turn a center into each of its members, under a given distance."""

from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.base import Distance
from seqcluster.distances.damerau import DamerauLevenshtein
from seqcluster.distances.elastic import Elastic
from seqcluster.distances.kernels.alignment import DIAGONAL, LEFT, UP
from seqcluster.distances.levenshtein import Levenshtein
from seqcluster.distances.lockstep import Lockstep

SAME, REPLACED, INSERTED, DELETED, SWAPPED = range(5)

_MAX_SWAP_SEGMENT = 8  # the number of items over which swaps may replace the edits of a path
_UNCOMPILED_CELLS = 1_000_000  # up to this size, numpy is faster than compiling the kernel


class Edit(NamedTuple):
    kind: int
    position: int  # in the center; an insertion follows it, so -1 is before the first item
    token: int  # the member's token code; -1 for a deletion


def compute_edit_scripts(
    distance: Distance, center: Array, members: RaggedArray
) -> list[list[Edit]]:
    """Return each member's edit operations: one for each position of `center`, and insertions.

    A distance without alignment paths, such as a function, uses those of Damerau-Levenshtein.
    """
    rows = [members.get_row(index).tolist() for index in range(len(members))]
    tokens = center.tolist()
    if isinstance(distance, Lockstep):
        return [_to_edit_script(tokens, row, _make_lockstep_path(tokens, row)) for row in rows]
    elastic = distance if isinstance(distance, Elastic) else DamerauLevenshtein()
    has_unit_costs = type(elastic) in (DamerauLevenshtein, Levenshtein)
    if has_unit_costs and len(rows) * len(center) * members.max_length <= _UNCOMPILED_CELLS:
        paths = [_trace_unit_costs(center, members.get_row(index)) for index in range(len(rows))]
    else:
        moves, starts, ends, _ = elastic.trace_moves(center, members)
        paths = [moves[start:end][::-1].tolist() for start, end in zip(starts, ends, strict=True)]
    is_warping = not elastic.allows_empty  # it cannot delete an item, only repeat its neighbor
    scripts = [_to_edit_script(tokens, *pair, is_warping) for pair in zip(rows, paths, strict=True)]
    if is_warping or not _supports_swaps(elastic, members):
        return scripts
    return [_insert_swaps(tokens, *pair) for pair in zip(rows, scripts, strict=True)]


def warp_to_center(distance: Distance, center: Array, members: RaggedArray) -> RaggedArray:
    """Map numeric rows to the time axis of `center`, averaging the items at each position."""
    if not isinstance(distance, Elastic) or not len(members):
        return members
    paths, count = distance.align_members(center, members), len(members) * len(center)
    bins = paths.member.astype(np.int64) * len(center) + np.maximum(paths.position, 0)
    items = members.values[np.maximum(paths.item, members.offsets[paths.member])]
    sums = [np.bincount(bins, channel, count) for channel in items.reshape(len(items), -1).T]
    means = np.stack(sums, axis=1) / np.bincount(bins, minlength=count)[:, None]
    offsets = np.arange(len(members) + 1) * len(center)
    return members.replace_rows(means.reshape(-1, *center.shape[1:]), offsets, members.weights)


def _trace_unit_costs(center: Array, row: Array) -> list[int]:
    """Return the moves of the path that the kernel finds when every edit costs 1."""
    columns = np.arange(len(row) + 1)
    mismatches = (center[:, None] != row).astype(np.int64)
    costs = np.tile(columns, (len(center) + 1, 1))
    for i in range(len(center)):
        current = costs[i] + 1
        current[1:] = np.minimum(current[1:], costs[i, :-1] + mismatches[i])
        costs[i + 1] = np.minimum.accumulate(current - columns) + columns  # the insertions
    moves = []
    i, j = mismatches.shape
    while i and j:
        if costs[i, j] == costs[i - 1, j - 1] + mismatches[i - 1, j - 1]:
            moves.append(DIAGONAL)
        else:
            moves.append(UP if costs[i, j] == costs[i - 1, j] + 1 else LEFT)
        i, j = i - (moves[-1] != LEFT), j - (moves[-1] != UP)
    return [UP] * i + [LEFT] * j + moves[::-1]


def _make_lockstep_path(center: list[int], row: list[int]) -> list[int]:
    excess = len(center) - len(row)
    return [DIAGONAL] * min(len(center), len(row)) + [UP] * excess + [LEFT] * -excess


def _to_edit_script(
    center: list[int], row: list[int], moves: list[int], is_warping: bool = False
) -> list[Edit]:
    """Convert a path to edits. Under warping, repeating the center's token is not an edit."""
    script = []
    i = j = -1
    for move in moves:
        i, j = i + (move != LEFT), j + (move != UP)
        if move == DIAGONAL or (move == UP and is_warping):
            script.append(Edit(SAME if center[i] == row[j] else REPLACED, i, row[j]))
        elif move == UP:
            script.append(Edit(DELETED, i, -1))
        elif not is_warping or center[i] != row[j]:
            script.append(Edit(INSERTED, i, row[j]))
    return script


def _supports_swaps(distance: Elastic, members: RaggedArray) -> bool:
    """Return True if swapping two tokens costs less than any two other edits."""
    if len(members.tokens or ()) < 2:
        return False
    rows = members.stack_rows([np.array(row, np.int32) for row in ([0, 1], [1, 0], [1, 1], [0])])
    swap, replacement, deletion = distance.between(rows.slice_rows(0, 1), rows.slice_rows(1, 4))[0]
    return bool(swap < 2 * min(replacement, deletion))


def _insert_swaps(center: list[int], row: list[int], script: list[Edit]) -> list[Edit]:
    """Replace each segment of `script` that has a cheaper alternative with swaps."""
    cells, cumulative_costs = [(0, 0)], [0]
    for edit in script:
        i, j = cells[-1]
        cells.append((i + (edit.kind != INSERTED), j + (edit.kind != DELETED)))
        cumulative_costs.append(cumulative_costs[-1] + (edit.kind != SAME))
    step_of = {cell: step for step, cell in enumerate(cells)}

    def find_segment(step: int) -> tuple[list[Edit], int]:
        """Return the edits to use from `step` on, and the step at which they rejoin `script`."""
        i, j = cells[step]
        segment: list[Edit] = []
        cost = cumulative_costs[step]
        while i < len(center) and j < len(row) and len(segment) < _MAX_SWAP_SEGMENT:
            pair = row[j : j + 2]
            if center[i] != row[j] and len(pair) == 2 and pair[::-1] == center[i : i + 2]:
                edits = [Edit(SWAPPED, i, pair[0]), Edit(SWAPPED, i + 1, pair[1])]
            else:
                edits = [Edit(SAME if center[i] == row[j] else REPLACED, i, row[j])]
            cost += edits[0].kind != SAME
            segment += edits
            i, j = i + len(edits), j + len(edits)
            if (i, j) in step_of and cost < cumulative_costs[step_of[i, j]]:
                return segment, step_of[i, j]
        return [script[step]], step + 1

    result: list[Edit] = []
    step = 0
    while step < len(script):
        edit = script[step]
        edits, step = ([edit], step + 1) if edit.kind == SAME else find_segment(step)
        result += edits
    return result
