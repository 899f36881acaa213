"""Lines and polygons in Python, against GEOS on the plane and against pyproj on the ellipsoid."""

import pickle

import numpy as np
import pytest
import shapely
from geopandas import GeoDataFrame, GeoSeries
from numpy.testing import assert_allclose, assert_array_equal
from shapely import LineString, Point, Polygon, affinity, box
from support.shapes import assorted, geodesic_distance, kth_distances, parcels, squares

from spatial_outliers.core import global_outliers, local_outliers, misplaced_records, suggest_sites


def scores(shapes, k=1, crs=None, reference=None, **settings):
    reference = None if reference is None else GeoSeries(reference, crs=crs)
    return global_outliers(GeoSeries(shapes, crs=crs), k, reference=reference, **settings).scores


def flagged(shapes, **settings):
    return np.flatnonzero(global_outliers(GeoSeries(shapes), **settings).is_outlier).tolist()


def distance(first, second, crs=None):
    """It must be the same in both directions, and whether or not one is the reference."""
    found = [*scores([first, second], crs=crs)]
    found += [*scores([first], crs=crs, reference=[second]), *scores([second], crs=crs, reference=[first])]
    assert_allclose(found, found[0], rtol=1e-5)
    return found[0]


@pytest.mark.parametrize("k", [1, 2, 7, 40])
@pytest.mark.parametrize(("count", "side"), [(41, 3000), (150, 300), (300, 3000)])
def test_distances_are_those_of_geos(count, side, k):
    shapes = assorted(count, count, side)
    others = assorted(50, k, side)
    assert_allclose(scores(shapes, k), kth_distances(shapes, k), atol=1e-9)
    assert_allclose(scores(others, k, reference=shapes), kth_distances(others, k, shapes), atol=1e-9)


@pytest.mark.parametrize("k", [1, 3])
def test_points_and_shapes_serve_as_each_others_reference(k):
    shapes = assorted(90)
    points = shapely.points(np.random.default_rng(1).uniform(0, 1000, (200, 2)))
    assert_allclose(scores(points, k, reference=shapes), kth_distances(points, k, shapes), atol=1e-9)
    assert_allclose(scores(shapes, k, reference=points), kth_distances(shapes, k, points), atol=1e-9)


@pytest.mark.parametrize("k", [1, 3])
def test_many_small_shapes_beside_a_long_coast_and_long_straight_lines(k):
    random = np.random.default_rng(2)
    angles = np.linspace(0, 2 * np.pi, 20_000)
    radii = 4000 + 900 * np.sin(9 * angles) + random.normal(0, 3, len(angles))
    coast = Polygon(radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
    lines = shapely.linestrings(random.uniform(-9000, 9000, (5, 2, 2)))
    shapes = np.concatenate([squares(random.uniform(-9000, 9000, (6000, 2))), lines, [coast]])
    sample = np.r_[0:6000:40, 6000:6005]
    # Each is its own nearest in the brute force.
    assert_allclose(scores(shapes, k)[sample], kth_distances(shapes[sample], k + 1, shapes), atol=1e-8)


WITH_HOLE = box(0, 0, 100, 100).difference(box(20, 20, 80, 80))
BOW_TIE = Polygon([(0, 0), (100, 100), (100, 0), (0, 100)])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (WITH_HOLE, box(5, 5, 10, 10), 0),
        (WITH_HOLE, box(45, 45, 50, 50), 25),
        (WITH_HOLE, Point(50, 50), 30),
        (WITH_HOLE.exterior, Point(5, 50), 5),
        (WITH_HOLE, shapely.MultiLineString([[(200, 0), (300, 0)], [(5, 5), (6, 6)]]), 0),
        (LineString([(0, 0), (10, 10)]), LineString([(0, 10), (10, 0)]), 0),
        (LineString([(0, 0), (1, 1)]), LineString([(4, 4), (9, 9)]), 18**0.5),
        (box(0, 4, 10, 6), box(4, 0, 6, 10), 0),
        (BOW_TIE, Point(10, 50), 0),
        (BOW_TIE, Point(50, 10), 800**0.5),
        (shapely.MultiPolygon([box(0, 0, 10, 10), box(2, 2, 12, 12)]), Point(5, 5), 0),
        (Polygon([(0, 0), (5, 0), (9, 0)]), Point(7, 2), 2),
        (LineString([(1, 1), (1, 1)]), Polygon([(4, 5)] * 4), 5),
        (shapely.GeometryCollection([Point(50, 50), LineString([(0, 0), (1, 0)])]), box(50, 53, 60, 60), 3),
        (LineString([(0, 0, 5), (9, 0, 70)]), LineString([(0, 2, 0), (9, 2, 0)]), 2),
    ],
)
def test_holes_containment_crossings_and_invalid_shapes(first, second, expected):
    assert distance(first, second) == pytest.approx(expected, abs=1e-12)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_shape_without_a_place_is_noted():
    odd = [None, Polygon(), LineString([(0, 0), (np.nan, 1)]), LineString([(0, 0), (np.inf, 1)])]
    result = global_outliers(GeoSeries([*odd, shapely.MultiPoint([(0, 0), (1, 1)]), *squares([(0, 0), (0, 13)])]))
    assert [note.split()[0] for note in result.notes[:5]] == ["No", "No", "Empty", "Empty", "Several"]
    assert_array_equal(result.scores, [*[np.nan] * 5, 3, 3])


