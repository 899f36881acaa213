"""A table's values as they are in its source, and as text where a destination cannot hold them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Callable

import numpy as np
from qgis.core import QgsFeature, QgsField, QgsGeometry, QgsWkbTypes
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from ...core.columns import Column
from ...language import tr
from ..compat import field
from ..field_types import BYTES, DATE_TIME, INTEGER, LONG_INTEGER, OBJECT
from ..fields import joined
from ..formats import format_of
from ..read.misread import GeojsonIds, Misread
from .cells import is_missing
from .destinations import Destination
from .table import Table

JULIAN_DAY_OF_1970 = 2_440_588
NUMBER = re.compile(r"\d+\.\d+")


def storable(table: Table, destination: Destination) -> Table:
    """The table, ready for this destination. What a file's format cannot hold is dealt with as it is written."""
    to_geojson = bool(destination.path and format_of(destination.path).has_ids)
    table = as_stored(table, to_geojson)
    if destination.path:
        return table
    table = _with_text_in(table, [index for index, each in enumerate(table.fields.toList()) if _is_object(each)])
    return _for_postgis(table, destination) if destination.store else _without_lengths(table)


def as_stored(table: Table, to_geojson: bool = False) -> Table:
    """With what its source's file holds, where QGIS misreads that or leaves it out."""
    return _with_geojson_ids(_with_misread_values(table), to_geojson)


def with_long_integers(table: Table) -> Table:
    fields = table.fields.toList()
    return replace(table, fields=joined(_long(each.name()) if each.type() == INTEGER else each for each in fields))


