"""CSV files and workbooks, as people save them."""

from math import isnan

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer
from support.definitions import B
from support.layers import UTM, Run, column, in_utm, layer, save

from spatial_outliers.algorithms.read.columns import coordinate

B_DISTANCES = [1, 1, 2, 4, 13]
IN_METRES = pytest.approx([distance * 111.3195 for distance in B_DISTANCES], rel=1e-5)


def table(folder, header="id,lon,lat", row="{n:03},{x},0", name="t.csv", more=(), **options):
    lines = [header, *(row.format(n=n, x=x / 1000, east=500_000 + x) for n, x in enumerate(B)), *more, ""]
    (folder / name).write_bytes(options.get("newline", "\n").join(lines).encode(options.get("encoding", "utf-8")))
    return folder / name


@pytest.mark.parametrize(
    ("text", "axis", "expected"),
    [
        *((text, None, 10.5) for text in ("10.5", "10,5", " 10,5\N{NO-BREAK SPACE}", "+10.5", "1.05e1")),
        ("\N{MINUS SIGN}10,5", None, -10.5),
        *((text, 0, 10.5) for text in ("10°30'E", "10.5°", "10,5 e", "E 10° 30\N{PRIME}", "10 30 E", "10º30'")),
        *((text, 0, -10.5) for text in ("10°30'O", "10°30'00\"W", "-10°30'", "10.5W")),
        ("0° 30' 36'' S", 1, -0.51),
        ("-0°30'", 1, -0.5),
    ],
)
def test_values_as_people_type_them(text, axis, expected):
    assert coordinate(text, axis) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["", "NA", "nan", "inf", "1_0", "1,234.5", "1 234", "10 30", "10°30'N", "-10°E", "10°75'", "10.5°30'", "1030'E"],
)
def test_anything_else_is_no_longitude(text):
    assert isnan(coordinate(text, 0))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"header": "id;Longitud;Latitud", "row": "{n:03};{x};0", "encoding": "utf-8-sig", "newline": "\r\n"},
        {"header": "id\tdecimalLongitude\tdecimalLatitude", "row": "{n:03}\t{x}\t0", "name": "t.tsv"},
        {"header": "id, LAT, LNG,note", "row": '{n:03},0, {x},"two\nlines, ""quoted"""'},
    ],
)
def test_every_row_comes_out_with_its_text_and_a_point(options, tmp_path):
    run = Run("global", table(tmp_path, **options), OUTPUT=tmp_path / "out.gpkg")
    assert (run["id"], run["NTHDIST"]) == (["000", "001", "002", "003", "004"], IN_METRES)
    assert [feature.geometry().asPoint().x() for feature in run.layer().getFeatures()] == [x / 1000 for x in B]
    assert run.layer().crs().authid() == "EPSG:4326"
    assert "Coordinates of “t”: the columns" in run.log


def test_a_row_without_coordinates_is_kept_and_says_why(tmp_path):
    run = Run("global", table(tmp_path, more=["a,NA,NA", "b,,5"]))
    assert (run["lon"][5], run["OUT_NOTE"][5:]) == ("NA", ["Coordinates missing or not readable"] * 2)


def test_x_and_y_take_the_crs_and_so_does_a_reference(tmp_path):
    path = table(tmp_path, "id,Easting,Northing", "{n},{east},4400000")
    assert "no CRS" in Run("global", path).log
    assert "planar in EPSG:32633" in Run("global", path, CRS=UTM).log
    new = table(tmp_path, "id,lon,lat", "{n},15,39.7499075", "new.csv")
    assert Run("global", new, REFERENCE=path, CRS=UTM)["NTHDIST"] == pytest.approx([0] * 5, abs=0.01)


def test_other_columns_can_be_named(tmp_path):
    path = table(tmp_path, "lon,lat,x,y", "{x},0,{east},4400000")
    with pytest.raises(QgsProcessingException, match=r"more than one pair.*lon, lat, x, y.*X_FIELD and Y_FIELD"):
        Run("global", path)
    assert Run("global", path, X_FIELD="x", Y_FIELD="y", CRS=UTM)["NTHDIST"] == B_DISTANCES
    assert Run("global", path, X_FIELD="lon", Y_FIELD="lat")["NTHDIST"] == IN_METRES
    for wrong, message in (({"X_FIELD": "x"}, "a column each"), ({"CRS": "UTM"}, "CRS such as")):
        with pytest.raises(QgsProcessingException, match=message):
            Run("global", path, **wrong)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".gpkg"])
