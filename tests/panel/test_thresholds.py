"""A threshold that is tried in the panel, against a run with that threshold."""

import time

import numpy as np
import pytest
from desktop import pause
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsExpression,
    QgsExpressionContext,
    QgsFeatureRequest,
    QgsLayerMetadata,
    QgsMapLayerStyle,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QFileDialog
from support.layers import ORIGIN, Run, cloud, column, layer

from spatial_outliers.algorithms.metadata import settings_of


def awkward(crs="EPSG:32633"):
    """Groups of unlike scale. They have stacks, scores that tie but for rounding, and rows that cannot be judged."""
    rng = np.random.default_rng(3)
    scatter = rng.random((120, 2)) * 900
    lattice = np.indices((9, 9)).reshape(2, -1).T * 0.7 + 0.1
    sparse = np.indices((4, 4)).reshape(2, -1).T * 30.3 + 100.1
    groups = {
        "stacked": np.r_[scatter, scatter[:20].repeat(4, axis=0), [[3000, 3000]] * 12],
        "it's a grid": np.r_[lattice, sparse],
        "": rng.random((60, 2)) * 20_000,
        None: rng.random((40, 2)) * 50,
    }
    points = np.concatenate(list(groups.values()))
    points = points + ORIGIN if crs == "EPSG:32633" else points / 1e4 + (20, 40)
    kinds = [kind for kind, members in groups.items() for _ in members] + ["stacked"]
    halves = [row % 2 for row in range(len(kinds))]
    names = [f"Point {row}" for row in range(len(kinds))]
    return layer([*points, None], crs, name="awkward", label=names, kind_of=kinds, half=halves)


def flagged_by(run):
    return [feature["label"] for feature in run.layer().getFeatures("OUTLIER = 1")]


def selected(user):
    user.click("selectOutliers")
    return sorted(feature["label"] for feature in user.layer.selectedFeatures())


def drawn_as_outliers(user, canvas):
    """By the style that the map uses for the layer."""
    pause(0.15)
    copy = user.layer.clone()
    QgsMapLayerStyle(canvas.layerStyleOverrides()[user.layer.id()]).writeToLayer(copy)
    verdict = QgsExpression(copy.renderer().classAttribute())
    context = QgsExpressionContext()
    labels = []
    for feature in user.layer.getFeatures():
        context.setFeature(feature)
        if verdict.evaluate(context) == 1:
            labels.append(feature["label"])
    return sorted(labels)


def opened(path):
    """As the desktop opens it."""
    result = QgsVectorLayer(path)
    result.loadDefaultMetadata()
    return result


def stored_state(result):
    legend = [category.label() for category in result.renderer().categories()]
    return column(result, "OUTLIER"), legend, result.renderer().classAttribute(), settings_of(result)


@pytest.mark.parametrize(
    ("kind", "crs", "settings"),
    [
        ("global", "EPSG:32633", {}),
        ("global", "EPSG:32633", {"GROUP_FIELD": ["kind_of"]}),
        ("global", "EPSG:4326", {"GROUP_FIELD": ["kind_of", "half"], "NEIGHBORS": 3, "COINCIDENT": 0}),
        ("local", "EPSG:4326", {}),
        ("local", "EPSG:32633", {"GROUP_FIELD": ["kind_of"], "NEIGHBORS": 4}),
        ("local", "EPSG:32633", {"GROUP_FIELD": ["kind_of"], "NEIGHBORS": 6, "COINCIDENT": 0}),
    ],
)
def test_a_typed_percent_flags_what_a_run_with_it_flags(kind, crs, settings, open_panel, canvas):
    source = awkward(crs)
    user = open_panel(Run(kind, source, **settings))
    for percent in (0.1, 3, 10, 17.5, 33, 50):
        expected = sorted(flagged_by(Run(kind, source, PERCENT=percent, **settings)))
        user.type_percent(percent)
        assert selected(user) == expected
        assert sorted(user.column("outliers", 1)) == expected
    assert drawn_as_outliers(user, canvas) == expected


