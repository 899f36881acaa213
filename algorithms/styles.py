"""How each result looks. Each `for_…` function returns a Style, which is applied to the layer and saved with it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from math import inf
from typing import Any, cast

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCentroidFillSymbolLayer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsExpression,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsUnitTypes,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..core.detection import Counts
from ..language import tr
from ..report.palette import BLUE, DARK_ORANGE, GREY, NOT_JUDGED, ORANGE, Stop
from .compat import LINE_GEOMETRY, POLYGON_GEOMETRY
from .write.stage import Style

PROPERTIES: Any = QgsSymbolLayer.Property
METRES: Any = QgsUnitTypes.DistanceUnit.DistanceMeters  # type: ignore[attr-defined]

# For lines and polygons
FILL_OPACITY = 0.6
# In millimetres. An outline also keeps the smallest shape visible, as a speck.
QUIET_WIDTH = 0.4
OUTLIER_LINE_WIDTH = 0.8
LARGEST_WITH_MARKER = 4
# Markers of this level and above are those of outliers.
OUTLIER_LEVEL = 2


def for_outliers(names: dict[str, str], counts: Counts, outlier_scores: np.ndarray, legend: str) -> Style:
    """Orange outliers among grey inliers, larger as their score is higher.

    `names` are those that our fields really got, and `counts` those of the features in the layer.
    `legend` says what an outlier is.
    """
    if len(outlier_scores) and np.ptp(outlier_scores) > 0:
        legend = tr("{outlier} (the larger, the more isolated)").format(outlier=legend)
    size = _growing_size(names.get("LOF") or names["NTHDIST"], outlier_scores)
    return partial(_by_verdict, field=names["OUTLIER"], counts=counts, legend=legend, size=size)


def _by_verdict(layer: QgsMapLayer, field: str, counts: Counts, legend: str, size: str) -> None:
    outlier = outlier_marker()
    outlier.setDataDefinedSize(QgsProperty.fromExpression(size))
    classes = [(1, outlier, legend), *unflagged(0)]
    sizes = counts.outliers, counts.inliers, counts.skipped
    categorize(layer, field, [each for each, features in zip(classes, sizes) if features], always_marked=False)


def _growing_size(field: str, scores: np.ndarray) -> str:
    """An expression that grows from the mildest score to the worst. One wild score must not shrink all others."""
    low = float(scores.min(initial=inf, where=scores > 0))
    if low == inf:
        return "2.8"
    high = float(np.clip(scores.max(), 2 * low, 10 * low))
    return f"scale_linear(ln({QgsExpression.quotedColumnRef(field)}), ln({low!r}), ln({high!r}), 2.4, 5)"


def for_sites(names: dict[str, str]) -> Style:
    """Blue diamonds, numbered in building order. `names` are those that our fields really got."""
    return partial(_numbered, field=names["RANK"])


def _numbered(layer: QgsMapLayer, field: str) -> None:
    marker = outlier_marker("diamond", BLUE, outline="white")
    marker.setSize(5)
    text = QgsTextFormat()  # the default one names a font that QGIS would try to download
    text.setSize(12)
    text.buffer().setEnabled(True)
    text.buffer().setSize(1.5)
    labels = QgsPalLayerSettings()
    labels.fieldName = field
    labels.dist = 2
    labels.setFormat(text)
    points = cast(QgsVectorLayer, layer)
    points.setRenderer(QgsSingleSymbolRenderer(marker))
    points.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    points.setLabelsEnabled(True)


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


# Markers, which all the vector styles share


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
        QgsRendererCategory(value, _symbol_for(layer, marker, always_marked), label) for value, marker, label in classes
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


# Symbols for lines and polygons, made from the marker that a point would get


def _symbol_for(layer: QgsVectorLayer, marker: QgsMarkerSymbol, always_marked: bool) -> QgsSymbol:
    """The marker itself for points. A shape takes its colours, and an outlier also bears it while it looks small."""
    if layer.geometryType() not in (LINE_GEOMETRY, POLYGON_GEOMETRY):
        return marker
    model: Any = marker.symbolLayer(marker.symbolLayerCount() - 1)
    is_outlier = model.renderingPass() >= OUTLIER_LEVEL
    is_line = layer.geometryType() == LINE_GEOMETRY
    symbol = _line(model, is_outlier) if is_line else _fill(model, is_outlier)
    by_decision = model.dataDefinedProperties().property(PROPERTIES.PropertyFillColor)
    colour = PROPERTIES.PropertyStrokeColor if is_line else PROPERTIES.PropertyFillColor
    symbol.symbolLayer(0).setDataDefinedProperty(colour, by_decision)
    symbol.setOpacity(1 if is_outlier else 0.8)
    symbol.symbolLayer(0).setRenderingPass(model.renderingPass())
    if is_outlier:
        bearer: Any
        if is_line:
            bearer = QgsMarkerLineSymbolLayer.create({"placement": "centralpoint", "rotate": "0"})
        else:
            bearer = QgsCentroidFillSymbolLayer.create({"point_on_surface": "1", "point_on_all_parts": "0"})
        bearer.setSubSymbol(marker.clone())
        bearer.setRenderingPass(model.renderingPass() + 1)
        if not always_marked:
            bearer.setDataDefinedProperty(PROPERTIES.PropertyLayerEnabled, _looks_small(layer))
        symbol.appendSymbolLayer(bearer)
    return symbol


def _line(model: Any, is_outlier: bool) -> Any:
    width = OUTLIER_LINE_WIDTH if is_outlier else QUIET_WIDTH
    symbol: Any = QgsLineSymbol.createSimple({"width": str(width), "capstyle": "round", "joinstyle": "round"})
    symbol.setColor(model.color())
    return symbol


def _fill(model: Any, is_outlier: bool) -> Any:
    symbol: Any = QgsFillSymbol.createSimple({"outline_width": str(QUIET_WIDTH), "joinstyle": "round"})
    inside = model.color()
    inside.setAlphaF(FILL_OPACITY)
    fill = symbol.symbolLayer(0)
    fill.setFillColor(inside)
    fill.setStrokeColor(model.strokeColor() if is_outlier else model.color())
    return symbol


def _looks_small(layer: QgsVectorLayer) -> QgsProperty:
    millimetres = 1000 * QgsUnitTypes.fromUnitToUnitFactor(layer.crs().mapUnits(), METRES)
    # A thin or scattered shape is hard to see, however far it reaches.
    size = "sqrt(area($geometry))" if layer.geometryType() == POLYGON_GEOMETRY else "length($geometry)"
    return QgsProperty.fromExpression(f"{size} * {millimetres!r} < {LARGEST_WITH_MARKER} * @map_scale")
