"""Which of the first rows are titles, which is the header, and where the data starts.

A header is a row that the rows below would not produce: words above numbers, an axis above
measurements, or words that never recur in a table whose words do.
"""

import re
from collections import Counter
from itertools import chain, compress
from statistics import median, median_low

import numpy as np

from seqcluster.common.errors import InputError, InputWarning, SuggestedOptions
from seqcluster.common.types import Array
from seqcluster.readers import names
from seqcluster.readers.cells import (
    MISSING_MARKERS,
    are_mostly_numbers,
    is_date,
    is_number,
    parse_numbers,
)
from seqcluster.readers.options import AmbiguityError, Options
from seqcluster.readers.thresholds import (
    LONG_FAMILY,
    MAX_PREAMBLE_ROWS,
    MIN_AXIS_SCORE,
    MIN_PATTERN_ROWS,
    NEARLY_ALL,
    SIGNIFICANCE,
)

type Row = list[str]

_UNIT = re.compile(r"\(.*\)|\[.*\]|-+")
_FAILED_NUMBER = re.compile(r"[-+]?inf|#(DIV/0|VALUE|REF|NUM)!", re.IGNORECASE)
_IS_DATA = SuggestedOptions({"header": False}, "if it is a sequence")


class HeaderFinder:
    """Tests of one row against the others. `rows` have no trailing empty cells."""

    def __init__(self, name: str, rows: list[Row], lines: list[int], options: Options) -> None:
        self.name, self.rows, self.lines, self.options = name, rows, lines, options
        self.warnings: list[InputWarning] = []
        self.counts = Counter(chain.from_iterable(rows))
        self.body = rows[min(len(rows) // 2, MAX_PREAMBLE_ROWS) :][:MAX_PREAMBLE_ROWS]
        self.width = int(median(map(len, self.body)))
        columns = [[row[i] for row in self.body if i < len(row)] for i in range(self.width)]
        self.numeric = [i for i, cells in enumerate(columns) if are_mostly_numbers(cells)]
        self.dated = [i for i, cells in enumerate(columns) if all(map(is_date, cells))]

    def find_header(self) -> tuple[int | None, int]:
        """Return the index of the header, if there is one, and that of the first row of data."""
        if self.options.header is False:
            return None, 0
        headers, start = self._scan_preamble()
        is_open = not headers and start < len(self.rows)
        if is_open and (self.options.header or self._has_only_new_words(start)):
            headers, start = [start], start + 1
        if start == len(self.rows):
            suggestion = _IS_DATA._replace(when=f"if line {self.lines[-1]} is a sequence")
            raise InputError(f"{self.name} has a header and no rows of data", suggestion)
        is_inferred = bool(headers) and self.options.header is None
        if is_inferred and self._may_be_second_header(self.rows[start], self.rows[headers[-1]]):
            skip = {"skip_rows": [*self.options.get_skipped_lines(), self.lines[start]]}
            problem = "this may be a second header or a sequence"
            raise AmbiguityError(problem, skip, {"header": True}, location=self._locate(start))
        # A row of group names above the header has fewer distinct names.
        name_counts = {index: len(set(self.rows[index]) - MISSING_MARKERS) for index in headers}
        return max(headers, key=name_counts.__getitem__, default=None), start

    def _locate(self, index: int) -> str:
        return f"{self.name}, line {self.lines[index]}"

    def _scan_preamble(self) -> tuple[list[int], int]:
        headers: list[int] = []
        start, stated_names = 0, self.options.get_column_names()
        for index, row in enumerate(self.rows[:MAX_PREAMBLE_ROWS]):
            is_complete = any(len(set(_get_filled(self.rows[i]))) >= self.width for i in headers)
            is_named = not stated_names.isdisjoint(row)
            if not headers and not is_named and self._is_title(index):
                start = index + 1
            elif (headers and self._is_units(row)) or (
                not is_complete and (is_named or self._is_header(index))
            ):
                headers.append(index)
                start = index + 1
            elif is_complete or (self._is_data(row) and not self._is_settings(index)):
                break
        return headers, start

    def _is_data(self, row: Row) -> bool:
        """Its tokens recur, or it holds numbers like the other rows."""
        if any(self._find_recurrences(row)) or len(set(_get_filled(row))) < len(_get_filled(row)):
            return True
        # "Rows,315" above a rectangular table describes the export, and is not a short series.
        is_key_value = self._is_narrow(row) and len(set(map(len, self.body))) == 1
        return not _get_words(row) or (bool(self._split_typed(row)[1]) and not is_key_value)

    def _is_title(self, index: int) -> bool:
        """A narrow row of new words, which is prose or has a blank line below."""
        row, spacings = _get_filled(self.rows[index]), np.diff(self.lines).tolist() or [1]
        if not self._is_narrow(row) or self._is_data(self.rows[index]):
            return False
        if self._has_column_names(self.rows[index]):  # "Breakfast sequences"
            return len(row) == 1 and " " in row[0] and spacings[index : index + 1] > [min(spacings)]
        is_separated = max(spacings[index:MAX_PREAMBLE_ROWS], default=0) > median(spacings)
        is_prose = row[0].count(" ") > 2 * max(cell.count(" ") for cell in chain(*self.body))
        return is_separated or (len(row) == 1 and (is_prose or len(self.numeric) > 1))

    def _is_header(self, index: int) -> bool:
        row, below = self.rows[index], self.rows[index + 1 :][:MAX_PREAMBLE_ROWS]
        words, numbers = self._split_typed(row)
        if self._has_words_above_numbers(index) or (row[0].casefold() == "id" and not numbers):
            return True
        if self._has_recurring_words(row):
            return False
        above_dates = _get_words([row[i] for i in self.dated if i < len(row)])
        if not all(map(is_date, above_dates)) or _is_axis(row, below, len(self.numeric) < 2):
            return True
        if numbers:  # `age,2020` is a header, and `1.5,oops` has a typo
            is_labeled = row[0][:1].isalpha() and all(map(str.isdecimal, numbers))
            return len(words) + is_labeled > len(numbers)
        # Ids may be words in the first rows, and numbers in the others.
        are_ids = self._is_data(row) and all(self._split_typed(other)[0] for other in below[:3])
        return (bool(words) and not are_ids) or self._has_column_names(row)

    def _is_settings(self, index: int) -> bool:
        """Numbers that do not fit the table, above a header that does."""
        row, below = self.rows[index], range(index + 1, min(MAX_PREAMBLE_ROWS, len(self.rows) - 1))
        is_misfit = len(row) != self.width or len(self.numeric) < self.width
        return is_misfit and not _get_words(row) and any(map(self._has_words_above_numbers, below))

    def _is_units(self, row: Row) -> bool:
        """Below a header, a row that cannot be data: words above numbers, years, or units."""
        if _are_years(row, self.body) or all(map(_UNIT.fullmatch, _get_filled(row))):
            return not any(self._find_recurrences(row))
        words, numbers = self._split_typed(row)
        return len(words) > 1 and not numbers and not self._has_recurring_words(row)

    def _has_only_new_words(self, index: int) -> bool:
        """Return True if a data row is unlikely to have only new words. Raise if it is unclear."""
        row, below, location = self.rows[index], self.rows[index + 1 :], self._locate(index)
        problem = "this may be a header or a sequence"
        ambiguity = AmbiguityError(problem, {"header": True}, {"header": False}, location=location)
        if below and row == list(map(str, range(max(len(row), MIN_PATTERN_ROWS)))):
            raise ambiguity  # pandas' default header, above numbers that count up too
        tokens = set(chain(*below))
        folded = set() if names.are_lettered(row) else set(map(str.casefold, tokens))
        recurs = [cell.casefold() in folded for cell in _get_filled(row)]
        if self._is_data(row) or self._has_token_pattern(row) or all(recurs):
            return False
        if any(recurs):
            raise ambiguity
        if all(len(other) == 1 for other in self.rows):  # compare the characters
            return not set(row[0]) <= set("".join(tokens))
        if not below or self._estimate_novelty(row) < SIGNIFICANCE:
            return True
        # A small table cannot be significant. It is enough that its rows share their tokens.
        is_closed = 2 * sum(self.counts[token] == 1 for token in tokens) <= len(tokens)
        is_closed &= all(any(self._find_recurrences(other)) for other in below)
        if (
            not is_closed
            or len(below) > MAX_PREAMBLE_ROWS
            or len(row) < median_low(map(len, below))
        ):
            raise ambiguity
        problem = "this is taken as the header, since none of its words occurs below"
        self.warnings.append(InputWarning(problem, _IS_DATA, location=location))
        return True

    def _may_be_second_header(self, row: Row, header: Row) -> bool:
        groups, members = set(header[1:]), set(row[1:])  # a pivot table has each pair once
        if 1 < len(groups) < len(groups) * len(members) == len(row) - 1:
            return len(set(zip(header, row, strict=False))) == len(row)
        if self._is_data(row) or len(_get_filled(row)) < max(self.width, 3):
            return False
        has_numbered_tokens = any(map(str.isdecimal, "".join(self._get_other_tokens(row))))
        is_family = self._has_family(row) and not has_numbered_tokens and len(self.rows) > 3
        return is_family or self._estimate_novelty(row) < SIGNIFICANCE**2

    def _is_narrow(self, row: Row) -> bool:
        return len(_get_filled(row)) < min(3, max(map(len, self.body)))

    def _find_recurrences(self, row: Row) -> list[bool]:
        """Return whether each word is in other rows. Concatenated files repeat their header."""
        copies, own_counts = self.rows.count(row), Counter(row)
        is_copied_header = 1 < copies <= len(self.rows) / 2 and (
            self._split_typed(row)[0] or names.is_id(row[0]) or self._has_family(row)
        )
        own_copies = copies if is_copied_header else 1
        words = (cell for cell in _get_filled(row) if not is_number(cell))
        return [self.counts[word] > own_counts[word] * own_copies for word in words]

    def _has_recurring_words(self, row: Row) -> bool:
        recurrences = self._find_recurrences(row)
        return 2 * sum(recurrences) > len(recurrences)

    def _estimate_novelty(self, row: Row) -> float:
        """Return the Good-Turing probability that a row of this length has only new tokens."""
        cells = [cell for other in self.rows if other is not row for cell in other if cell]
        singletons = sum(self.counts[cell] == 1 for cell in cells)
        return (max(singletons, 1) / max(len(cells), 1)) ** len(_get_filled(row))

    def _split_typed(self, row: Row) -> tuple[Row, Row]:
        """Return the words and the numbers that the row has in the numeric columns."""
        cells = [row[i] for i in self.numeric if i < len(row) and row[i] not in MISSING_MARKERS]
        words = {cell for cell in _get_words(cells) if not _FAILED_NUMBER.fullmatch(cell)}
        return [c for c in cells if c in words], [c for c in cells if c not in words]

    def _has_words_above_numbers(self, index: int) -> bool:
        """The words may recur in another column, as in a labeled matrix."""
        words, numbers = self._split_typed(self.rows[index])
        below = (row for row in self.body if row != self.rows[index])
        return len(words) > 1 and not numbers and not any(self._split_typed(r)[0] for r in below)

    def _has_column_names(self, row: Row) -> bool:
        """A numbered family, or new words of a type that columns have and these tokens do not."""
        if self._has_family(row) or any(self._find_recurrences(row)):
            return self._has_family(row)
        if len(set(row)) < len(row):
            return all(map(names.is_item, row[1:]))
        tokens = self._get_other_tokens(row)
        are_letters = names.are_lettered(row[:3]) or names.are_lettered(row[-3:])
        if are_letters and (len(row) > 1 or row[0] in "aAxX"):
            is_same_case = any(token.islower() == row[-1].islower() for token in tokens)
            return not is_same_case or any(len(token) > 1 for token in tokens)
        tests = (names.is_id, names.is_sequence, names.is_ordinal, names.is_item)
        return any(any(map(test, row[:3])) and not any(map(test, tokens)) for test in tests)

    def _get_other_tokens(self, row: Row) -> set[str]:
        """Return the words of other rows, without a first column that may hold ids."""
        cells = chain.from_iterable(other[1:] or other for other in self.body if other != row)
        return set(_get_words(list(set(cells))))

    def _has_family(self, row: Row) -> bool:
        words = {index: cell for index, cell in enumerate(row) if not is_number(cell)}
        are_distinct = (len({row[i] for i in f}) == len(f) for f in names.find_families(words))
        return any(are_distinct) and not self._has_token_pattern(row)

    def _has_token_pattern(self, row: Row) -> bool:
        """`page7,page2` is not a header if `page31` is a token in another row."""
        templates = set(map(names.get_template, self._get_other_tokens(row)))
        own = list(map(names.get_template, _get_words(row)))
        return 2 * sum("#" in template and template in templates for template in own) > len(own)


def _get_filled(row: Row) -> Row:
    return list(filter(None, row))


def _get_words(row: Row) -> Row:
    return [
        cell for cell in compress(row, np.isnan(parse_numbers(row))) if cell not in MISSING_MARKERS
    ]


def _get_numbers(row: Row) -> Array:
    numbers = parse_numbers(row)
    return numbers[np.isfinite(numbers)]


def _are_years(row: Row, below: list[Row]) -> bool:
    """Return True for increasing years, if most numbers below are not years."""
    years = _get_numbers(row).tolist()
    if len(years) < 2 or years != sorted(set(years)) or not set(years) <= set(names.YEARS):
        return False
    others = _get_numbers([cell for other in below if other != row for cell in other])
    # Consecutive years are rarely chance, so only numbers among them count against them.
    is_consecutive = years[-1] - years[0] == len(years) - 1
    low, high = (years[0], years[-1]) if is_consecutive else (years[0] / 2, 1.5 * years[-1])
    return bool(2 * np.sum((low <= others) & (others <= high)) < max(len(others), 1) / 2)


def _is_axis(row: Row, below: list[Row], has_tokens: bool) -> bool:
    """Return True if the row's numbers label the columns.

    Each number after the second scores 2 if they are evenly spaced, and 1 if they are only
    monotonic; at most 2 in all if other rows have the same trend. Counting from 0 or 1, integers
    above decimals, and a range outside the data's each score 2.
    """
    steps = _get_numbers(row)
    slopes = np.diff(steps).round(6)
    if len(steps) < 2 or not below or not ((slopes > 0).all() or (slopes < 0).all()):
        return False
    is_even = len(set(slopes)) == 1
    has_ids = names.is_id(row[0]) if row[0] else all(other[0] for other in below)
    if _are_years(row, below) or (has_ids and is_even):
        return True
    if has_tokens:
        return is_even and set(row[2:] or row[1:]).isdisjoint(chain(*below))
    others = list(map(_get_numbers, below))
    values = np.concatenate(others)
    if len(row) < max(map(len, below)) or not len(values):
        return False

    ratios = [np.diff(numbers) / slopes[0] for numbers in others]
    trends = [len(r) > 1 and (abs(r - 1).mean() < 0.5 if is_even else r.min() > 0) for r in ratios]
    is_typical = np.mean(trends) > 1 - NEARLY_ALL
    is_outside = not is_typical and (steps.min() > values.max() or steps.max() < values.min())
    is_other_type = np.mean(values % 1 != 0) > 0.5 and not re.search(r"\d[.,]\d", " ".join(row))
    is_counter = steps[0] in (0, 1) and set(slopes) == {1}
    score = min((len(steps) - 2) * (1 + is_even), 2 if is_typical else len(steps) * 2)
    score += 2 * sum(map(bool, (is_counter, is_other_type, is_outside)))
    is_distinct = is_even or is_other_type or (is_outside and len(steps) >= LONG_FAMILY)
    return bool(is_distinct) and score >= MIN_AXIS_SCORE