def test_with_a_reference_the_percent_is_of_the_input(open_panel):
    source = awkward()
    reference = layer(cloud())
    user = open_panel(Run("global", source, REFERENCE=reference))
    user.type_percent(12)
    assert selected(user) == sorted(flagged_by(Run("global", source, REFERENCE=reference, PERCENT=12)))


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_stored_result_has_the_groups_and_the_counting_of_its_run(suffix, open_panel, tmp_path):
    source = awkward("EPSG:4326")
    source.dataProvider().renameAttributes({1: "kind_of_station"})  # a Shapefile cuts it short
    source.updateFields()
    source.setSubsetString("kind_of_station <> ''")  # a file may not tell an empty text from none
    settings = {"GROUP_FIELD": ["kind_of_station"], "NEIGHBORS": 13, "COINCIDENT": 0}
    Run("global", source, **settings, OUTPUT=tmp_path / f"old{suffix}")
    user = open_panel(QgsVectorLayer(str(tmp_path / f"old{suffix}")))
    user.type_percent(10)
    assert selected(user) == sorted(flagged_by(Run("global", source, **settings, PERCENT=10)))


def test_a_result_without_its_settings_asks_for_a_new_run_and_can_still_be_explored(open_panel):
    run = Run("global", awkward(), GROUP_FIELD=["kind_of"])
    expected = sorted(flagged_by(run))
    run.layer().setMetadata(QgsLayerMetadata())
    user = open_panel(run)
    assert "run again" in user.reads("hint")
    assert not user["percent"].isEnabled()
    assert selected(user) == expected != []


@pytest.mark.parametrize(
    ("kind", "settings", "reason"),
    [("global", {"OUTLIERS_ONLY": True}, "only the outliers"), ("local", {"MIN_DISTANCE": 200}, "minimum distance")],
)
def test_a_result_that_needs_a_new_run_says_so_and_can_still_be_explored(kind, settings, reason, open_panel):
    run = Run(kind, awkward(), PERCENT=10, **settings)
    expected = sorted(flagged_by(run))
    user = open_panel(run)
    assert reason in user.reads("hint")
    assert not user["percent"].isEnabled()
    assert selected(user) == expected != []


def test_a_filtered_layer_takes_no_percent_until_the_filter_is_cleared(open_panel):
    user = open_panel(Run("global", awkward()))
    user.layer.setSubsetString("half = 1")
    user.wait()
    assert "filtered" in user.reads("hint")
    assert not user["percent"].isEnabled()
    user.layer.setSubsetString("")
    user.wait()
    assert user["percent"].isEnabled()


@pytest.mark.parametrize("how", ["filtered", "deleted"])
def test_one_group_of_a_result_takes_no_other_threshold(how, open_panel):
    user = open_panel(Run("global", awkward(), GROUP_FIELD=["kind_of"]))
    if how == "filtered":
        user.layer.setSubsetString("kind_of = 'stacked'")
    else:
        user.layer.startEditing()
        user.layer.deleteFeatures([each.id() for each in user.layer.getFeatures("kind_of IS NULL")])
    user.wait()
    user.drag_over_histogram(user["histogram"].threshold, 40)
    assert not user["keepThreshold"].isEnabled()
    assert not user["percent"].isEnabled()
    assert "run again" in user.reads("hint")


def in_3d(crs):
    points = np.c_[cloud(), np.random.default_rng(1).random(200) * 800]
    return layer(points, crs, "PointZ")


def in_plane_and_beyond():
    """The plane of UTM serves for one group, but not for the other."""
    return layer(np.r_[cloud(100), cloud(100, 1) + (1_500_000, 0)], kind_of=["near"] * 100 + ["far"] * 100)


def table():
    lon, lat = (cloud() / 1e5).T.tolist()
    return layer([None] * 200, "", "None", lon=lon, lat=lat)


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        (lambda: awkward("EPSG:4326"), {}),
        (lambda: awkward("EPSG:4326"), {"DISTANCES": 1, "COINCIDENT": 0}),
        (awkward, {"GROUP_FIELD": ["kind_of", "half"], "DISTANCES": 2}),
        (awkward, {"THRESHOLD": 1e9}),
        (in_plane_and_beyond, {"GROUP_FIELD": ["kind_of"]}),
        (lambda: layer(cloud(), "EPSG:3857"), {}),
        (lambda: in_3d("EPSG:32633"), {"USE_Z": True}),
        (lambda: in_3d("EPSG:2263"), {"USE_Z": True, "DISTANCES": 1}),  # in feet
        (table, {}),
    ],
)
def test_a_kept_threshold_gives_the_distances_of_a_run_with_it(source, settings, open_panel):
    user = open_panel(Run("local", source(), NEIGHBORS=5, **settings))
    for percent in (30, 4):
        run = Run("local", source(), NEIGHBORS=5, **settings | {"PERCENT": percent, "THRESHOLD": None})
        user.type_percent(percent)
        user.click("keepThreshold")
        assert column(user.layer, "OUTLIER") == run["OUTLIER"]
        assert column(user.layer, "OUT_DIST") == pytest.approx(run["OUT_DIST"], abs=1e-7)


