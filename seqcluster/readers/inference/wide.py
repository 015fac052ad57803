"""Layouts with one sequence in each row: a group of like columns, or a numbered family."""

from collections.abc import Iterator
from copy import replace
from itertools import chain, dropwhile

from seqcluster.readers import names
from seqcluster.readers.cells import MISSING_MARKERS, format_list
from seqcluster.readers.column import Column, get_names
from seqcluster.readers.inference import annotations, roles
from seqcluster.readers.layout import Layout
from seqcluster.readers.options import NUMERIC_KINDS, Options, to_list
from seqcluster.readers.table import Table
from seqcluster.readers.thresholds import LONG_FAMILY, MIN_PATTERN_ROWS, NEARLY_ALL

type Group = list[Column]


def generate_wide_layouts(table: Table, free: Group, options: Options) -> Iterator[Layout]:
    if options.channels is not None:
        yield _make_channel_layout(table, options).add_evidence({"stated": 1})
    elif options.columns is not None:
        allowed = set(free)
        items = [c for c in table.select_columns(options.columns) if c in allowed or c.is_level]
        if any(column.is_level for column in items):
            raise table.make_error("the index cannot be part of a sequence", "reset it first")
        if len(items) > 1 or options.split is None:
            is_open = table.columns[-1] in items and _is_open_range(table, options.columns)
            layout = Layout(tuple(items), options, is_open_ended=is_open and not options.split)
            yield layout.add_evidence({"stated": 1})
    elif options.split is None:
        families = _find_families(table, free)
        yield from _generate_channel_layouts(table, families, free, options)
        groups = [(family, _score_family(family, families, free)) for family in families]
        for group, evidence in groups + _score_like_columns(free, options):
            is_numeric = roles.are_mostly_numeric(group)
            group = _select_numeric(group) if is_numeric and options.kind != "tokens" else group
            evidence["not numbers"] = -2 * (options.kind in NUMERIC_KINDS and not is_numeric)
            for items, penalty in annotations.vary_annotations(group, options):
                is_open = table.columns[table.frame.shape[1] - 1] in items
                layout = Layout(tuple(items), options, is_open_ended=is_open)
                yield layout.add_evidence(evidence | {"a column in the wrong role": penalty})


def _is_open_range(table: Table, keys: object) -> bool:
    """A family, or a range with no end, continues in rows that are longer than the header."""
    if isinstance(keys, list | tuple):
        return _is_open_range(table, keys[-1])
    if isinstance(keys, str):
        return not table.find_column(keys) and (":" not in keys or keys.endswith(":"))
    return isinstance(keys, slice) and keys.stop is None


def _make_channel_layout(table: Table, options: Options) -> Layout:
    groups = [table.select_columns(key) for key in to_list(options.channels)]
    if len(set(map(len, groups))) != 1:
        sizes = format_list([str(len(group)) for group in groups]) or "none"
        raise table.make_error(f"each channel needs the same number of columns; got {sizes}")
    stems = tuple(names.get_stem(group[0].name) or group[0].name for group in groups)
    items = tuple(chain.from_iterable(zip(*groups, strict=True)))
    return Layout(items, options, channels=stems if len(stems) > 1 else ())


def _generate_channel_layouts(
    table: Table, families: list[Group], free: Group, options: Options
) -> Iterator[Layout]:
    """Families of one size and type may have been measured together. They score as one does."""
    shapes = [(len(family), roles.are_mostly_numeric(family)) for family in families]
    peers = [family for family, shape in zip(families, shapes, strict=True) if shape == shapes[0]]
    if len(peers) > 1:
        keys = [names.get_stem(family[0].name) for family in peers]
        if len(set(keys) - {""}) < len(keys):
            keys = [table.format_columns(family) for family in peers]
        layout = _make_channel_layout(table, replace(options, channels=keys))
        yield layout.add_evidence(_score_family(peers[0], families, free))


