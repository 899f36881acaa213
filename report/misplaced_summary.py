"""The summary of misplaced records: the verdict, and the findings by cause."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..core.space.metric import distance_text
from ..language import number, tr
from . import terms
from .basemap import View
from .summary import MOST_LISTED, DetectionSummary

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ..core.misplaced import Misplaced

# Of each finding, at most this many records without a fix are listed.
MOST_UNFIXED = 10


class MisplacedSummary(DetectionSummary["Misplaced"]):
    detection: Misplaced

    def title(self) -> str:
        return tr("Misplaced records in “{layer}”").format(layer=self.detection.records.name)

    def headline_template(self, outliers: int) -> str:
        if outliers == 1:
            return tr("1 of {judged} records in “{layer}” ({percent} %) seems to be in the wrong place.")
        return tr("{outliers} of {judged} records in “{layer}” ({percent} %) seem to be in the wrong place.")

    def method(self) -> Iterator[str]:
        yield from super().method()
        found = self.detection
        yield tr("Sensitivity: {level}.").format(level=terms.sensitivities()[found.sensitivity])
        if not found.records.grouped_by and not found.groups[0].reason:
            limit = found.groups[0].threshold
            if found.metric.ellipsoid and limit > np.pi * found.metric.ellipsoid.semi_major:
                yield tr("The records span the globe, so none is flagged for its distance alone.")
            else:
                text = tr("Without other evidence, a record is flagged if it lies more than {limit} from the rest.")
                yield text.format(limit=distance_text(limit, found.metric))
        yield from self._places()

    def cautions(self) -> Iterator[str]:
        yield from super().cautions()
        if parts := self.detection.parts:
            text = tr(
                "The records lie in two parts, {gap} apart, and the smaller holds about {percent} % of them. "
                "Nothing tells whether one is wrong, so both were left alone."
            )
            gap = distance_text(parts.gap, self.detection.metric)
            yield text.format(gap=gap, percent=number(100 * parts.smaller_share, 2))

    def _places(self) -> Iterator[str]:
        found = self.detection
        if not found.used_columns:
            yield tr("No field that names places was used, so only the coordinates were evidence.")
            return
        names = dict.fromkeys(
            (tr("the start of “{field}”") if each.is_start else "“{field}”").format(field=each.name)
            for each in found.used_columns
        )
        yield tr("Fields that name places: {fields}.").format(fields=", ".join(names))
        for each in found.used_columns:
            if each.map_title:
                yield tr("“{field}” was checked against {map}.").format(field=each.name, map=each.map_title)
        if found.vouched:
            text = tr("Far from the rest, but left alone because they lie in the place that they name: {count}.")
            yield text.format(count=number(found.vouched))

    def details(self) -> Iterator[str]:
        for name, findings, records, fixes in self.by_cause():
            line = tr("{cause}. Findings: {findings}. Records: {records}. With a fix: {fixes}.")
            yield line.format(cause=name, findings=findings, records=records, fixes=fixes)
        yield self.counts()

    def listed_rows(self) -> np.ndarray:
        """The records of the findings, in the order of the findings, and within each the most suspect first.

        Where they are too many, each finding gets its first record before any gets a second.
        """
        found = self.detection
        rows = np.flatnonzero(found.finding_ids >= 0)
        rows = rows[np.lexsort((-found.suspicions[rows], found.finding_ids[rows]))]
        finding_ids = found.finding_ids[rows]
        place_in_finding = np.arange(len(rows)) - np.searchsorted(finding_ids, finding_ids)
        has_fix = ~np.isnan(found.fixes[rows, 0])
        wanted = np.flatnonzero(has_fix | (place_in_finding < MOST_UNFIXED))
        listed = wanted[np.argsort(place_in_finding[wanted], kind="stable")[:MOST_LISTED]]
        return rows[np.sort(listed)]

    def views(self) -> list[View]:
        """The inliers with the proposed places and then, if that leaves any outlier out, everything."""
        found = self.detection
        if not found.counts.inliers:
            return []
        coordinates = found.map_placement.records.coordinates
        inliers = coordinates[found.records.usable & ~found.is_outlier]
        outliers = coordinates[found.is_outlier & ~np.isnan(coordinates[:, 0])]
        near = View(np.concatenate([inliers, found.map_fixes]), found.metric)
        if near.shows(outliers).all():
            return [near]
        return [near, View(np.concatenate([inliers, found.map_fixes, outliers]), found.metric)]

    def by_cause(self) -> list[list[str]]:
        """Its name, and the numbers of findings, records and fixes. A stack or a cluster is one finding."""
        found = self.detection
        lines = []
        for cause in sorted(found.present_causes(), key=lambda cause: -np.count_nonzero(found.causes == cause)):
            rows = np.flatnonzero(found.causes == cause)
            findings = len(np.unique(found.finding_ids[rows]))
            fixes = int(np.isfinite(found.fixes[rows, 0]).sum())
            lines.append([cause.about.title(), number(findings), number(len(rows)), number(fixes)])
        return lines
