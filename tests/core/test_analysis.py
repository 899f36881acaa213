"""The whole analysis, without QGIS."""

import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.definitions import B, on_line

from spatial_outliers.core import WGS84, GlobalDetector, LocalDetector, TooFewError
from spatial_outliers.core.analysis import Counts, analyse
from spatial_outliers.core.crs import Crs
from spatial_outliers.core.points import Points, Reason
from spatial_outliers.core.rules.decision import Origin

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
    return Points.of(np.array(coordinates, float), **facts)


def run(detector, judged, reference=None):
    return analyse(detector, judged, reference, "automatic", transform)


def test_every_row_gets_a_verdict_or_a_reason():
    analysis = run(GlobalDetector(), points(on_line([*B, np.inf, 5]), "aaaaaab"))
    assert analysis.scores[:5].tolist() == [1, 1, 2, 4, 13]
    assert analysis.ranks[:5].tolist() == [4, 4, 3, 2, 1]
    assert analysis.points.reasons[4:].tolist() == [Reason.NONE, Reason.INVALID_COORDINATES, Reason.GROUP_TOO_SMALL]
    assert [group.counts for group in analysis.groups] == [Counts(1, 4, 1), Counts(0, 0, 1)]


def test_a_reference_is_matched_by_label():
    reference = points(on_line([*B, *(x + 1000 for x in B), 7]), "bbbbbaaaaaz")
    analysis = run(GlobalDetector(), points(on_line([2, 2, 2]), "abc"), reference)
    assert analysis.scores[:2].tolist() == [998, 1]
    assert [group.reason for group in analysis.groups] == [Reason.NONE, Reason.NONE, Reason.NO_REFERENCE]


def test_each_group_is_measured_on_the_plane_only_where_that_is_true():
    coordinates = np.r_[on_line(B), on_line(B) + (0, 60 * METRES_PER_DEGREE[1])]
    analysis = run(GlobalDetector(), points(coordinates, "eeeeennnnn", crs=PLATE_CARREE))
    assert [group.metric.on_ellipsoid for group in analysis.groups] == [False, True]
    assert_allclose(analysis.scores[[4, 9]], [13, 6.5], rtol=0.005)


@pytest.mark.parametrize(
    ("detector", "origin"),
    [
        (GlobalDetector(), Origin.SENSITIVITY),
        (GlobalDetector(percent=5), Origin.PERCENT),
        (LocalDetector(threshold=2), Origin.FIXED),
        (LocalDetector(), Origin.NOTHING_STOOD_OUT),
    ],
)
def test_a_decision_records_where_it_came_from(detector, origin):
    assert run(detector, points(np.indices((9, 9)).reshape(2, -1).T)).result.decision.origin is origin


@pytest.mark.parametrize("detector", [LocalDetector(), GlobalDetector()])
def test_an_analysis_is_immutable_and_pickles(detector):
    given = points(np.random.default_rng(0).standard_t(2, (300, 2)), "ab" * 149 + "cc")
    analysis = run(detector, given)
    assert given.usable.all()
    with pytest.raises(ValueError, match="read-only"):
        analysis.scores[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        analysis.counts = None
    copy = pickle.loads(pickle.dumps(analysis))
    assert_array_equal(copy.is_outlier, analysis.is_outlier)
    assert copy.results[0].score([(9, 9)]) == analysis.results[0].score([(9, 9)])


def test_an_error_pickles_with_its_values():
    with pytest.raises(TooFewError) as refusal:
        run(GlobalDetector(7), points(on_line(B), name="wells"))
    assert vars(pickle.loads(pickle.dumps(refusal.value))) == vars(TooFewError(5, 8, False, "wells"))
