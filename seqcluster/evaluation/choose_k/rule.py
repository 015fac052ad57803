"""The "auto" rule, which docs/choosing-k.md tells in words.

It first asks whether the rows have any structure. If they do, k is the largest count that an elbow,
a run of valleys or a peak of the silhouette shows; or else the most useful division.
"""

from collections.abc import Callable
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from seqcluster.common.types import Array
from seqcluster.evaluation.choose_k.chance import NullTestResult
from seqcluster.evaluation.choose_k.scores import PENALIZED, PENALTY, Scores, Trial
from seqcluster.evaluation.elbow import MIN_SLOPE_RATIO

Evidence = Literal["separate", "overlapping", "none"]

FEW = 10
"""So many clusters are always tried. More must show in the cost or the silhouette."""

LOOSE = 0.5
"""Clusters with a lower silhouette are weak, and may each be several."""

# In many dimensions noise can have a clear valley, but seldom this many standard errors deep.
_SURE = 5.5
# A count of groups is believed once this many values of k in a row have shown it.
_AGREEING = 4
# Among points in d dimensions, the cost falls as k to the power of -2 / d.
_FAST = 0.7
# Cutting long clusters into round pieces seldom raises the silhouette by this factor.
_FAR_BETTER = 1.3
# Silhouettes that show clusters in rows too few for a valley: among distinct rows, and by repeats.
_TIGHT, _REPEATED = 0.75, 0.9
# Cutting one or two real clusters in half leaves less than this share of the silhouette.
_SHARP_FALL = 0.8
# A silhouette is as good as the highest at this share of it.
_NEAR_TOP = 0.98
# Shares of the mean size: below the first a cluster is small, and a single row needs the second.
_SMALL, _LARGE = 0.2, 0.75


class Verdict(NamedTuple):
    k: int
    why: str
    measure: str
    """The column that decided."""
    evidence: Evidence | None = None
    """None unless the reason itself shows more than the valleys at this k do."""
    runner_up: int | None = None
    finer: int | None = None
    """A larger k whose clusters make up the groups that were counted."""


def automatic(scores: Scores, chance: Callable[[], NullTestResult | None]) -> Verdict:
    """The k that the rows bear out. `chance` takes time, and is called only if it is needed."""
    if not _has_valleys(scores) and (tight := _by_tightness(scores)):
        return tight
    if not has_structure(scores, chance):
        return _undivided(scores, chance())
    elbow = _by_elbow(scores)
    counts = [found for found in (_by_groups(scores, elbow), elbow or _by_peak(scores)) if found]
    # Groups within groups can give several counts. The finest loses least.
    if counts:
        return max(counts, key=attrgetter("k"))
    useful = by_usefulness(scores)
    return _by_deep_valleys(scores, useful.k) or useful


def has_structure(scores: Scores, chance: Callable[[], NullTestResult | None]) -> bool:
    """Whether valleys, or else the fall in cost, show more than rows without groups would."""
    if any(trial.separate > 1 and trial.deepest_valley > _SURE for trial in scores.trials):
        return True
    compared = chance()
    return _has_valleys(scores) if compared is None else compared.beaten


def _has_valleys(scores: Scores) -> bool:
    return any(trial.separate > 1 for trial in scores.trials)


def _by_elbow(scores: Scores) -> Verdict | None:
    """The sharpest elbow that neither halves one cloud nor merely sets outliers aside."""
    ratios = scores.bends()
    for k in (
        np.argsort(-ratios, kind="stable")[: np.count_nonzero(ratios > MIN_SLOPE_RATIO)] + 1
    ).tolist():
        trial = scores.at(k)
        large = int(_are_large(trial).sum())
        needless = 1 < large < k and large == trial.separate == scores.at(large).separate
        if not (trial.valley <= 0 or needless):
            why = (
                f"the cost has its elbow there: it falls {ratios[k - 1]:.1f} times as steeply "
                f"into k={k} as just after it"
            )
            # Clusters of a few rows each cannot show clear valleys, however far apart they are.
            is_separate = trial.is_separate or trial.distinct_silhouette > LOOSE
            return Verdict(k, why, "bend", "separate" if is_separate else "overlapping")
    return None


