"""Reviews that release 2.0.0 stored are applied as their authors meant.

That release made the files in version_1/, from 24 records around 151.2, -33.8 and the five below. `once` is a review
with the work that `MEANT` shows. `twice` is a second run on it, `joined` had its decisions before the run, and
`cleaned` and `removed` are what applying it gave.
"""

import shutil
from pathlib import Path

import pytest
from support.layers import Run
from support.outputs import refused_and_untouched
from support.reviews import (
    BETTER,
    GRID,
    as_layer,
    by_site,
    counts,
    exported,
    in_cells,
    on_the_ground,
    opened,
    rows_in,
    work_on,
    write_rows,
)

MEANT = {
    "no minus": (151.25, -33.85),  # moved to the proposed fix
    "swapped": (151.11, -33.71),  # to one that was typed over the proposal
    "far": (151.3, -33.9),  # to one that was typed where there was none
    "island": (159.08, -31.55),  # kept
    "zero": None,  # removed
}
REVIEWS = ["once.gpkg", "once.csv", "twice.geojson", "joined.csv"]


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "stored"))


def outcome(path):
    rows = rows_in(path)
    return {site: in_cells(rows[site]) if site in rows else None for site in MEANT}


@pytest.mark.parametrize("run_again", [False, True])
@pytest.mark.parametrize("name", REVIEWS)
def test_a_stored_review_is_applied_as_it_was_meant(name, run_again, stored):
    review = Run("misplaced", stored / name, OUTPUT=stored / "new.gpkg")["OUTPUT"] if run_again else stored / name
    assert counts(Run("apply", review, OUTPUT=stored / "out.csv")) == [25, 3, 0, 1]
    assert outcome(stored / "out.csv") == MEANT
    key = ["fid"] if run_again and not name.endswith(".csv") else []  # which might have been the input's own
    assert list(rows_in(stored / "out.csv")["far"]) == [*key, "site", "lon", "lat", "OLD_X", "OLD_Y"]


@pytest.mark.parametrize("name", REVIEWS)
def test_it_can_be_the_previous_review(name, stored):
    rows = [{key: row[key] for key in ("site", "lon", "lat")} for row in rows_in(stored / "once.csv").values()]
    found = Run("misplaced", write_rows(stored / "next.csv", rows), PREVIOUS=stored / name)
    Run("apply", found.layer(), OUTPUT=stored / "out.csv")
    assert outcome(stored / "out.csv") == MEANT


def test_a_fix_with_one_coordinate_retyped_goes_before_a_later_proposal(stored):
    Run("apply", work_on(stored / "twice.geojson", "no minus", FIX_X=151.3), OUTPUT=stored / "out.csv")
    assert outcome(stored / "out.csv")["no minus"] == (151.3, -33.85)


@pytest.mark.parametrize("work", [{"point": BETTER}, {"lon": "151.3", "lat": "-33.9"}], ids=["dragged", "edited"])
def test_a_correction_in_it_reaches_the_result(work, stored):
    run = Run("apply", work_on(stored / "once.gpkg", "no minus", **work))
    assert on_the_ground(run.layer())["no minus"] == BETTER
    assert [by_site(run.layer(), name)["no minus"] for name in ("lat", "OLD_Y")] == ["-33.9", 33.85]


def test_its_fixes_stay_degrees_when_it_is_reprojected(stored):
    review = opened(stored / "once.gpkg")
    review.setSubsetString("site <> 'swapped'")  # which is off the globe
    run = Run("apply", exported(review, stored / "grid.gpkg", GRID))
    assert on_the_ground(run.layer())["far"] == pytest.approx(MEANT["far"])
    assert float(by_site(run.layer(), "lat")["far"]) == MEANT["far"][1]


@pytest.mark.parametrize("run_again", [False, True])
def test_the_moves_in_a_layer_that_it_cleaned_are_not_made_again(run_again, stored):
    review = work_on(stored / "cleaned.csv", "no minus", lon="151.3", lat="-33.9")
    found = Run("misplaced", review)
    run = Run("apply", found.layer() if run_again else review, UNDECIDED=1)
    assert counts(run) == [28, 0, 0, 0]
    assert on_the_ground(run.layer())["no minus"] == BETTER


@pytest.mark.parametrize("name", [*REVIEWS, "cleaned.csv", "removed.csv"])
def test_nothing_that_holds_its_decisions_is_replaced(name, stored):
    with refused_and_untouched(stored, "no fingerprint"):
        Run("global", as_layer(), OUTPUT=stored / name)