def test_the_largest_forest_is_not_the_most_isolated():
    patches = [box(0, 0, 5000, 5000), *squares([(5020, 30 * step) for step in range(9)]), box(5400, 0, 5410, 10)]
    assert flagged(patches) == [10]


def test_equal_shapes_count_once_unless_every_feature_is_counted():
    remote = box(500, 0, 510, 10)
    shapes = np.array([*squares([(0, 0), (15, 0), (30, 0)]), remote, shapely.normalize(remote)])
    assert_array_equal(scores(shapes), [5, 5, 5, 460, 460])
    for k in (1, 2, 3):
        assert_array_equal(scores(shapes, k, coincident="features"), kth_distances(shapes, k))


def test_ties_share_a_rank_and_a_verdict():
    shapes = [*squares([(12 * step, 0) for step in range(18)]), *squares([(0, 110), (0, -110)])]
    result = global_outliers(GeoSeries(shapes).rotate(31, origin=(0, 0)).translate(5e5, 4e6), percent=5)
    assert_array_equal(result.ranks, [3] * 18 + [1, 1])
    assert result.is_outlier.sum() == 2


def test_groups_are_measured_apart():
    frame = GeoDataFrame({"kind": np.arange(100) % 5}, geometry=assorted(100))
    roads = GeoDataFrame({"kind": np.arange(40) % 4}, geometry=assorted(40, 1))
    alone = global_outliers(frame, 2, groups="kind")
    against = global_outliers(frame, groups="kind", reference=roads)
    for kind in range(4):
        shapes = frame.geometry.to_numpy()[kind::5]
        assert_allclose(alone.scores[kind::5], kth_distances(shapes, 2), atol=1e-9)
        assert_allclose(
            against.scores[kind::5], kth_distances(shapes, 1, roads.geometry.to_numpy()[kind::4]), atol=1e-9
        )
    assert set(against.notes[4::5]) == {"Group has no reference points"}


def test_among_parcels_only_what_lies_well_apart_is_flagged():
    assert flagged(parcels()) == []
    beyond_a_sliver_or_a_street = squares([(600.01, 0), (612, 200)], 30)
    remote = squares([(1500, 0), (0, 1400), (-900, 0)], 30)
    assert flagged([*remote, *beyond_a_sliver_or_a_street, *parcels()]) == [0, 1, 2]
    assert flagged([remote[0], *parcels(3)]) == [0]


def test_where_many_stand_free_among_touching_ones_their_gaps_set_the_threshold():
    gaps = np.random.default_rng(3).uniform(20, 60, 150)
    detached = squares(np.column_stack([(gaps + 10).cumsum(), np.full(150, -100)]))
    assert flagged([box(0, 900, 10, 910), *detached, *parcels(side=10)]) == [0]


