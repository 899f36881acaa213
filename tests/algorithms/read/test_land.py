"""With no area given, new sites and the raster keep to the land of the countries that hold the points."""

import numpy as np
import pytest
from qgis.core import QgsGeometry, QgsPointXY, QgsRasterLayer
from support.layers import Run, layer, transformed

from spatial_outliers.algorithms.read.world import world_layer

DEGREES = "EPSG:4326"
# Their hull takes in much of Canada, Mexico and the Gulf. The last lies just across the river from Detroit.
US_CITIES = np.array(
    [(-122.3, 47.6), (-117.1, 32.8), (-97.6, 26.1), (-80.3, 25.8), (-68, 46.7), (-105, 39.7), (-83, 42.29)]
)
CHUKOTKA = np.array([(177.5, 65.2), (-179.1, 66.5), (-174.5, 65.5), (166.4, 68), (166.2, 62.5)])
GULF, ONTARIO, KANSAS = (-90, 27), (-82, 48), (-98, 38)


def countries_of(run):
    output = run.layer()
    xy = transformed([each.geometry().asPoint() for each in output.getFeatures()], output.crs().authid(), DEGREES)
    points = [QgsGeometry.fromPointXY(QgsPointXY((x + 180) % 360 - 180, y)) for x, y in xy]
    countries = list(world_layer("countries").getFeatures())
    return {
        next((each["ISO_A3"] for each in countries if each.geometry().intersects(point)), "sea") for point in points
    }


def has_values(run, *places):
    raster = QgsRasterLayer(run["OUTPUT_RASTER"])
    xy = transformed(places, DEGREES, raster.crs().authid())
    return [raster.dataProvider().sample(QgsPointXY(*each), 1)[1] for each in xy]


def with_raster(source, kind="global", **parameters):
    return Run(kind, source, OUTPUT_RASTER="TEMPORARY_OUTPUT", **parameters)


@pytest.mark.parametrize("goal", [0, 1])
@pytest.mark.parametrize("crs", [DEGREES, "EPSG:5070", "EPSG:3857"])
def test_new_sites_stay_in_the_country(crs, goal):
    run = Run("suggestsites", layer(transformed(US_CITIES, DEGREES, crs), crs), COUNT=12, GOAL=goal)
    assert countries_of(run) == {"USA"}
    assert "the land of United States of America," in run.log


def test_new_sites_stay_on_land_across_the_antimeridian():
    run = Run("suggestsites", layer(CHUKOTKA, DEGREES), COUNT=40)
    assert countries_of(run) == {"RUS"}
    assert {each.geometry().asPoint().x() > 0 for each in run.layer().getFeatures()} == {True, False}


def test_new_sites_and_the_raster_keep_out_of_a_large_lake():
    shore = layer([(-87.7, 41.9), (-88, 43), (-88.1, 44.5), (-85.6, 44.6), (-86.1, 43.2), (-86.2, 41.7)], DEGREES)
    run = Run("suggestsites", shore, COUNT=1, GOAL=1)
    (site,) = run.layer().getFeatures()
    assert not -87.4 < site.geometry().asPoint().x() < -86.6
    assert has_values(with_raster(shore), (-87, 43.5), (-85.9, 43.5)) == [False, True]


def test_one_stray_record_does_not_bring_in_its_country():
    plains = np.random.default_rng(0).uniform((-105, 35), (-92, 45), (400, 2))
    assert countries_of(Run("suggestsites", layer([*plains, (-100, 55)], DEGREES))) == {"USA"}


def test_an_island_off_a_foreign_coast_does_not_bring_in_that_country():
    queensland = np.random.default_rng(0).uniform((139, -28), (146, -19), (400, 2))
    run = Run("suggestsites", layer([*queensland, (142.22, -9.23)], DEGREES))
    assert "the land of Australia," in run.log
    assert "Papua" not in run.log


def test_a_candidate_off_the_maps_coast_can_still_be_chosen():
    run = Run("suggestsites", layer(US_CITIES, DEGREES), CANDIDATES=layer([(-89.9, 29.2)], DEGREES))
    assert run["RANK"] == [1]


@pytest.mark.parametrize("kind", ["global", "local"])
@pytest.mark.parametrize("crs", [DEGREES, "EPSG:5070"])
def test_the_raster_covers_only_the_countries_with_points(crs, kind):
    run = with_raster(layer(transformed(US_CITIES, DEGREES, crs), crs), kind)
    assert has_values(run, GULF, ONTARIO, KANSAS) == [False, False, True]
    assert "the land of United States of America." in run.log
    run = with_raster(layer(transformed([*US_CITIES, (-113.5, 53.5)], DEGREES, crs), crs), kind)
    assert has_values(run, GULF, ONTARIO, KANSAS) == [False, True, True]


def test_an_extent_of_the_users_is_covered_whole():
    assert has_values(with_raster(layer(US_CITIES, DEGREES), EXTENT="-100,-80,25,50"), GULF, ONTARIO) == [True, True]


@pytest.mark.parametrize(
    "points",
    [
        np.r_[US_CITIES, [GULF, (-70, 35)]],
        US_CITIES / 50 + (-38, 30),
        np.random.default_rng(0).uniform((-87.3, 42.2), (-86.7, 44), (9, 2)),
        np.r_[np.random.default_rng(0).normal((-122.42, 37.76), 0.02, (99, 2)), [KANSAS]],
    ],
    ids=["partly at sea", "at sea", "on a lake", "one city and a stray"],
)
def test_data_at_sea_or_in_one_city_is_not_kept_to_the_land(points):
    source = layer(points, DEGREES)
    assert "the land of" not in with_raster(source).log + Run("suggestsites", source, COUNT=1).log
