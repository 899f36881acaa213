"""A review means the same however it is saved."""

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException
from support.layers import Run, layer, transformed
from support.reviews import (
    BETTER,
    DEGREES,
    GRID,
    RIGHT,
    WRONG,
    as_layer,
    as_table,
    by_site,
    counts,
    exported,
    in_cells,
    on_the_ground,
    opened,
    rows_in,
    sites,
    work_on,
    write_rows,
)

from spatial_outliers.algorithms import formats
from spatial_outliers.core import misplaced_records

NEAR = 1e-6  # degrees


def lon(x, y):
    return x


def lat(x, y):
    return y


@pytest.fixture
def cleaned(tmp_path):
    return tmp_path / "cleaned.csv"


@pytest.fixture
def review(tmp_path):
    return Run("misplaced", as_table(tmp_path / "in.csv"), OUTPUT=tmp_path / "review.gpkg")["OUTPUT"]


@pytest.mark.parametrize("name", ["review.gpkg", "review.csv", "review.shp"])
def test_columns_that_were_named_get_the_new_place(name, tmp_path, cleaned):
    table = as_table(tmp_path / "in.csv", header=("site", "first_number", "second_number"))
    named = {"X_FIELD": "first_number", "Y_FIELD": "second_number", "CRS": DEGREES}
    review = Run("misplaced", table, OUTPUT=tmp_path / name, **named)["OUTPUT"]
    assert counts(Run("apply", work_on(review, "stray", DECISION="move"), OUTPUT=cleaned)) == [60, 1, 0, 0]
    assert list(rows_in(cleaned)["stray"].values()) == ["stray", "151.25", "-33.85", "151.25", "33.85"]


@pytest.mark.parametrize("crs", [DEGREES, GRID])
@pytest.mark.parametrize(
    "written",
    [lambda value: round(value, 1), lambda value: f"{value:.3f}", lambda value: ""],
    ids=["rounded", "rounded text", "blank"],
)
def test_columns_that_are_rounded_or_blank_get_the_new_place(written, crs, cleaned):
    source = as_layer(crs=crs, lon=lambda x, y: written(x), lat=lambda x, y: written(y))
    found = Run("misplaced", source)
    review = work_on(found.layer(), "stray", DECISION="move", FIX_X=BETTER[0], FIX_Y=BETTER[1], FIX_CRS=DEGREES)
    assert counts(Run("apply", review, OUTPUT=cleaned)) == [60, 1, 0, 0]
    assert in_cells(rows_in(cleaned)["stray"]) == BETTER


def test_columns_that_disagreed_from_the_start_are_no_edit():
    stale = {sites()["s3"][0]: 150.0}
    found = Run("misplaced", as_layer(lon=lambda x, y: stale.get(x, x), lat=lat))
    run = Run("apply", found.layer())
    assert counts(run) == [61, 0, 0, 0]
    assert on_the_ground(run.layer())["s3"] == sites()["s3"]
    assert counts(Run("apply", work_on(found.layer(), "s3", lon=151.1))) == [60, 1, 0, 0]


def test_every_pair_of_columns_gets_the_new_place_in_its_own_crs(cleaned):
    east, north = (lambda *xy, axis=axis: float(transformed([xy], DEGREES, GRID)[0, axis]) for axis in (0, 1))
    found = Run("misplaced", as_layer(crs=GRID, lon=lon, lat=lat, gps_1=east, gps_2=north))
    Run("apply", work_on(found.layer(), "stray", lon=BETTER[0], lat=BETTER[1]), OUTPUT=cleaned)
    assert in_cells(rows_in(cleaned)["stray"]) == BETTER
    assert in_cells(rows_in(cleaned)["stray"], "gps_1", "gps_2") == pytest.approx((east(*BETTER), north(*BETTER)))


@pytest.mark.parametrize("decision", ["move", "keep", None])
@pytest.mark.parametrize("site", ["stray", "s7"])
@pytest.mark.parametrize("work", [{"point": BETTER}, {"lon": "151.3", "lat": "-33.9"}], ids=["dragged", "edited"])
def test_a_dragged_point_and_edited_columns_reach_the_result(work, site, decision, review):
    run = Run("apply", work_on(review, site, DECISION=decision, **work))
    assert counts(run) == [60, 1, 0, 0]
    assert on_the_ground(run.layer())[site] == BETTER
    assert [by_site(run.layer(), name)[site] for name in ("lon", "lat", "OLD_X", "OLD_Y")] == [*BETTER, *sites()[site]]


