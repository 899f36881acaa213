"""Filling a layer in bulk. By its own calls GDAL takes one value at a time, so it gets them in an SQLite scratch file.

From there GDAL copies them into a file of any format. Into a GeoPackage SQL can copy them, in a quarter of the time.
If the source is a plain GeoPackage table too, its own values need not pass through Python at all.
"""

from __future__ import annotations

import math
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any, Callable

import numpy as np
from osgeo import gdal, ogr

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..formats import GEOPACKAGE
from ..read.layer_source import PlainTable
from ..sql import select
from ..tables.block import BLOCK_ROWS, GEOMETRY, Block
from .layout import Layout
from .table import ExtendedRows, values_at
from .values import ColumnType

MOST_VALUES = 999  # in one statement, for an old SQLite
NULL = math.nan  # SQLite stores it as NULL, and Python hands it over much faster than None
SQL_TYPES = {ogr.OFTInteger: "BIGINT", ogr.OFTInteger64: "BIGINT", ogr.OFTReal: "FLOAT", ogr.OFTBinary: "BLOB"}
SCRATCH_START = """
    PRAGMA page_size = 32768;  -- large pages are written in less time
    CREATE TABLE geometry_columns (  -- by which GDAL finds the geometry
        f_table_name, f_geometry_column, geometry_type, coord_dimension, srid, geometry_format
    );
    INSERT INTO geometry_columns VALUES ('rows', 'shape', 0, 2, NULL, 'WKB');
"""
SECONDS_PER_ROW = 3e-6  # a guess at the time of a slow statement, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel it


def store(layout: Layout, scratch: Path) -> int:
    """Put the fitted rows in a new scratch file. Returns their number."""

    def write(blocks: Iterator[Block]) -> None:
        scratch.unlink(missing_ok=True)  # an earlier attempt
        _store(scratch, "rows", [_sql_type(column.column_type) for column in layout.columns], blocks)

    layout.write(write)
    return layout.count


def fill(dataset: gdal.Dataset, layout: Layout, scratch: Path) -> None:
    """Make the layer, and give it the rows of the scratch file."""
    name = layout.create(dataset).GetName()
    if _is_stored_as_in_geopackage(layout):
        dataset.FlushCache()
        values = ["id", *map(_column, range(len(layout.columns))), _stored_geometry(dataset, name, "rows")]
        run_slow_sql(dataset, _inserting(dataset, name, scratch, values, "scratch.rows AS rows"), layout.count)
    else:
        keys = "-unsetFid" if layout.key is None else "-preserve_fid"
        append_rows(dataset, scratch, ["-nln", name, "-fieldmap", "identity", "-gt", "unlimited", keys])
    if layout.format is GEOPACKAGE and layout.geometry:
        layout.geometry.declare_dimensions(dataset, name)


# The scratch file


def _sql_type(column_type: ColumnType) -> str:
    return "TEXT" if column_type.convert else SQL_TYPES[column_type.ogr_type]


def _store(scratch: Path, table: str, types: Sequence[str], blocks: Iterable[Block]) -> None:
    """Add a table with the columns `id`, one for each of the types, and `shape`.

    The file is closed before GDAL opens it, because Python and GDAL may each have their own copy of SQLite.
    """
    names = [*map(_column, range(len(types))), "shape"]
    columns = sql.Sql(", ".join(f"{name} {kind}" for name, kind in zip(names, [*types, "BLOB"])))
    start = "" if scratch.exists() else SCRATCH_START
    with closing(sqlite3.connect(scratch)) as database:
        database.executescript(";".join([*sql.unprotected("main"), start]))
        create = "CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns})"
        database.execute(sql.statement(create, table=sql.name(table), columns=columns))
        for ids, values in blocks:
            _append(database, table, {"id": ids.tolist(), **dict(zip(names, values))})
        database.commit()


