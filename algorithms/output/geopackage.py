"""GeoPackage: an SQLite file with a spatial index, into which another one's table can be copied in bulk."""

from __future__ import annotations

from collections.abc import Mapping

from osgeo import gdal

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..formats import GEOPACKAGE, Format
from ..storage import select
from . import checks, layers
from .bulk import BulkCopy
from .destinations import Destination
from .layout import Layout
from .saved_metadata import save_in_geopackage
from .spatial_index import Indexing
from .sqlite import DatabaseStage
from .table import Table

FEWEST_TO_INDEX_EARLY = 50_000  # rows; with fewer, there is little to save


class GeoPackageStage(DatabaseStage):
    _early_index: Indexing | None = None
    _early_table = ""
    _extents: Mapping[str, list[float] | None] = {}  # by table

    @property
    def file_format(self) -> Format:
        return GEOPACKAGE

    @gdal_exceptions()
    def expect(self, destination: Destination, table: Table) -> None:
        """The index is a third of the work and needs only the points, so it is built while the run goes on."""
        count = table.source.count if table.source else 0
        if count <= FEWEST_TO_INDEX_EARLY:
            return
        layout = Layout(table, GEOPACKAGE, destination)
        copy = BulkCopy.of(table, layout)
        if not copy or not self.is_replaceable():
            return
        database = self._with_empty_table(layout)
        if copy.can_fill(database, destination.table):
            points = copy.copying_points(database, destination.table)
            self._early_index = Indexing(database, destination.table, count, first=points)
            self._early_table = destination.table

    def write(self, destination: Destination, table: Table) -> None:
        if self._early_index:
            with progress.share(0.5):
                self._early_index.finish()
        self._extents = {**self._extents, destination.table: table.extent}
        if not self._copy_in_bulk(destination, table):
            super().write(destination, table)

    def complete(self, database: gdal.Dataset, table: str) -> None:
        layer = database.GetLayerByName(table)
        column = layer.GetGeometryColumn()
        has_index = sql.statement("SELECT HasSpatialIndex({table}, {column})", table=table, column=column)
        if column and select(database, has_index) != [[1]]:
            Indexing(database, table, layer.GetFeatureCount()).finish()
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

    def close(self, undo: bool) -> None:
        if self._early_index:
            self._early_index.stop()
        super().close(undo)

    @gdal_exceptions()
    def _copy_in_bulk(self, destination: Destination, table: Table) -> bool:
        """Returns whether that was possible."""
        name = destination.table
        layout = Layout(table, GEOPACKAGE, destination)
        copy = BulkCopy.of(table, layout)
        if not copy:
            return False
        # The early index is of the points as they were then.
        if name == self._early_table and copy.extension.only_adds and copy.extension.reader.is_untouched():
            database = layers.open_database(self.staged)
            layout.add_columns(database.GetLayerByName(name))
        else:
            database = self._with_empty_table(layout)
        if not copy.can_fill(database, name):
            return False
        copy.fill(database, name, self.staged.with_name("columns.db"))
        del database
        checks.read_back(self.staged, destination, table, copy.count)
        return True

    def _with_empty_table(self, layout: Layout) -> gdal.Dataset:
        """The draft, with the table made anew."""
        database = layers.open_for_writing(self.staged, GEOPACKAGE)
        layout.create(database)
        del database  # GDAL makes the table and its triggers only as it closes the file
        return layers.open_database(self.staged)
