"""GeoPackage and SpatiaLite."""

import sqlite3
from contextlib import closing

import pytest
from qgis.core import QgsVectorLayer
from support.definitions import B
from support.layers import Run, cloud, column, in_utm, layer, save, style_of
from support.outputs import At, from_dialog, query, refused_and_untouched, table_in


@pytest.mark.parametrize("name", ["data.gpkg", "data.sqlite"])
@pytest.mark.parametrize("by_name", [True, False])
def test_layers_can_be_added_beside_the_input_again_and_again(by_name, name, tmp_path):
    path = tmp_path / name
    source = save(layer(in_utm(B), x=B), path, "wells")
    outputs = {"OUTPUT": from_dialog(table_in(path, "found")), "OUTPUT_SUMMARY": from_dialog(table_in(path, "sum"))}
    for threshold, outliers in ((8, 1), (3, 2)):
        run = Run("global", source if by_name else str(path), THRESHOLD=threshold, **outputs)
        assert sum(run["OUTLIER"]) == column(run.layer("OUTPUT_SUMMARY"), "OUTLIERS")[0] == outliers
    assert column(source, "x") == B
    assert style_of(source).type() == "singleSymbol"
    assert style_of(f"{path}|layername=found").classAttribute() == "OUTLIER"
    assert query(path, "SELECT f_table_name FROM layer_styles") == [("found",)]


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("table", [None, "it's found"])
def test_a_geopackage_gets_its_index_count_and_extent(table, exists, tmp_path):
    path, name = tmp_path / "out.gpkg", table or "out"
    for count in (50, 200)[not exists :]:
        Run("global", layer(cloud(count)), OUTPUT=table_in(path, table) if table else path)
    assert query(path, f'SELECT count(*) FROM "rtree_{name}_geom"') == [(200,)]
    assert query(path, "SELECT max_x FROM gpkg_contents WHERE data_type = 'features'") == [(504_000,)]
    assert QgsVectorLayer(f"{path}|layername={name}").featureCount() == 200


@pytest.mark.parametrize("name", ["data.sqlite", "data.db"])
def test_a_spatialite_table_as_the_dialog_names_it(name, tmp_path):
    path = tmp_path / name
    for table, count in (("wells", 9), ("Found", 50), ("Found", 200)):
        Run("global", layer(cloud(count)), OUTPUT=from_dialog(f"spatialite://dbname='{path}' table=\"{table}\" (geom)"))
    wells, found = (
        QgsVectorLayer(f"dbname='{path}' table=\"{t}\" (geom)", t, "spatialite") for t in ("wells", "Found")
    )
    assert (len(column(wells, "OUTLIER")), len(column(found, "OUTLIER")), found.crs().authid()) == (
        9,
        200,
        "EPSG:32633",
    )
    assert query(path, "SELECT count(*) FROM idx_found_geom") == [(200,)]
    assert style_of(f"{path}|layername=Found").type() == "categorizedSymbol"
    assert found.featureCount() == len(list(found.getFeatures(found.extent().buffered(1)))) == 200
    with refused_and_untouched(tmp_path, "overwrite an input"):
        Run("global", wells, OUTPUT=table_in(path, "wells"))


def test_a_write_ahead_log_never_meets_a_new_file(tmp_path):
    path = tmp_path / "out.gpkg"
    Run("global", layer(in_utm(B)), OUTPUT=path)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode = WAL; UPDATE gpkg_contents SET description = 'edited'")
        log = (tmp_path / "out.gpkg-wal").read_bytes()
        Run("global", layer(cloud()), OUTPUT=path)
        assert other.execute("SELECT count(*) FROM out").fetchall() == [(200,)]
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    path.unlink()
    (tmp_path / "out.gpkg-wal").write_bytes(log)
    assert len(Run("global", layer(cloud(30)), OUTPUT=path)["OUTLIER"]) == 30
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("moment", ["Writing the layer", 90, 99])
def test_a_run_that_finishes_during_another_keeps_its_table(moment, tmp_path):
    path = tmp_path / "both.gpkg"
    other = At(moment, lambda: Run("global", layer(in_utm(B)), OUTPUT=table_in(path, "b")))
    Run("global", layer(cloud()), other, OUTPUT=table_in(path, "a"))
    assert [len(column(f"{path}|layername={name}", "OUTLIER")) for name in "ab"] == [200, 5]


@pytest.mark.parametrize("table", [None, "found"])
def test_the_user_s_own_styles_stay(table, tmp_path):
    path = tmp_path / "data.gpkg"
    output = table_in(path, table) if table else path
    Run("global", layer(cloud()), OUTPUT=output)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE layer_styles SET styleName = 'mine'")
    Run("global", layer(cloud()), OUTPUT=output)
    assert query(path, "SELECT styleName, useAsDefault FROM layer_styles") == [("mine", 0), ("spatial_outliers", 1)]


@pytest.mark.parametrize("first", ["", "|layername=wells"])
def test_every_layer_of_an_open_geopackage_sees_the_new_columns(first, project, tmp_path):
    path = tmp_path / "data.gpkg"
    for table in ("wells", "roads"):
        save(layer(cloud(), x=list(range(200))), path, table)
    others = project.addMapLayers([QgsVectorLayer(f"{path}{table}") for table in (first, "|layername=roads")])
    Run("global", others[0], OUTPUT=table_in(path, "found"))
    shown = project.addMapLayer(QgsVectorLayer(f"{path}|layername=found"))
    for kind, field in (("local", "LOF"), ("global", "NTHDIST"), ("local", "LOF")):
        Run(kind, others[0], OUTPUT=table_in(path, "found"))
        assert len(column(shown, field)) == len(column(f"{path}|layername=found", field)) == 200
        assert [column(other, "x") for other in others] == [list(range(200))] * 2


def test_a_layer_that_names_no_table_is_refreshed_too(project, tmp_path):
    output = table_in(tmp_path / "one.gpkg", "one")
    Run("global", layer(cloud()), OUTPUT=output)
    shown = project.addMapLayer(QgsVectorLayer(str(tmp_path / "one.gpkg")))
    Run("local", layer(cloud()), OUTLIERS_ONLY=True, OUTPUT=output)
    assert shown.featureCount() == len(column(shown, "LOF")) == 1
