"""The whole detection, without QGIS."""

import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.definitions import B, on_line

from spatial_outliers.core import WGS84, GlobalDetector, LocalDetector, TooFewError
from spatial_outliers.core.detection import Counts
from spatial_outliers.core.errors import NoEllipsoidError, NotDegreesError, SettingError
from spatial_outliers.core.outliers import find_outliers, place_groups
from spatial_outliers.core.outliers.thresholds import Basis
from spatial_outliers.core.records import Reason, Records
from spatial_outliers.core.space.metric import Crs

DEGREES = Crs("degrees", "wkt", ellipsoid=WGS84)
# True to scale on the equator, and twice too wide at 60°.
PLATE_CARREE = Crs("plate carrée", "wkt", ellipsoid=WGS84, base=DEGREES)
METRES_PER_DEGREE = np.array([111_319.5, 110_574.3])


def transform(xy, source, target):
    return xy if source == target else xy / METRES_PER_DEGREE if target == DEGREES else xy * METRES_PER_DEGREE


def points(coordinates, labels=None, **facts):
    if labels:
        distinct = tuple(dict.fromkeys(labels))
        facts |= {"groups": np.array(list(map(distinct.index, labels))), "labels": distinct, "grouped_by": "kind"}
    return Records.of(np.array(coordinates, float), **facts)


def run(detector, judged, reference=None):
    return find_outliers(detector, judged, place_groups(judged, reference, "automatic", transform))


def test_every_row_gets_a_verdict_or_a_reason():
    detection = run(GlobalDetector(), points(on_line([*B, np.inf, 5]), "aaaaaab"))
    assert detection.scores[:5].tolist() == [1, 1, 2, 4, 13]
    assert detection.ranks[:5].tolist() == [4, 4, 3, 2, 1]
    assert detection.records.reasons[4:].tolist() == [Reason.NONE, Reason.INVALID_COORDINATES, Reason.GROUP_TOO_SMALL]
    assert [group.counts for group in detection.groups] == [Counts(1, 4, 1), Counts(0, 0, 1)]


def test_a_reference_is_matched_by_label():
    reference = points(on_line([*B, *(x + 1000 for x in B), 7]), "bbbbbaaaaaz")
    detection = run(GlobalDetector(), points(on_line([2, 2, 2]), "abc"), reference)
    assert detection.scores[:2].tolist() == [998, 1]
    assert [group.reason for group in detection.groups] == [Reason.NONE, Reason.NONE, Reason.NO_REFERENCE]


def test_each_group_is_measured_on_the_plane_only_where_that_is_true():
    coordinates = np.r_[on_line(B), on_line(B) + (0, 60 * METRES_PER_DEGREE[1])]
    detection = run(GlobalDetector(), points(coordinates, "eeeeennnnn", crs=PLATE_CARREE))
    assert [group.metric.on_ellipsoid for group in detection.groups] == [False, True]
    assert_allclose(detection.scores[[4, 9]], [13, 6.5], rtol=0.005)


@pytest.mark.parametrize(
    ("detector", "basis"),
    [
        (GlobalDetector(), Basis.SENSITIVITY),
        (GlobalDetector(percent=5), Basis.PERCENT),
        (LocalDetector(threshold=2), Basis.FIXED),
        (LocalDetector(), Basis.NOTHING_STOOD_OUT),
    ],
)
def test_a_decision_records_where_it_came_from(detector, basis):
    assert run(detector, points(np.indices((9, 9)).reshape(2, -1).T)).fit.cutoff.basis is basis


@pytest.mark.parametrize("detector", [LocalDetector(), GlobalDetector()])
def test_a_detection_is_immutable_and_pickles(detector):
    given = points(np.random.default_rng(0).standard_t(2, (300, 2)), "ab" * 149 + "cc")
    detection = run(detector, given)
    assert given.usable.all()
    with pytest.raises(ValueError, match="read-only"):
        detection.scores[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        detection.scores = None
    copy = pickle.loads(pickle.dumps(detection))
    assert_array_equal(copy.is_outlier, detection.is_outlier)
    assert copy.fits[0].model.score(np.ones((1, 2))) == detection.fits[0].model.score(np.ones((1, 2)))


def test_an_error_pickles_with_its_values():
    with pytest.raises(TooFewError) as refusal:
        run(GlobalDetector(7), points(on_line(B), name="wells"))
    assert vars(pickle.loads(pickle.dumps(refusal.value))) == vars(TooFewError(5, 8, False, "wells", 4))


@pytest.mark.parametrize("error", [NoEllipsoidError("wells", compared=True), SettingError("percent", 99, "Give less.")])
def test_an_error_pickles_with_its_message(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), str(error))


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("coincident", ["features", "locations"])
def test_a_reference_needs_only_k_points_for_a_fixed_threshold(k, coincident):
    centres = points(on_line([0] + [-1, -2][: k - 1] + [1000] + [999, 998][: k - 1]), "a" * k + "b" * k)
    addresses = points(on_line([10, 500, 90_000, 1010, 1500]), "aaabb")
    detection = run(GlobalDetector(k, threshold=50_000, coincident=coincident), addresses, centres)
    assert (detection.scores - (k - 1)).tolist() == [10, 500, 90_000, 10, 500]
    assert np.flatnonzero(detection.is_outlier).tolist() == [2]
    for detector in (GlobalDetector(k), GlobalDetector(k + 1, percent=5), GlobalDetector(k + 1, threshold=9)):
        assert set(run(detector, addresses, centres).records.reasons) == {Reason.REFERENCE_TOO_SMALL}


