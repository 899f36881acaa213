"""Error messages. Each names the cause and the remedy, and shows no credentials."""

import re
import sqlite3
import sys
import traceback
from dataclasses import replace
from importlib import import_module

from qgis.core import QgsMessageLog, QgsProcessingAlgorithm

from ..core.errors import LostPointsError, NoEllipsoidError, NotDegreesError, OutlierError, SettingError
from ..language import tr
from .compat import QgsProcessingException
from .tables import TableError

# A parameter's name by itself. It gets its label, since the dialog shows no names. A user's own text stands in quotes.
BARE_PARAMETER = re.compile(r"(?<= )([A-Z]+_FIELDS?|ENCODING|DEMAND|AREA)(?=[ ,.])(?![^“]*”)")

# The value of a password or the like, bare or in quotes, and the password in a URL or an Oracle address.
CREDENTIAL = re.compile(
    r"""((?:password|passwd|pwd|token|secret|api_?key|signature)\s*=\s*|://[^\s/:]*:(?=\S*@)|OCI:\w+/)"""
    r"""(?:(?<=:)\S*(?=@)|'(?:\\.|[^'\\])*'|"[^"]*"|(?:\\.|[^\s”»])*)""",
    re.IGNORECASE,
)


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
    if isinstance(error, SettingError):
        return str(replace(error, name=parameter_title(algorithm, error.name.upper())))
    if isinstance(error, OutlierError):
        return f"{error} {_tools_for(error)}".rstrip()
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


def redacted(text: str) -> str:
    return CREDENTIAL.sub(r"\1…", text)


def parameter_title(algorithm: QgsProcessingAlgorithm, name: str) -> str:
    """Names a parameter for users of the dialog and of scripts alike."""
    definition = algorithm.parameterDefinition(name)
    return f"“{definition.description()}” ({name})" if definition else name


def cannot_be(algorithm: QgsProcessingAlgorithm, name: str, value: object) -> str:
    """The sentence with which the refusal of a value begins."""
    title = parameter_title(algorithm, name)
    return tr("{parameter} cannot be “{value}”.").format(parameter=title, value=redacted(str(value)))


def require(*modules: str) -> None:
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            package = module.partition(".")[0]
            cause = tr("The Python package {package} is missing or broken ({error}).")
            message = " ".join([cause, _remedy(), tr("Then restart QGIS.")])
            raise QgsProcessingException(message.format(package=package, error=error)) from error


def _remedy() -> str:
    if "conda" in sys.version:
        return tr("Install it in this environment with: conda install -c conda-forge {package}")
    if sys.platform == "win32":
        return tr("Run the OSGeo4W Setup program, choose Advanced Install and select python3-{package}.")
    if sys.platform == "darwin":
        return tr(
            "Some macOS installers of QGIS 3 leave it out. Install QGIS 4, or QGIS from conda-forge with: "
            "conda create -n qgis -c conda-forge qgis scipy matplotlib"
        )
    return tr("Install it with your package manager; on Debian or Ubuntu: sudo apt install python3-{package}")
