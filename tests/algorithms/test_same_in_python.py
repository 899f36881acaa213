"""A GeoDataFrame gets the fields that QGIS gives the same layer."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyproj import CRS
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsProcessingException
from support.layers import Run, cloud, layer, transformed

from spatial_outliers.algorithms.read.crs import Transformer
from spatial_outliers.core import (
    InvalidArgumentError,
    global_outliers,
    local_outliers,
    misplaced_records,
    suggest_sites,
)
from spatial_outliers.core.frames import describe

FUNCTIONS = {"local": local_outliers, "global": global_outliers, "misplaced": misplaced_records}
each_crs = pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32618", "EPSG:2263", "EPSG:3857"])


def new_york(crs, seed=0):
    """Two kinds, a third of one point, some without a kind, a stack, strays, a swap and rows without a place."""
    rng = np.random.default_rng(seed)
    lon_lat = np.r_[rng.normal(0, 0.02, (150, 2)), [(0.5, 0.3), (-0.3, 0.1), (0, 0), (0, 0)]] + (-74, 40.7)
    xy = transformed(lon_lat, "EPSG:4326", crs)
    xy[0] = xy[0, ::-1]
    texts = [f"POINT ({x!r} {y!r})" for x, y in xy.tolist()] + [None, "POINT EMPTY"]
    kinds = rng.choice(np.array(["oak", "pine", None]), len(texts)).tolist()
    kinds[1] = "elm"
    frame = gpd.GeoDataFrame({"tree": kinds}, geometry=gpd.GeoSeries.from_wkt(texts), crs=crs)
    return layer(texts, crs, tree=kinds), frame.set_axis(frame.index + 1)  # as the layer numbers its features


def assert_same_fields(run, added, own_fields):
    assert added.columns.tolist() == run.layer().fields().names()[own_fields:]
    for name, values in added.items():
        if name == "OUT_ORIGIN":  # Python marks its review as one that may be joined to any table
            assert values.str.contains("&any=1&").all()
            values = values.str.replace("&any=1", "")
        if values.dtype == float:
            assert_allclose(values, np.array(run[name], float), rtol=1e-7, err_msg=name)
        else:
            assert [None if pd.isna(value) else value for value in values] == run[name], name


@each_crs
@pytest.mark.parametrize("kind", FUNCTIONS)
@pytest.mark.parametrize("groups", [None, "tree"])
def test_the_same_fields(kind, crs, groups):
    source, frame = new_york(crs)
    result = FUNCTIONS[kind](frame, groups=groups)
    assert result.is_outlier.any()
    assert_same_fields(Run(kind, source, GROUP_FIELD=groups), result.to_frame(), 1)


@each_crs
def test_the_same_against_a_reference_in_another_crs(kind, crs):
    (source, frame), (trusted_source, trusted) = new_york("EPSG:3857"), new_york(crs, seed=1)
    run = Run(kind, source, GROUP_FIELD="tree", REFERENCE=trusted_source)
    assert_same_fields(run, FUNCTIONS[kind](frame, groups="tree", reference=trusted).to_frame(), 1)


@pytest.mark.parametrize(("choice", "distances"), [(0, "automatic"), (1, "planar"), (2, "ellipsoid")])
@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:2263"])
def test_the_same_with_heights_and_each_way_of_measuring(crs, choice, distances):
    points = np.c_[cloud(), np.arange(200)]
    run = Run("global", layer(points, crs, "PointZ"), USE_Z=True, DISTANCES=choice)
    frame = gpd.GeoSeries(gpd.points_from_xy(*points.T), crs=crs)
    assert_same_fields(run, global_outliers(frame, use_z=True, distances=distances).to_frame(), 0)


@each_crs
@pytest.mark.parametrize("with_points", [False, True])
def test_the_same_new_sites(crs, with_points):
    def both(count, crs, **columns):
        xy = transformed(np.random.default_rng(count).uniform(-0.1, 0.1, (count, 2)) + (-74, 40.7), "EPSG:4326", crs)
        return layer(xy, crs, **columns), gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(*xy.T), crs=crs)

    outline = "POLYGON ((-74.1 40.6, -73.9 40.6, -74 40.8, -74.1 40.6), (-74 40.65, -74 40.7, -73.98 40.65, -74 40.65))"
    existing, area = (
        both(6, crs),
        (layer([outline], "EPSG:4326", "Polygon"), gpd.GeoSeries.from_wkt([outline], crs=4326)),
    )
    in_qgis, in_python = {"AREA": area[0]}, {"area": area[1]}
    if with_points:
        demand, candidates = both(50, "EPSG:3857", people=[*range(49), None]), both(30, "EPSG:2263")
        in_qgis |= {"DEMAND": demand[0], "WEIGHT_FIELD": "people", "CANDIDATES": candidates[0]}
        in_python |= {"demand": demand[1], "weights": "people", "candidates": candidates[1]}
    run, result = Run("suggestsites", existing[0], COUNT=3, **in_qgis), suggest_sites(existing[1], 3, **in_python)
    sites = result.to_frame()
    assert sites.crs == crs
    assert_allclose(sites.get_coordinates(), [tuple(each.geometry().asPoint()) for each in run.layer().getFeatures()])
    assert_same_fields(run, sites.drop(columns="geometry"), 0)
    assert_allclose([result.mean_distances[0], result.max_distances[0]], [run["MEAN_BEFORE"], run["MAX_BEFORE"]])


def test_the_same_datum_shift():
    crs = CRS("+proj=merc +ellps=intl +towgs84=-87,-98,-121").to_wkt()
    (source, frame), (trusted_source, trusted) = new_york("EPSG:4326"), new_york(crs, seed=1)
    assert_same_fields(
        Run("global", source, REFERENCE=trusted_source), global_outliers(frame, reference=trusted).to_frame(), 1
    )


def facts(crs):
    figure = crs.ellipsoid and (crs.ellipsoid.semi_major, crs.ellipsoid.semi_minor)
    return [crs.is_geographic, crs.unit, *(figure or ()), *(facts(crs.base) if crs.base else ())]


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "definition",
    [
        *(f"EPSG:{code}" for code in (4326, 4979, 4807, 27572, 2263, 3857, 2046, 5514, 3413, 7406, 7415, 8716, 4978)),
        *(f"IAU_2015:{code}" for code in (49900, 49901, 49902, 49910, 49911, 49912)),
        CRS("+proj=utm +zone=33 +ellps=intl +towgs84=-87,-98,-121 +units=ft").to_wkt(),
        CRS("+proj=longlat +ellps=intl +towgs84=-87,-98,-121").to_wkt(),
        'LOCAL_CS["Mine",UNIT["foot",0.3048]]',
        'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]',
    ],
    ids=lambda definition: definition[:20],
)
def test_pyproj_and_qgis_agree_on_a_crs(definition, planar):
    try:
        in_qgis = Transformer(QgsCoordinateTransformContext(), planar).describe(
            QgsCoordinateReferenceSystem(definition)
        )
    except QgsProcessingException as refusal:
        with pytest.raises(InvalidArgumentError, match=str(refusal).partition(".")[0][-40:]):
            describe(CRS(definition), planar)
    else:
        in_python = describe(CRS(definition), planar)
        assert in_python.is_known == in_qgis.is_known
        assert facts(in_python) == pytest.approx(facts(in_qgis), rel=1e-12)


@pytest.mark.parametrize(
    ("crs", "metres"),
    [("EPSG:4326", 1), ("EPSG:2263", 1200 / 3937), ("EPSG:32633+6360", 1200 / 3937), ("EPSG:2263+5703", 1)],
)
def test_heights_have_the_unit_that_they_have_in_qgis(crs, metres):
    assert describe(CRS(crs), planar=False).z_unit == pytest.approx(metres)
