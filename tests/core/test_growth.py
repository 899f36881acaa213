"""Inputs on which time or memory could run away. The tests count work and bytes, never seconds."""

import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest
import shapely
from geopandas import GeoSeries
from numpy.testing import assert_allclose
from support.shapes import geodesic_distance, kth_distances

from spatial_outliers.core import WGS84, global_outliers, progress, suggest_sites
from spatial_outliers.core.space.boxes import Boxes

MEGABYTE = 1e6


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def boxes_tried(monkeypatch):
    """Gives a function that runs a job, and counts the boxes that it takes up."""
    counts = []
    take = Boxes.take
    monkeypatch.setattr(Boxes, "take", lambda boxes, numbers: counts.append(len(numbers)) or take(boxes, numbers))

    def count(job):
        counts.clear()
        job()
        return sum(counts)

    return count


def overlapping(count):
    corners = np.random.default_rng(0).uniform(0, 100, (count, 2))
    return shapely.box(*corners.T, *(corners + 1000).T)


def nested(count):
    return shapely.buffer(shapely.Point(0, 0), np.arange(1.0, count + 1), quad_segs=2)


def diagonals(count, gap=10):
    """Parallel lines of different lengths, each far longer than the gap to the next."""
    random = np.random.default_rng(0)
    across = gap * random.uniform(0.5, 1.5, count).cumsum()
    along = random.uniform((0, 60_000), (30_000, 90_000), (count, 2))
    return shapely.linestrings(np.stack([along + across[:, None], along - across[:, None]], axis=-1))


def in_degrees(shapes):
    return GeoSeries(shapely.transform(shapes, lambda xy: xy / 100_000 + (10, 50)), crs=4326)


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("layout", [overlapping, nested])
def test_polygons_that_all_overlap_are_not_listed_pair_by_pair(layout, k):
    shapes = GeoSeries([shapely.box(30_000, 0, 30_001, 1), *layout(3000)])
    found = []
    assert peak_bytes(lambda: found.append(global_outliers(shapes, k).scores)) < 50 * MEGABYTE
    assert found[0][0] == pytest.approx(np.sort(shapes.distance(shapes[0]))[k])
    assert not found[0][1:].any()


def test_nor_are_points_with_all_the_polygons_around_them(boxes_tried):
    polygons = GeoSeries(overlapping(4000))
    points = GeoSeries(shapely.points(np.random.default_rng(1).uniform(200, 900, (4000, 2))))
    for shapes, reference in ((polygons, points), (points, polygons)):
        assert not global_outliers(shapes, reference=reference).scores.any()
        assert boxes_tried(partial(global_outliers, shapes, reference=reference)) < 4000 * 4000 / 4


def test_a_polygon_with_thousands_of_teeth_is_crossed_a_batch_at_a_time():
    x = np.arange(10_000)
    comb = shapely.Polygon([*zip(x, x % 2 * 1000.0), (10_000, -5), (0, -5)])
    points = shapely.points(np.random.default_rng(0).uniform(0, (10_000, 1000), (1000, 2)))
    found = []
    peak = peak_bytes(lambda: found.append(global_outliers(GeoSeries(points), reference=GeoSeries([comb])).scores))
    assert peak < 100 * MEGABYTE
    assert_allclose(found[0], shapely.distance(points, comb), atol=1e-9)


@pytest.mark.parametrize("gap", [10, 50])
def test_four_times_the_parallel_diagonals_take_about_four_times_the_work(gap, boxes_tried):
    few, many = (boxes_tried(partial(global_outliers, GeoSeries(diagonals(count, gap)))) for count in (500, 2000))
    assert many < 6 * few


@pytest.mark.parametrize("k", [1, 4])
def test_slanting_shapes_are_as_far_apart_as_in_geos(k):
    lines = diagonals(150)
    zigzags = shapely.transform(shapely.segmentize(lines[1::3], 3000), lambda xy: xy + np.sin(xy))
    shapes = np.concatenate([lines[::3], zigzags, shapely.buffer(lines[2::3], 2, quad_segs=1)])
    points = shapely.points(np.random.default_rng(1).uniform(0, 90_000, (300, 1)) + np.linspace(0, (2000, 0), 300))
    assert_allclose(global_outliers(GeoSeries(shapes), k).scores, kth_distances(shapes, k), atol=1e-8)
    for some, others in ((points, shapes), (shapes, points)):
        found = global_outliers(GeoSeries(some), k, reference=GeoSeries(others))
        assert_allclose(found.scores, kth_distances(some, k, others), atol=1e-8)


def test_on_the_ellipsoid_they_are_as_far_apart_as_in_pyproj():
    lines = in_degrees(diagonals(6, 400))
    gaps = [np.inf, *map(geodesic_distance, lines, lines[1:]), np.inf]
    assert_allclose(global_outliers(lines).scores, np.minimum(gaps[:-1], gaps[1:]), rtol=0.002)


def test_sites_on_one_parallel_need_no_more_memory_than_others():
    x, y = np.random.default_rng(0).uniform(40, 50, (2, 5000))
    spread, parallel = (
        peak_bytes(lambda y=y: suggest_sites(np.column_stack([x, y]), 1, ellipsoid=WGS84)) for y in (y, y * 0 + 50)
    )
    assert parallel < 3 * spread


@pytest.mark.parametrize(("workers", "tasks"), [(1, 3), (2, 1), (2, 3)])
def test_cancel_reaches_into_a_task_that_would_never_end(workers, tasks):
    callers = []

    def cancel(_):
        callers.append(threading.current_thread())
        raise KeyboardInterrupt

    def endless(_):
        while True:
            progress.allow_cancel()

    with pytest.raises(KeyboardInterrupt), progress.reporting(cancel, workers):
        progress.parallel(endless, range(tasks))
    assert callers == [threading.current_thread()]
