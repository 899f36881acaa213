"""Any failure as a message that names the cause and the remedy in QGIS's terms, and holds no credential."""

from __future__ import annotations

import re
import sqlite3
import traceback

from qgis.core import QgsMessageLog, QgsProcessingAlgorithm

from ..language import number, tr
from .compat import QgsProcessingException

# The value of a password or the like, bare or in quotes, and the password in a URL or an Oracle address.
CREDENTIAL = re.compile(
    r"""((?:password|passwd|pwd|token|secret|api_?key|signature)\s*=\s*|://[^\s/:]*:(?=\S*@)|OCI:\w+/)"""
    r"""(?:(?<=:)\S*(?=@)|'(?:\\.|[^'\\])*'|"[^"]*"|(?:\\.|[^\s”»])*)""",
    re.IGNORECASE,
)


def redacted(text: str) -> str:
    return CREDENTIAL.sub(r"\1…", text)


def label(algorithm: QgsProcessingAlgorithm, name: str) -> str:
    """Names a parameter for users of the dialog and of scripts alike."""
    definition = algorithm.parameterDefinition(name)
    return f"“{definition.description()}” ({name})" if definition else name


def cannot_be(algorithm: QgsProcessingAlgorithm, name: str, value: object) -> str:
    return tr("{parameter} cannot be “{value}”.").format(parameter=label(algorithm, name), value=redacted(str(value)))


def explained(error: Exception, algorithm: QgsProcessingAlgorithm) -> str:
    if isinstance(error, QgsProcessingException):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = tr("There is not enough memory. Set fewer neighbours, or split the layer.")
    elif isinstance(error, (OSError, RuntimeError, sqlite3.Error)):  # GDAL raises RuntimeError
        message = tr(
            "The results could not be written: {error}. Check the free disk space, your rights, "
            "and that no other program has the output open."
        ).format(error=str(error).strip().rstrip("."))
    elif not (message := _from_core(error, algorithm)):
        QgsMessageLog.logMessage(redacted("".join(traceback.format_tb(error.__traceback__))), "Spatial Outliers")
        message = tr("Something unforeseen went wrong: {error}. Save the layer as a GeoPackage and try that.")
        message = message.format(error=f"{type(error).__name__}: {error}")
    return redacted(message)


def _from_core(error: Exception, algorithm: QgsProcessingAlgorithm) -> str:
    from ..core import errors, limits
    from ..core.wording import listed

    facts = {name: number(value) if type(value) is int else value for name, value in vars(error).items()}
    if isinstance(error, errors.SettingError):
        remedies = {
            "neighbors": tr("Give a whole number of at least {least}. The limit is {limit}."),
            "count": tr("Give a whole number from 1 to {most_sites}."),
            "percent": tr("Give a value above 0 and at most 50, or leave it empty."),
        }
        remedy = remedies.get(error.name, tr("Give a value of at least 0, or leave it empty."))
        least = getattr(algorithm.parameterDefinition("NEIGHBORS"), "minimum", int)()
        remedy = remedy.format(
            least=number(least), limit=number(limits.MAX_NEIGHBORS), most_sites=number(limits.MAX_NEW_SITES)
        )
        return f"{cannot_be(algorithm, error.name.upper(), f'{error.value:g}')} {remedy}"
    if isinstance(error, errors.TooFewError):
        return " ".join(
            [
                tr("“{layer}” has too few distinct locations: {found}, where these settings need at least {needed}.")
                if error.locations
                else tr("“{layer}” has too few usable points: {found}, where these settings need at least {needed}."),
                tr("Set the number of neighbours to {most_neighbors} or less, or use a layer with more points.")
                if error.most_neighbors
                else tr("Use a layer with more points, and check its filter and selection."),
            ]
        ).format(**facts)
    if isinstance(error, errors.NoUsablePointsError):
        message = tr("“{layer}” has no usable points: {reasons}. Check its coordinates and its CRS.")
        return message.format(layer=error.layer, reasons=listed(error.reasons))
    facts |= {name.lower(): label(algorithm, name) for name in ("PERCENT", "THRESHOLD")}
    messages: dict[type, str] = {
        errors.TwoThresholdsError: tr("{percent} and {threshold} both set the threshold. Clear one of them."),
        errors.TooLargeError: tr(
            "{points} points with {neighbors} neighbours each is too much: points times neighbours may be at most "
            "{limit}. Set fewer neighbours, or split the layer."
        ),
        errors.TooManyCellsError: tr(
            "The raster would have {columns} by {rows} cells, and the limit is {limit} cells. Set a larger cell size "
            "(it is in the units of the layer's CRS) or a smaller extent, or leave the cell size empty."
        ),
        errors.NotDegreesError: tr(
            "The CRS of “{layer}” is in degrees, but {count} of its points, such as ({x}, {y}), cannot be a longitude "
            "and a latitude. If they are metres or feet, set the right CRS with “Assign projection”; if the "
            "columns are swapped, use “Swap X and Y coordinates”. For a table, set X_FIELD, Y_FIELD and CRS instead."
        ),
        errors.NoEllipsoidError: tr(
            "“{layer}” has no CRS that places it on the Earth, so it cannot be compared with the other "
            "layer. Set its CRS with “Assign projection”, or for a table in CRS."
        )
        if facts.get("compared")
        else tr(
            "“{layer}” has no CRS that places it on the Earth, so distances cannot be measured on the "
            "ellipsoid. Set its CRS with “Assign projection”, or for a table in CRS; or choose planar distances."
        ),
        errors.EmptyAreaError: tr(
            "The points of “{layer}” enclose no area, because they lie on one spot or one line. "
            "Give the polygons that new sites may lie in as AREA."
        )
        if facts.get("is_hull")
        else tr("“{layer}” covers no area. Choose a layer with polygons, and check its filter, selection and CRS."),
        errors.WeightsError: tr(
            "“{layer}” has weights that are negative or infinite: {impossible}. Correct them, or choose another field."
        )
        if getattr(error, "impossible", 0)
        else tr("No usable point of “{layer}” has a weight above 0. Choose a field that holds numbers, or none."),
        errors.HeightsInDegreesError: tr(
            "Planar distances in “{layer}” are degrees, which do not mix with heights. Choose automatic distances."
        ),
    }
    return messages.get(type(error), "").format(**facts)
