"""A run replaces a review only if it is as a run left it."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from threading import Timer

import pytest
from osgeo import gdal, ogr
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsVectorLayer, edit
from support.layers import Run, column, layer, records, save
from support.outputs import FORMS, At, output_in, query, refused_and_untouched, table_in
from support.reviews import EDITS, as_layer, as_table, sites, work_on

from spatial_outliers.algorithms import formats
from spatial_outliers.algorithms.compat import save_default_style_in_database
from spatial_outliers.algorithms.sql import select
from spatial_outliers.algorithms.write import fingerprints

REFUSAL = "holds a review"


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


@pytest.mark.parametrize(("suffix", "write"), SAVED_AS.values(), ids=SAVED_AS)
def test_a_review_is_recognised_however_it_was_saved(suffix, write, review, source, tmp_path):
    path = tmp_path / f"review{suffix}"
    write(path, [["site", "DECISION"], ["r1", "keep"]])
    Run("misplaced", source, OUTPUT=path)

    path.unlink()
    write(path, as_grid(review)[:-1])
    with refused_and_untouched(tmp_path, "has been edited"):
        Run("misplaced", source, OUTPUT=path)


@pytest.mark.parametrize("rearrange", REARRANGED.values(), ids=REARRANGED)
def test_a_review_is_recognised_wherever_the_columns_stand(rearrange, review, source, tmp_path):
    write_text(tmp_path / "review.csv", as_grid(list(map(rearrange, review))))
    with refused_and_untouched(tmp_path, "no fingerprint"):
        Run("misplaced", source, OUTPUT=tmp_path / "review.csv")


@pytest.mark.parametrize(
    "form", [".gpkg", ".shp", ".geojson", "spatialite", "second table.gpkg", "second table.sqlite"]
)
@pytest.mark.parametrize("change", EDITS.values(), ids=EDITS)
def test_any_edit_keeps_a_review_from_being_replaced(change, form, tmp_path):
    output = output_in(tmp_path, form)
    reviewed = QgsVectorLayer(Run("misplaced", as_layer(), OUTPUT=output)["OUTPUT"])
    with edit(reviewed):
        assert change(reviewed)
    del reviewed
    with refused_and_untouched(tmp_path, "has been edited"):
        Run("misplaced", as_layer(), OUTPUT=output)


@pytest.mark.parametrize("form", FORMS)
def test_a_review_that_was_only_opened_styled_and_indexed_is_replaced(form, tmp_path):
    output = output_in(tmp_path, form)
    for count in (60, 70, 80):
        shown = QgsVectorLayer(Run("misplaced", as_layer(sites(count)), OUTPUT=output)["OUTPUT"])
        assert len(column(shown, "site")) == count + 1
        shown.dataProvider().createSpatialIndex()
        if Path(shown.source().partition("|")[0]).suffix in (".gpkg", ".sqlite"):
            assert shown.dataProvider().createAttributeIndex(shown.fields().lookupField("site"))
            assert not save_default_style_in_database(shown, f"mine {count}")
        else:
            shown.saveNamedStyle(shown.styleURI())
        shown.startEditing()
        shown.rollBack()
        del shown


@pytest.mark.parametrize("suffix", formats.for_layers())
def test_in_every_format_a_review_that_was_saved_over_ours_is_kept(suffix, tmp_path):
    path = tmp_path / f"review{suffix}"
    Run("misplaced", as_layer(), OUTPUT=path)
    found = Run("misplaced", as_layer())
    with edit(found.layer()):
        assert EDITS["decide"](found.layer())
    (tmp_path / "worked").mkdir()
    save(found.layer(), tmp_path / "worked" / path.name)
    if (misnamed := tmp_path / "worked" / f"{path.name}.json").exists():  # by QGIS 3.22
        misnamed.rename(misnamed.with_suffix(""))
    shutil.copytree(tmp_path / "worked", tmp_path, dirs_exist_ok=True)
    with refused_and_untouched(tmp_path, REFUSAL):
        Run("misplaced", as_layer(), OUTPUT=path)


@pytest.mark.parametrize("name", ["once.gpkg", "once.csv", "twice.geojson"])
def test_a_review_from_an_earlier_release_is_kept(name, source, tmp_path):
    shutil.copy(Path(__file__).with_name("review") / "version_1" / name, tmp_path)
    with refused_and_untouched(tmp_path, "no fingerprint.*earlier release.*Choose another"):
        Run("misplaced", source, OUTPUT=tmp_path / name)


def test_an_untouched_review_of_longitudes_counted_westwards_is_replaced(tmp_path):
    table = as_table(tmp_path / "in.csv", header=("site", "lon_west", "lat"))
    for _ in range(2):
        assert Run("misplaced", table, OUTPUT=tmp_path / "out.gpkg")["OUTLIER_COUNT"] == 1


def test_a_table_has_the_same_fingerprint_in_every_version_of_sqlite(tmp_path):
    database = ogr.GetDriverByName("SQLite").CreateDataSource(str(tmp_path / "a.sqlite"))
    select(database, "CREATE TABLE t (a, b)", "INSERT INTO t VALUES (1.0 / 3, 'ñ'), (-2e6 / 7, NULL), (0.0, X'00')")
    assert fingerprints.of_sqlite_table(database, "t") == "d6e896eb9cd9e12688477000e8405189"


@pytest.mark.parametrize(("before", "after"), [(151.2, 151.20000000000002), (-0.5, 0.5), (1e30, 2e30), (1e-30, 2e-30)])
def test_the_least_change_to_a_number_is_an_edit(before, after, tmp_path):
    path = tmp_path / "out.gpkg"
    source = as_layer(depth=lambda *_: before)
    Run("misplaced", source, OUTPUT=path)
    work_on(path, "s1", depth=after)
    with refused_and_untouched(tmp_path, "has been edited"):
        Run("misplaced", source, OUTPUT=path)


def test_a_fingerprint_is_no_layer_and_goes_with_its_review(source, tmp_path):
    for name in ("out.gpkg", "out.csv"):
        Run("misplaced", source, OUTPUT=tmp_path / name)
    assert [each.GetName() for each in ogr.Open(str(tmp_path / "out.gpkg"))] == ["out", "layer_styles"]
    Run("global", layer(records()[0][:50], "EPSG:4326"), OUTPUT=tmp_path / "out.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "out.gpkg"]


def test_the_dialog_refuses_an_edited_review_before_the_run(source, tmp_path):
    parameters = {"INPUT": source, "OUTPUT": Run("misplaced", source, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("spatialoutliers:misplacedrecords")
    assert algorithm.checkParameterValues(parameters, QgsProcessingContext()) == (True, "")
    decide(parameters["OUTPUT"])
    assert "has been edited" in algorithm.checkParameterValues(parameters, QgsProcessingContext())[1]


def test_a_decision_on_a_global_result_counts_but_the_data_s_own_does_not(tmp_path):
    path = tmp_path / "out.csv"
    planning = layer(records()[0][:50], "EPSG:4326", DECISION=["keep"] * 50, fix_x=[1] * 50, fix_y=[2] * 50)
    for kind in ("global", "global", "misplaced", "misplaced", "global"):
        Run(kind, planning, OUTPUT=path)
    assert column(path, "DECISION") == ["keep"] * 50

    write_text(path, [["OUTLIER", "DECISION"], ["1", "ask Ann"]])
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


def sqlite_client(path):
    client = sqlite3.connect(path, check_same_thread=False)
    for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):  # which the table's triggers name
        client.create_function(name, 1, lambda _: 1)
    return closing(client)


def test_a_decision_that_is_only_in_the_write_ahead_log_counts(source, tmp_path):
    path = tmp_path / "out.gpkg"
    Run("misplaced", source, OUTPUT=path)
    with sqlite_client(path) as reviewer:
        reviewer.executescript("PRAGMA journal_mode = WAL; UPDATE out SET DECISION = 'only logged' WHERE fid = 1")
        assert b"only logged" not in path.read_bytes()
        with refused_and_untouched(tmp_path, "has been edited"):
            Run("misplaced", source, OUTPUT=path)


def test_decisions_that_are_saved_while_the_run_waits_for_the_file_are_kept(source, tmp_path):
    path = tmp_path / "a.gpkg"
    Run("misplaced", source, OUTPUT=table_in(path, "found"))
    with sqlite_client(path) as reviewer:
        reviewer.execute("UPDATE found SET DECISION = 'keep' WHERE fid = 1")
        saving = Timer(1, reviewer.commit)
        with pytest.raises(QgsProcessingException, match=REFUSAL):
            Run("misplaced", source, At(80, saving.start), OUTPUT=table_in(path, "found"))
        saving.join()
    assert query(path, "SELECT count(DECISION) FROM found") == [(1,)]
