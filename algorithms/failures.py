"""Any exception as a message that names the cause and the remedy."""

from __future__ import annotations

import re
import sqlite3
import traceback

from qgis.core import QgsMessageLog, QgsProcessingAlgorithm

from ..core.errors import LostPointsError, NoEllipsoidError, NotDegreesError, OutlierError
from ..language import tr
from .compat import QgsProcessingException
from .messages import parameter_title, redacted
from .tables import TableError

# A parameter's name by itself. It gets its label, since the dialog shows no names. A user's own text stands in quotes.
BARE_PARAMETER = re.compile(r"(?<= )([A-Z]+_FIELDS?|ENCODING|DEMAND|AREA)(?=[ ,.])(?![^“]*”)")


def message_for(error: Exception, algorithm: QgsProcessingAlgorithm) -> str:
    message = BARE_PARAMETER.sub(lambda name: parameter_title(algorithm, name[0]), _message(error, algorithm))
    return redacted(message)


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
    if isinstance(error, OutlierError):
        message = error.message(lambda setting: parameter_title(algorithm, setting.upper()))
        return f"{message} {_tools_for(error)}".rstrip()
    QgsMessageLog.logMessage(redacted("".join(traceback.format_tb(error.__traceback__))), "Spatial Outliers")
    message = tr("Something unforeseen went wrong: {error}. Save the layer as a GeoPackage and try that.")
    return message.format(error=f"{type(error).__name__}: {error}")


def _tools_for(error: OutlierError) -> str:
    """How to follow the core's advice in QGIS."""
    if isinstance(error, NotDegreesError):
        return tr(
            "Use “Assign projection” or “Swap X and Y coordinates”. For a table, set X_FIELD, Y_FIELD and "
            "“CRS of the coordinate columns” (CRS) instead."
        )
    if isinstance(error, (LostPointsError, NoEllipsoidError)):
        return tr("To set a CRS, use “Assign projection”, or for a table “CRS of the coordinate columns” (CRS).")
    return ""
