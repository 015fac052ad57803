"""A seed gives the labels that it gave in the release that recorded the expected values."""

import json

import pytest
from seeded_cases import CASES, EXPECTED_PATH

EXPECTED = json.loads(EXPECTED_PATH.read_bytes())


def test_every_case_has_expected_values():
    assert CASES.keys() == EXPECTED.keys()


@pytest.mark.parametrize("name", CASES)
def test_seeded_labels_are_unchanged(name):
    assert CASES[name]() == EXPECTED[name]
