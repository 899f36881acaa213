"""The words for misplaced records: a sentence for each, and the findings by cause."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..core import progress
from ..core.misplaced import Cause, Misplaced
from . import terms
from .findings import Findings, distance_text, group_name
from .language import number, tr
from .markup import Element, shortened
from .reasons import notes_by_row

if TYPE_CHECKING:
    from .page import Host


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


class MisplacedFindings(Findings[Misplaced]):
    def title(self) -> str:
        return tr("Misplaced records in “{layer}”").format(layer=self.analysis.points.name)

    def verdict(self, outliers: int) -> str:
        if outliers == 1:
            return tr("1 of {judged} records in “{layer}” ({percent} %) seems to be in the wrong place.")
        return tr("{outliers} of {judged} records in “{layer}” ({percent} %) seem to be in the wrong place.")

    def method(self) -> Iterator[str]:
        yield from super().method()
        found = self.analysis
        yield tr("Sensitivity: {level}.").format(level=terms.sensitivities()[found.detector.sensitivity])
        if not found.points.grouped_by and not found.groups[0].reason:
            limit = distance_text(found.groups[0].limit, found.metric)
            yield tr("Without other evidence, a gap of more than {limit} detaches a record.").format(limit=limit)

    def details(self) -> Iterator[str]:
        for name, findings, records, fixes in self.by_cause():
            line = tr("{cause}. Findings: {findings}. Records: {records}. With a fix: {fixes}.")
            yield line.format(cause=name, findings=findings, records=records, fixes=fixes)
        yield from super().details()

    def sections(self, host: Host) -> Iterator[Element]:
        from .misplaced_sections import sections

        return sections(self, host)

    def by_cause(self) -> list[list[str]]:
        """Its name, and the numbers of findings, records and fixes. A stack or a huddle is one finding."""
        found, counts = self.analysis, {}
        for cause in np.unique(found.causes[found.is_outlier]).tolist():
            rows = found.causes == cause
            fixes = int(np.isfinite(found.fixes[rows, 0]).sum())
            counts[cause_names()[Cause(cause).code]] = len(np.unique(found.finding_ids[rows])), rows.sum(), fixes
        return [[name, *map(number, counts[name])] for name in sorted(counts, key=lambda name: -counts[name][1])]

    def causes(self) -> np.ndarray:
        """The code of each row's, or None."""
        return np.array([cause.code if cause else None for cause in Cause], object)[self.analysis.causes]

    def notes(self) -> np.ndarray:
        """For each row its finding, why it was not judged, or None."""
        notes, outliers = notes_by_row(self.analysis.points.reasons), np.flatnonzero(self.analysis.is_outlier)
        for row in progress.steps(outliers.tolist()):
            notes[row] = self.sentence(row)
        return notes

    def sentence(self, row: int) -> str:
        found = self.analysis
        cause, xy, fix = Cause(found.causes[row]), found.points.coordinates[row], found.fixes[row]
        if not np.isnan(fix[0]):
            return self._of_repair(cause, xy, fix, float(found.fix_distances[row]))
        gap = float(found.scores[row])
        rest = tr("{gap} from the rest of its group") if found.points.grouped_by else tr("{gap} from the rest")
        apart = tr("Off the globe") if np.isnan(gap) else rest.format(gap=distance_text(gap, found.metric))
        several = tr("{apart}. More than one repair would put it among the others, so no place is proposed.")
        sentence = {
            Cause.FAR: "{apart}.",
            Cause.OTHER_GROUP: tr("{apart}, among the records of {other}."),
            Cause.ZERO: tr("{apart}: {axis} is 0.") if xy.any() else tr("{apart}: both coordinates are 0."),
            Cause.EQUAL: tr("{apart}: one coordinate is a copy of the other."),
            Cause.IMPOSSIBLE: tr("{apart}, and no repair fits."),
        }.get(cause, several)
        axis, other = self._axis(xy == 0).lower(), shortened(group_name(found.points.labels[found.hosts[row]]))
        parts = [sentence.format(apart=apart, axis=axis, other=other)]
        if found.finding_sizes[row] > found.stack_sizes[row]:
            parts.append(tr("It is one of {count} that lie together.").format(count=number(found.finding_sizes[row])))
        elif found.stack_sizes[row] > 1:
            parts.append(tr("This spot has {count} records.").format(count=number(found.stack_sizes[row])))
        return " ".join(parts)

    def _of_repair(self, cause: Cause, xy: np.ndarray, fix: np.ndarray, distance: float) -> str:
        changed = xy != fix
        is_one = cause in (Cause.SIGN, Cause.DECIMAL) and not changed.all()
        if cause is Cause.SIGN:
            slip = tr("{axis} has the wrong sign") if is_one else tr("Both coordinates have the wrong sign")
        elif cause is Cause.DECIMAL:
            slip = tr("{axis} has its decimal point misplaced") if is_one else tr("Both decimal points are misplaced")
        else:
            slip = tr("The coordinates are swapped") if cause is Cause.SWAPPED else tr("The coordinates are degrees")
        return tr("{slip}: at {place} it lies {distance} from other records.").format(
            slip=slip.format(axis=self._axis(changed)),
            place=f"{fix[changed][0]:.8g}" if is_one else f"({fix[0]:.8g}, {fix[1]:.8g})",
            distance=distance_text(distance, self.analysis.metric, 2),
        )

    def _axis(self, which: np.ndarray) -> str:
        names = (tr("The longitude"), tr("The latitude")) if self.analysis.points.crs.is_geographic else ("X", "Y")
        return names[int(which.argmax())]
