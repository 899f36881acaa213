"""With a reference, a percent is a share of the input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from support.definitions import on_line

from spatial_outliers.core import global_outliers, local_outliers

DONORS = np.random.default_rng(0).normal(0, 50, (500, 2))
CENTRES = np.random.default_rng(1).normal(0, 20, (300, 2))


def highest(scores, count):
    return scores >= np.sort(scores)[-count]


@pytest.mark.parametrize(("centres", "k"), [(1, 1), (2, 1), (3, 3), (5, 1), (300, 1), (300, 4)])
def test_ten_percent_is_the_tenth_of_the_input_that_is_farthest(centres, k):
    distances = np.sort(cdist(DONORS, CENTRES[:centres]))[:, k - 1]
    result = global_outliers(DONORS, k, percent=10, reference=CENTRES[:centres])
    assert_array_equal(result.is_outlier, highest(distances, 50))
    assert (result.percent, result.threshold) == (10, pytest.approx(np.sort(distances)[-50]))
    assert_array_equal(result.flags(result.scores), result.is_outlier)
    assert_array_equal(result.as_reference().is_outlier, result.is_outlier)


@pytest.mark.parametrize("options", [{}, {"neighbors": 9}, {"search": "published"}])
def test_a_percent_of_local_outliers_is_a_share_of_the_input(options):
    result = local_outliers(DONORS, percent=10, reference=CENTRES, **options)
    assert_array_equal(result.is_outlier, highest(result.scores, 50))


def test_each_group_has_its_own_share():
    towns = np.repeat(["a", "b"], [100, 400])
    result = global_outliers(DONORS, percent=10, groups=towns, reference=CENTRES[:2], reference_groups=["a", "b"])
    assert_array_equal(result.is_outlier[:100], highest(cdist(DONORS[:100], CENTRES[:1])[:, 0], 10))
    assert_array_equal(result.is_outlier[100:], highest(cdist(DONORS[100:], CENTRES[1:2])[:, 0], 40))


@pytest.mark.parametrize(("coincident", "flagged"), [("locations", [9, 10, 10, 10]), ("features", [10, 10, 10])])
def test_the_input_is_counted_by_the_rule_for_stacks(coincident, flagged):
    xs = np.array([*range(1, 11), 10, 10])
    result = global_outliers(on_line(xs), percent=20, coincident=coincident, reference=on_line([0]))
    assert xs[result.is_outlier].tolist() == flagged


def test_a_percent_of_the_input_takes_the_whole_tie():
    xs = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, -9])
    assert xs[global_outliers(on_line(xs), percent=10, reference=on_line([0])).is_outlier].tolist() == [9, -9]


@pytest.mark.parametrize("centres", [1, 2, 3])
def test_a_reference_too_small_for_a_fence_leaves_it_to_the_input(centres):
    first, third = np.percentile(cdist(DONORS, CENTRES[:centres]).min(axis=1), [25, 75])
    result = global_outliers(DONORS, reference=CENTRES[:centres])
    assert result.threshold == pytest.approx(third + 1.5 * (third - first))


def test_a_larger_reference_sets_the_fence_itself():
    assert global_outliers(DONORS, reference=CENTRES).threshold == global_outliers(CENTRES).threshold


def test_one_point_and_one_centre_have_a_distance():
    result = global_outliers([(3, 4)], reference=[(0, 0)])
    assert (result.scores.tolist(), result.is_outlier.tolist()) == ([5], [False])


def test_a_search_of_the_reference_is_repeated_by_its_threshold_and_gives_no_percent():
    trusted = np.r_[np.random.default_rng(2).uniform(-50, 50, (400, 2)), [(72, 0)]]
    found = local_outliers(DONORS, reference=trusted)
    assert found.percent is None
    assert found.threshold == local_outliers(trusted).threshold < 5
    again = local_outliers(DONORS, found.neighbors, threshold=found.threshold, reference=trusted)
    assert_allclose(again.scores, found.scores)
    assert_array_equal(again.is_outlier, found.is_outlier)
