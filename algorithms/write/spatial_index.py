"""A GeoPackage's spatial index. Left to itself, GDAL builds it while closing the file, and ignores Cancel."""

from __future__ import annotations

from typing import NamedTuple

from osgeo import gdal

from .. import sql
from ..sql import select
from .sql_thread import run_slow_sql


class SpatialTable(NamedTuple):
    """The names that a table's index, and the triggers that keep it up to date, are made with."""

    table: str
    key: str
    geometry: str

    @classmethod
    def of(cls, database: gdal.Dataset, table: str) -> SpatialTable:
        layer = database.GetLayerByName(table)
        return cls(table, layer.GetFIDColumn(), layer.GetGeometryColumn())

    @property
    def rtree(self) -> str:
        return f"rtree_{self.table}_{self.geometry}"

    def statement(self, template: str, **parts: str | int) -> sql.Sql:
        """Fills in these names too. `table_name` and `geometry_name` are the same as values."""
        names = {part: sql.name(getattr(self, part)) for part in (*self._fields, "rtree")}
        return sql.statement(template, table_name=self.table, geometry_name=self.geometry, **names, **parts)


def add_index(database: gdal.Dataset, table: str) -> None:
    names = SpatialTable.of(database, table)
    statements = [
        "PRAGMA cache_size = -100000",  # with the small default it takes half as long again
        names.statement("SELECT CreateSpatialIndex({table_name}, {geometry_name})"),
        _setting_extent(names),  # which fails if there is no index
    ]
    run_slow_sql(database, statements, database.GetLayerByName(table).GetFeatureCount())


def drop_triggers(database: gdal.Dataset, names: SpatialTable) -> list[str]:
    """They would count row by row. Returns the statements that make them again."""
    query = "SELECT name, sql FROM main.sqlite_master WHERE type = 'trigger' AND tbl_name = {table_name}"
    triggers = dict(select(database, names.statement(query)))
    select(database, *(sql.statement("DROP TRIGGER {name}", name=sql.name("main", name)) for name in triggers))
    return list(triggers.values())


def counting(names: SpatialTable) -> sql.Sql:
    """The statement to run after each that inserts rows, in place of the triggers that count them."""
    return names.statement(
        "UPDATE main.gpkg_ogr_contents SET feature_count = ifnull(feature_count, 0) + changes() "
        "WHERE table_name = {table_name}"
    )


def _setting_extent(names: SpatialTable) -> sql.Sql:
    """A table that was filled in bulk has no extent yet. Its index knows it, but for points at infinity."""
    return names.statement(
        "UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = "
        "(SELECT min(minx), min(miny), max(maxx), max(maxy) FROM {rtree} WHERE abs(minx + miny) < 1e38) "
        "WHERE min_x IS NULL AND table_name = {table_name}"
    )
