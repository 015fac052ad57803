"""Phrases that describe a clustering, shared by the text, the notebook view and the report."""

from itertools import groupby

from seqcluster.clustering.result import Clustering
from seqcluster.common.formatting import (
    escape_control_characters,
    format_count,
    format_duration,
    format_number,
    format_percent,
    format_times,
)
from seqcluster.data.metadata import SourceMetadata
from seqcluster.data.sequences import Sequences
from seqcluster.evaluation.diagnostics import diagnose_clusters
from seqcluster.reporting.rows import format_level, quote_token
from seqcluster.reporting.summary.attributes import AttributeSummary
from seqcluster.reporting.summary.clusters import ChannelStatistics, Summary
from seqcluster.reporting.summary.tokens import Pattern, TokenStatistics

CONTRAST_LEGEND = (
    '"90% against 5%" is the share of a cluster that has something, and that of the others.'
)

_MAX_PHRASES = 4  # states, attributes or columns, for each cluster
_MAX_CATEGORIES = 7  # of one attribute
_MAX_UNUSED_COLUMNS = 30
_MAX_SPELLS = 5  # in one sentence
_MIN_TIME_FRACTION = 0.05  # shorter states and spells are omitted
_PATTERN_LABELS = frozendict(
    tokens="has", repeats="repeats", ends="ends with", lacks="lacks", steps="steps"
)


def list_features(summary: Summary, cluster: int) -> list[tuple[str, str]]:
    """Return a cluster's features as (label, text), such as ("has", "tea (90% against 5%)")."""
    data, profile = summary.clustering.data, summary.profiles[cluster]
    medians = [f"{name} {text}" for name, text in _list_durations(summary, cluster)]
    if has_variable_length(data):
        medians.insert(0, f"length {format_number(profile.median_length)}")
    features = [("median", medians)]
    if profile.tokens:
        if summary.kind == "states":
            features.append(("time in", list(map(" ".join, _list_main_states(profile.tokens)))))
        for name, label in _PATTERN_LABELS.items():
            features.append((label, list(map(_format_pattern, profile.tokens.patterns[name]))))
    for name, channel in zip(get_channel_names(data), profile.channels, strict=False):
        features.append((name, _describe_channel(data, channel)))
    features.append(("columns", describe_contrasts(summary.columns, cluster)))
    features.append(("attributes", describe_contrasts(summary.attributes, cluster)))
    return [(label, "; ".join(phrases)) for label, phrases in features if phrases]


def format_cluster_summary(summary: Summary, cluster: int) -> str:
    """Return a few sentences on the main features of a cluster."""
    data, profile = summary.clustering.data, summary.profiles[cluster]
    sentences = []
    if profile.tokens and summary.kind == "states":
        sentences += _describe_states(summary.clustering, cluster, profile.tokens)
    elif profile.tokens:
        if has_variable_length(data):
            sentences.append(f"Typically {format_count(profile.median_length, 'step')} long.")
        sentences += _describe_events(profile.tokens)
    for name, channel in zip(get_channel_names(data), profile.channels[:2], strict=False):
        sentences.append(f"Typical {name}: {', '.join(_describe_channel(data, channel))}.")
    sentences += [f"The median {name} is {t}." for name, t in _list_durations(summary, cluster)]
    attributes = [attribute for attribute in summary.attributes if attribute.scale != "seconds"]
    contrasts = describe_contrasts(summary.columns, cluster)[:3]
    if contrasts := contrasts + describe_contrasts(attributes, cluster)[:3]:
        sentences.append(f"It stands out by {'; '.join(contrasts)}.")
    return " ".join(sentences)


def list_notes(clustering: Clustering) -> list[str]:
    """Return the notes and warnings that apply to the result as a whole."""
    data, warning = clustering.data, diagnose_clusters(clustering)
    notes = clustering.distance_reason, warning, describe_weights(data)
    return [note for note in (*notes, describe_unused_columns(data.source)) if note]


def describe_weights(data: Sequences) -> str:
    if (data.weights == 1).all():
        return ""
    if data.has_survey_weights:
        return "The weights were taken as survey weights: each row is one respondent."
    return "The weights were taken as counts: a row stands for that many copies."


def describe_unused_columns(source: SourceMetadata | None) -> str:
    if not source or not source.unused_columns:
        return ""
    names = ", ".join(map(quote_token, source.unused_columns[:_MAX_UNUSED_COLUMNS]))
    omitted = len(source.unused_columns) - _MAX_UNUSED_COLUMNS
    return f"Set aside, and not clustered: {names}{f' and {omitted} more' if omitted > 0 else ''}."


