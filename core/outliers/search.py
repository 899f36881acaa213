"""What both searches share: which values of k to try, and keeping whatever the user has set."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .cutoff import Cutoff, Origin
from .model import Model
from .search_table import SearchTable
from .thresholds import Fixed, Percent

# The values of k to choose from. From 5 on, every second one is twice as large.
LADDER = (2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80)
# With more points than this, fewer values of k are tried.
LARGE_INPUT = 100_000
# A point this many times sparser than its neighbours is an outlier in any data.
BLATANT = 5.0


@dataclass(frozen=True)
class Search(ABC):
    """A rule that tries several values of k, and chooses one."""

    ks_to_try: tuple[int, ...]
    given: Fixed | Percent | None  # the user's threshold or percent; its k is ignored

    name: ClassVar[str]
    smallest_k: ClassVar[int]
    largest_k: ClassVar[int]
    points_per_neighbor: ClassVar[int]  # k is at most the number of points divided by this
    large_input_ks: ClassVar[tuple[int, ...]]

    @classmethod
    def candidate_ks(cls, total: int) -> tuple[int, ...]:
        """The values of k to try for this many points. A small input gets the three largest that suit it."""
        if total > LARGE_INPUT:
            return cls.large_input_ks
        largest = max(total // cls.points_per_neighbor, min(total // 2, 7))
        usable = [k for k in LADDER if k <= min(largest, cls.largest_k)]
        return tuple(k for k in usable if k >= cls.smallest_k or k in usable[-3:])

    @property
    def ks(self) -> tuple[int, ...]:
        return self.ks_to_try

    @abstractmethod
    def choose(self, models: Mapping[int, Model], scores: Mapping[int, np.ndarray]) -> Cutoff:
        """The best k and threshold. `scores` has those of each model, one for each point or location that counts."""

    def find_cutoff(self, models: Mapping[int, Model]) -> Cutoff:
        scores = {k: model.index.counted(model.scores) for k, model in models.items()}
        cutoff = self.choose(models, scores)
        if self.given:
            # What was given has no say in k, so that a larger percent keeps all the flags of a smaller one.
            cutoff = replace(self.given, k=cutoff.k).find_cutoff(models)
        elif cutoff.threshold > BLATANT:
            # The threshold is the lowest score of an outlier. If that is huge, blatant new points would pass.
            cutoff = replace(cutoff, for_new_points=Cutoff(cutoff.k, BLATANT, Origin.CAPPED))
        return replace(cutoff, search=SearchTable(self.name, {k: scores[k] for k in self.ks_to_try}))