def test_a_point_that_was_dragged_before_an_export_with_its_geometry_as_columns(review, tmp_path, cleaned):
    for option in ("GEOMETRY=AS_XY", "GEOMETRY=AS_WKT"):
        table = exported(work_on(review, "stray", BETTER), tmp_path / "export.csv", options=[option])
        Run("apply", table, OUTPUT=cleaned)
        assert list(rows_in(cleaned)["stray"].values()) == ["stray", "151.3", "-33.9", "151.25", "33.85"]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ({"point": BETTER, "lon": "151.1", "lat": "-33.7"}, "one new place in lon, lat and another on the map"),
        ({"point": BETTER, "FIX_X": 151.1, "DECISION": "move"}, "one new place in FIX_X and FIX_Y and another on"),
        ({"lat": "-33.7", "FIX_X": 151.1, "DECISION": "move"}, "one new place in FIX_X and FIX_Y and another in lon"),
        ({"FIX_X": 151.1}, "a typed fix, but no decision"),
        ({"FIX_Y": -561, "DECISION": "move"}, "the fix “151.25”, “-561”, which cannot be its place"),
        ({"FIX_Y": None, "DECISION": "move"}, "the fix “151.25”, “”, which cannot be its place"),
        ({"FIX_CRS": "Sydney", "DECISION": "move"}, "the FIX_CRS “Sydney”"),
        ({"lat": -561}, "new coordinates in lon, lat that cannot be a place"),
        ({"DECISION": "delete"}, "the decision “delete”"),
    ],
)
def test_work_that_cannot_be_followed_stops_the_run_and_names_the_record(work, message, review):
    with pytest.raises(QgsProcessingException, match=f"site “stray” has {message}"):
        Run("apply", work_on(review, "stray", **work))


def test_words_among_coordinates_that_are_text_stop_the_run(tmp_path):
    review = Run("misplaced", as_table(tmp_path / "t.csv"))
    with pytest.raises(QgsProcessingException, match="new coordinates in lon, lat that cannot be a place"):
        Run("apply", work_on(review.layer(), "stray", lat="ask Ann"))


def test_places_that_agree_roughly_are_no_contradiction(review):
    work_on(review, "stray", (151.30004, -33.90003), lon="151.3", lat="-33.9")
    run = Run("apply", review)
    assert on_the_ground(run.layer())["stray"] == BETTER


def test_a_place_that_a_decision_leaves_unused_is_mentioned(review):
    run = Run("apply", work_on(review, "stray", FIX_X=151.1, DECISION="keep"))
    assert counts(run) == [61, 0, 0, 0]
    assert "because their decision is not move: 1. site “stray”" in run.log


@pytest.mark.parametrize(("first", "then"), [(DEGREES, GRID), (GRID, DEGREES), (DEGREES, "EPSG:3857")])
def test_a_reprojected_review_gives_the_same_places_on_the_ground(first, then, tmp_path):
    ((x, y),) = transformed([BETTER], DEGREES, first).tolist()
    found = Run("misplaced", as_layer(crs=first))
    review = work_on(found.layer(), "stray", DECISION="move", FIX_X=x, FIX_Y=y)
    run = Run("apply", exported(review, tmp_path / "other.gpkg", then))
    assert counts(run) == [60, 1, 0, 0]
    assert on_the_ground(run.layer())["stray"] == pytest.approx(BETTER, abs=NEAR)


@pytest.mark.parametrize("by_qgis", [False, True], ids=["written", "exported"])
@pytest.mark.parametrize("suffix", formats.for_layers())
def test_a_review_of_a_projected_layer_can_be_saved_in_any_format(suffix, by_qgis, tmp_path):
    places = transformed(sites(stray=RIGHT).values(), DEGREES, GRID)
    places[-1] = places[-1][::-1]
    source = layer(places, GRID, site=list(sites()))
    path = tmp_path / f"review{suffix}"
    found = Run("misplaced", source, OUTPUT="TEMPORARY_OUTPUT" if by_qgis else path)
    run = Run("apply", exported(found.layer(), path) if by_qgis else path, UNDECIDED=1)
    assert counts(run) == [60, 1, 0, 0]
    assert run.layer().fields().names() == ["site", "OLD_X", "OLD_Y"]
    cleaned = on_the_ground(run.layer())
    assert np.array([cleaned[site] for site in sites()]) == pytest.approx(
        np.array(list(sites(stray=RIGHT).values())), abs=NEAR
    )


