"""The measures: the columns of `Choice.table`, and the k that each picks as a criterion."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.evaluation.choose_k.rule import Verdict
from seqcluster.evaluation.choose_k.scores import Scores, Trial
from seqcluster.evaluation.elbow import compute_explained_fractions, find_elbow

_SMALLEST_SHARE = 0.05
# A runner-up is named if its score is within this share of the winner's.
_CLOSE = 0.05


class Measure(NamedTuple):
    """One column."""

    title: str
    column: Callable[[Scores], Array]
    pick: Callable[[Scores, str], Verdict] | None = None
    """Given the column's name, the k that it picks; None if it is no criterion."""


def each(measure: Callable[[Trial], float]) -> Callable[[Scores], Array]:
    """The column of a measure that needs only the trial for one k."""
    return lambda scores: scores.each(measure)


def _index(name: str) -> Callable[[Scores], Array]:
    return lambda scores: scores.index(name)


def highest(scores: Scores, name: str) -> Verdict:
    """The k at which a column peaks."""
    return _best(scores, name, "highest")


def _lowest(scores: Scores, name: str) -> Verdict:
    return _best(scores, name, "lowest")


def _best(scores: Scores, name: str, end: str) -> Verdict:
    words = name.replace("_", " ")
    # With a cluster for each distinct row, these measures are perfect or undefined by definition.
    values = MEASURES[name].column(scores)[: max(scores.distinct - 1, 2)]
    best, second = np.argsort(-values if end == "highest" else values, kind="stable")[:2].tolist()
    if np.isnan(values[best]):
        return Verdict(1, f"the rows are too few for a {words}", name)
    is_close = np.isclose(values[second], values[best], rtol=_CLOSE, atol=0)
    why = f"it has the {end} {words} ({values[best]:,.4g})"
    return Verdict(best + 1, why, name, runner_up=second + 1 if is_close else None)


def _at_the_elbow(scores: Scores, name: str) -> Verdict:
    k = find_elbow(scores.costs(), scores.distinct)
    return Verdict(k or 1, f"the cost has {'its elbow there' if k else 'no elbow'}", name)


def _at_the_elbow_of_r2(scores: Scores, name: str) -> Verdict:
    # It rises with every k, so its highest value would always be the last.
    k = find_elbow(1 - scores.index(name), scores.distinct)
    return Verdict(k or 1, f"{name} has {'its elbow there' if k else 'no elbow'}", name)


def _last_with_large_clusters(scores: Scores, name: str) -> Verdict:
    sizes = MEASURES[name].column(scores)
    k = int(np.flatnonzero(sizes >= _SMALLEST_SHARE * sizes[0])[-1]) + 1
    why = f"it is the largest k at which every cluster has {_SMALLEST_SHARE:.0%} of the rows"
    return Verdict(k, why, name)


MEASURES: dict[str, Measure] = {
    "cost": Measure("Cost", Scores.costs, _at_the_elbow),
    "explained": Measure(
        "Share of cost explained",
        lambda scores: compute_explained_fractions(scores.costs()),
        _at_the_elbow,
    ),
    "silhouette": Measure("Silhouette", each(lambda trial: trial.silhouette), highest),
    "medoid_silhouette": Measure("Medoid silhouette", each(Trial.medoid_silhouette), highest),
    "variance_ratio": Measure("Variance ratio", Scores.variance_ratios, highest),
    "smallest_cluster": Measure(
        "Smallest cluster", each(lambda trial: trial.sizes.min()), _last_with_large_clusters
    ),
    "separate": Measure("Separate groups", each(lambda trial: trial.separate)),
    "valley": Measure("Shallowest valley", each(lambda trial: trial.valley)),
    "bend": Measure("Bend in the cost", Scores.bends),
    "distinct_silhouette": Measure(
        "Distinct silhouette", each(lambda trial: trial.distinct_silhouette)
    ),
    "penalized_silhouette": Measure("Penalised silhouette", Scores.penalized_silhouettes, highest),
    "PBC": Measure("Point-biserial correlation", _index("PBC"), highest),
    "HG": Measure("Hubert's gamma", _index("HG"), highest),
    "HC": Measure("Hubert's C", _index("HC"), _lowest),
    "ASW": Measure("Average silhouette width", _index("ASW"), highest),
    "ASWw": Measure("Weighted silhouette width", _index("ASWw"), highest),
    "CH": Measure("Pseudo F", _index("CH"), highest),
    "R2": Measure("Pseudo R2", _index("R2"), _at_the_elbow_of_r2),
}

CRITERIA = ("auto", *(name for name, measure in MEASURES.items() if measure.pick))
