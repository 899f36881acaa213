"""PostGIS: tables are made under another name, and renamed in one database transaction."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any
from uuid import uuid4

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerExporter,
    QgsWkbTypes,
)

from ...language import tr
from ..compat import save_default_style_in_database
from ..fields import free_name
from . import layers, saved_styles
from .destinations import Destination
from .guards import Guard
from .stage import Stage, kept
from .table import Table

# Wait no longer for a table that another program is using.
PATIENCE = "SET LOCAL lock_timeout = '10s'"


class PostgisStage(Stage):
    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        super().__init__(destination, guard, warnings)
        self._staged: list[QgsDataSourceUri] = []
        self._results: dict[str, QgsDataSourceUri] = {}
        self._swap: list[str] = []

    @cached_property
    def _connection(self) -> Any:
        registry: Any = QgsProviderRegistry.instance()
        return registry.providerMetadata("postgres").createConnection(self.destination.uri.connectionInfo(False), {})

    def check(self, destination: Destination) -> None:
        table = _table(destination.uri)
        try:
            # Dropping does not cascade, so it is refused where a view or a foreign key needs the table.
            self._rehearse([f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} ()"])
            family = f"SELECT 1 FROM pg_inherits WHERE to_regclass({_text(table)}) IN (inhrelid, inhparent)"  # nosec B608
            if self._execute(family):
                raise destination.refusal(tr("That table shares its rows with another."))
        except OSError as error:
            cause = tr("The database would not let it be written: {error}")
            raise destination.refusal(cause.format(error=error)) from error

    def add_layer(self, destination: Destination, table: Table, style: saved_styles.Style | None) -> None:
        schema, name = destination.uri.schema(), destination.uri.table()
        key = destination.uri.keyColumn()
        # QGIS would skip a field that is named like the geometry.
        column = free_name(destination.uri.geometryColumn() or "geom", table.fields)
        column = "" if table.wkb_type == QgsWkbTypes.Type.NoGeometry else column
        if column and table.crs.isValid() and not table.crs.postgisSrid():
            raise layers.lost_crs(destination)
        staged, result = QgsDataSourceUri(destination.uri), QgsDataSourceUri(destination.uri)
        staged.setDataSource(
            schema, f"{name.encode()[:30].decode(errors='ignore')}_tmp_{uuid4().hex[:8]}", column, "", key
        )
        result.setDataSource(schema, name, column, "", key)
        self._staged.append(staged)
        self._results[destination.parameter] = result

        exporter = QgsVectorLayerExporter(staged.uri(False), "postgres", table.fields, table.wkb_type, table.crs)
        if exporter.errorMessage():
            raise layers.failure(destination, exporter.errorMessage())
        written = layers.fill(exporter, table.batches, destination)
        del exporter
        if column:
            self._execute(f"CREATE INDEX ON {_table(staged)} USING gist ({_name(column)})")
        layers.check_count(destination, self._execute(f"SELECT count(*) FROM {_table(staged)}")[0][0], written)  # nosec B608
        self._swap += (
            f"DROP TABLE IF EXISTS {_table(result)}",
            f"ALTER TABLE {_table(staged)} RENAME TO {_name(name)}",
        )
        if style:
            layer = QgsVectorLayer(staged.uri(False), "", "postgres", layers.unstyled())
            style(layer)
            problem = save_default_style_in_database(layer, saved_styles.NAME)
            self.warn_unstyled(name, problem)
            if not problem:
                rename = f"UPDATE {saved_styles.TABLE} SET f_table_name = {_text(name)} WHERE {_styles_of(staged)}"  # nosec B608
                self._swap += (*saved_styles.retiring(_styles_of(result)), rename)

    def prepare(self) -> None:
        self._rehearse(self._swap)

    def commit(self) -> None:
        self._execute(f"DO {_text('; '.join([f'BEGIN {PATIENCE}', *self._swap, 'END']))}")

    def close(self, undo: bool) -> None:
        for staged in self._staged if undo else ():
            self._execute(f"DROP TABLE IF EXISTS {_table(staged)}")
            with suppress(OSError):  # there may be no styles
                self._execute(saved_styles.retiring(_styles_of(staged))[0])

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        """The id of a layer, because the address may hold a password."""
        uri = self._results[destination.parameter]
        return kept(QgsVectorLayer(uri.uri(False), uri.table(), "postgres", layers.unstyled()), context)

    def _rehearse(self, statements: list[str]) -> None:
        """Run them and take them back, within one statement, so that no transaction can be left open."""
        ending = "RAISE SQLSTATE 'SO000'; EXCEPTION WHEN SQLSTATE 'SO000' THEN NULL; END"
        self._execute(f"DO {_text('; '.join([f'BEGIN {PATIENCE}', *statements, ending]))}")

    def _execute(self, sql: str) -> list[list[Any]]:
        try:
            return self._connection.executeSql(sql)
        except Exception as error:  # of a class that depends on the version of QGIS
            raise OSError(" ".join(str(error).rpartition("ERROR:")[2].split())) from error


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _table(uri: QgsDataSourceUri) -> str:
    return f"{_name(uri.schema())}.{_name(uri.table())}"


def _styles_of(uri: QgsDataSourceUri) -> str:
    return f"f_table_schema = {_text(uri.schema())} AND f_table_name = {_text(uri.table())}"
