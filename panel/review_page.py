"""The page for a review of misplaced records: the findings, their evidence on the map, and a key for each decision."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any, Callable, cast

from qgis import processing
from qgis.core import (
    QgsApplication,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsReferencedPointXY,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QPushButton, QShortcut, QVBoxLayout

from ..algorithms.compat import QgsCsException
from ..algorithms.review.fields import DECISIONS
from ..language import number, tr
from .finding_list import FindingLists, Findings, Record, decision_meanings, decision_names
from .layer_page import Change, Page, why_read_only
from .map_marks import CHOSEN, Marks, Picker, in_units_of
from .result_layer import Result
from .widgets import Rows, Sentence, button, side_by_side, timer

# Half of a Processing dialog is Python's. Unless something holds on to that, its Run button soon does nothing.
_open_dialogs: list[Any] = []
FIX = "#2f7fd6"
NAMED_PLACE = "#1a9850"
MOST_SHOWN = 100  # records of one finding


class ReviewPage(Page):
    read = staticmethod(Findings)

    def __init__(self, layer: QgsVectorLayer, canvas: QgsMapCanvas) -> None:
        super().__init__(layer, canvas)
        self.findings: Findings | None = None
        self._reopened: list[Record] = []  # whose decisions have just been undone
        self._picker = Picker(self, canvas)
        self._build()

        self._after_edits = timer(self, self._catch_up)
        self._lists.changed.connect(self._show_choice)
        self._picker.picked.connect(self._set_place)
        self._picker.toggled.connect(self._show_picking)
        canvas.destinationCrsChanged.connect(self._show_state)
        canvas.layersChanged.connect(self._offer_world_map)
        layer.attributeValueChanged.connect(self._follow_value)
        layer.geometryChanged.connect(self._follow_geometry)
        self._add_key("Right", partial(self._lists.step_through_records, 1))
        self._add_key("Left", partial(self._lists.step_through_records, -1))

    def _build(self) -> None:
        self._lists = FindingLists()
        self._evidence = Sentence(name="evidence")
        self._map_key = Sentence(name="mapKey")
        self._map_key.setTextFormat(Qt.TextFormat.RichText)
        self._world = button("worldMap", tr("Add a world map"), add_world_map)
        self._world.hide()
        self._fields = Rows("fields", ["", ""], [14, 0])
        self._hint = Sentence(name="hint")
        # Digits are the same in every language, and QGIS has given none of them a job.
        self._decide_buttons = {}
        for key, word in enumerate(DECISIONS, start=1):
            made = self._keyed_button(word, key, decision_names()[word], partial(self._decide, word))
            made.setToolTip(decision_meanings()[word])
            self._decide_buttons[word] = made
        self._place = self._keyed_button("place", 5, tr("Set place"), self._picker.toggle)
        self._place.setCheckable(True)
        apply = button("apply", tr("Apply decisions…"), self._open_apply)

        layout = QVBoxLayout(self.body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._lists, 3)
        layout.addWidget(self._evidence)
        layout.addWidget(self._map_key)
        layout.addWidget(self._world)
        layout.addWidget(self._fields, 2)
        layout.addWidget(self._hint)
        layout.addLayout(side_by_side(*self._decide_buttons.values()))
        layout.addLayout(side_by_side(self._place, apply))

    def _keyed_button(self, name: str, key: int, text: str, action: Callable[[], object]) -> QPushButton:
        made = button(name, f"{key} {text}", action)
        self._add_key(str(key), made.click)
        return made

    def _add_key(self, key: str, action: Callable[[], object]) -> None:
        """It works only while the focus is in this page."""
        shortcut = QShortcut(QKeySequence(key), self)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(action)

    def present(self, findings: Findings) -> None:
        """The map stays where the user has it."""
        self.findings = findings
        self._reopened = []
        self._lists.blockSignals(True)
        self._lists.fill(findings)
        self._lists.blockSignals(False)
        self._offer_world_map()
        self._show_state()

    def welcome(self) -> None:
        self._lists.setFocus()
        self._show_choice()

    def leave(self) -> None:
        self._picker.stop()
        super().leave()

    # Showing

    def _show_choice(self) -> None:
        self._picker.stop()
        self._show_state(zoom=True)

    def _show_state(self, zoom: bool = False) -> None:
        if self.findings is None:
            return
        progress = tr("{decided} of {total} decided") if self.findings.outliers else tr("No record is misplaced.")
        self.headline.say(progress.format(decided=number(self.findings.decided), total=number(self.findings.outliers)))
        self._lists.refresh()

        chosen = self._lists.chosen
        self._map_key.say(_show_records(self.marks, self.result, chosen, zoom))
        self._evidence.say(self.result.text(chosen[0].feature, "OUT_NOTE") if chosen else "")
        own_values = self.result.own_values(chosen[0].feature) if chosen else []
        self._fields.fill(len(own_values), own_values.__getitem__)

        can_decide = bool(chosen) and not self._why_undecidable()
        for each in self._decide_buttons.values():
            each.setEnabled(can_decide)
        self._decide_buttons["move"].setEnabled(can_decide and all(record.has_fix for record in chosen))
        self._place.setEnabled(can_decide and all(map(self.result.column_name, ("FIX_X", "FIX_Y"))))
        self._hint.say(self._hint_for(self.findings, chosen) if chosen else "")

    def _hint_for(self, findings: Findings, chosen: list[Record]) -> str:
        if reason := self._why_undecidable():
            return reason
        if self._picker.is_on:
            return tr("Click on the map where the record belongs. A right click cancels.")
        if 0 < findings.decided == findings.outliers:
            return tr("All are decided. Apply the decisions to get the cleaned data.")
        if not chosen[0].is_outlier:
            return tr("This is only worth a look, and needs no decision.")
        if len(chosen) > 1:
            return tr("A decision is for {count} records. To decide one, press →.").format(count=number(len(chosen)))
        return ""

    def _why_undecidable(self) -> str:
        if not self.result.column_name("DECISION"):
            return tr("This layer has lost its DECISION field. Add a text field of that name.")
        return why_read_only(self.layer)

    def _offer_world_map(self) -> None:
        """Nobody can judge a place on a map that shows nothing else."""
        self._world.setVisible(all(each is self.layer for each in self.canvas.layers()))

    def _show_picking(self, is_on: bool) -> None:
        self._place.setChecked(is_on)
        self._after_edits.start()

    # Editing

    def _decide(self, word: str) -> None:
        index = cast(int, self.result.fields.index("DECISION"))
        if self._write(decision_names()[word], {index: word}):
            self._lists.go_on()

    def _set_place(self, point: QgsPointXY) -> None:
        try:
            values = self.result.fix_values(point, self.canvas.mapSettings().destinationCrs())
        except QgsCsException:
            return  # a click beside the globe
        decimals = 6 if self.result.crs.isGeographic() else 1  # a tenth of a metre; no click is finer
        rounded = {index: round(each, decimals) if isinstance(each, float) else each for index, each in values.items()}
        self._write(tr("Set place"), rounded)

    def _write(self, title: str, values: dict[int, Any]) -> bool:
        """Give the chosen records these values, by field."""
        self._lists.setFocus()
        records = self._lists.chosen
        changes = (
            Change(record.feature.id(), index, value, record.feature[index])
            for record in records
            for index, value in values.items()
        )
        return self.edit(title, changes, len(records) * len(values))

    def _open_apply(self) -> None:
        dialog: Any = processing.createAlgorithmDialog("spatialoutliers:applydecisions", {"INPUT": self.layer})
        _open_dialogs[:] = [*(each for each in _open_dialogs if not sip.isdeleted(each)), dialog]
        dialog.show()

    # Following the layer's edits, wherever they are made or undone

    def _follow_value(self, feature_id: int, index: int, value: object) -> None:
        is_read = self.findings is not None and not self.is_reading
        if not is_read or index in (self.result.fields.index("OUTLIER"), *self.result.coordinate_columns):
            self.read_again()
        if self.findings and (record := self.findings.by_id.get(feature_id)):
            was_decided = bool(record.decision)
            self.findings.set_value(record, index, value)
            if was_decided and not record.decision:
                self._reopened.append(record)
            self._after_edits.start()

    def _follow_geometry(self, feature_id: int, geometry: QgsGeometry) -> None:
        if self.findings and (record := self.findings.by_id.get(feature_id)):
            record.feature.setGeometry(geometry)
            self._after_edits.start()

    def _catch_up(self) -> None:
        """After Undo, the next key must be for what was undone."""
        if self._reopened:
            self._lists.go_to(self._reopened[-1], is_single=len(self._reopened) == 1)
            self._reopened = []
        self._show_state()


def _show_records(marks: Marks, result: Result, records: Sequence[Record], zoom: bool) -> str:
    """Returns the key to the marks, as HTML."""
    marks.clear()
    if not records:
        return ""
    boxes = []
    key = {}
    for record in records[:MOST_SHOWN]:
        feature = record.feature
        geometry = result.geometry(feature)
        here = marks.on_map(geometry, result.crs)
        fix = _on_map(marks, result.fix(feature))
        named_place = _on_map(marks, result.named_place(feature))
        if here:
            marks.add(here, CHOSEN)
            boxes.append(here.boundingBox())
            key[CHOSEN] = ("○", tr("Where it is"))
        if fix:
            marks.add(fix, FIX)
            key[FIX] = ("○", tr("Where it would move"))
        if named_place:
            marks.add(named_place, NAMED_PLACE, is_square=True)
            key[NAMED_PLACE] = ("□", tr("Where it says it belongs"))
        for there, colour in ((fix, FIX), (named_place, NAMED_PLACE)):
            if there:
                boxes.append(there.boundingBox())
            if there and here:
                line = QgsGeometry.fromPolylineXY([here.centroid().asPoint(), there.asPoint()])
                marks.add(line, colour, is_dashed=True)
        distance = result.number(feature, "OUT_DIST")
        if here and not (fix or named_place) and isfinite(distance):  # OUT_DIST is then the way to the other records
            boxes += marks.around(geometry, result.crs, in_units_of(result.crs, distance))
    if zoom:
        marks.zoom_to(boxes)
    entries = [f'<b style="color: {colour}">{sign}</b> {text}' for colour, (sign, text) in key.items()]
    return " &nbsp; ".join(f"<nobr>{entry}</nobr>" for entry in entries) or tr("It has no place on this map.")


def add_world_map() -> None:
    """The countries that come with QGIS, beneath all other layers."""
    path = Path(QgsApplication.pkgDataPath(), "resources/data/world_map.gpkg")
    world = QgsVectorLayer(f"{path}|layername=countries", tr("World map"))
    project: Any = QgsProject.instance()
    if project.addMapLayer(world, False):
        project.layerTreeRoot().addLayer(world)


def _on_map(marks: Marks, point: QgsReferencedPointXY | None) -> QgsGeometry | None:
    if point is None:
        return None
    return marks.on_map(QgsGeometry.fromPointXY(point), point.crs())
