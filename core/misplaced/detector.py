"""The settings of the search for misplaced records, and its run from records to findings."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import progress
from ..errors import LostPointsError, NotDegreesError, TooFewError, check_choice, check_not_negative
from ..placement import Placement, place
from ..records import Reason, Records
from ..space.geodesy import chord_of, is_on_globe
from ..space.metric import Metric, Transform
from .bodies.parts import two_parts
from .bodies.survey import FEWEST_ON_GLOBE
from .case import Case, open_case
from .causes import CAUSES, Cause
from .claims import Claim
from .ground import Ground
from .marks import has_zero, is_placeholder, is_too_large_for_degrees
from .places.background import Background
from .repairs.whole_table import slip_of_most
from .result import Misplaced, UsedColumn, labels_in
from .rule import hear_evidence
from .spots import FEWEST, huddles

# With a smaller share of its records on the globe, a layer is taken not to be in degrees at all.
FEWEST_DEGREES = 0.05
NO_BACKGROUND = Background()
LIMIT_FACTORS = {"low": 2.5, "medium": 1.0, "high": 0.4}

LARGE = 10  # records in a finding


@dataclass(frozen=True)
class MisplacedDetector:
    sensitivity: str = "medium"
    min_distance: float = 0.0  # whatever is nearer than this to where it should lie is spared

    def __post_init__(self) -> None:
        check_choice("sensitivity", self.sensitivity, LIMIT_FACTORS)
        check_not_negative("min_distance", self.min_distance)


def find_misplaced(
    detector: MisplacedDetector,
    records: Records,
    distances: str,
    transform: Transform,
    background: Background = NO_BACKGROUND,
) -> Misplaced:
    """Find the records that are in the wrong place. Heights play no part."""
    records = replace(records, coordinates=records.coordinates[:, :2])
    records.check_any_usable()
    background = background.for_crs(records.crs, records.name)
    # A slip that most of the table suffered is undone first, so that the rest is judged where it belongs.
    with progress.share(0.03):
        slip = None
        if records.crs.is_geographic:
            slip = slip_of_most(records, background, Ground(Metric(records.crs, on_ellipsoid=True), transform))
        repaired = _with_fixes(records, slip)
        if distances != "planar":
            _check_degrees(repaired)
        placement = _placement(repaired, distances, transform)
    usable = int(records.usable.sum())
    if not records.grouped_by and usable < FEWEST:
        raise TooFewError(usable, FEWEST, locations=False, layer=records.name)

    ground = Ground(placement.metric, transform)
    spared = chord_of(detector.min_distance, ground.metric.ellipsoid)
    with progress.share(0.8):
        factor = LIMIT_FACTORS[detector.sensitivity]
        case = open_case(repaired, placement.records.coordinates, background, ground, factor, spared)
    with progress.share(0.9):
        hear_evidence(case)
    if slip:
        # A record that is out of place even with the slip undone gets no fix.
        is_still_wrong = case.verdicts.is_error[slip.rows, None]
        case.verdicts.overrule(replace(slip, fixes=np.where(is_still_wrong, np.nan, repaired.coordinates[slip.rows])))
        as_given = replace(placement.records, coordinates=ground.measured(records.coordinates))
        placement = replace(placement, records=as_given)
    return _detection(detector, records, case, placement)


def _with_fixes(records: Records, claim: Claim | None) -> Records:
    if claim is None:
        return records
    coordinates = records.coordinates.copy()
    coordinates[claim.rows] = claim.fixes
    return replace(records, coordinates=coordinates)


def _check_degrees(records: Records) -> None:
    """Refuse a layer in degrees that has hardly a record on the globe. With more, the others are findings."""
    try:
        records.check_degrees()
    except NotDegreesError as error:
        xy = records.coordinates[records.usable]
        xy = xy[~has_zero(xy) & ~is_placeholder(xy).any(axis=1)]
        if np.count_nonzero(is_on_globe(xy * records.crs.unit)) >= max(FEWEST_ON_GLOBE, FEWEST_DEGREES * len(xy)):
            return
        large = xy[is_too_large_for_degrees(xy)]
        if 2 * np.count_nonzero((large % 1 == 0).all(axis=1)) > len(xy):
            raise LostPointsError(error.layer, error.count, *map(str, map(int, large[0]))) from None
        raise


def _placement(records: Records, distances: str, transform: Transform) -> Placement:
    """One for all groups, since they are compared with each other."""
    (placement,) = place(records.ungrouped(), None, distances, transform)
    measured = replace(placement.records, groups=records.groups, labels=records.labels, grouped_by=records.grouped_by)
    return replace(placement, groups=np.ones(len(records.labels), bool), records=measured)


def _scores(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The distance of each row from where it should lie, and whether a claim gave that, rather than a body."""
    chords = case.verdicts.detail("chord")
    is_claimed = ~np.isnan(chords)
    np.copyto(chords, case.body_chords, where=~is_claimed)
    is_away = chords != 0
    chords[is_away] = case.ground.distances(chords[is_away])
    return chords, is_claimed


