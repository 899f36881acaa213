"""Reviewing misplaced records in the panel."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsNetworkAccessManager,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapToolPan, QgsRubberBand
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtTest import QTest
from support.layers import Run, column, layer, records, save
from support.panel import click_on_map, stored
from support.reviews import GRID, as_layer, in_towns, on_the_ground, write_rows

from spatial_outliers.panel import evidence
from spatial_outliers.panel.map_marks import Dots

ENTER = Qt.Key.Key_Return
NAMES = [*(f"Place {row}" for row in range(55)), "Sign", "<i>Swapped", "Zero one", "Zero two", "Off"]


def reviewed(**parameters):
    return Run("misplaced", layer(records()[0], "EPSG:4326", title=NAMES), **parameters)


def decisions(result):
    return {name: word for name, word in zip(column(result, "title"), column(result, "DECISION")) if word}


def marks_on(canvas):
    return [item for item in canvas.scene().items() if isinstance(item, QgsRubberBand)]


def listed(user):
    """The name of each finding's record, or the number of its records."""
    return [who.partition(": ")[0] for who in user.column("findings", 2)]


def dots_on(canvas):
    (dots,) = [item for item in canvas.scene().items() if isinstance(item, Dots)]
    return dots


def choose(user, who):
    user.click_row("findings", listed(user).index(who))


def test_a_key_decides_a_whole_finding_and_goes_on(open_panel):
    user = open_panel(reviewed())
    assert user.reads("headline") == "0 of 5 decided"
    keys = {"Sign": "2", "<i>Swapped": "1", "2 records": "3", "Off": "4"}
    user.press(*(keys[who] for who in listed(user)))
    expected = {"Sign": "move", "<i>Swapped": "keep", "Zero one": "blank", "Zero two": "blank", "Off": "remove"}
    assert decisions(user.layer) == expected
    assert user.reads("headline") == "5 of 5 decided"
    assert user.reads("hint").startswith("All are decided")


def test_one_record_can_be_decided_apart_and_the_finding_then_spares_it(open_panel):
    user = open_panel(reviewed())
    choose(user, "2 records")
    user.press(Qt.Key.Key_Right, "1")
    assert decisions(user.layer) == {"Zero one": "keep"}
    assert "Zero two" in user.column("fields", 1)
    choose(user, "2 records")
    user.click("remove")
    assert decisions(user.layer) == {"Zero one": "keep", "Zero two": "remove"}


def test_undo_takes_back_one_key_and_returns_to_its_finding(open_panel):
    user = open_panel(reviewed())
    choose(user, "2 records")
    user.press("4")
    user.click("undo")
    assert decisions(user.layer) == {}
    assert user.reads("headline") == "0 of 5 decided"
    user.press("3")
    assert decisions(user.layer) == {"Zero one": "blank", "Zero two": "blank"}


def test_a_finding_shows_its_evidence_its_fields_and_its_fix(open_panel, canvas):
    user = open_panel(reviewed())
    choose(user, "Sign")
    assert "sign" in user.reads("evidence")
    assert user["evidence"].textFormat() == Qt.TextFormat.PlainText
    assert (user.column("fields", 0), user.column("fields", 1)) == (["title"], ["Sign"])
    x, y = records()[1][0]
    assert canvas.extent().contains(QgsPointXY(x, y))
    assert canvas.extent().contains(QgsPointXY(-x, y))
    user.panel.leave()
    assert marks_on(canvas) == []


def test_move_waits_for_a_place_which_a_click_on_a_map_in_any_crs_gives(open_panel, canvas):
    user = open_panel(reviewed())
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    pan = QgsMapToolPan(canvas)
    canvas.setMapTool(pan)
    choose(user, "Off")
    user.press("2")
    assert not user["move"].isEnabled()
    assert decisions(user.layer) == {}

    user.press("5")
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.RightButton)
    assert not user.layer.isModified()
    user.click("place")
    canvas.setExtent(QgsRectangle.fromCenterAndSize(QgsPointXY(-7_347_086, -1_920_825), 1000, 1000))  # 66 W, 17 S
    view = canvas.extent()
    click_on_map(canvas, view.center().x() + 50, view.center().y())
    user.wait()
    assert (canvas.mapTool(), canvas.extent()) == (pan, view)
    user.click("move")
    cleaned = Run("apply", user.layer)
    (moved,) = cleaned.layer().getFeatures("title = 'Off'")
    assert tuple(moved.geometry().asPoint()) == pytest.approx((-66, -17), abs=1e-3)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv"])
