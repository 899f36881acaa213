import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import LocalOutlierFactor
from support import definitions
from support.definitions import B, on_line

from spatial_outliers.core import WGS84, global_outliers, local_outliers
from spatial_outliers.core.grid import Grid
from spatial_outliers.core.neighbors import kdtree
from spatial_outliers.core.neighbors.kdtree import Tree

B_FACTORS = [0.9167, 1.2, 0.9167, 1.8333, 4.5]
STACKED = [0, 0, 0, *B]


@pytest.fixture
def always_tiles(monkeypatch):
    """Even where they would not pay."""
    for name, value in {
        "FEWEST_QUERIES": 256,
        "LEAST_WIDTH": 0,
        "LEAST_PROVEN": 0,
        "SORTS_WITH_SIMD": True,
    }.items():
        monkeypatch.setattr(kdtree, name, value)


def messy(seed, dimensions=2):
    """Whole-number coordinates, so full of ties and stacks, with one heavy stack."""
    rng = np.random.default_rng(seed)
    return np.r_[rng.normal(0, 4, (150, dimensions)).round(), np.full((12, dimensions), 9.0)]


@pytest.mark.parametrize(
    ("xs", "options", "expected"),
    [
        (B, {}, B_FACTORS),
        (np.array(B) * 1e-9, {}, B_FACTORS),
        (STACKED, {"coincident": "features"}, [1, 1, 1, 1, 1, 2.8, 3.3929, 4.1786]),
        (STACKED, {}, [0.9167] * 3 + B_FACTORS),
        (range(1, 8), {"neighbors": 3}, [1.0679, 1.0679, 1.0134, 0.8730, 1.0134, 1.0679, 1.0679]),
        # The stack takes the k-distance of the location at 7, which is 6, and not the 100 to its stray.
        ([0, 1, 3, 7, *[1000] * 3, 1100], {"coincident": "features"}, [*B_FACTORS[:4], 1, 1, 1, 100 / 6]),
        ([0, 0, 0, 0, 50], {}, [1, 1, 1, 1, 4]),
        ([0, 3, 6, 7, 9, 20], {}, [1.3438, 1.3438, 0.8494, 1.1625, 0.8854, 4.4]),
    ],
)
def test_worked_factors(xs, options, expected):
    assert_allclose(local_outliers(on_line(xs), **{"neighbors": 2, **options}).scores, expected, atol=6e-5)


