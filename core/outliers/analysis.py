"""The whole analysis: groups, a reference and unusable rows, as columns by row and a summary by group."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Callable

import numpy as np

from .. import progress
from ..errors import TooFewError
from ..neighbors.locations import distinct_locations
from ..placement import Metric, Placement, place
from ..records import Frozen, Reason, Records
from ..space.crs import Transform
from ..space.geodesy import cartesian
from .detectors import Detector
from .fit import Fit, NewPoints
from .fitting import fit_groups
from .thresholds import FEWEST_FOR_FENCE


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
class Stacks:
    shared: int  # points that share their location with another
    largest: int  # the most points on one location


@dataclass(frozen=True)
class Group:
    label: Hashable
    counts: Counts
    metric: Metric
    result: Fit | None
    reason: Reason  # why there is no result


@dataclass(frozen=True, eq=False)
class Analysis(Frozen):
    """A score, a verdict and a rank for each row of `points`; they mean nothing where it has a reason."""

    detector: Detector
    points: Records
    frames: tuple[Placement, ...]
    scores: np.ndarray
    is_outlier: np.ndarray
    parts: tuple[tuple[np.ndarray, Fit | NewPoints], ...]  # each judged group's rows, and what was found for them
    groups: tuple[Group, ...]  # one for each of the points' labels
    counts: Counts

    @cached_property
    def ranks(self) -> np.ndarray:
        ranks = np.zeros(len(self.scores), np.int32)
        for rows, found in self.parts:
            ranks[rows] = found.ranks
        return ranks

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """For the points that scored as local outliers; else NaN. They take more queries, so they wait until asked."""
        distances = np.full(len(self.scores), np.nan)
        with progress.share(0):
            for rows, found in self.parts:
                distances[rows] = found.inlier_distances
        return distances

    @property
    def map_placement(self) -> Placement:
        """The frame in which every judged point has a place."""
        return max(self.frames, key=lambda frame: frame.metric.on_ellipsoid)

    @property
    def reference(self) -> Records | None:
        return self.map_placement.reference

    @property
    def result(self) -> Fit | None:
        """That of a run without groups."""
        return None if self.points.grouped_by else self.groups[0].result

    @property
    def results(self) -> list[Fit]:
        """One for each group that could be judged."""
        return [group.result for group in self.groups if group.result]

    @cached_property
    def stacks(self) -> Stacks:
        """Among all the points that have a place, whatever their groups. The reference has no part in it."""
        points, ellipsoid = self.map_placement.points, self.map_placement.metric.ellipsoid
        if not points.usable.any():
            return Stacks(0, 0)
        if self.result and not self.reference:
            counts = self.result.locations.counts
        else:
            with progress.share(0):
                counts = distinct_locations(cartesian(points.coordinates[points.usable], ellipsoid)).counts
        return Stacks(int(counts[counts > 1].sum()), int(counts.max()))


def frames_for(points: Records, reference: Records | None, distances: str, transform: Transform) -> list[Placement]:
    """Settle which rows have a place, and how each group is measured."""
    reference = reference and reference.grouped_like(points)
    if distances != "planar":
        points, reference = points.on_globe(), reference and reference.on_globe()
    with progress.share(0.05):
        return place(points, reference, distances, transform)


def analyse(detector: Detector, points: Records, frames: Sequence[Placement]) -> Analysis:
    """Judge each group of the points on its own, or against the reference's group of the same label."""
    return judge(detector, points, frames, partial(_fit, detector))


