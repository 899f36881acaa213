"""Lines and polygons in QGIS: global outliers, misplaced records and their review, and the refusals."""

import numpy as np
import pytest
import shapely
from geopandas import GeoSeries
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import (
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingException,
    QgsRectangle,
    edit,
)
from qgis.PyQt.QtCore import QSize
from shapely import LineString, Polygon, affinity, box
from support.layers import ORIGIN, Run, layer, save
from support.reviews import DEGREES, counts, exported, opened, rows_in, work_on, write_rows
from support.shapes import assorted, kth_distances, parcels, squares

from spatial_outliers.algorithms.read.world import world_layer
from spatial_outliers.core import global_outliers, misplaced_records


def in_utm(shapes):
    return shapely.transform(np.array(shapes), lambda xy: xy + ORIGIN)


def layer_of(shapes, kind="Polygon", **options):
    return layer(shapely.to_wkt(shapes, rounding_precision=-1).tolist(), kind=kind, **options)


def shapes_in(source):
    geometries = (feature.geometry() for feature in opened(source).getFeatures())
    return np.array([shapely.from_wkb(each.asWkb().data()) if not each.isNull() else None for each in geometries])


BUILDINGS = in_utm([*squares(np.random.default_rng(0).uniform(0, 1000, (80, 2))), box(3000, 2000, 3010, 2010)])
ROADS = in_utm([LineString([(0, y), (500, y + 20), (1000, y)]) for y in range(0, 1001, 200)])


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".fgb"])
def test_buildings_far_from_roads(tmp_path, suffix):
    buildings = save(layer_of(BUILDINGS), tmp_path / f"buildings{suffix}")
    run = Run("global", buildings, REFERENCE=layer_of(ROADS, "LineString"), OUTPUT=tmp_path / "far.gpkg")
    assert_allclose(run["NTHDIST"], kth_distances(BUILDINGS, 1, ROADS), atol=1e-8)
    assert np.flatnonzero(run["OUTLIER"]).tolist() == [80]
    assert shapely.equals(shapes_in(run.layer()), BUILDINGS).all()
    assert "edge to edge" in run.log
    assert "Far from the reference layer: 1 of the 81 features" in run.log


@pytest.mark.parametrize("first", [0, 1])
def test_a_layer_of_every_kind_gives_what_python_gives(tmp_path, first):
    shapes = GeoSeries(in_utm(assorted(60)[first:]), crs=32633).to_crs(4326)
    groups = [number % 2 for number in range(len(shapes))]
    path = tmp_path / "mixed.geojson"
    path.write_text(shapes.to_frame("geometry").assign(kind=groups).to_json())
    run = Run("global", path, NEIGHBORS=2, GROUP_FIELD="kind", OUTPUT=tmp_path / "out.geojson")
    expected = global_outliers(shapes, 2, groups=groups)
    assert_allclose(run["NTHDIST"], expected.scores, atol=1e-6)
    assert_array_equal(run["OUTLIER"], expected.is_outlier)
    assert_array_equal(run["OUT_RANK"], expected.ranks)


@pytest.mark.parametrize("is_saved", [False, True])
def test_curves_heights_and_broken_shapes(tmp_path, is_saved):
    geometries = [
        "CURVEPOLYGON(CIRCULARSTRING(-100 0, 100 0, -100 0), CIRCULARSTRING(-50 0, 50 0, -50 0))",
        "CURVEPOLYGON(COMPOUNDCURVE((0 0, 3 0, 3 4, 0 0)))",
        "POLYGON ZM((300 0 1 2, 400 100 1 2, 400 0 1 2, 300 100 1 2, 300 0 1 2))",
        "POLYGON((500 0, 510 0, 510 10))",
        "POLYGON EMPTY",
        None,
    ]
    source = layer(geometries, crs="", kind="CurvePolygon")
    run = Run("global", save(source, tmp_path / "curves.gpkg") if is_saved else source)
    assert run["NTHDIST"][:4] == pytest.approx([45, 45, 100, 100], rel=1e-4)
    assert run["OUT_NOTE"][4:] == ["No geometry"] * 2
    assert next(run.layer().getFeatures()).geometry().constGet().hasCurvedSegments()


