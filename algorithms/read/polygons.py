"""From a layer's polygons to rings of x and y."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from qgis.core import QgsGeometry

from ..compat import POLYGON_GEOMETRY
from .source import Source

Polygon = list[np.ndarray]


def shapes_of(source: Source) -> Iterator[QgsGeometry]:
    for batch in source.batches(source.request().setNoAttributes()):
        for shape in (feature.geometry() for feature in batch if feature.hasGeometry()):
            shape.convertToStraightSegment()
            yield shape


def polygons_of(shapes: Iterator[QgsGeometry]) -> Iterator[Polygon]:
    for part in (part for shape in shapes for part in shape.asGeometryCollection()):
        if part.type() == POLYGON_GEOMETRY and not part.isEmpty():
            yield [np.array([(point.x(), point.y()) for point in ring]) for ring in part.asPolygon()]
