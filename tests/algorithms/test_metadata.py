"""A layer's metadata holds the settings and the threshold that were used."""

import pytest
from qgis.core import QgsVectorLayer
from support.definitions import B
from support.layers import Run, in_utm, layer, save
from support.outputs import from_dialog, query, table_in

from spatial_outliers.algorithms.metadata import settings_of


@pytest.mark.parametrize("name", [None, "out.gpkg", "out.shp", "out.geojson", "table"])
def test_it_is_there_when_the_layer_is_opened_later_and_is_that_of_the_last_run(name, tmp_path):
    output = tmp_path / name if name else "TEMPORARY_OUTPUT"
    if name == "table":
        save(layer(in_utm(B)), tmp_path / "data.gpkg", "wells")
        output = table_in(tmp_path / "data.gpkg", "found")
    for sensitivity, threshold in ((1, 8.5), (2, 7.0)):
        run = Run("global", layer(in_utm(B)), SENSITIVITY=sensitivity, OUTPUT=output)
        opened = QgsVectorLayer(run["OUTPUT"]) if name else run.layer()
        if name:
            opened.loadDefaultMetadata()  # as QGIS does when a file is added to a project
        settings = settings_of(opened)
        assert (settings["SENSITIVITY"], settings["THRESHOLD_USED"]) == (str(sensitivity), str(threshold))
        assert f"Threshold: {threshold:g} m" in opened.metadata().abstract()
    if name == "table":
        assert query(tmp_path / "data.gpkg", "SELECT table_name FROM gpkg_metadata_reference") == [("found",)]
        assert query(tmp_path / "data.gpkg", "SELECT count(*) FROM gpkg_metadata") == [(1,)]


def test_a_loaded_table_has_it_too(tmp_path):
    run = Run("global", layer(in_utm(B)), THRESHOLD=8, OUTPUT=from_dialog(tmp_path / "out.csv"))
    assert not run.layer().isSpatial()
    assert settings_of(run.layer())["THRESHOLD_USED"] == "8.0"


def test_it_names_the_groups():
    run = Run("misplaced", layer(in_utm(B), shop=["a"] * 5, day=[1] * 5), GROUP_FIELD=["shop", "day"])
    assert settings_of(run.layer())["GROUP_FIELD"] == "shop;day"
