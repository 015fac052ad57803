"""The separator of a text file, and the lines that are not part of its table."""

import re
from itertools import chain, dropwhile, takewhile
from operator import not_
from statistics import mean

from seqcluster.readers.cells import are_mostly_numbers, is_number
from seqcluster.readers.options import Options
from seqcluster.readers.thresholds import MAX_PREAMBLE_ROWS, NEARLY_ALL

WHITESPACE = " "
"""As a separator, any run of spaces and tabs."""

_SEPARATORS = "\t;,|"  # in order of preference: commas also occur inside numbers and names
_ALIASES = frozendict({"\\t": "\t", "tab": "\t", "space": WHITESPACE, "\\s+": WHITESPACE})
_SEP_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_RULER = re.compile(r"[\s|:+]*[-=]{3}[-=\s|:+]*|(```|~~~)\w*\s*")
_HASHTAG = re.compile(r"(^|[\s,;|])#[^\W\d]")


def detect_dialect(text: str, options: Options) -> tuple[str, set[int]]:
    """Return the separator, and the numbers of the comment lines above the table."""
    skipped = options.get_skipped_lines()
    numbered = enumerate(text.split("\n"), start=1)
    lines = {number: line for number, line in numbered if line.strip() and number not in skipped}
    declaration = _SEP_LINE.fullmatch(lines.get(1, ""))
    comments = {n for n, line in lines.items() if n < MAX_PREAMBLE_ROWS and _RULER.fullmatch(line)}
    comments |= {1} if declaration else set()
    comments |= _find_comments({n: line for n, line in lines.items() if n not in comments})
    table = [line for number, line in lines.items() if number not in comments]
    sep = options.sep or (declaration[1] if declaration else _detect_separator(table, options))
    sep = _ALIASES.get(sep, sep)
    if len(sep) != 1 or sep in '"\r\n' or options.sep == "":
        raise ValueError(f'sep must be one character, or " " for runs of spaces; got {sep!r}.')
    return sep, comments


def _find_comments(lines: dict[int, str]) -> set[int]:
    """Return the `#` lines at the top that are neither the header nor hashtags."""
    above = list(takewhile(lambda number: lines[number].startswith("#"), lines))
    below = list(lines.values())[len(above) :]
    if above and any(map(_HASHTAG.search, below)):
        above = list(takewhile(lambda number: lines[number].startswith(("# ", "## ")), above))
    if above and below:
        line, row = lines[above[-1]], below[0]
        has_same_cells = any(line.count(sep) == row.count(sep) > 0 for sep in _SEPARATORS)
        if has_same_cells and (", " not in line or ", " in row):  # in prose, a space follows
            above.pop()
    return set(above)


def _detect_separator(lines: list[str], options: Options) -> str:
    """Return the character that is on the most lines outside quotes, or else whitespace."""
    lines = [re.sub(r'"[^"]*"| (->|=>|→|>) ', "q", line) for line in lines]  # an arrow joins items
    counts = {sep: [line.count(sep) for line in lines] for sep in _SEPARATORS}
    best = max(counts, key=lambda sep: (sum(map(bool, counts[sep])), len(set(counts[sep])) == 1))
    best = best if any(counts[best]) else ","
    body = lines[len(lines) // 2 :][:MAX_PREAMBLE_ROWS]  # below any titles
    words = [line.split() for line in body]
    are_numbers = all(map(is_number, chain(*words)))
    if best == "\t":  # a varying number of tabs may only align numbers
        are_aligned = len({len(line.split()) for line in lines[1:]}) == 1
        has_spaces = are_numbers and any(re.search(r"\S +\S", line) for line in body)
        is_uneven = len(set(dropwhile(not_, counts[best]))) > 1 or not any(counts[best][1:])
        return (
            WHITESPACE
            if is_uneven and (has_spaces or (are_aligned and are_mostly_numbers(chain(*words))))
            else best
        )
    is_single_column = bool(lines) and lines[0].strip() in options.get_column_names()
    if is_single_column or (options.split is not None and len(set(map(len, words))) > 1):
        return best
    are_spaced = [len(line.split()) > 1 and best not in line for line in lines]
    is_absent = 2 * sum(are_spaced) > len(lines) and not any(counts[best][1:])
    is_absent = is_absent and set(lines[0].split(best)).isdisjoint(lines[1:])
    if any(are_spaced) and (not any(counts[best]) or is_absent or mean(are_spaced) > NEARLY_ALL):
        return WHITESPACE
    if are_numbers and any(len(row) > 1 for row in words):  # the commas are decimal marks
        return WHITESPACE
    # The decimal commas of `1,5;2,5` are on more lines than the semicolons if rows are short.
    cells = [cell for line in body for cell in line.split(";") if cell.strip()]
    return ";" if ";" in "".join(body) and all(map(is_number, cells)) else best
