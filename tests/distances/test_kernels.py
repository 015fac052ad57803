"""The kernels against naive references. `.ci/run` repeats these tests for other CPU targets."""

import itertools
from fractions import Fraction

import naive
import numpy as np
import pytest
from generated import make_number_rows, make_token_rows, mutate_row

import seqcluster as sc
from seqcluster.distances.chunking import compute_total_costs
from seqcluster.distances.kernels import alignment, bit_parallel, bit_rules, checkpoints, edit_pass
from seqcluster.distances.kernels.mode import EMPTY

UNIT_COSTS = [
    (sc.DamerauLevenshtein(), naive.compute_damerau),
    (
        sc.DamerauLevenshtein(restricted=True),
        lambda x, y: naive.compute_edit_distance(x, y, swaps=True),
    ),
    (sc.Levenshtein(), naive.compute_edit_distance),
    (sc.LCS(), lambda x, y: naive.compute_edit_distance(x, y, 2)),
]


@pytest.mark.parametrize(("distance", "reference"), UNIT_COSTS)
@pytest.mark.parametrize("max_vectors", [1, 2**16])
def test_bit_parallel_at_word_and_lane_boundaries(
    distance, reference, max_vectors, rng, monkeypatch
):
    monkeypatch.setattr(bit_parallel, "_MAX_MATCH_VECTORS", max_vectors)
    original = make_token_rows(rng, 1, 100, 100, alphabet=3)[0]
    lengths = [0, 1, 31, 32, 33, 63, 64, 65, 100]
    long_rows = [mutate_row(rng, original, 0.4, 3)[:length] for length in lengths]
    rows = sc.Sequences(long_rows + make_token_rows(rng, 60, 0, 6, alphabet=5))
    a, b = rows.slice_rows(0, 12), rows
    out = np.empty((len(a), len(b)))
    bit_parallel.count_edits(distance.get_bit_rule(), a, b, out)
    assert (out == naive.compute_matrix(reference, a.to_lists(), b.to_lists())).all()


@pytest.mark.parametrize(("distance", "reference"), UNIT_COSTS)
def test_bit_parallel_paths_at_band_boundary(distance, reference):
    for shared in (49, 50, 51, 52, 54):
        middle = list(range(shared))
        swapped = [1, 0, *middle[2:-2], middle[-1], middle[-2]]
        x, y = middle + [-1] * (100 - shared), [-2] * (100 - shared) + swapped
        rows = sc.Sequences([x, y, y[:-1]], kind="tokens")
        assert distance.costs(rows.slice_rows(0, 1), rows)[0, 1] == reference(x, y)
        assert distance.costs(rows.slice_rows(1, 2), rows)[0, 0] == reference(x, y)


def test_damerau_matches_reference_on_all_short_rows():
    rows = ["".join(row) for n in range(5) for row in itertools.product("abc", repeat=n)]
    assert (
        sc.pairwise(rows, "damerau-levenshtein")
        == naive.compute_matrix(naive.compute_damerau, rows)
    ).all()


@pytest.mark.parametrize("skipped", [0, 1, 3, 40])
def test_gapped_transposition_crosses_word_boundary(skipped):
    starts = range(27, 35)
    swapped = ["." * start + "ab" + "-" * 3 for start in starts]
    separated = ["." * start + "b" + "x" * skipped + "a" + "-" * 3 for start in starts]
    matrix = sc.pairwise(swapped + separated, "damerau-levenshtein")
    assert (np.diag(matrix, len(starts)) == skipped + 1).all()
    assert (np.diag(matrix, -len(starts)) == skipped + 1).all()


def add_square_fused(total, difference):
    """Return `total + difference * difference` with a single rounding."""
    return float(Fraction(total) + Fraction(difference) ** 2)


def test_squared_differences_use_sequential_fused_multiply_add(rng):
    def compute_euclidean(x, y):
        total = 0.0
        for difference in x - y:
            total = add_square_fused(total, difference)
        return total

    def compute_dtw(x, y):
        table = {(-1, -1): 0.0}
        for i, j in itertools.product(range(len(x)), range(len(y))):
            predecessors = [
                table.get(cell, np.inf) for cell in ((i - 1, j - 1), (i - 1, j), (i, j - 1))
            ]
            table[i, j] = add_square_fused(min(predecessors), x[i] - y[j])
        return table[len(x) - 1, len(y) - 1]

    values = rng.normal(size=(19, 6))
    rows = sc.Sequences(values)
    for distance, reference in [(sc.Euclidean(), compute_euclidean), (sc.DTW(), compute_dtw)]:
        expected = naive.compute_matrix(reference, values[:5], values)
        assert (distance.costs(rows.slice_rows(0, 5), rows) == expected).all()
        assert distance(values[0], values[1]) == np.sqrt(expected[0, 1])
    nearest = sc.Euclidean().nearest(rows.slice_rows(0, 5), rows)
    assert (
        nearest.costs == naive.compute_matrix(compute_euclidean, values[:5], values).min(axis=0)
    ).all()


