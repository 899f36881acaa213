"""No decision is lost, however the layer is saved, and the panel says "saved" only of what the file holds."""

import numpy as np
import pytest
from desktop import wait_until
from qgis.core import (
    QgsApplication,
    QgsDataProvider,
    QgsFeature,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorFileWriterTask,
    QgsVectorLayer,
)
from support.layers import Run, cloud, column, layer, records, save
from support.panel import read_only, stored
from support.postgis import running_server

from spatial_outliers.algorithms import formats
from spatial_outliers.algorithms.metadata import settings_of
from spatial_outliers.panel.saving import watch_of

NAMES = [*(f"Place {row}" for row in range(55)), "Sign", "Swapped", "Zero one", "Zero two", "Off"]
SAVED = "All is saved."
# GDAL writes these files anew at each save, and QGIS reports success whatever came of it.
REWRITTEN = [".csv", ".xlsx", ".ods", ".geojson", ".fgb"]
WAYS_TO_SAVE = {
    "the panel's button": lambda user: user.click("save"),
    "Save Layer Edits": lambda user: user.layer.commitChanges(False),
    "stop editing": lambda user: user.layer.commitChanges(True),
}


def reviewed(path="TEMPORARY_OUTPUT"):
    points = records()[0]
    points[-1] = (-20, 10)  # KML has no place for a point off the globe
    run = Run("misplaced", layer(points, "EPSG:4326", title=NAMES), OUTPUT=path)
    return run if path == "TEMPORARY_OUTPUT" else QgsVectorLayer(str(path))


def decide(user, who, button):
    user.click_row("findings", user.column("findings", 2).index(who))
    user.click(button)


def shown(review):
    return {name: word for name, word in zip(column(review, "title"), column(review, "DECISION")) if word}


def id_of(review, title):
    return next(each.id() for each in review.getFeatures() if each["title"] == title)


def make_permanent(temporary, path, meanwhile=lambda: None):
    """The two steps of QGIS's own action, which only the desktop has."""
    address = save(temporary, path, path.stem if path.suffix == ".gpkg" else None)
    meanwhile()
    temporary.setDataSource(address, temporary.name(), "ogr", QgsDataProvider.ProviderOptions())


@pytest.mark.parametrize("suffix", formats.VECTORS)
def test_a_review_of_any_format_is_saved_or_else_says_that_it_cannot_be_edited(suffix, open_panel, tmp_path):
    if suffix not in formats.for_layers():
        pytest.skip("This GDAL does not write it")
    path = tmp_path / f"review{suffix}"
    user = open_panel(reviewed(path))
    if not user["keep"].isEnabled():
        assert "Save Features As" in user.reads("hint")
        return
    decide(user, "Sign", "move")
    assert user.reads("saveState") == "Not saved yet."
    user.click("save")
    assert (user.reads("saveState"), stored(path, "DECISION")) == (SAVED, {"Sign": "move"})
    decide(user, "Sign", "move")  # changes nothing in the file
    user.click("save")
    assert user.reads("saveState") == SAVED


