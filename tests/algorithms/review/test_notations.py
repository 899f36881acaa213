"""However a table writes its coordinates, every step finds the same places, and a fix goes back in the same form."""

import re
from random import Random

import numpy as np
import pytest
from qgis.core import QgsFeatureRequest, QgsProcessingException, QgsVectorLayer
from support.layers import Run
from support.reviews import as_layer, counts, on_the_ground, rows_in, work_on, write_rows

from spatial_outliers.algorithms.tables.numbers import pair_in
from spatial_outliers.panel.result_layer import Result

SECOND = 1 / 3600
VICTORIA = (145.3, -37.5)
KANSAS = (-100.2, 38.5)
THURINGIA = (10.5, 50.5)
CASTILE = (-3.7, 40.5)
SIERRA_LEONE = (-11.8, 8.5)


def around(centre, count=40):
    """By name, places in whole seconds. The record "stray" is not among them."""
    offsets = np.random.default_rng(1).integers(-700, 700, (count, 2))
    return {f"s{row}": tuple(place) for row, place in enumerate((centre + offsets * SECOND).round(9).tolist())}


def dms(value):
    minutes, seconds = divmod(round(abs(value) * 3600), 60)
    return minutes // 60, minutes % 60, seconds


def text(value):
    return f"{value:.9f}".rstrip("0").rstrip(".")


def letter(value, letters):
    return letters[value < 0]


def angle(value, letters):
    return "{}°{:02}'{:02}\"".format(*dms(value)) + letter(value, letters)


def signed_dms(value):
    degrees, minutes, seconds = dms(value)
    return (-degrees if value < 0 else degrees), minutes, seconds


# Where the records lie, the headings, and the cells for a longitude and a latitude.
NOTATIONS = {
    "decimals": (VICTORIA, "lon,lat", lambda x, y: (text(x), text(y))),
    "decimal commas": (VICTORIA, "lon,lat", lambda x, y: (text(x).replace(".", ","), text(y).replace(".", ","))),
    "angles": (KANSAS, "lon,lat", lambda x, y: (angle(x, "EW"), angle(y, "NS"))),
    "west in the heading": (KANSAS, "Latitude (N),Longitude (W)", lambda x, y: (text(y), text(-x))),
    "hemisphere columns": (
        VICTORIA,
        "GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef",
        lambda x, y: (text(abs(y)), letter(y, "NS"), text(abs(x)), letter(x, "EW")),
    ),
    "hemispheres without the axis's name": (
        KANSAS,
        "Latitude,N/S,Longitude,E/W",
        lambda x, y: (text(abs(y)), letter(y, "NS"), text(abs(x)), letter(x, "EW")),
    ),
    "degrees, minutes and seconds": (
        KANSAS,
        "lat_deg,lat_min,lat_sec,lat_dir,lon_deg,lon_min,lon_sec,lon_dir",
        lambda x, y: (*dms(y), letter(y, "NS"), *dms(x), letter(x, "EW")),
    ),
    "joined names": (VICTORIA, "latdeg,latmin,latsec,londeg,lonmin,lonsec", lambda x, y: signed_dms(y) + signed_dms(x)),
    "initials": (
        KANSAS,
        "LatD,LatM,LatS,NS,LonD,LonM,LonS,EW",
        lambda x, y: (*dms(y), letter(y, "NS"), *dms(x), letter(x, "EW")),
    ),
    "German east": (
        THURINGIA,
        "Breitengrad,Längengrad",
        lambda x, y: (f"{text(abs(y))} {letter(y, 'NS')}", f"{text(abs(x))} {letter(x, 'OW')}"),
    ),
    "Spanish west": (CASTILE, "Latitud,Longitud", lambda x, y: (angle(y, "NS"), angle(x, "EO"))),
    "misspelt": (VICTORIA, "Lattitude,Longtitude", lambda x, y: (text(y), text(x))),
    "half misspelt": (VICTORIA, "Latitude,Longtitude", lambda x, y: (text(y), text(x))),
    "with the axis": (VICTORIA, "Xlong,Ylat", lambda x, y: (text(x), text(y))),
    "joined to any word": (VICTORIA, "pickuplat,pickuplon", lambda x, y: (text(y), text(x))),
    "long names": (VICTORIA, "location_latitude,location_longitude", lambda x, y: (text(y), text(x))),
    "Korean": (VICTORIA, "위도,경도", lambda x, y: (text(y), text(x))),
    "a pair": (THURINGIA, "location", lambda x, y: (f"({text(y)}, {text(x)})",)),
    "longitude first, by its size": (VICTORIA, "coordinates", lambda x, y: (f"{text(x)}, {text(y)}",)),
    "longitude first, by the map": (SIERRA_LEONE, "Coordinates", lambda x, y: (f"[{text(x)},{text(y)}]",)),
    "with height and accuracy": (VICTORIA, "gps", lambda x, y: (f"{text(y)} {text(x)} 1049.6 5.8",)),
    "WKT": (KANSAS, "the_geom", lambda x, y: (f"POINT ({text(x)} {text(y)})",)),
}


