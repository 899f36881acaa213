"""Stage 2: measure each record against the layer, its group, each place that it names, the maps and the land."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import progress
from ..records import Records, label_text
from ..sorting import distinct_keys, quantile
from ..town_list import pairs_in
from . import settings
from .distances import Linkage, MainClusters
from .ground import LocationIndex
from .maps import Gazetteer, Match
from .marks import is_marked, rounding_steps
from .place_names import Background, PlaceColumn
from .text import TextColumn

# Locations within one cell of so many kilometres are at sea alike.
SEA_CELL_KM = 2


class OnMap:
    """How far each row lies from the place that it names, by one gazetteer. NaN where that lacks the name."""

    def __init__(self, column: TextColumn, gazetteer: Gazetteer, measures: Measures) -> None:
        locations = measures.locations
        ground = locations.ground
        self.match = Match(gazetteer, column.values, ground)
        self.is_exact = gazetteer in measures.background.gazetteers and self.match.has_areas  # the user's outlines
        self.codes = np.where(locations.of_row >= 0, column.codes, -1)
        self.distances, places = self.match.nearest(self.codes, locations.xy)
        self.is_known = ~np.isnan(self.distances)
        reaches = gazetteer.reaches(places) * ground.kilometre
        # That the records of a city lie far from its centre says nothing of those of a village.
        finite = np.maximum(self.distances - reaches / 2, 0)[np.isfinite(self.distances)]
        usual = quantile(finite, 0.5 if self.match.has_areas else 0.75) if len(finite) else 0
        limit = settings.TOWN_DISTANCES * usual
        if self.match.has_areas:
            limit = max(limit, (settings.OUTLINE_KM if self.is_exact else settings.MAP_LIMIT_KM) * ground.kilometre)
            self.near = limit if self.is_exact else settings.MAP_NEAR_KM * ground.kilometre
        else:
            # The places may be the quarters of one city, so the layer's size has a say.
            least = np.fmin(settings.MAP_NEAR_KM * ground.kilometre, settings.LAYER_SHARE * measures.layer.sizes[0])
            limit = self.near = max(limit, least)
        self.limits = limit + reaches
        self.is_there = self.distances <= (self.near if self.match.has_areas else self.limits)
        self.homes = np.full(len(places), -1, np.int32)  # for a row that is not there, the place that it must mean

    def chords_within(self, rows: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """If these rows lay at these coordinates: the chord to their place, or infinite if they were not there."""
        chords, places = self.match.nearest(self.codes[rows], xy)
        reaches = self.match.gazetteer.reaches(places) * self.match.ground.kilometre
        return np.where(chords <= self.near + reaches, chords, np.inf)


@dataclass(frozen=True, eq=False)
class Place:
    """A column that names places, with its measures."""

    named: PlaceColumn
    clusters: MainClusters | None  # if the records of each value lie together
    maps: list[OnMap]

    @property
    def name(self) -> str:
        return self.named.column.name

    @property
    def codes(self) -> np.ndarray:
        return self.named.column.codes

    @cached_property
    def is_outlined(self) -> np.ndarray:
        """Flags the rows whose place has an outline on a map, which is a better guide than the other records."""
        is_outlined = np.zeros(len(self.codes), bool)
        for on_map in self.maps:
            if on_map.match.has_areas:
                is_outlined |= on_map.is_there | (on_map.homes >= 0)
        return is_outlined

    @cached_property
    def is_away(self) -> np.ndarray:
        """Flags the rows that lie away from their place, by the map or else by the other records."""
        is_away = np.zeros(len(self.codes), bool) if self.clusters is None else self.clusters.ratios > 1
        return np.where(self.is_outlined, ~self.maps[-1].is_there, is_away) if self.maps else is_away

    @cached_property
    def is_in_town(self) -> np.ndarray:
        """Flags the rows that lie in the town that they name, unless their region has another of that name."""
        is_in_town = np.zeros(len(self.codes), bool)
        for on_map in self.maps:
            is_in_town |= on_map.is_there & (not on_map.match.has_areas)
        return is_in_town & np.all([on_map.homes < 0 for on_map in self.maps], axis=0)

    @property
    def location_counts(self) -> np.ndarray:
        """For each row, how many locations the records of its place have; 0 unless those lie together."""
        return self.clusters.linkage.location_counts[self.codes] if self.clusters else np.zeros(len(self.codes), int)

    @cached_property
    def is_inside(self) -> np.ndarray:
        """Flags the rows that lie with other records of their place."""
        return (self.location_counts > 1) & (self.clusters is not None and self.clusters.ratios <= 1)


class Measures:
    def __init__(
        self, records: Records, locations: LocationIndex, named: Sequence[PlaceColumn], background: Background
    ) -> None:
        self.records = records
        self.locations = locations
        self.background = background
        self.ground = locations.ground
        self.is_marked = is_marked(locations)
        self.rounding = rounding_steps(locations) * self.ground.unit * locations.is_placed  # as a chord
        self._is_sound = locations.is_placed & ~self.is_marked
        with progress.share(1 / (2 + len(named))):
            self.layer = self._main_clusters(np.zeros(len(records), np.int32))
            self.by_group = self._main_clusters(self.groups.codes) if records.grouped_by else self.layer
        self.places: list[Place] = []
        for column in progress.steps(named):
            self.places.append(self._measured(column))

    @cached_property
    def groups(self) -> TextColumn:
        """In an order that the rows do not affect."""
        names = [label_text(label) for label in self.records.labels]
        order = np.argsort(names, kind="stable")
        codes = order.argsort().astype(np.int32)[self.records.groups]
        return TextColumn(str(self.records.grouped_by), [names[number] for number in order], codes)

    @cached_property
    def sea_distances(self) -> np.ndarray:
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

    def _main_clusters(self, groups: np.ndarray) -> MainClusters:
        """Off the globe a record counts towards the fewest, but it takes a few on it to show where a group lies."""
        is_large = np.bincount(groups, self.records.usable) >= settings.FEWEST
        is_large &= np.bincount(groups, self._is_sound) >= settings.QUORUM
        kinds = np.where(is_large[groups] & self.records.usable, groups, -1)
        return MainClusters(Linkage(kinds, self._is_sound, self.locations), is_place=False)

    def _measured(self, named: PlaceColumn) -> Place:
        clusters = None
        if named.is_compact:
            linkage = Linkage(named.column.codes, self._is_sound, self.locations)
            clusters = MainClusters(linkage, True, least_limit=self.ground.kilometre * self.ground.has_ellipsoid)
        maps = []
        for gazetteer in named.gazetteers:
            maps.append(OnMap(named.plain or named.column, gazetteer, self))
            self._find_homes(maps[-1])
        return Place(named, clusters, maps)

    def _find_homes(self, on_map: OnMap) -> None:
        """A village that a list lacks often has a far namesake, so a place must lie in the row's larger ones."""
        regions = self.places
        is_away = np.any([~on_map.is_there, self.layer.ratios > 1, *(region.is_away for region in regions)], axis=0)
        rows = np.flatnonzero(on_map.is_known & is_away)
        keys = on_map.codes[rows].astype(np.int64)
        for region in regions:
            keys = np.unique(keys * (len(region.named.column.values) + 1) + region.codes[rows], return_inverse=True)[1]
        _, first, key_of = np.unique(keys, return_index=True, return_inverse=True)
        entries, found = pairs_in(on_map.match.codes, on_map.codes[rows[first]])
        places = on_map.match.places[found]
        world = self.background.world
        is_complete = on_map.is_exact or (world and on_map.match.gazetteer is world.countries)
        if len(places) and not is_complete:
            fits = self.lies_in(regions, rows[first[entries]], on_map.match.gazetteer.middles(places, self.ground))
            entries, places = entries[fits], places[fits]
        homes = np.full(len(first), -1)
        homes[entries[::-1]] = places[::-1]
        on_map.homes[rows] = homes[key_of]

    def lies_in(self, regions: Sequence[Place], rows: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Whether these coordinates lie in the regions that the rows name; or, if they name none, in the layer."""
        positions = self.ground.positions(xy)
        fits = np.ones(len(rows), bool)
        is_named = np.zeros(len(rows), bool)
        for region in regions:
            outlined = np.flatnonzero(fits & region.is_outlined[rows])
            if len(outlined):
                fits[outlined] = np.isfinite(region.maps[0].chords_within(rows[outlined], xy[outlined]))
                is_named[outlined] = True
            if clusters := region.clusters:
                can_tell = clusters.counts[region.codes[rows]] > 1
                asked = np.flatnonzero(fits & can_tell & ~region.is_outlined[rows])
                limits = clusters.limits[region.codes[rows[asked]]] / 2
                fits[asked] = np.isfinite(clusters.chords_within(rows[asked], positions[asked], limits))
                is_named[asked] = True
        limits = settings.NEAR * self.layer.limits[self.layer.kinds[rows]]
        return fits & (is_named | np.isfinite(self.layer.chords_within(rows, positions, limits)))
