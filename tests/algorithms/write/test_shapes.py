"""A geometry arrives unchanged, or as WKT, or the run stops."""

import random

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsGeometry,
    QgsPoint,
    QgsProcessingException,
    QgsWkbTypes,
)

from spatial_outliers.algorithms import formats
from spatial_outliers.algorithms.attributes import field, joined
from spatial_outliers.algorithms.compat import gdal_exceptions
from spatial_outliers.algorithms.data_sources import Store
from spatial_outliers.algorithms.read.geometry_column import as_wkb
from spatial_outliers.algorithms.tables.block import Block
from spatial_outliers.algorithms.write.destinations import Destination
from spatial_outliers.algorithms.write.layers import write_file
from spatial_outliers.algorithms.write.layout import Layout
from spatial_outliers.algorithms.write.table import Table

SHAPES = {
    "Point": "({0})",
    "MultiPoint": "(({0}), ({1}))",
    "LineString": "({0}, {1}, {2})",
    "MultiLineString": "(({0}, {1}), ({2}, {3}))",
    "Polygon": "(({0}, {1}, {2}, {3}, {0}))",
    "MultiPolygon": "((({0}, {1}, {2}, {0})), (({4}, {5}, {6}, {4})))",
    "CircularString": "({0}, {1}, {2})",
    "CurvePolygon": "(({0}, {1}, {2}, {0}))",
    "GeometryCollection": "(Point{axes} ({0}), LineString{axes} ({1}, {2}))",
}
CORNERS = [(0, 0), (0, 1), (1, 1), (1, 0), (3, 0), (3, 1), (4, 1)]
FILES = {**formats.VECTORS, "spatialite": formats.SPATIALITE}
# What each format cannot hold, by its specification.
REFUSES = {
    "measures": (".geojson", ".geojsonl", ".gml", ".kml", ".parquet"),
    "curves": (".shp", ".geojson", ".geojsonl", ".kml", ".parquet", "spatialite"),
    "collections": (".shp", ".gdb"),
    "some heights": (".shp", ".gdb", ".gml", ".kml", ".fgb", "spatialite"),
}
KEEPS_EMPTY = (".gpkg", ".sqlite", ".parquet")
EXACT = (".gpkg", ".sqlite", "spatialite", ".shp", ".fgb", ".parquet", ".csv", ".xlsx", ".ods")
EXACT += (".geojson", ".geojsonl")
pytestmark = pytest.mark.parametrize("form", [*formats.for_layers(), "spatialite"])


def shape(kind, axes, rng):
    def vertex(x, y):
        more = [rng.randrange(1, 800) / 8 for _ in axes]
        return " ".join(map(repr, [11 + x + rng.random() / 10, 47 + y + rng.random() / 10, *more]))

    return f"{kind}{axes} " + SHAPES[kind].format(*(vertex(*corner) for corner in CORNERS), axes=axes)


@gdal_exceptions()
def through(form, wkts, folder, declared=None):
    """Write the geometries, and read them back by GDAL."""
    path = folder / f"out{len(list(folder.iterdir()))}{'.sqlite' if form == 'spatialite' else form}"
    geometries = [QgsGeometry(wkt) if isinstance(wkt, QgsPoint) else QgsGeometry.fromWkt(wkt or "") for wkt in wkts]
    ids = np.arange(len(geometries))
    blocks = [Block(ids, [ids.tolist(), ["a"] * len(ids), list(map(as_wkb, geometries))])]
    wkb_type = geometries[0].wkbType() if declared is None else declared
    fields = joined([field("row", int), field("text", str)])
    table = Table(fields, wkb_type, QgsCoordinateReferenceSystem("EPSG:4326"), blocks, None, {})
    destination = Destination("OUTPUT", "out", "No.", Store(path), "", QgsDataSourceUri(), True, None)
    with destination.writing():
        assert write_file(path, Layout(table, FILES[form], destination)) == []
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    if not FILES[form].has_geometry:
        return [QgsGeometry.fromWkt(row["GEOMETRY"] or "") for row in dataset.GetLayer(0)]
    found = []
    for row in dataset.GetLayer(0):
        found.append(QgsGeometry())
        if row.geometry() is not None:
            found[-1].fromWkb(bytes(row.geometry().ExportToIsoWkb(ogr.wkbNDR)))
    return found


