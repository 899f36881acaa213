"""The chosen record's own fields, in which a label can be corrected, and its comment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..language import tr
from .finding_list import Findings, Record
from .layer_page import Change, Page
from .widgets import Rows, text_box, timer

PAUSE = 700  # milliseconds without a key, after which a comment goes into the layer


class RecordEditor(QObject):
    """The page lays out `fields` and `comment`."""

    remarked = pyqtSignal(str)  # why something was refused, or what comes next
    done = pyqtSignal()  # the user has finished typing

    def __init__(self, page: Page, findings: Callable[[], Findings | None]) -> None:
        super().__init__(page)
        self._page = page
        self._findings = findings
        self._records: list[Record] = []
        self._can_edit = False
        self._shown: tuple[str, list[int]] = ("", [])  # the identity of the record in `fields`, and its fields
        # What has been typed but not written, by the identity of each record. The ids may change meanwhile.
        self._comments: dict[str, str] = {}
        self._pause = timer(self, self.save_comments)

        self.fields = Rows("fields", ["", ""], [14, 0], is_editable=True)
        self.fields.edited.connect(self._correct)
        self.comment = text_box("comment", self.save_comments)
        self.comment.textEdited.connect(self._note_comment)
        self.comment.returnPressed.connect(self.done)

    @property
    def chosen_field(self) -> int | None:
        return self._shown[1][self.fields.row] if self.fields.row >= 0 else None

    def show_records(self, records: list[Record], can_edit: bool) -> None:
        """The fields are those of the first."""
        result = self._page.result
        self._records = records
        self._can_edit = can_edit
        shown = (records[0].identity, result.own_fields(records[0].feature)) if records else ("", [])
        if shown != self._shown:  # filling it anew would close a cell that is being edited
            self._shown = shown
            self.fields.fill(len(shown[1]), self._cells)
            self.fields.scrollToTop()
        self.fields.refresh()

        comments = {self._comments.get(each.identity, result.text(each.feature, "OUT_COMMENT")) for each in records}
        has_field = bool(result.column_name("OUT_COMMENT"))
        self.comment.setEnabled(can_edit and has_field and len(comments) == 1)
        if not has_field:
            self.comment.setPlaceholderText(tr("For comments, add a text field OUT_COMMENT"))
        elif len(comments) > 1:
            self.comment.setPlaceholderText(tr("These records differ in their comments. Press → for one."))
        else:
            self.comment.setPlaceholderText(tr("Comment"))
        text = comments.pop() if len(comments) == 1 else ""
        if text != self.comment.text().strip():
            self.comment.setText(text)

    def write(self, title: str, values: Mapping[Record, Mapping[int, Any]]) -> bool:
        """Give these records their values, by field, as one step of Undo."""
        changes = [
            Change(record.feature.id(), index, value, record.feature[index])
            for record, own in values.items()
            for index, value in own.items()
        ]
        return self._page.edit(title, changes)

    def save_comments(self) -> None:
        findings = self._findings()
        if not (self._comments and findings):
            return
        index = self._page.result.fields.index("OUT_COMMENT")
        if index is None or self._page.why_wait:
            self._pause.start(PAUSE)
            return
        comments, self._comments = self._comments, {}
        records = [record for record in findings.by_id.values() if record.identity in comments]
        as_stored = self._page.result.as_stored
        self.write(tr("Comment"), {each: {index: as_stored(index, comments[each.identity])} for each in records})

    def _note_comment(self, text: str) -> None:
        result = self._page.result
        if self._page.why_wait:
            self.remarked.emit(self._page.why_wait)
            return
        try:
            result.as_stored(result.fields.indices("OUT_COMMENT")[0], text.strip())
        except ValueError as error:
            self.remarked.emit(str(error))  # after which the box shows the last text that fitted
            return
        self._comments |= {record.identity: text.strip() for record in self._records}
        self._pause.start(PAUSE)

    def _cells(self, row: int) -> list[str]:
        result = self._page.result
        index = self._shown[1][row]
        return [result.fields.names[index], result.cell(self._records[0].feature, index)]

    def _correct(self, row: int, text: str) -> None:
        """For each chosen record that has the value which is shown."""
        result = self._page.result
        index = self._shown[1][row]
        old = self._cells(row)[1]
        records = [each for each in self._records if self._can_edit and result.cell(each.feature, index) == old]
        try:
            values = {record: result.corrected(record.feature, index, text) for record in records}
        except ValueError as error:
            self.remarked.emit(str(error))
            return
        if values and self.write(tr("Correct a label"), values):
            self.remarked.emit(tr("If its place is right, press 1."))
            timer(self, self.done.emit).start()  # once Qt has closed the cell
