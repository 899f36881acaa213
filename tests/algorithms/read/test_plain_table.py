"""A plain GeoPackage table, whose geometry GDAL reads, gives what a filtered one gives, which QGIS reads."""

import struct

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from support.geopackages import PLAIN_VALUES, described, execute, untidy_table
from support.layers import Run, cloud, layer, save
from support.outputs import FORMS, output_in

from spatial_outliers.algorithms.read import layer_source

TEXT = '"it\'s ""text"""'
ODD_CELLS = {
    "broken text": f"{TEXT} = CAST(X'61FF62' AS TEXT)",
    "a zero byte": f"{TEXT} = CAST(X'610062' AS TEXT)",
    "a byte order mark": f"{TEXT} = char(0xFEFF, 0xFEFF, 97)",
    "empty text": f"{TEXT} = ''",
    "bytes as text": f"{TEXT} = X'6162'",
    "a true of 2": "flag = 2",
    "too large": "whole = 3000000000",
    "many digits": "single = 0.1",
    "endless": "real = 9e999",
    "no day": "day = '2023-02-30'",
    "a moment as a day": "day = '2024-02-29T23:00:00-05:00'",
    "a number as a day": "day = 2460000",
    "the first day": "day = '0001-01-01'",
    "a multipoint": "geom = AsGPB(GeomFromText('MULTIPOINT (500100 4400100)', 32633))",
    "a height": "geom = AsGPB(GeomFromText('POINT Z (500100 4400100 7)', 32633))",
    "an empty point": "geom = X'47500011797F00000101000000000000000000F87F000000000000F87F'",
}


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.gpkg"
    untidy_table(path, "POINT", "fid", np.random.default_rng(0), PLAIN_VALUES)
    execute(path, 'DELETE FROM "my table" WHERE geom IS NULL OR ST_IsEmpty(geom)')
    return path


def written(source, folder, form):
    folder.mkdir()
    run = Run("global", source, OUTPUT=output_in(folder, form))
    return described(run.layer())


@pytest.mark.parametrize("form", FORMS)
def test_it_arrives_alike_in_every_format(form, source, tmp_path):
    if form != ".fgb":  # which an old GDAL cannot write without
        execute(source, 'UPDATE "my table" SET geom = NULL WHERE fid % 20 = 0')
    by_features = written(f"{source}|subset=1 = 1", tmp_path / "features", form)
    assert written(source, tmp_path / "columns", form) == by_features


@pytest.mark.parametrize("cell", ODD_CELLS)
def test_an_odd_cell_arrives_as_by_the_general_route(cell, source, tmp_path):
    execute(source, f'UPDATE "my table" SET {ODD_CELLS[cell]} WHERE fid % 20 = 0')
    by_features = written(f"{source}|subset=1 = 1", tmp_path / "features", ".sqlite")
    assert written(source, tmp_path / "columns", ".sqlite") == by_features


ODD_GEOMETRIES = {
    "big-endian": "X'4750000000007F79" + struct.pack(">BI2d", 0, 1, 500_100, 4_400_100).hex() + "'",
    "cut short": "substr(geom, 1, 20)",
    "no header": "X'0102'",
    "none": "NULL",
}


@pytest.mark.parametrize("rows", ["fid = 1", "fid % 20 = 0", "fid <= 2000", "fid = 2050"])
@pytest.mark.parametrize("geometry", ODD_GEOMETRIES)
def test_an_odd_geometry_gets_the_same_verdict(geometry, rows, tmp_path):
    path = save(layer(cloud(2100)), tmp_path / "in.gpkg")
    execute(path, """SELECT DisableSpatialIndex('in', 'geom')""")
    execute(path, f'UPDATE "in" SET geom = {ODD_GEOMETRIES[geometry]} WHERE {rows}')
    plain, filtered = (Run("global", each) for each in (path, f"{path}|subset=1 = 1"))
    assert described(plain.layer()) == described(filtered.layer())


def test_text_among_numbers_is_kept_in_a_very_wide_table(tmp_path):
    path = save(layer(cloud(5), **{f"band{number}": [0.5] * 5 for number in range(1100)}), tmp_path / "in.gpkg")
    execute(path, """UPDATE "in" SET band1099 = 'n/a' WHERE fid = 2""")
    assert Run("global", path)["band1099"][:2] == ["0.5", "n/a"]


def test_qgis_reads_it_where_gdal_has_no_arrow_stream(source, tmp_path, monkeypatch):
    by_gdal = written(source, tmp_path / "gdal", ".gpkg")
    monkeypatch.setattr(layer_source, "_has_arrow_stream", lambda: False)
    assert written(source, tmp_path / "qgis", ".gpkg") == by_gdal


def test_a_damaged_file_is_not_taken_for_a_shorter_one(tmp_path):
    path = tmp_path / "in.gpkg"
    save(layer(cloud(9000), label=[f"row {row}" for row in range(9000)]), path)
    content = bytearray(path.read_bytes())
    page = content.index(b"row 6000") // 4096 * 4096
    content[page : page + 4096] = bytes(4096)
    path.write_bytes(content)
    with pytest.raises(QgsProcessingException, match="“in” is damaged"):
        Run("global", path, OUTPUT=tmp_path / "out.gpkg")
