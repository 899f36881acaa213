"""What the pages share: each has one layer, which it reads on another thread and changes through its edit buffer."""

from __future__ import annotations

import threading
from concurrent.futures import CancelledError
from functools import partial
from typing import Any, Callable

from qgis.core import QgsVectorDataProvider, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt
from qgis.PyQt.QtWidgets import QProgressDialog, QWidget

from ..algorithms.compat import QgsProcessingException, claim_crss, release_crss
from ..core import progress
from ..language import tr
from .map_marks import Marks
from .result_layer import Result
from .saving import Description, SaveBar, watch_of
from .widgets import Sentence, stack, timer

LOOK_EVERY = 10  # milliseconds between two checks of a worker's thread
CHANGES_PER_STEP = 1000  # of the progress bar

# A feature's id, a field, its new value and its old one, without which undoing would read each feature again.
Change = tuple[int, int, Any, Any]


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
        self._has_old_ids = False
        self._names = layer.fields().names()
        self.headline = Sentence("headline", "font-weight: bold")
        self.save_bar = SaveBar(self._watch)
        self.body = QWidget()
        self.body.setEnabled(False)
        # At the bottom, the save bar would push the buttons away as it appears.
        layout = stack(self, self.headline, self.save_bar, self.body)
        layout.setStretchFactor(self.body, 1)
        layout.addStretch()
        self.headline.say(tr("Reading the layer…"))

        self._reader = Worker(self, self._take, self.show_failure)
        # One edit may send thousands of signals. The timer makes one reading of them.
        self._soon = timer(self, self._start_reading)
        of_the_layer = layer.dataChanged, layer.subsetStringChanged, layer.crsChanged
        for signal in (*of_the_layer, layer.featureAdded, layer.featureDeleted, layer.geometryChanged):
            signal.connect(self.read_again)
        layer.dataSourceChanged.connect(self._read_new_ids)
        layer.afterCommitChanges.connect(self._read_new_ids)
        layer.updatedFields.connect(self._follow_fields)
        self._watch.about_to_save.connect(self.prepare_to_save)
        self._soon.start(0)

    def read(self, result: Result) -> Any:
        """What the page shows. This runs on another thread."""
        raise NotImplementedError

    def present(self, contents: Any) -> None:
        """Show what `read` returned."""
        raise NotImplementedError

    def welcome(self) -> None:
        """Get ready for a user who has asked for the panel, and not merely clicked on a layer."""

    @property
    def is_reading(self) -> bool:
        return self._soon.isActive() or self._reader.is_busy

    @property
    def why_wait(self) -> str:
        """Empty if an edit can be made now."""
        if self._watch.is_being_made_permanent:
            return tr("The layer is being written to a file. Try again when that is done.")
        return tr("Reading the layer…") if self._has_old_ids else ""

    def read_again(self) -> None:
        self._reader.cancel()
        self._soon.start(100)

    def edit(self, title: str, changes: list[Change], description: Description | None = None) -> bool:
        """Make all the changes as one step of Undo, or none. After False the page may be gone, with its layer."""
        layer = self.layer
        if self.why_wait:
            self.headline.say(self.why_wait)
            return False
        is_done = (layer.isEditable() or layer.startEditing()) and _change(layer, title, changes, description)
        if not (is_done or sip.isdeleted(self)):
            self.headline.say(tr("Nothing was changed: you cancelled, or the layer cannot be edited."))
        return is_done and not sip.isdeleted(self)

    def show_failure(self, error: str) -> None:
        self.headline.say(tr("The layer could not be read: {error}").format(error=error))
        self.body.setEnabled(False)

    def prepare_to_save(self) -> None:
        """GDAL may crash if it writes a file that another thread is reading."""
        if self.is_reading:
            self.read_again()
        wait_for_threads()

    def leave(self) -> None:
        """Stop all work, and take everything off the map. The page is deleted next."""
        self._soon.stop()
        for worker in self.findChildren(Worker):
            worker.cancel()
        self.marks.clear()

    def _read_new_ids(self) -> None:
        """Saving may number the features and the fields anew. Until they are read, an edit might go astray."""
        self._has_old_ids = True
        self.read_again()

    def _follow_fields(self) -> None:
        """QGIS also says that they have changed when editing starts or stops."""
        if self._names != self.layer.fields().names():
            self._names = self.layer.fields().names()
            self._read_new_ids()

    def _start_reading(self) -> None:
        if self.layer.isEditCommandActive():
            self.read_again()
            return
        try:
            self._being_read = Result(self.layer)
        except QgsProcessingException as error:  # its CRS is not supported
            self.show_failure(str(error))
            return
        self._reader.start(partial(self.read, self._being_read), reads_features=True)

    def _take(self, contents: object) -> None:
        claim_crss(self.layer.crs())
        self.result = self._being_read
        self._has_old_ids = False
        self.body.setEnabled(True)
        self.present(contents)


def _change(layer: QgsVectorLayer, title: str, changes: list[Change], description: Description | None) -> bool:
    """False if a change fails, the user cancels, or the layer goes. The dialog appears only if this takes long."""
    dialog = QProgressDialog(title, tr("Cancel"), 0, len(changes))
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.setMinimumDuration(300)

    def make(done: int, change: Change) -> bool:
        if done % CHANGES_PER_STEP == 0:
            dialog.setValue(done)  # which handles events
        return not (dialog.wasCanceled() or sip.isdeleted(layer)) and layer.changeAttributeValue(*change)

    layer.beginEditCommand(title)
    is_complete = all(make(done, change) for done, change in enumerate(changes))
    sip.delete(dialog)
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


class Worker(QObject):
    """Only the newest work counts: starting one cancels the one before, at its next step of `core.progress`.

    The thread knows nothing of the worker, which may therefore be deleted at any moment.
    """

    def __init__(self, page: Page, done: Callable[[Any], None], failed: Callable[[str], None] | None = None) -> None:
        """`done` gets what the work returns, and `failed` its error."""
        super().__init__(page)
        self._done = done
        self._failed = failed
        self._job: _Job | None = None
        self._next_look = timer(self, self._hand_over)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[], Any], reads_features: bool = False) -> None:
        """The work must not touch a layer or a widget. It may read a feature source."""
        self.cancel()
        self._job = _Job(work, reads_features)
        self._job.start()
        self._next_look.start(LOOK_EVERY)

    def cancel(self) -> None:
        if self._job:
            self._job.is_cancelled = True
        self._job = None

    def _hand_over(self) -> None:
        job = self._job
        if job and job.is_alive():
            self._next_look.start()
        elif job:
            self._job = None
            if not job.error:
                self._done(job.outcome)
            elif self._failed:
                self._failed(job.error)


def wait_for_threads() -> None:
    """QGIS must not quit or save while a thread still reads through one of its providers."""
    for thread in threading.enumerate():
        if isinstance(thread, _Job):
            thread.join()


class _Job(threading.Thread):
    def __init__(self, work: Callable[[], Any], reads_features: bool) -> None:
        super().__init__()
        self._work = work
        self._reads_features = reads_features
        self.is_cancelled = False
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
            raise CancelledError