def test_saved_decisions_are_there_next_week_and_the_review_goes_on_from_there(suffix, open_panel, canvas, tmp_path):
    path = str(tmp_path / f"review{suffix}")
    reviewed(OUTPUT=path)
    user = open_panel(QgsVectorLayer(path))
    choose(user, "Sign")
    assert canvas.extent().contains(QgsPointXY(*records()[1][0]))
    user.click_row("findings", 0)
    user.press("1", "1")
    decided = decisions(user.layer)
    assert decisions(path) == {}
    user.click("save")
    assert decisions(path) == decided

    later = open_panel(QgsVectorLayer(path))
    assert later.reads("headline") == f"{len(decided)} of 5 decided"
    assert later["findings"].row == 2


def test_a_review_of_version_1_has_findings_too(open_panel, tmp_path):
    old = layer(
        [(148, -34), (0, 0), (148.1, 34.1), (0, 0)],
        "EPSG:4326",
        title=["Fine", "Zero one", "Sign", "Zero two"],
        OUT_DIST=[0.0, 1e7, 7e6, 1e7],
        OUTLIER=[0, 1, 1, 1],
        OUT_RANK=[4, 1, 3, 1],
        OUT_CAUSE=[None, "zero", "sign", "zero"],
        FIX_X=[None, None, 148.1, None],
        FIX_Y=[None, None, -34.1, None],
        OUT_NOTE=[None, "At 0, 0.", "Wrong sign.", "At 0, 0."],
        DECISION=["", None, None, None],
    )
    user = open_panel(QgsVectorLayer(save(old, tmp_path / "old.gpkg")))
    assert user.column("findings", 2) == ["2 records: Zero one", "Sign"]
    user.press("4", "2")
    assert decisions(user.layer) == {"Zero one": "remove", "Zero two": "remove", "Sign": "move"}


def test_a_layer_that_cannot_be_edited_can_be_read_and_says_what_to_do(open_panel, tmp_path):
    reviewed(OUTPUT=tmp_path / "review.csv", OUTLIERS_ONLY=True)
    user = open_panel(QgsVectorLayer(f"{(tmp_path / 'review.csv').as_uri()}?geomType=none", "text", "delimitedtext"))
    assert user.reads("headline") == "0 of 5 decided"
    assert "Save Features As" in user.reads("hint")
    assert not any(user[name].isEnabled() for name in ("keep", "move", "blank", "remove", "place"))


def test_edits_from_elsewhere_show_in_the_panel(open_panel):
    user = open_panel(reviewed())
    ids = {each["title"]: each.id() for each in user.layer.getFeatures()}
    user.layer.startEditing()
    user.layer.changeAttributeValue(ids["Sign"], user.layer.fields().indexOf("DECISION"), " Move")
    user.layer.deleteFeature(ids["Off"])
    user.wait()
    assert user.reads("headline") == "1 of 4 decided"
    user.layer.rollBack()
    user.wait()
    assert user.reads("headline") == "0 of 5 decided"


def test_the_review_goes_on_where_it_was_after_a_field_is_deleted_or_a_point_is_dragged(open_panel, canvas):
    user = open_panel(Run("misplaced", layer(records()[0], "EPSG:4326", spare=[1] * 60, title=NAMES)))
    choose(user, "Sign")
    (sign,) = user.layer.getFeatures("title = 'Sign'")
    user.layer.startEditing()
    user.layer.deleteAttribute(0)
    user["remove"].click()  # before the fields have been read anew
    user.layer.changeGeometry(sign.id(), QgsGeometry.fromPointXY(QgsPointXY(10, 20)))
    user.wait()
    assert tuple(dots_on(canvas).dots[0].point) == (10, 20)
    user.click("keep")
    assert decisions(user.layer) == {"Sign": "keep"}
    assert user.layer.undoStack().count() == 3


def test_the_labels_of_the_drop_down_count_as_decisions_since_an_export_writes_them(open_panel):
    user = open_panel(reviewed())
    index = user.layer.fields().indexOf("DECISION")
    labels = {
        word: label for each in user.layer.editorWidgetSetup(index).config()["map"] for label, word in each.items()
    }
    ids = {each["title"]: each.id() for each in user.layer.getFeatures()}
    user.layer.startEditing()
    for name, word in {"Sign": "move", "Zero one": "blank", "Zero two": "keep", "Off": "remove"}.items():
        user.layer.changeAttributeValue(ids[name], index, labels[word])
    user.wait()
    assert user.reads("headline") == "4 of 5 decided"
    run = Run("apply", user.layer)
    assert [run[f"{name}_COUNT"] for name in ("MOVED", "BLANKED", "REMOVED", "UNDECIDED")] == [1, 1, 1, 1]


