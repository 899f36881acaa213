"""On the main thread: the layers that show an output, before and after it is replaced."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable

from qgis.core import (
    QgsDataProvider,
    QgsLayerMetadata,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...language import tr
from ..compat import release_crss
from ..data_sources import address_parts, same_file, stored_at
from ..formats import format_of
from .arrival import Arrival, LayerIds
from .destinations import Destination
from .layers import unstyled
from .saved_styles import Style


@dataclass(frozen=True)
class Written:
    """An output that is in its place."""

    destination: Destination
    address: str
    style: Style | None
    metadata: QgsLayerMetadata


class EditWatch:
    """Refuses an output whose layer is in edit mode at any time during the run."""

    def __init__(self, destination: Destination, context: QgsProcessingContext) -> None:
        self._destination = destination
        self._is_edited = False
        for layer in _layers_showing(destination, context):
            if isinstance(layer, QgsVectorLayer):
                self._is_edited |= layer.isEditable()
                layer.editingStarted.connect(self._note_editing)
        self.check()

    def check(self) -> None:
        if self._is_edited:
            raise self._destination.error(tr("Its layer is being edited. Stop editing it, or choose another name."))

    def _note_editing(self) -> None:
        self._is_edited = True


def show(outputs: list[Written], context: QgsProcessingContext, on_loaded: Callable[[LayerIds], None]) -> None:
    """Refresh the layers that showed the earlier results, load the new ones if that was asked, and style them all."""
    Arrival([written.destination.load_as for written in outputs if written.destination.load_as], on_loaded)
    for written in outputs:
        _show(written, context)
    release_crss()  # a script may take this step on a worker thread too


def _show(written: Written, context: QgsProcessingContext) -> None:
    destination = written.destination
    if destination.path and format_of(destination.path).is_database:
        _drop_shared_connection(destination.path, destination.table)

    layers = _layers_showing(destination, context)
    for layer in layers:
        layer.reload()
        layer.setDataSource(layer.source(), layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions())

    if destination.load_as:
        context.addLayerToLoadOnCompletion(written.address, destination.load_as)
    # On Windows an open file cannot be replaced, so none is opened unless it is to be shown.
    may_open = bool(destination.load_as)
    # Without a hint, QGIS would first try a raster as a vector layer, and log that it cannot be opened.
    hint = QgsProcessingUtils.LayerHint.Vector if destination.is_vector else QgsProcessingUtils.LayerHint.Raster
    if result := QgsProcessingUtils.mapLayerFromString(written.address, context, may_open, hint):
        layers.append(result)

    for layer in layers:
        if written.style and layer.isSpatial():
            written.style(layer)
            layer.setMetadata(written.metadata)
            layer.triggerRepaint()


def _drop_shared_connection(path: Path, table: str) -> None:
    """Make QGIS forget what it knows of a database file that has changed.

    All the layers of a file share one connection. QGIS renews it only if, on opening a table, it finds the file
    newer than when it last connected. So the file is made to look old while QGIS connects, and then new again.
    """
    open_table = partial(QgsVectorLayer, f"{path}|layername={table}", "", "ogr", unstyled())
    with suppress(OSError):
        times = {file: file.stat().st_mtime for file in (path, Path(f"{path}-wal")) if file.exists()}
        _set_back(times, seconds=10)
        held = [open_table(), open_table()]  # only the second is sure to connect
        _set_back(times, seconds=0)
        held.append(open_table())


def _set_back(times: dict[Path, float], seconds: float) -> None:
    for file, time in times.items():
        os.utime(file, (time, time - seconds))


def _layers_showing(destination: Destination, context: QgsProcessingContext) -> list[QgsMapLayer]:
    holders: list[Any] = [context.project(), context.temporaryLayerStore()]
    layers = [layer for holder in holders if holder is not None for layer in holder.mapLayers().values()]
    return [layer for layer in layers if _shows(layer, destination)]


def _shows(layer: QgsMapLayer, destination: Destination) -> bool:
    if not destination.store:
        return False
    # Finding a layer's table may open its file, so first rule out the layers of other files.
    if destination.path:
        path = address_parts(layer).get("path")
        if not path or not same_file(Path(path), destination.path):
            return False
    elif layer.providerType() != "postgres":
        return False
    own_store = stored_at(layer.providerType(), layer.source())[0]
    return own_store.overlaps(destination.store)
