"""Work that would freeze the window, done on another thread."""

from __future__ import annotations

from threading import Event, Thread
from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ..algorithms.threads import release_crss
from ..core import progress


class _CancelledError(Exception):
    pass


class Worker(QObject):
    """Only the newest work counts: starting one cancels the one before, at its next step of `core.progress`."""

    done = pyqtSignal(object)  # with what the work returned
    failed = pyqtSignal(str)
    _ended = pyqtSignal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_busy = False
        self._cancelled = Event()
        self._threads: list[Thread] = []
        self._ended.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def start(self, work: Callable[[], Any]) -> None:
        """The work must not touch a layer or a widget. It may read a feature source."""
        self.cancel()
        self.is_busy = True
        self._cancelled = Event()
        thread = Thread(target=self._run, args=(work, self._cancelled))
        self._threads = [*filter(Thread.is_alive, self._threads), thread]
        thread.start()

    def cancel(self) -> None:
        self._cancelled.set()
        self.is_busy = False

    def stop(self) -> None:
        """Cancel, and wait until no thread is left."""
        self.cancel()
        for thread in self._threads:
            thread.join()

    def _run(self, work: Callable[[], Any], cancelled: Event) -> None:
        def check(_: float) -> None:
            if cancelled.is_set():
                raise _CancelledError

        try:
            with progress.reporting(check, workers=1):
                outcome = work()
        except Exception as error:
            outcome = error.with_traceback(None)  # its frames may hold an open iterator
        self._ended.emit(cancelled, outcome)

    def _hand_over(self, cancelled: Event, outcome: object) -> None:
        if cancelled.is_set():
            return
        self.is_busy = False
        if isinstance(outcome, Exception):
            self.failed.emit(str(outcome) or type(outcome).__name__)
        else:
            self.done.emit(outcome)


def releasing_crss(work: Callable[[], Any]) -> Callable[[], Any]:
    """For work that reads features, since a provider may make a CRS unasked."""

    def run() -> Any:
        try:
            return work()
        finally:
            release_crss()

    return run
