"""Where a batch of features lies: by their geometry."""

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


class Geometries:
    """The points of a layer that has geometry."""

    def __init__(self, source: Source, use_z: bool) -> None:
        self.wkb_type, self.crs, self._use_z = source.wkb_type, source.crs, use_z
        self.columns: list[int] = []
        self.remarks: list[str] = []

    def coordinates(self, batch: list[QgsFeature]) -> tuple[np.ndarray, np.ndarray | Reason]:
        """A row for each feature, and why it has none."""
        geometries, dimensions = list(map(QgsFeature.geometry, batch)), 3 if self._use_z else 2
        if all(map(QgsFeature.hasGeometry, batch)) and (xyz := self._all_at_once(geometries, dimensions)) is not None:
            return xyz, Reason.NONE
        points, reasons = zip(*map(_only_point, geometries))
        return np.array([(point.x(), point.y(), point.z()) for point in points])[:, :dimensions], np.array(reasons)

    def complete(self, batch: list[QgsFeature], coordinates: np.ndarray) -> None:
        """Make the features ready to be written."""

    def _all_at_once(self, geometries: list[QgsGeometry], dimensions: int) -> np.ndarray | None:
        """The coordinates, in under half the time, if these are all plain points."""
        if QgsWkbTypes.flatType(self.wkb_type) != QgsWkbTypes.Type.Point:
            return None
        collected = QgsGeometry.collectGeometry(geometries)
        kind, wkb = collected.wkbType(), collected.asWkb().data()
        part = np.dtype([("header", "V5"), ("xyz", float, QgsWkbTypes.coordDimensions(kind))])
        if len(wkb) != 9 + len(geometries) * part.itemsize or (self._use_z and not QgsWkbTypes.hasZ(kind)):
            return None
        xyz = np.frombuffer(wkb, part, offset=9)["xyz"][:, :dimensions]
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
