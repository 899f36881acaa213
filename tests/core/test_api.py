"""Arguments, groups, progress and cancelling."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.definitions import B, on_line

from spatial_outliers.core import (
    WGS84,
    GlobalDetector,
    InvalidArgumentError,
    LocalDetector,
    TooFewError,
    TooLargeError,
    global_outliers,
    local_outliers,
    outliers_by_group,
)

both = pytest.mark.parametrize("detect", [local_outliers, global_outliers])


@both
@pytest.mark.parametrize(
    ("points", "options", "error", "message"),
    [
        (np.ones((6, 2)), {}, TooFewError, "Too few distinct locations"),
        (np.empty((0, 2)), {}, TooFewError, "Too few points"),
        (on_line(B), {"neighbors": 5}, TooFewError, "need 6"),
        (B, {}, InvalidArgumentError, "shape"),
        ([["a", "b"]], {}, InvalidArgumentError, "numbers"),
        (on_line([*B, np.nan]), {}, InvalidArgumentError, "Row 5"),
        (on_line([1e308, *B]), {}, InvalidArgumentError, "Row 0"),
        ([(0, 0), (0, 95)], {"ellipsoid": WGS84}, InvalidArgumentError, "Row 1 is not a longitude"),
        (on_line(B), {"neighbors": 2.5}, InvalidArgumentError, "whole number"),
        (on_line(B), {"neighbors": 0}, InvalidArgumentError, "whole number"),
        (on_line(B), {"neighbors": 5001}, InvalidArgumentError, "to 5000"),
        (on_line(B), {"percent": 0}, InvalidArgumentError, "above 0"),
        (on_line(B), {"percent": 51}, InvalidArgumentError, "at most 50"),
        (on_line(B), {"threshold": np.nan}, InvalidArgumentError, "finite"),
        (on_line(B), {"percent": 5, "threshold": 2}, InvalidArgumentError, "not both"),
        (on_line(B), {"coincident": "merge"}, InvalidArgumentError, "'features', 'locations'"),
        (np.zeros((400_000, 2)), {"neighbors": 5000}, TooLargeError, "limit"),
    ],
)
def test_refusals_name_the_cause(detect, points, options, error, message):
    with pytest.raises(error, match=message):
        detect(points, **options)


@both
@pytest.mark.parametrize("coincident", ["features", "locations"])
@pytest.mark.parametrize("options", [{}, {"threshold": 2}])
@pytest.mark.parametrize("xs", [[0], [0, 0, 0, 0], [0, 1], [0, 1, 1], [0, 1, 2], [0, 0, 0, 1, 1, 2], B, B * 3])
def test_fewer_neighbors_are_advised_exactly_where_they_help(detect, coincident, options, xs):
    def runs(k):
        try:
            return detect(on_line(xs), k, coincident=coincident, **options).neighbors == k
        except (TooFewError, InvalidArgumentError):
            return False

    with pytest.raises(TooFewError) as refusal:
        detect(on_line(xs), 20, coincident=coincident, **options)
    most = max(filter(runs, range(1, 20)), default=0)
    assert refusal.value.most_neighbors == most
    assert ("neighbors" in str(refusal.value)) == (most > 0)


def test_new_points_must_have_the_fitted_dimensions():
    with pytest.raises(InvalidArgumentError, match="2 columns"):
        global_outliers(on_line(B)).score([(1, 2, 3)])


@pytest.mark.parametrize(("detect", "detector"), [(local_outliers, LocalDetector), (global_outliers, GlobalDetector)])
@pytest.mark.parametrize(
    "options", [{}, {"coincident": "features"}, {"neighbors": 4, "percent": 10}, {"neighbors": 4, "ellipsoid": WGS84}]
)
@pytest.mark.parametrize("decimals", [0, 9])
def test_each_group_gets_the_result_of_a_run_on_it_alone(detect, detector, options, decimals):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(list("abcdefgh"), [4000, 1, 40, 90, 200, 6, 60, 60]))
    points = rng.standard_t(3, (len(labels), 2)).round(decimals) / 10
    points[labels == "g"] *= 1 if "ellipsoid" in options else 1e-15  # finer than the rounding of the others
    results = outliers_by_group(detector(**options), points, labels)
    assert isinstance(results.pop("b"), TooFewError)
    assert list(results) == list("acdefgh")
    for label, result in results.items():
        alone = detect(points[labels == label], **options)
        assert result.neighbors == alone.neighbors
        assert_allclose(result.scores, alone.scores, rtol=1e-12)
        assert_allclose(result.score(points[:9]), alone.score(points[:9]), rtol=1e-12)
        assert_array_equal(result.is_outlier, alone.is_outlier)
        assert_array_equal(result.ranks, alone.ranks)


@both
def test_progress_rises_to_one_on_the_calling_thread(detect):
    calls = []
    points = np.random.default_rng(0).random((20_000, 2))
    detect(points, 20, progress=lambda done: calls.append((done, threading.get_ident())))
    fractions, threads = zip(*calls)
    assert (np.diff(fractions) >= -1e-12).all()
    assert fractions[-1] == pytest.approx(1)
    assert set(threads) == {threading.get_ident()}


@both
def test_raising_from_progress_cancels_and_leaves_no_thread(detect):
    def cancel(done):
        if done > 0.4:
            raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        detect(np.random.default_rng(0).random((30_000, 2)), 20, progress=cancel, workers=2)
    assert threading.active_count() == threads


def test_minus_one_workers_means_all_cores():
    def most_threads(workers):
        counts = []
        points = np.random.default_rng(0).random((40_000, 2))
        local_outliers(points, 20, 5, progress=lambda _: counts.append(threading.active_count()), workers=workers)
        return max(counts)

    assert most_threads(-1) == most_threads(None) >= most_threads(1) == threading.active_count()
    with pytest.raises(InvalidArgumentError, match="-1 for all cores"):
        most_threads(-2)
