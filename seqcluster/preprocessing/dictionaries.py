"""Dictionaries between tokens and integer codes."""

from collections.abc import Mapping, MutableSequence
from itertools import chain
from typing import Any

from seqcluster.common.types import Data
from seqcluster.data.labels import extract_labels
from seqcluster.data.vocabulary import Code
from seqcluster.preprocessing.inputs import to_sequences
from seqcluster.readers import is_frame


def create_dicts(data: Data) -> tuple[dict[Any, Code], dict[Code, Any]]:
    """Dictionaries from token to code and back.

    Parameters
    ----------
    data : Data
        Rows of tokens.

    Returns
    -------
    to_code : dict
        Each token's code: 1, 2, 3 ... in order of appearance. Codes are labels, never quantities.
    to_token : dict
        Each code's token.

    Examples
    --------
    >>> create_dicts([["glass", "bowl"], ["bowl", "spoon"]])
    ({'glass': 1, 'bowl': 2, 'spoon': 3}, {1: 'glass', 2: 'bowl', 3: 'spoon'})
    """
    tokens = dict.fromkeys(chain.from_iterable(_get_rows(data)))
    to_code = {token: Code(number) for number, token in enumerate(tokens, start=1)}
    return to_code, {code: token for token, code in to_code.items()}


def convert_with_dictionary(data: MutableSequence[Any], dictionary: Mapping[Any, Any]) -> None:
    """Replace every item of a list of rows by its entry in a dictionary, in place.

    Zeros that pad a row of codes are dropped. If an item has no entry, nothing is changed.

    Parameters
    ----------
    data : list of rows
        The rows to change.
    dictionary : mapping
        One of the two from `create_dicts`, or your own.

    Examples
    --------
    >>> rows = [["low", "high"], ["low"]]
    >>> convert_with_dictionary(rows, {"low": 0, "high": 4})
    >>> rows
    [[0, 4], [0]]
    """
    if not isinstance(data, MutableSequence):
        raise TypeError(
            f"convert_with_dictionary changes a list of rows in place; got {type(data).__name__}. "
            "Pass a list of lists, such as read_data returns."
        )
    is_padded = 0 not in dictionary and any(isinstance(key, Code) for key in dictionary)
    converted = []
    for index, row in enumerate(data):
        items = list(row)
        while is_padded and items and items[-1] == 0:
            items.pop()
        try:
            converted.append([dictionary[item] for item in items])
        except KeyError as error:
            raise KeyError(
                f"row {index}: {error.args[0]!r} is not in the dictionary. "
                "Build the dictionary from all the rows, and convert each row once."
            ) from None
    for index, items in enumerate(converted):
        if isinstance(data[index], list):
            data[index][:] = items
        else:
            data[index] = items


def max_dim(data: Data) -> int:
    """The length of the longest row.

    Parameters
    ----------
    data : Data
        The rows.

    Returns
    -------
    int
        The length, or 0 if there are no rows.

    Examples
    --------
    >>> max_dim([["glass", "bowl"], ["cup"]])
    2
    """
    return max(map(len, _get_rows(data)), default=0)


def _get_rows(data: Data) -> Any:
    """Iterating over a DataFrame or a mapping would give its labels, not its rows."""
    return to_sequences(data, "auto") if is_frame(data) else extract_labels(data).rows
