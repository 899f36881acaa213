import re
import shlex
import sys

import numpy as np
import pytest
from support.definitions import B, on_line
from support.layers import Run, cloud, in_utm, layer, save
from support.pages import Page

from spatial_outliers.language import number


def test_a_global_report_has_the_finding_the_top_outliers_and_each_sensitivity():
    source = layer(in_utm(B), name="wells", label=list("abcde"))
    source.setDisplayExpression("upper(label)")
    page = Page("global", source)
    assert "1 of 5 points in “wells” (20 %) is a global outlier: far from its neighbours." in page.texts
    assert page.after("Y", 5) == ["1", "E", "13 m", "500020", "4400000"]
    assert page.after("Low", 8) == ["10 m", "1", "Medium", "8.5 m", "1", "High", "7 m", "1"]
    assert {"Mean: 4.2", "Threshold: 8.5", "Neighbour distance (m)"} <= set(page.chart_texts)


def test_a_local_report_shows_the_search_only_if_there_was_one():
    searched = Page("local", layer(cloud()))
    assert f"Chosen: k = {searched.run['NEIGHBORS_USED']}, 0.5 %" in searched.chart_texts
    assert "T statistic" not in Page("local", layer(cloud()), NEIGHBORS=5, PERCENT=1).chart_texts


def test_the_page_is_self_contained_and_described(kind):
    page = Page(kind, layer(cloud()))
    assert page.images[0]["alt"].startswith("Map of the points")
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
    assert {f"Threshold: {number(page.run['THRESHOLD_USED'])}", number(page.run["INLIER_COUNT"])} <= {*page.chart_texts}
    assert "nan" not in page.chart_texts


def test_a_thousand_groups_fit_on_the_page():
    source = layer(cloud(6000), shop=[row % 1000 for row in range(6000)])
    page = Page("global", source, GROUP_FIELD="shop")
    assert any("25 of 1,000 groups" in text for text in page.texts)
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
