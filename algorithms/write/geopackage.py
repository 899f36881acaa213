"""GeoPackage: an SQLite file with a spatial index, into which another one's table can be copied in bulk."""

from __future__ import annotations

from collections.abc import Mapping

from osgeo import gdal

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..formats import GEOPACKAGE, Format
from ..sql import select
from . import checks, layers
from .bulk import BulkCopy
from .destinations import Destination
from .layout import Layout
from .saved_styles import save_in_geopackage
from .spatial_index import add_index
from .sqlite import DatabaseStage
from .table import Table


class GeoPackageStage(DatabaseStage):
    _extents: Mapping[str, list[float] | None] = {}  # by table

    @property
    def file_format(self) -> Format:
        return GEOPACKAGE

    def write(self, destination: Destination, table: Table) -> None:
        self._extents = {**self._extents, destination.table: table.extent}
        with progress.share(0.9):
            if not self._copy_in_bulk(destination, table):
                super().write(destination, table)

    def complete(self, database: gdal.Dataset, table: str) -> None:
        column = database.GetLayerByName(table).GetGeometryColumn()
        if column:
            add_index(database, table)
        if extent := self._extents.get(table):
            update = "UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = ({box}) WHERE table_name = {table}"
            select(database, sql.statement(update, box=sql.listed(map(sql.Sql, map(repr, extent))), table=table))
        if column and table in self.metadata:
            save_in_geopackage(database, table, self.metadata[table])

    def copy_table(self, staged: gdal.Dataset, table: str, database: gdal.Dataset) -> None:
        """With its word on whether Z and M are optional, which GDAL does not hand on."""
        super().copy_table(staged, table, database)
        query = "SELECT z, m FROM gpkg_geometry_columns WHERE table_name = {table}"
        update = "UPDATE gpkg_geometry_columns SET z = {z}, m = {m} WHERE table_name = {table}"
        for z, m in select(staged, sql.statement(query, table=table)):
            select(database, sql.statement(update, z=z, m=m, table=table))

    @gdal_exceptions()
    def _copy_in_bulk(self, destination: Destination, table: Table) -> bool:
        """Returns whether that was possible."""
        name = destination.table
        layout = Layout(table, GEOPACKAGE, destination)
        copy = BulkCopy.of(table, layout)
        if not copy:
            return False
        stored = self.staged.with_name("columns.db")
        with progress.share(0.3):
            copy.store(stored)
        database = self._with_empty_table(layout)
        can_fill = copy.can_fill(database, name)
        if can_fill:
            copy.fill(database, name, stored)
        del database
        stored.unlink()
        if can_fill:
            checks.read_back(self.staged, destination, table, copy.count)
        return can_fill

    def _with_empty_table(self, layout: Layout) -> gdal.Dataset:
        """The draft, with the table made anew."""
        database = layers.open_for_writing(self.staged, GEOPACKAGE)
        layout.create(database)
        del database  # GDAL makes the table and its triggers only as it closes the file
        return layers.open_database(self.staged)
