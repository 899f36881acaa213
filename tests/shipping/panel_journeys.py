"""Runs inside the QGIS desktop: the stories of docs/panel.md, with real clicks and keys. See journeys.py."""

import csv
import gc
import sys
import threading
import zipfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import qgis.utils
from desktop import end_worker_threads, open_dialog, pause, press_run, wait_until
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.tools.dataobjects import createContext
from qgis import processing
from qgis.core import QgsApplication, QgsPointXY, QgsProject, QgsRectangle, QgsVectorLayer
from qgis.gui import QgsFileWidget, QgsGui, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QApplication,
    QComboBox,
    QDockWidget,
    QLineEdit,
    QMenu,
    QMessageBox,
    QToolButton,
)
from qgis.utils import iface

sys.path.append(str(Path(__file__).parent))
sys.path.append(str(Path(__file__).parents[1]))

from journeys import REMOTE, TEMPORARY, loaded, names, read_table, step, town, write_table
from support.panel import User, click_on_map, read_only, stored

WINDOW = iface.mainWindow()
CANVAS = iface.mapCanvas()
PROJECT = QgsProject.instance()
ANSWER = QMessageBox.StandardButton
SAVED = "All is saved."


def story_another_threshold_is_tried_and_kept(folder):
    table = write_table(folder / "stations.csv", [*town("Station", 148, -34, 199), REMOTE])
    isolated, _ = step(
        "globaloutliers", INPUT=table, OUTPUT=loaded(folder / "a.gpkg"), OUTPUT_SUMMARY=loaded(TEMPORARY)
    )
    user = at_the_panel()
    flagged = names(isolated, "OUTLIER = 1")
    assert user.reads("headline").startswith(f"Outliers: {len(flagged)} of 200")
    assert user.column("outliers", 1)[0] == "Remote"
    user.click_row("outliers", 0)
    assert CANVAS.extent().contains(QgsPointXY(REMOTE["lon"], REMOTE["lat"]))

    iface.zoomToActiveLayer()
    orange = orange_on_map()
    user.drag_over_histogram(user["histogram"].threshold, 3000)
    assert orange_on_map() > 2 * orange
    PROJECT.write(str(folder / "project.qgz"))
    assert "to_real" not in project_text(folder / "project.qgz")
    assert names(isolated, "OUTLIER = 1") == flagged
    user.click("reset")
    assert orange_on_map() == orange

    user.type_percent(25)
    user.click("selectOutliers")
    run = processing.run("spatialoutliers:globaloutliers", {"INPUT": table, "PERCENT": 25, "OUTPUT": TEMPORARY})
    expected = names(run["OUTPUT"], "OUTLIER = 1")
    assert sorted(each["name"] for each in isolated.selectedFeatures()) == sorted(expected)
    legend = legend_of(isolated)
    user.click("keepThreshold")
    user["outliers"].setFocus()
    user.press("z", modifier=Qt.KeyboardModifier.ControlModifier)
    assert (names(isolated, "OUTLIER = 1"), legend_of(isolated)) == (flagged, legend)

    user.type_percent(25)
    user.click("keepThreshold")
    iface.setActiveLayer(table)
    assert "click a result" in user.reads("advice")
    assert isolated.commitChanges()
    saved = QgsVectorLayer(str(folder / "a.gpkg"))
    assert (names(saved, "OUTLIER = 1"), legend_of(saved)) == (expected, legend_of(run["OUTPUT"]))

    iface.setActiveLayer(isolated)
    user.wait()
    step("globaloutliers", INPUT=table, THRESHOLD=100_000, OUTPUT=str(folder / "a.gpkg"))
    iface.setActiveLayer(isolated)
    user.wait()
    assert user.column("outliers", 1) == ["Remote"]


