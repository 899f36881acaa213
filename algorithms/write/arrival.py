"""What happens as QGIS adds the outputs of a run to the project."""

from __future__ import annotations

from typing import Any, Callable

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
)

LayerIds = dict[str, str]  # by the parameter of each output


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
