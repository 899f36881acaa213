"""PostGIS: each table is made under another name, as a draft, and all are renamed in one database transaction.

The draft is given the earlier table's owner, grants, comments and indexes. Refilling the earlier table would keep
some of those by itself, but it would stay locked for seconds, deaf to Cancel, and columns cannot be put in a new order.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any
from uuid import uuid4

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProviderRegistry,
    QgsVectorLayerExporter,
    QgsWkbTypes,
)

from ...core import progress
from ...language import cut_to_bytes, tr
from .. import sql
from ..attributes import free_name
from . import fingerprints, layers
from .destinations import Destination
from .guards import Guard
from .stage import Stage, Style, hand_over, retiring_styles, save_style, unstyled
from .table import Table

LOCK_ATTEMPTS = 30  # of a second each, for a table that another program is using
LARGEST_SRID = 998_999
PAGES_PER_STEP = 10_000  # a run can be cancelled between two steps
# Matches the names of our drafts, and so those of the indexes that we gave them.
OUR_NAMES = "_tmp_[0-9a-f]{8}|" + fingerprints.INDEX_NAME

# Each statement is about a table. {table} is its identifier, {schema} and {name} are the parts of that as texts, and
# {oid} is its entry in the catalogue, or NULL if there is none.

OF_TABLE = "f_table_schema = {schema} AND f_table_name = {name}"  # the condition for its styles
TOO_LONG = "SELECT 1 WHERE {schema}::text::name::text <> {schema} OR {name}::text::name::text <> {name}"
SHARES_ROWS = "SELECT 1 FROM pg_inherits WHERE {oid} IN (inhrelid, inhparent)"
NOT_DROPPABLE = "SELECT 1 FROM pg_class WHERE oid = {oid} AND NOT (relkind = 'r' AND pg_has_role(relowner, 'USAGE'))"
# What needs the table, such as a view; and what goes with it and is not carried over, such as a policy or a trigger.
# Its primary key, its defaults and its sequences are part of its columns, which the result brings anew.
ATTACHED = """
    SELECT DISTINCT pg_describe_object(classid, objid, 0) FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = {oid} AND deptype <> 'i'
        AND classid <> 'pg_attrdef'::regclass
        AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_constraint WHERE contype IN ('p', 'n'))
        AND (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_class WHERE relkind IN ('i', 'S'))
    UNION SELECT 'ROW LEVEL SECURITY' FROM pg_class WHERE oid = {oid} AND relrowsecurity
    UNION SELECT format('GRANT (%I)', attname) FROM pg_attribute
        WHERE attrelid = {oid} AND attacl IS NOT NULL AND NOT attisdropped
    ORDER BY 1
"""
COLUMNS = """
    SELECT attname::text FROM pg_attribute WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
SEQUENCES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'S' AND (tableoid, oid) IN (SELECT classid, objid FROM pg_depend WHERE refobjid = {oid})
"""
INDEX_NAMES = "SELECT relname::text FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = {oid}"
PAGES = "SELECT pg_relation_size({oid}) / current_setting('block_size')::int"
# A sum does not depend on the order of the rows, nor their binary form on a client's settings.
SUM_OF_ROW_HASHES = """
    SELECT coalesce(sum(('x' || left(md5(record_send(stored.*)), 16))::bit(64)::bigint), 0)::text
    FROM {table} AS stored WHERE ctid >= {start}::tid AND ctid < {end}::tid
"""
# Changes with every change to the rows, since xmin is the transaction that last wrote a row.
STATE = "SELECT concat(count(*), ' ', sum(xmin::text::bigint)) FROM {table}"
DROP_UNLESS_CHANGED = """
    LOCK TABLE {table};
    IF ({state_then}) <> {state_now} THEN RAISE USING MESSAGE = {message}; END IF;
    DROP TABLE {table}
"""

# Each of these queries gives statements, to be run once the draft has the earlier table's name.
COMMENTS = """
    SELECT format('COMMENT ON TABLE %s IS %L', {target}, obj_description({oid}, 'pg_class'))
    UNION ALL
    SELECT format('COMMENT ON COLUMN %s.%I IS %L', {target}, attname, col_description(attrelid, attnum))
    FROM pg_attribute WHERE attrelid = {oid} AND col_description(attrelid, attnum) IS NOT NULL
        AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = to_regclass({draft}))
"""
INDEXES = """
    SELECT pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = {oid} AND NOT indisprimary AND indexrelid::regclass::text !~ {ours}
"""
OWNER = "SELECT format('ALTER TABLE %s OWNER TO %s', {target}, relowner::regrole) FROM pg_class WHERE oid = {oid}"
# The schema's default privileges may have given the draft grants that the earlier table did not have.
REVOKES = """
    SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', {target}, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
    FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass({draft}) AND grantee <> relowner
"""
GRANTS = """
    SELECT format(
        'GRANT %s ON %s TO %s %s', privilege_type, {target}, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
        CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END
    ) FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass({earlier})
