"""The detection of misplaced records."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...language import number, tr
from .. import progress
from ..columns import Column, counted, measured, repeated, texts
from ..detection import Detection
from ..origins import InputDescription, Labels, Origins, review_columns
from ..sorting import rank
from ..space.metric import distance_text
from .causes import Cause, Note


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
        suspects = [row for row, facts in self.facts.items() if "suspicion" in facts and not self.causes[row]]
        for row in progress.steps([*np.flatnonzero(self.causes).tolist(), *suspects]):
            notes[row] = sentence(self, row)
        return notes

    def _ranks_in(self, group: int, rows: np.ndarray) -> np.ndarray:
        return rank(self.suspicions[rows])


def sentence(found: Misplaced, row: int) -> str:
    """The note on a row that has a cause, or is one of the next suspects."""
    facts = found.facts.get(row, {})
    cause = Cause(found.causes[row] or facts["suspicion"])
    note = Note(cause, found.records.coordinates[row], found.fixes[row], found.scores[row], found.metric, facts)
    parts = [cause.about.sentence(note)]
    if cause >= Cause.MINUTES or not found.is_outlier[row]:
        return parts[0]
    if "town" in facts and "namesake" not in facts and "other" not in facts:
        text = tr("It lies {distance} from {town}.") if facts["from_town"] else tr("It lies in {town}.")
        parts.append(text.format(town=facts["town"], distance=distance_text(facts["from_town"], found.metric, 2)))
    if found.finding_sizes[row] > found.stack_sizes[row]:
        parts.append(tr("It is one of {count} that lie together.").format(count=number(found.finding_sizes[row])))
    elif found.stack_sizes[row] > 1:
        parts.append(tr("This spot has {count} records.").format(count=number(found.stack_sizes[row])))
    return " ".join(parts)
