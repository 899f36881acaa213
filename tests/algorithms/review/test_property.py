"""Whatever the format, CRS, order of rows and columns, and reruns in between, the same work gives the same records."""

from random import Random

import pytest
from qgis.core import QgsFeature, QgsVectorLayer
from support.layers import Run, transformed
from support.reviews import DEGREES, GRID, as_layer, by_site, counts, exported, on_the_ground, opened, sites, work_on

from spatial_outliers.algorithms import formats
from spatial_outliers.algorithms.attributes import joined

CRSS = [DEGREES, GRID, "EPSG:3857", "EPSG:3308"]
FAR = {f"far{number}": (140.0 + 2 * number, -20.0 - number) for number in range(6)}
PLACES = {site: place for site, place in sites(40).items() if site != "stray"} | FAR
WORK = ["keep", "blank", "remove", "typed", "dragged", "edited", "nothing"]


def do_some_work(review, has_columns, chance):
    """Returns where each record should end up: at a place, at None, or nowhere if it is left out."""
    expected = dict(PLACES)
    for site in [*FAR, *chance.sample(sorted(set(PLACES) - set(FAR)), 3)]:
        work = chance.choice([each for each in WORK if has_columns or each != "edited"])
        place = round(chance.uniform(151, 151.4), 5), round(chance.uniform(-34, -33.6), 5)
        if work == "typed":
            crs = chance.choice(CRSS)
            ((x, y),) = transformed([place], DEGREES, crs).tolist()
            work_on(review, site, DECISION="move", FIX_X=x, FIX_Y=y, FIX_CRS=crs)
        elif work == "dragged":
            work_on(review, site, transformed([place], DEGREES, review.crs())[0].tolist())
        elif work == "edited":
            work_on(review, site, lon=place[0], lat=place[1])
        elif work != "nothing":
            work_on(review, site, DECISION=work)

        if work in ("typed", "dragged", "edited"):
            expected[site] = place
        elif work == "blank":
            expected[site] = None
        elif work == "remove":
            del expected[site]
    return expected


def shuffled(review, chance):
    """A copy with its rows and columns in another order. A key would put the rows back, so it is left out."""
    fields = [each for each in review.fields().toList() if each.name() not in ("fid", "ogc_fid", "OBJECTID")]
    chance.shuffle(fields)
    copy = QgsVectorLayer("Point" if review.isSpatial() else "None", "shuffled", "memory")
    copy.setCrs(review.crs())
    copy.dataProvider().addAttributes(fields)
    copy.updateFields()
    features = list(review.getFeatures())
    for feature in chance.sample(features, len(features)):
        row = QgsFeature(joined(fields))
        row.setAttributes([feature[each.name()] for each in fields])
        row.setGeometry(feature.geometry())
        assert copy.dataProvider().addFeature(row)
    return copy


@pytest.mark.parametrize("seed", range(30))
def test_the_same_work_gives_the_same_cleaned_records(seed, tmp_path):
    chance = Random(seed)
    columns = chance.choice([{}, {"lon": lambda x, y: x, "lat": lambda x, y: y}])
    source = as_layer(PLACES, chance.choice(CRSS), **columns)
    review = opened(Run("misplaced", source, OUTPUT=tmp_path / "first.gpkg")["OUTPUT"])
    expected = do_some_work(review, bool(columns), chance)

    story = []
    for number in range(3):
        step = chance.choice(["shuffle", "export", "run again", "next delivery"])
        # QGIS would carry the fields of KML itself along into any further format.
        suffixes = [each for each in formats.for_layers() if each != ".kml" or number == 2]
        if step == "export" and review.isSpatial():  # QGIS would leave the dragged points out of a table
            suffixes = [each for each in suffixes if formats.VECTORS[each].has_geometry]
        elif step == "export":
            suffixes = [".csv", ".gpkg"]
        path = tmp_path / f"step{number}{chance.choice(suffixes)}"
        story.append(f"{step} {path.name}")
        if step == "shuffle":
            review = shuffled(review, chance)
        elif step == "export":
            review = opened(exported(review, path, chance.choice(CRSS) if review.isSpatial() else None))
        elif step == "run again":
            review = opened(Run("misplaced", review, SENSITIVITY=chance.randrange(3), OUTPUT=path)["OUTPUT"])
        else:
            review = opened(Run("misplaced", source, PREVIOUS=review, OUTPUT=path)["OUTPUT"])

    run = Run("apply", review)
    cleaned = on_the_ground(run.layer())
    assert sorted(run.layer().fields().names()) == sorted(["site", *columns, "OLD_X", "OLD_Y"]), story
    assert set(cleaned) == set(expected), story
    assert counts(run)[0] == sum(expected.get(site) == place for site, place in PLACES.items()), story
    cells = {name: by_site(run.layer(), name) for name in columns}
    for site, place in expected.items():
        assert cleaned[site] == (place and pytest.approx(place, abs=1e-6)), story
        for axis, name in enumerate(columns):
            cell = cells[name][site]
            assert (cell and float(cell)) == (place and pytest.approx(place[axis], abs=1e-6)), story
