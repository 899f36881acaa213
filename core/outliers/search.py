"""What an automatic search tries, and the table that it leaves for the user."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from .model import Model
from .t_statistic import contrast_table

# No search is made among fewer points.
FEWEST_POINTS = 4
# A point this many times sparser than its neighbours is an outlier in any data.
BLATANT = 5.0


class Trial:
    """The scores at one of the values of k that a search tries: one for each point or location that counts."""

    def __init__(self, models: Mapping[int, Model], k: int) -> None:
        model = models[k]
        self.models = models
        self.k = k
        self.scores = model.index.counted(model.scores)
        self.descending = np.sort(self.scores)[::-1]
        self.slack = float(model.slack(1.0))  # the relative rounding error of the scores

    def __len__(self) -> int:
        return len(self.scores)


class SearchSettings(Protocol):
    """What the table needs to know of the search that made it."""

    @property
    def name(self) -> str: ...

    @property
    def ks_to_try(self) -> tuple[int, ...]: ...

    @property
    def given(self) -> object:
        """The user's threshold or percent, or None."""

    @property
    def added_variance(self) -> float: ...

    @property
    def cap(self) -> float: ...


@dataclass(frozen=True)
class SearchTable:
    """What a search tried and what it chose."""

    rule: SearchSettings
    chosen_count: int  # the number of outliers; 0 if nothing stood out
    _descending: list[np.ndarray]  # the scores at each k

    @property
    def name(self) -> str:
        return self.rule.name

    @property
    def ks(self) -> tuple[int, ...]:
        return self.rule.ks_to_try

    @property
    def total(self) -> int:
        """The number of points or locations that were scored."""
        return len(self._descending[0])

    @cached_property
    def counts(self) -> np.ndarray:
        """The numbers of outliers that `t` has a column for."""
        counts = counts_to_try(self.total)
        if 0 < self.chosen_count <= self.total // 2:
            return np.union1d(counts, [self.chosen_count])
        return counts

    @cached_property
    def t(self) -> np.ndarray:
        """The T statistic, with a row for each k and a column for each count."""
        capped = (np.minimum(descending, self.rule.cap) for descending in self._descending)
        return contrast_table(capped, self.counts).t(self.rule.added_variance)


def counts_to_try(total: int) -> np.ndarray:
    """Every count from 2 to 200, then steps of 1 %, up to a quarter of the points."""
    most = max(2, total // 4)
    last_single = min(most, 200)
    steps = int(np.log(most / last_single) / np.log(1.01)) + 2
    in_steps = np.geomspace(last_single, most, steps).round().astype(int)
    return np.union1d(np.arange(2, last_single + 1), in_steps)
