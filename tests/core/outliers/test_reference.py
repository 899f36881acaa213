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


@pytest.mark.parametrize("coincident", ["locations", "features"])
@pytest.mark.parametrize("reference", [None, CENTRES[:5]])
@pytest.mark.parametrize("detect", [global_outliers, local_outliers])
def test_a_tenth_is_a_tenth_of_the_features_however_many_share_an_address(detect, reference, coincident):
    donors = np.r_[DONORS, DONORS[np.hypot(*DONORS.T) < 40].repeat(9, axis=0)]
    result = detect(donors, 3, percent=10, coincident=coincident, reference=reference)
    assert_array_equal(result.is_outlier, result.scores >= np.sort(result.scores)[-(len(donors) // 10)] - 1e-12)


def test_small_groups_never_add_up_to_more_than_the_percent():
    centres = {"reference": CENTRES[:6], "reference_groups": range(6)}
    customers = np.minimum(np.arange(500) // 13, 5)  # five of 13, and one of 435
    for percent, expected in [(1, 4), (7, 30), (8, 34 + 5)]:
        assert local_outliers(DONORS, 4, percent, groups=customers).is_outlier.sum() == expected
        assert global_outliers(DONORS, 1, percent, groups=customers, **centres).is_outlier.sum() == expected


@pytest.mark.parametrize(("detect", "k"), [(global_outliers, 1), (global_outliers, 3), (local_outliers, 5)])
def test_each_row_has_the_nearest_of_its_group_in_the_reference(detect, k):
    donors, centres = np.r_[DONORS, [(np.nan, 0)]], np.r_[CENTRES, CENTRES[:50]]
    own, theirs = np.arange(501) % 2, np.arange(350) % 2
    result = detect(donors, k, groups=own, reference=centres, reference_groups=theirs)
    expected = np.where(own[:500, None] == theirs, cdist(DONORS, centres), np.inf).argmin(axis=1)
    assert result.nearest_rows.tolist() == [*expected, -1]
    assert result.to_frame()["NEAREST"].dropna().tolist() == list(map(str, expected))
    assert "NEAREST" not in detect(donors).to_frame()


def test_a_percent_of_the_input_takes_the_whole_tie():
    xs = np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, -9])
    assert xs[global_outliers(on_line(xs), percent=10, reference=on_line([0])).is_outlier].tolist() == [9, -9]


@pytest.mark.parametrize("centres", [1, 2, 3, 4, 5, 6, 300])
def test_the_quartiles_are_the_inputs_however_many_centres_there_are(centres):
    first, third = np.percentile(cdist(DONORS, CENTRES[:centres]).min(axis=1), [25, 75])
    result = global_outliers(DONORS, reference=CENTRES[:centres])
    assert result.threshold == pytest.approx(third + 1.5 * (third - first))


@pytest.mark.parametrize("few", [DONORS[:19], DONORS[:3].repeat(10, axis=0)])
def test_an_input_too_small_for_quartiles_takes_those_of_the_reference(few):
    assert global_outliers(few, reference=CENTRES).threshold == global_outliers(CENTRES).threshold
    assert global_outliers(DONORS[:20], reference=CENTRES).fits[None].cutoff.from_input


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
