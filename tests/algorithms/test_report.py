import re
import shlex
import sys

import numpy as np
import pytest
from support.definitions import B, on_line
from support.layers import Run, cloud, in_utm, layer, records, save, transformed
from support.pages import Page

from spatial_outliers import language
from spatial_outliers.language import number


def test_a_global_report_has_the_finding_the_top_outliers_and_each_sensitivity():
    source = layer(in_utm(B), name="wells", label=list("abcde"))
    source.setDisplayExpression("upper(label)")
    page = Page("global", source)
    assert "1 of 5 points in “wells” (20 %) is a global outlier: far from its neighbours." in page.texts
    assert page.after("Y", 7) == ["1", "E", "13 m", "yes", "Palinuro, Italy", "500020", "4400000"]
    assert page.after("Low", 8) == ["10 m", "1", "Medium", "8.5 m", "1", "High", "7 m", "1"]
    assert {"Mean: 4.2 m", "Threshold: 8.5 m", "Neighbour distance (m)"} <= set(page.chart_texts)


def test_a_local_report_has_a_map_the_counts_and_a_histogram():
    page = Page("local", layer(cloud()))
    assert [image["alt"].split()[0] for image in page.images] == ["Map", "Outliers:", "Histogram"]
    assert "Features" in page.chart_texts


def test_without_outliers_the_log_and_the_page_name_the_five_that_came_nearest():
    gaps = [10, 10, 10, 11, 12, 13, 14, 15]
    source = layer(in_utm(np.cumsum([0, *gaps])), well=[f"well {row}" for row in range(9)])
    page = Page("global", source, THRESHOLD=20, DISTANCES=1)
    named = "well 8 (15 m); well 7 (14 m); well 6 (13 m); well 5 (12 m); well 4 (11 m)."
    assert f"Nearest to being outliers, by “well”: {named}" in page.run.log
    assert named in Run("global", source, THRESHOLD=20, DISTANCES=1).log
    assert [text for text in page.texts if text.startswith("well ")] == [f"well {row}" for row in (8, 7, 6, 5, 4)]
    assert "Nearest" not in Run("global", source, THRESHOLD=14.5).log


def test_a_listed_record_has_its_description_and_its_nearest():
    towns = ["Ely", "Reno", "Elko", "Ely", "Reno"]
    source = layer(in_utm(B), id=[1.5, 2.5, 3.5, 4.5, 5.5], town=towns, depth=[3] * 5, kind_of=list("aabbb"))
    page = Page("global", source, LABEL_FIELD="id", PERCENT=20, REFERENCE=layer(in_utm([0]), title=["Depot"]))
    assert page.after("Y", 5) == ["1", "5.5", "Reno, b", "Depot", "20 m"]


def test_the_log_and_the_page_say_if_there_is_no_natural_cut():
    rng = np.random.default_rng(0)
    page = Page("local", layer(np.r_[rng.normal(0, 30, (1000, 2)), rng.uniform(-400, 400, (400, 2))] + 500_000))
    assert 0 < page.run["OUTLIER_PERCENT"] <= 2
    assert "no natural cut" in page.run.log
    assert "no natural cut" in page.html
    assert "natural cut" not in Page("local", layer(cloud())).html


@pytest.mark.parametrize(
    "shape", ["LineString({x} {y}, {east} {y})", "Polygon(({x} {y}, {east} {y}, {x} {north}, {x} {y}))"]
)
def test_lines_and_polygons_can_be_on_the_edge(shape):
    corners = np.indices((9, 9)).reshape(2, -1).T * 20
    corners = [*corners[np.abs(corners - 80).max(axis=1) > 40].tolist(), (80, 80), (400, 80)]
    texts = [shape.format(x=x + 500_000, y=y, east=x + 500_010, north=y + 10) for x, y in corners]
    page = Page("global", layer(texts, kind=shape.partition("(")[0]), THRESHOLD=30)
    assert "Outliers on the edge of the data, where neighbours may be missing: 1 of 2." in page.texts


def test_many_outliers_that_a_far_island_would_crowd_together_get_a_closer_map():
    def maps(points):
        return sum(image["class"] == "map" for image in Page("global", layer(points), PERCENT=10).images)

    assert (maps(cloud(500)), maps(cloud(500)[:-1])) == (2, 1)