@pytest.mark.parametrize("k", [1, 2])
def test_the_nearest_shape_is_that_with_the_nearest_edge_and_goes_by_its_name(k):
    rng = np.random.default_rng(5)
    lines = [LineString(start + rng.normal(0, 60, (12, 2)).cumsum(axis=0)) for start in rng.uniform(0, 3000, (40, 2))]
    lake = LineString([(500, 500), (501, 500)]).buffer(300)
    roads = GeoDataFrame({"name": [f"Road {row}" for row in range(41)]}, geometry=[*lines, lake])
    buildings = GeoSeries(squares(rng.uniform(0, 3000, (500, 2))))
    result = global_outliers(buildings, k, reference=roads)
    distances = np.array([roads.distance(each) for each in buildings])
    assert distances[range(500), result.nearest_rows] == pytest.approx(distances.min(axis=1))
    assert result.to_frame()["NEAREST"].tolist() == roads["name"][result.nearest_rows].tolist()


def test_a_reference_of_another_kind_leaves_the_threshold_to_the_input():
    roads = GeoSeries([LineString([(100 * step, 0), (100 * step + 100, 0)]) for step in range(30)])
    setbacks = [*np.random.default_rng(4).uniform(150, 300, 99), 900]
    buildings = GeoSeries(squares(np.column_stack([np.arange(100) * 25, setbacks])))
    result = global_outliers(buildings, reference=roads)
    first, third = np.quantile(setbacks, [0.25, 0.75])
    assert result.threshold == pytest.approx(third + 1.5 * (third - first))
    assert np.flatnonzero(result.is_outlier).tolist() == [99]
    assert global_outliers(buildings, reference=roads, threshold=200).threshold == 200
    assert (
        global_outliers(buildings[:19].translate(0, 5), reference=buildings).threshold
        == global_outliers(buildings).threshold
    )


def test_near_misses_and_the_edge_of_the_data():
    grid = 20 * np.indices((20, 20)).reshape(2, -1).T
    around_a_clearing = grid[np.abs(grid - 200).max(axis=1) > 60]
    # The far end of the line is the edge of the data. Its middle is not near the edge.
    shapes = [box(200, 200, 210, 210), LineString([(200, 450), (200, 1500)]), *squares(around_a_clearing)]
    found = global_outliers(GeoSeries(shapes)).detection
    assert np.flatnonzero(found.is_outlier).tolist() == [0, 1]
    assert np.flatnonzero(found.is_on_edge).tolist() == [1]
    assert global_outliers(GeoSeries(shapes), threshold=99).detection.near_misses[:2].tolist() == [0, 1]


def test_a_saved_result_scores_new_points_and_shapes():
    shapes = assorted(60)
    new = assorted(30, 1)
    result = pickle.loads(pickle.dumps(global_outliers(GeoSeries(shapes), 2)))
    assert_allclose(result.score(GeoSeries(new)), kth_distances(new, 2, shapes), atol=1e-9)
    assert_allclose(result.score([(5, 5)]), kth_distances(np.array([Point(5, 5)]), 2, shapes))


def test_a_projected_crs_gives_metres():
    shapes = GeoSeries(assorted(60), crs=2263).translate(1e6, 2e5)  # in US feet
    assert_allclose(global_outliers(shapes).scores, kth_distances(shapes.to_numpy(), 1) * 1200 / 3937, atol=1e-8)


@pytest.mark.parametrize(
    ("longitude", "latitude", "degrees"), [(10, 50, 0.001), (-70, -30, 3), (180, 65, 2), (0, 80, 9), (120, 0, 60)]
)
def test_on_the_ellipsoid_distances_are_those_of_pyproj(longitude, latitude, degrees):
    random = np.random.default_rng(5)
    corners = random.uniform(-0.7, 0.7, (9, 1, 2)) + random.uniform(-0.3, 0.3, (9, 3, 2))
    corners = (longitude, latitude) + degrees * corners
    shapes = [*shapely.polygons(corners[:4]), *shapely.linestrings(corners[4:8]), Point(corners[8, 0])]
    expected = [[0 if a.intersects(b) else geodesic_distance(a, b) for b in shapes] for a in shapes]
    as_stored = shapely.transform(shapes, lambda xy: np.column_stack([(xy[:, 0] + 180) % 360 - 180, xy[:, 1]]))
    for k in (1, 4, 8):
        assert_allclose(scores(as_stored, k, 4326), np.sort(expected)[:, k], rtol=0.002)


