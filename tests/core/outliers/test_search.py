import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import nct
from support import definitions

from spatial_outliers.core import LocalDetector, local_outliers
from spatial_outliers.core.outliers.search import contrast, log_upper_tail, t_statistic

# Old SciPy warns inside its own noncentral t, which only the tests use.
pytestmark = pytest.mark.filterwarnings("ignore:.*_nct_sf")


def towns_with_strays(seed):
    """Two towns of very different density; the last six points are strays."""
    rng = np.random.default_rng(seed)
    strays = [(3, 3), (-2, 0.5), (0.5, -3), (80, 10), (25, 40), (50, -35)]
    return np.r_[rng.random((120, 2)), rng.random((120, 2)) * 15 + (40, 0), strays]


def lattice(columns, rows):
    return np.indices((columns, rows)).reshape(2, -1).T * 0.1 + (500_000, 4_400_000)


@pytest.mark.parametrize("seed", range(4))
def test_published_search_matches_a_double_loop(seed):
    points = towns_with_strays(seed)
    result = local_outliers(points, search="published")
    k, count, table = definitions.published_search(points, result.search.ks, range(2, len(points) // 4 + 1))
    assert (result.neighbors, result.is_outlier.sum()) == (k, count)
    assert_allclose(result.search.t, table, rtol=1e-6)


def test_tail_probability_matches_scipy_where_scipy_has_one():
    t, df, ncp = np.array([(3, 2, 3), (40, 2, 5), (90, 4, 88), (0, 6, 0), (9, 40, 6), (33, 900, 30), (1, 10, 2.5)]).T
    assert_allclose(log_upper_tail(t, df, ncp), np.log(nct.sf(t, df, ncp)), rtol=1e-5)  # SciPy 1.6 is no closer


def test_tail_probability_keeps_its_order_at_a_million_points():
    t = np.array([700.0, 701, 900, 5000])
    tails = log_upper_tail(t, np.full(4, 5e5), np.full(4, 600.0))
    assert (np.diff(tails) < 0).all()
    # With this many degrees of freedom the distribution is close to normal.
    assert tails[0] == pytest.approx(-((700 - 600) ** 2) / (2 + 700**2 / 5e5), rel=0.05)


def test_t_stays_exact_over_a_million_scores():
    scores = np.sort(np.r_[1e9, 1e6, 1 + np.random.default_rng(0).exponential(1e-3, 1_000_000)])[::-1]
    counts = np.array([2, 1000, 250_000])
    logs = np.log(scores)
    expected = [
        (logs[:m].mean() - logs[m : 2 * m].mean()) / np.sqrt((logs[:m].var(ddof=1) + logs[m : 2 * m].var(ddof=1)) / m)
        for m in counts
    ]
    assert_allclose(t_statistic(contrast(scores, counts), counts), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("count", "recommended", "published"),
    [
        (5, (2,), (2,)),
        (60, (4, 5, 7), (4, 5, 7)),
        (400, (5, 7, 10, 14, 20, 28), (10, 14, 20, 28, 40)),
        (100_001, (7, 14, 28), (14, 28, 56)),
    ],
)
def test_the_values_of_k_suit_the_size(count, recommended, published):
    assert LocalDetector().ks_to_try(count) == recommended
    assert LocalDetector(search="published").ks_to_try(count) == published


@pytest.mark.parametrize("seed", range(4))
def test_recommended_search_finds_strays_of_dense_and_sparse_towns(seed):
    assert np.flatnonzero(local_outliers(towns_with_strays(seed)).is_outlier).tolist() == list(range(240, 246))


@pytest.mark.parametrize(("count", "sets"), [(8, 100), (30, 100), (100, 100), (500, 30), (3000, 10)])
def test_random_points_are_left_alone(count, sets):
    rng = np.random.default_rng(0)
    assert np.mean([local_outliers(rng.random((count, 2))).is_outlier.any() for _ in range(sets)]) <= 0.05


@pytest.mark.parametrize("count", [15, 60, 2000])
@pytest.mark.parametrize("strays", [[(9, 9)], [(9, 9), (9, 9.1)], [(-8, 0), (900, 0)]])
@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_one_or_two_far_strays_are_found_alone(count, strays, draw):
    ordinary = getattr(np.random.default_rng(count), draw)((count, 2))
    flagged = local_outliers(np.r_[ordinary / ordinary.std() / 4, strays]).is_outlier
    assert flagged[count:].all()
    assert flagged[:count].sum() <= 1


def test_a_small_real_cluster_is_not_flagged_but_a_huddle_of_errors_is():
    rng = np.random.default_rng(0)
    points = np.r_[rng.random((900, 2)), rng.random((60, 2)) / 4 + (5, 0), np.full((9, 2), -20.0)]
    assert np.flatnonzero(local_outliers(points).is_outlier).tolist() == list(range(960, 969))
    assert not local_outliers(points[:960]).is_outlier.any()


@pytest.mark.parametrize("count", [5, 25, 45, 70])
def test_records_geocoded_to_one_far_spot_are_found(count):
    points = np.r_[np.random.default_rng(0).standard_t(4, (2000, 2)), np.full((count, 2), -900.0)]
    assert local_outliers(points).is_outlier[2000:].all()


AWKWARD = {
    "lattice": lattice(30, 30),
    "strip": lattice(3, 100),
    "line": lattice(1, 200),
    "stacks": lattice(3, 3).repeat(200, axis=0),
    "two stacks": lattice(1, 2).repeat(50, axis=0),
    "square": lattice(2, 2),
    "five": lattice(1, 5),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", AWKWARD.values(), ids=AWKWARD)
def test_regular_and_tiny_inputs_have_no_outliers_and_no_nan(points):
    assert not local_outliers(points).is_outlier.any()
    for search in ("recommended", "published"):
        for line in ({}, {"percent": 1}, {"percent": 50}, {"threshold": 0}, {"threshold": 9}):
            result = local_outliers(points, search=search, **line)
            assert np.isfinite([*result.scores, result.threshold]).all()
            assert result.search is None or np.isfinite(result.search.t).all()


@pytest.mark.parametrize("search", ["recommended", "published"])
def test_what_the_user_gives_is_kept(search):
    points = towns_with_strays(0)
    by_k = local_outliers(points, neighbors=13, search=search)
    assert (by_k.neighbors, by_k.search.ks) == (13, (13,))
    by_percent = local_outliers(points, percent=5, search=search)
    assert by_percent.is_outlier.sum() == 12
    by_threshold = local_outliers(points, threshold=2, search=search)
    assert_array_equal(by_threshold.is_outlier, by_threshold.scores > 2)
    assert len(by_percent.search.ks) == len(by_threshold.search.ks) > 1
    assert local_outliers(points, 13, 5, search=search).search is None


@pytest.mark.parametrize("search", ["recommended", "published"])
@pytest.mark.parametrize("coincident", ["features", "locations"])
def test_the_chosen_settings_repeat_the_result(search, coincident):
    points = np.random.default_rng(1).standard_t(2, (1237, 2)).round(1)
    found = local_outliers(points, search=search, coincident=coincident)
    again = local_outliers(points, found.neighbors, found.percent, coincident=coincident)
    assert found.is_outlier.any()
    assert_array_equal(found.is_outlier, again.is_outlier)
    assert_allclose(found.scores, again.scores)
