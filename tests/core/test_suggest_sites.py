"""What `suggest_sites` takes and gives. test_siting.py checks the search itself."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose
from pyproj import Geod
from scipy.optimize import minimize

from spatial_outliers.core import OutlierError, suggest_sites

CORNERS = np.array([(0, 0), (1000, 0), (1000, 1000), (0, 1000)])
STRIP = shapely.box(0, 0, 1000, 100)


def test_the_largest_gap_in_a_square_is_its_centre():
    result = suggest_sites([*CORNERS, (np.nan, 0)], 1, goal="gap")
    sites = result.to_frame()
    assert sites.columns.tolist() == ["RANK", "GAP", "MEAN_AFTER", "MAX_AFTER", "NEAR_TOWN", "X", "Y"]
    assert_allclose(
        sites.loc[0, ["RANK", "GAP", "MAX_AFTER", "X", "Y"]].tolist(),
        [1, 707.107, 500, 500, 500],
        atol=0.1,
    )
    assert repr(result).startswith("<New sites: 1; average 382.6 layer units to ")


@pytest.mark.parametrize(
    "area",
    [
        STRIP,
        shapely.get_coordinates(STRIP)[:-1],
        gpd.GeoSeries([None, shapely.Point(500, 500), shapely.Polygon(), STRIP]),
        gpd.GeoDataFrame(geometry=[shapely.GeometryCollection([shapely.MultiPolygon([STRIP])])]),
    ],
    ids=["polygon", "corners", "series", "nested"],
)
def test_every_way_of_giving_an_area(area):
    assert_allclose(suggest_sites(CORNERS, 1, area=area, goal="gap").coordinates, [(500, 100)], atol=0.1)


@pytest.mark.parametrize("weights", ["people", [1, None, 9], pd.Series([9, pd.NA, 1], [2, 1, 0], "Int64")])
def test_weights_decide_among_candidates(weights):
    towns = pd.DataFrame({"x": [500, 500, 100], "y": [500, 400, 100], "people": [1, np.nan, 9]})
    schools = towns[["x", "y"]].set_axis(list("abc"))
    demand = towns if isinstance(weights, str) else towns[["x", "y"]]
    result = suggest_sites(CORNERS, 3, demand=demand, weights=weights, candidates=schools)
    assert result.to_frame().index.tolist() == ["c", "a"]
    assert_allclose(result.mean_distances, np.sqrt(2) * np.array([140, 40, 0]), atol=1e-9)


def test_no_site_that_helps_gives_an_empty_frame():
    existing = gpd.GeoSeries(shapely.points(CORNERS), crs=32633)
    assert suggest_sites(existing, demand=existing, candidates=existing).to_frame().empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1] * 4}, "Give those as demand"),
        ({"demand": CORNERS, "weights": list("abcd")}, "one number for each point"),
        ({"demand": CORNERS, "weights": [1]}, "each of the 4 points"),
        ({"demand": CORNERS[:0]}, "no usable points"),
        ({"area": shapely.Point(0, 0)}, "covers no area"),
        ({"area": gpd.GeoSeries([STRIP], crs=32633)}, "no CRS"),
        ({"count": 0}, "whole number"),
    ],
)
def test_refusals_name_the_remedy(options, message):
    with pytest.raises(OutlierError, match=message):
        suggest_sites(CORNERS, **options)


def in_degrees(*geometries):
    return gpd.GeoSeries(geometries, crs=4326)


def test_a_wide_area_stays_wide():
    wide = shapely.box(-130, 20, 150, 60)
    sites = in_degrees(*shapely.points([(-120, 40), (-100, 35), (120, 30), (140, 36), (10, 50)]))
    assert suggest_sites(sites, area=wide).to_frame().within(wide).all()


def test_both_loops_of_a_ring_that_crosses_itself_count():
    bow_tie = shapely.from_wkt("POLYGON((0 40,1 40.9,1 40.1,0 41,0 40))")
    result = suggest_sites(in_degrees(shapely.Point(0.1, 40.5)), 1, area=bow_tie)
    assert result.max_distances[0] == pytest.approx(Geod(ellps="WGS84").inv(0.1, 40.5, 1, 40.1)[2], rel=2e-3)


def test_a_worldwide_area_around_a_site_in_utm_is_measured_as_in_degrees():
    site = in_degrees(shapely.Point(15, 40))
    world = in_degrees(shapely.box(-180, -90, 180, 90))
    from_utm = suggest_sites(site.to_crs(32633), area=world)
    from_degrees = suggest_sites(site, area=world)
    assert_allclose(from_utm.max_distances, from_degrees.max_distances, rtol=1e-6)
    assert_allclose(from_utm.to_frame().to_crs(4326).get_coordinates(), from_degrees.coordinates, atol=1e-4)


def test_sites_that_utm_cannot_express_come_in_degrees():
    singapore = shapely.box(103.6, 1.2, 104, 1.5)
    result = suggest_sites(in_degrees(shapely.Point(15, 40)).to_crs(32633), 2, area=in_degrees(singapore))
    assert result.to_frame().crs == 4326
    assert result.to_frame().within(singapore).all()
    assert repr(result).endswith("EPSG:4326>")


@pytest.mark.parametrize("goal", ["average", "gap"])
@pytest.mark.parametrize("count", [3, 60, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_the_first_site_is_the_weighted_median(seed, count, goal):
    rng = np.random.default_rng(seed)
    demand = rng.choice(rng.uniform(0, 1000, (5, 2)), count) + rng.normal(0, 40, (count, 2))
    weights = rng.pareto(2, count)

    def mean_distance(site):
        return np.average(np.hypot(*(demand - site).T), weights=weights)

    best = minimize(mean_distance, demand.mean(axis=0), method="Nelder-Mead").fun
    result = suggest_sites(None, 2, demand=demand, weights=weights, goal=goal)
    assert result.mean_distances[1] == pytest.approx(mean_distance(result.coordinates[0]))
    assert result.mean_distances[1] <= best * 1.001
    assert result.to_frame()["GAP"].isna().tolist() == [True, False]
    assert "nan" not in repr(result)


def test_the_first_site_of_one_point_of_a_line_and_among_candidates():
    assert suggest_sites(demand=[(3, 4)]).coordinates.tolist() == [[3, 4]]
    line = [(0, 0), (1, 0), (9, 0)]
    assert suggest_sites(count=1, demand=line).coordinates.tolist() == [[1, 0]]
    assert suggest_sites(count=1, demand=line, candidates=[(50, 50), (2, 30), (-90, 0)]).candidate_rows.tolist() == [1]
    with pytest.raises(ValueError, match="demand"):
        suggest_sites()
