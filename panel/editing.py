"""Changing a layer through its edit buffer, so that a change can be undone and QGIS asks before it is lost."""

from __future__ import annotations

from collections.abc import Iterable
from time import monotonic
from typing import Any, NamedTuple, cast

from qgis.core import QgsVectorDataProvider, QgsVectorLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, Qt
from qgis.PyQt.QtWidgets import QProgressDialog, QWidget

from ..algorithms.compat import QUndoCommand, QUndoStack
from ..language import tr
from .widgets import Sentence, button, side_by_side

LONGEST_PAUSE = 0.08  # seconds for which a long change may keep the window waiting


class Change(NamedTuple):
    feature_id: int
    field: int
    new: Any
    old: Any  # without it, undoing would read each feature again


def why_read_only(layer: QgsVectorLayer) -> str:
    """Empty if its values can be changed."""
    provider = layer.dataProvider()
    can_change = provider and provider.capabilities() & QgsVectorDataProvider.Capability.ChangeAttributeValues
    if can_change and not layer.readOnly():
        return ""
    return tr("This layer cannot be edited. Right-click it, choose Export → Save Features As, and work on that copy.")


def change(
    layer: QgsVectorLayer, title: str, changes: Iterable[Change], count: int, also: QUndoCommand | None = None
) -> bool:
    """Make all the changes as one step of Undo, or none of them. `count` says how many there are."""
    if not (layer.isEditable() or layer.startEditing()):
        return False
    layer.beginEditCommand(title)
    waiting = _Waiting(title, count)
    is_complete = all(layer.changeAttributeValue(*each) and waiting.go_on(layer) for each in changes)
    waiting.end()
    if sip.isdeleted(layer):
        return False
    if not is_complete:
        layer.destroyEditCommand()
        return False
    if also:
        _undo_stack(layer).push(also)
    layer.endEditCommand()
    layer.triggerRepaint()
    return True


def _undo_stack(layer: QgsVectorLayer) -> QUndoStack:
    return cast(QUndoStack, layer.undoStack())


class _Waiting:
    """A progress dialog, which appears only if the changes take long."""

    def __init__(self, title: str, count: int) -> None:
        self._title = title
        self._count = count
        self._done = 0
        self._due = monotonic() + LONGEST_PAUSE
        self._dialog: QProgressDialog | None = None

    def go_on(self, layer: QgsVectorLayer) -> bool:
        """Count a change. False if the user has cancelled, or the layer has gone."""
        self._done += 1
        if monotonic() < self._due or self._done == self._count:
            return True
        if self._dialog is None:
            self._dialog = QProgressDialog(self._title, tr("Cancel"), 0, self._count)
            self._dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
            self._dialog.show()
        self._dialog.setValue(self._done)
        QCoreApplication.processEvents()
        self._due = monotonic() + LONGEST_PAUSE
        return not (self._dialog.wasCanceled() or sip.isdeleted(layer))

    def end(self) -> None:
        if self._dialog:
            sip.delete(self._dialog)


class SaveBar(QWidget):
    """Says whether the user's work is safe, and offers to undo or to save it."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        super().__init__()
        self._layer = layer
        self._state = Sentence()
        self._undo = button("undo", tr("Undo"), self._undo_last)
        self._save = button("save", tr("Save"), self._save_all, tr("Save the layer's edits, and stop editing"))
        layout = side_by_side(self._state, self._undo, self._save)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        _undo_stack(layer).indexChanged.connect(self._show_state)
        layer.editingStopped.connect(self._show_state)
        self.hide()
        self._show_state()

    def _show_state(self) -> None:
        is_modified = self._layer.isModified()
        was_edited = is_modified or not self.isHidden()
        self._undo.setEnabled(is_modified)
        self._save.setEnabled(is_modified)
        if self._layer.providerType() == "memory":
            self._state.say(tr("This layer is temporary. To keep your work, right-click it and choose Make Permanent."))
        else:
            self._state.say(tr("Not saved yet.") if is_modified else tr("All is saved."))
        if was_edited and self.isHidden():
            self.setHidden(False)

    def _undo_last(self) -> None:
        _undo_stack(self._layer).undo()
        self._layer.triggerRepaint()

    def _save_all(self) -> None:
        if not self._layer.commitChanges():
            errors = " ".join(self._layer.commitErrors())
            self._state.say(tr("Could not save. Your changes are still here. {errors}").format(errors=errors))
