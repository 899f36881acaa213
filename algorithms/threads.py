"""Keeping the desktop's layers safe from the end of a worker thread."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QCoreApplication, QThread


def release_crss() -> None:
    """Call this when a worker thread has done its work.

    QGIS keeps every CRS in a cache that all threads share. When a thread ends, 30 seconds after its last task, QGIS
    blanks the cached ones that were made on it, and with them the CRS of every layer that has been loaded since.
    No code can avoid making them, since a file writer or a new layer does it unasked. Out of the cache they stay whole.
    """
    application = QCoreApplication.instance()
    if application and QThread.currentThread() != application.thread():
        QgsCoordinateReferenceSystem.invalidateCache()
