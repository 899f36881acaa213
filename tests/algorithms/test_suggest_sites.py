"""New sites from layer to layer. tests/core/test_siting.py checks the search itself."""

import numpy as np
import pytest
from qgis.core import QgsDistanceArea, QgsGeometry, QgsPointXY, QgsProcessingException, QgsVectorLayer
from support.layers import ORIGIN, UTM, Run, column, layer, save, transformed
from support.outputs import At, refused_and_untouched
from support.pages import Page

SITES, GAP = "suggestsites", 1
CORNERS = np.array([(0, 0), (1000, 0), (1000, 1000), (0, 1000)])
HOLE = CORNERS / 5 + 400


def polygon(*rings, crs=UTM):
    outlines = (", ".join(f"{x} {y}" for x, y in [*ring, ring[0]]) for ring in rings)
    return layer([f"POLYGON(({'), ('.join(outlines)}))"], crs, "Polygon", "area")


def points(xy, **options):
    return layer(np.add(xy, ORIGIN), **options)


def places(run):
    output = run.layer()
    return np.array([tuple(feature.geometry().asPoint()) for feature in output.getFeatures()])


def test_five_sites_by_default_in_building_order():
    run = Run(SITES, points(CORNERS))
    assert run.layer().fields().names() == ["RANK", "GAP", "MEAN_AFTER", "MAX_AFTER", "NEAR_TOWN"]
    assert run["RANK"] == [1, 2, 3, 4, 5]
    assert (np.diff([run["MEAN_BEFORE"], *run["MEAN_AFTER"]]) < 0).all()
    assert run["MAX_BEFORE"] == pytest.approx(707.107, abs=1e-3)
    assert "convex hull" in run.log


@pytest.mark.parametrize("area_crs", ["EPSG:32660", "EPSG:4326", "EPSG:3857"])
@pytest.mark.parametrize("crs", ["EPSG:32660", "EPSG:4326", "EPSG:3857"])
def test_a_square_with_a_hole_across_the_antimeridian_in_any_crs(crs, area_crs):
    centre = transformed([(180, 50)], "EPSG:4326", "EPSG:32660")[0]
    rings = [transformed(ring - 500 + centre, "EPSG:32660", area_crs) for ring in (CORNERS, HOLE)]
    existing = layer(transformed(CORNERS - 500 + centre, "EPSG:32660", crs), crs)
    run = Run(SITES, existing, AREA=polygon(*rings, crs=area_crs), GOAL=GAP, COUNT=1)
    assert run.layer().crs().authid() == crs
    assert run["GAP"] == pytest.approx([640.312], rel=3e-4)
    offset = transformed(places(run), crs, "EPSG:32660")[0] - centre
    assert sorted(np.abs(offset)) == pytest.approx([0, 100], abs=0.1)


def test_gaps_are_ground_distances_where_the_map_is_stretched():
    lon_lat = np.random.default_rng(0).uniform((0, 55), (25, 72), (12, 2))
    triangle = transformed([(2, 56), (24, 57), (10, 70)], "EPSG:4326", "EPSG:3035")
    area, existing = (
        polygon(triangle, crs="EPSG:3035"),
        layer(transformed(lon_lat, "EPSG:4326", "EPSG:3857"), "EPSG:3857"),
    )
    run, ground = Run(SITES, existing, AREA=area, GOAL=GAP, COUNT=3), QgsDistanceArea()
    ground.setEllipsoid("WGS84")
    new = transformed(places(run), "EPSG:3857", "EPSG:4326")
    for step, gap in enumerate(run["GAP"]):
        others = (QgsPointXY(*other) for other in np.r_[lon_lat, new[:step]])
        assert gap == pytest.approx(min(ground.measureLine(QgsPointXY(*new[step]), each) for each in others), rel=1e-4)
    shape = next(area.getFeatures()).geometry()
    for site in transformed(new, "EPSG:4326", "EPSG:3035"):
        assert shape.distance(QgsGeometry.fromPointXY(QgsPointXY(*site))) < 0.01


def test_tables_with_weights_as_text(tmp_path):
    sites, towns = tmp_path / "sites.csv", tmp_path / "towns.csv"
    sites.write_text("lon,lat\n10,50\n11,50\nNA,50\n")
    towns.write_text('lon,lat,people\n10.5,51,10\n10.2,50.5,"900,5"\n12,53,NA\n10.9,50.4,0\n')
    run = Run(SITES, sites, DEMAND=towns, WEIGHT_FIELD="people", COUNT=4)
    assert places(run).tolist() == [[10.2, 50.5], [10.5, 51]]
    assert run["MEAN_AFTER"][-1] == run["MAX_AFTER"][-1] == 0
    for sentence in ("Only 2 of the 4 sites help", "not a number: 1", "Left out of “sites”"):
        assert sentence in run.log


