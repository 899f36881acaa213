"""The page for a review of misplaced records: the findings, their evidence on the map, and a key for each decision."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, cast

from qgis.core import QgsFeatureRequest, QgsPointXY, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSignalBlocker, Qt, pyqtSlot
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QPushButton, QShortcut, QSizePolicy

from ..algorithms.compat import is_geographic
from ..algorithms.review.fields import DECISIONS, decision_labels
from ..algorithms.review.places import crs_text
from ..language import number, tr
from . import evidence
from .finding_list import FindingLists, Findings, Record, decision_names
from .layer_page import Page, Worker, why_read_only
from .map_marks import Picker
from .result_layer import Result, in_crs, project
from .widgets import Rows, Sentence, button, open_dialog, stack, text_box, timer

MORE = 10  # records for each press of Show more
PAUSE = 700  # milliseconds without a key, after which a comment goes into the layer
# The settings of a run that hold for its review too, when that is run again.
RUN_AGAIN_WITH = {"SENSITIVITY": int, "DISTANCES": int, "MIN_DISTANCE": float, "LABEL_FIELD": str}


class ReviewPage(Page):
    def __init__(self, layer: QgsVectorLayer, canvas: QgsMapCanvas) -> None:
        super().__init__(layer, canvas)
        self.findings: Findings | None = None
        self._chosen: list[Record] = []
        self._shown: tuple[str, list[int]] = ("", [])  # the identity of the record whose fields are shown, and those
        self._asked_for: dict[int, str] = {}  # the identities, by id, of the records that are listed on request
        self._comments: dict[str, str] = {}  # typed but not written; by identity, since the ids may change meanwhile
        self._reopened: list[Record] = []  # whose decisions have just been undone
        self._remark = ""  # on what the user has just typed
        self._owes_welcome = False
        self._picker = Picker(self, canvas)
        self._ranking = Worker(self, self._list_more)
        self._after_edits = timer(self, self._catch_up)
        self._after_typing = timer(self, self._save_comments)
        self._build()

        self._lists.changed.connect(self._show_choice)
        self._fields.chosen.connect(self._offer_to_leave_out)
        self._comment.textEdited.connect(self._note_comment)
        self._comment.returnPressed.connect(self._lists.setFocus)
        self._picker.picked.connect(self._set_picked_place)
        self._picker.activated.connect(self._after_edits.start)
        self._picker.deactivated.connect(self._after_edits.start)
        canvas.destinationCrsChanged.connect(self._show_state)
        canvas.layersChanged.connect(self._offer_backdrops)
        layer.attributeValueChanged.connect(self._follow_value)
        layer.selectionChanged.connect(self._follow_selection)
        self._add_key("Right", partial(self._lists.step_through_records, 1))
        self._add_key("Left", partial(self._lists.step_through_records, -1))

    def _build(self) -> None:
        """Only the lists and the texts give way to each other. The buttons above and beneath them never move."""
        self.save_bar.show()
        self._lists = FindingLists()
        self._note = Sentence("evidence")
        self._note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._evidence = evidence.Evidence(self)
        self._fields = Rows("fields", ["", ""], [14, 0], self._correct)
        self._hint = Sentence("hint", "font-style: italic")
        self._comment = text_box("comment", self._save_comments)

        # Digits are the same in every language, and QGIS has given none of them a job.
        self._decide_buttons = {}
        for key, word in enumerate(DECISIONS, start=1):
            made = self._keyed_button(word, key, decision_names()[word], partial(self._decide, word))
            made.setToolTip(decision_labels()[word])
            self._decide_buttons[word] = made
        self._place = self._keyed_button("place", 5, tr("Set place"), self._picker.toggle)
        self._place.setCheckable(True)
        self._coordinates = text_box("coordinates", self._set_typed_place)
        more = button("showMore", tr("Show more"), self._show_more, tr("List the next most suspect records"))
        offline = tr("Add countries and regions to the map")
        self._world = button("worldMap", tr("World map"), evidence.add_world_map, offline)
        online = tr("Add QGIS's OpenStreetMap layer, which it loads from the internet")
        self._streets = button("streetMap", "OpenStreetMap", evidence.add_street_map, online)
        self._leave_out = button("leaveOut", "", self._run_without_field)
        self._leave_out.setToolTip(tr("Run again without this field as evidence. Your decisions are kept."))
        apply = button("apply", tr("Apply decisions…"), partial(open_dialog, "applydecisions", INPUT=self.layer))
        for each in (self._leave_out, apply):  # half of the row each, whatever they say
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

        texts = (self._note, self._evidence, self._fields, self._hint, self._comment)
        actions = ([self._coordinates, self._place], list(self._decide_buttons.values()), [self._leave_out, apply])
        layout = stack(self.body, [more, self._world, self._streets], self._lists, *texts, *actions)
        layout.setSpacing(3)
        layout.setStretchFactor(self._lists, 5)
        layout.setStretchFactor(self._fields, 3)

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

    def read(self, result: Result) -> Findings:
        return Findings(result, dict(self._asked_for))

    def present(self, findings: Findings) -> None:
        """The map stays where the user has it."""
        self.findings = findings
        self._reopened = []
        self._lists.fill(findings)
        self._save_comments()
        self._offer_backdrops()
        self._show_state()
        if self._owes_welcome:
            self.welcome()

    def welcome(self) -> None:
        self._owes_welcome = self.is_reading
        if self.is_reading:
            return
        if self.findings and self.result.records.crs.is_on_earth and evidence.has_only_points():
            evidence.add_world_map()
        self._lists.setFocus()
        self._show_choice()

    def prepare_to_save(self) -> None:
        self._save_comments()
        super().prepare_to_save()

    def leave(self) -> None:
        self._save_comments()
        self._picker.stop()
        super().leave()

    # Showing

    def _show_choice(self, zoom: bool = True) -> None:
        self._picker.stop()
        self._coordinates.clear()
        self._remark = ""
        self._show_state(zoom)

    def _show_state(self, zoom: bool = False) -> None:
        if self.findings is None:
            return
        total = len(self.findings.outliers)
        progress = tr("{decided} of {total} decided") if total else tr("No record is misplaced.")
        self.headline.say(progress.format(decided=number(self.findings.decided), total=number(total)))
        self.update()  # the lists then ask for their cells again

        result = self.result
        chosen = self._chosen = self._lists.chosen
        self._evidence.show_records([record.feature for record in chosen], self.findings.is_outlier, zoom)
        self._note.say(result.text(chosen[0].feature, "OUT_NOTE") if chosen else "")
        shown = (chosen[0].identity, result.own_fields(chosen[0].feature)) if chosen else ("", [])
        if shown != self._shown:  # filling it anew would close a cell that is being edited
            self._shown = shown
            self._fields.fill(len(shown[1]), self._field_cells)
            self._fields.scrollToTop()

        can_decide = bool(chosen) and not self._why_undecidable()
        self._show_comment(can_decide)
        for each in self._decide_buttons.values():
            each.setEnabled(can_decide)
        self._decide_buttons["move"].setEnabled(can_decide and all(result.fix(record.feature) for record in chosen))
        self._place.setEnabled(can_decide and all(map(result.column_name, ("FIX_X", "FIX_Y"))))
        self._place.setChecked(self._picker.isActive())
        self._coordinates.setEnabled(self._place.isEnabled())
        self._coordinates.setPlaceholderText(self._what_to_type())
        self._offer_to_leave_out()
        self._hint.say(self._hint_for(self.findings, chosen) if chosen else "")

    def _field_cells(self, row: int) -> list[str]:
        index = self._shown[1][row]
        return [self.result.fields.names[index], self.result.cell(self._chosen[0].feature, index)]

    def _show_comment(self, can_edit: bool) -> None:
        result = self.result
        texts = {self._comments.get(each.identity, result.text(each.feature, "OUT_COMMENT")) for each in self._chosen}
        obstacle = ""
        if not result.column_name("OUT_COMMENT"):
            obstacle = tr("For comments, add a text field OUT_COMMENT")
        elif len(texts) > 1:
            obstacle = tr("These records differ in their comments. Press → for one.")
        self._comment.setEnabled(can_edit and not obstacle)
        self._comment.setPlaceholderText(obstacle or tr("Comment"))
        text = texts.pop() if len(texts) == 1 else ""
        if text != self._comment.text().strip():
            self._comment.setText(text)

    def _tell(self, remark: str) -> None:
        self._remark = remark
        self._after_edits.start()

    def _what_to_type(self) -> str:
        if is_geographic(self.result.crs):
            return tr("Type or paste: latitude, longitude")
        if self.result.crs.isValid():
            return tr("Type or paste: x, y or latitude, longitude")
        return tr("Type or paste: x, y")

    def _hint_for(self, findings: Findings, chosen: list[Record]) -> str:
        if reason := self._why_undecidable() or self._remark:
            return reason
        if self._picker.isActive():
            return tr("Click on the map where the record belongs. A right click cancels.")
        if 0 < findings.decided == len(findings.outliers):
            return tr("All are decided. Apply the decisions to get the cleaned data.")
        if not chosen[0].is_outlier:
            return tr("This is only worth a look, and needs no decision.")
        if len(set(map(findings.title, chosen[: evidence.MOST_SHOWN]))) > 1:
            return tr("These records have different reasons. Press → for each.")
        if len(chosen) > 1:
            return tr("A decision is for {count} records. To decide one, press →.").format(count=number(len(chosen)))
        return ""

    def _why_undecidable(self) -> str:
        if not self.result.column_name("DECISION"):
            return tr("This layer has lost its DECISION field. Add a text field of that name.")
        return why_read_only(self.layer)

    def _offer_backdrops(self) -> None:
        self._world.setEnabled(not evidence.has_backdrop("world"))
        self._streets.setEnabled(not evidence.has_backdrop("streets"))

    # More records

    def _show_more(self) -> None:
        listed = list(cast(Findings, self.findings).by_id)
        self._ranking.start(partial(self.result.most_suspect, MORE, listed))

    def _list_more(self, ids: list[int]) -> None:
        if not ids:
            self._tell(tr("There are no more records."))
        elif not self.why_wait:  # or the ids may be those of other records by now
            self._lists.setFocus()
            self._open(ids, is_single=False)

    @pyqtSlot()  # so that Qt does not turn a million ids into arguments
    def _follow_selection(self) -> None:
        """Of several records, such as those on one spot, the one with the worst finding is opened."""
        if self.findings is None or self.why_wait:
            return
        ids = self.layer.selectedFeatureIds()
        listed = [self.findings.by_id[each] for each in ids if each in self.findings.by_id]
        positions = self.findings.positions
        if listed:
            ids = [min(listed, key=lambda record: positions[record.finding]).feature.id()]
        if len(ids) == 1:
            self._open(ids, is_single=len(listed) < 2, zoom=False)
            if self.canvas.hasFocus():  # and not the attribute table, in which digits are values
                self._lists.setFocus()

    def _open(self, ids: list[int], is_single: bool, zoom: bool = True) -> None:
        """List these records if they are not, and go to the first."""
        findings = cast(Findings, self.findings)
        features = {each.id(): each for each in self.layer.getFeatures(QgsFeatureRequest().setFilterFids(ids))}
        records = [findings.add(features[each]) for each in ids if each in features]
        self._asked_for |= {record.feature.id(): record.identity for record in records}
        if self.is_reading:  # without these
            self.read_again()
        self._lists.fill(findings)
        if records:
            with QSignalBlocker(self._lists):
                self._lists.go_to(records[0], is_single)
            self._show_choice(zoom)

    # Running again

    def _field_to_leave_out(self) -> int | None:
        """The field of places that the user has clicked, or else the one that the note speaks of."""
        clicked = [self._shown[1][self._fields.row]] if self._fields.row >= 0 else []
        spoken = self.result.spoken_of(self._chosen[0].feature) if self._chosen else []
        return next((index for index in clicked + spoken if index in self.result.place_fields), None)

    def _offer_to_leave_out(self) -> None:
        index = self._field_to_leave_out()
        name = "" if index is None else self.result.fields.names[index].replace("&", "&&")
        self._leave_out.setText(tr("Leave out “{field}”…").format(field=name) if name else tr("Leave out a field…"))
        self._leave_out.setEnabled(bool(name))

    def _run_without_field(self) -> None:
        self._save_comments()
        result = self.result
        names = result.layer_fields.names()
        kept = [names[index] for index in result.place_fields if index != self._field_to_leave_out()]
        stored = result.settings
        settings = {name: kind(stored[name]) for name, kind in RUN_AGAIN_WITH.items() if name in stored}
        groups = [names[index] for index in result.group_fields]
        places = {"PLACE_FIELDS": kept, "USE_PLACES": bool(kept)}
        dialog = open_dialog("misplacedrecords", INPUT=self.layer, GROUP_FIELD=groups, **places, **settings)
        dialog.algorithmFinished.connect(partial(_set_aside, self.layer.id(), self.layer.name()))

    # Editing

    def _decide(self, word: str) -> None:
        self._save_comments()
        self._set_typed_place()
        if word == "move" and self._coordinates.text():  # it would go to another place than the one in the box
            return
        if self._set_ours(decision_names()[word], {"DECISION": word}):
            self._lists.go_on()

    def _set_typed_place(self) -> None:
        text = self._coordinates.text().strip()
        point = self.result.typed_place(text) if text else None
        if text and point is None:
            self._tell(tr("“{text}” is no place. {advice}.").format(text=text[:40], advice=self._what_to_type()))
            return
        self._coordinates.clear()
        if point and self._set_place(point, 9 if is_geographic(self.result.crs) else 4):
            self._show_state(zoom=True)
        else:
            self._coordinates.setText(text)

    def _set_picked_place(self, on_map: QgsPointXY) -> None:
        self._coordinates.clear()
        if point := in_crs(on_map, self.marks.crs, self.result.crs):
            self._set_place(point, 6 if is_geographic(self.result.crs) else 1)  # a tenth of a metre; no click is finer
        else:
            self._tell(tr("That place lies outside the layer's CRS."))

    def _set_place(self, point: QgsPointXY, decimals: int) -> bool:
        crs = crs_text(self.result.crs) or None
        values = {"FIX_X": round(point.x(), decimals), "FIX_Y": round(point.y(), decimals), "FIX_CRS": crs}
        is_set = self._set_ours(tr("Set place"), values)
        if is_set:
            self._tell(tr("Press 2 to move it there."))
        return is_set

    def _set_ours(self, title: str, values: dict[str, Any]) -> bool:
        """Give the chosen records these values, in those of our fields that the layer has."""
        by_index = {index: values[name] for name in values if (index := self.result.fields.index(name)) is not None}
        self._remark = ""
        self._lists.setFocus()
        return self._write(title, dict.fromkeys(self._lists.chosen, by_index))

    def _correct(self, row: int, text: str) -> None:
        """A label, in each chosen record that has the value which is shown."""
        index = self._shown[1][row]
        old = self._field_cells(row)[1]
        records = [each for each in self._chosen if self.result.cell(each.feature, index) == old]
        try:
            values = {record: self.result.corrected(record.feature, index, text) for record in records}
        except ValueError as error:
            self._tell(str(error))
            return
        if not self._why_undecidable() and self._write(tr("Correct a label"), values):
            self._tell(tr("If its place is right, press 1."))
            timer(self, self._lists.setFocus).start()  # once Qt has closed the cell

    def _note_comment(self, text: str) -> None:
        """After a refusal, the box shows the last text that was taken."""
        if self.why_wait:
            self._tell(self.why_wait)
            return
        try:
            self.result.as_stored(self.result.fields.indices("OUT_COMMENT")[0], text.strip())
        except ValueError as error:
            self._tell(str(error))
            return
        self._comments |= {record.identity: text.strip() for record in self._chosen}
        self._after_typing.start(PAUSE)

    def _save_comments(self) -> None:
        if not (self._comments and self.findings):
            return
        index = self.result.fields.index("OUT_COMMENT")
        if index is None or self.why_wait:
            self._after_typing.start(PAUSE)
            return
        comments, self._comments = self._comments, {}
        records = [record for record in self.findings.by_id.values() if record.identity in comments]
        as_stored = self.result.as_stored
        self._write(tr("Comment"), {each: {index: as_stored(index, comments[each.identity])} for each in records})

    def _write(self, title: str, values: dict[Record, dict[int, Any]]) -> bool:
        """Give these records their values, by field, as one step of Undo."""
        changes = []
        for record, own in values.items():
            changes += [(record.feature.id(), index, new, record.feature[index]) for index, new in own.items()]
        return self.edit(title, changes)

    # Following the layer's edits, wherever they are made or undone

    def _follow_value(self, feature_id: int, index: int, value: object) -> None:
        is_read = self.findings is not None and not self.is_reading
        if not is_read or index in (self.result.fields.index("OUTLIER"), *self.result.points.locator.columns):
            self.read_again()
        if self.findings and not self.why_wait and (record := self.findings.by_id.get(feature_id)):
            was_decided = bool(record.decision)
            self.findings.set_value(record, index, value)
            if was_decided and not record.decision:
                self._reopened.append(record)
            self._after_edits.start()

    def _catch_up(self) -> None:
        """After Undo, the next key must be for what was undone."""
        if self._reopened:
            self._lists.go_to(self._reopened[-1], is_single=len(self._reopened) == 1)
            self._reopened = []
        self._show_state()


def _set_aside(layer_id: str, name: str, has_succeeded: bool, _: object) -> None:
    """A review that was run again must not pass for its successor, on the map or next month."""
    node = project().layerTreeRoot().findLayer(layer_id)
    if has_succeeded and node is not None:
        node.setItemVisibilityChecked(False)
        node.setName(tr("(Earlier) {layer}").format(layer=name))
