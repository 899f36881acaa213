"""CSV files and workbooks, as people save them."""

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime, QTime
from support.definitions import B
from support.layers import UTM, Run, column, in_utm, layer, save
from support.tables import B_DISTANCES, IN_METRES, table, workbook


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
    assert "the columns “lon” and “lat”, in EPSG:4326.\nNot used: x, y." in Run("global", path).log
    assert Run("global", path, X_FIELD="x", Y_FIELD="y", CRS=UTM)["NTHDIST"] == B_DISTANCES
    assert Run("global", path, X_FIELD="lon", Y_FIELD="lat")["NTHDIST"] == IN_METRES


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"X_FIELD": "lon"}, "one coordinate, not both"),
        ({"Y_FIELD": "lat"}, "needs “X or longitude column”"),
        ({"X_FIELD": "lon", "Y_FIELD": "alt"}, "no field “alt”. Choose one of: id, lon, lat"),
        ({"CRS": "UTM"}, "CRS such as"),
        ({"ENCODING": "Excel"}, "ENCODING.*such as windows-1252"),
    ],
)
def test_a_wrong_setting_is_named(wrong, message, tmp_path):
    with pytest.raises(QgsProcessingException, match=message):
        Run("global", table(tmp_path), **wrong)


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


def kml(path, **folders):
    marks = {name: "".join(f"<Placemark>{each}</Placemark>" for each in contents) for name, contents in folders.items()}
    body = "".join(f"<Folder><name>{name}</name>{each}</Folder>" for name, each in marks.items())
    path.write_text(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>')
    return path


MARKS = [f"<Point><coordinates>{x / 1000},0</coordinates></Point>" for x in B]
ROUTE = "<LineString><coordinates>0,0 1,1</coordinates></LineString>"


def test_every_folder_of_a_kml_that_has_points_is_read(tmp_path):
    path = kml(tmp_path / "a.kml", **{"wells": MARKS[:2], 'a "b" | c': MARKS[2:]})
    run = Run("global", path)
    assert run["NTHDIST"] == IN_METRES
    assert "Left out" not in run.log
    with pytest.raises(QgsProcessingException, match="input"):
        Run("global", path, OUTPUT=path)


def test_a_folder_with_a_backslash_in_its_name_is_read_or_named(tmp_path):
    run = Run("global", kml(tmp_path / "a.kml", **{"wells": MARKS[:4], "a\\b": MARKS[4:]}))
    assert len(run["NTHDIST"]) == (4 if "Left out: a\\b." in run.log else 5)


def test_the_other_folders_of_a_kml_are_named(tmp_path):
    path = kml(tmp_path / "a.kml", route=[ROUTE], wells=MARKS[:4], springs=MARKS[4:])
    run = Run("global", path)
    assert run["NTHDIST"] == IN_METRES
    assert "Only “wells + springs” was read from “a.kml”. Left out: route." in run.log
    assert "Left out: route, springs." in Run("global", f"{path}|layername=wells").log


def test_the_placemarks_of_several_folders_keep_their_time_zones(tmp_path):
    times = [f"2024-06-01T12:00:00+0{hours}:30" for hours in range(5)]
    marks = [f"<TimeStamp><when>{time}</when></TimeStamp>{mark}" for time, mark in zip(times, MARKS)]
    run = Run("global", kml(tmp_path / "a.kml", wells=marks[:2], springs=marks[2:]), OUTPUT=tmp_path / "out.shp")
    assert run["timestamp"] == times


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"more": ["Ávila,1,1"], "encoding": "cp1252"}, "not UTF-8 text, from line 7.*ENCODING"),
        ({"encoding": "utf-16"}, "not UTF-8.*ENCODING"),
        ({"encoding": "utf-16-le"}, "not UTF-8.*ENCODING"),
        ({"more": ["a\0b,1,1"]}, "not UTF-8 text, from line 7"),
        ({"more": ['"open,1,1', "b,2,2"]}, "quotation mark in line 7"),
        ({"more": ['"open,1,1', "b,2,2", 'closed",3,3']}, "quotation mark in line 7"),
        ({"more": ['"open,1,1', 'closed",3,3']}, "quotation mark in line 7"),
        ({"header": "id,lon,lat,note", "more": ['a,1,1,"', "b,2,2", 'c,3,3,"']}, "quotation mark in line 7"),
        ({"header": "id,lon,lat,note,more", "more": ['a,1,1,"', "b,,", 'c,3,3,"']}, "quotation mark in line 7"),
        ({"header": "id,lon,lat,note", "more": ['"a,1,1,x', 'c,3,3,5"']}, "quotation mark in line 7"),
        (
            {"header": "id\tlon\tlat", "row": '"a ""b"""\t{x}\t0', "more": ['"El Salto" 5 km N\t1\t1']},
            "quotation mark in line 7",
        ),
        ({"more": ["a,10,5,20,5"]}, "line 7 has more values"),
        ({"more": ['"two\nlines",1,1', *["a,1,1"] * 3000, "", "a,10,5,20,5"]}, "line 3010 has more values"),
        ({"more": [*["a,1,1"] * 3000, '"El Salto" 5 km N,1,1']}, "quotation mark in line 3007"),
        ({"header": "Wells\nid,lon,lat", "row": "{n},10,5,20,5"}, "line 3 has more values"),
        ({"row": "{n},(3.5{n}),40.1"}, r"No coordinates can be read from lon, lat.*“\(3.50\)”"),
        ({"row": "{n},,"}, "nothing in lon, lat"),
        ({"header": "id,depth,yield"}, "no columns such as lon and lat among: id, depth, yield"),
        ({"header": "Wells\n\nid,depth,yield"}, "no columns such as lon and lat among: id, depth, yield"),
        ({"header": "", "row": ""}, "is empty"),
        ({"row": ""}, "has no features"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(options, message, tmp_path):
    with pytest.raises(QgsProcessingException, match=message):
        Run("global", table(tmp_path, **options))


def test_an_inch_mark_loses_no_row(tmp_path):
    path = table(tmp_path, more=['a 5" pipe,1,1', "b,2,2", "c,3,3"])
    assert Run("global", path)["id"][5:] == ['a 5" pipe', "b", "c"]


@pytest.mark.parametrize(("written", "meant"), [('"a, ""b"""', 'a, "b"'), ('"a"', "a")])
def test_an_inch_mark_does_not_change_what_the_other_marks_mean(written, meant, tmp_path):
    path = table(tmp_path, "id\tlon\tlat", written + "\t{x}\t0", "t.tsv", more=['5" pipe\t1\t1'])
    assert Run("global", path)["id"] == [meant] * 5 + ['5" pipe']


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


TITLES = [
    "Wells of 2024",
    "Wells of 2024,,\n,,\nSource: the survey,,",
    "\n\nWells; all of them\n",
    'Wells, with longitude and latitude\n"As measured" by us',
    "Longitude, latitude",
    "Rows,5\nDatum,WGS84\nCoordinates,in degrees",
    "# a comment\n" * 120,
    "sep=,",
]


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize("title", TITLES, ids=range(len(TITLES)))
def test_what_stands_above_the_header_is_passed_over(title, is_loaded, tmp_path):
    path = table(tmp_path, f"{title}\nid,lon,lat")
    loaded = QgsVectorLayer(str(path), "t")
    run = Run("global", loaded if is_loaded and loaded.isValid() else path)
    assert run["id"] == ["000", "001", "002", "003", "004"]
    assert run["NTHDIST"] == IN_METRES
    assert f"Rows above the header of “t” that were passed over: {title.count(chr(10)) + 1}." in run.log


@pytest.mark.parametrize(
    "options",
    [
        {"header": "sep=;\nid;lon;lat", "row": "{n};{x};0", "encoding": "utf-8-sig", "newline": "\r\n"},
        {"header": "id,2020,lon,lat", "row": "{n},7,{x},0"},
        {"header": "id,1,2,lon,lat", "row": "{n},7,8,{x},0"},
        {"header": "id|lon|lat", "row": "{n}|{x}|0", "name": "t.txt", "newline": "\r"},
        {"header": "Wells of 2024\nid   lon  lat", "row": "{n}  {x}   0", "name": "t.txt"},
        {"header": "id;Lon, deg;Lat, deg", "row": "{n};{x};0,0"},
        {"header": '"id"\t"lon"\t"lat"', "row": '"{n}"\t"{x}"\t"0"', "name": "t.txt"},
        {"header": "id,lon,lat,,", "row": "{n},{x},0,,\n,,,,\n", "more": [" , ,"]},
        {"header": "id,lon,lat,note", "row": "{n},{x},0"},
        {"header": "stop_id,route_long_name,stop_lat,stop_lon", "row": "{n},Ring,0,{x}", "name": "stops.txt"},
    ],
)
def test_other_ways_to_save_the_same_table(options, tmp_path):
    assert Run("global", table(tmp_path, **options))["NTHDIST"] == IN_METRES


def test_a_file_without_a_header_loses_no_row(tmp_path):
    path = table(tmp_path, "", "{n},{east},4400000")
    assert Run("global", path, X_FIELD="field_2", Y_FIELD="field_3", CRS=UTM)["NTHDIST"] == B_DISTANCES


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
@pytest.mark.parametrize(
    "above", [[], [[], []], [["Wells of 2024"]], [["Wells", "of", "the", "year"], [], ["Rows", 5], []]], ids=len
)
def test_a_sheet_gives_the_same_values_whatever_stands_above_its_header(above, suffix, tmp_path):
    rows = [[f"{n:03}", x / 1000, 0, 10 * n] for n, x in enumerate(B)]
    sheet = [*above, ["id", "lon", "lat", 2020], *rows[:2], [], *rows[2:]]
    run = Run("global", workbook(tmp_path / f"t{suffix}", wells=sheet))
    assert run["NTHDIST"] == IN_METRES
    assert [run[name] for name in ("id", "lon", "lat", "2020")] == list(map(list, zip(*rows)))
    assert not any(above) or "They begin with “Wells" in run.log


def test_the_sheet_with_coordinates_may_come_after_any_number_of_others(tmp_path):
    notes = {f"Notes{number}": [["By the survey"]] for number in range(8)}
    wells = [["lon", "lat"], *([x / 1000, 0] for x in B)]
    assert Run("global", workbook(tmp_path / "t.xlsx", **notes, Wells=wells))["NTHDIST"] == IN_METRES


def test_the_first_sheet_with_coordinates_is_read(tmp_path):
    wells = [["lon", "lat"], *([x / 1000, 0] for x in B)]
    run = Run("global", workbook(tmp_path / "t.xlsx", About=[["Wells of 2024"], ["By the survey"]], Wells=wells))
    assert run["NTHDIST"] == IN_METRES
    assert "Only “Wells” was read from “t.xlsx”. Left out: About." in run.log


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,location", '{n},"(0.000000, {x:.6f})"'),
        ("id,location", '{n},"1 High St\nLeeds, UK\n(0.000000, {x:.6f})"'),
        ("id,the_geom", "{n},POINT ({x} 0)"),
        ("id,WKT", "{n},Point({x} 0)"),
        ("id,where", "{n},SRID=4326;POINT({x} 0)"),
        ("id;Lon/Lat", "{n};{x} / 0"),
        ("id,GPS", "{n},0.000°N {x:.3f}°E"),
    ],
)
def test_one_column_may_hold_both_coordinates(header, row, tmp_path):
    run = Run("global", table(tmp_path, header, row))
    assert [tuple(feature.geometry().asPoint()) for feature in run.layer().getFeatures()] == [(x / 1000, 0) for x in B]
    assert run.layer().crs().authid() == "EPSG:4326"
    assert ("latitude was taken to be" in run.log) == ("location" in header)


