"""`Clustering`: the result of every clustering method."""

from collections.abc import Iterable, Iterator, Mapping
from copy import replace
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from seqcluster.common.errors import InputError
from seqcluster.common.types import Array, Data, FilePath
from seqcluster.compute.parallel import open_execution_context
from seqcluster.data.deduplication import DistinctRows, deduplicate_rows, deduplicate_within_groups
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.distances.assignment import assign_point_array, assign_rows
from seqcluster.distances.base import Distance
from seqcluster.distances.embedding import Embedding, embed_rows
from seqcluster.preprocessing.groups import resolve_groups
from seqcluster.preprocessing.pipeline import Pipeline
lazy from seqcluster.clustering.serialization.saving import save_clustering
lazy from seqcluster.reporting.html import render_clustering_html
lazy from seqcluster.reporting.tables import build_summary_frame
lazy from seqcluster.reporting.text import format_clustering, format_clustering_headline


class Call(NamedTuple):
    """A function of this package, and its arguments other than k, the data and the distance."""

    function: str
    options: dict[str, Any]


class Assignment(NamedTuple):
    """The training rows, each with its cluster and its distance to that cluster's center."""

    data: Sequences
    labels: Array
    distances: Array


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Clusters numbered from 0, largest first. It unpacks as ``(clusters, centroids)``.

    Attributes
    ----------
    pipeline : Pipeline
        The fitted preprocessing and distance, which `predict` applies to new rows.
    k : int
        The requested number of clusters.
    centers : Sequences
        The centers of the non-empty clusters. Empty clusters come last, and have none.
    assignment : Assignment or None
        `data`, `labels` and `distances`; None if the result was saved without its rows.
    method : str
        The name of the method; ``"labels"`` after `from_labels`, which keeps the given order.
    settings : dict
        The options of the method.
    seed : int or None
        Pass it as ``seed=`` to reproduce this result.
    converged : bool
        Whether the search ended before ``max_iter`` iterations.
    tree : ndarray or None
        After `hierarchical`, SciPy's linkage matrix. `leaves` maps the rows to its leaves.
    center_vectors : RaggedArray or None
        Under a feature distance, the mean vectors from which `distances` are measured. `centers`
        then holds the rows that represent them.
    origin : Call or None
        The call that reproduces the result, if that is not the method with `settings`.
    names : tuple of str or None
        Each cluster's name, from `rename` or `from_labels`.

    Examples
    --------
    >>> import seqcluster as sc
    >>> result = sc.k_means(2, ["abc", "abd", "abc", "xyz"], seed=0)
    >>> result.labels, result.centroids, result.predict(["xyy"])
    (array([0, 0, 0, 1]), ['abc', 'xyz'], array([1]))
    """

    pipeline: Pipeline
    k: int
    centers: Sequences
    assignment: Assignment | None
    method: str
    settings: dict[str, Any]
    seed: int | None = None
    converged: bool = True
    tree: Array | None = None
    center_vectors: RaggedArray | None = None
    origin: Call | None = None
    names: tuple[str, ...] | None = None

    def __iter__(self) -> Iterator[list[Any]]:
        return iter((self.clusters, self.centroids))

    def __getitem__(self, index: int) -> list[Any]:
        return tuple(self)[index]

    def __repr__(self) -> str:
        if self.assignment is None:
            return f"<Clustering: {self.method}, k={self.k}, {self.distance!r}, saved without rows>"
        return f"<Clustering: {format_clustering_headline(self)}>"

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str | None:
        return self.assignment and render_clustering_html(self)

    def _require_assignment(self) -> Assignment:
        if self.assignment is None:
            raise InputError(
                "this result was saved with include_rows=False, so it has only its centers.",
                "use predict or centroids",
                "pass rows and their predicted labels to from_labels",
            )
        return self.assignment

    @property
    def data(self) -> Sequences:
        """The rows that were clustered."""
        return self._require_assignment().data

    @property
    def labels(self) -> Array:
        """Each row's cluster."""
        return self._require_assignment().labels

    @property
    def distances(self) -> Array:
        """Each row's distance to the center of its cluster."""
        return self._require_assignment().distances

    @property
    def distance(self) -> Distance:
        """The distance, with the parameters that it learned from the rows."""
        return self.pipeline.distance

    @property
    def distance_reason(self) -> str | None:
        """Why this distance was chosen, if none was named."""
        return self.pipeline.distance_reason

    @cached_property
    def clusters(self) -> list[list[Any]]:
        """For each cluster, copies of its rows, in their input order and format."""
        clusters: list[list[Any]] = [[] for _ in range(self.k)]
        for label, row in zip(self.labels.tolist(), self.data.to_rows(), strict=True):
            clusters[label].append(row)
        return clusters

    @cached_property
    def centroids(self) -> list[Any]:
        """Each cluster's center, in the format of the rows; `[]` for an empty cluster."""
        centers = self.centers
        if self.distance.get_center_kind(centers) != "medoid":
            centers = replace(centers, row_format=centers.row_format._replace(padded_length=0))
        return centers.to_rows() + [[] for _ in range(self.k - len(centers))]

    @property
    def sizes(self) -> Array:
        """The total weight of each cluster."""
        return np.bincount(self.labels, self.data.weights, self.k)

    @property
    def cost(self) -> float:
        """The weighted sum of the rows' costs, which clustering minimizes."""
        return float(np.sum(self.data.weights * self.distances**self.distance.power))

    @property
    def titles(self) -> list[str]:
        """Each cluster's title in figures and text: its name, or such as "Cluster 0"."""
        names = self.names or map(str, range(self.k))
        return [f"Cluster {name}" if name.removeprefix("-").isdigit() else name for name in names]

    @property
    def leaves(self) -> Array:
        """Each row's leaf in `tree`. Equal rows share one, and a row of weight 0 may have -1.

        So ``fcluster(result.tree, ...)[result.leaves]`` has a label for each row.
        """
        distinct, inverse, _ = deduplicate_rows(self.data)
        has_weight = distinct.weights > 0
        return np.where(has_weight, has_weight.cumsum() - 1, -1)[inverse]

    @cached_property
    def _distinct(self) -> DistinctRows:
        return deduplicate_within_groups(self.data, self.labels)

    def rename(self, names: Iterable[Any] | Mapping[Any, Any]) -> Clustering:
        """Name the clusters in every text, table and figure. Their numbers do not change.

        Parameters
        ----------
        names : list or mapping
            A name for each cluster, in order; or new names for some, by number or current name.

        Returns
        -------
        Clustering
            A copy with the new `names`.

        Examples
        --------
        >>> import seqcluster as sc
        >>> result = sc.k_means(2, ["abc", "abd", "abc", "xyz"], seed=0)
        >>> result.rename(["common", "other"]).rename({"other": "rare"}).names
        ('common', 'rare')
        """
        if isinstance(names, Mapping):
            current = self.names or tuple(map(str, range(self.k)))
            index_of: dict[Any, int] = {index: index for index in range(self.k)}
            index_of.update((name, index) for index, name in enumerate(current))
            if unknown := [key for key in names if key not in index_of]:
                raise ValueError(f"there is no cluster {unknown[0]!r} among {current!r:.200}.")
            new = {index_of[key]: name for key, name in names.items()}
            names = [new.get(index, name) for index, name in enumerate(current)]
        texts = (names,) if isinstance(names, str) else tuple(map(str, names))
        if len(texts) != self.k or len(set(texts)) != self.k:
            raise ValueError(
                f"give each of the {self.k} clusters its own name; got {texts!r:.200}."
            )
        return replace(self, names=texts)

    def get_members(self, cluster: int) -> tuple[Array, Array]:
        """Return the indices and weights of a cluster's distinct rows, nearest first."""
        rows, _, first_indices = self._distinct
        members = np.flatnonzero(self.labels[first_indices] == cluster)
        indices, weights = first_indices[members], rows.weights[members]
        order = np.lexsort((indices, -weights, self.distances[indices]))
        return indices[order], weights[order]

    def predict(
        self, rows: Data, *, workers: int | None = None, executor: Any = None, progress: bool = True
    ) -> Array:
        """Return the cluster whose center is nearest to each of `rows`.

        Named channels and columns are matched by label. After clustering a precomputed matrix,
        `rows` holds the distances to each of the original rows.
        """
        return self.assign(rows, workers=workers, executor=executor, progress=progress)[0]

    def assign(
        self, rows: Data, *, workers: int | None = None, executor: Any = None, progress: bool = True
    ) -> tuple[Array, Array]:
        """Return the labels of `predict`, and each row's distance to that center."""
        with open_execution_context("assigning", workers, executor, progress):
            if executor is None and self._is_point_array(rows):
                assigned = assign_point_array(self.distance, self.centers, np.asarray(rows))
                if assigned is not None:
                    return assigned
            centers, (embedded, distance) = self.embed_new_rows(rows)
            labels, costs = assign_rows(distance, centers, embedded)
            return labels, distance.from_costs(costs)

    def _is_point_array(self, rows: Data) -> bool:
        """Return True if `rows` can be compared with the means without conversion."""
        template = self.pipeline.template
        return (
            type(rows) is np.ndarray
            and rows.dtype.kind == "f"
            and rows.shape[1:] == (self.pipeline.point_length, *template.values.shape[1:])
            and template.scaling is None
            and self.distance.is_verified
            and self.distance.get_center_kind(template) == "mean"
        )

    def embed_new_rows(self, data: Data) -> tuple[RaggedArray, Embedding]:
        """Return the centers, and new rows in the same space with the distance between them."""
        rows, distance = self.pipeline.transform_for_centers(data)
        centers = self.center_vectors or replace(self.centers, tokens=rows.tokens)
        return centers, embed_rows(distance, rows)

    def to_text(self, max_rows: int | None = 10) -> str:
        """Return what `print` shows. `max_rows=None` lists every row of every cluster, in full."""
        return repr(self) if self.assignment is None else format_clustering(self, max_rows)

    def summary(self) -> pd.DataFrame:
        """Describe each cluster: its size, center, outliers and distinguishing features.

        Returns
        -------
        DataFrame
            One row for each cluster, with the time in each state, or the level, amplitude and
            peak of series, and the over-represented attributes.
        """
        return build_summary_frame(self)

    def crosstab(self, by: Any, *, shares: bool = False) -> pd.DataFrame:
        """Cross-tabulate the clusters with an attribute, summing the weights.

        Parameters
        ----------
        by : str, array-like or Clustering
            The name of an attribute, or one label for each row.
        shares : bool, default False
            Whether each cluster's row is divided by its total.

        Returns
        -------
        DataFrame
            One row for each non-empty cluster, and one column for each value.

        Examples
        --------
        >>> import seqcluster as sc
        >>> sc.k_means(2, ["abc", "abd", "abc", "xyz"], seed=0).crosstab(["f", "f", "m", "m"])
                   f    m
        cluster...
        0        2.0  1.0
        1        0.0  1.0
        """
        groups, values = resolve_groups(by, self.data, self.data)
        count = len(self.centers)
        totals = np.zeros((count, len(values)))
        np.add.at(totals, (self.labels, groups), self.data.weights)
        return pd.DataFrame(
            totals / self.sizes[:count, None] if shares else totals,
            pd.Index((self.names or range(count))[:count], name="cluster"),
            pd.Index(values, name=by if isinstance(by, str) else None, tupleize_cols=False),
        )

    def save(
        self, path: FilePath, *, include_attributes: bool = False, include_rows: bool = True
    ) -> None:
        """Write the result as JSON that `seqcluster.load` reads.

        Parameters
        ----------
        path : str or path
            The file. It is replaced atomically.
        include_attributes : bool, default False
            Whether to write the columns that were not clustered, which may be personal data.
        include_rows : bool, default True
            Whether to write the rows with their ids, weights and labels. Without them the file
            holds what `predict` needs. A center can itself be one of the rows.
        """
        save_clustering(self, path, include_attributes, include_rows)

    def to_frame(self) -> pd.DataFrame:
        """Return each row's cluster, its name if any, and its distance, indexed by id.

        Join it to the table of the rows with `table.join(result.to_frame())`.
        """
        index = self.data.index
        if not index.is_unique:
            repeated = self.data.ids[index.duplicated().argmax()]
            raise ValueError(
                f"the id {repeated!r} names several rows, so a join would multiply them. "
                "Use table.assign(cluster=result.labels), or give each row its own."
            )
        frame = pd.DataFrame({"cluster": self.labels, "distance": self.distances}, index)
        if self.names is not None:
            frame.insert(1, "cluster_name", pd.Categorical.from_codes(self.labels, [*self.names]))
        return frame


def to_clustering(function: str, argument: Any) -> Clustering:
    """Return the argument of the named function if it is a `Clustering`, or a `Choice`'s best."""
    argument = getattr(argument, "best", argument)
    if not isinstance(argument, Clustering):
        raise TypeError(
            f"{function} takes a Clustering, such as k_means(...), from_labels(...) or "
            f"choose_k(...); got {type(argument).__name__}."
        )
    return argument
