"""Columns that describe a row, such as its id or its class, among those of its sequence."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from seqcluster.data.coercion import has_few_values
from seqcluster.readers import names
from seqcluster.readers.cells import MISSING_MARKERS
from seqcluster.readers.column import Column, get_names
from seqcluster.readers.inference import roles
from seqcluster.readers.options import Options
from seqcluster.readers.thresholds import (
    LONG_FAMILY,
    MANY_COLUMNS,
    MAX_CATEGORIES,
    MAX_CHANNELS,
    NEARLY_ALL,
    SIGNIFICANCE,
)

type Group = list[Column]


def is_annotation(column: Column, shared_tokens: set[str]) -> bool:
    """Return True if the column is named as an id, a class or a remark, and its cells agree."""
    if roles.is_saved_index(column):
        return True
    if column.is_numeric:
        is_class = names.is_label(column.name) and column.type == "integer"
        is_class = is_class and len(column.vocabulary) <= max(len(column.filled) / 2, 2)
        return is_class or roles.is_named_as_id(column)
    is_named = any(test(column.name) for test in (names.is_id, names.is_label, names.is_remark))
    return is_named and 2 * len(column.vocabulary & shared_tokens) <= len(column.vocabulary)


def vary_annotations(group: Group, options: Options) -> Iterator[tuple[Group, int]]:
    """Yield the group without and with its ids and classes. A clear error has a penalty."""
    clear: Group = []
    unclear: Group = []
    if options.id_column is not False and len(group) > 1 and not names.are_times(get_names(group)):
        find = _find_among_numbers if roles.are_mostly_numeric(group) else _find_among_tokens
        clear, unclear = find(group)
    items = [column for column in group if column not in clear + unclear]
    yield items, 0
    yield [column for column in group if column not in clear], 0
    yield group, -1
    if len(items) > 2 and not roles.is_anonymous(items[-1]):  # a target is usually last
        yield items[:-1], -1


def _find_among_numbers(group: Group) -> tuple[Group, Group]:
    """An id is the only counter. A class has a few integers, beside columns that have many."""
    first, *_ = group = [column for column in group if column.is_numeric]
    are_decimals = 2 * sum(column.type == "decimal" for column in group) >= len(group) - 1
    is_significant = are_decimals or len(first.cells) > MAX_CATEGORIES
    ids = list(filter(roles.is_counter, group if is_significant else [first]))
    ids = ids if len(ids) == 1 and not names.are_lettered([c.name for c in group[:2]]) else []
    classes = [c for c in group if roles.has_few_integers(c) and not roles.contains_years(c)]
    if are_decimals and not first.name and first.type == "integer":
        classes += [first] * has_few_values(first.numbers)  # the UCR archive has up to 60 classes
    if len(group) > LONG_FAMILY and not first.name and first.is_unique and first not in ids:
        classes += [first] * all((c.type == "integer") == (c is first) for c in group)  # or ids
    others = [c for c in group if c not in ids + classes and (c.type == "decimal" or _get_range(c))]
    if len(others) < 2:
        return ids, []
    edges = [c for c in classes if not others[0].index < c.index < others[-1].index]
    if len(set(classes)) > 2:  # mixed variables, of which a lone last one may be the target
        return ids, [c for c in group[-1:] if edges[-1:] == [c] and c.name and group[-2] in others]
    if are_decimals:
        return ids + list(filter(roles.is_anonymous, edges)), classes
    return ids, [c for c in edges if 2 * _get_range(c) < min(map(_get_range, others))]


def _get_range(column: Column) -> float:
    return float(np.fmax.reduce(column.numbers) - np.fmin.reduce(column.numbers))


def _find_among_tokens(group: Group) -> tuple[Group, Group]:
    """An id or a class has a vocabulary of its own, beside columns that share theirs."""
    shared = roles.find_shared_tokens(group)
    sharing = [column for column in group if not shared.isdisjoint(column.vocabulary)]
    suspects = [c for c in group if c not in sharing or (c.is_unique and c is group[0])]
    suspects = [c for c in suspects[:MANY_COLUMNS] if c.is_full and not names.is_ordinal(c.name)]
    foreign = [column for column in suspects if _is_foreign(column, sharing or group)]
    ids = [c for c in foreign if c.is_unique and (c is group[0] or not roles.is_anonymous(c))]
    classes = [column for column in foreign if column not in ids]
    named = [column for column in classes if not roles.is_anonymous(column)]
    if len(sharing) < max(MAX_CHANNELS, 2 * len(classes)):
        return ids, []
    are_steps = names.are_steps(get_names(group))  # the first step may have its own tokens
    return ids + named, [c for c in classes if len(c.vocabulary) > 1 and not are_steps]


def _is_foreign(column: Column, group: Group) -> bool:
    """Return True if the column has more new tokens than the others would give by chance."""
    counts = Counter(map(str, chain.from_iterable(c.filled for c in group if c is not column)))
    tokens = column.vocabulary - MISSING_MARKERS
    if len(tokens & counts.keys()) > (1 - NEARLY_ALL) * len(tokens) or len(column.filled) < 2:
        return False
    templates = set(map(names.get_template, tokens))
    if len(templates) == 1 < len(tokens) and templates.isdisjoint(map(names.get_template, counts)):
        return True  # p1, p2, p3
    novelty = (sum(count == 1 for count in counts.values()) + 1) / (counts.total() + 1)
    return 2 * novelty <= 1 and novelty ** len(column.filled) < SIGNIFICANCE
