"""What applying a review gives. How a review is saved, renewed and carried over is tested in review/."""

import codecs

import pytest
from qgis.core import QgsFeature, QgsProcessingException, QgsRectangle, QgsVectorLayer
from support.definitions import B
from support.layers import Run, column, in_utm, layer, records
from support.outputs import refused_and_untouched, table_in
from support.reviews import (
    BETTER,
    GRID,
    as_layer,
    as_table,
    by_site,
    counts,
    exported,
    on_the_ground,
    rows_in,
    sites,
    work_on,
)

from spatial_outliers.algorithms import attributes

# Outliers with a fix: stray and swapped. Without: zero and island. The last record has no place.
PLACES = sites(swapped=(-33.7, 151.1), zero=(0, 0), island=(159.08, -31.55), unknown=("NA", "NA"))
OWN_AND_OLD = ["site", "lon", "lat", "OLD_X", "OLD_Y"]


@pytest.fixture
def table(tmp_path):
    return as_table(tmp_path / "in.csv", PLACES)


@pytest.fixture
def review(table, tmp_path):
    return QgsVectorLayer(Run("misplaced", table, OUTPUT=tmp_path / "review.gpkg")["OUTPUT"])


@pytest.fixture
def decided(review):
    for site, decision in {"stray": "move", "zero": " Blank", "island": "remove", "s3": "remove"}.items():
        work_on(review, site, DECISION=decision)
    return review


@pytest.mark.parametrize(
    ("policy", "expected"), [(0, [65, 0, 0, 0]), (1, [61, 2, 0, 2]), (2, [61, 0, 0, 4]), (3, [61, 2, 2, 0])]
)
def test_what_becomes_of_undecided_outliers(policy, expected, review):
    run = Run("apply", review, UNDECIDED=policy, OUTPUT_REMOVED="TEMPORARY_OUTPUT")
    assert counts(run) == expected
    assert run["UNDECIDED_COUNT"] == 4
    assert "Outliers that were undecided: 4." in run.log
    assert run.layer().featureCount() == 65 - expected[3]
    assert run.layer("OUTPUT_REMOVED").featureCount() == expected[3]


def test_a_policy_that_moves_takes_a_typed_fix_too(review):
    run = Run("apply", work_on(review, "zero", FIX_X=BETTER[0], FIX_Y=BETTER[1]), UNDECIDED=1)
    assert on_the_ground(run.layer())["zero"] == BETTER


def test_a_blanked_record_stays_without_its_coordinates(decided):
    run = Run("apply", decided)
    assert counts(run) == [61, 1, 1, 2]
    assert run["UNDECIDED_COUNT"] == 1
    assert on_the_ground(run.layer())["zero"] is None
    assert [by_site(run.layer(), name)["zero"] for name in OWN_AND_OLD] == ["zero", None, None, 0, 0]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_record_keeps_its_number_in_a_geopackage_and_gets_none_elsewhere(is_edited, decided, tmp_path):
    numbers = by_site(decided, "fid")
    if is_edited:
        decided.startEditing()
        decided.changeAttributeValue(1, decided.fields().lookupField("DECISION"), "keep")
    run = Run("apply", decided, OUTPUT=tmp_path / "out.gpkg", OUTPUT_REMOVED=tmp_path / "removed.geojson")
    decided.rollBack()
    assert by_site(run.layer(), "fid") == {site: numbers[site] for site in PLACES if site not in ("s3", "island")}
    assert run.layer("OUTPUT_REMOVED").fields().names() == ["site", "lon", "lat", "REASON"]


def test_an_unsaved_record_without_a_number_adds_no_column_of_numbers(review, tmp_path):
    added = QgsFeature(review.fields())
    added["site"] = "new"
    review.startEditing()
    assert review.addFeature(added)
    run = Run("apply", review, OUTPUT=tmp_path / "out.gpkg")
    review.rollBack()
    assert run.layer().fields().names() == ["fid", *OWN_AND_OLD]
    assert run["fid"] == list(range(1, 67))


def test_a_removed_record_has_its_reason(decided, tmp_path):
    Run("apply", decided, UNDECIDED=2, OUTPUT_REMOVED=tmp_path / "removed.csv")
    removed = rows_in(tmp_path / "removed.csv")
    assert list(removed["s3"].items())[-1] == ("REASON", "Removed on review.")
    assert removed["island"]["REASON"] == f"Removed on review. {by_site(decided, 'OUT_NOTE')['island']}"
    assert removed["swapped"]["REASON"].startswith("Removed without review. The coordinates are swapped")


