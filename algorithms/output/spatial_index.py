"""A GeoPackage's spatial index. Left to itself, GDAL builds it while closing the file, and ignores Cancel."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from osgeo import gdal
from qgis.core import QgsSqliteUtils

from ...core import progress
from ..storage import select
from .layers import gdal_messages

SECONDS_PER_ROW = 3e-6  # a guess, to pace the progress bar


class Indexing:
    """Runs on a thread of its own, after the statements `first`. Leave the database alone until it has ended."""

    def __init__(self, database: gdal.Dataset, table: str, count: int, first: Iterable[str] = ()) -> None:
        column, text = database.GetLayerByName(table).GetGeometryColumn(), QgsSqliteUtils.quotedString
        index = QgsSqliteUtils.quotedIdentifier(f"rtree_{table}_{column}")
        box = f"SELECT min(minx), min(miny), max(maxx), max(maxy) FROM {index} WHERE abs(minx + miny) < 1e38"  # nosec B608
        rows = f"min_x IS NULL AND table_name = {text(table)}"
        statements = [
            *first,
            "PRAGMA cache_size = -160000",  # with the small default it takes half as long again
            f"SELECT CreateSpatialIndex({text(table)}, {text(column)})",
            # A table that was filled in bulk has no extent yet.
            f"UPDATE gpkg_contents SET (min_x, min_y, max_x, max_y) = ({box}) WHERE {rows}",  # nosec B608
            "PRAGMA shrink_memory",
        ]
        self._database, self._seconds, pool = database, 1 + count * SECONDS_PER_ROW, ThreadPoolExecutor(1)
        self._building = pool.submit(self._execute, statements)
        pool.shutdown(wait=False)

    def finish(self) -> None:
        try:
            while wait([self._building], timeout=0.1).not_done:
                progress.advance(0.1 / self._seconds)
        finally:
            self.stop()
        self._building.result()

    def stop(self) -> None:
        while not self._building.done():
            self._database.AbortSQL()
            wait([self._building], timeout=0.1)
        self._database = None  # which closes it, unless the caller holds it too

    def _execute(self, statements: list[str]) -> None:
        # Not by GDAL's exceptions: before 3.7 they are on or off for all threads at once.
        with gdal_messages() as (_, errors):
            for sql in statements:
                if select(self._database, sql) == [[0]] or errors:
                    raise OSError(next(iter(errors), sql))
