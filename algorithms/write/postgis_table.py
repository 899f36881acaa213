"""The PostGIS table that an output replaces: what would be lost with it, and how its settings are carried over."""

from __future__ import annotations

from ...core import progress
from ...language import tr
from .. import sql
from . import fingerprints
from .postgres import Database, statement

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


class EarlierTable:
    """The table that has a destination's name now. There may be none."""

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
