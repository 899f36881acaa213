"""A GeoPackage's spatial index. Left to itself, GDAL builds it while closing the file, and ignores Cancel."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from osgeo import gdal

from ...core import progress
from .. import sql
from ..storage import select
from .messages import Messages

SECONDS_PER_ROW = 3e-6  # a guess, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel


class Indexing:
    """Builds the index of a table on a thread of its own. Leave the database alone until it has ended."""

    def __init__(self, database: gdal.Dataset, table: str, count: int, first: Iterable[str] = ()) -> None:
        """`count` is the number of rows. The statements `first` are run before, on the same thread."""
        column = database.GetLayerByName(table).GetGeometryColumn()
        statements = [
            *first,
            "PRAGMA cache_size = -160000",  # with the small default it takes half as long again
            sql.statement("SELECT CreateSpatialIndex({table}, {column})", table=table, column=column),
            _setting_extent(table, column),
            "PRAGMA shrink_memory",
        ]
        self._database = database
        self._seconds = 1 + count * SECONDS_PER_ROW
        pool = ThreadPoolExecutor(1)
        self._building = pool.submit(self._execute, statements)
        pool.shutdown(wait=False)

    def finish(self) -> None:
        """Wait for the index, and raise if it failed."""
        try:
            while wait([self._building], timeout=PAUSE).not_done:
                progress.advance(PAUSE / self._seconds)
        finally:
            self.stop()
        if problem := self._building.result():
            raise OSError(problem)

    def stop(self) -> None:
        while not self._building.done():
            self._database.AbortSQL()
            wait([self._building], timeout=PAUSE)
        self._database = None  # which closes it, unless the caller holds it too

    def _execute(self, statements: list[str]) -> str | None:
        """Returns what went wrong. The traceback of an exception would keep the database open."""
        # Before GDAL 3.7, exceptions are on or off for all threads at once, so a failure can come either way.
        with Messages().collecting() as messages:
            for statement in statements:
                try:
                    has_failed = select(self._database, statement) == [[0]]
                except RuntimeError as error:
                    return str(error)
                if has_failed or messages.errors:
                    return next(iter(messages.errors), statement)
        return None


def _setting_extent(table: str, column: str) -> sql.Sql:
    """A table that was filled in bulk has no extent yet. Its index knows it, but for points at infinity."""
    return sql.statement(
        "UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = "
        "(SELECT min(minx), min(miny), max(maxx), max(maxy) FROM {index} WHERE abs(minx + miny) < 1e38) "
        "WHERE min_x IS NULL AND table_name = {table}",
        index=sql.name(f"rtree_{table}_{column}"),
        table=table,
    )
