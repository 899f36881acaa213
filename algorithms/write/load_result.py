"""On the main thread: loading the outputs of a run, and refreshing the layers that showed what they replaced."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataProvider,
    QgsLayerMetadata,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...language import tr
from ..compat import release_crss
from ..data_sources import shows
from .destinations import Destination
from .stage import Style, unstyled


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


def load(outputs: tuple[Written, ...], context: QgsProcessingContext, provider: Any) -> None:
    """Refresh the layers that showed the earlier results, load the new ones if that was asked, and style them all."""
    layer_ids = {written.destination.parameter: "" for written in outputs if written.destination.load_as}
    for written in outputs:
        if details := written.destination.load_as:
            details.setPostProcessor(_Arrival(written.destination.parameter, layer_ids, provider))
            context.addLayerToLoadOnCompletion(written.address, details)
        _refresh(written, context)
    release_crss()  # a script may take this step on a worker thread too


def _refresh(written: Written, context: QgsProcessingContext) -> None:
    destination = written.destination
    if destination.path and destination.format.is_database:
        _drop_shared_connection(destination.path, destination.table)

    layers = _layers_showing(destination, context)
    for layer in layers:
        layer.reload()
        layer.setDataSource(layer.source(), layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions())

    # On Windows an open file cannot be replaced, so none is opened unless it is to be shown.
    may_open = bool(destination.load_as)
    # Without a hint, QGIS would first try a raster as a vector layer, and log that it cannot be opened.
    hint = QgsProcessingUtils.LayerHint.Vector if destination.is_vector else QgsProcessingUtils.LayerHint.Raster
    if result := QgsProcessingUtils.mapLayerFromString(written.address, context, may_open, hint):
        layers.append(result)

    if not written.style:
        return
    for layer in layers:
        layer.setMetadata(written.metadata)
        if layer.isSpatial():
            written.style(layer)
            layer.triggerRepaint()


def _drop_shared_connection(path: Path, table: str) -> None:
    """Make QGIS forget what it knows of a database file that has changed.

    All the layers of a file share one connection. QGIS renews it only if, on opening a table, it finds the file
    newer than when it last connected. So the file is made to look old while QGIS connects, and then new again.
    Nothing else will do: Python cannot reach QGIS's call for this, nor every layer that holds the connection.
    """
    held = []
    with suppress(OSError):
        times = {file: file.stat().st_mtime for file in (path, Path(f"{path}-wal")) if file.exists()}
        for seconds_back in (10, 10, 0):  # only the second opening is sure to connect
            for file, time in times.items():
                os.utime(file, (time, time - seconds_back))
            held.append(unstyled(f"{path}|layername={table}"))


def _layers_showing(destination: Destination, context: QgsProcessingContext) -> list[QgsMapLayer]:
    holders: list[Any] = [context.project(), context.temporaryLayerStore()]
    layers = [layer for holder in holders if holder is not None for layer in holder.mapLayers().values()]
    return [layer for layer in layers if destination.store and shows(layer, destination.store)]


class _Arrival(QgsProcessingLayerPostProcessorInterface):
    """Keeps the rasters beneath the vector layers, and tells the provider, if given, once all the layers are there.

    QGIS calls it when its layer is in the layer tree, and deletes it. So each layer has its own, and they share
    `layer_ids`. It works only while Python holds the details that it was given to, as the algorithm does in `written`.
    """

    def __init__(self, parameter: str, layer_ids: dict[str, str], provider: Any) -> None:
        super().__init__()
        self._parameter = parameter
        self._layer_ids = layer_ids  # by parameter; empty for a layer that is still to come
        self._provider = provider

    def postProcessLayer(
        self, layer: QgsMapLayer | None, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> None:
        if layer is not None and context.project() is not None:
            self._layer_ids[self._parameter] = layer.id()
            _put_rasters_beneath(list(self._layer_ids.values()), context.project())
            if self._provider is not None and "OUTPUT" in self._layer_ids and all(self._layer_ids.values()):
                self._provider.result_loaded.emit(self._layer_ids["OUTPUT"])


def _put_rasters_beneath(layer_ids: list[str], project: Any) -> None:
    """QGIS adds the outputs in the order of their paths."""
    nodes = [node for node in project.layerTreeRoot().findLayers() if node.layerId() in layer_ids]
    for node in nodes[:-1]:
        if isinstance(node.layer(), QgsRasterLayer):
            group = nodes[-1].parent()
            # A layer leaves the project with its last node, so the copy must come first.
            group.insertChildNode(group.children().index(nodes[-1]) + 1, node.clone())
            node.parent().removeChildNode(node)