def row_of(notation, site, place):
    _, header, cells = NOTATIONS[notation]
    return {"site": site} | dict(zip(header.split(","), map(str, cells(*place))))


def table_of(notation, places, path):
    return write_rows(path, [row_of(notation, *each) for each in places.items()])


def in_the_panel(path):
    result = Result(QgsVectorLayer(str(path)))
    features = list(result.features(QgsFeatureRequest()))
    return {each["site"]: tuple(result.geometry(each).asPoint()) for each in features}


def assert_same(found, expected):
    assert sorted(found) == sorted(expected)
    np.testing.assert_allclose([found[site] for site in expected], list(expected.values()), rtol=0, atol=1e-8)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_run_a_shuffle_a_rerun_the_panel_and_apply_find_the_same_places(notation, tmp_path):
    centre = NOTATIONS[notation][0]
    right = (centre[0] + 0.05, centre[1] + 0.05)
    places = around(centre) | {"stray": (right[0], -right[1])}
    table = table_of(notation, places, tmp_path / "in.csv")
    found = Run("misplaced", table)
    assert_same(on_the_ground(found.layer()), places)
    assert found["OUTLIER_COUNT"] == 1

    shuffled = dict(Random(0).sample(list(places.items()), len(places)))
    Run("misplaced", table_of(notation, shuffled, table), OUTPUT=tmp_path / "first.csv")
    work_on(tmp_path / "first.csv", "stray", DECISION="move")
    again = Run("misplaced", tmp_path / "first.csv")
    assert_same(on_the_ground(again.layer()), places)
    assert_same(in_the_panel(tmp_path / "first.csv"), places)

    for review in (tmp_path / "first.csv", again.layer()):
        run = Run("apply", review)
        assert counts(run) == [40, 1, 0, 0]
        assert_same(on_the_ground(run.layer()), places | {"stray": right})
        Run("apply", review, OUTPUT=tmp_path / "cleaned.csv")
        for site, row in rows_in(tmp_path / "cleaned.csv").items():
            assert dict(list(row.items())[:-2]) == row_of(notation, site, right if site == "stray" else places[site])


@pytest.mark.parametrize("notation", ["west in the heading", "longitude first, by its size", "German east"])
def test_a_review_of_only_the_outliers_is_read_as_its_first_run_decided(notation, tmp_path):
    centre = NOTATIONS[notation][0]
    table = table_of(notation, around(centre) | {"zero": (0, 0)}, tmp_path / "in.csv")
    review = Run("misplaced", table, OUTLIERS_ONLY=True, OUTPUT=tmp_path / "review.csv")["OUTPUT"]
    Run("apply", work_on(review, "zero", DECISION="move", FIX_X=centre[0], FIX_Y=centre[1]), OUTPUT=table)
    assert dict(list(rows_in(table)["zero"].items())[:-2]) == row_of(notation, "zero", centre)


@pytest.mark.parametrize("count", [10, 1000])
def test_zeros_at_the_top_do_not_decide_the_sign(count, tmp_path):
    places = {f"zero{row}": (0, 0) for row in range(count)} | around(KANSAS)
    found = Run("misplaced", table_of("west in the heading", places, tmp_path / "in.csv"))
    assert_same(on_the_ground(found.layer()), places)


