"""GeoPackage and SpatiaLite: tables are made in a file of their own.

It takes the destination's place only if that is an earlier result which nobody has open. Otherwise its tables
are swapped in by a database transaction, so no journal ever meets a file that it was not written for.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

from osgeo import gdal, ogr
from qgis.core import QgsSqliteUtils, QgsVectorLayer

from ...core import progress
from ...language import tr
from ..compat import gdal_exceptions, save_default_style_in_database
from ..formats import JOURNALS, format_of
from ..storage import select
from . import geopackage, layers, saved_styles
from .destinations import Destination
from .files import FileStage
from .guards import SYSTEM_TABLE, is_alike, is_held_open, other_layers
from .spatial_index import Indexing
from .table import Table
from .values import OGC_FID_AS_WRITTEN, noting_unplaced

ALL_TABLES = ["LIST_ALL_TABLES=YES"]  # those without geometry too
LONGEST_WAIT = 300  # seconds, for another program's lock
FEWEST_TO_INDEX_AHEAD = 50_000  # rows; with fewer, there is little to save
_text = QgsSqliteUtils.quotedString


class SqliteStage(FileStage):
    cost = 1
    _database: gdal.Dataset | None = None  # while a transaction is open on the destination
    _tables: tuple[str, ...] = ()
    _ahead: Indexing | None = None

    @property
    def _draft(self) -> Path:
        """QGIS writes SpatiaLite under no other suffix."""
        return self.staged if self.path.suffix == ".gpkg" else self.staged.with_suffix(".sqlite")

    def check(self, destination: Destination) -> None:
        name = destination.table.casefold()
        if destination.uri.table() and self.path.exists() and self.path.stat().st_size:
            with gdal_exceptions():
                database = gdal.OpenEx(str(self.path), open_options=ALL_TABLES)
                kinds = dict(select(database, "SELECT lower(name), type FROM sqlite_master"))
                is_plain = kinds.get(name) == "table" and name in _layers(database)
            if SYSTEM_TABLE.fullmatch(name) or name == "qgis_projects" or (name in kinds and not is_plain):
                raise destination.refusal(tr("That name belongs to a view, a raster or a system table."))

    def expect(self, destination: Destination, table: Table) -> None:
        """The index is a third of the work but needs no verdict, so it is built from the bare points meanwhile."""
        count = table.source.count if table.source else 0
        if self.path.suffix == ".gpkg" and table.copy and count > FEWEST_TO_INDEX_AHEAD and self._is_replaceable():
            layers.write_file(self._draft, destination, replace(table, batches=(), copy=None))
            with gdal_exceptions():
                database = _for_update(self._draft)
                points = geopackage.copying_points(database, destination.table, table.copy.source)
                self._ahead = Indexing(database, destination.table, count, points)

    def add_layer(self, destination: Destination, table: Table, style: saved_styles.Style | None) -> None:
        if self._ahead:
            with progress.share(0.5):
                self._ahead.finish()
        unplaced: list[int] = []
        if self.path.suffix != ".gpkg":
            table = noting_unplaced(table, unplaced)
        is_indexed = bool(table.copy and self._ahead and table.copy.reader.is_untouched())
        self.warnings += layers.write_file(self._draft, destination, table, refill=is_indexed)
        self._tables += (destination.table,)
        _undo_changes_by_qgis(self._draft, destination.table, unplaced)
        progress.advance(0)  # a chance to cancel, before saving the style waits for the disk
        if style:
            layer = QgsVectorLayer(f"{self._draft}|layername={destination.table}", "", "ogr", layers.unstyled())
            style(layer)
            if problem := save_default_style_in_database(layer, saved_styles.NAME):
                raise OSError(problem)

    def prepare(self) -> None:
        self._draft.rename(self.staged)
        if not self._is_replaceable():
            self._swap()
            return
        with gdal_exceptions():
            for table in progress.steps(self._tables):
                _index(_for_update(self.staged), table)
        super().prepare()

    def install(self) -> None:
        if self._database:
            return
        with suppress(FileExistsError):
            if self._is_replaceable():
                super().install()
                return
        self._swap()  # another run has come to the file meanwhile

    def commit(self) -> None:
        if self._database:
            with gdal_exceptions():
                self._database.CommitTransaction()
            self._database = None
        # GDAL drops SpatiaLite's statistics as it closes the file, and QGIS 3.22 would then count no features.
        with suppress(RuntimeError), gdal_exceptions():
            if self.path.suffix != ".gpkg" and _is_spatialite(database := _for_update(self.path)):
                names = "f_table_name, f_geometry_column"
                select(
                    database,
                    f"INSERT OR IGNORE INTO geometry_columns_statistics ({names}) SELECT {names} FROM geometry_columns",
                )  # nosec B608
                select(database, "SELECT UpdateLayerStatistics()")

    def close(self, undo: bool) -> None:
        if self._ahead:
            self._ahead.stop()
        if self._database:
            with gdal_exceptions():
                select(self._database, "PRAGMA query_only = ON")  # or GDAL would save the dropped table's count
            with layers.gdal_messages():  # closing it rolls back
                self._database = None
        super().close(undo)

    def _is_replaceable(self) -> bool:
        if not self.path.exists() or not self.path.stat().st_size:
            return True
        in_use = is_held_open(self.path) or any(Path(f"{self.path}{ending}").exists() for ending in JOURNALS)
        if in_use or self.destination.uri.table() or other_layers(self.destination, self.path):
            return False
        with gdal_exceptions():
            database = gdal.OpenEx(str(self.path), open_options=ALL_TABLES)
            saved = database.GetLayerByName(saved_styles.TABLE) or []
            return all(style["styleName"] == saved_styles.NAME for style in saved)

    @gdal_exceptions()
    def _swap(self) -> None:
        database = self._database = _locked(self.path)
        self.check_locked(database)
        staged = gdal.OpenEx(str(self.staged), gdal.OF_VECTOR)
        for table in progress.steps(self._tables):
            earlier = _layers(database)
            # In a whole file, a driver may have laundered the earlier layer's name.
            alike = [] if self.destination.uri.table() else [name for name in earlier if is_alike(name, table)]
            if (name := next(iter(alike), table.casefold())) in earlier:
                column = database.GetLayer(earlier[name]).GetGeometryColumn()
                database.DeleteLayer(earlier[name])
                if _is_spatialite(database):  # where GDAL misses a name with capitals
                    select(database, f"SELECT DiscardGeometryColumn({_text(name)}, {_text(column)})")
            with progress.share(0.7):
                _copy(staged.GetLayerByName(table), database, format_of(self.path).options)
            _index(database, table)
            if saved_styles.TABLE in earlier:
                for sql in saved_styles.retiring(f"f_table_name = {_text(table)}"):
                    select(database, sql)
        if staged.GetLayerByName(saved_styles.TABLE) is not None:
            _copy(staged.GetLayerByName(saved_styles.TABLE), database, ())
        database.FlushCache()
        del staged
        self.staged.unlink()  # which leaves the commit room on the disk


def _for_update(path: Path) -> gdal.Dataset:
    return gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, open_options=ALL_TABLES)


@gdal_exceptions()
def _undo_changes_by_qgis(path: Path, table: str, unplaced: list[int]) -> None:
    """It renames a key ogc_fid, and writes a missing geometry as an empty one, which SpatiaLite puts at 0, 0."""
    database, quoted = _for_update(path), QgsSqliteUtils.quotedIdentifier
    layer, name = database.GetLayerByName(table), quoted(table)
    key, column = layer.GetFIDColumn(), layer.GetGeometryColumn()
    if column and (unplaced or path.suffix == ".gpkg"):
        numbered = f"SELECT {quoted(key)} AS id, row_number() OVER (ORDER BY {quoted(key)}) AS n FROM {name}"  # nosec B608
        listed = f"{quoted(key)} IN (SELECT id FROM ({numbered}) WHERE n IN ({str(unplaced)[1:-1]}))"  # nosec B608
        rows = listed if unplaced else f"ST_IsEmpty({quoted(column)})"
        select(database, f"UPDATE {name} SET {quoted(column)} = NULL WHERE {rows}")  # nosec B608
    if key == OGC_FID_AS_WRITTEN:
        select(database, f"ALTER TABLE {name} RENAME COLUMN {OGC_FID_AS_WRITTEN} TO ogc_fid")


def _is_spatialite(database: gdal.Dataset) -> bool:
    return bool(select(database, "SELECT name FROM sqlite_master WHERE name = 'spatialite_history'"))


def _layers(database: gdal.Dataset) -> dict[str, int]:
    return {database.GetLayer(index).GetName().casefold(): index for index in range(database.GetLayerCount())}


def _locked(path: Path) -> gdal.Dataset:
    """The database, in a transaction that keeps other writers out."""
    deadline, known_schema = monotonic() + LONGEST_WAIT, None
    while True:
        try:
            database = _for_update(path)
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
        with layers.gdal_messages():
            database = None
        progress.advance(0)


def _copy(layer: ogr.Layer, database: gdal.Dataset, options: Sequence[str]) -> None:
    """As a new table, or to the end of one. GDAL's own copying would commit our transaction."""
    is_new = layer.GetName().casefold() not in _layers(database)
    if is_new:
        options = [*options, f"FID={layer.GetFIDColumn()}", f"GEOMETRY_NAME={layer.GetGeometryColumn() or 'geom'}"]
        created = database.CreateLayer(layer.GetName(), layer.GetSpatialRef(), layer.GetGeomType(), options)
        created.CreateFields(layer.schema)
    target, left = database.GetLayerByName(layer.GetName()), layer.GetFeatureCount()
    row = ogr.Feature(target.GetLayerDefn())
    for feature in layer:
        row.SetFrom(feature)
        row.SetFID(feature.GetFID() if is_new else ogr.NullFID)
        target.CreateFeature(row)
        if not (left := left - 1) % 1000:
            progress.advance(1000 / (left + 1000))


def _index(database: gdal.Dataset, table: str) -> None:
    layer = database.GetLayerByName(table)
    if database.GetDriver().ShortName == "GPKG" and layer.GetGeometryColumn():
        names = ", ".join(map(_text, (table, layer.GetGeometryColumn())))
        if select(database, f"SELECT HasSpatialIndex({names})") != [[1]]:
            Indexing(database, table, layer.GetFeatureCount()).finish()
