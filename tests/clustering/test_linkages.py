"""R's ward.D, and trees that are cut at a threshold."""

import json
from itertools import combinations

import numpy as np
import pytest
from generated import is_same_partition
from scipy.cluster import hierarchy

import seqcluster as sc


def compute_ward_d_heights(matrix, members):
    """Return the heights of the Lance-Williams recurrence on unsquared distances."""
    sizes = dict(enumerate(members))
    distances = {frozenset(pair): matrix[pair] for pair in combinations(sizes, 2)}
    heights = []
    while distances:
        a, b = pair = min(distances, key=distances.get)
        heights.append(distances.pop(pair))
        for other in sizes.keys() - pair:
            total = sum(
                (sizes[node] + sizes[other]) * distances.pop(frozenset((node, other)))
                for node in pair
            )
            total -= sizes[other] * heights[-1]
            distances[frozenset((a, other))] = total / (sizes[a] + sizes[b] + sizes[other])
        sizes[a] += sizes.pop(b)
    return [height for height in heights if height > 0]


@pytest.mark.parametrize("survey", [False, True])
def test_ward_d_matches_r_with_repeated_rows(rng, survey):
    points = rng.normal(size=(15, 3))[rng.integers(15, size=30)]
    weights = rng.uniform(0.2, 40, 30) if survey else np.ones(30)
    tree = sc.hierarchical(3, points, "euclidean", linkage="ward.D", weights=weights).tree
    np.testing.assert_allclose(
        tree[:, 2], compute_ward_d_heights(sc.pairwise(points, "euclidean"), weights)
    )


@pytest.mark.parametrize("linkage", [None, "average", "single"])
@pytest.mark.parametrize("weight", [1, 50])
def test_threshold_matches_scipy_fcluster(rng, linkage, weight):
    points = rng.uniform(size=(60, 2))
    result = sc.hierarchical(None, points, linkage=linkage, threshold=0.1, weights=[weight] * 60)
    expected = hierarchy.fcluster(hierarchy.linkage(points, linkage or "complete"), 0.1, "distance")
    assert is_same_partition(result.labels, expected)
    assert result.k == expected.max()


def test_fractional_threshold_uses_normalized_edit_distance(tmp_path):
    names = ["acme group", "acme groop", "acme group", "globex", "globes", "initech"]
    result = sc.hierarchical(None, names, threshold=1 - 0.9)
    assert result.clusters == [names[:3], ["globex"], ["globes"], ["initech"]]
    assert result.centroids == ["acme group", "globex", "globes", "initech"]
    assert sc.hierarchical(None, names, threshold=1).k == 3
    result.save(tmp_path / "saved.json")
    assert sc.load(tmp_path / "saved.json").assign(["acme grup"]) == (0, 0.1)


@pytest.mark.parametrize(("k", "threshold"), [(None, None), (2, 0.5), (None, -1)])
def test_exactly_one_of_k_and_threshold_is_required(k, threshold):
    with pytest.raises(ValueError, match="threshold"):
        sc.hierarchical(k, ["ab", "cd"], threshold=threshold)


@pytest.mark.parametrize(
    ("k", "options"), [(2, {}), (None, {"threshold": 0.0}), (None, {"threshold": 0.4})]
)
def test_settings_record_a_threshold_only_if_passed(k, options, tmp_path):
    result = sc.hierarchical(k, ["abc", "abd", "xyz"], linkage="average", **options)
    result.save(tmp_path / "saved.json")
    loaded = sc.load(tmp_path / "saved.json")
    assert result.settings == loaded.settings == {"linkage": "average", **options}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"linkage": "ward", "threshold": -1}, "threshold must be"),
        ({"linkage": "ward", "restarts": 1}, "settings must have"),
        ({"threshold": 1}, "settings must have"),
    ],
)
def test_load_rejects_invalid_settings(settings, message, tmp_path):
    path = tmp_path / "saved.json"
    sc.hierarchical(None, ["abc", "abd", "xyz"], threshold=1).save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"settings": settings}))
    with pytest.raises(ValueError, match=message):
        sc.load(path)
