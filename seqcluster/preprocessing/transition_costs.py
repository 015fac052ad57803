"""Transition rates, and the substitution costs that follow from them."""

import numpy as np
lazy import pandas as pd

from seqcluster.common.types import Array, Data
from seqcluster.data.sequences import Sequences
from seqcluster.data.transitions import add_unused_states, compute_transition_rates
from seqcluster.distances.substitution import TRANSITIONS, SubstitutionCosts, fit_substitution_costs
from seqcluster.preprocessing.inputs import to_sequences


def transition_rates(data: Data) -> pd.DataFrame:
    """How often each state is followed by each other, and by itself.

    Parameters
    ----------
    data : Data
        Rows of tokens, with any weights. The missing state counts as a state.

    Returns
    -------
    DataFrame
        The weighted fraction of the steps from the state of each row that go to the state of each
        column. A row sums to 1, or to 0 if nothing ever follows its state.

    References
    ----------
    A. Gabadinho, G. Ritschard, N. S. Müller and M. Studer (2011). Analyzing and visualizing state
    sequences in R with TraMineR. Journal of Statistical Software 40(4), 1-37.

    Examples
    --------
    >>> transition_rates(["aab", "bbb"]).loc["a"].tolist()
    [0.5, 0.5]
    """
    rows = add_unused_states(to_sequences(data, "tokens"))
    rates = _to_state_frame(compute_transition_rates(rows)[0], rows)
    return rates.rename_axis(index="from", columns="to")


def transition_costs(data: Data) -> pd.DataFrame:
    """Substitution costs under which states that often follow each other are cheap to exchange.

    The cost is ``2 - p(a to b) - p(b to a)``, from `transition_rates`, and 2 for the missing
    state. Over several channels, the costs of the channels add up.

    Parameters
    ----------
    data : Data
        Rows of tokens, with any weights.

    Returns
    -------
    DataFrame
        One row and one column for each state, to pass to `OptimalMatching` or `Hamming`.

    References
    ----------
    M. Studer and G. Ritschard (2016). What matters in differences between life trajectories.
    Journal of the Royal Statistical Society A 179, 481-511.

    Examples
    --------
    >>> float(transition_costs(["aab", "bbb"]).loc["a", "b"])
    1.5
    """
    rows = add_unused_states(to_sequences(data, "tokens"))
    costs = SubstitutionCosts(TRANSITIONS, fit_substitution_costs(TRANSITIONS, rows))
    return _to_state_frame(costs.get_tables(rows.tokens)[0], rows)


def _to_state_frame(table: Array, rows: Sequences) -> pd.DataFrame:
    """Label a table that is indexed by token code, and sort it by state."""
    code_of = {token: code for code, token in enumerate(rows.tokens or ())}
    order = [code_of[state] for state in rows.states or ()]
    labels = pd.Index(rows.states, tupleize_cols=False)
    return pd.DataFrame(table[np.ix_(order, order)], labels, labels)
