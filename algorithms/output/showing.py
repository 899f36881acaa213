"""On the main thread: the layers that show an output, before and after it is replaced."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...language import tr
from ..formats import format_of
from ..storage import address_parts, same_file, stored_at
from ..threads import release_crss
from .destinations import Destination
from .layers import unstyled
from .saved_styles import Style


@dataclass(frozen=True)
class Written:
    destination: Destination
    address: str
    style: Style | None


class WorkInProgress:
    """Refuses an output that holds decisions, or that is edited at any time during the run."""

    def __init__(self, destination: Destination, context: QgsProcessingContext) -> None:
        self._destination, self._is_edited = destination, False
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


def show(outputs: list[Written], context: QgsProcessingContext) -> None:
    for written in outputs:
        destination, path = written.destination, written.destination.path
        if path and format_of(path).is_database:
            _drop_shared_connection(path, destination.table)
        layers = list(_layers_showing(destination, context))
        for layer in layers:
            layer.reload()
            layer.setDataSource(layer.source(), layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions())
        if destination.load_as:
            context.addLayerToLoadOnCompletion(written.address, destination.load_as)
        # A file is opened only to be shown, because on Windows it could then not be replaced.
        if result := QgsProcessingUtils.mapLayerFromString(written.address, context, bool(destination.load_as)):
            layers.append(result)
        for layer in layers:
            if written.style and layer.isSpatial():
                written.style(layer)
                layer.triggerRepaint()
    release_crss()  # in a model, QGIS 3.22 takes this step on the worker thread too


def _drop_shared_connection(path: Path, table: str) -> None:
    """QGIS's layers share a connection to a file, which knows nothing of the change. QGIS drops it only if, on
    opening a table, it finds the file newer than when it last connected. Opening one twice makes it connect."""
    opened = partial(QgsVectorLayer, f"{path}|layername={table}", "", "ogr", unstyled())
    with suppress(OSError):
        times = {file: file.stat().st_mtime for file in (path, Path(f"{path}-wal")) if file.exists()}
        held = []
        for age in (10, 10, 0):
            for file, time in times.items():
                os.utime(file, (time, time - age))
            held.append(opened())


def _layers_showing(destination: Destination, context: QgsProcessingContext) -> Iterator[QgsMapLayer]:
    holders: list[Any] = [context.project(), context.temporaryLayerStore()]
    for layer in (layer for holder in holders if holder is not None for layer in holder.mapLayers().values()):
        # Only then is a file opened, to see which of its tables the layer shows.
        path = address_parts(layer).get("path")
        is_near = (
            path and same_file(Path(path), destination.path) if destination.path else layer.providerType() == "postgres"
        )
        if (
            is_near
            and destination.store
            and stored_at(layer.providerType(), layer.source())[0].overlaps(destination.store)
        ):
            yield layer
