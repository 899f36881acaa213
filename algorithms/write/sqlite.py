"""Databases in a file: the tables are first made in a file of their own, the draft.

The draft takes the destination's place only if that is an earlier result which nobody has open. Otherwise its tables
are swapped in by a database transaction, so that no journal ever meets a file that it was not written for.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from time import monotonic

from osgeo import gdal
from qgis.core import QgsVectorLayer

from ...core import progress
from ...language import tr
from .. import sql
from ..compat import gdal_exceptions
from ..formats import GEOPACKAGE, JOURNALS, SPATIALITE, SQLITE, Format
from ..sql import select
from . import bulk, fingerprints, layers
from .destinations import Destination
from .files import FileStage
from .guards import SYSTEM_TABLE, edited_review, has_contents, is_alike, is_held_open, other_layers
from .layers import Messages
from .stage import STYLE_NAME, Style, retiring_styles, save_style
from .table import Table

STYLES = "layer_styles"  # the table in which QGIS keeps them
LONGEST_WAIT = 300  # seconds, for another program's lock
WITHOUT_COMMITTING = ("-gt", "0", "-lyr_transaction")  # or ogr2ogr would end our transaction


class DatabaseStage(FileStage):
    """What GeoPackage, SpatiaLite and plain SQLite have in common."""

    cost = 1
    _database: gdal.Dataset | None = None  # while a transaction is open on the destination
    _tables: tuple[str, ...] = ()

    @property
    def file_format(self) -> Format:
        raise NotImplementedError

    def write(self, destination: Destination, table: Table) -> None:
        """Add the table to the draft."""
        self.warnings += layers.write_file(self.staged, destination, table, self.file_format)

    def complete(self, database: gdal.Dataset, table: str) -> None:
        """The last step for a table, in the file where it will stay."""

    def copy_table(self, staged: gdal.Dataset, table: str, database: gdal.Dataset) -> None:
        _copy(staged, table, database, self.file_format.layer_options)

    def delete_table(self, database: gdal.Dataset, table: str) -> None:
        database.DeleteLayer(_layer_numbers(database)[table])

    def check(self, destination: Destination) -> None:
        if not destination.uri.table() or not has_contents(self.path):
            return
        name = destination.table.casefold()
        with gdal_exceptions():
            database = _open_to_read(self.path)
            kinds = dict(select(database, "SELECT lower(name), type FROM sqlite_master"))
            is_layer = kinds.get(name) == "table" and name in _layer_numbers(database)
        if SYSTEM_TABLE.fullmatch(name) or name == "qgis_projects" or (name in kinds and not is_layer):
            raise destination.refusal(tr("That name belongs to a view, a raster or a system table."))

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        self.write(destination, table)
        self._tables += (destination.table,)
        progress.allow_cancel()  # a chance to cancel, before saving the style waits for the disk
        if style:
            layer = QgsVectorLayer(f"{self.staged}|layername={destination.table}", "", "ogr", layers.unstyled())
            if problem := save_style(style, layer):
                raise OSError(problem)

    def prepare(self) -> None:
        if not self.is_replaceable():
            self._swap_tables()
            return
        with gdal_exceptions():
            for table in progress.steps(self._tables):
                self._finish(layers.open_draft(self.staged, self.file_format), table)
        super().prepare()

    def check_stored_reviews(self) -> None:
        if not self._database:  # or they were checked when it was locked
            self._check_reviews_in(_open_to_read(self.path))

    def install(self) -> None:
        if self._database:
            return
        with suppress(FileExistsError):
            if self.is_replaceable():
                super().install()
                return
        self._swap_tables()  # another run has come to the file meanwhile

    def commit(self) -> None:
        if self._database:
            with gdal_exceptions():
                self._database.CommitTransaction()
            self._database = None

    def close(self, undo: bool) -> None:
        if self._database:
            if self.file_format is GEOPACKAGE:
                with gdal_exceptions():
                    select(self._database, "PRAGMA query_only = ON")  # or GDAL would save the dropped table's count
            with Messages().collecting():
                self._database = None  # closing it rolls back
        super().close(undo)

    def is_replaceable(self) -> bool:
        """Whether the draft may take the place of the whole file."""
        if not has_contents(self.path):
            return True
        has_journal = any(Path(f"{self.path}{ending}").exists() for ending in JOURNALS)
        if has_journal or is_held_open(self.path):
            return False
        if self.destination.uri.table() or other_layers(self.destination, self.path):
            return False
        with gdal_exceptions():
            database = _open_to_read(self.path)
            styles = database.GetLayerByName(STYLES) or []
            return all(style["styleName"] == STYLE_NAME for style in styles)

    def _check_reviews_in(self, database: gdal.Dataset) -> None:
        for destination in self.destinations:
            table = self._earlier_table(database, destination.table)
            if table and self.guard.is_review(_column_names(database, table)):
                indexes = select(database, sql.statement("SELECT name FROM pragma_index_list({table})", table=table))
                saved = fingerprints.saved_as_index(name for (name,) in indexes)
                if not saved or saved != fingerprints.of_sqlite_table(database, table):
                    raise edited_review(destination, bool(saved))

    def _finish(self, database: gdal.Dataset, table: str) -> None:
        self.complete(database, table)
        names = _column_names(database, table)
        if self.guard.is_review(names):
            fingerprint = fingerprints.of_sqlite_table(database, table)
            select(database, fingerprints.saving_as_index(fingerprint, sql.name(table), names[0]))

    @gdal_exceptions()
    def _swap_tables(self) -> None:
        """Put the draft's tables in the destination, in a transaction that is left open."""
        database = self._database = _locked(self.path)
        self._check_reviews_in(database)
        staged = _open_to_read(self.staged)
        for table in progress.steps(self._tables):
            if earlier := self._earlier_table(database, table):
                self.delete_table(database, earlier.casefold())
            with progress.share(0.7):
                self.copy_table(staged, table, database)
            self._finish(database, table)
            if STYLES in _layer_numbers(database):
                for statement in retiring_styles(sql.statement("f_table_name = {table}", table=table)):
                    select(database, statement)
        if STYLES in _layer_numbers(staged):
            _copy(staged, STYLES, database, ())
        database.FlushCache()
        del staged
        self.staged.unlink()  # which leaves the commit room on the disk

    def _earlier_table(self, database: gdal.Dataset, table: str) -> str | None:
        """The one that this table replaces."""
        names = [database.GetLayer(index).GetName() for index in range(database.GetLayerCount())]
        if self.destination.uri.table():
            return next((name for name in names if name.casefold() == table.casefold()), None)
        # In a whole file, a driver may have laundered the earlier layer's name.
        return next((name for name in names if is_alike(name, table)), None)


