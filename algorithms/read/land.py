"""The study area of new sites and of the raster, where the user gives none: the land that the points lie on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsFeatureRequest, QgsGeometry, QgsLineString, QgsPolygon, QgsRectangle, QgsVectorLayer

from ...about import RESOURCES
from ...core import WGS84, progress
from ...core.records import Records
from ...core.space.area import Area, polygons_of
from ...core.space.geodesy import is_on_globe
from ...core.space.metric import Crs
from ...language import number, tr
from .crs import Transformer
from .geometry_column import as_core_shapes
from .world import ROUGH_COAST, world_layer

NEARLY_ALL = 0.95
# Points that span less than this, such as those of one city, are too close together for the map's coarse coast.
LEAST_SPAN = 100_000  # metres
# Points are looked up by the cell that they lie in, and at most about this many cells.
CELL = 0.02  # degrees
MOST_CELLS = 20_000
# A cell is looked up in its own place, and as far to each side as a coast or a border may be off.
NUDGES = ROUGH_COAST * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
# A country's points are strays if they are under this share of all, and this many times sparser than in the fullest.
STRAY_SHARE = 0.005
STRAY_SPARSENESS = 50
MOST_NAMED = 5
HULL_CORNERS = 2000


def land_of(layers: Sequence[Records], hull: Area | None, transform: Transformer) -> Area | None:
    """The land of the countries that hold these points, under their names; with a hull, just the part within it.

    None unless nearly all the points are on land, and widely spread.
    """
    countries = world_layer("countries")
    if not (countries.isValid() and all(layer.crs.is_on_earth for layer in layers)):
        return None
    degrees = transform.describe(countries.crs())
    lon_lat = np.concatenate([transform(each.coordinates[each.usable, :2], each.crs, degrees) for each in layers])
    lon_lat = lon_lat[is_on_globe(lon_lat)]
    if not len(lon_lat):
        return None
    cells, counts = _cells(lon_lat)
    if _span(cells, counts) < LEAST_SPAN:
        return None

    box = QgsRectangle(*cells.min(axis=0).tolist(), *cells.max(axis=0).tolist()).buffered(ROUGH_COAST)
    nearby = list(countries.getFeatures(QgsFeatureRequest(box)))
    lakes = QgsVectorLayer(str(RESOURCES / "lakes.geojson"))  # the world map counts them as land
    lands = [_without(lakes, each.geometry()) for each in nearby]
    holders = _holders(lands, cells, counts, degrees)
    shapes = [lands[each] for each in holders]
    if hull:
        shapes = _within(hull, shapes, degrees, transform)
    names = [nearby[each]["NAME"] for each in holders]
    name = ", ".join(names) if len(names) <= MOST_NAMED else tr("{count} countries").format(count=number(len(names)))
    land = Area(polygons_of(as_core_shapes(shapes)) if shapes else [], degrees, name)
    return land if land.size > 0 else None


def _without(lakes: QgsVectorLayer, country: QgsGeometry) -> QgsGeometry:
    progress.allow_cancel()
    water = [lake.geometry() for lake in lakes.getFeatures(country.boundingBox())]
    return country.makeValid().difference(QgsGeometry.unaryUnion(water)) if water else country


def _cells(lon_lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of each cell that has points, and their number."""
    columns, rows = np.round((lon_lat + (180, 90)) % 360 / CELL).astype(np.int64).T
    per_column = round(360 / CELL)
    keys, counts = np.unique(columns * per_column + rows, return_counts=True)
    step = 1 + len(keys) // MOST_CELLS
    return np.column_stack(np.divmod(keys[::step], per_column)) * CELL - (180, 90), counts[::step]


def _span(cells: np.ndarray, counts: np.ndarray) -> float:
    """The diagonal of the box around nearly all the points, so that a city with a few strays is still one city."""
    low, high = np.quantile(WGS84.geocentric(cells).repeat(counts, axis=0), [1 - NEARLY_ALL, NEARLY_ALL], axis=0)
    return float(np.linalg.norm(high - low))


def _holders(countries: list[QgsGeometry], cells: np.ndarray, counts: np.ndarray, degrees: Crs) -> list[int]:
    """Those that hold points, the fullest first. There are none if the points do not keep to the land."""
    nudged = (cells + NUDGES[:, None]).reshape(-1, 2)
    is_in = np.zeros((len(countries), len(NUDGES), len(cells)), bool)
    for row, country in zip(is_in, progress.steps(countries)):
        area = Area(polygons_of(as_core_shapes([country])), degrees)
        in_box = area.box_contains(nudged)
        row.flat[in_box] = area.contains(nudged[in_box])
    held = is_in[:, 0] @ counts
    fullest_first = np.argsort(-held, kind="stable")
    is_near = is_in.any(axis=1)[fullest_first]
    is_ashore = is_near.any(axis=0)
    if counts[is_ashore].sum() < NEARLY_ALL * counts.sum() or 2 * held.sum() <= counts.sum():
        return []
    # A point by a border goes to the fuller side. Else one monitor in Detroit could bring in Canada.
    own = np.bincount(fullest_first[is_near[:, is_ashore].argmax(axis=0)], counts[is_ashore], len(countries))
    sizes = [each.area() * np.cos(np.radians(each.boundingBox().center().y())) for each in countries]
    densities = np.minimum(own, held) / sizes  # an island off its coast is no sign that a country is covered
    are_strays = (own < STRAY_SHARE * own.sum()) & (STRAY_SPARSENESS * densities < densities[fullest_first[0]])
    return list(fullest_first[~are_strays[fullest_first]])


def _within(hull: Area, shapes: list[QgsGeometry], degrees: Crs, transform: Transformer) -> list[QgsGeometry]:
    """The hull may run on past longitude 180."""
    ring = np.linspace(hull.starts, hull.ends, 1 + HULL_CORNERS // len(hull.starts), endpoint=False, axis=1)
    x, y = transform(ring.reshape(-1, 2), hull.crs, degrees).T
    if not hull.crs.is_geographic:
        x = np.degrees(np.unwrap(np.radians(x)))
    polygon = QgsPolygon()
    polygon.setExteriorRing(QgsLineString(x.tolist(), y.tolist()))
    outline = QgsGeometry(polygon).makeValid()
    parts = []
    for turn in (-360, 0, 360):
        for shape in map(QgsGeometry, shapes):
            progress.allow_cancel()
            shape.translate(turn, 0)
            if shape.boundingBoxIntersects(outline):
                parts.append(shape.makeValid().intersection(outline))
    return parts
