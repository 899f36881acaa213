"""Geometries on their way into a file: unchanged, or refused."""

from __future__ import annotations

import math
import operator
from itertools import compress
from typing import Any

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ...language import tr
from .. import sql
from ..compat import PREFERRED_WKT, QgsProcessingException
from ..formats import MIXTURES, Format, Holds
from ..loops import call_for_each
from ..read.coordinate_columns import points_as_wkb
from ..sql import select
from .cells import Cells
from .destinations import Destination
from .table import Places, Table

NO_MEASURE = -1e38  # in a Shapefile, anything below stands for none
POINTS = {QgsWkbTypes.Type.Point, QgsWkbTypes.Type.PointZ, QgsWkbTypes.Type.PointM, QgsWkbTypes.Type.PointZM}


class GeometryColumn:
    """The geometry column of a file."""

    def __init__(self, table: Table, file_format: Format, destination: Destination) -> None:
        self._format = file_format
        self._destination = destination
        self._flat_type = QgsWkbTypes.flatType(table.wkb_type)
        self._has_z, self._has_m = _dimensions(table.wkb_type)
        self._types: set[Any] = set()  # of the geometries met so far
        self.has_only_points = table.wkb_type in POINTS  # and no empty ones, so far
        self.crs = _gdal_crs(table.crs)
        self._to_degrees: osr.CoordinateTransformation | None = None
        if file_format.has_one_crs and self.crs is not None:
            degrees = osr.SpatialReference()
            degrees.ImportFromEPSG(4326)
            degrees.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
            self._to_degrees = osr.CoordinateTransformation(self.crs, degrees)
            self.crs = degrees

    @property
    def ogr_type(self) -> int:
        """The type of the layer, as GDAL numbers it."""
        flat_type = int(self._flat_type)
        if Holds.CURVES not in self._format.holds:
            flat_type = ogr.GT_GetLinear(flat_type)
        has_m = self._has_m and Holds.MEASURES in self._format.holds
        return int(ogr.GT_SetModifier(flat_type, self._has_z, has_m))

    def as_wkb(self, geometries: Places) -> Cells:
        """Raises if the format cannot hold them. The layer may get another type on the way."""
        known, wkbs = points_as_wkb(geometries) if isinstance(geometries, np.ndarray) else self._as_wkb(geometries)
        return Cells(known, list(map(self._in_degrees, wkbs)) if self._format.has_one_crs else wkbs)

    def declare_dimensions(self, geopackage: gdal.Dataset, table: str) -> None:
        """Mark Z or M as optional where the features do not all have what the layer declares."""
        dimensions = {(self._has_z, self._has_m), *map(_dimensions, self._types)}
        for flag, values in zip("zm", zip(*dimensions)):
            if len(set(values)) > 1:
                update = "UPDATE gpkg_geometry_columns SET {flag} = 2 WHERE table_name = {table}"
                select(geopackage, sql.statement(update, flag=sql.name(flag), table=table))

    def _as_wkb(self, geometries: list[QgsGeometry]) -> Cells:
        is_absent = QgsGeometry.isNull if Holds.EMPTY_SHAPES in self._format.holds else QgsGeometry.isEmpty
        known = list(map(operator.not_, map(is_absent, geometries)))
        geometries = list(compress(geometries, known))
        self._adapt_to(geometries)
        if self.has_only_points:
            self.has_only_points = self._types <= POINTS and not any(map(QgsGeometry.isEmpty, geometries))
        if QgsWkbTypes.isMultiType(self._flat_type) and not all(map(QgsWkbTypes.isMultiType, self._types)):
            call_for_each(QgsGeometry.convertToMultiType, geometries)
        return Cells(known, list(map(QgsGeometry.asWkb, geometries)))

    def _adapt_to(self, geometries: list[QgsGeometry]) -> None:
        types = set(map(QgsGeometry.wkbType, geometries))
        if Holds.MEASURES not in self._format.holds and any(map(QgsWkbTypes.hasM, types)):
            self._drop_unused_measures(geometries)
            types = set(map(QgsWkbTypes.dropM, types))
        if Holds.CURVES not in self._format.holds and any(map(QgsWkbTypes.isCurvedType, types)):
            geometries[:] = self._straightened(geometries)
        if not types <= self._types:
            self._types |= types
            self._flat_type = self._common_type()
            self._has_z, self._has_m = self._common_dimensions()

    def _drop_unused_measures(self, geometries: list[QgsGeometry]) -> None:
        for geometry in geometries:
            if any(vertex.m() > NO_MEASURE for vertex in geometry.vertices()):
                raise self._refusal(tr("That format cannot hold the M values of the geometry."))
            geometry.get().dropMValue()  # type: ignore[union-attr]

    def _straightened(self, geometries: list[QgsGeometry]) -> list[QgsGeometry]:
        """A type that may have curves often has none."""
        if any(geometry.constGet().hasCurvedSegments() for geometry in geometries):  # type: ignore[union-attr]
            raise self._refusal(tr("That format cannot hold the curves of the geometry."))
        return [QgsGeometry(geometry.constGet().segmentize()) for geometry in geometries]  # type: ignore[union-attr]

    def _common_type(self) -> Any:
        """The declared type if it covers every feature. A layer may declare none, or a wrong one."""
        types = set(map(QgsWkbTypes.flatType, self._types))
        kinds = set(map(QgsWkbTypes.geometryType, types))
        if Holds.MIXED_SHAPES not in self._format.holds:
            if len(kinds) > 1 or QgsWkbTypes.Type.GeometryCollection in types:
                raise self._refusal(tr("That format cannot hold geometry that mixes points, lines or polygons."))
        elif len(kinds) > 1 or (self._flat_type == QgsWkbTypes.Type.Unknown and MIXTURES in self._format.holds):
            return QgsWkbTypes.Type.Unknown
        common = self._flat_type if QgsWkbTypes.geometryType(self._flat_type) in kinds else min(types)
        return QgsWkbTypes.multiType(common) if any(map(QgsWkbTypes.isMultiType, types)) else common

    def _common_dimensions(self) -> tuple[bool, bool]:
        """Whether the layer needs Z, and M."""
        if Holds.MIXED_DIMENSIONS in self._format.holds:
            has_z = self._has_z or any(map(QgsWkbTypes.hasZ, self._types))
            has_m = self._has_m or any(map(QgsWkbTypes.hasM, self._types))
            return has_z, has_m
        dimensions = set(map(_dimensions, self._types))
        if len(dimensions) > 1:
            raise self._refusal(tr("That format cannot hold geometry of which only some has Z or M values."))
        return dimensions.pop()

    def _in_degrees(self, wkb: Any) -> Any:
        shape = ogr.CreateGeometryFromWkb(bytes(wkb))
        try:
            if self._to_degrees:
                shape.Transform(self._to_degrees)
        except RuntimeError as error:
            raise self._off_the_globe() from error
        west, east, south, north = shape.GetEnvelope()
        if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
            raise self._off_the_globe()
        return shape.ExportToIsoWkb() if self._to_degrees else wkb

    def _off_the_globe(self) -> QgsProcessingException:
        return self._refusal(
            tr("That format cannot hold geometry that is not a longitude and a latitude on the globe.")
        )

    def _refusal(self, cause: str) -> QgsProcessingException:
        return self._destination.error(f"{cause} {tr('Save as a GeoPackage.')}")


def _dimensions(wkb_type: Any) -> tuple[bool, bool]:
    return QgsWkbTypes.hasZ(wkb_type), QgsWkbTypes.hasM(wkb_type)


def _gdal_crs(crs: QgsCoordinateReferenceSystem) -> osr.SpatialReference | None:
    if not crs.isValid():
        return None
    converted = osr.SpatialReference()
    converted.SetFromUserInput(crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt(PREFERRED_WKT))
    converted.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    if not math.isnan(crs.coordinateEpoch()) and hasattr(converted, "SetCoordinateEpoch"):  # GDAL 3.4
        converted.SetCoordinateEpoch(crs.coordinateEpoch())
    return converted
