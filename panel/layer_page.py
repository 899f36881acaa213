"""What the pages share: each has one layer, which it reads on another thread and changes through its edit buffer."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import partial
from time import monotonic
from typing import Any, Callable, NamedTuple

from qgis.core import QgsVectorDataProvider, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QObject, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QProgressDialog, QVBoxLayout, QWidget

from ..algorithms.compat import release_crss
from ..core import progress
from ..language import tr
from .map_marks import Marks
from .result_layer import Result
from .saving import Description, SaveBar, watch_of
from .widgets import Sentence, timer

LOOK_EVERY = 10  # milliseconds between two checks of a worker's thread
LONGEST_PAUSE = 0.08  # seconds for which a long change may keep the window waiting


class Change(NamedTuple):
    feature_id: int
    field: int
    new: Any
    old: Any  # without it, undoing would read each feature again


def why_read_only(layer: QgsVectorLayer) -> str:
    """Empty if its values can be changed."""
    provider = layer.dataProvider()
    can_change = provider and provider.capabilities() & QgsVectorDataProvider.Capability.ChangeAttributeValues
    if can_change and not layer.readOnly():
        return ""
    return tr("This layer cannot be edited. Right-click it, choose Export → Save Features As, and work on that copy.")


class Page(QWidget):
    result: Result  # as last read

    def __init__(self, layer: QgsVectorLayer, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.layer = layer
        self.canvas = canvas
        self.marks = Marks(canvas)
        self._watch = watch_of(layer)
        self._owes_welcome = False
        self.headline = Sentence(name="headline")
        self.headline.setStyleSheet("font-weight: bold")
        self.body = QWidget()
        self.body.setEnabled(False)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.headline)
        layout.addWidget(SaveBar(self._watch))  # at the bottom, it would push the buttons away as it appears
        layout.addWidget(self.body, 1)
        layout.addStretch()
        self.headline.say(tr("Reading the layer…"))

        self._reader = Worker(self)
        self._reader.done.connect(self._take)
        self._reader.failed.connect(self.show_failure)
        # One edit may send thousands of signals. The timer makes one reading of them.
        self._soon = timer(self, self._start_reading)
        for signal in (
            layer.dataChanged,
            layer.dataSourceChanged,
            layer.subsetStringChanged,
            layer.crsChanged,
            layer.featureAdded,
            layer.featureDeleted,
            layer.afterCommitChanges,  # saving may number the features anew
        ):
            signal.connect(self.read_again)
        self._soon.start(0)

    @staticmethod
    def read(result: Result) -> Any:
        """What the page shows. This runs on another thread."""
        raise NotImplementedError

    def present(self, contents: Any) -> None:
        """Show what `read` returned."""
        raise NotImplementedError

    def welcome(self) -> None:
        """Get ready for a user who has asked for the panel, and not merely clicked on a layer."""

    def welcome_when_read(self) -> None:
        self._owes_welcome = self.is_reading
        if not self.is_reading:
            self.welcome()

    @property
    def is_reading(self) -> bool:
        return self._soon.isActive() or self._reader.is_busy

    def read_again(self) -> None:
        self._reader.cancel()
        self._soon.start(100)

    def edit(self, title: str, changes: Iterable[Change], count: int, description: Description | None = None) -> bool:
        """Make all `count` changes as one step of Undo, or none. After False the page may be gone, with its layer."""
        layer = self.layer
        if self._watch.is_being_made_permanent:
            self.headline.say(tr("The layer is being written to a file. Try again when that is done."))
            return False
        is_done = (layer.isEditable() or layer.startEditing()) and _change(layer, title, changes, count, description)
        if not (is_done or sip.isdeleted(self)):
            self.headline.say(tr("Nothing was changed: you cancelled, or the layer cannot be edited."))
        return is_done and not sip.isdeleted(self)

    def show_failure(self, error: str) -> None:
        self.headline.say(tr("The layer could not be read: {error}").format(error=error))
        self.body.setEnabled(False)

    def leave(self) -> None:
        """Stop all work, and take everything off the map. The page is deleted next."""
        self._soon.stop()
        for worker in self.findChildren(Worker):
            worker.cancel()
        self.marks.clear()

    def _start_reading(self) -> None:
        if self.layer.isEditCommandActive():
            self.read_again()
            return
        self._being_read = Result(self.layer)
        self._reader.start(partial(self.read, self._being_read), reads_features=True)

    def _take(self, contents: object) -> None:
        self.result = self._being_read
        self.body.setEnabled(True)
        self.present(contents)
        if self._owes_welcome:
            self.welcome_when_read()


def _change(
    layer: QgsVectorLayer, title: str, changes: Iterable[Change], count: int, description: Description | None
) -> bool:
    layer.beginEditCommand(title)
    waiting = _Waiting(title, count)
    is_complete = all(layer.changeAttributeValue(*each) and waiting.go_on(layer) for each in changes)
    waiting.end()
    if sip.isdeleted(layer):
        return False
    if not is_complete:
        layer.destroyEditCommand()
        return False
    if description:
        watch_of(layer).describe(description)
    layer.endEditCommand()
    layer.triggerRepaint()
    return True


class _Waiting:
    """A progress dialog, which appears only if the changes take long."""

    def __init__(self, title: str, count: int) -> None:
        self._title = title
        self._count = count
        self._done = 0
        self._due = monotonic() + LONGEST_PAUSE
        self._dialog: QProgressDialog | None = None

    def go_on(self, layer: QgsVectorLayer) -> bool:
        """Count a change. False if the user has cancelled, or the layer has gone."""
        self._done += 1
        if monotonic() < self._due or self._done == self._count:
            return True
        if self._dialog is None:
            self._dialog = QProgressDialog(self._title, tr("Cancel"), 0, self._count)
            self._dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
            self._dialog.show()
        self._dialog.setValue(self._done)
        QCoreApplication.processEvents()
        self._due = monotonic() + LONGEST_PAUSE
        return not (self._dialog.wasCanceled() or sip.isdeleted(layer))

    def end(self) -> None:
        if self._dialog:
            sip.delete(self._dialog)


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
