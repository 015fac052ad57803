"""Writing a clustering as JSON."""

import json
from copy import replace
from typing import Any

import msgspec

from seqcluster.clustering.result import Assignment, Clustering
from seqcluster.clustering.serialization import schema
from seqcluster.clustering.serialization.values import encode_value
from seqcluster.common.atomic_write import write_text
from seqcluster.common.types import FilePath
from seqcluster.common.version import __version__
from seqcluster.data.metadata import SourceMetadata
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.registry import describe_distance


def save_clustering(
    result: Clustering, path: FilePath, include_attributes: bool, include_rows: bool
) -> None:
    """See `Clustering.save`."""
    if include_attributes and not include_rows:
        raise ValueError("include_attributes=True needs include_rows=True.")
    pipeline, template = result.pipeline, result.pipeline.template
    metadata, source = template.metadata, template.source
    distance = describe_distance(pipeline.distance)
    if "parameters" in distance:
        distance["parameters"] = {k: encode_value(v) for k, v in distance["parameters"].items()}
    document = schema.StoredClustering(
        format=schema.FORMAT,
        version=schema.VERSION,
        written_by=__version__,
        k=result.k,
        names=None if result.names is None else list(result.names),
        method=result.method,
        settings=result.settings,
        seed=result.seed,
        converged=bool(result.converged),
        distance=schema.StoredDistance(**distance),
        distance_reason=pipeline.distance_reason,
        prefitted=pipeline.is_prefitted,
        tokens=None if template.tokens is None else encode_value(list(template.tokens)),
        row_format=schema.StoredRowFormat(*template.row_format),  # type: ignore[arg-type]
        scaling=_convert_fields(metadata.scaling, schema.StoredScaling),
        source=_convert_fields(source and _remove_row_details(source), schema.StoredSource),
        times=encode_value(template.times, allow_text=True),
        states=encode_value(metadata.states and list(metadata.states)),
        state_labels=encode_value(list(metadata.state_labels), allow_text=True),
        channel_names=template.channel_names,
        id_names=encode_value(list(metadata.id_names), allow_text=True),
        survey_weights=metadata.survey_weights,
        centers=_encode_rows(result.centers),
        center_vectors=None if result.center_vectors is None else result.center_vectors.to_lists(),
        length_range=pipeline.length_range,
        rows=None,
        ids=encode_value(pipeline.matrix_ids and list(pipeline.matrix_ids), allow_text=True),
        weights=None,
        labels=None,
        distances=None,
        tree=None,
    )
    if include_rows and result.assignment is not None:
        document = replace(
            document,
            origin=result.origin and encode_value(list(result.origin)),
            source=_convert_fields(source and replace(source, path=None), schema.StoredSource),
            tree=None if result.tree is None else result.tree.tolist(),
            **_encode_assignment(result.assignment, include_attributes),
        )
    # One top-level key on each line. Unlike msgspec, `json` accepts lone surrogates, and
    # subclasses of str and float such as NumPy's.
    encode = json.JSONEncoder(allow_nan=False, default=_get_stored_fields).encode
    lines = (f'"{key}": {encode(value)}' for key, value in _get_stored_fields(document).items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n", inputs=[source.path] if source else [])


def _get_stored_fields(struct: msgspec.Struct) -> dict[str, Any]:
    fields = zip(struct.__struct_encode_fields__, msgspec.structs.astuple(struct), strict=True)
    return {key: value for key, value in fields if value is not msgspec.UNSET}


def _encode_assignment(assignment: Assignment, include_attributes: bool) -> dict[str, Any]:
    data, labels, distances = assignment
    columns = data.attribute_columns.items() if include_attributes else ()
    return {
        "rows": _encode_rows(data),
        "ids": encode_value(data.ids, allow_text=True),
        "weights": data.weights.tolist(),
        "attributes": [
            encode_value([name, list(cells)], allow_text=True) for name, cells in columns
        ],
        "labels": labels.tolist(),
        "distances": distances.tolist(),
    }


def _encode_rows(rows: RaggedArray) -> schema.StoredRows:
    return schema.StoredRows(rows.lengths.tolist(), rows.values.tolist())


def _remove_row_details(source: SourceMetadata) -> SourceMetadata:
    """Keep only what reads new rows. The file name and the notes can quote the training rows."""
    replay = source.replay and source.replay | {"stated": {}}
    if replay and replay["columns"].get("transpose"):  # the column names are the ids of the rows
        columns = {name: value for name, value in replay["columns"].items() if name != "columns"}
        replay |= {"names": [], "columns": columns}
    return SourceMetadata("", id_column=source.id_column, variables=source.variables, replay=replay)


def _convert_fields(record: Any, struct: type[msgspec.Struct]) -> Any:
    """Copy the fields that `struct` declares, so that no other field can reach the file."""
    return record and struct(**{name: getattr(record, name) for name in struct.__struct_fields__})