def test_the_order_of_a_bare_pair_is_settled_by_the_whole_column(tmp_path):
    more = [f'a,"{140 + n / 1000:.3f}, 35.500"' for n in range(100)]
    path = table(tmp_path, "id,spot", '{n},"10.000, {x:.3f}"\n' * 100, more=more)
    run = Run("global", path, X_FIELD="spot")
    assert tuple(next(run.layer().getFeatures()).geometry().asPoint()) == (10, 0)
    assert "latitude was taken" not in run.log


def test_a_lone_x_field_names_a_column_of_pairs(tmp_path):
    path = table(tmp_path, "id,lon,lat,site", "{n},1,1,{east} 4400000")
    assert Run("global", path, X_FIELD="site", CRS=UTM)["NTHDIST"] == B_DISTANCES


def test_a_column_of_wkt_with_heights_gives_them(tmp_path):
    path = table(tmp_path, "id,WKT", "{n},POINT Z (0 0 {east})")
    assert Run("global", path, USE_Z=True)["NTHDIST"] == B_DISTANCES


@pytest.mark.parametrize("more", [[], ["Downloaded in 2024"]])
@pytest.mark.parametrize(
    "places",
    [
        ['"El Salto" 5 km N', '"Las Pozas"', "", "a, b", "c"],
        ['"open', "a", 'closed"', "b", "c"],
        ['"open', "a", "b", "c", "d"],
    ],
)
@pytest.mark.parametrize("separator", "\t|")
def test_between_tabs_or_bars_a_quotation_mark_is_text(separator, places, more, tmp_path):
    rows = [f"{n}\t{place}\t0\t{x / 1000}" for n, (place, x) in enumerate(zip(places, B))]
    path = tmp_path / "occurrence.txt"
    path.write_text(
        "\n".join(["gbifID\tlocality\tdecimalLatitude\tdecimalLongitude", *rows, *more]).replace("\t", separator)
    )
    run = Run("global", path)
    assert run["locality"][:5] == places
    assert run["NTHDIST"][:5] == IN_METRES


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("text", ['Flat 2, 12, High St,\nLeeds, 5, "UK"\n\nEurope', "a\tb;c|d", "x" * 140_000], ids=len)
def test_a_quoted_cell_may_hold_anything(text, separator, tmp_path):
    cell = '"' + text.replace('"', '""') + '"'
    path = table(tmp_path, separator.join(["lon", "lat", "address"]), separator.join(["{x}", "0", cell]))
    assert Run("global", path)["address"] == [text] * 5


