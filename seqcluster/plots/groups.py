"""The rows of each panel: a cluster or another group, sampled and sorted for drawing."""

from copy import replace
from typing import Any, NamedTuple

import numpy as np

from seqcluster.clustering.result import Clustering
from seqcluster.common.formatting import format_percent, format_size
from seqcluster.common.types import Array, Data
from seqcluster.common.validation import validate_integer
from seqcluster.data.coercion import has_few_values
from seqcluster.data.deduplication import deduplicate_rows, deduplicate_within_groups
from seqcluster.data.ragged import are_integers
from seqcluster.data.sampling import sample_evenly
from seqcluster.data.sequences import Sequences
from seqcluster.data.vocabulary import format_token
from seqcluster.evaluation.choose_k.choice import Choice
from seqcluster.preprocessing.groups import resolve_groups

_MIN_SAMPLE_SIZE = 40
_MAX_SAMPLED_ITEMS = 400_000
_MAX_GROUPS = 60


class Group(NamedTuple):
    name: str
    caption: str
    row_count: int  # before sampling
    center: Array | None
    rows: Sequences  # the sample; a row's weight is the total of its duplicates
    sample_weights: Array  # the weight that each represents, including rows that were not sampled

    @property
    def size(self) -> float:
        return float(self.sample_weights.sum())


class Grouping(NamedTuple):
    """Rows, and the index of each row's panel."""

    data: Sequences
    labels: Array
    titles: list[str]
    clustering: Clustering | None = None

    @classmethod
    def from_clustering(cls, clustering: Clustering) -> Grouping:
        return cls(clustering.data, clustering.labels, clustering.titles, clustering)

    @classmethod
    def from_rows(cls, raw_rows: Data, data: Sequences, by: Any) -> Grouping:
        """Group `data`, which was converted from `raw_rows`. Without `by` there is one group."""
        if by is None:
            return cls(data, np.zeros(len(data), np.int64), [""])
        by = by.best if isinstance(by, Choice) else by
        labels, values = resolve_groups(by, raw_rows, data)
        if isinstance(by, Clustering):
            return cls(data, labels, by.titles[: len(values)])
        if len(values) > _MAX_GROUPS:
            raise ValueError(
                f"by has {len(values):,} different values, and a figure holds at most "
                f"{_MAX_GROUPS} panels. Bin the values, or pass them as sort."
            )
        name = by if isinstance(by, str) else getattr(by, "name", None)
        prefix = "" if name is None else f"{name} = "
        return cls(data, labels, [prefix + format_token(value) for value in values])

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels, self.data.weights, len(self.titles))

    @property
    def row_counts(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.titles))

    def format_captions(self, noun: str = "sequence") -> list[str]:
        """Return a caption for each group, such as "26 sequences (43%)"."""
        sizes = self.sizes
        captions = []
        for count, size in zip(self.row_counts.tolist(), sizes.tolist(), strict=True):
            percent = f" ({format_percent(size / sizes.sum())})" if self.titles[0] else ""
            captions.append(format_size(count, size, noun) + percent if count else "empty")
        return captions

    def sample_groups(self, max_rows: int, sort_keys: Array | None = None) -> list[Group]:
        """Return the groups, with about `max_rows` rows in total, in the order of `sort_keys`.

        Without `sort_keys`, duplicates are merged. The rows of a cluster are then ordered by
        distance to the center, and other rows by first occurrence.
        """
        data, sizes, counts = self.data, self.sizes, self.row_counts.tolist()
        max_rows = min(max_rows, _MAX_SAMPLED_ITEMS * len(data) // max(data.values.size, 1))
        max_rows = max(max_rows, _MIN_SAMPLE_SIZE)
        quotas = np.maximum(max_rows * sizes // sizes.sum(), min(_MIN_SAMPLE_SIZE, max_rows // 10))
        if len(deduplicate_rows(data).rows if sort_keys is None else data) <= max_rows:
            quotas[:] = max_rows
        centers = self.clustering.centers if self.clustering else data.slice_rows(0, 0)
        captions = self.format_captions()
        groups = []
        for i, (indices, weights) in enumerate(self._list_members(sort_keys)):
            sample, sample_weights = sample_evenly(weights, int(quotas[i]))
            rows = replace(data[indices[sample]], weights=weights[sample])
            center = centers.get_row(i) if i < len(centers) else None
            groups.append(
                Group(self.titles[i], captions[i], counts[i], center, rows, sample_weights)
            )
        return groups

    def _list_members(self, sort_keys: Array | None) -> list[tuple[Array, Array]]:
        """Return the row indices and weights of each group, in drawing order."""
        groups = range(len(self.titles))
        if sort_keys is not None:
            indices = np.argsort(sort_keys, kind="stable")
            weights = self.data.weights[indices]
        elif self.clustering:
            return [self.clustering.get_members(cluster) for cluster in groups]
        else:
            distinct, _, first_indices = deduplicate_within_groups(self.data, self.labels)
            indices, weights = np.sort(first_indices), distinct.weights[np.argsort(first_indices)]
        labels = self.labels[indices]
        return [(indices[labels == group], weights[labels == group]) for group in groups]


def compute_axis_length(data: Sequences, max_length: int | None = None) -> int:
    """Return the number of positions to draw, so that a few long rows do not shrink the rest."""
    cumulative = np.cumsum(np.bincount(data.lengths, data.weights))
    typical, longest = np.searchsorted(cumulative, (0.9 * cumulative[-1], cumulative[-1])).tolist()
    if max_length is not None:
        return max(min(validate_integer("max_length", max_length), longest), 1)
    return max(longest if longest <= max(1.5 * typical, 16) else max(typical, 16), 1)


def convert_codes_to_tokens(data: Sequences) -> Sequences:
    """Treat integers with few values as tokens, whose plots are valid for codes and quantities."""
    if data.tokens is not None or data.channel_count > 1 or not are_integers(data.values):
        return data
    return data.to_tokens() if has_few_values(data.values) else data
