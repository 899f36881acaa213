"""What both searches share: the values of k and the counts to try, and keeping whatever the user fixed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import ClassVar

import numpy as np

from .. import progress
from .cutoff import Cutoff, Origin
from .model import Model
from .t_statistic import contrast_table
from .thresholds import Fixed, Percent, percent_for_count

FEWEST_POINTS = 4
# From 5 on, every second step doubles, so the half of each k is fitted anyway.
LADDER = (2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80)
LARGE_INPUT = 100_000
CUSTOMARY_K = 20
# A point this much sparser than its neighbours is an outlier by any account.
BLATANT = 5.0


class Candidate:
    """The scores at one k, as they are counted."""

    def __init__(self, models: Mapping[int, Model], k: int) -> None:
        self.models, self.k = models, k
        self.scores = models[k].index.counted(models[k].scores)
        self.descending = np.sort(self.scores)[::-1]
        self.slack = float(models[k].slack(1.0))  # the relative rounding error of the scores

    def __len__(self) -> int:
        return len(self.scores)


@dataclass(frozen=True)
class Search:
    """The rule that tries several values of k. `given` is the user's threshold or percent, at any k."""

    ks_to_try: tuple[int, ...]
    given: Fixed | Percent | None

    name: ClassVar[str]
    smallest_k: ClassVar[int]
    points_per_neighbor: ClassVar[int]  # sets the largest k
    large_input_ks: ClassVar[tuple[int, ...]]
    added_variance: ClassVar[float]  # in T
    cap: ClassVar[float] = inf  # higher scores count as this in T

    @classmethod
    def candidate_ks(cls, total: int) -> tuple[int, ...]:
        """The values of k for this many points. A small input gets the three largest that suit it."""
        if total > LARGE_INPUT:
            return cls.large_input_ks
        largest = max(total // cls.points_per_neighbor, min(total // 2, 7))
        usable = [k for k in LADDER if k <= largest]
        return tuple(k for k in usable if k >= cls.smallest_k or k in usable[-3:])

    def choose(self, candidates: list[Candidate]) -> tuple[Candidate, int]:
        """The best k, and how many outliers there are."""
        raise NotImplementedError

    def merit(self, candidate: Candidate, count: int) -> float:
        """How well this k singles out that many."""
        raise NotImplementedError

    @property
    def ks(self) -> tuple[int, ...]:
        return self.ks_to_try

    def decide(self, models: Mapping[int, Model]) -> Cutoff:
        with progress.share(0.4):
            candidates = progress.parallel(lambda k: Candidate(models, k), self.ks_to_try)
        if self.given:
            cutoff, count = self._choose_k(candidates, self.given)
        else:
            chosen, count = self.choose(candidates)
            cutoff = self.flagging(chosen, count)
            # The threshold is the score of the mildest stray. If all are wild, it would let blatant new ones pass.
            if cutoff.threshold > BLATANT:
                cutoff = replace(cutoff, for_new_points=Cutoff(chosen.k, BLATANT, Origin.CAPPED))
        return replace(cutoff, search=SearchTable(self, count, [each.descending for each in candidates]))

    def flagging(self, candidate: Candidate, count: int) -> Cutoff:
        """The cutoff that flags the `count` highest scores."""
        return Percent(candidate.k, percent_for_count(len(candidate), count)).decide(candidate.models)

    def _choose_k(self, candidates: list[Candidate], given: Fixed | Percent) -> tuple[Cutoff, int]:
        outcomes, merits = {}, {}
        for each in candidates:
            cutoff = replace(given, k=each.k).decide(each.models)
            count = int(np.count_nonzero(cutoff.flags(each.scores, each.models[each.k].slack(each.scores))))
            outcomes[each] = cutoff, count
            if 0 < count <= len(each) // 2:
                merits[each] = self.merit(each, count)
        return outcomes[max(merits, key=merits.__getitem__, default=most_usual(candidates))]


@dataclass(frozen=True)
class SearchTable:
    """What a search tried and what it chose."""

    rule: Search
    chosen_count: int  # 0 if nothing stood out
    _descending: list[np.ndarray]

    @property
    def ks(self) -> tuple[int, ...]:
        return self.rule.ks_to_try

    @property
    def total(self) -> int:
        """The points or locations that the counts are out of."""
        return len(self._descending[0])

    @cached_property
    def counts(self) -> np.ndarray:
        counts = candidate_counts(self.total)
        return np.union1d(counts, [self.chosen_count]) if 0 < self.chosen_count <= self.total // 2 else counts

    @cached_property
    def t(self) -> np.ndarray:
        """A row for each k, a column for each count."""
        capped = (np.minimum(descending, self.rule.cap) for descending in self._descending)
        return contrast_table(capped, self.counts).t(self.rule.added_variance)


def most_usual(candidates: list[Candidate]) -> Candidate:
    """The choice where nothing tells them apart."""
    return min(candidates, key=lambda candidate: abs(candidate.k - CUSTOMARY_K))


def candidate_counts(total: int) -> np.ndarray:
    """Every count from 2 to 200, then steps of 1 %, up to a quarter of the points."""
    most = max(2, total // 4)
    steps = int(np.log(max(most / 200, 1)) / np.log(1.01)) + 2
    return np.union1d(np.arange(2, min(most, 200) + 1), np.geomspace(min(most, 200), most, steps).round().astype(int))
