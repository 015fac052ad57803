"""`Distance`: a dissimilarity between rows, together with its definition of a cluster center."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

from seqcluster.common.types import Array, Data, Row
from seqcluster.data.encoding import encode_pair
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.centers.medoid import find_medoid
from seqcluster.distances.kernels.nearest import Nearest, find_two_nearest

DISTANCES: dict[str, type[Distance]] = {}
"""The distance classes by name. A subclass that defines `name` is registered here."""

type CenterKind = Literal["mean", "mode", "medoid", "iterative"]
"""A mean or a mode is the exact minimizer. An iterative center improves with each call."""

_TOKEN_CELLS_PER_NUMERIC_CELL = 5
_UNVERIFIED_CELL_FACTOR = 10  # the assumed slowdown of a user's subclass


class Distance(ABC):
    """The base class of all distances. A subclass is a frozen dataclass that defines `between`.

    The result of `center` must never have a higher cost than `start`. This invariant makes the
    k-means objective non-increasing under any distance.

    Attributes
    ----------
    name : str
        The name in ``dist_fun``, on the command line and in saved files. It registers the subclass.
    power : int, default 1
        The cost of a row is ``distance ** power``.
    reads : {"auto", "tokens", "numbers"}, default "auto"
        ``"tokens"`` treats every value as a label, and ``"numbers"`` rejects tokens.
    tolerance : float, default 1e-4
        k-means stops when an iteration lowers the cost by less than this fraction.
    thread_safe : bool, default True
        Whether blocks may be computed concurrently.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class LengthDifference(Distance):
    ...     def between(self, a, b):
    ...         return abs(a.lengths[:, None] - b.lengths)
    >>> LengthDifference()("abc", "z")
    2.0
    """

    name: ClassVar[str]
    power: ClassVar[int] = 1
    reads: ClassVar[str] = "auto"
    tolerance: ClassVar[float] = 1e-4
    thread_safe: ClassVar[bool] = True

    elastic: ClassVar[bool] = False
    """Whether it aligns items at different positions."""
    allows_empty: ClassVar[bool] = True
    """Whether `check` accepts rows of length 0."""
    ignores: ClassVar[tuple[str, ...]] = ()
    """The properties of a row, among `"length"` and `"level"`, that it does not measure."""
    black_box: ClassVar[bool] = False
    """Whether it is a user's code or matrix, which is evaluated only on the rows as given."""
    distributable: ClassVar[bool] = True
    """Whether its blocks may be sent to an executor."""
    is_bit_parallel: ClassVar[bool] = False
    """Whether its kernel needs many rows in a block, however long the rows are."""
    is_verified: ClassVar[bool] = False
    """Whether it is known to be symmetric, finite and 0 for equal rows, so that its results need no
    validation. It is declared as `class Name(Distance, verified=True)`, and is not inherited."""
    references: ClassVar[tuple[str, ...]] = ()
    """The publications that the report's methods paragraph cites."""
    stored_defaults: ClassVar[Mapping[str, Any]] = frozendict()
    """The value of each parameter that a saved file may lack, if not the constructor's default."""

    def __init_subclass__(cls, *, verified: bool = False) -> None:
        cls.is_verified = verified
        if "name" not in vars(cls):
            return
        if cls.name in DISTANCES and DISTANCES[cls.name].is_verified and not verified:
            raise ValueError(f"{cls.name!r} is the name of a built-in distance. Choose another.")
        DISTANCES[cls.name] = cls

    @abstractmethod
    def between(self, a: RaggedArray, b: RaggedArray) -> Array:
        """Return the distance from each row of `a` to each row of `b`, computed on one thread."""

    def costs(self, a: RaggedArray, b: RaggedArray) -> Array:
        """Return `between(a, b) ** power`."""
        return self.between(a, b) ** self.power

    def from_costs(self, costs: Array) -> Array:
        """Convert costs to distances."""
        return costs if self.power == 1 else costs ** (1 / self.power)

    def nearest(self, centers: RaggedArray, rows: RaggedArray) -> Nearest:
        """Return the nearest center of each row, computed on one thread."""
        return find_two_nearest(self.costs(centers, rows))

    def center(self, members: RaggedArray, start: Array) -> Array:
        """Return a center whose total cost is at most that of `start`; by default, the medoid."""
        return find_medoid(self, members, start)

    def get_center_kind(self, rows: RaggedArray) -> CenterKind:
        """Return the kind of center that `center` computes for such rows."""
        return "medoid" if type(self).center is Distance.center else "iterative"

    def fit(self, rows: RaggedArray) -> Distance:
        """Return this distance with its parameters fitted to `rows`. They are saved in a result."""
        return self

    def check(self, rows: RaggedArray) -> None:
        """Raise ValueError for rows that this distance cannot compare."""
        if not self.allows_empty and not rows.lengths.all():
            raise ValueError(
                f"row {rows.lengths.argmin()} is empty, and {type(self).__name__} needs at least "
                "one item in every row. Remove the row."
            )

    def get_integer_bound(self, max_length: int) -> int | None:
        """Return an upper bound on the distances among such rows, if they are all integers."""
        return None

    def estimate_seconds(self, a: RaggedArray, b: RaggedArray) -> float:
        """Estimate the duration of `between`. It sets block sizes, and never changes a result."""
        return 1e-9 * (len(a.values) + len(a)) * (len(b.values) + len(b))

    def estimate_pair_cells(self, rows: RaggedArray) -> float:
        """Estimate the work for one pair, in dynamic programming cells. It sets sample sizes."""
        length = len(rows.values) / max(len(rows), 1)
        if self.elastic:
            cells = (length + 2) ** 2 * rows.channel_count
            return cells if rows.tokens is None else cells / _TOKEN_CELLS_PER_NUMERIC_CELL
        if self.is_verified:
            return length * rows.channel_count / 4
        return (length + 1) ** 2 * _UNVERIFIED_CELL_FACTOR

    def __call__(self, x: Row, y: Row) -> float:
        """Return the distance between two sequences."""
        values, tokens = encode_pair(x, y, self.reads == "tokens") or (None, None)
        if values is not None and (tokens is None or self.reads != "numbers"):
            cost = self._compute_pair_cost(values, len(x), tokens)  # type: ignore[arg-type]
            if cost is not None:
                return math.sqrt(cost) if self.power == 2 else cost ** (1 / self.power)
        pair = validate_rows(self, [x, y])
        return float(self.fit(pair).between(pair.slice_rows(0, 1), pair.slice_rows(1, 2))[0, 0])

    def _compute_pair_cost(self, values: Array, split: int, tokens: Tokens) -> float | None:
        """Fast path for the cost of `values[:split]` against `values[split:]`; None if absent."""
        return None


