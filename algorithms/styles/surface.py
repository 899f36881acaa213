"""The look of the raster: a continuous ramp."""

from __future__ import annotations

from functools import partial

from qgis.core import (
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsMapLayer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...report.palette import Stop
from ..output.saved_styles import Style


def for_surface(stops: list[Stop]) -> Style:
    return partial(_shade, stops=stops)


def _shade(layer: QgsMapLayer, stops: list[Stop]) -> None:
    if not isinstance(layer, QgsRasterLayer):
        return
    low = stops[0].score
    high = stops[-1].score
    ramp = QgsColorRampShader(low, high)
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(stop.score, QColor(stop.colour), stop.label) for stop in stops]
    )
    # QGIS's legend of a ramp labels only its ends, which would leave the threshold unmarked.
    legend = QgsColorRampLegendNodeSettings()
    legend.setUseContinuousLegend(False)
    ramp.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    renderer.setOpacity(0.8)
    layer.setRenderer(renderer)
