"""One score for every record, and the built-in towns."""

import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import rankdata
from support.misplaced import DEGREES, causes, find, first, square_of, squares, town, transform

from spatial_outliers.core import WGS84, suggest_sites
from spatial_outliers.core.misplaced import Towns, settings
from spatial_outliers.core.misplaced.text import with_finest_region
from spatial_outliers.core.town_list import PATH, nearest_towns, town_list

CITIES = {
    "Lyon": (4.84, 45.76),
    "Nantes": (-1.55, 47.22),
    "Lille": (3.06, 50.63),
    "Bordeaux": (-0.58, 44.84),
    "Toulouse": (1.44, 43.6),
    "Strasbourg": (7.75, 48.58),
    "Rennes": (-1.68, 48.11),
    "Dijon": (5.04, 47.32),
    "Limoges": (1.26, 45.83),
    "Reims": (4.03, 49.26),
    "Orléans": (1.9, 47.9),
    "Nîmes": (4.36, 43.84),
}
BOURGES = (2.3981, 47.0812)


def cities():
    return np.array(list(CITIES.values())) + 0.00123, list(CITIES)


def states_with_strays():
    """The first six are of state 0, and lie ever farther beyond its border."""
    xy, numbers = squares(3000)
    xy[:6] = np.column_stack([22 + np.array([0.15, 0.3, 0.6, 1.2, 2.4, 3.8]), np.linspace(40.2, 41.8, 6)]) + 0.000123
    numbers[:6] = 0
    return xy, {"state": [f"S{number}" for number in numbers]}


def test_the_sensitivity_moves_only_the_threshold_and_the_rank_follows_the_score():
    xy, columns = states_with_strays()
    runs = {level: find(xy, columns=columns, sensitivity=level) for level in settings.THRESHOLDS}
    for level, found in runs.items():
        assert_array_equal(found.suspicions, runs["medium"].suspicions)
        assert_array_equal(found.is_outlier, found.suspicions > settings.THRESHOLDS[level])
        assert_array_equal(found.ranks, rankdata(-found.suspicions, "min"))
    assert runs["low"].counts.outliers < runs["high"].counts.outliers


def test_the_next_suspects_have_a_note_but_no_cause():
    xy, columns = states_with_strays()
    flagged = find(xy, columns=columns, sensitivity="high")
    found = find(xy, columns=columns, sensitivity="low")
    rows = np.flatnonzero(flagged.is_outlier & ~found.is_outlier)
    assert len(rows)
    assert all(note.startswith("Its state is S0, but it lies") for note in found.notes()[rows])
    assert not found.causes[rows].any()
    assert (found.finding_ids[rows] == -1).all()
    assert not found.notes()[found.suspicions <= settings.NEAR].any()


def test_two_neighbours_on_one_spot_pass_however_many_of_their_columns_differ():
    rng = np.random.default_rng(0)
    xy = (20, 40) + rng.random((200, 2))
    xy[1] = xy[0]
    columns = {heading: [f"{heading} {row}x" for row in range(len(xy))] for heading in ("village", "parish", "ward")}
    assert not find(xy, columns=columns).is_outlier.any()


def test_the_records_below_the_threshold_are_ranked_too():
    xy, columns = states_with_strays()
    found = find(xy, columns=columns)
    assert not found.is_outlier[1]
    assert found.ranks[2:6].tolist() == [4, 3, 2, 1]
    assert found.ranks[1] < len(xy) / 4
    assert len(np.unique(found.ranks)) > 100


def test_correcting_one_record_hides_no_other():
    xy, columns = states_with_strays()
    before = find(xy, columns=columns).is_outlier
    xy[5] = (21.0123, 41.0123)
    assert np.flatnonzero(before != find(xy, columns=columns).is_outlier).tolist() == [5]


def test_the_order_of_columns_and_a_column_of_bookkeeping_change_nothing():
    xy, columns = states_with_strays()
    columns["district"] = square_of(xy, across=9) + 1
    kept = {
        "entered": [f"2024-01-{number + 10}" for number in square_of(xy, across=4)],
        "publishingCountry": xy[:, 0] > 23,
    }
    found = find(xy, columns=columns)
    other = find(xy, columns={**kept, **dict(reversed(columns.items()))})
    assert_array_equal(found.suspicions, other.suspicions)
    assert other.used_columns == found.used_columns


def test_a_postcode_from_the_same_wrong_match_does_not_confirm_a_record():
    xy, states = squares(1500)
    postcodes = [f"{state + 11}{row:04}" for row, state in enumerate(states)]
    wrong = np.flatnonzero(states == 8)[:12]
    states[wrong] = 0
    found = find(xy, columns={"province": [f"P{state}" for state in states], "postcode": postcodes})
    assert set(np.flatnonzero(found.ranks <= 12)) == set(wrong)
    assert found.is_outlier[wrong].all()


