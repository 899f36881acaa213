"""How a table is laid out in an output: the names and types of its columns, its key and its geometry."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any, Callable, TypeVar

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsWkbTypes

from ...language import cut_to_bytes, number, tr
from .. import sql
from ..attributes import free_name, joined
from ..compat import PREFERRED_WKT, QgsProcessingException, field
from ..formats import ALL_DIGITS, MIXTURES, USUAL_DIGITS, Format, Holds
from ..read.geometry_column import Wkbs, are_flat_points, as_geometry, as_wkb
from ..sql import select
from ..tables.block import Block
from .destinations import Destination
from .table import Table
from .values import FieldColumn, cannot_hold

Result = TypeVar("Result")

WKT_FIELD = "GEOMETRY"  # in a format that has no geometry of its own
NO_MEASURE = -1e38  # in a Shapefile, anything below stands for none
POINTS = {QgsWkbTypes.Type.Point, QgsWkbTypes.Type.PointZ, QgsWkbTypes.Type.PointM, QgsWkbTypes.Type.PointZM}


class _WidenedError(Exception):
    """The rows that were handed on no longer fit the layout."""


class Layout:
    """It starts from what the fields declare, and is widened when a value does not fit."""

    def __init__(self, table: Table, file_format: Format, destination: Destination) -> None:
        self.table = table
        self.format = file_format
        self.count = 0  # of the rows that `write` has handed on
        self._destination = destination
        is_spatial = table.wkb_type != QgsWkbTypes.Type.NoGeometry
        has_geometry = is_spatial and file_format.has_geometry and not file_format.is_sink
        self.geometry = GeometryColumn(table, file_format, destination) if has_geometry else None
        self._has_wkt = is_spatial and not file_format.has_geometry and not table.has_coordinate_columns
        self.key = self._possible_key()  # the index of a field, for as long as its values allow
        self._all_columns = self._make_columns()
        self._renamed: dict[str, str] = {}
        check_width(len(self.columns), file_format, destination)

    @property
    def columns(self) -> list[FieldColumn]:
        """All but the key."""
        return [self._all_columns[index] for index in self._column_fields()]

    def write(self, write: Callable[[Iterator[Block]], Result]) -> Result:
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
        crs = self.geometry.crs if self.geometry else None
        ogr_type = self.geometry.ogr_type if self.geometry else ogr.wkbNone
        layer = dataset.CreateLayer(self._destination.table, crs, ogr_type, self._options())
        for column in self.columns:
            layer.CreateField(column.for_gdal())
            definition = layer.GetLayerDefn()
            made = definition.GetFieldDefn(definition.GetFieldCount() - 1).name
            if made != column.field.name():
                self._renamed[column.field.name()] = made
        return layer

    def for_qgis(self) -> Table:
        """The table, with the fields that a layer of QGIS needs for its values."""
        return replace(self.table, fields=joined(column.for_qgis() for column in self.columns))

    def warnings(self) -> list[str]:
        names = ", ".join(f"{old} → {new}" for old, new in self._renamed.items())
        message = tr("That format does not allow some field names, so they were changed: {names}.")
        return [message.format(names=names)] if names else []

    def _fitted_blocks(self) -> Iterator[Block]:
        self.count = 0
        least_key = self.format.least_key
        for _, (*columns, wkbs) in self.table.blocks:
            earlier = self._state()
            if self._has_wkt:
                columns.append([wkb and as_geometry(wkb) for wkb in wkbs])
            if self.key is not None and not _are_rising_keys(columns[self.key], least_key):
                self.key = None
            keys = self.count + 1 + np.arange(len(wkbs)) if self.key is None else np.array(columns[self.key])
            least_key = int(keys[-1]) + 1
            fitted = [self._all_columns[index].fitted(columns[index]) for index in self._column_fields()]
            block = Block(keys, [*fitted, self._fitted_geometries(wkbs)])
            if self.count and self._state() != earlier:
                raise _WidenedError
            self.count += len(wkbs)
            self._check_length()
            yield block

    def _fitted_geometries(self, wkbs: Wkbs) -> Wkbs:
        if self.geometry:
            return self.geometry.fitted(wkbs)
        if not self.format.is_sink:
            return [None] * len(wkbs)
        if Holds.MIXED_DIMENSIONS not in self.format.holds:  # QGIS would fill in Z or M, or drop it
            types = {each.wkbType() for each in map(as_geometry, wkbs) if not each.isEmpty()}
            _one_dimension({self.table.wkb_type, *types}, self._destination)
        return wkbs

    def _state(self) -> list[object]:
        """All that a value can change."""
        geometry = self.geometry and (self.geometry.ogr_type, self.geometry.has_only_points)
        return [self.key, geometry, [each.column_type for each in self._all_columns]]

    def _check_length(self) -> None:
        if self.format.most_rows and self.count > self.format.most_rows:
            cause = tr("A sheet holds at most {limit} rows.").format(limit=number(self.format.most_rows))
            raise cannot_hold(self._destination, cause)

    def _possible_key(self) -> int | None:
        for index, each in enumerate(self.table.fields.toList()):
            if self.format.key and each.name().casefold() == self.format.key.casefold() and each.isNumeric():
                return index
        return None

    def _make_columns(self) -> list[FieldColumn]:
        table = self.table
        fields = table.fields.toList()
        if self._has_wkt:
            fields.append(field(free_name(WKT_FIELD, table.fields), str))
        # In a source of the same format, a reserved field already has that format's meaning.
        is_same_format = table.source is not None and table.source.driver == self.format.driver
        reserved = () if is_same_format else self.format.reserved_names
        names = _allowed_names([each.name() for each in fields], reserved, self.format)
        added = table.added.values()
        return [
            FieldColumn(each, name, each.name() in added, self.format, self._destination)
            for each, name in zip(fields, names)
        ]

    def _column_fields(self) -> list[int]:
        """The indices of the fields that become ordinary columns."""
        left_out = self.key
        if left_out is None and self.table.has_spare_key:
            left_out = self.table.fields.indexOf(self.format.key)
        return [index for index in range(len(self._all_columns)) if index != left_out]

    def _options(self) -> list[str]:
        options = self.format.offered_options()
        if any(column.column_type.needs_all_digits for column in self.columns):
            options[options.index(USUAL_DIGITS)] = ALL_DIGITS
        if self.format.key:
            taken = joined(field(column.name, str) for column in self.columns)
            key = free_name(self.format.key, taken) if self.key is None else self.table.fields.at(self.key).name()
            geometry = free_name(self._destination.uri.geometryColumn() or self.format.geometry_column, taken)
            options += [f"FID={key}", f"GEOMETRY_NAME={geometry}"]
        if self.format.is_database:
            options.append("OVERWRITE=YES")  # an earlier attempt
        if self.format.has_ids and self.table.id_field:
            options.append(f"ID_FIELD={self.table.id_field}")
        return options


def check_width(fields: int, file_format: Format, destination: Destination) -> None:
    """Refuse more fields than the format can take."""
    if file_format.most_fields and fields > file_format.most_fields:
        cause = tr(
            "That format takes at most {limit} fields, and the result has {count} or more. "
            "Save as a CSV file or a temporary layer, or drop some fields first."
        )
        raise destination.error(cause.format(limit=number(file_format.most_fields), count=number(fields)))


def _are_rising_keys(values: Sequence[Any], least: int) -> bool:
    """Only such a key keeps the rows in their order."""
    return set(map(type, values)) == {int} and values[0] >= least and all(map(int.__lt__, values, values[1:]))


def _allowed_names(names: list[str], reserved: Sequence[str], file_format: Format) -> list[str]:
    """The same names, but for those that the format does not allow, which get the nearest free one."""
    limit = file_format.longest_name or 2**16
    replacements = dict.fromkeys(map(ord, file_format.not_in_names), "_")

    def is_allowed(name: str) -> bool:
        return len(name.encode()) <= limit and name.casefold() not in reserved and name == name.translate(replacements)

    taken = {name.casefold() for name in names if is_allowed(name)}

    def nearest_free(name: str) -> str:
        name = name.translate(replacements)
        endings = (f"_{turn}" if turn > 1 else "" for turn in count(1))
        candidates = (cut_to_bytes(name, limit - len(ending)).rstrip() + ending for ending in endings)
        free = next(each for each in candidates if is_allowed(each) and each.casefold() not in taken)
        taken.add(free.casefold())
        return free

    return [name if is_allowed(name) else nearest_free(name) for name in names]


class GeometryColumn:
    """The geometries on their way into a file: unchanged, or refused."""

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

    def fitted(self, wkbs: Wkbs) -> Wkbs:
        """Raises if the format cannot hold them. The layer may get another type on the way."""
        known = list(filter(None, wkbs))
        if known and are_flat_points(known) and not QgsWkbTypes.isMultiType(self._flat_type):
            self._adapt_to([as_geometry(known[0])])  # it speaks for all
        else:
            wkbs = self._one_by_one(list(map(as_geometry, wkbs)))
        return [wkb and self._in_degrees(wkb) for wkb in wkbs] if self._format.has_one_crs else wkbs

    def declare_dimensions(self, geopackage: gdal.Dataset) -> None:
        """Mark Z or M as optional where the features do not all have what the layer declares."""
        dimensions = {(self._has_z, self._has_m), *map(_dimensions, self._types)}
        for flag, values in zip("zm", zip(*dimensions)):
            if len(set(values)) > 1:
                update = "UPDATE gpkg_geometry_columns SET {flag} = 2 WHERE table_name = {table}"
                select(geopackage, sql.statement(update, flag=sql.name(flag), table=self._destination.table))

    def _one_by_one(self, geometries: list[QgsGeometry]) -> Wkbs:
        is_absent = QgsGeometry.isNull if Holds.EMPTY_SHAPES in self._format.holds else QgsGeometry.isEmpty
        are_absent = list(map(is_absent, geometries))
        known = [geometry for geometry, absent in zip(geometries, are_absent) if not absent]
        self._adapt_to(known)
        if self.has_only_points:
            self.has_only_points = self._types <= POINTS and not any(map(QgsGeometry.isEmpty, known))
        if QgsWkbTypes.isMultiType(self._flat_type) and not all(map(QgsWkbTypes.isMultiType, self._types)):
            for geometry in known:
                geometry.convertToMultiType()
        remaining = map(as_wkb, known)
        return [None if absent else next(remaining) for absent in are_absent]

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
                raise cannot_hold(self._destination, tr("That format cannot hold the M values of the geometry."))
            geometry.get().dropMValue()  # type: ignore[union-attr]

    def _straightened(self, geometries: list[QgsGeometry]) -> list[QgsGeometry]:
        """A type that may have curves often has none."""
        if any(geometry.constGet().hasCurvedSegments() for geometry in geometries):  # type: ignore[union-attr]
            raise cannot_hold(self._destination, tr("That format cannot hold the curves of the geometry."))
        return [QgsGeometry(geometry.constGet().segmentize()) for geometry in geometries]  # type: ignore[union-attr]

    def _common_type(self) -> Any:
        """The declared type if it covers every feature. A layer may declare none, or a wrong one."""
        types = set(map(QgsWkbTypes.flatType, self._types))
        kinds = set(map(QgsWkbTypes.geometryType, types))
        if Holds.MIXED_SHAPES not in self._format.holds:
            if len(kinds) > 1 or QgsWkbTypes.Type.GeometryCollection in types:
                raise cannot_hold(
                    self._destination, tr("That format cannot hold geometry that mixes points, lines or polygons.")
                )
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
        return _one_dimension(self._types, self._destination)

    def _in_degrees(self, wkb: bytes) -> bytes:
        shape = ogr.CreateGeometryFromWkb(wkb)
        try:
            if self._to_degrees:
                shape.Transform(self._to_degrees)
        except RuntimeError as error:
            raise self._off_the_globe() from error
        west, east, south, north = shape.GetEnvelope()
        if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
            raise self._off_the_globe()
        return bytes(shape.ExportToIsoWkb()) if self._to_degrees else wkb

    def _off_the_globe(self) -> QgsProcessingException:
        return cannot_hold(
            self._destination,
            tr("That format cannot hold geometry that is not a longitude and a latitude on the globe."),
        )


def _one_dimension(wkb_types: set[Any], destination: Destination) -> tuple[bool, bool]:
    dimensions = set(map(_dimensions, wkb_types))
    if len(dimensions) > 1:
        raise cannot_hold(destination, tr("That format cannot hold geometry of which only some has Z or M values."))
    return dimensions.pop()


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
