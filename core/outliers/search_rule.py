"""What both searches share: which values of k to try, and keeping whatever the user has set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import ClassVar

import numpy as np

from .. import progress
from .cutoff import Cutoff, Origin
from .model import Model
from .search import BLATANT, SearchTable, Trial
from .thresholds import Fixed, Percent, percent_for_count

# The values of k to choose from. From 5 on, every second one is twice as large.
LADDER = (2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80)
# With more points than this, fewer values of k are tried.
LARGE_INPUT = 100_000
CUSTOMARY_K = 20


@dataclass(frozen=True)
class Search:
    """A rule that tries several values of k, and chooses one."""

    ks_to_try: tuple[int, ...]
    given: Fixed | Percent | None  # the user's threshold or percent; its k is ignored

    name: ClassVar[str]
    smallest_k: ClassVar[int]
    points_per_neighbor: ClassVar[int]  # the largest k is the number of points divided by this
    large_input_ks: ClassVar[tuple[int, ...]]
    added_variance: ClassVar[float]  # added to the variance in T
    cap: ClassVar[float] = inf  # higher scores count as this in T

    @classmethod
    def candidate_ks(cls, total: int) -> tuple[int, ...]:
        """The values of k to try for this many points. A small input gets the three largest that suit it."""
        if total > LARGE_INPUT:
            return cls.large_input_ks
        largest = max(total // cls.points_per_neighbor, min(total // 2, 7))
        usable = [k for k in LADDER if k <= largest]
        return tuple(k for k in usable if k >= cls.smallest_k or k in usable[-3:])

    def choose(self, trials: list[Trial]) -> tuple[Trial, int]:
        """The best k, and the number of outliers."""
        raise NotImplementedError

    def merit(self, trial: Trial, count: int) -> float:
        """How clearly this k sets its `count` highest scores apart from the rest."""
        raise NotImplementedError

    @property
    def ks(self) -> tuple[int, ...]:
        return self.ks_to_try

    def decide(self, models: Mapping[int, Model]) -> Cutoff:
        with progress.share(0.4):
            trials = progress.parallel(lambda k: Trial(models, k), self.ks_to_try)
        if self.given:
            cutoff, count = self._choose_k(trials, self.given)
        else:
            chosen, count = self.choose(trials)
            cutoff = self.flagging(chosen, count)
            # The threshold is the lowest score of an outlier. If that is huge, blatant new points would pass.
            if cutoff.threshold > BLATANT:
                cutoff = replace(cutoff, for_new_points=Cutoff(chosen.k, BLATANT, Origin.CAPPED))
        table = SearchTable(self, count, [trial.descending for trial in trials])
        return replace(cutoff, search=table)

    def flagging(self, trial: Trial, count: int) -> Cutoff:
        """The cutoff that flags the `count` highest scores."""
        percent = percent_for_count(len(trial), count)
        return Percent(trial.k, percent).decide(trial.models)

    def _choose_k(self, trials: list[Trial], given: Fixed | Percent) -> tuple[Cutoff, int]:
        """The user's cutoff at the k where it has the most merit, and the number that it flags."""
        outcomes = {}
        merits = {}
        for trial in trials:
            cutoff = replace(given, k=trial.k).decide(trial.models)
            slack = trial.models[trial.k].slack(trial.scores)
            count = int(np.count_nonzero(cutoff.flags(trial.scores, slack)))
            outcomes[trial] = cutoff, count
            if 0 < count <= len(trial) // 2:
                merits[trial] = self.merit(trial, count)
        best = max(merits, key=merits.__getitem__, default=most_usual(trials))
        return outcomes[best]


def most_usual(trials: list[Trial]) -> Trial:
    """The trial whose k is nearest to the customary one, for when nothing tells them apart."""
    return min(trials, key=lambda trial: abs(trial.k - CUSTOMARY_K))
