"""The weighted means of clusters of numeric rows, with shorter rows padded."""

from copy import replace

import numpy as np

from seqcluster.common.types import Array
from seqcluster.compute.chunks import CHUNK_SIZE, run_chunks
from seqcluster.compute.jit import kernel
from seqcluster.data.ragged import RaggedArray, compute_offsets
from seqcluster.distances.kernels.lockstep import pad_rows


def compute_cluster_means(
    rows: RaggedArray, labels: Array, starts: RaggedArray, stale: Array, pad: float
) -> tuple[RaggedArray, Array]:
    """Recompute the `stale` means in one pass. Return all means, and a mask of the changed ones."""
    width = max(rows.max_length, starts.max_length) * rows.channel_count
    means, lengths = pad_rows(starts, pad, width).copy(), starts.lengths.copy()
    values = rows.values.reshape(-1)

    def sum_chunk(start: int, end: int) -> tuple[Array, Array, Array]:
        totals = (np.zeros(means.shape), np.zeros(len(means)), np.zeros(len(means), np.int64))
        chunk = (rows.offsets[start : end + 1], rows.weights[start:end], labels[start:end])
        _add_rows(values, *chunk, rows.channel_count, pad, stale, *totals)
        return totals

    # Each chunk allocates its own accumulators, so it has several times as many rows as they do.
    parts = run_chunks(sum_chunk, len(rows), max(4 * CHUNK_SIZE // max(width, 4), 16 * len(means)))
    sums, sizes, max_lengths = parts[0]
    for chunk_sums, chunk_sizes, chunk_lengths in parts[1:]:
        sums += chunk_sums
        sizes += chunk_sizes
        np.maximum(max_lengths, chunk_lengths, out=max_lengths)
    moved = np.zeros(len(stale), bool)
    _update_means(sums, sizes, max_lengths, pad, means, lengths, moved)

    shape = (-1, *rows.values.shape[1:])
    if starts.values.size == means.size and lengths.tobytes() == starts.lengths.tobytes():
        return replace(starts, values=means.reshape(shape)), moved
    values = means[np.arange(width) < lengths[:, None] * rows.channel_count]
    return rows.replace_rows(values.reshape(shape), compute_offsets(lengths)), moved


@kernel
def _add_rows(
    values: Array,
    offsets: Array,
    weights: Array,
    labels: Array,
    channels: int,
    pad: float,
    stale: Array,
    sums: Array,
    sizes: Array,
    max_lengths: Array,
) -> None:
    """Accumulate the rows of `stale` clusters, relative to `pad` so that padding adds 0."""
    for row in range(len(labels)):
        cluster = np.uint64(labels[row])
        if stale[cluster]:
            first = np.uint64(offsets[row] * channels)
            length = offsets[row + 1] - offsets[row]
            weight = weights[row]
            for j in range(np.uint64(length * channels)):
                sums[cluster, j] += weight * (values[first + j] - pad)
            sizes[cluster] += weight
            max_lengths[cluster] = max(max_lengths[cluster], length)


@kernel
def _update_means(
    sums: Array,
    sizes: Array,
    max_lengths: Array,
    pad: float,
    means: Array,
    lengths: Array,
    moved: Array,
) -> None:
    """Update the means and lengths of clusters with nonzero weight, and set `moved` if changed."""
    for cluster in range(len(means)):
        if sizes[cluster] > 0:
            moved[cluster] = lengths[cluster] != max_lengths[cluster]
            lengths[cluster] = max_lengths[cluster]
            for j in range(means.shape[1]):
                mean = sums[cluster, j] / sizes[cluster] + pad
                # Ignore changes within rounding error, so that identical rows cost exactly 0.
                if abs(mean - means[cluster, j]) > 1e-15 * abs(mean):
                    means[cluster, j] = mean
                    moved[cluster] = True
