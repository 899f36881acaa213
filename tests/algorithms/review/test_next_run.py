"""A review lasts: through another run on itself, and to the next delivery of the data."""

import pytest
from qgis.core import QgsProcessingException, edit
from support.layers import Run, column
from support.outputs import refused_and_untouched
from support.reviews import (
    BETTER,
    DEGREES,
    GRID,
    RIGHT,
    as_layer,
    as_table,
    by_site,
    counts,
    exported,
    in_towns,
    on_the_ground,
    opened,
    sites,
    work_on,
    write_rows,
)

from spatial_outliers.algorithms.attributes import field
from spatial_outliers.algorithms.metadata import settings_of

JUNE = sites(island=(159.08, -31.55), zero=(0, 0), perth=(115.86, -31.95))
TYPED = {"DECISION": "move", "FIX_X": BETTER[0], "FIX_Y": BETTER[1]}


def decided(run):
    return {site: decision for site, decision in by_site(run.layer(), "DECISION").items() if decision}


@pytest.fixture
def june(tmp_path):
    review = Run("misplaced", as_table(tmp_path / "june.csv", JUNE), OUTPUT=tmp_path / "june.gpkg")["OUTPUT"]
    work_on(review, "stray", DECISION="move")
    work_on(review, "island", DECISION="keep")
    work_on(review, "zero", DECISION="blank")
    work_on(review, "perth", **TYPED)
    return review


def test_a_second_run_renews_the_findings_and_keeps_the_work(june):
    again = Run("misplaced", june, MIN_DISTANCE=1e6)
    assert again.layer().fields().names() == opened(june).fields().names()[1:]
    assert by_site(again.layer(), "OUTLIER")["island"] == 0
    assert decided(again) == {"stray": "move", "island": "keep", "zero": "blank", "perth": "move"}
    assert counts(Run("apply", again.layer())) == [61, 2, 1, 0]


def test_a_typed_fix_outlasts_the_one_that_a_second_run_proposes(june):
    again = Run("misplaced", work_on(june, "stray", **TYPED))
    run = Run("apply", again.layer())
    assert on_the_ground(run.layer())["stray"] == BETTER


def test_a_move_keeps_its_fix_when_a_second_run_proposes_none(june):
    again = Run("misplaced", june, MIN_DISTANCE=1e9)
    run = Run("apply", again.layer())
    assert on_the_ground(run.layer())["stray"] == RIGHT


@pytest.mark.parametrize("name", ["again.gpkg", "again.csv"])
@pytest.mark.parametrize("work", [{"point": BETTER}, {"lon": "151.3", "lat": "-33.9"}], ids=["dragged", "edited"])
def test_a_correction_outlasts_a_second_run(work, name, june, tmp_path):
    Run("misplaced", work_on(june, "stray", **work), OUTPUT=tmp_path / name)
    run = Run("apply", tmp_path / name)
    assert on_the_ground(run.layer())["stray"] == BETTER
    assert [float(by_site(run.layer(), name)["stray"]) for name in ("lat", "OLD_Y")] == [-33.9, 33.85]


def test_a_cleaned_layer_that_is_checked_and_applied_again_stays_where_it_is(june):
    first = Run("apply", june)
    corrected = work_on(first.layer(), "stray", BETTER, lon="151.3", lat="-33.9")
    checked = Run("misplaced", corrected)
    second = Run("apply", checked.layer())
    assert counts(second) == [64, 0, 0, 0]
    assert on_the_ground(second.layer())["stray"] == BETTER
    assert second.layer().fields().names() == ["site", "lon", "lat", "OLD_X", "OLD_Y"]
    assert by_site(second.layer(), "OLD_Y")["stray"] == 33.85


@pytest.mark.parametrize("suffix", [".gpkg", ".csv", ".shp", ".xlsx"])
def test_decisions_carry_over_for_the_records_that_have_not_changed(suffix, june, tmp_path):
    july = dict(reversed((JUNE | {"zero": (0, -33.8), "new": (-33.7, 151.1)}).items()))
    previous = exported(june, tmp_path / f"previous{suffix}")
    found = Run("misplaced", as_table(tmp_path / "july.csv", july), PREVIOUS=previous)
    assert decided(found) == {"stray": "move", "island": "keep", "perth": "move"}
    assert "by “site”: 3. Not carried over, because the record has other coordinates or is gone: 1." in found.log
    assert "Outliers left to review: 2." in found.log
    run = Run("apply", found.layer())
    assert run["UNDECIDED_COUNT"] == 2
    assert [on_the_ground(run.layer())[site] for site in ("stray", "perth")] == [RIGHT, BETTER]


