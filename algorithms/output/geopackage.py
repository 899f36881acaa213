"""Filling a GeoPackage table from a plain one by SQL, so that no feature passes through Python."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsSqliteUtils

from ...core import progress
from ...core.columns import Column
from ..compat import gdal_exceptions
from ..read.geopackage import RANGE, PlainTable
from ..storage import select
from .table import Copy

# Rows in one INSERT, which is twice as fast as one at a time. SQLite may take no more than 999 values.
ROWS_AT_ONCE = 50
_name, _text = QgsSqliteUtils.quotedIdentifier, QgsSqliteUtils.quotedString


def copying_points(database: gdal.Dataset, table: str, source: PlainTable) -> list[str]:
    """The statements that give the empty table the same keys and geometries as `fill` will."""
    targets = f"{_name(table)} ({_name(database.GetLayerByName(table).GetGeometryColumn())}, {source.key})"
    rows = f"SELECT {source.geometry}, {source.key} FROM input.{source.name} ORDER BY {source.key}"  # nosec B608
    before, after = _around_bulk(database, table, source)
    return [*before, f"INSERT INTO main.{targets} {rows}", *after]


@gdal_exceptions()
def fill(path: Path, table: str, names: list[str], copy: Copy) -> int:
    """Replace the rows of the table, whose fields have these names. Returns the number that it should have."""
    source, added = copy.source, [column for column in copy.columns if column.known.any()]
    rows = np.arange(len(copy.reader.ids)) if copy.wanted is None else np.flatnonzero(copy.wanted)
    database, scratch = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE), path.with_name("columns.db")
    targets = ", ".join(map(_name, [database.GetLayerByName(table).GetGeometryColumn(), *names]))
    values = [f"source.{column}" for column in (source.geometry, *source.columns)]
    values += [f"added.c{added.index(column)}" if column in added else "NULL" for column in copy.columns]
    tables = f"scratch.added CROSS JOIN input.{source.name} AS source ON source.{source.key} = added.id"
    insert = f"INSERT INTO main.{_name(table)} ({targets}) SELECT {', '.join(values)} FROM {tables}"  # nosec B608
    before, after = _around_bulk(database, table, source)
    for sql in before:
        select(database, sql)
    _empty(database, table, len(rows))
    for block in progress.steps(progress.slices(len(rows), RANGE)):
        _store(scratch, copy.reader.ids[rows[block]], added, rows[block])
        for sql in (f"ATTACH {_text(str(scratch))} AS scratch", insert, "DETACH scratch"):
            select(database, sql)
        scratch.unlink()
    for sql in after:
        select(database, sql)
    copy.reader.check_unchanged()
    return len(rows)


def _around_bulk(database: gdal.Dataset, table: str, source: PlainTable) -> tuple[list[str], list[str]]:
    """Statements that attach the source and drop the triggers, which work row by row; and those that undo that."""
    text, count = _text(table), f"(SELECT count(*) FROM {_name(table)})"  # nosec B608
    triggers = select(database, f"SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = {text}")  # nosec B608
    before = [
        "PRAGMA main.journal_mode = OFF",
        "PRAGMA main.synchronous = OFF",
        *(f"DROP TRIGGER {_name(trigger)}" for trigger, _ in triggers),
        f"ATTACH {_text(str(source.path))} AS input",
    ]
    recount = f"UPDATE gpkg_ogr_contents SET feature_count = {count} WHERE table_name = {text}"  # nosec B608
    return before, ["DETACH input", *(sql for _, sql in triggers), recount]


def _empty(database: gdal.Dataset, table: str, count: int) -> None:
    """In blocks, for Cancel. Besides, GDAL would empty the index too if it were asked to delete all."""
    name, key = f"main.{_name(table)}", _name(database.GetLayerByName(table).GetFIDColumn())
    first_block = f"SELECT quote(max({key})) FROM (SELECT {key} FROM {name} ORDER BY 1 LIMIT {RANGE})"  # nosec B608
    while (last := select(database, first_block)[0][0]) != "NULL":
        select(database, f"DELETE FROM {name} WHERE {key} <= {last}")  # nosec B608
        progress.advance(0.15 * RANGE / max(count, RANGE))
    select(database, f"DELETE FROM main.sqlite_sequence WHERE name = {_text(table)}")  # nosec B608


def _store(path: Path, ids: np.ndarray, columns: list[Column], rows: np.ndarray) -> None:
    """GDAL takes no values with a statement. Python's SQLite, which may be another copy, gets a file to itself."""
    cells = np.empty((len(rows), 1 + len(columns)), object)
    cells[:, 0] = ids
    for index, column in enumerate(columns, start=1):
        known = np.flatnonzero(column.known[rows])
        cells[known, index] = column.values[rows[known]]
    whole = len(rows) // ROWS_AT_ONCE * ROWS_AT_ONCE
    row = f"({', '.join('?' * cells.shape[1])})"
    with closing(sqlite3.connect(path)) as scratch, scratch:
        names = ", ".join(["id", *(f"c{index}" for index in range(len(columns)))])
        scratch.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; CREATE TABLE added ({names})")
        for part, count in ((cells[:whole], ROWS_AT_ONCE), (cells[whole:], 1)):
            statement = f"INSERT INTO added VALUES {', '.join([row] * count)}"  # nosec B608
            scratch.executemany(statement, part.reshape(-1, count * cells.shape[1]).tolist())
