"""Any exception as a message that names the cause and the remedy."""

from __future__ import annotations

import sqlite3
import traceback

from qgis.core import QgsMessageLog, QgsProcessingAlgorithm

from ..language import tr
from .compat import QgsProcessingException
from .lazy import refusals
from .messages import redacted
from .tables import TableError


def message_for(error: Exception, algorithm: QgsProcessingAlgorithm) -> str:
    return redacted(_message(error, algorithm))


def _message(error: Exception, algorithm: QgsProcessingAlgorithm) -> str:
    if isinstance(error, (QgsProcessingException, TableError)):
        return str(error)
    if isinstance(error, MemoryError):
        return tr("There is not enough memory. Set fewer neighbours, or split the layer.")
    if isinstance(error, (OSError, RuntimeError, sqlite3.Error)):  # GDAL raises RuntimeError
        return tr(
            "The results could not be written: {error}. Check the free disk space, your rights, "
            "and that no other program has the output open."
        ).format(error=str(error).strip().rstrip("."))
    if message := refusals.worded(error, algorithm):
        return message
    QgsMessageLog.logMessage(redacted("".join(traceback.format_tb(error.__traceback__))), "Spatial Outliers")
    message = tr("Something unforeseen went wrong: {error}. Save the layer as a GeoPackage and try that.")
    return message.format(error=f"{type(error).__name__}: {error}")
