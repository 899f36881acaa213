"""The scores of a layer, and the verdicts that another threshold would give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...core import progress
from ...core.detection import Counts
from ...core.outliers.thresholds import Basis, Cutoff, Percent

ANY_K = 1  # a cutoff only carries the number of neighbours along
NEIGHBOURS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    values: list[Any]  # in the group fields
    rows: np.ndarray
    counted: np.ndarray  # the rows that a percent counts: all, or one for each location


@dataclass(frozen=True, eq=False)
class Verdicts:
    is_outlier: np.ndarray
    threshold: float | None  # None where each group has its own
    is_inclusive: bool = False
    percent: float | None = None  # as typed


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array has an entry for every feature that was judged."""

    is_local: bool
    ids: np.ndarray
    values: np.ndarray
    ranks: np.ndarray
    slack: np.ndarray
    names: list[str]
    places: np.ndarray  # x and y, or NaN
    has_distance: np.ndarray  # whether OUT_DIST is filled
    stored: Verdicts
    groups: list[Group]
    group_fields: list[str]
    skipped_ids: np.ndarray
    obstacle: str  # why no other threshold can be tried, if so
    caution: str  # what a percent has to assume, if anything

    @cached_property
    def by_rank(self) -> np.ndarray:
        """All the rows. Among groups, the higher score comes first."""
        return np.lexsort((-self.values, self.ranks))

    @cached_property
    def group_of_row(self) -> np.ndarray:
        numbers = np.zeros(len(self.ids), np.int32)
        for number, group in enumerate(self.groups):
            numbers[group.rows] = number
        return numbers

    def counts(self, verdicts: Verdicts) -> Counts:
        outliers = int(np.count_nonzero(verdicts.is_outlier))
        return Counts(outliers, len(self.ids) - outliers, len(self.skipped_ids))

    def above(self, threshold: float) -> Verdicts:
        """As a run with this THRESHOLD gives them."""
        return Verdicts(Cutoff(ANY_K, threshold, Basis.FIXED).flags(self.values, self.slack), threshold)

    def highest(self, percent: float) -> Verdicts:
        """As a run with this PERCENT gives them."""
        is_outlier = np.zeros(len(self.ids), bool)
        for group in progress.steps(self.groups):
            cutoff = Percent(ANY_K, percent).cutoff_for(self.values[group.counted], self.slack[group.counted])
            is_outlier[group.rows] = cutoff.flags(self.values[group.rows], self.slack[group.rows])
        threshold = cutoff.threshold if len(self.groups) == 1 else None
        return Verdicts(is_outlier, threshold, cutoff.inclusive, percent)

    def reach(self, row: int) -> float:
        """How far around a row its nearest neighbours in its group lie, in the units of the layer."""
        others = self.places[self.groups[self.group_of_row[row]].rows]
        distances = np.abs(others - self.places[row])
        distances = np.maximum(distances[:, 0], distances[:, 1])
        distances = distances[distances > 0]
        if not len(distances):
            return 0.0
        last = min(NEIGHBOURS_SHOWN, len(distances)) - 1
        return float(np.partition(distances, last)[last])
