import numpy as np
import pandas as pd
import pytest
from generated import make_blobs, make_token_clusters

import seqcluster as sc
from seqcluster.reporting.reproduction_code import generate_reproduction_code


def test_integer_labels_are_not_sorted_by_size(rng):
    points, labels = make_blobs(rng, [[0, 0], [9, 9], [0, 9]], 10)
    labels[np.flatnonzero(labels == 0)[:6]] = 2
    result = sc.from_labels(points, labels)
    assert (result.labels.tolist(), result.names, result.k) == (labels.tolist(), None, 3)
    means = np.array([points[labels == label].mean(axis=0) for label in range(3)])
    np.testing.assert_allclose(result.centroids, means)
    np.testing.assert_allclose(result.distances, np.linalg.norm(points - means[labels], axis=1))


@pytest.mark.parametrize(
    ("labels", "codes", "names"),
    [
        ([2, 1, 10], [1, 0, 2], ("1", "2", "10")),
        (np.array([-1, 0, 0]), [0, 1, 1], ("-1", "0")),
        ([True, False, True], [1, 0, 1], ("False", "True")),
        (["g10", None, "g2"], [1, 2, 0], ("g2", "g10", "(missing)")),
        (pd.Categorical(["lo", "hi", "lo"], ["lo", "mid", "hi"]), [0, 1, 0], ("lo", "hi")),
        (pd.Series(["c", "b", "a"], ["z", "y", "x"]), [0, 1, 2], ("a", "b", "c")),
        ({"z": "a", "x": "b", "y": "b"}, [1, 1, 0], ("a", "b")),
        ("sex", [1, 0, 1], ("f", "m")),
    ],
)
def test_other_labels_become_names(labels, codes, names):
    data = sc.Sequences(["ab", "cd", "ef"], ids="xyz", attributes={"sex": ["m", "f", "m"]})
    result = sc.from_labels(data, labels)
    assert (result.labels.tolist(), result.names) == (codes, names)
    assert result.to_frame().cluster_name.tolist() == [names[code] for code in codes]


def test_equal_rows_may_be_in_different_groups():
    result = sc.from_labels(["ab", "ab", "ab", "xy"], [0, 0, 1, 1], "levenshtein")
    assert result.clusters == [["ab", "ab"], ["ab", "xy"]]
    assert [result.get_members(c)[1].tolist() for c in (0, 1)] == [[2], [1, 1]]
    assert sc.stability(result, seed=0)["size"].tolist() == [2, 2]


def test_precomputed_matrix_with_and_without_rows(rng, tmp_path):
    rows, labels, _ = make_token_clusters(rng, 3, 12, length=6)
    matrix = sc.pairwise(rows, "lcs")
    with_rows = sc.from_labels(rows, labels, matrix)
    matrix_only = sc.from_labels(matrix, labels, "precomputed")
    assert with_rows.cost == matrix_only.cost
    assert all(center in rows for center in with_rows.centroids)
    np.testing.assert_allclose(
        sc.sampled_silhouette(with_rows)[1], sc.silhouette(rows, labels, "lcs")
    )
    assert sc.k_medoids(3, rows, matrix, seed=0).cost == sc.k_medoids(3, rows, "lcs", seed=0).cost
    with pytest.raises(ValueError, match="only the rows that it came with"):
        with_rows.predict([["t0"] * 30])
    for result in with_rows, matrix_only:
        result.save(tmp_path / "saved.json")
        loaded = sc.load(tmp_path / "saved.json")
        assert str(loaded) == str(result)
        with pytest.raises(ValueError, match="does not keep its matrix"):
            sc.sampled_silhouette(loaded)


def test_names_survive_save_load_and_reproduction_code(rng, tmp_path):
    rows, labels, _ = make_token_clusters(rng, 3, 12)
    data = sc.Sequences(rows, weights=rng.integers(1, 9, 36), survey_weights=True)
    result = sc.from_labels(data, labels + 1, "levenshtein").rename({"1": "first", 2: "last"})
    result.save(tmp_path / "saved.json")
    scope = {**vars(sc), "data": rows}
    exec(generate_reproduction_code(result), scope)
    for copy in sc.load(tmp_path / "saved.json"), scope["result"]:
        assert copy.names == ("first", "2", "last")
        assert copy.data.has_survey_weights
        assert copy.labels.tolist() == copy.predict(rows).tolist() == labels.tolist()
    assert sc.stability(result, runs=3, seed=0).jaccard.to_dict() == dict.fromkeys(result.names, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sc.from_labels(["a", "b"], [0]), "each of the 2 rows"),
        (lambda: sc.from_labels(["a", "b"], {"p": 0, "q": 1}), "id of every row"),
        (lambda: sc.from_labels(["a", "b"], "sex"), "no attribute 'sex'"),
        (lambda: sc.from_labels(["a", "b"], [0, 1], weights=[1, 0]), "label 1 has the weight 0"),
        (lambda: sc.from_labels(["a", "b"], [0, 1], np.zeros((3, 3))), "has 3 rows"),
        (lambda: sc.from_labels(["a", "a"], [0, 1], 1 - np.eye(2)), "rows 0 and 1 are equal"),
        (lambda: sc.from_labels(["a", "b"], [0, 1]).rename(["x", "x"]), "its own name"),
        (lambda: sc.from_labels(["a", "b"], [0, 1]).rename("xy"), "its own name"),
        (lambda: sc.from_labels(["a", "b"], [0, 1]).rename({2: "x"}), "no cluster 2"),
    ],
)
def test_invalid_arguments_raise(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_matrix_may_be_a_list_of_lists():
    matrix = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    assert sc.from_labels(["aab", "abb", "xyz"], [0, 0, 1], matrix).cost == 1
