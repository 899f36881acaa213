"""A column that names places, with the standing of every row: among its fellows, and on a map."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..ground import Ground
from .fellows import FEWEST_FELLOWS, Fellows, Members, Standing
from .gazetteer import WorldMap
from .maps import WORLD_NEAR_KM, Match
from .words import TextColumn

# At sea, a record may be on an island that the world map lacks, or on a platform; but not beyond this.
OPEN_SEA_KM = 1500
OVERRULES = 10


@dataclass(frozen=True, eq=False)
class PlaceColumn:
    """Its arrays have an entry for every row."""

    column: TextColumn
    members: Members
    is_sure: bool  # its heading, a map or the user says that it names places, and not the data alone
    standings: np.ndarray
    fellows: Fellows | None = None  # none for a column that only a map can check, such as one country throughout
    match: Match | None = None
    map_chords: np.ndarray | None = None  # to the place on the map; NaN where the map does not know it

    @classmethod
    def of(cls, column: TextColumn, members: Members, is_sure: bool, fellows: Fellows | None) -> PlaceColumn:
        standings = np.zeros(len(members), np.uint8) if fellows is None else fellows.standings
        return cls(column, members, is_sure, members.by_row(standings, Standing.UNKNOWN), fellows)

    @property
    def codes(self) -> np.ndarray:
        return self.column.codes

    def chords(self, rows: np.ndarray) -> np.ndarray:
        """From each of these rows to its place: on the map if that knows it, or else to its nearest fellow."""
        chords = np.full(len(rows), np.nan) if self.map_chords is None else self.map_chords[rows]
        if self.fellows is None:
            return chords
        is_known = self.is_off_map(rows)
        return np.where(is_known, chords, self.fellows.chords[self.members.of_row[rows]])

    def without_accusations(self) -> PlaceColumn:
        return replace(self, standings=np.minimum(self.standings, np.uint8(Standing.LOOSE)))

    def hosts(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, the name of the other place among whose records it lies, or None."""
        if self.fellows is None:
            return np.full(len(rows), None)
        members, member_of = np.unique(self.members.of_row[rows], return_inverse=True)
        hosts = [None if code < 0 else self.column.values[code] for code in self.fellows.hosts(members).tolist()]
        return np.array(hosts, object)[member_of]

    def extents(self) -> tuple[np.ndarray, np.ndarray]:
        """For each place its radius, and the chord within which a position is among its records."""
        if self.fellows is None:
            raise ValueError("This column has no fellows.")
        return self.fellows.radius, np.maximum(self.fellows.radius, self.fellows.reach)

    def vouches_for(self, rows: np.ndarray) -> np.ndarray:
        """Whether each row lies in its place. Two locations cannot outvote each other, but they can agree."""
        is_home = self.standings[rows] == Standing.HOME
        if self.fellows is None:
            return np.asarray(is_home)
        is_close_pair = (self.members.sizes == 2) & (
            self.members.total(self.members.radii) <= 2 * self.fellows.usual_radius
        )
        is_member = self.members.of_row[rows] >= 0
        is_unknown = self.standings[rows] == Standing.UNKNOWN
        return np.asarray(is_home | (is_unknown & is_member & is_close_pair[self.codes[rows]]))

    def is_next_to_fellow(self, rows: np.ndarray) -> np.ndarray:
        """Whether the nearest other location has the row's own value."""
        members = self.members
        _, around = members.locations.around(members.positions[members.of_row[rows]], 2)
        return np.asarray(members.value_at[around[:, -1]] == self.codes[rows])

    def is_known_to_map(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), bool) if self.map_chords is None else ~np.isnan(self.map_chords[rows])

    def is_off_map(self, rows: np.ndarray) -> np.ndarray:
        """Whether a map shows each row to lie outside its place."""
        if self.match is None or self.map_chords is None:
            return np.zeros(len(rows), bool)
        return np.asarray(self.map_chords[rows] > self.match.beyond)

    def map_allows(self, rows: np.ndarray, xy: np.ndarray, ground: Ground) -> np.ndarray:
        """Whether each row would be in its place at these coordinates, as far as a map knows."""
        is_allowed = np.ones(len(rows), bool)
        known = np.flatnonzero(self.is_known_to_map(rows))
        if self.match and len(known):
            is_allowed[known] = self.match.nearest(rows[known], xy[known], ground)[0] <= self.match.near
        return is_allowed

    def on_map(
        self, match: Match, map_chords: np.ndarray, xy: np.ndarray, world: WorldMap | None, ground: Ground
    ) -> PlaceColumn:
        """With what a map says. `world` is given if the match is with it."""
        standings = self.standings.copy()
        is_there = map_chords <= match.near
        if self.fellows:
            # The map overrules the fellows only where they are much farther off: it cannot resolve a city's parts.
            to_fellows = self.members.by_row(self.fellows.chords, np.inf)
            is_overruled = (standings >= Standing.LOOSE) & (OVERRULES * map_chords <= to_fellows)
            standings[is_overruled & (map_chords <= match.beyond)] = Standing.HOME
        standings[is_there & ((standings == Standing.UNKNOWN) | (world is None))] = Standing.HOME
        away = np.flatnonzero((map_chords > match.beyond) & (self.members.of_row >= 0))
        is_astray = np.ones(len(away), bool)
        if not match.is_exact:
            is_astray = self._has_second_witness(away, is_there, map_chords, xy, world, ground)
        standings[away] = np.maximum(standings[away], np.where(is_astray, Standing.ASTRAY, Standing.LOOSE))
        return replace(self, standings=standings, match=match, map_chords=map_chords, is_sure=True)

    def _has_second_witness(
        self,
        away: np.ndarray,
        is_there: np.ndarray,
        map_chords: np.ndarray,
        xy: np.ndarray,
        world: WorldMap | None,
        ground: Ground,
    ) -> np.ndarray:
        """A coarse map lacks islands, a town's point says nothing of its size, and a name may mean another place."""
        codes = self.codes[away]
        is_anchored = np.bincount(self.codes[is_there], minlength=len(self.column.values))[codes] > 0
        is_among_fellows = self.standings[away] == Standing.HOME
        if world is None:
            return np.asarray(~(is_anchored & is_among_fellows))
        is_abroad = world.chords_to_land(xy[away], ground) <= WORLD_NEAR_KM * ground.kilometre / 4
        is_far_out = map_chords[away] > OPEN_SEA_KM * ground.kilometre
        is_other_place = ~is_anchored & is_among_fellows & (self.members.sizes[codes] >= FEWEST_FELLOWS)
        return np.asarray(np.where(is_among_fellows, is_abroad & is_far_out, is_abroad | is_far_out) & ~is_other_place)
