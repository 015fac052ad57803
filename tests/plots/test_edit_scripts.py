"""The edits that an aligned plot shows are those that the distance counted."""

import numpy as np
import pytest
from generated import make_token_rows, mutate_row

import seqcluster as sc
from seqcluster.distances import edit_script
from seqcluster.distances.base import DISTANCES
from seqcluster.distances.edit_script import (
    DELETED,
    INSERTED,
    SAME,
    SWAPPED,
    compute_edit_scripts,
    warp_to_center,
)
from seqcluster.distances.registry import to_distance


def compute_scripts(dist_fun, center, *members):
    rows = sc.Sequences([center, *members])
    return compute_edit_scripts(
        to_distance(dist_fun), rows.get_row(0), rows.slice_rows(1, len(rows))
    )


@pytest.mark.parametrize(
    ("distance", "member", "expected"),
    [
        ("damerau-levenshtein", "abcd", "===="),
        ("damerau-levenshtein", "acbd", "=ss="),
        ("damerau-levenshtein", "badc", "ssss"),
        ("damerau-levenshtein", "xabd", "+==-="),
        ("damerau-levenshtein", "", "----"),
        ("levenshtein", "axcd", "=r=="),
        ("hamming", "bcd", "rrr-"),
        ("euclidean", "abcdxy", "====++"),
        ("dtw", "aaabbcd", "===="),
        ("dtw", "abxd", "==r="),
        (lambda x, y: 1.0, "acbd", "=ss="),
    ],
)
def test_edit_script_matches_expected_operations(distance, member, expected):
    (script,) = compute_scripts(distance, "abcd", member)
    assert "".join("=r+-s"[edit.kind] for edit in script) == expected


@pytest.mark.parametrize("distance", ["levenshtein", "hamming", "dtw"])
def test_edit_count_equals_the_cost(distance, rng):
    center, *members = make_token_rows(rng, 100)
    distance = to_distance(distance)
    for member, script in zip(members, compute_scripts(distance, center, *members), strict=True):
        assert not any(edit.kind == SWAPPED for edit in script)
        edit_count = sum(edit.kind != SAME for edit in script)
        assert edit_count == pytest.approx(distance(center, member) ** distance.power)


def test_numpy_and_kernel_edit_scripts_are_equal(rng, monkeypatch):
    rows = make_token_rows(rng, 200, shortest=0)
    actual = [compute_scripts("damerau-levenshtein", center, *rows) for center in rows[:10]]
    monkeypatch.setattr(edit_script, "_UNCOMPILED_CELLS", -1)
    assert actual == [compute_scripts("damerau-levenshtein", center, *rows) for center in rows[:10]]


def test_swaps_are_detected_among_other_edits(rng):
    (center,) = make_token_rows(rng, 1, 20, 20, alphabet=10)
    members = [mutate_row(rng, center, 0.2, 10) for _ in range(300)]
    actual = compute_scripts("damerau-levenshtein", center, *members)
    edit_count = [sum({SAME: 0, SWAPPED: 0.5}.get(edit.kind, 1) for edit in row) for row in actual]
    minimum = sc.pairwise([center], "damerau-levenshtein:restricted=true", members)[0]
    assert (edit_count >= minimum).all()
    assert np.mean(edit_count == minimum) > 0.95


@pytest.mark.parametrize("name", [name for name in DISTANCES if DISTANCES[name].reads != "numbers"])
def test_edit_script_covers_every_center_position(name, rng):
    center, *members = make_token_rows(rng, 30)
    tokens = sc.Sequences([center, *members]).tokens
    for member, script in zip(members, compute_scripts(name, center, *members), strict=True):
        positions = [edit.position for edit in script if edit.kind != INSERTED]
        assert positions == list(range(len(center)))
        if getattr(DISTANCES[name], "allows_empty", True):
            assert [tokens[edit.token] for edit in script if edit.kind != DELETED] == member


@pytest.mark.parametrize("distance", [sc.DTW(), sc.MSM(0.1)])
def test_warping_averages_the_items_that_share_a_position(distance):
    rows = sc.Sequences([[0, 10, 0], [0, 9, 11, 0], [0, 0, 10, 0]])
    assert (
        warp_to_center(distance, rows.get_row(0), rows.slice_rows(1, 3)).to_lists()
        == [[0, 10, 0]] * 2
    )
