"""What a repaired record must fit: the places that it names, the map, and the main body that it left."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import thinned
from ..bodies.survey import Survey, homes_of
from ..case import Case
from ..homes import GAIN, RIVAL, Homes, Repairs
from ..places.fellows import MOST_ANCHORS, Fellows, Standing
from ..places.place_column import PlaceColumn

# A named place is a smaller target than the main body, so a repair need not bring a record as much nearer to it.
GAIN_IF_NAMED = 3
# What is near a body is about a quarter of its radius.
RADIUS_PER_NEAR = 4


@dataclass(frozen=True, eq=False)
class _Witness:
    """Homes, and which of them each of the tried records belongs to; -1 if it has no say on a record."""

    homes: Homes
    groups: np.ndarray
    radii: np.ndarray  # of each home
    gain: float
    is_binding: np.ndarray  # false where a map knows the place better


class Witnesses:
    """For the records in `rows`. None of them, and no record that is already accused, is part of any home."""

    def __init__(self, case: Case, rows: np.ndarray) -> None:
        self._case = case
        self._rows = rows
        is_sound = case.records.usable & ~case.verdicts.is_error
        is_sound[rows] = False
        is_by_group = case.is_detached_from_group[rows]
        self._witnesses = [self._body(case.by_group, is_by_group, is_sound)]
        if case.by_group is not case.layer:
            self._witnesses.append(self._body(case.layer, case.is_detached[rows] & ~is_by_group, is_sound))
        named = [self._fellows(place, place.fellows, is_sound) for place in case.places if place.fellows]
        self._witnesses += named

        self.is_on_map = np.zeros(len(rows), bool)  # a map knows a place that the record names
        for place in case.places:
            self.is_on_map |= place.is_known_to_map(rows)
        self.is_named = np.any([self.is_on_map, *(witness.groups >= 0 for witness in named)], axis=0)
        # The smallest home of each record: its radius, and the bounds of its coordinates.
        self.radii = np.full(len(rows), np.inf)
        self.lows, self.highs = np.full((2, len(rows), 2), np.nan)
        for witness in self._witnesses:
            entries = np.flatnonzero((witness.groups >= 0) & (witness.radii[witness.groups] <= self.radii))
            groups = witness.groups[entries]
            self.radii[entries] = witness.radii[groups]
            self.lows[entries] = witness.homes.lows[groups]
            self.highs[entries] = witness.homes.highs[groups]

    def accept(self, repairs: Repairs) -> tuple[Repairs, np.ndarray]:
        """The repairs that no witness objects to, and the chord from each to the farthest of its homes."""
        chords = np.zeros(len(repairs.entries))
        for witness in self._witnesses:
            groups = witness.groups[repairs.entries]
            heard = np.flatnonzero((groups >= 0) & witness.is_binding[repairs.entries])
            after = witness.homes.chords_if_near(repairs.positions[heard], groups[heard])
            chords[heard] = np.maximum(chords[heard], after)
            repairs = repairs.taken(np.isfinite(chords))
            chords = chords[np.isfinite(chords)]
        for place in self._case.places:
            fits = place.map_allows(self._rows[repairs.entries], repairs.xy, self._case.ground)
            repairs = repairs.taken(fits)
            chords = chords[fits]
        return repairs, chords

    def are_gains(self, repairs: Repairs) -> np.ndarray:
        """Whether each repair brings its record much nearer to one of its homes, or into its place on a map."""
        rows = self._rows[repairs.entries]
        is_gain = np.zeros(len(rows), bool)
        for witness in self._witnesses:
            heard = np.flatnonzero(witness.groups[repairs.entries] >= 0)
            groups = witness.groups[repairs.entries[heard]]
            before = witness.homes.chords(self._case.positions(rows[heard]), groups)
            is_gain[heard] |= witness.homes.chords(repairs.positions[heard], groups) * witness.gain <= before
        for place in self._case.places:
            is_gain |= place.is_off_map(rows)
        return is_gain

    def crowding(self, repairs: Repairs) -> np.ndarray:
        """The chord from each repair to the few nearest records of its homes; infinite if it has none."""
        chords = np.full(len(repairs.entries), np.nan)
        for witness in self._witnesses:
            groups = witness.groups[repairs.entries]
            heard = np.flatnonzero((groups >= 0) & witness.is_binding[repairs.entries])
            chords[heard] = np.fmax(chords[heard], witness.homes.chords(repairs.positions[heard], groups[heard], RIVAL))
        return np.where(np.isnan(chords), np.inf, chords)

    def _body(self, survey: Survey, is_heard: np.ndarray, is_sound: np.ndarray) -> _Witness:
        """Real remote places count as part of it."""
        spots = survey.spots
        heard = spots.of_row[self._rows[is_heard]]
        is_home = survey.body.holds.copy()
        is_home[spots.of_row[is_sound & self._case.is_detached & ~self._case.is_off_globe]] = True
        homes = homes_of(spots, survey.body, is_home & spots.in_groups_of(heard))
        groups = np.where(is_heard, spots.groups[spots.of_row[self._rows]], -1)
        groups[~homes.exist(groups)] = -1
        return _Witness(homes, groups, RADIUS_PER_NEAR * survey.body.near, GAIN, is_heard)

    def _fellows(self, place: PlaceColumn, fellows: Fellows, is_sound: np.ndarray) -> _Witness:
        groups = place.codes[self._rows].astype(np.intp)
        is_wanted = np.zeros(len(place.column.values) + 1, bool)
        is_wanted[groups] = True
        home = place.members.first_rows[is_wanted[place.members.values]]
        home = home[is_sound[home] & (place.standings[home] <= Standing.HOME)]
        home = home[thinned(place.codes[home], MOST_ANCHORS)]
        near = np.maximum(fellows.radius, fellows.reach)
        homes = Homes(self._case.xy[home], self._case.positions(home), place.codes[home], near)
        groups[~homes.exist(groups)] = -1
        is_map_sharper = place.is_known_to_map(self._rows) & (near[groups] > (place.match.near if place.match else 0))
        return _Witness(homes, groups, fellows.radius, GAIN_IF_NAMED, ~is_map_sharper)
