"""Records to review, and what a user does to their review."""

import csv

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
    edit,
)

from spatial_outliers.algorithms.attributes import field

from .layers import column, layer, transformed

DEGREES = "EPSG:4326"
GRID = "EPSG:32756"  # the UTM zone of the records
WRONG = (151.25, 33.85)  # where the record "stray" lies
RIGHT = (151.25, -33.85)  # and the fix that the detector proposes
BETTER = (151.3, -33.9)


def sites(count=60, **more):
    """By name: records around 151.2, -33.8, one without its minus, and any more."""
    places = (np.random.default_rng(0).uniform(-0.2, 0.2, (count, 2)) + (151.2, -33.8)).round(5)
    return {f"s{row}": tuple(place) for row, place in enumerate(places.tolist())} | {"stray": WRONG} | more


def in_towns():
    """Rows of nine made-up towns. The first lies in Town 8, but says Town 0."""
    rng = np.random.default_rng(0)
    towns = {f"Town {row}": (20 + row % 3, 45 + row // 3) for row in range(9)}
    rows = [
        {"site": f"{town[-1]}-{row}", "municipality": town, "remark": "", "lon": lon, "lat": lat}
        for town, centre in towns.items()
        for row, (lon, lat) in enumerate(rng.normal(centre, 0.03, (30, 2)).round(5).tolist())
    ]
    rows[0] |= {"lon": 22.001, "lat": 47.001}
    return rows


def as_table(path, places=None, header=("site", "lon", "lat"), separator=",", mark=".", encoding="utf-8", **columns):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow([*header, *columns])
        for name, place in (places or sites()).items():
            coordinates = [str(value).replace(".", mark) for value in place]
            writer.writerow([name, *coordinates, *(values.get(name, "") for values in columns.values())])
    return path


def as_layer(places=None, crs=DEGREES, **columns):
    """Each keyword gives a field, by a function of a record's longitude and latitude."""
    places = places or sites()
    fields = {name: [value(*place) for place in places.values()] for name, value in columns.items()}
    return layer(transformed(places.values(), DEGREES, crs), crs, site=list(places), **fields)


def opened(source):
    return source if isinstance(source, QgsVectorLayer) else QgsVectorLayer(str(source))


def work_on(review, site, point=None, **values):
    """Drag a record to a point, and type these values. Returns the review."""
    review = opened(review)
    with edit(review):
        (feature,) = (each for each in review.getFeatures() if each["site"] == site)
        if point:
            assert review.changeGeometry(feature.id(), QgsGeometry.fromPointXY(QgsPointXY(*point)))
        for name, value in values.items():
            assert review.changeAttributeValue(feature.id(), review.fields().lookupField(name), value)
    return review


def _drag(review, site, metres):
    feature = _record(review, site)
    x, y = feature.geometry().asPoint()
    return review.changeGeometry(feature.id(), QgsGeometry.fromPointXY(QgsPointXY(x, y + metres / 111_000)))


def _type(review, site, field, value):
    return review.changeAttributeValue(_record(review, site).id(), review.fields().lookupField(field), value)


def _add_column(review):
    remark = field("remark", str)
    remark.setTypeName("text")
    remark.setLength(-1)
    return review.addAttribute(remark) and _type(review, "s1", "remark", "seen")


def _record(review, site):
    return next(each for each in review.getFeatures() if each["site"] == site)


# Each changes a review of `sites` that is in edit mode, and returns whether it could.
EDITS = {
    "decide": lambda review: _type(review, "stray", "DECISION", "keep"),
    "correct an attribute": lambda review: _type(review, "s1", "site", "t1"),
    "delete a row": lambda review: review.deleteFeature(_record(review, "s59").id()),
    "clear coordinates": lambda review: review.changeGeometry(_record(review, "s1").id(), QgsGeometry()),
    "add a column": _add_column,
    "drag an inlier": lambda review: _drag(review, "s1", 0.01),
    "drag an outlier by 90 m": lambda review: _drag(review, "stray", 90),
}


def exported(review, path, crs=None, options=()):
    """As by Export > Save Features As."""
    settings = QgsVectorFileWriter.SaveVectorOptions()
    settings.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    settings.fileEncoding = "UTF-8"
    settings.layerOptions = list(options)
    review = opened(review)
    if crs:
        settings.ct = QgsCoordinateTransform(review.crs(), QgsCoordinateReferenceSystem(crs), QgsProject.instance())
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        review, str(path), review.transformContext(), settings
    )
    assert not error, message
    misnamed = path.with_name(f"{path.name}.json")  # by QGIS 3.22
    return misnamed.rename(path) if misnamed.exists() else path


def rows_in(path, separator=","):
    """The rows of a CSV file, by their site."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["site"]: row for row in csv.DictReader(file, delimiter=separator)}


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def by_site(source, field):
    source = opened(source)
    return dict(zip(column(source, "site"), column(source, field)))


def on_the_ground(source):
    """By site, the longitude and latitude of its point, or None."""
    source = opened(source)
    places = {}
    for feature in source.getFeatures():
        points = [tuple(feature.geometry().asPoint())] if feature.hasGeometry() else []
        places[feature["site"]] = next(map(tuple, transformed(points, source.crs(), DEGREES).tolist()), None)
    return places


def in_cells(row, x="lon", y="lat"):
    return float(row[x]), float(row[y])


def counts(run):
    return [run[f"{name}_COUNT"] for name in ("KEPT", "MOVED", "BLANKED", "REMOVED")]
