"""Reading a saved clustering. Kernels check no bounds, so every field is validated here."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
lazy from scipy.cluster.hierarchy import is_valid_linkage

from seqcluster.clustering.registry import RESULT_METHODS
from seqcluster.clustering.result import Assignment, Call, Clustering
from seqcluster.clustering.serialization import schema
from seqcluster.clustering.serialization.values import decode_value
from seqcluster.common.errors import InputError
from seqcluster.common.types import Array, FilePath
from seqcluster.common.validation import MAX_MAGNITUDE, validate_choice, validate_integer
from seqcluster.data.deduplication import deduplicate_rows
from seqcluster.data.metadata import Metadata, SourceMetadata
from seqcluster.data.ragged import RaggedArray, RowFormat, check_layout, compute_offsets
from seqcluster.data.scaling import Scaling
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import RowIndices
from seqcluster.distances.base import Distance, DistFun, check_rows
from seqcluster.distances.features import to_point_rows
from seqcluster.distances.registry import rebuild_distance, to_distance
from seqcluster.preprocessing.pipeline import Pipeline


def load(path: FilePath, dist_fun: DistFun = None) -> Clustering:
    """Read a clustering that `Clustering.save` wrote. No code is run from the file.

    Parameters
    ----------
    path : str or path
        The file.
    dist_fun : DistFun, optional
        The function or unnamed subclass that the result was made with, which a file cannot hold.
        It is fitted to the saved rows. If there are none, pass the fitted `result.distance`.

    Returns
    -------
    Clustering
        It predicts as the original did. If it was saved with its rows, it also prints and plots.

    Examples
    --------
    >>> import seqcluster as sc, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     sc.k_means(2, ["abc", "abd", "xyz"], seed=0).save(f"{directory}/result.json")
    ...     load(f"{directory}/result.json").predict(["xyy"])
    array([1])
    """
    content = _read_json(path)
    with _report_invalid_content(path):
        document = msgspec.convert(content, schema.StoredClustering)
        centers = _decode_centers(document)
        assignment = _decode_assignment(document, centers)
        distance = _decode_distance(document.distance)
    if distance is None:
        rows = assignment.data if assignment else centers
        distance = _validate_user_distance(path, document.distance, dist_fun, rows)
        # The centers alone would give other parameters than the training rows did.
        distance = distance.fit(rows) if assignment else distance
    elif dist_fun is not None:
        raise InputError(f"{path} brings its own distance, {distance!r}.", "omit dist_fun")
    with _report_invalid_content(path):
        return _build_result(document, centers, assignment, distance)


@contextmanager
def _report_invalid_content(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (OverflowError, RecursionError, TypeError, ValueError) as error:
        problem = f"{path} is damaged: {str(error).rstrip('.')}."
        raise InputError(problem, "save the result again") from None


def _read_json(path: FilePath) -> dict[str, Any]:
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is not a saved clustering, or is truncated: {error}.") from None
    if not isinstance(content, dict) or content.get("format") != schema.FORMAT:
        raise InputError(f"{path} is not a saved clustering.", "make one with result.save(path)")
    if (version := content.get("version")) not in range(1, schema.VERSION + 1):
        raise InputError(
            f"{path} has format version {version!r:.20}, and the latest known is {schema.VERSION}.",
            "upgrade seqcluster",
        )
    return content


def _decode_distance(stored: schema.StoredDistance) -> Distance | None:
    """Return None if the user has to pass it."""
    if stored.name is msgspec.UNSET or stored.parameters is msgspec.UNSET:
        _require(stored.function, "distance needs a name and parameters, or a function")
        return None
    parameters = {key: decode_value(value) for key, value in stored.parameters.items()}
    return rebuild_distance(stored.name, parameters)


def _validate_user_distance(
    path: FilePath, stored: schema.StoredDistance, dist_fun: DistFun, rows: Sequences
) -> Distance:
    if dist_fun is None:
        name = stored.name or stored.function
        raise InputError(
            f"{path} was made with your own function {name}, which a file cannot hold.",
            f"in Python, pass it again: load(path, dist_fun={name})",
        )
    distance = to_distance(dist_fun)
    try:
        check_rows(distance, rows)
    except ValueError as error:
        raise InputError(f"dist_fun does not fit the rows of {path}: {error}") from None
    return distance


def _build_result(
    document: schema.StoredClustering,
    centers: Sequences,
    assignment: Assignment | None,
    distance: Distance,
) -> Clustering:
    check_rows(distance, centers)
    rows = assignment.data if assignment else centers
    check_rows(distance, rows)
    pipeline = Pipeline.from_rows(rows, distance, document.distance_reason, document.prefitted)
    if not assignment:
        length_range = document.length_range or (1, 0)
        _require(length_range[0] <= length_range[1], "a file without rows needs a length_range")
        ids = _decode_labels(document.ids)
        pipeline = replace(pipeline, length_range=length_range, matrix_ids=ids)
    if (scaling := centers.scaling) and scaling.means is not None:
        width = centers.channel_count * (1 if scaling.per_channel else pipeline.length_range[1])
        _require(len(scaling.means) == width, f"scaling must have {width} means")
    method = RESULT_METHODS[validate_choice("method", document.method, RESULT_METHODS)]
    origin = document.origin and Call(document.origin[0], {**decode_value(document.origin[1])})
    _require(not origin or all(map(_is_option, origin.options)), "origin has an invalid option")
    result = Clustering(
        pipeline=pipeline,
        k=validate_integer("k", document.k, minimum=len(centers)),
        centers=centers,
        assignment=assignment,
        method=method.name,
        settings=method.validate_settings(document.settings),
        seed=document.seed,
        converged=document.converged,
        tree=assignment and _decode_tree(document.tree, assignment.data),
        center_vectors=_decode_vectors(document.center_vectors, centers, pipeline),
        origin=origin,
    )
    return result if document.names is None else result.rename(document.names)


def _decode_centers(document: schema.StoredClustering) -> Sequences:
    """Return the centers, with the vocabulary and the metadata of the file."""
    tokens: Any = _decode_labels(document.tokens)
    _require(len(set(tokens or ())) == len(tokens or ()), "tokens lists a token twice")
    if document.distance.name == "precomputed":
        _require(tokens == tuple(range(len(tokens or ()))), "tokens must be the row indices")
        tokens = RowIndices(tokens)
    row_format = RowFormat(*msgspec.structs.astuple(document.row_format))
    if row_format.container == "str":
        is_text = tokens is not None and all(isinstance(token, str) for token in tokens)
        _require(is_text and not row_format.padded_length, 'the row form "str" needs text tokens')
    centers = _decode_rows("centers", document.centers, tokens, row_format)
    names = document.channel_names
    if names is not None and tokens is None:
        _require(len(names) == centers.channel_count, "channel_names must name each channel")
    _require(tokens is None or document.scaling is None, "tokens cannot be scaled")
    metadata = Metadata(
        source=_decode_source(document.source) if document.source else None,
        scaling=_decode_scaling(document.scaling) if document.scaling else None,
        times=_decode_labels(document.times),
        states=_decode_labels(document.states),
        state_labels=tuple(dict(_decode_labels(document.state_labels) or ()).items()),
        channel_names=None if names is None else tuple(names),
        id_names=_decode_labels(document.id_names) or (),
        survey_weights=document.survey_weights,
    )
    return replace(Sequences(centers), metadata=metadata)


def _decode_assignment(document: schema.StoredClustering, centers: Sequences) -> Assignment | None:
    if document.rows is None:
        _require(document.labels is None, "labels must be null if rows is null")
        return None
    rows = _decode_rows("rows", document.rows, centers.tokens, centers.row_format)
    _require(
        rows.values.shape[1:] == centers.values.shape[1:], "rows and centers differ in channels"
    )
    _require(rows.kind != "indices" or len(rows) == len(rows.tokens or ()), "rows lacks an index")
    _require(document.ids is not None, "ids cannot be null")
    # Default ids are stored too, but must not be aligned with the ids of other inputs.
    has_default_ids = not document.id_names and document.ids == list(range(len(rows)))
    data = Sequences(
        rows,
        times=centers.times,
        ids=None if has_default_ids else _decode_labels(document.ids),
        weights=_decode_array("weights", document.weights, np.float64, (len(rows),)),
        attributes={decode_value(name): decode_value(cells) for name, cells in document.attributes},
    )
    labels = _decode_array("labels", document.labels, np.int64, (len(rows),))
    _require(labels.max() < len(centers), "labels has a cluster that has no center")
    _require(np.bincount(labels, data.weights, len(centers)).all(), "a center has no rows")
    distances = _decode_array("distances", document.distances, np.float64, (len(rows),))
    return Assignment(replace(data, metadata=centers.metadata), labels, distances)


def _decode_rows(
    key: str, stored: schema.StoredRows, tokens: Any, row_format: RowFormat
) -> RaggedArray:
    _require(stored.lengths, f"{key} cannot be empty")
    values = _decode_array(key, stored.values, np.float64 if tokens is None else np.int32)
    offsets = compute_offsets(np.array(stored.lengths))
    check_layout(values, offsets, None if tokens is None else len(tokens))
    return RaggedArray(values, offsets, tokens, row_format=row_format)


def _decode_source(stored: schema.StoredSource) -> SourceMetadata:
    fields = msgspec.structs.asdict(stored)
    fields["replay"] = stored.replay and msgspec.structs.asdict(stored.replay)
    source = SourceMetadata(**fields)
    options = [
        name for group in ("stated", "columns", "cells") for name in source.get_options(group)
    ]
    _require(all(map(_is_option, options)), "reading has an invalid option")
    return source


def _decode_scaling(stored: schema.StoredScaling) -> Scaling:
    if stored.means is None and stored.deviations is None:
        return Scaling()
    means = _decode_array("means", stored.means, np.float64)
    deviations = _decode_array("deviations", stored.deviations, np.float64, means.shape)
    return Scaling(tuple(means.tolist()), tuple(deviations.tolist()), stored.per_channel)


def _decode_tree(stored: list[Any] | None, data: Sequences) -> Array | None:
    if stored is None:
        return None
    merge_count = int(np.count_nonzero(deduplicate_rows(data).rows.weights)) - 1
    tree = _decode_array("tree", stored, np.float64).reshape(merge_count, 4)
    merges_each_node = np.array_equal(np.sort(tree[:, :2], axis=None), range(2 * merge_count))
    is_valid = merges_each_node and (not merge_count or is_valid_linkage(tree))
    _require(is_valid and (tree >= 0).all(), "tree must be a linkage matrix over the distinct rows")
    return tree


def _decode_vectors(stored: Any, centers: Sequences, pipeline: Pipeline) -> RaggedArray | None:
    embedded = pipeline.embed(centers).rows
    if embedded is centers:
        _require(stored is None, "center_vectors must be null unless the distance has features")
        return None
    shape = (len(centers), embedded.max_length)
    return to_point_rows(_decode_array("center_vectors", stored, np.float64, shape))


def _decode_array(
    key: str, stored: Any, dtype: type, shape: tuple[int, ...] | None = None
) -> Array:
    """Convert a list of JSON numbers. No string, float or null is accepted as an integer."""
    _require(stored is not None, f"{key} cannot be null")
    array = np.array(stored)
    if array.dtype == object and dtype is np.float64:  # integers of any size are valid floats
        _require(all(isinstance(v, int | float) for v in array.flat), f"{key} must hold numbers")
        array = array.astype(np.float64)
    is_numeric = array.dtype.kind in ("iuf" if dtype is np.float64 else "i") or not array.size
    _require(is_numeric and (np.abs(array) < MAX_MAGNITUDE).all(), f"{key} must be finite numbers")
    _require(shape in (None, array.shape), f"{key} must have shape {shape}; got {array.shape}")
    converted: Array = array.astype(dtype)
    _require((converted == array).all(), f"{key} is out of the range of {dtype.__name__}")
    return converted


def _decode_labels(stored: list[Any] | None) -> tuple[Any, ...] | None:
    labels = None if stored is None else tuple(decode_value(stored))
    hash(labels)  # a list or an array cannot be a token or an id
    return labels


def _is_option(name: Any) -> bool:
    return isinstance(name, str) and name.isidentifier()


def _require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)