def test_the_page_counts_the_outliers_on_the_edge():
    lattice = np.indices((21, 21)).reshape(2, -1).T * 10.0
    clearing = np.hypot(*(lattice - 100).T) < 35
    source = layer(np.r_[lattice[~clearing], [(100, 100), (100, 260)]], "")
    page = Page("global", source, THRESHOLD=20)
    assert "Outliers on the edge of the data, where neighbours may be missing: 1 of 2." in page.texts
    assert page.texts.count("yes") == 1


def test_findings_carry_their_numbers_and_list_their_records_with_their_fixes():
    points = (np.random.default_rng(0).random((400, 2)) * (3, 2) + (-67, -18)).round(4)
    points[:12] = 0
    points[12:14] = [(-17.5, -65.25), (-17.51, -65.26)]
    page = Page("misplaced", layer(points, "EPSG:4326", name_of_well=[f"well {row}" for row in range(400)]))
    assert page.after("well 12", 4) == ["-17.5", "-65.25", "-65.25", "-17.5"]
    assert page.after("well 13", 4) == ["-17.51", "-65.26", "-65.26", "-17.51"]
    titles = dict(text.split(". ")[::-1] for text in page.texts if re.fullmatch(r"\d\. [^.]*", text))
    assert sorted(titles.values()) == ["1", "2"]
    assert "Coordinates swapped" in titles
    del titles["Coordinates swapped"]
    assert f"And 2 more, with FINDING = {titles.popitem()[1]}." in page.texts


@pytest.mark.parametrize("kind", ["global", "local", "misplaced", "suggestsites"])
def test_no_number_has_an_english_decimal_point_in_a_language_with_commas(kind, monkeypatch):
    monkeypatch.setattr(language, "_translate", lambda text: "1.234,5" if text == "1,234.5" else text)
    page = Page(kind, layer(records()[0], "EPSG:4326"))
    above_settings = page.html.partition("<main>")[2].partition("<h2>Settings")[0]
    texts = " ".join([re.sub("<[^>]*>", " ", above_settings), *page.chart_texts])
    assert re.search(r"-\d+,\d{4}", texts)
    assert not re.findall(r"\d\.(?!\d{3}\b)\d+", texts)


def test_new_sites_warn_of_degrees_in_a_projected_crs_only_if_they_are():
    degrees = records()[0][:20]
    metres = transformed(degrees, "EPSG:4326", "EPSG:3857")
    assert "small enough to be degrees" not in Run("suggestsites", layer(metres, "EPSG:3857")).log
    assert "small enough to be degrees" in Run("suggestsites", layer(degrees, "EPSG:3857")).log


def test_the_page_is_self_contained_and_described(kind):
    page = Page(kind, layer(cloud()))
    assert page.images[0]["alt"].startswith("Map of the")
    assert all(image["src"].startswith("data:") and image["alt"] for image in page.images)
    assert [attributes["href"] for _, attributes in page.tags if "href" in attributes] == ["#top-outliers"]
    assert ("section", {"id": "top-outliers"}) in page.tags
    assert not re.search(r"https?:|url\(|@import", page.html)


def test_the_command_in_the_report_repeats_the_run_and_holds_no_path(kind, tmp_path, monkeypatch):
    source = save(layer(cloud().round(-2)), tmp_path / "in.gpkg")
    page = Page(kind, source, COINCIDENT=0, DISTANCES=2, PERCENT=7)
    command = next(text for text in page.texts if text.startswith("qgis_process"))
    settings = dict(word.split("=") for word in shlex.split(command)[4:])
    monkeypatch.chdir(tmp_path)
    again = Run(kind, settings.pop("INPUT"), **settings)
    assert (again["OUTLIER"], again["THRESHOLD_USED"]) == (
        page.run["OUTLIER"],
        pytest.approx(page.run["THRESHOLD_USED"]),
    )
    assert str(tmp_path) not in page.html


