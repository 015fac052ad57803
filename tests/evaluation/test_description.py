import math
from collections import Counter
from itertools import groupby

import naive_costs
import numpy as np
import pytest
from generated import make_token_rows

import seqcluster as sc


def test_transition_rates_are_weighted_and_in_state_order(rng):
    rows, weights = make_token_rows(rng, 20, 0, 6), rng.uniform(0, 3, 20).tolist()
    states = ["t3", "unused", "t1", "t0", "t2"]
    table = sc.transition_rates(sc.Sequences(rows, weights=weights, states=states))
    assert table.index.tolist() == table.columns.tolist() == states
    expected = [
        [naive_costs.compute_transition_rate(rows, weights, a, b) for b in states] for a in states
    ]
    np.testing.assert_allclose(table, expected)


def test_time_in_states_groups_by_attribute_labels_or_cluster():
    rows, sex = ["bba", "baa", "aaaa"], ["m", "f", "m"]
    data = sc.Sequences(rows, weights=[3, 1, 1], attributes={"sex": sex}, states=["a", "c", "b"])
    expected = {"f": {"a": 2, "c": 0, "b": 1}, "m": {"a": 1.75, "c": 0, "b": 1.5}}
    for table in (
        sc.time_in_states(data, "sex"),
        sc.time_in_states(data, sex),
        sc.time_in_states(sc.from_labels(data, sex)),
    ):
        assert table.to_dict("index") == expected
        assert table.columns.tolist() == ["a", "c", "b"]
    assert sc.time_in_states(data).to_dict("index") == {"all": {"a": 1.8, "c": 0, "b": 1.4}}


def test_empty_data_gives_empty_tables():
    assert (sc.time_in_states([]).shape, sc.indicators([]).shape) == ((1, 0), (0, 4))


def test_indicators_match_definitions(rng):
    rows = make_token_rows(rng, 60, 0, 7)
    table = sc.indicators(sc.Sequences(rows, ids=range(100, 160)))
    assert table.columns.tolist() == ["length", "spells", "entropy", "complexity"]
    for row_id, row in enumerate(rows, 100):
        spells = len(list(groupby(row)))
        entropy = -sum(n / len(row) * math.log(n / len(row), 4) for n in Counter(row).values())
        complexity = math.sqrt((spells - 1) / (len(row) - 1) * entropy) if len(row) > 1 else 0
        np.testing.assert_allclose(table.loc[row_id], [len(row), spells, entropy, complexity])


@pytest.mark.parametrize("function", [sc.indicators, sc.transition_rates, sc.compare])
def test_clustering_is_rejected_as_data(function):
    with pytest.raises(TypeError, match=r"result\.data"):
        function(sc.k_means(2, ["aab", "abb", "xyz"], seed=0))


def test_time_in_states_rejects_precomputed_matrix():
    result = sc.from_labels([[0, 1], [1, 0]], [0, 1], "precomputed")
    with pytest.raises(ValueError, match="no states"):
        sc.time_in_states(result)
    assert sc.time_in_states(["aa", "ab"], by=result)["a"].tolist() == [2, 1]
