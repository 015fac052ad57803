"""Cells as tokens: one code for all spellings of a token. The work is done once for each."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from seqcluster.common.errors import InputWarning, SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.compute.chunks import CHUNK_SIZE, run_chunks
from seqcluster.compute.parallel import run_tasks
from seqcluster.data.hashing import group_equal_rows
from seqcluster.data.vocabulary import MISSING_STATE, CombinedToken, format_token
from seqcluster.readers.building.items import Items
from seqcluster.readers.building.numbers import read_numbers
from seqcluster.readers.cells import MISSING_MARKERS, format_list, normalize_cell, quote_cell
from seqcluster.readers.column import MISSING, merge_equal_values
from seqcluster.readers.layout import Layout
from seqcluster.readers.table import Table

_PADDING = ("NA", "nan", "NaN", "<NA>", "N/A", "#N/A", "%")  # TraMineR pads with %


def read_matrix(table: Table, layout: Layout) -> tuple[Array, list[Any] | None]:
    """Return the item columns side by side: as numbers, or as codes with their spellings."""
    columns, are_tokens = layout.items, layout.options.kind == "tokens"
    code_of: dict[Any, int] = {}
    lookups = []
    if are_tokens:
        tasks, seconds = [(column,) for column in columns], 1e-8 * len(table) * len(columns)
        parts = run_tasks(lambda column: column.encoded.codes, tasks, seconds, send="never")
        for column in columns:
            values = (
                column.encoded.values
                if column.is_typed
                else map(format_token, column.encoded.values)
            )
            codes = [code_of.setdefault(value, len(code_of)) for value in values]
            lookups.append(np.array([*codes, MISSING], np.int32))
    else:
        parts = [read_numbers(table, column, layout.options) for column in columns]
    matrix = np.empty((len(table), len(columns)), np.int32 if are_tokens else np.float64)

    def copy_block(start: int, end: int) -> None:  # a block stays in the CPU cache
        for index, part in enumerate(parts):
            block = part[start:end]
            matrix[start:end, index] = lookups[index].take(block) if are_tokens else block

    run_chunks(copy_block, len(table), CHUNK_SIZE // 8)
    return matrix, list(code_of) if are_tokens else None


def normalize_tokens(items: Items, table: Table, layout: Layout) -> None:
    """Give one code to the spellings of each token, and `MISSING` to every missing value."""
    if items.tokens is None:
        return
    options = layout.options
    tokens = items.tokens if options.split == "" else _normalize_spellings(items.tokens)
    for code, token in enumerate(tokens):
        if isinstance(token, str) and "\n" in token and (table.sep or "\0") in token:
            problem = 'a quote (") joins several lines into one token'
            raise items.make_error(_find_first(items, code), problem, "remove it")
    # R writes NA for a missing value. On a time axis it keeps its position, so little is lost.
    markers = options.get_missing_markers(["NA"] if layout.has_time_axis else [])
    tokens = _recode_tokens(items, ["" if format_token(t) in markers else t for t in tokens])
    for marker in sorted(options.get_missing_markers(_PADDING).intersection(tokens)):
        if layout.form != "long" and not layout.channels and _is_padding(items, tokens, marker):
            tokens = _recode_tokens(items, ["" if token == marker else token for token in tokens])
            items.notes.append(f"{quote_cell(marker)} at the ends of rows is padding")
    if options.fold_case or (options.split != "" and options.states is None):
        tokens = _fold_similar_tokens(items, tokens, options.fold_case, table.name)
    if options.states is not None:
        tokens = _label_states(items, tokens, options.get_state_labels())
    if layout.channels:  # one token for each step, which is missing only if all its channels are
        offsets = np.arange(len(items.values) + 1) * layout.channel_count
        codes, first_indices = group_equal_rows(items.values.reshape(-1), offsets)
        parts, steps = [*tokens, MISSING_STATE], items.values[first_indices].tolist()
        items.values = codes.astype(np.int32)
        _recode_tokens(
            items, [CombinedToken(parts[c] for c in s) if max(s) != MISSING else "" for s in steps]
        )


def _recode_tokens(items: Items, tokens: list[Any]) -> list[Any]:
    """Respell each token. Equal ones are merged, and the empty string becomes `MISSING`."""
    items.values, items.tokens = encoded = merge_equal_values(items.values, tokens)
    return encoded.values


def _is_padding(items: Items, tokens: list[Any], marker: str) -> bool:
    """`NA` is padding if it is only at the ends of rows. Rarer markers must also form a run."""
    is_missing, is_marker = items.find_missing(), items.values == tokens.index(marker)
    before, after = map(items.compute_unpadded_lengths, (is_missing, is_missing | is_marker))
    return bool(
        (before - after).sum() == is_marker.sum() and (marker == "NA" or (before - after).max() > 1)
    )


def _fold_similar_tokens(items: Items, tokens: list[Any], merge: bool, location: str) -> list[Any]:
    codes_of = defaultdict(list)
    for code, token in enumerate(tokens):
        if isinstance(token, str):
            folded = unicodedata.normalize("NFKC", token).casefold()
            codes_of[folded.removesuffix(".") or folded].append(code)
    if not (groups := [group for group in codes_of.values() if len(group) > 1]):
        return tokens
    examples = format_list(
        [" / ".join(quote_cell(tokens[c]) for c in group) for group in groups], 5
    )
    items.notes.append(f"merged: {examples}" if merge else f"kept apart: {examples}")
    if not merge:
        problem = f"these tokens differ only in case, width or a final period: {examples}"
        suggestion = SuggestedOptions({"fold_case": True}, "to merge them")
        items.warnings.append(InputWarning(problem, suggestion, location=location))
        return tokens
    counts = np.bincount(items.values[items.values != MISSING], minlength=len(tokens))
    modes = {code: max(group, key=counts.__getitem__) for group in groups for code in group}
    return _recode_tokens(items, [tokens[modes.get(code, code)] for code in range(len(tokens))])


def _label_states(items: Items, tokens: list[Any], labels: dict[Any, Any]) -> list[Any]:
    """Replace each value by its label. A value may be stated as 3, and be "3" in the file."""
    label_of = {format_token(label): label for label in labels.values()}
    label_of |= {format_token(value): label for value, label in labels.items()}
    for code, token in enumerate(map(format_token, tokens)):
        if token not in label_of and (items.values == code).any():
            suggestion = SuggestedOptions({"na_values": token}, "if it is a missing value")
            problem = f"{quote_cell(token)} is not among the states"
            raise items.make_error(_find_first(items, code), problem, "add it to them", suggestion)
    return _recode_tokens(items, [label_of.get(format_token(token), "") for token in tokens])


def _find_first(items: Items, code: int) -> int:
    return int(np.argwhere(items.values == code)[0][0])


def _normalize_spellings(tokens: list[Any]) -> list[Any]:
    """pandas gives each column its own dtype, so one code may arrive as 3, 3.0 and "3"."""
    if not any(isinstance(token, str) and token for token in tokens):
        return [int(t) if type(t) is float and t.is_integer() else t for t in tokens]
    tokens = [
        normalize_cell(format_token(t)) if type(t) in (str, int, float, bool) else t for t in tokens
    ]
    if all(t in MISSING_MARKERS or re.fullmatch(r"-?\d+(\.0+)?", str(t)) for t in tokens):
        return [t if t in MISSING_MARKERS else str(t).partition(".")[0] for t in tokens]
    return tokens
