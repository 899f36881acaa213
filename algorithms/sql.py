"""The one place where names and values get into SQL. Neither GDAL nor QGIS takes values apart from a statement."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from osgeo import gdal

from ..core import progress
from .compat import gdal_exceptions

# These make SQLite write faster. They are for a file that is thrown away after a failure.
UNPROTECTED = ("PRAGMA main.journal_mode = OFF", "PRAGMA main.synchronous = OFF")
ROWS_PER_STATEMENT = 100_000  # a run can be cancelled between two statements
SECONDS_PER_ROW = 3e-6  # a guess at the time of a slow statement, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel it


class Sql(str):
    """A piece of SQL that is safe as it stands: our own words, or a name or value that has been quoted."""


def statement(template: str, **parts: str | int | Iterable[Sql]) -> Sql:
    """Fill the braces of a literal template. A plain text or number goes in as a value. A list is joined by commas."""
    return Sql(template.format(**{key: _piece(part) for key, part in parts.items()}))


def name(*path: str) -> Sql:
    """The quoted name of a column or a table, such as `name("public", "wells")`."""
    return Sql(".".join('"' + each.replace('"', '""') + '"' for each in path))


def select(dataset: gdal.Dataset, *statements: str, **parts: str | int | Iterable[Sql]) -> list[list[Any]]:
    """Run the statements in turn, and return the rows of the last that gives any. With `parts`, they are templates."""
    rows = []
    for each in statements:
        # GDAL raises any error that it hears meanwhile, even one from an old layer that the garbage collector closes.
        # Only pausing the collector keeps those out.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            answer = dataset.ExecuteSQL(statement(each, **parts) if parts else each)
        finally:
            if was_enabled:
                gc.enable()
        if answer is not None:
            rows = [[row.GetField(column) for column in range(row.GetFieldCount())] for row in answer]
            dataset.ReleaseResultSet(answer)
    return rows


def run_slow(database: gdal.Dataset, statements: list[str], count: int) -> None:
    """On a thread of their own, so that Cancel is heard. `count` is the number of rows that they work on."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(gdal_exceptions()(select), database, *statements)
        try:
            while wait([running], timeout=PAUSE).not_done:
                progress.advance(PAUSE / (1 + count * SECONDS_PER_ROW))
        finally:
            while not running.done():
                database.AbortSQL()
                wait([running], timeout=PAUSE)
    running.result()


def key_ranges(dataset: gdal.Dataset, table: Sql, key: Sql, size: int = ROWS_PER_STATEMENT) -> Iterator[Sql]:
    """Conditions that cut a table in SQLite into runs of so many rows, by rising key. The last may have none."""
    unread = Sql("1")
    # As text, because GDAL would take a large number for a 32-bit one.
    query = "SELECT quote({key}) FROM {table} WHERE {unread} ORDER BY {key} LIMIT 1 OFFSET {skipped}"
    while True:
        with gdal_exceptions():
            ends = select(dataset, query, key=key, table=table, unread=unread, skipped=size - 1)
        if not ends:
            yield unread
            return
        last = int(ends[0][0])
        yield statement("{unread} AND {key} <= {last}", unread=unread, key=key, last=last)
        unread = statement("{key} > {last}", key=key, last=last)


def _piece(part: str | int | Iterable[Sql]) -> str:
    if isinstance(part, Sql):
        return part
    if isinstance(part, str):
        return "'" + part.replace("'", "''") + "'"
    return ", ".join(map(_piece, part)) if isinstance(part, Iterable) else str(int(part))
