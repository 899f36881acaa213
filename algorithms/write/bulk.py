"""The bulk route: filling a GeoPackage table from a plain one by SQL, so that no feature passes through Python."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsFeature

from ...core import progress
from ...core.columns import Column
from .. import sql
from ..read.geopackage import PlainTable, geometry_header, srs_id_of
from ..tables.block import BLOCK_ROWS
from . import scratch
from .cells import Cells, is_missing
from .layout import Layout
from .spatial_index import SpatialTable, counting, drop_triggers
from .sql_thread import run_slow_sql
from .table import Extension, Table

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
        source = extension.reader.plain_table if extension else None
        if not (extension and source and source.can_be_attached):
            return None
        if extension.misread and extension.misread.text_fields:
            return None
        # Whether another field can be the key is known only once its values have been seen.
        if layout.key and layout.key.index not in _own_keys(extension):
            return None
        if table.has_spare_key and not layout.key:
            return None
        return cls(source, extension, table.fields.names())

    def store(self, free_path: Path) -> None:
        """Put the values that the source does not have in a scratch file."""
        ids = self.extension.reader.ids
        wanted = self.extension.wanted
        rows = np.arange(len(ids)) if wanted is None else np.flatnonzero(wanted)
        with closing(scratch.Scratch(free_path, [scratch.ANY] * len(self._stored))) as file:
            for block in progress.steps(progress.slices(len(rows), BLOCK_ROWS)):
                columns = [Cells.of_column(column, rows[block]) for column in self._stored]
                file.add(Cells.of(ids[rows[block]].tolist()), Cells([], []), columns)

    def can_fill(self, database: gdal.Dataset, table: str) -> bool:
        """Each geometry holds its file's number for the CRS, so this table must have the same."""
        return srs_id_of(database, table) == self.source.srs_id

    def fill(self, database: gdal.Dataset, table: str, stored: Path) -> None:
        """Give the empty table its rows, from the source and from the file that `store` made."""
        names = SpatialTable.of(database, table)
        copy_dimensions = names.statement(
            "UPDATE main.gpkg_geometry_columns SET (z, m) = "
            "(SELECT z, m FROM input.gpkg_geometry_columns WHERE table_name = {source}) "
            "WHERE table_name = {table_name}",
            source=self.source.table_name,
        )
        attach = [*sql.unprotected("main"), self.source.attaching, *sql.attaching_scratch(stored)]
        copy = [self._inserting(names), counting(names), copy_dimensions, "DETACH input", "DETACH scratch"]
        triggers = drop_triggers(database, names)
        run_slow_sql(database, [*attach, *copy, *triggers], self.count)
        self.extension.reader.check_unchanged()

    @property
    def count(self) -> int:
        wanted = self.extension.wanted
        return len(self.extension.reader.ids) if wanted is None else int(wanted.sum())

    @cached_property
    def _stored(self) -> list[Column]:
        """The columns of the scratch file."""
        return [column for column in (*self.extension.columns, *self._changed.values()) if column.known.any()]

    @cached_property
    def _changed(self) -> dict[str, Column]:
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
        return geometry_header(self.source.srs_id) + feature.geometry().asWkb().data()

    def _inserting(self, names: SpatialTable) -> sql.Sql:
        """Joins the source's rows with those of the scratch file."""
        stored = self._stored
        changed = self._changed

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
            table=sql.name(names.table),
            targets=sql.listed(map(sql.name, [names.geometry, *self.names])),
            values=sql.listed([*own, *added]),
            source=self.source.name,
            key=self.source.key,
        )


def _own_keys(extension: Extension) -> list[int]:
    """Where the source's key stands among the fields that are kept."""
    return [place for place, index in enumerate(extension.kept) if index in extension.reader.source.id_fields]
