"""On the main thread: loading the outputs of a run, and refreshing the layers that showed what they replaced."""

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
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...language import tr
from ..compat import release_crss
from ..data_sources import address_parts, same_file, stored_at
from ..formats import format_of
from .destinations import Destination
from .layers import unstyled
from .stage import Style

LayerIds = dict[str, str]  # by the parameter of each output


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


def load(outputs: list[Written], context: QgsProcessingContext, on_loaded: Callable[[LayerIds], None]) -> None:
    """Refresh the layers that showed the earlier results, load the new ones if that was asked, and style them all."""
    Arrival([written.destination.load_as for written in outputs if written.destination.load_as], on_loaded)
    for written in outputs:
        _load_one(written, context)
    release_crss()  # a script may take this step on a worker thread too


def _load_one(written: Written, context: QgsProcessingContext) -> None:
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


class Arrival:
    """Keeps the rasters beneath the vector layers, and calls `on_loaded` once all the layers are there."""

    def __init__(
        self, expected: list[QgsProcessingContext.LayerDetails], on_loaded: Callable[[LayerIds], None]
    ) -> None:
        self._count = len(expected)
        self._on_loaded = on_loaded
        self._added: LayerIds = {}
        for details in expected:
            details.setPostProcessor(_PostProcessor(self, str(details.outputName)))

    def add(self, parameter: str, layer: QgsMapLayer, project: Any) -> None:
        self._added[parameter] = layer.id()
        _put_rasters_beneath(list(self._added.values()), project)
        if len(self._added) == self._count:
            self._on_loaded(self._added)


class _PostProcessor(QgsProcessingLayerPostProcessorInterface):
    """QGIS calls it once its layer is in the layer tree, and deletes it. So each layer needs its own.

    It works only while Python holds the details that it was given to, as the algorithm does in `written`.
    """

    def __init__(self, arrival: Arrival, parameter: str) -> None:
        super().__init__()
        self._arrival = arrival
        self._parameter = parameter

    def postProcessLayer(
        self, layer: QgsMapLayer | None, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> None:
        if layer is not None and context.project() is not None:
            self._arrival.add(self._parameter, layer, context.project())


def _put_rasters_beneath(layer_ids: list[str], project: Any) -> None:
    """QGIS adds the outputs in the order of their paths."""
    nodes = [node for node in project.layerTreeRoot().findLayers() if node.layerId() in layer_ids]
    for node in nodes[:-1]:
        if isinstance(node.layer(), QgsRasterLayer):
            group = nodes[-1].parent()
            # A layer leaves the project with its last node, so the copy must come first.
            group.insertChildNode(group.children().index(nodes[-1]) + 1, node.clone())
            node.parent().removeChildNode(node)
