"""A column of a text file becomes numbers only if each cell comes back as it was written."""

import csv

import pytest
from support.layers import Run, column
from support.reviews import RIGHT, as_table, sites, work_on

# By name: the usual cell, that of the last row, and what they become.
COLUMNS = {
    "count": ("12", "-3", [12, -3]),
    "depth": ("12", "0.25", [12.0, 0.25]),
    "sparse": ("0", "", [0, None]),
    "fid": ("7", "7", [7, 7]),
    "code": ("12", "007", None),
    "price": ("1.5", "1.50", None),
    "whole": ("1.5", "2.0", None),
    "signed": ("1", "+1", None),
    "zero": ("1.5", "-0", None),
    "padded": ("1", " 1", None),
    "small": ("1.5", "0.00001", None),
    "long": ("1", "12345678901234567890", None),
    "fine": ("1.5", "0.12345678901234567891", None),
    "thousands": ("950", "1.234", None),
    "other_mark": ("1", "1,5", None),
    "arabic": ("1", "٣", None),
    "missing": ("1", "nan", None),
}


def delivery(path, count=60, separator=",", mark="."):
    places = sites(count)
    swapped = str.maketrans(f"{mark}.", f".{mark}")
    columns = {
        name: {site: (last if site == "stray" else usual).translate(swapped) for site in places}
        for name, (usual, last, _) in COLUMNS.items()
    }
    return as_table(path, places, separator=separator, mark=mark, **columns)


def rows_of(path, separator):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


@pytest.mark.parametrize("suffix", [".gpkg", ".xlsx", ".ods"])
def test_the_whole_column_decides(suffix, tmp_path):
    output = tmp_path / f"out{suffix}"
    Run("global", delivery(tmp_path / "t.csv", 2500), OUTPUT=output)
    for name, (usual, last, numbers) in COLUMNS.items():
        values = column(output, name)
        found = [values[0], values[-1]]
        assert [(type(each), each) for each in found] == [(type(each), each) for each in numbers or (usual, last)], name


def test_rows_that_are_not_written_decide_too(tmp_path):
    places = sites()
    path = as_table(tmp_path / "t.csv", places, code={"s0": "007", "stray": "12"})
    assert Run("misplaced", path, OUTLIERS_ONLY=True, OUTPUT=tmp_path / "out.gpkg")["code"] == ["12"]


def test_a_csvt_file_keeps_a_column_text(tmp_path):
    (tmp_path / "t.csvt").write_text("String,Real,Real,String")
    path = as_table(tmp_path / "t.csv", code=dict.fromkeys(sites(), "12"))
    assert Run("global", path, OUTPUT=tmp_path / "out.gpkg")["code"][0] == "12"


@pytest.mark.parametrize("suffix", [".gpkg", ".xlsx"])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_review_gives_the_cells_back(separator, mark, suffix, tmp_path):
    path = delivery(tmp_path / "t.csv", separator=separator, mark=mark)
    review = tmp_path / f"review{suffix}"
    Run("misplaced", path, OUTPUT=review)
    assert column(review, "depth")[-1] == 0.25
    Run("apply", review, UNDECIDED=1, OUTPUT=tmp_path / "clean.csv")
    expected = rows_of(path, separator)
    expected[-1]["lat"] = str(RIGHT[1]).replace(".", mark)
    assert [{name: row[name] for name in expected[0]} for row in rows_of(tmp_path / "clean.csv", separator)] == expected


def test_a_record_can_move_off_whole_coordinates(tmp_path):
    places = {f"s{n}": (140 + n % 8, -30 - n // 8) for n in range(64)} | {"stray": (144, 33)}
    Run("misplaced", as_table(tmp_path / "t.csv", places), OUTPUT=tmp_path / "review.gpkg")
    work_on(tmp_path / "review.gpkg", "stray", DECISION="move", FIX_X=144.25, FIX_Y=-33.5)
    Run("apply", tmp_path / "review.gpkg", OUTPUT=tmp_path / "clean.csv")
    assert [row["lat"] for row in rows_of(tmp_path / "clean.csv", ",")[-2:]] == ["-37", "-33.5"]
