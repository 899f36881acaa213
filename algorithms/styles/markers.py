"""The markers that the styles share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsRendererCategory,
    QgsVectorLayer,
)

from ...language import tr
from ...report.palette import DARK_ORANGE, GREY, NOT_JUDGED, ORANGE
from .shapes import symbol_for


def categorize(
    map_layer: QgsMapLayer,
    expression: str,
    classes: Iterable[tuple[object, QgsMarkerSymbol, str]],
    always_marked: bool = True,
) -> None:
    """Draw the layer by the value of an expression. Each class has its value, its marker and its text in the legend.

    Without `always_marked`, a line or a polygon loses its marker once it is large enough to be seen.
    """
    layer = cast(QgsVectorLayer, map_layer)
    categories = [
        QgsRendererCategory(value, symbol_for(layer, marker, always_marked), label) for value, marker, label in classes
    ]
    renderer = QgsCategorizedSymbolRenderer(expression, categories)
    renderer.setUsingSymbolLevels(True)
    layer.setRenderer(renderer)


def outlier_marker(shape: str = "circle", colour: str = ORANGE, outline: str = DARK_ORANGE) -> QgsMarkerSymbol:
    return _marker(3, name=shape, color=colour, outline_color=outline, outline_width="0.25", size="2.8")


def unflagged(inlier_value: object) -> list[tuple[object, QgsMarkerSymbol, str]]:
    """The classes of the inliers, and of the features that were not judged."""
    inlier = _marker(1, color=GREY, outline_style="no", size="1.6")
    inlier.setOpacity(0.5)
    not_judged = _marker(0, name="cross2", color=NOT_JUDGED, outline_color=NOT_JUDGED, outline_width="0.25", size="1.6")
    return [(inlier_value, inlier, tr("Inlier")), (None, not_judged, tr("Not judged"))]


def _marker(level: int, **properties: str) -> QgsMarkerSymbol:
    """One of a higher level is drawn on top."""
    symbol = cast(QgsMarkerSymbol, QgsMarkerSymbol.createSimple(properties))
    symbol.symbolLayer(0).setRenderingPass(level)
    return symbol
