"""Keeping the rasters of a run beneath its vector layers when they are added to the project."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
)


class RasterBeneath(QgsProcessingLayerPostProcessorInterface):
    """QGIS adds the outputs in the order of their paths, and calls this for each once it is in the layer tree."""

    def __init__(self, added: list[str]) -> None:
        """`added` collects the ids of the run's layers. The post-processors of one run share it."""
        super().__init__()
        self._added = added

    def postProcessLayer(
        self, layer: QgsMapLayer | None, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> None:
        project: Any = context.project()
        if layer is None or project is None:
            return
        self._added.append(layer.id())
        nodes = [node for node in project.layerTreeRoot().findLayers() if node.layerId() in self._added]
        lowest = nodes[-1] if nodes else None
        for node in nodes[:-1]:
            if lowest and isinstance(node.layer(), QgsRasterLayer):
                group = lowest.parent()
                # A layer leaves the project with its last node, so the copy must come first.
                group.insertChildNode(group.children().index(lowest) + 1, node.clone())
                node.parent().removeChildNode(node)
