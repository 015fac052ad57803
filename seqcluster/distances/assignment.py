"""The assignment and update steps of clustering, in chunks on the current workers."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from seqcluster.common.types import Array
from seqcluster.common.validation import MAX_MAGNITUDE
from seqcluster.compute.chunks import run_chunks
from seqcluster.compute.parallel import check_cancelled, run_tasks, track_progress
from seqcluster.data.deduplication import deduplicate_rows
from seqcluster.data.ragged import RaggedArray
from seqcluster.distances.base import Distance
from seqcluster.distances.centers.mean import compute_cluster_means
from seqcluster.distances.chunking import split_into_chunks
from seqcluster.distances.euclidean import Euclidean
from seqcluster.distances.kernels.nearest import Nearest

_BATCH_VALUES = 2**21
_TABLE_VALUES = 2**18  # per chunk of a user's array, so that the packed chunk stays in the cache
_MAX_COST_ENTRIES = 2**22  # in one thread's matrix of centers by rows
_DEDUPLICATION_SECONDS = 5e-9  # per value; deduplication does not speed up faster distances


def find_nearest_centers(distance: Distance, centers: RaggedArray, rows: RaggedArray) -> Nearest:
    """Return the nearest center of each row."""
    chunks = split_into_chunks(distance, rows)
    step = max(_MAX_COST_ENTRIES // len(centers), 1)
    if len(rows) > step and distance.get_center_kind(rows) != "mean":
        chunks = [c.slice_rows(i, i + step) for c in chunks for i in range(0, len(c), step)]
    if len(chunks) == 1:
        return distance.nearest(centers, rows)

    nearest = Nearest(np.empty(len(rows), np.int64), np.empty(len(rows)), np.empty(len(rows)))
    starts = [0, *accumulate(map(len, chunks))]

    def store_chunk(index: int, result: Nearest) -> None:
        for target, values in zip(nearest, result, strict=True):
            target[starts[index] : starts[index + 1]] = values

    tasks = [(centers, chunk) for chunk in chunks]
    seconds = distance.estimate_seconds(centers, rows)
    run_blocks(distance, distance.nearest, tasks, seconds, collect=store_chunk)
    return nearest


def assign_rows(distance: Distance, centers: RaggedArray, data: RaggedArray) -> tuple[Array, Array]:
    """Return the labels and costs of `data`, in batches whose packed copies are not retained."""
    rows, inverse = data, None
    if (
        data.kind != "points"
        or distance.estimate_seconds(centers, data) > _DEDUPLICATION_SECONDS * data.values.size
    ):
        rows, inverse, _ = deduplicate_rows(data)
    values_per_row = len(rows.values) // max(len(rows), 1) * rows.channel_count
    step = max(_BATCH_VALUES // max(values_per_row, 1), 2**10)
    if 0 < len(rows) <= step:
        labels, costs, _ = find_nearest_centers(distance, centers, rows)
    else:
        labels, costs = np.empty(len(rows), np.int64), np.empty(len(rows))
        for start in track_progress(range(0, len(rows), step), "rows"):
            nearest = find_nearest_centers(distance, centers, rows.slice_rows(start, start + step))
            labels[start : start + step], costs[start : start + step], _ = nearest
    return (labels, costs) if inverse is None else (labels[inverse], costs[inverse])


def assign_point_array(
    distance: Distance, means: RaggedArray, table: Array
) -> tuple[Array, Array] | None:
    """Return the labels and distances of an array of points, without copying or validating it.

    Return None if a cost shows that `table` may hold a number that is not finite or is too large.
    """
    labels, distances = np.empty(len(table), np.int64), np.empty(len(table))
    step = max(_TABLE_VALUES // max(math.prod(table.shape[1:]), 8), 2**10)
    offsets = np.arange(min(step, len(table)) + 1) * table.shape[1]

    def assign_chunk(start: int, end: int) -> bool:
        values = np.ascontiguousarray(table[start:end], np.float64).reshape(-1, *table.shape[2:])
        nearest = distance.nearest(means, means.replace_rows(values, offsets[: end - start + 1]))
        labels[start:end], distances[start:end] = nearest.labels, distance.from_costs(nearest.costs)
        return bool(nearest.costs.max() < MAX_MAGNITUDE)

    is_valid = len(table) and all(run_chunks(assign_chunk, len(table), step))
    return (labels, distances) if is_valid else None


def compute_cost_matrix(distance: Distance, centers: RaggedArray, rows: RaggedArray) -> Array:
    """Return the costs with shape `(len(centers), len(rows))`, for a small number of centers."""
    tasks = [(centers, chunk) for chunk in split_into_chunks(distance, rows)]
    if len(tasks) == 1:
        return distance.costs(centers, rows)
    seconds = distance.estimate_seconds(centers, rows)
    return np.concatenate(run_blocks(distance, distance.costs, tasks, seconds), axis=1)


def run_blocks(
    distance: Distance,
    function: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    seconds: float = math.inf,
    **options: Any,
) -> list[Any]:
    """Call `run_tasks`, with only the kinds of worker that `distance` supports."""
    if not distance.distributable:
        options["send"] = "never"
    return run_tasks(function, tasks, seconds, threads=distance.thread_safe, **options)


def update_centers(
    distance: Distance, rows: RaggedArray, labels: Array, starts: RaggedArray, stale: Array
) -> tuple[RaggedArray, Array]:
    """Recompute the centers in the mask `stale`. Return all centers, and a mask of the changed."""
    if isinstance(distance, Euclidean) and rows.tokens is None:
        return compute_cluster_means(rows, labels, starts, stale, distance.pad)

    def update_center(cluster: int) -> Array:
        check_cancelled()
        members = rows.take(np.flatnonzero(labels == cluster))
        if len(members) == 1 and distance.elastic:
            return members.get_row(0)
        return distance.center(members, centers[cluster]) if len(members) else centers[cluster]

    centers = [starts.get_row(cluster) for cluster in range(len(starts))]
    clusters = np.flatnonzero(stale).tolist()
    # Computing a center takes several passes over its members.
    seconds = 16 * distance.estimate_seconds(starts, rows) * len(clusters) / len(starts) ** 2
    use_threads = distance.thread_safe and seconds > 2e-4 * len(clusters)
    tasks = [(cluster,) for cluster in clusters]
    updated = run_tasks(update_center, tasks, seconds, send="never", threads=use_threads)
    has_changed = np.zeros(len(starts), bool)
    for cluster, center in zip(clusters, updated, strict=True):
        has_changed[cluster] = center.tobytes() != centers[cluster].tobytes()
        centers[cluster] = center
    return rows.stack_rows(centers), has_changed


def has_exact_centers(distance: Distance, rows: RaggedArray) -> bool:
    """Return True if one update gives the optimal centers."""
    return distance.get_center_kind(rows) in ("mean", "mode")
