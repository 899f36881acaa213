import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from support import definitions
from support.layers import ORIGIN, UTM, Run, cloud, layer, transformed

from spatial_outliers.algorithms.compat import gdal_exceptions

ACROSS_THE_ANTIMERIDIAN = [(179.2, -17), (179.6, -17.5), (179.9, -16.8), (-179.7, -17.2), (178.8, -17.9)]


class Cells:
    def __init__(self, run):
        with gdal_exceptions():
            dataset = gdal.Open(run["OUTPUT_RASTER"])
            band = dataset.GetRasterBand(1)
            self.values = np.frombuffer(band.ReadRaster(buf_type=gdal.GDT_Float64))
            self.has_data = self.values != band.GetNoDataValue()
            self.block, self.compression = (
                band.GetBlockSize(),
                dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE"),
            )
            left, self.size, _, top, _, _ = dataset.GetGeoTransform()
            self.shape = dataset.RasterYSize, dataset.RasterXSize
        rows, columns = np.indices(self.shape).reshape(2, -1) + 0.5
        self.centres = np.c_[left + columns * self.size, top - rows * self.size]


def cells(kind, source, **parameters):
    return Cells(Run(kind, source, **{"OUTPUT_RASTER": "TEMPORARY_OUTPUT", **parameters}))


def great_circle(first, second):
    (lon1, lat1), (lon2, lat2) = np.radians(first).T[:, :, None], np.radians(second).T[:, None, :]
    half_chord = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6_371_000 * np.arcsin(np.sqrt(half_chord))


def test_with_no_settings_it_is_a_tiled_compressed_geotiff_around_the_points():
    run = Run("global", layer(cloud(30)), OUTPUT_RASTER="TEMPORARY_OUTPUT", NEIGHBORS=2)
    raster = Cells(run)
    assert (max(raster.shape), raster.block, raster.compression) == (1000, [256, 256], "DEFLATE")
    assert QgsRasterLayer(run["OUTPUT_RASTER"]).crs().authid() == UTM
    assert (raster.centres.min(axis=0) < cloud(30).min(axis=0)).all()
    assert (raster.centres.max(axis=0) > cloud(30).max(axis=0)).all()
    assert_allclose(raster.values[::37], definitions.k_distance(cloud(30), 2, raster.centres[::37]), rtol=1e-6)


def test_cells_hold_the_factor_at_the_searched_k():
    run = Run("local", layer(cloud()), OUTPUT_RASTER="TEMPORARY_OUTPUT", CELL_SIZE=200)
    raster = Cells(run)
    assert_allclose(raster.values, definitions.lof(cloud(), run["NEIGHBORS_USED"], raster.centres), rtol=1e-6)


def test_with_a_reference_the_cells_are_scored_against_it():
    source = layer(transformed(cloud(5, seed=3), UTM, "EPSG:3857"), "EPSG:3857")
    raster = cells("global", source, REFERENCE=layer(cloud()), CELL_SIZE=300)
    expected = definitions.k_distance(cloud(), 1, transformed(raster.centres, "EPSG:3857", UTM))
    assert_allclose(raster.values, expected, rtol=1e-5)


@pytest.mark.parametrize(("crs", "cell"), [("EPSG:4326", 0.05), ("EPSG:3857", 5000)])
def test_across_the_antimeridian_it_is_compact_and_true(crs, cell):
    raster = cells("global", layer(transformed(ACROSS_THE_ANTIMERIDIAN, "EPSG:4326", crs), crs), CELL_SIZE=cell)
    assert max(raster.shape) < 50
    expected = great_circle(transformed(raster.centres, crs, "EPSG:4326"), ACROSS_THE_ANTIMERIDIAN).min(axis=1)
    assert_allclose(raster.values, expected, rtol=0.006, atol=1e-6)


def test_extent_and_cell_size_are_exact():
    raster = cells("global", layer(cloud()), CELL_SIZE=0.1, EXTENT=f"500000,500000.7,4400000,4400000.3 [{UTM}]")
    assert raster.shape == (3, 7)
    assert_allclose(raster.centres[0], (500_000.05, 4_400_000.25), rtol=1e-14)


def test_cells_outside_a_mask_in_another_crs_are_no_data():
    corners = transformed(np.array([(0, 0), (1003, 0), (0, 1003), (0, 0)]) + ORIGIN, UTM, "EPSG:4326")
    mask = layer([f"POLYGON(({', '.join(f'{x} {y}' for x, y in corners)}))"], "EPSG:4326", "Polygon")
    raster = cells("local", layer(cloud()), MASK=mask, CELL_SIZE=2, NEIGHBORS=3, EXTENT="499900,501200,4399900,4401200")
    local = raster.centres - ORIGIN
    assert_array_equal(raster.has_data, (local > 0).all(axis=1) & (local.sum(axis=1) < 1003))


