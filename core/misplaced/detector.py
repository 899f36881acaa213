"""The settings of the search for misplaced records, and its run from points to findings."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import progress
from ..checks import check_choice, check_not_negative
from ..errors import NotDegreesError, TooFewError
from ..outliers.analysis import count_verdicts
from ..placement import Placement, place
from ..records import Reason, Records
from ..space.crs import Transform
from ..space.geodesy import chord_of, is_on_globe, on_ground
from .result import Cause, Misplaced, MisplacedGroup
from .sites import FEWEST, Sites
from .verdicts import judge

LIMIT_FACTORS = {"low": 2.5, "medium": 1.0, "high": 0.4}


@dataclass(frozen=True)
class MisplacedDetector:
    sensitivity: str = "medium"
    min_distance: float = 0.0  # whatever is nearer than this to the body is spared

    def __post_init__(self) -> None:
        check_choice("sensitivity", self.sensitivity, LIMIT_FACTORS)
        check_not_negative("min_distance", self.min_distance)


def find_misplaced(detector: MisplacedDetector, points: Records, distances: str, transform: Transform) -> Misplaced:
    """Find the records that are detached from their group. Heights play no part."""
    points = replace(points, coordinates=points.coordinates[:, :2])
    with progress.share(0.05):
        frame = _frame(points, distances, transform)
    metric = frame.metric
    with progress.share(0.25):
        sites, of_row = Sites.of(points, frame.points.coordinates, metric.ellipsoid)
    # Off the globe a record counts towards the five, but it takes three on it to make a body.
    records, placed = sites.total(sites.records), sites.total(sites.records * sites.on_globe)
    judged = (records >= FEWEST) & (placed >= 3)
    if not points.grouped_by and records[0] < FEWEST:
        raise TooFewError(int(records[0]), FEWEST, locations=False, layer=points.name)
    with progress.share(0.9):
        factor, spared = LIMIT_FACTORS[detector.sensitivity], chord_of(detector.min_distance, metric.ellipsoid)
        verdicts = judge(sites, judged, factor, spared, metric, transform)

    usable, is_flagged = points.usable, verdicts.causes != Cause.NONE
    site_of = np.zeros(len(usable), np.intp)
    site_of[usable] = of_row

    def by_row(values: np.ndarray, blank: float) -> np.ndarray:
        column = values.take(site_of, axis=0)
        column[~usable] = blank
        return column

    def measured(chords: np.ndarray) -> np.ndarray:
        finite = np.isfinite(chords)
        distances = np.full(len(chords), np.nan)
        distances[finite] = on_ground(chords[finite], metric.ellipsoid)
        return distances

    is_skipped = ~judged[sites.groups] & ~is_flagged
    ids, sizes = np.full(len(is_flagged), -1, np.int32), np.zeros(len(is_flagged), np.int32)
    ids[is_flagged] = np.unique(verdicts.findings[is_flagged], return_inverse=True)[1]
    sizes[is_flagged] = np.bincount(ids[is_flagged], sites.records[is_flagged])[ids[is_flagged]]
    points, is_outlier = points.excluding(by_row(is_skipped, False), Reason.GROUP_TOO_SMALL), by_row(is_flagged, False)
    counts, by_group = count_verdicts(points, is_outlier)
    limits = measured(verdicts.limits)[sites.labels.argsort()].tolist()
    map_fixes, is_fixed = verdicts.fixes.copy(), ~np.isnan(verdicts.fixes[:, 0])
    map_fixes[is_fixed] = metric.convert(map_fixes[is_fixed], metric.crs, transform)
    return Misplaced(
        detector,
        points,
        frame,
        scores=by_row(measured(verdicts.chords), np.nan),
        is_outlier=is_outlier,
        ranks=by_row(_ranks(sites, is_flagged, verdicts.chords) * ~is_skipped, 0),
        causes=by_row(verdicts.causes, Cause.NONE),
        fixes=by_row(verdicts.fixes, np.nan),
        map_fixes=by_row(map_fixes, np.nan),
        fix_distances=by_row(measured(verdicts.fix_chords), np.nan),
        hosts=by_row(np.where(verdicts.hosts >= 0, sites.labels[verdicts.hosts], -1), -1),
        finding_ids=by_row(ids, -1),
        finding_sizes=by_row(sizes, 0),
        stack_sizes=by_row(sites.records, 0),
        groups=tuple(
            MisplacedGroup(label, tally, metric, limit, Reason.GROUP_TOO_SMALL if np.isnan(limit) else Reason.NONE)
            for label, tally, limit in zip(points.labels, by_group, limits)
        ),
        counts=counts,
    )


def _frame(points: Records, distances: str, transform: Transform) -> Placement:
    """One frame for all groups, since they are compared with each other."""
    if points.crs.is_geographic and distances != "planar":
        xy = points.coordinates.compress(points.usable, axis=0)
        is_off = ~is_on_globe(xy * points.crs.unit)
        if 2 * is_off.sum() > len(xy):
            # Unless it is one no-data value, such as -9999, that stands in most rows.
            off, on = (len(np.unique(xy[rows], axis=0)) for rows in (is_off, ~is_off))
            if off > on:
                raise NotDegreesError(points.name, int(is_off.sum()), *xy[is_off.argmax()].tolist())
    together = replace(points, groups=np.zeros_like(points.groups), labels=(None,))
    (frame,) = place(together, None, distances, transform)
    measured = replace(frame.points, groups=points.groups, labels=points.labels)
    return replace(frame, groups=np.ones(len(points.labels), bool), points=measured)


def _ranks(sites: Sites, is_flagged: np.ndarray, chords: np.ndarray) -> np.ndarray:
    """One more than the records of its group that come before it, so that ties share a rank."""
    apart = np.flatnonzero(chords > 0)
    ranks = 1 + sites.total(sites.records * (chords > 0)).astype(np.int32)[sites.groups]
    keys = np.array([-chords[apart], ~is_flagged[apart], sites.groups[apart]])
    order = np.lexsort(keys)
    records, keys = sites.records[apart[order]], keys[:, order]
    before, differs = records.cumsum() - records, keys != np.roll(keys, 1, axis=1)
    in_group, in_tie = (np.maximum.accumulate(before * is_first) for is_first in (differs[2], differs.any(axis=0)))
    ranks[apart[order]] = 1 + in_tie - in_group
    return ranks
