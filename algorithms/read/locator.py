"""Where the features of a batch lie."""

from __future__ import annotations

from math import nan

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsGeometryCollection,
    QgsPoint,
    QgsWkbTypes,
)

from ...core.records import Reason
from .source import Source

MULTIPOINT_HEADER_SIZE = 9  # of WKB: the byte order, the type and the number of points


class Locator:
    """Gives the coordinates of features, from their geometry. For a table, `ColumnLocator` takes its place."""

    def __init__(self, source: Source, use_z: bool) -> None:
        self.wkb_type = source.wkb_type
        self.crs = source.crs
        self.columns: list[int] = []  # the fields that the coordinates are read from
        self.remarks: list[str] = []  # for the log
        self._dimensions = 3 if use_z else 2

    def coordinates(self, batch: list[QgsFeature]) -> tuple[np.ndarray, np.ndarray | Reason]:
        """The coordinates of each feature, and the Reason where it has none."""
        geometries = list(map(QgsFeature.geometry, batch))
        if all(map(QgsFeature.hasGeometry, batch)):
            xyz = self._all_at_once(geometries)
            if xyz is not None:
                return xyz, Reason.NONE
        points, reasons = zip(*map(_only_point, geometries))
        xyz = np.array([(point.x(), point.y(), point.z()) for point in points])
        return xyz[:, : self._dimensions], np.array(reasons)

    def complete(self, batch: list[QgsFeature], coordinates: np.ndarray) -> None:
        """Give the features their geometry, so that they can be written. These have it already."""

    def _all_at_once(self, geometries: list[QgsGeometry]) -> np.ndarray | None:
        """The coordinates, in under half the time, if these are all plain points."""
        if QgsWkbTypes.flatType(self.wkb_type) != QgsWkbTypes.Type.Point:
            return None
        multipoint = QgsGeometry.collectGeometry(geometries)
        wkb_type = multipoint.wkbType()
        if self._dimensions == 3 and not QgsWkbTypes.hasZ(wkb_type):
            return None
        wkb = multipoint.asWkb().data()
        point = np.dtype([("header", "V5"), ("xyz", float, QgsWkbTypes.coordDimensions(wkb_type))])
        if len(wkb) != MULTIPOINT_HEADER_SIZE + len(geometries) * point.itemsize:
            return None
        xyz = np.frombuffer(wkb, point, offset=MULTIPOINT_HEADER_SIZE)["xyz"][:, : self._dimensions]
        return xyz if xyz[:, 2:].all() else None  # collecting fills a missing Z with 0


def _only_point(geometry: QgsGeometry) -> tuple[QgsPoint, Reason]:
    """The point, also out of a collection of one, or else an empty point and the reason."""
    shape = geometry.constGet()
    if type(shape) is QgsPoint:
        return shape, Reason.NONE
    if shape is None or shape.isEmpty():
        reason = Reason.NO_GEOMETRY
    elif not isinstance(shape, QgsGeometryCollection) or shape.dimension() > 0:
        reason = Reason.NOT_A_POINT
    elif shape.nCoordinates() > 1:
        reason = Reason.SEVERAL_PARTS
    else:
        return next(shape.vertices()), Reason.NONE
    return QgsPoint(nan, nan), reason
