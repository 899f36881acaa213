"""The search for misplaced records: its settings, and its four stages in order."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import progress
from ..errors import LostPointsError, NotDegreesError, TooFewError, check_choice, check_not_negative
from ..placement import Placement, place
from ..records import Reason, Records
from ..space.geodesy import chord_of, is_on_globe
from ..space.metric import Metric, Transform
from . import settings
from .distances import MainClusters
from .findings import Findings
from .ground import Ground, LocationIndex, distinct_pairs
from .marks import has_zero, is_origin, is_placeholder, is_too_large_for_degrees
from .measures import Measures
from .place_names import Background, Sample, place_columns
from .repairs import Repairs
from .result import Misplaced, Parts, UsedColumn
from .score import Scores
from .slips import slip_of_most


@dataclass(frozen=True)
class MisplacedDetector:
    sensitivity: str = "medium"
    min_distance: float = 0.0  # whatever is nearer than this to where it should lie is spared

    def __post_init__(self) -> None:
        check_choice("sensitivity", self.sensitivity, settings.THRESHOLDS)
        check_not_negative("min_distance", self.min_distance)


def find_misplaced(
    detector: MisplacedDetector, records: Records, distances: str, transform: Transform, background: Background
) -> Misplaced:
    """Find the records that are in the wrong place. Heights play no part."""
    records = replace(records, coordinates=records.coordinates[:, :2])
    records.check_any_usable()
    background = background.for_crs(records.crs, records.name)
    with progress.share(0.1):
        # A slip that most of the table suffered is undone first, so that the rest is judged where it belongs.
        slip, repaired = slip_of_most(records, background, Ground(Metric(records.crs, on_ellipsoid=True), transform))
        if distances != "planar":
            _check_degrees(repaired)
        placement = _placement(repaired, distances, transform)
        if not records.grouped_by and (usable := int(records.usable.sum())) < settings.FEWEST:
            raise TooFewError(usable, settings.FEWEST, locations=False, layer=records.name)
        ground = Ground(placement.metric, transform)
        progress.allow_cancel()
        locations = LocationIndex(repaired.coordinates, placement.records.coordinates, records.usable, ground)
    with progress.share(0.2):
        has_words = background.columns or background.gazetteers or records.grouped_by
        sample = Sample(locations) if has_words and (locations.is_placed & ~is_origin(locations.xy)).any() else None
        columns = place_columns(background, sample) if sample else []
    with progress.share(0.6):
        measures = Measures(repaired, locations, columns, background)
    with progress.share(0.5):
        scores = Scores(measures, sample, chord_of(detector.min_distance, ground.metric.ellipsoid))
    with progress.share(0.9):
        repairs = Repairs(measures, scores)
        findings = Findings(scores, repairs, settings.THRESHOLDS[detector.sensitivity])
    parts = _two_parts(measures, repairs.majority)
    del repairs, scores  # to make room for the result
    if slip:
        findings.add_slip_of_most(slip, records.coordinates)
        as_given = replace(placement.records, coordinates=ground.measured(records.coordinates))
        placement = replace(placement, records=as_given)
    return _detection(detector, records, placement, findings, parts)


def _check_degrees(records: Records) -> None:
    """Refuse a layer in degrees that has hardly a record on the globe. With more, the others are findings."""
    try:
        records.check_degrees()
    except NotDegreesError as error:
        xy = records.coordinates[records.usable]
        xy = xy[~has_zero(xy) & ~is_placeholder(xy, records.crs).any(axis=1)]
        on_globe = np.count_nonzero(is_on_globe(xy * records.crs.unit))
        if on_globe >= max(settings.QUORUM, settings.FEWEST_DEGREES * len(xy)):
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


def _two_parts(measures: Measures, majority: MainClusters) -> Parts | None:
    """If the main cluster falls into two, and no column says why."""
    if measures.records.grouped_by or any(place.clusters for place in measures.places):
        return None
    rows = measures.locations.rows[measures.layer.ratios[measures.locations.rows] <= 1]
    apart = rows[majority.ratios[rows] > settings.PLACE_LIMITS]
    if len(rows) < settings.SPARSE or len(apart) < settings.LARGE_SHARE * len(rows):
        return None
    return Parts(len(apart) / len(rows), float(measures.ground.distances(majority.gaps[apart]).min()))


def _detection(
    detector: MisplacedDetector, records: Records, placement: Placement, findings: Findings, parts: Parts | None
) -> Misplaced:
    measures = findings.measures
    ground = measures.ground
    by_group = measures.by_group
    threshold = settings.THRESHOLDS[detector.sensitivity]
    is_judged = records.usable & ((by_group.kinds >= 0) | (findings.causes > 0))
    is_outlier = is_judged & (findings.scores > threshold)
    group_limits = np.full(len(records.labels), np.nan)
    group_limits[records.groups[by_group.kinds >= 0]] = by_group.limits[by_group.kinds[by_group.kinds >= 0]]
    finding_ids = findings.numbers()
    _, stack_of = distinct_pairs(measures.locations.of_row, records.groups)
    used = [
        UsedColumn(place.name, place.named.is_start, title)
        for place in measures.places
        for title in [gazetteer.title for gazetteer in place.named.gazetteers] or [""] * place.named.is_compact
    ]
    return Misplaced(
        records=records.excluding(~is_judged, Reason.GROUP_TOO_SMALL),
        placements=(placement,),
        scores=np.where(is_judged & measures.locations.is_placed, ground.distances(findings.chords), np.nan),
        is_outlier=is_outlier,
        thresholds=np.maximum(ground.distances(threshold * group_limits), detector.min_distance),
        sensitivity=detector.sensitivity,
        suspicions=np.where(is_judged, findings.scores, np.nan),
        causes=findings.causes,
        fixes=findings.fixes,
        homes=findings.homes,
        facts=dict(findings.facts),
        map_fixes=ground.measured(findings.fixes[~np.isnan(findings.fixes[:, 0])]),
        finding_ids=finding_ids,
        finding_sizes=np.append(np.bincount(finding_ids[finding_ids >= 0]), 0).astype(np.int32)[finding_ids],
        stack_sizes=np.bincount(stack_of)[stack_of],
        used_columns=list(dict.fromkeys(used)),
        labels=findings.labels(),
        vouched=int(np.count_nonzero(findings.is_vouched & (by_group.ratios > threshold) & ~is_outlier)),
        parts=parts,
    )
