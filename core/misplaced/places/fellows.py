"""A record's fellows are the others that name the same place. Does it lie among them?"""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from ... import progress
from ..arrays import quantiles, thinned
from ..spots import GroupTree
from .members import FEWEST_FELLOWS, Members

# The radius of a place holds this share of the locations that are at home in it.
RADIUS_SHARE = 0.9
# The next true record falls within this many radii of another; or, among n of them, within FEW_RADII / √n.
REACH_RADII = 0.4
FEW_RADII = 6.0
# A place with n locations is taken to be at least BORROWED / n as large as the usual place of its column.
BORROWED = 4
# A location is astray if so many locations of other places lie between it and its fellows.
BETWEEN = 10
# It is also astray if it lies this many radii from them, whatever lies between.
REMOTE_RADII = 10
# Otherwise, with so many fellows among its nearest neighbours, it is in an outlying part of its place.
COMPANY = 4
NEIGHBORS = 10
# Such a part lies within this many radii, if other places cut it off.
EXCLAVE_RADII = 3
# Beyond this many median radii, company alone does not show that a location is at home.
INNER_RADII = 4
MOST_ROUNDS = 12
# So many members show the shape of a place well enough to measure from.
MOST_ANCHORS = 500


class Standing(IntEnum):
    UNKNOWN = 0  # there are too few fellows to tell
    HOME = 1
    LOOSE = 2  # away from its fellows, but its place may well reach so far
    ASTRAY = 3


