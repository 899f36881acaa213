"""The words for misplaced records: the verdict, and the findings by cause."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.misplaced import Cause, Misplaced
from ...core.wording import distance_text
from ...language import number, tr
from .. import terms
from .base import DetectionStory
from .findings import listed_rows


def cause_names() -> dict[str, str]:
    return {
        "swapped": tr("Coordinates swapped"),
        "sign": tr("Wrong sign"),
        "decimal": tr("Decimal point misplaced"),
        "degrees": tr("Degrees in a projected layer"),
        "zero": tr("A coordinate is 0"),
        "equal": tr("Both coordinates the same"),
        "impossible": tr("Off the globe"),
        "other_group": tr("Among another group"),
        "far": tr("Far from the rest"),
    }


class MisplacedStory(DetectionStory[Misplaced]):
    def title(self) -> str:
        return tr("Misplaced records in “{layer}”").format(layer=self.detection.records.name)

    def verdict(self, outliers: int) -> str:
        if outliers == 1:
            return tr("1 of {judged} records in “{layer}” ({percent} %) seems to be in the wrong place.")
        return tr("{outliers} of {judged} records in “{layer}” ({percent} %) seem to be in the wrong place.")

    def method(self) -> Iterator[str]:
        yield from super().method()
        found = self.detection
        yield tr("Sensitivity: {level}.").format(level=terms.sensitivities()[found.sensitivity])
        if not found.records.grouped_by and not found.groups[0].reason:
            limit = distance_text(found.groups[0].threshold, found.metric)
            yield tr("Without other evidence, a gap of more than {limit} detaches a record.").format(limit=limit)

    def details(self) -> Iterator[str]:
        for name, findings, records, fixes in self.by_cause():
            line = tr("{cause}. Findings: {findings}. Records: {records}. With a fix: {fixes}.")
            yield line.format(cause=name, findings=findings, records=records, fixes=fixes)
        yield from super().details()

    def listed_rows(self) -> np.ndarray:
        return listed_rows(self.detection)

    def by_cause(self) -> list[list[str]]:
        """Its name, and the numbers of findings, records and fixes. A stack or a huddle is one finding."""
        found, counts = self.detection, {}
        for cause in np.unique(found.causes[found.is_outlier]).tolist():
            rows = found.causes == cause
            fixes = int(np.isfinite(found.fixes[rows, 0]).sum())
            counts[cause_names()[Cause(cause).code]] = len(np.unique(found.finding_ids[rows])), rows.sum(), fixes
        return [[name, *map(number, counts[name])] for name in sorted(counts, key=lambda name: -counts[name][1])]
