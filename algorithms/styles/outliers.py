"""How results look on the map."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import Callable, cast

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsExpression,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...language import tr
from ...report.palette import DARK_ORANGE, GREY, LIGHT_GREY, NOT_JUDGED, ORANGE


def verdicts(layer: QgsMapLayer, field: str, label: str, size: str) -> None:
    """`size` is an expression for that of an outlier."""
    outlier = outlier_marker()
    outlier.setDataDefinedSize(QgsProperty.fromExpression(size))
    categorize(layer, field, [(1, outlier, label), *unflagged(0)])


def growing_size(field: str, scores: np.ndarray) -> str:
    """From the mildest of these scores to the worst, but one wild score does not shrink all others."""
    low = float(scores.min(initial=inf, where=scores > 0))
    high = min(max(float(scores.max(initial=0)), 2 * low), 10 * low)
    if low == inf:
        return "2.8"
    return f"scale_linear(ln({QgsExpression.quotedColumnRef(field)}), ln({low!r}), ln({high!r}), 2.4, 5)"


def categorize(layer: QgsMapLayer, expression: str, classes: Iterable[tuple[object, QgsMarkerSymbol, str]]) -> None:
    renderer = QgsCategorizedSymbolRenderer(expression, [QgsRendererCategory(*each) for each in classes])
    renderer.setUsingSymbolLevels(True)
    cast(QgsVectorLayer, layer).setRenderer(renderer)


def outlier_marker(shape: str = "circle", colour: str = ORANGE) -> QgsMarkerSymbol:
    return _marker(3, name=shape, color=colour, outline_color=DARK_ORANGE, outline_width="0.25", size="2.8")


def unflagged(inlier_value: object) -> list[tuple[object, QgsMarkerSymbol, str]]:
    inlier = _marker(1, color=GREY, outline_style="no", size="1.6")
    inlier.setOpacity(0.5)
    not_judged = _marker(0, name="cross2", color=NOT_JUDGED, outline_color=NOT_JUDGED, outline_width="0.25", size="1.6")
    return [(inlier_value, inlier, tr("Inlier")), (None, not_judged, tr("Not judged"))]


def raster(layer: QgsMapLayer, threshold: float, text: Callable[[float], str]) -> None:
    if not isinstance(layer, QgsRasterLayer):
        return
    once, twice = text(threshold), text(2 * threshold)
    classes = [
        (threshold, LIGHT_GREY, tr("Inlier: up to {threshold}").format(threshold=once)),
        (2 * threshold, "#ffc98f", tr("Outlier: above {threshold}").format(threshold=once)),
        (inf, "#fba14a", tr("Outlier: above {threshold}").format(threshold=twice)),
    ]
    ramp = QgsColorRampShader(0, 2 * threshold, None, QgsColorRampShader.Type.Discrete)
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(top, QColor(colour), label) for top, colour, label in classes]
    )
    shader = QgsRasterShader(0, 2 * threshold)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(2 * threshold)
    renderer.setOpacity(0.7)
    layer.setRenderer(renderer)


def _marker(level: int, **properties: str) -> QgsMarkerSymbol:
    symbol = cast(QgsMarkerSymbol, QgsMarkerSymbol.createSimple(properties))
    symbol.symbolLayer(0).setRenderingPass(level)
    return symbol
