"""What GDAL leaves to us, for the sake of speed, comes out as if it had done it."""

import numpy as np
import pytest
from qgis.core import QgsFeatureRequest, QgsVectorLayer
from support.geopackages import PLAIN_VALUES, untidy_table
from support.layers import Run, cloud, layer
from support.outputs import contents, query

from spatial_outliers.algorithms.write import bulk

SHAPEFILE_END = b"\x1a"


def untidy_points(folder):
    untidy_table(folder / "in.gpkg", "POINT", "fid", np.random.default_rng(0), PLAIN_VALUES)
    return QgsVectorLayer(f"{folder}/in.gpkg|subset=geom IS NULL OR NOT ST_IsEmpty(geom)").materialize(
        QgsFeatureRequest()
    )


def late_empty_point(_):
    return layer([*cloud(2500), "POINT EMPTY"], depth=[0.5] * 2501)


@pytest.mark.parametrize("make", [untidy_points, late_empty_point])
def test_sqlite_fills_a_geopackage_as_gdal_does(make, tmp_path, monkeypatch):
    source = make(tmp_path)

    def written(name):
        path = tmp_path / name / "out.gpkg"
        path.parent.mkdir()
        Run("global", source, OUTPUT=path)
        tables = contents(path.parent)["out.gpkg"]
        schema = query(path, "SELECT sql FROM sqlite_master ORDER BY name")
        return schema, [tables[name] for name in ("out", "gpkg_ogr_contents", "gpkg_geometry_columns")]

    by_sqlite = written("sqlite")
    monkeypatch.setattr(bulk, "can_insert", lambda _: False)
    assert written("gdal") == by_sqlite


def test_a_shapefile_s_table_has_one_end_mark(tmp_path):
    Run("global", layer(cloud(), depth=[0.5] * 200), OUTPUT=tmp_path / "out.shp")
    table = (tmp_path / "out.dbf").read_bytes()
    header_size, row_size = np.frombuffer(table, "<u2", 2, offset=8).tolist()
    assert table[header_size + 200 * row_size :] == SHAPEFILE_END
