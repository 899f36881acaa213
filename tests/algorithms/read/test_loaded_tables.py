"""Text files and workbooks that were dragged into QGIS, which may have taken a title for the header."""

import pytest
from qgis.core import (
    QgsFeature,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from support.definitions import B
from support.layers import Run, layer
from support.tables import IN_METRES, table, workbook

from spatial_outliers.algorithms import attributes
from spatial_outliers.algorithms.read.coordinate_columns import ColumnLocator
from spatial_outliers.algorithms.read.opening import Opener
from spatial_outliers.core.origins import TextForm

IDS = ["a0", "a1", "a2", "a3", "a4"]


@pytest.fixture(params=["plain.csv", "titled.csv", "plain.xlsx", "titled.xlsx", "titled.ods"])
def loaded(request, tmp_path, project):
    title = [["Wells"], []] if "titled" in request.param else []
    rows = [*title, ["id", "lon", "lat"], *([name, x / 1000, 0] for name, x in zip(IDS, B)), ["stray", 50, 0]]
    path = tmp_path / request.param
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, [*row, "", "", ""][:3])) + "\n\n" for row in rows))
    else:
        workbook(path, wells=rows)
    return project.addMapLayer(QgsVectorLayer(str(path), "wells"))


def id_of(source, name):
    return next(feature.id() for feature in source.getFeatures() if feature[0] == name)


def test_a_selection_counts(loaded):
    loaded.selectAll()
    loaded.deselect(id_of(loaded, "stray"))
    run = Run("global", QgsProcessingFeatureSourceDefinition(loaded.id(), True), OUTPUT_REPORT="TEMPORARY_OUTPUT")
    assert run["id"] == IDS
    assert run["NTHDIST"] == IN_METRES


def test_a_filter_counts_even_if_it_hides_the_header(loaded):
    assert loaded.setSubsetString(f"\"{loaded.fields().at(0).name()}\" LIKE 'a%'")
    assert Run("global", loaded)["NTHDIST"] == IN_METRES


def test_a_limit_counts_rows_below_the_header(loaded):
    for source in (loaded.id(), loaded.source()):
        assert Run("global", QgsProcessingFeatureSourceDefinition(source, False, 5))["id"] == IDS


def test_unsaved_edits_count(loaded):
    assert loaded.startEditing()
    loaded.deleteFeatures([id_of(loaded, "stray"), id_of(loaded, "a4")])
    loaded.changeAttributeValue(id_of(loaded, "a1"), 0, "changed")
    added = QgsFeature(loaded.fields())
    added.setAttributes(["new", str(B[4] / 1000), "0"])
    loaded.addFeature(added)
    run = Run("global", loaded)
    loaded.rollBack()
    assert dict(zip(run["id"], run["NTHDIST"])).keys() == {"a0", "changed", "a2", "a3", "new"}
    assert sorted(run["NTHDIST"]) == IN_METRES


def test_joins_and_virtual_fields_count(loaded, project):
    first = loaded.fields().at(0).name()
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(project.addMapLayer(layer([None], kind="None", name="j", key=["a1"], depth=[12.5])))
    join.setJoinFieldName("key")
    join.setTargetFieldName(first)
    assert loaded.addJoin(join)
    loaded.addExpressionField(f'length("{first}")', attributes.field("letters", int))
    run = Run("global", loaded, GROUP_FIELD="letters")
    assert run["NTHDIST"][:5] == IN_METRES
    assert run["j_depth"] == [None, 12.5, None, None, None, None]


def test_fields_may_be_chosen_by_the_names_that_the_dialog_shows(loaded):
    label, x, y = loaded.fields().names()
    run = Run("global", loaded, LABEL_FIELD=label, X_FIELD=x, Y_FIELD=y)
    assert "the columns “lon” and “lat”, in EPSG:4326" in run.log


def test_a_selection_is_refused_where_qgis_sees_too_few_columns(tmp_path, project):
    path = table(tmp_path, "Wells, 2024\nid,lon,lat", more=["stray,50,0"])
    loaded = project.addMapLayer(QgsVectorLayer(str(path)))
    loaded.selectByIds([id_of(loaded, f"00{n}") for n in range(5)])
    assert Run("global", loaded)["NTHDIST"][:5] == IN_METRES
    with pytest.raises(QgsProcessingException, match=r"QGIS finds 2 columns in “t.csv”, which has 3"):
        Run("global", QgsProcessingFeatureSourceDefinition(loaded.id(), True))


