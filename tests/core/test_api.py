"""Arguments, groups, progress and cancelling."""

import inspect
import pickle
import pydoc
import re
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.definitions import B, on_line

from spatial_outliers import core, report
from spatial_outliers.core import (
    WGS84,
    GlobalDetector,
    InvalidArgumentError,
    LocalDetector,
    TooFewError,
    TooLargeError,
    global_outliers,
    local_outliers,
    misplaced_records,
    outliers_by_group,
)

both = pytest.mark.parametrize("detect", [local_outliers, global_outliers])


@both
@pytest.mark.parametrize(
    ("points", "options", "error", "message"),
    [
        (np.ones((6, 2)), {}, TooFewError, "too few distinct locations"),
        (np.empty((0, 2)), {}, TooFewError, "too few usable points"),
        (on_line(B), {"neighbors": 5}, TooFewError, "need at least 6"),
        (B, {}, InvalidArgumentError, "shape"),
        ([["a", "b"]], {}, InvalidArgumentError, "numbers"),
        (np.full((9, 2), np.nan), {}, InvalidArgumentError, "no usable points"),
        (on_line(B) + 500, {"ellipsoid": WGS84}, InvalidArgumentError, "cannot be a longitude"),
        (on_line(B), {"groups": "ab"}, InvalidArgumentError, "no column 'ab'. Give the values"),
        (on_line(B), {"groups": [1, 2]}, InvalidArgumentError, "each of the 5 points"),
        (on_line(B), {"groups": [{1}] * 5}, InvalidArgumentError, "single value"),
        (on_line(B), {"reference_groups": [1] * 5}, InvalidArgumentError, "needs both"),
        (on_line(B), {"reference": np.ones((5, 3))}, InvalidArgumentError, "needs 2 columns"),
        (on_line(B), {"use_z": True}, InvalidArgumentError, "no third column"),
        (on_line(B), {"distances": "taxi"}, InvalidArgumentError, "'planar'"),
        (on_line(B), {"neighbors": 2.5}, InvalidArgumentError, "whole number"),
        (on_line(B), {"neighbors": 0}, InvalidArgumentError, "whole number"),
        (on_line(B), {"neighbors": 5001}, InvalidArgumentError, "limit is 5,000"),
        (on_line(B), {"percent": 0}, InvalidArgumentError, "above 0"),
        (on_line(B), {"percent": 51}, InvalidArgumentError, "at most 50"),
        (on_line(B), {"threshold": np.nan}, InvalidArgumentError, "“nan”. Give a value of at least 0"),
        (on_line(B), {"percent": 5, "threshold": 2}, InvalidArgumentError, "Clear one"),
        (on_line(B), {"coincident": "merge"}, InvalidArgumentError, "'features', 'locations'"),
        (np.zeros((400_000, 2)), {"neighbors": 5000}, TooLargeError, "too much"),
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
    assert ("neighbours" in str(refusal.value)) == (most > 0)


@pytest.mark.parametrize(
    "function",
    [*filter(inspect.isfunction, dict(inspect.getmembers(core)).values()), core.Result.score, report.plot, report.save],
    ids=lambda function: function.__name__,
)
def test_help_tells_every_argument(function):
    arguments = pydoc.render_doc(function, renderer=pydoc.plaintext).partition("Args:")[2].partition("Returns:")[0]
    expected = [name for name in inspect.signature(function).parameters if name != "self"]
    assert re.findall(r"^ {8}(\w+): ", arguments, re.MULTILINE) == expected


def test_rows_without_a_place_are_not_judged_and_leave_the_others_as_they_were():
    points = np.ma.array([*on_line(B), (np.nan, 0), (np.inf, 0), (1e308, 0), (2, 0)])
    points[-1, 1] = np.ma.masked
    result = global_outliers(points)
    assert_array_equal(result.scores, [1, 1, 2, 4, 13, *[np.nan] * 4])
    assert result.is_outlier.tolist() == [False] * 4 + [True] + [False] * 4
    assert result.ranks.tolist() == [4, 4, 3, 2, 1, 0, 0, 0, 0]
    assert result.is_judged.tolist() == [True] * 5 + [False] * 4
    missing, invalid = "Coordinates missing or not readable", "Empty geometry or invalid coordinates"
    assert result.notes.tolist() == [None] * 5 + [missing, invalid, invalid, missing]
    assert repr(result) == "<Global outliers: 1 of 5 points; 4 not judged; neighbors=1, threshold=8.5; no CRS>"
    assert_array_equal(result.score(points[-4:]), [np.nan] * 4)
    assert_array_equal(pickle.loads(pickle.dumps(result)).score([(np.nan, 1), (25, 0)]), [np.nan, 5])


def test_outliers_by_group_refuses_rows_without_a_place():
    with pytest.raises(InvalidArgumentError, match="Row 5"):
        outliers_by_group(GlobalDetector(), on_line([*B, np.nan]), [1] * 6)


def test_groups_give_one_value_for_every_row():
    xs, labels = [*B, *np.multiply(B, 10), 5], [*[7, 7.0] * 2, np.int8(7), None, *[float("nan")] * 3, None, "alone"]
    result = global_outliers(on_line(xs), groups=labels)
    assert_array_equal(result.scores, [1, 1, 2, 4, 13, 10, 10, 20, 40, 130, np.nan])
    assert result.notes[-1] == "Group too small to judge"
    assert {label: fit.threshold for label, fit in result.fits.items()} == {7: 8.5, None: 85}
    assert repr(result) == "<Global outliers: 2 of 10 points; 1 not judged; 3 groups by group; no CRS>"
    with pytest.raises(AttributeError, match="fits"):
        result.flags([1])


def test_each_group_is_judged_against_its_part_of_the_reference():
    new, trusted = on_line([30, 30, 30]), on_line([*B, *np.add(B, 11)])
    result = global_outliers(new, groups=list("abc"), reference=trusted, reference_groups=list("aaaaabbbbb"))
    assert_array_equal(result.scores, [10, 1, np.nan])
    assert result.is_outlier.tolist() == [True, False, False]
    assert result.notes[2] == "Group has no reference points"
    with pytest.warns(UserWarning, match="against all of it"):
        assert global_outliers(new, groups=list("abc"), reference=trusted).scores.tolist() == [1, 1, 1]


def test_misplaced_records_in_an_array():
    points = np.random.default_rng(0).random((60, 2)) * (3, 2) + (-67, -18)
    truth = points[0].copy()
    points[0], points[1] = truth[::-1], np.nan
    result = misplaced_records(points, ellipsoid=WGS84)
    assert result.causes.tolist() == ["swapped"] + [None] * 59
    assert_array_equal(result.fixes[0], truth)
    assert result.notes[0].startswith("The coordinates are swapped")
    assert np.flatnonzero(np.isnan(result.scores)).tolist() == [1]
    assert repr(result) == "<Misplaced records: 1 of 59 points; 1 not judged; 1 with a fix; longitude and latitude>"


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
        assert isinstance(result, core.Result)
        assert repr(pickle.loads(pickle.dumps(result))) == repr(alone)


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
