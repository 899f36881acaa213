"""GeoPackage: an SQLite file with a spatial index, an extent and metadata for each table."""

from __future__ import annotations

from collections.abc import Mapping

from osgeo import gdal
from qgis.core import QgsLayerMetadata

from .. import sql
from ..formats import GEOPACKAGE, Format
from ..metadata import as_qmd
from ..sql import select
from .bulk import run_slow_sql
from .destinations import Destination
from .sqlite import DatabaseStage
from .table import Table

QGIS_STANDARD = "http://mrcc.com/qgis.dtd"  # by this name QGIS knows its own metadata in a GeoPackage
INDEX_ROWS_PER_PAGE = 200  # of the index's table of keys, which is filled in no order


class GeoPackageStage(DatabaseStage):
    _extents: Mapping[str, list[float] | None] = {}  # by table

    @property
    def file_format(self) -> Format:
        return GEOPACKAGE

    def write(self, destination: Destination, table: Table) -> None:
        self._extents = {**self._extents, destination.table: table.extent}
        super().write(destination, table)

    def complete(self, database: gdal.Dataset, table: str) -> None:
        column = database.GetLayerByName(table).GetGeometryColumn()
        if column:
            _add_index(database, table, column)
        if extent := self._extents.get(table):
            update = "UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = ({box}) WHERE table_name = {table}"
            select(database, sql.statement(update, box=sql.listed(map(sql.Sql, map(repr, extent))), table=table))
        if column and table in self.metadata:
            _save_metadata(database, table, self.metadata[table])

    def copy_table(self, staged: gdal.Dataset, table: str, database: gdal.Dataset) -> None:
        """With its word on whether Z and M are optional, which GDAL does not hand on."""
        super().copy_table(staged, table, database)
        query = "SELECT z, m FROM gpkg_geometry_columns WHERE table_name = {table}"
        update = "UPDATE gpkg_geometry_columns SET z = {z}, m = {m} WHERE table_name = {table}"
        for z, m in select(staged, sql.statement(query, table=table)):
            select(database, sql.statement(update, z=z, m=m, table=table))


def _add_index(database: gdal.Dataset, table: str, column: str) -> None:
    """Left to itself, GDAL would build it while closing the file, deaf to Cancel."""
    count = database.GetLayerByName(table).GetFeatureCount()
    statements: list[str] = [
        f"PRAGMA cache_size = {1000 + count // INDEX_ROWS_PER_PAGE}",  # with too few it takes half as long again
        sql.statement("SELECT CreateSpatialIndex({table}, {column})", table=table, column=column),
        # A table that was filled by SQL has no extent yet, and GDAL's own would fail on an infinite coordinate.
        # This also fails if no index was made.
        sql.statement(
            "UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = "
            "(SELECT min(minx), min(miny), max(maxx), max(maxy) FROM {index} WHERE abs(minx + miny) < 1e38) "
            "WHERE min_x IS NULL AND table_name = {table}",
            index=sql.name(f"rtree_{table}_{column}"),
            table=table,
        ),
    ]
    run_slow_sql(database, statements, count)


def _save_metadata(database: gdal.Dataset, table: str, metadata: QgsLayerMetadata) -> None:
    """For a table that has no metadata yet. QGIS's own call would need a second connection, outside our transaction.

    Given any metadata, GDAL makes the standard's tables and a row in each. That row then gets our text.
    """
    database.GetLayerByName(table).SetMetadataItem("PLACEHOLDER", "1")
    update = """
        UPDATE gpkg_metadata SET md_standard_uri = {standard}, metadata = {qmd}
        WHERE id IN (SELECT md_file_id FROM gpkg_metadata_reference WHERE table_name = {table})
    """
    select(database, sql.statement(update, standard=QGIS_STANDARD, qmd=as_qmd(metadata), table=table))
