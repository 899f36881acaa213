"""The spatial index of a GeoPackage fits the rows that are written."""

import shutil
from pathlib import Path

import pytest
from osgeo_utils.samples import validate_gpkg
from support.geopackages import execute, mark, went_in_bulk
from support.layers import Run, cloud, column, layer, save
from support.outputs import At, disk_full_after, open_files, query, refused_and_untouched, table_in
from support.reviews import as_table, sites

MANY = 101_000  # rows: enough for the copy to take more than one statement


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    path = tmp_path_factory.mktemp("many") / "in.gpkg"
    save(layer(cloud(MANY)), path, "wells")
    return mark(path, "wells")


def indexed_points(path):
    on_its_point = "ST_MinX(geom) BETWEEN minx AND maxx AND ST_MinY(geom) BETWEEN miny AND maxy"
    return execute(path, f"SELECT count(*), sum({on_its_point}) FROM rtree_out_geom LEFT JOIN out ON id = out.rowid")[0]


@pytest.mark.parametrize("name", ["out", "Año 2, o'clock"])
def test_the_extent_is_stored_under_any_name(name, tmp_path):
    output = tmp_path / "out.gpkg"
    Run("global", layer([*cloud(), "POINT (900000 -70)"]), OUTPUT=table_in(output, name))
    assert query(output, "SELECT max_x, min_y FROM gpkg_contents WHERE srs_id > 0") == [pytest.approx((900_000, -70))]


def test_the_index_follows_later_edits(many, tmp_path):
    output = tmp_path / "out.gpkg"
    Run("global", many, OUTPUT=table_in(output, "out"), OUTPUT_SUMMARY=table_in(output, "summary"))
    assert went_in_bulk(output)
    assert indexed_points(output) == [MANY, MANY]
    assert query(output, "SELECT FEATURES FROM summary") == [(MANY,)]
    assert query(output, "SELECT fid FROM out WHERE OUT_RANK = 1") == [(MANY,)]
    execute(output, "DELETE FROM out WHERE fid = 7")
    execute(output, "UPDATE out SET geom = (SELECT geom FROM out WHERE fid = 9) WHERE fid = 8")
    assert indexed_points(output) == [MANY - 1, MANY - 1]
    assert query(output, "SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = 'out'") == [(MANY - 1,)]


@pytest.mark.parametrize(
    "change", ["geom = (SELECT geom FROM wells WHERE fid = 9)", "mark = 'never'"], ids=["moved", "not for bulk"]
)
def test_the_index_fits_rows_that_change_as_the_reading_starts(change, many, tmp_path):
    source = shutil.copy(many, tmp_path)
    edit = At("Reading points", lambda: execute(source, f"UPDATE wells SET {change} WHERE fid = {MANY - 5}"))
    Run("global", source, edit, OUTPUT=tmp_path / "out.gpkg")
    assert indexed_points(tmp_path / "out.gpkg") == [MANY, MANY]


def test_a_table_that_arrives_during_the_run_stays(many, tmp_path):
    output = tmp_path / "out.gpkg"
    beside = At("Finding outliers", lambda: Run("global", layer(cloud()), OUTPUT=table_in(output, "other")))
    Run("global", many, beside, OUTPUT=output)
    assert indexed_points(output) == [MANY, MANY]
    assert len(column(f"{output}|layername=other", "OUTLIER")) == 200


@pytest.mark.parametrize("moment", ["Reading points", "Finding outliers", "Writing the layer", 80])
def test_cancelling_stops_the_index_and_leaves_nothing(moment, many, tmp_path):
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("global", many, At(moment), OUTPUT=tmp_path / "out.gpkg")
    assert not [file for file in open_files() if ".unfinished" in str(file)]


def test_a_full_disk_fails_the_run_at_any_step(many, tmp_path):
    whole = Path(Run("global", many, OUTPUT=tmp_path / "whole.gpkg")["OUTPUT"])
    size = whole.stat().st_size
    whole.unlink()
    Run("global", layer(cloud()), OUTPUT=tmp_path / "out.gpkg")
    for share in (0.2, 0.5, 0.9):
        with refused_and_untouched(tmp_path, "disk space"), disk_full_after(int(share * size)):
            Run("global", many, OUTPUT=tmp_path / "out.gpkg")


def check_index(path):
    """It has each point, in its place, and nothing else."""
    ((count,),) = execute(path, "SELECT count(*) FROM out WHERE NOT ST_IsEmpty(geom)")
    assert indexed_points(path) == [count, count]
    assert execute(path, "SELECT rtreecheck('rtree_out_geom')") == [["ok"]]
    assert validate_gpkg.check(str(path), abort_at_first_error=False) == []


def test_a_late_row_that_makes_the_writing_start_anew_harms_nothing(tmp_path):
    output = tmp_path / "out.gpkg"
    source = layer([*cloud(MANY), "POINT EMPTY"])
    Run("global", source, OUTPUT=table_in(output, "out"), OUTPUT_SUMMARY=table_in(output, "summary"))
    assert query(output, "PRAGMA integrity_check") == [("ok",)]
    assert query(output, "SELECT count(*), (SELECT count(*) FROM summary) FROM out") == [(MANY + 1, 1)]


@pytest.mark.parametrize("fids", [None, range(1, 63), range(62, 0, -1), range(100, 162)], ids=str)
@pytest.mark.parametrize("kind", ["table", "temporary layer"])
def test_the_points_of_any_source_are_indexed_under_their_keys(kind, fids, tmp_path):
    keys = {"fid": list(fids)} if fids else {}
    if kind == "table":
        places = sites(unknown=("", ""))
        columns = {name: dict(zip(places, values)) for name, values in keys.items()}
        source = as_table(tmp_path / "in.csv", places, **columns)
    else:
        source = layer([None, *cloud(61)], **keys)
    Run("misplaced", source, OUTPUT=tmp_path / "out.gpkg")
    assert indexed_points(tmp_path / "out.gpkg") == [61, 61]
    check_index(tmp_path / "out.gpkg")


@pytest.mark.parametrize("removed", [2, 40])
def test_it_follows_the_records_that_a_review_moves_blanks_and_removes(removed, tmp_path):
    review = tmp_path / "review.gpkg"
    Run("misplaced", as_table(tmp_path / "in.csv"), OUTPUT=review)
    execute(review, f"UPDATE review SET DECISION = 'remove' WHERE fid <= {removed}")
    execute(review, "UPDATE review SET DECISION = 'blank' WHERE fid = 50")
    run = Run("apply", review, UNDECIDED=1, OUTPUT=tmp_path / "out.gpkg")
    assert run["MOVED_COUNT"] == 1
    assert indexed_points(tmp_path / "out.gpkg") == [60 - removed] * 2
    check_index(tmp_path / "out.gpkg")