def _detection(detector: MisplacedDetector, records: Records, case: Case, placement: Placement) -> Misplaced:
    ground = case.ground
    spots = case.by_group.spots
    verdicts = case.verdicts
    is_vouched = verdicts.causes == Cause.VOUCHED
    causes = np.where(is_vouched, Cause.NONE, verdicts.causes).astype(np.uint8)
    is_judged = records.usable & (case.group_has_body | (causes != Cause.NONE))
    scores, is_by_place = _scores(case)
    scores[is_vouched] = 0
    scores[~is_judged] = np.nan
    fixes = verdicts.detail("fix", np.flatnonzero(causes))
    finding_ids = finding_numbers(case, causes, scores)
    finding_sizes = np.append(np.bincount(finding_ids[finding_ids >= 0]), 0).astype(np.int32)
    limits = np.maximum(ground.distances(case.by_group.body.limits), detector.min_distance)
    is_explained = records.grouped_by or any(column.fellows for column in case.places)
    return Misplaced(
        records=records.excluding(~is_judged, Reason.GROUP_TOO_SMALL),
        placements=(placement,),
        scores=scores,
        is_outlier=verdicts.is_error,
        thresholds=limits[spots.labels.argsort()],
        sensitivity=detector.sensitivity,
        causes=causes,
        verdicts=verdicts,
        map_fixes=ground.measured(fixes[~np.isnan(fixes[:, 0])]),
        finding_ids=finding_ids,
        finding_sizes=finding_sizes[finding_ids],
        stack_sizes=spots.by_row(spots.sizes, 0),
        is_by_group=case.is_detached_from_group & bool(records.grouped_by),
        is_by_place=is_by_place,
        used_columns=list(dict.fromkeys(map(UsedColumn.of, case.places))),
        labels=labels_in(case.background.columns, {each.column.name for each in case.places}, np.flatnonzero(causes)),
        vouched=int(np.count_nonzero(is_vouched & case.is_detached_from_group)),
        parts=None if is_explained else two_parts(case.layer, ground),
    )


def finding_numbers(case: Case, causes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each row the number of its finding, from 0, or -1 if it has no cause.

    A finding is some records that went wrong together, such as a stack or a huddle.
    Errors come before the causes that are only noted. Large findings come first, by size, and then the farthest.
    """
    rows = np.flatnonzero(causes)
    keys = _keys(case, rows)
    distances = np.nan_to_num(scores[rows], nan=np.inf)
    _, key_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    large_sizes = np.where(sizes >= LARGE, sizes, 0)[key_of]
    order = np.lexsort((keys, -distances, -large_sizes, ~case.verdicts.is_error[rows]))
    _, first, finding_of = np.unique(keys[order], return_index=True, return_inverse=True)
    numbers = np.full(len(causes), -1, np.int32)
    numbers[rows[order]] = first.argsort().argsort()[finding_of]
    return numbers


def _keys(case: Case, rows: np.ndarray) -> np.ndarray:
    """Unless the evidence says otherwise, a finding is a huddle of one group and cause, or a spot off the globe."""
    spots = case.by_group.spots
    spot_of = spots.of_row[rows]
    causes = case.verdicts.causes[rows].astype(np.int64)
    steps = case.by_group.body.near[spots.groups[spot_of]]
    keys = spot_of * np.int64(len(CAUSES)) + causes
    can_huddle = spots.on_globe[spot_of] & (steps > 0)
    placed = spot_of[can_huddle]
    kinds = spots.groups[placed] * np.int64(len(CAUSES)) + causes[can_huddle]
    huddle_of = huddles(spots.positions[placed], kinds, steps[can_huddle]).astype(np.int64)
    keys[can_huddle] = len(spots) * len(CAUSES) + huddle_of
    given = case.verdicts.detail("finding", rows)
    return np.where(given >= 0, -1 - given, keys)
