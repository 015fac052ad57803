"""The public readers."""

from typing import Any

from seqcluster.common.errors import InputError
from seqcluster.common.validation import validate_optional_integer
from seqcluster.data.metadata import SourceMetadata
from seqcluster.data.ragged import are_integers
from seqcluster.data.sequences import Sequences
from seqcluster.readers import replay
from seqcluster.readers.candidates import Inspection, Reader
from seqcluster.readers.formats import to_source
from seqcluster.readers.options import EVENT_OPTIONS, Options


def read_sequences(
    source: Any,
    *,
    kind: str | None = None,
    header: bool | None = None,
    columns: Any = None,
    id_column: Any = None,
    weight_column: Any = None,
    survey_weights: bool = False,
    channels: Any = None,
    transpose: bool | None = None,
    states: Any = None,
    sep: str | None = None,
    split: str | None = None,
    skip_rows: Any = None,
    missing: str | None = None,
    na_values: Any = None,
    fold_case: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    layout: int | None = None,
    **event_options: Any,
) -> Sequences:
    """Read the sequences in a file or a DataFrame.

    Omitted options are inferred from the table, and the result's repr says how. If several layouts
    have equal evidence, the error lists them; `inspect_table` also shows their first rows.

    Parameters
    ----------
    source : path, open text file or DataFrame
        A file may be delimited text, a workbook, Parquet, Stata, XES or FASTA, and be compressed.
    kind : {"tokens", "numbers", "points", "series", "auto"}, optional
        Points and series are numbers, and differ in what a missing value means. ``"auto"`` takes
        integers as amounts, even if they may be codes.
    header : bool, optional
        Whether there is a row of column names.
    columns : name, position, slice or a list of these, optional
        The columns of the sequence. A name may be that of a family (``"item"`` for item1,
        item2 ...) or a range (``"jan:dec"``). Positions count from 0.
    id_column : name, position or False, optional
        The column for ``.ids``; False says that there is none.
    weight_column : name or position, optional
        The column that says how many cases each sequence stands for.
    survey_weights : bool, default False
        Whether each sequence is one respondent, whatever its weight. Fractions always say so.
    channels : list, optional
        Families of columns that were recorded together, such as ``["x", "y"]``.
    transpose : bool, optional
        True if each column is a sequence, and False if each row is.
    states : list or mapping, optional
        The tokens in their order; or a mapping from each value to the label that replaces it.
    sep : str, optional
        The character between cells; ``" "`` is any run of spaces and tabs.
    split : str, optional
        The text between items that share a cell; ``""`` makes each character a token.
    skip_rows : int or list of int, optional
        How many lines to skip at the top; or which lines, counted from 1.
    missing : {"drop", "keep", "interpolate", "error"}, optional
        The policy for a missing value inside a sequence. By default a missing number is NaN. A
        missing token is kept as a state if the positions are times, and is otherwise dropped.
    na_values : value or list, optional
        Further missing-value markers, such as ``"*"`` or -99. ``[]`` leaves only the empty cell.
    fold_case : bool, default False
        Merge tokens that differ only in case, width or a final period.
    decimal : {".", ","}, optional
        The decimal mark. The other one may then group thousands.
    encoding : str, default "utf-8"
        The encoding of a text file.
    sheet : str, optional
        The name of a worksheet. By default, the visible one with most cells.
    layout : int, optional
        The number, from 1, of a candidate that `inspect_table` lists under the same options.
    **event_options
        The further options of `read_events`. Any of them selects a long table.

    Returns
    -------
    Sequences
        With the other columns as ``.attributes``, and the names of the steps as ``.times``.

    See Also
    --------
    read_events : For one event in each row, with spells, grids and periods.

    Examples
    --------
    >>> from io import StringIO
    >>> data = read_sequences(StringIO("id,sex,y1,y2,y3\\n7,f,school,,work\\n8,m,work,work,work"))
    >>> data.ids, data[0], data.times
    ([7, 8], ['school', '(missing)', 'work'], ['y1', 'y2', 'y3'])
    """
    arguments = dict(locals())
    if unknown := event_options.keys() - EVENT_OPTIONS:
        raise TypeError(f"read_sequences() got an unexpected keyword argument {min(unknown)!r}")
    return _read_source(arguments.pop("source"), arguments.pop("event_options") | arguments)


