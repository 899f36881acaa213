import numpy as np
import pytest
from numpy.testing import assert_allclose
from osgeo import gdal
from qgis.core import QgsDistanceArea, QgsPointXY, QgsProcessingException
from support.definitions import B, on_line
from support.layers import Run, in_utm, layer, save, transformed

WGS84 = "EPSG:4326"


def geodesic_to_nearest(lon_lat):
    ruler = QgsDistanceArea()
    ruler.setEllipsoid("EPSG:7030")
    points = [QgsPointXY(*point) for point in lon_lat]
    return [min(ruler.measureLine(point, other) for other in points if other is not point) for point in points]


@pytest.mark.parametrize(
    ("crs", "centre", "how", "tolerance"),
    [
        (WGS84, (10, 60), "ellipsoid", 1e-6),
        (WGS84, (180, -17), "ellipsoid", 1e-6),
        ("EPSG:3857", (10, 60), "ellipsoid", 1e-6),
        ("EPSG:3857", (10, 0), "ellipsoid", 1e-6),
        ("EPSG:3857", (180, -17), "ellipsoid", 1e-6),
        ("EPSG:3413", (0, 89.7), "ellipsoid", 1e-6),
        ("EPSG:3035", (40, 65), "ellipsoid", 1e-6),  # true areas, but not true in every direction
        ("EPSG:4807", (2, 47), "ellipsoid", 1e-4),  # grads
        ("EPSG:32633", (15, 50), "planar", 5e-4),
        ("EPSG:2263", (-74, 40.7), "planar", 1e-4),  # US feet
    ],
)
def test_distances_are_metres_on_the_ground(crs, centre, how, tolerance):
    lon_lat = np.random.default_rng(0).uniform(-0.3, 0.3, (30, 2)) + centre
    lon_lat[:, 0] = (lon_lat[:, 0] + 180) % 360 - 180
    run = Run("global", layer(transformed(lon_lat, WGS84, crs), crs))
    assert how in run.log
    assert_allclose(run["NTHDIST"], geodesic_to_nearest(lon_lat), rtol=tolerance)


@pytest.mark.parametrize("crs", [WGS84, "EPSG:3857"])
def test_neighbours_are_chosen_in_true_distance(crs):
    run = Run("global", layer(transformed([(0, 60), (1.5, 60), (0, 61)], WGS84, crs), crs))
    assert_allclose(run["NTHDIST"], [83_698.2, 83_698.2, 111_420.7], rtol=1e-6)
    assert "fewer than four locations" in run.log


@pytest.mark.parametrize("fourth", [-179.95, 180.05])
def test_the_antimeridian_is_no_gap(fourth):
    run = Run("global", layer([(x, -17) for x in (179.7, 179.8, 179.9, fourth, 178)], WGS84))
    assert run["OUTLIER"] == [0, 0, 0, 0, 1]


def test_either_way_of_measuring_can_be_forced():
    assert Run("global", layer(in_utm(B), "EPSG:3857"), DISTANCES=1)["NTHDIST"] == [1, 1, 2, 4, 13]
    assert Run("global", layer(in_utm(B)), DISTANCES=2)["NTHDIST"][0] == pytest.approx(1 / 0.9996)
    assert "not ground distances" in Run("global", layer(on_line(B), WGS84), DISTANCES=1).log


def test_a_layer_without_a_crs_is_planar_with_a_warning(tmp_path):
    for source in (layer(on_line(B), ""), save(layer(on_line(B), ""), tmp_path / "plot.gpkg")):
        run = Run("global", source)
        assert run["NTHDIST"] == [1, 1, 2, 4, 13]
        assert "no CRS" in run.log
    with pytest.raises(QgsProcessingException, match="Assign projection"):
        Run("global", layer(on_line(B), ""), DISTANCES=2)
    with pytest.raises(QgsProcessingException, match="as the other layer has"):
        Run("global", layer(on_line(B), ""), REFERENCE=layer(in_utm(B)))


