"""The recommended choice of k and the count: the search by T, with guards. See docs/method.md."""

from __future__ import annotations

from math import log

import numpy as np

from .. import progress
from .cutoff import Cutoff, Origin
from .search import BLATANT, Candidate, Search, most_usual
from .t_statistic import contrast
from .thresholds import quartiles

# Outliers must lie this many interquartile ranges above the third quartile of log LOF.
FENCE_FACTOR = 2.0
# How heavily a choice is marked down when half its k points at other outliers.
AGREEMENT_POWER = 7


class RecommendedSearch(Search):
    name = "recommended"
    smallest_k = 5  # strays beside a road show only at a small k
    points_per_neighbor = 16  # a larger k takes whole villages for strays
    large_input_ks = (7, 14, 28, 56)
    added_variance = 1.0  # gives T a value at m = 1, and stops a run of near-equal scores from looking strong
    cap = 10.0  # so that one huge score does not outweigh the other strays

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(sorted({*self.ks_to_try, *map(_half, self.ks_to_try)}))

    def choose(self, candidates: list[Candidate]) -> tuple[Candidate, int]:
        plain_to_see = candidates[0].scores > _blatant_level(candidates[0])
        best, best_merit = (most_usual(candidates), 0), -1.0
        for candidate in progress.steps(candidates):
            counts = _admissible_counts(candidate)
            if not len(counts):
                continue
            top = _top(candidate, counts[-1])
            # Flagging only some of what is blatant at the smallest k would let the highest scores hide the rest.
            hides = (plain_to_see[top].cumsum()[counts - 1] == counts) & (counts < np.count_nonzero(plain_to_see))
            merits = np.where(hides, -1, self._merits(candidate, top, counts))
            if merits.max() > best_merit:
                best, best_merit = (candidate, int(counts[merits.argmax()])), merits.max()
        return best

    def merit(self, candidate: Candidate, count: int) -> float:
        return float(self._merits(candidate, _top(candidate, count), np.array([count]))[0])

    def flagging(self, candidate: Candidate, count: int) -> Cutoff:
        if not count:  # a new point must then beat every fitted one
            threshold = max(_chance_level(candidate.k) ** 2, float(candidate.descending[0]))
            return Cutoff(candidate.k, min(threshold, BLATANT), Origin.NOTHING_STOOD_OUT)
        if 2 * count > len(candidate):  # more than any percent may flag
            return Cutoff(candidate.k, BLATANT, Origin.BLATANT)
        return super().flagging(candidate, count)

    def _merits(self, candidate: Candidate, top: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """T alone would favour a large count. The hundredth lets it still rank choices that nothing agrees with."""
        highest = np.minimum(candidate.descending[: 2 * len(top)], self.cap)
        moments = contrast(highest, np.minimum(counts, len(candidate) // 2))
        evidence = moments.t(self.added_variance) * np.sqrt(np.maximum(moments.difference, 0))
        return evidence * (_agreement(candidate, top)[counts - 1] + 0.01) ** AGREEMENT_POWER


def _admissible_counts(candidate: Candidate) -> np.ndarray:
    """The counts that take in every blatant score, and beyond those only scores that stand out."""
    chance, blatant = _chance_level(candidate.k), _blatant_level(candidate)
    convincing = min(chance**2, blatant)  # what the geometric mean of the outliers must exceed
    if candidate.descending[0] <= convincing:
        return np.arange(0)
    first, third = quartiles(candidate.descending[::-1])
    fence = third * (third / first) ** FENCE_FACTOR
    least = np.count_nonzero(candidate.descending > blatant)
    most = max(least, np.count_nonzero(candidate.descending[: len(candidate) // 4] > max(chance, fence)))
    counts, lowest = np.arange(1, most + 1), candidate.descending[:most]
    is_convincing = np.log(lowest).cumsum() > counts * log(convincing)
    splits_no_tie = lowest > candidate.descending[counts] * (1 + 2 * candidate.slack)
    return counts[(counts == least) | ((counts > least) & is_convincing & splits_no_tie)]


def _agreement(candidate: Candidate, top: np.ndarray) -> np.ndarray:
    """For each count m from 1, the share of the top m that is also in the top m at half the k."""
    half = candidate.models[_half(candidate.k)]
    at_half, counts = half.index.counted(half.scores), np.arange(1, len(top) + 1)
    highest = np.sort(np.partition(at_half, -len(top) - 1)[-len(top) - 1 :])
    # The last rank of a tie, so that the thousands of equal scores in a lattice confirm nothing.
    ranks = len(highest) - highest.searchsorted(at_half[top] - half.slack(at_half[top]))
    return np.bincount(np.maximum(counts, ranks)).cumsum()[counts] / counts


def _top(candidate: Candidate, count: int) -> np.ndarray:
    """Where the highest scores are, highest first."""
    rows = np.flatnonzero(candidate.scores >= candidate.descending[count - 1])
    return rows[candidate.scores[rows].argsort()[::-1][:count]]


def _blatant_level(candidate: Candidate) -> float:
    """Rounding must not leave a score a hair above it among the inliers."""
    return BLATANT * (1 - candidate.slack)


def _chance_level(k: int) -> float:
    """About the highest LOF in a thousand uniformly random points; a curve through simulations."""
    return float(1.15 + 10 / k**1.5)


def _half(k: int) -> int:
    return max(2, k // 2)
