"""Seeing a layer's edits safely into its file, by whatever way the user saves them.

QGIS loses edits in two ways. It reports a save as done although GDAL could not write the file, and forgets the edits.
And Make Permanent puts a file under edits that still name the rows and the fields of the temporary layer.
"""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from math import isnan
from pathlib import Path
from typing import Any, cast

from qgis.core import (
    QgsApplication,
    QgsDataProvider,
    QgsExpression,
    QgsFeatureRenderer,
    QgsFeatureRequest,
    QgsLayerMetadata,
    QgsTask,
    QgsTaskManager,
    QgsVectorFileWriter,
    QgsVectorFileWriterTask,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QMessageBox, QWidget

from ..algorithms.attributes import free_name, text_in
from ..algorithms.compat import QUndoCommand, QUndoStack, claim_crss, save_default_style_in_database
from ..algorithms.data_sources import address_parts, stored_at
from ..algorithms.metadata import settings_of
from ..algorithms.review.fields import FOR_THE_USER, ReviewFields
from ..algorithms.tables.numbers import number_in
from ..algorithms.write.stage import STYLE_NAME, unstyled
from ..language import tr
from .result_layer import project
from .widgets import Sentence, button

# GDAL holds these files in memory, and with them any edits that it could not write.
HELD_IN_MEMORY = ("XLSX", "ODS", "GeoJSON", "LIBKML")
GEOMETRY = ""  # stands among the names of a row's fields

Row = dict[str, str]  # by the field's name in lower case, since a format may change the case

# By the id of the layer. A watch outlasts the pages, because the user may save long after leaving the panel.
_watches: dict[str, SaveWatch] = {}


def watch_of(layer: QgsVectorLayer) -> SaveWatch:
    if layer.id() not in _watches:
        _watches[layer.id()] = SaveWatch(layer)
    return _watches[layer.id()]


def end_watches() -> None:
    while _watches:
        sip.delete(_watches.popitem()[1])


class SaveWatch(QObject):
    """Reads the file back after each save, and returns to the layer any edits that did not reach it."""

    changed = pyqtSignal()
    about_to_save = pyqtSignal()  # the last moment for an edit

    def __init__(self, layer: QgsVectorLayer) -> None:
        super().__init__(layer)
        self.layer = layer
        self.undo_stack = cast(QUndoStack, layer.undoStack())
        self.is_saved = False  # the last save was seen in the file
        self.failure = ""
        self._has_restored = False  # the layer holds edits that QGIS took for saved
        self._edits: _Edits | None = None  # those being saved, or that QGIS failed to save
        self._described: list[Description] = []  # since the last save; Python would free them while Undo needs them
        self._path = _path_of(layer)
        self._is_in_memory = layer.providerType() == "memory"
        self._names = layer.fields().names()  # as the edit buffer numbers the fields

        layer.beforeCommitChanges.connect(self._note_edits)
        layer.afterCommitChanges.connect(self._check_save)
        layer.afterRollBack.connect(self._forget_edits)
        layer.updatedFields.connect(self._note_names)
        layer.dataSourceChanged.connect(self._follow_source)
        project().layerWillBeRemoved[str].connect(self._end)

    @property
    def is_being_made_permanent(self) -> bool:
        """QGIS writes the file in the background, and it misses whatever is changed meanwhile."""
        manager: Any = QgsApplication.taskManager()
        writers = [task for task in manager.tasks() if task.inherits("QgsVectorFileWriterTask")]
        ended = (QgsTask.TaskStatus.Complete, QgsTask.TaskStatus.Terminated)
        return self.layer.isTemporary() and any(task.status() not in ended for task in writers)

    def save(self) -> None:
        if not self.layer.commitChanges():
            self._fail(" ".join(self.layer.commitErrors()))

    def save_as(self, path: Path) -> None:
        """Write a temporary layer to a new GeoPackage, in the background. It goes on there if that holds it all."""
        layer = self.layer
        if path.exists():
            self._fail(tr("{name} exists already. Choose another name.").format(name=path.name))
        elif layer.subsetString():
            self._fail(tr("Clear the layer's filter first, or the file would lack the other records."))
        elif not self.is_being_made_permanent:
            options = QgsVectorFileWriter.SaveVectorOptions()
            options.driverName = "GPKG"
            options.layerName = re.sub(r"^(gpkg|sqlite_)|\W", "_", path.stem)
            # A field of the user's must not become the key, or the geometry.
            options.layerOptions = [f"FID={free_name('fid', layer.fields())}"]
            options.layerOptions += [f"GEOMETRY_NAME={free_name('geom', layer.fields())}"]
            self._new_file = (path, options.layerName)
            task = QgsVectorFileWriterTask(layer, str(path), options)
            task.taskCompleted.connect(self._move_to_new_file)
            task.taskTerminated.connect(self._give_up_new_file)
            cast(QgsTaskManager, QgsApplication.taskManager()).addTask(task)

    def describe(self, description: Description) -> None:
        """As a part of the current step of Undo."""
        self._described.append(description)
        self.undo_stack.push(description)

    # Saving edits

    def _note_edits(self) -> None:
        self.about_to_save.emit()
        # A copy in memory may number its rows unlike the file. After a failure, the file may be open for reading only.
        storage = self.layer.storageType()
        is_retry = self._edits is not None
        if storage in HELD_IN_MEMORY or (storage == "GPKG" and is_retry):
            _reopen(self.layer)
        if not self._is_in_memory:
            self._edits = _Edits(self.layer)

    def _check_save(self) -> None:
        edits, self._edits = self._edits, None
        if edits and not edits.drop_those_stored():
            self._restore(edits)
            self._fail(tr("Close the file in other programs, check that you may write to it, and save again."))
            return
        if edits and self._described:
            _store_description(self.layer)
        self._start_afresh(is_saved=edits is not None)

    def _restore(self, edits: _Edits) -> None:
        layer = self.layer
        layer.startEditing()
        if layer.storageType() in HELD_IN_MEMORY and _as_stored(layer).allFeatureIds():
            layer.reload()  # or GDAL would write the edits later, even if the user discards them
        layer.beginEditCommand(tr("Not saved yet."))
        edits.make_again()
        if self._described:
            metadata, renderer = QgsLayerMetadata(layer.metadata()), layer.renderer()
            renderer = renderer and renderer.clone()
            self._described[0].undo()  # so that Undo leads back to what the file has
            self.describe(Description(layer, metadata, renderer))
        layer.endEditCommand()
        self._has_restored = True

    def _fail(self, errors: str) -> None:
        self.is_saved = False
        self.failure = tr("Could not save. Your changes are still here. {errors}").format(errors=errors)
        self.layer.raiseError.emit(self.failure)  # for the message bar, since the panel may be closed
        self.changed.emit()

    def _forget_edits(self) -> None:
        self._start_afresh(self.is_saved)

    def _start_afresh(self, is_saved: bool, failure: str = "") -> None:
        self.is_saved = is_saved
        self.failure = failure
        self._has_restored = False
        self._described = []
        self.changed.emit()

    def _end(self, layer_id: str) -> None:
        """On closing a project, QGIS asks whether to save, and goes on if the save seemed to succeed."""
        if layer_id != self.layer.id():
            return
        while self._has_restored and QgsApplication.platform() == "desktop":
            buttons = QMessageBox.StandardButton
            answer = QMessageBox.warning(None, self.layer.name(), self.failure, buttons.Retry | buttons.Discard)
            if answer == buttons.Discard:
                break
            self.save()
        _watches.pop(layer_id, None)

    # Save As, and Make Permanent

    def _move_to_new_file(self) -> None:
        layer = self.layer
        claim_crss(layer.crs())
        address = "{}|layername={}".format(*self._new_file)
        stored = _as_stored(layer, address)
        if stored.featureCount() != layer.featureCount() or not _holds(stored, _work_in(layer)):
            del stored
            self._give_up_new_file()
            return
        layer.setDataSource(address, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
        save_default_style_in_database(layer, STYLE_NAME)

    def _give_up_new_file(self) -> None:
        with suppress(OSError):
            self._new_file[0].unlink()
        self._fail(tr("Check that you may write to that folder and that it has room, or choose another."))

    def _note_names(self) -> None:
        if _path_of(self.layer) == self._path:
            self._names = self.layer.fields().names()

    def _follow_source(self) -> None:
        """Only Make Permanent changes the source of a layer that is being edited. Its file holds the edits already."""
        layer = self.layer
        if _path_of(layer) == self._path:
            return
        is_made_permanent = self._is_in_memory or layer.isEditable()
        is_whole = not layer.isEditable() or _holds(_as_stored(layer), _edited_cells(layer, self._names))
        self._path = _path_of(layer)
        self._is_in_memory = layer.providerType() == "memory"
        self.undo_stack.clear()  # so that rolling back undoes nothing
        layer.rollBack()
        layer.updateFields()
        self._note_names()
        if is_made_permanent:
            _store_description(layer)
        failure = tr("The new file lacks some of your latest changes. Check them, and make them again.")
        self._start_afresh(is_saved=is_made_permanent and is_whole, failure="" if is_whole else failure)


class _Edits:
    """A copy of the edit buffer of a layer that is about to be saved."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        buffer: Any = layer.editBuffer()
        self._layer = layer
        self._names = layer.fields().names()
        self._new_fields = buffer.addedAttributes()
        self._values = buffer.changedAttributeValues()
        self._geometries = buffer.changedGeometries()
        self._added = list(buffer.addedFeatures().values())
        self._deleted = buffer.deletedFeatureIds()
        self._cells = _edited_cells(layer, self._names)
        self._rows, self._count = self._read(_as_stored(layer))

    def drop_those_stored(self) -> bool:
        """Call it after saving. True if the file holds them all, and none is left."""
        stored = _as_stored(self._layer)
        rows, count = self._read(stored)
        added, deleted = len(self._added), len(self._deleted)
        growth = count - self._count if (rows, count) != (self._rows, self._count) else None
        if growth in (added, added - deleted):
            self._added = []
        if growth in (-deleted, added - deleted):
            self._deleted = []

        # A file may round or shorten the user's own values, so of those we ask only that their row has changed.
        edited = [each for each, cells in self._cells.items() if not cells.items() <= self._rows.get(each, {}).items()]
        is_renumbered = deleted and not self._deleted
        has_changed = is_renumbered or (rows and all(rows.get(each) != self._rows.get(each) for each in edited))
        if not edited or (has_changed and (_holds(stored, self._cells, list(rows)) or _holds(stored, self._cells))):
            self._values = self._geometries = {}
        return not (self._values or self._geometries or self._added or self._deleted)

    def make_again(self) -> None:
        layer = self._layer
        for field in self._new_fields:
            layer.addAttribute(field)
        for feature_id, values in self._values.items():
            for index, value in values.items():
                layer.changeAttributeValue(feature_id, layer.fields().lookupField(self._names[index]), value)
        for feature_id, geometry in self._geometries.items():
            layer.changeGeometry(feature_id, geometry)
        layer.addFeatures(self._added)
        layer.deleteFeatures(self._deleted)

    def _read(self, stored: Any) -> tuple[dict[int, Row], int]:
        """The rows that the edits touch and, if it is to change, the number of all rows."""
        names = [name.lower() for name in stored.fields().names()]
        rows = {
            feature.id(): {GEOMETRY: feature.geometry().asWkt(), **dict(zip(names, map(text_in, feature.attributes())))}
            for feature in stored.getFeatures([*self._cells, *self._deleted])
        }
        return rows, len(stored.allFeatureIds()) if self._added or self._deleted else 0


def _edited_cells(layer: QgsVectorLayer, names: list[str]) -> dict[int, Row]:
    """By feature. `names` are those of the fields, as the edit buffer numbers them."""
    buffer: Any = layer.editBuffer()
    cells = {
        feature_id: {names[index].lower(): text_in(value) for index, value in values.items()}
        for feature_id, values in buffer.changedAttributeValues().items()
    }
    for feature_id, geometry in buffer.changedGeometries().items():
        cells.setdefault(feature_id, {})[GEOMETRY] = geometry.asWkt()
    return cells


def _work_in(layer: Any) -> dict[int, Row]:
    """By feature, the decisions, fixes and comments of a layer, whether they are still edits or not."""
    fields = ReviewFields(layer.fields().names())
    names = [fields.names[index] for name in (*FOR_THE_USER, "OUT_COMMENT") for index in fields.indices(name)]
    condition = " OR ".join(f"{QgsExpression.quotedColumnRef(name)} IS NOT NULL" for name in names) or "FALSE"
    rows = {each.id(): {name.lower(): text_in(each[name]) for name in names} for each in layer.getFeatures(condition)}
    return (_edited_cells(layer, fields.names) if layer.isEditable() else {}) | rows


def _as_stored(layer: QgsVectorLayer, copy: str = "") -> QgsVectorLayer:
    """A new layer of the same file or of a copy, without the filter. It has no features if that cannot be read."""
    stored = unstyled(copy) if copy else unstyled(layer.source(), layer.providerType())
    stored.setSubsetString("")
    return stored


def _holds(stored: Any, cells: dict[int, Row], ids: list[int] | None = None) -> bool:
    """Whether our fields have these values, in the rows with these ids or, since a file may renumber them, in any."""
    fields = ReviewFields(stored.fields().names())
    ours = {fields.names[index].lower() for index in fields.ours}
    wanted = Counter((name, _rounded(text)) for row in cells.values() for name, text in row.items() if name in ours)
    names = list({name for name, _ in wanted})
    request = QgsFeatureRequest().setSubsetOfAttributes(names, stored.fields())
    features = stored.getFeatures(request if ids is None else request.setFilterFids(ids)) if names else []
    return not wanted - Counter((name, _rounded(feature[name])) for feature in features for name in names)


def _rounded(value: Any) -> str:
    """A file may change a number's last digits."""
    text = text_in(value)
    return text if not text or isnan(number := number_in(value)) else format(number, ".7g")


def _path_of(layer: QgsVectorLayer) -> str:
    return address_parts(layer).get("path") or ""


def _reopen(layer: QgsVectorLayer) -> None:
    """If its file can be written. The edit buffer stays."""
    try:
        Path(_path_of(layer)).open("r+b").close()  # only trying tells whether another program has locked it
    except OSError:
        return
    crs = layer.crs()
    layer.setDataSource(layer.source(), layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions())
    layer.setCrs(crs)


class Description(QUndoCommand):
    """Changes what a layer says of its threshold, beside its fields. Without a renderer, it leaves the layer's own."""

    def __init__(self, layer: Any, metadata: QgsLayerMetadata, renderer: QgsFeatureRenderer | None) -> None:
        super().__init__()
        self._layer = layer
        self._old = (QgsLayerMetadata(layer.metadata()), renderer and layer.renderer().clone())
        self._new = (metadata, renderer)

    def redo(self) -> None:
        self._give(*self._new)

    def undo(self) -> None:
        self._give(*self._old)

    def _give(self, metadata: QgsLayerMetadata, renderer: QgsFeatureRenderer | None) -> None:
        self._layer.setMetadata(metadata)
        if renderer:
            self._layer.setRenderer(renderer.clone())


def _store_description(layer: QgsVectorLayer) -> None:
    """Renew the style and the metadata that the run stored with the file. A style of the user's own stays."""
    count, ids, names, *_ = layer.listStylesInDatabase()
    if count == 1 and names[0] == STYLE_NAME:
        layer.deleteStyleFromDatabase(ids[0])
        save_default_style_in_database(layer, STYLE_NAME)
    elif count < 1 and Path(layer.styleURI()).is_file():
        layer.saveNamedStyle(layer.styleURI())
    is_geopackage = layer.storageType() == "GPKG"
    if "ALGORITHM" in settings_of(layer) and (layer.isSpatial() or is_geopackage):
        named = layer
        if is_geopackage and "|layername=" not in layer.source():  # QGIS finds the table only by its name
            named = QgsVectorLayer(f"{layer.source()}|layername={stored_at('ogr', layer.source())[0].table}")
            named.setMetadata(layer.metadata())
        named.saveDefaultMetadata()


class SaveBar(QWidget):
    """Says whether the user's work is safe, and offers to undo or to save it. A file's appears with its first edit."""

    def __init__(self, watch: SaveWatch) -> None:
        super().__init__()
        self._watch = watch
        self._state = Sentence("saveState")
        self._undo = button("undo", tr("Undo"), self._undo_last)
        self._save = button("save", tr("Save"), watch.save, tr("Save the layer's edits, and stop editing"))
        self._save_as = button("saveAs", tr("Save as…"), self._ask_for_file, tr("Keep the layer in a GeoPackage"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._state, self._undo, self._save, self._save_as):
            layout.addWidget(widget, stretch=int(widget is self._state))
        watch.undo_stack.indexChanged.connect(self._show_state)
        watch.changed.connect(self._show_state)
        self.hide()
        self._show_state()

    def _show_state(self) -> None:
        watch = self._watch
        is_modified = watch.layer.isModified()
        is_temporary = watch.layer.providerType() == "memory"
        self._undo.setEnabled(is_modified)
        self._save.setEnabled(is_modified)
        self._save.setVisible(not is_temporary)
        self._save_as.setVisible(is_temporary)
        if is_temporary:
            state = tr("This layer is temporary.")
        elif is_modified:
            state = tr("Not saved yet.")
        else:
            state = tr("All is saved.") if watch.is_saved else tr("Nothing has changed.")
        self._state.say(watch.failure or state)
        if is_temporary or is_modified or watch.is_saved or watch.failure:
            self.setHidden(False)

    def _ask_for_file(self) -> None:
        watch = self._watch  # the page may go while the dialog is open
        folder = project().homePath() or Path.home()
        proposed = Path(folder, re.sub(r"\W+", "_", watch.layer.name()) + ".gpkg")
        never_replaces = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(
            self.window(), tr("Save as…"), str(proposed), "GeoPackage (*.gpkg)", options=never_replaces
        )
        if name and not sip.isdeleted(watch):
            watch.save_as(Path(name if name.lower().endswith(".gpkg") else f"{name}.gpkg"))

    def _undo_last(self) -> None:
        self._watch.undo_stack.undo()
        self._watch.layer.triggerRepaint()
