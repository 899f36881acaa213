"""The look of the raster: a continuous ramp, cool below the threshold and orange above it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable

import numpy as np
from qgis.core import (
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsMapLayer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...language import tr
from ..output.saved_styles import Style

# The lowest, the middle and the highest colour on each side. All are lighter than the dots that lie on them.
BELOW = ("#f7fbff", "#bdd3e6", "#7f9fc4")
ABOVE = ("#fff0d6", "#ffc98f", "#f59a4a")


@dataclass(frozen=True)
class Stop:
    score: float
    colour: str
    label: str


def for_surface(sample: np.ndarray, threshold: float, text: Callable[[float], str]) -> Style:
    """`sample` holds scores from all over the raster. `text` writes a score with its unit.

    The middle colour of each side goes to the median of its cells, so that no colour can cover nearly all of them.
    """
    below = sample[sample < threshold]
    above = sample[sample > threshold]
    just_above = float(np.nextafter(np.float32(threshold), np.float32(np.inf)))
    stops = [
        Stop(threshold, BELOW[2], tr("Threshold: {value}").format(value=text(threshold))),
        Stop(just_above, ABOVE[0], tr("Outlier: above {threshold}").format(threshold=text(threshold))),
    ]

    def add_stop(cells: np.ndarray, quantile: float, colour: str) -> None:
        score = float(np.quantile(cells, quantile)) if len(cells) else threshold
        if all(score != stop.score for stop in stops):
            stops.append(Stop(score, colour, text(float(f"{score:.3g}"))))

    add_stop(below, 0, BELOW[0])
    add_stop(below, 0.5, BELOW[1])
    add_stop(above, 1, ABOVE[2])
    add_stop(above, 0.5, ABOVE[1])
    if not len(above):  # the threshold may lie far beyond every cell
        add_stop(below, 1, BELOW[2])
    return partial(_shade, stops=sorted(stops, key=lambda stop: stop.score))


def _shade(layer: QgsMapLayer, stops: list[Stop]) -> None:
    if not isinstance(layer, QgsRasterLayer):
        return
    low, high = stops[0].score, stops[-1].score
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