def story_a_kept_threshold_is_undone_long_after_leaving_the_panel(folder):
    table = write_table(folder / "stations.csv", [*town("Station", 148, -34, 199), REMOTE])
    open_dialog("globaloutliers").hide()  # as a script may leave one
    gc.collect()
    layer_id = step("globaloutliers", INPUT=table)[0].id()
    user = at_the_panel()
    legend = legend_of(PROJECT.mapLayer(layer_id))
    user.type_percent(25)
    user.click("keepThreshold")
    iface.setActiveLayer(table)
    gc.collect()
    assert legend_of(PROJECT.mapLayer(layer_id)) != legend
    PROJECT.mapLayer(layer_id).rollBack()
    assert legend_of(PROJECT.mapLayer(layer_id)) == legend


def story_twenty_decisions_take_twenty_keys(folder):
    records = town("Record", 148, -34, 400)
    for record in records[:19]:
        record["lat"] = -record["lat"]
    table = write_table(folder / "records.csv", [*records, {"name": "Zero", "lon": 0, "lat": 0}])
    (review,) = step("misplacedrecords", INPUT=table, OUTPUT=loaded(folder / "review.gpkg"))
    user = at_the_panel()
    assert user.reads("headline") == "0 of 20 decided"
    for _ in range(20):
        user.press("2" if user["move"].isEnabled() else "3")
    assert user.reads("headline") == "20 of 20 decided"
    assert len(names(review, "DECISION = 'move'")) == 19

    # The keys are the panel's only while it has the focus, and QGIS has none of them.
    CANVAS.setFocus()
    user.press("4")
    assert names(review, "DECISION = 'remove'") == []
    assert not any(QgsGui.shortcutsManager().objectForSequence(key) for key in ("1", "2", "3", "4", "5"))

    wait_until(lambda: len(CANVAS.layers()) == 3)
    assert (CANVAS.layers()[0], iface.activeLayer(), user["worldMap"].isEnabled()) == (review, review, False)
    user.click_row("findings", user.column("findings", 2).index("Zero"))
    user.press("5")
    CANVAS.setExtent(QgsRectangle(147, -35, 149, -33))
    click_on_map(CANVAS, 148.5, -34.5)
    user.wait()
    user.press("2")

    assert "save" in question_on(iface.actionNewProject().trigger, ANSWER.Cancel)
    assert review.isModified()
    user.click("save")
    assert len(names(QgsVectorLayer(str(folder / "review.gpkg")), "DECISION = 'move'")) == 20

    run_from(user, "apply", OUTPUT=folder / "cleaned.csv")
    cleaned = read_table(folder / "cleaned.csv")
    assert all(float(row["lat"]) < -32 for row in cleaned.values())
    assert abs(float(cleaned["Zero"]["lon"]) - 148.5) < 0.02
    assert len(cleaned["Zero"]["lon"]) <= len("148.123456")


def story_a_file_is_saved_by_the_panel_and_by_qgis(folder):
    path = folder / "review.gpkg"
    review, user = start_review(folder, path)
    review.setSubsetString("OUTLIER = 1")
    user.wait()
    user["findings"].setFocus()
    user.press("1")
    assert user["findings"].hasFocus()
    assert (user.reads("saveState"), decisions_in(path)) == ("Not saved yet.", {})
    user.click("save")
    assert (user.reads("saveState"), len(decisions_in(path))) == (SAVED, 1)

    user.click("keep")
    iface.actionSaveActiveLayerEdits().trigger()
    user.wait()
    assert (user.reads("saveState"), len(decisions_in(path)), review.isEditable()) == (SAVED, 2, True)

    user.click("keep")
    assert "save" in question_on(iface.actionToggleEditing().trigger, ANSWER.Save)
    user.wait()
    assert (user.reads("saveState"), len(decisions_in(path)), review.isEditable()) == (SAVED, 3, False)


