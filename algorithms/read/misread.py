"""What a file holds that QGIS misreads or leaves out, so that a copy of it need not."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from osgeo import gdal, ogr
from qgis.core import QgsFeature
from qgis.PyQt.QtCore import QDate, QDateTime

from ...core import progress
from .. import sql
from ..compat import VERSION, gdal_exceptions, is_null
from ..field_types import is_json
from ..sql import key_ranges, select
from .source import Source

READS_ZONES = VERSION >= 33400
UTC = 100  # GDAL counts a time zone in quarters of an hour from this number

# SQLite lets any column hold any value. For each type of column, the condition that a value is not of that type.
NOT_AN_INTEGER = "typeof({column}) NOT IN ('integer', 'null')"
MISFITS = {
    ogr.OFTInteger: NOT_AN_INTEGER + " OR {column} NOT BETWEEN -2147483648 AND 2147483647",
    ogr.OFTInteger64: NOT_AN_INTEGER,
    ogr.OFTReal: "typeof({column}) = 'text'",
    ogr.OFTDate: "date({column}) IS NOT {column}",
    ogr.OFTDateTime: "{column} NOT NULL AND (julianday({column}) IS NULL OR {column} NOT LIKE '____-__-__%')",
}
NOT_A_BOOLEAN = "{column} NOT IN (0, 1)"


class Misread:
    """The values that QGIS gets wrong: text in a column of numbers or dates, and in old versions zones and JSON."""

    @gdal_exceptions()
    def __init__(self, source: Source) -> None:
        self._columns: dict[int, ogr.FieldDefn] = {}  # by the index of the source's field
        self._misfits: dict[int, dict[int, str]] = {}  # by that index, and then by the id of the feature
        fields = source.fields.toList()
        has_json = any(map(is_json, fields))
        lacks_zones = not READS_ZONES and any(each.isDateOrTime() for each in fields)
        is_database = source.driver in ("GPKG", "SQLite")
        # Tables of text and workbooks hold nothing of the kind.
        if not source.path or source.driver in ("CSV", "XLSX", "ODS") or not (is_database or has_json or lacks_zones):
            return
        self._dataset, self._layer = source.as_stored()
        if self._layer is None:
            return
        for column in self._layer.schema:
            if column.name in source.fields.names():
                self._columns[source.fields.indexOf(column.name)] = column
        if is_database and self._layer.GetFIDColumn():
            self._find_misfits()

    @property
    def text_fields(self) -> list[int]:
        """The fields whose values only a text field can hold."""
        return list(self._misfits)

    def correct(self, batch: list[QgsFeature]) -> None:
        """Give the features the values that the file holds."""
        for index, offsets in self._offsets.items():
            for feature in batch:
                moment = feature[index]
                if feature.id() in offsets and isinstance(moment, QDateTime):
                    moment.setOffsetFromUtc(offsets[feature.id()])
                    feature[index] = moment
        for index, texts in self._misfits.items():
            for feature in batch:
                if feature.id() in texts and not self._is_edited(feature, index):
                    feature[index] = texts[feature.id()]
        json_fields = [index for index, each in self._columns.items() if each.GetSubType() == ogr.OFSTJSON]
        for index in json_fields:
            for feature in batch:
                # QGIS reads the plain values among objects as None. QGIS 4 gives that for a true NULL too.
                if feature[index] is None:
                    feature[index] = self._read_by_gdal(feature, index)

    def _find_misfits(self) -> None:
        columns = self._columns
        table = sql.name(self._layer.GetName())
        key = sql.name(self._layer.GetFIDColumn())
        conditions = {index: condition for index, each in columns.items() if (condition := _misfit_condition(each))}
        # One pass answers for nearly every table.
        any_misfit = sql.Sql(" OR ".join(f"({condition})" for condition in conditions.values()) or "0")
        if not _has_any(self._dataset, table, key, any_misfit):
            return
        for index, condition in conditions.items():
            rows = sql.statement(
                "SELECT {key} || '', {column} || '' FROM {table} WHERE {misfit}",
                key=key,
                column=sql.name(columns[index].name),
                table=table,
                misfit=condition,
            )
            if texts := {int(fid): text for fid, text in select(self._dataset, rows)}:
                self._misfits[index] = texts
            progress.allow_cancel()

    @cached_property
    def _offsets(self) -> dict[int, dict[int, int]]:
        """The time zones that QGIS leaves out, in seconds, by field and feature."""
        names = {index: each.name for index, each in self._columns.items() if each.type == ogr.OFTDateTime}
        offsets: dict[int, dict[int, int]] = {}
        if READS_ZONES or not names:
            return offsets
        for row in _rows(self._layer):
            for index, name in names.items():
                zone = row.GetFieldAsDateTime(name)[-1] if row.IsFieldSetAndNotNull(name) else 0
                if zone > 1:  # 0 is unknown, and 1 is local time
                    offsets.setdefault(index, {})[row.GetFID()] = (zone - UTC) * 15 * 60
        return offsets

    def _is_edited(self, feature: QgsFeature, index: int) -> bool:
        """Whether the user has changed the value in QGIS, and not saved it."""
        shown = feature[index]
        read = self._read_by_gdal(feature, index)
        if is_null(shown):
            return read is not None
        if isinstance(shown, (QDate, QDateTime)):
            return not str(read).startswith(shown.toString("yyyy/MM/dd"))
        return bool(shown != read)

    def _read_by_gdal(self, feature: QgsFeature, index: int) -> Any:
        row = self._layer.GetFeature(feature.id()) if feature.id() >= 0 else None
        return row.GetField(self._columns[index].name) if row else None


@dataclass(frozen=True)
class GeojsonIds:
    """The `id` members of a GeoJSON file's features. GDAL makes a field of them only if some are text."""

    by_fid: dict[int, Any]  # by QGIS's id for the feature
    is_field: bool  # the source's field "id" is made of them
    is_property: bool  # each feature repeats its own as the property "id"

    @classmethod
    @gdal_exceptions()
    def of(cls, source: Source) -> GeojsonIds | None:
        if source.driver != "GeoJSON" or not source.path:
            return None
        with source.path.open("rb") as file:
            if b'"id"' not in file.read(2**20):  # which spares most files a further pass
                return None
        dataset = gdal.OpenEx(str(source.path), gdal.OF_VECTOR, open_options=["NATIVE_DATA=YES"])
        members = {}
        properties = {}
        for row in _rows(dataset.GetLayer(0)):
            feature = json.loads(row.GetNativeData() or "{}", strict=False)
            if feature.get("id") is not None:
                members[row.GetFID()] = feature["id"]
            if "id" in (feature.get("properties") or {}):
                properties[row.GetFID()] = feature["properties"]["id"]
        is_field = "id" in source.fields.names() and not properties
        return cls(members, is_field, members == properties) if members else None


def _has_any(dataset: gdal.Dataset, table: sql.Sql, key: sql.Sql, condition: sql.Sql) -> bool:
    """Whether any row meets the condition. It is asked range by range, so that Cancel is heard."""
    for rows in key_ranges(dataset, table, key):
        query = "SELECT 1 FROM {table} WHERE {rows} AND ({condition}) LIMIT 1"
        if select(dataset, sql.statement(query, table=table, rows=rows, condition=condition)):
            return True
        progress.allow_cancel()
    return False


def _misfit_condition(column: ogr.FieldDefn) -> sql.Sql | None:
    template = NOT_A_BOOLEAN if column.GetSubType() == ogr.OFSTBoolean else MISFITS.get(column.type)
    return sql.statement(template, column=sql.name(column.name)) if template else None


def _rows(layer: ogr.Layer) -> Iterator[ogr.Feature]:
    layer.ResetReading()
    for count, row in enumerate(layer):
        if count % 10_000 == 0:
            progress.allow_cancel()
        yield row
