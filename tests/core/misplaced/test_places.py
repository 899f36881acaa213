"""The places that a table's own columns name: they accuse records, and vouch for them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from shapely import Point, Polygon
from support.misplaced import DEGREES, LIMA, OSLO, causes, find, first, square_of, squares, text_column, town, towns

from spatial_outliers.core.errors import InvalidArgumentError
from spatial_outliers.core.misplaced.maps import Gazetteer
from spatial_outliers.core.space.wkb import read_wkb

CENTRES = [(23, 43), (-60, -12), (178.5, -30)]
STREETS = [f"{name} {kind}" for name in ("Elm", "Ash", "Dock", "Hill", "Mill", "Forge") for kind in ("Rd", "Ave")]


def region(count=600, centre=CENTRES[0], wrong=6):
    """Nine states. The first records belong in the south-west one, but lie in the north-east one."""
    xy, numbers = squares(count, centre)
    xy[:wrong] = town(wrong, np.add(centre, 2), 1.5, seed=1).round(6)
    numbers[:wrong] = 0
    return xy, np.array([f"State {letter}" for letter in "ABCDEFGHI"], object)[numbers]


def used(found):
    return [column.name for column in found.used_columns]


@pytest.mark.parametrize("heading", ["state", "Provincia", "f7"])
@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("count", [250, 3000, 40_000])
def test_a_record_in_the_wrong_state_among_other_records(count, centre, heading):
    xy, states = region(count, centre)
    noise = {"id": np.arange(count), "sector": np.random.default_rng(0).choice(["retail", "food", "tools"], count)}
    found = find(xy, columns={heading: states, **noise})
    assert causes(found) == first(6, "elsewhere")
    assert used(found) == [heading]
    assert np.isnan(found.fixes).all()


def test_the_note_gives_the_evidence_in_the_words_of_the_table():
    xy, states = region(wrong=1)
    found = find(xy, columns={"state": states})
    fellows = np.count_nonzero(states == "State A") - 1
    assert found.notes()[0] == (
        f"Its state is State A, but it lies {found.scores[0] / 1000:.0f} km from the {fellows} other records there, "
        "among those of State I."
    )
    assert square_of(found.homes[:1]) == [0]
    assert 350_000 < found.scores[0] < 600_000
    assert causes(find(xy, columns={"state": states}, min_distance=600_000)) == {}


def test_case_accents_and_blanks_do_not_matter():
    xy, states = region()
    states[:3] = " STÁTE-a"
    states[20:60] = ["", "unknown", "N/A", "NULL"] * 10
    assert causes(find(xy, columns={"state": states})) == first(6, "elsewhere")


@pytest.mark.parametrize("further", ["copy", "random", "constant", "derived", "sparse town", "groups", "two groups"])
def test_a_further_column_or_a_group_hides_nothing(further):
    xy, states = region()
    kinds = np.random.default_rng(0).integers(40, size=len(xy))
    others = {"copy": states + "!x", "random": kinds, "constant": ["Here"] * len(xy), "derived": xy[:, 0] > 23.5}
    groups = {"groups": kinds.tolist(), "two groups": list(zip(states, kinds.tolist()))}
    columns = {"state": states, "zone": others.get(further, kinds)}
    if further == "sparse town":  # which has no say on the wrong records, beside a heading that means nothing
        columns = {"f7": states, "town": [""] * 6 + square_of(xy[6:], across=6).tolist()}
    found = find(xy, groups.get(further), columns=columns)
    assert found.is_outlier[:6].all()


@pytest.mark.parametrize("centre", CENTRES)
def test_a_wrong_label_is_told_from_a_wrong_place(centre):
    xy, states = region(3000, centre)
    districts = square_of(xy, centre, across=9)
    districts[:3] = 0  # these three are in the wrong place; the other three only name the wrong state
    found = find(xy, columns={"state": states, "district": [f"D{number}" for number in districts]})
    assert causes(found) == first(6, "label") | first(3, "elsewhere")
    assert found.counts.outliers == 3
    assert found.notes()[3].endswith("Its district confirms where it lies, so its state is probably wrong.")


def test_the_start_of_a_postcode_names_a_place():
    xy, numbers = squares(2000)
    numbers[:4] = 8 - square_of(np.full((4, 2), (21, 41)))
    xy[:4] = town(4, (21, 41), 1)
    ends = np.random.default_rng(0).integers(1000, size=len(xy))
    found = find(xy, columns={"postcode": [f"{number + 11}{end:03}" for number, end in zip(numbers, ends)]})
    assert causes(found) == first(4, "elsewhere")
    assert found.notes()[0].startswith("Its postcode is 19…")


def test_counties_that_share_a_name_are_told_apart_by_their_state():
    xy, numbers = squares(4000)
    counties = square_of(xy, across=9)
    names = [f"County {(cell % 9 % 3 + cell // 9 % 3 * 3) + 9 * (state % 7)}" for cell, state in zip(counties, numbers)]
    kept = ~np.isin(numbers, (7, 8)) | (np.arange(len(xy)) % 15 == 0)  # the namesakes are small
    columns = {"state": numbers[kept] + 1, "county": np.array(names)[kept]}
    assert find(xy[kept], columns=columns).counts.outliers == 0


@pytest.mark.parametrize("count", [100, 5000])
@pytest.mark.parametrize("heading", ["town", "f7"])
def test_a_few_real_towns_are_left_alone_but_not_a_stray(count, heading):
    xy, names = towns({"B": (-72.5, 7.9), "C": (-75.6, 6.2), "D": (-75.2, 4.4)}, count // 5)
    xy = np.vstack([(-60, 1), town(count, (-74.1, 4.6)), xy])
    assert len(causes(find(xy))) > 1 or count > 100
    assert list(causes(find(xy, columns={heading: ["A"] * (count + 1) + list(names)}))) == [0]


def test_an_island_state_is_left_alone():
    xy, states = region(wrong=0)
    xy = np.vstack([town(12, (-20, 25), 1), xy])
    assert causes(find(xy)) == first(12, "far")
    found = find(xy, columns={"state": ["Isles"] * 12 + list(states), "country": ["One"] * len(xy)})
    assert causes(found) == {}
    assert found.vouched == 12


def test_an_exclave_and_a_second_city_are_parts_of_their_state():
    xy, states = region(3000, wrong=0)
    states[np.abs(xy - (24.5, 44.5)).max(axis=1) < 0.3] = "State A"
    assert causes(find(xy, columns={"state": states})) == {}


@pytest.mark.parametrize(("count", "smaller"), [(120, 40), (30, 8), (3000, 1200)])
@pytest.mark.parametrize("centre", [OSLO, LIMA])
def test_one_town_in_two_places(count, smaller, centre):
    xy = np.vstack([town(smaller, np.add(centre, (1.7, -0.9))), town(count - smaller, centre)])
    assert causes(find(xy, columns={"town": ["Newport"] * count})) == first(smaller, "elsewhere")
    for columns in (None, {"country": ["Ruritania"] * count, "use": ["shop"] * count}):
        found = find(xy, columns=columns)
        assert causes(found) == {}
        assert found.parts.smaller_share == pytest.approx(smaller / count, abs=0.02)


def test_one_typing_error_among_repeated_visits_to_sites():
    sites = town(40, width=3, seed=2).round(5)
    xy = sites.repeat(8, axis=0)
    xy[0] += (0, -4)
    assert causes(find(xy, columns={"site": np.arange(40).repeat(8) + 1})) == {0: "elsewhere"}


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_only_cluster_accuse_nobody(seed):
    rng = np.random.default_rng(seed)
    xy, numbers = squares(2000)
    operators = np.where(rng.random(2000) < 0.9, numbers, rng.integers(9, size=2000)) + 1
    order = numbers.argsort(kind="stable")
    assert causes(find(xy[order], columns={"operator": operators[order], "id": np.arange(1000, 3000)})) == {}


def test_the_order_of_the_rows_changes_nothing():
    xy, states = region(1500)
    xy = xy.round(1)
    order = np.random.default_rng(0).permutation(len(xy))
    found = find(xy, columns={"state": states})
    shuffled = find(xy[order], columns={"state": states[order]})
    assert found.is_outlier[:6].all()
    for name in ("scores", "causes", "finding_ids"):
        assert_array_equal(getattr(found, name)[order], getattr(shuffled, name))


def addresses(count):
    rng = np.random.default_rng(0)
    return [f"{rng.integers(1, 4000)} {rng.choice(STREETS)}" for _ in range(count)]


@pytest.mark.parametrize(("count", "wrong"), [(60, 9), (250, 30), (9000, 2000)])
@pytest.mark.parametrize(("heading", "centre"), [("address", OSLO), ("f7", LIMA)])
def test_many_addresses_on_one_spot_are_a_fallback(count, wrong, heading, centre):
    xy = town(count, centre).round(6)
    xy[:wrong] = np.add(centre, 0.001234)
    found = find(xy, columns={heading: addresses(count)})
    assert causes(found) == first(wrong, "shared_spot")
    assert found.finding_sizes[0] == wrong


@pytest.mark.parametrize(
    "pattern", ["12 High St", "Flat {number}, 12 High St", "2395 Birch Ave Apt {number}B", "Lindenweg 5, {floor}"]
)
def test_flats_and_repeated_visits_are_no_fallback(pattern):
    xy = town(200).round(6)
    xy[:12] = xy[0]
    floors = ["Keller", "Erdgeschoss", "links", "rechts", "Mitte", "Dach"] * 2
    flats = [pattern.format(number=number, floor=floor) for number, floor in enumerate(floors)]
    assert causes(find(xy, columns={"address": flats + addresses(188)})) == {}


def test_addresses_that_are_all_snapped_to_a_grid_are_no_fallback():
    assert causes(find(town(3000, width=0.02).round(3), columns={"address": addresses(3000)})) == {}


def test_several_places_on_one_spot_are_a_fallback_but_for_its_own():
    xy, states = region(wrong=0)
    xy[:4] = (23.01234, 43.01234)
    states[:4] = ["State A", "State C", "State I", "State E"]
    assert causes(find(xy, columns={"state": states})) == first(3, "shared_spot")


def test_a_record_in_the_wrong_state_says_so_before_it_speaks_of_its_spot():
    xy, states = region(wrong=0)
    xy[:4] = (25.01234, 45.01234)
    states[:4] = ["State A", "State B", "State D", "State I"]
    found = find(xy, columns={"state": states})
    assert causes(found)[0] == "shared_spot"
    assert found.notes()[0].startswith("Its state is State A, but")
    assert "fallback" in found.notes()[0]


def test_a_next_suspect_on_a_shared_spot_keeps_its_distance():
    xy = town(200).round(6)
    xy[:3] = xy[0]
    found = find(xy, columns={"address": ["1 Elm Rd", "2 Ash Ave", "3 Dock Rd", *addresses(197)]})
    assert causes(found) == {}
    assert "fallback" in found.notes()[0]
    assert found.scores[:3].tolist() == [0, 0, 0]


def test_a_town_that_lies_on_one_spot_keeps_it():
    xy, states = region(wrong=0)
    xy[:9] = (23.01234, 43.01234)
    states[:9] = ["State A", "State C"] + ["Centre"] * 7
    assert causes(find(xy, columns={"state": states})) == first(2, "shared_spot")


def gazetteer(names, geometries):
    unnamed = Gazetteer("places", (), lambda place: read_wkb([geometries[place].wkb]), DEGREES)
    return unnamed.named_by([text_column("name", names)])


def test_named_polygons_judge_even_a_single_record_and_the_nearest_namesake_counts():
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) / 10
    boxes = [Polygon(corners + np.array([10 + number / 10, 50])) for number in range(12)]
    names = [f"Área {letter}" for letter in "ABCDEFGHIJKA"]
    xy = [(10.05 + number / 10, 50.05) for number in range(12)]
    columns = {"where": [name.upper().replace("Á", "A") for name in names]}
    assert causes(find(xy, columns=columns, gazetteers=gazetteer(names, boxes))) == {}
    xy[3] = (10.45, 50.03)
    found = find(xy, columns=columns, gazetteers=gazetteer(names, boxes))
    assert causes(found) == {3: "elsewhere"}
    assert 10.3 < found.homes[3, 0] < 10.4
    assert found.scores[3] == pytest.approx(3580, rel=0.01)


def test_named_points_allow_for_the_size_of_a_town():
    centres = town(200, width=8, seed=3)
    names = [f"Town {number}" for number in range(200)]
    xy = town(200, centres, 0.05)
    xy[:3] = xy[3:6] + 0.01
    places = gazetteer(names, list(map(Point, centres)))
    assert causes(find(xy, columns={"city": names}, gazetteers=places)) == first(3, "elsewhere")
    some = gazetteer(names[:60], list(map(Point, centres[:60])))
    assert causes(find(xy, columns={"city": names}, gazetteers=some)) == first(3, "elsewhere")
    with pytest.raises(InvalidArgumentError, match="No field of the records holds"):
        find(xy, columns={"city": ["Other"] * 200}, gazetteers=places)
    with pytest.raises(InvalidArgumentError, match="Check the CRS"):
        find(xy + 30 * np.array([1, 0]), columns={"city": names}, gazetteers=places)
