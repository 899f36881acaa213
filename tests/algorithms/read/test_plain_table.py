"""A plain GeoPackage table, whose geometry GDAL reads, gives what a filtered one gives, which QGIS reads."""

import numpy as np
import pytest
from support.geopackages import PLAIN_VALUES, described, execute, untidy_table
from support.layers import Run
from support.outputs import FORMS, output_in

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
