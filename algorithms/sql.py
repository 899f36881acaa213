"""The one place where names and values get into SQL. Neither GDAL nor QGIS takes values apart from a statement."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

SAFEGUARDS = ("journal_mode", "synchronous")


class Sql(str):
    """A piece of SQL that is safe as it stands: our own words, or a name or value that has been quoted."""


def statement(template: str, **parts: str | int) -> Sql:
    """Fill the braces of a literal template. A part that is not `Sql` goes in as a value."""
    return Sql(template.format(**{key: _piece(part) for key, part in parts.items()}))


def name(*path: str) -> Sql:
    """The quoted name of a column or a table, such as `name("public", "wells")`."""
    return Sql(".".join('"' + each.replace('"', '""') + '"' for each in path))


def listed(parts: Iterable[str | int]) -> Sql:
    """The parts with commas between them. One that is not `Sql` goes in as a value."""
    return Sql(", ".join(map(_piece, parts)))


def unprotected(schema: str) -> list[Sql]:
    """The statements that make SQLite write a file faster. It must be one that is thrown away after a failure."""
    return [statement("PRAGMA {schema}.{setting} = OFF", schema=name(schema), setting=Sql(each)) for each in SAFEGUARDS]


def attaching_scratch(path: Path) -> list[Sql]:
    """The statements that open or make such a file, under the name `scratch`."""
    return [statement("ATTACH {path} AS scratch", path=str(path)), *unprotected("scratch")]


def postgres_text(text: str) -> Sql:
    """A text that PostgreSQL reads rightly, whatever the server is set to make of a backslash."""
    return Sql("E" + _piece(text.replace("\\", "\\\\")))


def _piece(part: str | int) -> str:
    if isinstance(part, Sql):
        return part
    if isinstance(part, str):
        return "'" + part.replace("'", "''") + "'"
    return str(int(part))