def test_rows_that_qgis_swallows_are_read_unless_its_selection_is_needed(tmp_path, project):
    path = table(tmp_path, "id\tlon\tlat", "{n}\t{x}\t0", more=['"a\t1\t1', "b\t2\t2", 'c"\t3\t3'])
    loaded = project.addMapLayer(QgsVectorLayer(str(path)))
    assert Run("global", loaded)["id"][5:] == ['"a', "b", 'c"']
    loaded.selectAll()
    with pytest.raises(QgsProcessingException, match=r"QGIS finds 6 rows in “t.csv”, which has 8"):
        Run("global", QgsProcessingFeatureSourceDefinition(loaded.id(), True))


def test_the_encoding_of_a_layer_counts(tmp_path):
    loaded = QgsVectorLayer(str(table(tmp_path, row="Ávila,{x},0", encoding="cp1252")))
    loaded.setProviderEncoding("windows-1252")
    assert Run("global", loaded)["id"] == ["Ávila"] * 5


def test_a_selection_is_refused_until_the_layer_has_the_right_encoding(tmp_path, project):
    loaded = project.addMapLayer(QgsVectorLayer(str(table(tmp_path, row="Ávila,{x},0", encoding="cp1252")), "wells"))
    loaded.selectAll()
    selection = QgsProcessingFeatureSourceDefinition(loaded.id(), True)
    with pytest.raises(QgsProcessingException, match=r"not as cp1252\. Set the encoding"):
        Run("global", selection, ENCODING="cp1252")
    loaded.setProviderEncoding("windows-1252")
    assert Run("global", selection, ENCODING="cp1252")["id"] == ["Ávila"] * 5


@pytest.mark.parametrize("has_types", [False, True])
def test_encoding_counts_for_a_path_that_qgis_has_to_read(has_types, tmp_path):
    if has_types:
        (tmp_path / "t.csvt").write_text("String,Real,Real")
    header, row = ("id,lon,lat", "Ávila,{x},0") if has_types else ("id,WKT", "Ávila,POINT Z ({x} 0 1)")
    assert Run("global", table(tmp_path, header, row, encoding="cp1252"), ENCODING="cp1252")["id"] == ["Ávila"] * 5


def test_a_selection_has_the_same_cells_as_the_file(tmp_path, project):
    path = table(tmp_path, "id,id,,lon,lat,REASON,", "'=A{n},,x,{x},0,,", more=[",,,,,,"])
    loaded = project.addMapLayer(QgsVectorLayer(str(path)))
    loaded.selectAll()
    run = Run("global", QgsProcessingFeatureSourceDefinition(loaded.id(), True))
    assert (run["id"][0], run["id_2"], run["field_3"][0]) == ("=A0", [""] * 5, "x")


def test_a_mask_that_qgis_would_cut_short_is_refused(tmp_path):
    square = "POLYGON ((0 0, 1 0, 1 1, 0 0))"
    mask = tmp_path / "mask.csv"
    mask.write_text(f'WKT\tname\n{square}\ta\n{square}\t"b\n{square}\tc\n')
    with pytest.raises(QgsProcessingException, match=r"QGIS finds \d rows in “mask.csv”, which has 3"):
        Run("global", table(tmp_path, "id,x,y"), MASK=mask, OUTPUT_RASTER="TEMPORARY_OUTPUT")


def test_a_table_without_polygons_is_no_mask(tmp_path):
    with pytest.raises(QgsProcessingException, match="“t” has no polygons"):
        Run("global", table(tmp_path), MASK=table(tmp_path), OUTPUT_RASTER="TEMPORARY_OUTPUT")


def test_the_types_in_a_csvt_file_count(tmp_path):
    (tmp_path / "t.csvt").write_text("Integer,Real,Real")
    assert Run("global", table(tmp_path))["id"] == [0, 1, 2, 3, 4]


def test_a_file_tells_how_to_write_it_again(tmp_path):
    path = table(tmp_path, "id;lon;lat", "{n};{n},5;7", encoding="utf-8-sig", newline="\r\n")
    source = Opener(None, QgsProcessingContext(), "", []).text_file(path)
    assert source.form == TextForm(";", has_bom=True, has_crlf=True)
    columns = ColumnLocator(source, [], source.crs)
    columns.decide()
    assert columns.reader.written(["0,5", "7"], [str, str], -3.5, 40.25) == ["-3,5", "40,25"]