@pytest.mark.parametrize("separator", "\t, ")
def test_a_table_from_r_has_row_numbers_without_a_heading(separator, tmp_path):
    header = separator.join(['"name"', '"lat"', '"lon"'])
    run = Run("global", table(tmp_path, header, separator.join(['"{n}"', '"a b"', "0", "{x}"])))
    assert run["name"] == ["a b"] * 5
    assert run["NTHDIST"] == IN_METRES


def test_a_separator_at_the_end_of_each_row_is_no_sign_of_row_numbers(tmp_path):
    assert Run("global", table(tmp_path, '"id","lon","lat"', '"{n}",{x},0,'))["NTHDIST"] == IN_METRES


def test_degrees_may_be_in_a_crs_without_a_code(tmp_path):
    run = Run("global", table(tmp_path), CRS="PROJ:+proj=longlat +R=1000000 +no_defs")
    assert run["NTHDIST"] == pytest.approx(np.radians(B_DISTANCES) * 1000)


def british(tmp_path, *cells):
    path = tmp_path / "t.csv"
    path.write_text("Easting\tNorthing\n" + "".join(f"{x}\t{y}\n" for x, y in cells))
    run = Run("global", path, CRS="EPSG:27700")
    return tuple(next(run.layer().getFeatures()).geometry().asPoint())


