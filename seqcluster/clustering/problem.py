"""From a user's arguments to distinct weighted rows, and from a solution back to a result."""

from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcluster.clustering.result import Assignment, Clustering
from seqcluster.clustering.solution import Solution
from seqcluster.common.errors import InputWarning, warn_user
from seqcluster.common.formatting import format_count
from seqcluster.common.types import Array, Data
from seqcluster.compute.chunks import map_chunks
from seqcluster.data.deduplication import count_cases, deduplicate_rows, normalize_weights
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sequences import Sequences
from seqcluster.distances.assignment import find_nearest_centers
from seqcluster.distances.base import Distance, DistFun
from seqcluster.distances.embedding import decode_centers
from seqcluster.distances.function import memoize_distance
from seqcluster.preprocessing.alignment import align_rows
from seqcluster.preprocessing.pipeline import Pipeline, fit_pipeline


@dataclass(frozen=True)
class Problem:
    """The input of every clustering method."""

    data: Sequences
    pipeline: Pipeline
    distinct: RaggedArray
    """The distinct rows of positive weight, shortest first. Survey weights are normalized."""
    rows: RaggedArray
    """`distinct` as the algorithms see it: under a feature distance, the vectors."""
    distance: Distance
    """The distance among `rows`."""
    inverse: Array
    """For each row of `data`, its index in `rows`; -1 if it has none."""

    @classmethod
    def from_arguments(cls, data: Data, dist_fun: DistFun, *, weights: Any = None) -> Problem:
        """Validate the data, fit the pipeline, and merge equal rows."""
        data, pipeline = fit_pipeline(data, dist_fun, weights)
        if not len(data):
            raise ValueError("there are no rows to cluster.")
        distinct, inverse, _ = deduplicate_rows(data)
        if data.has_survey_weights:
            distinct = replace(distinct, weights=np.bincount(inverse, normalize_weights(data)))
        has_weight = distinct.weights > 0
        if not has_weight.all():
            distinct = distinct.take(np.flatnonzero(has_weight))
            inverse = np.where(has_weight, has_weight.cumsum() - 1, -1)[inverse]
        rows, distance = pipeline.embed(distinct)
        return cls(data, pipeline, distinct, rows, memoize_distance(distance), inverse)

    @property
    def cases(self) -> Array:
        """The number of cases in each of `rows`, whatever their weights."""
        cases = count_cases(self.data, deduplicate_rows(self.data))
        return cases[cases > 0]

    def validate_centers(self, centers: Data, k: int) -> Sequences:
        """Return a user's initial centers, encoded like the data."""
        try:
            if self.data.kind != "indices":
                encoded, _ = self.pipeline.transform_for_centers(centers)
            else:
                encoded = align_rows(Sequences(centers, kind="tokens"), self.data)
                if len(encoded.tokens or ()) > len(self.data) or (encoded.lengths != 1).any():
                    raise ValueError("each center must be [row number], for a row of the matrix.")
                encoded = replace(encoded, tokens=self.data.tokens)
        except (TypeError, ValueError) as error:
            raise type(error)(f"init: {error}") from None
        if len(encoded) != k:
            raise ValueError(f"init holds {len(encoded)} centers, and k is {k}. Give one for each.")
        return encoded

    def start_from_centers(self, centers: RaggedArray) -> tuple[Problem, Solution]:
        """Return the problem with the centers' extended vocabulary, and the initial solution."""
        template = replace(self.pipeline.template, tokens=centers.tokens)
        pipeline = replace(self.pipeline, template=template)
        distinct = replace(self.distinct, tokens=centers.tokens)
        rows = pipeline.embed(distinct).rows
        start = pipeline.embed(distinct.replace_rows(centers.values, centers.offsets)).rows
        problem = replace(self, pipeline=pipeline, distinct=distinct, rows=rows)
        return problem, Solution.from_centers(start, rows, self.distance)

    def build_result(
        self, k: int, solution: Solution, method: str, settings: dict[str, Any], **fields: Any
    ) -> Clustering:
        """Return the clustering of the user's rows. `fields` are optional fields of the result."""
        if solution.k < k and settings.get("init") != "random":
            self._warn_of_empty_clusters(k, solution.k)
        labels = map_chunks(solution.labels.take, self.inverse)
        costs = map_chunks(solution.costs.take, self.inverse)
        if len(unweighted := np.flatnonzero(self.inverse < 0)):
            rows = replace(self.data.take(unweighted), tokens=self.distinct.tokens)
            labels[unweighted], costs[unweighted], _ = find_nearest_centers(
                self.distance, solution.centers, self.pipeline.embed(rows).rows
            )
        centers, vectors = decode_centers(
            self.pipeline.distance, self.distinct, solution.centers, solution.labels, solution.costs
        )
        return Clustering(
            self.pipeline,
            k,
            self.data.wrap_rows(centers),
            Assignment(self.data, labels, map_chunks(self.distance.from_costs, costs)),
            method,
            settings,
            center_vectors=vectors,
            **fields,
        )

    def _warn_of_empty_clusters(self, k: int, cluster_count: int) -> None:
        if cluster_count == len(self.rows):
            reason = f"there {'is' if cluster_count == 1 else 'are'} only "
            reason += format_count(cluster_count, "distinct sequence")
        else:
            reason = f"{self.pipeline.distance!r} distinguishes only "
            reason += format_count(cluster_count, "sequence")
        empty = "1 cluster is" if k - cluster_count == 1 else f"{k - cluster_count} clusters are"
        warn_user(InputWarning(f"k is {k}, but {reason}; {empty} empty."))
