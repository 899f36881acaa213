"""A connection to a PostgreSQL database that never leaves a transaction open."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProviderRegistry

from .. import sql

# A wait for a lock cannot be cancelled, and holds up other clients too, so each is short.
SHORT_WAIT = "SET LOCAL lock_timeout = '1s'"
# Inside a block, this takes back all that the block has done.
TAKE_BACK = "RAISE SQLSTATE 'SO000'; EXCEPTION WHEN SQLSTATE 'SO000' THEN NULL"


class Database:
    """Every method raises OSError with the server's message."""

    def __init__(self, uri: QgsDataSourceUri) -> None:
        registry: Any = QgsProviderRegistry.instance()
        self._connection = registry.providerMetadata("postgres").createConnection(uri.connectionInfo(False), {})

    def rows(self, template: str, **parts: str | int) -> list[list[Any]]:
        """Run one statement, filled in as `statement` does it, and return its rows."""
        try:
            return self._connection.executeSql(f"{SHORT_WAIT}; {statement(template, **parts)}")
        except Exception as error:  # of a class that depends on the version of QGIS
            message = str(error).rpartition("ERROR:")[2]
            raise OSError(" ".join(message.split())) from error

    def values(self, template: str, **parts: str | int) -> list[Any]:
        """Like `rows`, for a query of one column."""
        return [value for (value,) in self.rows(template, **parts)]

    def run_together(self, statements: Sequence[str]) -> None:
        """Run all the statements, or none."""
        self.rows("DO {block}", block=f"BEGIN {'; '.join(statements)}; END")

    def rehearse(self, statements: Sequence[str]) -> None:
        """Run the statements and take them back, to see whether they would succeed."""
        self.run_together([*statements, TAKE_BACK])


def statement(template: str, **parts: str | int) -> sql.Sql:
    """Like `sql.statement`, with texts quoted for PostgreSQL."""
    for key, part in parts.items():
        if type(part) is str:
            parts[key] = sql.postgres_text(part)
    return sql.statement(template, **parts)