@pytest.mark.parametrize("detector", [LocalDetector(), GlobalDetector()])
@pytest.mark.parametrize(("count", "swapped"), [(9, 4), (20, 5), (20, 9), (400, 199)])
def test_a_minority_of_impossible_coordinates_is_left_out(detector, count, swapped):
    lon_lat = np.random.default_rng(0).random((count, 2)) + (141, -30)
    lon_lat[:swapped] = lon_lat[:swapped, ::-1]
    detection = run(detector, points(lon_lat, crs=DEGREES))
    assert detection.records.reasons.tolist() == [Reason.OFF_GLOBE] * swapped + [Reason.NONE] * (count - swapped)
    with pytest.raises(NotDegreesError):
        run(detector, points(lon_lat[:, ::-1], crs=DEGREES))


@pytest.mark.parametrize(
    ("detector", "xs", "reason"),
    [
        (LocalDetector(), [0, 1, 3], Reason.GROUP_TOO_SMALL),
        (LocalDetector(), [7] * 9, Reason.TOO_FEW_LOCATIONS),
        (LocalDetector(), [0, 1, 3] * 3, Reason.NONE),
        (GlobalDetector(), [0, 1, 3], Reason.GROUP_TOO_SMALL),
        (GlobalDetector(), [0, 1, 3] * 3, Reason.TOO_FEW_LOCATIONS),
        (GlobalDetector(), [7] * 9, Reason.TOO_FEW_LOCATIONS),
        (GlobalDetector(), [np.nan] * 9, Reason.INVALID_COORDINATES),
    ],
)
def test_a_group_says_why_it_was_not_judged(detector, xs, reason):
    detection = run(detector, points(on_line([*B, *xs]), "a" * 5 + "b" * len(xs)))
    assert [group.reason for group in detection.groups] == [Reason.NONE, reason]
    assert set(detection.records.reasons[5:]) == {reason}


def test_a_group_without_geometry_is_not_called_too_small():
    reasons = np.array([0] * 5 + [Reason.NO_GEOMETRY] * 5, np.uint8)
    detection = run(GlobalDetector(), points(on_line(B * 2), "aaaaabbbbb", reasons=reasons))
    assert detection.groups[1].reason is Reason.NO_GEOMETRY


@pytest.mark.parametrize("labels", [None, "aaaaaabbbca"])
@pytest.mark.parametrize("reference", [None, B * 9])
def test_stacks_are_those_of_the_input_whatever_the_groups_or_the_reference(labels, reference):
    judged = points(on_line([*B, 0, 0, 0, 20, 55, np.nan]), labels)
    trusted = reference and points(on_line(reference), labels and "a" * len(reference))
    assert run(GlobalDetector(), judged, trusted).stacked == 6


@pytest.mark.parametrize(("min_distance", "flagged"), [(0, [0, 2]), (5, [0, 2]), (5.1, [2]), (99, [])])
def test_new_points_are_measured_to_the_inliers_of_the_reference(min_distance, flagged):
    detector = LocalDetector(2, threshold=2, min_distance=min_distance)
    detection = run(detector, points(on_line([-5, 2, 60])), points(on_line([0, 1, 2, 3, 30])))
    assert_array_equal(detection.inlier_distances, [5, np.nan, 57])
    assert np.flatnonzero(detection.is_outlier).tolist() == flagged


def test_only_local_outliers_get_a_distance_and_only_within_their_group():
    given = points(on_line([*B, *(x + 19 for x in B), np.nan]), "aaaaabbbbbb")
    distances = run(LocalDetector(2, threshold=3), given).inlier_distances
    assert_array_equal(distances, ([np.nan] * 4 + [13]) * 2 + [np.nan])
    assert np.isnan(run(GlobalDetector(), given).inlier_distances).all()