def test_a_kept_distance_is_that_to_the_nearest_inlier(open_panel):
    user = open_panel(Run("local", layer(cloud()), NEIGHBORS=5))
    user.drag_over_histogram(user["histogram"].threshold, 1.1)
    user.click("keepThreshold")
    is_outlier = np.array(column(user.layer, "OUTLIER")) == 1
    nearest = np.linalg.norm(cloud()[:, None] - cloud()[~is_outlier], axis=2).min(axis=1)
    assert is_outlier.sum() > 20
    distances = np.array(column(user.layer, "OUT_DIST"), float)
    np.testing.assert_allclose(distances, np.where(is_outlier, nearest, np.nan))


@pytest.mark.parametrize("cause", ["a reference", "a moved point", "another CRS"])
def test_a_threshold_is_tried_but_not_kept_where_the_distances_cannot_be_had(cause, open_panel):
    settings = {"REFERENCE": layer(cloud(seed=1))} if cause == "a reference" else {}
    user = open_panel(Run("local", layer(cloud()), NEIGHBORS=5, **settings))
    if cause == "a moved point":
        user.layer.startEditing()
        user.layer.translateFeature(max(user.layer.allFeatureIds()), 500, 0)
    if cause == "another CRS":
        user.layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    user.wait()
    user.type_percent(20)
    assert user.reads("headline").startswith("Outliers: 40 of 200")
    assert not user["keepThreshold"].isEnabled()
    assert "OUT_DIST" in user.reads("hint")


def test_a_dragged_threshold_flags_what_a_run_with_it_flags_and_changes_nothing(open_panel, canvas):
    source = awkward()
    user = open_panel(Run("global", source))
    before = stored_state(user.layer)
    user.drag_over_histogram(user["histogram"].threshold, 40)
    threshold = user["histogram"].threshold
    assert threshold == pytest.approx(40, rel=0.05)
    expected = sorted(flagged_by(Run("global", source, THRESHOLD=threshold)))
    assert drawn_as_outliers(user, canvas) == expected
    assert user.reads("headline").startswith(f"Outliers: {len(expected)} of 409")
    canvas.waitWhileRendering()
    assert stored_state(user.layer) == before
    assert not user.layer.isEditable()

    user.click("reset")
    pause(0.15)
    assert canvas.layerStyleOverrides() == {}


def test_keeping_writes_verdicts_legend_and_metadata_as_one_step_of_undo(open_panel):
    source = awkward()
    user = open_panel(Run("local", source, NEIGHBORS=5))
    before = stored_state(user.layer)
    distances = column(user.layer, "OUT_DIST")
    run = Run("local", source, NEIGHBORS=5, PERCENT=20)
    user.type_percent(20)
    user.click("keepThreshold")
    assert stored_state(user.layer)[:3] == stored_state(run.layer())[:3]
    assert float(settings_of(user.layer)["THRESHOLD_USED"]) == run["THRESHOLD_USED"]
    assert column(user.layer, "OUT_DIST") == pytest.approx(run["OUT_DIST"], abs=1e-7)
    assert Run("apply", user.layer, UNDECIDED=2)["REMOVED_COUNT"] == run["OUTLIER_COUNT"]

    user.click("undo")
    assert stored_state(user.layer) == before
    assert column(user.layer, "OUT_DIST") == distances
    assert user.reads("headline").startswith(f"Outliers: {before[0].count(1)} of")


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_kept_threshold_reaches_the_file_only_when_it_is_saved(suffix, open_panel, tmp_path):
    path = str(tmp_path / f"result{suffix}")
    Run("global", awkward(), OUTPUT=path)
    before = stored_state(opened(path))
    user = open_panel(opened(path))
    user.type_percent(30)
    user.click("keepThreshold")
    kept = stored_state(user.layer)
    assert stored_state(opened(path)) == before != kept
    user.click("save")
    assert stored_state(opened(path)) == kept


