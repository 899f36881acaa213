"""The spatial index is a third of the work and needs only the geometries, so it is built while the run goes on.

It is built for a table of bare geometries, and then set aside under another name. The real table, however it is
written, takes it over after a comparison of their geometries.
"""

from __future__ import annotations

from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core import progress
from .. import sql
from ..read.coordinate_columns import points_as_wkb
from ..read.geopackage import PlainTable, geometry_header, srs_id_of
from ..read.records import RecordReader
from ..storage import ROWS_PER_STATEMENT
from .cells import Cells
from .scratch import Scratch
from .spatial_index import SpatialTable, build_index, drop_triggers
from .sql_thread import Execute, SqlThread

SET_ASIDE = sql.name("rtree__early")  # GDAL takes no table with such a name for a layer
MOST_CHANGED = 0.1  # as a share of the rows; with more, a new index is quicker than mending this one


class EarlyIndex:
    """Starts at once. `free_path` is for a scratch file, which keeps the geometries that it was built from."""

    def __init__(self, database: gdal.Dataset, table: str, reader: RecordReader, free_path: Path) -> None:
        """The table is empty. Unless the reader's source is a plain GeoPackage table, its points have been read."""
        self.names = SpatialTable.of(database, table)
        self._count = reader.source.count
        self._path = free_path
        self._triggers: list[str] = []
        with closing(Scratch(free_path, [])) as file:
            if not reader.plain_table:
                _store_points(file, reader.coordinates, srs_id_of(database, table))
        filling = _copying(reader.plain_table) if reader.plain_table else []
        self._thread = SqlThread(database, partial(self._build, filling), self._count)

    def wait(self) -> None:
        """Until then, leave the database alone."""
        self._thread.finish()

    def stop(self) -> None:
        self._thread.stop()

    def hand_over(self, database: gdal.Dataset) -> None:
        """Give it to the table that has been written since, or else drop it."""
        has_same_names = SpatialTable.of(database, self.names.table) == self.names
        SqlThread(database, partial(self._take_over_or_drop, has_same_names), self._count).finish()
        self._path.unlink()

    def _build(self, filling: list[str], execute: Execute) -> None:
        statement = self.names.statement
        drop_triggers(execute, self.names)
        execute(*self._opening(), *filling)
        execute(statement("INSERT INTO main.{table} ({key}, {geometry}) SELECT id, shape FROM scratch.batch"))
        build_index(execute, self.names)

        self._triggers = drop_triggers(execute, self.names)
        is_its_entry = statement("table_name = {table_name} AND extension_name = 'gpkg_rtree_index'")
        execute(
            sql.statement("CREATE TABLE scratch.entry AS SELECT * FROM gpkg_extensions WHERE {its}", its=is_its_entry),
            sql.statement("DELETE FROM gpkg_extensions WHERE {its}", its=is_its_entry),
            statement("ALTER TABLE main.{rtree} RENAME TO {aside}", aside=SET_ASIDE),
            statement("DELETE /* not by GDAL, which would empty the index too */ FROM main.{table}"),
        )

    def _take_over_or_drop(self, has_same_names: bool, execute: Execute) -> None:
        execute(*self._opening())
        if has_same_names:
            execute(self._listing_changes())
        if has_same_names and self._has_few_changes(execute):
            execute(*self._taking_over())
        else:
            execute(sql.statement("DROP TABLE main.{aside}", aside=SET_ASIDE))
        execute("DETACH scratch")

    def _opening(self) -> list[str]:
        return [*sql.unprotected("main"), *sql.attaching_scratch(self._path)]

    def _has_few_changes(self, execute: Execute) -> bool:
        """Whether few rows were moved or removed, and none was added."""
        counting = self.names.statement(
            "SELECT count(*), total(is_removed), (SELECT count(*) FROM scratch.batch), "
            "(SELECT count(*) FROM main.{table}) FROM scratch.changed"
        )
        ((changed, removed, indexed, written),) = execute(counting)
        return bool(changed <= MOST_CHANGED * self._count and written == indexed - removed)

    def _listing_changes(self) -> sql.Sql:
        """Makes the table `changed`, of the rows that were moved or removed."""
        return self.names.statement(
            "CREATE TABLE scratch.changed AS SELECT indexed.id, written.{key} IS NULL AS is_removed "
            "FROM scratch.batch AS indexed LEFT JOIN main.{table} AS written ON written.{key} = indexed.id "
            "WHERE written.{key} IS NULL OR written.{geometry} IS NOT indexed.shape"
        )

    def _taking_over(self) -> list[str]:
        statement = self.names.statement
        return [
            statement("ALTER TABLE main.{aside} RENAME TO {rtree}", aside=SET_ASIDE),
            statement("DELETE FROM main.{rtree} WHERE id IN (SELECT id FROM scratch.changed)"),
            statement(
                "INSERT INTO main.{rtree} "
                "SELECT {key}, ST_MinX({geometry}), ST_MaxX({geometry}), ST_MinY({geometry}), ST_MaxY({geometry}) "
                "FROM main.{table} WHERE {key} IN (SELECT id FROM scratch.changed) AND NOT ST_IsEmpty({geometry})"
            ),
            "INSERT INTO gpkg_extensions SELECT * FROM scratch.entry",
            *self._triggers,
        ]


def _copying(source: PlainTable) -> list[str]:
    """The statements that fill the scratch file from this table."""
    insert = "INSERT INTO scratch.batch SELECT {key}, {geometry} FROM input.{table}"
    parts = {"key": source.key, "geometry": source.geometry, "table": source.name}
    return [source.attaching, sql.statement(insert, **parts), "DETACH input"]


def _store_points(file: Scratch, xy: np.ndarray, srs_id: int) -> None:
    """As a GeoPackage holds them, and numbered from 1 as its rows will be."""
    for rows in progress.slices(len(xy), ROWS_PER_STATEMENT):
        progress.allow_cancel()
        points = Cells(*points_as_wkb(xy[rows], geometry_header(srs_id)))
        file.add(Cells([False] * len(points.known), []), points, [])
