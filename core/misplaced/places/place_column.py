"""A column that names places, with the standing of every row: among its fellows, and on a map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..ground import Ground
from .fellows import Fellows, Standing
from .maps import Match
from .members import Members
from .words import TextColumn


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

    def hosts(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, the name of the other place among whose records it lies, or None."""
        if self.fellows is None:
            return np.full(len(rows), None)
        members, member_of = np.unique(self.members.of_row[rows], return_inverse=True)
        codes = self.fellows.hosts(members, self.standings[self.members.first_rows])
        hosts = [None if code < 0 else self.column.values[code] for code in codes.tolist()]
        return np.array(hosts, object)[member_of]

    def vouches_for(self, rows: np.ndarray) -> np.ndarray:
        """Whether each row lies in its place. Two locations cannot outvote each other, but they can agree."""
        is_home = self.standings[rows] == Standing.HOME
        if self.fellows is None:
            return np.asarray(is_home)
        spans = self.members.total(self.members.radii)
        is_close_pair = (self.members.sizes == 2) & (spans <= 2 * self.fellows.usual_radius)
        is_member = self.members.of_row[rows] >= 0
        is_unknown = self.standings[rows] == Standing.UNKNOWN
        return np.asarray(is_home | (is_unknown & is_member & is_close_pair[self.codes[rows]]))

    def homes(self, rows: np.ndarray, xy: np.ndarray, ground: Ground) -> np.ndarray:
        """For each of these rows, coordinates in its place: of a fellow there, or else from the map; or else NaN."""
        fellows = self.members.first_rows[np.isin(self.members.values, self.codes[rows])]
        at_home = fellows[self.standings[fellows] == Standing.HOME]
        home_of_value = np.full((len(self.column.values), 2), np.nan)
        home_of_value[self.codes[at_home]] = xy[at_home]
        homes = home_of_value[self.codes[rows]]
        if self.fellows:
            nearest = self.members.first_rows[self.fellows.nearest[self.members.of_row[rows]]]
            is_there = self.standings[nearest] == Standing.HOME
            homes[is_there] = xy[nearest[is_there]]
        unknown = np.flatnonzero(np.isnan(homes[:, 0]) & self.is_known_to_map(rows))
        if self.match and len(unknown):
            _, places = self.match.nearest(rows[unknown], xy[rows[unknown]], ground)
            homes[unknown] = self.match.gazetteer.shapes.middles(places, ground)
        return homes

    def is_known_to_map(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), bool) if self.map_chords is None else ~np.isnan(self.map_chords[rows])

    def is_off_map(self, rows: np.ndarray) -> np.ndarray:
        """Whether a map shows each row to lie well outside its place."""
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
