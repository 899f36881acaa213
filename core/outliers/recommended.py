"""The recommended search: a vote on k and the threshold.

At each k, a threshold gets votes for the points that lie clearly above it, and loses them for those that lie near
it. The mean of the thresholds, weighted by their votes, is used; where the scores show no gap, that is a default.
The k with the most votes wins. No single threshold wins outright, so a few rows more or less change little.

A level is the logarithm of an LOF. README.md has the rule as a table.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from .. import progress
from .cutoff import Cutoff, Origin
from .model import Model
from .search import BLATANT, Search
from .thresholds import Percent, percent_for_count, quartiles

# Votes go to the levels from a fence, this many interquartile ranges above the third quartile, up to an LOF of 6.
VOTING_FENCE = 2.5
HIGHEST_LEVEL = log(6)
LEVEL_STEP = 0.04
# None is below this divided by k: lower gaps are common among random points, and along the rim of a regular grid.
CHANCE_GAP = 4.5
# A point is near a level if its own is within this factor of it.
MARGIN = 4 / 3
# A level's votes are the number of points clearly above it, and their share of those near it or above, to these powers.
COUNT_POWER = 2
SHARE_POWER = 8

# The default level has as many votes as a lone stray gives to one level.
DEFAULT_VOTES = 1.0
# Random points stay below this level divided by the root of k: an LOF of 1.85 at k = 28.
CHANCE_PEAK = 3.25
# The default level falls from there to Tukey's fence as the share of points beyond that fence grows to this.
PLENTIFUL = 0.05
TUKEY_FENCE = 1.5

# A threshold above this LOF may have been pulled up by huge scores.
HIGH_THRESHOLD = 2.2


class Tally(NamedTuple):
    """How the vote went at one k."""

    k: int
    threshold: float
    votes: float


class RecommendedSearch(Search):
    name = "recommended"
    smallest_k = 5  # strays beside a road show only at a small k
    largest_k = 28  # a larger one takes whole regions for outliers, such as every hospital on an island
    points_per_neighbor = 12
    large_input_ks = (7, 14, 28)

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(sorted({*self.ks_to_try, *map(_half, self.ks_to_try)}))

    def choose(self, models: Mapping[int, Model], scores: Mapping[int, np.ndarray]) -> Cutoff:
        smallest, *larger = self.ks_to_try
        # Where stacks count in full, k can exceed the locations. Every neighbourhood then spans the whole data.
        larger = [k for k in larger if k < len(models[k].index)]
        tallies = progress.parallel(lambda k: _vote(k, scores[k], scores[_half(k)]), [smallest, *larger])
        is_blatant = scores[smallest] > BLATANT
        fair = [tally for tally in tallies if not _hides(tally, scores[tally.k], is_blatant)]
        # Scores are steadier at a larger k, so it wins a close vote.
        k, threshold, _ = max(fair, key=lambda tally: tally.votes * sqrt(tally.k))

        total = len(scores[k])
        count = int(np.count_nonzero(scores[k] > threshold))
        if count == 0:
            return Cutoff(k, threshold, Origin.NOTHING_STOOD_OUT)
        if 2 * count > total:  # more than a percent may flag
            return Cutoff(k, BLATANT, Origin.BLATANT)
        return Percent(k, percent_for_count(total, count)).find_cutoff(models)


def _vote(k: int, scores: np.ndarray, scores_at_half: np.ndarray) -> Tally:
    """The threshold at this k, which is never above a blatant score, and all the votes that were cast."""
    of_points = np.log(np.sort(scores))
    first, third = quartiles(of_points)
    default = _default_level(k, of_points, third + TUKEY_FENCE * (third - first))
    lowest = max(third + VOTING_FENCE * (third - first), CHANCE_GAP / k)
    if of_points[-1] <= lowest * MARGIN:  # no level would get a vote, as in most small groups
        return Tally(k, min(exp(default), BLATANT), DEFAULT_VOTES)

    levels = np.arange(lowest, HIGHEST_LEVEL, LEVEL_STEP)
    # A point is clearly above a level only if it is so at half the k too. A small cluster beside a large one is not.
    confirmed = np.log(np.sort(np.minimum(scores, scores_at_half)))
    clear = _count_above(confirmed, levels * MARGIN)
    clear_or_near = _count_above(of_points, levels / MARGIN)
    share = clear / np.maximum(clear_or_near, 1)
    votes = clear**COUNT_POWER * share**SHARE_POWER

    all_votes = float(votes.sum()) + DEFAULT_VOTES
    mean = (float(votes @ levels) + DEFAULT_VOTES * default) / all_votes
    return Tally(k, min(exp(mean), BLATANT), all_votes)


def _default_level(k: int, of_points: np.ndarray, fence: float) -> float:
    """The level for scores without a gap: above what chance gives, or down at the fence if noise is plentiful."""
    chance = CHANCE_PEAK / sqrt(k)
    low = max(fence, chance / 2)
    high = max(fence, chance)
    beyond = np.count_nonzero(of_points > low) / len(of_points)
    plenty = min(beyond / PLENTIFUL, 1) ** 2
    return float(high - plenty * (high - low))


def _hides(tally: Tally, scores: np.ndarray, is_blatant: np.ndarray) -> bool:
    """Whether a high threshold flags just a part of the points that are blatant at the smallest k, and no others."""
    if tally.threshold <= HIGH_THRESHOLD or not is_blatant.any():
        return False
    is_flagged = scores > tally.threshold
    return bool(is_blatant[is_flagged].all() and not is_flagged[is_blatant].all())


def _count_above(ascending: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return len(ascending) - ascending.searchsorted(limits, side="right")


def _half(k: int) -> int:
    return max(2, k // 2)
