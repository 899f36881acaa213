"""The settings of the search for misplaced records, and its run from points to findings."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import progress
from ..checks import check_choice, check_not_negative
from ..errors import TooFewError
from ..placement import Placement, place
from ..records import Reason, Records
from ..space.crs import Transform
from ..space.geodesy import chord_of, on_ground
from .causes import Cause
from .result import Misplaced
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
        sites, of_row = Sites.of(points, frame.records.coordinates, metric.ellipsoid)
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
    limits = measured(verdicts.limits)[sites.labels.argsort()]
    map_fixes, is_fixed = verdicts.fixes.copy(), ~np.isnan(verdicts.fixes[:, 0])
    map_fixes[is_fixed] = metric.convert(map_fixes[is_fixed], metric.crs, transform)
    return Misplaced(
        records=points,
        placements=(frame,),
        thresholds=limits,
        sensitivity=detector.sensitivity,
        scores=by_row(measured(verdicts.chords), np.nan),
        is_outlier=is_outlier,
        causes=by_row(verdicts.causes, Cause.NONE),
        fixes=by_row(verdicts.fixes, np.nan),
        map_fixes=by_row(map_fixes, np.nan),
        fix_distances=by_row(measured(verdicts.fix_chords), np.nan),
        hosts=by_row(np.where(verdicts.hosts >= 0, sites.labels[verdicts.hosts], -1), -1),
        finding_ids=by_row(ids, -1),
        finding_sizes=by_row(sizes, 0),
        stack_sizes=by_row(sites.records, 0),
    )


def _frame(points: Records, distances: str, transform: Transform) -> Placement:
    """One frame for all groups, since they are compared with each other."""
    if distances != "planar":
        points.check_degrees()
    together = replace(points, groups=np.zeros_like(points.groups), labels=(None,))
    (frame,) = place(together, None, distances, transform)
    measured = replace(frame.records, groups=points.groups, labels=points.labels)
    return replace(frame, groups=np.ones(len(points.labels), bool), records=measured)
