"""The main body of a group: what is detached from it, at several sizes, and what must be left alone."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import cdist, squareform
from support.misplaced import OSLO, causes, find, first, squares, town

from spatial_outliers.core import TooFewError, progress
from spatial_outliers.core.detection import Counts
from spatial_outliers.core.errors import SettingError
from spatial_outliers.core.misplaced import MisplacedDetector
from spatial_outliers.core.misplaced.distances import gaps, spanning_trees
from spatial_outliers.core.records import Reason
from spatial_outliers.core.space.metric import Crs


def states(count=3000):
    xy, numbers = squares(count)
    return xy, numbers.tolist()


@pytest.mark.parametrize("sensitivity", ["low", "medium", "high"])
@pytest.mark.parametrize("count", [4, 20, 2000])
def test_a_single_spot_spares_a_kilometre(count, sensitivity):
    stack = [(-71.1, 42.3)] * count
    assert causes(find([(73.1, 33.7), *stack], sensitivity=sensitivity)) == {0: "far"}
    assert causes(find([(-71.1, 42.4), *stack], sensitivity=sensitivity)) == {0: "far"}
    for metres in (0, 5, 900):
        assert causes(find([(-71.1, 42.3 + metres / 111_000), *stack], sensitivity=sensitivity)) == {}


def test_a_single_spot_in_planar_degrees():
    assert causes(find([(-71.1, 42.4), (-71.1, 42.301), *[(-71.1, 42.3)] * 20], distances="planar")) == {0: "far"}


def test_a_huddle_just_offshore_takes_high_sensitivity():
    xy = [*town(30, (176.5, -43.9), 0.4), *town(600, (172, -43.5), (4, 5))]
    assert causes(find(xy, sensitivity="high")) == first(30, "far")
    assert causes(find(xy, sensitivity="low")) == {}


@pytest.mark.parametrize("count", [10, 100, 10_000])
def test_a_remote_part_is_misplaced_up_to_a_fifth(count):
    assert causes(find([*town(count // 5, (13, 58)), *town(count - count // 5)])) == first(count // 5, "far")
    assert causes(find([*town(count * 3 // 10, (13, 58)), *town(count * 7 // 10)])) == {}


def clean_patterns(seed):
    rng = np.random.default_rng(seed)
    yield np.indices((15, 15)).reshape(2, -1).T * 0.01 + OSLO
    yield np.indices((3, 3)).reshape(2, -1).T + 1
    yield np.column_stack([np.arange(1, 50 + 1) / 100, np.zeros(50)])
    yield np.vstack([rng.normal(OSLO, 0.03, (600, 2)), rng.normal((10.5, 61.6), 0.03, (450, 2))])
    yield town(3, seed=seed).repeat(10, axis=0)
    for count in (30, 1000, 20_000):
        yield town(count, seed=seed)
        yield rng.normal(OSLO, 0.03, (count, 2))
    # One city holds most of the records of a country.
    yield np.vstack([rng.normal(OSLO, 0.03, (2500, 2)), town(400, width=6, seed=seed)])
    yield np.vstack([rng.normal(OSLO, 0.01, (2500, 2)), rng.normal(town(20, width=20, seed=seed).repeat(15, 0), 0.003)])
    # The whole globe, where every repair fits.
    yield np.column_stack([rng.uniform(-180, 180, 500), np.degrees(np.arcsin(rng.uniform(-1, 1, 500)))])


@pytest.mark.parametrize("seed", range(3))
def test_clean_patterns_are_left_alone(seed):
    for number, xy in enumerate(clean_patterns(seed)):
        assert (number, causes(find(xy)), causes(find(xy, crs=Crs()))) == (number, {}, {})


@pytest.mark.parametrize("count", [100, 10_000])
def test_scattered_errors_are_no_countryside(count):
    wrong = count * 15 // 100
    found = find([*town(wrong, width=40, seed=1), *town(count - wrong)])
    assert found.is_outlier[:wrong].mean() > 0.99
    assert not found.is_outlier[wrong:].any()


def test_scattered_errors_are_no_stepping_stones():
    scattered = town(1000, width=4, seed=1)
    found = find([*scattered, *town(100_000, width=(0.4, 0.2))])
    assert found.is_outlier[:1000].mean() > 0.7
    assert not found.is_outlier[1000:].any()


def test_the_straits_of_an_island_chain_do_not_hide_a_remote_stack():
    islands = [town(count, (lon, 21), 0.3) for count, lon in [(30, -159.5), (120, -158), (25, -156.8), (35, -155.5)]]
    assert causes(find([(-157, 27)] * 10 + np.vstack(islands).tolist())) == first(10, "far")


def test_the_antimeridian_is_no_gap():
    xy = np.vstack([(170, -17), town(300, (179.9, -17), 0.3)])
    wrapped = np.column_stack([(xy[:, 0] + 180) % 360 - 180, xy[:, 1]])
    assert causes(find(xy)) == causes(find(wrapped)) == {0: "far"}
    assert_allclose(find(xy).scores, find(wrapped).scores)


def test_a_record_inside_the_next_state_is_found_and_one_at_the_border_is_not():
    xy, labels = states()
    found = find([(22.9, 41), (22.021, 41.5), *xy], [0, 0, *labels])
    assert causes(found) == {0: "other_group"}
    assert found.notes()[0].endswith("among the records of 1.")
    assert found.scores[0] < found.groups[0].threshold


def test_an_island_is_not_in_the_next_state():
    xy, labels = states()
    assert causes(find([(19.101, 41), *xy], [0, *labels])) == {}


def test_groups_that_mingle_are_no_evidence():
    xy = np.vstack([(23.601, 43), town(300, (22, 43), 2), town(900, (22.5, 43), 3, seed=1)])
    assert causes(find(xy, [0] * 301 + [1, 2, 3] * 300)) == {}


def test_many_small_groups_each_have_their_own_body():
    rng = np.random.default_rng(0)
    sizes = rng.integers(8, 40, 300)
    xy = rng.uniform(20, 60, (300, 2)).repeat(sizes, axis=0) + rng.random((sizes.sum(), 2)) / 10
    wrong = sizes.cumsum() - 1
    xy[wrong, 0] *= -1
    assert causes(find(xy, np.arange(300).repeat(sizes).tolist())) == dict.fromkeys(wrong.tolist(), "sign")


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_rows_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    xy, labels = states(1500)
    xy, labels = xy.round(1), np.array(labels)  # for ties
    xy[:10], xy[10:20], labels[20:60] = 0, xy[10:20, ::-1], rng.integers(9, size=40)
    order = rng.permutation(len(xy))
    found, shuffled = find(xy, labels.tolist()), find(xy[order], labels[order].tolist())
    assert {"zero", "swapped", "other_group"} <= set(causes(found).values())
    for column in ("scores", "ranks", "causes", "fixes", "finding_ids", "finding_sizes"):
        assert_array_equal(getattr(found, column)[order], getattr(shuffled, column))


def test_gaps_ranks_and_the_least_distance():
    body = np.indices((6, 6)).reshape(2, -1).T + 100
    xy = [(135, 100), (100, 155), (100, 155), (90, 100), *body]
    found = find(xy, crs=Crs())
    assert found.scores[:5].tolist() == [30, 50, 50, 10, 0]
    assert found.ranks[:6].tolist() == [3, 1, 1, 4, 5, 5]
    assert list(causes(find(xy, crs=Crs(), min_distance=30))) == [0, 1, 2]
    assert list(causes(find(xy, crs=Crs(), min_distance=30.1))) == [1, 2]


def test_the_least_distance_is_measured_over_the_ground():
    xy = [(110, 0.001), *town(20, (20, 0.001), 0.0001)]
    assert find(xy).scores[0] == pytest.approx(10_019_000, rel=0.002)
    assert [find(xy, min_distance=metres).counts.outliers for metres in (9.9e6, 10.1e6, 1e9)] == [1, 0, 0]


def test_rows_that_cannot_be_judged():
    found = find([(np.nan, 1), *town(5), (10.511, 59.91), (10.512, 59.9), (10, 98)], "aaaaaabbb")
    small = Reason.GROUP_TOO_SMALL
    assert found.records.reasons.tolist() == [Reason.INVALID_COORDINATES, 0, 0, 0, 0, 0, small, small, 0]
    assert causes(found) == {8: "impossible"}
    assert [(group.counts, group.reason) for group in found.groups] == [(Counts(0, 5, 1), 0), (Counts(1, 0, 2), small)]
    assert find(town(4), "abab").counts == Counts(0, 0, 4)
    with pytest.raises(TooFewError):
        find(town(4))


@pytest.mark.parametrize("settings", [{"sensitivity": "extreme"}, {"min_distance": -1}, {"min_distance": np.nan}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(SettingError):
        MisplacedDetector(**settings)


def test_findings_are_read_only_and_pickle():
    found = find([(0, 0), *town(9)])
    assert causes(pickle.loads(pickle.dumps(found))) == {0: "zero"}
    with pytest.raises(ValueError, match="read-only"):
        found.causes[0] = 0


def test_progress_only_rises():
    xy, labels = states()
    xy[:5] *= -1
    seen = []
    with progress.reporting(seen.append, workers=2):
        find(xy, labels)
    assert (np.diff(seen) > -1e-12).all()
    assert seen[-1] == pytest.approx(1)


@pytest.mark.parametrize("size", [2, 3, 8, 21])
def test_gaps_are_those_of_single_linkage(size):
    groups = np.arange(3).repeat([35, 38, 37])
    xy = np.random.default_rng(size).normal(size=(len(groups), 2)) ** 3
    turns, steps = spanning_trees(xy, groups)
    for group in range(3):
        rows = np.flatnonzero(groups == group)
        rows = rows[turns[rows].argsort()]
        joins_at = squareform(cophenet(linkage(squareform(cdist(xy[rows], xy[rows])), "single")))
        assert_allclose(gaps(steps[None, rows], size)[0], np.sort(joins_at, axis=1)[:, size - 1])


def test_a_group_too_small_to_judge_is_held_against_the_whole_layer():
    xy = [OSLO[::-1], (30, 20), *town(60)]
    assert causes(find(xy, (np.arange(62) // 3).tolist())) == causes(find(xy)) == {0: "swapped", 1: "far"}


def test_a_remote_group_with_a_body_of_its_own_is_left_alone():
    assert causes(find([*town(8, (30, 20)), *town(200)], [0] * 8 + [1] * 200)) == {}


def test_a_whole_group_that_is_swapped_is_not_hidden():
    assert causes(find([*town(8)[:, ::-1], *town(200, seed=1)], [0] * 8 + [1] * 200)) == first(8, "swapped")


def test_findings_are_numbered_from_the_worst():
    found = find([(12, 59.9), (40, 50), (40, 50), (500, 70), *town(50)])
    assert found.finding_ids[:5].tolist() == [2, 1, 1, 0, -1]
