"""Errors and warnings are structured, so Python and the command can each format them."""

import pickle

import pytest

import seqcluster as sc
from seqcluster.cli.output import print_message
from seqcluster.common.errors import InputError, SuggestedOptions


def test_suggestions_are_formatted_as_arguments_or_flags(capsys):
    error = InputError(
        'kind="x" is not a number.',
        "fix it",
        SuggestedOptions({"header": False, "na_values": ["-9", "no data"]}, "if it is missing"),
        SuggestedOptions({"case": ...}, function="read_events"),
        location="a.csv, line 2",
    )
    prefix = 'a.csv, line 2: kind="x" is not a number. Fix it, or pass '
    assert str(pickle.loads(pickle.dumps(error))) == (
        f'{prefix}header=False, na_values=["-9", "no data"] if it is missing, '
        "or call read_events(source, case=)."
    )
    print_message(error)
    assert capsys.readouterr().err == (
        f"seqcluster: error: {prefix}--no-header --na-values=-9 --na-values 'no data' "
        "if it is missing, or pass --case.\n"
    )


def test_warning_is_attributed_to_the_caller(tmp_path):
    (tmp_path / "empty.csv").touch()
    with pytest.warns(UserWarning, match="empty.csv") as records:
        sc.process_all_datasets(tmp_path, None)
    assert [record.filename for record in records] == [__file__]
