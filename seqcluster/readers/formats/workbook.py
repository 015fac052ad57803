"""One sheet of an Excel workbook. Its cells are read as text, so that headers work as in CSV."""

import re
from dataclasses import replace
from typing import IO, Any
from zipfile import ZipFile

lazy import openpyxl
lazy import pandas as pd

from seqcluster.common.errors import InputError
from seqcluster.data.vocabulary import format_token
from seqcluster.readers.cells import format_list, quote_cell
from seqcluster.readers.formats.delimited import load_text
from seqcluster.readers.formats.frames import open_with_library
from seqcluster.readers.formats.source import Source
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table

# ECMA-376: a cell's <v> holds the cached result of its <f>. An empty string has the type "str".
_UNEVALUATED_CELL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_MERGED_RANGE = re.compile(rb'<mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


def load_sheet(source: Source, options: Options) -> Table:
    """Load the named sheet, or the visible one with the most cells: notes often come first."""
    with open_with_library(source, "openpyxl") as stream:
        # `read_excel` would turn errors such as #DIV/0! into missing values.
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        frames = {}
        for sheet in book.worksheets:
            if sheet.title == options.sheet or (
                not options.sheet and sheet.sheet_state == "visible"
            ):
                sheet.reset_dimensions()  # some programs store a wrong size
                frames[sheet.title] = pd.DataFrame(list(sheet.values), dtype=object)
        title = max(frames, key=lambda title: frames[title].count().sum(), default=None)
        xml = b"" if title is None else _read_sheet_xml(stream, book[title])
    if title is None:
        choices = f"choose from {format_list(list(map(quote_cell, book.sheetnames)))}"
        raise InputError(f"{source.name} has no sheet {quote_cell(options.sheet)}", choices)
    if cell := _UNEVALUATED_CELL.search(xml):
        location = f"{source.name}, line {int(cell[2])}, column {cell[1].decode()}"
        suggestion = "open the workbook in a spreadsheet program and save it"
        raise InputError("the formula has no stored value", suggestion, location=location)

    def format_cell(cell: Any) -> str:
        text = " ".join(format_token(cell).splitlines())  # so that a line is a row of the sheet
        return text.replace(".", options.decimal or ".") if isinstance(cell, float) else text

    frame = _fill_merged_cells(frames[title], xml).map(format_cell, na_action="ignore")
    content = frame.to_csv(header=False, index=False).encode()
    table = load_text(Source(source.name, None, content), replace(options, sep=","))
    if len(book.sheetnames) > 1:
        table.notes.insert(0, f"sheet {quote_cell(title)}, of {len(book.sheetnames)}")
    return table


def _read_sheet_xml(stream: IO[bytes], sheet: Any) -> bytes:
    """In its fast read-only mode, openpyxl shows neither merged ranges nor formulas."""
    with ZipFile(stream) as archive:
        return archive.read(sheet._worksheet_path)


def _fill_merged_cells(frame: Any, xml: bytes) -> Any:
    """A merged range stores its value in the first cell. A title above the table stays one cell."""
    table_start = (frame.count(axis=1) > 1).to_numpy().argmax() if len(frame) else 0
    for left, top, right, bottom in _MERGED_RANGE.findall(xml):
        row, column = int(top) - 1, _parse_column_letters(left)
        if table_start <= row < len(frame) and column < frame.shape[1]:
            columns = slice(column, _parse_column_letters(right) + 1)
            frame.iloc[row : int(bottom), columns] = frame.iat[row, column]
    return frame


def _parse_column_letters(letters: bytes) -> int:
    return sum(26**power * (code - 64) for power, code in enumerate(reversed(letters))) - 1
