"""The look of the raster."""

from __future__ import annotations

from functools import partial
from math import inf
from typing import Callable

from qgis.core import (
    QgsColorRampShader,
    QgsMapLayer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...language import tr
from ...report.palette import LIGHT_GREY
from ..output.saved_styles import Style


def for_surface(threshold: float, text: Callable[[float], str]) -> Style:
    """`text` writes a score with its unit."""
    return partial(_classify, threshold=threshold, text=text)


def _classify(layer: QgsMapLayer, threshold: float, text: Callable[[float], str]) -> None:
    if not isinstance(layer, QgsRasterLayer):
        return
    once = text(threshold)
    twice = text(2 * threshold)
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