def box(left, bottom, right, top):
    return f"POLYGON(({left} {bottom}, {right} {bottom}, {right} {top}, {left} {top}, {left} {bottom}))"


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3832"])
def test_a_mask_and_an_extent_across_the_antimeridian(crs):
    if crs == "EPSG:4326":
        shapes, extent = [box(179, -18, 180, -17), box(-180, -18, -179, -17)], "178,182,-19,-16"
    else:
        inner, outer = transformed([(179, -18), (-179, -17), (178, -19), (-178, -16)], "EPSG:4326", crs).reshape(2, 4)
        shapes, extent = [box(*inner)], f"{','.join(map(str, outer[[0, 2, 1, 3]]))} [{crs}]"
    source = layer(ACROSS_THE_ANTIMERIDIAN, "EPSG:4326")
    raster = cells("global", source, MASK=layer(shapes, crs, "Polygon"), EXTENT=extent, CELL_SIZE=0.1)
    assert raster.shape == (30, 40)
    lon, lat = raster.centres.T
    assert_array_equal(raster.has_data, (abs(lon % 360 - 180) < 1) & (abs(lat + 17.5) < 0.5))


@pytest.mark.parametrize(
    ("shape", "crs", "layer_kind"),
    [
        (box(-180, -90, 180, 90), "EPSG:4326", "Polygon"),
        (box(0, 39.7, 30, 60), "EPSG:4326", "Polygon"),
        ("CURVEPOLYGON(CIRCULARSTRING(490000 4400000, 510000 4400000, 490000 4400000))", UTM, "CurvePolygon"),
    ],
)
def test_a_large_or_curved_mask_around_everything_changes_nothing(shape, crs, layer_kind):
    cells_of = {"CELL_SIZE": 100, "EXTENT": "499000,505000,4399000,4404000"}
    masked = cells("global", layer(cloud()), MASK=layer([shape], crs, layer_kind), **cells_of)
    assert_array_equal(masked.values, cells("global", layer(cloud()), **cells_of).values)


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326"])
def test_with_no_extent_the_raster_covers_the_mask(crs):
    corners = transformed(np.array([(-9000, -2000), (20_000, 30_000)]) + ORIGIN, UTM, crs)
    raster = cells("global", layer(cloud()), MASK=layer([box(*corners.ravel())], crs, "Polygon"), CELL_SIZE=200)
    covered = raster.centres[raster.has_data] - ORIGIN
    assert_allclose([covered.min(axis=0), covered.max(axis=0)], [(-9000, -2000), (20_000, 30_000)], atol=300)
    assert raster.has_data.mean() > 0.95


def test_a_raster_without_any_value_gets_a_warning():
    options = {"MASK": layer([box(0, 0, 1, 1)], "EPSG:4326", "Polygon"), "EXTENT": "500000,500009,4400000,4400009"}
    assert (
        "Every raster cell is NoData" in Run("global", layer(cloud()), OUTPUT_RASTER="TEMPORARY_OUTPUT", **options).log
    )


def test_cells_beyond_the_pole_are_no_data():
    raster = cells("global", layer([(0, 89), (90, 88), (9, 87)], "EPSG:4326"), CELL_SIZE=1, EXTENT="0,4,88,92")
    assert raster.has_data.tolist() == [False] * 8 + [True] * 8


def test_another_format_holds_the_same_cells(tmp_path):
    other = cells("global", layer(cloud()), CELL_SIZE=200, OUTPUT_RASTER=tmp_path / "out.img")
    assert_array_equal(other.values, cells("global", layer(cloud()), CELL_SIZE=200).values)
    assert not list(tmp_path.glob("*.tif"))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"CELL_SIZE": 0.001}, "limit is 400,000,000 cells.*larger cell size"),
        ({"CELL_SIZE": 1e-320}, "limit is"),
        ({"CELL_SIZE": 0}, "above 0"),
        ({"EXTENT": "1,1,2,2"}, "some area"),
        ({"USE_Z": True}, "USE_Z.*skip the raster"),
        ({"GROUP_FIELD": "shop"}, "GROUP_FIELD.*skip the raster"),
    ],
)
def test_impossible_rasters_are_refused(parameters, message, tmp_path):
    source = layer(np.c_[cloud(), np.zeros(200)], kind="PointZ", shop=[1] * 200)
    with pytest.raises(QgsProcessingException, match=message):
        cells("global", source, OUTPUT=tmp_path / "out.gpkg", **parameters)
    assert not list(tmp_path.iterdir())
