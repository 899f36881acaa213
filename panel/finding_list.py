"""The findings of a review, their records and their decisions, and the two lists that show them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from math import inf, isnan

from qgis.core import QgsExpression, QgsFeature, QgsFeatureRequest
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..algorithms.review.fields import decision_in, decision_labels
from ..core import progress
from ..core.misplaced import Cause
from ..language import number, tr
from .result_layer import Result
from .widgets import Rows

WHOLE_FINDING = 0  # the first row among the records; they follow it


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
        decision = decision_in(self._result.text(record.feature, "DECISION"))
        if record.is_outlier:
            self.decided += bool(decision) - bool(record.decision)
        record.decision = decision
        record.has_fix = self._result.fix(record.feature) is not None

    def _order(self, feature: QgsFeature) -> tuple[float, ...]:
        numbers = (self._result.number(feature, name) for name in ("FINDING", "OUT_RANK"))
        return tuple(inf if isnan(number) else number for number in numbers)

    def _key(self, feature: QgsFeature) -> Hashable:
        """The number of its finding. In a review without such numbers, one cause at one location is one finding."""
        number = self._result.number(feature, "FINDING")
        if not isnan(number):
            return number
        location = self._result.geometry(feature).asWkt() or feature.id()
        return self._result.text(feature, "OUT_CAUSE"), location


def decision_names() -> dict[str, str]:
    return {"keep": tr("Keep"), "move": tr("Move"), "blank": tr("Blank"), "remove": tr("Remove")}


def decision_meanings() -> dict[str, str]:
    return decision_labels() | {
        "keep": tr("The record is right where it is"),
        "remove": tr("Leave the record out of the cleaned data"),
    }


def _decision_of(records: list[Record]) -> str:
    """The decision that these records share, or else how many of them have one."""
    decisions = [record.decision for record in records]
    if len(set(decisions)) == 1:
        return decision_names().get(decisions[0], "")
    return f"{number(len(records) - decisions.count(''))}/{number(len(records))}"


class FindingLists(QWidget):
    changed = pyqtSignal()  # another finding or record was chosen

    _findings: Findings

    def __init__(self) -> None:
        super().__init__()
        self._list = Rows("findings", ["#", tr("Finding"), tr("Record"), tr("Decision")], [3, 0, 0, 8])
        self._records = Rows("records", ["", ""], [0, 8])
        self._records.setMaximumHeight(round(1.5 * self._records.minimumHeight()))
        self._records.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._list, 3)
        layout.addWidget(self._records, 1)
        self.setFocusProxy(self._list)
        self._list.chosen.connect(self._open_finding)
        self._records.chosen.connect(self.changed)

    @property
    def chosen(self) -> list[Record]:
        """Choosing a whole finding spares the records that were decided one by one."""
        if self._list.row < 0:
            return []
        finding = self._findings.all[self._list.row]
        if self._records.row > WHOLE_FINDING:
            return [finding.records[self._records.row - 1]]
        return finding.undecided() or finding.records

    def fill(self, findings: Findings) -> None:
        """It stays on the chosen finding, or else starts at the first that is open. Saving may have changed the ids."""
        earlier = self._findings.all[self._list.row] if self._list.row >= 0 else None
        record_row = self._records.row
        self._findings = findings
        self._list.fill(len(findings.all), self._finding_cells)
        self._records.hide()
        numbers = [finding.number for finding in findings.all]
        if earlier is None or earlier.number not in numbers:
            self._list.choose(findings.next_open(-1) or 0)
            return
        self._list.choose(numbers.index(earlier.number))
        self._records.choose(record_row)

    def go_to(self, record: Record, is_single: bool) -> None:
        """Choose this record, or else its whole finding."""
        records = self._findings.all[record.position].records
        self._list.choose(record.position)
        if is_single and len(records) > 1:
            self._records.choose(records.index(record) + 1)

    def go_on(self) -> None:
        """To the next undecided record of this finding, or else to the next finding that has one."""
        records = self._findings.all[self._list.row].records
        row = self._records.row
        if row > WHOLE_FINDING:
            for record in records[row:] + records[:row]:
                if not record.decision:
                    self.go_to(record, is_single=True)
                    return
        position = self._findings.next_open(self._list.row)
        if position is not None:
            self._list.choose(position)

    def step_through_records(self, step: int) -> None:
        if not self._records.isHidden():
            self._records.choose(self._records.row + step)

    def refresh(self) -> None:
        self._list.refresh()
        self._records.refresh()

    def _open_finding(self, position: int) -> None:
        finding = self._findings.all[position]
        self._records.fill(1 + len(finding.records), partial(self._record_cells, finding))
        self._records.setVisible(len(finding.records) > 1)
        self._records.choose(WHOLE_FINDING)

    def _finding_cells(self, position: int) -> list[str]:
        finding = self._findings.all[position]
        count = len(finding.records)
        who = finding.records[0].name if count == 1 else tr("{count} records").format(count=number(count))
        return [str(finding.number), finding.title(), who, _decision_of(finding.records)]

    def _record_cells(self, finding: Finding, row: int) -> list[str]:
        if row == WHOLE_FINDING:
            return [tr("The whole finding"), _decision_of(finding.records)]
        record = finding.records[row - 1]
        return [record.name, _decision_of([record])]