def story_a_save_fails_and_is_tried_again(folder):
    (folder / "shared").mkdir()
    path = folder / "shared/review.xlsx"
    review, user = start_review(folder, path)
    ways = [
        lambda: user.click("save"),
        iface.actionSaveActiveLayerEdits().trigger,
        lambda: question_on(iface.actionToggleEditing().trigger, ANSWER.Save),
    ]
    for saved, save in enumerate(ways):
        user.click("keep")
        iface.messageBar().clearWidgets()
        with read_only(path.parent):
            save()
            user.wait()
        assert user.reads("saveState").startswith("Could not save")
        assert "Could not save" in iface.messageBar().currentItem().text()
        assert (len(decisions_in(path)), user.reads("headline")) == (saved, f"{saved + 1} of 4 decided")
        assert iface.actionToggleEditing().isChecked()
        save()
        user.wait()
        assert (user.reads("saveState"), len(decisions_in(path))) == (SAVED, saved + 1)

    # QGIS closes the project once it believes that the layer is saved.
    user.click("keep")
    dock().close()
    warnings = []

    def answer(box):
        if box.button(ANSWER.Retry):
            warnings.append(box.text())
        if len(warnings) == 2:
            lock.close()
        is_about_edits = "changes to layer" in box.text()
        choices = [ANSWER.Save] if is_about_edits else [ANSWER.Retry, ANSWER.Discard, ANSWER.Yes]
        next(filter(None, map(box.button, choices))).click()

    with ExitStack() as lock:
        lock.enter_context(read_only(path.parent))
        with_dialogs(iface.actionNewProject().trigger, answer)
    assert [each[:14] for each in warnings] == ["Could not save"] * 2
    assert (sip.isdeleted(review), len(decisions_in(path))) == (True, 4)


def story_a_temporary_review_is_made_permanent(folder):
    for suffix, driver in ((".gpkg", "GPKG"), (".shp", "ESRI Shapefile"), (".geojson", "GeoJSON")):
        path = folder / f"review{suffix}"
        review, user = start_review(folder, TEMPORARY)
        user.press("2", "4")
        user.click("undo")
        assert "temporary" in user.reads("saveState")
        if suffix == ".shp":
            dock().close()
        make_permanent(review, path, driver)
        menu_entry().trigger()
        user = at_the_panel()
        assert (user.reads("saveState"), list(decisions_in(path).values())) == (SAVED, ["move"])

        user.press("3", "3", "3")
        user.click("save")
        assert user.reads("saveState") == SAVED
        assert sorted(decisions_in(path).values()) == ["blank", "blank", "blank", "move"]
        results = processing.run("spatialoutliers:applydecisions", {"INPUT": review, "OUTPUT": TEMPORARY})
        assert (results["MOVED_COUNT"], results["BLANKED_COUNT"]) == (1, 3)
        PROJECT.clear()


def story_a_kept_threshold_is_made_permanent(folder):
    table = write_table(folder / "stations.csv", [*town("Station", 148, -34, 199), REMOTE])
    (result,) = step("localoutliers", INPUT=table, NEIGHBORS=5)
    user = at_the_panel()
    user.type_percent(25)
    user.click("keepThreshold")
    legend = legend_of(result)
    make_permanent(result, folder / "result.gpkg", "GPKG")
    user.wait()
    assert (user.reads("saveState"), legend_of(result)) == (SAVED, legend)
    assert len(stored(folder / "result.gpkg", "OUT_DIST", by="name")) == 50

    PROJECT.clear()
    iface.addVectorLayer(str(folder / "result.gpkg"), "", "ogr")
    user.wait()
    user.type_percent(10)
    user.click("keepThreshold")
    user.click("save")
    assert (user.reads("saveState"), len(stored(folder / "result.gpkg", "OUT_DIST", by="name"))) == (SAVED, 20)


