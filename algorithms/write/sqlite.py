"""GeoPackage, SpatiaLite and plain SQLite: the tables are first made in a file of their own, the draft.

The draft takes the destination's place only if that is an earlier result which nobody has open. Otherwise its tables
are swapped in by a database transaction, so that no journal ever meets a file that it was not written for.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from time import monotonic

from osgeo import gdal

from ...core import progress
from ...language import tr
from .. import sql
from ..compat import gdal_exceptions
from ..data_sources import layer_names
from ..formats import GEOPACKAGE, JOURNALS, SPATIALITE, SQLITE, Format
from ..metadata import as_qmd
from ..sql import select
from . import bulk, fingerprints
from .destinations import Destination
from .files import FileStage
from .guards import SYSTEM_TABLE, Guard, has_contents, is_held_open, laundered, other_layers
from .layers import gdal_messages, open_database, open_draft, write_file
from .layout import Layout
from .stage import STYLE_NAME, Style, retiring_styles, save_style, unstyled
from .table import Table

STYLES = "layer_styles"  # the table in which QGIS keeps them
LONGEST_WAIT = 300  # seconds, for another program's lock
WITHOUT_COMMITTING = ("-gt", "0", "-lyr_transaction")  # or ogr2ogr would end our transaction
QGIS_STANDARD = "http://mrcc.com/qgis.dtd"  # by this name QGIS knows its own metadata in a GeoPackage
INDEX_ROWS_PER_PAGE = 200  # of the spatial index's table of keys, which is filled in no order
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
LIST_IN_STATISTICS = """
    INSERT OR IGNORE INTO geometry_columns_statistics (f_table_name, f_geometry_column)
    SELECT f_table_name, f_geometry_column FROM geometry_columns
"""


class SqliteStage(FileStage):
    cost = 1

    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        super().__init__(destination, guard, warnings)
        self._database: gdal.Dataset | None = None  # while a transaction is open on the destination
        self._tables: dict[str, list[str]] = {}  # those in the draft, each with its description for a GeoPackage

    @cached_property
    def _format(self) -> Format:
        if self.destination.format is GEOPACKAGE:
            return GEOPACKAGE
        if self.destination.provider == "spatialite":
            return SPATIALITE
        with gdal_exceptions():
            return SPATIALITE if has_contents(self.path) and _is_spatialite(open_database(self.path)) else SQLITE

    @gdal_exceptions()
    def check(self, destination: Destination) -> None:
        if not destination.uri.table() or not has_contents(self.path):
            return
        name = destination.table.casefold()
        database = open_database(self.path)
        kind = dict(select(database, "SELECT lower(name), type FROM sqlite_master")).get(name)
        is_layer = kind == "table" and self._earlier_table(database, name)
        if SYSTEM_TABLE.fullmatch(name) or name == "qgis_projects" or (kind and not is_layer):
            raise destination.refusal(tr("That name belongs to a view, a raster or a system table."))

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        layout = Layout(table, self._format, destination)
        self.warnings += write_file(self.staged, layout)
        self._tables[destination.table] = _describing(layout)
        progress.allow_cancel()  # a chance to cancel, before saving the style waits for the disk
        if style and (problem := save_style(style, unstyled(f"{self.staged}|layername={destination.table}"))):
            raise OSError(problem)

    def prepare(self) -> None:
        with gdal_exceptions():
            if not self._is_replaceable():
                self._swap_tables()
                return
            for table in progress.steps(list(self._tables)):
                self._complete(open_draft(self.staged, self._format), table)
        super().prepare()

    def check_stored_reviews(self) -> None:
        if not self._database:  # or they were checked when it was locked
            self._check_reviews_in(open_database(self.path))

    @gdal_exceptions()
    def install(self) -> None:
        if self._database:
            return
        with suppress(FileExistsError):
            if self._is_replaceable():
                super().install()
                return
        self._swap_tables()  # another run has come to the file meanwhile

    @gdal_exceptions()
    def commit(self) -> None:
        if self._database:
            self._database.CommitTransaction()
            self._database = None

    def close(self, undo: bool) -> None:
        was_touched = bool(self._database) or not undo
        if self._database and self._format is GEOPACKAGE:
            with gdal_exceptions():
                select(self._database, "PRAGMA query_only = ON")  # or GDAL would save the dropped table's count
        with gdal_messages({}):
            self._database = None  # closing it rolls back
        super().close(undo)
        if was_touched and self._format is SPATIALITE:
            # GDAL drops the statistics as it closes the file, and QGIS 3.22 would then count no features.
            with suppress(RuntimeError), gdal_exceptions():
                select(open_database(self.path, gdal.OF_UPDATE), LIST_IN_STATISTICS, "SELECT UpdateLayerStatistics()")

    def _is_replaceable(self) -> bool:
        """Whether the draft may take the place of the whole file."""
        if not has_contents(self.path):
            return True
        has_journal = any(Path(f"{self.path}{ending}").exists() for ending in JOURNALS)
        if has_journal or is_held_open(self.path):
            return False
        if self.destination.uri.table() or other_layers(self.destination, self.path):
            return False
        database = open_database(self.path)
        return all(style["styleName"] == STYLE_NAME for style in database.GetLayerByName(STYLES) or [])

    def _check_reviews_in(self, database: gdal.Dataset) -> None:
        for destination in self.destinations:
            table = self._earlier_table(database, destination.table)
            if table and self.guard.is_review(_column_names(database, table)):
                query = "SELECT name FROM pragma_index_list({table})"
                indexes = [name for (name,) in select(database, query, table=table)]
                fingerprints.check_index(destination, indexes, partial(fingerprints.of_sqlite_table, database, table))

    def _complete(self, database: gdal.Dataset, table: str) -> None:
        """The last step for a table, in the file where it will stay."""
        layer = database.GetLayerByName(table)
        if self._format is GEOPACKAGE and layer.GetGeometryColumn():
            _add_spatial_index(database, table)
            select(database, *self._tables[table])
            if table in self.metadata:  # QGIS's own call would need a second connection, outside our transaction
                layer.SetMetadataItem("PLACEHOLDER", "1")  # GDAL then makes the standard's tables, and a row for us
                select(database, SET_METADATA, standard=QGIS_STANDARD, qmd=as_qmd(self.metadata[table]), table=table)
        names = _column_names(database, table)
        if self.guard.is_review(names):
            fingerprint = fingerprints.of_sqlite_table(database, table)
            select(database, fingerprints.saving_as_index(fingerprint, sql.name(table), names[0]))

    def _swap_tables(self) -> None:
        """Put the draft's tables in the destination, in a transaction that is left open."""
        database = self._database = _locked(self.path)
        self._check_reviews_in(database)
        draft = open_database(self.staged)
        for table in progress.steps(list(self._tables)):
            if earlier := self._earlier_table(database, table):
                _delete(database, earlier)
            with progress.share(0.7):
                _copy(draft, table, database, self._format.layer_options)
            self._complete(database, table)
            if STYLES in layer_names(database):
                select(database, *retiring_styles(sql.statement("f_table_name = {table}", table=table)))
        if STYLES in layer_names(draft):
            _copy(draft, STYLES, database, ())
        database.FlushCache()
        del draft
        self.staged.unlink()  # which leaves the commit room on the disk

    def _earlier_table(self, database: gdal.Dataset, table: str) -> str | None:
        """The one that this table replaces. In a whole file, a driver may have laundered its name."""
        plain = str.casefold if self.destination.uri.table() else laundered
        return next((name for name in layer_names(database) if plain(name) == plain(table)), None)


