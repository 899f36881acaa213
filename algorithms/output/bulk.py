"""The bulk route: filling a GeoPackage table from a plain one by SQL, so that no feature passes through Python."""

from __future__ import annotations

import struct
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsFeature

from ...core import progress
from ...core.columns import Column
from .. import sql
from ..read.geopackage import ROWS_PER_STATEMENT, PlainTable
from ..storage import select
from . import scratch
from .cells import Cells, is_missing
from .layout import Layout
from .messages import Messages
from .table import Extension, Table

# Before its WKB, a stored geometry has: "GP", a version, flags and the number of its CRS.
GEOMETRY_HEADER = struct.Struct("<2sBBi")
LITTLE_ENDIAN = 1
IS_CHANGED = ""  # no column has this name


@dataclass(frozen=True)
class BulkCopy:
    """A table that is a plain GeoPackage table with columns added or left out, and with few rows changed."""

    source: PlainTable
    extension: Extension
    names: list[str]  # of all the fields

    @classmethod
    def of(cls, table: Table, layout: Layout) -> BulkCopy | None:
        extension = table.extension
        if not extension or not extension.reader.plain_table:
            return None
        if extension.misread and extension.misread.text_fields:
            return None
        # Whether another field can be the key is known only once its values have been seen.
        if layout.key and layout.key.index not in _own_keys(extension):
            return None
        return cls(extension.reader.plain_table, extension, table.fields.names())

    def can_fill(self, database: gdal.Dataset, table: str) -> bool:
        """Whether the source's rows can go into this table as they are."""
        # Each geometry holds its file's number for the CRS.
        srs_id = sql.statement("SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = {table}", table=table)
        if select(database, srs_id) != [[self.source.srs_id]]:
            return False
        # SQLite cannot attach a file in another encoding, nor one with a write-ahead log in a read-only folder.
        try:
            with Messages().collecting():
                select(database, self._attach_source())
                select(database, "DETACH input")
        except RuntimeError:
            return False
        return True

    def copying_points(self, database: gdal.Dataset, table: str) -> list[str]:
        """The statements that give the empty table the same keys and geometries as `fill` will."""
        insert = sql.statement(
            "INSERT INTO main.{table} ({target}, {key}) SELECT {geometry}, {key} FROM input.{source} ORDER BY {key}",
            table=sql.name(table),
            target=sql.name(database.GetLayerByName(table).GetGeometryColumn()),
            key=self.source.key,
            geometry=self.source.geometry,
            source=self.source.name,
        )
        before, after = self._setting_up(database, table)
        return [*before, insert, *after]

    def fill(self, database: gdal.Dataset, table: str, free_path: Path) -> None:
        """Replace the rows of the table, and leave its index alone. `free_path` is for a scratch file."""
        reader = self.extension.reader
        wanted = self.extension.wanted
        rows = np.arange(len(reader.ids)) if wanted is None else np.flatnonzero(wanted)
        changed = self._changed_values()
        columns = [column for column in (*self.extension.columns, *changed.values()) if column.known.any()]
        insert = self._inserting(database, table, columns, changed)
        before, after = self._setting_up(database, table)
        _execute(database, before)
        _empty(database, table, len(rows))
        for block in progress.steps(progress.slices(len(rows), ROWS_PER_STATEMENT)):
            _store(free_path, reader.ids[rows[block]], columns, rows[block])
            _execute(
                database, [sql.statement("ATTACH {path} AS scratch", path=str(free_path)), insert, "DETACH scratch"]
            )
            free_path.unlink()
        _execute(database, after)
        reader.check_unchanged()

    @property
    def count(self) -> int:
        wanted = self.extension.wanted
        return len(self.extension.reader.ids) if wanted is None else int(wanted.sum())

    def _attach_source(self) -> sql.Sql:
        return sql.statement("ATTACH {path} AS input", path=str(self.source.path))

    def _changed_values(self) -> dict[str, Column]:
        """The new values of the changed rows, by the source's column. Under `IS_CHANGED`, which rows those are."""
        change = self.extension.change
        if change is None or not change.is_changed.any():
            return {}
        reader = self.extension.reader
        rows = np.flatnonzero(change.is_changed)
        row_of_id = dict(zip(reader.ids[rows].tolist(), rows.tolist()))
        names = [self.source.geometry, *(self.source.columns[index] for index in change.fields)]
        cells = np.full((len(reader.ids), len(names)), None)
        with progress.share(0.1):
            for batch in reader.source.batches(reader.source.request().setFilterFids(list(row_of_id))):
                for feature in batch:
                    row = row_of_id[feature.id()]
                    change.apply(feature, row)
                    values = [None if is_missing(feature[index]) else feature[index] for index in change.fields]
                    cells[row] = np.array([self._stored_geometry(feature), *values], object)
        changed = {str(name): Column(name, str, values, change.is_changed) for name, values in zip(names, cells.T)}
        return changed | {IS_CHANGED: Column(IS_CHANGED, int, change.is_changed, change.is_changed)}

    def _stored_geometry(self, feature: QgsFeature) -> bytes | None:
        if not feature.hasGeometry():
            return None
        return GEOMETRY_HEADER.pack(b"GP", 0, LITTLE_ENDIAN, self.source.srs_id) + feature.geometry().asWkb().data()

    def _inserting(
        self, database: gdal.Dataset, table: str, stored: list[Column], changed: dict[str, Column]
    ) -> sql.Sql:
        """Joins the source's rows with the added columns, of which those that are `stored` are in the scratch file."""
        geometry = database.GetLayerByName(table).GetGeometryColumn()

        def in_scratch(column: Column) -> sql.Sql:
            if column not in stored:
                return sql.Sql("NULL")
            return sql.statement("added.{name}", name=scratch.column_name(stored.index(column)))

        def in_source(name: sql.Sql) -> sql.Sql:
            if name not in changed:
                return sql.statement("source.{name}", name=name)
            choice = "CASE WHEN {is_changed} THEN {new} ELSE source.{name} END"
            return sql.statement(
                choice, is_changed=in_scratch(changed[IS_CHANGED]), new=in_scratch(changed[name]), name=name
            )

        kept = [self.source.columns[index] for index in self.extension.kept]
        own = map(in_source, [self.source.geometry, *kept])
        added = map(in_scratch, self.extension.columns)
        return sql.statement(
            "INSERT INTO main.{table} ({targets}) SELECT {values} "
            "FROM scratch.batch AS added CROSS JOIN input.{source} AS source ON source.{key} = added.id",
            table=sql.name(table),
            targets=sql.listed(map(sql.name, [geometry, *self.names])),
            values=sql.listed([*own, *added]),
            source=self.source.name,
            key=self.source.key,
        )

    def _setting_up(self, database: gdal.Dataset, table: str) -> tuple[list[str], list[str]]:
        """The statements that come before a copy, and those that come after. Triggers would work row by row."""
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = {table}"
        triggers = dict(select(database, sql.statement(query, table=table)))
        before = [
            "PRAGMA main.journal_mode = OFF",
            "PRAGMA main.synchronous = OFF",
            *(sql.statement("DROP TRIGGER {name}", name=sql.name(trigger)) for trigger in triggers),
            self._attach_source(),
        ]
        copy_dimensions = sql.statement(
            "UPDATE main.gpkg_geometry_columns SET (z, m) = "
            "(SELECT z, m FROM input.gpkg_geometry_columns WHERE table_name = {source}) WHERE table_name = {table}",
            source=self.source.table_name,
            table=table,
        )
        recount = sql.statement(
            "UPDATE gpkg_ogr_contents SET feature_count = (SELECT count(*) FROM {name}) WHERE table_name = {table}",
            name=sql.name(table),
            table=table,
        )
        return before, [copy_dimensions, "DETACH input", *triggers.values(), recount]


