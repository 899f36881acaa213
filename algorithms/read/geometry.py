"""Where a batch of features lies: by their geometry, or by two columns of a table."""

from __future__ import annotations

from itertools import compress
from math import nan

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsGeometryCollection,
    QgsPoint,
    QgsPointXY,
    QgsWkbTypes,
)

from ...core.records import Reason
from ...language import tr
from ..compat import LINE_GEOMETRY, NO_GEOMETRY, POINT_GEOMETRY, POLYGON_GEOMETRY, QgsProcessingException
from .columns import coordinate, coordinate_pairs
from .integrity import check_file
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


class CoordinateColumns(Geometries):
    """The points of a table. `named` is its x and y field, if the user gave them."""

    def __init__(self, source: Source, named: list[str], crs: QgsCoordinateReferenceSystem) -> None:
        pairs = [(*map(source.field_index, named), False)] if named else coordinate_pairs(source.fields)
        names = source.fields.names()
        if len(pairs) != 1:
            cause = (
                tr("“{layer}” has more than one pair of coordinate columns among: {fields}.")
                if pairs
                else tr("“{layer}” has no geometry, and no columns such as lon and lat among: {fields}.")
            )
            remedy = tr("Name the two in X_FIELD and Y_FIELD. If a title stands above the header, delete it.")
            message = f"{cause} {remedy}".format(layer=source.name, fields=", ".join(names))
            raise QgsProcessingException(" ".join([message, *check_file(source)]))  # which may know a deeper cause
        x, y, in_degrees = pairs[0]
        if named and not crs.isValid():
            in_degrees = (x, y, True) in coordinate_pairs(source.fields)
        # A projected CRS is meant for the other tables of the run.
        self.crs = QgsCoordinateReferenceSystem("EPSG:4326") if in_degrees and not crs.isGeographic() else crs
        self.wkb_type, self.columns = QgsWkbTypes.Type.Point, [x, y]
        self._axes = (0, 1) if self.crs.isGeographic() else (None, None)
        remark = tr("Coordinates of “{layer}”: the columns “{x}” and “{y}”, in {crs}.")
        crs_name = self.crs.authid() or self.crs.description() or tr("no CRS")
        self.remarks = [remark.format(layer=source.name, x=names[x], y=names[y], crs=crs_name)]

    def coordinates(self, batch: list[QgsFeature]) -> tuple[np.ndarray, np.ndarray | Reason]:
        columns = zip(self.columns, self._axes)
        xy = np.array([[coordinate(feature[column], axis) for feature in batch] for column, axis in columns]).T
        return xy, np.isnan(xy).any(axis=1) * np.uint8(Reason.UNREADABLE)

    def complete(self, batch: list[QgsFeature], coordinates: np.ndarray) -> None:
        known = np.isfinite(coordinates).all(axis=1)
        for feature, (x, y) in zip(compress(batch, known.tolist()), coordinates[known].tolist()):
            feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
        for feature in compress(batch, (~known).tolist()):  # it may have held another row
            feature.clearGeometry()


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