@pytest.mark.parametrize("count", [12, 1000])
@pytest.mark.parametrize("placeholder", ["-9999", "NA", ""])
def test_placeholders_at_the_top_do_not_decide_the_columns(placeholder, count, tmp_path):
    places = around(VICTORIA)
    rows = [{"site": "none", "lat": placeholder, "lon": placeholder, "x": 1, "y": 1}] * count
    rows += [{"site": site, "lat": y, "lon": x, "x": 2 * x, "y": 3 * y} for site, (x, y) in places.items()]
    found = Run("misplaced", write_rows(tmp_path / "in.csv", rows))
    assert "the columns “lon” and “lat”" in found.log
    assert on_the_ground(found.layer())["s3"] == places["s3"]


@pytest.mark.parametrize("notation", ["hemisphere columns", "degrees, minutes and seconds", "a pair", "joined names"])
def test_empty_rows_at_the_top_hide_no_column(notation, tmp_path):
    places = around(NOTATIONS[notation][0])
    rows = [row_of(notation, *each) for each in places.items()]
    empty = dict.fromkeys(rows[0], "") | {"site": "none"}
    found = Run("global", write_rows(tmp_path / "in.csv", [empty] * 1000 + rows))
    assert_same({site: place for site, place in on_the_ground(found.layer()).items() if place}, places)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("lat,lat_ref,lon,lon_ref", "-37.5,S,145.25,E", (145.25, -37.5)),
        ("lat,lat_ref,lon,lon_ref", "37 deg 30' 0.00\" S,South,145 deg 15' 0.00\" E,East", (145.25, -37.5)),
        ("Latitud,Hemisferio,Longitud,Hemisferio 2", "33.5,Sur,70.25,Oeste", (-70.25, -33.5)),
        ("lat_deg,lat_min,lon_deg,lon_min", "50,57.6,11,3.6", (11.06, 50.96)),
        ("lat_deg,lat_min,lon_deg,lon_min", "51.0,30.0,0,-30", (-0.5, 51.5)),
        ("lat_deg,lat_min,lon_deg,lon_min", "5.1E+01,3E+01,-0,30", (-0.5, 51.5)),
        ("Latitude,Min,Sec,Longitude,Min 2,Sec 2", "-33,-30,-36,151,15,", (151.25, -33.51)),
        ("lat,lat_min,lat_max,lon,lon_min,lon_max", "50.25,50,51,11.25,11,12", (11.25, 50.25)),
        ("lat,lon,lat_ok", "40.25,-3.5,S", (-3.5, 40.25)),
        ("lat,S/N,lon", "40.25,S,-3.5", (-3.5, 40.25)),
        ("lat,lon,lat_verified,lon_method", "-33.5,151.25,N,GPS", (151.25, -33.5)),
        ("lon,lat,Direction", "-3.5,40.25,S", (-3.5, 40.25)),
        ("lat,lon,NS,EW", "15.5,47.75,S,W", (-47.75, -15.5)),
        ("N/S,lat,E/W,lon", "S,15.5,W,47.75", (-47.75, -15.5)),
        ("Latitude,Dir,Longitude,Dir 2", "15.5,Southern,47.75,Western", (-47.75, -15.5)),
        ("Latitude,Longitude,Hemisphere", "33.5,151.25,S", (151.25, -33.5)),
        ("lat,lon,Min,Max", "50,10,12.5,20", (10, 50)),
        ("lat,lon,mm", "50,10,75", (10, 50)),
        ("Lat_grados,Lat_minutos,Lon_grados,Lon_minutos", "40,30,-3,15", (-3.25, 40.5)),
        ("LAT_G,LAT_M,LAT_S,LON_G,LON_M,LON_S", "40,30,36,-3,15,0", (-3.25, 40.51)),
        ("lat_deg,lat_min,lon_deg,lon_min,lat_dd,lon_dd", "39,30,105,15,39.5,-105.25", (-105.25, 39.5)),
        ("Latitude (N/S),Longitude (E/W)", "51.25,10.5", (10.5, 51.25)),
        ("Site's latitude,Longitude (negative = west)", "51.125,10.125", (10.125, 51.125)),
        ("Latitud S,Longitud O", "33.5,70.25", (-70.25, -33.5)),
        ("Longitud,peso,Lat,Lon", "31.5,2,40.25,-3.5", (-3.5, 40.25)),
        ("sort,nom,Lat,Lon", "1,Brest,48.5 N,4.5 O", (-4.5, 48.5)),
        ("altitude,latitude,longitude", "300,50.25,11.25", (11.25, 50.25)),
        ("Plaats,Lat,Lon", "Assen,53 N,6.5 O", (6.5, 53)),
        ("Lieu,Lat,Lon", "Brest,48.5 N,4.5 O", (-4.5, 48.5)),
        ("id,Latitude,Longitude", "1,48.5 N,3.5 O", (-3.5, 48.5)),
        ("country,lat,lon", "Germany,50.5 N,10.5 O", (10.5, 50.5)),
        ("country,position", "Kenya,36.825 0.525", (36.825, 0.525)),
        ("country,position", "Algeria,36.125 0.525", (0.525, 36.125)),
    ],
)
def test_cells_as_people_fill_them(header, cells, expected, tmp_path):
    row = dict(zip(header.split(","), cells.split(",")))
    found = Run("global", write_rows(tmp_path / "in.csv", [row]), REFERENCE=as_layer(), THRESHOLD=1)
    assert tuple(next(found.layer().getFeatures()).geometry().asPoint()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("id,lat,lon", "1,50.5 N,10.5 O", "O could be west.*or east.*Replace it with W or E"),
        ("id,Latitude,Longitude", "1,50.5 N,12.5 O", "O could be west"),
        ("buoy,position", "1,[56.125 19.525]", "at sea if latitude is first"),
        ("buoy,position", "1,35.125 18.525", "at sea if latitude is first.*lat_lon or lon_lat"),
    ],
)
def test_what_nothing_settles_is_refused(header, cells, message, tmp_path):
    row = dict(zip(header.split(","), cells.split(",")))
    with pytest.raises(QgsProcessingException, match=message):
        Run("global", write_rows(tmp_path / "in.csv", [row] * 5))


