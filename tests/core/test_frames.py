"""GeoDataFrames, GeoSeries and plain frames in; frames out."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Geod
from support.definitions import B, on_line

from spatial_outliers.core import (
    WGS84,
    InvalidArgumentError,
    OutlierError,
    global_outliers,
    local_outliers,
    suggest_sites,
)

UTM = 32633


def series(points, crs=UTM, index=None):
    return gpd.GeoSeries(gpd.points_from_xy(*np.transpose(points)), index, crs)


@pytest.fixture
def trees():
    """Two kinds on one line in UTM, on an index that is not the position."""
    columns = {"kind": ["oak"] * 5 + ["pine"] * 5, "year": 2020}
    geometry = series(on_line([*B, *np.multiply(B, 10)]) + (5e5, 4e6)).array
    return gpd.GeoDataFrame(columns, index=pd.Index(range(90, -1, -10), name="tag"), geometry=geometry)


def test_the_frame_has_the_index_of_the_input_and_nulls_where_nothing_was_judged(trees):
    trees.loc[0, "geometry"] = None
    added = global_outliers(trees, groups="kind").to_frame()
    assert added.index.identical(trees.index)
    assert added.dtypes.astype(str).tolist() == ["float64", "Int32", "Int32", "string"]
    assert added.loc[50].dropna().to_dict() == {"NTHDIST": 13, "OUTLIER": 1, "OUT_RANK": 1}
    assert added.loc[0].dropna().to_dict() == {"OUT_NOTE": "No geometry"}
    assert trees.join(added)[added.OUTLIER == 1].index[0] == 50


@pytest.mark.parametrize("index", [[5] * 10, pd.MultiIndex.from_product([list("ab"), range(5)])])
def test_any_index_will_do(trees, index):
    trees.index = index
    assert trees.assign(**global_outliers(trees, groups=trees.kind).to_frame()).OUTLIER.tolist() == [0, 0, 0, 0, 1] * 2


@pytest.mark.parametrize(
    "groups",
    [
        lambda trees: "kind",
        lambda trees: ["kind"],
        lambda trees: ["year", "kind"],
        lambda trees: trees[["year", "kind"]],
        lambda trees: trees.kind.tolist(),
        lambda trees: trees.kind.to_numpy(),
        lambda trees: trees.kind.astype("category"),
        lambda trees: trees.kind.sample(frac=1, random_state=0),
        lambda trees: pd.array([1] * 5 + [None] * 5, "Int64"),
        lambda trees: pd.to_datetime(["2020-01-01"] * 5 + [None] * 5),
        lambda trees: np.ma.masked_greater([0] * 5 + [1, 2, 3, 4, 5], 0),
    ],
)
def test_every_way_of_giving_groups(trees, groups):
    assert global_outliers(trees, groups=groups(trees)).scores.tolist() == [1, 1, 2, 4, 13, 10, 10, 20, 40, 130]


def test_odd_geometries_get_the_notes_that_they_get_in_qgis():
    usable = [
        "POINT (0 0)",
        "POINT Z (1 0 99)",
        "MULTIPOINT ((3 0))",
        "GEOMETRYCOLLECTION (POINT (7 0))",
        "POINT (20 0)",
    ]
    odd = {
        None: "No geometry",
        "POINT EMPTY": "Empty geometry or invalid coordinates",
        "MULTIPOINT EMPTY": "No geometry",
        "MULTIPOINT ((1 1), (2 2))": "Several parts; run Multipart to singleparts first",
        "LINESTRING (0 0, 1 1)": "Not a point",
    }
    shapes = gpd.GeoSeries.from_wkt([*odd, *usable])
    with_the_line = global_outliers(shapes)
    assert_allclose(with_the_line.scores, [np.nan] * 4 + [0, 0, 0.5**0.5, 2, 4, 13])
    assert with_the_line.notes[:4].tolist() == list(odd.values())[:4]
    assert_array_equal(global_outliers(shapes.drop(4)).scores, [np.nan] * 4 + [1, 1, 2, 4, 13])
    result = local_outliers(shapes, 2, threshold=2)
    assert result.notes.tolist() == [*odd.values()] + [None] * 5


def test_a_plain_frame_is_an_array_with_an_index():
    table = pd.DataFrame({"x": pd.array([*B, None], "Int64"), "kind": "oak", "y": 0}, index=list("abcdef"))
    added = global_outliers(table, groups="kind").to_frame()
    assert added.NTHDIST.dropna().to_dict() == dict(zip("abcde", [1, 1, 2, 4, 13]))


@pytest.mark.parametrize("groups", [lambda new: "kind", lambda new: new.kind])
def test_a_reference_brings_its_own_crs_and_groups(trees, groups):
    new = gpd.GeoDataFrame({"kind": ["pine", "oak"]}, geometry=series([(500_030, 4e6)] * 2).to_crs(4326))
    assert_allclose(global_outliers(new, groups=groups(new), reference=trees).scores, [0, 10], atol=1e-6)


def test_new_points_are_frames_in_any_crs_or_arrays_in_that_of_the_input():
    lon_lat = np.array([(0, 60), (1.5, 60), (0, 61), (0.1, 60)])
    mercator, expected = series(lon_lat, 4326).to_crs(3857), Geod(ellps="WGS84").inv(0, 60, 0.1, 60)[2]
    result = global_outliers(mercator[:3])
    for new in (mercator[3:], mercator[3:].to_crs(4326), mercator[3:].get_coordinates().to_numpy()):
        assert_allclose(result.score(new), expected, rtol=1e-6)
    assert_allclose(global_outliers(lon_lat[3:], ellipsoid=WGS84, reference=mercator[:3]).scores, expected, rtol=1e-6)
    with pytest.raises(OutlierError, match="no CRS"):
        result.score(series(lon_lat, None))


def test_the_ellipsoid_holds_for_a_demand_without_a_crs():
    lon_lat = np.array([(0, 60), (1.5, 60), (0, 61)])
    as_array = suggest_sites(None, 1, demand=lon_lat, ellipsoid=WGS84)
    as_series = suggest_sites(None, 1, demand=series(lon_lat, None), ellipsoid=WGS84)
    assert_allclose(as_series.max_distances[-1], as_array.max_distances[-1])
    assert as_series.max_distances[-1] > 50_000


def test_heights_count_only_when_asked_for():
    points = series([(5e5, 4e6, z) for z in B])
    assert global_outliers(points, use_z=True).scores.tolist() == [1, 1, 2, 4, 13]
    with pytest.raises(OutlierError, match="distinct locations"):
        global_outliers(points)


def test_the_input_is_left_alone(trees):
    before = trees.copy()
    local_outliers(trees, 3, groups="kind", reference=trees).to_frame()
    assert_array_equal(trees, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda trees: local_outliers(trees.buffer(1)), "polygons, not points. Use global_outliers"),
        (lambda trees: global_outliers(trees, ellipsoid=WGS84), "Leave out the ellipsoid"),
        (lambda trees: global_outliers(trees, use_z=True), "no Z values"),
        (lambda trees: global_outliers(trees, groups=["kind", "yaer"]), "no column 'yaer'. Its columns are 'kind'"),
        (lambda trees: global_outliers(trees, groups="kind", reference=trees.geometry), "“reference” has no column"),
        (lambda trees: global_outliers(trees, groups=trees.kind.reset_index(drop=True)), "index of groups"),
        (lambda trees: global_outliers(trees.to_crs(4978)), "geocentric"),
        (lambda trees: global_outliers(trees.set_crs(4326, allow_override=True)), "cannot be a longitude"),
        (lambda trees: global_outliers(trees, reference=series(on_line(B), "IAU_2015:49900")), "Give both the same"),
        (lambda trees: global_outliers(pd.DataFrame(trees)), "two or three columns of numbers"),
    ],
)
def test_refusals_name_the_remedy(trees, call, message):
    with pytest.raises(InvalidArgumentError, match=message):
        call(trees)
