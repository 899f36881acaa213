"""Nothing blatant passes, whatever the size of the input and the share of strays."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.definitions import on_line

from spatial_outliers.core import WGS84, local_outliers
from spatial_outliers.core.outliers.thresholds import Basis

SIZES = [5, 6, 7, 9, 14, 30, 100, 400]


def untidy_sets(count):
    """A town, a road or a rounded town, with up to just under half strays: scattered, huddled or stacked."""
    rng = np.random.default_rng(count)
    for _ in range(40):
        strays = rng.choice([1, rng.integers(1, (count + 1) // 2), (count - 1) // 2])
        town = rng.normal(size=(count - strays, 2))
        ordinary = [town, town * (9, 0.01), (town * 3).round()][rng.integers(3)]
        scattered = rng.normal(size=(strays, 2)) * 10 ** rng.uniform(0.5, 6, (strays, 1))
        huddled = scattered[0] + rng.normal(size=(strays, 2)) * rng.choice([0, 0.01, 1])
        yield np.r_[ordinary, scattered if rng.random() < 0.6 else huddled]


@pytest.mark.parametrize("coincident", ["features", "locations"])
@pytest.mark.parametrize("count", SIZES)
def test_no_inlier_is_above_five_and_the_logged_settings_repeat_that(count, coincident):
    for points in untidy_sets(count):
        found = local_outliers(points, coincident=coincident)
        assert found.scores[~found.is_outlier].max() <= 5
        setting = {"percent": found.percent} if found.percent else {"threshold": found.threshold}
        again = local_outliers(points, found.neighbors, coincident=coincident, **setting)
        assert_array_equal(again.is_outlier, found.is_outlier)


@pytest.mark.parametrize("search", ["recommended", "published"])
@pytest.mark.parametrize("count", SIZES)
def test_a_searched_threshold_for_new_points_is_at_most_five(count, search):
    for points in untidy_sets(count):
        result = local_outliers(points, search=search)
        assert result.as_reference().threshold == min(result.threshold, 5)


@pytest.mark.parametrize("count", SIZES)
def test_the_outliers_are_never_just_some_of_those_above_five_at_the_smallest_k(count):
    for points in untidy_sets(count):
        found = local_outliers(points)
        plain_to_see = local_outliers(points, found.search.ks[0], threshold=5).is_outlier
        assert (found.is_outlier & ~plain_to_see).any() or found.is_outlier[plain_to_see].all()


@pytest.mark.parametrize("count", [150, 300, 2000])
@pytest.mark.parametrize("far", [1, 3, 12])
def test_far_strays_do_not_hide_mild_ones_beside_a_road(count, far):
    rng = np.random.default_rng(count)
    road = np.c_[np.arange(count), np.zeros(count)] + rng.normal(0, 0.2, (count, 2))
    mild = np.c_[np.linspace(0.1, 0.9, 5) * count, [18, -17, 19, -18, 17]]
    wild = np.c_[np.zeros(far), (-3.0) ** np.arange(far) * 1e5]
    assert local_outliers(np.r_[road, mild, wild]).is_outlier.tolist() == [False] * count + [True] * (5 + far)


@pytest.mark.parametrize("strays", [[(0, 0), (59.9, 10.5)], [(0, 0), (0, 0)]])
@pytest.mark.parametrize("count", [3, 5, 8, 40])
def test_two_strays_among_a_handful_are_both_found(count, strays):
    points = np.r_[np.random.default_rng(count).random((count, 2)) / 500 + (10.5, 59.9), strays]
    assert np.flatnonzero(local_outliers(points, ellipsoid=WGS84).is_outlier).tolist() == [count, count + 1]


def test_where_most_scores_are_blatant_the_threshold_is_five():
    result = local_outliers(on_line(10.0 ** np.arange(9)), 2)
    assert (result.threshold, result.percent, result.fits[None].cutoff.basis) == (5, None, Basis.MAJORITY)
    assert result.is_outlier.sum() > 4


@pytest.mark.parametrize("search", ["recommended", "published"])
@pytest.mark.parametrize(("count", "remote", "new"), [(5, 0, 15), (9, 0, 15), (150, 15, 10), (600, 9, 10)])
def test_a_new_point_far_from_a_small_or_split_reference_is_flagged(count, remote, new, search):
    rng = np.random.default_rng(count)
    reference = local_outliers(np.r_[rng.random((count, 2)), rng.random((remote, 2)) + 50], search=search)
    assert reference.as_reference().flags(reference.score([(new, 0)])).all()


@pytest.mark.parametrize("setting", [{"threshold": 9}, {"percent": 1}])
def test_a_threshold_that_the_user_set_is_not_lowered(setting):
    result = local_outliers(np.r_[np.random.default_rng(0).random((99, 2)), [(50, 50)]], **setting)
    assert result.as_reference().threshold == result.threshold > 5