def story_a_review_is_exported_and_the_work_goes_on_in_the_copy(folder):
    review, user = start_review(folder, folder / "review.gpkg")
    user.press("2", "3", "1")
    for suffix, driver in ((".gpkg", "GPKG"), (".csv", "CSV"), (".xlsx", "XLSX")):
        iface.setActiveLayer(review)
        user.wait()
        assert user.reads("saveState") == "Not saved yet."
        save_as(iface.actionLayerSaveAs().trigger, folder / f"copy{suffix}", driver)
        wait_until(lambda: iface.activeLayer() is not review)
        user = at_the_panel()
        assert user.reads("headline") == "3 of 4 decided"
        user.click("remove")
        user.click("save")
        assert (user.reads("saveState"), len(decisions_in(folder / f"copy{suffix}"))) == (SAVED, 4)
        results = processing.run("spatialoutliers:applydecisions", {"INPUT": iface.activeLayer(), "OUTPUT": TEMPORARY})
        assert (results["MOVED_COUNT"], results["BLANKED_COUNT"], results["REMOVED_COUNT"]) == (1, 1, 1)


def story_the_panel_comes_when_asked_and_leaves_nothing_behind(folder):
    assert "spatial_outliers.panel" not in sys.modules
    rows = [*town("Station", 148, -34, 20_000), {"name": "Zero", "lon": 0, "lat": 0}]
    table = write_table(folder / "stations.csv", rows)
    idle_dialog = open_dialog("globaloutliers", INPUT=table)
    for name in ("globaloutliers", "misplacedrecords"):
        parameters = {"INPUT": table, "OUTPUT": str(folder / f"{name}.gpkg")}
        processing.runAndLoadResults(f"spatialoutliers:{name}", parameters)
    pause(0.2)
    idle_dialog.close()
    run_as_batch(table, folder / "batch.gpkg")
    assert dock() is None

    iface.setActiveLayer(table)
    menu_entry().trigger()
    user = at_the_panel()
    assert "Processing Toolbox" in user.reads("advice")
    PROJECT.clear()
    threads = threading.active_count()

    def start_work(name, is_read):
        layer = PROJECT.addMapLayer(QgsVectorLayer(str(folder / f"{name}.gpkg")))
        iface.setActiveLayer(layer)
        QApplication.processEvents()
        if is_read:
            user.wait()
            user.click_row("outliers" if name == "globaloutliers" else "findings", 0)
            user.type_percent(40) if name == "globaloutliers" else user.click("place")
            pause(0.1)
        return layer

    def is_map_untouched():
        pause(0.2)
        marks = [item for item in CANVAS.scene().items() if isinstance(item, QgsRubberBand)]
        return len(marks) == own_marks and not CANVAS.layerStyleOverrides() and CANVAS.mapTool() is own_tool

    own_marks = sum(isinstance(item, QgsRubberBand) for item in CANVAS.scene().items())
    own_tool = CANVAS.mapTool()
    for name in ("globaloutliers", "misplacedrecords"):
        for is_read in (False, True):
            PROJECT.removeMapLayer(start_work(name, is_read))
            assert is_map_untouched()
            start_work(name, is_read)
            PROJECT.clear()
            assert is_map_untouched()

    start_work("globaloutliers", True)
    dock().close()
    assert is_map_untouched()
    menu_entry().trigger()
    review = start_work("misplacedrecords", True)
    user.click("remove")
    start_work("globaloutliers", False)
    qgis.utils.unloadPlugin("spatial_outliers")
    assert is_map_untouched()
    assert (dock(), menu_entry(), threading.active_count()) == (None, None, threads)
    assert names(review, "DECISION = 'remove'") == ["Zero"]
    iface.setActiveLayer(review)


