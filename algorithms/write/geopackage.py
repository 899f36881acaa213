"""What we do in a GeoPackage by SQL: fill a table, and give it its spatial index, its extent and its metadata.

If the source is a plain GeoPackage table too, its own values need not pass through Python at all.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import cast

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsLayerMetadata

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..formats import GEOPACKAGE
from ..metadata import as_qmd
from ..read.layer_source import PlainTable
from ..sql import select
from ..tables.block import GEOMETRY, NUMERIC_BLOCK_ROWS, Block
from . import bulk
from .layout import Layout
from .table import ExtendedRows, values_at

QGIS_STANDARD = "http://mrcc.com/qgis.dtd"  # by this name QGIS knows its own metadata in a GeoPackage
INDEX_ROWS_PER_PAGE = 200  # of the index's table of keys, which is filled in no order
SECONDS_PER_ROW = 3e-6  # a guess at the time of a slow statement, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel it

GEOMETRY_COLUMN = "SELECT srs_id, z, m FROM {schema}.gpkg_geometry_columns WHERE table_name = {table}"
COUNT_ROWS = "UPDATE main.gpkg_ogr_contents SET feature_count = (SELECT count(*) FROM {rows}) WHERE table_name = {name}"
COPY_ROWS = """
    INSERT INTO {table} ({columns}) SELECT {values}
    FROM scratch.rows AS rows CROSS JOIN {source} AS source ON source.{key} = rows.id
    LEFT JOIN scratch.changed AS changed ON changed.id = rows.id
"""
# A table that was filled by SQL has no extent yet, and GDAL's own would fail on an infinite coordinate.
EXTENT_OF_INDEX = """
    UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) =
        (SELECT min(minx), min(miny), max(maxx), max(maxy) FROM {index} WHERE abs(minx + miny) < 1e38)
    WHERE min_x IS NULL AND table_name = {table}
"""
SET_METADATA = """
    UPDATE gpkg_metadata SET md_standard_uri = {standard}, metadata = {qmd}
    WHERE id IN (SELECT md_file_id FROM gpkg_metadata_reference WHERE table_name = {table})
"""


def can_insert(layout: Layout) -> bool:
    """Whether the fitted rows are just as a GeoPackage stores them. GDAL would rewrite a moment."""
    return layout.geometry.fits_sql and all(each.type.ogr_type != ogr.OFTDateTime for each in layout.columns.values())


def new_table(dataset: gdal.Dataset, layout: Layout) -> bulk.Target:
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
    return bulk.Target(name, placeholders, [drop], [count, create])


def table_to_copy(layout: Layout) -> PlainTable | None:
    """The source's table, if its values can go into the layer just as they are stored."""
    rows = layout.table.blocks
    if layout.format is not GEOPACKAGE or not isinstance(rows, ExtendedRows):
        return None
    if rows.reader.locator.columns or (rows.misread and rows.misread.text_fields):
        return None
    if layout.key is None:
        has_known_key = not layout.table.has_spare_key
    else:  # whether another field can be the key is known only once its values have been seen
        has_known_key = layout.key < len(rows.kept) and rows.kept[layout.key] in rows.reader.source.id_fields
    return rows.reader.plain_table if has_known_key else None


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


def _copy_rows(dataset: gdal.Dataset, target: bulk.Target, layout: Layout, source: PlainTable, scratch: Path) -> None:
    """The scratch file gets only the added columns, and the rows that change. SQL joins them to the source."""
    rows = cast(ExtendedRows, layout.table.blocks)
    changed_fields = rows.change.fields if rows.change else []
    with progress.share(0.4):
        bulk.store(scratch, "rows", [""] * len(rows.added), _added_blocks(rows))
        bulk.store(scratch, "changed", [""] * len(changed_fields), _changed_blocks(rows))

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
    _run_slow(dataset, [*target.before, insert, *target.after, "DETACH scratch"], layout.count)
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


def describing(layout: Layout) -> list[str]:
    """The statements that record what GDAL would not: where the layer opens, and whether Z and M are optional."""
    table = layout.destination.table
    statements: list[str] = []
    for axis, mark in layout.geometry.marks.items():
        update = "UPDATE gpkg_geometry_columns SET {axis} = {mark} WHERE table_name = {table}"
        statements.append(sql.statement(update, axis=sql.name(axis), mark=mark, table=table))
    if extent := layout.table.extent:
        update = "UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = ({box}) WHERE table_name = {table}"
        statements.append(sql.statement(update, box=[sql.Sql(repr(side)) for side in extent], table=table))
    return statements


def complete(database: gdal.Dataset, table: str, description: list[str], metadata: QgsLayerMetadata | None) -> None:
    """The last step for a table, in the file where it will stay. `description` comes from `describing`."""
    layer = database.GetLayerByName(table)
    column = layer.GetGeometryColumn()
    if not column:
        return
    # Left to itself, GDAL would build the index while closing the file, deaf to Cancel.
    count = layer.GetFeatureCount()
    cache = f"PRAGMA cache_size = {1000 + count // INDEX_ROWS_PER_PAGE}"  # with too few it takes half as long again
    index = sql.statement("SELECT CreateSpatialIndex({table}, {column})", table=table, column=column)
    extent = sql.statement(EXTENT_OF_INDEX, index=sql.name(f"rtree_{table}_{column}"), table=table)
    _run_slow(database, [cache, index, extent, *description], count)  # the extent fails if no index was made
    if metadata is not None:
        # QGIS's own call would need a second connection, outside our transaction.
        layer.SetMetadataItem("PLACEHOLDER", "1")  # GDAL then makes the standard's tables, and a row for our text
        select(database, SET_METADATA, standard=QGIS_STANDARD, qmd=as_qmd(metadata), table=table)


def _run_slow(database: gdal.Dataset, statements: list[str], count: int) -> None:
    """On a thread of their own, so that Cancel is heard. `count` is the number of rows that they work on."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(gdal_exceptions()(select), database, *statements)
        try:
            while wait([running], timeout=PAUSE).not_done:
                progress.advance(PAUSE / (1 + count * SECONDS_PER_ROW))
        finally:
            while not running.done():
                database.AbortSQL()
                wait([running], timeout=PAUSE)
    running.result()
