"""The bulk route gives what the general one gives."""

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support.layers import Run, cloud, layer, save
from support.outputs import At, disk_full_after, open_files, query, refused_and_untouched, table_in

from spatial_outliers.algorithms.compat import field, gdal_exceptions
from spatial_outliers.algorithms.output import geopackage as writing
from spatial_outliers.algorithms.output import sqlite
from spatial_outliers.algorithms.output.spatial_index import Indexing
from spatial_outliers.algorithms.read import geopackage as reading
from spatial_outliers.algorithms.storage import select

VALUES = {
    "whole": (ogr.OFTInteger, ogr.OFSTNone, [1, -7]),
    "large": (ogr.OFTInteger64, ogr.OFSTNone, [2**60, 3]),
    "flag": (ogr.OFTInteger, ogr.OFSTBoolean, [0, 1]),
    "real": (ogr.OFTReal, ogr.OFSTNone, [0.1, 7.0, 1e300]),
    "single": (ogr.OFTReal, ogr.OFSTFloat32, [0.5, 2.25]),
    'it\'s "text"': (ogr.OFTString, ogr.OFSTNone, ["ñ,", "'", "7"]),
    "day": (ogr.OFTDate, ogr.OFSTNone, ["2024-02-29", "1900-01-01"]),
    "moment": (ogr.OFTDateTime, ogr.OFSTNone, ["2024-02-29T10:00:07Z"]),  # QGIS 3.22 drops milliseconds
    "outlier": (ogr.OFTString, ogr.OFSTNone, ["old"]),
}
KINDS = {"POINT": ogr.wkbPoint, "POINT Z": ogr.wkbPoint25D, "POINT ZM": ogr.wkbPointZM, "POINT M": ogr.wkbPointM}
KINDS |= {"MULTIPOINT": ogr.wkbMultiPoint, "MULTIPOINT Z": ogr.wkbMultiPoint25D}


@pytest.fixture
def bulk_writes(monkeypatch):
    """The tables that went by the bulk route, in ranges small enough that there are several."""
    tables, fill = [], writing.fill
    monkeypatch.setattr(writing, "fill", lambda path, table, *rest: tables.append(table) or fill(path, table, *rest))
    for module in (reading, writing):
        monkeypatch.setattr(module, "RANGE", 70)
    monkeypatch.setattr(sqlite, "FEWEST_TO_INDEX_AHEAD", 0)
    return tables


@gdal_exceptions()
def untidy_table(path, kind, key, rng):
    crs, dataset = osr.SpatialReference(), ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    crs.ImportFromEPSG(32633)
    table = dataset.CreateLayer("my table", crs, KINDS[kind], [f"FID={key}"])
    for name, (field_type, subtype, _) in VALUES.items():
        column = ogr.FieldDefn(name, field_type)
        column.SetSubType(subtype)
        table.CreateField(column)
    table.StartTransaction()
    for fid, xy in zip(rng.integers(1, 9, 200).cumsum().tolist(), cloud().round(rng.choice([-2, 9]))):
        feature, part = (
            ogr.Feature(table.GetLayerDefn()),
            " ".join(map(str, [*xy, *rng.random(len(kind.partition(" ")[2]))])),
        )
        odd = [None, f"{kind} EMPTY", f"{kind} ({part}, {part})" if "MULTI" in kind else None]
        if wkt := odd[rng.integers(3)] if rng.random() < 0.1 else f"{kind} ({part})":
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        for name, (*_, values) in VALUES.items():
            if rng.random() < 0.9:
                feature[name] = values[rng.integers(len(values))]
        feature.SetFID(fid)
        table.CreateFeature(feature)
    table.CommitTransaction()


