"""Reviews that release 3.0.0 stored are applied as their authors meant.

That release made the files in version_2/, from 24 records around 151.2, -33.8 and the five below. `dragged` is of a
CSV file with semicolons, decimal commas and a DECISION of its own. `pairs` has both coordinates in one column, with
longitude first. `south` counts latitude southwards. `added` is of a layer, and got its coordinate columns from us.
"""

import shutil
from pathlib import Path

import pytest
from support.layers import Run
from support.outputs import refused_and_untouched
from support.reviews import as_layer, as_table, by_site, counts, on_the_ground, rows_in, sites

DELIVERED = {
    "no minus": (151.25, 33.85),
    "swapped": (-33.7, 151.1),
    "far": (115.86, -31.95),
    "island": (159.08, -31.55),
    "zero": (0, 0),
}
MEANT = {
    "no minus": (151.25, -33.85),  # moved to the proposed fix
    "swapped": (151.11, -33.71),  # to one that was typed over the proposal
    "far": (151.3, -33.9),  # dragged, edited in its cells, or typed as a fix
    "island": (159.08, -31.55),  # kept
    "zero": None,  # removed
}
# The input's own columns, as the record "no minus" should have them in the end.
CELLS = {
    "dragged.gpkg": {"lon": "151,25", "lat": "-33,85", "DECISION": "approved"},
    "pairs.csv": {"position": "151.25, -33.85"},
    "south.geojson": {"lon": "151.25", "lat_south": "33.85"},
    "added.csv": {},
}


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("version_2"), tmp_path / "stored"))


def outcome(run):
    places = on_the_ground(run.layer())
    return {site: places.get(site) for site in MEANT}


@pytest.mark.parametrize("run_again", [False, True])
@pytest.mark.parametrize("name", CELLS)
def test_a_stored_review_is_applied_as_it_was_meant(name, run_again, stored):
    review = Run("misplaced", stored / name, OUTPUT=stored / "new.gpkg")["OUTPUT"] if run_again else stored / name
    run = Run("apply", review)
    assert counts(run) == [25, 3, 0, 1]
    assert outcome(run) == MEANT
    assert run.layer().fields().names() == ["site", *CELLS[name], "OLD_X", "OLD_Y"]
    assert {field: by_site(run.layer(), field)["no minus"] for field in CELLS[name]} == CELLS[name]


@pytest.mark.parametrize("name", CELLS)
def test_it_can_be_the_previous_review(name, stored):
    inliers = {site: place for site, place in sites(24).items() if site != "stray"}
    found = Run("misplaced", as_table(stored / "next.csv", inliers | DELIVERED), PREVIOUS=stored / name)
    assert outcome(Run("apply", found.layer())) == MEANT


@pytest.mark.parametrize("name", CELLS)
def test_it_is_never_replaced(name, stored):
    with refused_and_untouched(stored, "no fingerprint"):
        Run("misplaced", as_layer(), OUTPUT=stored / name)


def test_its_cleaned_file_is_written_as_its_input_was(stored):
    Run("apply", stored / "dragged.gpkg", OUTPUT=stored / "cleaned.csv")
    assert rows_in(stored / "cleaned.csv", ";")["far"]["OLD_X"] == "115,86"