@pytest.mark.parametrize(
    ("fitted", "new", "expected"), [(STACKED, [0, -0.5, -4], [1, 1, 4]), (B, [2.2, 20, 40], [0.9167, 2, 3.5333])]
)
def test_worked_factors_of_new_locations(fitted, new, expected):
    assert_allclose(local_outliers(on_line(fitted), 2, coincident="features").score(on_line(new)), expected, atol=6e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("k", [2, 5, 11, 40])
def test_scores_match_the_definition_among_ties_and_stacks(k, dimensions):
    points = messy(k, dimensions)
    new = messy(99, dimensions) / 2
    local = local_outliers(points, k, coincident="features")
    remote = global_outliers(points, k, coincident="features")
    assert_allclose(local.scores, definitions.lof(points, k))
    assert_allclose(local.score(new), definitions.lof(points, k, new))
    assert_allclose(remote.scores, definitions.k_distance(points, k))
    assert_allclose(remote.score(new), definitions.k_distance(points, k, new))


def test_counting_each_location_once_is_the_run_without_duplicates():
    distinct, of_point = np.unique(messy(0), axis=0, return_inverse=True)
    result = local_outliers(messy(0), 5, coincident="locations")
    assert_allclose(result.scores, definitions.lof(distinct, 5)[of_point.ravel()])
    assert_allclose(global_outliers(messy(0), 3).scores, definitions.k_distance(distinct, 3)[of_point.ravel()])


@pytest.mark.parametrize("k", [2, 7])
@pytest.mark.parametrize("step", [0.05, 0.25, 1])
@pytest.mark.usefixtures("always_tiles")
def test_close_places_that_share_a_query_are_still_exact(k, step):
    grid = Grid(-2.5 - step / 2, 9, step, columns=50, rows=30)
    assert sorted(kdtree.cells_by_tile(grid.rows, grid.columns)) == list(range(1500))
    cells = grid.centres()[kdtree.cells_by_tile(grid.rows, grid.columns)]
    for points in (messy(0)[:150], np.random.default_rng(0).normal(0, 4, (400, 2))):
        local = local_outliers(points, k, coincident="features")
        assert_allclose(local.score(cells), definitions.lof(points, k, cells))
        remote = global_outliers(points, k, coincident="features")
        assert_allclose(remote.score(cells), definitions.k_distance(points, k, cells), atol=1e-12)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("k", [2, 20, 120])
@pytest.mark.usefixtures("always_tiles")
def test_locations_that_share_a_query_match_the_definition_among_ties_and_stacks(k, dimensions):
    points = np.r_[np.random.default_rng(k).normal(0, 9, (700, dimensions)).round(), np.full((25, dimensions), 3.0)]
    assert_allclose(local_outliers(points, k, coincident="features").scores, definitions.lof(points, k))


HARD_TO_RANK = {
    "ordinary": lambda rng: rng.normal(0, 1, (3000, 2)),
    "all but a lattice": lambda rng: np.indices((60, 50)).reshape(2, -1).T + rng.normal(0, 1e-7, (3000, 2)),
    "specks": lambda rng: rng.random((100, 2)).repeat(30, axis=0) + rng.normal(0, 1e-8, (3000, 2)),
    "heavy tails": lambda rng: rng.standard_cauchy((3000, 3)) ** 3,
    "far from the origin": lambda rng: rng.random((3000, 2)) + 1e9,
    "no-data values": lambda rng: np.r_[rng.random((2999, 2)), [(-3.4e38, 1e99)]],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [2, 22, 58])
@pytest.mark.parametrize("draw", HARD_TO_RANK.values(), ids=HARD_TO_RANK)
def test_tiles_give_the_distances_that_the_tree_gives(draw, width):
    tree = Tree(draw(np.random.default_rng(0)))
    tiling = kdtree.Tiling(tree, 32, 200)
    queries = tree.coordinates[tiling.arrange(tree.leaf_order[-2048:])[:-5]]
    chords, nearest = tiling.nearest(queries, width)
    expected = tree.nearest(queries, width)[0].T
    assert_allclose(chords[:-1], expected[:-1], rtol=1e-15)
    assert_allclose(chords[:-1], np.linalg.norm(tree.coordinates[nearest[:-1]] - queries, axis=2), rtol=1e-15)
    assert (chords[-1] <= expected[-1] * (1 + 1e-15)).all()


def test_a_tie_of_hundreds_is_followed_to_its_end():
    angles = np.arange(400) * 2 * np.pi / 400
    points = np.r_[np.c_[np.cos(angles), np.sin(angles)], [[0, 0], [0, 2.5], [1.001, 0]]]
    assert_allclose(local_outliers(points, 3).scores, definitions.lof(points, 3))


def test_many_blocks_on_many_threads_match_scikit_learn():
    points, new = np.random.default_rng(0).normal(0, 100, (2, 12_000, 2))
    theirs = LocalOutlierFactor(n_neighbors=20, novelty=True).fit(points)
    ours = local_outliers(points, 20, 5, workers=3)
    assert_allclose(ours.scores, -theirs.negative_outlier_factor_, rtol=1e-7)
    assert_allclose(ours.score(new), -theirs.score_samples(new), rtol=1e-7)


@pytest.mark.parametrize("detect", [local_outliers, global_outliers])
@pytest.mark.parametrize("seed", range(4))
def test_shuffling_changes_nothing_at_all(detect, seed):
    points = messy(seed) / 10
    order = np.random.default_rng(seed).permutation(len(points))
    before = detect(points)
    after = detect(points[order])
    assert (before.neighbors, before.threshold) == (after.neighbors, after.threshold)
    assert_array_equal(before.scores[order], after.scores)
    assert_array_equal(before.ranks[order], after.ranks)


@pytest.mark.parametrize("detect", [local_outliers, global_outliers])
@pytest.mark.parametrize("options", [{}, {"neighbors": 4, "percent": 10}])
@pytest.mark.parametrize(("scale", "shift"), [(0.1, (500_000, 4_400_000)), (1e-9, 0), (1e7 / 3, 0), (1, -77.7)])
def test_translating_and_scaling_keep_ties_and_verdicts(detect, options, scale, shift):
    before = detect(messy(1), **options)
    after = detect(messy(1) * scale + shift, **options)
    assert_allclose(after.scores, before.scores * (scale if detect is global_outliers else 1), rtol=1e-6)
    assert_array_equal(before.is_outlier, after.is_outlier)
    assert_array_equal(before.ranks, after.ranks)


def test_coordinates_that_differ_by_rounding_are_one_location():
    result = global_outliers([(0.3, 1), (0.1 + 0.2, 1), (2.3, 1), (5.3, 1)])
    assert_allclose(result.scores, [2, 2, 2, 3])
    assert sorted(result.fits[None].locations.counts) == [1, 1, 2]


def test_a_no_data_coordinate_does_not_blur_the_others():
    result = local_outliers(np.r_[on_line(B), [[-3.4e38, -3.4e38]]], 2)
    assert_allclose(result.scores[:5], B_FACTORS, atol=6e-5)
    assert result.is_outlier[-1]


@pytest.mark.parametrize(
    ("lon_lat", "metres"),
    [
        ([(0, 60), (1.5, 60), (0, 61)], [83_698.2, 83_698.2, 111_420.7]),
        ([(x, -17) for x in (179.7, 179.8, 179.9, -179.95, 178)], [10_648.6] * 3 + [15_972.9, 181_025.4]),
        ([(x, -17) for x in (179.7, 179.8, 179.9, 180.05, 178)], [10_648.6] * 3 + [15_972.9, 181_025.4]),
        ([(0, 90), (77, 90), (10, 89)], [111_693.9] * 3),
        ([(180, 0), (-180, 0), (179, 0)], [111_319.5] * 3),
    ],
)
def test_ground_distances(lon_lat, metres):
    assert_allclose(global_outliers(lon_lat, ellipsoid=WGS84).scores, metres, rtol=1e-6, atol=0.05)


def test_antipodes_and_heights():
    assert global_outliers([(0, 0), (180, 0)], ellipsoid=WGS84).scores[0] == pytest.approx(20_003_931, rel=0.002)
    assert global_outliers([(5, 50, 0), (5, 50, 300)], ellipsoid=WGS84).scores[0] == pytest.approx(300)


@pytest.mark.parametrize("coincident", ["locations", "features"])
@pytest.mark.parametrize("k", [2, 5, 11])
def test_starting_wider_among_many_ties_changes_no_score(k, coincident, monkeypatch):
    points = messy(k)
    new = messy(99) / 2
    counted = points if coincident == "features" else np.unique(points, axis=0)
    monkeypatch.setattr("spatial_outliers.core.neighbors.index.FEWEST_QUERIES", 100)
    result = local_outliers(np.r_[counted, counted + 100], k, coincident=coincident)
    assert_allclose(result.scores[: len(counted)], definitions.lof(counted, k))
    assert_allclose(result.score(new), definitions.lof(counted, k, new))
