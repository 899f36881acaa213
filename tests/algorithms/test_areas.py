"""AREA and MASK mean what QGIS draws. The right answers come from pictures that QGIS renders."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsFillSymbol, QgsGeometry, QgsMapRendererSequentialJob, QgsMapSettings, QgsRectangle
from qgis.PyQt.QtCore import QSize
from scipy.ndimage import binary_dilation, binary_erosion
from support.layers import UTM, Run, layer, transformed

from spatial_outliers.algorithms.compat import gdal_exceptions

DEGREES, MERCATOR = "EPSG:4326", "EPSG:3857"
PIXELS = 400
GAP = 1

SHAPES = {
    "bow tie": ["POLYGON((14 40, 15 40.9, 15 40.1, 14 41, 14 40))"],
    "even bow tie": ["POLYGON((14 40, 15 41, 15 40, 14 41, 14 40))"],
    "star": ["POLYGON((14.5 41, 14.8 40, 14 40.6, 15 40.6, 14.2 40, 14.5 41))"],
    "hole past the shell": [
        "POLYGON((14 40, 14.6 40, 14.6 41, 14 41, 14 40), (14.3 40.2, 15 40.2, 15 40.8, 14.3 40.8, 14.3 40.2))"
    ],
    "overlapping parts": ["MULTIPOLYGON(((14 40, 15 40, 14.5 41, 14 40)), ((14 41, 15 41, 14.5 40, 14 41)))"],
    "overlapping features": ["POLYGON((14 40, 15 40, 14.5 41, 14 40))", "POLYGON((14 41, 15 41, 14.5 40, 14 41))"],
    "wide": ["POLYGON((-130 20, 150 20, 150 60, -130 60, -130 20))"],
    "wide bow tie": ["POLYGON((-130 20, 150 60, 150 20, -130 60, -130 20))"],
    "far from the zone": ["POLYGON((110 25, 140 25, 125 55, 110 25))"],
}


class Picture:
    """A polygon layer as QGIS draws it. Pixels at an edge are neither `surely_inside` nor `surely_outside`."""

    def __init__(self, shapes):
        self.layer = layer(shapes, DEGREES, "MultiPolygon", "area")
        self.layer.renderer().setSymbol(QgsFillSymbol.createSimple({"color": "black", "outline_style": "no"}))
        geometries = [QgsGeometry.fromWkt(shape) for shape in shapes]
        vertices = np.array([(vertex.x(), vertex.y()) for each in geometries for vertex in each.vertices()])
        settings = QgsMapSettings()
        settings.setLayers([self.layer])
        settings.setOutputSize(QSize(PIXELS, PIXELS))
        extent = QgsRectangle(*vertices.min(axis=0), *vertices.max(axis=0))  # the layer's own leaves out the holes
        extent.scale(1.1)
        settings.setExtent(extent)
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        image = job.renderedImage()
        pixels = np.frombuffer(image.constBits().asstring(4 * PIXELS**2), np.uint8).reshape(PIXELS, PIXELS, 4)
        self._filled = pixels[:, :, 1] < 128
        view = settings.visibleExtent()
        self._top_left = np.array([view.xMinimum(), view.yMaximum()])
        self._step = np.array([1, -1]) * view.width() / PIXELS

    def filled_points(self):
        return self._top_left + (np.argwhere(self._filled)[:, ::-1] + 0.5) * self._step

    def surely_inside(self, lon_lat):
        return self._at(binary_erosion(self._filled, iterations=2), lon_lat)

    def surely_outside(self, lon_lat):
        return ~self._at(binary_dilation(self._filled, iterations=5), lon_lat)

    def _at(self, flags, lon_lat):
        columns, rows = ((lon_lat - self._top_left) // self._step).clip(0, PIXELS - 1).astype(int).T
        return flags[rows, columns]


def great_circle(site, lon_lat):
    (x0, y0), (x1, y1) = np.radians(site), np.radians(lon_lat).T
    return 6_371_009 * np.arccos(np.sin(y0) * np.sin(y1) + np.cos(y0) * np.cos(y1) * np.cos(x1 - x0))


def sites_in(crs, lon_lat):
    return layer(transformed(lon_lat, DEGREES, crs), crs)


def new_sites(run):
    output = run.layer()
    xy = [tuple(feature.geometry().asPoint()) for feature in output.getFeatures()]
    return transformed(xy, output.crs(), DEGREES)


def raster_cells(run):
    """The centre of each cell, and whether it has a value."""
    with gdal_exceptions():
        raster = gdal.Open(run["OUTPUT_RASTER"])
        has_data = np.frombuffer(raster.ReadRaster(), np.float32) != raster.GetRasterBand(1).GetNoDataValue()
        left, cell, _, top, _, _ = raster.GetGeoTransform()
    rows, columns = np.indices((raster.RasterYSize, raster.RasterXSize)).reshape(2, -1) + 0.5
    return np.column_stack([left + columns * cell, top - rows * cell]), has_data


@pytest.mark.parametrize("crs", [DEGREES, UTM])
@pytest.mark.parametrize("name", SHAPES)
def test_new_sites_serve_what_is_drawn_and_lie_in_it(name, crs):
    picture, site = Picture(SHAPES[name]), (14.1, 40.5)
    run = Run("suggestsites", sites_in(crs, [site]), AREA=picture.layer, COUNT=2)
    filled = picture.filled_points()
    distances = great_circle(site, filled)
    assert run["MEAN_BEFORE"] == pytest.approx(np.average(distances, weights=np.cos(np.radians(filled[:, 1]))), 0.01)
    assert run["MAX_BEFORE"] == pytest.approx(distances.max(), 0.02)
    assert not picture.surely_outside(new_sites(run)).any()


@pytest.mark.parametrize("crs", [DEGREES, MERCATOR, UTM])
@pytest.mark.parametrize("name", SHAPES)
def test_a_mask_keeps_the_cells_that_are_drawn(name, crs):
    picture = Picture(SHAPES[name])
    points = sites_in(crs, [(14.1, 40.5), (14.3, 40.1), (14.9, 40.7), (14.5, 40.5)])
    filled = transformed(picture.filled_points()[::50], DEGREES, crs)
    cell = float(np.ptp(filled, axis=0).max() / 80)
    run = Run("global", points, MASK=picture.layer, CELL_SIZE=cell, OUTPUT_RASTER="TEMPORARY_OUTPUT")
    xy, has_data = raster_cells(run)
    centres = transformed(xy, crs, DEGREES)
    assert has_data[picture.surely_inside(centres)].mean() == 1
    assert has_data[picture.surely_outside(centres)].sum() == 0

    # The raster reaches all of the mask.
    assert (xy.min(axis=0) - 2 * cell < filled).all()
    assert (xy.max(axis=0) + 2 * cell > filled).all()


def test_a_mask_around_a_pole_keeps_the_pole():
    mask = layer(["POLYGON((-1e6 -1e6, 1e6 -1e6, 1e6 1e6, -1e6 1e6, -1e6 -1e6))"], "EPSG:3031", "Polygon")
    points = layer([(0, -80), (100, -85), (-120, -82), (30, -88)], DEGREES)
    lon_lat, has_data = raster_cells(Run("global", points, MASK=mask, CELL_SIZE=1, OUTPUT_RASTER="TEMPORARY_OUTPUT"))
    on_globe = lon_lat[:, 1] > -90
    in_square = np.abs(transformed(lon_lat[on_globe], DEGREES, "EPSG:3031")).max(axis=1) < 1e6
    assert has_data[on_globe].tolist() == in_square.tolist()
    assert lon_lat[has_data, 1].min() < -89


def test_places_where_utm_fails_do_not_land_in_an_area_in_utm():
    zone = layer(["POLYGON((-2e6 -8e6, 3e6 -8e6, 3e6 8e6, -2e6 8e6, -2e6 -8e6))"], UTM, "Polygon")
    points = layer([(14, 40), (15, 41), (16, 40), (15, 39)], DEGREES)
    far_away = {"EXTENT": "95,115,-10,10", "CELL_SIZE": 0.2, "OUTPUT_RASTER": "TEMPORARY_OUTPUT"}
    lon_lat, has_data = raster_cells(Run("global", points, MASK=zone, **far_away))
    assert not has_data.any()
    run = Run("suggestsites", points, AREA=zone, CANDIDATES=layer([*lon_lat, (15, 0)], DEGREES), GOAL=GAP)
    assert new_sites(run).tolist() == [[15, 0]]


@pytest.mark.parametrize("crs", [DEGREES, MERCATOR])
@pytest.mark.parametrize("longitudes", [(-120, -100, 120, 140, 10), (-155, -160, 170)], ids=["inside", "outside"])
def test_a_wide_area_stays_wide_when_most_sites_are_near_the_pacific(longitudes, crs):
    picture = Picture(SHAPES["wide"])
    run = Run("suggestsites", sites_in(crs, [(lon, 40) for lon in longitudes]), AREA=picture.layer)
    assert picture.surely_inside(new_sites(run)).all()


def test_both_loops_of_a_ring_that_crosses_itself_count():
    area = layer(["POLYGON((0 40,1 40.9,1 40.1,0 41,0 40))"], DEGREES, "Polygon")
    assert Run("suggestsites", layer([(0.1, 40.5)], DEGREES), AREA=area)["MAX_BEFORE"] == pytest.approx(88_400, abs=400)


@pytest.mark.parametrize("corner", [(180, 90), (180, 80), (185, 93)])
def test_a_worldwide_area_around_a_site_in_utm_is_measured_as_in_degrees(corner):
    x, y = corner
    world = layer([f"POLYGON((-{x} -{y}, {x} -{y}, {x} {y}, -{x} {y}, -{x} -{y}))"], DEGREES, "Polygon")
    in_utm, in_degrees = (Run("suggestsites", sites_in(crs, [(15, 40)]), AREA=world) for crs in (UTM, DEGREES))
    assert in_utm["MAX_BEFORE"] == pytest.approx(great_circle((15, 40), [(-165, -39.99)])[0], 0.03)
    for name in ("MAX_BEFORE", "MEAN_BEFORE", "GAP"):
        assert in_utm[name] == pytest.approx(in_degrees[name], 1e-6)
    assert new_sites(in_utm) == pytest.approx(new_sites(in_degrees), abs=1e-4)


@pytest.mark.parametrize("west", [104, 93], ids=["UTM gives no number", "UTM gives a wrong one"])
def test_sites_that_utm_cannot_express_come_in_degrees(tmp_path, west):
    picture = Picture([f"POLYGON(({west} 0, {west + 2} 0, {west + 1} 2, {west} 0))"])
    outputs = {"OUTPUT": tmp_path / "new.gpkg", "OUTPUT_REPORT": tmp_path / "new.html"}
    run = Run("suggestsites", sites_in(UTM, [(15, 40)]), AREA=picture.layer, COUNT=2, **outputs)
    assert run.layer().crs().authid() == DEGREES
    assert picture.surely_inside(new_sites(run)).all()
    assert "all are in longitude and latitude" in run.log


def test_an_area_across_the_pole_from_a_utm_zone_is_measured_on_the_ground():
    """UTM is true to scale there, but its plane goes the long way round."""
    area = layer(["POLYGON((-165.5 -11, -164.5 -11, -164.5 -10, -165.5 -10, -165.5 -11))"], DEGREES, "Polygon")
    run = Run("suggestsites", sites_in(UTM, [(15, 60)]), AREA=area, COUNT=1)
    assert run["MAX_BEFORE"] == pytest.approx(great_circle((15, 60), [(-165, -11)])[0], 0.01)
    assert run.layer().crs().authid() == UTM


def test_polygons_in_nested_collections_count():
    nested = "GEOMETRYCOLLECTION(POINT(0 0), MULTIPOLYGON(((0 0, 30 0, 0 40, 0 0))))"
    run = Run("suggestsites", layer([(0, 0)]), AREA=layer([nested], kind="GeometryCollection"), GOAL=GAP, COUNT=1)
    assert run["GAP"] == pytest.approx([40], 1e-3)
