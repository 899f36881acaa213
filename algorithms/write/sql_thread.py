"""Long statements, run on a thread of their own so that Cancel is heard."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait

from osgeo import gdal

from ...core import progress
from ..compat import gdal_exceptions
from ..sql import select

SECONDS_PER_ROW = 3e-6  # a guess, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel


def run_slow_sql(database: gdal.Dataset, statements: list[str], count: int) -> None:
    """`count` is the number of rows that they work on."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(_problem_with, database, statements)
        try:
            while wait([running], timeout=PAUSE).not_done:
                progress.advance(PAUSE / (1 + count * SECONDS_PER_ROW))
        finally:
            while not running.done():
                database.AbortSQL()
                wait([running], timeout=PAUSE)
    if problem := running.result():
        raise OSError(problem)


@gdal_exceptions()
def _problem_with(database: gdal.Dataset, statements: list[str]) -> str:
    """As text, because the traceback of an exception would keep the database open."""
    try:
        select(database, *statements)
    except RuntimeError as error:
        return str(error)
    return ""
