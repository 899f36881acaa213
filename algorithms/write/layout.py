"""How a table is laid out in an output: the names and types of its columns, its key and its geometry."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice, repeat
from typing import Any

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ...language import cut_to_bytes, number, tr
from ..attributes import field, free_name, joined
from ..compat import PREFERRED_WKT, gdal_exceptions
from ..formats import ALL_DIGITS, GEOPACKAGE, MIXTURES, USUAL_DIGITS, Format, Holds
from ..read.geometry_column import Wkbs, are_flat_points, as_geometry, as_wkb
from ..tables.block import Block
from .destinations import CannotHoldError, Destination
from .table import Table
from .values import FieldColumn

WKT_FIELD = "GEOMETRY"  # in a format that has no geometry of its own
NO_MEASURE = -1e38  # in a Shapefile, anything below stands for none
POINTS = {QgsWkbTypes.Type.Point, QgsWkbTypes.Type.PointZ, QgsWkbTypes.Type.PointM, QgsWkbTypes.Type.PointZM}
NO_GEOMETRY = QgsWkbTypes.Type.NoGeometry
OPTIONAL = 2  # a GeoPackage's mark for Z or M that only some features have


class _WidenedError(Exception):
    """The rows that were handed on no longer fit the layout."""


class Layout:
    """It starts from what the fields declare, and is widened when a value does not fit."""

    def __init__(self, table: Table, file_format: Format, destination: Destination) -> None:
        self.table = table
        self.format = file_format
        self.destination = destination
        self.count = 0  # of the rows that have been written
        self.warnings: list[str] = []
        self.geometry = GeometryColumn(table, file_format)
        fields = table.fields.toList()
        has_place = file_format.has_geometry or table.has_coordinate_columns
        self._has_wkt = table.wkb_type != NO_GEOMETRY and not has_place
        if self._has_wkt:
            fields.append(field(free_name(WKT_FIELD, table.fields), str))
        # In a source of the same format, a reserved field already has that format's meaning.
        is_same_format = table.source is not None and table.source.driver == file_format.driver
        reserved = () if is_same_format else file_format.reserved_names
        names = _allowed_names([each.name() for each in fields], reserved, file_format)
        are_added = [each.name() in table.added.values() for each in fields]
        self._all_columns = list(map(FieldColumn, fields, names, are_added, repeat(file_format)))
        self.key: int | None = None  # the index of the field that numbers the rows, for as long as its values allow
        for index, each in enumerate(fields):
            if file_format.key and each.name().casefold() == file_format.key.casefold() and each.isNumeric():
                self.key = index
        destination.check_width(len(self.columns))

    @property
    def columns(self) -> dict[int, FieldColumn]:
        """All but the key, by the index of their field."""
        left_out = self.key
        if left_out is None and self.table.has_spare_key:
            left_out = self.table.fields.indexOf(self.format.key)
        return {index: column for index, column in enumerate(self._all_columns) if index != left_out}

    def write(self, write: Callable[[Iterator[Block]], None]) -> None:
        """Hand the fitted rows to `write`, and again from the start whenever a value widens the layout.

        A block has the `columns` and then the geometry. Its ids are the keys of the rows.
        """
        while True:
            blocks = self._fitted_blocks()
            first = list(islice(blocks, 1))  # which settles the layout of nearly every table
            with suppress(_WidenedError):
                return write(chain(first, blocks))

    def create(self, dataset: gdal.Dataset) -> ogr.Layer:
        """Make the empty layer in a file."""
        layer = dataset.CreateLayer(self.destination.table, self.geometry.crs, self.geometry.ogr_type, self._options())
        renamed = []
        for column in self.columns.values():
            layer.CreateField(column.for_gdal())
            definition = layer.GetLayerDefn()
            made = definition.GetFieldDefn(definition.GetFieldCount() - 1).name
            if made != column.field.name():
                renamed.append(f"{column.field.name()} → {made}")
        message = tr("That format does not allow some field names, so they were changed: {names}.")
        self.warnings = [message.format(names=", ".join(renamed))] if renamed else []
        return layer

    def _fitted_blocks(self) -> Iterator[Block]:
        self.count = 0
        least_key = self.format.least_key
        for _, (*values, wkbs) in self.table.blocks:
            earlier = self._state()
            if self._has_wkt:
                values.append([wkb and as_geometry(wkb) for wkb in wkbs])
            if self.key is not None and not _are_rising_keys(values[self.key], least_key):
                self.key = None
            keys = self.count + 1 + np.arange(len(wkbs)) if self.key is None else np.array(values[self.key])
            least_key = int(keys[-1]) + 1
            fitted = [column.fitted(values[index]) for index, column in self.columns.items()]
            block = Block(keys, [*fitted, self.geometry.fitted(wkbs)])
            if self.count and self._state() != earlier:
                raise _WidenedError
            self.count += len(wkbs)
            if self.format.most_rows and self.count > self.format.most_rows:
                cause = tr("A sheet holds at most {limit} rows.")
                raise CannotHoldError(cause.format(limit=number(self.format.most_rows)))
            yield block

    def _state(self) -> list[object]:
        """All that a value can change."""
        return [self.key, self.geometry.ogr_type, self.geometry.fits_sql, [each.type for each in self._all_columns]]

    def _options(self) -> list[str]:
        options = [option for option in self.format.layer_options if not self.format.lacks_option(option)]
        if any(column.type.needs_all_digits for column in self.columns.values()):
            options[options.index(USUAL_DIGITS)] = ALL_DIGITS
        if self.format.key:
            taken = joined(field(column.name, str) for column in self.columns.values())
            key = free_name(self.format.key, taken) if self.key is None else self.table.fields.at(self.key).name()
            geometry = free_name(self.destination.uri.geometryColumn() or self.format.geometry_column, taken)
            options += [f"FID={key}", f"GEOMETRY_NAME={geometry}"]
        if self.format.is_database:
            options.append("OVERWRITE=YES")  # an earlier attempt
        if self.format.is_geojson and self.table.id_field:
            options.append(f"ID_FIELD={self.table.id_field}")
        return options


def _are_rising_keys(values: Sequence[Any], least: int) -> bool:
    """Only such a key keeps the rows in their order."""
    return set(map(type, values)) == {int} and values[0] >= least and all(map(int.__lt__, values, values[1:]))


def _allowed_names(names: list[str], reserved: Sequence[str], file_format: Format) -> Iterator[str]:
    """The same names, but for those that the format does not allow, which get the nearest free one."""
    limit = file_format.longest_name or 2**16
    replacements = dict.fromkeys(map(ord, file_format.not_in_names), "_")
    taken = {*reserved, *map(str.casefold, names)}
    for name in names:
        stem = name.translate(replacements)
        if stem != name or len(name.encode()) > limit or name.casefold() in reserved:
            endings = (f"_{turn}" if turn > 1 else "" for turn in count(1))
            candidates = (cut_to_bytes(stem, limit - len(ending)).rstrip() + ending for ending in endings)
            name = next(each for each in candidates if each.casefold() not in taken)
            taken.add(name.casefold())
        yield name


class GeometryColumn:
    """The geometries on their way into an output: unchanged, or refused."""

    @gdal_exceptions()
    def __init__(self, table: Table, file_format: Format) -> None:
        self._format = file_format
        self._declared_type = table.wkb_type
        self._flat_type = QgsWkbTypes.flatType(table.wkb_type) if file_format.has_geometry else NO_GEOMETRY
        self._has_z, self._has_m = _dimensions(table.wkb_type)
        self._types: set[Any] = set()  # of the geometries met so far
        # Only a point that is not empty goes into a GeoPackage as its WKB behind a fixed header.
        self.fits_sql = file_format is GEOPACKAGE and table.wkb_type in POINTS
        self.marks: dict[str, int] = {}  # for a GeoPackage: those of "z" and "m" that the layer's type does not tell
        is_spatial_file = self._flat_type != NO_GEOMETRY and not file_format.is_sink
        self.crs = _gdal_crs(table.crs) if is_spatial_file and table.crs.isValid() else None
        self._to_degrees: osr.CoordinateTransformation | None = None
        if file_format.has_one_crs and self.crs is not None:
            degrees = _gdal_crs(QgsCoordinateReferenceSystem("EPSG:4326"))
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

    def fitted(self, wkbs: Wkbs) -> Wkbs:
        """Raises if the format cannot hold them. The layer may get another type on the way."""
        if self._flat_type == NO_GEOMETRY:
            return [None] * len(wkbs)
        if self._format.is_sink:
            if Holds.MIXED_DIMENSIONS not in self._format.holds:  # QGIS would fill in Z or M, or drop it
                types = {each.wkbType() for each in map(as_geometry, wkbs) if not each.isEmpty()}
                _one_dimension({self._declared_type, *types})
            return wkbs
        known = list(filter(None, wkbs))
        if known and are_flat_points(known) and not QgsWkbTypes.isMultiType(self._flat_type):
            self._one_by_one(known[:1])  # it speaks for all
        else:
            wkbs = self._one_by_one(wkbs)
        return [wkb and self._in_degrees(wkb) for wkb in wkbs] if self._format.has_one_crs else wkbs

    def _one_by_one(self, wkbs: Wkbs) -> Wkbs:
        holds = self._format.holds
        is_absent = QgsGeometry.isNull if Holds.EMPTY_SHAPES in holds else QgsGeometry.isEmpty
        known = {row: geometry for row, geometry in enumerate(map(as_geometry, wkbs)) if not is_absent(geometry)}
        types = set(map(QgsGeometry.wkbType, known.values()))
        if Holds.MEASURES not in holds and any(map(QgsWkbTypes.hasM, types)):
            known = {row: _without_measures(geometry) for row, geometry in known.items()}
            types = set(map(QgsWkbTypes.dropM, types))
        if Holds.CURVES not in holds and any(map(QgsWkbTypes.isCurvedType, types)):
            known = {row: _straightened(geometry) for row, geometry in known.items()}
        if not types <= self._types:
            self._types |= types
            self._widen_type()
            self._widen_dimensions()
        self.fits_sql = self.fits_sql and types <= POINTS and not any(map(QgsGeometry.isEmpty, known.values()))
        if QgsWkbTypes.isMultiType(self._flat_type) and not all(map(QgsWkbTypes.isMultiType, types)):
            for geometry in known.values():
                geometry.convertToMultiType()
        return [as_wkb(known[row]) if row in known else None for row in range(len(wkbs))]

    def _widen_type(self) -> None:
        """The declared type stays if it covers every feature. A layer may declare none, or a wrong one."""
        holds = self._format.holds
        types = set(map(QgsWkbTypes.flatType, self._types))
        kinds = set(map(QgsWkbTypes.geometryType, types))
        if Holds.MIXED_SHAPES not in holds and (len(kinds) > 1 or QgsWkbTypes.Type.GeometryCollection in types):
            raise CannotHoldError(tr("That format cannot hold geometry that mixes points, lines or polygons."))
        if len(kinds) > 1 or (self._flat_type == QgsWkbTypes.Type.Unknown and MIXTURES in holds):
            self._flat_type = QgsWkbTypes.Type.Unknown
        else:
            common = self._flat_type if QgsWkbTypes.geometryType(self._flat_type) in kinds else min(types)
            self._flat_type = QgsWkbTypes.multiType(common) if any(map(QgsWkbTypes.isMultiType, types)) else common

    def _widen_dimensions(self) -> None:
        if Holds.MIXED_DIMENSIONS in self._format.holds:
            have_z, have_m = zip(*map(_dimensions, self._types))
            self._has_z |= any(have_z)
            self._has_m |= any(have_m)
            is_optional = {"z": self._has_z and not all(have_z), "m": self._has_m and not all(have_m)}
            self.marks = {axis: OPTIONAL for axis in "zm" if is_optional[axis]}
        else:
            self._has_z, self._has_m = _one_dimension(self._types)

    def _in_degrees(self, wkb: bytes) -> bytes:
        shape = ogr.CreateGeometryFromWkb(wkb)
        with suppress(RuntimeError):  # a place that cannot be transformed
            if self._to_degrees:
                shape.Transform(self._to_degrees)
            west, east, south, north = shape.GetEnvelope()
            if -180 <= west <= east <= 180 and -90 <= south <= north <= 90:
                return bytes(shape.ExportToIsoWkb())
        cause = tr("That format cannot hold geometry that is not a longitude and a latitude on the globe.")
        raise CannotHoldError(cause)


def _without_measures(geometry: QgsGeometry) -> QgsGeometry:
    """A type that has M often leaves it unused."""
    if any(vertex.m() > NO_MEASURE for vertex in geometry.vertices()):
        raise CannotHoldError(tr("That format cannot hold the M values of the geometry."))
    geometry.get().dropMValue()  # type: ignore[union-attr]
    return geometry


def _straightened(geometry: QgsGeometry) -> QgsGeometry:
    """A type that may have curves often has none."""
    shape: Any = geometry.constGet()
    if shape.hasCurvedSegments():
        raise CannotHoldError(tr("That format cannot hold the curves of the geometry."))
    return QgsGeometry(shape.segmentize())


def _one_dimension(wkb_types: set[Any]) -> tuple[bool, bool]:
    dimensions = set(map(_dimensions, wkb_types))
    if len(dimensions) > 1:
        raise CannotHoldError(tr("That format cannot hold geometry of which only some has Z or M values."))
    return dimensions.pop()


def _dimensions(wkb_type: Any) -> tuple[bool, bool]:
    return QgsWkbTypes.hasZ(wkb_type), QgsWkbTypes.hasM(wkb_type)


def _gdal_crs(crs: QgsCoordinateReferenceSystem) -> osr.SpatialReference:
    converted = osr.SpatialReference()
    converted.SetFromUserInput(crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt(PREFERRED_WKT))
    converted.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    if not math.isnan(crs.coordinateEpoch()) and hasattr(converted, "SetCoordinateEpoch"):  # GDAL 3.4
        converted.SetCoordinateEpoch(crs.coordinateEpoch())
    return converted
