"""The recommended choice of k and the count: the search by T, with guards. See docs/method.md."""

from __future__ import annotations

from dataclasses import replace
from math import log

import numpy as np

from .. import progress
from .decision import Decision, Origin
from .search import Candidate, Search, most_usual
from .t_statistic import contrast
from .thresholds import quartiles

# Outliers must lie this many interquartile ranges above the third quartile of log LOF.
FENCE_FACTOR = 2.0
# An LOF above this is left among the inliers only when no other count is admissible.
BLATANT = 5.0
# How heavily a candidate is marked down when half its k points at other outliers.
AGREEMENT_POWER = 6
# More points than this, of which half the k confirms less than this share, are a small cluster.
LARGEST_HUDDLE, LEAST_AGREEMENT = 10, 1 / 3


class RecommendedSearch(Search):
    name = "recommended"
    added_variance = 1.0  # gives T a value at m = 1, and stops a run of near-equal scores from looking strong
    cap = 10.0  # so that one huge score does not hide the other strays

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(sorted({*self.ks_to_try, *map(_half, self.ks_to_try)}))

    def choose(self, candidates: list[Candidate]) -> tuple[Candidate, int]:
        best, best_standing = (most_usual(candidates), 0), (False, -1.0)
        for candidate in progress.steps(candidates):
            counts = _admissible_counts(candidate)
            if not len(counts):
                continue
            strength, agreement = self._evidence(candidate, counts), _agreement(candidate, counts)
            strongest = strength.argmax()
            # Once k exceeds the size of a cluster, that whole cluster scores high. Half the k sees through it.
            if counts[strongest] > LARGEST_HUDDLE and agreement[strongest] < LEAST_AGREEMENT:
                continue
            complete = candidate.descending[counts] <= BLATANT
            merits = np.where(complete | ~complete.any(), strength * _confirmation(agreement), -1)
            standing = (bool(complete.any()), float(merits.max()))
            if standing > best_standing:
                best, best_standing = (candidate, int(counts[merits.argmax()])), standing
        return best

    def merit(self, candidate: Candidate, count: int) -> float:
        only = np.array([count])
        return float((self._evidence(candidate, only) * _confirmation(_agreement(candidate, only)))[0])

    def flagging(self, candidate: Candidate, count: int) -> Decision:
        if not count:  # a new point must then beat every fitted one
            threshold = max(_convincing_level(candidate.k), float(candidate.descending[0]))
            return Decision(candidate.k, threshold, Origin.NOTHING_STOOD_OUT)
        decision = super().flagging(candidate, count)
        if decision.threshold <= BLATANT:
            return decision
        # The threshold is the score of the mildest stray. If all are wild, it would let blatant new ones pass.
        return replace(decision, for_new_points=Decision(candidate.k, BLATANT, Origin.CAPPED))

    def _evidence(self, candidate: Candidate, counts: np.ndarray) -> np.ndarray:
        """T, weighted towards a large difference. Alone it would favour a large count."""
        moments = contrast(np.minimum(candidate.descending, self.cap), counts)
        return moments.t(self.added_variance) * moments.difference


def _half(k: int) -> int:
    return max(2, k // 2)


def _slack(candidate: Candidate) -> float:
    """The relative rounding error of the scores, at this k and at half of it."""
    return max(float(np.max(candidate.models[k].slack(np.ones(1)))) for k in (candidate.k, _half(candidate.k)))


def _agreement(candidate: Candidate, counts: np.ndarray) -> np.ndarray:
    """For each count m, the share of the top m that is also in the top m at half the k."""
    whole, half = candidate.models[candidate.k], candidate.models[_half(candidate.k)]
    # Half the k cannot see out of a larger stack, so it has no say on one.
    at_half = whole.index.counted(np.where(whole.index.weights > half.k, whole.scores, half.scores))
    most = int(counts.max())
    top = np.flatnonzero(candidate.scores >= candidate.descending[most - 1])
    top_at_half = at_half[top[candidate.scores[top].argsort()[::-1][:most]]]
    # The last rank of a tie, so that the thousands of equal scores in a lattice confirm nothing.
    ranks = len(at_half) - np.sort(at_half).searchsorted(top_at_half * (1 - _slack(candidate)))
    in_both_from = np.maximum(np.arange(1, most + 1), np.minimum(ranks, most + 1))
    return np.bincount(in_both_from).cumsum()[counts] / counts


def _confirmation(agreement: np.ndarray) -> np.ndarray:
    """The factor on the evidence. The hundredth lets T still rank candidates of which none is confirmed."""
    return (agreement + 0.01) ** AGREEMENT_POWER


def _chance_level(k: int) -> float:
    """About the highest LOF in a thousand uniformly random points; a curve through simulations."""
    return float(1.15 + 10 / k**1.5)


def _convincing_level(k: int) -> float:
    """What outliers must reach on (geometric) average: twice the chance level, in logarithms."""
    return _chance_level(k) ** 2


def _admissible_counts(candidate: Candidate) -> np.ndarray:
    """The counts whose outliers neither chance nor the ordinary spread of this data explains."""
    first, third = quartiles(candidate.descending[::-1])
    fence = min(third * (third / first) ** FENCE_FACTOR, BLATANT)
    lowest = candidate.descending[: len(candidate) // 4]
    lowest = lowest[lowest > max(_chance_level(candidate.k), fence)]
    counts = np.arange(1, len(lowest) + 1)
    is_convincing = np.log(lowest).cumsum() > counts * log(_convincing_level(candidate.k))
    splits_no_tie = lowest > candidate.descending[counts] * (1 + 2 * _slack(candidate))
    return counts[is_convincing & splits_no_tie]