def described(opened):
    fields = [(each.name(), each.typeName()) for each in opened.fields()]
    rows = [(feature.attributes(), feature.geometry().asWkt()) for feature in opened.getFeatures()]
    return fields, rows, opened.wkbType(), opened.crs().authid(), opened.featureCount()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_both_routes_give_the_same_rows_values_and_types(kind, seed, bulk_writes, tmp_path):
    rng = np.random.default_rng([seed, KINDS[kind] % 2**31])
    untidy_table(tmp_path / "in.gpkg", kind, ["fid", "id"][seed % 2], rng)
    groups = rng.choice(list(VALUES), seed % 3, replace=False).tolist()
    options = {"GROUP_FIELD": groups, "USE_Z": "Z" in kind and seed > 0, "OUTLIERS_ONLY": seed == 2, "PERCENT": 30}
    bulk, general = (
        Run(
            "local",
            f"{tmp_path}/in.gpkg{subset}",
            OUTPUT=tmp_path / f"{name}.gpkg",
            OUTPUT_SUMMARY="memory:",
            **options,
        )
        for name, subset in (("bulk", ""), ("general", "|subset=1 = 1"))
    )
    assert bulk_writes == ["bulk"]
    assert bulk["OUTLIER_COUNT"] > 20
    for output in ("OUTPUT", "OUTPUT_SUMMARY"):
        assert described(bulk.layer(output)) == described(general.layer(output))
    boxes = [
        query(tmp_path / f"{name}.gpkg", "SELECT min_x, max_y FROM gpkg_contents")[0] for name in ("bulk", "general")
    ]
    assert boxes[0] == pytest.approx(boxes[1], abs=1)
    for sql in ("SELECT * FROM rtree_{}_geom ORDER BY id", "SELECT count(*) FROM sqlite_master WHERE type = 'trigger'"):
        assert query(tmp_path / "bulk.gpkg", sql.format("bulk")) == query(
            tmp_path / "general.gpkg", sql.format("general")
        )


@pytest.mark.parametrize("change", ["selection", "limit", "filter", "edit", "virtual field", "join", "crs"])
def test_anything_but_the_plain_table_takes_the_general_route(change, bulk_writes, project, tmp_path):
    source = project.addMapLayer(QgsVectorLayer(save(layer(cloud(), x=[1] * 200), tmp_path / "in.gpkg")))
    source.selectByIds(list(range(1, 151)))
    given = QgsProcessingFeatureSourceDefinition(source.id(), change == "selection", 150 if change == "limit" else -1)
    if change == "filter":
        source.setSubsetString("fid <= 150")
    elif change == "edit":
        source.startEditing()
        source.deleteFeatures(list(range(1, 51)))
    elif change == "virtual field":
        source.addExpressionField("x + 1", field("y", int))
    elif change == "join":
        join = QgsVectorLayerJoinInfo()
        join.setJoinLayer(project.addMapLayer(layer([None], key=[1], more=[2])))
        join.setJoinFieldName("key")
        join.setTargetFieldName("x")
        assert source.addJoin(join)
    elif change == "crs":
        source.setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    run = Run("global", given, OUTPUT=tmp_path / "out.gpkg")
    source.rollBack()
    assert len(run["x"]) == (200 if change in ("virtual field", "join", "crs") else 150)
    assert not bulk_writes


def test_the_bulk_route_is_inside_the_transaction(wells, bulk_writes, tmp_path):
    source, output = wells, tmp_path / "out.gpkg"
    Run("global", source, OUTPUT=output)
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("local", source, At(75), OUTPUT=output)
    beside = At("Finding outliers", lambda: Run("global", layer(cloud()), OUTPUT=table_in(tmp_path / "in.gpkg", "a")))
    assert len(Run("local", source, beside, OUTPUT=table_in(tmp_path / "in.gpkg", "b"))["LOF"]) == 900
    assert bulk_writes == ["out", "out", "b"]


@pytest.fixture
def wells(tmp_path):
    return save(layer(cloud(900), x=[1] * 900), tmp_path / "in.gpkg", "wells")


