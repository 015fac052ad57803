"""The longest common subsequence (LCS) distance."""

from dataclasses import dataclass
from typing import Any

from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.edit import EditDistance, make_integer_rule
from seqcluster.distances.kernels.bit_rules import INDEL, BitRule


@dataclass(frozen=True, repr=False)
class LCS(EditDistance, verified=True):
    """The minimum number of insertions and deletions. The center is a median string.

    That is the sum of both lengths minus twice the length of the longest common subsequence.

    Parameters
    ----------
    normalized : bool, default False
        Whether to divide by the sum of both lengths, which gives 0 to 1.

    Examples
    --------
    >>> LCS()("kitten", "sitting")
    5.0
    """

    normalized: bool = False

    name = "lcs"
    references = (
        "R. A. Wagner and M. J. Fischer (1974). The string-to-string correction problem. "
        "Journal of the ACM 21, 168-173.",
    )

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        return make_integer_rule(tokens, longest, substitution=2)

    def get_bit_rule(self) -> BitRule | None:
        return INDEL

    def get_max_costs(self, tokens: Tokens) -> tuple[float, float]:
        return 2.0, 1.0
