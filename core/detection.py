"""What every detector returns: a verdict for each row, a row of figures for each group, and the counts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .columns import Column, counted, measured, texts
from .placement import Placement
from .records import REASONS_OF_GROUPS, Frozen, Reason, Records, reason_texts
from .space.metric import Metric


@dataclass(frozen=True)
class Counts:
    outliers: int
    inliers: int
    skipped: int

    @property
    def judged(self) -> int:
        return self.outliers + self.inliers

    @property
    def features(self) -> int:
        return self.judged + self.skipped

    @property
    def percent(self) -> float:
        return 100 * self.outliers / max(self.judged, 1)


@dataclass(frozen=True)
class Group:
    number: int
    label: Hashable
    counts: Counts
    metric: Metric
    threshold: float  # NaN if it was not judged
    reason: Reason  # why not


@dataclass(frozen=True, eq=False)
class Detection(Frozen, ABC):
    """A detector supplies the scores and the verdicts. Counts, groups, ranks and fields follow from those here."""

    records: Records  # a row that was not judged has a reason
    placements: tuple[Placement, ...]
    scores: np.ndarray  # NaN where a row was not judged
    is_outlier: np.ndarray
    thresholds: np.ndarray  # of each group; NaN if it was not judged

    @abstractmethod
    def columns(self) -> list[Column]:
        """The fields to add to the input."""

    @abstractmethod
    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        """The ranks of these rows, which are all the judged ones of the group."""

    @property
    def map_placement(self) -> Placement:
        """The placement in which every judged row has coordinates."""
        return max(self.placements, key=lambda placement: placement.metric.on_ellipsoid)

    @property
    def metric(self) -> Metric:
        return self.map_placement.metric

    @cached_property
    def ranks(self) -> np.ndarray:
        """1 for the most isolated row of its group, and 0 for a row that was not judged."""
        ranks = np.zeros(len(self.records), np.int32)
        for group, rows in self.records.rows_by_group().items():
            ranks[rows] = self._ranks_in(group, rows)
        return ranks

    @cached_property
    def counts(self) -> Counts:
        return Counts(*self._counts_by_group.sum(axis=0).tolist())

    @cached_property
    def groups(self) -> list[Group]:
        """One for each label of the records."""
        metrics = {
            number: placement.metric
            for placement in self.placements
            for number in np.flatnonzero(placement.groups).tolist()
        }
        counts = [Counts(*row) for row in self._counts_by_group.tolist()]
        thresholds = self.thresholds.tolist()
        reasons = list(map(Reason, self._reasons_by_group.tolist()))
        return [
            Group(number, label, counts[number], metrics[number], thresholds[number], reasons[number])
            for number, label in enumerate(self.records.labels)
        ]

    def notes(self) -> np.ndarray:
        """For each row a sentence, such as why it was not judged, or None."""
        return reason_texts(self.records.reasons)

    def summary_columns(self) -> list[Column]:
        """The fields of the summary table, which has a row for each group."""
        outliers, inliers, skipped = self._counts_by_group.T
        percents = np.array([np.nan if group.reason else group.counts.percent for group in self.groups])
        return [
            counted("FEATURES", outliers + inliers + skipped),
            counted("OUTLIERS", outliers),
            counted("INLIERS", inliers),
            counted("SKIPPED", skipped),
            *self._setting_columns(),
            measured("PERCENT", percents),
            texts("OUT_NOTE", reason_texts(self._reasons_by_group)),
        ]

    def _verdict_columns(self) -> list[Column]:
        is_judged = self.records.usable
        return [counted("OUTLIER", self.is_outlier.view("u1"), is_judged), counted("OUT_RANK", self.ranks, is_judged)]

    def _setting_columns(self) -> list[Column]:
        """What each group was judged by."""
        return [measured("THRESHOLD", self.thresholds)]

    @cached_property
    def _counts_by_group(self) -> np.ndarray:
        """A row for each group, with its outliers, inliers and skipped rows."""
        verdicts = np.where(self.records.usable, ~self.is_outlier, 2)
        cells = 3 * self.records.groups.astype(np.intp) + verdicts
        return np.bincount(cells, minlength=3 * len(self.records.labels)).reshape(-1, 3)

    @cached_property
    def _reasons_by_group(self) -> np.ndarray:
        """Why each group was not judged: a reason that concerns the whole group, or else its rows' commonest."""
        records = self.records
        unusable = ~records.usable
        votes = np.zeros((len(records.labels), len(Reason)), np.intp)
        np.add.at(votes, (records.groups[unusable], records.reasons[unusable]), 1)
        votes[:, REASONS_OF_GROUPS] *= len(records)
        reasons = np.where(votes.any(axis=1), votes.argmax(axis=1), Reason.GROUP_TOO_SMALL)
        return np.where(np.isnan(self.thresholds), reasons, Reason.NONE)