def judge(
    detector: Detector,
    points: Records,
    frames: Sequence[Placement],
    fit: Callable[[Placement, dict[int, np.ndarray]], Mapping[int, Fit | Reason]],
) -> Analysis:
    """`fit` is handed the usable rows by group, and gives each group's fit or the reason why it has none."""
    total, reference = len(points.reasons), frames[0].reference
    reasons, parts = points.reasons.copy(), []
    outcomes: dict[int, Fit | Reason] = {}
    metrics: dict[int, Metric] = {}
    for frame in progress.steps(frames, [int(frame.groups.sum()) for frame in frames]):
        np.copyto(reasons, frame.points.reasons, where=frame.groups[points.groups])
        metrics |= dict.fromkeys(np.flatnonzero(frame.groups).tolist(), frame.metric)
        rows_of = frame.points.rows_by_group(frame.groups)
        with progress.share(len(reference.reasons) / (len(reference.reasons) + total) if reference else 0.95):
            outcomes.update(fit(frame, rows_of))
        for group, rows in progress.steps(list(rows_of.items()), map(len, rows_of.values())):
            outcome = outcomes[group]
            if isinstance(outcome, Reason):
                reasons[rows] = outcome
            else:
                parts.append((rows, outcome.judge_checked(frame.points.coordinates[rows]) if reference else outcome))

    scores, is_outlier = np.full(total, np.nan), np.zeros(total, bool)
    for rows, found in progress.steps(parts):
        scores[rows], is_outlier[rows] = found.scores, found.is_outlier
    points = replace(points, reasons=reasons)
    counts, by_group = count_verdicts(points, is_outlier)
    commonest_reasons, groups = _commonest_reasons(points), []
    for group, label in enumerate(points.labels):
        outcome = outcomes.get(group) or Reason(commonest_reasons[group])
        result, reason = (None, outcome) if isinstance(outcome, Reason) else (outcome, Reason.NONE)
        groups.append(Group(label, by_group[group], metrics[group], result, reason))
    return Analysis(detector, points, tuple(frames), scores, is_outlier, tuple(parts), tuple(groups), counts)


def count_verdicts(points: Records, is_outlier: np.ndarray) -> tuple[Counts, list[Counts]]:
    """In all, and for each group."""
    column = np.where(points.usable, ~is_outlier, 2)
    table = np.bincount(3 * points.groups.astype(np.intp) + column, minlength=3 * len(points.labels)).reshape(-1, 3)
    return Counts(*table.sum(axis=0).tolist()), [Counts(*row) for row in table.tolist()]


def _commonest_reasons(points: Records) -> list[int]:
    """For each group, why most of its unusable rows are so."""
    table = np.zeros((len(points.labels), max(Reason) + 1), np.intp)
    np.add.at(table, (points.groups[~points.usable], points.reasons[~points.usable]), 1)
    return [reason or Reason.GROUP_TOO_SMALL for reason in table.argmax(axis=1).tolist()]


def _fit(detector: Detector, frame: Placement, rows_of: dict[int, np.ndarray]) -> dict[int, Fit | Reason]:
    """For each of these groups, the result that judges its rows or the reason why there is none."""
    outcomes: dict[int, Fit | Reason] = dict.fromkeys(rows_of, Reason.NO_REFERENCE)
    if frame.reference:
        rows_of = {
            group: rows for group, rows in frame.reference.rows_by_group(frame.groups).items() if group in rows_of
        }
    fitted = fit_groups(detector, frame.fitted.coordinates, rows_of, frame.metric.ellipsoid, bool(frame.reference))
    for group, outcome in fitted.items():
        if isinstance(outcome, TooFewError) and not frame.points.grouped_by:
            raise replace(outcome, layer=frame.fitted.name)
        if isinstance(outcome, Fit) and (outcome.cutoff.can_flag or not frame.points.grouped_by):
            outcomes[group] = outcome
        elif frame.reference:
            outcomes[group] = Reason.REFERENCE_TOO_SMALL
        elif outcome.locations if isinstance(outcome, TooFewError) else len(rows_of[group]) >= FEWEST_FOR_FENCE:
            outcomes[group] = Reason.TOO_FEW_LOCATIONS
        else:
            outcomes[group] = Reason.GROUP_TOO_SMALL
    return outcomes
