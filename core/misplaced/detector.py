"""The settings of the search for misplaced records, and its run from records to findings."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import progress
from ..checks import check_choice, check_not_negative
from ..errors import TooFewError
from ..placement import Placement, place
from ..records import Reason, Records
from ..space.crs import Transform
from ..space.geodesy import chord_of
from .case import Case
from .causes import Cause
from .claims import Verdicts
from .findings import finding_numbers
from .ground import Ground
from .result import Misplaced
from .rule import judge
from .spots import FEWEST, Spots
from .survey import survey

LIMIT_FACTORS = {"low": 2.5, "medium": 1.0, "high": 0.4}


@dataclass(frozen=True)
class MisplacedDetector:
    sensitivity: str = "medium"
    min_distance: float = 0.0  # whatever is nearer than this to the body is spared

    def __post_init__(self) -> None:
        check_choice("sensitivity", self.sensitivity, LIMIT_FACTORS)
        check_not_negative("min_distance", self.min_distance)


def find_misplaced(detector: MisplacedDetector, records: Records, distances: str, transform: Transform) -> Misplaced:
    """Find the records that are detached from their group. Heights play no part."""
    records = replace(records, coordinates=records.coordinates[:, :2])
    with progress.share(0.05):
        placement = _placement(records, distances, transform)
    usable = np.count_nonzero(records.usable)
    if not records.grouped_by and usable < FEWEST:
        raise TooFewError(int(usable), FEWEST, locations=False, layer=records.name)
    ground = Ground(placement.metric, transform)
    with progress.share(0.25):
        spots = Spots.of(records, placement.records.coordinates, ground.metric.ellipsoid)
    with progress.share(0.8):
        spared = chord_of(detector.min_distance, ground.metric.ellipsoid)
        surveyed = survey(spots, ground, LIMIT_FACTORS[detector.sensitivity], spared)
    case = Case(records, ground, surveyed, Verdicts(len(records)))
    judge(case)
    return _detection(detector, case, placement)


def _placement(records: Records, distances: str, transform: Transform) -> Placement:
    """One for all groups, since they are compared with each other."""
    if distances != "planar":
        records.check_degrees()
    together = replace(records, groups=np.zeros_like(records.groups), labels=(None,))
    (placement,) = place(together, None, distances, transform)
    measured = replace(placement.records, groups=records.groups, labels=records.labels)
    return replace(placement, groups=np.ones(len(records.labels), bool), records=measured)


def _detection(detector: MisplacedDetector, case: Case, placement: Placement) -> Misplaced:
    spots = case.survey.spots
    verdicts = case.verdicts
    is_outlier = verdicts.causes != Cause.NONE
    lacks_body = spots.by_row(np.isnan(case.survey.limits)[spots.groups], False)
    map_fixes = verdicts.fixes.copy()
    has_fix = ~np.isnan(map_fixes[:, 0])
    map_fixes[has_fix] = case.ground.measured(map_fixes[has_fix])
    finding_ids = finding_numbers(case)
    finding_sizes = np.append(np.bincount(finding_ids[is_outlier]), 0)
    return Misplaced(
        records=case.records.excluding(lacks_body & ~is_outlier, Reason.GROUP_TOO_SMALL),
        placements=(placement,),
        scores=spots.by_row(case.ground.distances(case.survey.chords), np.nan),
        is_outlier=is_outlier,
        thresholds=case.ground.distances(case.survey.limits)[spots.labels.argsort()],
        sensitivity=detector.sensitivity,
        causes=verdicts.causes,
        fixes=verdicts.fixes,
        map_fixes=map_fixes,
        finding_ids=finding_ids,
        finding_sizes=finding_sizes[finding_ids],
        stack_sizes=spots.by_row(spots.sizes, 0),
        facts=verdicts.facts,
    )
