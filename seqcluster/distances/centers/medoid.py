"""The medoid: the member with the lowest total cost to all members."""

import numpy as np

from seqcluster.common.types import Array
from seqcluster.data.ragged import RaggedArray
from seqcluster.data.sampling import sample_systematically
from seqcluster.distances.chunking import CostFunction, compute_total_costs, select_best_center

# In larger clusters, candidates are ranked on a sample, and only the best are evaluated exactly.
_MAX_EXACT_SIZE = 256
_SAMPLE_SIZE = 64
_CANDIDATE_COUNT = 32


def find_medoid(distance: CostFunction, members: RaggedArray, start: Array) -> Array:
    """Return the member with the lowest total cost, or `start` if none improves on it."""
    candidates = np.arange(len(members))
    if len(members) > _MAX_EXACT_SIZE:
        sample = sample_systematically(members, _SAMPLE_SIZE)
        sample_costs = compute_total_costs(distance, members, sample)
        candidates = np.argsort(sample_costs, kind="stable")[:_CANDIDATE_COUNT]
    return select_best_center(distance, [start, *map(members.get_row, candidates)], members)
