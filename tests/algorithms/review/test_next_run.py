"""A review lasts: through another run on itself, and to the next delivery of the data."""

import pytest
from qgis.core import QgsProcessingException
from support.layers import Run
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
    on_the_ground,
    opened,
    sites,
    work_on,
)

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


def test_names_that_do_not_tell_the_records_apart_are_refused(tmp_path):
    table = as_table(tmp_path / "in.csv", species=dict.fromkeys(sites(), "oak"))
    first = Run("misplaced", table)
    review = work_on(first.layer(), "stray", DECISION="move")
    with pytest.raises(QgsProcessingException, match=r"“species” does not tell.*“oak”.*LABEL_FIELD"):
        Run("misplaced", table, PREVIOUS=review, LABEL_FIELD="species")
    table.write_text(table.read_text().replace("s1,", "stray,"))
    with pytest.raises(QgsProcessingException, match=r"“site” does not tell.*“stray”.*LABEL_FIELD"):
        Run("misplaced", table, PREVIOUS=review)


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