def test_a_workbook_or_a_database_table(suffix, as_text, tmp_path):
    lon = [str(x / 1000).replace(".", ",") if as_text else x / 1000 for x in B]
    path = tmp_path / f"book{suffix}"
    save(layer([None] * 5, kind="None", id=["007"] * 5, lon=lon, lat=["0" if as_text else 0] * 5), path, "sites")
    save(layer([None], kind="None", remark=["none"]), path, "notes")
    run = Run("global", path, OUTPUT_REPORT="TEMPORARY_OUTPUT")
    assert (run["id"], run["NTHDIST"]) == (["007"] * 5, IN_METRES)
    assert suffix == ".gpkg" or "Only “sites” was read" in run.log
    with pytest.raises(QgsProcessingException, match="X_FIELD" if suffix == ".gpkg" else "Left out: sites.*layername"):
        Run("global", f"{path}|layername=notes")


def test_further_folders_of_a_kml_are_named(tmp_path):
    marks = "".join(f"<Placemark><Point><coordinates>{x},0</coordinates></Point></Placemark>" for x in B)
    folders = "".join(f"<Folder><name>{name}</name>{marks}</Folder>" for name in ("wells", "springs"))
    (tmp_path / "a.kml").write_text(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>')
    assert "Left out: springs." in Run("global", tmp_path / "a.kml").log


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": "Wells of 2024\nid,lon,lat"}, "title"),
        ({"header": "Wells of 2024,,\nid,lon,lat"}, "title"),
        ({"more": ["Ávila,1,1"], "encoding": "cp1252"}, "not UTF-8 text, from line 7"),
        ({"encoding": "utf-16"}, "not UTF-8"),
        ({"more": ["a\0b,1,1"]}, "not UTF-8 text, from line 7"),
        ({"more": ['"open,1,1', "b,2,2"]}, "quotation mark in line 7"),
        ({"more": ['"open,1,1', "b,2,2", 'closed",3,3']}, "quotation mark in line 7"),
        ({"more": ["a,10,5,20,5"]}, "line 7 has more values"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(options, message, tmp_path):
    with pytest.raises(QgsProcessingException, match=message):
        Run("global", table(tmp_path, **options))


def test_an_inch_mark_loses_no_row(tmp_path):
    path = table(tmp_path, more=['a 5" pipe,1,1', "b,2,2", "c,3,3"])
    if QgsVectorLayer(str(path)).featureCount() == 8:
        assert Run("global", path)["id"][5:] == ['a 5" pipe', "b", "c"]
    else:  # with an older GDAL
        with pytest.raises(QgsProcessingException, match="quotation mark in line 7"):
            Run("global", path)


def test_a_shapefile_whose_table_is_cut_short_is_refused(tmp_path):
    source, dbf = save(layer(in_utm(B), remark=["x" * 50] * 5), tmp_path / "a.shp"), tmp_path / "a.dbf"
    dbf.write_bytes(dbf.read_bytes()[:-300])
    with pytest.raises(QgsProcessingException, match="cut short"):
        Run("global", source)


@pytest.mark.parametrize("fields", [["street", "suburb"], "street;suburb"])
def test_several_fields_make_a_group(fields):
    streets, suburbs = ["a, b"] * 5 + ["a"] * 10, ["c"] * 5 + ["b, c"] * 5 + [None] * 5
    source = layer(in_utm(B * 3), street=streets, suburb=suburbs)
    run = Run("global", source, GROUP_FIELD=fields, OUTPUT_SUMMARY="TEMPORARY_OUTPUT")
    assert run["NTHDIST"] == B_DISTANCES * 3
    summary = run.layer("OUTPUT_SUMMARY")
    assert (column(summary, "street"), column(summary, "suburb")) == (["a", "a", "a, b"], ["b, c", None, "c"])
