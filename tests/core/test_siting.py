"""New sites, against brute force written from the definitions."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from spatial_outliers.core import WGS84, progress
from spatial_outliers.core.errors import InvalidArgumentError
from spatial_outliers.core.records import Records
from spatial_outliers.core.siting.plan import plan_sites
from spatial_outliers.core.space.area import Area
from spatial_outliers.core.space.metric import Crs

PLANE, DEGREES = Crs(), Crs("degrees", "degrees", ellipsoid=WGS84)
GOALS = pytest.mark.parametrize("goal", ["average", "gap"])


def box(left, bottom, right, top):
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], float)


SQUARE = box(0, 0, 1000, 1000)
LAKE, ISLAND = box(250, 300, 700, 650), box(1100, 0, 1250, 200)
COUNTRY = [[SQUARE, LAKE], [ISLAND]]


def plan(sites, count=1, goal="average", polygons=None, crs=PLANE, weights=None, **layers):
    sites, *others = (Records.of(np.array(xy, float), crs=crs) for xy in (sites, *layers.values()))
    area = None if polygons is None else Area(polygons, crs)
    weights = None if weights is None else np.array(weights, float)
    return plan_sites(sites, count, goal, lambda xy, *_: xy, area=area, weights=weights, **dict(zip(layers, others)))


def within(xy, ring):
    return ((xy >= ring.min(axis=0)) & (xy <= ring.max(axis=0))).all(axis=1)


def in_country(xy):
    return (within(xy, SQUARE) & ~within(xy, box(250.000001, 300.000001, 699.999999, 649.999999))) | within(xy, ISLAND)


def grid(step, right=1250, top=1000):
    return np.mgrid[step / 2 : right : step, step / 2 : top : step].reshape(2, -1).T


def arcs(first, second):
    """Great circles on the mean sphere, which are within 0.6 % of the ellipsoid's geodesics."""
    (x0, y0), (x1, y1) = np.radians(first).T[:, :, None], np.radians(second).T
    share = np.sin((y1 - y0) / 2) ** 2 + np.cos(y0) * np.cos(y1) * np.sin((x1 - x0) / 2) ** 2
    return 2 * 6_371_009 * np.arcsin(np.sqrt(share.clip(0, 1)))


def savings(options, sites, demand, weights, measure=cdist):
    return np.maximum(measure(sites, demand).min(axis=0) - measure(options, demand), 0) @ weights


def assert_each_saves_the_most(found, sites, options, demand, weights, measure=cdist):
    for step, site in enumerate(found.coordinates):
        built = np.r_[sites, found.coordinates[:step]]
        saved = savings(np.r_[[site], options], built, demand, weights, measure)
        assert saved[0] > 0.98 * saved.max()
        mean = np.average(measure(np.r_[built, [site]], demand).min(axis=0), weights=weights)
        assert found.means[step + 1] == pytest.approx(mean, rel=0.01)


def largest_empty_circle(sites):
    """Its centre is a corner, or on an edge between two sites, or between three."""
    rings = [SQUARE, LAKE, ISLAND]
    centres = [corner for ring in rings for corner in ring]
    lines = [(np.eye(2)[axis], value) for ring in rings for axis in (0, 1) for value in set(ring[:, axis])]
    lines += [(b - a, (b @ b - a @ a) / 2) for a, b in combinations(sites, 2)]
    normals, values = (np.array(list(combinations(part, 2))) for part in zip(*lines))
    meet = np.abs(np.linalg.det(normals)) > 1e-9
    centres = np.r_[centres, np.linalg.solve(normals[meet], values[meet][..., None])[..., 0]].round(7)
    centres = centres[in_country(centres)]
    radii = cdist(centres, sites).min(axis=1)
    return centres[radii.argmax()], radii.max()


def test_the_centre_of_a_square():
    found = plan(SQUARE, goal="gap")
    assert found.coordinates[0] == pytest.approx([500, 500], abs=1e-3)
    assert [found.gaps[0], *found.worsts] == pytest.approx([707.1068, 707.1068, 500], abs=1e-3)
    assert found.means[0] == pytest.approx(500 * (2**0.5 + np.arcsinh(1)) / 3, rel=1e-4)