@pytest.mark.parametrize(
    ("written", "telling", "expected"),
    [
        ("{},000", "1,180,000", (530_000, 180_000)),
        ("{},000", "180,000.5", (530_000, 180_000)),
        ("{}.000", "180.000,5", (530_000, 180_000)),
        ("{} 000", "180", (530_000, 180_000)),
        ("{},000", "180,25", (530, 180)),
        ("{}.000", "1180.000", (530, 180)),
    ],
)
def test_the_whole_column_settles_what_a_mark_means(written, telling, expected, tmp_path):
    rows = [(written.format(530 + n % 400), written.format(180 + n // 400)) for n in range(2500)]
    assert british(tmp_path, *rows, ("", telling)) == expected


@pytest.mark.parametrize("mark", [",", "."])
def test_a_mark_that_nothing_settles_is_refused(mark, tmp_path):
    with pytest.raises(QgsProcessingException, match=f"“530{mark}000” could have thousands or decimals"):
        british(tmp_path, *((f"{530 + x}{mark}000", f"180{mark}000") for x in B))


@pytest.mark.parametrize(("header", "row"), [("x,y", "1{n}.125,100.500"), ("x;y", "1{n},125;100,500")])
def test_a_local_survey_in_millimetres_is_read(header, row, tmp_path):
    assert Run("global", table(tmp_path, header, row))["NTHDIST"] == [1] * 5


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16"])
def test_encoding_reads_what_excel_saved(encoding, tmp_path):
    path = table(tmp_path, "kind;Längengrad;Breitengrad", "collège €;{x};0", encoding=encoding)
    assert Run("global", path, ENCODING=encoding)["kind"] == ["collège €"] * 5


def test_encoding_does_not_garble_another_table_that_is_marked_as_utf8(tmp_path):
    excel = table(tmp_path, "kind,lon,lat", "collège,{x},0", encoding="cp1252")
    marked = table(tmp_path, "kind,lon,lat", "collège,{x},0", "marked.csv", encoding="utf-8-sig")
    assert Run("global", excel, REFERENCE=marked, GROUP_FIELD="kind", ENCODING="cp1252")["NTHDIST"] == [0] * 5


def test_named_columns_are_degrees_unless_their_names_or_sizes_say_otherwise(tmp_path):
    path = table(tmp_path, "Longitude of start,End latitude,a,b,c,pos_x,pos_y", "{x},0,{x},0,{east},{x},0")
    assert Run("global", path, X_FIELD="Longitude of start", Y_FIELD="End latitude")["NTHDIST"] == IN_METRES
    assert Run("global", path, X_FIELD="a", Y_FIELD="b")["NTHDIST"] == IN_METRES
    assert "no CRS" in Run("global", path, X_FIELD="c", Y_FIELD="b").log
    assert "no CRS" in Run("global", path, X_FIELD="pos_x", Y_FIELD="pos_y").log


def test_the_check_before_a_run_sees_what_the_run_sees(tmp_path):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("spatialoutliers:globaloutliers")
    for name in ("t.txt", "t.csv"):
        path = table(tmp_path, "Wells\nid,a,b", name=name)
        given = {"INPUT": str(path), "X_FIELD": "a", "Y_FIELD": "b", "LABEL_FIELD": "id", "OUTPUT": "TEMPORARY_OUTPUT"}
        assert algorithm.checkParameterValues(given, QgsProcessingContext()) == (True, "")
        assert "no field “c”" in algorithm.checkParameterValues(given | {"Y_FIELD": "c"}, QgsProcessingContext())[1]


def test_text_that_was_guarded_against_formulas_reads_back_as_it_was(tmp_path):
    path = table(tmp_path, "=id,note,lon,lat", "=A{n},'tis,{x},-33:30:36.4")
    Run("global", path, OUTPUT=tmp_path / "review.csv")
    assert "'=A0" in (tmp_path / "review.csv").read_text()
    run = Run("global", tmp_path / "review.csv")
    assert [run[name][0] for name in ("=id", "note", "lat")] == ["=A0", "'tis", "-33:30:36.4"]
    assert run["SKIPPED_COUNT"] == 0


def test_an_apostrophe_in_any_other_file_stays(tmp_path):
    assert Run("global", table(tmp_path, row="'=A,{x},0"))["id"] == ["'=A"] * 5


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Longitude (°W),Latitude (°S)", "7{n}.5,33.5", (-70.5, -33.5)),
        ("Longitude (°W),Latitude (°S)", "-7{n}.5,33.5S", (-70.5, -33.5)),
        ("lon_s,lat_s", "7{n}.5,33.5", (70.5, 33.5)),
    ],
)
def test_a_hemisphere_in_the_header_gives_the_sign(header, row, expected, tmp_path):
    run = Run("global", table(tmp_path, header, row))
    assert tuple(next(run.layer().getFeatures()).geometry().asPoint()) == expected


def test_dates_under_a_title_are_dates(tmp_path):
    rows = [[x, 0, "2024/02/29", "2024/02/29 10:30:00", "2023/02/29"] for x in B]
    run = Run("global", workbook(tmp_path / "t.ods", wells=[["Wells"], ["lon", "lat", "day", "moment", "code"], *rows]))
    assert run["day"][0] == QDate(2024, 2, 29)
    assert run["moment"][0] == QDateTime(2024, 2, 29, 10, 30)
    assert run["code"][0] == "2023/02/29"


NOON = 45351.5  # of 29 February 2024, as a workbook counts days


@pytest.mark.parametrize("title", [[], [["Wells"], []]], ids=len)
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([(NOON, "yyyy-mm-dd h:mm:ss")] * 2, [QDateTime(2024, 2, 29, 12, 0)] * 2),
        ([(NOON + 1 / 172_800, "m/d/yy"), None], [QDateTime(2024, 2, 29, 12, 0, 0, 500), None]),
        ([(45351, "dd.mm.yy"), (NOON, "dd.mm.yy")], [QDateTime(2024, 2, 29, 0, 0), QDateTime(2024, 2, 29, 12, 0)]),
        ([(45351, "dd.mm.yy"), (2958465, "dd.mm.yy")], [QDate(2024, 2, 29), QDate(9999, 12, 31)]),
        ([(NOON, "hh:mm")] * 2, [QDateTime(2024, 2, 29, 12, 0)] * 2),
        ([(0.4375, "hh:mm"), (0, "hh:mm")], [QTime(10, 30), QTime(0, 0)]),
        ([(0.25, "[hh]:mm"), (1.25, "[hh]:mm")], ["06:00:00", "30:00:00"]),
        ([(NOON, "d/m/yy h:mm"), "unknown"], ["2024/02/29 12:00:00", "unknown"]),
    ],
)
def test_a_workbook_gives_its_times_whole(cells, expected, title, tmp_path):
    rows = [[x, 0, cells[n % 2]] for n, x in enumerate(B)]
    path = workbook(tmp_path / "t.xlsx", wells=[*title, ["lon", "lat", "when"], *rows])
    found = Run("global", path)["when"][:2]
    assert [(type(value), value) for value in found] == [(type(value), value) for value in expected]