def test_a_clean_table_has_nothing_to_decide(open_panel):
    user = open_panel(Run("misplaced", layer(np.random.default_rng(0).random((50, 2)) + 20, "EPSG:4326")))
    assert user.reads("headline") == "No record is misplaced."
    assert not user["keep"].isEnabled()


def test_a_review_without_records_has_nothing_to_show(open_panel):
    points = np.random.default_rng(0).random((50, 2)) + 20
    user = open_panel(Run("misplaced", layer(points, "EPSG:4326"), OUTLIERS_ONLY=True))
    user.click("showMore")
    assert (user.reads("headline"), listed(user)) == ("No record is misplaced.", [])


def test_a_decision_made_elsewhere_is_painted_into_the_list(open_panel, monkeypatch):
    user = open_panel(reviewed())
    user.layer.startEditing()
    user.wait()
    painted = []
    monkeypatch.setattr(user.panel.findings, "title", lambda record: painted.append(record.decision) or "")
    (off,) = user.layer.getFeatures("title = 'Off'")
    user.layer.changeAttributeValue(off.id(), user.layer.fields().indexOf("DECISION"), "keep")
    user.wait()
    assert "keep" in painted


def test_a_record_far_from_the_place_that_it_names_is_shown_with_that_place(open_panel, canvas):
    rng = np.random.default_rng(0)
    towns = {f"Town {row}": (20 + row % 3, 45 + row // 3) for row in range(9)}
    points = np.concatenate([rng.normal(centre, 0.03, (30, 2)) for centre in towns.values()])
    points[0] = towns["Town 8"]
    user = open_panel(Run("misplaced", layer(points, "EPSG:4326", town=[name for name in towns for _ in range(30)])))
    assert user.reads("headline") == "0 of 1 decided"
    assert "Where it says it belongs" in user.reads("mapKey")
    (square,) = [mark for mark in marks_on(canvas) if mark.icon() == QgsRubberBand.IconType.ICON_BOX]
    assert tuple(square.getPoint(0, 0)) == pytest.approx(towns["Town 0"], abs=0.15)
    assert canvas.extent().contains(square.getPoint(0, 0))


def test_a_misplaced_polygon_is_outlined_and_shown_with_its_fix(open_panel, canvas):
    squares = [QgsRectangle(x, y, x + 0.01, y + 0.01).asWktPolygon() for x, y in records()[0][:56].tolist()]
    user = open_panel(Run("misplaced", layer(squares, "EPSG:4326", "Polygon", title=NAMES[:56])))
    assert user.column("findings", 2) == ["Sign"]
    assert any(mark.numberOfVertices() >= 4 for mark in marks_on(canvas))
    assert canvas.extent().contains(QgsPointXY(*records()[1][0]))
    user.press("2")
    assert decisions(user.layer) == {"Sign": "move"}


def towns_review(tmp_path, suffix=".gpkg", rows=None):
    table = write_rows(tmp_path / "in.csv", rows or in_towns())
    return QgsVectorLayer(Run("misplaced", table, OUTPUT=tmp_path / f"review{suffix}")["OUTPUT"])


@pytest.mark.parametrize("suffix", [".gpkg", ".csv"])
def test_the_map_shows_the_records_of_its_place_and_of_its_spot_and_names_the_nearest(
    suffix, open_panel, canvas, tmp_path
):
    rows = in_towns()
    rows[1]["municipality"] = " TOWN 0"
    rows[-1] |= {"site": "<b>Twin", "lon": rows[0]["lon"], "lat": rows[0]["lat"]}
    user = open_panel(towns_review(tmp_path, suffix, rows))
    dots = dots_on(canvas).dots
    of_its_place = {tuple(dot.point) for dot in dots if dot.colour == evidence.NAMED_PLACE}
    assert of_its_place == {(row["lon"], row["lat"]) for row in rows[1:30]}
    assert [dot.label for dot in dots if dot.colour == evidence.SAME_SPOT] == ["<b>Twin"]
    nearest = min(rows[1:-1], key=lambda row: np.hypot((row["lon"] - 22.001) * 0.682, row["lat"] - 47.001))
    assert next(dot.label for dot in dots if dot.colour == evidence.NEIGHBOUR) == nearest["site"]
    assert next(dot.label for dot in dots if dot.colour == evidence.TOWN) == "Haieu"  # beside Oradea
    assert user.column("fields", 0) == ["municipality", "site", "lon", "lat"]
    assert user.column("findings", 1) == ["Not in Town 0"]


def test_the_records_of_its_place_are_marked_even_if_they_are_all_flagged(open_panel, tmp_path):
    user = open_panel(towns_review(tmp_path))
    user.layer.startEditing()
    for each in user.layer.getFeatures("municipality = 'Town 0'"):
        user.layer.changeAttributeValue(each.id(), user.layer.fields().indexOf("OUTLIER"), 1)
    user.wait()
    assert user.reads("headline") == "0 of 30 decided"
    assert "Others of Town 0" in user.reads("mapKey")


def test_labels_keep_off_each_other_and_the_rings_and_are_few_in_a_crowd(open_panel, canvas, tmp_path):
    open_panel(towns_review(tmp_path))
    dots = dots_on(canvas)
    boxes = [box for _, box in dots.labels()]
    rim = dots.toCanvasCoordinates(dots.dots[0].point) + QPointF(12, 0)
    assert len(boxes) > 4
    assert not any(box.contains(rim) for box in boxes)
    assert not any(first.intersects(second) for first, second in combinations(boxes, 2))
    canvas.setExtent(QgsRectangle(-180, -90, 180, 90))
    assert [dot.colour for dot, _ in dots.labels()] == [evidence.CHOSEN, evidence.TOWN]


def test_a_wrong_record_of_its_place_does_not_draw_the_map_away(open_panel, canvas, tmp_path):
    rows = in_towns()
    rows[31] |= {"lon": 0, "lat": 0}
    user = open_panel(towns_review(tmp_path, rows=rows))
    for site, is_near_0 in (("1-2", False), ("1-1", True)):
        canvas.setExtent(QgsRectangle(0, 0, 1, 1))
        user.layer.selectByExpression(f"site = '{site}'")
        user.wait()
        user.click_row("findings", user["findings"].row)
        assert canvas.extent().contains(QgsPointXY(21, 45))
        assert canvas.extent().contains(QgsPointXY(0, 0)) == is_near_0
        assert canvas.extent().yMinimum() > -30


def test_namesakes_and_records_without_a_name_are_listed_by_what_tells_them_apart(open_panel, tmp_path):
    rows = in_towns()
    rows[0]["site"] = rows[40]["site"] = "Clinic"
    rows[40] |= {"lon": 22.002, "lat": 47.002}
    rows[70] |= {"site": "", "lon": 20.002, "lat": 47.002}
    user = open_panel(towns_review(tmp_path, rows=rows))
    assert sorted(user.column("findings", 2)) == ["Town 0 · Clinic · #1", "Town 1 · Clinic · #41", "Town 2 · #71"]


def test_a_finding_says_so_if_its_sentence_is_not_true_of_all_its_records(open_panel, tmp_path):
    rows = in_towns()
    for row in (40, 250):
        rows[row] |= {"lon": rows[0]["lon"], "lat": rows[0]["lat"]}
    user = open_panel(towns_review(tmp_path, rows=rows))
    assert "different reasons" in user.reads("hint")


def test_a_project_with_a_backdrop_of_its_own_gets_the_world_map_only_when_asked(open_panel):
    QgsProject.instance().addMapLayer(QgsVectorLayer("Polygon?crs=EPSG:4326", "districts", "memory"))
    user = open_panel(reviewed())
    assert QgsProject.instance().count() == 2
    user.click("worldMap")
    assert QgsProject.instance().count() == 4


def test_the_street_map_goes_between_the_records_and_the_world_map_and_only_when_asked(open_panel, canvas):
    requests = []
    network = QgsNetworkAccessManager.instance()
    listening = network.requestAboutToBeCreated.connect(lambda *request: requests.append(request))
    user = open_panel(reviewed())
    canvas.freeze()  # so that no tile is fetched
    assert "wms" not in [each.providerType() for each in QgsProject.instance().mapLayers().values()]
    user.click("streetMap")
    _, streets, countries, regions = (node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers())
    network.disconnect(listening)
    assert (streets.isValid(), streets.providerType(), requests) == (True, "wms", [])
    assert "tile.openstreetmap.org" in streets.source()
    assert regions.featureCount() > 10 * countries.featureCount() > 1000


@pytest.mark.parametrize(
    ("crs", "typed"),
    [
        *(
            ("EPSG:4326", text)
            for text in (
                "-33.9, 151.25",
                "-33,9 151,25",
                "151°15'E 33°54'S",
                "POINT (151.25 -33.9)",
            )
        ),
        ("EPSG:4326", "33.9 S, 151.25 E"),  # as a note has it
        (GRID, "-33.9\t151.25"),
        (GRID, "338194.6, 6247554.0"),
    ],
)
def test_a_place_can_be_typed_or_pasted(crs, typed, open_panel):
    user = open_panel(Run("misplaced", as_layer(crs=crs)))
    user.click("coordinates")
    user["coordinates"].insert(typed)
    user.press(ENTER, "2")
    cleaned = Run("apply", user.layer)
    assert on_the_ground(cleaned.layer())["stray"] == pytest.approx((151.25, -33.9), abs=1e-3)


@pytest.mark.parametrize("typed", ["Sydney", "151.25, -33.9", "-33.9"])
def test_what_is_no_place_moves_nothing(typed, open_panel):
    user = open_panel(Run("misplaced", as_layer()))
    user.type_into("coordinates", typed)
    user.click("move")
    assert "is no place" in user.reads("hint")
    assert not user.layer.isModified()


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv", ".xlsx"])
@pytest.mark.parametrize("then", ["enter", "decide", "another finding", "save", "leave"])
def test_a_comment_goes_to_its_own_records_however_the_user_goes_on(then, suffix, open_panel, tmp_path):
    path = tmp_path / f"review{suffix}"
    reviewed(OUTPUT=path)
    user = open_panel(QgsVectorLayer(str(path)))
    choose(user, "2 records")
    user.layer.startEditing()
    user.type_into("comment", "=4 visits")
    {
        "enter": lambda: user.press(ENTER),
        "decide": user["keep"].click,
        "another finding": lambda: user["findings"].choose(listed(user).index("Sign")),
        "save": lambda: user.layer.commitChanges(False),
        "leave": open_panel.close,
    }[then]()
    assert user.layer.commitChanges()
    text = "'=4 visits" if suffix == ".csv" else "=4 visits"
    assert stored(path, "OUT_COMMEN" if suffix == ".shp" else "OUT_COMMENT") == {"Zero one": text, "Zero two": text}
    assert set(decisions(user.layer).values()) <= {"keep"}
    user = open_panel(QgsVectorLayer(str(path)))
    choose(user, "2 records")
    assert user.reads("comment") == "=4 visits"


def test_a_comment_on_a_whole_finding_replaces_none_on_one_of_its_records(open_panel):
    user = open_panel(reviewed())
    choose(user, "2 records")
    user.press(Qt.Key.Key_Right)
    user.type_into("comment", "Only this")
    choose(user, "2 records")
    assert not user["comment"].isEnabled()


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".csv"])
def test_any_value_can_be_corrected_and_stays_so_next_month(suffix, open_panel, tmp_path):
    user = open_panel(towns_review(tmp_path, suffix))
    user.correct("site", "A & B|C")
    user.correct(user.column("fields", 0)[0], "Town 7")
    user.correct(user.column("fields", 0)[0], "Town 8")
    user.click("save")
    assert user.reads("saveState") == "All is saved."
    july = Run("misplaced", tmp_path / "in.csv", PREVIOUS=user.layer)
    assert (july["site"][0], july["municipality"][0], july["OUTLIER_COUNT"]) == ("A & B|C", "Town 8", 0)