@pytest.mark.parametrize("points", [in_utm(B), np.random.default_rng(0).random((50, 2)) * 250])
def test_metres_labelled_as_degrees_are_refused(points):
    with pytest.raises(QgsProcessingException, match=r"is in degrees.*Assign projection"):
        Run("global", layer(points, WGS84))


def test_a_few_impossible_coordinates_are_left_unjudged():
    run = Run("global", layer([*on_line(B), (3, 95), *[(-9999, -9999)] * 4], WGS84))
    assert run["OUT_NOTE"] == [None] * 5 + ["Latitude or longitude out of range"] * 5


def test_a_point_that_cannot_be_transformed_leaves_the_others_as_they_were():
    run = Run("global", layer([*in_utm(B), (1e12, 1e12)]))
    assert run["NTHDIST"] == [1, 1, 2, 4, 13, None]
    assert run["OUT_NOTE"][5] == "Coordinates cannot be transformed"


@pytest.mark.parametrize(
    ("crs", "xy", "metres_per_z"),
    [
        ("EPSG:32633", (5e5, 4e6), 1),
        (WGS84, (10, 50), 1),
        ("EPSG:3857", (1e6, 8e6), 1),
        ("EPSG:2263", (1e6, 2e5), 1200 / 3937),
        ("EPSG:7406", (-100, 40), 1200 / 3937),
    ],
)
def test_heights(crs, xy, metres_per_z):
    run = Run("global", layer([(*xy, z) for z in [*B, np.nan]], crs, "PointZ"), USE_Z=True)
    assert_allclose(run["NTHDIST"][:5], np.array([1, 1, 2, 4, 13]) * metres_per_z, rtol=1e-7)
    assert run["OUT_NOTE"][5] == "No Z value"


def test_heights_count_only_when_asked_for():
    run = Run("global", layer([(*xy, 100 * row) for row, xy in enumerate(in_utm(B))], kind="PointZ"))
    assert run["NTHDIST"] == [1, 1, 2, 4, 13]
    assert "Z values, which were not used" in run.log
    with pytest.raises(QgsProcessingException, match="no Z values"):
        Run("global", layer(in_utm(B)), USE_Z=True)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
@pytest.mark.parametrize(
    ("crs", "xy", "metres_per_x", "metres_per_z"),
    [("EPSG:32633+6360", (5e5, 4e6), 1, 1200 / 3937), ("EPSG:2263+5703", (1e6, 2e5), 1200 / 3937, 1)],
)
def test_each_axis_of_a_compound_crs_has_its_own_unit(crs, xy, metres_per_x, metres_per_z, suffix, tmp_path):
    points = [(*xy, 1), (*xy, 11), (xy[0] + 500, xy[1], 1), (xy[0] + 510, xy[1], 1)]
    path = str(tmp_path / f"compound{suffix}")
    gdal.VectorTranslate(path, save(layer(points, kind="PointZ"), tmp_path / "in.gpkg"), dstSRS=crs, reproject=False)
    assert_allclose(Run("global", path, USE_Z=True)["NTHDIST"], np.repeat([metres_per_z, metres_per_x], 2) * 10)


def test_mars_is_measured_rightly_or_refused():
    metres_per_degree = 3_396_190 * np.pi / 180
    lon_lat = np.array([(10, 60), (10.01, 60)])
    for crs, points in (("IAU_2015:49900", lon_lat), ("IAU_2015:49910", lon_lat * metres_per_degree)):
        assert_allclose(Run("global", layer(points, crs))["NTHDIST"], metres_per_degree / 200, rtol=1e-6)
    for code in (49901, 49902, 49911, 49912):
        with pytest.raises(QgsProcessingException, match=r"not supported.*Reproject layer"):
            Run("global", layer(lon_lat, f"IAU_2015:{code}"))
    assert Run("global", layer(on_line(B), "IAU_2015:49911"), DISTANCES=1)["NTHDIST"] == [1, 1, 2, 4, 13]


def test_a_quarter_of_swapped_records_does_not_stop_the_rest_from_being_judged(kind):
    points = np.random.default_rng(0).random((20, 2)) + (120, 30)
    points[:5] = points[:5, ::-1]
    assert Run(kind, layer(points, WGS84))["SKIPPED_COUNT"] == 5
