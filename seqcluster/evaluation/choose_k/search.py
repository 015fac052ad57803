"""How far a sweep goes, and the verdict on it."""

from functools import cache, partial
from itertools import count

import numpy as np

from seqcluster.clustering.sweep import Sweep
from seqcluster.compute.parallel import track_progress
from seqcluster.evaluation.choose_k import rule
from seqcluster.evaluation.choose_k.chance import run_null_test
from seqcluster.evaluation.choose_k.criteria import MEASURES
from seqcluster.evaluation.choose_k.rule import Verdict
from seqcluster.evaluation.choose_k.scores import PENALTY, Scores, Trial
from seqcluster.evaluation.elbow import MIN_SLOPE_RATIO

# The sweep goes this many values of k beyond the last that could be the answer.
_PATIENCE = 4
# As k doubles, the silhouette is still rising if it grows by this factor.
_RISING = 1.15


def search(sweep: Sweep, criterion: str, max_clusters: int | None) -> tuple[Scores, Verdict]:
    """The trials up to `max_clusters`, or as far as they went, and the k that `criterion` picks.

    The automatic rule first decides on its own range, so that no limit beyond its answer moves it.
    """
    sample, partitions = sweep.sample, iter(sweep)
    chance = cache(partial(run_null_test, sample, sweep.problem))
    scores = Scores([Trial(1, sample, next(partitions))])

    def extend(last: int | None) -> None:
        for k in track_progress(count(len(scores) + 1), "trying each k"):
            done = k > last if last else _is_past_best(scores, criterion)
            if done or (partition := next(partitions, None)) is None:
                return
            scores.trials.append(Trial(k, sample, partition))

    def decide(scores: Scores) -> Verdict:
        if len(scores) == 1:
            why = "all the rows are the same" if scores.at(1).cost == 0 else "no other k was tried"
            return Verdict(1, why, "cost", "none")
        if pick := criterion != "auto" and MEASURES[criterion].pick:
            return pick(scores, criterion)
        return rule.automatic(scores, chance)

    extend(None if criterion == "auto" else max_clusters)
    verdict, searched = decide(scores), len(scores)
    if max_clusters and max_clusters > searched:
        extend(max_clusters)
        further = decide(scores)
        verdict = further if further.k > searched else verdict
    if verdict.finer and not scores.at(verdict.k).is_separate:
        _regroup(sweep, scores, verdict.k, scores.at(verdict.finer))
    if max_clusters and verdict.k > max_clusters:
        limited = scores.up_to(max_clusters)
        within = rule.by_usefulness(limited) if max_clusters > 1 else decide(limited)
        verdict = within._replace(runner_up=verdict.k)
    if verdict.evidence is None:
        trial = scores.at(verdict.k)
        if trial.is_separate:
            verdict = verdict._replace(evidence="separate")
        else:
            shown = verdict.k > 1 and rule.has_structure(scores, chance)
            verdict = verdict._replace(evidence="overlapping" if shown else "none")
    return scores, verdict


def _is_past_best(scores: Scores, criterion: str) -> bool:
    """Whether the sweep has gone well beyond every sign of more clusters."""
    k = len(scores)
    if k < rule.FEW:
        return False
    # Taken in the order of k, each silhouette is a small update of the one before.
    penalized = scores.penalized_silhouettes()
    now, halfway = (rule.telling_silhouette(scores.at(at)) for at in (k, k // 2))
    if now > max(_RISING * halfway, halfway + PENALTY):
        return False
    # In few dimensions, where the cost falls fast, many small clusters look like one cloud, or
    # like a few loose ones, until k nears their number.
    if rule.falls_fast(scores, k):
        best = max(trial.distinct_silhouette for trial in scores.trials[1:])
        is_loose = best < rule.LOOSE and k**2 < scores.distinct
        lately = max(trial.distinct_silhouette for trial in scores.trials[-_PATIENCE:])
        if is_loose or lately == best:
            return False
    candidates = [
        *(trial.separate for trial in scores.trials if trial.is_separate),
        *(np.flatnonzero(scores.bends() > MIN_SLOPE_RATIO) + 1).tolist(),
        max(scores.trials, key=lambda trial: min(trial.separate, rule.FEW)).k,
        int(np.nanargmax(penalized)) + 1,
    ]
    # Some criteria never stop improving as repeated rows get clusters of their own.
    if k**2 < scores.distinct and (pick := criterion != "auto" and MEASURES[criterion].pick):
        candidates.append(pick(scores, criterion).k)
    return k >= max(candidates) + _PATIENCE


def _regroup(sweep: Sweep, scores: Scores, k: int, finer: Trial) -> None:
    """Start the partition for k again, from the groups that a finer one shows.

    The lowest cost may halve a large cluster before it tells two small ones apart.
    """
    groups = np.where(finer.groups < 0, finer.groups.max(), finer.groups)
    partition = sweep.refine_labels(groups[finer.labels])
    if partition is not None and partition.k == k:
        trial = Trial(k, sweep.sample, partition)
        if trial.separate > scores.at(k).separate:
            scores.trials[k - 1] = trial
