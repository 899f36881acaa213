"""Work that would freeze the window, done on another thread."""

from __future__ import annotations

import threading
from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..algorithms.threads import release_crss
from ..core import progress

LOOK_EVERY = 10  # milliseconds


class Worker(QObject):
    """Only the newest work counts: starting one cancels the one before, at its next step of `core.progress`.

    The thread knows nothing of the worker, which may therefore be deleted at any moment.
    """

    done = pyqtSignal(object)  # with what the work returned
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: _Job | None = None
        self._watch = QTimer(self)
        self._watch.timeout.connect(self._hand_over)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[], Any], reads_features: bool = False) -> None:
        """The work must not touch a layer or a widget. It may read a feature source."""
        self.cancel()
        self._job = _Job(work, reads_features)
        self._job.start()
        self._watch.start(LOOK_EVERY)

    def cancel(self) -> None:
        if self._job:
            self._job.is_cancelled = True
        self._job = None
        self._watch.stop()

    def _hand_over(self) -> None:
        job = self._job
        if job is None or job.is_alive():
            return
        self.cancel()
        if job.error:
            self.failed.emit(job.error)
        else:
            self.done.emit(job.outcome)


def wait_for_cancelled_work() -> None:
    """QGIS must not quit while a thread still reads through one of its providers."""
    for thread in threading.enumerate():
        if isinstance(thread, _Job):
            thread.join()


class _CancelledError(Exception):
    pass


class _Job(threading.Thread):
    def __init__(self, work: Callable[[], Any], reads_features: bool) -> None:
        super().__init__()
        self._work = work
        self._reads_features = reads_features
        self.is_cancelled = False
        self.outcome: Any = None
        self.error = ""

    def run(self) -> None:
        try:
            with progress.reporting(self._check, workers=1):
                self.outcome = self._work()
        except Exception as error:
            self.error = str(error) or type(error).__name__
        if self._reads_features:  # a provider may make a CRS unasked
            release_crss()

    def _check(self, _: float) -> None:
        if self.is_cancelled:
            raise _CancelledError
