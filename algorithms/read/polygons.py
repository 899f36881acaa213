"""From a layer's polygons to rings of x and y."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from qgis.core import QgsGeometry

from ...core.siting.area import Polygon
from ..compat import POLYGON_GEOMETRY
from .source import Source


def shapes_of(source: Source) -> Iterator[QgsGeometry]:
    """The geometries of the layer, with curves cut into straight segments."""
    for batch in source.batches(source.request().setNoAttributes()):
        for feature in batch:
            if feature.hasGeometry():
                shape = feature.geometry()
                shape.convertToStraightSegment()
                yield shape


def polygons_of(shapes: Iterable[QgsGeometry]) -> Iterator[Polygon]:
    """Every polygon among the shapes and their parts. Points and lines are passed over."""
    for shape in shapes:
        if shape.isMultipart():
            yield from polygons_of(shape.asGeometryCollection())
        elif shape.type() == POLYGON_GEOMETRY and not shape.isEmpty():
            yield [np.array([(point.x(), point.y()) for point in ring]) for ring in shape.asPolygon()]
