import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
    QgsWkbTypes,
)
from support.definitions import B, on_line
from support.layers import UTM, Run, cloud, feature_of, in_utm, layer, save
from support.outputs import At

from spatial_outliers.algorithms.attributes import field
from spatial_outliers.algorithms.read import layer_source as reading

B_DISTANCES = [1, 1, 2, 4, 13]
METRES_PER_MILLIDEGREE = 111.3195


def test_each_kind_of_unusable_geometry_gets_its_reason(tmp_path):
    odd = {
        None: "No geometry",
        "POINT EMPTY": "Empty geometry or invalid coordinates",
        (np.nan, 1): "Empty geometry or invalid coordinates",
        (1, np.inf): "Empty geometry or invalid coordinates",
        (-1.7e308, -1.7e308): "Empty geometry or invalid coordinates",
        "MULTIPOINT EMPTY": "No geometry",
        "MULTIPOINT((1 1), (2 2))": "Several parts; run Multipart to singleparts first",
        "LINESTRING(0 0, 1 1)": "Not a point",
    }
    usable = ["POINT(0 0)", "POINTM(1 0 99)", "MULTIPOINT((3 0))", "GEOMETRYCOLLECTION(POINT(7 0))", "POINT(20 0)"]
    path = str(tmp_path / "mixed.gpkg")
    options, wkb_type = QgsVectorFileWriter.SaveVectorOptions(), QgsWkbTypes.Type.Unknown
    writer = QgsVectorFileWriter.create(
        path, QgsFields(), wkb_type, QgsCoordinateReferenceSystem(), QgsCoordinateTransformContext(), options
    )
    assert writer.addFeatures([feature_of(geometry) for geometry in [*usable, *odd]])
    del writer
    run = Run("global", path, OUTPUT=tmp_path / "out.gpkg")
    assert run["NTHDIST"] == pytest.approx([0, 0.5**0.5, 2, 4, 13, *[None] * 7, 0])  # the line is measured too
    assert run["OUT_NOTE"][5:-1] == list(odd.values())[:-1]
    run = Run("local", path, NEIGHBORS=2, THRESHOLD=2, OUTPUT=tmp_path / "out.gpkg")
    assert run["OUT_NOTE"] == [None] * 5 + list(odd.values())


@pytest.mark.parametrize(
    ("geometries", "layer_kind", "message"),
    [
        ([], "Point", "no features"),
        ([None, None], "Point", r"no usable points: No geometry \(2\)"),
        (in_utm([5] * 6), "Point", "too few distinct locations"),
        (in_utm([5]), "Point", "too few usable points"),
        ([None], "None", "no geometry, and no columns.*X_FIELD"),
    ],
)
def test_a_layer_that_cannot_be_analysed_says_why(kind, geometries, layer_kind, message):
    with pytest.raises(QgsProcessingException, match=message):
        Run(kind, layer(geometries, kind=layer_kind))


def test_selections_and_filters_are_respected(project, tmp_path):
    source = project.addMapLayer(QgsVectorLayer(save(layer(in_utm([*B, 21]), x=[*B, 21]), tmp_path / "in.gpkg")))
    source.selectByExpression("x < 21")
    assert Run("global", QgsProcessingFeatureSourceDefinition(source.id(), True))["NTHDIST"] == B_DISTANCES
    source.setSubsetString("x < 21")
    assert Run("global", source)["NTHDIST"] == B_DISTANCES


def test_unsaved_edits_joins_and_virtual_fields_are_included(project, tmp_path):
    xs = [0, 1, 3, 999, 500]
    source = project.addMapLayer(
        QgsVectorLayer(save(layer(in_utm(xs), key=[1] * 5, x=[0, 1, 3, 7, 500]), tmp_path / "in.gpkg"))
    )
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(project.addMapLayer(layer([None], kind="None", name="shops", key=[1], town=["Ávila"])))
    join.setJoinFieldName("key")
    join.setTargetFieldName("key")
    source.addJoin(join)
    source.addExpressionField("coalesce(x, 20)", field("along", float))
    source.startEditing()
    source.changeGeometry(4, QgsGeometry.fromPointXY(QgsPointXY(*in_utm([7])[0])))
    source.deleteFeature(5)
    added = QgsFeature(source.fields())
    added["key"] = 1
    added.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(*in_utm([20])[0])))
    source.addFeature(added)

    run = Run("global", source, GROUP_FIELD="shops_town", OUTPUT=tmp_path / "out.gpkg")
    source.rollBack()
    assert dict(zip(run["along"], run["NTHDIST"])) == dict(zip(B, B_DISTANCES))
    assert run["shops_town"] == ["Ávila"] * 5


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".fgb", ".gpx", ".kml"])
def test_every_usual_format_is_read(suffix, tmp_path):
    source = layer(on_line(B) / 1000, "EPSG:4326", name="Ñu")
    run = Run("global", save(source, tmp_path / f"in{suffix}"), OUTPUT=tmp_path / "out.gpkg")
    assert_allclose(run["NTHDIST"], np.array(B_DISTANCES) * METRES_PER_MILLIDEGREE, rtol=1e-6)


