"""The Levenshtein distance."""

from dataclasses import dataclass
from typing import Any

from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.edit import EditDistance, make_integer_rule
from seqcluster.distances.kernels.bit_rules import LEVENSHTEIN, BitRule


@dataclass(frozen=True, repr=False)
class Levenshtein(EditDistance, verified=True):
    """The minimum number of insertions, deletions and substitutions.

    The center is a median string.

    Parameters
    ----------
    normalized : bool, default False
        Whether to divide by the length of the longer row, which gives 0 to 1.

    Examples
    --------
    >>> Levenshtein()("kitten", "sitting")
    3.0
    >>> Levenshtein(normalized=True)("acme", "acne")
    0.25
    """

    normalized: bool = False

    name = "levenshtein"
    references = (
        "V. I. Levenshtein (1966). Binary codes capable of correcting deletions, insertions, "
        "and reversals. Soviet Physics Doklady 10, 707-710.",
    )

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        return make_integer_rule(tokens, longest, substitution=1)

    def get_bit_rule(self) -> BitRule | None:
        return LEVENSHTEIN
