"""Styles are checked as pixels, drawn by QGIS."""

from collections import Counter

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


def legend(styled):
    return [item.label() for item in styled.renderer().legendSymbolItems()]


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
    return "orange" if red > green > blue else "blue" if blue > green > red else "other"


@pytest.mark.parametrize("name", [None, "out.gpkg", "out.shp", "out.geojson", "out.fgb", "out.sqlite"])
def test_points_are_styled_now_and_when_opened_later(name, tmp_path):
    run = Run("global", layer(in_utm(B)), OUTPUT=tmp_path / name if name else "TEMPORARY_OUTPUT")
    styled = QgsVectorLayer(run["OUTPUT"]) if name else run.layer()
    assert [colour_at(styled, x) for x in (7, 12, 20)] == ["grey", "white", "orange"]
    assert legend(styled) == ["Outlier: above 8.5 m", "Inlier"]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"THRESHOLD": 3}, ["Outlier: above 3 m (the larger, the more isolated)", "Inlier", "Not judged"]),
        ({"THRESHOLD": 99}, ["Inlier", "Not judged"]),
        ({"THRESHOLD": 5, "OUTLIERS_ONLY": True}, ["Outlier: above 5 m"]),
    ],
)
def test_the_legend_has_no_empty_class_and_explains_the_size_of_the_dots(parameters, expected):
    run = Run("global", layer(in_utm([*B, None])), **parameters)
    assert legend(run.layer()) == expected


def test_outliers_are_drawn_over_inliers_and_the_unjudged_have_their_own_symbol():
    xs, shops = [*B, *[20] * 9, 21, 22, 23, 50], [1] * 5 + [2] * 12 + [3]
    run = Run("global", layer(in_utm(xs), shop=shops), GROUP_FIELD="shop")
    assert colour_at(run.layer(), 20) == "orange"
    assert colour_at(run.layer(), 50) == "blue"


def test_a_raster_and_a_geopackage_of_one_name_each_open_with_their_style(tmp_path):
    outputs = {"OUTPUT": tmp_path / "out.gpkg", "OUTPUT_RASTER": tmp_path / "out.tif"}
    for threshold, colours in ((2, ["blue", "orange"]), (9, ["blue", "blue"])):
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
    assert "Threshold: LOF 5" in dict(raster.renderer().legendSymbologyItems())


@pytest.mark.parametrize(
    ("kind", "quantity"), [("global", "Neighbour distance (m)"), ("local", "Local outlier factor")]
)
@pytest.mark.parametrize("threshold", [1.5, 500, 1e6])
def test_the_raster_shows_its_variation_wherever_the_threshold_lies(kind, quantity, threshold, tmp_path):
    Run(kind, layer(cloud()), THRESHOLD=threshold, CELL_SIZE=40, OUTPUT_RASTER=tmp_path / "out.tif")
    raster = QgsRasterLayer(str(tmp_path / "out.tif"))
    image = raster.renderer().block(1, raster.extent(), 50, 50).image()
    colours = Counter(image.pixel(x, y) for x in range(50) for y in range(50))
    assert len(colours) > 50
    assert max(colours.values()) < 0.15 * 50 * 50
    assert raster.bandName(1).endswith(quantity)
    assert sum(label.startswith("Threshold: ") for label, _ in raster.renderer().legendSymbologyItems()) == 1


def test_new_sites_do_not_wear_the_orange_of_outliers():
    run = Run("suggestsites", layer(cloud()), COUNT=1)
    colour = run.layer().renderer().symbol().color()
    assert colour.blue() > colour.green() > colour.red()


def test_the_worst_outliers_are_drawn_larger_than_the_marginal_ones():
    run = Run("global", layer(in_utm([*range(20), 30, 500])), THRESHOLD=10)
    assert [colour_at(run.layer(), x, pixel=27) for x in (30, 500)] == ["white", "orange"]


def test_results_load_under_the_name_of_their_input_and_question(tmp_path):
    outputs = {"OUTPUT": from_dialog(tmp_path / "out.gpkg"), "OUTPUT_SUMMARY": from_dialog("TEMPORARY_OUTPUT")}
    run = Run("global", layer(in_utm(B), name="stations"), **outputs)
    for address, details in run.context.layersToLoadOnCompletion().items():
        details.setOutputLayerName(QgsProcessingUtils.mapLayerFromString(address, run.context))
    assert [run.layer(name).name() for name in outputs] == ["stations: global outliers", "stations: summary table"]


@pytest.mark.parametrize(
    ("name", "expected"), [("wells: misplaced records", "wells: cleaned"), ("May", "May: cleaned")]
)
def test_what_is_made_from_a_result_is_named_after_the_first_input(name, expected):
    first_run = Run("misplaced", layer(cloud()))
    review = first_run.layer()
    review.setName(name)
    run = Run("apply", review, OUTPUT=from_dialog("TEMPORARY_OUTPUT"))
    assert [details.name for details in run.context.layersToLoadOnCompletion().values()] == [expected]
