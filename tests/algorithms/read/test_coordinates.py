"""The names of coordinate columns, and the ways to write a coordinate."""

from math import isnan

import numpy as np
import pytest

from spatial_outliers.algorithms.tables.coordinates import Support, decide
from spatial_outliers.algorithms.tables.finding import Cells, Parts, named_candidates, unnamed_candidates
from spatial_outliers.algorithms.tables.numbers import number_in, numbers_in, written_like


def find(names, rows):
    cells = Cells.of_rows(names, rows)
    return named_candidates(cells) + unnamed_candidates(cells)


@pytest.mark.parametrize(
    ("text", "axis", "expected"),
    [
        *(
            (text, None, 10.5)
            for text in ("10.5", "10,5", " 10,5\N{NO-BREAK SPACE}", "+10.5", "\uff11\uff10\uff0e\uff15", "1.05e1")
        ),
        ("\N{MINUS SIGN}10,5", None, -10.5),
        *((text, 0, 10.5) for text in ("10°30'E", "10.5°", "10,5 e", "E 10° 30\N{PRIME}", "10 30 E", "10º30'")),
        *((text, 0, -10.5) for text in ("10°30'O", "10°30'00\"W", "-10°30'", "10.5W")),
        ("0° 30' 36'' S", 1, -0.51),
        ("-0°30'", 1, -0.5),
    ],
)
def test_values_as_people_type_them(text, axis, expected):
    assert number_in(text, axis) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["", "NA", "nan", "inf", "1_0", "1,234.5", "1 234", "10 30", "10°30'N", "-10°E", "10°75'", "10.5°30'", "1030'E"],
)
def test_anything_else_is_no_longitude(text):
    assert isnan(number_in(text, 0))


@pytest.mark.parametrize(("text", "expected"), [("39.455.109", 39455109), ("-3,600,361", -3600361), ("39.455", 39.455)])
def test_degrees_whose_point_a_spreadsheet_lost_keep_their_digits(text, expected):
    assert number_in(text, 0) == expected


def test_a_column_reads_like_its_cells():
    cells = ["1.5", "-2,5", "", " 3 ", "1e3", "+.5", "nan", "inf", "1e999", "1_0", "NA", "1.234,5", "٣", None, 7, True]
    random = np.random.default_rng(0)
    for _ in range(300):
        column = [cells[index] for index in random.integers(len(cells), size=3)]
        np.testing.assert_array_equal(numbers_in(column, None), [number_in(cell) for cell in column])


@pytest.mark.parametrize(
    ("x", "y", "in_degrees"),
    [
        ("Longitude (WGS84)", "Latitude (WGS84)", True),
        ("location-long", "location-lat", True),
        ("LON_DD", "LAT_DD", True),
        ("LONDD", "LATDD", True),
        ("Längengrad", "Breitengrad", True),
        ("geogr. Länge", "geogr. Breite", True),
        ("Longitudine", "Latitudine", True),
        ("Długość geograficzna", "Szerokość geograficzna", True),
        ("Долгота", "Широта", True),
        ("Longitude [°E]", "Latitude [°N]", True),
        ("Long_X", "Lat_Y", True),
        ("startlongitude", "startlatitude", True),
        ("stopLng", "stopLat", True),
        ("POINT_X", "POINT_Y", False),
        ("xcoord", "ycoord", False),
        ("Coordenada X (m)", "Coordenada Y (m)", False),
        ("X_L93", "Y_L93", False),
        ("Rechtswert", "Hochwert", False),
        ("UTM Este", "UTM Norte", False),
    ],
)
def test_columns_are_found_by_the_words_in_their_names(x, y, in_degrees):
    best = find(["long_name", y, "plate", x], [["Ring road", "50.9596", "7", "11.0639"]])[0]
    assert best.columns == (3, 1)
    assert best.in_degrees == in_degrees


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Länge,Breite", "12.5,3"),
        ("count_x,count_y", "12,3"),
        ("FIX_X,FIX_Y", "11.0639,50.9596"),
        ("lon_error,lat_error", "0.0001,0.0002"),
        ("location,sizes", "12 14,1.5 2.5"),
    ],
)
def test_columns_that_only_sound_like_coordinates_are_not_taken(header, row):
    assert find(header.split(","), [row.split(",")]) == []


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("verbatimLatitude,verbatimLongitude,decimalLatitude,decimalLongitude", "1,2,1,2", (3, 2)),
        ("Latitude (Degrees),Longitude (Degrees),Latitude,Longitude", "48.5,-123.2,485000000,-1232000000", (1, 0)),
        ("X,Y,LATITUDE,LONGITUDE", "1,2,1,2", (3, 2)),
        ("start_lat,end_lat,start_lon,end_lon", "1,2,1,2", (2, 0)),
        ("lat,lon,stop_lat,stop_lon", "50-57-30,11-03-10,1,2", (3, 2)),
    ],
)
def test_of_several_pairs_the_plainest_readable_one_comes_first(header, row, expected):
    assert find(header.split(","), [row.split(",")])[0].columns == expected


@pytest.mark.parametrize(
    ("example", "value", "axis", "expected"),
    [
        ("10.5", -3.25, 0, "-3.25"),
        ("33°51'00\"N", -33.85, 1, "33°51'00\"S"),
        ("3° 30,5' O", -3.0125, 0, "3° 00,75' O"),
        ("E 10.5", -0.25, 0, "W 0.25"),
        ("-33:30:36.4", 9.99999999999, 1, "10:00:00"),
        ("0°30'", -0.5, 1, "-0°30'"),
    ],
)
def test_a_new_coordinate_is_written_like_the_old_one(example, value, axis, expected):
    assert written_like(example, value, axis, ".") == expected


@pytest.mark.parametrize(
    ("first", "cell", "expected"),
    [
        ("POINT (1 2)", "POINT Z (1 2 30)", "POINT Z (-3.5 40.25 30)"),
        ("POINT Z (1 2 30)", "", "POINT (-3.5 40.25)"),
        ("High St (1.5, 2.5)", "Low St (3.5, 4.5)", "Low St (40.25, -3.5)"),
        ("High St (1.5, 2.5)", None, "(40.25, -3.5)"),
        ("140.5 35.5", "", "-3.5 40.25"),
    ],
)
def test_a_new_place_is_written_like_the_pairs_of_its_column(first, cell, expected):
    column, _ = decide(Cells.of_rows(["place"], [[first]]), (Parts(0),), True, ".", lambda _: Support.NONE)
    assert column.written([cell], [str], -3.5, 40.25) == [expected]
