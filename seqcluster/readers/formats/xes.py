"""XES (IEEE 1849), the XML format of process mining, as a table with one event in each row.

The columns are named by the attribute keys, and those of a trace start with `case:`.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any, NoReturn
from xml.parsers import expat

lazy import pandas as pd

from seqcluster.common.errors import InputError
from seqcluster.common.formatting import format_count
from seqcluster.readers.cells import format_list, quote_cell
from seqcluster.readers.formats.source import Source
from seqcluster.readers.names import XES_CASE, XES_EVENT
from seqcluster.readers.options import Options
from seqcluster.readers.table import Table

_MAX_DEPTH = 50  # real logs nest five or six deep
_NUMERIC_TYPES = frozendict(int=int, float=float)


def load_xes(source: Source, options: Options) -> Table:
    log = _LogHandler(source.name)
    with source.open_binary() as stream:
        try:
            log.parser.ParseFile(stream)
        except (expat.ExpatError, LookupError) as error:
            raise InputError(f"{source.name} is not valid XML ({error})", "save it again") from None
    if not log.lines:
        raise InputError(f"{source.name} is empty: it has no events")

    traces, notes = pd.DataFrame(log.traces, dtype=object), []
    ids = traces.get(XES_CASE)
    if ids is None or ids.isna().any() or not ids.is_unique:
        traces = traces.rename(columns={XES_CASE: "case:name"})
        traces[XES_CASE] = range(len(traces))
        notes.append("the traces are numbered, since their names are not unique")
    if count := len(traces) - len(set(log.trace_indices)):
        notes.append(f"{format_count(count, 'trace')} without events left out")
    if log.orphan_count:
        notes.append(f"{format_count(log.orphan_count, 'event')} outside any trace left out")
    # A global declares that every event has the key. Its value is only a default for editors.
    for key in log.global_keys:
        if count := len(log.lines) - len(log.events.get(key, ())):
            notes.append(
                f"the global {quote_cell(key)} is missing in {format_count(count, 'event')}"
            )
    if classifiers := [str(keys.split()) for keys in log.classifiers if keys != XES_EVENT]:
        notes.append(f"classifiers that the event option can select: {format_list(classifiers, 3)}")

    events = {key: pd.Series(cells, dtype=object) for key, cells in log.events.items()}
    frame = traces.iloc[log.trace_indices].reset_index(drop=True).assign(**events).infer_objects()
    frame = frame.astype(dict.fromkeys(log.string_keys & events.keys(), "category"))
    return Table(source.name, frame, list(frame), get_line=log.lines.__getitem__, notes=notes)


class _LogHandler:
    """Collects the attributes of traces and events from the parser's callbacks."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.traces: list[dict[str, Any]] = []
        self.events: dict[str, dict[int, Any]] = defaultdict(dict)  # by key, then by event index
        self.trace_indices: list[int] = []
        self.lines: list[int] = []
        self.string_keys: set[str] = set()  # their values are labels, even if they are numerals
        self.global_keys: list[str] = []
        self.classifiers: list[str] = []
        self.orphan_count = 0
        self._stack: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start_element
        self.parser.EndElementHandler = lambda tag: self._stack.pop()
        self.parser.EntityDeclHandler = lambda *_: self._reject_log("it defines an entity")

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        tag, key, value = tag.rpartition(":")[2], attributes.get("key"), attributes.get("value", "")
        with suppress(ValueError):
            value = _NUMERIC_TYPES.get(tag, str)(value)
        match *self._stack[1:], tag:
            case "trace", "event", _ if key:
                self.events[key][len(self.lines) - 1] = value
                if tag == "string" and "time" not in key.casefold():
                    self.string_keys.add(key)
            case "trace", "event":
                self.trace_indices.append(len(self.traces) - 1)
                self.lines.append(self.parser.CurrentLineNumber)
            case "trace", _ if key:
                self.traces[-1][f"case:{key}"] = value
            case ("trace",):
                self.traces.append({})
            case ("event",):
                self.orphan_count += 1
            case ("classifier",):
                self.classifiers.append(attributes.get("keys", ""))
            case ("global",):
                tag = f"global {attributes.get('scope', 'event')}"
            case "global event", _ if key:
                self.global_keys.append(key)
            case _ if len(self._stack) > _MAX_DEPTH:
                self._reject_log(f"its elements nest more than {_MAX_DEPTH} deep")
        self._stack.append(tag)

    def _reject_log(self, reason: str) -> NoReturn:
        location = f"{self.name}, line {self.parser.CurrentLineNumber}"
        raise InputError(
            f"this is not an event log: {reason}", "export it again", location=location
        )
