"""No output harms anything but an earlier result of the same name."""

import sqlite3
from contextlib import closing

import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support.definitions import B
from support.layers import Run, cloud, column, in_utm, layer, save, style_of
from support.outputs import At, from_dialog, refused_and_untouched, table_in


@pytest.mark.parametrize(
    ("stored", "parameter", "target"),
    [
        ("in.gpkg", "OUTPUT", "{}/in.gpkg"),
        ("in.gpkg", "OUTPUT", "{}/in"),
        ("in.gpkg", "OUTPUT", "{}/./link.gpkg"),
        ("in.gpkg", "OUTPUT", table_in("{}/in.gpkg", "IN")),
        ("in.gpkg", "OUTPUT", "spatialite://dbname='{}/in.gpkg' table=\"in\" (geom)"),
        ("in.geojson", "OUTPUT_SUMMARY", "{}/in.geojson"),
        ("in.shp", "OUTPUT", "{}/in.shp"),
    ],
)
@pytest.mark.parametrize("role", ["INPUT", "REFERENCE"])
def test_an_input_is_never_overwritten(stored, parameter, target, role, tmp_path):
    source = save(layer(in_utm(B)), tmp_path / stored)
    (tmp_path / "link.gpkg").symlink_to(source)
    with refused_and_untouched(tmp_path, "overwrite an input"):
        Run("global", layer(in_utm(B)), **{role: source, parameter: target.format(tmp_path)})


def test_inputs_are_recognised_behind_wrappers_joins_and_text_sources(project, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{x},0\n" for x in B))
    text = f"delimitedtext://{(tmp_path / 't.csv').as_uri()}?xField=x&yField=y"
    with refused_and_untouched(tmp_path, "overwrite an input"):
        Run("global", text, OUTPUT=tmp_path / "t.csv")

    source = project.addMapLayer(QgsVectorLayer(save(layer(in_utm(B), x=B), tmp_path / "in.shp")))
    source.selectAll()
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(project.addMapLayer(QgsVectorLayer(str(tmp_path / "t.csv"))))
    join.setJoinFieldName("x")
    join.setTargetFieldName("x")
    source.addJoin(join)
    for name in ("in.shp", "t.csv"):
        output = from_dialog(tmp_path / name)
        with refused_and_untouched(tmp_path, "overwrite an input"):
            Run("global", QgsProcessingFeatureSourceDefinition(source.id(), True), OUTPUT=output)


@pytest.mark.parametrize("parameter", ["OUTPUT", "OUTPUT_SUMMARY"])
@pytest.mark.parametrize("name", ["data.gpkg", "data.sqlite", "data.xlsx"])
def test_other_layers_of_a_file_are_never_wiped(parameter, name, tmp_path):
    Run("global", layer(in_utm(B)), **{parameter: tmp_path / name})
    save(layer([None], kind="None", depth=[5]), tmp_path / name, "wells")
    with refused_and_untouched(tmp_path, "other layers: wells.*Choose another"):
        Run("global", layer(in_utm(B)), **{parameter: tmp_path / name})


def test_what_a_view_a_virtual_layer_or_a_folder_reads_is_an_input_too(project, tmp_path):
    database, shapefile = tmp_path / "data.gpkg", save(layer(in_utm(B)), tmp_path / "wells.shp")
    save(layer(in_utm(B)), database, "wells")
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("""
            CREATE VIEW deep AS SELECT fid AS OGC_FID, geom FROM wells;
            INSERT INTO gpkg_contents (table_name, data_type, srs_id) VALUES ('deep', 'features', 32633);
            INSERT INTO gpkg_geometry_columns VALUES ('deep', 'geom', 'POINT', 32633, 0, 0);
        """)
    for source, output in (
        (QgsVectorLayer(f"{database}|layername=deep"), table_in(database, "wells")),
        (QgsVectorLayer(f"?layer=ogr:{shapefile}:p:UTF-8&query=select * from p", "", "virtual"), shapefile),
        (QgsVectorLayer(str(tmp_path)), shapefile),
    ):
        with refused_and_untouched(tmp_path, "overwrite an input"):
            Run("global", project.addMapLayer(source), OUTPUT=output)


def test_a_project_stored_in_a_geopackage_is_never_wiped(tmp_path):
    Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "out.gpkg")
    assert QgsProject().write(f"geopackage:{tmp_path / 'out.gpkg'}?projectName=mine")
    with refused_and_untouched(tmp_path, "qgis_projects"):
        Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "out.gpkg")


@pytest.mark.parametrize("name", ["out.gpkg", "My run-1.5.gpkg", "My run-1.sqlite", "out.xlsx", "my run.gml"])
def test_an_earlier_result_can_be_replaced(name, tmp_path):
    for threshold in (8, 3):
        Run("global", layer(in_utm(B)), THRESHOLD=threshold, OUTPUT=tmp_path / name)
    assert column(tmp_path / name, "OUTLIER") == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"OUTPUT": "{}/a.gpkg", "OUTPUT_SUMMARY": "{}/a.gpkg"}, "same place"),
        ({"OUTPUT": "{}/a.gpkg|layername=b"}, "ogr:dbname="),
        ({"OUTPUT_REPORT": "{}/missing/a.html"}, "folder does not exist"),
        ({"OUTPUT": "{}/a.gpx"}, "End the file name"),
        ({"OUTPUT": "{}/a.json"}, "End the file name"),
        ({"OUTPUT": table_in("{}/a.xlsx", "b")}, "End the file name"),
        ({"OUTPUT_SUMMARY": "{}/a.shp"}, "End the file name"),
        ({"OUTPUT_RASTER": "{}/a.png"}, "End the file name.*tif"),
        ({"OUTPUT_RASTER": "{}/res.gpkg"}, "End the file name.*tif"),
        ({"OUTPUT": "{}/a|b/c.shp"}, "cannot hold"),
        ({"OUTPUT": table_in("{}/a.gpkg", "b|c")}, "cannot hold"),
        ({"OUTPUT": "{}/a.tab"}, "End the file name"),
        ({"OUTPUT": table_in("{}/a.gdb", "b c")}, "End the file name"),
        ({"OUTPUT": "oracle://dbname='a' table=\"b\" (geom)"}, "Save to a file"),
        ({"OUTPUT": "{}/a.shp", "OUTPUT_RASTER": "{}/a.asc"}, r"a\.prj would belong"),
        ({"OUTPUT_REPORT": "{}/a.shp"}, "End the file name.*html"),
    ],
)
def test_impossible_destinations_are_refused_at_once(parameters, message, tmp_path):
    with refused_and_untouched(tmp_path, message):
        Run("global", layer(in_utm(B)), **{name: value.format(tmp_path) for name, value in parameters.items()})


