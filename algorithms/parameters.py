"""What the dialogs ask for. Saved models depend on the names of the parameters and on the order of the choices."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterDistance,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterString,
)

from ..language import tr
from ..report import terms
from .compat import ADVANCED, ANY_GEOMETRY_SOURCE, POINT_SOURCE, POLYGON_SOURCE, TABLE_SOURCE

Definition = QgsProcessingParameterDefinition


def with_help(definition: Definition, help_text: str) -> Definition:
    definition.setHelp(help_text)
    return definition


def advanced(definition: Definition) -> Definition:
    definition.setFlags(definition.flags() | ADVANCED)
    return definition


def choice(name: str, label: str, help_text: str, options: dict[Any, str], default: object) -> Definition:
    definition = QgsProcessingParameterEnum(name, label, list(options.values()), False, list(options).index(default))
    return with_help(definition, help_text)


def points(name: str, label: str, help_text: str, optional: bool = False) -> Definition:
    # Only for this type does the dialog list tables too.
    return with_help(QgsProcessingParameterFeatureSource(name, label, [TABLE_SOURCE], optional=optional), help_text)


def polygons(name: str, label: str, help_text: str) -> Definition:
    return with_help(QgsProcessingParameterFeatureSource(name, label, [POLYGON_SOURCE], optional=True), help_text)


def column(name: str, label: str, help_text: str, several: bool = False, of: str = "INPUT") -> Definition:
    definition = QgsProcessingParameterField(name, label, None, of, allowMultiple=several, optional=True)
    return with_help(definition, help_text)


def flag(name: str, label: str, help_text: str, default: bool = False) -> Definition:
    return with_help(QgsProcessingParameterBoolean(name, label, default), help_text)


def number(name: str, label: str, help_text: str) -> Definition:
    kind = QgsProcessingParameterNumber.Type.Double
    return with_help(QgsProcessingParameterNumber(name, label, kind, None, optional=True, minValue=0), help_text)


def whole_number(name: str, label: str, help_text: str, least: int, default: int | None) -> Definition:
    kind = QgsProcessingParameterNumber.Type.Integer
    definition = QgsProcessingParameterNumber(name, label, kind, default, optional=default is None, minValue=least)
    return with_help(definition, help_text)


def for_tables() -> list[Definition]:
    """What every algorithm has, so that a table will do for a point layer."""
    crs = QgsProcessingParameterCrs("CRS", tr("CRS of the coordinate columns"), optional=True)
    crs.setHelp(tr("For tables. Empty takes longitude and latitude as EPSG:4326, and x and y as having no CRS."))
    x_help = tr(
        "For a table. Empty finds it by its name, such as lon, x or easting. "
        "Alone, it names a column that holds both coordinates."
    )
    y_help = tr("For a table. Empty finds it by its name, such as lat, y or northing.")
    x = column("X_FIELD", tr("X or longitude column"), x_help)
    y = column("Y_FIELD", tr("Y or latitude column"), y_help)
    encoding = QgsProcessingParameterString("ENCODING", tr("Encoding of text files"), optional=True)
    encoding.setHelp(tr("Such as windows-1252, which Excel often uses. Empty means UTF-8, or a loaded layer's own."))
    return list(map(advanced, (x, y, crs, encoding)))


def label_field() -> Definition:
    help_text = tr("In the report, in messages and in a review. Empty picks a field of names or codes.")
    return advanced(column("LABEL_FIELD", tr("Name features by"), help_text))


def distances() -> Definition:
    help_text = tr("Automatic measures on the map if that is true to 0.5 % over the data, else on the ellipsoid.")
    return advanced(choice("DISTANCES", tr("Distances"), help_text, terms.distances(), default="automatic"))


def sensitivity(help_text: str) -> Definition:
    return choice("SENSITIVITY", tr("Detection sensitivity"), help_text, terms.sensitivities(), default="medium")


def report(help_text: str) -> Definition:
    html = tr("HTML files") + " (*.html)"
    definition = QgsProcessingParameterFileDestination("OUTPUT_REPORT", tr("Report"), html, optional=True)
    return with_help(definition, help_text)


def sink(name: str, label: str, help_text: str, kind: Any, optional: bool = False, skipped: bool = False) -> Definition:
    """`skipped`: the dialog makes this optional output only on request."""
    return with_help(QgsProcessingParameterFeatureSink(name, label, kind, None, optional, not skipped), help_text)


def add(algorithm: QgsProcessingAlgorithm, *definitions: Definition, **numbers: str) -> None:
    """`numbers` are those that a run returns, with their descriptions."""
    for definition in definitions:
        algorithm.addParameter(definition)
    for name, description in numbers.items():
        algorithm.addOutput(QgsProcessingOutputNumber(name, description))


def min_distance(help_text: str) -> Definition:
    return number("MIN_DISTANCE", tr("Minimum distance (metres)"), help_text)


def for_places() -> list[Definition]:
    use_help = tr("Compares each record with its own state, town or postcode, QGIS's world map and GeoNames' towns.")
    fields_help = tr("Empty finds them from the data. The log says which were used.")
    places_help = tr("Polygons or points with names, such as districts or towns. Countries and states need no layer.")
    names_help = tr("Empty finds the field by matching its values. Case and accents do not matter.")
    return [
        advanced(flag("USE_PLACES", tr("Check the places that records name"), use_help, default=True)),
        advanced(column("PLACE_FIELDS", tr("Fields that name a place"), fields_help, several=True)),
        advanced(points("PLACES", tr("Named places"), places_help, optional=True)),
        advanced(column("PLACES_FIELD", tr("Field with the names of those places"), names_help, of="PLACES")),
    ]


def coincident() -> Definition:
    label = tr("Features that share a location")
    help_text = tr(
        "Counted once, donors at one remote address do not hide each other, or make outliers of their "
        "neighbours. Count every feature when repeats are real density, like crashes at a junction."
    )
    return advanced(choice("COINCIDENT", label, help_text, terms.coincident_rules(), default="locations"))


def add_detection(algorithm: QgsProcessingAlgorithm, title: str, *own: Definition, only_points: bool = False) -> None:
    """The parameters and outputs of an algorithm that flags features, around its own. `title` names its layer."""
    label = tr("Point layer or table") if only_points else tr("Layer or table")
    help_text = tr("A layer in any CRS, or a table with coordinate columns, such as a CSV file. It is not changed.")
    group_help = tr("Each value, such as a species, or each combination of several fields, is analysed on its own.")
    only_help = tr("Leaves inliers, and features that could not be judged, out of the output layer.")
    output_help = tr("The input features, in their order, with a score, a verdict and a rank.")
    summary_help = tr("A row for each group, with its counts and its threshold.")
    add(
        algorithm,
        points("INPUT", label, help_text),
        *(each for each in own if not each.isDestination()),
        column("GROUP_FIELD", tr("Analyse separately by"), group_help, several=True),
        advanced(flag("OUTLIERS_ONLY", tr("Keep only the outliers"), only_help)),
        distances(),
        *for_tables(),
        label_field(),
        sink("OUTPUT", title, output_help, POINT_SOURCE if only_points else ANY_GEOMETRY_SOURCE),
        report(tr("One HTML file with the finding, a map, charts, the top outliers and the settings.")),
        *(each for each in own if each.isDestination()),
        sink("OUTPUT_SUMMARY", tr("Summary table"), summary_help, TABLE_SOURCE, optional=True, skipped=True),
        OUTLIER_COUNT=tr("Number of outliers"),
        INLIER_COUNT=tr("Number of inliers"),
        SKIPPED_COUNT=tr("Number of features not judged"),
    )


def add_scoring(algorithm: QgsProcessingAlgorithm, title: str, *own: Definition, only_points: bool = False) -> None:
    """Like `add_detection`, with heights and a raster, for an algorithm that scores by neighbours."""
    z_help = tr("Measures in three dimensions. Z must be in the unit of the CRS, or in metres if that is degrees.")
    use_z = flag("USE_Z", tr("Use heights (Z)"), z_help)
    cell_size = QgsProcessingParameterDistance("CELL_SIZE", tr("Raster cell size"), None, "INPUT", True, minValue=0)
    cell_size.setHelp(tr("In the units of the layer's CRS. Empty gives 1,000 cells along the longer side."))
    extent = QgsProcessingParameterExtent("EXTENT", tr("Raster extent"), optional=True)
    extent.setHelp(tr("Empty covers the mask, or else the points with a margin."))
    mask_help = tr("Cells outside these polygons are NoData. Empty keeps to the land, if the points spread over it.")
    mask = polygons("MASK", tr("Raster mask"), mask_help)
    raster = QgsProcessingParameterRasterDestination("OUTPUT_RASTER", tr("Prediction raster"), None, True, False)
    raster.setHelp(tr("The score that a new point would get in each cell. Not available with groups or heights."))
    specialist = map(advanced, (use_z, cell_size, extent, mask))
    add_detection(algorithm, title, *own, *specialist, raster, only_points=only_points)
    add(
        algorithm,
        NEIGHBORS_USED=tr("Number of neighbours used"),
        THRESHOLD_USED=tr("Threshold used"),
        OUTLIER_PERCENT=tr("Percent of judged features that are outliers"),
    )
