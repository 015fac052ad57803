"""Inference: the layouts that a table may have, each with its evidence.

Each module generates the layouts of one form. A piece of evidence is one point for or against a
layout, and the points of all forms are on one scale: a rectangular block of like columns has 2.
"""

from copy import replace

from seqcluster.readers.inference.joined import generate_joined_layouts
from seqcluster.readers.inference.kinds import resolve_kind
from seqcluster.readers.inference.long import generate_long_layouts
from seqcluster.readers.inference.roles import find_id_column
from seqcluster.readers.inference.transposed import generate_transposed_layouts
from seqcluster.readers.inference.wide import generate_wide_layouts
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import MAX_CANDIDATES


def enumerate_layouts(table: Table, options: Options, best_only: bool) -> list[Layout]:
    """Return the layouts that agree with `options`, from the highest score down."""
    if table.format == "FASTA" and options.split is None:
        na_values = ["-", ".", "*"] if options.na_values is None else options.na_values
        columns = options.columns or "sequence"
        options = replace(options, columns=columns, split="", id_column="id", na_values=na_values)
    weights = None if options.weight_column is None else table.get_column(options.weight_column)
    has_ids = options.id_column is not None and options.id_column is not False
    ids = table.get_column(options.id_column) if has_ids else None
    free = [column for column in table.columns if column not in (ids, weights)]
    cells = [column for column in free if not column.is_level]

    layouts: list[Layout] = []
    is_wide = options.get_stated("columns", "channels", "split") or options.transpose is False
    if options.is_long or not (is_wide or options.transpose or options.id_column is False):
        layouts += generate_long_layouts(table, free, options, ids)
    if options.transpose or not (is_wide or options.is_long or options.get_stated("id_column")):
        layouts += generate_transposed_layouts(table, free, options, ids)
    if not options.transpose and not options.is_long:
        layouts += generate_joined_layouts(table, cells, options)
        layouts += generate_wide_layouts(table, cells, options)
    if best_only and any(layout.form == "long" and not layout.items for layout in layouts):
        raise table.make_error("only the time changes within a case", "check the events")
    if not (layouts := [layout for layout in layouts if layout.items]):
        raise table.make_error("no column is left for the sequences", "name their columns")

    layouts.sort(key=lambda layout: -layout.score)
    by_roles: dict[str, Layout] = {}
    for layout in layouts:
        if layout.score == layouts[0].score or not best_only:
            by_roles.setdefault(repr(layout.to_options(table)), layout)
    selected = list(by_roles.values())
    # The best layout of each form is listed, however many another form has.
    best_of_forms = {layout.form: layout for layout in reversed(selected)}.values()
    selected[MAX_CANDIDATES:] = [x for x in best_of_forms if x not in selected[:MAX_CANDIDATES]]

    resolved = []
    for layout in selected:
        layout = replace(layout, weights=weights or layout.weights)
        if layout.form == "wide" and options.id_column is not False:
            layout = replace(layout, ids=ids or find_id_column(layout.get_unused_columns(table)))
        resolved += resolve_kind(table, layout, best_only)
    return sorted(resolved, key=lambda layout: -layout.score)
