"""The findings of a review, their records and their decisions, and the two lists that show them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from math import inf, isnan

import numpy as np
from qgis.core import QgsExpression, QgsFeature, QgsFeatureRequest
from qgis.PyQt.QtCore import QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.review.fields import decision_in
from ..core import progress
from ..core.misplaced import Cause
from ..language import number, tr
from .result_layer import Result
from .widgets import Rows, stack

SAMPLE = 500  # records, which show what fields tell them apart
WHOLE_FINDING = 0  # the first row among the records; they follow it


@dataclass(eq=False)
class Record:
    feature: QgsFeature  # kept up to date with the layer's edits
    identity: str
    is_outlier: bool  # else it is only worth a look, and needs no decision
    is_flagged: bool  # else it is listed for the user's work on it, or on request
    finding: Hashable  # the same at the next reading
    decision: str


class Findings:
    """The worst first. Making them reads the layer, but keeps only the records that have a finding or the user's work.

    `asked_for` has the identities, by id, of further records that the user wants to see.
    """

    def __init__(self, result: Result, asked_for: Mapping[int, str]) -> None:
        self._result = result
        self.by_id: dict[int, Record] = {}
        self.all: list[list[Record]] = []  # the records of each finding
        self.positions: dict[Hashable, int] = {}  # of each finding among them
        self._names: Counter[str] = Counter()
        tests = {"OUTLIER": "= 1", "OUT_CAUSE": "<> ''", "DECISION": "<> ''", "OUT_COMMENT": "<> ''"}
        columns = {result.column_name(name): test for name, test in tests.items() if result.column_name(name)}
        condition = " OR ".join(f"{QgsExpression.quotedColumnRef(name)} {test}" for name, test in columns.items())
        features = list(result.features(QgsFeatureRequest().setFilterExpression(condition)))
        further = result.features(QgsFeatureRequest().setFilterFids(list(asked_for)))
        features += [each for each in further if result.identity(each) == asked_for[each.id()]]
        for feature in progress.steps(sorted(features, key=self._order)):
            self.add(feature)
        variety = {
            index: len({result.cell(each, index) for each in features[:SAMPLE]})
            for index in result.place_fields or result.describing_fields
        }
        self._telling_fields = sorted(variety, key=variety.__getitem__, reverse=True)
        self.outliers = [record for record in self.by_id.values() if record.is_outlier]
        self.is_outlier = np.isin(result.ids, [each.feature.id() for each in self.outliers])  # of all the records

    @property
    def decided(self) -> int:
        return sum(1 for record in self.outliers if record.decision)

    def add(self, feature: QgsFeature) -> Record:
        """At the end, unless it is there already."""
        if feature.id() in self.by_id:
            return self.by_id[feature.id()]
        result = self._result
        is_outlier = result.number(feature, "OUTLIER") == 1
        is_flagged = is_outlier or bool(result.text(feature, "OUT_CAUSE"))
        identity = result.identity(feature)
        finding = self._finding_of(feature) if is_flagged else identity
        record = Record(feature, identity, is_outlier, is_flagged, finding, self._decision_of(feature))
        if finding not in self.positions:
            self.positions[finding] = len(self.all)
            self.all.append([])
        self.all[self.positions[finding]].append(record)
        self.by_id[feature.id()] = record
        self._names[result.name(feature)] += 1
        return record

    def name(self, record: Record) -> str:
        """A record without a name of its own in the list goes by its most telling value, and its id."""
        result = self._result
        name = result.name(record.feature)
        bare = f"#{record.feature.id()}"
        if self._names[name] < 2 and name != bare:
            return name
        values = (result.cell(record.feature, index) for index in self._telling_fields)
        telling = next((value for value in values if value not in ("", name)), "")
        return " · ".join(dict.fromkeys(filter(None, (telling, name, bare))))

    def title(self, record: Record) -> str:
        """It names the place where there is one, since many findings have the same cause."""
        result = self._result
        feature = record.feature
        code = result.text(feature, "OUT_CAUSE")
        if not record.is_flagged:
            score = result.number(feature, "OUT_SCORE")
            return tr("Not flagged") if isnan(score) else tr("Not flagged ({score})").format(score=number(score, 2))
        index = result.place_field(feature)
        if index is not None and code in (Cause.ELSEWHERE.code, Cause.LABEL.code, Cause.SHARED_SPOT.code):
            text = tr("Wrong label: {place}") if code == Cause.LABEL.code else tr("Not in {place}")
            return text.format(place=result.delivered(feature, index))
        return next((cause.about.title() for cause in Cause if cause.code == code), code or tr("Outlier"))

    def set_value(self, record: Record, index: int, value: object) -> None:
        record.feature.setAttribute(index, value)
        record.decision = self._decision_of(record.feature)

    def next_open(self, after: int) -> int | None:
        """The position of the next finding with an undecided outlier. After the last comes the first."""
        for step in range(1, len(self.all) + 1):
            position = (after + step) % len(self.all)
            if any(record.is_outlier and not record.decision for record in self.all[position]):
                return position
        return None

    def _decision_of(self, feature: QgsFeature) -> str:
        return decision_in(self._result.text(feature, "DECISION"))

    def _order(self, feature: QgsFeature) -> tuple[float, ...]:
        finding, score, rank = (self._result.number(feature, name) for name in ("FINDING", "OUT_SCORE", "OUT_RANK"))
        return tuple(inf if isnan(number) else number for number in (finding, -score, rank))

    def _finding_of(self, feature: QgsFeature) -> Hashable:
        """The number of its finding. In a review without such numbers, one cause at one location is one finding."""
        number = self._result.number(feature, "FINDING")
        if not isnan(number):
            return number
        location = self._result.geometry(feature).asWkt() or feature.id()
        return self._result.text(feature, "OUT_CAUSE"), location


def decision_names() -> dict[str, str]:
    return {"keep": tr("Keep"), "move": tr("Move"), "blank": tr("Blank"), "remove": tr("Remove")}


def _progress_of(records: list[Record]) -> str:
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
        self._finding: list[Record] = []  # the chosen one
        self._list = Rows("findings", ["#", tr("Finding"), tr("Record"), tr("Decision")], [3, 0, 0, 7])
        self._records = Rows("records", ["", ""], [0, 8])
        self._records.setMaximumHeight(round(1.1 * self._records.minimumHeight()))
        self._records.hide()
        layout = stack(self, self._list, self._records)
        layout.setSpacing(2)
        layout.setStretch(0, 3)
        layout.setStretch(1, 1)
        self.setFocusProxy(self._list)
        self._list.chosen.connect(self._open_finding)
        self._records.chosen.connect(self.changed)

    @property
    def chosen(self) -> list[Record]:
        """Choosing a whole finding spares the records that were decided one by one."""
        if self._finding and self._records.row > WHOLE_FINDING:
            return [self._finding[self._records.row - 1]]
        return [record for record in self._finding if not record.decision] or self._finding

    def fill(self, findings: Findings) -> None:
        """It stays on the chosen finding, or else starts at the first that is open. It signals no change."""
        position = findings.positions.get(self._finding[0].finding) if self._finding else None
        record_row = self._records.row
        self._findings = findings
        self._finding = []
        self._list.fill(len(findings.all), self._finding_cells)
        self._records.hide()
        with QSignalBlocker(self):
            if position is None:
                self._list.choose(findings.next_open(-1) or 0)
            else:
                self._list.choose(position)
                self._records.choose(record_row)

    def go_to(self, record: Record, is_single: bool) -> None:
        """Choose this record, or else its whole finding."""
        self._list.choose(self._findings.positions[record.finding])
        if is_single and len(self._finding) > 1:
            self._records.choose(self._finding.index(record) + 1)

    def go_on(self) -> None:
        """To the next undecided record of this finding, or else to the next finding that has one."""
        records = self._finding
        row = self._records.row
        undecided = [record for record in records[row:] + records[:row] if not record.decision]
        if row > WHOLE_FINDING and undecided:
            self.go_to(undecided[0], is_single=True)
            return
        position = self._findings.next_open(self._list.row)
        if not records[0].is_outlier and self._list.row + 1 < len(self._findings.all):  # the user is reading on
            position = self._list.row + 1
        if position is not None:
            self._list.choose(position)

    def step_through_records(self, step: int) -> None:
        if len(self._finding) > 1:
            self._records.choose(self._records.row + step)

    def _open_finding(self, position: int) -> None:
        records = self._finding = self._findings.all[position]
        self._records.fill(1 + len(records), partial(self._record_cells, records))
        self._records.setVisible(len(records) > 1)
        self._records.choose(WHOLE_FINDING)

    def _finding_cells(self, position: int) -> list[str]:
        records = self._findings.all[position]
        first = records[0]
        label = int(first.finding) if isinstance(first.finding, float) else position + 1
        who = self._findings.name(first)
        if len(records) > 1:
            who = tr("{count} records").format(count=number(len(records))) + f": {who}"
        return [str(label) if first.is_flagged else "", self._findings.title(first), who, _progress_of(records)]

    def _record_cells(self, records: list[Record], row: int) -> list[str]:
        if row == WHOLE_FINDING:
            return [tr("The whole finding"), _progress_of(records)]
        return [self._findings.name(records[row - 1]), _progress_of([records[row - 1]])]
