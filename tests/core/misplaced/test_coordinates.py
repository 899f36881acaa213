"""What shows in the coordinates themselves: zeros, placeholders, metres, rounding and series."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.misplaced import LIMA, MILDURA, OSLO, ZONE, causes, find, first, town, towns

from spatial_outliers.core.errors import LostPointsError, NotDegreesError
from spatial_outliers.core.space.metric import Crs

SIZES = [7, 20, 300, 5000]
GERMANY = {
    "Berlin": (13.4, 52.5),
    "Hamburg": (10, 53.6),
    "Köln": (7, 50.9),
    "München": (11.6, 48.1),
    "Emden": (7.2, 53.4),
}
THAILAND = {"Bangkok": (100.5, 13.8), "Tak": (99.1, 16.9), "Surat": (99.3, 9.1)}


@pytest.mark.parametrize("count", SIZES)
def test_a_stack_at_zero_is_one_finding(count):
    wrong = 2 * count // 7
    found = find([(0, 0)] * wrong + town(count - wrong).tolist())
    assert causes(found) == first(wrong, "zero")
    assert found.finding_ids.tolist() == [0] * wrong + [-1] * (count - wrong)
    assert (found.finding_sizes[0], found.stack_sizes[0], found.stack_sizes[-1]) == (wrong, wrong, 1)
    assert np.isnan(found.fixes).all()


def test_zero_is_wrong_even_where_it_outnumbers_a_few_locations():
    assert causes(find([(0, 0)] * 30 + town(3).tolist())) == first(30, "zero")


@pytest.mark.parametrize("count", SIZES)
def test_two_errors_apart_do_not_hide_each_other(count):
    found = find([(0, 0), OSLO[::-1], *town(count - 2, width=0.002)])
    assert causes(found) == {0: "zero", 1: "swapped"}
    assert found.fixes[1].tolist() == list(OSLO)


def test_every_cause_that_has_no_fix():
    wrong = [(0, -32.6), (142.5, 0), (-32.6, -32.6), (142.5, 142.5), (-9999, -9999), (1e38, 5), (100, 20)]
    found = find([*wrong, *town(50, MILDURA)])
    assert list(causes(found).values()) == ["zero", "zero", "equal", "equal", "placeholder", "placeholder", "far"]
    assert np.isnan(found.fixes).all()
    assert np.isnan(found.scores[:7]).tolist() == [False, False, False, True, True, True, False]


def test_a_zero_needs_less_of_a_gap_but_not_none():
    country = town(500, (-50, -9), 12)
    assert causes(find([(-50, 0), (-53, 0.011), *country])) == {0: "zero"}
    assert causes(find([(0, 51.501), *town(500, (0, 51.5))])) == {}


@pytest.mark.parametrize("group_size", [1, 3, 40])
@pytest.mark.parametrize("zeros", [1, 150, 900])
def test_zero_never_passes_whatever_lies_between(zeros, group_size):
    stepping_stones = np.linspace((-45, -15), (-0.2, -0.1), 300)
    xy = [(0, 0)] * zeros + [*stepping_stones, *town(300, (-48, -15), 20)]
    groups = (np.arange(len(xy)) // group_size).tolist()
    for found in (find(xy), find(xy, groups), find(xy, sensitivity="low", min_distance=1e7)):
        assert found.cause_codes()[:zeros].tolist() == ["zero"] * zeros
        assert found.is_outlier[:zeros].all()


def test_zero_is_wrong_in_every_row_and_in_a_projected_layer_but_not_in_a_local_grid():
    assert causes(find([(0, 0)] * 9)) == first(9, "zero")
    assert causes(find([(0, 0), *town(50, (500_000, 2_600_000), 900)], crs=ZONE)) == {0: "zero"}
    assert causes(find(np.indices((5, 5)).reshape(2, -1).T, crs=Crs())) == {}


def test_a_wild_longitude_beside_a_zero_is_named():
    found = find([(-1669, 0), *town(20)])
    assert causes(found) == {0: "impossible"}
    assert found.notes()[0].startswith("The longitude is -1,669")


@pytest.mark.parametrize("value", [999.9, 999.9999, -9999, -999, 9999.99, 1e38, -32768])
@pytest.mark.parametrize("centre", [(99.95, 13.5), (9.99, 53.5), (-99.9, 19.3)])
def test_a_placeholder_gets_no_fix_even_where_one_would_fit(value, centre):
    xy = town(60, centre, 0.5)
    xy[:3, 0] = value
    xy[3] = value
    found = find(xy)
    assert causes(found) == first(4, "placeholder")
    assert np.isnan(found.fixes).all()


def test_nines_that_are_a_real_longitude():
    xy, names = towns(THAILAND, 90, 0.5)
    assert causes(find([(99.9999, 13.8123), *xy], columns={"site": ["Bangkok", *names]})) == {}


@pytest.mark.parametrize("real", [99.9999, 100.0])
def test_a_real_longitude_that_looks_like_a_placeholder_is_no_more_suspect_than_its_neighbours(real):
    country = town(300, (101, 15), 1)
    nines, beside = (find([(longitude, 15.0123), *country]) for longitude in (real, real - 0.0002))
    assert not nines.is_outlier.any()
    assert nines.suspicions[0] == pytest.approx(beside.suspicions[0], rel=0.01)


@pytest.mark.parametrize("with_towns", [True, False])
@pytest.mark.parametrize("decimals", [0, 1])
@pytest.mark.parametrize(("count", "wrong"), [(260, 1), (260, 40), (260, 200), (5000, 1000)])
def test_metres_among_degrees_get_no_fix(count, wrong, decimals, with_towns):
    xy, names = towns(GERMANY, count, 0.6)
    xy = np.roll(xy, -3, axis=0)  # the first is in München, whose metres look like Emden without its points
    xy[:wrong] = ((xy[:wrong] - (9, 0)) * (70_000, 110_900) + (500_000, 0)).round(decimals)
    found = find(xy, columns={"town": np.roll(names, -3)} if with_towns else None)
    assert found.cause_codes()[:wrong].tolist() == ["projected"] * wrong
    assert np.isnan(found.fixes).all()


def test_a_layer_with_hardly_a_record_on_the_globe_is_refused():
    with pytest.raises(NotDegreesError):
        find([(0, 0)] * 9 + town(50, (500_000, 5_000_000), 900).tolist())
    with pytest.raises(NotDegreesError):
        find(town(20, MILDURA)[:, ::-1])
    with pytest.raises(LostPointsError, match="lost their decimal point"):
        find((town(50) * 1e5).round())


@pytest.mark.parametrize("no_data", [-9999, 1e38])
def test_placeholders_may_outnumber_the_rest(no_data):
    assert causes(find([(no_data, no_data)] * 30 + town(10).tolist())) == first(30, "placeholder")


@pytest.mark.parametrize("decimals", [0, 1])
@pytest.mark.parametrize("centre", [LIMA, MILDURA, (-105.2, 39.6)])
def test_rounded_records_are_noted_but_are_no_outliers(centre, decimals):
    xy, names = towns({name: np.add(centre, shift) for name, shift in zip("ABC", (0, 0.3, 0.7))}, 150, 0.08)
    xy[:9] = xy[:9].round(decimals)
    found = find(xy, columns={"town": names})
    assert causes(found) == first(9, "rounded")
    assert not found.is_outlier.any()
    assert "coarser" in found.notes()[0]


@pytest.mark.parametrize(("spread", "expected"), [(0.03, 3), (3, 0)])
def test_rounding_by_less_than_a_kilometre_matters_in_a_town_but_not_in_a_country(spread, expected):
    xy = town(300, MILDURA, spread).round(6)
    xy[:3] = xy[:3].round(2)
    assert causes(find(xy)) == first(expected, "rounded")


def test_rounding_excuses_only_as_much_as_it_explains():
    assert causes(find([(14, 50), *town(50).round(6)])) == {0: "far"}


def test_coordinates_that_are_all_coarse_are_not_rounded():
    assert causes(find(town(500, width=4).round(2))) == {}
    assert causes(find(((town(500, width=4) * 60).round() / 60).round(4))) == {}


@pytest.mark.parametrize("axes", [(0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize(("centre", "length"), [(LIMA, 2), (MILDURA, 11), (OSLO, 45)])
def test_a_series_dragged_down_goes_back_to_its_first_value(centre, length, axes):
    xy = town(200, centre, 4).round(6)
    xy[21 : 21 + length] = xy[20] + np.outer(np.arange(1, length + 1), axes)
    found = find(xy)
    assert causes(found) == dict.fromkeys(range(21, 21 + length), "series")
    assert_allclose(found.fixes[21 : 21 + length], np.tile(xy[20], (length, 1)))
    assert len(set(found.finding_ids[21 : 21 + length])) == 1


def test_a_series_that_ran_over_another_town_gives_that_no_fix():
    xy, names = towns(GERMANY, 100)
    xy[1:6] = xy[0] + np.outer(np.arange(1, 6), (0, 1))
    found = find(xy, columns={"town": names})
    assert causes(found) == dict.fromkeys(range(1, 6), "series")
    assert np.flatnonzero(~np.isnan(found.fixes[:, 0])).tolist() == [5]


@pytest.mark.parametrize("offset", [0, 0.5, 0.125, 0.3137])
def test_a_grid_of_degrees_is_no_series(offset):
    assert causes(find(np.indices((9, 9)).reshape(2, -1).T + np.add((20, 40), offset))) == {}