def test_a_geopackage_with_a_damaged_and_a_very_long_shape(tmp_path):
    shapes = np.array([*BUILDINGS, shapely.segmentize(in_utm([box(0, -99, 900, -9)])[0], 1)])
    path = save(layer_of(shapes), tmp_path / "buildings.gpkg")
    stored = gdal.OpenEx(path, gdal.OF_UPDATE)
    stored.ExecuteSQL("UPDATE buildings SET geom = substr(geom, 1, 85) WHERE fid = 1")
    del stored
    run = Run("global", path)
    assert run["OUT_NOTE"][0] == "No geometry"
    assert_allclose(run["NTHDIST"][1:], kth_distances(shapes[1:], 1), atol=1e-8)


def test_the_countries_of_the_world():
    run = Run("global", world_layer("countries"))
    distances = dict(zip(run["NAME"], run["NTHDIST"]))
    assert run["SKIPPED_COUNT"] == 0
    assert distances["Lesotho"] == distances["Russia"] == distances["Switzerland"] == 0
    assert distances["Iceland"] == pytest.approx(290_000, rel=0.03)  # to Greenland
    assert 0 < run["OUTLIER_COUNT"] < 15


def test_the_raster_has_the_distance_to_the_nearest_edge_and_covers_whole_shapes(tmp_path):
    shapes = in_utm([box(0, 0, 1000, 600).difference(box(200, 200, 800, 400)), *squares([(1100, 0), (1150, 90)])])
    Run("global", layer_of(shapes), OUTPUT_RASTER=tmp_path / "surface.tif", CELL_SIZE=25)
    raster = gdal.Open(str(tmp_path / "surface.tif"))
    left, cell, _, top, _, _ = raster.GetGeoTransform()
    rows, columns = np.indices((raster.RasterYSize, raster.RasterXSize)).reshape(2, -1) + 0.5
    centres = shapely.points(left + cell * columns, top - cell * rows)
    assert_allclose(raster.ReadAsArray().ravel(), kth_distances(centres, 1, shapes), rtol=1e-6)
    assert shapely.multipoints(centres).envelope.contains(shapes).all()


def test_the_report_and_the_log_among_parcels(tmp_path):
    shapes = in_utm([*parcels(), box(2000, 0, 2030, 30)])
    run = Run("global", layer_of(shapes), OUTPUT_REPORT=tmp_path / "report.html")
    assert run["THRESHOLD_USED"] == pytest.approx(30 * 2**0.5)
    assert "most features are at 0" in run.log
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Far from their neighbours: 1 of the 401 shapes" in page
    assert page.count("42.43 m") >= 3  # for each sensitivity


def colours_at(result, extent, places):
    """Red, green and blue, as QGIS draws the layer."""
    settings = QgsMapSettings()
    settings.setLayers([result])
    settings.setDestinationCrs(result.crs())
    settings.setOutputSize(QSize(400, 400))
    settings.setExtent(QgsRectangle(*extent))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    pixels = (settings.mapToPixel().transform(*place) for place in places)
    return [job.renderedImage().pixelColor(int(pixel.x()), int(pixel.y())).getRgb()[:3] for pixel in pixels]


@pytest.mark.parametrize("kind", ["Polygon", "LineString"])
def test_small_shapes_stay_visible_when_zoomed_out(kind):
    shapes = BUILDINGS if kind == "Polygon" else shapely.boundary(BUILDINGS)
    run = Run("global", layer_of(shapes, kind))
    x, y = shapes[80].centroid.coords[0]
    pixel = 50
    extent = (x - 200 * pixel, y - 200 * pixel, x + 200 * pixel, y + 200 * pixel)
    beside_outlier, inlier = colours_at(run.layer(), extent, [(x + 2 * pixel, y), shapes[0].centroid.coords[0]])
    assert beside_outlier[0] - beside_outlier[2] > 100
    assert max(inlier) < 245
    assert max(inlier) - min(inlier) < 30


@pytest.mark.parametrize("kind", ["local", "suggestsites"])
def test_what_takes_only_points_names_global_outliers(kind):
    with pytest.raises(QgsProcessingException, match=r"takes only points.*Find global outliers"):
        Run(kind, layer_of(BUILDINGS))


def test_heights_are_for_points():
    with pytest.raises(QgsProcessingException, match="Turn off “Use heights"):
        Run("global", layer_of(BUILDINGS), USE_Z=True)