def test_a_spreadsheet_export_with_semicolons_decimal_commas_and_a_bom(tmp_path):
    path = tmp_path / "año.csv"
    rows = [f"{500_000.5 + x};4400000,25;Cañón".replace(".", ",") for x in B]
    path.write_text("\r\n".join(["x;y;región", *rows, ";;Cañón"]), encoding="utf-8-sig")
    source = f"delimitedtext://{path.as_uri()}?delimiter=;&decimalPoint=,&xField=x&yField=y&crs=EPSG:32633"
    run = Run("global", source, GROUP_FIELD="región")
    assert run["NTHDIST"] == [*B_DISTANCES, None]
    assert run["región"] == ["Cañón"] * 6


@pytest.mark.parametrize("more", ["", "&geomType=point"])
def test_a_row_that_a_delimited_text_layer_leaves_out_is_kept(more, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("\n".join(["name,a ñ,b", "lost,NA,NA", *(f"site,{500_000 + x},4400000" for x in B)]), "utf-8")
    shown = QgsVectorLayer(f"{path.as_uri()}?xField=a%20%C3%B1&yField=b&crs=EPSG:32633{more}", "t", "delimitedtext")
    assert shown.featureCount() == 5
    run = Run("global", shown)
    assert run["name"] == ["lost", *["site"] * 5]
    assert run["NTHDIST"] == [None, *B_DISTANCES]
    assert run.layer().crs().authid() == "EPSG:32633"


def test_dates_and_lists_can_be_groups(tmp_path):
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [x / 1000, 0]},
            "properties": {"day": day, "tags": [day, "x"]},
        }
        for day in ("2024-01-01", "2024-01-02")
        for x in B
    ]
    path = tmp_path / "in.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    for group in ("day", "tags"):
        run = Run("global", str(path), GROUP_FIELD=group, COINCIDENT=0, OUTPUT_SUMMARY=tmp_path / "groups.csv")
        assert run["OUTLIER"] == [0, 0, 0, 0, 1] * 2


def test_a_feature_limit_is_respected(project):
    source = project.addMapLayer(layer(in_utm([*B, 21])))
    assert Run("global", QgsProcessingFeatureSourceDefinition(source.id(), False, 5))["NTHDIST"] == B_DISTANCES


@pytest.fixture
def shuffling_view(tmp_path):
    """Its rows come in a new order, with new ids, each time that it is read."""
    points, path = cloud(900).round(-1), tmp_path / "data.gpkg"
    save(layer(points, label=[f"{x} {y}" for x, y in points], shop=[row % 2 for row in range(900)]), path, "wells")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            CREATE VIEW shuffled AS SELECT row_number() OVER (ORDER BY random()) AS id, geom, label, shop FROM wells;
            INSERT INTO gpkg_contents (table_name, data_type, srs_id) VALUES ('shuffled', 'features', 32633);
            INSERT INTO gpkg_geometry_columns VALUES ('shuffled', 'geom', 'POINT', 32633, 0, 0);
        """)
    return path


@pytest.mark.parametrize("limit", [500, 501, 2000])
@pytest.mark.parametrize("table", ["wells", "shuffled"])
def test_a_feature_limit_may_end_anywhere_in_a_block(table, limit, shuffling_view):
    run = Run("global", QgsProcessingFeatureSourceDefinition(f"{shuffling_view}|layername={table}", False, limit))
    places = [each.geometry().asPoint() for each in run.layer().getFeatures()]
    assert len(places) == min(limit, 900)
    assert run["label"] == [f"{place.x()} {place.y()}" for place in places]


@pytest.mark.parametrize("provider", ["ogr", "virtual"])
def test_verdicts_land_on_their_features_though_ids_change_between_reads(provider, shuffling_view, project):
    wells = project.addMapLayer(QgsVectorLayer(f"{shuffling_view}|layername=wells"))
    virtual = f"?layer_ref={wells.id()}:p&query=select * from p order by random()"
    source = QgsVectorLayer(f"{shuffling_view}|layername=shuffled" if provider == "ogr" else virtual, "", provider)
    runs = [Run("global", each, GROUP_FIELD="shop") for each in (source, wells)]
    shuffled, plain = (sorted(zip(run["label"], run["shop"], run["NTHDIST"], run["OUTLIER"])) for run in runs)
    assert shuffled == plain


def test_an_index_does_not_reorder_a_table_that_has_no_key(tmp_path):
    path = tmp_path / "data.gpkg"
    save(layer(in_utm(B)), path, "wells")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            CREATE TABLE bare (x REAL, y REAL, label TEXT);
            INSERT INTO bare VALUES (20, 0, 'z'), (0, 0, 'v'), (7, 0, 'y'), (1, 0, 'w'), (3, 0, 'x');
            CREATE INDEX places ON bare (x, y);
            INSERT INTO gpkg_contents (table_name, data_type) VALUES ('bare', 'attributes');
        """)
    run = Run("global", f"{path}|layername=bare")
    assert dict(zip(run["label"], run["NTHDIST"])) == dict(zip("vwxyz", B_DISTANCES))


