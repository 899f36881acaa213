"""The recommended search is steady and local, and gives a short list."""

import numpy as np
import pytest

from spatial_outliers.core import local_outliers


def country(seed, count=2500):
    """Like the hospitals of a country: cities of all sizes and widths, and thinly settled land between them."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0, 100, (60, 2))
    widths = rng.lognormal(-0.5, 0.7, (60, 1))
    sizes = 1 / np.arange(1, 61)
    city = rng.choice(60, 2 * count // 3, p=sizes / sizes.sum())
    urban = centres[city] + widths[city] * rng.standard_t(4, (len(city), 2))
    return np.r_[urban, rng.uniform(0, 100, (count // 3, 2))]


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


def test_dropping_a_few_rows_changes_few_flags():
    overlaps = []
    for seed in range(6):
        points = country(seed)
        kept = np.random.default_rng(seed).random(len(points)) >= 0.02
        overlaps.append(overlap(local_outliers(points).is_outlier[kept], local_outliers(points[kept]).is_outlier))
    assert np.mean(overlaps) >= 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_far_off_region_is_judged_by_its_own_surroundings_and_hides_nothing(seed):
    mainland = country(seed)
    island = np.random.default_rng(seed).uniform(0, 30, (35, 2)) + (-300, 200)
    flagged = local_outliers(np.r_[mainland, island]).is_outlier
    assert flagged[len(mainland) :].mean() <= 0.2
    assert flagged[: len(mainland)].sum() >= 20
    assert overlap(flagged[: len(mainland)], local_outliers(mainland).is_outlier) >= 0.9


@pytest.mark.parametrize("seed", range(4))
def test_without_a_gap_at_most_two_percent_of_the_features_are_flagged(seed):
    rng = np.random.default_rng(seed)
    towns = rng.choice(rng.uniform(0, 100, (8, 2)), 3000) + rng.normal(0, 2, (3000, 2))
    points = np.r_[towns, rng.uniform(0, 100, (600, 2)).repeat(2, axis=0)]
    found = local_outliers(points)
    assert found.fits[None].cutoff.lacks_gap
    assert 0.015 < found.is_outlier.mean() <= 0.02
    assert (local_outliers(points, found.neighbors, found.percent).is_outlier == found.is_outlier).all()


def test_a_gap_is_cut_however_many_lie_above_it():
    road = np.c_[np.arange(1000), np.random.default_rng(0).normal(0, 0.1, 1000)]
    strays = np.c_[np.arange(50) * 20 + 10, np.resize([-12, 12], 50)]
    found = local_outliers(np.r_[road, strays])
    assert found.is_outlier.tolist() == [False] * 1000 + [True] * 50
    assert not found.fits[None].cutoff.lacks_gap


@pytest.mark.parametrize("search", ["recommended", "published"])
def test_a_larger_percent_keeps_every_flag_of_a_smaller_one(search):
    points = country(0, 900).round(1)
    k = local_outliers(points, search=search).neighbors
    flagged = np.zeros(len(points), bool)
    for percent in (0.1, 0.5, 1, 2, 5, 10, 25, 50):
        result = local_outliers(points, percent=percent, search=search)
        assert result.neighbors == k
        assert result.is_outlier[flagged].all()
        flagged = result.is_outlier


@pytest.mark.parametrize("search", ["recommended", "published"])
def test_a_threshold_has_no_say_in_k(search):
    points = country(1, 900)
    ks = {local_outliers(points, threshold=threshold, search=search).neighbors for threshold in (None, 1.2, 2, 4)}
    assert len(ks) == 1