def _find_families(table: Table, free: Group) -> list[Group]:
    """Return the numbered families, and the columns under ordinals, weekdays or letters."""
    allowed = set(free)
    families = [[column for column in family if column in allowed] for family in table.families]
    unnumbered = [column for column in free if "#" not in names.get_template(column.name)]
    steps = [column for column in unnumbered if names.is_ordinal(column.name)]
    letters = [column for column in unnumbered if len(column.name) == 1]
    steps = letters if len(steps) < 2 and names.are_lettered(get_names(letters)) else steps
    if len(steps) > 1 and steps[0].type == "text" and not roles.are_mostly_numeric(steps):
        run = [column for column in free if steps[0].index <= column.index <= steps[-1].index]
        tokens = set(chain.from_iterable(column.vocabulary for column in run))
        others = [c for c in free if (c.vocabulary & tokens if c.name else c.index > 0)]
        families.append(sorted({*run, *others}, key=lambda column: column.index))
    elif len(steps) >= MIN_PATTERN_ROWS and names.are_times(get_names(steps)):
        # In another language, only some of the months are recognized, with gaps between them.
        families += [steps] * (steps[-1].index - steps[0].index < len(steps) / NEARLY_ALL)
    return sorted((family for family in families if len(family) > 1), key=len, reverse=True)


def _score_family(family: Group, families: list[Group], free: Group) -> dict[str, int]:
    """Families of similar size tie, and one that other columns of its type outnumber is weak."""
    is_numeric, is_long = roles.are_mostly_numeric(family), len(family) >= LONG_FAMILY
    peers = [other for other in families if len(family) / 2 <= len(other) <= 2 * len(family)]
    are_steps = any(names.are_steps(get_names(peer)) for peer in peers)
    rivals = set(free) - set(chain(*peers))
    rivals = {c for c in rivals if c.name and c.is_numeric and not names.is_count(c.name)}
    rival_count = sum(not annotations.is_annotation(column, set()) for column in rivals)
    is_outnumbered = is_numeric and rival_count > len(family) and not (are_steps and is_long)
    is_notable = not is_numeric or rival_count <= 2 * len(family)
    is_sequence = are_steps or is_long or (not is_numeric and roles.share_tokens(family))
    is_sequence &= not is_outnumbered and families[0] in peers
    return {
        "like columns": is_numeric or len(family) > 2 or is_sequence,
        "numbered names": is_sequence or (len(family) > 2 and is_notable),
        "steps, a long family or shared tokens": is_sequence,
    }


def _score_like_columns(free: Group, options: Options) -> list[tuple[Group, dict[str, int]]]:
    """Return all the numeric columns and all the text columns, each with their evidence."""
    free = list(dropwhile(lambda column: not column.name and not column.filled, free))
    if options.id_column is not False:
        shared = roles.find_shared_tokens([column for column in free if column.type == "text"])
        free = [c for c in free if not annotations.is_annotation(c, shared)] or free
    numeric, text = _select_numeric(free), _select_text(free)
    text = free if options.kind == "tokens" and options.id_column is False else text
    # A constant, such as the year of an extract, is not a variable.
    variables = [c for c in numeric if c.is_numeric and not roles.is_constant(c)]
    are_alike = [len(variables) > 1, roles.share_tokens(text)]
    sizes = [sum(len(column.filled) for column in group) for group in (numeric, text)]
    largest = numeric if (are_alike[0], sizes[0]) >= (are_alike[1], sizes[1]) else text
    return [
        (group, {"like columns": is_alike, "the largest group of columns": group is largest})
        for group, is_alike in zip((numeric, text), are_alike, strict=True)
    ]


def _select_numeric(columns: Group) -> Group:
    """Return the numeric columns, and the text ones that hold typos or tokens such as `9,10,K`."""
    numeric = [column for column in columns if column.is_numeric]

    def is_member(column: Column) -> bool:
        if column.type != "text":
            return column.type == "empty" or (column.is_numeric and not is_timestamp(column))
        if all(cell.startswith("#") for cell in column.vocabulary):  # #DIV/0!
            return True
        words = column.vocabulary - MISSING_MARKERS
        is_sparse = len(column.filled) <= max(len(column.sample) / 2, 1)
        is_shared = is_sparse or any(words & other.vocabulary for other in numeric)
        return roles.is_anonymous(column) and is_shared

    def is_timestamp(column: Column) -> bool:
        return column in (numeric[0], numeric[-1]) and roles.contains_dates(column)

    return list(filter(is_member, columns)) if numeric else []


def _select_text(columns: Group) -> Group:
    """Return the text columns, and the others that are among them or that share their tokens."""
    text = [column for column in columns if column.type == "text"]
    tokens = set(chain.from_iterable(column.vocabulary for column in text))

    def is_member(column: Column) -> bool:
        if column.type in ("text", "empty") or not tokens.isdisjoint(column.vocabulary):
            return True
        is_inside = text[0].index < column.index < text[-1].index and column.type != "date"
        return not column.name and (is_inside or not column.is_full)

    return list(filter(is_member, columns)) if text else []