def test_a_long_change_can_be_cancelled_and_then_changes_nothing(open_panel):
    user = open_panel(Run("global", layer(cloud(8000))))
    before = stored_state(user.layer)
    user.type_percent(50)

    def dawdle_and_cancel():
        if dialog := QApplication.activeModalWidget():
            cancelled.append(True)
            dialog.cancel()
        elif not cancelled:
            time.sleep(0.0005)

    cancelled = []
    user.layer.attributeValueChanged.connect(dawdle_and_cancel)
    user.click("keepThreshold")
    assert cancelled
    assert stored_state(user.layer) == before


def test_discarding_the_edits_brings_the_legend_back(open_panel):
    user = open_panel(Run("global", awkward()))
    before = stored_state(user.layer)
    user.type_percent(30)
    user.click("keepThreshold")
    user.layer.rollBack()
    assert stored_state(user.layer) == before


def test_a_read_only_layer_can_be_tried_but_not_changed(open_panel):
    run = Run("global", awkward())
    run.layer().setReadOnly(True)
    user = open_panel(run)
    user.type_percent(30)
    assert "cannot be edited" in user.reads("hint")
    assert not user["keepThreshold"].isEnabled()


def test_the_charts_select_and_show_the_selection(open_panel):
    user = open_panel(Run("global", awkward()))
    for bar, condition in enumerate(["OUTLIER = 1", "OUTLIER = 0", "OUTLIER IS NULL"]):
        user.click("bars", user["bars"].position_of(1, bar))
        assert set(user.layer.selectedFeatureIds()) == {each.id() for each in user.layer.getFeatures(condition)}

    user.drag_over_histogram(12, 3)
    scores = np.array([each["NTHDIST"] for each in user.layer.getFeatures("OUTLIER IS NOT NULL")])
    assert np.sum((scores > 3.1) & (scores < 11.6)) <= user.layer.selectedFeatureCount()
    assert all(2.9 < each["NTHDIST"] < 12.4 for each in user.layer.selectedFeatures())

    user.layer.selectByExpression("OUT_RANK <= 30")
    user.wait()
    user["histogram"].grab()
    legend = [text.get_text() for text in user["histogram"].axes.get_legend().get_texts()]
    assert f"Selected: {user.layer.selectedFeatureCount()}" in legend


def test_choosing_an_outlier_shows_it_with_its_neighbours(open_panel, canvas):
    user = open_panel(Run("global", layer(cloud(), label=[f"<b>Point {row}" for row in range(200)])))
    assert user.column("outliers", 1)[0] == "<b>Point 199"
    user.click_row("outliers", 0)
    in_view = [each["label"] for each in user.layer.getFeatures(canvas.extent())]
    assert "<b>Point 199" in in_view
    assert len(in_view) > 5
    assert canvas.extent().height() < 12_000


@pytest.mark.parametrize("kind", ["Polygon", "LineString"])
def test_shapes_take_a_percent_as_a_run_does_and_can_be_zoomed_to(kind, open_panel, canvas):
    corners = [*cloud(120).tolist(), *cloud(120)[:30].tolist()]  # some are there twice
    rings = [f"{x} {y}, {x + 40} {y}, {x} {y + 40}, {x} {y}" for x, y in corners]
    texts = [f"Polygon(({ring}))" if kind == "Polygon" else f"LineString({ring})" for ring in rings]
    source = layer(texts, kind=kind, label=[f"Shape {row}" for row in range(len(texts))])
    user = open_panel(Run("global", source))
    for percent in (5, 30, 50):
        user.type_percent(percent)
        assert drawn_as_outliers(user, canvas) == sorted(flagged_by(Run("global", source, PERCENT=percent)))
    user.click_row("outliers", 0)
    (remote,) = user.layer.getFeatures("label = 'Shape 119'")
    assert canvas.extent().contains(remote.geometry().boundingBox())
    assert len(list(user.layer.getFeatures(canvas.extent()))) > 5


