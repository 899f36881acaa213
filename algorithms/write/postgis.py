"""PostGIS: tables are made under another name, and renamed in one database transaction."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from uuid import uuid4

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsVectorLayer,
    QgsVectorLayerExporter,
    QgsWkbTypes,
)

from ...core import progress
from ...language import tr
from .. import sql
from ..compat import save_default_style_in_database
from ..data_sources import cut_to_bytes
from ..fields import free_name
from . import checks, fingerprints, layers, saved_styles
from .destinations import Destination
from .guards import Guard, edited_review
from .postgis_table import EarlierTable
from .postgres import Database, statement
from .stage import Stage, hand_over
from .table import Table

LOCK_ATTEMPTS = 30  # of a second each, for a table that another program is using
LARGEST_SRID = 998_999


class PostgisStage(Stage):
    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        super().__init__(destination, guard, warnings)
        self._database = Database(destination.uri)
        self._staged: dict[str, QgsDataSourceUri] = {}  # by parameter
        self._style_swap: list[str] = []
        self._swap: list[str] = []  # the statements that put all the tables in place

    def check(self, destination: Destination) -> None:
        """Takes no lock on the table, so a client that reads it holds nothing up."""
        with _as_refusal(destination):
            for name in (destination.uri.schema(), destination.uri.table()):
                if self._database.values("SELECT {name}::text::name::text", name=name) != [name]:
                    raise destination.refusal(tr("PostgreSQL would cut that name short."))
            self._database.rehearse([statement("CREATE TABLE {table} ()", table=_name(_aside(destination, "")))])
            earlier = self._earlier(destination)
            if not earlier.exists():
                return
            if earlier.shares_rows():
                raise destination.refusal(tr("That table shares its rows with another."))
            if not earlier.may_be_dropped():
                raise destination.refusal(tr("That name belongs to a view, or to a table of another user."))
            if attached := earlier.attached():
                cause = tr("That table cannot be replaced, because other objects depend on it: {objects}.")
                raise destination.refusal(cause.format(objects="; ".join(attached)))

    def check_reviews(self) -> None:
        for destination in self.destinations:
            with _as_refusal(destination):
                earlier = self._earlier(destination)
                if self.guard.is_review(earlier.column_names()):
                    saved = earlier.saved_fingerprint()
                    if not saved or saved != earlier.fingerprint():
                        raise edited_review(destination, bool(saved))

    def add_layer(self, destination: Destination, table: Table, style: saved_styles.Style | None) -> None:
        column = _geometry_column(destination, table)
        srid = self._srid(destination, table.crs) if column and table.crs.isValid() else None
        staged = _aside(destination, column)
        self._staged[destination.parameter] = staged

        if srid in (None, table.crs.postgisSrid()):
            written = _export(table, staged, destination)
        else:
            written = _export(replace(table, crs=QgsCoordinateReferenceSystem()), staged, destination)
            update = "SELECT UpdateGeometrySRID({schema}, {table}, {column}, {srid})"
            self._database.rows(update, schema=staged.schema(), table=staged.table(), column=column, srid=srid)
        (stored,) = self._database.values("SELECT count(*) FROM {table}", table=_name(staged))
        checks.check_count(destination, stored, written)
        if column:
            self._database.rows(
                "CREATE INDEX {index} ON {table} USING gist ({column})",
                index=sql.name(f"{staged.table()}_idx"),
                table=_name(staged),
                column=sql.name(column),
            )
        if self.guard.is_review(table.fields.names()):
            new = EarlierTable(self._database, _name(staged))
            saving = fingerprints.saving_as_index(new.fingerprint(), _name(staged), new.column_names()[0])
            self._database.run_together([saving])
        if style:
            self._add_style(style, staged, destination)

    def prepare(self) -> None:
        for destination in self.destinations:
            self._wait_until_free(destination)
            self.check(destination)
            with _as_refusal(destination):
                swap = self._swapping(destination)
                self._database.rehearse(swap)
            self._swap += swap
        self._swap += self._style_swap
        self._database.rehearse(self._style_swap)

    def commit(self) -> None:
        self._database.run_together(self._swap)

    def close(self, undo: bool) -> None:
        if not undo:
            return
        for staged in self._staged.values():
            self._database.rows("DROP TABLE IF EXISTS {table}", table=_name(staged))
            with suppress(OSError):  # the database may have no table of styles
                self._database.run_together(saved_styles.retiring(_styles_of(staged)))

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        """The id of a layer, because the address may hold a password."""
        column = self._staged[destination.parameter].geometryColumn()
        uri = _beside(destination, destination.table, column)
        return hand_over(QgsVectorLayer(uri.uri(False), uri.table(), "postgres", layers.unstyled()), context)

    def _earlier(self, destination: Destination) -> EarlierTable:
        return EarlierTable(self._database, _name(destination.uri))

    def _srid(self, destination: Destination, crs: QgsCoordinateReferenceSystem) -> int:
        """The database's number for the CRS. For some, such as EPSG:4979, QGIS has one that cannot be."""
        if 0 < crs.postgisSrid() <= LARGEST_SRID:
            return crs.postgisSrid()
        query = "SELECT srid FROM spatial_ref_sys WHERE auth_name || ':' || auth_srid = {code}"
        srids = self._database.values(query, code=crs.authid())
        if not srids:
            raise checks.lost_crs(destination)
        return int(srids[0])

    def _add_style(self, style: saved_styles.Style, staged: QgsDataSourceUri, destination: Destination) -> None:
        """QGIS saves it, because the columns of its table of styles depend on the version."""
        layer = QgsVectorLayer(staged.uri(False), "", "postgres", layers.unstyled())
        style(layer)
        if problem := save_default_style_in_database(layer, saved_styles.NAME):
            self.warn_unstyled(destination.table, problem)
            return
        rename = "UPDATE layer_styles SET f_table_name = {name} WHERE {rows}"
        self._style_swap += saved_styles.retiring(_styles_of(destination.uri))
        self._style_swap.append(statement(rename, name=destination.table, rows=_styles_of(staged)))

    def _wait_until_free(self, destination: Destination) -> None:
        if not self._earlier(destination).exists():
            return
        for _ in range(LOCK_ATTEMPTS):
            with suppress(OSError):
                self._database.rehearse([statement("LOCK TABLE {table}", table=_name(destination.uri))])
                return
            progress.allow_cancel()
        raise destination.error(tr("Another program is using that table. Try again later, or choose another name."))

    def _swapping(self, destination: Destination) -> list[str]:
        """The statements that replace the earlier table, if there is one, by the staged one."""
        staged = _name(self._staged[destination.parameter])
        earlier = self._earlier(destination)
        rename = statement("ALTER TABLE {staged} RENAME TO {name}", staged=staged, name=sql.name(destination.table))
        if not earlier.exists():
            return [rename]
        return [*earlier.dropping(), rename, *earlier.carrying_over(staged)]


