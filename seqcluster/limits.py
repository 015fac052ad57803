"""Size limits, checked before memory is allocated. Assign to a limit to raise it."""

ROW_LENGTH = 100_000
"""The number of items in one row, for distances that take quadratic time."""

LINE_BYTES = 64 * 2**20
"""The size of one line of a text file."""

FILE_BYTES = 8 * 2**30
"""The size to which a compressed file expands."""

GRID_STEPS = 200_000_000
"""The number of steps of all sequences, after spells or times are put on a grid."""

MATRIX_BYTES = 8 * 2**30
"""The size of one full distance matrix: 32,768 by 32,768."""

ALIGNMENT_BYTES = 4 * 2**30
"""The memory that one thread uses to align rows to a center, or to edit a median string."""


def check_memory(description: str, required_bytes: float, limit_name: str, suggestion: str) -> None:
    """Raise ValueError if `required_bytes` exceeds the limit called `limit_name`."""
    limit = globals()[limit_name]
    if required_bytes > limit:
        raise ValueError(
            f"{description} needs {required_bytes / 2**30:,.1f} GiB of memory, and the limit is "
            f"{limit / 2**30:,.1f} GiB. {suggestion}, or raise seqcluster.limits.{limit_name}."
        )


def get_limits() -> dict[str, int]:
    """Return the limits by name, for sending to an executor's workers."""
    return {name: value for name, value in globals().items() if name.isupper()}
