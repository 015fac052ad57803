"""Multilevel checkpointing: reverse traversal of a DP table that stores only a few of its rows.

Each row is computed from the previous one, so the backward pass recomputes rows from checkpoints.
The value and position of the lowest nonzero digit of a row's index, in base `radix`, determine its
slot. So `levels * radix` slots serve `radix ** levels` rows, and each row is computed at most
`levels` times.
"""

from seqcluster.compute.jit import inline


def plan_checkpoints(last_row: int, max_slots: int) -> tuple[int, int]:
    """Return the radix and slot count for rows 0 to `last_row`, with the fewest levels that fit.

    If `max_slots` is too small, return radix 2, which needs the least memory.
    """
    levels = 1
    while True:
        radix = max(int(last_row ** (1 / levels)), 2)
        while radix**levels <= last_row:
            radix += 1
        slot_count = levels * (radix - 1) + 1
        if slot_count <= max_slots or radix == 2:
            return radix, slot_count
        levels += 1


@inline
def get_slot(row: int, radix: int) -> int:
    """Return the slot that stores `row`. Slot 0 is reserved for row 0."""
    level_offset = 0
    while row > 0 and row % radix == 0:
        row //= radix
        level_offset += radix - 1
    return level_offset + row % radix


@inline
def find_checkpoint(row: int, radix: int) -> int:
    """Return the last row before `row` whose slot is still valid after `row` has been visited."""
    step = 1
    while row % (step * radix) == 0:
        step *= radix
    return row - step