def test_a_few_odd_letters_change_no_other_row(tmp_path):
    places = around(CASTILE)
    rows = [row_of("Spanish west", *each) for each in places.items()]
    rows[3]["Longitud"] = rows[3]["Longitud"].replace("O", "W")
    found = Run("global", write_rows(tmp_path / "in.csv", rows))
    assert_same(on_the_ground(found.layer()), places)

    places = around(VICTORIA)
    rows = [row_of("hemisphere columns", *each) for each in places.items()]
    rows += [dict.fromkeys(rows[0], text) | {"site": "s0", "GPSLatitude": ""} for text in ("NA", "?", "unknown")]
    found = Run("global", write_rows(tmp_path / "in.csv", rows[::-1]))
    assert_same(on_the_ground(found.layer()), places)


@pytest.mark.parametrize("outliers_only", [False, True])
@pytest.mark.parametrize("notation", ["long names", "hemisphere columns"])
def test_columns_whose_names_a_shapefile_cuts_alike_are_told_apart(notation, outliers_only, tmp_path):
    table = table_of(notation, around(VICTORIA) | {"stray": (145.25, 37.5)}, tmp_path / "in.csv")
    Run("misplaced", table, OUTLIERS_ONLY=outliers_only, OUTPUT=tmp_path / "review.shp")
    assert Run("apply", tmp_path / "review.shp")["MOVED_COUNT"] == 0
    Run("apply", tmp_path / "review.shp", UNDECIDED=1, OUTPUT=tmp_path / "cleaned.csv")
    expected = row_of(notation, "stray", (145.25, -37.5))
    assert list(rows_in(tmp_path / "cleaned.csv")["stray"].values())[:-2] == list(expected.values())


@pytest.mark.parametrize(("notation", "saved_as"), [("decimals", "a.xlsx"), ("longitude first, by the map", "a.csv")])
@pytest.mark.parametrize("fix", [(-11.75123, 8.54321), (-12, 8)], ids=["fine", "whole"])
def test_a_fix_among_zeros_loses_nothing(fix, notation, saved_as, tmp_path):
    table = table_of(notation, around(SIERRA_LEONE) | {"zero": (0, 0)}, tmp_path / "in.csv")
    table.write_text(table.read_text().replace("[0,0]", "[0.0,0.0]"))
    review = Run("misplaced", table, OUTLIERS_ONLY=True, OUTPUT=tmp_path / saved_as)["OUTPUT"]
    work_on(review, "zero", DECISION="move", FIX_X=str(fix[0]), FIX_Y=str(fix[1]))
    Run("apply", review, OUTPUT=tmp_path / "cleaned.csv")
    cells = ",".join(list(rows_in(tmp_path / "cleaned.csv")["zero"].values())[1:-2])
    assert tuple(map(float, cells.strip("[]").split(","))) == fix
    assert pair_in(cells) or notation == "decimals"


