"""Symbols for lines and polygons, made from the marker that a point would get."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCentroidFillSymbolLayer,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsProperty,
    QgsSymbol,
    QgsSymbolLayer,
    QgsUnitTypes,
    QgsVectorLayer,
)

from ..compat import LINE_GEOMETRY, POLYGON_GEOMETRY

PROPERTIES: Any = QgsSymbolLayer.Property
METRES: Any = QgsUnitTypes.DistanceUnit.DistanceMeters  # type: ignore[attr-defined]

FILL_OPACITY = 0.6
# In millimetres. An outline also keeps the smallest shape visible, as a speck.
QUIET_WIDTH = 0.4
OUTLIER_LINE_WIDTH = 0.8
LARGEST_WITH_MARKER = 4
# Markers of this level and above are those of outliers.
OUTLIER_LEVEL = 2


def symbol_for(layer: QgsVectorLayer, marker: QgsMarkerSymbol, always_marked: bool) -> QgsSymbol:
    """The marker itself for points. A shape takes its colours, and an outlier also bears it while it looks small."""
    if layer.geometryType() not in (LINE_GEOMETRY, POLYGON_GEOMETRY):
        return marker
    model: Any = marker.symbolLayer(marker.symbolLayerCount() - 1)
    is_outlier = model.renderingPass() >= OUTLIER_LEVEL
    is_line = layer.geometryType() == LINE_GEOMETRY
    symbol = _line(model, is_outlier) if is_line else _fill(model, is_outlier)
    symbol.setOpacity(1 if is_outlier else 0.8)
    symbol.symbolLayer(0).setRenderingPass(model.renderingPass())
    if is_outlier:
        bearer = _on_line() if is_line else _on_polygon()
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
    symbol.symbolLayer(0).setDataDefinedProperty(PROPERTIES.PropertyStrokeColor, _changing_colour(model))
    return symbol


def _fill(model: Any, is_outlier: bool) -> Any:
    symbol: Any = QgsFillSymbol.createSimple({"outline_width": str(QUIET_WIDTH), "joinstyle": "round"})
    inside = model.color()
    inside.setAlphaF(FILL_OPACITY)
    fill = symbol.symbolLayer(0)
    fill.setFillColor(inside)
    fill.setStrokeColor(model.strokeColor() if is_outlier else model.color())
    fill.setDataDefinedProperty(PROPERTIES.PropertyFillColor, _changing_colour(model))
    return symbol


def _changing_colour(model: Any) -> QgsProperty:
    return model.dataDefinedProperties().property(PROPERTIES.PropertyFillColor)


def _on_line() -> Any:
    return QgsMarkerLineSymbolLayer.create({"placement": "centralpoint", "rotate": "0"})


def _on_polygon() -> Any:
    return QgsCentroidFillSymbolLayer.create({"point_on_surface": "1", "point_on_all_parts": "0"})


def _looks_small(layer: QgsVectorLayer) -> QgsProperty:
    millimetres = 1000 * QgsUnitTypes.fromUnitToUnitFactor(layer.crs().mapUnits(), METRES)
    # A thin or scattered shape is hard to see, however far it reaches.
    size = "sqrt(area($geometry))" if layer.geometryType() == POLYGON_GEOMETRY else "length($geometry)"
    return QgsProperty.fromExpression(f"{size} * {millimetres!r} < {LARGEST_WITH_MARKER} * @map_scale")
