"""The bulk route gives what the general one gives."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from osgeo import ogr
from osgeo_utils.samples import validate_gpkg
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support.geopackages import KINDS, VALUES, described, execute, mark, untidy_table, went_in_bulk
from support.layers import Run, cloud, layer, save
from support.outputs import At, query, refused_and_untouched, table_in

from spatial_outliers.algorithms.attributes import field
from spatial_outliers.algorithms.compat import gdal_exceptions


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
