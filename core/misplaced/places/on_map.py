"""Weighing what a map says of each record against what its fellows say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..ground import Ground
from .fellows import NEIGHBORS, Standing
from .gazetteer import WorldMap
from .maps import Match
from .members import FEWEST_FELLOWS
from .place_column import PlaceColumn
from .words import text_of

# A coarse map cannot resolve the parts of a city. It overrules fellows only if they are this many times as far off.
OVERRULES = 10
# At sea, a record may be on a platform, or on an island that the world map lacks; but not beyond this.
OPEN_SEA_KM = 1500
COAST_KM = 5


def held_against_map(
    place: PlaceColumn,
    match: Match | None,
    coarser: Sequence[PlaceColumn],
    world: WorldMap | None,
    xy: np.ndarray,
    ground: Ground,
) -> PlaceColumn:
    """The column, with its standings changed by what the map says."""
    if match is None:
        return place
    if not match.gazetteer.countries:
        world = None  # the places are the user's
    rows = np.flatnonzero((place.codes >= 0) & ~np.isnan(xy[:, 0] + xy[:, 1]))
    chords = np.full(len(xy), np.nan)
    chords[rows], nearest = match.nearest(rows, xy[rows], ground)
    if world and match.gazetteer is world.states:
        chords[rows[~_is_in_right_country(rows, nearest, chords[rows] <= match.near, coarser, world)]] = np.nan

    standings = place.standings.copy()
    is_member = place.members.of_row >= 0
    is_for_map = (standings == Standing.UNKNOWN) | (world is None)
    if place.fellows:
        is_for_map |= OVERRULES * chords <= place.members.by_row(place.fellows.chords, np.inf)
    standings[is_member & is_for_map & (chords <= match.near)] = Standing.HOME
    is_excused = (is_for_map & (chords <= match.beyond)) | (standings != Standing.ASTRAY)
    standings[is_member & is_excused & (chords > match.near)] = Standing.LOOSE

    away = np.flatnonzero(is_member & (chords > match.beyond))
    if not match.is_exact:
        away = away[_has_second_witness(place, away, chords, match, world, xy, ground)]
    standings[away] = Standing.ASTRAY
    return replace(place, standings=standings, match=match, map_chords=chords, is_sure=True)


def _has_second_witness(
    place: PlaceColumn,
    away: np.ndarray,
    chords: np.ndarray,
    match: Match,
    world: WorldMap | None,
    xy: np.ndarray,
    ground: Ground,
) -> np.ndarray:
    """A town's point says nothing of its size. The world map lacks islands, and its names and borders may differ."""
    members = place.members
    codes = place.codes[away]
    is_name_confirmed = np.bincount(place.codes[chords <= match.near], minlength=members.value_count)[codes] > 0
    is_home = place.standings[away] == Standing.HOME
    nearer_fellows = members.fellows_around(members.of_row[away], NEIGHBORS, within=chords[away])
    is_among_fellows = is_home & (nearer_fellows >= FEWEST_FELLOWS - 1)
    if world is None:
        return np.asarray(~(is_name_confirmed & is_among_fellows))
    is_abroad = world.is_on_land(xy[away], ground, COAST_KM)
    is_far_out = chords[away] > OPEN_SEA_KM * ground.kilometre
    # Several records that agree with their fellows against the map mean another place, or a wider one.
    dissenters = np.unique(members.of_row[away[is_home & ~is_far_out]])
    is_wider = np.bincount(members.values[dissenters], minlength=members.value_count)[codes] >= FEWEST_FELLOWS
    means_other_place = is_home & (~is_name_confirmed | (is_wider & ~is_far_out))
    return np.asarray(np.where(is_among_fellows, is_abroad & is_far_out, is_abroad | is_far_out) & ~means_other_place)


def _is_in_right_country(
    rows: np.ndarray, states: np.ndarray, is_there: np.ndarray, coarser: Sequence[PlaceColumn], world: WorldMap
) -> np.ndarray:
    """The map spells many provinces its own way, so the "Central" that it has may be another country's."""
    countries = np.array([*world.states.countries, ""])[states]
    is_right = np.isin(countries, np.unique(countries[is_there]))
    for place in coarser:
        if place.match and place.match.gazetteer is world.countries:
            column = place.match.column
            for entry in np.flatnonzero(is_right & ~is_there & (column.codes[rows] >= 0)).tolist():
                named = world.countries.namesakes(text_of(column.values[column.codes[rows[entry]]]))
                is_right[entry] = countries[entry] in [world.countries.countries[each] for each in named]
    return is_right
