"""The report's prose: the opening paragraph and the methods paragraph."""

from collections.abc import Sequence
from typing import NamedTuple

from seqcluster.clustering.registry import METHODS
from seqcluster.clustering.result import Clustering
from seqcluster.common.formatting import format_count, format_times
from seqcluster.common.version import __version__
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.evaluation.silhouette import SILHOUETTE_REFERENCES
from seqcluster.evaluation.stability import RECOVERY_THRESHOLD, STABILITY_REFERENCES
from seqcluster.reporting.descriptions import describe_weights
from seqcluster.reporting.summary.clusters import Summary

BOOTSTRAP_RUNS = 20
_DISSOLUTION_THRESHOLD = 0.5  # Hennig's, for the mean Jaccard similarity
_MAX_NAMED_CLUSTERS = 5  # that the opening paragraph lists as stable or unstable


class ValidationScores(NamedTuple):
    """The defaults stand for scores that cannot be computed for this result."""

    mean_silhouette: float | None = None
    sample_size: int | None = None  # of the silhouette, unless it covers all rows
    jaccard: Sequence[float] = ()  # each cluster's mean over the bootstrap samples


def describe_stability(jaccard: float) -> str:
    if jaccard >= RECOVERY_THRESHOLD:
        return "stable under resampling"
    if jaccard > _DISSOLUTION_THRESHOLD:
        return "only partly stable"
    return "dissolves under resampling"


def format_overview(clustering: Clustering, choice: Choice | None, scores: ValidationScores) -> str:
    """State the result and its reliability, for a reader who does not know clustering."""
    rows, k = format_count(len(clustering.data), "sequence"), len(clustering.centers)
    if k == 1:
        return f"No clusters were found among the {rows}." if choice else f"One cluster: {rows}."
    text = f"The {rows} were divided into {k} clusters."
    if choice and choice.evidence == "separate":
        text = f"The {rows} fall into {k} clusters, with gaps between them."
    elif choice and choice.evidence == "overlapping":
        text = (
            f"The {rows} can be divided into {k} clusters. Some shade into each other, so "
            "take them as a useful summary and not as natural kinds."
        )
    if not scores.jaccard:
        return text
    titles = clustering.titles[:k]
    stable = [titles[c] for c, score in enumerate(scores.jaccard) if score >= RECOVERY_THRESHOLD]
    unstable = [title for title in titles if title not in stable]
    if not unstable:
        outcome = "every cluster comes back"
    elif not stable:
        outcome = "no cluster comes back whole, so the borders between them are uncertain"
    elif min(len(stable), len(unstable)) > _MAX_NAMED_CLUSTERS:
        outcome = f"{len(stable)} of the clusters come back reliably"
    elif len(stable) < len(unstable):
        outcome = f"the borders shift, except those of {', '.join(stable)}"
    else:
        outcome = f"the clusters come back reliably, except for {', '.join(unstable)}"
    return f"{text} When the analysis is repeated on resampled rows, {outcome}."


def format_methods(
    summary: Summary, choice: Choice | None, scores: ValidationScores
) -> tuple[str, list[str]]:
    """Return the methods paragraph, and the references that it cites by number."""
    numbers: dict[str, int] = {}

    def cite_references(references: Sequence[str]) -> str:
        cited = [numbers.setdefault(reference, len(numbers) + 1) for reference in references]
        return f" {cited}" if cited else ""

    clustering, distance = summary.clustering, summary.clustering.distance
    sentences = [f"We analyzed {_describe_data(summary)} with seqcluster {__version__}."]
    if summary.kind != "distances":
        citation = cite_references(distance.references)
        sentences.append(f"They were compared by the distance {distance!r}{citation}.")
    sentences += [clustering.distance_reason or "", describe_weights(clustering.data)]
    clusters = format_count(len(clustering.centers), "cluster")
    if clustering.method == "labels":
        sentences.append(f"Labels made elsewhere put the rows in {clusters}.")
    else:
        options = {name: clustering.settings.get(name) for name in ("linkage", "threshold")}
        options["seed"] = choice.seed if choice else clustering.seed
        details = [f"{name} {value}" for name, value in options.items() if value is not None]
        citation = cite_references(METHODS[clustering.method].references)
        sentences.append(
            f"We divided the rows into {clusters} by {clustering.method} clustering{citation}"
            f"{f' ({", ".join(details)})' if details else ''}."
        )
    sentences.append(choice.reason if choice else "")
    if scores.mean_silhouette is not None:
        sample = f" on a sample of {scores.sample_size:,} rows" if scores.sample_size else ""
        sentences.append(
            f"The average silhouette width{cite_references(SILHOUETTE_REFERENCES)} was "
            f"{scores.mean_silhouette:z.2f}{sample}."
        )
    if scores.jaccard:
        sentences.append(
            f"Over {BOOTSTRAP_RUNS} bootstrap samples, the clusters' mean Jaccard overlaps with "
            f"their best matches{cite_references(STABILITY_REFERENCES)} ran from "
            f"{min(scores.jaccard):.2f} to {max(scores.jaccard):.2f}."
        )
    if summary.attributes:
        sentences.append(
            "Attributes took no part in the clustering. One is said to mark a cluster if a "
            "likelihood ratio test against the other rows gives p < 0.01, corrected for its "
            "number of values, and the shares differ by 10 points or more."
        )
    return " ".join(filter(None, sentences)), list(numbers)


def _describe_data(summary: Summary) -> str:
    data, kind = summary.clustering.data, summary.kind
    if kind == "distances":
        return f"a matrix of the distances among {format_count(len(data), 'row')}"
    lengths = " to ".join(f"{n:,}" for n in sorted({*summary.clustering.pipeline.length_range}))
    if kind == "points":
        text = f"{format_count(len(data), 'point')} in {lengths} dimensions"
    elif kind == "series":
        text = f"{len(data):,} series of {lengths} values"
        text += f" in {data.channel_count} channels" if data.channel_count > 1 else ""
    else:
        alphabet = format_count(len(data.tokens or ()), "state" if kind == "states" else "token")
        text = f"{format_count(len(data), 'sequence')} of length {lengths} over {alphabet}"
    if data.metadata.times and kind in ("states", "series"):
        times = format_times(data.metadata.times[: data.max_length])
        text += f" ({times[0]} to {times[-1]})"
    return f"{text}, {data.scaling}," if data.scaling else text
