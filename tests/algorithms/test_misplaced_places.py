"""Misplaced records against their own fields, the user's places and QGIS's world map."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsVectorLayer
from support.layers import Run, layer, save, transformed
from support.misplaced import squares, town, towns
from support.pages import Page

from spatial_outliers.algorithms.read.world import world_layer

WGS84 = "EPSG:4326"
CAPITALS = {
    "France": (2.35, 48.86),
    "Spain": (-3.7, 40.42),
    "Germany": (13.4, 52.52),
    "Kenya": (36.82, -1.29),
    "Peru": (-77.04, -12.05),
    "Japan": (139.69, 35.69),
    "india": (77.21, 28.61),
    "Côte d'Ivoire": (-5.28, 6.82),
    "United States": (-77.04, 38.91),
    "AUS": (149.13, -35.28),
    "BR": (-47.88, -15.79),
    "UK": (-0.13, 51.51),
}
STATES = {
    "Ohio": (-82.99, 39.96),
    "Georgia": (-84.39, 33.75),
    "Texas": (-97.74, 30.27),
    "Oregon": (-123.03, 44.94),
    "Maine": (-69.78, 44.31),
    "Colorado": (-104.99, 39.74),
    "Iowa": (-93.62, 41.59),
}
FRANCE = {"Paris": (2.35, 48.86), "Lyon": (4.83, 45.76), "Nantes": (-1.55, 47.22), "Lille": (3.06, 50.63)}
PORTUGAL = {"A": (-8.4, 40.2), "B": (-7.9, 38.6), "C": (-7.7, 41.3)}


def table(path, xy, **columns):
    rows = [["lon", "lat", *columns], *zip(*np.transpose(xy).tolist(), *columns.values())]
    path.write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    return str(path)


def causes(run):
    return {row: code for row, code in enumerate(run["OUT_CAUSE"]) if code}


def fixes(run):
    return np.array([run["FIX_X"], run["FIX_Y"]], float).T


def shops():
    """The first lies in the wrong state."""
    xy, numbers = squares(400)
    xy[0] = (25.0123, 45.0123)
    numbers[0] = 0
    return xy, {"state": [f"S{number}" for number in numbers], "zone": (numbers + 101).tolist()}


@pytest.mark.parametrize("name", ["shops.csv", "shops.gpkg", "shops.shp", None])
def test_its_own_fields_accuse_a_record_in_any_format_and_the_log_names_them(name, tmp_path):
    xy, columns = shops()
    source = layer(transformed(xy, WGS84, "EPSG:32634"), "EPSG:32634", **columns)
    if name == "shops.csv":
        source = table(tmp_path / name, xy, **columns)
    elif name:
        save(source, tmp_path / name)
        source = str(tmp_path / name)
    feedback = QgsProcessingFeedback()
    run = Run("misplaced", source, feedback)
    assert causes(run) == {0: "elsewhere"}
    assert run["FINDING"][:2] == [1, None]
    assert "Fields that name places: “state”." in feedback.textLog()


def test_the_fields_can_be_chosen_or_turned_off_and_the_report_names_them():
    xy, columns = shops()
    source = layer(xy, WGS84, **columns)
    assert Run("misplaced", source, PLACE_FIELDS=["zone"])["OUT_NOTE"][0].startswith("Its zone is 101,")
    assert Run("misplaced", source, USE_PLACES=False)["OUTLIER_COUNT"] == 0
    assert "Fields that name places: “state”." in Page("misplaced", source).html


def test_the_fields_of_an_earlier_run_are_no_evidence():
    xy = np.vstack([town(6, (15, 50)), town(6, (16, 40)), town(200)])
    earlier = Run("misplaced", layer(xy, WGS84))
    assert Run("misplaced", earlier.layer())["OUTLIER_COUNT"] == 12


def test_the_log_says_when_there_are_two_parts():
    feedback = QgsProcessingFeedback()
    assert Run("misplaced", layer([*town(40, (12, 59)), *town(80)], WGS84), feedback)["OUTLIER_COUNT"] == 0
    assert "two parts" in feedback.textLog()


@pytest.mark.parametrize("crs", [WGS84, "EPSG:3857"])
@pytest.mark.parametrize(("places", "wrong"), [(CAPITALS, (-95.55, 33.66)), (STATES, (-86.16, 36.17))])
def test_the_world_map_judges_a_country_or_state_with_a_single_record(places, wrong, crs):
    xy = np.array(list(places.values()))
    assert causes(Run("misplaced", layer(transformed(xy, WGS84, crs), crs, where=list(places)))) == {}
    xy[0] = wrong
    run = Run("misplaced", layer(transformed(xy, WGS84, crs), crs, where=list(places)))
    assert causes(run) == {0: "elsewhere"}
    assert f"Its where is {next(iter(places))}, but on the map it lies" in run["OUT_NOTE"][0]


@pytest.mark.parametrize(("vague", "flagged"), [("France", []), ("Nowhere", [0])])
def test_a_locality_that_only_repeats_the_country_names_no_place(vague, flagged, tmp_path):
    xy, names = towns(FRANCE, 200)
    in_lyon = [row for row, name in enumerate(names) if name == "Lyon"]
    xy[0] = xy[list(names).index("Lille")] + 0.001
    names = [vague if row in (0, *in_lyon[-8:]) else name for row, name in enumerate(names)]
    run = Run("misplaced", table(tmp_path / "in.csv", xy, country=["FR"] * len(xy), locality=names))
    assert [row for row, is_outlier in enumerate(run["OUTLIER"]) if is_outlier] == flagged


def test_the_code_of_a_language_is_not_that_of_a_country(tmp_path):
    places = {"fr": CAPITALS["France"], "es": CAPITALS["Spain"], "de": CAPITALS["Germany"], "it": (12.5, 41.9)}
    xy, languages = towns(places, 200)
    languages[0] = "it"
    assert Run("misplaced", table(tmp_path / "in.csv", xy, language=languages))["OUTLIER_COUNT"] == 0


def test_records_that_are_misplaced_themselves_do_not_tell_where_another_lies():
    xy, countries = towns(CAPITALS, 120, 0.3)
    in_texas = town(21, (-95.55, 33.66))
    run = Run("misplaced", layer([*in_texas, *xy], WGS84, country=["Japan", *["Kenya"] * 20, *countries]))
    assert run["OUT_NOTE"][0].startswith("Its country is Japan, but on the map it lies")
    assert "Kenya" not in run["OUT_NOTE"][0]


def test_the_log_names_no_limit_that_is_longer_than_any_distance_on_the_globe():
    assert "km from the rest." in Run("misplaced", layer(town(100, width=2), WGS84)).log
    assert "The records span the globe" in Run("misplaced", layer(list(CAPITALS.values()), WGS84)).log


def test_the_world_map_spares_territories_and_islands_that_it_lacks():
    xy, countries = towns(CAPITALS, 120, 0.3)
    remote = [
        ("France", 55.501, -21.1),
        ("United States", 144.8, 13.5),
        ("Spain", -15.5, 28),
        ("Portugal", -15.87, 30.14),
    ]
    names, *coordinates = zip(*remote)
    source = layer([*np.transpose(coordinates), *xy], WGS84, country=[*names, *countries])
    assert Run("misplaced", source)["OUTLIER_COUNT"] == 0


def test_a_remote_town_vouches_for_itself_on_land_but_not_at_sea():
    xy, names = towns(FRANCE, 200, 3)
    for centre, outliers in (((31.2, 30), 0), ((-40, 30), 8)):
        source = layer([*town(8, centre), *xy], WGS84, town=["Remote"] * 8 + list(names))
        assert Run("misplaced", source)["OUTLIER_COUNT"] == outliers


def test_a_fix_must_fit_the_map():
    xy = np.array(list(CAPITALS.values()))
    xy[4, 0] *= -1
    run = Run("misplaced", layer(xy, WGS84, country=list(CAPITALS)))
    assert causes(run) == {4: "sign"}
    assert_allclose(fixes(run)[4], CAPITALS["Peru"])


def test_the_country_does_not_vouch_in_a_table_of_one_city():
    xy = [(-96.8, 32.8), *town(100, (-95.4, 29.8), 0.3)]
    assert causes(Run("misplaced", layer(xy, WGS84, state=["Texas"] * 101, country=["US"] * 101))) == {0: "far"}


@pytest.mark.parametrize("places", [FRANCE, PORTUGAL])
@pytest.mark.parametrize(("count", "swapped"), [(200, 150), (40, 24), (200, 50), (3000, 2600)])
def test_of_two_parts_that_are_each_other_swapped_the_one_at_sea_is_wrong(places, count, swapped):
    true, names = towns(places, count)
    run = Run("misplaced", layer(np.vstack([true[:swapped, ::-1], true[swapped:]]), WGS84, town=list(names)))
    assert causes(run) == dict.fromkeys(range(swapped), "swapped")
    assert_allclose(fixes(run)[:swapped], true[:swapped])


def test_no_fix_takes_the_few_records_on_land_out_to_sea():
    true, _ = towns({"Paris": FRANCE["Paris"]}, 200)
    assert np.isnan(fixes(Run("misplaced", layer(np.vstack([true[:195, ::-1], true[195:]]), WGS84)))).all()


def test_a_survey_at_sea_is_not_turned_to_the_land():
    true = town(100, (-68, 38), 2)
    run = Run("misplaced", layer([true[0] * [-1, 1], *true[1:]], WGS84))
    assert causes(run) == {0: "sign"}
    assert_allclose(fixes(run)[0], true[0])


@pytest.mark.parametrize(("cause", "slip"), [("swapped", np.fliplr), ("sign", np.abs)])
def test_its_country_shows_a_slip_in_every_row(cause, slip):
    true, _ = towns(PORTUGAL, 60)
    run = Run("misplaced", layer(slip(true), WGS84, country=["Portugal"] * 60))
    assert run["OUT_CAUSE"] == [cause] * 60
    assert_allclose(fixes(run), true)


def in_thousands(value):
    return f"{round(value * 1e6):,}".replace(",", ".")


@pytest.mark.parametrize("written", [in_thousands, lambda value: str(value).replace(".", "")])
def test_lost_points_in_some_rows_or_in_all(written, tmp_path):
    true, _ = towns(PORTUGAL, 60)
    lost = np.array([[written(value) for value in pair] for pair in true.tolist()])
    run = Run("misplaced", table(tmp_path / "some.csv", [*lost[:9], *true[9:].astype(str)]))
    assert causes(run) == dict.fromkeys(range(9), "decimal")
    assert_allclose(fixes(run)[:9], true[:9])
    assert_allclose(fixes(Run("misplaced", table(tmp_path / "all.csv", lost, country=["PT"] * 60))), true)
    with pytest.raises(QgsProcessingException, match="lost their decimal point"):
        Run("misplaced", table(tmp_path / "bare.csv", lost))


def districts(crs):
    corners = np.array([(0, 0), (2, 0), (2, 2), (0, 2), (0, 0)])
    rings = [transformed(corners + np.array([20 + 2 * (n % 3), 40 + 2 * (n // 3)]), WGS84, crs) for n in range(9)]
    shapes = ["POLYGON(({}))".format(", ".join(f"{x} {y}" for x, y in ring)) for ring in rings]
    return layer([*shapes, None], crs, "Polygon", "districts", code=range(10), title=[f"ś{n}" for n in range(10)])


@pytest.mark.parametrize("crs", [WGS84, "EPSG:3857"])
def test_the_users_polygons_show_a_record_just_across_a_border(crs):
    xy, columns = shops()
    xy[1] = (22.2, 41.0123)
    source = layer(xy, WGS84, state=["S0", "S0", *columns["state"][2:]])
    assert causes(Run("misplaced", source)) == {0: "elsewhere"}
    assert causes(Run("misplaced", source, PLACES=districts(crs))) == {0: "elsewhere", 1: "elsewhere"}
    with pytest.raises(QgsProcessingException, match="No field of the records holds the names"):
        Run("misplaced", source, PLACES=districts(crs), PLACES_FIELD="code")


def test_the_users_towns_may_be_a_table(tmp_path):
    centres = town(80, width=6, seed=3)
    names = [f"Town {number}" for number in range(80)]
    xy = town(80, centres, 0.05)
    xy[0] = xy[1] + 0.01
    places = table(tmp_path / "towns.csv", centres, name=names)
    assert causes(Run("misplaced", layer(xy, WGS84, city=names), PLACES=places)) == {0: "elsewhere"}


def shuffling(source, fields, folder):
    """A database query that gives the features in another order, and under other ids, at every reading."""
    save(source, folder / "stored.gpkg")
    query = f"SELECT geom, {fields} FROM stored ORDER BY random()"
    return QgsVectorLayer(f"{folder / 'stored.gpkg'}|subset={query}", "view")


def test_each_record_keeps_its_own_words_in_a_view_that_changes_its_order(tmp_path):
    xy, columns = shops()
    source = layer(xy, WGS84, state=columns["state"], truth=["wrong"] + ["right"] * 399)
    run = Run("misplaced", shuffling(source, "state, truth", tmp_path))
    assert [run["truth"][row] for row in causes(run)] == ["wrong"]


def test_each_of_the_users_places_keeps_its_name_in_such_a_view(tmp_path):
    centres = town(80, width=6, seed=3)
    names = [f"Town {number}" for number in range(80)]
    xy = town(80, centres, 0.05)
    xy[0] = xy[1] + 0.01
    places = shuffling(layer(centres, WGS84, town=names), "town", tmp_path)
    assert causes(Run("misplaced", layer(xy, WGS84, city=names), PLACES=places)) == {0: "elsewhere"}


def test_a_country_does_not_confirm_a_record_that_lies_in_the_wrong_one_of_its_states():
    world = world_layer("states_provinces")
    states = list(world.getFeatures("iso_a2 IN ('US', 'BR') AND name != 'Ohio'"))
    xy = [(-100.31, 31.52), *(tuple(state.geometry().pointOnSurface().asPoint()) for state in states)]
    names = ["Ohio", *(state["name"] for state in states)]
    countries = ["US", *(state["iso_a2"] for state in states)]
    run = Run("misplaced", layer(np.array(xy), WGS84, division=names, country=countries))
    assert causes(run) == {0: "elsewhere"}


US_CITIES = {
    "Portland,OR": (-122.68, 45.52),
    "Columbus,OH": (-83.0, 39.96),
    "Denver,CO": (-104.98, 39.74),
    "Austin,TX": (-97.74, 30.27),
    "Boston,MA": (-71.06, 42.36),
    "Atlanta,GA": (-84.39, 33.75),
    "Chicago,IL": (-87.65, 41.85),
    "Seattle,WA": (-122.33, 47.61),
}


@pytest.mark.parametrize("crs", [WGS84, "EPSG:3857", "EPSG:4807"])
def test_a_state_code_shows_that_a_geocoder_chose_a_namesake(crs):
    xy = np.array([(-70.26, 43.66), *list(US_CITIES.values())[1:]])
    cities, states = map(list, zip(*(name.split(",") for name in US_CITIES)))
    source = layer(transformed(xy, WGS84, crs), crs, city=cities, state=states)
    run = Run("misplaced", source)
    assert causes(run) == {0: "elsewhere"}
    assert run["OUT_NOTE"][0] == "Its city is Portland, OR, but it lies in Portland, Maine."
    assert run["OUT_RANK"][0] == 1
    assert Run("misplaced", source, USE_PLACES=False)["OUTLIER_COUNT"] == 0


def test_a_school_in_the_sea_is_found_but_not_a_ship_or_a_wind_farm():
    schools = town(120, (-50, -27.3), 2).round(5)
    at_sea = (-47.7012, -27.4123)
    assert causes(Run("misplaced", layer([at_sea, *schools], WGS84))) == {0: "at_sea"}
    assert causes(Run("misplaced", layer([*town(12, at_sea, 0.1), *schools], WGS84))) == {}
    assert causes(Run("misplaced", layer(town(120, (-48, -27.3), 3), WGS84))) == {}


def test_a_column_that_begins_with_other_things_than_words_is_judged_by_all_its_rows(tmp_path):
    xy, numbers = squares(3000)
    xy[-1] = (25.0123, 45.0123)
    numbers[-1] = 0
    states = ["1.5"] * 400 + [f"S{number}" for number in numbers[400:]]
    assert causes(Run("misplaced", table(tmp_path / "shops.csv", xy, state=states)))[2999] == "elsewhere"
