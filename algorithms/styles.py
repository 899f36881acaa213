"""How each result looks. Each `for_…` function returns a Style, which is applied to the layer and saved with it."""

from typing import Any

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCentroidFillSymbolLayer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsExpression,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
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
from .compat import LINE_GEOMETRY, METRES, POLYGON_GEOMETRY
from .write.stage import Style

PROPERTIES: Any = QgsSymbolLayer.Property

# Markers of this level are those of outliers. A higher level is drawn on top.
OUTLIER_LEVEL = 3
# A line or a polygon that looks larger than this many millimetres can be seen without a marker.
LARGEST_WITH_MARKER = 4

Names = dict[str, str]  # that our fields really got
Category = tuple[object, QgsMarkerSymbol, str]  # its value, its marker and its text in the legend


def for_outliers(names: Names, counts: Counts, outlier_scores: np.ndarray, legend: str) -> Style:
    """Orange outliers among grey inliers, larger as their score is higher.

    `counts` are those of the features in the layer, and `legend` says what an outlier is.
    """
    if len(outlier_scores) and np.ptp(outlier_scores) > 0:
        legend = tr("{outlier} (the larger, the more isolated)").format(outlier=legend)
    positive = outlier_scores[outlier_scores > 0]

    def style(layer: Any) -> None:
        marker = outlier_marker()
        if len(positive):
            low = positive.min()
            high = np.clip(positive.max(), 2 * low, 10 * low)  # one wild score must not shrink all others
            score = QgsExpression.quotedColumnRef(names.get("LOF") or names["NTHDIST"])
            size = f"scale_linear(ln({score}), ln({low}), ln({high}), 2.4, 5)"
            marker.setDataDefinedSize(QgsProperty.fromExpression(size))
        categories = zip([(1, marker, legend), *unflagged(0)], (counts.outliers, counts.inliers, counts.skipped))
        categorize(layer, names["OUTLIER"], [category for category, count in categories if count], always_marked=False)

    return style


def for_sites(names: Names) -> Style:
    """Blue diamonds, numbered in building order."""

    def style(layer: Any) -> None:
        text = QgsTextFormat()  # the default one names a font that QGIS would try to download
        text.setSize(12)
        text.buffer().setEnabled(True)
        text.buffer().setSize(1.5)
        labels = QgsPalLayerSettings()
        labels.fieldName = names["RANK"]
        labels.dist = 2
        labels.setFormat(text)
        layer.setRenderer(QgsSingleSymbolRenderer(outlier_marker("diamond", BLUE, size=5, outline="white")))
        layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
        layer.setLabelsEnabled(True)

    return style


def for_surface(stops: list[Stop]) -> Style:
    def style(layer: Any) -> None:
        if not isinstance(layer, QgsRasterLayer):  # the project may show the same file as a mesh
            return
        ramp = QgsColorRampShader()
        ramp.setColorRampItemList([ramp.ColorRampItem(stop.score, QColor(stop.colour), stop.label) for stop in stops])
        # QGIS's legend of a ramp labels only its ends, which would leave the threshold unmarked.
        legend = QgsColorRampLegendNodeSettings()
        legend.setUseContinuousLegend(False)
        ramp.setLegendSettings(legend)
        shader = QgsRasterShader()
        shader.setRasterShaderFunction(ramp)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(stops[0].score)
        renderer.setClassificationMax(stops[-1].score)
        renderer.setOpacity(0.8)
        layer.setRenderer(renderer)

    return style


def categorize(layer: QgsVectorLayer, expression: str, categories: list[Category], always_marked: bool) -> None:
    """Draw the layer by the value of an expression.

    Without `always_marked`, a line or a polygon loses its marker once it is large enough to be seen.
    """
    has_shapes = layer.geometryType() in (LINE_GEOMETRY, POLYGON_GEOMETRY)
    renderer = QgsCategorizedSymbolRenderer(expression)
    for value, marker, label in categories:
        symbol = _shape_symbol(layer, marker, always_marked) if has_shapes else marker
        renderer.addCategory(QgsRendererCategory(value, symbol, label))
    renderer.setUsingSymbolLevels(True)
    layer.setRenderer(renderer)


def outlier_marker(shape: str = "circle", colour: str = ORANGE, size: float = 2.8, outline: str = DARK_ORANGE) -> Any:
    return _marker(OUTLIER_LEVEL, name=shape, color=colour, outline_color=outline, outline_width="0.25", size=str(size))


def unflagged(inlier_value: object) -> list[Category]:
    """The categories of the inliers, and of the features that were not judged."""
    inlier = _marker(1, color=GREY, outline_style="no", size="1.6")
    inlier.setOpacity(0.5)
    not_judged = _marker(0, name="cross2", color=NOT_JUDGED, outline_color=NOT_JUDGED, outline_width="0.25", size="1.6")
    return [(inlier_value, inlier, tr("Inlier")), (None, not_judged, tr("Not judged"))]


def _marker(level: int, **properties: str) -> Any:
    symbol: Any = QgsMarkerSymbol.createSimple(properties)
    symbol.symbolLayer(0).setRenderingPass(level)
    return symbol


def _shape_symbol(layer: QgsVectorLayer, marker: Any, always_marked: bool) -> Any:
    """A line or a polygon takes the colours of the marker that a point would get. An outlier bears that marker too."""
    model = marker.symbolLayer(marker.symbolLayerCount() - 1)
    is_outlier = model.renderingPass() == OUTLIER_LEVEL
    colour = model.color()
    if layer.geometryType() == LINE_GEOMETRY:
        width = "0.8" if is_outlier else "0.4"
        symbol: Any = QgsLineSymbol.createSimple({"width": width, "capstyle": "round", "joinstyle": "round"})
        coloured = PROPERTIES.PropertyStrokeColor
        bearer: Any = QgsMarkerLineSymbolLayer.create({"placement": "centralpoint", "rotate": "0"})
        size = "length($geometry)"
    else:
        outline = model.strokeColor() if is_outlier else model.color()  # it keeps the smallest visible, as a speck
        symbol = QgsFillSymbol.createSimple({"outline_width": "0.4", "joinstyle": "round"})
        symbol.symbolLayer(0).setStrokeColor(outline)
        colour.setAlphaF(0.6)
        coloured = PROPERTIES.PropertyFillColor
        bearer = QgsCentroidFillSymbolLayer.create({"point_on_surface": "1", "point_on_all_parts": "0"})
        size = "sqrt(area($geometry))"  # a thin or scattered shape is hard to see, however far it reaches
    symbol.setColor(colour)
    symbol.setOpacity(1 if is_outlier else 0.8)
    symbol.symbolLayer(0).setRenderingPass(model.renderingPass())
    by_decision = model.dataDefinedProperties().property(PROPERTIES.PropertyFillColor)
    symbol.symbolLayer(0).setDataDefinedProperty(coloured, by_decision)
    if is_outlier:
        bearer.setSubSymbol(marker.clone())
        bearer.setRenderingPass(OUTLIER_LEVEL + 1)
        if not always_marked:
            millimetres = 1000 * QgsUnitTypes.fromUnitToUnitFactor(layer.crs().mapUnits(), METRES)
            looks_small = QgsProperty.fromExpression(f"{size} * {millimetres!r} < {LARGEST_WITH_MARKER} * @map_scale")
            bearer.setDataDefinedProperty(PROPERTIES.PropertyLayerEnabled, looks_small)
        symbol.appendSymbolLayer(bearer)
    return symbol
