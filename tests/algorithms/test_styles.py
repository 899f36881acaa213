"""Styles are checked as pixels, drawn by QGIS."""

import pytest
from qgis.core import (
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from support.definitions import B
from support.layers import Run, cloud, in_utm, layer
from support.outputs import from_dialog

from spatial_outliers.about import RESOURCES


def colour_at(drawn, x, pixel=20):
    settings = QgsMapSettings()
    settings.setLayers([drawn])
    settings.setOutputSize(QSize(41, 41))
    east, north = in_utm([x])[0]
    settings.setExtent(QgsRectangle(east - 0.2, north - 0.2, east + 0.2, north + 0.2))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    red, green, blue, _ = job.renderedImage().pixelColor(pixel, 20).getRgb()
    if red == green == blue:
        return "white" if red == 255 else "grey" if red > 160 else "opaque grey"
    return "orange" if red > green > blue else "other"


@pytest.mark.parametrize("name", [None, "out.gpkg", "out.shp", "out.geojson", "out.fgb", "out.sqlite"])
def test_points_are_styled_now_and_when_opened_later(name, tmp_path):
    run = Run("global", layer(in_utm(B)), OUTPUT=tmp_path / name if name else "TEMPORARY_OUTPUT")
    styled = QgsVectorLayer(run["OUTPUT"]) if name else run.layer()
    assert [colour_at(styled, x) for x in (7, 12, 20)] == ["grey", "white", "orange"]
    assert [item.label() for item in styled.renderer().legendSymbolItems()] == [
        "Outlier: above 8.5 m",
        "Inlier",
        "Not judged",
    ]


def test_outliers_are_drawn_over_inliers_and_the_unjudged_have_their_own_symbol():
    xs, shops = [*B, *[20] * 9, 21, 22, 23, 50], [1] * 5 + [2] * 12 + [3]
    run = Run("global", layer(in_utm(xs), shop=shops), GROUP_FIELD="shop")
    assert colour_at(run.layer(), 20) == "orange"
    assert colour_at(run.layer(), 50) == "other"


def test_a_raster_and_a_geopackage_of_one_name_each_open_with_their_style(tmp_path):
    outputs = {"OUTPUT": tmp_path / "out.gpkg", "OUTPUT_RASTER": tmp_path / "out.tif"}
    for threshold, colours in ((2, ["grey", "orange"]), (9, ["grey", "grey"])):
        Run("global", layer(in_utm(B)), THRESHOLD=threshold, CELL_SIZE=0.5, **outputs)
        assert [colour_at(QgsRasterLayer(str(tmp_path / "out.tif")), x) for x in (2, 13)] == colours
        assert colour_at(QgsVectorLayer(str(tmp_path / "out.gpkg")), 20) == "orange"


def test_a_models_temporary_output_is_styled():
    model, context = QgsProcessingModelAlgorithm(), QgsProcessingContext()
    assert model.fromFile(str(RESOURCES / "remove_stray_records.model3"))
    outputs = dict.fromkeys(("find:scored", "keep:cleaned"), "TEMPORARY_OUTPUT")
    source = layer(cloud())
    results, _ = model.run({"records": source, **outputs}, context, QgsProcessingFeedback())
    assert context.getMapLayer(results["find:scored"]).renderer().type() == "categorizedSymbol"
    assert context.getMapLayer(results["keep:cleaned"]).featureCount() == 199


@pytest.mark.parametrize("search", [0, 1])
def test_the_raster_of_a_search_breaks_at_an_lof_of_5_at_most(search, tmp_path):
    source = layer([*cloud(30)[:-1], (600_000, 4_400_000), (400_000, 4_400_000)])
    run = Run("local", source, SEARCH=search, CELL_SIZE=5000, OUTPUT_RASTER=tmp_path / "out.tif")
    raster = QgsRasterLayer(run["OUTPUT_RASTER"])
    assert run["THRESHOLD_USED"] > 5
    assert raster.renderer().legendSymbologyItems()[0][0] == "Inlier: up to LOF 5"


def test_the_worst_outliers_are_drawn_larger_than_the_marginal_ones():
    run = Run("global", layer(in_utm([*range(20), 30, 500])), THRESHOLD=10)
    assert [colour_at(run.layer(), x, pixel=27) for x in (30, 500)] == ["white", "orange"]


def test_results_load_under_the_name_of_their_input_and_question(tmp_path):
    outputs = {"OUTPUT": from_dialog(tmp_path / "out.gpkg"), "OUTPUT_SUMMARY": from_dialog("TEMPORARY_OUTPUT")}
    run = Run("global", layer(in_utm(B), name="stations"), **outputs)
    for address, details in run.context.layersToLoadOnCompletion().items():
        details.setOutputLayerName(QgsProcessingUtils.mapLayerFromString(address, run.context))
    assert [run.layer(name).name() for name in outputs] == ["stations: global outliers", "stations: summary table"]