# Plots in degrees, each with a hole. The first was swapped, and the second has lost its minus.
PLOT = Polygon([(0, 0), (4, 0), (4, 2), (1, 3), (0, 2)], [[(1, 1), (3, 1), (3, 2), (1, 2)]])
CORNERS = np.random.default_rng(1).uniform(-0.2, 0.2, (60, 2)) + (-67.2, -33.8)
RIGHT = np.array([affinity.affine_transform(PLOT, [0.001, 0, 0, 0.001, *corner]) for corner in CORNERS.round(4)])
WRONG = np.array([shapely.transform(RIGHT[0], np.fliplr), affinity.scale(RIGHT[1], 1, -1, origin=(0, 0)), *RIGHT[2:]])
NAMES = [f"s{row}" for row in range(60)]


def review_of_plots(path):
    run = Run("misplaced", layer_of(WRONG, crs=DEGREES, site=NAMES), OUTPUT=path)
    assert run["OUT_CAUSE"][:2] == ["swapped", "sign"]
    assert run["OUTLIER_COUNT"] == 2
    return run


def assert_same_shapes(found, expected):
    assert shapely.hausdorff_distance(found, expected).max() < 1e-8


def test_a_fix_mends_every_vertex_as_in_python(tmp_path):
    run = review_of_plots(tmp_path / "review.gpkg")
    fixes = np.column_stack([run["FIX_X"][:2], run["FIX_Y"][:2]])
    assert_array_equal(fixes, misplaced_records(GeoSeries(WRONG, crs=4326)).fixes[:2])
    assert shapely.contains(RIGHT[:2], shapely.points(fixes)).all()
    cleaned = Run("apply", run["OUTPUT"], UNDECIDED=1, OUTPUT=tmp_path / "cleaned.gpkg")
    assert counts(cleaned) == [58, 2, 0, 0]
    assert_same_shapes(shapes_in(cleaned.layer()), RIGHT)


def test_a_typed_fix_shifts_the_shape_and_a_dragged_one_stays_where_it_was_put(tmp_path):
    review = opened(review_of_plots(tmp_path / "review.gpkg")["OUTPUT"])
    work_on(review, "s2", DECISION="move", FIX_X=-67.5, FIX_Y=-33.5)
    work_on(review, "s3", DECISION="blank")
    dragged = affinity.translate(RIGHT[4], 0.1, 0.1)
    with edit(review):
        review.changeGeometry(5, QgsGeometry.fromWkt(dragged.wkt))
    cleaned = Run("apply", review)
    shapes = shapes_in(cleaned.layer())
    assert counts(cleaned) == [57, 2, 1, 0]
    shifted = affinity.translate(RIGHT[2], -67.5 - cleaned["OLD_X"][2], -33.5 - cleaned["OLD_Y"][2])
    assert_same_shapes(shapes[[2, 4]], [shifted, dragged])
    assert shapes[3] is None


def test_a_review_that_was_saved_in_another_crs_moves_no_other_shape(tmp_path):
    review = work_on(review_of_plots(tmp_path / "review.gpkg")["OUTPUT"], "s2", DECISION="move", FIX_X=-67, FIX_Y=-33)
    cleaned = Run("apply", exported(review, tmp_path / "copy.gpkg", "ESRI:102033"))
    assert counts(cleaned) == [59, 1, 0, 0]


@pytest.mark.parametrize("suffix", [".gpkg", ".csv", ".xlsx"])
def test_a_table_of_wkt_goes_back_with_its_own_columns(tmp_path, suffix):
    table = write_rows(tmp_path / "plots.csv", [{"site": name, "WKT": each.wkt} for name, each in zip(NAMES, WRONG)])
    review = Run("misplaced", table, OUTPUT=tmp_path / f"review{suffix}")
    Run("apply", review["OUTPUT"], UNDECIDED=1, OUTPUT=tmp_path / "cleaned.csv")
    rows = list(rows_in(tmp_path / "cleaned.csv").values())
    assert list(rows[0]) == ["site", "WKT", "OLD_X", "OLD_Y"]
    assert_same_shapes(shapely.from_wkt([row["WKT"] for row in rows]), RIGHT)


def test_a_review_of_a_layer_that_was_saved_as_a_table_moves_its_wkt(tmp_path):
    review = review_of_plots(tmp_path / "review.csv")
    Run("apply", review["OUTPUT"], UNDECIDED=1, OUTPUT=tmp_path / "cleaned.csv")
    assert_same_shapes(shapely.from_wkt([row["GEOMETRY"] for row in rows_in(tmp_path / "cleaned.csv").values()]), RIGHT)
