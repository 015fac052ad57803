"""Every printed result reports the columns that were not clustered."""

import pandas as pd
from generated import make_token_clusters

import seqcluster as sc


def test_every_printed_result_reports_unused_columns(rng):
    rows, labels, _ = make_token_clusters(rng, 2, 10, rate=0, length=4)
    table = pd.DataFrame(rows, columns=["step1", "step2", "step3", "step4"]).assign(age=labels + 30)
    data = sc.read_sequences(table)
    result = sc.k_means(2, data, seed=0)
    for output in (result, sc.choose_k(data), sc.elbow(data), sc.cluster_counter(3, data, runs=2)):
        assert "Set aside, and not clustered: age." in str(output)
    assert "not clustered: age." in str(sc.compare(data, 2, ["lcs", "hamming"], runs=2))
    assert "1 column set aside" in str(sc.quality(result))
    assert "set_aside=('age',)" in str(sc.discrepancy(data, "age", permutations=9))
