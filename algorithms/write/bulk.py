"""Filling a layer in bulk. By its own calls GDAL takes one value at a time, so the rows go into SQLite instead.

Most can go straight into a GeoPackage, and those of a plain GeoPackage table need not even pass through Python. The
others go into a scratch file, which GDAL copies.
"""

from __future__ import annotations

import math
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from osgeo import gdal, ogr

from ...core import progress
from .. import sql
from ..formats import GEOPACKAGE
from ..read.layer_source import LayerSource, PlainTable
from ..sql import select
from ..tables.block import GEOMETRY, NUMERIC_BLOCK_ROWS, Block
from .layout import Layout
from .table import ExtendedRows, values_at

MOST_VALUES = 999  # in one statement, for an old SQLite
NULL = math.nan  # SQLite stores it as NULL, and Python hands it over much faster than None
NEW_SCRATCH_TABLE = """
    PRAGMA page_size = 32768;  -- large pages are written in less time
    CREATE TABLE IF NOT EXISTS geometry_columns AS SELECT  -- by which GDAL finds the geometry
        'rows' AS f_table_name, 'shape' AS f_geometry_column, 0 AS geometry_type, 2 AS coord_dimension,
        NULL AS srid, 'WKB' AS geometry_format;
    CREATE TABLE {table} ({columns})
"""
GEOMETRY_COLUMN = "SELECT srs_id, z, m FROM {schema}.gpkg_geometry_columns WHERE table_name = {table}"
COUNT_ROWS = "UPDATE main.gpkg_ogr_contents SET feature_count = (SELECT count(*) FROM {rows}) WHERE table_name = {name}"
COPY_ROWS = """
    INSERT INTO {table} ({columns}) SELECT {values}
    FROM scratch.rows AS rows CROSS JOIN {source} AS source ON source.{key} = rows.id
    LEFT JOIN scratch.changed AS changed ON changed.id = rows.id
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


def can_insert(layout: Layout) -> bool:
    """Whether the fitted rows are just as a GeoPackage stores them. GDAL would rewrite a moment."""
    return layout.geometry.fits_sql and all(each.type.ogr_type != ogr.OFTDateTime for each in layout.columns.values())


def new_table(dataset: gdal.Dataset, layout: Layout) -> Target:
    layer = layout.create(dataset)
    dataset.FlushCache()  # which makes the table
    name = layer.GetName()
    placeholders = dict.fromkeys([layer.GetFIDColumn(), *(each.name for each in layer.schema)], "?")
    ((srs_id, _z, _m),) = select(dataset, GEOMETRY_COLUMN, schema=sql.name("main"), table=name)
    header = struct.pack("<2sBBi", b"GP", 0, 1, srs_id)  # with the version, and the flag for little-endian
    placeholders[layer.GetGeometryColumn()] = sql.statement("CAST(X{header} || ? AS BLOB)", header=header.hex())
    # GDAL's trigger counts row by row, which takes longer than the insert. GDAL too sets it aside while it writes.
    trigger = f"trigger_insert_feature_count_{name}"
    ((create,),) = select(dataset, "SELECT sql FROM sqlite_master WHERE name = {name}", name=trigger)
    drop = sql.statement("DROP TRIGGER {trigger}", trigger=sql.name("main", trigger))
    count = sql.statement(COUNT_ROWS, rows=sql.name("main", name), name=name)
    return Target(name, placeholders, [drop], [count, create])


def table_to_copy(layout: Layout) -> PlainTable | None:
    """The source's table, if its values can go into the layer just as they are stored."""
    rows = layout.table.blocks
    if layout.format is not GEOPACKAGE or not isinstance(rows, ExtendedRows):
        return None
    source = rows.reader.source
    is_retyped = rows.misread and rows.misread.text_fields
    if not isinstance(source, LayerSource) or rows.reader.locator.columns or is_retyped:
        return None
    if layout.key is None:
        has_known_key = not layout.table.has_spare_key
    else:  # whether another field can be the key is known only once its values have been seen
        has_known_key = layout.key < len(rows.kept) and rows.kept[layout.key] in source.id_fields
    return source.plain_table if has_known_key else None


def copy_table(dataset: gdal.Dataset, layout: Layout, source: PlainTable, scratch: Path) -> bool:
    """Make the layer from the source's own table. Returns whether that could be done."""
    target = new_table(dataset, layout)
    ((our_srs_id, _z, _m),) = select(dataset, GEOMETRY_COLUMN, schema=sql.name("main"), table=target.name)
    try:
        select(dataset, "ATTACH {path} AS input", path=str(source.path))
    except RuntimeError:  # a file in another encoding, or with a write-ahead log in a read-only folder
        return False
    try:
        ((srs_id, z, m),) = select(dataset, GEOMETRY_COLUMN, schema=sql.name("input"), table=source.name)
        if srs_id != our_srs_id:  # each geometry holds its file's number for the CRS
            return False
        layout.geometry.marks = {"z": z, "m": m}
        _copy_rows(dataset, target, layout, source, scratch)
        return True
    finally:
        select(dataset, "DETACH input")  # or GDAL could take a table of the input for one of its own


def _copy_rows(dataset: gdal.Dataset, target: Target, layout: Layout, source: PlainTable, scratch: Path) -> None:
    """The scratch file gets only the added columns, and the rows that change. SQL joins them to the source."""
    rows = cast(ExtendedRows, layout.table.blocks)
    changed_fields = rows.change.fields if rows.change else []
    with progress.share(0.4):
        store(scratch, "rows", [""] * len(rows.added), _added_blocks(rows))
        store(scratch, "changed", [""] * len(changed_fields), _changed_blocks(rows))

    def stored(column: str, changed: str | None) -> str:
        value = sql.name("source", column)
        return f"CASE WHEN changed.id IS NULL THEN {value} ELSE {changed} END" if changed else value

    new_values = {index: f"changed.column{position}" for position, index in enumerate(changed_fields)}
    values = [stored(rows.reader.source.fields.at(index).name(), new_values.get(index)) for index in rows.kept]
    values += [f"rows.column{position}" for position in range(len(rows.added))]
    key = "NULL" if layout.key is None else values.pop(layout.key)
    *_, with_header = target.placeholders.values()
    geometry = stored(source.geometry, with_header.replace("?", "changed.shape"))
    insert = sql.statement(
        COPY_ROWS,
        table=sql.name("main", target.name),
        columns=map(sql.name, target.placeholders),
        values=map(sql.Sql, [key, *values, geometry]),
        source=sql.name("input", source.name),
        key=sql.name(source.key),
    )
    layout.count = int(rows.wanted.sum())
    select(dataset, "ATTACH {path} AS scratch", path=str(scratch))
    sql.run_slow(dataset, [*target.before, insert, *target.after, "DETACH scratch"], layout.count)
    rows.reader.check_unchanged()


def _added_blocks(rows: ExtendedRows) -> Iterator[Block]:
    wanted = np.flatnonzero(rows.wanted)
    for part in progress.steps(progress.slices(len(wanted), NUMERIC_BLOCK_ROWS)):
        yield Block(rows.reader.ids[wanted[part]], [values_at(wanted[part], column) for column in rows.added])


def _changed_blocks(rows: ExtendedRows) -> Iterator[Block]:
    if not rows.change:
        return
    indices = [*rows.change.fields, GEOMETRY]
    for found, values in rows.reader.blocks_with(np.flatnonzero(rows.change.is_changed), indices):
        columns = dict(zip(indices, values))
        rows.change.apply_to(found, columns, rows.reader.source.fields)
        yield Block(rows.reader.ids[found], list(columns.values()))
