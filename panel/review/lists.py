"""The list of findings and, under it, the records of the chosen one. Together they say what a decision is for."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ...language import number, tr
from ..widgets import Rows
from . import decisions
from .findings import Finding, Findings, Record

WHOLE_FINDING = 0  # the first row among the records; they follow it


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
        """It stays on the record that was chosen, or else starts at the first finding that is open."""
        earlier = [record.feature.id() for record in self.chosen]
        is_single = self._records.row > WHOLE_FINDING
        self._findings = findings
        self._list.fill(len(findings.all), self._finding_cells)
        self._records.hide()
        if earlier and (record := findings.by_id.get(earlier[0])):
            self.go_to(record, is_single)
        else:
            self._list.choose(findings.next_open(-1) or 0)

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
        return [str(finding.number), finding.title(), who, decisions.summary(finding.records)]

    def _record_cells(self, finding: Finding, row: int) -> list[str]:
        if row == WHOLE_FINDING:
            return [tr("The whole finding"), decisions.summary(finding.records)]
        record = finding.records[row - 1]
        return [record.name, decisions.summary([record])]
