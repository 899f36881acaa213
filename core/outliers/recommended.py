"""The recommended choice of k and the count: the search by T, with guards. See docs/method.md."""

from __future__ import annotations

from math import log

import numpy as np

from .. import progress
from .cutoff import Cutoff, Origin
from .search import BLATANT, Trial
from .search_rule import Search, most_usual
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

    def choose(self, trials: list[Trial]) -> tuple[Trial, int]:
        plain_to_see = trials[0].scores > _blatant_level(trials[0])
        best = most_usual(trials), 0
        best_merit = -1.0
        for trial in progress.steps(trials):
            counts = _admissible_counts(trial)
            if not len(counts):
                continue
            top = _top(trial, counts[-1])
            # Flagging only some of what is blatant at the smallest k would let the highest scores hide the rest.
            hides = (plain_to_see[top].cumsum()[counts - 1] == counts) & (counts < np.count_nonzero(plain_to_see))
            merits = np.where(hides, -1, self._merits(trial, top, counts))
            if merits.max() > best_merit:
                best = trial, int(counts[merits.argmax()])
                best_merit = merits.max()
        return best

    def merit(self, trial: Trial, count: int) -> float:
        return float(self._merits(trial, _top(trial, count), np.array([count]))[0])

    def flagging(self, trial: Trial, count: int) -> Cutoff:
        if not count:  # a new point must then beat every fitted one
            threshold = max(_chance_level(trial.k) ** 2, float(trial.descending[0]))
            return Cutoff(trial.k, min(threshold, BLATANT), Origin.NOTHING_STOOD_OUT)
        if 2 * count > len(trial):  # more than any percent may flag
            return Cutoff(trial.k, BLATANT, Origin.BLATANT)
        return super().flagging(trial, count)

    def _merits(self, trial: Trial, top: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The merit of each count. The 0.01 keeps counts in order where half the k agrees with none of them."""
        highest = np.minimum(trial.descending[: 2 * len(top)], self.cap)
        moments = contrast(highest, np.minimum(counts, len(trial) // 2))
        evidence = moments.t(self.added_variance) * np.sqrt(np.maximum(moments.difference, 0))
        return evidence * (_agreement(trial, top)[counts - 1] + 0.01) ** AGREEMENT_POWER


def _admissible_counts(trial: Trial) -> np.ndarray:
    """The counts that take in every blatant score, and beyond those only scores that stand out."""
    chance = _chance_level(trial.k)
    blatant = _blatant_level(trial)
    convincing = min(chance**2, blatant)  # what the geometric mean of the outliers must exceed
    if trial.descending[0] <= convincing:
        return np.arange(0)
    first, third = quartiles(trial.descending[::-1])
    fence = third * (third / first) ** FENCE_FACTOR
    least = np.count_nonzero(trial.descending > blatant)
    most = max(least, np.count_nonzero(trial.descending[: len(trial) // 4] > max(chance, fence)))
    counts = np.arange(1, most + 1)
    lowest = trial.descending[:most]
    is_convincing = np.log(lowest).cumsum() > counts * log(convincing)
    splits_no_tie = lowest > trial.descending[counts] * (1 + 2 * trial.slack)
    return counts[(counts == least) | ((counts > least) & is_convincing & splits_no_tie)]


def _agreement(trial: Trial, top: np.ndarray) -> np.ndarray:
    """For each count m from 1, the share of the top m that is also in the top m at half the k."""
    half = trial.models[_half(trial.k)]
    at_half = half.index.counted(half.scores)
    counts = np.arange(1, len(top) + 1)
    highest = np.sort(np.partition(at_half, -len(top) - 1)[-len(top) - 1 :])
    # The last rank of a tie, so that the thousands of equal scores in a lattice confirm nothing.
    ranks = len(highest) - highest.searchsorted(at_half[top] - half.slack(at_half[top]))
    return np.bincount(np.maximum(counts, ranks)).cumsum()[counts] / counts


def _top(trial: Trial, count: int) -> np.ndarray:
    """Where the highest scores are, highest first."""
    rows = np.flatnonzero(trial.scores >= trial.descending[count - 1])
    return rows[trial.scores[rows].argsort()[::-1][:count]]


def _blatant_level(trial: Trial) -> float:
    """Rounding must not leave a score a hair above it among the inliers."""
    return BLATANT * (1 - trial.slack)


def _chance_level(k: int) -> float:
    """About the highest LOF in a thousand uniformly random points; a curve through simulations."""
    return float(1.15 + 10 / k**1.5)


def _half(k: int) -> int:
    return max(2, k // 2)
