"""`RaggedArray`: weighted rows of any lengths in flat arrays. All algorithms run on it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.compute.chunks import CHUNK_SIZE, apply_to_chunks, run_chunks
from seqcluster.compute.executor import Broadcastable
from seqcluster.compute.jit import kernel
from seqcluster.data.vocabulary import RowIndices, Tokens


class RowFormat(NamedTuple):
    """The Python types of the input rows, in which rows and centers are returned."""

    container: str = "list"  # or "tuple", "str", "array"
    is_integer: bool = False
    padded_length: int = 0  # the common length of rows of codes that were padded with 0


_DEFAULT_FORMAT = RowFormat()


class RaggedArray(Broadcastable):
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. The constructor validates nothing.

    For tokens, `values` holds int32 indices into `tokens`, which are in order of first appearance
    so that no result depends on their names. For numbers it holds float64, with one column for each
    channel if there are several. Instances are immutable: `copy.replace` returns a modified copy.
    """

    values: Array
    offsets: Array
    tokens: Tokens
    row_format: RowFormat

    def __init__(
        self,
        values: Array,
        offsets: Array,
        tokens: Tokens = None,
        weights: Array | None = None,
        row_format: RowFormat = _DEFAULT_FORMAT,
    ) -> None:
        vars(self).update(values=values, offsets=offsets, tokens=tokens, row_format=row_format)
        if weights is not None:
            vars(self)["weights"] = weights

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; cannot assign to {name!r}.")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __replace__(self, **changes: Any) -> Self:
        copied = object.__new__(type(self))
        state = vars(copied)
        state.update(vars(self), _cache={}, **changes)
        if "offsets" in changes:
            state.pop("lengths", None)
            state.pop("max_length", None)
        return copied

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_rows())

    def __getitem__(self, index: Any) -> Any:
        """One row in its input format; a subset for a slice, a mask or an array of indices."""
        if isinstance(index, int | np.integer):
            return self._select_rows(np.array([range(len(self))[index]])).to_rows()[0]
        return self._select_rows(np.arange(len(self))[index])

    def _select_rows(self, indices: Array) -> RaggedArray:
        return self.take(indices)

    @cached_property
    def weights(self) -> Array:
        """The number of cases that each row represents; 1 by default."""
        return np.ones(len(self))

    @cached_property
    def lengths(self) -> Array:
        """The number of items in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def max_length(self) -> int:
        return int(self.lengths[self.lengths.argmax()]) if len(self) else 0

    @property
    def channel_count(self) -> int:
        """The number of stored values in one item."""
        return self.values.shape[1] if self.values.ndim == 2 else 1

    @property
    def kind(self) -> str:
        """`"tokens"`, `"points"` (numeric rows of one length), `"series"` or `"indices"`.

        Rows of indices stand for the rows of a precomputed matrix, and have no items to show.
        """
        if self.tokens is not None:
            return "indices" if isinstance(self.tokens, RowIndices) else "tokens"
        return "points" if len(self.values) == len(self) * self.max_length else "series"

    def get_row(self, index: int | np.integer) -> Array:
        """Return a view of the stored values of one row."""
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def replace_rows(
        self, values: Array, offsets: Array, weights: Array | None = None
    ) -> RaggedArray:
        """Return other rows with the same tokens and row format."""
        return RaggedArray(values, offsets, self.tokens, weights, self.row_format)

    def stack_rows(self, rows: Sequence[Array]) -> RaggedArray:
        """`replace_rows` for a list of arrays of stored values, such as centers."""
        if len(rows) == 1:
            return self.replace_rows(rows[0], np.array([0, len(rows[0])]))
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return self.replace_rows(np.concatenate([self.values[:0], *rows]), compute_offsets(lengths))

    def concatenate_rows(self, other: RaggedArray) -> RaggedArray:
        """Return these rows followed by `other`, which has the same tokens, with weight 1."""
        offsets = np.concatenate((self.offsets, other.offsets[1:] + len(self.values)))
        return self.replace_rows(np.concatenate((self.values, other.values)), offsets)

    def take(self, indices: Array, weights: Array | None = None) -> RaggedArray:
        """Copy the rows at `indices`, with their own weights unless `weights` replaces them."""
        values, offsets = take_rows(self.values, self.offsets, indices, self.lengths[indices])
        if weights is None and "weights" in vars(self):
            weights = self.weights[indices]
        return self.replace_rows(values, offsets, weights)

    def slice_rows(self, start: int, end: int) -> RaggedArray:
        """Return a view of consecutive rows."""
        if start == 0 and end >= len(self):
            return self
        offsets = self.offsets[start : end + 1]
        weights = self.weights[start:end] if "weights" in vars(self) else None
        return self.replace_rows(
            self.values[offsets[0] : offsets[-1]], offsets - offsets[0], weights
        )

    def get_cached[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """Return `build()`, computed once for these rows."""
        cache = vars(self).setdefault("_cache", {})
        if key not in cache:
            cache[key] = build()
        return cache[key]

    def _decode_items(self) -> list[Any]:
        if self.tokens is not None:
            table = self.get_cached("tokens", lambda: np.fromiter(self.tokens or (), object))
            return table[self.values].tolist()
        is_integer = self.row_format.is_integer and are_integers(self.values)
        return (self.values.astype(np.int64) if is_integer else self.values).tolist()

    def to_lists(self) -> list[list[Any]]:
        """Return each row as a new list of its tokens or numbers."""
        items = self._decode_items()
        return [items[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_rows(self) -> list[Any]:
        """Return each row as a new list, tuple, string or array, whichever the input was."""
        rows, (container, _, padded_length) = self.to_lists(), self.row_format
        if padded_length:
            rows = [row + [0] * (padded_length - len(row)) for row in rows]
        if container == "array":
            is_numeric = set(map(type, self.tokens or ())) <= {int, float}
            return [np.array(row) if is_numeric else np.fromiter(row, object) for row in rows]
        if container == "list":
            return rows
        return list(map("".join if container == "str" else tuple, rows))


def compute_offsets(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def compute_item_positions(offsets: Array) -> Array:
    """Return each item's position within its row."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def take_rows(values: Array, offsets: Array, indices: Array, lengths: Array) -> tuple[Array, Array]:
    """Return the values and offsets of the first `lengths` items of the rows at `indices`."""
    new_offsets = compute_offsets(lengths)
    taken = np.empty((new_offsets[-1], *values.shape[1:]), values.dtype)
    channel_count = values.shape[1] if values.ndim == 2 else 1
    source, target = values.reshape(-1), taken.reshape(-1)

    def copy_chunk(start: int, end: int) -> None:
        _copy_rows(source, offsets, indices[start:end], channel_count, target, new_offsets[start:])

    chunk_rows = max(8 * CHUNK_SIZE * len(indices) // max(taken.size, 1), 1)
    run_chunks(copy_chunk, len(indices), chunk_rows)
    return taken, new_offsets


@kernel
def _copy_rows(
    values: Array, offsets: Array, indices: Array, channels: int, out: Array, out_offsets: Array
) -> None:
    for row in range(len(indices)):
        source = values[offsets[indices[row]] * channels :]
        target = out[out_offsets[row] * channels : out_offsets[row + 1] * channels]
        for i in range(len(target)):
            target[i] = source[i]


def are_integers(values: Array) -> bool:
    """Return True if all values convert to int64 without loss."""
    return all(
        apply_to_chunks(lambda v: (np.abs(v) < 2**63).all() and (v == np.rint(v)).all(), values)
    )


def check_layout(values: Array, offsets: Array, token_count: int | None) -> None:
    """Reject arrays on which a kernel would read out of bounds. Numbers have no `token_count`."""
    dtype, dimensions = (np.float64, (1, 2)) if token_count is None else (np.int32, (1,))
    if values.dtype != dtype or values.ndim not in dimensions or 0 in values.shape[1:]:
        raise ValueError(
            f"values must be a flat {dtype.__name__} array; got {values.dtype} with shape "
            f"{values.shape}."
        )
    is_flat = offsets.dtype == np.int64 and offsets.ndim == 1 and len(offsets) > 0
    if not is_flat or offsets[0] or offsets[-1] != len(values) or (np.diff(offsets) < 0).any():
        raise ValueError(f"the row lengths must be non-negative and sum to {len(values)}.")
    if token_count is None:
        if not -MAX_MAGNITUDE < values.min(initial=0) <= values.max(initial=0) < MAX_MAGNITUDE:
            raise ValueError("values contains a number that is not finite, or is too large.")
    elif len(values) and values.view(np.uint32).max() >= token_count:  # negative codes wrap around
        raise ValueError(f"values contains a token code outside the range 0 to {token_count - 1}.")
