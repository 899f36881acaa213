"""The table that an automatic search leaves of what it tried."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .t_statistic import contrast_table, counts_to_try

# No search is made among fewer points.
FEWEST_POINTS = 4


@dataclass(frozen=True, eq=False)
class SearchTable:
    """Which search ran, and how the scores fall off at each k that it tried."""

    name: str
    _scores: Mapping[int, np.ndarray]  # for each k

    @property
    def ks(self) -> tuple[int, ...]:
        return tuple(self._scores)

    @cached_property
    def counts(self) -> np.ndarray:
        """The numbers of outliers that `t` has a column for."""
        return counts_to_try(len(self._scores[self.ks[0]]))

    @cached_property
    def t(self) -> np.ndarray:
        """The T statistic, with a row for each k and a column for each count."""
        return contrast_table(self._scores.values(), self.counts).t()
