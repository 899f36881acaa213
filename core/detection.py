"""What every detector returns: a verdict for each row, a row of figures for each group, and the counts."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .columns import Column, counted, measured, texts
from .placement import Placement
from .records import REASONS_OF_GROUPS, Frozen, Reason, Records, reason_texts
from .space.metric import Metric


class Counts(NamedTuple):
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


class Group(NamedTuple):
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

    @cached_property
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
        outliers, judged = int(self.is_outlier.sum()), int(self.records.usable.sum())
        return Counts(outliers, judged - outliers, len(self.records) - judged)

    @cached_property
    def groups(self) -> list[Group]:
        """One for each label of the records."""
        records = self.records
        cells = records.groups.astype(np.intp) * len(Reason) + records.reasons
        tallies = np.bincount(cells, minlength=len(records.labels) * len(Reason)).reshape(-1, len(Reason))
        outliers = np.bincount(records.groups[self.is_outlier], minlength=len(records.labels)).tolist()
        groups = []
        for number, (label, tally) in enumerate(zip(records.labels, tallies.tolist())):
            judged = tally[Reason.NONE]
            counts = Counts(outliers[number], judged - outliers[number], sum(tally) - judged)
            metric = next(each.metric for each in self.placements if each.groups[number])
            threshold = float(self.thresholds[number])
            reason = _reason_of_group(tally) if np.isnan(threshold) else Reason.NONE
            groups.append(Group(number, label, counts, metric, threshold, reason))
        return groups

    def notes(self) -> np.ndarray:
        """For each row a sentence, such as why it was not judged, or None."""
        return reason_texts(self.records.reasons)

    def summary_columns(self, *settings: Column) -> list[Column]:
        """The fields of the summary table, which has a row for each group. `settings` go beside the threshold."""
        counts = np.array([group.counts for group in self.groups])
        return [
            counted("FEATURES", counts.sum(axis=1)),
            *map(counted, ("OUTLIERS", "INLIERS", "SKIPPED"), counts.T),
            *settings,
            measured("THRESHOLD", self.thresholds),
            measured("PERCENT", np.array([np.nan if group.reason else group.counts.percent for group in self.groups])),
            texts("OUT_NOTE", reason_texts(np.array([group.reason for group in self.groups]))),
        ]

    def _verdict_columns(self) -> list[Column]:
        is_judged = self.records.usable
        return [counted("OUTLIER", self.is_outlier.view("u1"), is_judged), counted("OUT_RANK", self.ranks, is_judged)]


def _reason_of_group(tally: list[int]) -> Reason:
    """From its number of rows for each Reason: one that concerns the whole group, or else the commonest."""
    present = [reason for reason in Reason if reason and tally[reason]]
    of_group = [reason for reason in present if reason in REASONS_OF_GROUPS]
    return max(of_group or present, key=tally.__getitem__, default=Reason.GROUP_TOO_SMALL)
