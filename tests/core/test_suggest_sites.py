"""What `suggest_sites` takes and gives. test_siting.py checks the search itself."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose

from spatial_outliers.core import OutlierError, suggest_sites

CORNERS = np.array([(0, 0), (1000, 0), (1000, 1000), (0, 1000)])
STRIP = shapely.box(0, 0, 1000, 100)


def test_the_largest_gap_in_a_square_is_its_centre():
    result = suggest_sites([*CORNERS, (np.nan, 0)], 1, goal="gap")
    sites = result.to_frame()
    assert sites.columns.tolist() == ["RANK", "GAP", "MEAN_AFTER", "MAX_AFTER", "X", "Y"]
    assert_allclose(
        sites.loc[0, ["RANK", "GAP", "MAX_AFTER", "X", "Y"]].tolist(), [1, 707.107, 500, 500, 500], atol=0.1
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
        ({"area": shapely.Point(0, 0)}, "encloses no area"),
        ({"area": gpd.GeoSeries([STRIP], crs=32633)}, "no CRS"),
        ({"count": 0}, "whole number"),
    ],
)
def test_refusals_name_the_remedy(options, message):
    with pytest.raises(OutlierError, match=message):
        suggest_sites(CORNERS, **options)
