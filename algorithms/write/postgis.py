"""PostGIS: tables are made under another name, and renamed in one database transaction.

The new table is given the earlier one's owner, grants, comments and indexes. Refilling the earlier table would keep
some of those by itself, but it would stay locked for seconds, deaf to Cancel, and columns cannot be put in a new order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerExporter,
    QgsWkbTypes,
)

from ...core import progress
from ...language import cut_to_bytes, tr
from .. import sql
from ..attributes import free_name
from ..formats import POSTGIS
from . import fingerprints, layers
from .destinations import Destination
from .guards import Guard, edited_review
from .stage import Stage, Style, hand_over, retiring_styles, save_style
from .table import Table

LOCK_ATTEMPTS = 30  # of a second each, for a table that another program is using
LARGEST_SRID = 998_999

# Matches the names of the tables that we write aside, and so those of the indexes that we gave them.
OUR_NAMES = "_tmp_[0-9a-f]{8}|" + fingerprints.INDEX_NAME

# What needs the table, such as a view; and what goes with it and is not carried over, such as a policy or a trigger.
# Its primary key, its defaults and its sequences are part of its columns, which the result brings anew.
ATTACHED = """
    SELECT DISTINCT pg_describe_object(classid, objid, 0)
    FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = to_regclass({table}) AND deptype <> 'i'
        AND classid <> 'pg_attrdef'::regclass
        AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_constraint WHERE contype IN ('p', 'n'))
        AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_class WHERE relkind IN ('i', 'S'))
    UNION SELECT 'ROW LEVEL SECURITY' FROM pg_class WHERE oid = to_regclass({table}) AND relrowsecurity
    UNION SELECT format('GRANT (%I)', attname) FROM pg_attribute
        WHERE attrelid = to_regclass({table}) AND attacl IS NOT NULL AND NOT attisdropped
    ORDER BY 1
"""
COLUMNS = """
    SELECT attname::text FROM pg_attribute
    WHERE attrelid = to_regclass({table}) AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""
SEQUENCES = """
    SELECT pg_get_serial_sequence({table}, attname) FROM pg_attribute
    WHERE attrelid = to_regclass({table}) AND attnum > 0 AND NOT attisdropped
        AND pg_get_serial_sequence({table}, attname) IS NOT NULL
"""
INDEX_NAMES = """
    SELECT relname::text FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = to_regclass({table})
"""
# A sum does not depend on the order of the rows, nor their binary form on a client's settings.
SUM_OF_ROW_HASHES = """
    SELECT coalesce(sum(('x' || left(md5(record_send(stored.*)), 16))::bit(64)::bigint), 0)::text
    FROM {table} AS stored WHERE ctid >= {start}::tid AND ctid < {end}::tid
"""
PAGES = "SELECT pg_relation_size(to_regclass({table})) / current_setting('block_size')::int"
PAGES_PER_STEP = 10_000  # a run can be cancelled between two steps
# Changes with every change to the rows, since xmin is the transaction that last wrote a row.
STATE = "SELECT concat(count(*), ' ', sum(xmin::text::bigint)) FROM {table}"

# Each of these queries gives statements, to be run once the new table has the old one's name.
COMMENTS = """
    SELECT format('COMMENT ON TABLE %s IS %L', {table}, obj_description(to_regclass({table}), 'pg_class'))
    UNION ALL
    SELECT format('COMMENT ON COLUMN %s.%I IS %L', {table}, attname, col_description(attrelid, attnum))
    FROM pg_attribute
    WHERE attrelid = to_regclass({table}) AND col_description(attrelid, attnum) IS NOT NULL
        AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = to_regclass({new}))
"""
INDEXES = """
    SELECT pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = to_regclass({table}) AND NOT indisprimary AND indexrelid::regclass::text !~ {ours}
"""
OWNER = """
    SELECT format('ALTER TABLE %s OWNER TO %s', {table}, relowner::regrole) FROM pg_class
    WHERE oid = to_regclass({table})
"""
# The schema's default privileges may have given the new table grants that the old one did not have.
REVOKES = """
    SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', {target}, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_class, aclexplode(relacl)
    WHERE oid = to_regclass({new}) AND grantee <> relowner
"""
GRANTS = """
    SELECT format(
        'GRANT %s ON %s TO %s %s', privilege_type, {target}, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
        CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END
    )
    FROM pg_class, aclexplode(relacl)
    WHERE oid = to_regclass({old})
"""


