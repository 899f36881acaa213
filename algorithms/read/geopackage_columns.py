"""Reading the fields of a plain GeoPackage table by the column, in a third of the time that QGIS takes.

GDAL hands over values one at a time, so it copies them to a scratch file, which Python reads. Python must not open
the GeoPackage itself: it may have another copy of SQLite, and would then undo the locks of QGIS.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Callable, NamedTuple

import numpy as np
from qgis.core import QgsField
from qgis.PyQt.QtCore import QDate, Qt

from ...core import progress
from .. import field_types, sql
from ..compat import gdal_exceptions
from ..sql import key_ranges, select
from ..tables.block import BLOCK_ROWS, Block
from .geopackage import PlainTable
from .source import Source

ROWS_PER_COPY = 10 * BLOCK_ROWS


class Reading(NamedTuple):
    """How to get the value that QGIS gives. SQLite lets a column hold values of any type."""

    expression: str
    convert: Callable[[Any], Any] | None = None  # of a value that is not NULL


@lru_cache(maxsize=40_000)  # a century of days
def _date(text: str) -> QDate:
    return QDate.fromString(text, Qt.DateFormat.ISODate)


WHOLE_NUMBER = "CAST({column} AS INTEGER)"
READINGS = {
    field_types.INTEGER: Reading(WHOLE_NUMBER),
    field_types.LONG_INTEGER: Reading(WHOLE_NUMBER),
    field_types.BOOLEAN: Reading(WHOLE_NUMBER, bool),
    field_types.REAL: Reading("CAST({column} AS REAL)"),
    # For QGIS, a text starts after a byte order mark and ends at a zero byte.
    field_types.TEXT: Reading("substr(CAST({column} AS TEXT), 1 + (unicode({column}) IS 0xFEFF))"),
    field_types.DATE: Reading("date({column})", _date),
}


def can_read(table: PlainTable, source: Source, indices: Sequence[int]) -> bool:
    """Fields of other types, such as moments with their time zones, are left to QGIS."""
    return all(_reading(source.fields.at(index)) for index in indices) and table.can_be_attached


def stored_columns(table: PlainTable, source: Source, indices: Sequence[int]) -> Iterator[Block]:
    """These fields of every row. NULL is None."""
    readings = [READINGS[source.fields.at(index).type()] for index in indices]
    values = [
        sql.statement(reading.expression, column=table.columns[index]) for reading, index in zip(readings, indices)
    ]
    countdown = progress.Countdown(source.count)
    for ids, *columns in _batches(table, values):
        yield Block(np.array(ids, np.int64), list(map(_converted, columns, readings)))
        countdown.advance(len(ids))


def _reading(field: QgsField) -> Reading | None:
    return None if field_types.is_json(field) else READINGS.get(field.type())


def _batches(table: PlainTable, values: list[sql.Sql]) -> Iterator[list[Sequence[Any]]]:
    """The keys, and then the values of each expression."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.db")
        geopackage = table.attached()
        for rows in key_ranges(geopackage, sql.name("input", table.table_name), table.key, ROWS_PER_COPY):
            copy = sql.statement(
                "CREATE TABLE scratch.batch AS SELECT {values} FROM input.{table} WHERE {rows} ORDER BY {key}",
                values=sql.listed([table.key, *values]),
                table=table.name,
                rows=rows,
                key=table.key,
            )
            with gdal_exceptions():
                select(geopackage, *sql.attaching_scratch(path), copy, "DETACH scratch")
            with closing(sqlite3.connect(path)) as database:
                database.text_factory = partial(str, encoding="utf-8", errors="replace")
                cursor = database.execute("SELECT * FROM batch")
                while batch := cursor.fetchmany(BLOCK_ROWS):
                    yield list(zip(*batch))
            path.unlink()


def _converted(values: Sequence[Any], reading: Reading) -> Sequence[Any]:
    if not reading.convert:
        return values
    return [None if value is None else reading.convert(value) for value in values]
