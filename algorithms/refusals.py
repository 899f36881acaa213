"""The core's errors in QGIS's terms, and in the user's language."""

from __future__ import annotations

from qgis.core import QgsProcessingAlgorithm

from ..core import errors, limits
from ..core.records import tally_text
from ..language import number, tr
from .wording import cannot_be, parameter_title


def worded(error: Exception, algorithm: QgsProcessingAlgorithm) -> str:
    """The message for one of the core's errors; empty for any other."""
    if isinstance(error, errors.SettingError):
        return f"{cannot_be(algorithm, error.name.upper(), f'{error.value:g}')} {_remedy(error.name, algorithm)}"
    facts = {name: number(value) if type(value) is int else value for name, value in vars(error).items()}
    if isinstance(error, errors.NoUsablePointsError):
        facts["reasons"] = tally_text(error.reasons)
    if isinstance(error, errors.TwoThresholdsError):
        facts = {"percent": parameter_title(algorithm, "PERCENT"), "threshold": parameter_title(algorithm, "THRESHOLD")}
    return _template(error).format(**facts)


def _remedy(setting: str, algorithm: QgsProcessingAlgorithm) -> str:
    if setting == "neighbors":
        least = algorithm.parameterDefinition("NEIGHBORS").minimum()  # type: ignore[union-attr]
        remedy = tr("Give a whole number of at least {least}. The limit is {limit}.")
        return remedy.format(least=number(least), limit=number(limits.MAX_NEIGHBORS))
    if setting == "count":
        return tr("Give a whole number from 1 to {most_sites}.").format(most_sites=number(limits.MAX_NEW_SITES))
    if setting == "percent":
        return tr("Give a value above 0 and at most 50, or leave it empty.")
    return tr("Give a value of at least 0, or leave it empty.")


def _template(error: Exception) -> str:
    """The error's own members fill it in."""
    if isinstance(error, errors.TooFewError):
        return _too_few(error)
    if isinstance(error, errors.NoEllipsoidError) and error.compared:
        return tr(
            "“{layer}” has no CRS that places it on the Earth, so it cannot be compared with the other "
            "layer. Set its CRS with “Assign projection”, or for a table in CRS."
        )
    if isinstance(error, errors.EmptyAreaError) and error.is_hull:
        return tr(
            "The points of “{layer}” enclose no area, because they lie on one spot or one line. "
            "Give the polygons that new sites may lie in as AREA."
        )
    if isinstance(error, errors.WeightsError) and error.impossible:
        return tr(
            "“{layer}” has weights that are negative or infinite: {impossible}. Correct them, or choose another field."
        )
    if isinstance(error, errors.UnmatchedPlacesError) and error.are_far:
        return tr("Few records lie at the places of “{layer}” that they name. Check the CRS of both layers.")
    templates: dict[type, str] = {
        errors.UnmatchedPlacesError: tr(
            "No field of the records holds the names of the places in “{layer}”. Check that both spell them alike, "
            "and check PLACES_FIELD and PLACE_FIELDS."
        ),
        errors.LostPointsError: tr(
            "The coordinates of {count} records in “{layer}”, such as ({x}, {y}), are whole numbers that cannot be "
            "degrees. They may have lost their decimal point, as happens in a spreadsheet that expects a decimal "
            "comma: export the table again from its source. If they are metres or feet, set the right CRS with "
            "“Assign projection”, or for a table in CRS."
        ),
        errors.NoUsablePointsError: tr("“{layer}” has no usable points: {reasons}. Check its coordinates and its CRS."),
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
            "“{layer}” has no CRS that places it on the Earth, so distances cannot be measured on the "
            "ellipsoid. Set its CRS with “Assign projection”, or for a table in CRS; or choose planar distances."
        ),
        errors.EmptyAreaError: tr(
            "“{layer}” covers no area. Choose a layer with polygons, and check its filter, selection and CRS."
        ),
        errors.WeightsError: tr(
            "No usable point of “{layer}” has a weight above 0. Choose a field that holds numbers, or none."
        ),
        errors.HeightsInDegreesError: tr(
            "Planar distances in “{layer}” are degrees, which do not mix with heights. Choose automatic distances."
        ),
    }
    return templates.get(type(error), "")


def _too_few(error: errors.TooFewError) -> str:
    if error.locations:
        cause = tr("“{layer}” has too few distinct locations: {found}, where these settings need at least {needed}.")
    else:
        cause = tr("“{layer}” has too few usable points: {found}, where these settings need at least {needed}.")
    if error.most_neighbors:
        remedy = tr("Set the number of neighbours to {most_neighbors} or less, or use a layer with more points.")
    else:
        remedy = tr("Use a layer with more points, and check its filter and selection.")
    return f"{cause} {remedy}"
