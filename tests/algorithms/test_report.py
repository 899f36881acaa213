import base64
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from support.definitions import B, on_line
from support.layers import Run, cloud, in_utm, layer, save

from spatial_outliers.report.language import number


class Page(HTMLParser):
    def __init__(self, kind, source, **parameters):
        super().__init__()
        self.run = Run(kind, source, OUTPUT_REPORT="TEMPORARY_OUTPUT", **parameters)
        self.html = Path(self.run["OUTPUT_REPORT"]).read_text(encoding="utf-8")
        self.tags, self.texts = [], []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def after(self, text, count):
        start = self.texts.index(text) + 1
        return self.texts[start : start + count]

    @property
    def images(self):
        return [attributes for tag, attributes in self.tags if tag == "img"]

    @property
    def chart_texts(self):
        svgs = (base64.b64decode(image["src"].partition(",")[2]).decode() for image in self.images)
        return [text for svg in svgs for text in re.findall(r"<!-- (.*?) -->", svg)]


def test_a_global_report_has_the_finding_the_top_outliers_and_each_sensitivity():
    source = layer(in_utm(B), name="wells", label=list("abcde"))
    source.setDisplayExpression("upper(label)")
    page = Page("global", source)
    assert "1 of 5 points in “wells” (20 %) is a global outlier: far from its neighbours." in page.texts
    assert page.after("Y", 5) == ["1", "E", "13", "500020", "4400000"]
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


def test_the_command_in_the_report_repeats_the_run_and_holds_no_path(kind, tmp_path):
    source = save(layer(cloud().round(-2)), tmp_path / "in.gpkg")
    page = Page(kind, source, COINCIDENT=0, DISTANCES=2, PERCENT=7)
    command = next(text for text in page.texts if text.startswith("qgis_process"))
    settings = dict(word.split("=") for word in shlex.split(command)[4:])
    again = Run(kind, source, **{**settings, "INPUT": source, "OUTPUT": "TEMPORARY_OUTPUT"})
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
    assert page.texts.count(text) >= 5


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
    assert sum(tag == "tr" for tag, _ in page.tags) <= 52


def test_a_map_that_is_crowded_all_over_stays_small():
    points = np.random.default_rng(0).random((60_000, 2)) * (1.6, 1)
    assert len(Page("global", layer(points, ""), PERCENT=25, OUTLIERS_ONLY=True).html) < 2e6


def test_a_report_when_nothing_could_be_judged(kind):
    page = Page(kind, layer(in_utm(B), shop=B), GROUP_FIELD="shop")
    assert "None of the points in “points” could be judged." in page.texts
