"""The candidate layouts of a table, as text."""

import textwrap
from collections.abc import Callable
from typing import Any

from seqcluster.common.errors import SuggestedOptions, format_python_options
from seqcluster.common.formatting import escape_control_characters, format_count
from seqcluster.reporting.text import LINE_WIDTH

_PREVIEW_ITEMS = 20


def format_inspection(
    inspection: Any, format_options: Callable[[SuggestedOptions], str] = format_python_options
) -> str:
    """Return each candidate with its options, its evidence and its first rows."""
    lines = [f"{inspection.name}: {format_count(len(inspection.candidates), 'candidate layout')}"]
    lines.append(inspection.problem or "Layout 1 is read by default.")
    for number, candidate in enumerate(inspection.candidates, start=1):
        choices = (
            format_options(SuggestedOptions(o)) for o in ({"layout": number}, candidate.options)
        )
        evidence = [f"{name} ({points:+})" for name, points in candidate.evidence.items()]
        lines += ["", f"{number}. {candidate.description}", f"   {', or '.join(choices)}"]
        lines += textwrap.wrap(
            "; ".join(evidence),
            LINE_WIDTH,
            initial_indent="   evidence: ",
            subsequent_indent="     ",
        )
        for row_id, row in zip(candidate.preview.ids, candidate.preview.to_lists(), strict=True):
            text = f"     {row_id}: {', '.join(map(str, row[:_PREVIEW_ITEMS]))}"
            is_cut = len(text) > LINE_WIDTH or len(row) > _PREVIEW_ITEMS
            lines.append(f"{text[: LINE_WIDTH - 4]} ..." if is_cut else text)
    return "\n".join(map(escape_control_characters, lines))
