"""What a reviewed layer says is to become of each record."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite

import numpy as np
from qgis.core import QgsFeature

from ...language import number, tr
from ..compat import QgsProcessingException
from ..fields import DECISIONS, added_as, decision_field
from .columns import coordinate
from .labels import as_text
from .points import PointReader


@dataclass(frozen=True)
class Outcome:
    places: np.ndarray  # where each row is moved to; NaN if it is not
    reasons: np.ndarray  # why it is removed; None if it is not

    @property
    def is_moved(self) -> np.ndarray:
        return ~np.isnan(self.places[:, 0])

    @property
    def is_removed(self) -> np.ndarray:
        return self.reasons.astype(bool)


class Review:
    """The verdicts are those of the newest run. A record's place may have been typed in for an earlier one."""

    def __init__(self, reader: PointReader, undecided: str) -> None:
        self._reader, self._undecided, fields = reader, undecided, reader.source.fields
        verdicts = added_as("OUTLIER", fields)
        if not verdicts:
            message = tr(
                "“{layer}” has no field OUTLIER. Run “Find misplaced records” on it first, and use that result."
            )
            raise QgsProcessingException(message.format(layer=reader.source.name))
        self._verdict, self._decision = verdicts[0], decision_field(fields)
        self._fixes = list(zip(added_as("FIX_X", fields), added_as("FIX_Y", fields)))
        self._notes = [index for index in added_as("OUT_NOTE", fields) if index > self._verdict]
        self._score = self._verdict - 1  # each detector puts it just before

    def read(self) -> Outcome:
        count = len(self._reader.ids)
        outcome = Outcome(np.full((count, 2), np.nan), np.full(count, None))
        for batch, rows in self._reader.features():
            for feature, row in zip(batch, rows.tolist()):
                chosen = "" if self._decision is None else (as_text(feature[self._decision]) or "").strip()
                if chosen or coordinate(feature[self._verdict]) == 1:
                    self._decide(feature, row, chosen, outcome)
        return outcome

    def _decide(self, feature: QgsFeature, row: int, chosen: str, outcome: Outcome) -> None:
        decision = chosen.lower() or self._undecided
        fixes = [(x, y) for x, y in self._fixes if chosen or x > self._verdict]
        axes = (0, 1) if self._reader.geometries.crs.isGeographic() else (None, None)
        places = ([coordinate(feature[index], axis) for index, axis in zip(pair, axes)] for pair in fixes)
        place = next((xy for xy in places if isfinite(sum(xy))), None)
        if decision not in DECISIONS or (chosen and decision == "move" and not place):
            message = (
                tr("{field} “{name}” is to be moved, but has no place. Fill in its FIX_X and FIX_Y.")
                if decision == "move"
                else tr(
                    "{field} “{name}” has the decision “{decision}”. Write keep, move or remove, or leave it empty."
                )
            )
            heading, names = self._reader.names(np.array([row]))
            raise QgsProcessingException(message.format(field=heading, name=names[0], decision=chosen))
        if decision == "move" and place:
            outcome.places[row] = place
        elif decision != "keep":
            how = tr("Removed on review.") if chosen else tr("Removed without review.")
            outcome.reasons[row] = f"{how} {self._finding(feature)}".strip()

    def _finding(self, feature: QgsFeature) -> str:
        if note := next((as_text(feature[index]) for index in self._notes), None):
            return note
        if (
            coordinate(feature[self._verdict]) != 1
            or self._score < 0
            or not isfinite(score := coordinate(feature[self._score]))
        ):
            return ""
        name = self._reader.source.fields.at(self._score).name()
        return tr("An outlier, with {field} = {score}.").format(field=name, score=number(score))