def read_events(
    source: Any,
    *,
    case: Any = None,
    event: Any = None,
    time: Any = None,
    end: Any = None,
    duration: Any = None,
    step: Any = None,
    period: Any = None,
    weight_column: Any = None,
    survey_weights: bool = False,
    lifecycle: str | None = None,
    kind: str | None = None,
    states: Any = None,
    day_first: bool | None = None,
    time_format: str | None = None,
    header: bool | None = None,
    sep: str | None = None,
    skip_rows: Any = None,
    missing: str | None = None,
    na_values: Any = None,
    fold_case: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    layout: int | None = None,
) -> Sequences:
    """Read a table with one event, time or spell in each row, as one sequence for each case.

    Cases come in order of first appearance. Their events are ordered by time, with ties in the
    order of the table. Omitted columns are inferred.

    Parameters
    ----------
    source : path, open text file or DataFrame
        As for `read_sequences`. The levels of a DataFrame's index count as columns.
    case : name, position or a list of these, optional
        The column that says which sequence a row belongs to. Several give tuples as ids.
    event : name, position or a list of these, optional
        The column of tokens or numbers. Several are channels; those of tokens make one token,
        such as ``"married+employed"``.
    time : name, position or a list of these, optional
        The column of dates, times or steps; or its parts, such as ``["year", "month"]``. If you
        name the case and the event but no time, events stay in the order of the table.
    end : name or position, optional
        The column with the last time of each spell, inclusive. `time` is then its first.
    duration : name or position, optional
        The column with the length of each spell: in steps if the times are dates, and otherwise
        in their unit. Without `time`, each spell begins where the one before ends.
    step : number, str or timedelta, optional
        The spacing of a regular grid, such as 1, ``"15min"``, ``"day"`` or ``"month"``. A step
        with no event is missing. Of several in one step, the last token or the mean is taken.
    period : number, str or timedelta, optional
        Cut each case into one sequence for each ``"day"``, ``"week"`` or other length of time, by
        the local clock. Numbers are put on a grid, so that a day of 23 or 25 hours has 24.
    weight_column : name or position, optional
        The column that says how many cases each case stands for.
    lifecycle : str, optional
        The value of ``lifecycle:transition`` for which an event counts, or ``"all"``. For an XES
        log it is ``"complete"`` by default.
    survey_weights, kind, states : optional
        As for `read_sequences`.
    day_first : bool, optional
        Whether 01/02/2024 is in February, if no other date settles it.
    time_format : str, optional
        A `strptime` format, for times in an unusual form.
    header, sep, skip_rows, missing, na_values, fold_case, decimal, encoding, sheet : optional
        As for `read_sequences`.
    layout : int, optional
        The number of one of the candidates that `inspect_table` lists.

    Returns
    -------
    Sequences
        Its ``.attributes`` are the columns that are constant within a case, with each case's
        ``start`` and ``duration``, or each period's ``date``.

    Examples
    --------
    >>> from io import StringIO
    >>> spells = StringIO("id,from,to,state\\nann,1,2,school\\nann,3,3,work\\nbo,1,3,work")
    >>> data = read_events(spells, case="id", event="state", time="from", end="to")
    >>> data.ids, data[0]
    (['ann', 'bo'], ['school', 'school', 'work'])
    """
    arguments = dict(locals())
    return _read_source(arguments.pop("source"), arguments | {"long": True})


def read_data(path: Any, **options: Any) -> list[list[Any]]:
    """Read a table as a plain list of lists.

    Integers are returned as ints even if they may be codes. Their meaning is decided later,
    by `create_dicts` or the distance.

    Parameters
    ----------
    path : path, open text file or DataFrame
        As for `read_sequences`.
    **options
        Those of `read_sequences`. In a table with counts, a row is repeated as often as its count.

    Returns
    -------
    list of list

    Examples
    --------
    >>> from io import StringIO
    >>> read_data(StringIO("item1,item2\\ncup,bowl\\nbowl,"))
    [['cup', 'bowl'], ['bowl']]
    """
    rows = read_sequences(path, **{**options, "kind": options.get("kind") or "auto"})
    if (rows.weights == 1).all():
        return rows.to_lists()
    if not are_integers(rows.weights):
        raise ValueError("a list of lists cannot hold fractional weights. Use read_sequences.")
    counts = rows.weights.astype(int).tolist()
    return [list(row) for row, n in zip(rows.to_lists(), counts, strict=True) for _ in range(n)]


def inspect_table(source: Any, **options: Any) -> Inspection:
    """List the ways in which a table can be read, from the most evidence down.

    Parameters
    ----------
    source : path, open text file or DataFrame
        As for `read_sequences`.
    **options
        Those of `read_sequences` or `read_events`. Every candidate agrees with them.

    Returns
    -------
    Inspection
        It prints each of its ``.candidates`` with its shape, first rows and options. A candidate
        has ``.description``, ``.options``, ``.evidence`` and ``.read()``.

    Examples
    --------
    >>> from io import StringIO
    >>> first, second = inspect_table(StringIO("3,17,250\\n9,4\\n31,8,77,5")).candidates[:2]
    >>> first.read()[1], second.read()[1]
    (['9', '4'], [9, 4])
    """
    reader = _create_reader(source, options)
    candidates, problem = reader.list_candidates(), None
    try:
        reader.find_best_reading()
    except InputError as error:
        if not candidates:
            raise
        problem = f"{error.location}: {error.problem}".removeprefix(": ")
    return Inspection(getattr(reader.source, "name", "DataFrame"), candidates, problem)


def read_like(source: Any, training: SourceMetadata | None, **stated: Any) -> Sequences:
    """Read with the `stated` options, and otherwise as the `training` table was read."""
    stated = {name: value for name, value in stated.items() if value is not None}
    if training is None or "layout" in stated:
        return _read_source(source, stated)
    cells, roles = replay.decode_options(training, stated)
    names = replay.get_stored_names(training)
    reader = Reader(to_source(source), Options(**roles | cells | stated), stated)
    try:
        table = reader.load_table(reader.options)
    except InputError:  # a few new rows may not show whether they have a header
        cells.setdefault("header", bool(names))
        table = reader.load_table(Options(**roles | cells | stated))
    roles = replay.select_applicable_roles(table, roles, names)
    reader.options = Options(**roles | cells | stated)
    return reader.read()


def _create_reader(source: Any, arguments: dict[str, Any]) -> Reader:
    options = Options(**arguments)
    return Reader(to_source(source), options, options.get_stated())


def _read_source(source: Any, arguments: dict[str, Any]) -> Sequences:
    number = validate_optional_integer("layout", arguments.pop("layout", None))
    reader = _create_reader(source, arguments)
    if number is None or not (candidates := reader.list_candidates()):
        return reader.read()
    if number > len(candidates):
        raise ValueError(f"layout must be from 1 to {len(candidates)}; got {number}.")
    return candidates[number - 1].read()
