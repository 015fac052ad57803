"""Descriptive statistics of state sequences, which need no distance."""

from typing import Any

import numpy as np
lazy import pandas as pd

from seqcluster.clustering.result import to_clustering
from seqcluster.common.types import Data
from seqcluster.data.transitions import add_unused_states
from seqcluster.preprocessing.groups import Groups, is_result, resolve_groups
from seqcluster.preprocessing.inputs import to_sequences


def time_in_states(data: Data, by: Any = None) -> pd.DataFrame:
    """Compute the mean number of positions that a row spends in each state.

    Parameters
    ----------
    data : Data or Clustering
        Rows of tokens, with any weights. The missing state counts as a state. For a `Clustering`,
        its rows are grouped by cluster.
    by : str, array-like, mapping or Clustering, optional
        The name of an attribute, or one label for each row. Labeled inputs are aligned by id.

    Returns
    -------
    DataFrame
        Weighted means, with one column for each state and one row for each group (or ``"all"``).

    Examples
    --------
    >>> time_in_states(["aab", "abb", "bbb"], by=["early", "late", "late"])
    state    a    b
    early  2.0  1.0
    late   0.5  2.5
    """
    if is_result(data):
        data = to_clustering("time_in_states", data)
        if data.data.kind == "indices":
            raise ValueError(
                "a precomputed matrix has no states. Pass the rows as data and this result as by."
            )
        by = data if by is None else by
        data = data.data
    rows = add_unused_states(to_sequences(data, "tokens"))
    if by is None:
        labels, names = Groups(np.zeros(len(rows), np.int64), ("all",))
    else:
        labels, names = resolve_groups(by, data, rows)
    shape = (len(names), len(rows.tokens or ()))
    keys = labels.repeat(rows.lengths) * shape[1] + rows.values
    totals = np.bincount(keys, rows.weights.repeat(rows.lengths), shape[0] * shape[1])
    table = pd.DataFrame(
        totals.reshape(shape),
        pd.Index(names, name=by if isinstance(by, str) else None, tupleize_cols=False),
        pd.Index(rows.tokens, name="state", tupleize_cols=False),
    )
    table = table.div(np.bincount(labels, rows.weights, len(names)), axis=0)
    return table.iloc[:, table.columns.get_indexer(pd.Index(rows.states, tupleize_cols=False))]


def indicators(data: Data) -> pd.DataFrame:
    """Compute the length, spell count, entropy and complexity of each row.

    Parameters
    ----------
    data : Data
        Rows of tokens. The missing state counts as a state.

    Returns
    -------
    DataFrame
        Indexed by id, with these columns.

        - `length`: the number of positions.
        - `spells`: the number of runs of one state.
        - `entropy`: the Shannon entropy of its time in each state, from 0 for one state to 1 for
          equal time in all the states of the data.
        - `complexity`: the geometric mean of `entropy` and the fraction of steps that change state.

    References
    ----------
    A. Gabadinho, G. Ritschard, N. S. Müller and M. Studer (2011). Analyzing and visualizing state
    sequences in R with TraMineR. Journal of Statistical Software 40(4), 1-37.

    Examples
    --------
    >>> indicators(["aaaa", "aabb", "abab"]).round(2).to_numpy().tolist()
    [[4.0, 1.0, 0.0, 0.0], [4.0, 2.0, 1.0, 0.58], [4.0, 4.0, 1.0, 1.0]]
    """
    rows = to_sequences(data, "tokens")
    state_count = max(len(rows.states or ()), 2)  # the entropy is divided by its logarithm
    row_indices = np.arange(len(rows)).repeat(rows.lengths)
    keys = row_indices * state_count + rows.values
    spells = np.bincount(row_indices[np.diff(keys, prepend=-1) != 0], minlength=len(rows))
    change_rates = np.maximum(spells - 1, 0) / np.maximum(rows.lengths - 1, 1)

    distinct_keys, durations = np.unique(keys, return_counts=True)
    key_rows = distinct_keys // state_count
    fractions = durations / rows.lengths[key_rows]
    entropy = np.bincount(key_rows, fractions * np.log(1 / fractions), len(rows))
    entropy = entropy / np.log(state_count)
    complexity = np.sqrt(change_rates * entropy)
    return pd.DataFrame(
        {"length": rows.lengths, "spells": spells, "entropy": entropy, "complexity": complexity},
        rows.index,
    )
