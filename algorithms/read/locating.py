"""Choosing where the records of a source lie: at their geometry, or at their coordinate columns."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...core.space.metric import DEGREES
from ...language import tr
from ..compat import NO_GEOMETRY, POINT_GEOMETRY, QgsProcessingException
from .coordinate_columns import ColumnLocator
from .locator import Locator
from .shapes import SHAPE_AS_WKT, SHAPE_GEOMETRIES
from .source import Source


def locate(source: Source, use_z: bool, named: list[str], crs: QgsCoordinateReferenceSystem) -> Locator:
    """`named` and `crs` are for a table: its coordinate columns and their CRS, if the user gave them."""
    kind = QgsWkbTypes.geometryType(source.wkb_type)
    if use_z and kind in SHAPE_GEOMETRIES:
        message = tr("“{layer}” holds lines or polygons, which are measured on the map. Turn off “Use heights (Z)”.")
        raise QgsProcessingException(message.format(layer=source.name))
    if use_z and kind in (POINT_GEOMETRY, NO_GEOMETRY) and not QgsWkbTypes.hasZ(source.wkb_type):
        message = tr("“{layer}” has no Z values. Turn off “Use heights (Z)”, or add them with “Set Z value”.")
        raise QgsProcessingException(message.format(layer=source.name))
    if kind == NO_GEOMETRY:
        return ColumnLocator(source, named, crs)
    locator = Locator(source, use_z)
    if kind in SHAPE_GEOMETRIES and source.driver == "CSV" and not source.crs.isValid():
        locator.crs = crs if crs.isValid() else _likely_crs(source)
    return locator


def check_has_points(source: Source) -> None:
    """For the algorithms that take no lines or polygons."""
    if QgsWkbTypes.geometryType(source.wkb_type) in SHAPE_GEOMETRIES:
        message = tr(
            "“{layer}” holds lines or polygons, and this algorithm takes only points. To find the isolated ones, use "
            "“Find global outliers”. If the layer has points too, add |geometrytype=Point to its path."
        )
        raise QgsProcessingException(message.format(layer=source.name))


def _likely_crs(source: Source) -> QgsCoordinateReferenceSystem:
    """Of shapes that a table has as WKT: longitude and latitude, unless most are too large for that."""
    vertices = [SHAPE_AS_WKT.match(cell) for row in source.sample for cell in row if isinstance(cell, str)]
    sizes = [max(abs(float(number)) for number in vertex.groups()) for vertex in vertices if vertex]
    are_degrees = 2 * sum(size <= 360 for size in sizes) > len(sizes)
    return QgsCoordinateReferenceSystem(DEGREES if are_degrees else "")
