import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsProcessingException,
    QgsVectorLayer,
)
from support.layers import UTM, Run, cloud, column, layer, records, transformed
from support.pages import Page

WGS84 = "EPSG:4326"


def two_towns():
    """The last record is of Chelsea, but lies in Kensington."""
    rng = np.random.default_rng(0)
    points = np.r_[rng.random((80, 2)) * 900, rng.random((81, 2)) * 900 + (19_900, 0)] + (500_000, 4_400_000)
    return layer(points, town=["Chelsea"] * 80 + ["<b>Kensington"] * 80 + ["Chelsea"])


def test_each_flag_has_a_cause_a_sentence_and_where_one_fits_a_fix():
    points, truth = records()
    run = Run("misplaced", layer([None, *points], WGS84))
    added = [
        "OUT_DIST",
        "OUT_SCORE",
        "OUTLIER",
        "OUT_RANK",
        "OUT_CAUSE",
        "FIX_X",
        "FIX_Y",
        "OUT_NOTE",
        "FINDING",
        "DECISION",
    ]
    assert run.layer().fields().names() == [*added, "FIX_CRS", "OUT_ORIGIN", "OUT_COMMENT"]
    assert run["OUTLIER"] == [None] + [0] * 55 + [1] * 5
    assert run["OUT_CAUSE"] == [None] * 56 + ["sign", "swapped", "zero", "zero", "impossible"]
    assert list(zip(run["FIX_X"], run["FIX_Y"]))[-5:] == [*map(tuple, truth), *[(None, None)] * 3]
    notes = run["OUT_NOTE"]
    assert (notes[0], notes[1], set(run["DECISION"])) == ("No geometry", None, {None})
    assert notes[-5].startswith(f"The longitude has the wrong sign: at {-truth[0, 1]} S, {-truth[0, 0]} W it lies ")
    assert re.fullmatch(r"7,2\d\d km from the rest: both coordinates are 0. This spot has 2 records.", notes[-2])
    assert re.fullmatch(r"The latitude is \d+, which is off the globe, and no repair fits.", notes[-1])
    assert [feature.geometry().asPoint().x() for feature in list(run.layer().getFeatures())[1:]] == points[
        :, 0
    ].tolist()
    assert (run["OUTLIER_COUNT"], run["INLIER_COUNT"], run["SKIPPED_COUNT"]) == (5, 55, 1)


def test_degrees_in_a_projected_layer_are_put_back():
    points = cloud()[:-1]
    run = Run("misplaced", layer([*points[:-3], *transformed(points[-3:], UTM, WGS84)]))
    assert run["OUT_CAUSE"][-4:] == [None, "degrees", "degrees", "degrees"]
    assert_allclose(np.c_[run["FIX_X"][-3:], run["FIX_Y"][-3:]], points[-3:], atol=1e-3)


def test_a_record_among_another_group_names_it_and_a_minimum_distance_spares_it():
    run = Run("misplaced", two_towns(), GROUP_FIELD="town", OUTPUT_SUMMARY="TEMPORARY_OUTPUT")
    assert run["OUT_CAUSE"] == [None] * 160 + ["other_group"]
    assert run["OUT_NOTE"][-1].endswith(" km from the rest of its group, among the records of <b>Kensington.")
    assert 19_000 < run["OUT_DIST"][-1] < 20_000
    assert column(run.layer("OUTPUT_SUMMARY"), "OUTLIERS") == [0, 1]
    assert Run("misplaced", two_towns(), GROUP_FIELD="town", MIN_DISTANCE=25_000)["OUTLIER_COUNT"] == 0
    assert Run("misplaced", two_towns(), USE_PLACES=False)["OUTLIER_COUNT"] == 0


@pytest.mark.parametrize(("points", "message"), [(cloud(), "is in degrees"), (records()[0][:4], "at least 5")])
def test_a_wrong_crs_or_too_few_records_stop_the_run(points, message):
    with pytest.raises(QgsProcessingException, match=message):
        Run("misplaced", layer(points, WGS84))


def test_the_report_leads_with_the_findings_and_counts_a_stack_once():
    page = Page("misplaced", layer(records()[0], WGS84))
    assert page.html.index("Findings by cause") < page.html.index("<img")
    assert page.after("With a fix", 8) == ["A coordinate is 0", "1", "2", "0", "Coordinates swapped", "1", "1", "1"]
    assert "Showing 4 of 4, the worst first." in page.html
    assert [image["alt"][:17] for image in page.images] == ["Where most record", "The same from far"]
    assert "Proposed places" in page.chart_texts


@pytest.mark.parametrize("labels", [[1] * 60, range(60)])
def test_a_report_without_findings(labels):
    page = Page("misplaced", layer(cloud(61)[:-1], shop=list(labels)), GROUP_FIELD="shop")
    assert page.run["OUTLIER_COUNT"] == 0
    assert "Findings by cause" not in page.texts


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", "out.geojson"])
def test_its_file_opens_ready_for_review(name, tmp_path):
    Run("misplaced", two_towns(), GROUP_FIELD="town", OUTPUT=tmp_path / name)
    opened = QgsVectorLayer(str(tmp_path / name))
    context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(opened))

    def value(expression, feature):
        context.setFeature(feature)
        return QgsExpression(expression).evaluate(context)

    first = min(
        opened.getFeatures(), key=lambda feature: value(opened.attributeTableConfig().sortExpression(), feature)
    )
    assert (first["OUTLIER"], value(opened.renderer().classAttribute(), first)) == (1, "other_group")
    assert QgsExpression.replaceExpressionText(opened.mapTipTemplate(), context).endswith("of &lt;b>Kensington.")
    choices = opened.editorWidgetSetup(opened.fields().lookupField("DECISION")).config()["map"]
    assert [next(iter(choice.values())) for choice in choices[1:]] == ["keep", "move", "blank", "remove"]
    assert [field.name() for field in opened.editFormConfig().tabs()[0].children()][:2] == ["OUT_NOTE", "DECISION"]


def test_applying_a_review_drops_the_score():
    review = Run("misplaced", two_towns())
    assert min(review["OUT_SCORE"]) >= 0
    assert "OUT_SCORE" not in Run("apply", review.layer()).layer().fields().names()