def test_a_crs_without_a_code_survives_in_a_table(tmp_path):
    crs = "PROJ:+proj=laea +lat_0=-34 +lon_0=151 +ellps=GRS80"
    Run("misplaced", as_layer(crs=crs), OUTPUT=tmp_path / "review.csv")
    run = Run("apply", work_on(tmp_path / "review.csv", "stray", x="0", y="0"))
    assert on_the_ground(run.layer())["stray"] == pytest.approx((151, -34))


@pytest.mark.parametrize("kind", ["misplaced", "global"])
def test_a_table_gets_coordinate_columns_only_if_none_holds_the_place(kind, tmp_path):
    path = tmp_path / "review.csv"
    Run(kind, as_layer(lon=lon, lat=lat), OUTPUT=path)
    assert not {"lon_2", "x", "GEOMETRY"} & set(rows_in(path)["stray"])
    Run(kind, as_layer(), OUTPUT=path)
    assert in_cells(rows_in(path)["stray"]) == WRONG
    Run(kind, as_layer(crs=GRID, x=lambda *_: 1.0, y=lambda *_: 2.0), OUTPUT=path)
    assert in_cells(rows_in(path)["stray"], "x_2", "y_2") == pytest.approx(transformed([WRONG], DEGREES, GRID)[0])


def test_degrees_that_are_typed_into_a_projected_review_are_taken_for_degrees():
    found = Run("misplaced", as_layer(crs=GRID))
    run = Run("apply", work_on(found.layer(), "stray", DECISION="move", FIX_X=BETTER[0], FIX_Y=BETTER[1]))
    assert on_the_ground(run.layer())["stray"] == pytest.approx(BETTER, abs=NEAR)
    with pytest.raises(QgsProcessingException, match="“stray” has the fix “15”"):
        Run("apply", work_on(found.layer(), "stray", FIX_X=15))


def test_an_export_that_rounds_the_points_drags_none(review, tmp_path):
    work_on(review, "stray", BETTER)
    rounded = exported(review, tmp_path / "rounded.geojson", options=["COORDINATE_PRECISION=4"])
    run = Run("apply", rounded)
    assert counts(run) == [60, 1, 0, 0]
    assert on_the_ground(run.layer()) == sites(stray=BETTER)


def test_a_review_that_was_given_another_crs_is_refused(review):
    relabelled = opened(review)
    relabelled.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    with pytest.raises(QgsProcessingException, match="no longer lie where they were judged"):
        Run("apply", relabelled)


def test_reviews_in_different_crss_cannot_be_merged(tmp_path):
    for name, crs in (("a.csv", DEGREES), ("b.csv", GRID)):
        Run("misplaced", as_layer(crs=crs, lon=lon, lat=lat), OUTPUT=tmp_path / name)
    rows = [*rows_in(tmp_path / "a.csv").values(), *rows_in(tmp_path / "b.csv").values()]
    with pytest.raises(QgsProcessingException, match="mixes reviews"):
        Run("apply", write_rows(tmp_path / "merged.csv", rows))


@pytest.mark.parametrize(
    "rearrange",
    [
        lambda row: {"DECISION": ""} | row,
        lambda row: dict(reversed(row.items())),
        lambda row: {name.lower(): value for name, value in row.items()},
        lambda row: {name.replace("FIX_", "Fix ").replace("OUT_", "Out "): value for name, value in row.items()},
        lambda row: row | {"DECISION": "", "DECISION_2": row["DECISION"]},
    ],
    ids=["DECISION first", "reversed", "lower case", "as words", "joined on afterwards"],
)
def test_decisions_are_applied_wherever_they_stand(rearrange, tmp_path, cleaned):
    Run("misplaced", as_table(tmp_path / "in.csv"), OUTPUT=tmp_path / "review.csv")
    rows = rows_in(tmp_path / "review.csv")
    rows["stray"]["DECISION"] = "move"
    Run("apply", write_rows(tmp_path / "review.csv", list(map(rearrange, rows.values()))), OUTPUT=cleaned)
    assert rows_in(cleaned)["stray"] == {
        "site": "stray",
        "lon": "151.25",
        "lat": "-33.85",
        "OLD_X": "151.25",
        "OLD_Y": "33.85",
    }


OWN_COLUMNS = [
    *((name, "approved") for name in ("DECISION", "finding", "OUT_NOTE", "OUT_CAUSE", "OUT_ORIGIN", "FIX_CRS")),
    *((name, "remove") for name in ("DECISION", "decision", "DECISION_2", "DECISION_2020")),
    *((name, "1") for name in ("OUTLIER", "OUT_RANK", "OUT_DIST", "FIX_X", "LOF")),
]