def test_msm_and_optimal_matching_match_reference_in_every_lane(rng):
    series = make_number_rows(rng, 35)
    matrix = sc.pairwise(series, sc.MSM(0.5))
    assert matrix == pytest.approx(
        naive.compute_matrix(lambda x, y: naive.compute_msm(x, y, 0.5), series)
    )
    assert (matrix == matrix.T).all()

    substitution_costs = {
        pair: rng.uniform(0, 3) for pair in itertools.combinations(["t0", "t1", "t2"], 2)
    }
    rows = make_token_rows(rng, 35, 0, alphabet=3)
    expected = naive.compute_matrix(
        lambda x, y: naive.compute_edit_distance(
            x, y, lambda a, b: substitution_costs[min(a, b), max(a, b)], 0.7
        ),
        rows,
    )
    assert (sc.pairwise(rows, sc.OptimalMatching(substitution_costs, 0.7)) == expected).all()


@pytest.mark.parametrize("last_row", [0, 1, 2, 15, 16, 17, 100])
@pytest.mark.parametrize("max_slots", [1, 12, 1000])
def test_checkpoints_restore_every_row(last_row, max_slots):
    radix, count = checkpoints.plan_checkpoints(last_row, max_slots)
    slots = [None] * count
    for row in range(last_row + 1):
        slots[checkpoints.get_slot(row, radix)] = row
    for visited in range(last_row, 0, -1):
        checkpoint = checkpoints.find_checkpoint(visited, radix)
        assert slots[checkpoints.get_slot(checkpoint, radix)] == checkpoint
        for row in range(checkpoint + 1, visited):
            slots[checkpoints.get_slot(row, radix)] = row
        assert slots[checkpoints.get_slot(visited, radix)] == visited
    assert count <= max(max_slots, last_row.bit_length() + 1, 2)


@pytest.mark.parametrize("distance", [sc.DTW(), sc.DTW(2), sc.MSM(), sc.Levenshtein()], ids=repr)
def test_paths_are_optimal_and_independent_of_strip_size(distance, rng, monkeypatch):
    is_tokens = distance.reads == "tokens"
    rows = sc.Sequences(
        make_token_rows(rng, 70, 0, 30) if is_tokens else make_number_rows(rng, 20, 1, 30)
    )
    center = rows.get_row(rows.lengths.argmax())
    paths = distance.align_members(center, rows)
    expected = distance.costs(rows.stack_rows([center]), rows)[0]
    moves, starts, ends, costs = distance.trace_moves(center, rows)
    assert (costs == expected).all()
    if is_tokens:
        steps = np.concatenate(list(map(np.arange, starts, ends, strict=True)))
        is_indel = moves[steps] != alignment.DIAGONAL
        is_mismatch = center[paths.position] != rows.values[paths.item]
        assert (np.bincount(paths.member, is_indel | is_mismatch) == expected).all()
    elif distance.power == 2:
        differences = center[paths.position] - rows.values[paths.item]
        assert np.bincount(paths.member, differences**2) == pytest.approx(expected)

    for cells, checkpoint_cells in [(1, 1), (100, 1), (100, 10_000)]:
        monkeypatch.setattr(alignment, "_STRIP_CELLS", cells)
        monkeypatch.setattr(alignment, "_CHECKPOINT_CELLS", checkpoint_cells)
        assert np.array_equal(distance.align_members(center, rows), paths)


