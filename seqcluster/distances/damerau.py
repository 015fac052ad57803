"""The Damerau-Levenshtein distance, unrestricted and restricted."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from seqcluster.compute.vector import (
    Vector,
    add_saturating,
    in_registers,
    least,
    select_if_equal,
    splat,
)
from seqcluster.data.vocabulary import Tokens
from seqcluster.distances.edit import EditDistance, make_integer_rule
from seqcluster.distances.kernels.bit_rules import DAMERAU, RESTRICTED_DAMERAU, BitRule
from seqcluster.distances.kernels.lanes import Cell, Notes, get_narrowest_far


@dataclass(frozen=True, repr=False)
class DamerauLevenshtein(EditDistance, verified=True):
    """The minimum number of insertions, deletions, substitutions and swaps of adjacent items.

    The center is a median string.

    Parameters
    ----------
    restricted : bool, default False
        Whether swapped items are never edited again (optimal string alignment). That is slightly
        faster, but is not a metric.
    normalized : bool, default False
        Whether to divide by the length of the longer row, which gives 0 to 1.

    Examples
    --------
    >>> x, y = ["glass", "bowl"], ["bowl", "spoon", "glass"]
    >>> DamerauLevenshtein()(x, y), DamerauLevenshtein(restricted=True)(x, y)
    (2.0, 3.0)
    """

    restricted: bool = False
    normalized: bool = False

    name = "damerau-levenshtein"
    references = (
        "R. Lowrance and R. A. Wagner (1975). An extension of the string-to-string correction "
        "problem. Journal of the ACM 22, 177-183.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.restricted not in (True, False):
            raise ValueError(f"restricted must be True or False; got {self.restricted!r}.")

    def rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        far = get_narrowest_far(max(longest, len(tokens or ())))
        return DamerauRule(far, int(far) if self.restricted else 1)

    def make_alignment_rule(self, tokens: Tokens, longest: int, channels: int) -> Any:
        # A path has no move for a swap, which appears as two edits.
        return make_integer_rule(tokens, longest, substitution=1)

    def get_bit_rule(self) -> BitRule | None:
        return RESTRICTED_DAMERAU if self.restricted else DAMERAU


@in_registers(1)
class DamerauRule(NamedTuple):
    """A swap across other items is optimal only if those all lie in one of the two rows (Zhao and
    Sahni, 2019). So two running costs replace Lowrance and Wagner's tables of last occurrences.

    `notes` passes on the cost of a swap that began at an earlier match in this column or row, and
    the cell's `diagonal`.
    """

    far: Any
    skip_cost: int  # the cost of each item between the two swapped items

    def edge(self, count: int) -> Any:
        return min(count, self.far)

    def cost(self, cell: Cell) -> Vector:
        far, one = splat(self.far, cell.x), splat(1, cell.x)
        swap_down = select_if_equal(cell.x, cell.previous_y, cell.from_up[0], far)
        swap_across = select_if_equal(cell.previous_x, cell.y, cell.from_left[0], far)
        edited = least(least(cell.diagonal, cell.up), least(swap_down, swap_across))
        best = select_if_equal(cell.x, cell.y, cell.diagonal, add_saturating(edited, one))
        return least(best, add_saturating(cell.left, one))

    def notes(self, cell: Cell) -> tuple[Notes, Notes]:
        skip_cost = splat(self.skip_cost, cell.x)
        down = select_if_equal(
            cell.x, cell.y, cell.from_left[1], add_saturating(cell.from_up[0], skip_cost)
        )
        across = select_if_equal(
            cell.x, cell.y, cell.from_up[1], add_saturating(cell.from_left[0], skip_cost)
        )
        return (down, cell.diagonal), (across, cell.diagonal)


damerau_levenshtein_distance = levenshtein_on_numbers = DamerauLevenshtein()