"""

# A wait for a lock cannot be cancelled, and holds up other clients too, so each is short.
SHORT_WAIT = "SET LOCAL lock_timeout = '1s'"
# As the last of several statements, it takes the others back. That shows whether they would succeed.
TAKE_BACK = "RAISE SQLSTATE 'SO000'; EXCEPTION WHEN SQLSTATE 'SO000' THEN NULL"


class PostgisStage(Stage):
    def __init__(self, destination: Destination, guard: Guard, warnings: list[str]) -> None:
        super().__init__(destination, guard, warnings)
        registry: Any = QgsProviderRegistry.instance()
        self._connection = registry.providerMetadata("postgres").createConnection(destination.container, {})
        self._drafts: dict[str, QgsDataSourceUri] = {}  # by parameter
        self._swap: list[str] = []  # the statements that put all the tables and their styles in place

    def check(self, destination: Destination) -> None:
        """Takes no lock on the table, so a client that reads it holds nothing up."""
        uri = destination.uri
        with _as_refusal(destination):
            if self._ask(TOO_LONG, uri):
                raise destination.refusal(tr("PostgreSQL would cut that name short."))
            self._run(_statement("CREATE TABLE {table} ()", _new_draft(destination, "")), TAKE_BACK)
            if self._ask(SHARES_ROWS, uri):
                raise destination.refusal(tr("That table shares its rows with another."))
            if self._ask(NOT_DROPPABLE, uri):
                raise destination.refusal(tr("That name belongs to a view, or to a table of another user."))
            if attached := self._ask(ATTACHED, uri):
                cause = tr("That table cannot be replaced, because other objects depend on it: {objects}.")
                raise destination.refusal(cause.format(objects="; ".join(attached)))

    def check_reviews(self) -> None:
        for destination in self.destinations:
            with _as_refusal(destination):
                if self.guard.is_review(self._ask(COLUMNS, destination.uri)):
                    indexes = self._ask(INDEX_NAMES, destination.uri)
                    fingerprints.check_index(destination, indexes, partial(self._fingerprint, destination.uri))

    def add_layer(self, destination: Destination, table: Table, style: Style | None) -> None:
        column = ""
        if table.wkb_type != QgsWkbTypes.Type.NoGeometry:  # QGIS would skip a field that has the geometry's name
            column = free_name(destination.uri.geometryColumn() or "geom", table.fields)
        draft = self._drafts[destination.parameter] = _new_draft(destination, column)
        self._export(destination, table, draft)
        if column:
            create = "CREATE INDEX {index} ON {table} USING gist ({column})"
            self._ask(create, draft, index=sql.name(f"{draft.table()}_idx"), column=sql.name(column))
        if self.guard.is_review(table.fields.names()):
            any_column = self._ask(COLUMNS, draft)[0]
            self._run(fingerprints.saving_as_index(self._fingerprint(draft), _name(draft), any_column))
        if not style:
            return
        if problem := save_style(style, unstyled(draft.uri(False), "postgres")):
            self.warn_unstyled(destination.table, problem)
        else:
            rename = "UPDATE layer_styles SET f_table_name = {new} WHERE {rows}"
            self._swap += retiring_styles(_statement(OF_TABLE, destination.uri))
            self._swap.append(_statement(rename, draft, new=destination.table, rows=_statement(OF_TABLE, draft)))

    def prepare(self) -> None:
        for destination in self.destinations:
            uri, draft = destination.uri, self._drafts[destination.parameter]
            rename = _statement("ALTER TABLE {table} RENAME TO {new}", draft, new=sql.name(destination.table))
            with _as_refusal(destination):
                if self._ask("SELECT 1 WHERE {oid} IS NOT NULL", uri):
                    self._wait_until_free(destination)
                    self.check(destination)
                    self._swap += [self._dropping(uri), rename, *self._carrying_over(uri, draft)]
                else:
                    self._swap.append(rename)
                self._run(*self._swap, TAKE_BACK)

    def commit(self) -> None:
        self._run(*self._swap)

    def close(self, undo: bool) -> None:
        for draft in self._drafts.values() if undo else ():
            self._ask("DROP TABLE IF EXISTS {table}", draft)
            with suppress(OSError):  # the database may have no table of styles
                self._run(*retiring_styles(_statement(OF_TABLE, draft)))

    def address(self, destination: Destination, context: QgsProcessingContext) -> str:
        """The id of a layer, because the address may hold a password."""
        uri = QgsDataSourceUri(self._drafts[destination.parameter])
        uri.setTable(destination.table)
        return hand_over(unstyled(uri.uri(False), "postgres", destination.table), context)

    def _export(self, destination: Destination, table: Table, draft: QgsDataSourceUri) -> None:
        srids = []  # the database's number for the CRS, where QGIS has one that cannot be, as for EPSG:4979
        if draft.geometryColumn() and table.crs.isValid() and not 0 < table.crs.postgisSrid() <= LARGEST_SRID:
            query = "SELECT srid FROM spatial_ref_sys WHERE auth_name || ':' || auth_srid = {code} LIMIT 1"
            srids = self._ask(query, draft, code=table.crs.authid())
            if not srids:
                raise destination.lost_crs()
            table = replace(table, crs=QgsCoordinateReferenceSystem())
        written = layers.write_to_sink(partial(_new_exporter, draft), destination, table)
        layers.check_count(self._ask("SELECT count(*) FROM {table}", draft)[0], written)
        if srids:
            update = "SELECT UpdateGeometrySRID({schema}, {name}, {column}, {srid})"
            self._ask(update, draft, column=draft.geometryColumn(), srid=int(srids[0]))

    def _fingerprint(self, uri: QgsDataSourceUri) -> str:
        total = 0
        for page in range(0, int(self._ask(PAGES, uri)[0]), PAGES_PER_STEP):
            total += int(self._ask(SUM_OF_ROW_HASHES, uri, start=f"({page},0)", end=f"({page + PAGES_PER_STEP},0)")[0])
            progress.allow_cancel()
        return fingerprints.of_pieces([f"{self._ask(COLUMNS, uri)} {total}".encode()])

    def _wait_until_free(self, destination: Destination) -> None:
        for _ in range(LOCK_ATTEMPTS):
            with suppress(OSError):
                return self._run(_statement("LOCK TABLE {table}", destination.uri), TAKE_BACK)
            progress.allow_cancel()
        raise destination.error(tr("Another program is using that table. Try again later, or choose another name."))

    def _dropping(self, uri: QgsDataSourceUri) -> str:
        """SQL that drops the table. It fails if anyone saves a change to the rows between now and then."""
        (state,) = self._ask(STATE, uri)
        message = tr("Its rows were changed at the last moment.")
        return _statement(DROP_UNLESS_CHANGED, uri, state_then=_statement(STATE, uri), state_now=state, message=message)

    def _carrying_over(self, uri: QgsDataSourceUri, draft: QgsDataSourceUri) -> Iterator[str]:
        """The statements that give the draft the earlier table's comments, indexes, grants and owner."""
        name = _text(_name(uri))
        for query in (COMMENTS, INDEXES, REVOKES, GRANTS):
            yield from self._ask(query, uri, earlier=name, target=name, draft=_text(_name(draft)), ours=OUR_NAMES)
        # Adding a row takes the right to use the sequence that numbers the rows.
        for earlier, new in product(self._ask(SEQUENCES, uri), self._ask(SEQUENCES, draft)):
            yield from self._ask(GRANTS, uri, earlier=earlier, target=new)
        yield from self._ask(OWNER, uri, target=name)

    def _ask(self, template: str, uri: QgsDataSourceUri, **parts: str | int) -> list[Any]:
        """Run a statement about that table, and return its one column. Raises OSError with the server's message."""
        statement = _statement(template, uri, **parts)
        try:
            return [value for (value,) in self._connection.executeSql(f"{SHORT_WAIT}; {statement}")]
        except Exception as error:  # of a class that depends on the version of QGIS
            message = str(error).rpartition("ERROR:")[2]
            raise OSError(" ".join(message.split())) from error

    def _run(self, *statements: str) -> None:
        """Run all the statements, or none."""
        self._ask("DO {block}", self.destination.uri, block=f"BEGIN {'; '.join(statements)}; END")