def test_a_record_that_its_owner_has_corrected_is_judged_afresh(june, tmp_path):
    found = Run("misplaced", as_table(tmp_path / "july.csv", JUNE | {"perth": (151.1, -33.7)}), PREVIOUS=june)
    assert "perth" not in decided(found)
    assert by_site(found.layer(), "FIX_X")["perth"] is None


def test_a_dragged_point_is_carried_over_as_a_fix_from_month_to_month(june, tmp_path):
    previous = work_on(june, "island", (151.1, -33.7), DECISION=None)
    for month in ("july", "august"):
        previous = Run("misplaced", tmp_path / "june.csv", PREVIOUS=previous, OUTPUT=tmp_path / f"{month}.gpkg")[
            "OUTPUT"
        ]
    run = Run("apply", previous)
    assert on_the_ground(run.layer())["island"] == (151.1, -33.7)


def test_the_next_delivery_may_be_in_another_crs(june):
    july = {site: JUNE[site] for site in (*sites(), "island")}
    found = Run("misplaced", as_layer(july, GRID), PREVIOUS=june)
    assert decided(found) == {"stray": "move", "island": "keep"}
    assert by_site(found.layer(), "FIX_CRS")["stray"] == DEGREES
    run = Run("apply", found.layer())
    assert on_the_ground(run.layer())["stray"] == pytest.approx(RIGHT)


def test_a_number_that_shifts_with_the_rows_does_not_name_them(tmp_path):
    def delivery(name, places):
        numbers = {site: f"{row}" for row, site in enumerate(places)}
        named = {numbers[site]: place for site, place in places.items()}
        codes = {number: site for site, number in numbers.items()}
        return as_table(tmp_path / name, named, header=("row", "lon", "lat"), site=codes)

    first = Run("misplaced", delivery("june.csv", sites()))
    review = work_on(first.layer(), "stray", DECISION="remove")
    found = Run("misplaced", delivery("july.csv", {"new": BETTER} | sites()), PREVIOUS=review)
    assert decided(found) == {"stray": "remove"}


def clinics(*on_one_spot):
    """Rows that no single field tells apart: a kind and an owner, with these ones at 0, 0."""
    rows = [
        {"kind": f"kind {row % 3}", "owner": f"owner {row % 4}", "beds": row % 5, "lon": lon, "lat": lat}
        for row, (lon, lat) in enumerate(sites().values())
    ]
    return rows + [dict(zip(rows[0], (*values, 0, 0))) for values in on_one_spot]


def review_of(rows, tmp_path, work, **parameters):
    """`work` has the values to type, by row."""
    review = opened(
        Run("misplaced", write_rows(tmp_path / "a.csv", rows), OUTPUT=tmp_path / "a.gpkg", **parameters)["OUTPUT"]
    )
    ids = [each.id() for each in review.getFeatures()]
    with edit(review):
        for row, values in work.items():
            for name, value in values.items():
                review.changeAttributeValue(ids[row], review.fields().indexOf(name), value)
    return review


def carried(rows, previous, tmp_path, *fields, **parameters):
    """The run, and these fields of each record that has a decision."""
    run = Run("misplaced", write_rows(tmp_path / "b.csv", rows), PREVIOUS=previous, **parameters)
    values = zip(*(column(run.layer(), name) for name in ("DECISION", *fields)))
    return run, sorted(each for each in values if each[0])


@pytest.mark.parametrize("suffix", [".gpkg", ".csv", ".shp", ".xlsx", ".geojson"])
@pytest.mark.parametrize("step", [1, -1])
def test_without_an_id_only_records_that_are_alike_lose_their_decisions(step, suffix, tmp_path):
    rows = clinics(("a", "x", "007"), ("a", "y", "1.50"), ("twin", "x", 1), ("twin", "x", 1))
    work = {
        -4: {"DECISION": "blank", "OUT_COMMENT": "=Ask, “Añe”"},
        -3: {"DECISION": "remove"},
        -2: {"DECISION": "remove"},
        -1: {"DECISION": "keep"},
    }
    previous = exported(review_of(rows, tmp_path, work), tmp_path / f"previous{suffix}")
    run, found = carried(rows[::step], previous, tmp_path, "owner", "OUT_COMMENT")
    assert found == [("blank", "x", "=Ask, “Añe”"), ("remove", "y", None)]
    assert "cannot be told from another on its spot: 2." in run.log