type DistFun = Distance | type[Distance] | str | Callable[[Any, Any], float] | Array | None
"""A distance, its class, its name such as `"dtw:window=5"`, a function of two rows, the matrix of
distances among the rows, or None to choose from the data. `"precomputed"` means that the data
itself is such a matrix."""


def check_rows(distance: Distance, rows: RaggedArray) -> None:
    """Reject rows of a kind that `distance` does not read, or that it cannot compare."""
    _check_kind(distance, rows)
    distance.check(rows)


def validate_rows(distance: Distance, data: Data) -> RaggedArray:
    """Encode and check the rows of a direct call to `distance` or its `fit`, which may be lists."""
    if not isinstance(data, RaggedArray):
        data = Sequences(data, kind="tokens" if distance.reads == "tokens" else None)
    check_rows(distance, data)
    return data


def check_block(distance: Distance, a: RaggedArray, b: RaggedArray) -> None:
    """Reject operands that a kernel cannot compare, since any code may call `between`."""
    _check_kind(distance, a)
    if (a.tokens is not b.tokens and a.tokens != b.tokens) or a.channel_count != b.channel_count:
        raise ValueError(
            "a and b have different tokens or channels. Compare them with pairwise, which gives "
            "them one encoding."
        )


def _check_kind(distance: Distance, rows: RaggedArray) -> None:
    if distance.reads == "numbers" and rows.tokens is not None:
        raise ValueError(
            f"{type(distance).__name__} compares numbers, and the data holds tokens. "
            "Use DamerauLevenshtein() or DTW()."
        )
    if distance.reads == "tokens" and rows.tokens is None:
        raise ValueError(
            f"{type(distance).__name__} compares tokens, and the data holds numbers. "
            'Use a distance for numbers, or create the rows with kind="tokens".'
        )