@pytest.mark.parametrize(("distance", "substitution_cost"), [(sc.Levenshtein(), 1), (sc.LCS(), 2)])
@pytest.mark.parametrize(("length", "alphabet"), [(0, 4), (1, 4), (9, 4), (25, 4), (12, 40)])
@pytest.mark.parametrize("table_bytes", [1, 2**24])
def test_edit_pass_computes_exact_gain_at_every_slot(
    distance, substitution_cost, length, alphabet, table_bytes, rng, monkeypatch
):
    monkeypatch.setattr(edit_pass, "_TABLE_BYTES", table_bytes)
    original = make_token_rows(rng, 1, 24, 24, alphabet)[0]
    rows = [mutate_row(rng, original, 0.4, alphabet) for _ in range(34)] + [[]]
    members = sc.Sequences(rows, weights=rng.integers(1, 4, len(rows)))
    contents = range(EMPTY, len(members.tokens))
    center = rng.integers(len(members.tokens), size=length, dtype=np.int32)
    slots = edit_pass.run_edit_pass(center, members, substitution_cost, margin=50)
    assert np.array_equal(slots.old[slots.old != EMPTY], center)

    for slot, old in enumerate(slots.old):
        candidates = [np.r_[slots.new[:slot], new, slots.old[slot + 1 :]] for new in contents]
        candidates = [candidate[candidate != EMPTY].astype(np.int32) for candidate in candidates]
        costs = (
            compute_total_costs(distance, members.stack_rows(candidates), members)
            / members.weights.sum()
        )
        gains = dict(zip(contents, costs[old - EMPTY] - costs, strict=True))
        best = max(gain for new, gain in gains.items() if new not in (old, EMPTY))
        assert slots.deletion_gain[slot] == pytest.approx(gains[EMPTY])
        assert gains[slots.new[slot]] > 0 or slots.new[slot] == old
        if slots.other[slot] == EMPTY:
            assert best <= -edit_pass.GAIN_TOLERANCE + 1e-6
        else:
            assert [gains[slots.other[slot]], slots.other_gain[slot]] == pytest.approx([best] * 2)


@pytest.mark.parametrize("substitution_cost", [1, 2])
@pytest.mark.parametrize("alphabet", [4, 40])
@pytest.mark.parametrize("table_bytes", [1, 2**24])
def test_edit_pass_with_sufficient_band_equals_unbanded_pass(
    substitution_cost, alphabet, table_bytes, rng, monkeypatch
):
    original = make_token_rows(rng, 1, 150, 150, alphabet)[0]
    rows = [mutate_row(rng, original, 0.15, alphabet) for _ in range(71)]
    rows = sc.Sequences([*rows, original[:100]])
    center, members = rows.get_row(0), rows.slice_rows(1, len(rows))
    unbanded = edit_pass.run_edit_pass(center, members, substitution_cost, margin=200)
    assert (unbanded.new != unbanded.old).any()
    monkeypatch.setattr(edit_pass, "_TABLE_BYTES", table_bytes)
    assert np.array_equal(
        edit_pass.run_edit_pass(center, members, substitution_cost, margin=16), unbanded
    )


@pytest.mark.parametrize(("distance", "reference"), UNIT_COSTS)
def test_adaptive_band_is_exact_and_fixed_band_overestimates(distance, reference, rng):
    shared, prefix, suffix = (make_token_rows(rng, 1, n, n, alphabet=30)[0] for n in (150, 70, 70))
    rows = sc.Sequences([shared + suffix, shared + suffix, prefix + shared], kind="tokens")
    a, b, out = rows.slice_rows(0, 2), rows.slice_rows(1, 3), np.empty((2, 2))
    expected = naive.compute_matrix(reference, a.to_lists(), b.to_lists())
    bit_parallel.count_edits(distance.get_bit_rule(), a, b, out)
    assert (out == expected).all()
    bit_parallel.count_edits(distance.get_bit_rule(), a, b, out, margin=2)
    assert (out[:, 0] == 0).all()
    assert (out[:, 1] > expected[:, 1]).all()


@pytest.mark.parametrize("substitution_cost", [1, 2])
def test_band_is_independent_of_lane_assignment(substitution_cost, rng):
    """The center must not depend on the CPU's lane count."""
    rows = sc.Sequences(sorted(make_token_rows(rng, 64, 90, 200, alphabet=3), key=len))
    center, order = rows.get_row(30), rng.permutation(64)
    rule = bit_rules.LEVENSHTEIN if substitution_cost == 1 else bit_rules.INDEL
    passes, counts = [], np.empty((2, 1, 64))
    for members, out in zip((rows, rows.take(order)), counts, strict=True):
        passes.append(edit_pass.run_edit_pass(center, members, substitution_cost, margin=1))
        bit_parallel.count_edits(rule, rows.stack_rows([center]), members, out, margin=0)
    assert np.array_equal(*passes)
    assert np.array_equal(counts[0, 0, order], counts[1, 0])