def test_the_list_of_changes(decided, tmp_path):
    Run("apply", decided, UNDECIDED=3, OUTPUT_CHANGES=tmp_path / "changes.csv")
    changes = rows_in(tmp_path / "changes.csv")
    assert list(changes["s3"]) == ["site", "ACTION", "OLD_X", "OLD_Y", "NEW_X", "NEW_Y", "REASON", "ROW", "COMMENT"]
    assert [[*list(row.values())[:6], row["REASON"].partition(".")[0]] for row in changes.values()] == [
        ["s3", "remove", *map(str, PLACES["s3"]), "", "", "Removed on review"],
        ["stray", "move", "151.25", "33.85", "151.25", "-33.85", "Moved on review"],
        ["swapped", "move", "-33.7", "151.1", "151.1", "-33.7", "Moved without review"],
        ["zero", "blank", "0", "0", "", "", "Blanked on review"],
        ["island", "remove", "159.08", "-31.55", "", "", "Removed on review"],
    ]


def test_without_changes_their_list_is_empty(review):
    run = Run("apply", review, OUTPUT_CHANGES="TEMPORARY_OUTPUT")
    assert run.layer("OUTPUT_CHANGES").featureCount() == 0


@pytest.mark.parametrize("saved_as", ["review.gpkg", "review.csv", "review.xlsx", "exported.csv"])
@pytest.mark.parametrize(
    ("separator", "mark", "encoding"),
    [(",", ".", "utf-8"), (";", ",", "utf-8-sig"), ("\t", ",", "utf-8"), ("|", ".", "utf-8-sig"), (",", ",", "utf-8")],
)
def test_a_cleaned_csv_file_is_written_as_its_input_was(separator, mark, encoding, saved_as, tmp_path):
    form = {"separator": separator, "mark": mark, "encoding": encoding}
    remarks = {"s1": "Grüße; a, b", "s2": "007", "s4": "1.50"}
    table = as_table(tmp_path / "in.csv", remark=remarks, **form)
    if saved_as == "exported.csv":
        found = Run("misplaced", table)
        exported(found.layer(), tmp_path / saved_as)
    else:
        Run("misplaced", table, OUTPUT=tmp_path / saved_as)
    Run("apply", tmp_path / saved_as, UNDECIDED=1, OUTPUT=tmp_path / "cleaned.csv")

    old = {name: {"stray": value.replace(".", mark)} for name, value in (("OLD_X", "151.25"), ("OLD_Y", "33.85"))}
    expected = as_table(tmp_path / "expected.csv", sites(stray=(151.25, -33.85)), remark=remarks, **old, **form)
    assert (tmp_path / "cleaned.csv").read_bytes() == expected.read_bytes()


