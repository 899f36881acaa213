"""The search for misplaced records: its settings, its four stages in order, and its result."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...language import number, tr
from .. import progress
from ..columns import Column, counted, measured, repeated, texts
from ..detection import Detection
from ..errors import LostPointsError, NotDegreesError, TooFewError, check_choice, check_not_negative
from ..origins import InputDescription, Labels, Origins, review_columns
from ..placement import Placement, place
from ..records import Reason, Records
from ..sorting import rank
from ..space.geodesy import chord_of, is_on_globe
from ..space.metric import Metric, Transform, distance_text
from . import settings
from .causes import Cause, Note
from .distances import MainClusters
from .findings import Findings
from .ground import Ground, LocationIndex, distinct_pairs
from .marks import has_zero, is_origin, is_placeholder, is_too_large_for_degrees
from .measures import Measures
from .place_names import Background, Sample, place_columns
from .repairs import Repairs, slip_of_most
from .score import Scores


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
        (placement,) = place(repaired.ungrouped(), None, distances, transform)  # one metric, to compare groups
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
        records.on_globe()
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
    group_limits = by_group.limits.take(np.arange(len(records.labels)), mode="clip")  # the last is NaN
    finding_ids = findings.numbers()
    _, stack_of = distinct_pairs(measures.locations.of_row, records.groups)
    used = [
        UsedColumn(place.name, place.named.is_start, title)
        for place in measures.places
        for title in [gazetteer.title for gazetteer in place.named.gazetteers] or [""] * place.named.is_compact
    ]
    return Misplaced(
        records=records.excluding(~is_judged, Reason.GROUP_TOO_SMALL),
        placements=(replace(placement, groups=np.ones(len(records.labels), bool)),),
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


class UsedColumn(NamedTuple):
    """A column that was found to name places."""

    name: str
    is_start: bool  # only the first characters of its codes were used
    map_title: str  # of the gazetteer that it was held against, if any


class Parts(NamedTuple):
    """A main cluster that falls into two, of which the coordinates alone cannot say that one is wrong."""

    smaller_share: float  # of its locations
    gap: float


@dataclass(frozen=True, eq=False)
class Misplaced(Detection):
    """`scores` is OUT_DIST: the distance to the place that accuses a record, or else to the main cluster.

    It is NaN off the globe. A threshold is the widest gap between a group's main cluster and a right record.
    """

    sensitivity: str
    suspicions: np.ndarray  # OUT_SCORE, which decides the verdicts and the ranks
    causes: np.ndarray  # a Cause
    fixes: np.ndarray  # x and y in the layer's CRS; NaN unless just one repair fits
    homes: np.ndarray  # x and y in the place that a row names, if it lies elsewhere; else NaN
    facts: dict[int, dict[str, Any]]  # by row, for its sentence
    map_fixes: np.ndarray  # the fixes of the rows that have one, in the coordinates of the metric
    finding_ids: np.ndarray  # from 0, the worst first; -1 for a row without a cause
    finding_sizes: np.ndarray  # the records in its finding
    stack_sizes: np.ndarray  # the records of its group on its very spot
    used_columns: list[UsedColumn]
    labels: dict[int, Labels]  # by row, what those columns say of each record that has a cause
    vouched: int  # the records that are far from the rest, but in a real remote place
    parts: Parts | None  # unless a column says why

    def columns(self) -> list[Column]:
        crs = self.records.crs
        code = crs.name if re.fullmatch(r"\w+:\w+", crs.name) else crs.wkt
        origins = Origins.of(self.records.coordinates[:, :2], self.fixes).with_named_places(self.homes)
        origins = replace(origins, spare_labels=self.labels)
        fix_crss = repeated(code or None, len(self.records))
        return self.finding_columns() + review_columns(InputDescription(code, knows_fields=False), origins, fix_crss)

    def finding_columns(self) -> list[Column]:
        """The fields, but for those with which a review describes itself."""
        return [
            measured("OUT_DIST", self.scores),
            measured("OUT_SCORE", self.suspicions),
            *self._verdict_columns(),
            texts("OUT_CAUSE", self.cause_codes()),
            measured("FIX_X", self.fixes[:, 0]),
            measured("FIX_Y", self.fixes[:, 1]),
            texts("OUT_NOTE", self.notes()),
            counted("FINDING", self.finding_ids + 1, self.finding_ids >= 0),
            texts("DECISION", np.full(len(self.records), None)),
        ]

    def cause_codes(self) -> np.ndarray:
        """For each row the code of its cause, or None."""
        return np.array([cause.code if cause else None for cause in Cause], object)[self.causes]

    def present_causes(self) -> list[Cause]:
        """Those that some record has, in their order of precedence."""
        return [Cause(number) for number in np.unique(self.causes)[::-1] if number != Cause.NONE]

    def notes(self) -> np.ndarray:
        notes = super().notes()
        for row in progress.steps(list({*np.flatnonzero(self.causes).tolist(), *self.facts})):
            notes[row] = self.sentence(row)
        return notes

    def sentence(self, row: int, mark: str = ".") -> str:
        """The note on a row that has a cause, or is one of the next suspects.

        `mark` is the decimal mark of the places that it quotes. OUT_NOTE has points, so that they can be read back.
        """
        facts = self.facts.get(row, {})
        cause = Cause(self.causes[row] or facts["suspicion"])
        note = Note(cause, self.records.coordinates[row], self.fixes[row], self.scores[row], self.metric, facts, mark)
        parts = [cause.about.sentence(note)]
        if cause >= Cause.MINUTES or not self.is_outlier[row]:
            return parts[0]
        if "town" in facts and "namesake" not in facts and "other" not in facts:
            text = tr("It lies {distance} from {town}.") if facts["from_town"] else tr("It lies in {town}.")
            parts.append(text.format(town=facts["town"], distance=distance_text(facts["from_town"], self.metric, 2)))
        if self.finding_sizes[row] > self.stack_sizes[row]:
            parts.append(tr("It is one of {count} that lie together.").format(count=number(self.finding_sizes[row])))
        elif self.stack_sizes[row] > 1:
            parts.append(tr("This spot has {count} records.").format(count=number(self.stack_sizes[row])))
        return " ".join(parts)

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        return rank(self.suspicions[rows])