def _append(database: sqlite3.Connection, table: str, columns: dict[str, Sequence[Any]]) -> None:
    """Many rows in a statement are twice as fast as one."""
    size = len(columns["id"])
    nulls = {name: column.count(None) for name, column in columns.items()}
    names = [name for name in columns if nulls[name] < size]
    width = len(names)
    values: list[Any] = [NULL] * (size * width)
    for position, name in enumerate(names):
        column = columns[name]
        values[position::width] = [NULL if value is None else value for value in column] if nulls[name] else column
    row = "(" + ",".join("?" * width) + ")"
    start = sql.statement("INSERT INTO {table} ({names}) VALUES ", table=sql.name(table), names=_names(names))
    for part in progress.slices(len(values), max(1, MOST_VALUES // width) * width):
        database.execute(start + ",".join([row] * ((part.stop - part.start) // width)), values[part])


def _column(position: int) -> str:
    return f"column{position}"


def _names(names: Iterable[str]) -> sql.Sql:
    return sql.listed(map(sql.name, names))


# From there to a file of any format, by GDAL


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


# From there to a GeoPackage, by SQL


def _is_stored_as_in_geopackage(layout: Layout) -> bool:
    """Not so with moments, which GDAL rewrites, nor with lines, polygons and empty points, whose header it fills in."""
    has_moments = any(column.column_type.ogr_type == ogr.OFTDateTime for column in layout.columns)
    has_only_points = layout.geometry is not None and layout.geometry.has_only_points
    return layout.format is GEOPACKAGE and has_only_points and not has_moments


def _inserting(dataset: gdal.Dataset, name: str, scratch: Path, values: list[str], tables: str) -> list[str]:
    """`values` and `tables` are SQL. The values are those of the key, of each field, and of the geometry."""
    layer = dataset.GetLayerByName(name)
    insert = sql.statement(
        "INSERT INTO {table} ({columns}) SELECT {values} FROM {tables}",
        table=sql.name("main", name),
        columns=_names([layer.GetFIDColumn(), *(each.name for each in layer.schema), layer.GetGeometryColumn()]),
        values=sql.listed(map(sql.Sql, values)),
        tables=sql.Sql(tables),
    )
    return [*sql.attaching_scratch(scratch), *_counting_once(dataset, name, insert), "DETACH scratch"]


def _counting_once(dataset: gdal.Dataset, name: str, insert: str) -> list[str]:
    """GDAL's trigger counts row by row, which takes longer than the insert. GDAL too sets it aside while it writes."""
    trigger = f"trigger_insert_feature_count_{name}"
    ((create,),) = select(dataset, sql.statement("SELECT sql FROM sqlite_master WHERE name = {name}", name=trigger))
    drop = sql.statement("DROP TRIGGER main.{trigger}", trigger=sql.name(trigger))
    count = "UPDATE main.gpkg_ogr_contents SET feature_count = changes() WHERE table_name = {table}"
    return [drop, insert, sql.statement(count, table=name), create]


def _stored_geometry(dataset: gdal.Dataset, name: str, table: str) -> sql.Sql:
    """The scratch table's WKB after a GeoPackage's header: "GP", a version, a flag for little-endian, and the CRS."""
    header = struct.pack("<2sBBi", b"GP", 0, 1, _srs_id(dataset, "main", name))
    return sql.statement("CAST(X{header} || {shape} AS BLOB)", header=header.hex(), shape=sql.name(table, "shape"))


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
    name = layout.create(dataset).GetName()
    dataset.FlushCache()  # which makes the table
    if not _can_copy(dataset, name, source):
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
    geometry = stored(source.geometry, _stored_geometry(dataset, name, "changed"))
    tables = sql.statement(
        "scratch.rows AS rows CROSS JOIN {source} AS source ON source.{key} = rows.id "
        "LEFT JOIN scratch.changed AS changed ON changed.id = rows.id",
        source=sql.name("input", source.name),
        key=sql.name(source.key),
    )
    copying_dimensions = sql.statement(
        "UPDATE main.gpkg_geometry_columns SET (z, m) = "
        "(SELECT z, m FROM input.gpkg_geometry_columns WHERE table_name = {source}) WHERE table_name = {table}",
        source=source.name,
        table=name,
    )
    inserting = _inserting(dataset, name, scratch, [key, *values, geometry], tables)
    run_slow_sql(dataset, [_attaching(source), *inserting, copying_dimensions, "DETACH input"], len(wanted))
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


def _can_copy(dataset: gdal.Dataset, name: str, source: PlainTable) -> bool:
    """Each geometry holds its file's number for the CRS, so the two tables must have the same."""
    try:
        select(dataset, _attaching(source))
    except RuntimeError:  # a file in another encoding, or with a write-ahead log in a read-only folder
        return False
    try:
        return _srs_id(dataset, "main", name) == _srs_id(dataset, "input", source.name)
    finally:
        select(dataset, "DETACH input")  # or GDAL could take a table of the input for one of its own


def _attaching(source: PlainTable) -> sql.Sql:
    return sql.statement("ATTACH {path} AS input", path=str(source.path))


def _added_blocks(rows: ExtendedRows, wanted: np.ndarray) -> Iterator[Block]:
    for part in progress.steps(progress.slices(len(wanted), BLOCK_ROWS)):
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
