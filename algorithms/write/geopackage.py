"""Filling a GeoPackage table from a plain one by SQL, so that no feature passes through Python."""

from __future__ import annotations

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsSqliteUtils

from ...core import progress
from ...core.columns import Column
from ..compat import gdal_exceptions
from ..read.geopackage import RANGE
from ..storage import select
from .tables import Copy

# Rows in one INSERT, which is twice as fast as one at a time. SQLite may take no more than 999 values.
ROWS_AT_ONCE = 50


@gdal_exceptions()
def fill(path: Path, table: str, names: list[str], copy: Copy) -> int:
    """Fill the empty table, whose fields have these names. Returns the number of rows that it should have."""
    source, added = copy.source, [column for column in copy.columns if column.known.any()]
    rows = np.arange(len(copy.reader.ids)) if copy.wanted is None else np.flatnonzero(copy.wanted)
    database = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
    name, text = QgsSqliteUtils.quotedIdentifier(table), QgsSqliteUtils.quotedString
    targets = ", ".join(
        map(QgsSqliteUtils.quotedIdentifier, [database.GetLayerByName(table).GetGeometryColumn(), *names])
    )
    values = [f"source.{column}" for column in (source.geometry, *source.columns)]
    values += [f"added.c{added.index(column)}" if column in added else "NULL" for column in copy.columns]
    # Counting the rows one by one would take a third of the time.
    trigger = f"trigger_insert_feature_count_{table}"
    counting = select(database, f"SELECT sql FROM sqlite_master WHERE name = {text(trigger)}")  # nosec B608
    select(database, f"DROP TRIGGER IF EXISTS {QgsSqliteUtils.quotedIdentifier(trigger)}")
    for sql in ("PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", f"ATTACH {text(str(source.path))} AS input"):
        select(database, sql)
    tables = f"scratch.added CROSS JOIN input.{source.name} AS source ON source.{source.key} = added.id"
    insert = f"INSERT INTO main.{name} ({targets}) SELECT {', '.join(values)} FROM {tables}"  # nosec B608

    @gdal_exceptions()
    def transfer(scratch: Path) -> None:
        for sql in (f"ATTACH {text(str(scratch))} AS scratch", insert, "DETACH scratch"):
            select(database, sql)
        scratch.unlink()

    with ThreadPoolExecutor(1) as pool:  # one block is transferred while the next is stored
        running = pool.submit(lambda: None)
        for block in progress.steps(progress.slices(len(rows), RANGE)):
            scratch = path.with_name(f"columns{block.start}.db")
            _store(scratch, copy.reader.ids[rows[block]], added, rows[block])
            running.result()
            running = pool.submit(transfer, scratch)
        running.result()
    select(database, "DETACH input")
    count = f"(SELECT count(*) FROM {name})"  # nosec B608
    for (sql,) in (
        *counting,
        [f"UPDATE gpkg_ogr_contents SET feature_count = {count} WHERE table_name = {text(table)}"],
    ):  # nosec B608
        select(database, sql)
    copy.reader.check_unchanged()
    return len(rows)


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
