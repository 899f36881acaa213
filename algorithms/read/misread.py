"""What a file holds that QGIS misreads or leaves out, so that a copy of it need not."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.PyQt.QtCore import QDateTime

from ...core import progress
from .. import sql
from ..attributes import DATE_TIME, is_json
from ..compat import VERSION, gdal_exceptions
from ..sql import key_ranges, select
from .layer_source import LayerSource
from .source import TABLE_DRIVERS, Source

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
MISFIT_ROWS = "SELECT {key} || '', {texts} FROM {table} WHERE {rows} AND CASE {any_misfit} END NOT NULL"


class Misread:
    """The values that QGIS gets wrong: text in a column of numbers or dates, plain values among JSON, and zones."""

    @gdal_exceptions()
    def __init__(self, source: Source) -> None:
        # Each is by the index of the source's field, and then by the id of the row.
        self._misfits: dict[int, dict[int, str]] = defaultdict(dict)
        self._plain_json: dict[int, dict[int, Any]] = defaultdict(dict)
        self._offsets: dict[int, dict[int, int]] = defaultdict(dict)  # from UTC, in seconds
        self.text_fields: set[int] = set()  # whose values only a text field can hold

        fields = source.fields.toList()
        lacks_zones = not READS_ZONES and any(each.type() == DATE_TIME for each in fields)
        needs_rows = lacks_zones or any(map(is_json, fields))
        is_database = source.driver in ("GPKG", "SQLite")
        may_be_misread = is_database or (needs_rows and source.driver not in TABLE_DRIVERS)
        if not (may_be_misread and isinstance(source, LayerSource) and source.path):
            return
        self._edits = source.edits
        dataset, layer = source.as_stored()
        if source.query and not is_database:
            layer = dataset.ExecuteSQL(source.query)
        if layer is None:
            return
        names = source.fields.names()
        columns = {names.index(column.name): column for column in layer.schema if column.name in names}
        if is_database and layer.GetFIDColumn():
            self._find_misfits(dataset, layer, columns)
        if needs_rows:
            self._find_json_and_zones(layer, columns)

    def corrected(self, index: int, ids: np.ndarray, values: Sequence[Any]) -> Sequence[Any]:
        """The values of one field as the file holds them, but for those that the user has edited in QGIS."""
        misfits, plain_json, offsets = self._misfits[index], self._plain_json[index], self._offsets[index]
        if not (misfits or plain_json or offsets):
            return values

        def stored(fid: int, value: Any) -> Any:
            if index in self._edits.get(fid, ()):
                return value
            if fid in misfits:
                return misfits[fid]
            if fid in offsets and isinstance(value, QDateTime):
                value.setOffsetFromUtc(offsets[fid])
            return plain_json.get(fid) if value is None else value

        return list(map(stored, ids.tolist(), values))

    def _find_misfits(self, dataset: gdal.Dataset, layer: ogr.Layer, columns: dict[int, ogr.FieldDefn]) -> None:
        table = sql.name(layer.GetName())
        key = sql.name(layer.GetFIDColumn())
        cases = {}  # each gives the text of a value that does not fit its column
        for index, column in columns.items():
            if misfit := NOT_A_BOOLEAN if column.GetSubType() == ogr.OFSTBoolean else MISFITS.get(column.type):
                cases[index] = sql.statement(f"WHEN {misfit} THEN {{column}} || ''", column=sql.name(column.name))
        texts = [sql.Sql(f"CASE {case} END") for case in cases.values()]
        any_misfit = sql.Sql(" ".join(cases.values()))  # SQLite allows only 1,000 conditions with OR between them
        for rows in key_ranges(dataset, table, key) if cases else ():  # so that Cancel is heard
            progress.allow_cancel()
            query = sql.statement(MISFIT_ROWS, key=key, texts=texts, table=table, rows=rows, any_misfit=any_misfit)
            for fid, *found in select(dataset, query):
                for index, text in zip(cases, found):
                    if text is not None:
                        self._misfits[index][int(fid)] = text
                        self.text_fields.add(index)

    def _find_json_and_zones(self, layer: ogr.Layer, columns: dict[int, ogr.FieldDefn]) -> None:
        objects = {index: each.name for index, each in columns.items() if each.GetSubType() == ogr.OFSTJSON}
        moments = {index: each.name for index, each in columns.items() if each.type == ogr.OFTDateTime}
        for row in _rows(layer):
            for index, name in objects.items():
                text = row.GetField(name)
                if text and not text.startswith("{"):
                    self._plain_json[index][row.GetFID()] = text
            for index, name in () if READS_ZONES else moments.items():
                zone = row.GetFieldAsDateTime(name)[-1] if row.IsFieldSetAndNotNull(name) else 0
                if zone > 1:  # 0 is unknown, and 1 is local time
                    self._offsets[index][row.GetFID()] = (zone - UTC) * 15 * 60


@gdal_exceptions()
def geojson_ids(source: Source) -> tuple[dict[int, Any], dict[int, Any]]:
    """By QGIS's id, the `id` members of a GeoJSON file's features, and their properties of that name."""
    members: dict[int, Any] = {}
    properties: dict[int, Any] = {}
    if source.driver == "GeoJSON" and source.path and _mentions_id(source.path):
        dataset = gdal.OpenEx(str(source.path), gdal.OF_VECTOR, open_options=["NATIVE_DATA=YES"])
        for row in _rows(dataset.GetLayer(0)):
            feature = json.loads(row.GetNativeData() or "{}", strict=False)
            if feature.get("id") is not None:
                members[row.GetFID()] = feature["id"]
            if "id" in (feature.get("properties") or {}):
                properties[row.GetFID()] = feature["properties"]["id"]
    return members, properties


def _mentions_id(path: Path) -> bool:
    """This spares most files a further pass through GDAL."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as text:
        return text.find(b'"id"') >= 0


def _rows(layer: ogr.Layer) -> Iterator[ogr.Feature]:
    for count, row in enumerate(layer):
        if count % 10_000 == 0:
            progress.allow_cancel()
        yield row
