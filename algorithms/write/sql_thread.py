"""Long statements, run on a thread of their own so that Cancel is heard and the run can go on."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Callable, Protocol

from osgeo import gdal

from ...core import progress
from ..storage import select
from .messages import Messages

SECONDS_PER_ROW = 3e-6  # a guess, to pace the progress bar
PAUSE = 0.1  # seconds between two chances to cancel


class Execute(Protocol):
    def __call__(self, *statements: str) -> list[list[Any]]:
        """Run them in turn, and return the rows of the last. Raises if one fails."""


class SqlThread:
    """Starts the work at once. Leave the database alone until it has ended."""

    def __init__(self, database: gdal.Dataset, work: Callable[[Execute], None], count: int) -> None:
        """`count` is the number of rows that it works on."""
        self._database = database
        self._messages = Messages()
        self._seconds = 1 + count * SECONDS_PER_ROW
        pool = ThreadPoolExecutor(1)
        self._working = pool.submit(self._do, work)
        pool.shutdown(wait=False)

    def finish(self) -> None:
        """Wait for the work, and raise if it failed."""
        try:
            while wait([self._working], timeout=PAUSE).not_done:
                progress.advance(PAUSE / self._seconds)
        finally:
            self.stop()
        if problem := self._working.result():
            raise OSError(problem)

    def stop(self) -> None:
        while not self._working.done():
            self._database.AbortSQL()
            wait([self._working], timeout=PAUSE)
        self._database = None  # which closes it, unless the caller holds it too

    def _do(self, work: Callable[[Execute], None]) -> str | None:
        """Returns what went wrong. The traceback of an exception would keep the database open."""
        with self._messages.collecting():
            try:
                work(self._execute)
            except RuntimeError as error:
                return str(error)
        return None

    def _execute(self, *statements: str) -> list[list[Any]]:
        rows = []
        for statement in statements:
            rows = select(self._database, statement)
            # Before GDAL 3.7, exceptions are on or off for all threads at once, so a failure can come either way.
            if self._messages.errors:
                raise RuntimeError(self._messages.errors[0])
        return rows