def test_a_review_in_postgis_is_saved_once_the_server_takes_it(open_panel):
    with running_server() as server:
        Run("misplaced", layer(records()[0], "EPSG:4326", title=NAMES), OUTPUT=f"postgres://{server.table('review')}")
        user = open_panel(QgsVectorLayer(server.table("review"), "review", "postgres"))
        decide(user, "Sign", "move")
        server.sql('ALTER TABLE review ADD CONSTRAINT frozen CHECK ("DECISION" IS NULL)')
        user.click("save")
        assert user.reads("saveState").startswith("Could not save")
        server.sql("ALTER TABLE review DROP CONSTRAINT frozen")
        user.click("save")
        assert user.reads("saveState") == SAVED
        assert server.sql('SELECT title, "DECISION" FROM review WHERE "DECISION" IS NOT NULL') == ["Sign|move"]
        open_panel.close()
        QgsProject.instance().clear()


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("suffix", [*REWRITTEN, ".gpkg", ".shp"])
def test_a_save_that_fails_says_so_and_keeps_the_decisions_for_another_try(suffix, way, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    user = open_panel(reviewed(path))
    expected = {"Sign": "move", "Zero one": "blank", "Zero two": "blank"}
    with read_only(tmp_path):
        for who, button in (("Sign", "move"), ("2 records: Zero one", "blank")):
            decide(user, who, button)
            WAYS_TO_SAVE[way](user)
            user.wait()
            assert stored(path, "DECISION") == {}
            is_told_by_qgis = suffix not in REWRITTEN and way != "the panel's button"
            assert user.reads("saveState").startswith("Not saved" if is_told_by_qgis else "Could not save")
        assert user.layer.isModified()
        assert (shown(user.layer), user.reads("headline")) == (expected, "3 of 5 decided")
    WAYS_TO_SAVE[way](user)
    user.wait()
    assert (user.reads("saveState"), stored(path, "DECISION")) == (SAVED, expected)


@pytest.mark.parametrize("suffix", REWRITTEN)
def test_a_failed_save_keeps_the_other_edits_too_and_the_next_makes_each_once(suffix, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    user = open_panel(reviewed(path))
    review = user.layer
    decide(user, "Sign", "keep")
    added = QgsFeature(review.getFeature(id_of(review, "Place 2")))
    added["title"] = "New"
    assert review.addFeature(added)
    assert review.deleteFeature(id_of(review, "Place 0"))
    assert review.changeAttributeValue(id_of(review, "Place 1"), review.fields().indexOf("title"), "Renamed")
    with read_only(tmp_path):
        user.click("save")
    assert user.reads("saveState").startswith("Could not save")
    user.click("save")
    assert (user.reads("saveState"), stored(path, "DECISION")) == (SAVED, {"Sign": "keep"})
    assert sorted(column(path, "title")) == sorted(["New", "Renamed", *NAMES[2:]])


@pytest.mark.parametrize("suffix", [*REWRITTEN, ".gpkg", ".shp"])
def test_a_decision_reaches_its_own_record_after_a_saved_deletion(suffix, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    user = open_panel(reviewed(path))
    user.layer.startEditing()
    user.layer.deleteFeature(id_of(user.layer, "Place 0"))
    user.layer.commitChanges(False)
    user.wait()
    assert user.reads("saveState") == SAVED
    decide(user, "Sign", "remove")
    user.click("save")
    assert (user.reads("saveState"), stored(path, "DECISION")) == (SAVED, {"Sign": "remove"})


def test_a_dragged_point_is_not_called_saved_until_it_is(open_panel, tmp_path):
    path = tmp_path / "review.geojson"
    user = open_panel(reviewed(path))
    user.layer.startEditing()
    user.layer.changeGeometry(id_of(user.layer, "Off"), QgsGeometry.fromWkt("Point (-66 -17)"))
    with read_only(tmp_path):
        user.click("save")
    assert user.reads("saveState").startswith("Could not save")
    user.click("save")
    (moved,) = QgsVectorLayer(str(path)).getFeatures("title = 'Off'")
    assert (user.reads("saveState"), moved.geometry().asWkt()) == (SAVED, "Point (-66 -17)")


@pytest.mark.parametrize("suffix", REWRITTEN)
def test_a_decision_that_is_discarded_after_a_failed_save_never_reaches_the_file(suffix, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    user = open_panel(reviewed(path))
    decide(user, "Sign", "remove")
    with read_only(tmp_path):
        user.layer.commitChanges(False)
    user.layer.rollBack()
    user.wait()
    assert user.reads("saveState") == "Nothing has changed."
    decide(user, "Off", "keep")
    user.click("save")
    assert stored(path, "DECISION") == {"Off": "keep"}


def test_a_failed_save_is_noticed_after_the_panel_has_left_the_layer(open_panel, tmp_path):
    path = tmp_path / "review.xlsx"
    user = open_panel(reviewed(path))
    decide(user, "Sign", "move")
    open_panel.close()
    told = []
    user.layer.raiseError.connect(told.append)  # the desktop shows these in its message bar
    with read_only(tmp_path):
        user.layer.commitChanges()
    assert told[-1].startswith("Could not save")
    assert open_panel(user.layer).reads("saveState").startswith("Could not save")
    user.layer.commitChanges()
    assert stored(path, "DECISION") == {"Sign": "move"}


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_a_decision_that_takes_a_record_out_of_the_filter_is_found_in_the_file(suffix, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    user = open_panel(reviewed(path))
    user.layer.setSubsetString("DECISION IS NULL")
    user.wait()
    decide(user, "Sign", "move")
    user.click("save")
    assert (user.reads("saveState"), stored(path, "DECISION")) == (SAVED, {"Sign": "move"})
    assert "Sign" not in column(user.layer, "title")


@pytest.mark.parametrize("suffix", [*REWRITTEN, ".gpkg", ".shp"])
def test_the_distances_of_a_kept_threshold_are_found_in_a_file_of_any_format(suffix, open_panel, tmp_path):
    path = tmp_path / f"result{suffix}"
    points = cloud(2000) / 1e5
    source = layer(points, "EPSG:4326", lon=points[:, 0].tolist(), lat=points[:, 1].tolist())
    loaded = QgsProcessingOutputLayerDefinition(str(path), QgsProject.instance())
    user = open_panel(Run("local", source, NEIGHBORS=5, OUTPUT=loaded))
    user.type_percent(40)
    assert user.reads("hint").startswith("This is a trial")
    user.click("keepThreshold")
    user.click("save")
    assert user.reads("saveState") == SAVED
    distances = [float(each or "nan") for each in column(path, "OUT_DIST")]
    np.testing.assert_allclose(distances, np.array(Run("local", source, NEIGHBORS=5, PERCENT=40)["OUT_DIST"], float))


def test_a_kept_threshold_whose_save_fails_can_still_be_discarded_whole(open_panel, tmp_path):
    path = tmp_path / "result.geojson"
    Run("global", layer(cloud()), OUTPUT=path)
    result = QgsVectorLayer(str(path))
    result.loadDefaultMetadata()
    before = column(result, "OUTLIER"), settings_of(result), result.renderer().dump()
    user = open_panel(result)
    user.type_percent(30)
    user.click("keepThreshold")
    with read_only(tmp_path):
        user.click("save")
    assert (sum(column(result, "OUTLIER")), settings_of(result)["OUTLIER_COUNT"]) == (60, "60")
    result.rollBack()
    assert (column(result, "OUTLIER"), settings_of(result), result.renderer().dump()) == before


@pytest.mark.parametrize("suffix", [".gpkg", ".sqlite", ".shp", ".geojson", ".fgb", ".csv", ".xlsx"])
@pytest.mark.parametrize("earlier", [0, 1, 2])
def test_decisions_survive_make_permanent_at_any_moment(earlier, suffix, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    steps = [("Sign", "move"), ("2 records: Zero one", "blank")]
    user = open_panel(reviewed())
    for step in steps[:earlier]:
        decide(user, *step)
    decide(user, "Off", "remove")
    user.click("undo")
    open_panel.close()
    make_permanent(user.layer, path)
    user.layer.undoStack().redo()  # the step that was undone named a row and a field of the temporary layer

    user = open_panel(user.layer)
    for step in steps[earlier:]:
        decide(user, *step)
    user.click("save")
    assert user.reads("saveState") == SAVED
    assert stored(path, "DECISION") == {"Sign": "move", "Zero one": "blank", "Zero two": "blank"}
    assert sorted(column(path, "title")) == sorted(NAMES)
    assert stored(path, "OUT_CAUSE")["Sign"] == "sign"


def test_a_key_pressed_just_after_make_permanent_decides_no_other_record(open_panel, tmp_path):
    user = open_panel(reviewed())
    user.click_row("findings", user.column("findings", 2).index("Sign"))
    make_permanent(user.layer, tmp_path / "review.shp")  # which numbers its rows from 0
    user["remove"].click()
    user.wait()
    assert shown(user.layer) == {}
    user.click("remove")
    assert shown(user.layer) == {"Sign": "remove"}


def test_make_permanent_adds_and_deletes_each_row_once(open_panel, tmp_path):
    path = tmp_path / "review.gpkg"
    review = open_panel(reviewed()).layer
    review.startEditing()
    review.addFeature(review.getFeature(id_of(review, "Place 2")))
    review.deleteFeature(id_of(review, "Place 0"))
    make_permanent(review, path)
    review.commitChanges()
    assert sorted(column(path, "title")) == sorted(["Place 2", *NAMES[1:]])


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_a_kept_threshold_survives_make_permanent_with_its_legend_and_settings(suffix, open_panel, tmp_path):
    path = tmp_path / f"result{suffix}"
    run = Run("local", layer(cloud()), NEIGHBORS=5, PERCENT=20)
    user = open_panel(Run("local", layer(cloud()), NEIGHBORS=5))
    user.type_percent(20)
    user.click("keepThreshold")
    open_panel.close()
    make_permanent(user.layer, path)
    user.layer.commitChanges()
    assert [each.label() for each in user.layer.renderer().categories()] == [
        each.label() for each in run.layer().renderer().categories()
    ]
    assert column(path, "OUTLIER") == run["OUTLIER"]
    np.testing.assert_allclose(np.array(column(path, "OUT_DIST"), float), np.array(run["OUT_DIST"], float))

    next_week = QgsVectorLayer(user.layer.source())
    assert open_panel(next_week)["percent"].isEnabled()
    assert settings_of(next_week)["OUTLIER_COUNT"] == settings_of(user.layer)["OUTLIER_COUNT"] == "40"


def test_the_panel_takes_no_decision_that_a_file_being_written_would_miss(open_panel, tmp_path):
    user = open_panel(reviewed())
    task = QgsVectorFileWriterTask(user.layer, str(tmp_path / "review.gpkg"), QgsVectorFileWriter.SaveVectorOptions())
    task.hold()
    QgsApplication.taskManager().addTask(task)
    try:
        decide(user, "Sign", "move")
        assert "is being written" in user.reads("headline")
        assert shown(user.layer) == {}
    finally:
        task.cancel()
        wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())


def test_a_decision_made_elsewhere_while_the_file_was_written_is_not_called_saved(open_panel, tmp_path):
    review = open_panel(reviewed()).layer
    open_panel.close()
    review.startEditing()
    late = (id_of(review, "Sign"), review.fields().indexOf("DECISION"), "move")
    make_permanent(review, tmp_path / "review.gpkg", meanwhile=lambda: review.changeAttributeValue(*late))
    assert "lacks" in open_panel(review).reads("saveState")


def save_as(user, path):
    watch_of(user.layer).save_as(path)
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())
    user.wait()


def test_save_as_keeps_the_work_the_look_and_the_users_own_fid(open_panel, tmp_path):
    path = tmp_path / "my review.gpkg"
    own = {"title": NAMES, "fid": [7] * 60, "geom": ["round"] * 60}
    user = open_panel(Run("misplaced", layer(records()[0], "EPSG:4326", **own)))
    decide(user, "Sign", "move")
    user.layer.commitChanges()
    user.wait()
    user.click_row("findings", user.column("findings", 2).index("Off"))
    user.type_into("comment", "Ask")
    user.click("remove")
    save_as(user, path)
    assert user.reads("saveState") == SAVED
    assert (stored(path, "DECISION"), stored(path, "OUT_COMMENT")) == (
        {"Sign": "move", "Off": "remove"},
        {"Off": "Ask"},
    )
    reopened = QgsVectorLayer(str(path))
    assert (reopened.renderer().dump(), settings_of(reopened)) == (
        user.layer.renderer().dump(),
        settings_of(user.layer),
    )
    cleaned = Run("apply", reopened)
    assert (cleaned.layer().fields().names()[:3], set(cleaned["fid"])) == (list(own), {7})


@pytest.mark.parametrize("obstacle", ["a file", "no folder", "a filter"])
def test_a_save_as_that_would_lose_anything_leaves_all_as_it_was(obstacle, open_panel, tmp_path):
    (tmp_path / "a file.gpkg").write_text("precious")
    user = open_panel(reviewed())
    if obstacle == "a filter":
        user.layer.setSubsetString("OUTLIER = 1")
        user.wait()
    decide(user, "Sign", "move")
    save_as(user, tmp_path / ("no/folder.gpkg" if obstacle == "no folder" else f"{obstacle}.gpkg"))
    assert user.reads("saveState").startswith("Could not save")
    assert (user.layer.providerType(), shown(user.layer)) == ("memory", {"Sign": "move"})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["precious"]
