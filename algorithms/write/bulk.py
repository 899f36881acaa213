"""Filling a layer in bulk. By its own calls GDAL takes one value at a time, so the rows go into SQLite instead.

Most can go straight into a GeoPackage: see `geopackage`. The others go into a scratch file, which GDAL copies.
"""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from osgeo import gdal

from ...core import progress
from .. import sql
from ..tables.block import Block

MOST_VALUES = 999  # in one statement, for an old SQLite
NULL = math.nan  # SQLite stores it as NULL, and Python hands it over much faster than None
NEW_SCRATCH_TABLE = """
    PRAGMA page_size = 32768;  -- large pages are written in less time
    CREATE TABLE IF NOT EXISTS geometry_columns AS SELECT  -- by which GDAL finds the geometry
        'rows' AS f_table_name, 'shape' AS f_geometry_column, 0 AS geometry_type, 2 AS coord_dimension,
        NULL AS srid, 'WKB' AS geometry_format;
    CREATE TABLE {table} ({columns})
"""


class Target(NamedTuple):
    """A table in SQLite that is to be filled."""

    name: str
    placeholders: dict[str, str]  # SQL with a "?", by column: for the ids, and then for each column of the blocks
    before: list[str]  # the statements to run before the rows go in
    after: list[str]

    def insert(self, path: Path, blocks: Iterable[Block]) -> None:
        """GDAL must not have the file open meanwhile, as it may have its own copy of SQLite."""
        with closing(sqlite3.connect(path)) as database:
            database.executescript(";".join([*sql.UNPROTECTED, *self.before]))
            try:
                for block in blocks:
                    self._insert_block(database, block)
            finally:
                database.commit()  # without a journal a rollback would damage the file, and the writing may start anew
            database.executescript(";".join(self.after))

    def _insert_block(self, database: sqlite3.Connection, block: Block) -> None:
        named = zip(self.placeholders, [block.ids.tolist(), *block.columns])
        filled = {name: column for name, column in named if column[0] is not None or column.count(None) < len(column)}
        width = len(filled)
        values: list[Any] = [NULL] * (len(block.ids) * width)
        for position, column in enumerate(filled.values()):
            values[position::width] = [NULL if value is None else value for value in column]
        names = map(sql.name, filled)
        start = sql.statement("INSERT INTO {table} ({names}) VALUES ", table=sql.name(self.name), names=names)
        row = "(" + ",".join(self.placeholders[name] for name in filled) + ")"
        # Many rows in a statement are twice as fast as one.
        for part in progress.slices(len(values), max(1, MOST_VALUES // width) * width):
            database.execute(start + ",".join([row] * ((part.stop - part.start) // width)), values[part])


def store(scratch: Path, table: str, types: Sequence[str], blocks: Iterable[Block]) -> None:
    """Add a table to the scratch file. Its columns are `id`, then `column0` and so on with these types, and `shape`."""
    names = ["id", *(f"column{position}" for position in range(len(types))), "shape"]
    columns = [sql.Sql(f"{name} {kind}") for name, kind in zip(names, ["INTEGER PRIMARY KEY", *types, "BLOB"])]
    create = sql.statement(NEW_SCRATCH_TABLE, table=sql.name(table), columns=columns)
    Target(table, dict.fromkeys(names, "?"), [create], []).insert(scratch, blocks)


def append_rows(dataset: gdal.Dataset, source: Path, options: list[str], keeps_keys: bool) -> None:
    """From an SQLite file. `options` are those of ogr2ogr."""
    keys = "-preserve_fid" if keeps_keys else "-unsetFid"
    stops: list[Exception] = []  # an exception cannot pass through GDAL
    countdown = progress.Countdown(100)

    def report(fraction: float, *_: object) -> bool:
        try:
            countdown.advance(max(1, countdown.left - round(100 * (1 - fraction))))
        except Exception as stop:
            stops.append(stop)
        return not stops

    gdal.SetThreadLocalConfigOption("OGR2OGR_USE_ARROW_API", "NO")  # Arrow can shift time zones
    try:
        rows = gdal.OpenEx(str(source), gdal.OF_VECTOR, ["SQLite", "GPKG"])
        gdal.VectorTranslate(dataset, rows, options=["-append", keys, *options], callback=report)
    finally:
        gdal.SetThreadLocalConfigOption("OGR2OGR_USE_ARROW_API", None)
        rows = None  # which closes it, even if a traceback keeps this frame
        if stops:
            raise stops.pop()
