"""The outcome of a run in sentences, for the log and the page: what the summaries of all algorithms share."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ..core.detection import Detection
from ..core.records import Records, label_text, tally_text
from ..core.space.geodesy import is_on_globe
from ..core.space.metric import Crs, Metric, Transform
from ..language import number, shortened, tr
from .basemap import View

MOST_LISTED = 1000

Found = TypeVar("Found", bound=Detection)


class Names(NamedTuple):
    """What to call the records that a summary lists."""

    heading: str
    by_row: Mapping[int, str]
    descriptions: Mapping[int, str] = {}
    nearest: Mapping[int, str] = {}  # the name of the nearest in the reference


class Summary(Protocol):
    """What the log and the page say of a run. Each algorithm has a subclass with its own words."""

    def title(self) -> str: ...

    def verdict(self) -> str:
        """The answer, in a sentence or two."""

    def method(self) -> Iterator[str]:
        """How it was done."""

    def cautions(self) -> Iterator[str]:
        """What the user should know before relying on it."""

    def details(self) -> Iterator[str]:
        """Lines for the log alone. The page has tables for the same."""

    def listed_rows(self) -> np.ndarray:
        """The rows of the input that the page lists by name, in its order."""

    def near_towns(self, transform: Transform) -> list[str | None]:
        """The town nearest to each listed row, unless its note or its fields name one."""
        return []

    def views(self) -> list[View]:
        """What the page's maps show, the closest first. There is none if nothing was judged."""

    def numbers(self) -> dict[str, Any]:
        """The numbers that the algorithm returns, by the names of its outputs."""


class DetectionSummary(Summary, Generic[Found]):
    """What all detectors say. `remarks` say how the input was read, and `scope` which columns were judged."""

    def __init__(self, detection: Found, remarks: Sequence[str] = (), scope: str = "") -> None:
        self.detection: Found = detection
        self._scope = scope
        self._remarks = remarks

    def headline_template(self, outliers: int) -> str:
        """For a run that found outliers. It may have {outliers}, {judged}, {layer} and {percent}."""
        raise NotImplementedError

    def verdict(self) -> str:
        counts = self.detection.counts
        if not counts.judged:
            sentence = tr("None of the points in “{layer}” could be judged.")
        elif not counts.outliers and self.detection.records.shapes:
            sentence = tr("No outliers were found among the {judged} shapes judged in “{layer}”.")
        elif not counts.outliers:
            sentence = tr("No outliers were found among the {judged} points judged in “{layer}”.")
        else:
            sentence = self.headline_template(counts.outliers)
        figures = {"outliers": number(counts.outliers), "judged": number(counts.judged)}
        headline = sentence.format(layer=self.detection.records.name, percent=number(counts.percent, 3), **figures)
        return f"{headline} {self._scope}".strip()

    def counts(self) -> str:
        outliers, inliers, skipped = self.detection.counts
        sentence = tr("Outliers: {outliers}. Inliers: {inliers}. Not judged: {skipped}.")
        return sentence.format(outliers=number(outliers), inliers=number(inliers), skipped=number(skipped))

    def numbers(self) -> dict[str, Any]:
        counts = self.detection.counts
        return {"OUTLIER_COUNT": counts.outliers, "INLIER_COUNT": counts.inliers, "SKIPPED_COUNT": counts.skipped}

    def method(self) -> Iterator[str]:
        groups = self.detection.groups
        yield how_measured([placement.metric for placement in self.detection.placements])
        yield from self._remarks
        if grouped_by := self.detection.records.grouped_by:
            flagged = number(sum(group.counts.outliers > 0 for group in groups))
            skipped = number(sum(bool(group.reason) for group in groups))
            sentence = tr("Groups by “{field}”: {groups}. With outliers: {flagged}. Not judged: {skipped}.")
            yield sentence.format(field=grouped_by, groups=number(len(groups)), flagged=flagged, skipped=skipped)

    def cautions(self) -> Iterator[str]:
        records = self.detection.records
        placement = self.detection.map_placement
        yield from crs_cautions(placement.metric, records.crs, records.coordinates[placement.records.usable])
        yield from left_out(records, tr("Not judged in “{layer}”: {reasons}."))


def crs_cautions(metric: Metric, crs: Crs, coordinates: np.ndarray) -> Iterator[str]:
    """Warns of a CRS that is missing or seems wrong. The coordinates are in `crs`."""
    if not metric.crs.is_known:
        yield tr("The layer has no CRS, so distances are planar and in layer units. If it is in degrees, set its CRS.")
    elif metric.crs.is_geographic and not metric.on_ellipsoid:
        yield tr("Planar distances in degrees are not ground distances. Choose automatic distances to get metres.")
    elif crs.base and len(coordinates) and is_on_globe(coordinates).all():
        yield tr(
            "All coordinates are small enough to be degrees, but the CRS is not in degrees. "
            "If they are, use “Assign projection”, or for a table set CRS, and run again."
        )


def group_name(label: Hashable) -> str:
    return shortened(label_text(label).strip()) or tr("(empty)")


def left_out(records: Records, sentence: str) -> Iterator[str]:
    """The sentence, with its {layer} and {reasons} filled in, if any record is unusable."""
    if not records.usable.all():
        yield sentence.format(layer=records.name, reasons=tally_text(records.reasons))


def how_measured(metrics: Sequence[Metric]) -> str:
    return tr("Distances: {how}.").format(how="; ".join(map(_description, metrics)))


def _description(metric: Metric) -> str:
    if not metric.crs.is_known:
        return tr("planar, in layer units")
    if metric.on_ellipsoid:
        return tr("on the ellipsoid of {crs}, in metres").format(crs=metric.crs.name)
    if metric.crs.is_geographic:
        return tr("planar in {crs}, in degrees").format(crs=metric.crs.name)
    return tr("planar in {crs}, in metres").format(crs=metric.crs.name)
