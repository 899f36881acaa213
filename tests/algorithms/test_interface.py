"""The names that saved models and scripts depend on. Add to them freely; never change one."""

import pytest
from qgis.core import QgsApplication
from qgis.gui import QgsProcessingToolboxProxyModel

from spatial_outliers.algorithms.compat import ADVANCED

# For each algorithm: its everyday parameters, its advanced ones, its destinations and its numbers.
TABLES = "X_FIELD Y_FIELD CRS ENCODING"
DETECTOR = (
    "INPUT GROUP_FIELD",
    f"{TABLES} LABEL_FIELD DISTANCES OUTLIERS_ONLY",
    "OUTPUT OUTPUT_REPORT OUTPUT_SUMMARY",
    "OUTLIER_COUNT INLIER_COUNT SKIPPED_COUNT",
)
SCORING = (
    "NEIGHBORS",
    "THRESHOLD COINCIDENT USE_Z CELL_SIZE EXTENT MASK",
    "OUTPUT_RASTER",
    "NEIGHBORS_USED THRESHOLD_USED OUTLIER_PERCENT",
)
NAMES = {
    "localoutliers": [DETECTOR, SCORING, ("PERCENT MIN_DISTANCE", "SEARCH REFERENCE", "", "")],
    "globaloutliers": [DETECTOR, SCORING, ("SENSITIVITY PERCENT REFERENCE", "", "", "")],
    "misplacedrecords": [
        DETECTOR,
        ("SENSITIVITY PREVIOUS", "USE_PLACES PLACE_FIELDS PLACES PLACES_FIELD MIN_DISTANCE", "", ""),
    ],
    "applydecisions": [
        ("INPUT UNDECIDED", TABLES, "OUTPUT OUTPUT_REMOVED", "KEPT_COUNT MOVED_COUNT REMOVED_COUNT"),
        ("", "LABEL_FIELD", "OUTPUT_CHANGES", "BLANKED_COUNT UNDECIDED_COUNT"),
    ],
    "suggestsites": [
        ("INPUT COUNT AREA GOAL", f"{TABLES} DISTANCES", "OUTPUT OUTPUT_REPORT", "MEAN_BEFORE MAX_BEFORE"),
        ("DEMAND WEIGHT_FIELD", "CANDIDATES", "", ""),
    ],
}
CHOICES = {
    "SEARCH": (["Recommended", "As published"], 0),
    "COINCIDENT": (["Count every feature", "Count each location once"], 1),
    "DISTANCES": (["Automatic", "Planar", "On the ellipsoid"], 0),
    "SENSITIVITY": (["Low", "Medium", "High"], 1),
    "GOAL": (["Shorten the average distance", "Close the largest gap"], 0),
    "UNDECIDED": (
        ["Keep", "Move where there is a fix, remove the rest", "Remove", "Move where there is a fix, blank the rest"],
        0,
    ),
}


@pytest.mark.parametrize("name", NAMES)
def test_parameters_outputs_and_the_order_of_choices(name):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"spatialoutliers:{name}")
    everyday, specialist, destinations, numbers = (set(" ".join(parts).split()) for parts in zip(*NAMES[name]))
    definitions = algorithm.parameterDefinitions()
    assert {each.name() for each in definitions if not each.flags() & ADVANCED} == everyday | destinations
    assert {each.name() for each in definitions if each.flags() & ADVANCED} == specialist
    assert {each.name() for each in algorithm.outputDefinitions()} == destinations | numbers
    for each in definitions:
        assert each.help()
        assert "optional" not in each.description()  # the dialog adds that
        if each.type() == "enum":
            assert (each.options(), each.defaultValue()) == CHOICES[each.name()]
    others = QgsApplication.processingRegistry().providerById("spatialoutliers").algorithms()
    assert all(f"“{other.displayName()}”" in algorithm.shortHelpString() for other in others)
    assert not algorithm.icon().isNull()


def test_the_toolbox_finds_the_detectors_by_the_usual_name_of_the_task():
    toolbox = QgsProcessingToolboxProxyModel()
    toolbox.setFilterString("Spatial Outlier Detection")
    (provider,) = (toolbox.index(row, 0) for row in range(toolbox.rowCount()))
    found = {toolbox.index(row, 0, provider).data() for row in range(toolbox.rowCount(provider))}
    assert found == {"Find global outliers", "Find local outliers", "Find misplaced records"}
