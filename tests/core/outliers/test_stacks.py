"""Repeated and nearly repeated coordinates, and the distance that matters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from support.definitions import B, on_line

from spatial_outliers.core import WGS84, InvalidArgumentError, LocalDetector, local_outliers, outliers_by_group


def square_with_stack(count, stack, scatter):
    """Points in a square kilometre, a stack among them, and last a stray."""
    rng = np.random.default_rng(count)
    return np.r_[rng.random((count, 2)) * 1000, rng.normal(400, scatter, (stack, 2)), [(2500, 2500)]]


@pytest.mark.parametrize(("count", "stack"), [(30, 12), (200, 40), (2000, 500)])
def test_a_stack_does_not_make_outliers_of_the_points_around_it(count, stack):
    assert np.flatnonzero(local_outliers(square_with_stack(count, stack, 0)).is_outlier).tolist() == [count + stack]


@pytest.mark.parametrize(("count", "repeats"), [(40, 3), (1000, 10), (300, 100)])
def test_random_sites_that_are_all_repeated_have_no_outliers(count, repeats):
    assert not local_outliers(np.random.default_rng(0).random((count, 2)).repeat(repeats, axis=0)).is_outlier.any()


@pytest.mark.parametrize("coincident", ["features", "locations"])
@pytest.mark.parametrize("count", [12, 200, 2000])
@pytest.mark.parametrize("stack", [3, 5, 7, 10, 20, 28, 80, 500])
def test_a_remote_stack_does_not_hide_a_separate_stray(count, stack, coincident):
    town = np.random.default_rng(count).normal((11, 51), 0.3, (count, 2))
    result = local_outliers(np.r_[town, np.zeros((stack, 2)), [(5, -20)]], coincident=coincident, ellipsoid=WGS84)
    assert result.is_outlier[-1]
    is_favourite = 5 * stack > count + stack + 1
    assert coincident == "features" or (result.is_outlier[count:-1] != is_favourite).all()


@pytest.mark.parametrize("coincident", ["features", "locations"])
@pytest.mark.parametrize("options", [{}, {"percent": 10}, {"percent": 50}, {"threshold": 1.5}, {"search": "published"}])
def test_a_customers_favourite_place_is_ordinary(options, coincident):
    visits = np.r_[[(0, 0), (1, 0.2), (0.3, 1), (1.4, 1.3)], [(40, 30)] * 9]
    result = local_outliers(visits, coincident=coincident, **options)
    assert not result.is_outlier[4:].any()
    assert (result.scores[4:] <= 1).all()
    assert (result.flags(result.scores) == result.is_outlier).all()


@pytest.mark.parametrize(("others", "visits", "is_ordinary"), [(5, 2, False), (11, 3, True), (12, 3, False)])
def test_a_favourite_place_has_three_visits_and_over_a_fifth_of_them(others, visits, is_ordinary):
    history = np.r_[np.random.default_rng(0).random((others, 2)), [(40, 30)] * visits]
    assert local_outliers(history, 3, threshold=2).is_outlier[-1] != is_ordinary
    again = local_outliers([(40, 30), (-40, 30)], 3, threshold=2, reference=history)
    assert again.is_outlier.tolist() == [not is_ordinary, True]


@pytest.mark.parametrize("stack", [6, 20, 300])
@pytest.mark.parametrize("strays", [[(9, 0)], [(9, 0), (0, -7)]])
def test_too_few_locations_are_counted_by_their_features(stack, strays):
    result = local_outliers(np.r_[np.zeros((stack, 2)), strays])
    assert result.coincident == "features"
    assert result.is_outlier.tolist() == [False] * stack + [True] * len(strays)


@pytest.mark.parametrize(("k", "coincident"), [(4, "locations"), (5, "features"), (14, "features")])
def test_locations_are_counted_for_as_long_as_they_outnumber_k(k, coincident):
    result = local_outliers(on_line(B * 3), k)
    assert result.coincident == coincident
    assert_array_equal(result.scores, local_outliers(on_line(B * 3), k, coincident=coincident).scores)


def test_a_stack_takes_no_spacing_from_another_group():
    groups = [[0] * 9 + [50], [*B, *[900] * 9, 1300], [0] * 9 + [1, 2, 400], [0] * 9 + [400, 401, 403]]
    points = on_line(np.concatenate(groups))
    labels = np.arange(4).repeat([len(xs) for xs in groups])
    for label, result in outliers_by_group(LocalDetector(7, 10, coincident="features"), points, labels).items():
        assert_allclose(result.scores, local_outliers(points[labels == label], 7, 10, coincident="features").scores)


@pytest.mark.parametrize(("count", "stack"), [(60, 15), (200, 40), (2000, 200)])
def test_a_least_distance_clears_the_points_around_a_near_stack(count, stack):
    points = square_with_stack(count, stack, 0.1)
    before = local_outliers(points)
    after = local_outliers(points, min_distance=300)
    assert before.is_outlier.sum() > 1
    assert np.flatnonzero(after.is_outlier).tolist() == [count + stack]
    nearest = cdist(points, points[~before.is_outlier]).min(axis=1)
    for result in (before, after):
        assert_allclose(result.inlier_distances, np.where(before.is_outlier, nearest, np.nan))


def test_the_distance_to_an_inlier_is_over_the_ground_and_past_other_outliers():
    result = local_outliers(on_line([0, 0.001, 0.002, 0.003, 0.004, 10.004, 10.005]), ellipsoid=WGS84)
    assert_allclose(result.inlier_distances[5:], [1_113_195, 1_113_306], rtol=1e-5)


@pytest.mark.parametrize("huddle", [1, 10, 40])
def test_the_nearest_inlier_is_found_beyond_a_huddle_of_outliers(huddle):
    rng = np.random.default_rng(huddle)
    points = np.r_[rng.random((3000, 2)), rng.normal(9, 0.01, (huddle, 2)), [(-2, 0)]]
    result = local_outliers(points, 80, threshold=3)
    assert result.is_outlier[3000:].all()
    assert_allclose(result.inlier_distances[3000:], cdist(points[3000:], points[~result.is_outlier]).min(axis=1))


def test_without_an_inlier_there_is_no_distance_to_clear_a_point():
    result = local_outliers(on_line(B), 2, threshold=0, min_distance=99)
    assert result.is_outlier.all()
    assert np.isnan(result.inlier_distances).all()


@pytest.mark.parametrize("min_distance", [-1, np.nan, np.inf, "300"])
def test_a_least_distance_must_be_a_length(min_distance):
    with pytest.raises(InvalidArgumentError, match="min_distance"):
        local_outliers(on_line(B), min_distance=min_distance)