def _own_keys(extension: Extension) -> list[int]:
    """Where the source's key stands among the fields that are kept."""
    return [place for place, index in enumerate(extension.kept) if index in extension.reader.source.id_fields]


def _execute(database: gdal.Dataset, statements: list[str]) -> None:
    for statement in statements:
        select(database, statement)


def _empty(database: gdal.Dataset, table: str, count: int) -> None:
    """In blocks, for Cancel. Besides, GDAL would empty the index too if it were asked to delete all."""
    name = sql.name("main", table)
    key = sql.name(database.GetLayerByName(table).GetFIDColumn())
    # As text, because GDAL would take a large number for a 32-bit one.
    end_of_block = sql.statement(
        "SELECT quote(max({key})) FROM (SELECT {key} FROM {table} ORDER BY 1 LIMIT {limit})",
        key=key,
        table=name,
        limit=ROWS_PER_STATEMENT,
    )
    while (last := select(database, end_of_block)[0][0]) != "NULL":
        select(
            database, sql.statement("DELETE FROM {table} WHERE {key} <= {last}", table=name, key=key, last=int(last))
        )
        progress.advance(0.15 * ROWS_PER_STATEMENT / max(count, ROWS_PER_STATEMENT))
    select(database, sql.statement("DELETE FROM main.sqlite_sequence WHERE name = {table}", table=table))


def _store(path: Path, ids: np.ndarray, columns: list[Column], rows: np.ndarray) -> None:
    """Put these rows of the columns in a scratch file."""
    with closing(scratch.Scratch(path, [scratch.ANY] * len(columns))) as file:
        file.add(Cells.of(ids.tolist()), Cells([], []), [Cells.of_column(column, rows) for column in columns])