def type_threshold(user, text):
    user["threshold"].selectAll()
    QTest.keyClicks(user["threshold"], text)
    QTest.keyClick(user["threshold"], Qt.Key.Key_Return)
    user.wait()


@pytest.mark.parametrize(
    ("kind", "text", "threshold"),
    [
        ("global", "1.2 km", 1200),
        ("global", "1,200 m", 1200),
        ("global", "40", 40),
        ("global", "0,5km", 500),
        ("local", "1.3", 1.3),
    ],
)
def test_a_typed_threshold_flags_what_a_run_with_it_flags(kind, text, threshold, open_panel):
    user = open_panel(Run(kind, awkward()))
    type_threshold(user, text)
    assert selected(user) == sorted(flagged_by(Run(kind, awkward(), THRESHOLD=threshold)))
    user.click("keepThreshold")
    assert float(settings_of(user.layer)["THRESHOLD"]) == threshold


@pytest.mark.parametrize("text", ["far", "-3", "5 kg", "1.2.3", "."])
def test_what_is_no_threshold_changes_nothing(text, open_panel):
    user = open_panel(Run("global", awkward()))
    before = user.reads("headline")
    user["threshold"].setText(text)
    QTest.keyClick(user["threshold"], Qt.Key.Key_Return)
    assert (user.reads("headline"), user.reads("hint")) == (before, "Type a threshold such as 100 km.")


@pytest.mark.parametrize("settings", [{}, {"PERCENT": 7.5}, {"THRESHOLD": 1.7}])
@pytest.mark.parametrize("kind", ["global", "local"])
def test_each_box_shows_what_would_repeat_the_verdicts(kind, settings, open_panel):
    user = open_panel(Run(kind, awkward(), **settings))
    expected, percent, threshold = selected(user), user["percent"].value(), user.reads("threshold")
    assert bool(percent) == (2 * len(expected) <= 409)
    if percent:
        assert sorted(flagged_by(Run(kind, awkward(), PERCENT=percent))) == expected
    type_threshold(user, threshold)
    assert selected(user) == expected


def test_with_small_groups_a_lower_percent_never_flags_more(open_panel):
    points = np.concatenate([cloud(13, seed) for seed in range(20)])
    source = layer(points, label=list(map(str, range(260))), customer=[row // 13 for row in range(260)])
    user = open_panel(Run("local", source, GROUP_FIELD=["customer"]))
    assert (len(selected(user)), user.reads("percent").strip()) == (20, "")
    for percent, count in [(16, 40), (8, 20), (1, 0)]:
        user.type_percent(percent)
        assert len(selected(user)) == count


def marked(canvas):
    bands = [item for item in canvas.scene().items() if isinstance(item, QgsRubberBand)]
    return sorted(tuple(band.getPoint(0)) for band in bands)


@pytest.mark.parametrize("with_reference", [False, True])
def test_a_chosen_outlier_is_described_and_its_neighbours_are_marked(with_reference, open_panel, canvas):
    others = cloud(seed=1)[:-1] if with_reference else cloud()[:-1]
    centres = QgsProject.instance().addMapLayer(layer(others, name="centres", title=["Depot"] * 199))
    source = layer(cloud(), label=[f"Point {row}" for row in range(200)], town=["Ely", "Reno"] * 100)
    user = open_panel(Run("global", source, NEIGHBORS=3, REFERENCE=centres if with_reference else None))
    user.click_row("outliers", 0)
    nearest = others[np.hypot(*(others - cloud()[-1]).T).argsort()[:3]]
    assert marked(canvas) == sorted(map(tuple, [*nearest, cloud()[-1]]))
    assert user.column("outliers", 4)[0] == "Reno"
    assert user.reads("record") == "Point 199 · Reno" + " · Nearest: Depot" * with_reference


def test_the_neighbours_in_a_reference_of_lines_in_another_crs_are_those_with_the_nearest_edge(open_panel, canvas):
    x, y = cloud()[-1]
    long_road = f"LineString({x + 10} {y - 100}, {x + 10} {y + 90_000})"
    lanes = [f"LineString({x + 50 * step} {y}, {x + 50 * step} {y + 5})" for step in range(1, 200)]
    roads = layer([*lanes, long_road], kind="LineString", name="roads")
    context = QgsProject.instance().transformContext()
    in_degrees = QgsFeatureRequest().setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:4326"), context)
    roads = QgsProject.instance().addMapLayer(roads.materialize(in_degrees))
    user = open_panel(Run("global", layer(cloud()), NEIGHBORS=2, THRESHOLD=1, REFERENCE=roads))
    user.click_row("outliers", user.column("outliers", 1).index("#200"))
    np.testing.assert_allclose(marked(canvas), [(x, y), (x + 10, y - 100), (x + 50, y)], atol=0.01, rtol=0)


@pytest.mark.parametrize("has_coordinates", [True, False])
def test_a_table_is_listed_even_without_its_coordinates(has_coordinates, open_panel, canvas, tmp_path):
    Run("global", table(), OUTPUT=tmp_path / "result.csv")
    result = QgsVectorLayer(str(tmp_path / "result.csv"))
    if not has_coordinates:
        result.startEditing()
        result.deleteAttributes([result.fields().indexOf(name) for name in ("lon", "lat")])
    user = open_panel(result)
    user.click_row("outliers", 0)
    assert user.reads("record") == "#200"
    assert len(marked(canvas)) == 6 * has_coordinates


def test_a_result_without_features_says_so(open_panel):
    user = open_panel(Run("global", layer(cloud()), THRESHOLD=1e9, OUTLIERS_ONLY=True))
    assert user.reads("headline") == "This layer has no features with a score."


def test_a_save_waits_for_a_report_that_is_reading_the_file(open_panel, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "shown.html"), ""))
    Run("global", awkward(), OUTPUT=tmp_path / "result.gpkg")
    user = open_panel(opened(str(tmp_path / "result.gpkg")))
    user.type_percent(30)
    user.click("keepThreshold")
    user["saveReport"].click()
    assert user.layer.commitChanges()
    assert (tmp_path / "shown.html").exists()