def test_a_selected_record_is_opened_even_without_a_finding(open_panel):
    user = open_panel(reviewed())
    for name in ("Zero two", "Place 7"):
        user.layer.selectByExpression(f"title = '{name}'")
        user.wait()
        user.click("remove")
    assert decisions(user.layer) == {"Zero two": "remove", "Place 7": "remove"}
    assert Run("apply", user.layer)["REMOVED_COUNT"] == 2


def test_show_more_lists_the_next_ranks_which_are_decided_like_the_rest(open_panel, tmp_path):
    path = tmp_path / "review.gpkg"
    reviewed(OUTPUT=path)
    user = open_panel(QgsVectorLayer(str(path)))
    user.click("showMore")
    user.press("4", "1")
    user.click("showMore")
    more = user.column("findings", 2)[4:]
    ranks = dict(zip(column(path, "title"), column(path, "OUT_RANK")))
    assert [ranks[name] for name in more] == sorted(ranks.values())[5:25]
    user.click("save")
    assert user.column("findings", 2)[4:] == more
    assert stored(path, "DECISION") == {more[0]: "remove", more[1]: "keep"}
    assert open_panel(QgsVectorLayer(str(path))).column("findings", 2)[4:] == more[:2]


def test_a_review_of_version_2_opens_whole_but_has_no_place_for_a_comment(open_panel, tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "algorithms/review/version_2/dragged.gpkg", tmp_path)
    user = open_panel(QgsVectorLayer(path))
    assert user.reads("headline").endswith(f"of {sum(filter(None, column(path, 'OUTLIER')))} decided")
    assert (user["keep"].isEnabled(), user["comment"].isEnabled()) == (True, False)
    count = len(listed(user))
    user.click("showMore")
    assert len(listed(user)) == count + 10