def test_the_outliers_of_another_detector_keep_the_order_of_their_pair(tmp_path):
    table = table_of("longitude first, by its size", around(VICTORIA) | {"stray": (20.25, 30.5)}, tmp_path / "in.csv")
    Run("global", table, THRESHOLD=1e6, OUTLIERS_ONLY=True, OUTPUT=tmp_path / "outliers.csv")
    run = Run("apply", tmp_path / "outliers.csv")
    assert on_the_ground(run.layer()) == {"stray": (20.25, 30.5)}


def in_zones(path, heading, *zones):
    rows = [{heading: zones[row % len(zones)], "este": 500_000 + 90 * row, "norte": 9e6 + row} for row in range(1000)]
    return write_rows(path, sorted(rows, key=lambda row: row[heading]))


@pytest.mark.parametrize(
    ("heading", "zones", "crs"),
    [("zona", ["17S", "18S"], None), ("UTM zone", ["17", "18"], "EPSG:27700"), ("Huso", ["18M", "18N"], "EPSG:32718")],
)
def test_several_utm_zones_are_refused(heading, zones, crs, tmp_path):
    with pytest.raises(QgsProcessingException, match=f"“{heading}” names {', '.join(zones)}. Save the rows of each"):
        Run("misplaced", in_zones(tmp_path / "in.csv", heading, *zones), CRS=crs)


def test_flood_zones_are_no_utm_zones(tmp_path):
    assert Run("global", in_zones(tmp_path / "in.csv", "flood_zone", "1", "2", "3"))["SKIPPED_COUNT"] == 0


@pytest.mark.parametrize("zones", [["18S"], ["18L", "18M"], ["1", "2"], ["north", "18S"]], ids=" ".join)
def test_one_utm_zone_and_zones_of_another_kind_are_fine(zones, tmp_path):
    assert Run("global", in_zones(tmp_path / "in.csv", "zone", *zones), CRS="EPSG:32718")["SKIPPED_COUNT"] == 0


@pytest.mark.parametrize("kind", ["misplaced", "global"])
def test_the_verdict_says_which_of_two_pairs_it_is_for(kind, tmp_path):
    rows = [{"start_lat": y, "start_lng": x, "end_lat": y, "end_lng": -x} for x, y in around(KANSAS).values()]
    found = Run(kind, write_rows(tmp_path / "in.csv", rows), OUTPUT_REPORT=tmp_path / "report.html")
    scope = "This is for start_lng, start_lat only. To check end_lng, end_lat, run again with them as “X or longitude"
    assert scope in found.log
    assert re.search(f'"headline">[^<]*{scope}', (tmp_path / "report.html").read_text(encoding="utf-8"))


def test_a_message_names_a_parameter_as_the_dialog_does(tmp_path):
    table = write_rows(tmp_path / "in.csv", [{"depth": 1, "yield": 2}])
    with pytest.raises(QgsProcessingException, match=r"in “X or longitude column” \(X_FIELD\) and “Y or latitude"):
        Run("global", table)


def test_the_panel_reads_a_typed_fix_as_apply_does(tmp_path):
    table = table_of("a pair", around(THURINGIA) | {"zero": (0, 0)}, tmp_path / "in.csv")
    review = work_on(Run("misplaced", table, OUTPUT=tmp_path / "a.csv")["OUTPUT"], "zero", FIX_X="3°45'W", FIX_Y="40,5")
    result = Result(review)
    assert [tuple(fix) for fix in map(result.fix, review.getFeatures()) if fix] == [(-3.75, 40.5)]
    run = Run("apply", review, UNDECIDED=1)
    assert on_the_ground(run.layer())["zero"] == (-3.75, 40.5)
