"""The keys and types of a saved file, as docs/saving.md describes them.

These field names are the stored keys, so they never change. The defaults are what a file of
version 1 means by omitting a key.
"""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

FORMAT = "seqcluster clustering"
VERSION = 2

type Count = Annotated[int, Meta(ge=0, le=2**24)]
"""A number of clusters or of padding items, for each of which a list entry is allocated."""

type Index = Annotated[int, Meta(ge=0, lt=2**31)]


class StoredRows(Struct):
    lengths: list[Index]
    values: list[Any]


class StoredDistance(Struct):
    """It has either a `name` and `parameters`, or the name of a user's `function`."""

    name: str | UnsetType = UNSET
    parameters: dict[str, Any] | UnsetType = UNSET
    function: str | UnsetType = UNSET


class StoredRowFormat(Struct):
    container: Literal["list", "tuple", "str", "array"] = field(name="row")
    is_integer: bool = field(name="whole")
    padded_length: Count = field(name="padded_to")


class StoredScaling(Struct):
    means: list[float] | None
    deviations: list[Annotated[float, Meta(gt=0)]] | None
    per_channel: bool = False


class StoredReplay(Struct):
    names: list[str]
    stated: dict[str, Any]
    cells: dict[str, Any]
    columns: dict[str, Any]


class StoredSource(Struct):
    name: str = field(name="source")
    path: None = None
    id_column: str | None = None
    notes: tuple[str, ...] = field(default=(), name="decisions")
    variables: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = field(default=(), name="set_aside")
    replay: StoredReplay | None = None


class StoredClustering(Struct, kw_only=True):
    format: str
    version: int
    written_by: str = ""
    k: Count
    names: list[str] | None = None
    method: str
    settings: dict[str, Any]
    seed: Annotated[int, Meta(ge=0)] | None
    converged: bool
    origin: tuple[Literal["choose_k", "k_means"], dict[str, Any]] | None = None
    distance: StoredDistance
    distance_reason: str | None = None
    prefitted: bool = False
    tokens: list[Any] | None
    row_format: StoredRowFormat = field(name="form")
    scaling: StoredScaling | None
    source: StoredSource | None = field(name="reading")
    times: list[Any] | None = None
    states: list[Any] | None = None
    state_labels: list[Any] = []
    channel_names: list[str] | None = None
    id_names: list[Any] = []
    survey_weights: bool = False
    centers: StoredRows
    center_vectors: list[list[float]] | None = None
    length_range: tuple[Index, Index] | None = None
    rows: StoredRows | None
    ids: list[Any] | None
    weights: list[float] | None
    attributes: list[tuple[Any, list[Any]]] = []
    labels: list[Index] | None
    distances: list[Annotated[float, Meta(ge=0)]] | None
    tree: list[tuple[float, float, float, float]] | None
