"""The names that saved models and scripts depend on. Add to them freely; never change one."""

import pytest
from qgis.core import QgsApplication

from spatial_outliers.algorithms.compat import ADVANCED

OUTPUTS = {"OUTPUT", "OUTPUT_REPORT", "OUTPUT_RASTER", "OUTPUT_SUMMARY"}
EVERYDAY = {"INPUT", "NEIGHBORS", "GROUP_FIELD", "OUTLIERS_ONLY", *OUTPUTS}
SPECIALIST = {"THRESHOLD", "REFERENCE", "COINCIDENT", "DISTANCES", "USE_Z", "CELL_SIZE", "EXTENT", "MASK"}
NUMBERS = {"OUTLIER_COUNT", "INLIER_COUNT", "SKIPPED_COUNT", "NEIGHBORS_USED", "THRESHOLD_USED", "OUTLIER_PERCENT"}
COINCIDENT = ["Count every feature", "Count each location once"]
DISTANCES = ["Automatic", "Planar", "On the ellipsoid"]


def algorithm(kind):
    return QgsApplication.processingRegistry().algorithmById(f"spatialoutliers:{kind}outliers")


@pytest.mark.parametrize(
    ("kind", "everyday", "specialist"),
    [("local", {"PERCENT", "MIN_DISTANCE"}, "SEARCH"), ("global", {"SENSITIVITY"}, "PERCENT")],
)
def test_parameters_and_outputs(kind, everyday, specialist):
    definitions = algorithm(kind).parameterDefinitions()
    assert {each.name() for each in definitions if not each.flags() & ADVANCED} == EVERYDAY | everyday
    assert {each.name() for each in definitions if each.flags() & ADVANCED} == {*SPECIALIST, specialist}
    assert {each.name() for each in algorithm(kind).outputDefinitions()} == OUTPUTS | NUMBERS
    assert all(each.help() for each in definitions)
    assert not algorithm(kind).icon().isNull()


@pytest.mark.parametrize(
    ("kind", "name", "options", "default"),
    [
        ("local", "SEARCH", ["Recommended", "As published"], 0),
        ("local", "COINCIDENT", COINCIDENT, 1),
        ("local", "DISTANCES", DISTANCES, 0),
        ("global", "SENSITIVITY", ["Low", "Medium", "High"], 1),
        ("global", "COINCIDENT", COINCIDENT, 1),
        ("global", "DISTANCES", DISTANCES, 0),
    ],
)
def test_the_order_of_choices(kind, name, options, default):
    definition = algorithm(kind).parameterDefinition(name)
    assert (definition.options(), definition.defaultValue()) == (options, default)