def test_records_that_are_alike_keep_a_decision_that_they_share_unless_there_are_more_of_them(tmp_path):
    rows = clinics(*[("twin", "x", 1)] * 2)
    previous = review_of(rows, tmp_path, {row: {"DECISION": "blank"} for row in (-1, -2)})
    assert carried(rows, previous, tmp_path)[1] == [("blank",)] * 2
    assert carried([*rows, rows[-1]], previous, tmp_path)[1] == []


def test_a_record_is_found_with_a_changed_value_but_another_on_its_spot_gets_nothing(tmp_path):
    previous = review_of(clinics(("a", "x", 1)), tmp_path, {-1: {"DECISION": "remove"}})
    assert carried(clinics(("a", "x", 2)), previous, tmp_path, "beds")[1] == [("remove", "2")]
    assert carried(clinics(("b", "y", 1)), previous, tmp_path)[1] == []
    assert carried(clinics(("a", "x", 2), ("a", "x", 3)), previous, tmp_path)[1] == []


def test_a_new_name_on_an_old_spot_is_another_record(tmp_path):
    rows = [{"name": f"clinic {row}", **values} for row, values in enumerate(clinics(("a", "x", 1)))]
    previous = review_of(rows, tmp_path, {-1: {"DECISION": "remove"}})
    assert carried([*rows[:-1], rows[-1] | {"name": "another"}], previous, tmp_path)[1] == []
    changed = rows[-1] | {"kind": "b", "owner": "y", "beds": 9}
    assert carried([*rows[:-1], changed], previous, tmp_path)[1] == [("remove",)]


def test_row_numbers_and_time_stamps_do_not_count(tmp_path):
    def delivery(rows, day):
        return [{"no": row + 1, "read": f"2026-{day} 10:{row % 60:02}", **values} for row, values in enumerate(rows)]

    rows = clinics(("a", "x", 1), ("a", "y", 1))
    previous = review_of(delivery(rows, "06-01"), tmp_path, {-2: {"DECISION": "keep"}, -1: {"DECISION": "remove"}})
    july = delivery([*rows[:55], rows[0] | {"lon": 151.2}, *rows[55:]], "07-01")
    assert carried(july, previous, tmp_path, "owner")[1] == [("keep", "x"), ("remove", "y")]


def test_the_label_field_has_to_be_unchanged_and_need_not_be_unique(tmp_path):
    previous = review_of(clinics(("a", "x", 1), ("a", "y", 2)), tmp_path, {-1: {"DECISION": "remove"}})
    july = clinics(("a", "y", 3), ("a", "x", 1))
    assert carried(july, previous, tmp_path, "owner", LABEL_FIELD="kind")[1] == [("remove", "y")]
    assert carried(july, previous, tmp_path, LABEL_FIELD="beds")[1] == []


@pytest.mark.parametrize("suffix", [".gpkg", ".csv", ".shp"])
@pytest.mark.parametrize(("delivered", "expected"), [("Town 0", "Town 8"), ("Town 8", "Town 8"), ("Town 5", "Town 5")])
def test_a_corrected_label_carries_over_where_the_delivery_has_the_old_value(delivered, expected, suffix, tmp_path):
    rows = in_towns()
    review = review_of(rows, tmp_path, {0: {"municipality": "Town 8", "DECISION": "keep"}})
    again = Run("misplaced", review)
    previous = exported(again.layer(), tmp_path / f"previous{suffix}")
    rows[0]["municipality"] = delivered
    for _ in ("July", "August"):
        run, found = carried(rows[::-1], previous, tmp_path, "municipality", "OUTLIER")
        assert found == [("keep", expected, int(expected != "Town 8"))]
        previous = run.layer()


def test_a_comment_alone_outlasts_a_second_run_and_is_never_cut_short(june, tmp_path):
    work_on(june, "s1", OUT_COMMENT="long " * 60 + "end")
    again = Run("misplaced", june)
    assert by_site(again.layer(), "OUT_COMMENT")["s1"] == "long " * 60 + "end"
    assert "OUT_COMMENT" not in Run("apply", june).layer().fields().names()
    with pytest.raises(QgsProcessingException, match="254 bytes"):
        Run("misplaced", june, OUTPUT=tmp_path / "again.shp")


