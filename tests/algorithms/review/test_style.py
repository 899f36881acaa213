"""How a review opens. Its markers are checked as pixels, drawn by QGIS."""

import pytest
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize
from support.layers import Run
from support.outputs import from_dialog, table_in
from support.reviews import as_table, opened, sites, work_on

from spatial_outliers.report.palette import BLUE, INK, LIGHT_GREY, ORANGE

PLACES = sites(island=(159.08, -31.55), beyond=(-8858, 4444))


@pytest.fixture
def table(tmp_path):
    return as_table(tmp_path / "in.csv", PLACES)


def colour_at(review, site):
    x, y = PLACES[site]
    settings = QgsMapSettings()
    settings.setLayers([review])
    settings.setOutputSize(QSize(41, 41))
    settings.setExtent(QgsRectangle(x - 1e-4, y - 1e-4, x + 1e-4, y + 1e-4))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage().pixelColor(20, 20).name()


def in_table_order(review):
    context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(review))
    keys = {}
    for feature in review.getFeatures():
        context.setFeature(feature)
        keys[feature["site"]] = QgsExpression(review.attributeTableConfig().sortExpression()).evaluate(context)
    assert set(map(type, keys.values())) == {float}  # or QGIS would sort wrongly
    return sorted(keys, key=keys.get)


@pytest.mark.parametrize("name", ["TEMPORARY_OUTPUT", "review.gpkg", "review.geojson"])
def test_it_opens_on_the_records_with_the_outliers_first(name, table, tmp_path):
    run = Run("misplaced", table, OUTPUT=from_dialog(tmp_path / name if "." in name else name))
    review = run.layer()
    assert QgsRectangle(150, -35, 160, 34).contains(review.extent())
    assert review.extent().contains(QgsRectangle(151.1, -33.9, 159, 33))
    assert set(in_table_order(review)[:3]) == {"beyond", "stray", "island"}
    assert [column.name for column in review.attributeTableConfig().columns() if column.hidden and column.name] == [
        "OUT_ORIGIN"
    ]


@pytest.mark.parametrize("is_added", [False, True])
def test_a_geopackage_opens_on_the_records_later_too(is_added, table, tmp_path):
    path = tmp_path / "review.gpkg"
    if is_added:
        Run("global", table, OUTPUT=table_in(path, "other"))
    review = opened(Run("misplaced", table, OUTPUT=table_in(path, "review"))["OUTPUT"])
    assert QgsRectangle(150, -35, 160, 34).contains(review.extent())
    assert [each["site"] for each in review.getFeatures(QgsRectangle(-9000, 4000, -8000, 5000))] == ["beyond"]


def test_outliers_that_were_decided_before_come_after_the_new_ones(table):
    first = Run("misplaced", table)
    work_on(work_on(first.layer(), "beyond", DECISION="blank"), "stray", DECISION="move")
    second = Run("misplaced", table, PREVIOUS=first.layer())
    assert in_table_order(second.layer())[0] == "island"
    assert set(in_table_order(second.layer())[1:3]) == {"beyond", "stray"}


@pytest.mark.parametrize(("outliers_only", "more"), [(False, ["Inlier"]), (True, [])])
def test_the_legend_has_no_empty_class(outliers_only, more, tmp_path):
    run = Run("misplaced", as_table(tmp_path / "in.csv"), OUTLIERS_ONLY=outliers_only)
    assert [item.label() for item in run.layer().renderer().legendSymbolItems()] == ["Wrong sign", *more]


def test_a_decided_record_looks_decided(table, tmp_path):
    review = opened(Run("misplaced", table, OUTPUT=tmp_path / "review.gpkg")["OUTPUT"])
    colours = {None: ORANGE, "keep": "#ffffff", " Move": BLUE, "blank": LIGHT_GREY, "remove": INK, "what?": ORANGE}
    for decision, colour in colours.items():
        assert colour_at(work_on(review, "island", DECISION=decision), "island") == colour
    undecided = colour_at(review, "s1")
    assert colour_at(work_on(review, "s1", DECISION="remove"), "s1") < undecided < "#ffffff"
