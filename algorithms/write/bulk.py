"""Filling a layer in bulk. By its own calls GDAL takes one value at a time, so the rows go into SQLite instead.

Most can go straight into a GeoPackage. For any other output they go into a scratch file, which GDAL copies.
If the source is a plain GeoPackage table too, its own values need not pass through Python at all.
"""

from __future__ import annotations

import math
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..formats import GEOPACKAGE
from ..read.layer_source import PlainTable
from ..sql import select
from ..tables.block import GEOMETRY, NUMERIC_BLOCK_ROWS, Block
from .layout import Layout
from .table import ExtendedRows, values_at

MOST_VALUES = 999  # in one statement, for an old SQLite
NULL = math.nan  # SQLite stores it as NULL, and Python hands it over much faster than None
SQL_TYPES = {ogr.OFTInteger: "BIGINT", ogr.OFTInteger64: "BIGINT", ogr.OFTReal: "FLOAT", ogr.OFTBinary: "BLOB"}
SCRATCH_START = """
    PRAGMA page_size = 32768;  -- large pages are written in less time
    CREATE TABLE IF NOT EXISTS geometry_columns AS SELECT  -- by which GDAL finds the geometry
        'rows' AS f_table_name, 'shape' AS f_geometry_column, 0 AS geometry_type, 2 AS coord_dimension,
        NULL AS srid, 'WKB' AS geometry_format;
"""
SECONDS_PER_ROW = 3e-6  # a guess at the time of a slow statement, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel it


# From Python to SQLite. GDAL must not have the file open meanwhile, as it may have its own copy of SQLite.


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(";".join(sql.UNPROTECTED))
        try:
            yield database
        finally:
            database.commit()  # without a journal a rollback would damage the file, and the writing may start anew