def _describing(layout: Layout) -> list[str]:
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


def _add_spatial_index(geopackage: gdal.Dataset, table: str) -> None:
    """Left to itself, GDAL would build it while closing the file, deaf to Cancel."""
    layer = geopackage.GetLayerByName(table)
    column, count = layer.GetGeometryColumn(), layer.GetFeatureCount()
    cache = f"PRAGMA cache_size = {1000 + count // INDEX_ROWS_PER_PAGE}"  # with too few it takes half as long again
    index = sql.statement("SELECT CreateSpatialIndex({table}, {column})", table=table, column=column)
    extent = sql.statement(EXTENT_OF_INDEX, index=sql.name(f"rtree_{table}_{column}"), table=table)
    sql.run_slow(geopackage, [cache, index, extent], count)  # the extent fails if no index was made


def _is_spatialite(database: gdal.Dataset) -> bool:
    return bool(select(database, "SELECT name FROM sqlite_master WHERE name = 'spatialite_history'"))


def _column_names(database: gdal.Dataset, table: str) -> list[str]:
    return [column.GetName() for column in database.GetLayerByName(table).schema]


def _locked(path: Path) -> gdal.Dataset:
    """The database, in a transaction that keeps other writers out."""
    deadline = monotonic() + LONGEST_WAIT
    known_schema = None
    while True:
        try:
            database = open_database(path, gdal.OF_UPDATE)
            select(database, "PRAGMA busy_timeout = 200")
            # GDAL must know of the transaction, but its own would take the lock only halfway through.
            database.StartTransaction()
            select(database, "END", "BEGIN EXCLUSIVE")
            # GDAL listed the tables before the lock was ours, so open again until they are seen not to have changed.
            schema = select(database, "PRAGMA schema_version")
            if schema == known_schema:
                return database
            known_schema = schema
            database.RollbackTransaction()
        except RuntimeError as error:
            if "locked" not in str(error) or monotonic() > deadline:
                raise
        with gdal_messages({}):
            database = None
        progress.allow_cancel()


def _delete(database: gdal.Dataset, table: str) -> None:
    column = database.GetLayerByName(table).GetGeometryColumn()
    database.DeleteLayer(layer_names(database).index(table))
    if database.GetDriver().ShortName == "SQLite" and _is_spatialite(database):  # GDAL misses a name with capitals
        select(database, "SELECT DiscardGeometryColumn({table}, {column})", table=table, column=column)


def _copy(draft: gdal.Dataset, table: str, database: gdal.Dataset, options: Sequence[str]) -> None:
    """As a new table with the same keys, or to the end of one."""
    is_new = table not in layer_names(database)
    if is_new:
        layer = draft.GetLayerByName(table)
        options = [*options, f"FID={layer.GetFIDColumn()}", f"GEOMETRY_NAME={layer.GetGeometryColumn() or 'geom'}"]
        database.CreateLayer(table, layer.GetSpatialRef(), layer.GetGeomType(), options).CreateFields(layer.schema)
    bulk.append_rows(database, Path(draft.GetDescription()), [*WITHOUT_COMMITTING, table], keeps_keys=is_new)
