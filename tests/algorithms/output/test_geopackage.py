"""The bulk route gives what the general one gives."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from osgeo_utils.samples import validate_gpkg
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support.layers import Run, cloud, column, layer, save
from support.outputs import At, disk_full_after, open_files, query, refused_and_untouched, table_in

from spatial_outliers.algorithms.compat import field, gdal_exceptions
from spatial_outliers.algorithms.storage import select

VALUES = {
    "whole": (ogr.OFTInteger, ogr.OFSTNone, [1, -7]),
    "large": (ogr.OFTInteger64, ogr.OFSTNone, [2**60, 3]),
    "flag": (ogr.OFTInteger, ogr.OFSTBoolean, [0, 1]),
    "real": (ogr.OFTReal, ogr.OFSTNone, [0.1, 7.0, 1e300]),
    "single": (ogr.OFTReal, ogr.OFSTFloat32, [0.5, 2.25]),
    'it\'s "text"': (ogr.OFTString, ogr.OFSTNone, ["ñ,", "'", "7"]),
    "day": (ogr.OFTDate, ogr.OFSTNone, ["2024-02-29", "1900-01-01"]),
    "moment": (ogr.OFTDateTime, ogr.OFSTNone, ["2024-02-29T10:00:07.125Z"]),
    "outlier": (ogr.OFTString, ogr.OFSTNone, ["old"]),
}
KINDS = {"POINT": ogr.wkbPoint, "POINT Z": ogr.wkbPoint25D, "POINT ZM": ogr.wkbPointZM, "POINT M": ogr.wkbPointM}
KINDS |= {"MULTIPOINT": ogr.wkbMultiPoint, "MULTIPOINT Z": ogr.wkbMultiPoint25D}


MANY = 101_000  # rows: enough for the index to be built early, and for the copy to take more than one statement
UNPADDED = "2024-02-29T10:00:07.5Z"


def mark(path, table):
    """Add a moment that only the bulk route leaves as it is. GDAL would write the same as 07.500."""
    execute(path, f'ALTER TABLE "{table}" ADD mark DATETIME')
    execute(path, f"""UPDATE "{table}" SET mark = '{UNPADDED}'""")
    return str(path)


def went_in_bulk(path, table="out"):
    return query(path, f"SELECT DISTINCT mark FROM {table}") == [(UNPADDED,)]


def execute(path, sql):
    with gdal_exceptions():
        return select(gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE), sql)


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
def test_both_routes_give_the_same_rows_values_and_types(kind, seed, tmp_path):
    rng = np.random.default_rng([seed, KINDS[kind] % 2**31])
    untidy_table(tmp_path / "in.gpkg", kind, ["fid", "id"][seed % 2], rng)
    mark(tmp_path / "in.gpkg", "my table")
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
    assert [went_in_bulk(tmp_path / f"{name}.gpkg", name) for name in ("bulk", "general")] == [True, False]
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
def test_anything_but_the_plain_table_takes_the_general_route(change, wells, project, tmp_path):
    source = project.addMapLayer(QgsVectorLayer(wells))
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
    assert not went_in_bulk(tmp_path / "out.gpkg")


@pytest.fixture
def wells(tmp_path):
    save(layer(cloud(), x=[1] * 200), tmp_path / "in.gpkg", "wells")
    return mark(tmp_path / "in.gpkg", "wells")


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    path = tmp_path_factory.mktemp("many") / "in.gpkg"
    save(layer(cloud(MANY)), path, "wells")
    return mark(path, "wells")


def test_the_bulk_route_is_inside_the_transaction(wells, tmp_path):
    output = tmp_path / "out.gpkg"
    Run("global", wells, OUTPUT=output)
    assert went_in_bulk(output)
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("local", wells, At(75), OUTPUT=output)
    beside = At("Finding outliers", lambda: Run("global", layer(cloud()), OUTPUT=table_in(wells, "a")))
    assert len(Run("local", wells, beside, OUTPUT=table_in(wells, "b"))["LOF"]) == 200


def test_a_file_in_utf_16_goes_by_the_general_route(wells, tmp_path):
    other = tmp_path / "utf16.gpkg"
    execute(wells, "SELECT DisableSpatialIndex('wells', 'geom')")
    with closing(sqlite3.connect(wells)) as original, closing(sqlite3.connect(other)) as copy:
        copy.executescript(
            "PRAGMA encoding = 'UTF-16'; PRAGMA application_id = 1196444487; PRAGMA user_version = 10200"
        )
        copy.executescript("\n".join(original.iterdump()))
    usual = Run("global", wells, GROUP_FIELD="x", OUTPUT=tmp_path / "usual.gpkg")
    run = Run("global", other, GROUP_FIELD="x", OUTPUT=tmp_path / "out.gpkg")
    assert described(run.layer()) == described(usual.layer())


@contextmanager
def as_ordinary_user():
    """No folder is read-only for root."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_write_ahead_log_in_a_read_only_folder_is_no_obstacle(wells, tmp_path):
    usual = Run("global", wells, OUTPUT=tmp_path / "usual.gpkg")
    with TemporaryDirectory() as inputs, TemporaryDirectory() as outputs:
        source = shutil.copy(wells, inputs)
        query(source, "PRAGMA journal_mode = WAL")
        Path(inputs).chmod(0o555)
        Path(outputs).chmod(0o777)
        with as_ordinary_user():
            run = Run("global", source, OUTPUT=Path(outputs, "out.gpkg"))
        assert described(run.layer()) == described(usual.layer())


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_coordinate_epoch_gives_a_valid_file(is_stored, project, tmp_path):
    crs = QgsCoordinateReferenceSystem("EPSG:9000")
    points = layer(np.random.default_rng(0).random((20, 2)), "EPSG:9000")
    crs.setCoordinateEpoch(2021.5)
    if is_stored:
        points.setCrs(crs)
    source = project.addMapLayer(QgsVectorLayer(save(points, tmp_path / "in.gpkg")))
    source.setCrs(crs)
    output = Run("global", source, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    assert validate_gpkg.check(output, abort_at_first_error=False) == []
    assert QgsVectorLayer(output).crs().coordinateEpoch() == 2021.5


@pytest.mark.parametrize("subset", ["", "|subset=fid > 0"])
@pytest.mark.parametrize("is_beside", [False, True])
def test_flat_points_among_3d_ones_and_empty_ones_stay_as_they_are(is_beside, subset, tmp_path):
    wkts = ["POINT Z (1 2 3)", "POINT (4 5)", "POINT Z (7 9 0)", "POINT (20 20)", "POINT Z EMPTY", None]
    source = tmp_path / "in.gpkg"
    save(layer([None], kind="PointZ"), source, "wells")
    execute(source, "DELETE FROM wells")
    execute(source, "UPDATE gpkg_geometry_columns SET z = 2")
    with gdal_exceptions():
        dataset = ogr.Open(str(source), 1)
        for wkt in wkts:
            row = ogr.Feature(dataset.GetLayer(0).GetLayerDefn())
            row.SetGeometry(wkt and ogr.CreateGeometryFromWkt(wkt))
            dataset.GetLayer(0).CreateFeature(row)
        del dataset
    wanted = query(source, "SELECT geom FROM wells")
    output = source if is_beside else tmp_path / "out.gpkg"
    Run("global", f"{source}{subset}", OUTPUT=table_in(output, "out"))
    assert query(output, "SELECT geom FROM out") == wanted
    assert query(output, "SELECT z FROM gpkg_geometry_columns WHERE table_name = 'out'") == [(2,)]


def indexed_points(path):
    on_its_point = "ST_MinX(geom) BETWEEN minx AND maxx AND ST_MinY(geom) BETWEEN miny AND maxy"
    return execute(path, f"SELECT count(*), sum({on_its_point}) FROM rtree_out_geom LEFT JOIN out ON id = fid")[0]


def test_the_index_is_begun_early_and_follows_later_edits(many, tmp_path):
    output = tmp_path / "out.gpkg"
    drafts = []
    watch = At("Reading points", lambda: drafts.extend(tmp_path.glob(".unfinished*/*/out.gpkg")))
    Run("global", many, watch, OUTPUT=table_in(output, "out"), OUTPUT_SUMMARY=table_in(output, "summary"))
    assert drafts
    assert went_in_bulk(output)
    assert indexed_points(output) == [MANY, MANY]
    assert query(output, "SELECT FEATURES FROM summary") == [(MANY,)]
    assert query(output, "SELECT fid FROM out WHERE OUT_RANK = 1") == [(MANY,)]
    execute(output, "DELETE FROM out WHERE fid = 7")
    execute(output, "UPDATE out SET geom = (SELECT geom FROM out WHERE fid = 9) WHERE fid = 8")
    assert indexed_points(output) == [MANY - 1, MANY - 1]
    assert query(output, "SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = 'out'") == [(MANY - 1,)]


@pytest.mark.parametrize(
    "change", ["geom = (SELECT geom FROM wells WHERE fid = 9)", "mark = 'never'"], ids=["moved", "not for bulk"]
)
def test_the_early_index_is_not_kept_if_the_rows_turn_out_otherwise(change, many, tmp_path):
    source = shutil.copy(many, tmp_path)
    edit = At("Reading points", lambda: execute(source, f"UPDATE wells SET {change} WHERE fid = {MANY - 5}"))
    Run("global", source, edit, OUTPUT=tmp_path / "out.gpkg")
    assert indexed_points(tmp_path / "out.gpkg") == [MANY, MANY]


def test_a_table_that_arrives_while_the_index_is_built_stays(many, tmp_path):
    output = tmp_path / "out.gpkg"
    beside = At("Finding outliers", lambda: Run("global", layer(cloud()), OUTPUT=table_in(output, "other")))
    Run("global", many, beside, OUTPUT=output)
    assert indexed_points(output) == [MANY, MANY]
    assert len(column(f"{output}|layername=other", "OUTLIER")) == 200


@pytest.mark.parametrize("moment", ["Reading points", "Finding outliers", "Writing the layer", 80])
def test_cancelling_stops_the_index_and_leaves_nothing(moment, many, tmp_path):
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("global", many, At(moment), OUTPUT=tmp_path / "out.gpkg")
    assert not [file for file in open_files() if ".unfinished" in str(file)]


def test_a_full_disk_fails_the_run_at_any_step(many, tmp_path):
    whole = Path(Run("global", many, OUTPUT=tmp_path / "whole.gpkg")["OUTPUT"])
    size = whole.stat().st_size
    whole.unlink()
    Run("global", layer(cloud()), OUTPUT=tmp_path / "out.gpkg")
    for share in (0.2, 0.5, 0.9):
        with refused_and_untouched(tmp_path, "disk space"), disk_full_after(int(share * size)):
            Run("global", many, OUTPUT=tmp_path / "out.gpkg")