def describe_contrasts(attributes: list[AttributeSummary], cluster: int) -> list[str]:
    """Return the attributes or columns that distinguish a cluster, largest effect first."""
    pairs = [(a, contrast) for a in attributes if (contrast := a.contrasts[cluster])]
    phrases = []
    for attribute, contrast in sorted(pairs, key=lambda pair: -pair[1].effect_size)[:_MAX_PHRASES]:
        inside = format_statistic(attribute, contrast.inside)
        values = f"{inside} against {format_statistic(attribute, contrast.outside)}"
        names = list(map(quote_token, contrast.categories[:_MAX_CATEGORIES]))
        if omitted := len(contrast.categories) - len(names):
            names.append(f"{omitted} more")
        detail = f"= {', '.join(names)} ({values})" if names else f"(median {values})"
        phrases.append(escape_control_characters(f"{attribute.name} {detail}"))
    return phrases


def format_statistic(attribute: AttributeSummary, value: float) -> str:
    """Format a fraction or a median of `attribute`."""
    if attribute.scale == "number":
        # A four-digit number may be a year, which takes no thousands separator.
        return f"{value:.0f}" if 1000 <= abs(value) < 10_000 else format_number(value)
    return format_percent(value) if attribute.scale == "category" else format_duration(value)


def has_variable_length(data: Sequences) -> bool:
    return data.get_cached("has_variable_length", lambda: data.lengths.min() < data.max_length)


def get_channel_names(data: Sequences) -> list[str]:
    defaults = [f"channel {index}" for index in range(data.channel_count)]
    return data.channel_names or (defaults if data.channel_count > 1 else ["values"])


def format_channel(data: Sequences, channel: ChannelStatistics) -> tuple[str, str, str]:
    """Return the level, amplitude and peak time. Scaled values are in standard deviations."""
    level, amplitude, peak = channel.level, channel.amplitude, _format_position(data, channel.peak)
    if data.scaling:
        return f"{level:z.2f} SD", f"{amplitude:.2f} SD", peak
    return format_level(level, amplitude), format_number(amplitude), peak


def _format_position(data: Sequences, position: int) -> str:
    """Return the time of `position`, or its one-based number as in the figures."""
    if times := data.metadata.times:
        return data.get_cached("times", lambda: format_times(times))[position]
    return str(position + 1)


def _describe_channel(data: Sequences, channel: ChannelStatistics) -> list[str]:
    level, amplitude, peak = format_channel(data, channel)
    peak = peak if data.metadata.times else f"position {peak}"
    lower, upper = (_format_position(data, position) for position in channel.peak_quartiles)
    peak += f" (middle half {lower} to {upper})" if lower != upper else ""
    return [f"level {level}", f"amplitude {amplitude}", f"peak at {peak}"]


def _list_durations(summary: Summary, cluster: int) -> list[tuple[str, str]]:
    """Median durations are reported for every cluster, whether or not they are significant."""
    durations = (attribute for attribute in summary.attributes if attribute.scale == "seconds")
    return [(duration.name, format_duration(duration.table[0, cluster])) for duration in durations]


def _list_main_states(statistics: TokenStatistics) -> list[tuple[str, str]]:
    """Return the longest states, each with its percentage of the cluster's time."""
    total = sum(statistics.mean_counts.values())
    return [
        (quote_token(state), format_percent(count / total))
        for state, count in list(statistics.mean_counts.items())[:_MAX_PHRASES]
        if count >= _MIN_TIME_FRACTION * total
    ]


def _format_pattern(pattern: Pattern) -> str:
    tokens = " -> ".join(map(quote_token, pattern.tokens))
    return f"{tokens} ({format_percent(pattern.inside)} against {format_percent(pattern.outside)})"


def _describe_states(result: Clustering, cluster: int, statistics: TokenStatistics) -> list[str]:
    """Describe the order of the center's long spells, and the time spent in the main states."""
    tokens, center = result.centers.tokens or (), result.centers.get_row(cluster).tolist()
    min_length = _MIN_TIME_FRACTION * len(center)
    codes = [code for code, spell in groupby(center) if len(list(spell)) >= min_length]
    states = [quote_token(tokens[code]) for code, _ in groupby(codes)]
    sentences = [f"Typically {', then '.join(states)}."] if 0 < len(states) <= _MAX_SPELLS else []
    if times := [f"{percent} in {state}" for state, percent in _list_main_states(statistics)[:2]]:
        sentences.append(f"Time is spent {' and '.join(times)}.")
    return sentences


def _describe_events(statistics: TokenStatistics) -> list[str]:
    """Describe the strongest pattern of each type whose tokens have not been mentioned yet."""
    mentioned: set[object] = set()
    clauses = []
    for name, verb in (_PATTERN_LABELS | {"steps": "takes the step"}).items():
        if patterns := [p for p in statistics.patterns[name] if mentioned.isdisjoint(p.tokens)]:
            mentioned.update(patterns[0].tokens)
            clauses.append(f"{verb} {_format_pattern(patterns[0])}")
    return [f"It {'; '.join(clauses[:3])}."] if clauses else []
