"""From WKB to the core's coordinates and shapes, and back to QGIS's geometries and features."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from math import nan
from typing import Any, Optional, cast

import numpy as np
from qgis.core import QgsFeature, QgsGeometry, QgsGeometryCollection, QgsPoint, QgsWkbTypes

from ...core.records import Reason
from ...core.space.area import Area, polygons_of
from ...core.space.geometry import Shapes
from ...core.space.wkb import read_wkb
from ..compat import LINE_GEOMETRY, POLYGON_GEOMETRY
from ..tables.block import GEOMETRY, Block
from .crs import Transformer
from .opening import check_file
from .source import Source

Wkbs = Sequence[Optional[bytes]]  # a block's column of geometries

SHAPE_GEOMETRIES = (LINE_GEOMETRY, POLYGON_GEOMETRY)
# A line or a polygon as text, up to its first vertex.
SHAPE_AS_WKT = re.compile(
    r"\s*[a-z]*(?:string|polygon|curve|surface)[a-z( ]*\(\s*(?P<x>-?\d+\.?\d*)\s+(?P<y>-?\d+\.?\d*)", re.IGNORECASE
)
# WKB starts with 1 for little-endian, and with its type.
POINT_START = struct.pack("<BI", 1, 1)
STRAIGHT_STARTS = {struct.pack("<BI", 1, flat + 1000 * axes) for flat in range(1, 7) for axes in range(4)}
FLAT_POINT = np.dtype([("start", "V5"), ("xy", "<f8", 2)])


class Locator:
    """Gives the coordinates of rows, from their geometry. For a table, `ColumnLocator` takes its place."""

    def __init__(self, source: Source, use_z: bool) -> None:
        self.wkb_type = source.wkb_type
        self.crs = source.crs
        self.columns: list[int] = []  # the fields that the coordinates are read from
        self.remarks: list[str] = []  # for the log
        self.scope = ""  # for the verdict, if the table has other coordinates too
        self._dimensions = 3 if use_z else 2

    def decide(self) -> None:
        """Settle how to read the rows, before any is read."""

    def coordinates_in(self, columns: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of each row, and the Reason where it has none. The one column is the geometry."""
        (wkbs,) = columns
        xyz = np.full((len(wkbs), 3), nan)
        xyz[[wkb is not None for wkb in wkbs]] = _points_like_the_first(list(filter(None, wkbs)))
        reasons = np.full(len(wkbs), Reason.NONE, np.uint8)
        for row in np.flatnonzero(np.isnan(xyz[:, :2]).any(axis=1)).tolist():
            point, reasons[row] = _only_point(as_geometry(wkbs[row]))
            xyz[row] = point.x(), point.y(), point.z()
        return xyz[:, : self._dimensions], reasons

    def check(self, xy: np.ndarray) -> None:
        """After all rows have been read: refuse a table without one place."""


def _points_like_the_first(wkbs: list[bytes]) -> np.ndarray:
    """x, y and z, read all at once from the points that are laid out as the first is. The others get NaN."""
    xyz = np.full((len(wkbs), 3), nan)
    first, reason = _only_point(as_geometry(wkbs[0] if wkbs else None))
    if reason != Reason.NONE or wkbs[0][0] != 1 or len(set(map(len, wkbs))) > 1:
        return xyz
    size = QgsWkbTypes.coordDimensions(first.wkbType())
    points = np.frombuffer(b"".join(wkbs), [("start", f"V{len(wkbs[0]) - 8 * size}"), ("numbers", "<f8", size)])
    is_alike = points["start"] == points["start"][0]
    axes = 3 if first.is3D() else 2
    xyz[is_alike, :axes] = points["numbers"][is_alike, :axes]
    return xyz


def _only_point(geometry: QgsGeometry) -> tuple[QgsPoint, Reason]:
    """The point, also out of a collection of one, or else an empty point and the reason."""
    shape = geometry.constGet()
    if type(shape) is QgsPoint:
        return cast(QgsPoint, shape.clone()), Reason.NONE  # a copy, which outlives the geometry
    if shape is None or shape.isEmpty():
        reason = Reason.NO_GEOMETRY
    elif not isinstance(shape, QgsGeometryCollection) or shape.dimension() > 0:
        reason = Reason.NOT_A_POINT
    elif shape.nCoordinates() > 1:
        reason = Reason.SEVERAL_PARTS
    else:
        return next(shape.vertices()), Reason.NONE
    return QgsPoint(nan, nan), reason


def points_as_wkb(xy: np.ndarray) -> list[bytes | None]:
    """None where a coordinate is not finite."""
    points = np.empty(len(xy), FLAT_POINT)
    points["start"] = np.void(POINT_START)
    points["xy"] = xy[:, :2]
    wkbs: list[bytes | None] = points.view(f"V{FLAT_POINT.itemsize}").tolist()
    for row in np.flatnonzero(~np.isfinite(points["xy"]).all(axis=1)).tolist():
        wkbs[row] = None
    return wkbs


def are_flat_points(wkbs: Wkbs) -> bool:
    """Whether `points_as_wkb` could have made them."""
    known = list(filter(None, wkbs))
    if not set(map(len, known)) <= {FLAT_POINT.itemsize}:
        return False
    points = np.frombuffer(b"".join(known), FLAT_POINT)
    return bool((points["start"] == np.void(POINT_START)).all() and np.isfinite(points["xy"]).all())


def shapes_of(wkbs: Wkbs) -> Shapes:
    if {wkb[: len(POINT_START)] for wkb in wkbs if wkb} <= STRAIGHT_STARTS:
        with suppress(ValueError):  # one is damaged, and QGIS will take it for none
            return read_wkb(wkbs)
    return as_core_shapes(list(map(as_geometry, wkbs)))


def as_core_shapes(geometries: Sequence[QgsGeometry]) -> Shapes:
    """Curves are cut into straight edges, as QGIS does before it measures."""
    shapes = map(QgsGeometry.constGet, geometries)
    return read_wkb([None if shape is None else as_wkb(QgsGeometry(shape.segmentize())) for shape in shapes])


def read_area(source: Source, transform: Transformer) -> Area:
    """All the polygons of the source. A plain table has none."""
    check_file(source)
    blocks = () if source.wkb_type == QgsWkbTypes.Type.NoGeometry else source.blocks([GEOMETRY])
    polygons = [each for _, (wkbs,) in blocks for each in polygons_of(shapes_of(wkbs))]
    return Area(polygons, transform.describe(source.crs), source.name)


def shape_fields(source: Source) -> list[int]:
    """The fields that hold lines or polygons as text. For the main thread."""
    cells = ((index, cell) for row in source.sample for index, cell in enumerate(row) if isinstance(cell, str))
    return sorted({index for index, cell in cells if SHAPE_AS_WKT.match(cell)})


def as_geometry(wkb: bytes | None) -> QgsGeometry:
    geometry = QgsGeometry()
    if wkb:
        geometry.fromWkb(wkb)
    return geometry


def as_wkb(geometry: QgsGeometry) -> bytes | None:
    return geometry.asWkb().data() or None


def fill_features(features: list[QgsFeature], block: Block) -> None:
    """Give them the block's values and geometries, whatever they held before. The block has every field."""
    geometry = QgsGeometry()
    rows = map(list, zip(*block.columns[:GEOMETRY]))
    for feature, values in zip(features, rows):
        feature.setAttributes(values)
    for feature, wkb in zip(features, block.columns[GEOMETRY]):
        if wkb:
            geometry.fromWkb(wkb)  # in a third of the time that it takes to make a new one
            feature.setGeometry(geometry)
        else:
            feature.clearGeometry()
