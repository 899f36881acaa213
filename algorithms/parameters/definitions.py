"""Parameter definitions. Saved models depend on their names and on the order of the choices."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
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
)

from ...report import terms
from ...report.language import tr
from ..compat import ADVANCED, POINT_SOURCE, POLYGON_SOURCE, TABLE_SOURCE

Definition = QgsProcessingParameterDefinition


def explained(definition: Definition, help_text: str) -> Definition:
    definition.setHelp(help_text)
    return definition


def advanced(definition: Definition) -> Definition:
    definition.setFlags(definition.flags() | ADVANCED)
    return definition


def choice(name: str, label: str, help_text: str, options: dict[str, str], default: str) -> Definition:
    definition = QgsProcessingParameterEnum(name, label, list(options.values()), False, list(options).index(default))
    return explained(definition, help_text)


def input_layer() -> Definition:
    return explained(
        QgsProcessingParameterFeatureSource("INPUT", tr("Point layer"), [POINT_SOURCE]),
        tr("The points to examine, in any CRS. The layer itself is not changed."),
    )


def neighbors(label: str, help_text: str, least: int, default: int | None) -> Definition:
    whole = QgsProcessingParameterNumber.Type.Integer
    return explained(
        QgsProcessingParameterNumber("NEIGHBORS", label, whole, default, optional=default is None, minValue=least),
        help_text,
    )


def percent(label: str, help_text: str) -> Definition:
    return explained(_optional_number("PERCENT", label), help_text)


def threshold(label: str, help_text: str) -> Definition:
    return advanced(explained(_optional_number("THRESHOLD", label), help_text))


def min_distance(help_text: str) -> Definition:
    return explained(_optional_number("MIN_DISTANCE", tr("Minimum distance (metres)")), help_text)


def coincident() -> Definition:
    return advanced(
        choice(
            "COINCIDENT",
            tr("Features that share a location"),
            tr(
                "Counted once, a stack neither hides a remote site nor makes outliers of the points around it. "
                "Count every feature when repeats are real density, like crashes at a junction."
            ),
            terms.coincident_rules(),
            "locations",
        )
    )


def add_scoring(algorithm: QgsProcessingAlgorithm, *own: Definition) -> None:
    """The parameters and outputs of an algorithm that scores points by their neighbours, around its own."""
    for definition in (input_layer(), *own, *_everyday(), *map(advanced, [*_measuring(), *_raster()]), *_outputs()):
        algorithm.addParameter(definition)
    for name, description in (
        ("OUTLIER_COUNT", tr("Number of outliers")),
        ("INLIER_COUNT", tr("Number of inliers")),
        ("SKIPPED_COUNT", tr("Number of features not judged")),
        ("NEIGHBORS_USED", tr("Number of neighbours used")),
        ("THRESHOLD_USED", tr("Threshold used")),
        ("OUTLIER_PERCENT", tr("Percent of judged features that are outliers")),
    ):
        algorithm.addOutput(QgsProcessingOutputNumber(name, description))


def _optional_number(name: str, label: str) -> Definition:
    return QgsProcessingParameterNumber(
        name, label, QgsProcessingParameterNumber.Type.Double, optional=True, minValue=0
    )


def _everyday() -> list[Definition]:
    return [
        explained(
            QgsProcessingParameterField("GROUP_FIELD", tr("Analyse separately by"), None, "INPUT", optional=True),
            tr("Each value of this field, such as a species or a shop, is analysed as if it were a layer of its own."),
        ),
        explained(
            QgsProcessingParameterBoolean("OUTLIERS_ONLY", tr("Keep only the outliers"), False),
            tr("Leaves inliers, and features that could not be judged, out of the output layer."),
        ),
    ]


def _measuring() -> list[Definition]:
    return [
        explained(
            QgsProcessingParameterFeatureSource("REFERENCE", tr("Reference points"), [POINT_SOURCE], optional=True),
            tr(
                "Trusted points, such as last year's records. They set what is normal and the threshold, "
                "and each input point is judged against them alone."
            ),
        ),
        choice(
            "DISTANCES",
            tr("Distances"),
            tr(
                "Automatic measures on the map where the projection is true to 0.5 % over the data, "
                "and on the ellipsoid otherwise."
            ),
            terms.distances(),
            default="automatic",
        ),
        explained(
            QgsProcessingParameterBoolean("USE_Z", tr("Use heights (Z)"), False),
            tr("Measures in three dimensions. Z must be in the unit of the CRS, or in metres if that is degrees."),
        ),
    ]


def _raster() -> list[Definition]:
    return [
        explained(
            QgsProcessingParameterDistance("CELL_SIZE", tr("Raster cell size"), None, "INPUT", True, minValue=0),
            tr("In the units of the layer's CRS. Empty gives 1,000 cells along the longer side."),
        ),
        explained(
            QgsProcessingParameterExtent("EXTENT", tr("Raster extent"), optional=True),
            tr("Empty covers the points, with a margin."),
        ),
        explained(
            QgsProcessingParameterFeatureSource("MASK", tr("Raster mask"), [POLYGON_SOURCE], optional=True),
            tr("Cells whose centre lies outside these polygons are NoData. The mask does not affect the points."),
        ),
    ]


def _outputs() -> list[Definition]:
    html = tr("HTML files") + " (*.html)"
    return [
        explained(
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Outliers"), POINT_SOURCE),
            tr("The input features, in their order, with a score, a verdict and a rank."),
        ),
        explained(
            QgsProcessingParameterFileDestination("OUTPUT_REPORT", tr("Report"), html, optional=True),
            tr("One HTML file with the finding, a map, charts, the top outliers and the settings."),
        ),
        explained(
            QgsProcessingParameterRasterDestination(
                "OUTPUT_RASTER", tr("Prediction raster"), optional=True, createByDefault=False
            ),
            tr("The score that a new point would get in each cell. Not available with groups or heights."),
        ),
        explained(
            QgsProcessingParameterFeatureSink(
                "OUTPUT_SUMMARY", tr("Summary table"), TABLE_SOURCE, optional=True, createByDefault=False
            ),
            tr("A row for each group, with its counts, number of neighbours and threshold."),
        ),
    ]
