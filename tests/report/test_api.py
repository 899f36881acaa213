"""`report.plot` and `report.save`."""

import sys

import geopandas as gpd
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from spatial_outliers import report
from spatial_outliers.core import (
    InvalidArgumentError,
    global_outliers,
    local_outliers,
    misplaced_records,
    suggest_sites,
)

each_detector = pytest.mark.parametrize("detect", [local_outliers, global_outliers, misplaced_records])
STRAY = (-60.0, -17.0)


@pytest.fixture
def wells():
    """A lattice in degrees, a row without a place, and last a stray."""
    lon_lat = np.r_[np.indices((8, 8)).reshape(2, -1).T / 100 + (-67, -18), [(np.nan, np.nan), STRAY]]
    columns = {"name": [f"<Poço {row}>" for row in range(66)], "owner": "state"}
    return gpd.GeoDataFrame(columns, range(1000, 1066), geometry=gpd.points_from_xy(*lon_lat.T), crs=4326)


@each_detector
@pytest.mark.parametrize("groups", [None, "owner"])
def test_the_map_shows_the_outliers_where_they_are(detect, groups, wells):
    axes = Figure().add_subplot()
    assert report.plot(detect(wells, groups=groups), axes) is axes
    drawn = {line.get_label(): line.get_xydata() for line in axes.lines}
    assert np.isclose(drawn["Outliers"], STRAY).all(axis=1).any()
    assert_allclose(drawn["Inliers"].mean(axis=0), (-66.965, -17.965), atol=0.02)


@each_detector
def test_the_page_names_rows_by_their_index_or_by_labels(detect, wells, tmp_path):
    result = detect(wells)
    page = report.save(result, tmp_path / "report.html").read_text(encoding="utf-8")
    assert ">1065<" in page
    assert "on the ellipsoid of EPSG:4326" in page
    assert "qgis_process" not in page
    page = report.save(result, str(tmp_path / "report.html"), name="Wells", labels=wells.name[::-1]).read_text("utf-8")
    assert "in “Wells”</h1>" in page
    assert ">&lt;Poço 65&gt;<" in page


def test_new_sites_have_a_map_and_a_page(wells, tmp_path):
    result = suggest_sites(wells[:9], 1, demand=wells, candidates=wells, goal="gap")
    drawn = {line.get_label(): line.get_xydata() for line in report.plot(result, Figure().add_subplot()).lines}
    assert_allclose(drawn["New sites"], [STRAY])
    page = report.save(result, tmp_path / "report.html", name="Wells", labels=wells.name).read_text("utf-8")
    assert "New sites for “Wells”" in page
    assert ">&lt;Poço 65&gt;<" in page
    assert "convex hull" in report.save(suggest_sites(wells, 1), tmp_path / "report.html").read_text("utf-8")


def test_a_result_without_a_verdict_has_a_page_but_no_map(wells, tmp_path):
    result = local_outliers(wells, groups="name")
    assert "None of the points" in report.save(result, tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InvalidArgumentError, match="nothing to draw"):
        report.plot(result)


def test_refusals_name_the_remedy(wells, monkeypatch):
    with pytest.raises(InvalidArgumentError, match="Give the result"):
        report.plot(wells)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        report.plot(global_outliers(wells))