@contextmanager
def _as_refusal(destination: Destination) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = tr("The database would not let it be written: {error}")
        raise destination.refusal(cause.format(error=error)) from error


def _new_exporter(uri: QgsDataSourceUri, table: Table) -> QgsVectorLayerExporter:
    exporter = QgsVectorLayerExporter(uri.uri(False), "postgres", table.fields, table.wkb_type, table.crs, True)
    if exporter.errorMessage():
        raise OSError(exporter.errorMessage())
    return exporter


def _new_draft(destination: Destination, geometry_column: str) -> QgsDataSourceUri:
    """A new name in the destination's schema."""
    uri = QgsDataSourceUri(destination.uri)
    name = f"{cut_to_bytes(destination.table, 30)}_tmp_{uuid4().hex[:8]}"
    uri.setDataSource(uri.schema(), name, geometry_column, "", uri.keyColumn())
    return uri


def _name(uri: QgsDataSourceUri) -> sql.Sql:
    return sql.name(uri.schema(), uri.table())


def _statement(template: str, uri: QgsDataSourceUri, **parts: str | int) -> sql.Sql:
    """Like `sql.statement`, with texts quoted for PostgreSQL, and with the words for the table at this address."""
    parts = {"table": _name(uri), "schema": uri.schema(), "name": uri.table(), **parts}
    quoted = {key: _text(part) if type(part) is str else part for key, part in parts.items()}
    return sql.statement(template, oid=sql.statement("to_regclass({table})", table=_text(_name(uri))), **quoted)


def _text(text: str) -> sql.Sql:
    """A text that PostgreSQL reads rightly, whatever the server is set to make of a backslash."""
    return sql.statement("E{text}", text=text.replace("\\", "\\\\"))
