"""The index for lines and polygons. A location is a distinct shape here, and distances are from edge to edge."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import progress
from ..space.geodesy import Ellipsoid, cartesian, on_ground
from ..space.shapes import Places, Shapes, as_shapes
from .index import NeighborIndex
from .locations import Locations, distinct_locations, nearby_order, rounding_of
from .shape_search import ShapeSearch


@dataclass(frozen=True)
class ShapeLocations(Locations):
    """Its `coordinates` are a vertex of each."""

    shapes: Shapes


class ShapeIndex(NeighborIndex):
    """Gives k-distances alone. The local outlier factor, which needs whole neighbourhoods, is for points."""

    def __init__(self, locations: ShapeLocations, weights: np.ndarray, ellipsoid: Ellipsoid | None) -> None:
        super().__init__(locations.coordinates, weights, locations.tolerance, ellipsoid)
        self.shapes = locations.shapes
        self._search = ShapeSearch(locations.shapes, weights, ellipsoid)

    def own_k_distances(self, k: int) -> np.ndarray:
        distances = self._ground(self._search.among_themselves(k))
        distances[distances <= self.tolerance] = 0
        return distances

    def new_k_distances(self, places: Places, k: int) -> np.ndarray:
        if not len(places):
            return np.empty(0)
        shapes = as_shapes(places)
        order = nearby_order(shapes.first_vertices)
        distances = np.empty(len(shapes))
        distances[order] = self._search.from_others(shapes.take(order), k)
        return self._ground(distances)


def locations_of(places: Places, ellipsoid: Ellipsoid | None) -> Locations:
    """The distinct points, or the distinct shapes."""
    if not isinstance(places, Shapes):
        return distinct_locations(cartesian(places, ellipsoid))
    _, examples, of_row, counts = np.unique(
        places.fingerprints(), return_index=True, return_inverse=True, return_counts=True
    )
    order = nearby_order(places.first_vertices[examples])
    distinct = places.take(examples[order])
    vertices = cartesian(distinct.first_vertices, ellipsoid)
    tolerance = rounding_of(vertices if ellipsoid else np.concatenate(distinct.path_boxes()))
    return ShapeLocations(vertices, counts[order], order.argsort()[of_row], tolerance, distinct)


def index_of(locations: Locations, weights: np.ndarray, ellipsoid: Ellipsoid | None) -> NeighborIndex:
    if isinstance(locations, ShapeLocations):
        return ShapeIndex(locations, weights, ellipsoid)
    return NeighborIndex(locations.coordinates, weights, locations.tolerance, ellipsoid)


def median_size(shapes: Shapes, ellipsoid: Ellipsoid | None) -> float:
    """The size of a shape is the diagonal of the box around its largest part."""
    lows, highs = (shapes.unwrapped() if ellipsoid else shapes).path_boxes()
    with progress.share(0):
        diagonals = np.linalg.norm(cartesian(highs, ellipsoid) - cartesian(lows, ellipsoid), axis=1)
    return float(np.median(np.maximum.reduceat(on_ground(diagonals, ellipsoid), shapes.first_paths)))
