"""Building: the `Sequences` that a table holds under one layout, with a note of each decision."""

import numpy as np

from seqcluster.common.errors import InputWarning
from seqcluster.compute.chunks import CHUNK_SIZE, apply_to_chunks
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.hashing import factorize_array
from seqcluster.data.metadata import SourceMetadata
from seqcluster.data.ragged import RaggedArray, RowFormat, are_integers
from seqcluster.data.sequences import Sequences
from seqcluster.readers import names
from seqcluster.readers.building.items import Items
from seqcluster.readers.building.long import build_long
from seqcluster.readers.building.wide import build_transposed, build_wide
from seqcluster.readers.cells import UNIT_SYMBOL, format_list, quote_cell
from seqcluster.readers.layout import Layout
from seqcluster.readers.table import Table

_BUILDERS = frozendict(wide=build_wide, long=build_long, transposed=build_transposed)


def build_sequences(table: Table, layout: Layout) -> tuple[Sequences, list[InputWarning]]:
    """The warnings are returned, to be issued only if this layout is the one that is read."""
    options = layout.options
    if options.kind == "tokens":
        options.reject("to tokens", *([] if layout.weights else ["decimal"]), location=table.name)
    elif layout.items[0].type != "list":
        options.reject("to numbers", "fold_case", "states", location=table.name)
    with open_execution_context("reading", progress=False):
        items = _BUILDERS[layout.form](table, layout)
        if not len(items.values):
            raise table.make_error("the columns of the sequences are empty", "name other columns")
        array = _to_ragged_array(items)
    weights, ids, attributes = items.fields
    rows = Sequences(array, ids=ids, weights=weights, attributes=attributes or None)

    keys = (layout.ids,) if layout.ids else layout.case
    id_names = tuple(column.name or None for column in keys)
    if options.period is not None:
        id_names += ("date",)
    elif table.is_typed and layout.form == "wide" and not layout.ids:
        id_names = tuple(table.frame.index.names)
    unused = [c.label for c in layout.get_unused_columns(table) if c.filled and not c.is_level]
    source = SourceMetadata(
        table.name,
        table.path,
        id_column=str(id_names[0]) if len(id_names) == 1 and id_names[0] is not None else None,
        notes=tuple(_write_notes(table, layout, items)),
        unused_columns=tuple(unused),
        first_missing=items.first_missing,
    )
    # The numbers of a long table are all one variable, unlike the columns of points.
    is_series = layout.form == "long" and items.tokens is None
    labels = options.get_state_labels()
    rows = rows.replace_metadata(
        source=source,
        times=tuple(items.times) if items.times and len(items.times) >= rows.max_length else None,
        states=tuple(dict.fromkeys(labels.values())) or None,
        state_labels=tuple(labels.items()),
        channel_names=layout.channels
        or ((layout.items[0].label,) if is_series else items.channel_names),
        id_names=id_names,
        survey_weights=options.survey_weights,
    )
    return rows, table.warnings + items.warnings


def _to_ragged_array(items: Items) -> RaggedArray:
    if items.tokens is None:
        is_integer = are_integers(items.values[:1]) and are_integers(items.values)
        values = np.add(items.values, 0.0, out=items.values)  # -0.0 + 0.0 is 0.0
        return RaggedArray(values, items.offsets, row_format=RowFormat(is_integer=is_integer))
    # Codes are in order of appearance. Usually every token is among the first items.
    order = items.values[factorize_array(items.values[:CHUNK_SIZE])[1]]
    if len(order) < len(items.tokens):
        order = items.values[factorize_array(items.values)[1]]
    new_codes, codes = (
        np.empty(len(items.tokens), np.int32),
        items.values.astype(np.int32, copy=False),
    )
    new_codes[order] = np.arange(len(order))
    apply_to_chunks(lambda chunk: np.copyto(chunk, new_codes.take(chunk)), codes)
    return RaggedArray(codes, items.offsets, tuple(items.tokens[code] for code in order.tolist()))


def _write_notes(table: Table, layout: Layout, items: Items) -> list[str]:
    notes = [f"read from {table.name} as {'numbers' if items.tokens is None else 'tokens'}"]
    notes += table.notes
    indices = [column.index for column in layout.items]
    is_reordered = layout.form == "wide" and not layout.channels and indices != sorted(indices)
    roles = {
        "ids from": (layout.ids,),
        "cases from": layout.case,
        "events from": layout.items if layout.form == "long" else (),
        "one sequence in each of": layout.items if layout.form == "transposed" else (),
        "ordered by": layout.time,
        "spells ending at": (layout.end,),
        "spells lasting": (layout.duration,),
        "weights from": (layout.weights,),
        "in the order of": layout.items if is_reordered else (),
        f"split at {quote_cell(layout.options.split)} in": layout.items
        if layout.options.split
        else (),
    }
    for role, columns in roles.items():
        if keys := [quote_cell(column.name or column.index) for column in columns if column]:
            notes.append(
                f"{role} {columns[0] if len(keys) == 1 else f'columns {format_list(keys)}'}"
            )
    unused = [column for column in layout.get_unused_columns(table) if not column.is_level]
    attributes = items.fields.attributes or {}
    groups = {
        "left out: {}; read as attributes": [c for c in unused if c.label in attributes],
        "left out: {}": [c for c in unused if c.label not in attributes and c.filled],
        "left out as empty: {}": [c for c in unused if c.name and not c.filled],
    }
    for template, group in groups.items():
        if group:
            notes.append(template.format(format_list([quote_cell(c.label) for c in group])))
    cells = (cell for column in layout.items if not column.is_parsed for cell in column.vocabulary)
    if items.tokens is None and any(map(UNIT_SYMBOL.search, cells)):
        notes.append("currency and percent signs removed")
    counts = [c for c in unused if c.is_numeric and names.is_count(c.name) and not layout.weights]
    notes += [f"the rows are not weighted by {column}" for column in counts]
    return [*notes, *layout.notes, *items.notes]
