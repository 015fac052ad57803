"""The invariants of reading, on generated tables whose sequences are known."""

import io
from copy import replace
from functools import cache
from itertools import combinations

import pandas as pd
import pytest
from table_generator import COMBINATIONS, make_spec, render_table

import seqcluster as sc
from seqcluster.common.errors import InputError, SuggestedOptions

pytestmark = pytest.mark.filterwarnings("ignore::seqcluster.common.errors.InputWarning")


def parametrize_specs(round_count, first_round=0):
    """Each round has one table for each combination of data set and layout."""
    first_seed = first_round * len(COMBINATIONS)
    specs = map(make_spec, range(first_seed, first_seed + round_count * len(COMBINATIONS)))
    return pytest.mark.parametrize(
        "spec", list(specs), ids="{0.data_set}-{0.layout}-{0.seed}".format
    )


get_table = cache(render_table)


def read_table(spec, **options):
    return sc.read_sequences(io.StringIO(get_table(spec).text), **options)


@cache
def try_read_table(spec):
    """Return the sequences, or the error."""
    try:
        return read_table(spec)
    except InputError as error:
        return error


@cache
def get_candidates(spec):
    return sc.inspect_table(io.StringIO(get_table(spec).text)).candidates


def get_result(data):
    """Compare items as text: NaN equals NaN, and a DataFrame's integer codes equal a file's."""
    return data.tokens is None, [list(map(str, row)) for row in data], data.weights.tolist()


def is_expected(data, spec):
    if (data.tokens is not None) != spec.has_tokens:
        return False
    rows = [list(map(str, row)) for row in data] if spec.has_tokens else data.to_lists()
    expected_rows = get_table(spec).expected_rows
    if spec.layout == "periods":  # the periods of one case are adjacent in any row order
        return sorted(rows) == sorted(expected_rows)
    return rows == expected_rows


def get_outcome(spec):
    data = try_read_table(spec)
    if isinstance(data, InputError):
        return "rejected"
    return "correct" if is_expected(data, spec) else "misread"


def find_expected_options(spec):
    """Return the options that give the known sequences."""
    if get_outcome(spec) == "correct":
        return {}
    options = next((c.options for c in get_candidates(spec) if is_expected(c.read(), spec)), None)
    assert options is not None, "no candidate gives the known sequences"
    return options


def read_frame(spec):
    return pd.read_csv(
        io.StringIO(get_table(spec).text),
        sep=spec.separator,
        decimal=spec.decimal,
        skiprows=2 * spec.has_title,
        names=range(count_columns(spec)) if spec.layout == "headerless" else None,
    )


def count_columns(spec):
    return 1 + max(line.count(spec.separator) for line in get_table(spec).text.splitlines())


@parametrize_specs(4)
def test_table_is_not_misread(spec):
    assert get_outcome(spec) != "misread", try_read_table(spec)


@parametrize_specs(4)
def test_rejected_table_has_expected_candidate(spec):
    if get_outcome(spec) == "rejected":
        assert any(is_expected(candidate.read(), spec) for candidate in get_candidates(spec))


@parametrize_specs(2)
def test_layout_is_independent_of_row_count(spec):
    if spec.layout == "transposed":
        larger = replace(spec, step_count=4 * spec.step_count)
    else:
        larger = replace(spec, sequence_count=4 * spec.sequence_count)
    assert get_outcome(larger) == get_outcome(spec)


@parametrize_specs(2)
def test_layout_is_independent_of_row_order(spec):
    for row_order in ("by time", "shuffled"):
        assert get_outcome(replace(spec, row_order=row_order)) == get_outcome(spec), row_order


@parametrize_specs(1)
def test_layout_is_independent_of_name_case(spec):
    for name_case in ("lower", "upper", "title"):
        assert get_outcome(replace(spec, name_case=name_case)) == get_outcome(spec), name_case


@parametrize_specs(1)
def test_candidates_are_selectable_and_distinct(spec):
    results = []
    for number, candidate in enumerate(get_candidates(spec), start=1):
        results.append(get_result(candidate.read()))
        assert get_result(read_table(spec, **candidate.options)) == results[-1], candidate
        if number in (1, len(get_candidates(spec))):  # each call lists all the candidates again
            assert get_result(read_table(spec, layout=number)) == results[-1], candidate
    assert all(first != second for first, second in combinations(results, 2))
    if get_outcome(spec) != "rejected":
        assert get_result(try_read_table(spec)) == results[0]


@parametrize_specs(4)
def test_suggestions_succeed_in_one_round(spec):
    if get_outcome(spec) == "rejected":
        error = try_read_table(spec)
        suggestions = [s for s in error.suggestions if isinstance(s, SuggestedOptions)]
        assert suggestions, error
        for suggestion in suggestions:
            reader = getattr(sc, suggestion.function or "read_sequences")
            reader(io.StringIO(get_table(spec).text), **suggestion.options)


@parametrize_specs(2)
def test_every_column_is_accounted_for(spec):
    table, data = get_table(spec), read_table(spec, **find_expected_options(spec))
    if spec.layout == "headerless":
        kept_count = len(data.attributes.columns) + (data.ids != list(range(len(data))))
        assert kept_count >= len(spec.distractors) + bool(spec.id_style)
    roles = data.source.get_options("columns")
    role_names = [roles.get(role) for role in ("id_column", "case", "time", "end", "duration")]
    accounted_names = {*data.attributes.columns, *pd.Series(role_names).explode()}
    for name in set(table.other_names) - accounted_names:
        assert f'"{name}"' in " ".join(data.source.notes)


@parametrize_specs(2)
def test_frame_is_read_like_file(spec):
    from_file = try_read_table(spec)
    if isinstance(from_file, InputError):
        with pytest.raises(InputError):
            sc.read_sequences(read_frame(spec))
    else:
        assert get_result(sc.read_sequences(read_frame(spec))) == get_result(from_file)


@parametrize_specs(1, first_round=1)
def test_saved_result_predicts_training_labels(spec, tmp_path):
    data = read_table(spec, **find_expected_options(spec))
    result = sc.k_medoids(3, data, seed=0)
    result.save(tmp_path / "model.json")
    model, frame = sc.load(tmp_path / "model.json"), read_frame(spec)
    labels = list(result.labels)
    assert list(model.predict(frame)) == labels

    if spec.layout == "transposed":
        subset, count = frame.iloc[:, :3], 2
    elif spec.layout in ("long", "spells", "periods"):
        cases = frame[get_table(spec).case_name]
        subset = frame[cases.isin(cases.unique()[:2])]
        count = 2 * len(data) // cases.nunique()
    else:
        subset, count = frame.head(2), 2
    assert list(model.predict(subset)) == labels[:count]
