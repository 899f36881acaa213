"""Choosing where the records of a source lie: at their geometry, or at their coordinate columns."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsWkbTypes

from ...language import tr
from ..compat import LINE_GEOMETRY, NO_GEOMETRY, POINT_GEOMETRY, POLYGON_GEOMETRY, QgsProcessingException
from .coordinate_columns import CoordinateColumns
from .geometry import Geometries
from .source import Source


def locate(source: Source, use_z: bool, named: list[str], crs: QgsCoordinateReferenceSystem) -> Geometries:
    kind = QgsWkbTypes.geometryType(source.wkb_type)
    if kind == LINE_GEOMETRY:
        problem = tr(
            "“{layer}” holds lines, not points. Choose a point layer. "
            "If it mixes lines with points, add |geometrytype=Point to its path."
        )
    elif kind == POLYGON_GEOMETRY:
        problem = tr(
            "“{layer}” holds polygons, not points. Run “Centroids” first. "
            "If it mixes them with points, add |geometrytype=Point to its path."
        )
    elif use_z and kind in (POINT_GEOMETRY, NO_GEOMETRY) and not QgsWkbTypes.hasZ(source.wkb_type):
        problem = tr("“{layer}” has no Z values. Turn off “Use heights (Z)”, or add them with “Set Z value”.")
    else:
        return CoordinateColumns(source, named, crs) if kind == NO_GEOMETRY else Geometries(source, use_z)
    raise QgsProcessingException(problem.format(layer=source.name))