def test_a_workbook_may_count_its_days_from_1904(tmp_path, project):
    rows = [["lon", "lat", "day"], *([x, 0, (45351 - 1462, "yyyy-mm-dd")] for x in B)]
    path = workbook(tmp_path / "t.xlsx", from_1904=True, notes=[["Wells"]], wells=rows)
    assert Run("global", path)["day"] == [QDate(2024, 2, 29)] * 5
    loaded = project.addMapLayer(QgsVectorLayer(f"{path}|layername=wells"))
    assert loaded.startEditing()
    loaded.changeAttributeValue(min(loaded.allFeatureIds()), 2, QDate(2001, 1, 1))
    days = Run("global", loaded)["day"]
    loaded.rollBack()
    assert days == [QDate(2001, 1, 1)] + [QDate(2024, 2, 29)] * 4


def test_a_gpx_file_gives_its_track_or_else_its_waypoints(tmp_path):
    def run(*parts, layer_name=""):
        (tmp_path / "a.gpx").write_text(f'<gpx version="1.1">{"".join(parts)}</gpx>')
        return Run("global", f"{tmp_path / 'a.gpx'}{layer_name}")

    track = "<trk><trkseg>" + "".join(f'<trkpt lat="0" lon="{x / 1000}"/>' for x in B) + "</trkseg></trk>"
    waypoints = "".join(f'<wpt lat="1" lon="{x}"/>' for x in range(6))
    assert run(track)["NTHDIST"] == IN_METRES
    assert "Left out" not in run(track).log
    assert "Only “track_points” was read from “a.gpx”. Left out: waypoints." in run(waypoints, track).log
    assert len(run(waypoints)["NTHDIST"]) == 6
    assert len(run(waypoints, track, layer_name="|layername=waypoints")["NTHDIST"]) == 6


@pytest.mark.parametrize("parameter", ["REFERENCE", "DEMAND", "CANDIDATES"])
def test_every_table_parameter_has_the_same_reader(parameter, tmp_path):
    corners = layer([(0, 0), (1, 0), (0, 1), (1, 1)], "EPSG:4326")
    plain = table(tmp_path, "id,lon,lat", "{n},0.{n}5,0.25")
    saved = table(tmp_path, "Puits\nnº;Position", "{n};POINT (0.{n}5 0.25)", "t.txt", encoding="cp1252")
    kind = "global" if parameter == "REFERENCE" else "suggestsites"
    runs = [Run(kind, corners, ENCODING="cp1252", **{parameter: path}) for path in (plain, saved)]
    expected, found = ([each.attributes() for each in run.layer().getFeatures()] for run in runs)
    assert [row[-3:] for row in found] == [row[-3:] for row in expected] != []
