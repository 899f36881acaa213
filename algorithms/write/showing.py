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
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...report.language import tr
from ..fields import added_as, decision_field
from ..read.labels import as_text
from ..storage import Store, address_parts
from .destinations import Destination
from .formats import format_of
from .layers import unstyled
from .styles import Style


@dataclass(frozen=True)
class Written:
    destination: Destination
    address: str
    style: Style | None


def check_no_work_is_lost(destination: Destination, context: QgsProcessingContext) -> None:
    if destination.is_vector and _holds_decisions(destination):
        raise destination.refusal(tr("It holds review decisions, which would be lost."))
    for layer, store in _open_layers(context):
        if isinstance(layer, QgsVectorLayer) and layer.isEditable() and _shows(store, destination):
            message = tr("“{layer}” is being edited. Stop editing it, or choose another name.")
            raise destination.error(message.format(layer=layer.name()))


def show(outputs: list[Written], context: QgsProcessingContext) -> None:
    for written in outputs:
        destination, path = written.destination, written.destination.path
        if path and format_of(path).is_database:
            _drop_shared_connection(path, destination.table)
        layers = [layer for layer, store in _open_layers(context) if _shows(store, destination)]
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


def _holds_decisions(destination: Destination) -> bool:
    if destination.path and not destination.path.exists():
        return False
    table = f"|layername={destination.table}" if destination.uri.table() else ""
    address = (
        (f"{destination.path}{table}", "", "ogr") if destination.path else (destination.uri.uri(False), "", "postgres")
    )
    layer = QgsVectorLayer(*address, unstyled())
    fields = layer.fields()
    # A layer that decisions were applied to has only copies of them.
    applied = max(added_as("(OLD_Y|REASON)", fields), default=-1) > max(added_as("OUTLIER", fields), default=0)
    index = decision_field(fields)
    return index is not None and not applied and any(map(as_text, layer.uniqueValues(index, 3)))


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


def _shows(store: Store, destination: Destination) -> bool:
    # A layer that names no table shows the file's first, which is the output only if that is the whole file.
    is_other = bool(destination.uri.table()) and not store.table
    return bool(destination.store and destination.store.overlaps(store) and not is_other)


def _open_layers(context: QgsProcessingContext) -> Iterator[tuple[QgsMapLayer, Store]]:
    holders: list[Any] = [context.project(), context.temporaryLayerStore()]
    for layer in (layer for holder in holders if holder is not None for layer in holder.mapLayers().values()):
        parts = address_parts(layer)
        if layer.providerType() == "postgres":
            uri = QgsDataSourceUri(layer.source())
            yield layer, Store(None, uri.table(), uri.schema(), uri.database())
        elif parts.get("path"):
            yield layer, Store(Path(parts["path"]), parts.get("layerName") or "")
