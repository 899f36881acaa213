"""The findings of a review, their records and their decisions, and the two lists that show them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import inf, isnan

from qgis.core import QgsExpression, QgsFeature, QgsFeatureRequest
from qgis.PyQt.QtCore import QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..algorithms.review.fields import decision_in
from ..core import progress
from ..core.misplaced import Cause
from ..language import number, tr
from .result_layer import Result
from .widgets import Rows

SAMPLE = 500  # records, which show what fields tell them apart
WHOLE_FINDING = 0  # the first row among the records; they follow it


@dataclass(eq=False)
class Record:
    feature: QgsFeature  # kept up to date with the layer's edits
    identity: str
    is_outlier: bool  # else it is only worth a look, and needs no decision
    position: int  # of its finding, among all
    decision: str = ""
    has_fix: bool = False


@dataclass(eq=False)
class Finding:
    key: Hashable  # the same at the next reading
    number: str  # empty for a record that was not flagged
    records: list[Record] = field(default_factory=list)

    def undecided(self) -> list[Record]:
        return [record for record in self.records if not record.decision]


class Findings:
    """The worst first. Making them reads the layer, but keeps only the records that have a finding or the user's work.

    `asked_for` has the identities, by id, of further records that the user wants to see.
    """

    def __init__(self, result: Result, asked_for: Mapping[int, str]) -> None:
        self._result = result
        self.by_id: dict[int, Record] = {}
        self.outlier_ids: list[int] = []
        self.decided = 0  # of the outliers
        self.all: list[Finding] = []
        self.positions: dict[Hashable, int] = {}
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
        if not result.is_spatial:
            result.geometry(QgsFeature())  # which reads the places here, and not on the main thread

    def add(self, feature: QgsFeature) -> Record:
        """At the end, unless it is there already."""
        if feature.id() in self.by_id:
            return self.by_id[feature.id()]
        result = self._result
        is_outlier = result.number(feature, "OUTLIER") == 1
        is_flagged = is_outlier or bool(result.text(feature, "OUT_CAUSE"))
        identity = result.identity(feature)
        key = self._key(feature) if is_flagged else identity
        position = self.positions.setdefault(key, len(self.all))
        if position == len(self.all):
            label = int(key) if isinstance(key, float) else position + 1
            self.all.append(Finding(key, str(label) if is_flagged else ""))
        record = self.by_id[feature.id()] = Record(feature, identity, is_outlier, position)
        self.all[position].records.append(record)
        self._names[result.name(feature)] += 1
        if is_outlier:
            self.outlier_ids.append(feature.id())
        self._note_work(record)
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
        if not self.all[record.position].number:
            score = result.number(feature, "OUT_SCORE")
            return tr("Not flagged") if isnan(score) else tr("Not flagged ({score})").format(score=number(score, 2))
        index = result.place_field(feature)
        if index is not None and code in (Cause.ELSEWHERE.code, Cause.LABEL.code, Cause.SHARED_SPOT.code):
            text = tr("Wrong label: {place}") if code == Cause.LABEL.code else tr("Not in {place}")
            return text.format(place=result.delivered(feature, index))
        return next((cause.about.title() for cause in Cause if cause.code == code), code or tr("Outlier"))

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
        finding, score, rank = (self._result.number(feature, name) for name in ("FINDING", "OUT_SCORE", "OUT_RANK"))
        return tuple(inf if isnan(number) else number for number in (finding, -score, rank))

    def _key(self, feature: QgsFeature) -> Hashable:
        """The number of its finding. In a review without such numbers, one cause at one location is one finding."""
        number = self._result.number(feature, "FINDING")
        if not isnan(number):
            return number
        location = self._result.geometry(feature).asWkt() or feature.id()
        return self._result.text(feature, "OUT_CAUSE"), location


def decision_names() -> dict[str, str]:
    return {"keep": tr("Keep"), "move": tr("Move"), "blank": tr("Blank"), "remove": tr("Remove")}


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
        self._list = Rows("findings", ["#", tr("Finding"), tr("Record"), tr("Decision")], [3, 0, 0, 7])
        self._records = Rows("records", ["", ""], [0, 8])
        self._records.setMaximumHeight(round(1.1 * self._records.minimumHeight()))
        self._records.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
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
        """It stays on the chosen finding, or else starts at the first that is open. It signals no change."""
        key = self._findings.all[self._list.row].key if self._list.row >= 0 else None
        position = findings.positions.get(key)
        record_row = self._records.row
        self._findings = findings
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
        if not records[0].is_outlier and self._list.row + 1 < len(self._findings.all):  # the user is reading on
            position = self._list.row + 1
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
        first, *others = finding.records
        who = self._findings.name(first)
        if others:
            who = tr("{count} records").format(count=number(len(finding.records))) + f": {who}"
        return [finding.number, self._findings.title(first), who, _decision_of(finding.records)]

    def _record_cells(self, finding: Finding, row: int) -> list[str]:
        if row == WHOLE_FINDING:
            return [tr("The whole finding"), _decision_of(finding.records)]
        record = finding.records[row - 1]
        return [self._findings.name(record), _decision_of([record])]