@pytest.mark.parametrize("is_input", [True, False])
@pytest.mark.parametrize("raster", ["area.asc", "area.bil", "area.sdat"])
def test_a_raster_leaves_a_shapefile_its_prj(raster, is_input, tmp_path):
    shapefile = save(layer([(x, 0) for x in B], "EPSG:4326"), tmp_path / "area.shp")
    with refused_and_untouched(tmp_path, r"area\.prj would belong to other data"):
        Run("global", shapefile if is_input else layer(cloud()), OUTPUT_RASTER=tmp_path / raster)


@pytest.mark.parametrize("stranger", ["area.asc", "area.flt", "area.dbf"])
def test_a_shapefile_leaves_other_data_its_files(stranger, tmp_path):
    if stranger == "area.dbf":
        (tmp_path / stranger).write_text("someone's table")
    else:
        cells = gdal.GetDriverByName("MEM").Create("", 2, 2, 1, gdal.GDT_Float32)
        bounds = {"outputSRS": "EPSG:4326", "outputBounds": [0, 2, 2, 0]}
        gdal.Translate(str(tmp_path / stranger), cells, format="EHdr" if "flt" in stranger else "AAIGrid", **bounds)
    with refused_and_untouched(tmp_path, "is in the way" if stranger == "area.dbf" else "would belong to other data"):
        Run("global", layer(cloud()), OUTPUT=tmp_path / "area.shp")


def test_data_that_appears_during_the_run_is_guarded_too(tmp_path):
    appears = At("Writing the layer", lambda: save(layer([(0, 0)], "EPSG:4326"), tmp_path / "area.shp"))
    with pytest.raises(QgsProcessingException, match="would belong to other data"):
        Run("global", layer(cloud()), appears, OUTPUT_RASTER=tmp_path / "area.asc", CELL_SIZE=500)
    assert QgsVectorLayer(str(tmp_path / "area.shp")).crs().authid() == "EPSG:4326"


@pytest.mark.parametrize("is_input", [True, False])
@pytest.mark.parametrize("outputs", [{"OUTPUT_RASTER": "keep.tif"}, {"OUTPUT": "keep.geojson"}])
def test_another_layer_keeps_its_style_file(outputs, is_input, tmp_path):
    shapefile = save(layer(cloud()), tmp_path / "keep.shp")
    (tmp_path / "keep.qml").write_text("<qgis/>")
    outputs = {name: tmp_path / file for name, file in outputs.items()}
    run = Run("global", shapefile if is_input else layer(cloud()), CELL_SIZE=500, **outputs)
    assert (tmp_path / "keep.qml").read_text() == "<qgis/>"
    assert "same file name" in run.log


@pytest.mark.parametrize("tables", [["survey", "survey_2024"], ["survey_2024"]])
def test_only_the_layer_that_we_would_write_counts_as_an_earlier_result(tables, tmp_path):
    for table in tables:
        save(layer(in_utm(B)), tmp_path / "survey.2024.gpkg", table)
    with refused_and_untouched(tmp_path, "other layers: survey_2024"):
        Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "survey.2024.gpkg")


@pytest.mark.parametrize("table", ["deep", "gpkg_contents", "layer_styles"])
def test_only_a_plain_table_is_replaced_in_a_database(table, tmp_path):
    save(layer(in_utm(B)), tmp_path / "data.gpkg", "wells")
    with closing(sqlite3.connect(tmp_path / "data.gpkg")) as connection:
        connection.execute("CREATE VIEW deep AS SELECT * FROM wells")
    with refused_and_untouched(tmp_path, "a view, a raster or a system table"):
        Run("global", layer(in_utm(B)), OUTPUT=table_in(tmp_path / "data.gpkg", table))


def test_a_folder_is_never_replaced(tmp_path):
    for name, message in (("a.gpkg", "is a folder"), ("a.gdb", "cannot be checked|End the file name")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "notes.txt").write_text("mine")
        with refused_and_untouched(tmp_path, message):
            Run("global", layer(in_utm(B)), OUTPUT=tmp_path / name)


@pytest.mark.parametrize("table", ["layer_styles_backup", "rtree_plots", "geometry_columns_old"])
def test_a_layer_that_is_named_like_a_system_table_is_still_the_user_s(table, tmp_path):
    for name in ("res", table):
        save(layer(in_utm(B)), tmp_path / "res.gpkg", name)
    with refused_and_untouched(tmp_path, f"other layers: {table}\\."):
        Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "res.gpkg")


def test_of_two_outputs_with_one_name_the_layer_gets_the_style_file(tmp_path):
    for _ in range(2):
        Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "a.shp", OUTPUT_RASTER=tmp_path / "a.tif", CELL_SIZE=1)
        assert style_of(tmp_path / "a.shp").type() == "categorizedSymbol"