CAP = Polygon([(longitude, -70) for longitude in range(-180, 180, 30)])
ANTARCTICA = Polygon([(-180, -90), *((longitude, -70) for longitude in range(-180, 181, 30)), (180, -90)])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (box(179, 0, 180, 1), box(-180, 0, -179, 1), 0),
        (box(179, 0, 179.9, 1), box(-179.9, -1, -179, 0), 22_264),
        (box(179, 0, -179, 1), Point(-179.5, 0.5), 0),
        (box(179, 0, 181, 1), Point(-179.5, 0.5), 0),
        (box(179, 0, -179, 1), Point(170, 0), 1_001_875),
        (LineString([(179, 0), (-179, 1)]), LineString([(-179.5, 0), (-179.5, 1)]), 0),
        (box(-180, -10, 180, 10), Point(33, 0), 0),
        (LineString([(0, 60), (40, 60)]), Point(17.3, 60), 0),
        (LineString([(0, 60), (40, 60)]), Point(17.3, 60.00001), 1.114),
        (CAP, Point(179, -80), 0),
        (CAP, Point(179, -69), 111_554),
        (affinity.scale(CAP, 1, -1, origin=(0, 0)), Point(-179, 89), 0),
        (ANTARCTICA, Point(180, -80), 0),
        (ANTARCTICA, Point(5, -69), 111_554),
    ],
)
def test_the_antimeridian_the_poles_and_long_edges(first, second, expected):
    assert distance(first, second, 4326) == pytest.approx(expected, rel=0.002)


def test_an_edge_is_straight_in_its_own_crs():
    road = GeoSeries([LineString([(0, 5e6), (2e6, 8e6)])], crs=3857)
    beside = GeoSeries([Point(1e6, 6.5e6 + 100)], crs=3857).to_crs(4326)
    expected = geodesic_distance(beside[0], road.clip_by_rect(999e3, 0, 1001e3, 9e6).to_crs(4326)[0])
    assert global_outliers(beside, reference=road).scores[0] == pytest.approx(expected, rel=0.002)


def test_a_shape_that_leaves_the_globe_is_noted():
    shapes = [LineString([(0, 0), (0, 1), (0, 2), (0, 95)]), box(0, -90.00000001, 1, -89), box(0, 5, 1, 6)]
    notes = global_outliers(GeoSeries(shapes, crs=4326)).notes
    assert notes.tolist() == ["Latitude or longitude out of range", None, None]


def test_misplaced_records_judges_a_shape_by_a_point_on_it():
    shapes = GeoSeries(assorted(120)).scale(1e-4, 1e-4, origin=(0, 0)).translate(-87.7, 41.8).to_numpy().copy()
    right = shapes[2]  # a ring, whose centroid is not on it
    shapes[2] = affinity.scale(right, -1, 1, origin=(0, 0))
    result = misplaced_records(GeoSeries(shapes, crs=4326))
    assert np.flatnonzero(result.is_outlier).tolist() == [2]
    assert result.causes[2] == "sign"
    assert right.contains(Point(result.fixes[2]))
    assert shapely.distance(shapes, shapely.points(result.detection.records.coordinates)).max() < 1e-12


@pytest.mark.parametrize("function", [local_outliers, suggest_sites])
def test_what_takes_only_points_names_global_outliers(function):
    with pytest.raises(ValueError, match="global_outliers"):
        function(GeoSeries(parcels()))


def test_heights_are_for_points():
    with pytest.raises(ValueError, match="Leave out use_z"):
        global_outliers(GeoSeries(parcels()), use_z=True)