def falls_fast(scores: Scores, k: int) -> bool:
    """Whether the cost falls towards k as it does for points in up to three dimensions."""
    return scores.at(k).cost < (k / (k // 2)) ** -_FAST * scores.at(k // 2).cost


def _by_groups(scores: Scores, elbow: Verdict | None) -> Verdict | None:
    """For long or very unequal clusters, which the cost would rather cut than part."""
    runs = [list(run) for _, run in groupby(scores.trials, attrgetter("separate"))]
    fewest = elbow.k + 1 if elbow else 2
    runs = [run for run in runs if len(run) >= _AGREEING and fewest <= run[0].separate <= FEW]
    if not runs:
        return None
    first, *_, last = max(runs, key=lambda run: run[0].separate)
    groups = first.separate
    # Far outliers take centres first, and the groups need theirs too.
    k = first.k if first.is_separate and scores.at(groups).separate != groups else groups
    if not scores.at(k).is_separate and not falls_fast(scores, last.k):
        return None  # in many dimensions, k-means finds such groups itself if they are real
    silhouettes = scores.penalized_silhouettes()
    if silhouettes[k:].max() > _FAR_BETTER * silhouettes[1:k].max() > 0:
        return None  # the groups are few only because several clusters overlap
    why = (
        f"every clustering from k={first.k} to k={last.k} shows {groups} groups between which the "
        "rows thin out clearly"
    )
    return Verdict(k, why, "separate", "separate", elbow.k if elbow else None, last.k)


def _by_peak(scores: Scores) -> Verdict | None:
    """For clusters that are too small to bend the cost or to fill the windows of a valley."""
    values = scores.each(lambda trial: trial.distinct_silhouette)
    top = np.nanmax(values)
    near_top = np.flatnonzero(values >= min(top, _NEAR_TOP * top))
    k, after = int(near_top[-1]) + 1, values[near_top[-1] + 1 :][:2]
    if not (after < _SHARP_FALL * values[k - 1]).any():
        return None
    if not _divides(scores.at(k)) or scores.at(k).outliers:
        return None
    why = f"the {_silhouette_name(scores)} stays at its highest up to there, and then falls sharply"
    return Verdict(k, why, "distinct_silhouette")


def _by_deep_valleys(scores: Scores, useful: int) -> Verdict | None:
    """Fewer clusters that are surely separate, if the useful division only cuts them up.

    One waveform at all phases forms a ring, and each cut through a ring raises the silhouette.
    """
    most = max(trial.separate for trial in scores.trials)
    sure = [trial for trial in scores.trials if trial.valley > _SURE and not trial.outliers]
    if not sure or not most - 1 <= sure[-1].k < useful or scores.at(useful).is_separate:
        return None
    why = (
        f"it is the largest k at which every valley is {_SURE} standard errors deep, and no k "
        "shows more than one further group"
    )
    return Verdict(sure[-1].k, why, "valley", runner_up=useful)


def by_usefulness(scores: Scores) -> Verdict:
    """The division with the best silhouette, after a penalty for each cluster."""
    values = scores.penalized_silhouettes()
    ranked = (np.argsort(-values[1:], kind="stable") + 2).tolist()
    dividing = [k for k in ranked if _divides(scores.at(k))]
    best, *others = dividing or ranked
    why = (
        f"it has the highest {_silhouette_name(scores)} for k from 2 to {len(values)}, once "
        f"{PENALTY} is taken off for each cluster"
    )
    if len(values) > PENALIZED:
        why += f" up to {PENALIZED}"
    if best != ranked[0]:
        why += ", among the clusterings that do more than set a few rows aside"
    close = [k for k in others if values[k - 1] > values[best - 1] - PENALTY]
    return Verdict(best, why, "penalized_silhouette", runner_up=close[0] if close else None)


def _silhouette_name(scores: Scores) -> str:
    return "distinct silhouette" if (scores.sample.weights > 1).any() else "silhouette"


def _divides(trial: Trial) -> bool:
    """Setting aside a few odd rows, or one repeated variant, divides nothing."""
    is_variant = (np.bincount(trial.labels) == 1) & (trial.sizes < _LARGE * trial.sizes.mean())
    return trial.is_separate or (int(_are_large(trial).sum()) > 1 and not is_variant.any())


def _are_large(trial: Trial) -> Array:
    return trial.sizes > _SMALL * trial.sizes.mean()


def _is_distinct(trial: Trial) -> bool:
    """Whether no cluster is small, a single case, or a mere variant one edit from another."""
    apart = trial.sample.distances[np.ix_(trial.medoids, trial.medoids)]
    variants = np.count_nonzero(apart <= 1.5 * trial.sample.resolution) - len(apart)
    return variants == 0 and bool(_are_large(trial).all() and trial.sizes.min() >= 2)


def telling_silhouette(trial: Trial) -> float:
    """The silhouette in which repeats count, where they tell of clusters; else the distinct one.

    Many measurements that each occur several times are no clusters, but sequences of tokens are.
    """
    has_tokens = trial.sample.rows.kind == "tokens"
    may_tell = trial.silhouette > trial.distinct_silhouette and (has_tokens or trial.k <= FEW)
    return trial.silhouette if may_tell and _is_distinct(trial) else trial.distinct_silhouette


def _by_tightness(scores: Scores) -> Verdict | None:
    """For a few rows, or repeats of a few, which cannot fill the windows of a valley."""
    tight = [one for one in scores.trials if one.distinct_silhouette > _TIGHT and _is_distinct(one)]
    tight = tight or [one for one in scores.trials if telling_silhouette(one) > _REPEATED]
    if not tight:
        return None
    best = max(tight, key=lambda trial: trial.silhouette)
    why = f"these clusters are tight and far apart, with a silhouette of {best.silhouette:.2f}"
    return Verdict(best.k, why, "silhouette", "separate")


def _undivided(scores: Scores, chance: NullTestResult | None) -> Verdict:
    why = f"for no k up to {len(scores)} do the rows thin out between clusters more than by chance"
    if chance is not None:
        why += f", and clusters explain about as much of them as of {chance.reference}"
    return Verdict(1, why, "separate", "none")