def test_a_file_in_another_encoding_goes_back_as_utf8_that_a_spreadsheet_recognises(tmp_path):
    table = as_table(tmp_path / "in.csv", encoding="cp1252", remark={"s1": "Grüße"})
    found = Run("misplaced", table, ENCODING="windows-1252")
    Run("apply", found.layer(), OUTPUT=tmp_path / "cleaned.csv")
    assert (tmp_path / "cleaned.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert rows_in(tmp_path / "cleaned.csv")["s1"]["remark"] == "Grüße"


def test_text_that_was_guarded_against_formulas_reads_back_and_is_guarded_once(tmp_path):
    Run("misplaced", as_table(tmp_path / "in.csv", remark={"s1": "=1+1"}), OUTPUT=tmp_path / "review.csv")
    run = Run("apply", tmp_path / "review.csv")
    assert by_site(run.layer(), "remark")["s1"] == "=1+1"
    Run("apply", tmp_path / "review.csv", OUTPUT=tmp_path / "cleaned.csv")
    assert rows_in(tmp_path / "cleaned.csv")["s1"]["remark"] == "'=1+1"


def test_one_column_with_both_coordinates_gets_the_new_place(tmp_path):
    places = {site: (f"({y}, {x})",) for site, (x, y) in sites().items()}
    found = Run("misplaced", as_table(tmp_path / "in.csv", places, header=("site", "location")))
    Run("apply", work_on(found.layer(), "s1", BETTER), UNDECIDED=1, OUTPUT=tmp_path / "cleaned.csv")
    cleaned = rows_in(tmp_path / "cleaned.csv")
    assert [cleaned[site]["location"] for site in ("s1", "stray")] == ["(-33.9, 151.3)", "(-33.85, 151.25)"]


def test_the_inputs_own_key_stays_and_ours_does_not(decided, tmp_path):
    assert Run("apply", decided).layer().fields().names() == OWN_AND_OLD
    Run("misplaced", exported(as_layer(), tmp_path / "keyed.gpkg"), OUTPUT=tmp_path / "second.gpkg")
    run = Run("apply", work_on(tmp_path / "second.gpkg", "s1", DECISION="remove"), OUTPUT=tmp_path / "cleaned.gpkg")
    assert run["fid"][:3] == [1, 3, 4]


def test_a_cleaned_layer_cannot_be_applied_again(decided):
    cleaned = Run("apply", decided)
    with pytest.raises(QgsProcessingException, match="no field OUTLIER"):
        Run("apply", cleaned.layer())


def test_a_cleaned_table_gets_coordinate_columns_if_it_has_none(tmp_path):
    found = Run("misplaced", as_layer(crs=GRID))
    review = work_on(found.layer(), "stray", (330_000, 6_250_000))
    Run("apply", review, OUTPUT=tmp_path / "cleaned.csv")
    assert list(rows_in(tmp_path / "cleaned.csv")["stray"].items())[:3] == [
        ("site", "stray"),
        ("x", "330000"),
        ("y", "6250000"),
    ]


def test_columns_that_hold_something_else_and_heights_stay():
    places, truth = records()
    columns = {"lon": places[:, 0].tolist(), "lat": places[:, 1].tolist(), "x": [1.0] * 60, "y": [2.0] * 60}
    first = Run("misplaced", layer([(x, y, 7) for x, y in places], "EPSG:4326", "PointZ", **columns))
    run = Run("apply", first.layer(), UNDECIDED=1)
    moved = list(run.layer().getFeatures())[-1]
    assert [moved[name] for name in columns] == [*truth[1], 1, 2]
    assert (moved.geometry().constGet().x(), moved.geometry().constGet().z()) == (truth[1, 0], 7)


def test_a_review_in_a_spreadsheet_may_give_a_record_a_place_or_take_it_away(table, tmp_path):
    review = Run("misplaced", table, OUTPUT=tmp_path / "review.csv")["OUTPUT"]
    work_on(review, "unknown", DECISION="move", FIX_X="151°18'E", FIX_Y="-33,9")
    run = Run("apply", work_on(review, "zero", lon="", lat=""))
    assert counts(run) == [63, 1, 1, 0]
    assert on_the_ground(run.layer())["unknown"] == pytest.approx(BETTER)
    assert on_the_ground(run.layer())["zero"] is None
    assert [by_site(run.layer(), name)["unknown"] for name in ("lon", "lat")] == ["151.3", "-33.9"]


def test_every_record_that_cannot_be_moved_is_named_or_counted(review):
    for row in range(7):
        work_on(review, f"s{row}", DECISION="move")
    with pytest.raises(QgsProcessingException, match=r"(?s)“s0” is to be moved, but has no place.*“s4”.*problem: 2"):
        Run("apply", review)


def test_the_log_says_if_the_review_held_only_the_outliers(table, review):
    assert "only outliers" not in Run("apply", review).log
    found = Run("misplaced", table, OUTLIERS_ONLY=True)
    assert "holds only outliers" in Run("apply", found.layer()).log


@pytest.mark.parametrize("saved_as", ["TEMPORARY_OUTPUT", "a.gpkg", "a.csv"])
def test_the_log_says_how_many_records_a_filter_left_out(saved_as, table, tmp_path):
    found = Run("misplaced", table, OUTPUT=tmp_path / saved_as if "." in saved_as else saved_as)
    review = found.layer()
    assert "left out" not in Run("apply", review).log
    assert review.setSubsetString("site LIKE 's1%'")
    run = Run("apply", review)
    assert run["KEPT_COUNT"] == 11
    assert "left out 54 of the review's 65 records" in run.log


def test_the_other_detectors_results_can_be_applied_too():
    first = Run("global", layer(in_utm(B), decision=["approved"] * 5))
    run = Run("apply", first.layer(), UNDECIDED=1, OUTPUT_REMOVED="TEMPORARY_OUTPUT")
    assert run.layer().fields().names() == ["decision", "OLD_X", "OLD_Y"]
    assert column(run.layer("OUTPUT_REMOVED"), "REASON") == ["Removed without review. An outlier, with NTHDIST = 13."]


@pytest.mark.parametrize("kind", ["global", "local"])
def test_they_are_reviewed_in_a_field_that_the_user_adds(kind, table):
    found = Run(kind, table)
    found.layer().dataProvider().addAttributes([attributes.field("DECISION", str)])
    found.layer().updateFields()
    run = Run("apply", work_on(found.layer(), "zero", DECISION="blank"))
    assert counts(run) == [64, 0, 1, 0]
    assert run.layer().fields().names() == OWN_AND_OLD


def test_another_detector_may_run_on_a_review(decided):
    scored = Run("global", decided, THRESHOLD=1e9)
    run = Run("apply", scored.layer(), UNDECIDED=2)
    assert counts(run) == [61, 1, 1, 2]
    assert run.layer().fields().names() == OWN_AND_OLD


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.csv", "table"])
@pytest.mark.parametrize("work", [{"DECISION": "keep"}, {"lat": "-33.85"}, {"point": BETTER}], ids=str)
def test_a_layer_that_holds_work_is_not_replaced(work, name, table, tmp_path):
    output = table_in(tmp_path / "b.gpkg", "found") if name == "table" else tmp_path / name
    for _ in range(2):
        address = Run("misplaced", table, OUTPUT=output)["OUTPUT"]
    work_on(address, "stray", **({"FIX_X": "151"} if "point" in work and name == "a.csv" else work))
    for kind in ("misplaced", "global"):
        with refused_and_untouched(tmp_path, "holds a review"):
            Run(kind, table, OUTPUT=output)


def test_the_results_of_applying_can_be_made_again(decided, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("OUTPUT", "OUTPUT_REMOVED", "OUTPUT_CHANGES")}
    Run("apply", decided, **outputs)
    assert counts(Run("apply", work_on(decided, "swapped", DECISION="remove"), **outputs)) == [60, 1, 1, 3]


def test_a_geopackage_is_cleaned_in_bulk_with_the_same_result(decided, tmp_path):
    work_on(decided, "s1", BETTER)
    in_bulk = Run("apply", decided, OUTPUT=tmp_path / "bulk.gpkg")
    decided.setSubsetString("site <> ''")  # a filtered layer is read feature by feature
    one_by_one = Run("apply", decided, OUTPUT=tmp_path / "general.gpkg")
    first, second = (
        [(row.attributes(), row.geometry().asWkt()) for row in each.layer().getFeatures()]
        for each in (in_bulk, one_by_one)
    )
    assert first == second
    assert "s1" in [row["site"] for row in in_bulk.layer().getFeatures(QgsRectangle(151.29, -33.91, 151.31, -33.89))]


@pytest.mark.parametrize("last", ["", "lost;?;?;7,5\r\n"], ids=["whole", "with a row that QGIS drops"])
def test_a_delimited_text_layer_is_cleaned_into_the_form_of_its_file(last, tmp_path):
    rows = [f"p{n};{x:.5f};{y:.5f};2.5\r\n".replace(".", ",") for n, (x, y) in enumerate(records()[0][:50] + 1e-5)]
    path = tmp_path / "in.csv"
    path.write_bytes(("name;lon;lat;depth\r\n" + "".join(rows) + last).encode())
    options = "delimiter=;&decimalPoint=,&xField=lon&yField=lat&crs=EPSG:4326"
    found = Run("misplaced", QgsVectorLayer(f"{path.as_uri()}?{options}", "in", "delimitedtext"))
    Run("apply", found.layer(), OUTPUT=tmp_path / "out.csv")
    header, first, *others = (tmp_path / "out.csv").read_bytes().decode().splitlines(keepends=True)
    assert header == "name;lon;lat;depth;OLD_X;OLD_Y\r\n"
    assert first == rows[0].replace("\r\n", ";;\r\n")
    assert len(others) == 49 + bool(last)
