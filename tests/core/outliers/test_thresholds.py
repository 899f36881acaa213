import numpy as np
import pytest
from support.definitions import B, on_line

from spatial_outliers.core import WGS84, global_outliers, local_outliers
from spatial_outliers.core.outliers.thresholds import count_for_percent, percent_for_count


@pytest.mark.parametrize(
    ("detect", "xs", "options", "flagged"),
    [
        (global_outliers, B, {}, [20]),
        (global_outliers, [*B, 20, 20], {}, [20, 20, 20]),
        (global_outliers, [0, 1, 3, 4, 7, 8, 10, 12, 500, 501], {"neighbors": 2}, [500, 501]),
        (global_outliers, [0, 1, 3, 4, 7, 8, 10, 12, 25, 5000], {"threshold": 500}, [5000]),
        (global_outliers, B, {"threshold": 13}, []),
        (local_outliers, [-50, -1, 0, 1, 50], {"neighbors": 2, "percent": 20}, [-50, 50]),
        (local_outliers, [0, 9, 20, 30, 41, 50], {"neighbors": 2, "threshold": 1.5}, []),
    ],
)
def test_worked_verdicts(detect, xs, options, flagged):
    assert np.array(xs)[detect(on_line(xs), **options).is_outlier].tolist() == flagged


def test_the_fence_of_b():
    result = global_outliers(on_line(B))
    assert (result.scores.tolist(), result.threshold) == ([1, 1, 2, 4, 13], 8.5)


@pytest.mark.parametrize(("sensitivity", "factor"), [("low", 2), ("medium", 1.5), ("high", 1)])
@pytest.mark.parametrize("count", [50, 51, 52, 53])
def test_fences_use_interpolated_quartiles(sensitivity, factor, count):
    result = global_outliers(np.random.default_rng(0).random((count, 2)), 2, sensitivity=sensitivity)
    first, third = np.percentile(result.scores, [25, 75])
    assert result.threshold == pytest.approx(third + factor * (third - first))


@pytest.mark.parametrize("percent", [0.01, 10, 20, 30, 40])
def test_a_percent_takes_the_whole_tie(percent):
    result = global_outliers(on_line([0, 1, 2, 4, 7, 11, 20, 29, 38, 47]), percent=percent)
    assert (result.threshold, result.is_outlier.sum()) == (9, 4)


@pytest.mark.parametrize("options", [{}, {"percent": 10}, {"threshold": 0.1}])
def test_rounding_makes_no_outliers_in_a_lattice(options):
    result = global_outliers(np.indices((20, 20)).reshape(2, -1).T * 0.1 + (500_000, 4_400_000), **options)
    assert not result.is_outlier.any()
    assert set(result.ranks) == {1}


@pytest.mark.parametrize("sensitivity", ["low", "medium", "high"])
@pytest.mark.parametrize("side", [5, 20, 60])
def test_a_grid_stored_in_rounded_degrees_has_no_outliers_but_its_stray(side, sensitivity):
    east, north = np.indices((side, side)).reshape(2, -1) * 1000
    latitude = 53.2 + north / 111_290
    grid = np.c_[-1.7 + east / (111_560 * np.cos(np.radians(latitude))), latitude].round(6)
    result = global_outliers(np.r_[grid, [(-1.7, 53.19)]], sensitivity=sensitivity, ellipsoid=WGS84)
    assert np.flatnonzero(result.is_outlier).tolist() == [len(grid)]
    assert result.threshold == pytest.approx(1010, abs=2)


def test_ranks_count_locations_or_features():
    points = on_line([*B, 20, 20])
    assert global_outliers(points).ranks.tolist() == [4, 4, 3, 2, 1, 1, 1]
    assert global_outliers(points, 3, coincident="features").ranks.tolist() == [4, 6, 7, 4, 1, 1, 1]


def test_a_logged_percent_gives_its_count_back():
    assert count_for_percent(11_000, 0.7) == 77
    rng = np.random.default_rng(0)
    for total in (10 ** rng.uniform(1, 8, 500)).astype(int).tolist():
        count = int(rng.integers(1, total // 4 + 1))
        assert count_for_percent(total, percent_for_count(total, count)) == count
