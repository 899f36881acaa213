import csv

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer, edit
from support.definitions import B
from support.layers import Run, column, in_utm, layer, records
from support.outputs import refused_and_untouched, table_in

POINTS, TRUTH = records()


def decide(reviewed, field="DECISION", **values):
    """Edit the records with these names, as a user would."""
    with edit(reviewed):
        for feature in reviewed.getFeatures():
            if feature["name"] in values:
                assert reviewed.changeAttributeValue(
                    feature.id(), reviewed.fields().lookupField(field), values[feature["name"]]
                )
    return reviewed


@pytest.fixture
def table(tmp_path):
    """The records r55 to r59 are the misplaced ones."""
    rows = (f"r{row};{x};{y}\n".replace(".", ",") for row, (x, y) in enumerate(POINTS))
    (tmp_path / "in.csv").write_text("name;lon;lat\n" + "".join(rows) + "blank;NA;NA\n")
    return tmp_path / "in.csv"


@pytest.fixture
def found(table, tmp_path):
    return QgsVectorLayer(Run("misplaced", table, OUTPUT=tmp_path / "found.gpkg")["OUTPUT"])


def counts(run):
    return [run[f"{name}_COUNT"] for name in ("KEPT", "MOVED", "REMOVED")]


@pytest.mark.parametrize(("undecided", "expected"), [(0, [61, 0, 0]), (1, [56, 2, 3]), (2, [56, 0, 5])])
def test_what_becomes_of_undecided_outliers(undecided, expected, found):
    run = Run("apply", found, UNDECIDED=undecided, OUTPUT_REMOVED="TEMPORARY_OUTPUT")
    assert counts(run) == expected
    assert (len(run["name"]), run.layer("OUTPUT_REMOVED").featureCount()) == (61 - expected[2], expected[2])


def test_a_moved_record_takes_its_columns_along_and_a_removed_one_its_reason(found, tmp_path):
    decide(found, r55="move", r56=" Keep", r57="remove", r3="remove")
    run = Run("apply", found, UNDECIDED=2, OUTPUT=tmp_path / "clean.csv", OUTPUT_REMOVED=tmp_path / "removed.gpkg")
    assert counts(run) == [56, 1, 4]
    with (tmp_path / "clean.csv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert [rows["r55"][name] for name in ("lon", "OLD_X")] == [str(TRUTH[0, 0]).replace(".", ","), str(POINTS[55, 0])]
    assert (rows["r56"]["lon"], rows["r56"]["OLD_X"]) == (str(POINTS[56, 0]).replace(".", ","), "")
    reasons = column(tmp_path / "removed.gpkg", "REASON")
    assert reasons[0] == "Removed on review."
    assert reasons[1].startswith("Removed on review. 7,2")
    assert reasons[3] == "Removed without review. The latitude is 140, which is off the globe, and no repair fits."


def test_columns_that_hold_something_else_and_heights_stay():
    points = [(x, y, 7) for x, y in POINTS]
    columns = {"lon": POINTS[:, 0].tolist(), "lat": POINTS[:, 1].tolist(), "x": [1.0] * 60, "y": [2.0] * 60}
    first = Run("misplaced", layer(points, "EPSG:4326", "PointZ", **columns))
    run = Run("apply", first.layer(), UNDECIDED=1)
    moved = list(run.layer().getFeatures())[-1]
    assert [moved[name] for name in columns] == [*TRUTH[1], 1, 2]
    assert (moved.geometry().constGet().x(), moved.geometry().constGet().z()) == (TRUTH[1, 0], 7)


def test_a_review_in_a_spreadsheet_may_give_a_place_to_a_record_without_one(table, tmp_path):
    Run("misplaced", table, OUTPUT=tmp_path / "found.csv")
    reviewed = decide(QgsVectorLayer(str(tmp_path / "found.csv")), blank="move")
    run = Run("apply", decide(decide(reviewed, "FIX_X", blank="65°30'W"), "FIX_Y", blank="-17,5"), UNDECIDED=1)
    moved = list(run.layer().getFeatures())[-1]
    assert counts(run) == [55, 3, 3]
    assert (moved["lon"], moved["lat"], moved.geometry().asWkt()) == ("-65.5", "-17.5", "Point (-65.5 -17.5)")


@pytest.mark.parametrize(
    ("decision", "message"), [("delete", "“r57” has the decision “delete”"), ("move", "“r57”.*no place")]
)
def test_a_decision_that_cannot_be_followed_names_the_feature(decision, message, found):
    with pytest.raises(QgsProcessingException, match=message):
        Run("apply", decide(found, r57=decision))


def test_a_layer_without_verdicts_is_refused():
    with pytest.raises(QgsProcessingException, match="no field OUTLIER"):
        Run("apply", layer(in_utm(B)))


def test_the_other_detectors_results_can_be_applied_too():
    first = Run("global", layer(in_utm(B), decision=["approved"] * 5))
    run = Run("apply", first.layer(), UNDECIDED=1, OUTPUT_REMOVED="TEMPORARY_OUTPUT")
    assert column(run.layer("OUTPUT_REMOVED"), "REASON") == ["Removed without review. An outlier, with NTHDIST = 13."]


def test_a_second_run_keeps_the_decisions_and_its_verdicts_are_the_ones_applied(found):
    second = Run("misplaced", decide(found, r55="move", r0="remove"), MIN_DISTANCE=1e9)
    assert "DECISION_2" not in second.layer().fields().names()
    assert second["DECISION"][55] == "move"
    assert sum(filter(None, second["OUTLIER_2"])) == 3  # off the globe, and 0, 0 twice
    assert counts(Run("apply", second.layer(), UNDECIDED=2)) == [56, 1, 4]


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.csv", "table"])
def test_a_layer_that_holds_decisions_is_not_replaced(name, table, tmp_path):
    output = table_in(tmp_path / "b.gpkg", "found") if name == "table" else tmp_path / name
    for _ in range(2):
        address = Run("misplaced", table, OUTPUT=output)["OUTPUT"]
    decide(QgsVectorLayer(address), r55="keep")
    for kind in ("misplaced", "global"):
        with refused_and_untouched(tmp_path, "holds review decisions"):
            Run(kind, table, OUTPUT=output)


def test_the_results_of_applying_can_be_made_again(found, tmp_path):
    outputs = {"OUTPUT": tmp_path / "clean.gpkg", "OUTPUT_REMOVED": tmp_path / "removed.gpkg"}
    Run("apply", decide(found, r55="move", r57="remove"), **outputs)
    assert counts(Run("apply", decide(found, r58="remove"), **outputs)) == [58, 1, 2]