def vertices(geometry, form):
    """Sorted, because some formats turn a ring round. KML gives every vertex a height."""
    heights = {0} if form == ".kml" else set()
    return sorted(
        [each.x(), each.y(), *(value for value in (each.z(), each.m()) if value == value and value not in heights)]
        for each in geometry.vertices()
    )


def assert_same(found, wkts, form):
    assert len(found) == len(wkts)
    for geometry, wanted in zip(found, map(QgsGeometry.fromWkt, wkts)):
        assert geometry.type() == wanted.type()
        assert geometry.length() == pytest.approx(wanted.length())
        assert geometry.area() == pytest.approx(wanted.area())
        if form in EXACT:
            assert vertices(geometry, form) == vertices(wanted, form)
        else:
            assert vertices(geometry, form) == [pytest.approx(each, abs=1e-8) for each in vertices(wanted, form)]


@pytest.mark.parametrize("axes", ["", "Z", "M", "ZM"])
def test_every_kind_of_geometry_arrives_or_is_refused(axes, form, tmp_path):
    rng = random.Random(form + axes)
    for kind in SHAPES:
        if (form, kind) == (".gdb", "CircularString") and axes:
            continue  # a geodatabase has Z and M only at the ends of an arc
        wkts = [shape(kind, axes, rng) for _ in range(3)]
        needs = {"measures": "M" in axes, "curves": kind == "CircularString", "collections": "Collection" in kind}
        if any(is_needed and form in REFUSES[need] for need, is_needed in needs.items()):
            with pytest.raises(QgsProcessingException, match=r"geometry.* Save as a GeoPackage"):
                through(form, wkts, tmp_path)
        else:
            assert_same(through(form, wkts, tmp_path), wkts, form)


@pytest.mark.parametrize("declared", [None, QgsWkbTypes.Unknown])
@pytest.mark.parametrize("order", [["Z", ""], ["", "Z"], ["Z", "Z"]])
def test_no_height_is_invented_or_dropped(order, declared, form, tmp_path):
    wkts = [shape("Point", axes, random.Random(0)) for axes in order]
    if "" in order and form in REFUSES["some heights"]:
        with pytest.raises(QgsProcessingException, match=r"only some has Z.* GeoPackage"):
            through(form, wkts, tmp_path, declared)
    else:
        assert_same(through(form, wkts, tmp_path, declared), wkts, form)


@pytest.mark.parametrize("kind", ["Point", "LineString", "Polygon"])
@pytest.mark.parametrize("order", [["", "Multi"], ["Multi", ""]])
def test_single_and_multiple_parts_can_share_a_layer(order, kind, form, tmp_path):
    wkts = [shape(prefix + kind, "", random.Random(0)) for prefix in order]
    assert_same(through(form, wkts, tmp_path), wkts, form)


@pytest.mark.parametrize("kind", ["Point", "LineString", "MultiPolygon"])
def test_empty_and_missing_geometries_stay_apart_where_the_format_can_tell_them_apart(kind, form, tmp_path):
    wkts = [shape(kind, "", random.Random(0)), f"{kind} EMPTY", None]
    if form == ".fgb" and int(gdal.VersionInfo()) < 3_090_000:
        with pytest.raises(QgsProcessingException, match="without geometry, save as a GeoPackage"):
            through(form, wkts, tmp_path)
        return
    _, empty, missing = through(form, wkts, tmp_path)
    assert missing.isNull()
    assert empty.isEmpty()
    assert empty.isNull() == (FILES[form].has_geometry and form not in KEEPS_EMPTY)


def test_a_shapefile_s_unused_measures_stop_nothing(form, tmp_path):
    point = QgsPoint(11, 47, 5, -1e39 if form in (".shp", *REFUSES["measures"]) else 0)
    (found,) = through(form, [point], tmp_path)
    assert vertices(found, form)[0][:3] == pytest.approx([11, 47, 5])


def test_a_place_off_the_globe_is_not_moved_onto_it(form, tmp_path):
    wkts = ["Point (200 47)", "Point (11 140)"]
    if FILES[form].has_one_crs:
        with pytest.raises(QgsProcessingException, match=r"on the globe\. Save as a GeoPackage"):
            through(form, wkts, tmp_path)
    else:
        assert_same(through(form, wkts, tmp_path), wkts, form)