def test_a_view_may_give_two_rows_the_same_id(tmp_path):
    path = tmp_path / "data.gpkg"
    save(layer(in_utm(B), label=list("vwxyz")), path, "wells")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            CREATE VIEW twins AS SELECT other.fid, wells.geom, wells.label FROM wells, wells other WHERE other.fid = 1;
            INSERT INTO gpkg_contents (table_name, data_type, srs_id) VALUES ('twins', 'features', 32633);
            INSERT INTO gpkg_geometry_columns VALUES ('twins', 'geom', 'POINT', 32633, 0, 0);
        """)
    run = Run("global", f"{path}|layername=twins", LABEL_FIELD="label", OUTPUT_REPORT=tmp_path / "r.html")
    assert (run["label"], run["NTHDIST"]) == (list("vwxyz"), B_DISTANCES)
    assert ">z<" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    "change", ["DELETE FROM wells WHERE fid = 7", "UPDATE wells SET shop = 1 - shop WHERE fid = 7"]
)
@pytest.mark.parametrize("output", ["memory:", "{}/out.gpkg"])
def test_a_file_that_changes_between_reads_is_refused(change, output, shuffling_view):
    def edit():
        database = gdal.OpenEx(str(shuffling_view), gdal.OF_UPDATE)
        database.ExecuteSQL(change)

    with pytest.raises(QgsProcessingException, match="changed while"):
        Run(
            "global",
            f"{shuffling_view}|layername=wells",
            At("Finding outliers", edit),
            GROUP_FIELD="shop",
            OUTPUT=output.format(shuffling_view.parent),
        )


@pytest.mark.parametrize(
    "kind",
    [
        "memory",
        ".gpkg",
        ".shp",
        ".geojson",
        ".csv",
        "delimitedtext",
        "table",
        "spatialite",
        "edited",
        "joined",
    ],
)
def test_no_row_inherits_from_an_earlier_batch(kind, project, monkeypatch, tmp_path):
    points = [None if row % 7 == 3 else tuple(xy) for row, xy in enumerate(cloud(90).tolist())]
    xs, ys = ([point and point[axis] for point in points] for axis in (0, 1))
    names = [None if row % 3 else f"n{row}" for row in range(90)]
    source = project.addMapLayer(layer(points, name_=names, x=xs, y=ys, row=range(90)))
    if kind.startswith("."):
        source = save(source, tmp_path / f"in{kind}")
    elif kind == "delimitedtext":
        source = QgsVectorLayer(f"file://{save(source, tmp_path / 'in.csv')}?xField=x&yField=y&crs={UTM}", "", kind)
    elif kind == "table":
        source = QgsVectorLayer(f"file://{save(source, tmp_path / 'in.csv')}?geomType=none", "", "delimitedtext")
    elif kind == "spatialite":
        gdal.VectorTranslate(
            str(tmp_path / "in.sqlite"), save(source, tmp_path / "a.gpkg"), options="-dsco SPATIALITE=YES"
        )
        source = QgsVectorLayer(f"dbname='{tmp_path}/in.sqlite' table=a (geom)", "", kind)
    elif kind == "edited":
        features = list(source.getFeatures())
        source.startEditing()
        source.deleteFeatures([feature.id() for feature in features[40:]])
        source.addFeatures(features[40:])
    elif kind == "joined":
        join = QgsVectorLayerJoinInfo()
        join.setJoinLayer(project.addMapLayer(layer([None] * 2, key=["n0", "n6"], more=[1, 2])))
        join.setJoinFieldName("key")
        join.setTargetFieldName("name_")
        assert source.addJoin(join)

    def rows(batch):
        monkeypatch.setattr(reading, "BLOCK_ROWS", batch)
        run = Run(
            "local", source, CRS=UTM, NEIGHBORS=5, PERCENT=20, LABEL_FIELD="name_", OUTPUT_REPORT=tmp_path / "r.html"
        )
        listed = re.findall(r">n\d+<", (tmp_path / "r.html").read_text())
        return [(each.attributes(), each.geometry().asWkt()) for each in run.layer().getFeatures()], listed

    in_one_batch, listed = rows(100)
    assert rows(10) == (in_one_batch, listed)
    assert len(listed) > 1
    assert sum("(" not in wkt for _, wkt in in_one_batch) == points.count(None)
    if kind == "edited":
        source.rollBack()
