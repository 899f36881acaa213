"""What the report's maps show, read from the axes that they are drawn on."""

import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text
from osgeo import gdal
from pyproj import Geod
from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer
from support.layers import layer, transformed
from support.pages import Page

from spatial_outliers.report import map as maps
from spatial_outliers.report.palette import BLUE, ORANGE

WGS84 = "EPSG:4326"
SWITZERLAND = np.random.default_rng(0).random((80, 2)) * (3, 1.4) + (6.6, 46.1)


@pytest.fixture
def drawn(monkeypatch):
    """The axes of every map that is drawn."""
    found = []
    as_svg = maps.as_svg

    def keep(axes, **margins):
        found.append(axes)
        return as_svg(axes, **margins)

    monkeypatch.setattr(maps, "as_svg", keep)
    return found


def polygons(crs, *shapes):
    result = QgsVectorLayer(f"Polygon?crs={crs}", "area", "memory")
    for wkt in shapes:
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        result.dataProvider().addFeatures([feature])
    return result


def line(axes, label):
    return next(each for each in axes.lines if each.get_label() == label)


def countries_at(axes, xy):
    return [index for index, ring in enumerate(axes.collections[0].get_paths()) if ring.contains_point(xy)]


@pytest.mark.parametrize("crs", [WGS84, "EPSG:2056", "EPSG:4807"], ids=["degrees", "projected", "grads from Paris"])
def test_borders_part_the_countries_in_any_crs(crs, drawn):
    Page("global", layer(transformed(SWITZERLAND, WGS84, crs), crs))
    towns = transformed([(7.45, 46.95), (8.54, 47.37), (6.35, 46.9), (8.3, 46.1)], WGS84, crs)
    bern, zurich, pontarlier, domodossola = (
        countries_at(drawn[0], xy) for xy in towns * (0.9 if crs == "EPSG:4807" else 1)
    )
    assert bern == zurich
    assert len({*bern, *pontarlier, *domodossola}) == 3


def test_the_land_lies_on_both_sides_of_the_antimeridian(drawn):
    Page("global", layer([(177, -17), (178, -18), (179, -16), (-179, -17), (-171, -14)], WGS84))
    west, _ = drawn[0].get_xlim()
    for longitude, latitude in (178, -17.8), (-172.45, -13.6):  # Fiji and Samoa
        assert countries_at(drawn[0], (west + (longitude - west) % 360, latitude))


@pytest.mark.parametrize("crs", [WGS84, "EPSG:2056", "EPSG:2263"], ids=["degrees", "metres", "feet"])
def test_the_scale_bar_is_as_long_as_it_says(crs, drawn):
    places = SWITZERLAND / 10 + (-74.7, 36) if crs == "EPSG:2263" else SWITZERLAND
    Page("global", layer(transformed(places, WGS84, crs), crs))
    axes = drawn[0]
    bar = next(each for each in axes.lines if each.get_marker() == "|")
    ends_x = np.interp(bar.get_xdata(), (0, 1), axes.get_xlim())
    start, end = transformed([(x, np.mean(axes.get_ylim())) for x in ends_x], crs, WGS84)
    (label,) = (text.get_text() for text in axes.texts if text.get_text().endswith(" km"))
    assert Geod(ellps="WGS84").inv(*start, *end)[2] == pytest.approx(1000 * int(label.split()[0]), rel=0.01)


@pytest.mark.parametrize("corner", [(0, 0), (1000, 1000), (500, 1000)])
def test_a_huddle_of_outliers_has_every_number_and_none_covers_another(corner, drawn):
    lattice = np.indices((20, 20)).reshape(2, -1).T + 490
    huddle = np.indices((5, 2)).reshape(2, -1).T * 5 + corner
    Page("global", layer(np.r_[lattice, huddle], ""), THRESHOLD=2)
    axes = drawn[0]
    canvas = FigureCanvasAgg(axes.figure)
    canvas.draw()
    assert sorted(int(text.get_text()) for text in axes.texts if text.get_text().isdigit()) == list(range(1, 11))
    boxes = [Text.get_window_extent(text, canvas.get_renderer()) for text in axes.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max) for box in boxes)


@pytest.mark.parametrize("crs", [WGS84, "EPSG:2056", "EPSG:3857"])
def test_the_map_shows_the_raster_and_the_outline_of_its_mask(crs, drawn, tmp_path):
    halves = "POLYGON((6 46, 8 46, 8 48, 6 46))", "POLYGON((8 46, 10 46, 8 48, 8 46))"
    path = tmp_path / "surface.tif"
    source = layer(transformed(SWITZERLAND, WGS84, crs), crs)
    page = Page("global", source, OUTPUT_RASTER=path, MASK=polygons(WGS84, *halves))
    axes = drawn[0]
    map_crs = crs if crs == "EPSG:2056" else WGS84

    outline = line(axes, "Mask").get_xydata()
    x, y = transformed(outline[~np.isnan(outline[:, 0])], map_crs, WGS84).T
    assert np.minimum(np.abs(y - 46), np.abs(48 - y - np.abs(x - 8))).max() < 0.02
    assert y.max() > 47.98
    assert outline[~np.isnan(outline[:, 1]), 1].max() < axes.get_ylim()[1]

    shades = axes.images[0].get_array().filled(np.nan)
    shares = np.random.default_rng(0).random((400, 2))
    shown = shades[tuple((shares[:, ::-1] * shades.shape).astype(int).T)]
    xy = np.column_stack(
        [np.interp(shares[:, 0], (0, 1), axes.get_xlim()), np.interp(shares[:, 1], (0, 1), axes.get_ylim())]
    )
    raster = gdal.Open(str(path))
    left, cell, _, top, _, _ = raster.GetGeoTransform()
    bordered = np.pad(raster.ReadAsArray(), 1, constant_values=-9999)
    x, y = transformed(xy, map_crs, crs).T
    rows = ((top - y) // cell + 1).clip(0, len(bordered) - 1).astype(int)
    columns = ((x - left) // cell + 1).clip(0, bordered.shape[1] - 1).astype(int)
    stored = bordered[rows, columns]
    assert np.mean(np.isnan(shown) == (stored < 0)) > 0.97
    in_both = ~np.isnan(shown) & (stored >= 0)
    assert np.corrcoef(shown[in_both], stored[in_both])[0, 1] > 0.9
    assert len(re.findall(r"Threshold: [\d.]+ km", " ".join(page.chart_texts))) == 2  # on the map and the histogram


def test_new_sites_are_blue_and_their_area_is_outlined(drawn):
    area = polygons(WGS84, "POLYGON((6 46, 10 46, 8 48, 6 46))")
    page = Page("suggestsites", layer(SWITZERLAND, WGS84), AREA=area)
    assert to_hex(line(drawn[1], "New sites").get_color()) == BLUE
    assert np.nanmax(line(drawn[1], "Area").get_xydata(), axis=0) == pytest.approx((10, 48), abs=0.02)
    assert ORANGE not in page.html
