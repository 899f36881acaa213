"""Named places with their shapes: the user's districts or towns, or a map of the world."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Callable

import numpy as np

from ... import progress
from ...sorting import rows_by_label
from ...space.area import Area, polygons_of
from ...space.geodesy import cartesian
from ...space.geometry import Shapes
from ...space.metric import Crs, Metric
from ..ground import Ground
from ..spots import GroupTree
from .words import TextColumn, folded, text_of

# The world map's coasts are coarse. It vouches within the first of these, and accuses beyond the second.
WORLD_NEAR_KM = 20
WORLD_BEYOND_KM = 100
# Distances are measured to points along an outline, which has at least so many.
OUTLINE_POINTS = 1000


@dataclass(frozen=True, eq=False)
class PlaceShapes:
    """The shapes of places, each read when it is first needed."""

    read: Callable[[int], Shapes]  # given the number of a place
    crs: Crs
    _areas: dict[int, Area] = field(default_factory=dict)
    _outlines: dict[int, np.ndarray] = field(default_factory=dict)

    def chords(self, places: np.ndarray, xy: np.ndarray, ground: Ground) -> np.ndarray:
        """From each of the layer's coordinates to its place: 0 inside it, and infinite off the globe."""
        crs = ground.metric.crs
        chords = np.full(len(xy), np.inf)
        own_xy = ground.transform(xy, crs, self.crs)
        if self.crs.is_geographic:
            own_xy = np.column_stack([(own_xy[:, 0] + 180) % 360 - 180, own_xy[:, 1]])
        positions = _positions(xy, crs, ground)
        is_open = ~np.isnan(positions[:, 0])
        for place, rows in rows_by_label(places).items():
            progress.allow_cancel()
            rows = rows[is_open[rows] & np.isfinite(own_xy[rows, 1])]
            if len(rows) and len(self.area(place).starts):
                inside = rows[self.area(place).contains(own_xy[rows])]
                chords[inside] = 0
                is_open[inside] = False
        outside = np.flatnonzero(is_open)
        if len(outside):
            tree = self._outline_tree(np.unique(places[outside]), ground)
            chords[outside], _ = tree.nearest(positions[outside], places[outside])
        return chords * ground.kilometre / 1000

    def middles(self, places: np.ndarray, ground: Ground) -> np.ndarray:
        """In the layer's CRS, the mean vertex of each place's longest path; NaN for a place without a shape."""
        distinct, place_of = np.unique(places, return_inverse=True)
        middles = np.full((len(distinct), 2), np.nan)
        for entry, place in enumerate(distinct.tolist()):
            shape = self.read(place)
            if len(shape.sizes):
                longest = shape.only_paths(np.array([shape.sizes.argmax()]))
                middles[entry] = longest.vertices.mean(axis=0)
        return ground.transform(middles, self.crs, ground.metric.crs)[place_of]

    def area(self, place: int) -> Area:
        if place not in self._areas:
            self._areas[place] = Area(polygons_of(self.read(place)), self.crs)
        return self._areas[place]

    def _outline_tree(self, places: np.ndarray, ground: Ground) -> GroupTree:
        for place in set(places.tolist()) - self._outlines.keys():
            self._outlines[place] = _outline(self.read(place))
        outlines = [self._outlines[place] for place in places.tolist()]
        positions = _positions(np.concatenate(outlines), self.crs, ground)
        owners = places.repeat(list(map(len, outlines)))
        is_placed = ~np.isnan(positions[:, 0])
        return GroupTree(positions[is_placed], owners[is_placed])


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """Names for shapes. Several places may share a name, and one place may have several."""

    title: str
    names: Sequence[Sequence[str]]  # of each place
    shapes: PlaceShapes
    countries: Sequence[str] = ()  # on the world map, a code for the country of each place

    @classmethod
    def by_each(cls, columns: Sequence[TextColumn], shapes: PlaceShapes, title: str) -> list[Gazetteer]:
        """One for each column of a layer of places, or one without names if there is no column."""
        gazetteers = []
        for column in columns:
            names = [*([text_of(value)] for value in column.values), []]
            gazetteers.append(cls(title, [names[code] for code in column.codes.tolist()], shapes))
        return gazetteers or [cls(title, [], shapes)]

    @cached_property
    def _places_by_name(self) -> dict[str, list[int]]:
        """A country comes before its territories, which have its names besides their own."""
        places: dict[str, dict[int, None]] = {}
        for place, names in sorted(enumerate(self.names), key=lambda entry: len(entry[1])):
            for name in filter(None, map(folded, names)):
                places.setdefault(name, {})[place] = None
        return {name: list(found) for name, found in places.items()}

    def namesakes(self, name: str) -> list[int]:
        return self._places_by_name.get(folded(name), [])

    def nearest(
        self, namesakes: Sequence[list[int]], codes: np.ndarray, xy: np.ndarray, ground: Ground
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the chord to the nearest place in `namesakes[code]`, and that place; NaN and -1 if none."""
        chords = np.full(len(xy), np.nan)
        nearest = np.full(len(xy), -1)
        for turn in range(max(map(len, namesakes), default=0)):
            place_of_code = np.array([*(places[turn] if turn < len(places) else -1 for places in namesakes), -1])
            places = place_of_code[codes]
            rows = np.flatnonzero((places >= 0) & (chords != 0))
            if len(rows):
                found = self.shapes.chords(places[rows], xy[rows], ground)
                is_nearer = ~(found >= chords[rows])
                chords[rows[is_nearer]] = found[is_nearer]
                nearest[rows[is_nearer]] = places[rows[is_nearer]]
        return chords, nearest


class WorldMap(ABC):
    """The countries and states of the world. QGIS supplies one; Python has none."""

    @property
    @abstractmethod
    def countries(self) -> Gazetteer: ...

    @property
    @abstractmethod
    def states(self) -> Gazetteer: ...

    @property
    @abstractmethod
    def land(self) -> PlaceShapes:
        """All of it as one place; but without Antarctica, where many countries have stations."""

    def is_on_land(self, xy: np.ndarray, ground: Ground, within_km: float = WORLD_NEAR_KM) -> np.ndarray:
        if not len(xy):
            return np.zeros(0, bool)
        return self.land.chords(np.zeros(len(xy), int), xy, ground) <= within_km * ground.kilometre


def _positions(xy: np.ndarray, crs: Crs, ground: Ground) -> np.ndarray:
    """On the ellipsoid wherever there is one, since a place may lie far outside the plane of the layer's CRS."""
    metric = Metric(ground.metric.crs, on_ellipsoid=ground.has_ellipsoid)
    return cartesian(metric.convert(xy, crs, ground.transform), metric.ellipsoid)


def _outline(shapes: Shapes) -> np.ndarray:
    """The corners of all the rings, with points added along the long edges. Without a ring, all the vertices."""
    rings = shapes.only_paths(np.flatnonzero(shapes.is_ring))
    perimeter = rings.edge_lengths.sum()
    if not perimeter > 0:
        return shapes.vertices
    return rings.cut(1 + np.floor(OUTLINE_POINTS * rings.edge_lengths / perimeter)).vertices