def story_the_charts_can_be_read_in_a_dark_theme(folder):
    QgsApplication.setUITheme("Night Mapping")
    step("localoutliers", INPUT=write_table(folder / "stations.csv", [*town("Station", 148, -34, 199), REMOTE]))
    user = at_the_panel()
    chart = user["histogram"]
    legend = chart.grab().toImage().copy(0, 0, chart.width(), chart.line)
    lightness = [legend.pixelColor(x, y).lightness() for x in range(legend.width()) for y in range(legend.height())]
    assert sorted(lightness)[len(lightness) // 2] < 80
    assert max(lightness) > 170


def story_a_table_without_ids_is_cleaned_on_a_laptop_month_after_month(folder):
    rng = np.random.default_rng(0)
    districts = {f"Area {'ABCDEFGHI'[row]}": (-2.2 + 0.9 * (row % 3), 6.5 + 0.9 * (row // 3)) for row in range(9)}
    rows = [
        {"District": district, "Name": f"Clinic {row % 40}", "Beds": 3 + row % 7, "Latitude": y, "Longitude": x}
        for district, centre in districts.items()
        for row, (x, y) in enumerate(rng.normal(centre, 0.04, (30, 2)).round(5).tolist())
    ]
    for row, other in ((0, 260), (35, 200), (70, 190), (245, 10)):
        rows[row] |= {"Latitude": rows[other]["Latitude"] + 0.01, "Longitude": rows[other]["Longitude"]}
    rows[100]["Latitude"] *= -1
    for row in (130, 131, 160):
        rows[row] |= {"Latitude": 0, "Longitude": 0}
    table = save_rows(folder / "clinics.csv", rows)

    WINDOW.setFixedSize(1366, 700)  # what a title bar and a task bar leave of 768
    menu_entry().trigger()
    user = at_the_panel()
    run_from(user, "misplacedrecords", INPUT=table)
    review = iface.activeLayer()
    (results_viewer,) = [each for each in WINDOW.findChildren(QDockWidget) if each.windowTitle() == "Results Viewer"]
    assert not results_viewer.isHidden()
    assert [each.name() for each in CANVAS.layers()[1:]] == ["Countries", "Regions"]

    # Nothing that can be pressed moves, and the sentence is always whole.
    def positions():
        parts = [user[name] for name in ("keep", "move", "blank", "remove", "place", "comment", "apply", "showMore")]
        assert all(each.visibleRegion().boundingRect() == each.rect() for each in [*parts, user["evidence"]])
        assert user["evidence"].height() >= user["evidence"].heightForWidth(user["evidence"].width())
        return [each.mapTo(WINDOW, QPoint()) for each in parts]

    first = positions()
    titles = user.column("findings", 1)
    for row in range(len(titles)):
        user.click_row("findings", row)
        assert positions() == first
        assert [each.row() for each in user["findings"].selectionModel().selectedRows()] == [row]

    singles = [row for row, who in enumerate(user.column("findings", 2)) if " records" not in who]
    relabelled, moved, removed, *_ = (row for row in singles if titles[row].startswith("Not in"))
    user.click_row("findings", relabelled)
    field = user.column("fields", 0)[0]
    assert field in user.reads("evidence")
    user.correct(field, "Right label")
    user.type_into("comment", "=1+1, asked 2 nurses")
    user.press(Qt.Key.Key_Return)
    user.press("1")
    assert positions() == first

    user.click_row("findings", moved)
    user.type_into("coordinates", "7.1, -1.3")
    user.press(Qt.Key.Key_Return)
    user.press("2")

    # A click on the map opens a finding.
    user.click_row("findings", removed)
    record = user.panel.page.findings.all[removed][0].feature
    user.click_row("findings", moved)
    iface.actionSelect().trigger()
    CANVAS.setExtent(record.geometry().boundingBox().buffered(0.002))
    click_on_map(CANVAS, *record.geometry().asPoint())
    user.wait()
    assert user["findings"].row == removed
    user.type_into("comment", "Closed")
    user.click("remove")
    review.removeSelection()

    user.click("showMore")
    assert (user["findings"].row, len(user.column("findings", 0))) == (len(titles), len(titles) + 10)
    user.press("3")

    with_dialogs(lambda: user.click("saveAs"), partial(choose_file, folder / "june.gpkg"))
    wait_until(lambda: user.reads("saveState") == SAVED)
    user.wait()
    assert user["findings"].row == len(titles) + 1
    user.click_row("findings", 0)
    while not user.reads("hint").startswith("All are decided"):
        if user.column("findings", 3)[user["findings"].row] in ("Keep", "Move", "Blank", "Remove"):
            user.press(Qt.Key.Key_Down)
        else:
            user.press("2" if user["move"].isEnabled() else "3" if "are 0" in user.reads("evidence") else "1")
    user.click("save")
    assert (user.reads("saveState"), positions()) == (SAVED, first)
    all_decided = user.reads("headline")

    PROJECT.write(str(folder / "project.qgz"))
    dock().close()
    PROJECT.clear()
    iface.addProject(str(folder / "project.qgz"))
    user = at_the_panel()
    review = iface.activeLayer()
    assert user.reads("headline") == all_decided

    run_from(user, "apply", OUTPUT=folder / "cleaned.csv", OUTPUT_CHANGES=folder / "changes.csv")
    delivered = rows_of(table)
    changes = {row["COMMENT"]: row for row in rows_of(folder / "changes.csv")}
    relabel, removal = changes["'=1+1, asked 2 nurses"], changes["Closed"]
    assert (relabel["ACTION"], removal["ACTION"]) == ("relabel", "remove")
    assert f"“{delivered[int(relabel['ROW']) - 1][field]}”" in relabel["REASON"]
    assert removal["OLD_X"] in delivered[int(removal["ROW"]) - 1].values()
    assert len(rows_of(folder / "cleaned.csv")) == len(delivered) - 1

    iface.setActiveLayer(review)
    user.wait()
    user.click_row("findings", removed)
    misleading = user.column("fields", 0)[0]
    run_from(user, "leaveOut")
    again = iface.activeLayer()
    assert review.name() == f"(Earlier) {again.name()}"
    assert review not in CANVAS.layers()
    assert not any(f"Its {misleading} is" in str(each["OUT_NOTE"]) for each in again.getFeatures())
    assert work_in(again) == work_in(review)
    work = work_in(review)

    # July has another order and a further column. The removed record is gone.
    del delivered[int(removal["ROW"]) - 1]
    july = save_rows(folder / "july.csv", [row | {"Sent": "July"} for row in delivered[::-1]])
    with_dialogs(lambda: user.click("saveAs"), partial(choose_file, folder / "again.gpkg"))
    wait_until(lambda: user.reads("saveState") == SAVED)
    iface.newProject()
    run_from(user, "misplacedrecords", INPUT=july, PREVIOUS=folder / "again.gpkg")
    carried = iface.activeLayer()
    assert not any(f"Its {misleading} is" in str(each["OUT_NOTE"]) for each in carried.getFeatures())
    assert work_in(carried) == [each for each in work if "Closed" not in each]
    assert [each[field] for each in carried.getFeatures("OUT_COMMENT LIKE '=1%'")] == ["Right label"]


def work_in(review):
    """The place, the decision and the comment of each record that has a decision."""
    decided = review.getFeatures("DECISION IS NOT NULL")
    return sorted((each.geometry().asWkt(6), each["DECISION"], each["OUT_COMMENT"] or "") for each in decided)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def run_from(user, button, **files):
    """Press a button of the panel, give the dialog that it opens these files by clicks and keys, and run it."""
    user.click(button)
    gc.collect()
    (dialog,) = [each for each in QApplication.topLevelWidgets() if each.isVisible() and hasattr(each, "runButton")]
    for name, path in files.items():
        box = dialog.mainWidget().wrappers[name].wrappedWidget()
        if name.startswith("OUTPUT"):
            type_in(box.findChild(QLineEdit), str(path))
            QTest.keyClick(box.findChild(QLineEdit), Qt.Key.Key_Tab)
        else:
            (browse,) = [each for each in box.findChildren(QToolButton) if each.text() == "…"]
            with_dialogs(partial(QTest.mouseClick, browse, Qt.MouseButton.LeftButton), partial(choose_file, path))
    press_run(dialog)
    dialog.close()
    end_worker_threads()
    at_the_panel()


def choose_file(path, dialog):
    name = dialog.findChild(QLineEdit, "fileNameEdit")
    type_in(name, str(path))
    QTest.keyClick(name, Qt.Key.Key_Return)


def type_in(box, text):
    QTest.keyClick(box, "a", Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(box, text)


def main(story, folder):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    WINDOW.resize(1300, 950)
    globals()[story](Path(folder))
    return "finished"


def dock():
    return WINDOW.findChild(QDockWidget, "SpatialOutliersPanel")


def menu_entry():
    return WINDOW.findChild(QAction, "SpatialOutliersPanelAction")


def at_the_panel():
    wait_until(lambda: dock() and dock().isVisible(), seconds=20)
    WINDOW.activateWindow()
    wait_until(WINDOW.isActiveWindow)
    return User(dock())


def run_as_batch(source, output):
    """One row, with “Load layers on completion” ticked."""
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("spatialoutliers:globaloutliers")
    dialog = BatchAlgorithmDialog(algorithm, WINDOW)
    dialog.show()
    rows = dialog.mainWidget()
    rows.wrappers[0][rows.parameter_to_column["INPUT"]].setParameterValue(source.id(), createContext())
    rows.tblParameters.cellWidget(1, rows.parameter_to_column["OUTPUT"]).setValue(str(output))
    rows.checkLoadLayersOnCompletion.setChecked(True)
    layers = PROJECT.count()
    dialog.runButton().click()
    wait_until(lambda: PROJECT.count() > layers and dialog.runButton().isEnabled())
    pause(0.2)
    dialog.close()


def orange_on_map():
    """In pixels."""
    pause(0.4)
    wait_until(lambda: not CANVAS.isDrawing())
    image = CANVAS.grab().toImage()
    return image.constBits().asstring(image.sizeInBytes()).count(bytes([0x00, 0x7D, 0xF0, 0xFF]))


def legend_of(layer):
    return [category.label() for category in layer.renderer().categories()]


def project_text(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read(path.with_suffix(".qgs").name).decode()


def start_review(folder, output):
    """Four findings of one record each, all with a fix."""
    records = town("Record", 148, -34, 100)
    for record in records[:4]:
        record["lat"] = -record["lat"]
    table = write_table(folder / "records.csv", records)
    (review,) = step("misplacedrecords", INPUT=table, OUTPUT=output if output == TEMPORARY else loaded(output))
    return review, at_the_panel()


def decisions_in(path):
    return stored(path, "DECISION", by="name")


def make_permanent(layer, path, driver):
    """From the layer's context menu."""
    iface.setActiveLayer(layer)
    menu = iface.layerTreeView().menuProvider().createContextMenu()
    (action,) = [each for each in menu.actions() if each.text().startswith("Make Permanent")]
    save_as(action.trigger, path, driver)
    wait_until(lambda: layer.providerType() == "ogr")


def save_as(action, path, driver):
    """Choose the format and the file in the dialog that the action opens, and leave the rest as it is."""

    def fill_in(dialog):
        formats = dialog.findChild(QComboBox, "mFormatComboBox")
        formats.setCurrentIndex(formats.findData(driver))
        dialog.findChild(QgsFileWidget, "mFilename").setFilePath(str(path))
        dialog.accept()

    with_dialogs(action, fill_in)


def question_on(action, button):
    """What QGIS asks before it acts, in lower case. The answer is this button."""
    asked = []

    def answer(box):
        asked.append(box.text().lower())
        box.button(button).click()

    with_dialogs(action, answer)
    return " ".join(asked)


def with_dialogs(action, use):
    """`use` gets each dialog that the action opens. Of a menu that it opens, the first entry is taken."""

    def use_dialog():
        if dialog := QApplication.activeModalWidget():
            use(dialog)

    def use_menu():
        menu = QApplication.activePopupWidget()
        if isinstance(menu, QMenu):
            QTest.keyClick(menu, Qt.Key.Key_Down)
            QTest.keyClick(menu, Qt.Key.Key_Return)

    # Each has a timer of its own, since one does not fire while it waits for a dialog.
    watches = [QTimer(interval=100, timeout=each) for each in (use_dialog, use_menu)]
    for watch in watches:
        watch.start()
    action()
    for watch in watches:
        watch.stop()
    WINDOW.activateWindow()
