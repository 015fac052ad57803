"""The content of each evaluation result, which `text` and `html` both render."""

from collections.abc import Hashable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from seqcluster.common.formatting import escape_control_characters, format_count, format_number
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.evaluation.compare.comparison import Comparison
from seqcluster.evaluation.counter import ClusterCounts
from seqcluster.evaluation.elbow import Elbow
from seqcluster.evaluation.stability import RECOVERY_THRESHOLD
from seqcluster.reporting.descriptions import describe_unused_columns, list_notes
from seqcluster.reporting.tables import FormattedFrame

_MIN_CERTAINTY = 0.75  # of a row that is counted as certain
_MIN_AGREEMENT = 0.7  # the adjusted Rand index of two clusterings that are counted as similar
_COMPARISON_LEGEND = (
    "Stability is how well the clusters come back in bootstrap samples. Length and level, where "
    "the rows differ in them, are the shares of their variance that lie between the clusters. The "
    "numbered columns give the agreement with each distance, as the adjusted Rand index. A row's "
    "certainty is the share of the distances under which it stays with its cluster."
)


class View(NamedTuple):
    """A headline, a table, and notes, of which the empty ones are skipped."""

    headline: str
    frame: FormattedFrame
    notes: list[str]
    selected: Hashable = None  # the index value of the highlighted row
    marker: str = ""  # the text beside that row
    bars: Sequence[float] = ()  # a fraction for each row
    title: str = ""  # in HTML it precedes the headline, which is then not emphasized


@singledispatch
def build_view(result: Any) -> View:
    """Return the view of a `Choice`, `ClusterCounts`, `Elbow` or `Comparison`."""
    raise TypeError(f"no view is registered for {type(result).__name__}.")


@build_view.register
def _build_choice_view(choice: Choice) -> View:
    view = build_score_view(choice)
    return view._replace(notes=view.notes + list_notes(choice.best), title=f"k = {choice.k}")


def build_score_view(choice: Choice) -> View:
    # `choice.table` would compute every other measure too.
    scores = pd.DataFrame(choice.summary).set_index("k")
    frame = _format_frame(scores, explained="z.1%", silhouette="z.3f")
    size = choice.sample_size
    notes = [f"The scores are from a sample of {size:,} distinct rows."] if size else []
    return View(choice.reason, frame, notes, choice.k, "chosen")


@build_view.register
def _build_counts_view(counts: ClusterCounts) -> View:
    max_k = len(counts.counts)
    runs = pd.DataFrame({"runs": counts.counts}, pd.RangeIndex(1, max_k + 1, name="clusters"))
    note = f"Each run began with {max_k}."
    note += " Most kept them all, so try a larger k." if counts.k == max_k > 1 else ""
    notes = [note, describe_unused_columns(counts.source)]
    bars = [count / counts.runs for count in counts.counts]
    return View(format_counts_headline(counts), _format_frame(runs), notes, counts.k, bars=bars)


def format_counts_headline(counts: ClusterCounts) -> str:
    runs = format_count(counts.runs, "run")
    return f"{format_count(counts.k, 'cluster')} in {max(counts.counts)} of {runs}"


@build_view.register
def _build_elbow_view(elbow: Elbow) -> View:
    columns = {"cost": elbow.costs, "explained": elbow.explained}
    curve = pd.DataFrame(columns, pd.Index(elbow.ks, name="k"))
    frame = _format_frame(curve, cost=",.6g", explained="z.1%")
    notes = [describe_unused_columns(elbow.source)]
    return View(format_elbow_headline(elbow), frame, notes, elbow.k, "elbow", elbow.explained)


def format_elbow_headline(elbow: Elbow) -> str:
    result = "no elbow" if elbow.k is None else f"elbow at k={elbow.k}"
    return f"{result}, for k from {elbow.ks[0]} to {elbow.ks[-1]}"


@build_view.register
def _build_comparison_view(comparison: Comparison) -> View:
    names = list(comparison.clusterings)
    numbers = [str(number) for number in range(1, len(names) + 1)]
    agreement = comparison.agreement.set_axis(numbers, axis="columns")
    scores = comparison.table.drop(columns="agreement").join(agreement)
    scores = scores.dropna(axis="columns", how="all")
    frame = _format_frame(scores, **dict.fromkeys(scores.columns.drop("k"), "z.2f"))
    labels = [f"{i} {escape_control_characters(name)}" for i, name in enumerate(names, 1)]
    frame.index = pd.Index(labels, name="distance")
    index = names.index(comparison.suggested)
    notes = [describe_unused_columns(comparison.data.source), _COMPARISON_LEGEND]
    return View(_format_suggestion(comparison, index), frame, notes, labels[index])


def _format_suggestion(comparison: Comparison, index: int) -> str:
    ks, stability = comparison.scores["k"], comparison.scores["stability"][index]
    text = "None of these distances finds clusters in the rows."
    if ks[index] > 1:
        status = "stable" if stability >= RECOVERY_THRESHOLD else "not stable"
        text = (
            f'Use "{escape_control_characters(comparison.suggested)}": it finds {ks[index]} '
            f"clusters, which are {status} ({stability:.2f})."
        )
        if other_count := int(np.count_nonzero(ks > 1)) - 1:
            similar_count = np.count_nonzero(comparison.rand_indices[index] >= _MIN_AGREEMENT) - 1
            is_certain = comparison.certainties >= _MIN_CERTAINTY
            text += (
                f" Of {format_count(other_count, 'other distance')} with clusters, {similar_count} "
                f"gave much the same, and {np.average(is_certain, 0, comparison.data.weights):.0%} "
                f"of the rows have a certainty of {_MIN_CERTAINTY} or more."
            )
    if comparison.sample_size:
        text += f" The clusters were found in a random sample of {comparison.sample_size:,} rows."
    return text


def _format_frame(numbers: pd.DataFrame, **format_specs: str) -> FormattedFrame:
    """Format the named columns with their format specs, and the others with `format_number`."""
    frame = numbers.map(format_number)
    for name, spec in format_specs.items():
        frame[name] = ["-" if np.isnan(value) else format(value, spec) for value in numbers[name]]
    return frame
