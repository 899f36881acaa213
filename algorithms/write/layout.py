"""How a table is laid out in a file: its columns, their names and types, its key and its geometry."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from osgeo import gdal, ogr
from qgis.core import QgsWkbTypes

from ...language import number, tr
from ..compat import field
from ..fields import free_name, joined
from ..formats import ALL_DIGITS, GEOPACKAGE, USUAL_DIGITS, Format
from ..sql import Sql
from ..tables.dialect import guarded
from .attributes import Attribute, Key, column_names
from .cells import Cells
from .destinations import Destination
from .shapes import GeometryColumn
from .table import Part, Table

WKT_FIELD = "GEOMETRY"  # in a format that has no geometry of its own


class Batch(NamedTuple):
    """Rows that are ready for a scratch file."""

    keys: Cells
    shapes: Cells
    columns: list[Cells]
    changed_layout: bool


class Layout:
    """It starts from what the fields declare, and is widened when a value does not fit."""

    def __init__(self, table: Table, file_format: Format, destination: Destination) -> None:
        self._table = table
        self.format = file_format
        self._destination = destination
        is_spatial = table.wkb_type != QgsWkbTypes.Type.NoGeometry
        has_geometry = is_spatial and file_format.has_geometry
        self.shapes = GeometryColumn(table, file_format, destination) if has_geometry else None
        self._has_wkt = is_spatial and not file_format.has_geometry and not table.has_coordinate_columns
        self.key = self._key()
        self._attributes = self._make_attributes()
        self._renamed: dict[str, str] = {}

    def create(self, dataset: gdal.Dataset) -> ogr.Layer:
        """Make the empty layer."""
        crs = self.shapes.crs if self.shapes else None
        ogr_type = self.shapes.ogr_type if self.shapes else ogr.wkbNone
        layer = dataset.CreateLayer(self._destination.table, crs, ogr_type, self._options())
        for index in self._column_fields():
            attribute = self._attributes[index]
            layer.CreateField(attribute.definition())
            made = layer.schema[-1].name
            if made != attribute.field.name():
                self._renamed[attribute.field.name()] = made
        return layer

    @property
    def scratch_types(self) -> list[Sql]:
        return [self._attributes[index].column_type.scratch_type for index in self._column_fields()]

    @property
    def is_verbatim(self) -> bool:
        """Whether it is of a GeoPackage with no moments, which GDAL rewrites, and no shapes, which it gives a box."""
        types = [self._attributes[index].column_type.ogr_type for index in self._column_fields()]
        has_only_points = bool(self.shapes and self.shapes.has_only_points)
        return self.format is GEOPACKAGE and has_only_points and bool(types) and ogr.OFTDateTime not in types

    def batches(self) -> Iterator[Batch]:
        """Read the table, and adapt to each batch before handing it on."""
        if self.key:
            self.key.restart()
        count = 0
        for geometries, cells in self._parts():
            count += len(geometries)
            self._check_room(count)
            earlier = self._state()
            nothing = Cells([False] * len(geometries), [])
            if self.key and not self.key.holds(cells[self.key.index]):
                self.key = None
            keys = cells[self.key.index] if self.key else nothing
            shapes = self.shapes.as_wkb(geometries) if self.shapes else nothing
            columns = [self._attributes[index].encoded(cells[index]) for index in self._column_fields()]
            yield Batch(keys, shapes, columns, self._state() != earlier)

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self._attributes]

    def texts(self, decimal_mark: str) -> Iterator[list[Sequence[str]]]:
        """The columns of each batch, for a CSV file."""
        for part in self._parts():
            yield [attribute.texts(cells, decimal_mark) for attribute, cells in zip(self._attributes, part.cells)]

    def warnings(self) -> list[str]:
        warnings = []
        if self._renamed:
            names = ", ".join(f"{old} → {new}" for old, new in self._renamed.items())
            message = tr("That format does not allow some field names, so they were changed: {names}.")
            warnings.append(message.format(names=names))
        formulas = sum(each.formulas + each.name.startswith("'") for each in self._attributes)
        if self.format.has_formulas and formulas:
            message = tr("Texts that got an apostrophe in front, so that a spreadsheet does not compute them: {count}.")
            warnings.append(message.format(count=number(formulas)))
        return warnings

    def _check_room(self, rows: int) -> None:
        if self.format.most_rows and rows > self.format.most_rows:
            cause = tr("A sheet holds at most {limit} rows.").format(limit=number(self.format.most_rows))
            raise self._destination.error(f"{cause} {tr('Save as a GeoPackage.')}")

    def _key(self) -> Key | None:
        for index, each in enumerate(self._table.fields.toList()):
            if self.format.key and each.name().casefold() == self.format.key.casefold() and each.isNumeric():
                return Key(index, each.name(), least=self.format.least_key)
        return None

    def _make_attributes(self) -> list[Attribute]:
        table = self._table
        fields = table.fields.toList()
        if self._has_wkt:
            fields.append(field(free_name(WKT_FIELD, table.fields), str))
        # In a source of the same format, a reserved field already has that format's meaning.
        is_same_format = table.source is not None and table.source.driver == self.format.driver
        reserved = () if is_same_format else self.format.reserved_names
        names = column_names([each.name() for each in fields], reserved, self.format)
        if self.format.has_formulas:
            names = list(map(guarded, names))
        added = table.added.values()
        return [
            Attribute(each, name, each.name() in added, self.format, self._destination)
            for each, name in zip(fields, names)
        ]

    def _column_fields(self) -> list[int]:
        """The indices of the fields that become ordinary columns."""
        spare = self._table.fields.indexOf(self.format.key) if self._table.has_spare_key else None
        key = self.key.index if self.key else spare
        return [index for index in range(len(self._attributes)) if index != key]

    def _options(self) -> list[str]:
        options = self.format.offered_options()
        if any(attribute.column_type.needs_all_digits for attribute in self._attributes):
            options[options.index(USUAL_DIGITS)] = ALL_DIGITS
        if self.format.key:
            key = self.key.name if self.key else self._free_name(self.format.key)
            geometry = self._free_name(self._destination.uri.geometryColumn() or self.format.geometry_column)
            options += [f"FID={key}", f"GEOMETRY_NAME={geometry}"]
        if self.format.is_database:
            options.append("OVERWRITE=YES")  # an earlier attempt
        if self.format.has_ids and self._table.id_field:
            options.append(f"ID_FIELD={self._table.id_field}")
        return options

    def _free_name(self, wanted: str) -> str:
        return free_name(wanted, joined(field(self._attributes[index].name, str) for index in self._column_fields()))

    def _parts(self) -> Iterator[Part]:
        for part in self._table.parts():
            if self._has_wkt:
                part.cells.append(Cells.of([None if each.isNull() else each for each in part.geometries]))
            yield part

    def _state(self) -> list[object]:
        """All that a value can change."""
        column_types = [each.column_type for each in self._attributes]
        return [self.key, self.shapes and self.shapes.ogr_type, self.is_verbatim, column_types]