def _insert(database: sqlite3.Connection, table: str, placeholders: dict[str, str], blocks: Iterable[Block]) -> None:
    """`placeholders` has SQL with a "?" for the column of the ids, and for each column of the blocks."""
    for ids, columns in blocks:
        filled = {name: each for name, each in zip(placeholders, [ids.tolist(), *columns]) if not _is_null(each)}
        width = len(filled)
        values: list[Any] = [NULL] * (len(ids) * width)
        for position, column in enumerate(filled.values()):
            values[position::width] = [NULL if value is None else value for value in column]
        start = sql.statement("INSERT INTO {table} ({names}) VALUES ", table=sql.name(table), names=_names(filled))
        row = "(" + ",".join(map(placeholders.__getitem__, filled)) + ")"
        # Many rows in a statement are twice as fast as one.
        for part in progress.slices(len(values), max(1, MOST_VALUES // width) * width):
            database.execute(start + ",".join([row] * ((part.stop - part.start) // width)), values[part])


def _is_null(column: Sequence[Any]) -> bool:
    return column[0] is None and column.count(None) == len(column)


def _store(scratch: Path, table: str, types: Sequence[str], blocks: Iterable[Block]) -> None:
    """Add a table to the scratch file, with the columns `id`, one for each of the types, and `shape`."""
    names = ["id", *map(_column, range(len(types))), "shape"]
    columns = sql.Sql(", ".join(map(" ".join, zip(names, ["INTEGER PRIMARY KEY", *types, "BLOB"]))))
    with _connected(scratch) as database:
        database.executescript(SCRATCH_START)
        database.execute(sql.statement("CREATE TABLE {table} ({columns})", table=sql.name(table), columns=columns))
        _insert(database, table, dict.fromkeys(names, "?"), blocks)


def _column(position: int) -> str:
    return f"column{position}"


def _names(names: Iterable[str]) -> sql.Sql:
    return sql.listed(map(sql.name, names))


# From a scratch file to any format, by GDAL


def store(layout: Layout, blocks: Iterator[Block], scratch: Path) -> None:
    """Put the fitted rows in a new scratch file."""
    scratch.unlink(missing_ok=True)  # an earlier attempt
    kinds = [column.column_type for column in layout.columns]
    _store(scratch, "rows", ["TEXT" if kind.convert else SQL_TYPES[kind.ogr_type] for kind in kinds], blocks)


def fill(dataset: gdal.Dataset, layout: Layout, scratch: Path) -> None:
    """Make the layer, and give it the rows of the scratch file."""
    name = layout.create(dataset).GetName()
    keys = "-unsetFid" if layout.key is None else "-preserve_fid"
    append_rows(dataset, scratch, ["-nln", name, "-fieldmap", "identity", "-gt", "unlimited", keys])


def append_rows(dataset: gdal.Dataset, source: Path, options: list[str]) -> None:
    """From an SQLite file. `options` are those of ogr2ogr."""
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
        gdal.VectorTranslate(dataset, rows, options=["-append", *options], callback=report)
    finally:
        gdal.SetThreadLocalConfigOption("OGR2OGR_USE_ARROW_API", None)
        rows = None  # which closes it, even if a traceback keeps this frame
        if stops:
            raise stops.pop()


# Into a GeoPackage, by SQL


def is_stored_as_in_geopackage(layout: Layout) -> bool:
    """Not so with moments, which GDAL rewrites, nor with lines, polygons and empty points, whose header it fills in."""
    has_moments = any(column.column_type.ogr_type == ogr.OFTDateTime for column in layout.columns)
    has_only_points = layout.geometry is not None and layout.geometry.has_only_points
    return layout.format is GEOPACKAGE and has_only_points and not has_moments


class NewTable(NamedTuple):
    """An empty table in a GeoPackage."""

    name: str
    columns: list[str]  # the key, the fields, and the geometry
    srs_id: int
    # GDAL's trigger counts row by row, which takes longer than the insert. GDAL too sets it aside while it writes.
    before_insert: str
    after_insert: list[str]

    def geometry(self, wkb: str) -> sql.Sql:
        """SQL that puts the header before some WKB: "GP", a version, a flag for little-endian, and the CRS."""
        header = struct.pack("<2sBBi", b"GP", 0, 1, self.srs_id)
        return sql.statement("CAST(X{header} || {wkb} AS BLOB)", header=header.hex(), wkb=sql.Sql(wkb))


def new_table(dataset: gdal.Dataset, layout: Layout) -> NewTable:
    layer = layout.create(dataset)
    dataset.FlushCache()  # which makes the table
    name = layer.GetName()
    columns = [layer.GetFIDColumn(), *(each.name for each in layer.schema), layer.GetGeometryColumn()]
    trigger = f"trigger_insert_feature_count_{name}"
    ((create,),) = select(dataset, sql.statement("SELECT sql FROM sqlite_master WHERE name = {name}", name=trigger))
    drop = sql.statement("DROP TRIGGER main.{trigger}", trigger=sql.name(trigger))
    count = sql.statement(
        "UPDATE main.gpkg_ogr_contents SET feature_count = (SELECT count(*) FROM {table}) WHERE table_name = {name}",
        table=sql.name("main", name),
        name=name,
    )
    return NewTable(name, columns, _srs_id(dataset, "main", name), drop, [count, create])


def insert_into_geopackage(path: Path, table: NewTable, blocks: Iterator[Block]) -> None:
    placeholders = dict.fromkeys(table.columns, "?") | {table.columns[GEOMETRY]: table.geometry("?")}
    with _connected(path) as database:
        database.execute(table.before_insert)
        _insert(database, table.name, placeholders, blocks)
        database.executescript(";".join(table.after_insert))


def _srs_id(dataset: gdal.Dataset, schema: str, table: str) -> int:
    query = "SELECT srs_id FROM {columns} WHERE table_name = {table}"
    columns = sql.name(schema, "gpkg_geometry_columns")
    ((srs_id,),) = select(dataset, sql.statement(query, columns=columns, table=table))
    return int(srs_id)


def run_slow_sql(database: gdal.Dataset, statements: list[str], count: int) -> None:
    """On a thread of their own, so that Cancel is heard. `count` is the number of rows that they work on."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(_problem_with, database, statements)
        try:
            while wait([running], timeout=PAUSE).not_done:
                progress.advance(PAUSE / (1 + count * SECONDS_PER_ROW))
        finally:
            while not running.done():
                database.AbortSQL()
                wait([running], timeout=PAUSE)
    if problem := running.result():
        raise OSError(problem)


@gdal_exceptions()
def _problem_with(database: gdal.Dataset, statements: list[str]) -> str:
    """As text, because the traceback of an exception would keep the database open."""
    try:
        select(database, *statements)
    except RuntimeError as error:
        return str(error)
    return ""


# From a plain table to a GeoPackage


def copy_table(open_dataset: Callable[[], gdal.Dataset], layout: Layout, scratch: Path) -> int | None:
    """Make the layer from the source's own table, and return the number of rows. None if that cannot be done.

    The scratch file gets only the added columns, and the rows that change. SQL joins them to the source.
    """
    rows = layout.table.blocks
    if not isinstance(rows, ExtendedRows) or not (source := _table_to_copy(rows, layout)):
        return None
    dataset = open_dataset()
    table = new_table(dataset, layout)
    if not _can_copy(dataset, table, source):
        return None

    reader = rows.reader
    wanted = np.arange(len(reader.ids)) if rows.wanted is None else np.flatnonzero(rows.wanted)
    changed_fields = rows.change.fields if rows.change else []
    with progress.share(0.4):
        _store(scratch, "rows", [""] * len(rows.added), _added_blocks(rows, wanted))
        _store(scratch, "changed", [""] * len(changed_fields), _changed_blocks(rows))

    def stored(column: str, changed: str | None = None) -> str:
        value = sql.name("source", column)
        return f"CASE WHEN changed.id IS NULL THEN {value} ELSE {changed} END" if changed else value

    new_values = {index: f"changed.{_column(position)}" for position, index in enumerate(changed_fields)}
    values = [stored(reader.source.fields.at(index).name(), new_values.get(index)) for index in rows.kept]
    values += [f"rows.{_column(position)}" for position in range(len(rows.added))]
    key = "NULL" if layout.key is None else values.pop(layout.key)
    geometry = stored(source.geometry, table.geometry("changed.shape"))
    insert = sql.statement(
        "INSERT INTO {table} ({columns}) SELECT {values} "
        "FROM scratch.rows AS rows CROSS JOIN {source} AS source ON source.{key} = rows.id "
        "LEFT JOIN scratch.changed AS changed ON changed.id = rows.id",
        table=sql.name("main", table.name),
        columns=_names(table.columns),
        values=sql.listed(map(sql.Sql, [key, *values, geometry])),
        source=sql.name("input", source.name),
        key=sql.name(source.key),
    )
    copying_dimensions = sql.statement(
        "UPDATE main.gpkg_geometry_columns SET (z, m) = "
        "(SELECT z, m FROM input.gpkg_geometry_columns WHERE table_name = {source}) WHERE table_name = {table}",
        source=source.name,
        table=table.name,
    )
    select(dataset, _attaching(source.path, "input"), _attaching(scratch, "scratch"), table.before_insert)
    run_slow_sql(dataset, [insert, *table.after_insert], len(wanted))
    select(dataset, copying_dimensions, "DETACH input", "DETACH scratch")
    reader.check_unchanged()
    return len(wanted)


def _table_to_copy(rows: ExtendedRows, layout: Layout) -> PlainTable | None:
    """The source's table, if its values can go into the layer just as they are stored."""
    if layout.format is not GEOPACKAGE or rows.reader.locator.columns or (rows.misread and rows.misread.text_fields):
        return None
    if layout.key is None:
        has_known_key = not layout.table.has_spare_key
    else:  # whether another field can be the key is known only once its values have been seen
        has_known_key = layout.key < len(rows.kept) and rows.kept[layout.key] in rows.reader.source.id_fields
    return rows.reader.plain_table if has_known_key else None


def _can_copy(dataset: gdal.Dataset, table: NewTable, source: PlainTable) -> bool:
    """Each geometry holds its file's number for the CRS, so the two tables must have the same."""
    try:
        select(dataset, _attaching(source.path, "input"))
    except RuntimeError:  # a file in another encoding, or with a write-ahead log in a read-only folder
        return False
    try:
        return table.srs_id == _srs_id(dataset, "input", source.name)
    finally:
        select(dataset, "DETACH input")  # or GDAL could take a table of the input for one of its own


def _attaching(path: Path, schema: str) -> sql.Sql:
    return sql.statement("ATTACH {path} AS {schema}", path=str(path), schema=sql.name(schema))


def _added_blocks(rows: ExtendedRows, wanted: np.ndarray) -> Iterator[Block]:
    for part in progress.steps(progress.slices(len(wanted), NUMERIC_BLOCK_ROWS)):
        yield Block(rows.reader.ids[wanted[part]], [values_at(wanted[part], column) for column in rows.added])


def _changed_blocks(rows: ExtendedRows) -> Iterator[Block]:
    if not rows.change:
        return
    reader = rows.reader
    indices = [*rows.change.fields, GEOMETRY]
    for found, values in reader.blocks_with(np.flatnonzero(rows.change.is_changed), indices):
        columns = dict(zip(indices, values))
        rows.change.apply_to(found, columns, reader.source.fields)
        yield Block(reader.ids[found], [columns[index] for index in indices])
