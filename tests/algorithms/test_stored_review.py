"""A run never replaces a review that holds someone's work, however it was saved."""

import csv
import sqlite3
from contextlib import closing
from threading import Timer

import pytest
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsVectorLayer, edit
from support.layers import Run, column, layer, records, save
from support.outputs import At, query, refused_and_untouched, table_in

from spatial_outliers.algorithms import formats

REFUSAL = "holds review decisions"
WRONG_SIGN, AT_ZERO = 55, 57  # the rows of a record with a proposed fix, and of one without


@pytest.fixture
def source():
    return layer(records()[0], "EPSG:4326", site=[f"r{row}" for row in range(60)])


@pytest.fixture
def review(source, tmp_path):
    """The rows of a review that nobody has worked on yet."""
    Run("misplaced", source, OUTPUT=tmp_path / "fresh.csv")
    with (tmp_path / "fresh.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def as_grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def write_text(path, grid, encoding="utf-8", separator=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(grid)


def write_sheet(path, grid):
    workbook = gdal.GetDriverByName(path.suffix[1:].upper()).Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
    sheet = workbook.CreateLayer(path.stem)
    for number in range(max(map(len, grid))):
        sheet.CreateField(ogr.FieldDefn(f"Field{number + 1}"))
    for cells in grid:
        row = ogr.Feature(sheet.GetLayerDefn())
        for number, cell in enumerate(cells):
            row.SetField(number, cell)
        sheet.CreateFeature(row)


TITLE = [["Review of June"], [], ["Decision"]]
SAVED_AS = {
    "plain": (".csv", write_text),
    "semicolons": (".csv", lambda path, grid: write_text(path, grid, "cp1252", ";")),
    "UTF-16 with tabs": (".csv", lambda path, grid: write_text(path, grid, "utf-16", "\t")),
    "UTF-16 without a mark": (".csv", lambda path, grid: write_text(path, grid, "utf-16-be")),
    "titled text": (".csv", lambda path, grid: write_text(path, TITLE + grid, "utf-8-sig")),
    "workbook": (".xlsx", write_sheet),
    "titled workbook": (".xlsx", lambda path, grid: write_sheet(path, TITLE + grid)),
    "titled spreadsheet": (".ods", lambda path, grid: write_sheet(path, TITLE + grid)),
}
REARRANGED = {
    "as written": lambda row: row,
    "with a reason": lambda row: row | {"reason": "seen on the map"},
    "with a REASON and an old place": lambda row: row | {"old_x": "1", "old_y": "2", "REASON": "seen"},
    "DECISION first": lambda row: {"DECISION": ""} | row,
    "reversed": lambda row: dict(reversed(row.items())),
    "in lower case": lambda row: {name.lower(): value for name, value in row.items()},
    "with a long cell": lambda row: {"remark": "x" * 140_000 * (row["site"] == "r1")} | row,
}
WORK = {
    "a decision": (AT_ZERO, {"DECISION": " Remove"}),
    "a misspelt decision": (AT_ZERO, {"DECISION": "delete"}),
    "a typed fix": (AT_ZERO, {"FIX_X": "-66.1", "FIX_Y": "-17"}),
    "half a fix": (0, {"FIX_Y": "0"}),
    "a corrected fix": (WRONG_SIGN, {"FIX_X": "-66.123"}),
}


@pytest.mark.parametrize(("suffix", "write"), SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("work", ["a decision", "a typed fix"])
def test_a_review_is_recognised_however_it_was_saved(suffix, write, work, review, source, tmp_path):
    path = tmp_path / f"review{suffix}"
    write(path, as_grid(review))
    Run("misplaced", source, OUTPUT=path)

    row, cells = WORK[work]
    review[row].update(cells)
    path.unlink()
    write(path, as_grid(review))
    with refused_and_untouched(tmp_path, REFUSAL):
        Run("misplaced", source, OUTPUT=path)


@pytest.mark.parametrize("rearrange", REARRANGED.values(), ids=REARRANGED)
def test_any_work_is_recognised_wherever_the_columns_stand(rearrange, review, source, tmp_path):
    path = tmp_path / "review.csv"
    for row, cells in WORK.values():
        worked = [each | cells if each is review[row] else each for each in review]
        write_text(path, as_grid(list(map(rearrange, worked))))
        with refused_and_untouched(tmp_path, REFUSAL):
            Run("misplaced", source, OUTPUT=path)
    write_text(path, as_grid(list(map(rearrange, review))))
    assert Run("misplaced", source, OUTPUT=path)["OUTLIER_COUNT"] == 5


@pytest.mark.parametrize("suffix", formats.for_layers())
def test_in_every_format_the_proposed_fixes_can_be_replaced_and_a_typed_one_cannot(suffix, source, tmp_path):
    path = tmp_path / f"review{suffix}"
    source.setSubsetString("site <> 'r59'")  # off the globe, which KML cannot hold
    for _ in range(2):
        assert any(Run("misplaced", source, OUTPUT=path)["FIX_X"])

    worked = tmp_path / "worked" / path.name
    worked.parent.mkdir()
    found = Run("misplaced", source)
    with edit(found.layer()):
        found.layer().changeAttributeValue(1, found.layer().fields().lookupField("FIX_X"), -66.1)
    save(found.layer(), worked)
    if (misnamed := worked.with_name(f"{worked.name}.json")).exists():  # by QGIS 3.22
        misnamed.rename(worked)
    with refused_and_untouched(tmp_path, REFUSAL):
        Run("misplaced", source, OUTPUT=worked)


def test_a_decision_on_a_global_result_counts_but_the_data_s_own_does_not(tmp_path):
    path = tmp_path / "out.csv"
    planning = layer(records()[0][:50], "EPSG:4326", DECISION=["approved"] * 50, fix_x=[1] * 50, fix_y=[2] * 50)
    for kind in ("global", "global", "misplaced", "misplaced"):
        Run(kind, planning, OUTPUT=path)
    assert column(path, "DECISION") == ["approved"] * 50

    for grid in ([["DECISION", "OUTLIER"], ["keep", "1"]], [["OUTLIER", "DECISION"], ["1", "ask Ann"]]):
        write_text(path, grid)
        with refused_and_untouched(tmp_path, REFUSAL):
            Run("global", planning, OUTPUT=path)


def test_a_review_of_cleaned_records_is_a_review(source, tmp_path):
    found = Run("misplaced", source)
    cleaned = Run("apply", found.layer(), UNDECIDED=1)
    Run("misplaced", cleaned.layer(), OUTPUT=tmp_path / "second.gpkg")
    decide(tmp_path / "second.gpkg")
    with refused_and_untouched(tmp_path, REFUSAL):
        Run("misplaced", source, OUTPUT=tmp_path / "second.gpkg")


def test_a_file_that_cannot_be_read_is_not_replaced(source, tmp_path):
    (tmp_path / "review.geojson").write_text('{"type": "FeatureCollection", "features": []}', encoding="utf-16")
    with refused_and_untouched(tmp_path, "cannot be read"):
        Run("misplaced", source, OUTPUT=tmp_path / "review.geojson")


def decide(address):
    reviewed = QgsVectorLayer(str(address))
    with edit(reviewed):
        reviewed.changeAttributeValue(1, reviewed.fields().lookupField("DECISION"), "keep")


@pytest.mark.parametrize("name", ["a.gpkg", "a.sqlite", "a.shp", "a.csv", "a.xlsx", "table"])
def test_decisions_that_are_saved_during_the_run_are_kept(name, source, tmp_path):
    output = table_in(tmp_path / "b.gpkg", "found") if name == "table" else tmp_path / name
    address = Run("misplaced", source, OUTPUT=output)["OUTPUT"]
    if name == "a.xlsx":
        saving = At(1, lambda: (output.unlink(), write_sheet(output, [["OUTLIER", "DECISION"], ["1", "keep"]])))
    else:
        saving = At(1, lambda: decide(address))
    with pytest.raises(QgsProcessingException, match=REFUSAL):
        Run("misplaced", source, saving, OUTPUT=output)
    assert name == "a.xlsx" or "keep" in column(address, "DECISION")
    assert not list(tmp_path.glob(".*"))


def test_decisions_that_are_saved_while_the_run_waits_for_the_file_are_kept(source, tmp_path):
    path = tmp_path / "a.gpkg"
    Run("misplaced", source, OUTPUT=table_in(path, "found"))
    with closing(sqlite3.connect(path, check_same_thread=False)) as reviewer:
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):  # which the table's triggers name
            reviewer.create_function(name, 1, lambda _: 1)
        reviewer.execute("UPDATE found SET DECISION = 'keep' WHERE fid = 1")
        saving = Timer(1, reviewer.commit)
        with pytest.raises(QgsProcessingException, match=REFUSAL):
            Run("misplaced", source, At(80, saving.start), OUTPUT=table_in(path, "found"))
        saving.join()
    assert query(path, "SELECT count(DECISION) FROM found") == [(1,)]
