"""The constants of header and layout inference. Every other test is exact, or a majority vote."""

SAMPLE_ROWS = 1_000
"""The number of rows from which a column's type and vocabulary are inferred."""

SAMPLE_CELLS = 50_000
"""A wider table has fewer sampled rows, down to `2 * MAX_PREAMBLE_ROWS`."""

MAX_PREAMBLE_ROWS = 30
"""The number of title and header rows above the data."""

MIN_AXIS_SCORE = 6
"""The score at which a row of monotonic numbers is a header; see `header._is_axis`."""

NEARLY_ALL = 0.9
"""The fraction of rows in which a pattern must hold, so that a few errors do not hide it."""

SIGNIFICANCE = 0.003
"""The probability below which a pattern is not attributed to chance."""

MIN_PATTERN_ROWS = 4
"""Fewer rows than this are evenly spaced or sorted by chance."""

MAX_CATEGORIES = 12
"""The number of distinct integers in a column of classes."""

MAX_CHANNELS = 3
"""`x1, x2, x3` are channels. A longer family of columns may be a sequence in each row."""

LONG_FAMILY = 8
"""A numbered family of this size is a sequence, rather than a few of many variables."""

MANY_COLUMNS = 24
"""This many numeric columns are steps or series, rather than different variables."""

MANY_CASES = 10
"""Fewer groups of rows may be the classes by which a table is sorted."""

MAX_SCALE_RATIO = 100
"""Columns whose standard deviations differ by more than this are in different units."""

MIN_AUTOCORRELATION = 0.5
"""The lag-1 autocorrelation above which numbers are taken to be in time order."""

MAX_YEAR_SPREAD = 5
"""In a column of dates, the range of the years is at most this multiple of that of the days."""

MIN_PLACEHOLDER_STEPS = 1_000
"""A longer spell that is also `MAX_SCALE_RATIO` times the table's span has no real end."""

MAX_KEY_COLUMNS = 6
"""The number of columns that are tried as the case, and as the time."""

MAX_CANDIDATES = 12
"""The number of layouts that are tried, besides the best of each form. An error lists half."""