def test_a_visit_that_lies_away_from_its_station():
    xy = town(25, width=1.5, seed=2).round(4).repeat(8, axis=0)
    xy[0] += (0, 0.2)
    columns = {"site_id": [f"ST{row // 8}" for row in range(200)], "month": [f"M{row % 8}" for row in range(200)]}
    assert causes(find(xy, columns=columns)) == {0: "elsewhere"}


def test_many_places_on_one_round_spot_are_a_fallback():
    xy, _ = squares(900)
    names = [f"Place {number}" for number in square_of(xy, across=9)]
    xy[:15] = (23, 43)
    found = find(xy, columns={"town": names})
    assert [found.cause_codes()[row] for row in range(15) if names[row] != "Place 40"] == ["shared_spot"] * 15


@pytest.mark.parametrize("pattern", ["{name}", "{name} (centre)", "12 rue Haute, {name}", "12 RUE HAUTE {name} FR"])
def test_a_town_judges_a_single_record(pattern):
    xy, names = cities()
    columns = {"address" if "12" in pattern else "f7": [pattern.format(name=name) for name in names]}
    assert causes(find(xy, columns=columns, with_towns=True)) == {}
    xy[0] = BOURGES
    found = find(xy, columns=columns, with_towns=True)
    assert causes(found) == first(1, "elsewhere")
    assert found.notes()[0].endswith("It lies in Bourges, France.")
    assert found.scores[0] == pytest.approx(238_000, rel=0.02)
    assert causes(find(xy, columns=columns)) == {}


def test_a_village_that_the_list_lacks_is_not_its_far_namesake():
    xy, names = cities()
    assert causes(find([BOURGES, *xy], columns={"town": ["Wollongong", *names]}, with_towns=True)) == {}


def test_a_record_in_its_own_town_passes_although_most_towns_are_on_no_list():
    rng = np.random.default_rng(0)
    centres, names = cities()
    centres = np.r_[centres, rng.uniform((0, 44), (6, 49), (60, 2))]
    names += [f"Qx{first}{second}z" for first in "bcdfgh" for second in "jklmnpqrst"]
    xy = centres.repeat(4, axis=0) + rng.normal(0, 0.002, (4 * len(centres), 2))
    xy[[0, -1], 1] += (0.15, 1)
    found = find(xy, columns={"town": np.repeat(names, 4).tolist()}, with_towns=True)
    assert causes(found) == {len(xy) - 1: "elsewhere"}


def test_a_note_names_one_region():
    assert with_finest_region("Casper, United States, Wyoming, 82…") == "Casper, Wyoming"


@pytest.mark.parametrize(("away", "flagged"), [(2, 2), (12, 0)])
def test_two_parts_of_like_size_under_one_name_may_be_namesakes(away, flagged):
    xy, numbers = squares(1600, across=10)
    names = np.array([f"D{number}" for number in numbers], object)
    names[np.flatnonzero(numbers == numbers.max())[:away]] = "D0"
    names[np.flatnonzero(numbers == 0)[16:]] = "D1"
    assert find(xy, columns={"district": names}).counts.outliers == flagged


def test_the_start_of_a_code_counts_for_less_than_a_named_area():
    xy, numbers = squares(3000)
    numbers[0] = (numbers[0] + 4) % 9
    codes = [f"{number + 1}{row * 7919 % 100_000:05}" for row, number in enumerate(numbers)]
    by_code = find(xy, columns={"postcode": codes}).suspicions[0]
    assert 0 < by_code < 0.6 * find(xy, columns={"county": [f"C{number}" for number in numbers]}).suspicions[0]


@pytest.mark.parametrize(("heading", "flagged"), [("village", [0]), ("stop", [])])
def test_a_few_records_of_one_name_accuse_only_under_a_heading_of_places(heading, flagged):
    xy = town(600, town(150, (23, 43), 1).repeat(4, axis=0), 0.001).round(6)
    names = [f"N{row // 4}x" for row in range(len(xy))]
    xy[0] = (23.4321, 43.4321) if xy[0, 0] < 23 else (22.5679, 42.5679)
    assert np.flatnonzero(find(xy, columns={heading: names}).is_outlier).tolist() == flagged


def test_a_town_confirms_the_repair_of_a_sign():
    xy, names = cities()
    xy[0, 0] *= -1
    found = find(xy, columns={"town": names}, with_towns=True)
    assert causes(found) == {0: "sign"}
    assert found.fixes[0].tolist() == [-xy[0, 0], xy[0, 1]]


def test_the_nearest_town_is_named_with_its_state_or_country():
    points = np.array([(-70.26, 43.66), BOURGES, (500, 95)])
    assert nearest_towns(points, DEGREES, transform).tolist() == ["Portland, Maine", "Bourges, France", None]
    assert len(zlib.compress(PATH.read_bytes())) < 6_000_000


def test_new_sites_name_the_nearest_town_only_on_the_earth():
    pytest.importorskip("pandas")
    xy, _ = cities()
    assert suggest_sites(xy, 1, candidates=[BOURGES], ellipsoid=WGS84).to_frame()["NEAR_TOWN"].tolist() == [
        "Bourges, France"
    ]
    assert suggest_sites(xy, 1, candidates=[BOURGES]).to_frame()["NEAR_TOWN"].isna().all()