# A wait for a lock cannot be cancelled, and holds up other clients too, so each is short.
SHORT_WAIT = "SET LOCAL lock_timeout = '1s'"
# Inside a block, this takes back all that the block has done.
TAKE_BACK = "RAISE SQLSTATE 'SO000'; EXCEPTION WHEN SQLSTATE 'SO000' THEN NULL"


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

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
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
        layers.check_count(destination, stored, written)
        if column:
            self._database.rows(
                "CREATE INDEX {index} ON {table} USING gist ({column})",
                index=sql.name(f"{staged.table()}_idx"),
                table=_name(staged),
                column=sql.name(column),
            )
        if self.guard.is_review(table.fields.names()):
            new = StoredTable(self._database, _name(staged))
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
                self._database.run_together(retiring_styles(_styles_of(staged)))

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        """The id of a layer, because the address may hold a password."""
        column = self._staged[destination.parameter].geometryColumn()
        uri = _beside(destination, destination.table, column)
        return hand_over(QgsVectorLayer(uri.uri(False), uri.table(), "postgres", layers.unstyled()), context)

    def _earlier(self, destination: Destination) -> StoredTable:
        return StoredTable(self._database, _name(destination.uri))

    def _srid(self, destination: Destination, crs: QgsCoordinateReferenceSystem) -> int:
        """The database's number for the CRS. For some, such as EPSG:4979, QGIS has one that cannot be."""
        if 0 < crs.postgisSrid() <= LARGEST_SRID:
            return crs.postgisSrid()
        query = "SELECT srid FROM spatial_ref_sys WHERE auth_name || ':' || auth_srid = {code}"
        srids = self._database.values(query, code=crs.authid())
        if not srids:
            raise layers.lost_crs(destination)
        return int(srids[0])

    def _add_style(self, style: Style, staged: QgsDataSourceUri, destination: Destination) -> None:
        """It is saved under the staged table's name, and renamed with it."""
        layer = QgsVectorLayer(staged.uri(False), "", "postgres", layers.unstyled())
        if problem := save_style(style, layer):
            self.warn_unstyled(destination.table, problem)
            return
        rename = "UPDATE layer_styles SET f_table_name = {name} WHERE {rows}"
        self._style_swap += retiring_styles(_styles_of(destination.uri))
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

    def new_exporter(empty: Table) -> QgsVectorLayerExporter:
        exporter = QgsVectorLayerExporter(uri.uri(False), "postgres", empty.fields, empty.wkb_type, empty.crs, True)
        if exporter.errorMessage():
            raise layers.failure(destination, exporter.errorMessage())
        return exporter

    return layers.write_to_sink(new_exporter, destination, table, POSTGIS)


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


class StoredTable:
    """What the database holds under a name: what would be lost with it, and its settings. There may be nothing."""

    def __init__(self, database: Database, name: sql.Sql) -> None:
        self._database = database
        self._name = name
        self._text = sql.postgres_text(name)  # the name as a value, by which the catalogue finds it

    def exists(self) -> bool:
        return bool(self._ask("SELECT 1 WHERE to_regclass({table}) IS NOT NULL"))

    def may_be_dropped(self) -> bool:
        """Whether it is a plain table, and this user has its owner's rights."""
        query = """SELECT 1 FROM pg_class
            WHERE oid = to_regclass({table}) AND relkind = 'r' AND pg_has_role(relowner, 'USAGE')"""
        return bool(self._ask(query))

    def shares_rows(self) -> bool:
        return bool(self._ask("SELECT 1 FROM pg_inherits WHERE to_regclass({table}) IN (inhrelid, inhparent)"))

    def attached(self) -> list[str]:
        """The things that replacing it would break or lose, in the server's words."""
        return self._ask(ATTACHED)

    def column_names(self) -> list[str]:
        return self._ask(COLUMNS)

    def fingerprint(self) -> str:
        (pages,) = self._ask(PAGES)
        total = 0
        for page in range(0, int(pages), PAGES_PER_STEP):
            start, end = f"({page},0)", f"({page + PAGES_PER_STEP},0)"
            total += int(self._database.values(SUM_OF_ROW_HASHES, table=self._name, start=start, end=end)[0])
            progress.allow_cancel()
        return fingerprints.of_pieces([f"{self.column_names()} {total}".encode()])

    def saved_fingerprint(self) -> str:
        return fingerprints.saved_as_index(self._ask(INDEX_NAMES))

    def dropping(self) -> list[str]:
        """The statements that drop it. They fail if anyone saves a change to its rows between now and then."""
        (state,) = self._database.values(STATE, table=self._name)
        unless_changed = "IF ({state_then}) <> {state_now} THEN RAISE USING MESSAGE = {message}; END IF"
        message = tr("Its rows were changed at the last moment.")
        return [
            statement("LOCK TABLE {table}", table=self._name),
            statement(unless_changed, state_then=statement(STATE, table=self._name), state_now=state, message=message),
            statement("DROP TABLE {table}", table=self._name),
        ]

    def carrying_over(self, new: sql.Sql) -> list[str]:
        """The statements that give its successor, now called `new`, its comments, indexes, grants and owner."""
        new_text = sql.postgres_text(new)
        statements = self._ask(COMMENTS, new=new_text)
        statements += self._ask(INDEXES, ours=OUR_NAMES)
        statements += self._ask(REVOKES, new=new_text, target=self._text)
        statements += self._ask(GRANTS, old=self._text, target=self._text)
        # Adding a row takes the right to use the sequence that numbers the rows.
        for new_sequence in self._database.values(SEQUENCES, table=new_text):
            for old_sequence in self._ask(SEQUENCES):
                statements += self._ask(GRANTS, old=old_sequence, target=new_sequence)
        return statements + self._ask(OWNER)

    def _ask(self, query: str, **parts: str) -> list[str]:
        return self._database.values(query, table=self._text, **parts)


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
