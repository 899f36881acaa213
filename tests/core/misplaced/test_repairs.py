"""Slips, and their fixes: a fix is right or absent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.misplaced import DEGREES, LIMA, MILDURA, OSLO, ZONE, causes, find, first, town, towns, transform

SLIPS = {
    "longitude": ("sign", lambda xy: xy * [-1, 1]),
    "latitude": ("sign", lambda xy: xy * [1, -1]),
    "both signs": ("sign", lambda xy: -xy),
    "swapped": ("swapped", lambda xy: xy[:, ::-1]),
    "swapped and unsigned": ("swapped", lambda xy: np.abs(xy[:, ::-1])),
    "a tenth": ("decimal", lambda xy: xy / [10, 1]),
    "tenfold": ("decimal", lambda xy: xy * [1, 10]),
    "millionths": ("decimal", lambda xy: xy * 1e6),
    "no points": ("decimal", lambda xy: xy * [1e4, 1e5]),
}
LONDON = {
    "Ealing": (-0.3, 51.52),
    "Camden": (-0.16, 51.55),
    "Croydon": (-0.09, 51.36),
    "Bexley": (0.15, 51.46),
    "Havering": (0.25, 51.56),
}
QUITO = {"Norte": (-78.48, 0.21), "Centro": (-78.5, -0.08), "Sur": (-78.54, -0.3), "Valle": (-78.4, -0.2)}
BELGIUM = {"Gent": (3.72, 51.05), "Namur": (4.87, 50.47), "Hasselt": (5.34, 50.93)}


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize(("count", "wrong"), [(5, 1), (20, 2), (20, 4), (2000, 1), (2000, 400)])
@pytest.mark.parametrize("centre", [LIMA, MILDURA])
def test_a_slip_is_undone(slip, count, wrong, centre):
    true = town(count, centre)
    cause, spoil = SLIPS[slip]
    found = find(np.vstack([spoil(true[:wrong]), true[wrong:]]))
    assert causes(found) == first(wrong, cause)
    assert_allclose(found.fixes[:wrong], true[:wrong], rtol=1e-12)
    assert np.isnan(found.fixes[wrong:]).all()


@pytest.mark.parametrize("slip", ["longitude", "swapped"])
@pytest.mark.parametrize(("count", "smaller"), [(21, 10), (200, 50), (2000, 950)])
def test_where_nothing_tells_which_large_part_is_right_there_is_no_fix(slip, count, smaller):
    xy = town(count, LIMA)
    cause, spoil = SLIPS[slip]
    found = find(np.vstack([xy[:smaller], spoil(xy[smaller:])]))
    assert causes(found) == first(smaller, cause)
    assert np.isnan(found.fixes).all()
    assert "Nothing tells which" in found.notes()[0]


@pytest.mark.parametrize("slip", ["swapped", "no points"])
def test_what_is_off_the_globe_is_wrong_even_if_it_is_most_of_the_table(slip):
    true = town(200, MILDURA)
    cause, spoil = SLIPS[slip]
    found = find(np.vstack([spoil(true[:150]), true[150:]]))
    assert causes(found) == first(150, cause)
    assert_allclose(found.fixes[:150], true[:150])


@pytest.mark.parametrize("with_towns", [True, False])
def test_lost_points_with_any_number_of_digits(with_towns):
    true, names = towns(BELGIUM, 120)
    true[:30] = [[round(value, 3 + row % 4) for value in pair] for row, pair in enumerate(true[:30])]
    digits = [[float(str(value).replace(".", "")) for value in pair] for pair in true[:30].tolist()]
    found = find([*digits, *true[30:]], columns={"town": names} if with_towns else None)
    assert causes(found) == first(30, "decimal")
    assert_allclose(found.fixes[:30], true[:30])


@pytest.mark.parametrize(("places", "axis"), [(LONDON, 0), (QUITO, 1)])
@pytest.mark.parametrize("count", [150, 3000])
def test_a_lost_minus_near_zero_shows_by_the_place_it_names(places, axis, count):
    true, names = towns(places, count, 0.07)
    wrong = np.flatnonzero(true[:, axis] < 0)[:8]
    xy = true.copy()
    xy[wrong, axis] *= -1
    found = find(xy, columns={"borough": names})
    assert causes(found) == dict.fromkeys(wrong.tolist(), "sign")
    assert_allclose(found.fixes[wrong], true[wrong])


@pytest.mark.parametrize("seed", range(3))
def test_right_records_beside_greenwich_get_no_fix_from_a_ragged_district(seed):
    """Each district lies east of it, but for one record."""
    rng = np.random.default_rng(seed)
    districts = np.arange(1200) // 40
    xy = np.column_stack([rng.uniform(0.02, 0.12, 1200), 51 + (districts + rng.random(1200)) / 15])
    xy[::40, 0] = -0.06
    found = find(xy.round(6), columns={"district": [f"D{number}" for number in districts]})
    assert np.isnan(found.fixes).all()


def as_minutes(xy, with_seconds):
    degrees, minutes = np.divmod(np.abs(xy) * 60, 60)
    if with_seconds:
        minutes = minutes // 1 + np.floor(minutes % 1 * 60) / 100
    return (np.sign(xy) * (degrees + minutes / 100)).round(4 if with_seconds else 6)


@pytest.mark.parametrize("with_seconds", [True, False])
@pytest.mark.parametrize("centre", [(146.83, -41.8), (-70.62, -33.45), (10.7, 59.9)])
@pytest.mark.parametrize(("count", "wrong"), [(30, 5), (90, 12), (3000, 700)])
def test_degrees_and_minutes_written_as_a_decimal(centre, count, wrong, with_seconds):
    true = town(count, centre, 0.04).round(6)
    found = find([*as_minutes(true[:wrong], with_seconds), *true[wrong:]])
    assert causes(found) == first(wrong, "minutes")
    assert_allclose(found.fixes[:wrong], true[:wrong], atol=1.1 / 3600, rtol=0)


def test_two_repairs_that_fit_give_no_fix_but_are_named():
    found = find([(-30.2, 30.1), *town(500, (30, 30), 2)])
    assert causes(found)[0] in ("sign", "swapped")
    assert np.isnan(found.fixes).all()
    assert all(pair in found.notes()[0] for pair in ("30.1 N, 30.2 E", "30.2 N, 30.1 E"))


def test_a_fix_must_fit_the_place_that_the_record_names():
    xy, names = towns(BELGIUM, 90)
    xy[:2] = xy[0, ::-1] + [[0, 0], [0.001, 0.002]]  # both would land in Gent, but the second is of Namur
    found = find(xy, columns={"town": names})
    assert causes(found) == {0: "swapped", 1: "elsewhere"}
    assert np.isnan(found.fixes[1]).all()


def test_real_records_abroad_are_not_mirrored_into_their_group():
    """One type of plant stands mostly in Europe; the swap of its three in Arabia would land among them."""
    centres = {"France": (3, 46), "Germany": (10, 50), "Poland": (20, 52), "Arabia": (50, 10)}
    xy, countries = towns(centres, 120, 3)
    kinds = np.where(countries == "Arabia", "B", "A")
    kinds[[3, 7, 11]] = "A"
    assert np.isnan(find(xy, kinds.tolist(), columns={"country": countries}).fixes).all()


def test_a_whole_town_that_is_swapped_does_not_vouch_for_itself():
    true, names = towns({"A": OSLO, "B": (10.6, 59.95)}, 200, 0.2)
    names[:12] = "C"
    found = find(np.vstack([true[:12, ::-1], true[12:]]), columns={"town": names})
    assert causes(found) == first(12, "swapped")
    assert_allclose(found.fixes[:12], true[:12])


def test_a_huddle_is_fixed_only_where_the_repair_fits():
    found = find([*town(4, (69, 12.2)), *town(40, (-73.5, 22), (17, 25))])
    assert causes(found) == first(4, "sign")
    assert_allclose(found.fixes[:4], town(4, (69, 12.2)) * [-1, 1])
    found = find([*town(9, (147.55, 43.05)), *town(40, (145.4, -41.75), (0.8, 1.5))])
    assert causes(found) == first(9, "far")
    assert np.isnan(found.fixes).all()
    assert found.finding_sizes[:9].tolist() == [9] * 9


def test_a_real_town_keeps_the_few_records_whose_mirror_image_fits():
    assert causes(find([*town(400, (-10.9, 59.9), 1), *town(600, (10.5, 59.9), 0.05)])) == {}


@pytest.mark.parametrize("distances", ["automatic", "planar"])
def test_degrees_in_a_projected_layer(distances):
    degrees = town(600, (90.6, 23.8))
    true = transform(degrees, DEGREES, ZONE)
    found = find([*degrees[:50], degrees[50, ::-1], *true[51:]], crs=ZONE, distances=distances)
    assert causes(found) == first(51, "degrees")
    assert_allclose(found.fixes[:51], true[:51])


def test_near_greenwich_no_fix_shifts_a_longitude_towards_zero():
    xy, names = towns({"A": (0.017, 8.07), "B": (-0.5, 7.5), "C": (-1, 8.5)}, 90, 0.008)
    xy[0, 0] = 0.169541
    found = find(xy, columns={"town": names})
    assert causes(found) == {0: "elsewhere"}
    assert np.isnan(found.fixes).all()
