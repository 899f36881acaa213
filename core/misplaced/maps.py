"""Named places with their shapes: the user's districts or towns, the world map, and the built-in towns."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from zlib import crc32

import numpy as np

from ...language import folded, tr
from .. import progress
from ..neighbors.kdtree import Tree
from ..sorting import rows_by_label
from ..space.area import Area, polygons_of
from ..space.geometry import Shapes, as_shapes
from ..space.metric import Crs, Metric
from ..town_list import degrees_for, town_list
from . import settings
from .ground import Ground, by_kind, look_up, nearest_in
from .text import TextColumn, text_of

# Distances are measured to points along an outline, which has at least so many.
OUTLINE_POINTS = 1000
LETTERS = re.compile(r"[^\W\d_]{2}")
SAINT = re.compile(r"\bst(e?)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """Names for shapes. Several places may share a name, and one place may have several."""

    title: str
    names: Sequence[Sequence[str]]  # of each place
    shape_of: Callable[[int], Shapes]  # given the number of a place, so that only those that are needed are read
    crs: Crs
    _areas: dict[int, Area] = field(default_factory=dict)

    def named_by(self, columns: Sequence[TextColumn]) -> list[Gazetteer]:
        """A copy with the names in each column of a layer of places; or itself, if there is no column."""
        rows = [column.texts(np.arange(len(column.codes))) for column in columns]
        return [replace(self, names=[[text_of(name)] for name in names]) for names in rows] or [self]

    @cached_property
    def _places_by_name(self) -> dict[str, list[int]]:
        """A country comes before its territories, which have its names besides their own."""
        places: dict[str, list[int]] = {}
        for place, names in sorted(enumerate(self.names), key=lambda entry: len(entry[1])):
            for name in set(map(folded, set(names))) - {""}:
                places.setdefault(name, []).append(place)
        return places

    def find(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of the index of a name and a place that has it, sorted by the former."""
        found = [self._places_by_name.get(folded(name), []) for name in names]
        places = np.array([place for namesakes in found for place in namesakes], np.intp)
        return np.arange(len(names)).repeat(list(map(len, found))), places

    def reaches(self, places: np.ndarray) -> np.ndarray:
        """In kilometres, how far each place is known to reach beyond its shape."""
        return np.zeros(len(places))

    def outlines(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points along the outlines of these places, and for each the index of its place among them."""
        outlines = [_outline(self.shape_of(place)) for place in places.tolist()]
        return np.concatenate([np.empty((0, 2)), *outlines]), np.arange(len(places)).repeat(list(map(len, outlines)))

    def middles(self, places: np.ndarray, ground: Ground) -> np.ndarray:
        """In the layer's CRS, the mean vertex of each place's longest path; NaN for a place without a shape."""
        distinct, place_of = np.unique(places, return_inverse=True)
        middles = np.full((len(distinct), 2), np.nan)
        for entry, shape in enumerate(map(self.shape_of, distinct.tolist())):
            if len(shape.sizes):
                middles[entry] = shape.only_paths(np.array([shape.sizes.argmax()])).vertices.mean(axis=0)
        return ground.transform(middles, self.crs, ground.metric.crs)[place_of]

    def contains(self, place: int, xy: np.ndarray) -> np.ndarray:
        if place not in self._areas:
            self._areas[place] = Area(polygons_of(self.shape_of(place)), self.crs)
        return self._areas[place].contains(xy)


class Towns(Gazetteer):
    """The built-in towns, used just as a user's places are. Nothing is read until it is needed."""

    def __init__(self, crs: Crs) -> None:
        title = tr("the towns of GeoNames (CC BY 4.0)")
        super().__init__(title, (), lambda town: as_shapes(town_list().lon_lat[[town]]), degrees_for(crs))

    def find(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        spelt = [(entry, checksum(each)) for entry, name in enumerate(names) for each in spellings(name)]
        entries, wanted = np.array(spelt, np.int64).reshape(-1, 2).T
        found, places = look_up(*town_list().by_name, wanted.astype(np.uint32))
        return entries[found], places

    def reaches(self, places: np.ndarray) -> np.ndarray:
        return settings.TOWN_REACH_KM * np.sqrt(town_list().populations[places])

    def outlines(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return town_list().lon_lat[places], np.arange(len(places))

    def middles(self, places: np.ndarray, ground: Ground) -> np.ndarray:
        return ground.transform(town_list().lon_lat[places], self.crs, ground.metric.crs)

    def nearest(self, xy: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
        """The chord from each of the layer's coordinates to the nearest town, and that town; or infinite and -1."""
        metres, towns = town_list().nearest(ground.transform(xy, ground.metric.crs, self.crs))
        return metres * ground.kilometre / 1000, towns


class Match:
    """Some names, looked up in a gazetteer. Of several places with one name, the nearest counts."""

    def __init__(self, gazetteer: Gazetteer, names: Sequence[str], ground: Ground) -> None:
        self.gazetteer = gazetteer
        self.ground = ground
        self.codes, self.places = gazetteer.find(names)
        self.is_known = np.bincount(self.codes, minlength=len(names) + 1) > 0  # by code, also for -1

    @cached_property
    def has_areas(self) -> bool:
        return any(self.gazetteer.shape_of(place).is_ring.any() for place in self.places[:10].tolist())

    def nearest(self, codes: np.ndarray, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chord from the layer's coordinates to the place with each code's name, and that place.

        It is 0 inside the place, infinite off the globe, and NaN for a name that the gazetteer lacks.
        """
        crs, own_crs = self.ground.metric.crs, self.gazetteer.crs
        is_open = self.is_known[codes]
        chords = np.where(is_open, 0.0, np.nan)
        places = np.full(len(xy), -1)
        if is_open.any() and self.has_areas:
            own_xy = self.ground.transform(xy, crs, own_crs)
            if own_crs.is_geographic:
                longitudes = np.where(np.abs(own_xy[:, 0]) <= 360, own_xy[:, 0], np.nan)
                own_xy = np.column_stack([(longitudes + 180) % 360 - 180, own_xy[:, 1]])
            rows_by_code = rows_by_label(np.where(np.isfinite(own_xy.sum(axis=1)), codes, -1))
            for code, place in zip(self.codes.tolist(), self.places.tolist()):
                progress.allow_cancel()
                if code in rows_by_code and len(rows := rows_by_code[code][is_open[rows_by_code[code]]]):
                    inside = rows[self.gazetteer.contains(place, own_xy[rows])]
                    is_open[inside] = False
                    places[inside] = place
        if is_open.any():
            # On the ellipsoid wherever there is one, since a place may lie far outside the plane of the layer's CRS.
            earth = Ground(Metric(crs, on_ellipsoid=self.ground.has_ellipsoid), self.ground.transform)
            pairs = np.flatnonzero(np.isin(self.codes, codes[is_open]))
            points, owners = self.gazetteer.outlines(self.places[pairs])
            positions = earth.positions(points, own_crs)
            is_placed = ~np.isnan(positions[:, 0])
            pairs = pairs[owners[is_placed]]
            tree = Tree(by_kind(positions[is_placed], self.codes[pairs]))
            chords[is_open], found = nearest_in(tree, by_kind(earth.positions(xy[is_open]), codes[is_open]))
            places[is_open] = np.append(self.places[pairs], -1)[found]
        return chords * self.ground.kilometre / 1000, places


class WorldMap(ABC):
    """The countries and states of the world. QGIS supplies one; Python has none."""

    @property
    @abstractmethod
    def countries(self) -> Gazetteer: ...

    @property
    @abstractmethod
    def states(self) -> Gazetteer: ...

    @abstractmethod
    def land_near(self, xy: np.ndarray, ground: Ground) -> Gazetteer:
        """The countries around these coordinates of the layer, each under the name "land"."""

    def sea_chords(self, xy: np.ndarray, ground: Ground) -> np.ndarray:
        """From each of the layer's coordinates to the nearest land; infinite on the open ocean."""
        chords, _ = Match(self.land_near(xy, ground), ["land"], ground).nearest(np.zeros(len(xy), int), xy)
        return np.where(np.isnan(chords), np.inf, chords)

    def is_on_land(self, xy: np.ndarray, ground: Ground) -> np.ndarray:
        return self.sea_chords(xy, ground) <= settings.MAP_NEAR_KM * ground.kilometre


def checksum(name: str) -> int:
    """The names themselves would not fit the plugin. One unknown name in 5,000 meets a town's by chance."""
    without_remark = re.sub(r"\(.*\)", "", name)
    return crc32(folded(without_remark).encode())


def spellings(name: str) -> list[str]:
    """The list may have "St" in full, and a Japanese name without the ending that means town or village."""
    listed = SAINT.sub(r"saint\1", name[:2] + name[2:].rstrip("市区町村"))
    return list(dict.fromkeys([name, listed])) if LETTERS.search(name) else []


def _outline(shapes: Shapes) -> np.ndarray:
    """The corners of all the rings, with points added along the long edges. Without a ring, all the vertices."""
    progress.allow_cancel()
    if not shapes.is_ring.any():
        return shapes.vertices
    rings = shapes.only_paths(np.flatnonzero(shapes.is_ring))
    perimeter = max(rings.edge_lengths.sum(), 1e-30)
    return rings.cut(1 + np.floor(OUTLINE_POINTS * rings.edge_lengths / perimeter)).vertices