class Fellows:
    """The standing of each member of a column. `factor` scales how far away a member must be to be astray.

    A place's home starts as the half of its members that are nearest to its median, with those in company around
    them. It then takes in every member within its reach, until there are no more.
    """

    def __init__(self, members: Members, factor: float, reach_scale: float = 1) -> None:
        self.members = members
        self._reach_scale = reach_scale
        values = members.values
        self._is_home = _is_at_heart(members) & members.can_tell[values]
        self.chords = np.where(self._is_home, 0, np.inf)  # to the nearest fellow that is at home
        self.nearest = np.arange(len(members), dtype=np.int32)  # that fellow
        self._grow(np.flatnonzero(self._is_home))

        away = self._away()
        in_company = away[self._has_company(away) & ~self._is_remote(away, factor)]
        self._grow(in_company[~self._is_cut_off(in_company, factor)])

        away = self._away()
        is_far = self.chords[away] > factor * self.reach[values[away]]
        is_astray = self._is_remote(away, factor) | (is_far & self._has_others_between(away, factor))
        self.standings = np.where(self._is_home, Standing.HOME, Standing.UNKNOWN).astype(np.uint8)
        self.standings[away] = np.where(is_astray, Standing.ASTRAY, Standing.LOOSE)

    def hosts(self, chosen: np.ndarray, standings: np.ndarray) -> np.ndarray:
        """For each of these members, the other value among whose members it lies, or -1.

        Only members that are at home count, by these standings, in which a map may have overruled their fellows.
        """
        members = self.members
        is_home = standings == Standing.HOME
        home_at = np.full(len(members.locations), -1, np.int32)
        home_at[members.at[is_home]] = members.values[is_home]
        chords, around = members.locations.around(members.positions(chosen), NEIGHBORS)
        first = np.arange(len(chosen)), (home_at[around] >= 0).argmax(axis=1)
        hosts = home_at[around[first]]
        return np.where((chords[first] <= self.reach[hosts]) & (hosts != members.values[chosen]), hosts, -1)

    def strangers(self) -> np.ndarray:
        """Flags the members that are away from home, with only other places around the point halfway there.

        That is a weaker sign than being astray, and makes a record no more than a suspect.
        """
        away = self._away()
        is_stranger = self.standings == Standing.ASTRAY
        _, is_other = self._halfway(away, COMPANY)
        is_stranger[away] |= is_other.all(axis=1)
        return np.asarray(is_stranger)

    def _away(self) -> np.ndarray:
        return np.flatnonzero(~self._is_home & self.members.can_tell[self.members.values])

    def _grow(self, joining: np.ndarray) -> None:
        """Take these members in, then those within reach of them, and so on."""
        members = self.members
        for _ in range(MOST_ROUNDS):
            self._is_home[joining] = True
            self.chords[joining] = 0
            self.nearest[joining] = joining
            self._measure()
            progress.allow_cancel()
            away = self._away()
            has_away = np.bincount(members.values[away], minlength=members.value_count) > 0
            joining = joining[has_away[members.values[joining]]]
            joining = joining[thinned(members.values[joining], MOST_ANCHORS)]
            if not len(joining):
                return
            tree = GroupTree(members.positions(joining), members.values[joining])
            has_joining = np.bincount(members.values[joining], minlength=members.value_count) > 0
            asked = away[has_joining[members.values[away]]]
            chords, nearest = tree.nearest(members.positions(asked), members.values[asked])
            is_nearer = chords < self.chords[asked]
            self.chords[asked[is_nearer]] = chords[is_nearer]
            self.nearest[asked[is_nearer]] = joining[nearest[is_nearer]]
            joining = away[self.chords[away] <= self.reach[members.values[away]]]

    def _measure(self) -> None:
        """Set the radius and the reach of each place, from the members that are at home so far."""
        members = self.members
        home = np.flatnonzero(self._is_home)
        values = members.values[home]
        counts = np.maximum(np.bincount(values, minlength=members.value_count), 1)
        radii = np.nan_to_num(quantiles(members.radii[home], values, members.value_count, RADIUS_SHARE))
        self.usual_radius = float(np.median(radii[members.can_tell])) if len(home) else 0.0
        self.radius = np.maximum(radii, self.usual_radius * np.minimum(BORROWED / counts, 1))
        self.reach = self._reach_scale * self.radius * np.maximum(REACH_RADII, FEW_RADII / np.sqrt(counts))

    def _has_company(self, chosen: np.ndarray) -> np.ndarray:
        within = np.maximum(self.radius[self.members.values[chosen]], self.usual_radius)
        return self.members.fellows_around(chosen, NEIGHBORS, within) >= COMPANY

    def _is_cut_off(self, chosen: np.ndarray, factor: float) -> np.ndarray:
        """Too far off for an exclave, with other places in between. A geocoder sends whole towns to a namesake."""
        size = np.maximum(self.radius[self.members.values[chosen]], self.usual_radius)
        is_far = self.chords[chosen] > factor * EXCLAVE_RADII * size
        is_far[is_far] = self._has_others_between(chosen[is_far], factor)
        return is_far

    def _is_remote(self, chosen: np.ndarray, factor: float) -> np.ndarray:
        """Far beyond the size of its place, of the usual place, and of the gaps between locations there."""
        members = self.members
        size = np.maximum(self.radius[members.values[chosen]], self.usual_radius)
        is_remote = self.chords[chosen] > factor * REMOTE_RADII * size
        candidates = chosen[is_remote]
        gaps, _ = members.locations.around(members.positions(self.nearest[candidates]), FEWEST_FELLOWS + 1)
        is_remote[is_remote] = self.chords[candidates] > factor * REMOTE_RADII * gaps[:, -1]
        return is_remote

    def _has_others_between(self, chosen: np.ndarray, factor: float) -> np.ndarray:
        """Whether the circle from each member to its nearest fellow holds other places, and no fellow at its middle.

        That spares a record beside a border, on an island, or in the empty part of a large place.
        """
        needed = round(factor * np.clip(len(self.members.locations) // 20, 3, BETWEEN))
        chords, is_other = self._halfway(chosen, max(needed, 2))
        is_inside = chords < 0.499 * self.chords[chosen, None]
        return np.asarray((is_inside & is_other).all(axis=1))

    def _halfway(self, chosen: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Of the locations nearest to the point halfway home: their chords from it, and which are of other places."""
        members = self.members
        middles = (members.positions(chosen) + members.positions(self.nearest[chosen])) / 2
        chords, around = members.locations.around(middles, count)
        return chords, members.value_at[around] != members.values[chosen, None]


def _is_at_heart(members: Members) -> np.ndarray:
    median_radii = members.quantiles(members.radii, 0.5)[members.values]
    is_inner = members.radii <= INNER_RADII * median_radii
    return np.asarray((members.radii <= median_radii) | (is_inner & _is_in_run(members)))


def _is_in_run(members: Members) -> np.ndarray:
    """Flags the members with company among the locations that are numbered next to theirs. That takes no search."""
    keys = members.values.astype(np.int64) * 2 * (len(members.locations) + NEIGHBORS) + members.at
    starts_run = keys[COMPANY:] - keys[:-COMPANY] < NEIGHBORS
    is_in_run = np.zeros(len(members), bool)
    for shift in range(COMPANY + 1):
        is_in_run[shift : shift + len(starts_run)] |= starts_run
    return is_in_run