@contextmanager
def _as_refusal(destination: Destination) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = tr("The database would not let it be written: {error}")
        raise destination.refusal(cause.format(error=error)) from error


def _geometry_column(destination: Destination, table: Table) -> str:
    """Empty for a table without geometry. It gets a free name, since QGIS would skip a field of the same name."""
    if table.wkb_type == QgsWkbTypes.Type.NoGeometry:
        return ""
    return free_name(destination.uri.geometryColumn() or "geom", table.fields)


def _export(table: Table, uri: QgsDataSourceUri, destination: Destination) -> int:
    """Make the table, and return how many rows were sent."""
    exporter = QgsVectorLayerExporter(uri.uri(False), "postgres", table.fields, table.wkb_type, table.crs)
    if exporter.errorMessage():
        raise checks.failure(destination, exporter.errorMessage())
    return layers.fill(exporter, table.batches, destination)


def _aside(destination: Destination, geometry_column: str) -> QgsDataSourceUri:
    """A new name to write the output under."""
    return _beside(destination, f"{cut_to_bytes(destination.table, 30)}_tmp_{uuid4().hex[:8]}", geometry_column)


def _beside(destination: Destination, table: str, geometry_column: str) -> QgsDataSourceUri:
    """The address of a table in the destination's schema."""
    uri = QgsDataSourceUri(destination.uri)
    uri.setDataSource(uri.schema(), table, geometry_column, "", uri.keyColumn())
    return uri


def _name(uri: QgsDataSourceUri) -> sql.Sql:
    return sql.name(uri.schema(), uri.table())


def _styles_of(uri: QgsDataSourceUri) -> sql.Sql:
    return statement("f_table_schema = {schema} AND f_table_name = {table}", schema=uri.schema(), table=uri.table())
