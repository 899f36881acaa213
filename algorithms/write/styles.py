"""How results look on the map."""

from __future__ import annotations

from math import inf
from typing import Callable, cast

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...report.language import number, tr
from ...report.palette import DARK_ORANGE, GREY, LIGHT_GREY, NOT_JUDGED, ORANGE

# Where QGIS keeps the styles of a database, and what ours is called there.
TABLE, NAME = "layer_styles", "spatial_outliers"

Style = Callable[[QgsMapLayer], None]


def retiring(of_table: str) -> list[str]:
    """SQL that makes way for a new default style among the rows that meet this condition. The user's own stay."""
    return [
        f"DELETE FROM {TABLE} WHERE {of_table} AND styleName = '{NAME}'",  # nosec B608: callers quote their values
        f"UPDATE {TABLE} SET useAsDefault = FALSE WHERE {of_table}",  # nosec B608
    ]


def verdicts(layer: QgsMapLayer, field: str) -> None:
    if not isinstance(layer, QgsVectorLayer):
        return
    outlier = _marker(2, color=ORANGE, outline_color=DARK_ORANGE, outline_width="0.25", size="2.8")
    inlier = _marker(1, color=GREY, outline_style="no", size="1.6")
    inlier.setOpacity(0.5)
    not_judged = _marker(0, name="cross2", color=NOT_JUDGED, outline_color=NOT_JUDGED, outline_width="0.25", size="1.6")
    renderer = QgsCategorizedSymbolRenderer(
        field,
        [
            QgsRendererCategory(1, outlier, tr("Outlier")),
            QgsRendererCategory(0, inlier, tr("Inlier")),
            QgsRendererCategory(None, not_judged, tr("Not judged")),
        ],
    )
    renderer.setUsingSymbolLevels(True)
    layer.setRenderer(renderer)


def raster(layer: QgsMapLayer, threshold: float, unit: str) -> None:
    if not isinstance(layer, QgsRasterLayer):
        return
    once, twice = (f"{number(value)} {unit}".strip() for value in (threshold, 2 * threshold))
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