def lossless_text(value: Any) -> str:
    """Text from which the value can be had back: its digits, ISO 8601, JSON, hexadecimal or WKT."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, QDate):
        return _iso_dates([value])[0]
    if isinstance(value, (QDateTime, QTime)):
        return str(value.toString(Qt.DateFormat.ISODateWithMs).replace(".000", ""))
    if isinstance(value, QByteArray):
        return value.data().hex()
    if isinstance(value, QgsGeometry):
        return _wkt(value)
    if isinstance(value, (dict, list, bool)):
        return json.dumps(value, ensure_ascii=False, default=_json_value)
    return str(value)


def lossless_texts(values: Sequence[Any]) -> Sequence[str]:
    """The same for each value, and much faster for a column of texts, numbers or dates."""
    types = set(map(type, values))
    if types == {str}:
        return values
    if types == {int}:
        return list(map(str, values))
    if types == {float}:
        return list(map(str.removesuffix, map(repr, values), repeat(".0")))
    if types == {QDate}:
        return _iso_dates(values)
    if types == {QDateTime}:
        texts = map(QDateTime.toString, values, repeat(Qt.DateFormat.ISODateWithMs))
        return [text.replace(".000", "") for text in texts]
    return list(map(lossless_text, values))


def has_zone(moment: QDateTime) -> bool:
    return bool(moment.timeSpec() != Qt.TimeSpec.LocalTime)


def _iso_dates(dates: Sequence[QDate]) -> list[str]:
    """Qt would take three times as long, and give no text for a year beyond 9999."""
    days = np.array(list(map(QDate.toJulianDay, dates))) - JULIAN_DAY_OF_1970
    return list(days.astype("datetime64[D]").astype(str).tolist())


@dataclass(frozen=True)
class _Converted:
    """Batches in which the values of some fields are converted."""

    batches: Iterable[list[QgsFeature]]
    indices: list[int]
    convert: Callable[[Any], str]

    def __iter__(self) -> Iterator[list[QgsFeature]]:
        for batch in self.batches:
            for feature in batch if self.indices else ():
                for index in self.indices:
                    value = feature[index]
                    feature[index] = None if is_missing(value) else self.convert(value)
            yield batch


@dataclass(frozen=True)
class _OfOneDimension:
    """The batches of a table, refused at a geometry whose Z or M QGIS would fill in or drop for PostGIS."""

    table: Table
    destination: Destination

    def __iter__(self) -> Iterator[list[QgsFeature]]:
        for batch in self.table.batches:
            geometries = map(QgsFeature.geometry, batch)
            types = {self.table.wkb_type, *(each.wkbType() for each in geometries if not each.isEmpty())}
            if len({(QgsWkbTypes.hasZ(each), QgsWkbTypes.hasM(each)) for each in types}) > 1:
                cause = tr("That format cannot hold geometry of which only some has Z or M values.")
                raise self.destination.error(f"{cause} {tr('Save as a GeoPackage.')}")
            yield batch


def _with_misread_values(table: Table) -> Table:
    extension = table.extension
    if not extension:
        return table
    misread = Misread(extension.reader.source)
    table = replace(table, batches=replace(extension, misread=misread))
    return _retyped_as_text(
        table, [place for place, index in enumerate(extension.kept) if index in misread.text_fields]
    )


def _with_geojson_ids(table: Table, to_geojson: bool) -> Table:
    """With a field for the ids of GeoJSON features, unless it has one."""
    extension = table.extension
    ids = GeojsonIds.of(extension.reader.source) if extension else None
    if not extension or not ids or (ids.is_property and not to_geojson):
        return table
    values = [ids.by_fid.get(fid) for fid in extension.reader.ids.tolist()]
    known = np.array([each is not None for each in values])
    name = "id"
    if not ids.is_field:
        are_numbers = all(type(each) is int for each in ids.by_fid.values())
        id_field = _long(name) if are_numbers else field(name, str)
        fields = joined([*table.fields.toList(), id_field])
        name = fields.names()[-1]
        columns = [*extension.columns, Column(name, int, np.array(values, object), known)]
        table = replace(table, fields=fields, batches=replace(extension, columns=columns))
    # GDAL would give the id 0 to a feature that has none, so then they stay a field.
    return replace(table, id_field=name) if known.all() else table


def _long(name: str) -> QgsField:
    """A field for integers of 64 bits."""
    made = field(name, int)
    made.setType(type(made.type())(LONG_INTEGER))
    return made


def _is_object(column: QgsField) -> bool:
    """Whether it is of a type that QGIS can write nowhere, or not with mixed values."""
    return column.type() == OBJECT or column.typeName().lower() in ("json", "jsonb", "hstore", "geometry", "geography")


def _for_postgis(table: Table, destination: Destination) -> Table:
    """QGIS makes no column that holds a time zone there, and would end bytes at the first zero."""
    types = [each.type() for each in table.fields.toList()]
    zoned = [index for index, kind in enumerate(types) if kind == DATE_TIME and _has_zones(table, index)]
    binary = [index for index, kind in enumerate(types) if kind == BYTES]
    table = replace(table, batches=_OfOneDimension(table, destination))
    table = _with_text_in(table, zoned)
    return replace(table, batches=_Converted(table.batches, binary, lambda value: f"\\x{lossless_text(value)}"))


def _has_zones(table: Table, index: int) -> bool:
    values = (feature[index] for batch in table.batches for feature in batch)
    return any(isinstance(value, QDateTime) and has_zone(value) for value in values)


def _without_lengths(table: Table) -> Table:
    """A temporary layer would refuse a text that is longer than its field declares, and round a number."""
    fields = table.fields.toList()
    for each in fields:
        each.setLength(0)
        each.setPrecision(0)
    return replace(table, fields=joined(fields))


def _with_text_in(table: Table, indices: list[int]) -> Table:
    if not indices:
        return table
    return replace(_retyped_as_text(table, indices), batches=_Converted(table.batches, indices, lossless_text))


def _retyped_as_text(table: Table, indices: list[int]) -> Table:
    fields = table.fields.toList()
    for index in indices:
        fields[index] = field(fields[index].name(), str)
    return replace(table, fields=joined(fields))


def _json_value(value: Any) -> str | None:
    return None if is_missing(value) else lossless_text(value)


def _wkt(geometry: QgsGeometry) -> str:
    """With just the digits that are needed. QGIS would write 0.1 as 0.10000000000000001."""
    return NUMBER.sub(lambda number: repr(float(number[0])), geometry.asWkt(30))