def test_users_text_stays_text(kind):
    text = r"<script>$\oops{0}$ & {x}</script>"
    source = layer(cloud(), name=text, **{text: [text] * 200, "label": [text] * 200})
    source.setDisplayExpression("label")
    page = Page(kind, source, GROUP_FIELD=text)
    assert "script" not in {tag for tag, _ in page.tags}
    assert page.texts.count(text) >= 4


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("points", "crs", "parameters"),
    [
        (np.indices((9, 9)).reshape(2, -1).T, "", {}),
        (on_line([0, 0, 0, 5, 5, 5]), "EPSG:4326", {"COINCIDENT": 0}),
        ([(0, 90), (0, -90), (180, 0), (90, 0), (-90, 10), (0, 0)], "EPSG:4326", {"THRESHOLD": 0}),
        (np.r_[np.random.default_rng(0).random((50, 2)), [[1e7, 0]]], "", {"THRESHOLD": 1e12}),
    ],
    ids=["lattice", "stacks", "world", "extreme"],
)
def test_degenerate_data_still_draws(kind, points, crs, parameters):
    page = Page(kind, layer(points, crs), **parameters)
    (threshold,) = re.findall(r"The threshold is (.*?)\.$", "\n".join(page.texts), re.MULTILINE)
    assert number(page.run["THRESHOLD_USED"] / (1000 if threshold.endswith("km") else 1)) in threshold.split()
    assert {f"Threshold: {threshold}", number(page.run["INLIER_COUNT"])} <= {*page.chart_texts}
    assert "nan" not in page.chart_texts


def test_the_histogram_writes_the_threshold_as_the_text_does():
    page = Page("global", layer(in_utm(B)), THRESHOLD=33_848)
    assert "Threshold: 33.85 km" in page.chart_texts
    assert any(text.endswith("The threshold is 33.85 km.") for text in page.texts)


def test_a_group_with_an_empty_name_is_called_so():
    page = Page("global", layer(cloud(60), shop=["", "Soho"] * 30), GROUP_FIELD="shop")
    assert "“(empty)”: " in page.run.log
    assert "(empty)" in page.texts


def test_a_thousand_groups_fit_on_the_page():
    source = layer(cloud(6000), shop=[row % 1000 for row in range(6000)])
    page = Page("global", source, GROUP_FIELD="shop")
    assert any("These 25 groups" in text and "all 1,000" in text for text in page.texts)
    assert page.html.partition("<h2>Groups")[2].count("<tr>") == 26


def test_up_to_a_thousand_outliers_are_listed_worst_first_and_folded_after_25():
    source = layer(
        in_utm([n * n for n in range(3000)]), state=["Texas"] * 3000, site=[f"site {n}" for n in range(3000)]
    )
    page = Page("global", source, PERCENT=40, DISTANCES=1)
    shown, folded = page.html.split("<details>")
    assert page.after("Y", 3) == ["1", "site 2999", "5.997 km"]
    assert (shown.count(">site 2"), folded.count(">site 2")) == (25, 975)
    assert {"975 more", "Showing 1,000 of 1,200, ordered by “Neighbour distance (m)”."} <= set(page.texts)
    assert Page("global", source, PERCENT=1, LABEL_FIELD="state").after("Y", 2) == ["1", "Texas"]


def test_on_windows_the_command_is_for_the_osgeo4w_shell(monkeypatch, tmp_path):
    source = save(layer(cloud()), tmp_path / "my wells.gpkg", "wells")
    Page("global", source)
    monkeypatch.setattr(sys, "platform", "win32")
    command = next(text for text in Page("global", source).texts if text.startswith("qgis_process"))
    assert re.match(
        r'qgis_process-\w+ run spatialoutliers:globaloutliers -- "INPUT=my wells.gpkg\|layername=wells" ', command
    )
    assert "'" not in command


def test_a_map_that_is_crowded_all_over_stays_small():
    points = np.random.default_rng(0).random((60_000, 2)) * (1.6, 1)
    assert len(Page("global", layer(points, ""), PERCENT=25, OUTLIERS_ONLY=True).html) < 2e6


def test_a_report_when_nothing_could_be_judged(kind):
    page = Page(kind, layer(in_utm(B), shop=B), GROUP_FIELD="shop")
    assert "None of the points in “points” could be judged." in page.texts


def test_lines_in_degrees_are_drawn_across_the_antimeridian():
    lines = [f"LineString (179.5 {y}, -179.5 {y})" for y in (0, 0.1, 0.2, 0.3, 0.4, 3)]
    page = Page("global", layer(lines, "EPSG:4326", "LineString"))
    assert any("1 of the 6 shapes" in text for text in page.texts)
    assert page.images[0]["alt"].startswith("Map")