def test_a_hole_pushes_the_site_to_its_edge():
    found = plan(SQUARE, goal="gap", polygons=[[SQUARE, box(400, 400, 600, 600)]])
    assert sorted(np.abs(found.coordinates[0] - 500)) == pytest.approx([0, 100], abs=1e-3)
    assert found.gaps[0] == pytest.approx(640.3124, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_each_site_is_the_centre_of_the_largest_empty_circle(seed):
    sites = np.random.default_rng(seed).uniform(-100, 1300, (4 + 4 * seed, 2))
    found = plan(sites, 5, "gap", COUNTRY)
    assert in_country(found.coordinates).all()
    for step, site in enumerate(found.coordinates):
        centre, radius = largest_empty_circle(np.r_[sites, found.coordinates[:step]])
        assert np.hypot(*(site - centre)) < radius / 1000
        assert [found.gaps[step], found.worsts[step]] == pytest.approx([radius, radius], rel=1e-5)


def test_an_island_smaller_than_a_cell_is_found():
    found = plan(SQUARE, goal="gap", polygons=[[SQUARE], [box(3000, 500, 3000.01, 500.01)]])
    assert found.coordinates[0] == pytest.approx([3000, 500], abs=0.011)


def test_overlapping_polygons_are_their_union_whichever_way_they_run():
    parts = [[box(0, 0, 700, 1000), box(450, 450, 550, 550)], [box(300, 0, 1000, 1000)[::-1]]]
    found, whole = plan(SQUARE, goal="gap", polygons=parts), plan(SQUARE, goal="gap")
    assert [*found.gaps, *found.means] == pytest.approx([*whole.gaps, *whole.means], rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_an_area_of_tangled_rings_is_even_odd_within_a_polygon_and_a_union_between_them(seed):
    rng = np.random.default_rng(seed)
    polygons = [[rng.uniform(0, 1000, (7, 2)) for _ in range(2)] for _ in range(3)]
    xy = grid(4, 1000, 1000)

    def is_in(polygon):
        """The angles that the edges subtend add up to a whole number of turns."""
        directions = [ring @ (1, 1j) - (xy @ (1, 1j))[:, None] for ring in polygon]
        angle = sum(np.angle(np.roll(each, -1, axis=1) / each).sum(axis=1) for each in directions)
        return np.round(angle / (2 * np.pi)) % 2 == 1

    inside = np.any([is_in(polygon) for polygon in polygons], axis=0)
    area = Area(polygons, PLANE)
    assert area.contains(xy).tolist() == inside.tolist()
    assert area.size == pytest.approx(16 * inside.sum(), rel=0.005)


@pytest.mark.parametrize("size", [1, 6, 25])
def test_each_site_shortens_the_average_over_the_area_the_most(size):
    sites, cells = np.random.default_rng(size).uniform(-100, 1300, (size, 2)), grid(12.5)
    found, cells, options = plan(sites, 4, polygons=COUNTRY), cells[in_country(cells)], grid(25)
    assert in_country(found.coordinates).all()
    assert_each_saves_the_most(found, sites, options[in_country(options)], cells, np.ones(len(cells)))


@pytest.mark.parametrize("size", [40, 3000])
def test_each_site_shortens_the_weighted_average_the_most(size):
    rng = np.random.default_rng(size)
    towns, sites, weights = rng.uniform(0, 1200, (12, 2)), rng.uniform(0, 1200, (5, 2)), rng.lognormal(0, 1.5, size)
    demand = towns[np.arange(size) % 12] + rng.normal(size=(size, 2)) * (1 + 6 * (np.arange(size) % 12))[:, None]
    found, options = plan(sites, 4, polygons=COUNTRY, demand=demand, weights=weights), np.r_[grid(25), demand[:500]]
    assert in_country(found.coordinates).all()
    assert_each_saves_the_most(found, sites, options[in_country(options)], demand, weights)


def test_a_huddle_of_demand_gets_the_site():
    demand = (800, 300) + np.random.default_rng(0).uniform(-7, 7, (30, 2))
    best = cdist(grid(0.1, 14, 14) + (793, 293), demand).mean(axis=1).min()
    assert plan(SQUARE, demand=demand).means[1] == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize("size", [60, 4000])
def test_the_best_candidates_are_chosen(size):
    rng = np.random.default_rng(size)
    sites, demand, candidates = (rng.uniform(0, 1250, (count, 2)) for count in (6, 800, size))
    found = plan(sites, 4, polygons=COUNTRY, demand=demand, candidates=candidates)
    assert found.coordinates.tolist() == candidates[found.candidate_rows].tolist()
    assert in_country(found.coordinates).all()
    assert found.outside == (~in_country(candidates)).sum()
    assert_each_saves_the_most(found, sites, candidates[in_country(candidates)], demand, np.ones(800))


def test_the_candidate_in_the_largest_gap_comes_first_and_the_boundary_counts():
    found = plan(SQUARE, 9, "gap", [[SQUARE]], candidates=[(100, 100), (0, 0), (1000, 500), (450, 500), (5000, 0)])
    assert (found.candidate_rows.tolist(), found.outside, found.asked) == ([3, 2, 0], 1, 9)


def test_the_worst_served_point_gets_the_site_or_the_nearest_place_to_it():
    demand, weights = [(100, 0), (300, 500), (500, 1900), (-5000, 0), (900, 500)], [9, 1, 1, 1, 0]
    found = plan(SQUARE, 5, "gap", [[SQUARE]], demand=demand, weights=weights)
    assert found.coordinates == pytest.approx(np.array([(500, 1000), (300, 500), (100, 0)]), abs=0.1)
    assert found.worsts == pytest.approx([5000] * 4)


@GOALS
def test_no_site_is_suggested_that_does_not_help(goal):
    found = plan([(0, 0)], 5, goal, demand=[(0, 0), (10, 0), (10, 0), (30, 0)])
    assert (sorted(found.coordinates.tolist()), found.means[-1], found.worsts[-1]) == ([[10, 0], [30, 0]], 0, 0)
    assert not len(plan(SQUARE, 5, goal, demand=[(10, 10)], candidates=[(500, 500)]).coordinates)
    assert not len(plan(SQUARE, 5, goal, [[SQUARE]], candidates=[(5000, 500)]).coordinates)


def test_the_area_is_served_by_its_true_size():
    sites, region = np.array([(10.0, 5), (50, 40)]), box(0, 0, 60, 85)
    found, cells = plan(sites, 3, polygons=[[region]], crs=DEGREES), grid(1, 60, 85)
    assert_each_saves_the_most(found, sites, grid(2.5, 60, 85), cells, np.cos(np.radians(cells[:, 1])), arcs)


@GOALS
@pytest.mark.parametrize(
    "polygons",
    [None, [[box(179, 50, 183, 52)]], [[box(179, 50, -177, 52)]], [[box(179, 50, 180, 52)], [box(-180, 50, -177, 52)]]],
)
def test_across_the_antimeridian_is_as_anywhere_else(goal, polygons):
    sites = np.array([(-1, 50), (3, 50.2), (2.5, 52), (-0.8, 51.7)])
    here = plan(sites, 1, goal, polygons and [[box(-1, 50, 3, 52)]], DEGREES)
    there = plan(np.column_stack([sites[:, 0] % 360 - 180, sites[:, 1]]), 1, goal, polygons, DEGREES)
    assert there.coordinates == pytest.approx(here.coordinates - (180, 0), abs=0.01)
    assert [*there.means, there.worsts[0]] == pytest.approx([*here.means, here.worsts[0]], rel=2e-3)


@pytest.mark.parametrize(
    ("ring", "sites"),
    [
        (box(-179, -60, 179, 60), [(174, -40), (175, -37), (179.5, -17)]),
        (box(-170, 20, 170, 60), [(150, -30), (175, -37)]),
        (box(-130, 20, 150, 60), [(-157, 21), (170, 50)]),
    ],
    ids=["it holds more sites as drawn", "it holds no site either way", "its ends are far from the antimeridian"],
)
def test_a_wide_area_is_not_taken_for_a_torn_one(ring, sites):
    found = plan(sites, 3, polygons=[[ring]], crs=DEGREES)
    assert within(found.served, ring).all()
    assert within(found.coordinates, ring).all()


def test_the_hull_may_hold_a_pole_or_the_whole_globe():
    assert plan([(0, -80), (120, -80), (-120, -80)], 1, "gap", crs=DEGREES).coordinates[0, 1] == pytest.approx(-90)
    everywhere = plan([(0, 90), (0, -20), (110, -20), (-110, -20)], 1, "gap", crs=DEGREES)
    assert np.abs(everywhere.coordinates[0, 0]) == pytest.approx(180, abs=1e-3)


@GOALS
def test_the_order_of_rows_changes_nothing_even_among_ties(goal):
    rng = np.random.default_rng(0)
    demand = grid(20)[rng.integers(3100, size=6000)]
    weights = rng.integers(1, 4, 6000) / 10

    def sites(order):
        shared = {"sites": grid(250)[::order], "count": 3, "goal": goal}
        served = plan(**shared, demand=demand[::order], weights=weights[::order])
        return served.coordinates.tolist(), plan(**shared, polygons=COUNTRY[::order]).coordinates.tolist()

    assert sites(1) == sites(-1)


def test_rows_without_a_place_or_a_weight_are_left_out():
    found = plan([*SQUARE, (np.nan, 0)], demand=[(500, 500), (100, 0), (np.nan, 0)], weights=[np.nan, 2, 1])
    assert (found.coordinates.tolist(), found.weightless, found.means.tolist()) == ([[100, 0]], 1, [100, 0])


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        *(("whole number", {"count": count}) for count in (0, 2.5, 1001, np.nan, "3")),
        ("one of", {"goal": "best"}),
        ("covers no area", {"polygons": []}),
        ("covers no area", {"polygons": [[box(0, 0, 0, 5)]]}),
        ("covers no area", {"polygons": [[SQUARE, SQUARE]]}),
        ("one spot or one line", {"sites": SQUARE[:1]}),
        ("one spot or one line", {"sites": [(0, 0), (1, 1), (2, 2)]}),
        *(("negative or infinite", {"demand": SQUARE[:2], "weights": pair}) for pair in ([1, -1], [1, np.inf])),
        ("a weight above 0", {"demand": SQUARE[:2], "weights": [0, np.nan]}),
    ],
)
def test_refusals(message, arguments):
    with pytest.raises(InvalidArgumentError, match=message):
        plan(**{"sites": SQUARE, **arguments})


def test_the_result_pickles_and_is_read_only_and_progress_only_rises():
    seen = []
    with progress.reporting(seen.append, 1):
        found = plan(SQUARE, 2)
    assert pickle.loads(pickle.dumps(found)).coordinates.tolist() == found.coordinates.tolist()
    assert not found.coordinates.flags.writeable
    assert seen == sorted(seen)
    assert np.diff([0, *seen, 1]).max() < 0.3