@pytest.mark.parametrize("pattern", ["{name}, France", "Rue Haute {row} 4{row:04} {name}", "{name} - Gare, Nord, Sud"])
def test_a_part_of_any_text_may_name_a_town(pattern):
    xy, names = cities()
    xy[0] = BOURGES
    texts = [pattern.format(name=name, row=row * 7 % 12) for row, name in enumerate(names)]
    assert causes(find(xy, columns={"f7": texts}, with_towns=True)) == first(1, "elsewhere")


@pytest.mark.parametrize(("written", "listed"), [("ST PERE EN RETZ", "Saint-Père-en-Retz"), ("那須塩原市", "那須塩原")])
def test_a_town_is_found_by_a_short_saint_and_with_a_japanese_ending(written, listed):
    entries, places = Towns(DEGREES).find([written, listed])
    assert set(places[entries == 0]) >= set(places[entries == 1]) != set()


def test_a_town_that_the_address_repeats_counts_once():
    xy, names = cities()
    xy[0] = BOURGES
    alone = find(xy, columns={"town": names}, with_towns=True)
    both = find(xy, columns={"town": names, "address": [f"1 rue Haute, {name}" for name in names]}, with_towns=True)
    assert_array_equal(both.suspicions, alone.suspicions)


def test_towns_accuse_nobody_if_far_more_records_miss_them_than_errors_would():
    listed = town_list()
    chosen = np.flatnonzero((np.abs(listed.lon_lat - BOURGES) < 2).all(axis=1))[::3][:400]
    names = [label.partition(",")[0] for label in listed.labels(chosen)]

    def flagged(hamlets):
        """So many records lie in other places, which have the same names."""
        xy = listed.lon_lat[chosen] + 0.00123
        xy[:hamlets] = xy[-hamlets:] + 0.01
        return find(xy, columns={"town": names}, with_towns=True).counts.outliers

    assert flagged(8) >= 7
    assert flagged(80) == 0


def test_a_single_record_in_its_town_has_a_wrong_postcode_and_not_a_wrong_place():
    centres, names = cities()
    xy = np.vstack([BOURGES, town(120, centres.repeat(10, axis=0), 0.05)])
    postcodes = 10_000 + 1000 * np.r_[0, np.arange(12).repeat(10)]
    columns = {"town": ["Bourges", *np.repeat(names, 10)], "postcode": postcodes}
    assert causes(find(xy, columns=columns, with_towns=True)) == first(1, "label")


def test_postcodes_from_wrong_matches_do_not_split_the_provinces_that_they_contradict():
    xy, zones = squares(1600)
    provinces = zones * 2 + (xy[:, 0] % 2 > 1)
    postcodes = [f"{zone + 11}{row:04}" for row, zone in enumerate(zones)]
    wrong = np.flatnonzero(zones == 8)[:6]
    provinces[wrong] = np.arange(6)
    found = find(xy, columns={"province": [f"P{number}" for number in provinces], "postcode": postcodes})
    assert set(np.flatnonzero(found.ranks <= 6)) == set(wrong)


@pytest.mark.parametrize(("unlisted", "flagged"), [(0, [0]), (0.55, [])])
def test_a_town_accuses_only_if_the_list_has_most_of_the_column(unlisted, flagged):
    lon, lat = town_list().lon_lat.T
    listed = np.flatnonzero((lon > 0) & (lon < 5) & (lat > 45) & (lat < 49))[::15]
    xy = town_list().lon_lat[listed] + 0.00123
    names = [label.partition(",")[0] for label in town_list().labels(listed)]
    names[0] = "Dijon"
    xy[0] = BOURGES
    for row in range(1, int(unlisted * len(names))):
        names[row] = f"Hamlet {row}x"
    found = find(xy, columns={"name": names}, with_towns=True)
    assert np.flatnonzero(found.is_outlier).tolist() == flagged
    assert found.ranks[0] == 1


def test_a_village_with_several_locations_is_an_exclave_and_one_on_a_single_spot_is_misplaced():
    xy, numbers = squares(3000, across=6)
    villages = np.array([f"V{number}" for number in square_of(xy, across=18)], object)
    away = np.flatnonzero(villages == villages[np.argmax(numbers == 2)])[:3]
    villages[away] = "Isle"
    numbers[away] = 0
    columns = {"district": [f"D{number}" for number in numbers], "village": villages}
    assert causes(find(xy, columns=columns)) == dict.fromkeys(away.tolist(), "label")
    xy[away] = xy[away[0]]
    assert find(xy, columns=columns).is_outlier[away].all()


def test_a_column_whose_values_recur_in_every_country_names_no_places():
    xy, numbers = squares(3000, across=12)
    materials = [f"M{number % 11}" for number in numbers]
    found = find(xy, columns={"country": [f"C{number}" for number in square_of(xy)], "material": materials})
    assert [column.name for column in found.used_columns] == ["country"]
