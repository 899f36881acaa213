"""What runs have in common on the worker thread: the progress bar, Cancel, optional inputs and the log."""

from __future__ import annotations

from contextlib import AbstractContextManager

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtCore import QCoreApplication

from ..core import progress
from ..core.records import Records
from ..language import tr
from ..report.outlier_summary import OutlierSummary
from ..report.summary import Names, Summary
from .compat import QgsProcessingException, thread_limit
from .metadata import with_settings
from .read.record_reader import RecordReader
from .write.transaction import Transaction


def progress_bar(
    feedback: QgsProcessingFeedback, context: QgsProcessingContext, outputs: Transaction
) -> AbstractContextManager[None]:
    """Inside this, the core's progress moves QGIS's bar, and Cancel raises until the outputs are committed."""
    is_command_line = QgsApplication.platform() == "qgis_process"

    def move_bar(done: float) -> None:
        feedback.setProgress(100 * done)
        if is_command_line:  # which runs on the main thread, and notices Ctrl-C only while events are processed
            QCoreApplication.processEvents()
        if feedback.isCanceled() and not outputs.is_committed:
            raise QgsProcessingException(tr("Cancelled. No result was written."))

    return progress.reporting(move_bar, thread_limit(context))


def phase(feedback: QgsProcessingFeedback, text: str, share: float) -> AbstractContextManager[None]:
    """A named part of the run, which takes this share of what is left of the bar."""
    feedback.setProgressText(text)
    return progress.share(share)


def conclude(outputs: Transaction, feedback: QgsProcessingFeedback, summary: Summary) -> None:
    """Say what was done and found, in the log and in the metadata of the layers."""
    method = list(summary.method())
    for line in method:
        feedback.pushInfo(line)
    for line in summary.cautions():
        feedback.pushWarning(line)
    for line in (*summary.details(), summary.verdict()):
        feedback.pushInfo(line)
    outputs.metadata = with_settings(outputs.metadata, summary.numbers())
    outputs.metadata.setTitle(summary.title())
    outputs.metadata.setAbstract("\n".join([summary.verdict(), *method]))


def read_optional(reader: RecordReader | None, with_shapes: bool = False) -> Records | None:
    """The records of an optional input, which gets half of what is left of the bar."""
    if reader is None:
        return None
    with progress.share(0.5):
        return reader.read(with_shapes)


def read_names(reader: RecordReader, summary: Summary, reference: RecordReader | None = None) -> Names:
    """The names and descriptions of the features that the summary lists, with the nearest of the reference."""
    rows = summary.listed_rows()
    if not len(rows):
        return Names("", {})
    listed = rows.tolist()
    nearest: list[str] = []
    with progress.share(0):
        heading, names = reader.names(rows)
        if reference and isinstance(summary, OutlierSummary):
            _, nearest = reference.names(summary.detection.nearest_rows[rows])
        return Names(heading, dict(zip(listed, names)), reader.descriptions(rows), dict(zip(listed, nearest)))


def remarks(*readers: RecordReader | None) -> list[str]:
    """What the log should say of how these inputs were read."""
    return [remark for reader in readers if reader for remark in reader.remarks]