@pytest.mark.parametrize("suffix", [".gpkg", ".fgb", ".shp"])
def test_the_changes_give_the_row_in_the_delivery_and_the_comment(suffix, tmp_path):
    rows = in_towns()[::-1]
    rows[99] |= {"lon": 0, "lat": 0}
    work = {0: {"DECISION": "remove", "OUT_COMMENT": "Closed"}, 1: {"municipality": "Town 8"}}
    review = exported(review_of(rows, tmp_path, work, OUTLIERS_ONLY=True), tmp_path / f"copy{suffix}")
    changes = Run("apply", review, OUTPUT_CHANGES=tmp_path / "changes.csv")["OUTPUT_CHANGES"]
    found = sorted(zip(*(column(changes, name) for name in ("ROW", "ACTION", "COMMENT", "REASON"))))
    assert [each[:3] for each in found] == [("100", "remove", "Closed"), ("270", "relabel", "")]
    assert found[1][3] == "Its municipality was “Town 0”, and is now “Town 8”."


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
@pytest.mark.parametrize("without", [{"USE_PLACES": False}, {"PLACE_FIELDS": ["remark"]}])
def test_a_field_that_was_left_out_stays_out_month_after_month_until_it_is_chosen(without, suffix, tmp_path):
    table = write_rows(tmp_path / "in.csv", in_towns())
    first = Run("misplaced", table, OUTPUT=tmp_path / f"first{suffix}")
    june = Run("misplaced", first["OUTPUT"], OUTPUT=tmp_path / f"june{suffix}", **without)
    july = Run("misplaced", table, PREVIOUS=june["OUTPUT"], OUTPUT=tmp_path / f"july{suffix}")
    august = Run("misplaced", table, PREVIOUS=july["OUTPUT"])
    chosen = Run("misplaced", table, PREVIOUS=july["OUTPUT"], PLACE_FIELDS=["municipality"])
    after_that = Run("misplaced", table, PREVIOUS=chosen.layer())
    assert [run["OUTLIER_COUNT"] for run in (first, june, july, august, chosen, after_that)] == [1, 0, 0, 0, 1, 1]
    assert "Left out, until you choose them as fields that name places: “municipality”." in august.log


def test_no_other_field_takes_the_place_of_one_that_was_left_out(tmp_path):
    rows = [row | {"state": row["municipality"], "county": f"County {row['site'][0]}"} for row in in_towns()]
    table = write_rows(tmp_path / "in.csv", rows)
    first = Run("misplaced", table, PLACE_FIELDS=["municipality", "county"])
    june = Run("misplaced", first.layer(), PLACE_FIELDS=["county"])
    for later in (Run("misplaced", june.layer()), Run("misplaced", table, PREVIOUS=june.layer())):
        assert settings_of(later.layer())["PLACE_FIELDS_USED"] == "county"


def test_the_previous_review_is_never_replaced(tmp_path):
    table = as_table(tmp_path / "in.csv")
    for name in ("review.gpkg", "review.csv"):
        Run("misplaced", table, OUTPUT=tmp_path / name)
        with refused_and_untouched(tmp_path, "input"):
            Run("misplaced", table, PREVIOUS=tmp_path / name, OUTPUT=tmp_path / name)


def test_the_previous_review_has_to_be_one(tmp_path):
    table = as_table(tmp_path / "in.csv")
    with pytest.raises(QgsProcessingException, match="no field OUTLIER"):
        Run("misplaced", table, PREVIOUS=table)


def test_a_decision_on_a_global_outlier_stays_when_its_layer_is_checked_for_misplaced_records():
    scored = Run("global", as_layer())
    scored.layer().dataProvider().addAttributes([field("DECISION", str)])
    scored.layer().updateFields()
    review = Run("misplaced", work_on(scored.layer(), "stray", DECISION="remove"))
    assert dict(zip(review["site"], review["DECISION"]))["stray"] == "remove"
    assert Run("apply", review.layer())["REMOVED_COUNT"] == 1


def test_named_coordinate_columns_of_a_layer_follow_a_move():
    source = as_layer(a=lambda lon, lat: lon, b=lambda lon, lat: lat)
    review = Run("misplaced", source, X_FIELD="a", Y_FIELD="b")
    cleaned = Run("apply", work_on(review.layer(), "stray", DECISION="move"))
    assert (cleaned["a"][-1], cleaned["b"][-1]) == RIGHT


def test_the_note_on_a_series_says_where_it_starts():
    places = sites() | {f"d{step}": (151.21234, -33.81234 + step) for step in range(5)}
    review = Run("misplaced", as_layer(places))
    assert review["OUT_CAUSE"][-4:] == ["series"] * 4
    assert "dragged down in a spreadsheet" in review["OUT_NOTE"][-1]
