"""What a report says beside the verdicts: who came nearest, and which outliers lie on the edge."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from support.definitions import B, on_line

from spatial_outliers.core import WGS84, global_outliers, local_outliers


@pytest.mark.parametrize("detect", [local_outliers, global_outliers])
def test_the_near_misses_are_the_five_highest_scores(detect):
    result = detect(np.r_[[(np.nan, 0)], np.random.default_rng(0).random((200, 2))], 5, threshold=9)
    assert result.detection.near_misses.tolist() == (1 + np.argsort(-result.scores[1:])[:5]).tolist()


def test_near_misses_are_measured_against_the_threshold_of_their_group():
    # The fences are at 850 and 8.5, so 700 falls further short than 8.
    xs = [0, 100, 300, 700, 1400, 0, 1, 3, 7, 15]
    result = global_outliers(on_line(xs), groups=list("aaaaabbbbb"))
    assert result.detection.near_misses[:2].tolist() == [9, 4]


def test_near_misses_are_no_outliers_and_may_be_fewer_than_five():
    assert global_outliers(on_line(B)).detection.near_misses.tolist() == [3, 2, 0, 1]


@pytest.mark.parametrize("detect", [local_outliers, global_outliers])
def test_an_outlier_is_on_the_edge_if_that_is_nearer_than_its_kth_neighbour(detect):
    points = np.r_[np.random.default_rng(0).random((600, 2)), [(0, 0), (0, 1), (1, 0), (1, 1)]]
    result = detect(points, 6, percent=30)
    expected = result.is_outlier & (np.minimum(points, 1 - points).min(axis=1) < np.sort(cdist(points, points))[:, 6])
    assert 0 < expected.sum() < result.is_outlier.sum()
    assert_array_equal(result.detection.is_on_edge, expected)


@pytest.mark.parametrize("centre", [(10, 50), (180, -17)])
def test_a_point_in_a_clearing_is_not_on_the_edge_but_one_outside_is(centre):
    around = np.random.default_rng(0).uniform(-1, 1, (900, 2))
    points = np.r_[[(0, 0), (np.nan, 0), (1.5, 0)], around[np.hypot(*around.T) > 0.4]] + centre
    points[points[:, 0] > 180, 0] -= 360
    result = global_outliers(points, threshold=20_000, ellipsoid=WGS84)
    assert np.flatnonzero(result.is_outlier).tolist() == [0, 2]
    assert np.flatnonzero(result.detection.is_on_edge).tolist() == [2]


def test_points_on_one_line_are_all_edge():
    assert global_outliers(on_line(B)).detection.is_on_edge.tolist() == [False] * 4 + [True]