@pytest.mark.parametrize("saved_as", ["review.gpkg", "review.csv"])
@pytest.mark.parametrize("filled", [sites(), ["s1", "stray"]], ids=["every row", "two rows"])
@pytest.mark.parametrize(("name", "value"), OWN_COLUMNS)
def test_a_column_from_before_the_first_review_stays_the_datas_own(name, value, filled, saved_as, tmp_path, cleaned):
    table = as_table(tmp_path / "in.csv", **{name: dict.fromkeys(filled, value)})
    first = Run("misplaced", table)
    Run("misplaced", first.layer(), OUTPUT=tmp_path / saved_as)
    assert counts(Run("apply", tmp_path / saved_as, UNDECIDED=1, OUTPUT=cleaned)) == [60, 1, 0, 0]
    assert list(rows_in(cleaned)["stray"]) == ["site", "lon", "lat", name, "OLD_X", "OLD_Y"]
    assert {site: row[name] for site, row in rows_in(cleaned).items() if row[name]} == dict.fromkeys(filled, value)


@pytest.mark.parametrize("kind", ["global", "local"])
def test_the_datas_own_decisions_are_not_applied_to_another_detectors_result(kind, tmp_path):
    own = {"DECISION": dict.fromkeys(sites(), "remove"), "OUT_NOTE": {"s1": "ours"}}
    found = Run(kind, as_table(tmp_path / "in.csv", **own))
    run = Run("apply", found.layer())
    assert counts(run) == [61, 0, 0, 0]
    assert run.layer().fields().names() == ["site", "lon", "lat", *own, "OLD_X", "OLD_Y"]


def test_former_places_of_the_datas_own_are_not_overwritten(tmp_path, cleaned):
    own = {"OLD_X": dict.fromkeys(sites(), "1"), "OLD_Y": dict.fromkeys(sites(), "2")}
    found = Run("misplaced", as_table(tmp_path / "in.csv", **own))
    Run("apply", found.layer(), UNDECIDED=1, OUTPUT=cleaned)
    assert list(rows_in(cleaned)["stray"].values()) == ["stray", "151.25", "-33.85", "1", "2", "151.25", "33.85"]


def shown_with(decimals, path, names):
    """The rows of a review as a spreadsheet saves them, once these columns are set to show so many decimals."""
    rows = rows_in(path)
    for row in rows.values():
        row.update({name: f"{float(row[name]):.{decimals}f}" for name in names if row[name]})
    return rows


@pytest.mark.parametrize("run_again", [False, True])
@pytest.mark.parametrize("names", [["lon", "lat"], ["lat"], ["lon", "lat", "FIX_X", "FIX_Y"]], ids=" ".join)
@pytest.mark.parametrize("decimals", [0, 2, 4])
def test_a_cell_that_a_spreadsheet_only_rounded_is_no_edit(decimals, names, run_again, tmp_path, cleaned):
    places = sites(stray=(151.25478, 33.85132))
    review = tmp_path / "review.csv"
    Run("misplaced", as_table(tmp_path / "in.csv", places), OUTPUT=review)
    rows = shown_with(decimals, review, names)
    rows["stray"]["DECISION"] = "move"
    rows["s1"]["lat"] = "-31"
    write_rows(review, list(rows.values()))
    if run_again:
        review = Run("misplaced", review, OUTPUT=tmp_path / "again.gpkg")["OUTPUT"]

    expected = places | {"stray": (151.25478, -33.85132), "s1": (places["s1"][0], -31)}
    assert counts(Run("apply", review, OUTPUT=cleaned)) == [59, 2, 0, 0]
    assert {site: in_cells(row) for site, row in rows_in(cleaned).items()} == expected
    run = Run("apply", review)
    assert on_the_ground(run.layer()) == expected


@pytest.mark.parametrize(("form", "outliers_only"), [(".5g", False), (".2f", True)])
def test_nor_is_rounding_to_a_number_of_digits_or_of_a_single_record(form, outliers_only, tmp_path, cleaned):
    places = {site: (round(x - 141.2, 5), y) for site, (x, y) in sites(stray=(151.25478, 33.85132)).items()}
    review = tmp_path / "review.csv"
    Run("misplaced", as_table(tmp_path / "in.csv", places), OUTLIERS_ONLY=outliers_only, OUTPUT=review)
    rows = [row | {name: format(float(row[name]), form) for name in ("lon", "lat")} for row in rows_in(review).values()]
    run = Run("apply", write_rows(review, rows), UNDECIDED=2, OUTPUT_REMOVED=cleaned)
    assert counts(run)[1:] == [0, 0, 1]
    assert in_cells(rows_in(cleaned)["stray"]) == places["stray"]