def test_the_legend_of_the_runs_own_raster_follows_a_kept_threshold(open_panel, tmp_path):
    def legend(raster):
        return [item.label for item in raster.renderer().shader().rasterShaderFunction().colorRampItemList()]

    def raster_of(name):
        path = tmp_path / f"{name}.tif"
        Run("global", layer(cloud()), THRESHOLD=80, OUTPUT=tmp_path / f"{name}.gpkg", OUTPUT_RASTER=path)
        raster = QgsRasterLayer(str(path))
        raster.loadDefaultMetadata()
        return QgsProject.instance().addMapLayer(raster)

    own, other = raster_of("own"), raster_of("other")
    user = open_panel(opened(str(tmp_path / "own.gpkg")))
    type_threshold(user, "1 km")
    assert "Threshold: 80 m" in legend(own)
    user.click("keepThreshold")
    assert "Threshold: 1 km" in legend(own)
    assert "Threshold: 80 m" in legend(other)
    user.click("undo")
    assert "Threshold: 80 m" in legend(own)
    type_threshold(user, "2 km")
    user.click("keepThreshold")
    user.click("save")
    assert "Threshold: 2 km" in legend(QgsRasterLayer(own.source()))


@pytest.mark.parametrize(
    ("kind", "source", "settings"),
    [
        ("global", awkward, {}),
        ("local", awkward, {"GROUP_FIELD": ["kind_of"]}),
        ("global", awkward, {"REFERENCE": lambda: layer(cloud(), name="centres", title=["Depot"] * 200)}),
        ("local", table, {}),
    ],
)
def test_one_button_saves_a_report_of_what_the_panel_shows(kind, source, settings, open_panel, tmp_path, monkeypatch):
    settings = {name: value() if callable(value) else value for name, value in settings.items()}
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "shown"), ""))
    user = open_panel(Run(kind, source(), **settings))
    user.type_percent(12)
    user.click("saveReport")
    page = (tmp_path / "shown.html").read_text(encoding="utf-8")
    assert Run(kind, source(), PERCENT=12, **settings).log.splitlines()[-1] in page
    assert ("Depot" in page) == ("REFERENCE" in settings)
    assert "Nearest town" in page

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "no" / "folder.html"), ""))
    user.click("saveReport")
    assert "could not be saved" in user.reads("hint")
