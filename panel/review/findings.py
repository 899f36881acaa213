"""The findings of a review: which records they hold, and which of those are decided."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import inf, isfinite, isnan

from qgis.core import QgsExpression, QgsFeature, QgsFeatureRequest

from ...algorithms.review.fields import DECISIONS
from ...core import progress
from ...core.misplaced import Cause
from ...language import tr
from ..result import Result


@dataclass(eq=False)
class Record:
    feature: QgsFeature  # kept up to date with the layer's edits
    name: str
    is_outlier: bool  # else it is only worth a look, and needs no decision
    position: int  # of its finding, among all
    decision: str = ""
    has_fix: bool = False


@dataclass(eq=False)
class Finding:
    number: int
    cause: str
    records: list[Record] = field(default_factory=list)

    def title(self) -> str:
        return next((cause.about.title() for cause in Cause if cause.code == self.cause), self.cause or tr("Outlier"))

    def undecided(self) -> list[Record]:
        return [record for record in self.records if not record.decision]


class Findings:
    """The worst first. Making them reads the layer, but keeps only the records that have a finding."""

    def __init__(self, result: Result) -> None:
        self._result = result
        outlier, cause = (QgsExpression.quotedColumnRef(result.column_name(name)) for name in ("OUTLIER", "OUT_CAUSE"))
        request = QgsFeatureRequest().setFilterExpression(f"{outlier} = 1 OR {cause} <> ''")
        self.by_id: dict[int, Record] = {}
        self.outliers = 0
        self.decided = 0  # of the outliers
        self.all: list[Finding] = []
        positions: dict[Hashable, int] = {}
        for feature in progress.steps(sorted(result.features(request), key=self._order)):
            key = self._key(feature)
            position = positions.setdefault(key, len(positions))
            if position == len(self.all):
                number = int(key) if isinstance(key, float) else position + 1
                self.all.append(Finding(number, result.text(feature, "OUT_CAUSE")))
            record = Record(feature, result.name(feature), result.number(feature, "OUTLIER") == 1, position)
            self.all[position].records.append(record)
            self.by_id[feature.id()] = record
            self.outliers += record.is_outlier
            self._note_work(record)

    def set_value(self, record: Record, index: int, value: object) -> None:
        record.feature.setAttribute(index, value)
        self._note_work(record)

    def next_open(self, after: int) -> int | None:
        """The position of the next finding with an undecided outlier. After the last comes the first."""
        for step in range(1, len(self.all) + 1):
            position = (after + step) % len(self.all)
            if any(record.is_outlier and not record.decision for record in self.all[position].records):
                return position
        return None

    def _note_work(self, record: Record) -> None:
        word = self._result.text(record.feature, "DECISION").lower()
        decision = word if word in DECISIONS else ""
        if record.is_outlier:
            self.decided += bool(decision) - bool(record.decision)
        record.decision = decision
        record.has_fix = all(isfinite(self._result.number(record.feature, name)) for name in ("FIX_X", "FIX_Y"))

    def _order(self, feature: QgsFeature) -> tuple[float, ...]:
        numbers = (self._result.number(feature, name) for name in ("FINDING", "OUT_RANK"))
        return tuple(inf if isnan(number) else number for number in numbers)

    def _key(self, feature: QgsFeature) -> Hashable:
        """The number of its finding. In a review without such numbers, one cause on one spot is one finding."""
        number = self._result.number(feature, "FINDING")
        if not isnan(number):
            return number
        spot = self._result.geometry(feature).asWkt() or feature.id()
        return self._result.text(feature, "OUT_CAUSE"), spot
