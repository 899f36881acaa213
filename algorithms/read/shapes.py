"""From QGIS's lines and polygons to the core's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsWkbTypes
from qgis.PyQt.QtCore import QByteArray

from ...core.space.area import Area, polygons_of
from ...core.space.geometry import Shapes
from ...core.space.wkb import read_wkb
from ..compat import LINE_GEOMETRY, POLYGON_GEOMETRY
from .crs import Transformer
from .opening import check_file
from .source import Source

SHAPE_GEOMETRIES = (LINE_GEOMETRY, POLYGON_GEOMETRY)
# A line or a polygon as text, up to its first vertex.
SHAPE_AS_WKT = re.compile(
    r"\s*[a-z]*(?:string|polygon|curve|surface)[a-z( ]*\(\s*(?P<x>-?\d+\.?\d*)\s+(?P<y>-?\d+\.?\d*)", re.IGNORECASE
)


def shapes_of(batch: list[QgsFeature]) -> Shapes:
    return as_core_shapes(list(map(QgsFeature.geometry, batch)))


def as_core_shapes(geometries: Sequence[QgsGeometry]) -> Shapes:
    return read_wkb(straight_wkb(geometries))


def straight_wkb(geometries: Sequence[QgsGeometry]) -> list[bytes]:
    """Curves are cut into straight edges, as QGIS does before it measures."""
    if any(map(_may_have_curves, set(map(QgsGeometry.wkbType, geometries)))):
        geometries = list(map(_straightened, geometries))
    return list(map(QByteArray.data, map(QgsGeometry.asWkb, geometries)))


def read_area(source: Source, transform: Transformer) -> Area:
    """All the polygons of the source."""
    check_file(source)
    polygons = []
    for batch in source.batches(source.request().setNoAttributes()):
        polygons += polygons_of(shapes_of(batch))
    return Area(polygons, transform.describe(source.crs), source.name)


def shape_fields(source: Source) -> list[int]:
    """The fields that hold lines or polygons as text. For the main thread."""
    cells = ((index, cell) for row in source.sample for index, cell in enumerate(row) if isinstance(cell, str))
    return sorted({index for index, cell in cells if SHAPE_AS_WKT.match(cell)})


def _may_have_curves(wkb_type: Any) -> bool:
    return QgsWkbTypes.isCurvedType(wkb_type) or QgsWkbTypes.flatType(wkb_type) == QgsWkbTypes.Type.GeometryCollection


def _straightened(geometry: QgsGeometry) -> QgsGeometry:
    shape = geometry.constGet()
    return geometry if shape is None else QgsGeometry(shape.segmentize())