class SqliteStage(DatabaseStage):
    """SpatiaLite, or plain SQLite."""

    @cached_property
    def file_format(self) -> Format:
        if self.destination.provider == "spatialite":
            return SPATIALITE
        with gdal_exceptions():
            return SPATIALITE if has_contents(self.path) and _is_spatialite(_open_to_read(self.path)) else SQLITE

    def delete_table(self, database: gdal.Dataset, table: str) -> None:
        column = database.GetLayer(_layer_numbers(database)[table]).GetGeometryColumn()
        super().delete_table(database, table)
        if _is_spatialite(database):  # where GDAL misses a name with capitals
            select(
                database, sql.statement("SELECT DiscardGeometryColumn({table}, {column})", table=table, column=column)
            )

    def close(self, undo: bool) -> None:
        was_touched = bool(self._database) or not undo
        super().close(undo)
        if not was_touched:
            return
        # GDAL drops SpatiaLite's statistics as it closes the file, and QGIS 3.22 would then count no features.
        with suppress(RuntimeError), gdal_exceptions():
            database = layers.open_database(self.path)
            if _is_spatialite(database):
                select(
                    database,
                    "INSERT OR IGNORE INTO geometry_columns_statistics (f_table_name, f_geometry_column) "
                    "SELECT f_table_name, f_geometry_column FROM geometry_columns",
                )
                select(database, "SELECT UpdateLayerStatistics()")


def _open_to_read(path: Path) -> gdal.Dataset:
    return gdal.OpenEx(str(path), open_options=["LIST_ALL_TABLES=YES"])


def _is_spatialite(database: gdal.Dataset) -> bool:
    return bool(select(database, "SELECT name FROM sqlite_master WHERE name = 'spatialite_history'"))


def _column_names(database: gdal.Dataset, table: str) -> list[str]:
    return [column.GetName() for column in database.GetLayerByName(table).schema]


def _layer_numbers(database: gdal.Dataset) -> dict[str, int]:
    """By name, in lower case."""
    return {database.GetLayer(index).GetName().casefold(): index for index in range(database.GetLayerCount())}


def _locked(path: Path) -> gdal.Dataset:
    """The database, in a transaction that keeps other writers out."""
    deadline = monotonic() + LONGEST_WAIT
    known_schema = None
    while True:
        try:
            database = layers.open_database(path)
            select(database, "PRAGMA busy_timeout = 200")
            # GDAL must know of the transaction, but its own would take the lock only halfway through.
            database.StartTransaction()
            select(database, "END")
            select(database, "BEGIN EXCLUSIVE")
            # GDAL listed the tables before the lock was ours, so open again until they are seen not to have changed.
            schema = select(database, "PRAGMA schema_version")
            if schema == known_schema:
                return database
            known_schema = schema
            database.RollbackTransaction()
        except RuntimeError as error:
            if "locked" not in str(error) or monotonic() > deadline:
                raise
        with Messages().collecting():
            database = None
        progress.allow_cancel()


def _copy(draft: gdal.Dataset, table: str, database: gdal.Dataset, options: Sequence[str]) -> None:
    """As a new table with the same keys, or to the end of one."""
    is_new = table.casefold() not in _layer_numbers(database)
    if is_new:
        layer = draft.GetLayerByName(table)
        options = [*options, f"FID={layer.GetFIDColumn()}", f"GEOMETRY_NAME={layer.GetGeometryColumn() or 'geom'}"]
        database.CreateLayer(table, layer.GetSpatialRef(), layer.GetGeomType(), options).CreateFields(layer.schema)
    keys = "-preserve_fid" if is_new else "-unsetFid"
    bulk.append_rows(database, Path(draft.GetDescription()), [*WITHOUT_COMMITTING, keys, table])