def test_own_decisions_stay_so_without_the_origins_and_so_does_a_column_that_is_joined_on(tmp_path):
    table = as_table(tmp_path / "in.csv", DECISION=dict.fromkeys(sites(), "remove"))
    Run("misplaced", table, OUTPUT=tmp_path / "review.csv")
    rows = [row | {"decision_2023": "remove"} for row in rows_in(tmp_path / "review.csv").values()]
    for left_out in ("", "OUT_ORIGIN"):
        review = write_rows(tmp_path / "a.csv", [{name: row[name] for name in row if name != left_out} for row in rows])
        run = Run("apply", review)
        assert counts(run) == [61, 0, 0, 0]
        assert run.layer().fields().names() == ["site", "lon", "lat", "DECISION", "decision_2023", "OLD_X", "OLD_Y"]


def test_a_round_number_that_is_typed_among_full_ones_is_an_edit(review):
    x, y = sites()["s7"]
    run = Run("apply", work_on(review, "s7", lon=f"{x:.1f}", lat=f"{y:.1f}"))
    assert on_the_ground(run.layer())["s7"] == (round(x, 1), round(y, 1))


def test_a_blank_cell_that_gets_its_records_own_place_is_no_edit():
    found = Run("misplaced", as_layer(lon=lambda *_: "", lat=lambda *_: ""))
    x, y = sites()["s7"]
    assert counts(Run("apply", work_on(found.layer(), "s7", lon=str(x), lat=str(y)))) == [61, 0, 0, 0]


def test_columns_that_a_spreadsheet_gave_thousands_are_refused(tmp_path):
    places = dict(zip(sites(), (transformed(sites(stray=RIGHT).values(), DEGREES, GRID) - (0, 6e6)).round().tolist()))
    review = tmp_path / "review.csv"
    Run("misplaced", as_table(tmp_path / "in.csv", places, header=("site", "x", "y")), OUTPUT=review)
    rows = [row | {name: f"{float(row[name]):,.0f}" for name in "xy"} for row in rows_in(review).values()]
    with pytest.raises(QgsProcessingException, match="could have thousands or decimals"):
        Run("apply", write_rows(review, rows))


def test_angles_with_colons_are_read_back_from_a_review_in_a_table(tmp_path, cleaned):
    def angle(value):
        minutes, seconds = divmod(round(abs(value) * 3600, 1), 60)
        return f"{'-' * (value < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:04.1f}"

    places = {site: tuple(map(angle, place)) for site, place in sites().items()}
    Run("misplaced", as_table(tmp_path / "in.csv", places), OUTPUT=tmp_path / "review.csv")
    run = Run("apply", tmp_path / "review.csv", UNDECIDED=1)
    assert counts(run) == [60, 1, 0, 0]
    assert by_site(run.layer(), "lat")["s0"] == places["s0"][1]
    assert by_site(run.layer(), "lat")["stray"].startswith("-33:51:0")
    assert on_the_ground(run.layer())["s0"] == pytest.approx(sites()["s0"], abs=1e-4)


def test_a_record_that_is_added_to_a_review_stays_as_it_is(tmp_path, cleaned):
    Run("misplaced", as_table(tmp_path / "in.csv"), OUTPUT=tmp_path / "review.csv")
    rows = list(rows_in(tmp_path / "review.csv").values())
    new = dict.fromkeys(rows[0], "") | {"site": "new", "lon": "151.3", "lat": "-33.9"}
    run = Run("apply", write_rows(tmp_path / "review.csv", [new, *rows]))
    assert counts(run) == [62, 0, 0, 0]
    assert on_the_ground(run.layer())["new"] == BETTER


def test_a_review_that_was_made_in_python_can_be_applied(tmp_path, cleaned):
    geopandas = pytest.importorskip("geopandas")
    x, y = np.array(list(sites().values())).T
    columns = {"OBJECTID": range(61), "site": list(sites()), "lon": x, "lat": y}
    frame = geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(x, y), crs=DEGREES)
    frame.drop(columns="geometry").join(misplaced_records(frame).to_frame()).to_csv(tmp_path / "a.csv", index=False)
    run = Run("apply", work_on(tmp_path / "a.csv", "s1", lon="151.3", lat="-33.9"), UNDECIDED=1)
    assert run.layer().fields().names() == [*columns, "OLD_X", "OLD_Y"]
    assert [on_the_ground(run.layer())[site] for site in ("stray", "s1")] == [RIGHT, BETTER]