def test_weights_come_from_a_geopackage_too(tmp_path):
    towns = save(points(HOLE, people=[1.0, None, 50.0, 2.0]), tmp_path / "towns.gpkg")
    run = Run(SITES, points(CORNERS), DEMAND=towns, WEIGHT_FIELD="people", COUNT=1)
    assert places(run).tolist() == [(HOLE[2] + ORIGIN).tolist()]
    assert run["MEAN_AFTER"] == pytest.approx([(200 * 2**0.5 + 2 * 200) / 53])


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_candidates_keep_their_attributes_and_the_file_its_order_and_numbers(tmp_path, suffix):
    xy = transformed(np.add([(100, 0), (2000, 0), (500, 100), (500, 600)], ORIGIN), UTM, "EPSG:4326")
    schools = layer(xy, "EPSG:4326", name="schools", school=list("abcd"), rank=[7, 7, 7, 7])
    given = {"CANDIDATES": save(schools, tmp_path / "schools.gpkg"), "AREA": polygon(CORNERS + ORIGIN)}
    run = Run(SITES, points(CORNERS), GOAL=GAP, OUTPUT=tmp_path / f"new{suffix}", **given)
    written = QgsVectorLayer(run["OUTPUT"])
    assert [column(written, name) for name in ("school", "fid", "RANK_2")] == [list("dca"), [4, 3, 1], [1, 2, 3]]
    assert written.labelsEnabled()
    assert written.labeling().settings().fieldName == "RANK_2"
    assert "outside the area: 1" in run.log


def test_the_report_shows_before_and_after_and_keeps_names_out_of_charts():
    candidates = points([(500, 500), (100, 500)], name="$x^$", school=["<b>Elm", "Oak"])
    page = Page(SITES, points(CORNERS), CANDIDATES=candidates, GOAL=GAP, COUNT=2)
    assert len(page.images) == 4
    assert page.after("<b>Elm", 1) == ["707.1 m"]
    assert page.chart_texts.count("To the nearest site (m)") == 2
    assert not any("Elm" in text or "$x" in text for text in page.chart_texts)
    assert "from 707.1 m to 500 m" in page.html


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv"])
def test_when_nothing_helps_the_layer_is_empty_and_the_report_says_so(tmp_path, suffix):
    page = Page(SITES, points(CORNERS), DEMAND=points(CORNERS[:2]), OUTPUT=tmp_path / f"new{suffix}")
    assert "No new site would help" in page.html
    assert (page.run["MAX_BEFORE"], page.run.layer().featureCount()) == (0, 0)


@pytest.mark.parametrize(
    ("message", "settings"),
    [
        ("from 1 to 1,000", lambda: {"COUNT": 0}),
        ("from 1 to 1,000", lambda: {"COUNT": 10**12}),
        ("whole number", lambda: {"COUNT": 2.5}),
        ("“area” covers no area", lambda: {"AREA": layer([], kind="Polygon", name="area")}),
        ("“points” covers no area", lambda: {"AREA": points(CORNERS)}),
        ("one spot or one line", lambda: {"INPUT": points(CORNERS[:2])}),
        ("“area” has no CRS", lambda: {"AREA": polygon(CORNERS, crs="")}),
        ("cannot be a longitude", lambda: {"AREA": polygon(CORNERS + ORIGIN, crs="EPSG:4326")}),
        ("negative or infinite: 1", lambda: {"DEMAND": points(HOLE, w=[1, 2, -3, 4]), "WEIGHT_FIELD": "w"}),
        ("has a weight above 0", lambda: {"DEMAND": points(HOLE, w=list("abcd")), "WEIGHT_FIELD": "w"}),
        ("has no field “w”", lambda: {"DEMAND": points(HOLE), "WEIGHT_FIELD": "w"}),
        (r"as “Points to serve” \(DEMAND\)", lambda: {"WEIGHT_FIELD": "w"}),
        ("Cancelled", lambda: {"feedback": At("Choosing sites")}),
        ("Cancelled", lambda: {"feedback": At(50)}),
    ],
)
def test_a_refusal_or_a_cancel_leaves_the_last_output_as_it_was(tmp_path, message, settings):
    output = save(points(HOLE), tmp_path / "new.gpkg")
    with refused_and_untouched(tmp_path, message):
        Run(SITES, points(CORNERS), OUTPUT=output, **settings())


@pytest.mark.parametrize("name", ["AREA", "DEMAND", "CANDIDATES"])
def test_no_input_is_overwritten(tmp_path, name):
    path = save(polygon(CORNERS + ORIGIN) if name == "AREA" else points(HOLE), tmp_path / "given.gpkg")
    with refused_and_untouched(tmp_path, "given"):
        Run(SITES, points(CORNERS), OUTPUT=path, **{name: path})


def test_a_weight_that_could_be_thousands_or_decimals_is_refused():
    corners, towns = [(0, 0), (1000, 0), (0, 1000)], [(400, 400), (100, 300)]
    with pytest.raises(QgsProcessingException, match="In “points”, “12,345” could have thousands"):
        Run("suggestsites", layer(corners), DEMAND=layer(towns, people=["12,345", "250"]), WEIGHT_FIELD="people")


def test_without_existing_sites_the_first_is_the_weighted_median_in_the_crs_of_the_demand():
    page = Page(SITES, None, DEMAND=points(CORNERS, people=[1, 1, 9, 1]), WEIGHT_FIELD="people", COUNT=2)
    assert places(page.run)[0] == pytest.approx(CORNERS[2] + ORIGIN)
    assert page.run.layer().crs().authid() == UTM
    assert (page.run["GAP"][0], page.run["MEAN_BEFORE"]) == (None, None)
    assert "nan" not in " ".join([*page.texts, page.run.log]).split()
    with pytest.raises(QgsProcessingException, match="DEMAND"):
        Run(SITES, None)