@pytest.fixture
def steps(bulk_writes, monkeypatch):
    """The bulk writes, and among them an "index" for each one that is begun."""
    monkeypatch.setattr(sqlite, "Indexing", lambda *given: bulk_writes.append("index") or Indexing(*given))
    return bulk_writes


def execute(path, sql):
    with gdal_exceptions():
        return select(gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE), sql)


def indexed_points(path):
    on_its_point = "ST_MinX(geom) BETWEEN minx AND maxx AND ST_MinY(geom) BETWEEN miny AND maxy"
    return execute(path, f"SELECT count(*), sum({on_its_point}) FROM rtree_out_geom LEFT JOIN out ON id = fid")[0]


@pytest.mark.parametrize("algorithm", ["local", "global", "misplaced"])
def test_the_index_is_built_once_and_ahead_and_follows_later_edits(algorithm, wells, steps, tmp_path):
    output = tmp_path / "out.gpkg"
    for _ in ("a new file", "over an earlier result"):
        Run(algorithm, wells, OUTPUT=output)
        assert indexed_points(output) == [900, 900]
    assert steps == ["index", "out"] * 2
    execute(output, "DELETE FROM out WHERE fid = 7")
    execute(output, "UPDATE out SET geom = (SELECT geom FROM out WHERE fid = 9) WHERE fid = 8")
    assert indexed_points(output) == [899, 899]
    assert query(output, "SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = 'out'") == [(899,)]


def test_an_index_of_points_that_moved_before_they_were_read_is_not_kept(wells, bulk_writes, monkeypatch, tmp_path):
    def index_then_move(*given):
        monkeypatch.setattr(sqlite, "Indexing", Indexing)
        indexing = Indexing(*given)
        indexing.finish()
        execute(tmp_path / "in.gpkg", "UPDATE wells SET geom = (SELECT geom FROM wells WHERE fid = 9) WHERE fid = 8")
        return indexing

    monkeypatch.setattr(sqlite, "Indexing", index_then_move)
    Run("global", wells, OUTPUT=tmp_path / "out.gpkg")
    assert indexed_points(tmp_path / "out.gpkg") == [900, 900]


def test_the_summary_can_share_the_file_that_is_being_indexed(wells, steps, tmp_path):
    output = tmp_path / "out.gpkg"
    Run("local", wells, OUTPUT=table_in(output, "out"), OUTPUT_SUMMARY=table_in(output, "summary"))
    assert steps == ["index", "out"]
    assert indexed_points(output) == [900, 900]
    assert query(output, "SELECT FEATURES FROM summary") == [(900,)]


def test_a_table_that_arrives_while_the_index_is_built_stays(wells, steps, tmp_path):
    output = tmp_path / "out.gpkg"
    beside = At("Finding outliers", lambda: Run("global", layer(cloud()), OUTPUT=table_in(output, "other")))
    Run("local", wells, beside, OUTPUT=output)
    assert steps[0] == "index"
    assert indexed_points(output) == [900, 900]
    assert query(output, "SELECT count(*) FROM other") == [(200,)]


@pytest.mark.parametrize("moment", ["Reading points", "Finding outliers", "Writing the layer", 80])
def test_cancelling_stops_the_index_and_leaves_nothing(moment, wells, steps, tmp_path):
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("local", wells, At(moment), OUTPUT=tmp_path / "out.gpkg")
    assert steps[0] == "index"
    assert not [file for file in open_files() if ".unfinished" in str(file)]


@pytest.mark.parametrize("share", [0.3, 0.6, 0.75, 0.9])
def test_a_full_disk_fails_the_run_at_any_step(share, bulk_writes, monkeypatch, tmp_path):
    monkeypatch.setattr(writing, "RANGE", 2000)
    source, output = save(layer(cloud(5000), x=[1] * 5000), tmp_path / "in.gpkg"), tmp_path / "out.gpkg"
    Run("global", source, OUTPUT=output)
    with refused_and_untouched(tmp_path, "disk space"), disk_full_after(int(share * output.stat().st_size)):
        Run("global", source, OUTPUT=output)
