"""Stage 2: measure each record against the layer, its group, each place that it names, the maps and the land."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .. import progress
from ..records import Records
from ..sorting import distinct_keys, quantile
from . import settings
from .distances import Linkage, MainClusters
from .ground import LocationIndex, distinct_pairs, look_up
from .maps import Gazetteer, Match
from .marks import is_marked, rounding_steps
from .place_names import Background, PlaceColumn
from .text import TextColumn

# Locations within one cell of so many kilometres are at sea alike.
SEA_CELL_KM = 2


class OnMap(Match):
    """How far each row lies from the place that it names, by one gazetteer."""

    def __init__(self, column: TextColumn, gazetteer: Gazetteer, measures: Measures) -> None:
        super().__init__(gazetteer, column.values, measures.ground)
        kilometre = self.ground.kilometre
        self.column = column
        self.is_exact = gazetteer in measures.background.gazetteers and self.has_areas  # the user's outlines
        self.kinds = np.where(measures.locations.of_row >= 0, column.codes, -1)
        self.gaps, places = self.nearest(self.kinds, measures.locations.xy)
        reaches = gazetteer.reaches(places) * kilometre
        # That the records of a city lie far from its centre says nothing of those of a village.
        finite = np.maximum(self.gaps - reaches / 2, 0)[np.isfinite(self.gaps)]
        limit = settings.TOWN_DISTANCES * (quantile(finite, 0.5 if self.has_areas else 0.75) if len(finite) else 0)
        self.near = settings.MAP_NEAR_KM * kilometre
        if self.is_exact:
            limit = self.near = max(limit, settings.OUTLINE_KM * kilometre)
        elif self.has_areas:
            limit = max(limit, settings.MAP_LIMIT_KM * kilometre)
        else:  # the places may be the quarters of one city, so the layer's size has a say
            limit = self.near = max(limit, np.fmin(self.near, settings.LAYER_SHARE * measures.layer.sizes[0]))
        self.limits = limit + reaches
        self.is_there = self.gaps <= self.near + reaches
        self.homes = self._homes(measures)
        self.is_found = self.is_there | (self.homes >= 0)  # the map has the very place that the row means

    def chords_within(self, rows: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """If these rows lay at these coordinates: the chord to their place, or infinite if they were not there."""
        chords, places = self.nearest(self.kinds[rows], xy)
        return np.where(chords <= self.near + self.gazetteer.reaches(places) * self.ground.kilometre, chords, np.inf)

    def _homes(self, measures: Measures) -> np.ndarray:
        """For each row that is away from any of its places, the one on this map that it must mean; else -1.

        A village that a list lacks often has a far namesake, so it must lie in the larger places, measured before.
        """
        is_away = np.any([~self.is_there, measures.layer.ratios > 1, *(each.is_away for each in measures.places)], 0)
        rows = np.flatnonzero(self.is_known[self.kinds] & is_away)
        first, key_of = distinct_keys(self.kinds[rows])
        for region in measures.places:
            first, key_of = distinct_pairs(key_of, region.codes[rows])
        entries, places = look_up(self.codes, self.places, self.kinds[rows[first]])
        world = measures.background.world
        if len(places) and not self.is_exact and not (world and self.gazetteer is world.countries):
            fits = measures.lies_in(rows[first[entries]], self.gazetteer.middles(places, self.ground))
            entries, places = entries[fits], places[fits]
        by_key = np.full(len(first), -1)
        by_key[entries[::-1]] = places[::-1]
        homes = np.full(len(self.kinds), -1, np.int32)
        homes[rows] = by_key[key_of]
        return homes


class Place:
    """A column that names places, with its measures. Its flags have an entry for every row."""

    def __init__(self, named: PlaceColumn, measures: Measures) -> None:
        self.named = named
        self.name = named.column.name
        self.codes = named.column.codes
        self.maps = [OnMap(named.plain or named.column, gazetteer, measures) for gazetteer in named.gazetteers]
        self.is_there, self.has_home, self.is_outlined, self.is_in_town = np.zeros((4, len(self.codes)), bool)
        for on_map in self.maps:
            self.is_there |= on_map.is_there
            self.has_home |= on_map.homes >= 0
            if on_map.has_areas:  # an outline is a better guide than the other records
                self.is_outlined |= on_map.is_found
            else:
                self.is_in_town |= on_map.is_there
        self.is_in_town &= ~self.has_home  # unless its region has another town of that name
        self.clusters: MainClusters | None = None
        # A row is inside if it lies with others of its place. It is away by the map, or else by those others.
        self.is_inside, self.is_away = np.zeros((2, len(self.codes)), bool)
        if named.is_compact:
            linkage = Linkage(self.codes, measures.is_sound, measures.locations)
            self.clusters = MainClusters(linkage, True, measures.ground.kilometre * measures.ground.has_ellipsoid)
            self.is_inside = (self.clusters.location_counts > 1) & (self.clusters.ratios <= 1)
            self.is_away = self.clusters.ratios > 1
        if self.maps:
            self.is_away = np.where(self.is_outlined, ~self.maps[-1].is_there, self.is_away)


class Measures:
    def __init__(
        self, records: Records, locations: LocationIndex, named: Sequence[PlaceColumn], background: Background
    ) -> None:
        self.records = records
        self.locations = locations
        self.background = background
        self.ground = locations.ground
        self.is_marked = is_marked(locations)
        self.is_sound = locations.is_placed & ~self.is_marked
        self.rounding = rounding_steps(locations)
        with progress.share(1 / (2 + len(named))):
            self.layer = self._main_clusters(np.zeros(len(records), np.int32))
            self.by_group = self._main_clusters(records.groups) if records.grouped_by else self.layer
            self.wholes = [self.by_group, self.layer] if records.grouped_by else [self.layer]
            self.sea_distances = self._sea_distances()
        self.places: list[Place] = []
        for column in progress.steps(named):
            self.places.append(Place(column, self))

    def _main_clusters(self, groups: np.ndarray) -> MainClusters:
        """Off the globe a record counts towards the fewest, but it takes a few on it to show where a group lies."""
        is_large = np.bincount(groups, self.records.usable) >= settings.FEWEST
        is_large &= np.bincount(groups, self.is_sound) >= settings.QUORUM
        kinds = np.where(is_large[groups] & self.records.usable, groups, -1)
        return MainClusters(Linkage(kinds, self.is_sound, self.locations), is_place=False)

    def _sea_distances(self) -> np.ndarray:
        """From each row to the land, or to a town on an island that the map lacks; 0 without a world map."""
        world, towns = self.background.world, self.background.towns
        rows = self.locations.rows[self.locations.is_placed[self.locations.rows]]
        chords = np.zeros(len(self.locations) + 1)
        if world and len(rows):
            cells = np.floor(self.locations.of(rows).clip(-1e8, 1e8) / (SEA_CELL_KM * self.ground.kilometre))
            first, cell_of = distinct_keys(cells.astype(np.int64) @ (2**20) ** np.arange(cells.shape[1]))
            xy = self.locations.xy[rows[first]]
            found = world.sea_chords(xy, self.ground)
            is_offshore = found > settings.MAP_NEAR_KM * self.ground.kilometre
            if towns and is_offshore.any():
                found[is_offshore] = np.minimum(found[is_offshore], towns.nearest(xy[is_offshore], self.ground)[0])
            chords[self.locations.of_row[rows]] = found[cell_of]
        return chords[self.locations.of_row]

    def lies_in(self, rows: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Whether these coordinates lie in the places that the rows name; or, if they name none, in the layer."""
        positions = self.ground.positions(xy)
        fits = np.ones(len(rows), bool)
        is_named = np.zeros(len(rows), bool)
        for region in self.places:
            if len(asked := np.flatnonzero(fits & region.is_outlined[rows])):
                fits[asked] = np.isfinite(region.maps[0].chords_within(rows[asked], xy[asked]))
                is_named[asked] = True
            if clusters := region.clusters:
                asked = np.flatnonzero(fits & ~region.is_outlined[rows] & (clusters.counts[region.codes[rows]] > 1))
                limits = clusters.limits[region.codes[rows[asked]]] / 2
                fits[asked] = np.isfinite(clusters.chords_within(rows[asked], positions[asked], limits))
                is_named[asked] = True
        limits = settings.NEAR * self.layer.limits[self.layer.kinds[rows]]
        return fits & (is_named | np.isfinite(self.layer.chords_within(rows, positions, limits)))
