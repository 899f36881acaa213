"""A record's fellows are the others that name the same place. Does it lie among them?"""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property

import numpy as np

from ..runs import distinct_keys, lengths, quantiles, spread
from ..spots import GroupTree
from .locations import Locations

# It takes three locations for two to outvote the third.
FEWEST_FELLOWS = 3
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
# Beyond this many median radii, company alone does not show that a location is at home.
INNER_RADII = 4
MOST_ROUNDS = 12


class Standing(IntEnum):
    UNKNOWN = 0  # there are too few fellows to tell
    HOME = 1
    LOOSE = 2  # away from its fellows, but its place may well reach so far
    ASTRAY = 3


class Members:
    """The distinct pairs of a column's value and a location, sorted by value and then by location."""

    def __init__(self, codes: np.ndarray, locations: Locations) -> None:
        rows = np.flatnonzero((codes >= 0) & (locations.of_row >= 0))
        first, numbers = distinct_keys(codes[rows].astype(np.int64) * len(locations) + locations.of_row[rows])
        self.locations = locations
        self.value_count = int(codes.max(initial=-1)) + 1
        self.values = codes[rows[first]]
        self.at = locations.of_row[rows[first]]  # the number of each one's location
        self.records = np.bincount(numbers)
        self.of_row = np.full(len(codes), -1, np.int32)
        self.of_row[rows] = numbers
        self.sizes = self.total(np.ones(len(first)))  # the members of each value

    def __len__(self) -> int:
        return len(self.values)

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """The sum over the members of each value."""
        return np.bincount(self.values, amounts, self.value_count)

    def by_row(self, values: np.ndarray, blank: float) -> np.ndarray:
        return np.append(values, np.array(blank, values.dtype))[self.of_row]

    @cached_property
    def positions(self) -> np.ndarray:
        return self.locations.positions.take(self.at, axis=0)

    @cached_property
    def value_at(self) -> np.ndarray:
        """For each location, the value of one of its members, or -1."""
        values = np.full(len(self.locations), -1, np.int32)
        values[self.at] = self.values
        return values

    @cached_property
    def voters(self) -> np.ndarray:
        """Each member once. Of two, one with most of the records counts twice, as a site that is often visited."""
        others = self.total(self.records)[self.values] - self.records
        is_dominant = (self.sizes[self.values] == 2) & (self.records >= 4 * others)
        return np.arange(len(self)).repeat(1 + is_dominant)

    @cached_property
    def can_tell(self) -> np.ndarray:
        """Flags the values with enough members to show where the place is."""
        return np.bincount(self.values[self.voters], minlength=self.value_count) >= FEWEST_FELLOWS

    @cached_property
    def radii(self) -> np.ndarray:
        """From each member to the median of its value."""
        centres = self.quantiles(self.positions, 0.5)
        return lengths(self.positions - centres.take(self.values, axis=0))

    def quantiles(self, amounts: np.ndarray, share: float) -> np.ndarray:
        """For each value, the quantile of its members' amounts."""
        return quantiles(amounts.take(self.voters, axis=0), self.values[self.voters], self.value_count, share)

    def agreement(self) -> float:
        """How often a member's two nearest neighbours share its value, from 0 by chance to 1 (Cohen's kappa)."""
        is_alone = self.sizes[self.values] == 1
        is_revisited = is_alone & (self.records >= FEWEST_FELLOWS)
        sample = spread(np.flatnonzero(self.can_tell[self.values] | is_revisited))
        if not len(sample) or np.count_nonzero(self.sizes) < 2:
            return 0.0
        values = self.values[sample]
        _, around = self.locations.around(self.positions[sample], 3)
        neighbors = self.value_at[around[:, 1:]]
        agrees = (neighbors == values[:, None]) | is_revisited[sample, None]
        observed = agrees.sum() / max(np.count_nonzero(agrees | (neighbors >= 0)), 1)
        by_chance = (self.sizes[values] - 1).mean() / (len(self) - 1)
        return float((observed - by_chance) / (1 - by_chance))


class Fellows:
    """The standing of each member of a column. `doubt` scales how far away a member must be to be astray.

    A place's home starts as the half of its members that are nearest to its median, with those in company around
    them. It then takes in every member within its reach, until there are no more.
    """

    def __init__(self, members: Members, doubt: float) -> None:
        self.members = members
        values = members.values
        median_radii = members.quantiles(members.radii, 0.5)[values]
        is_inner = members.radii <= INNER_RADII * median_radii
        is_home = (members.radii <= median_radii) | (is_inner & _is_in_run(members))
        self._is_home = is_home & members.can_tell[values]
        self.chords = np.where(self._is_home, 0, np.inf)  # to the nearest fellow that is at home
        self.nearest = np.arange(len(members))  # that fellow
        self._grow(np.flatnonzero(self._is_home))

        away = self._away()
        self._grow(away[self._has_company(away) & ~self._is_remote(away, doubt)])

        away = self._away()
        is_far = self.chords[away] > doubt * self.reach[values[away]]
        is_astray = self._is_remote(away, doubt) | (is_far & self._has_others_between(away, doubt))
        self.standings = np.where(self._is_home, Standing.HOME, Standing.UNKNOWN).astype(np.uint8)
        self.standings[away] = np.where(is_astray, Standing.ASTRAY, Standing.LOOSE)

    def hosts(self, chosen: np.ndarray) -> np.ndarray:
        """For each of these members, the other value among whose members it lies, or -1."""
        members = self.members
        home_at = np.full(len(members.locations), -1, np.int32)
        home_at[members.at[self._is_home]] = members.values[self._is_home]
        chords, around = members.locations.around(members.positions[chosen], NEIGHBORS)
        first = np.arange(len(chosen)), (home_at[around] >= 0).argmax(axis=1)
        hosts = home_at[around[first]]
        return np.where((chords[first] <= self.reach[hosts]) & (hosts != members.values[chosen]), hosts, -1)

    def _away(self) -> np.ndarray:
        return np.flatnonzero(~self._is_home & self.members.can_tell[self.members.values])

    def _grow(self, joining: np.ndarray) -> None:
        """Take these members in, then those within reach of them, and so on."""
        members = self.members
        for _ in range(MOST_ROUNDS):
            self._is_home[joining] = True
            self.chords[joining] = 0
            self._measure()
            away = self._away()
            has_away = np.bincount(members.values[away], minlength=members.value_count) > 0
            joining = joining[has_away[members.values[joining]]]
            if not len(joining):
                return
            tree = GroupTree(members.positions.take(joining, axis=0), members.values[joining])
            has_joining = np.bincount(members.values[joining], minlength=members.value_count) > 0
            asked = away[has_joining[members.values[away]]]
            chords, nearest = tree.nearest(members.positions[asked], members.values[asked])
            is_nearer = chords < self.chords[asked]
            self.chords[asked[is_nearer]] = chords[is_nearer]
            self.nearest[asked[is_nearer]] = joining[nearest[is_nearer]]
            joining = away[self.chords[away] <= self.reach[members.values[away]]]

    def _measure(self) -> None:
        """Set the radius and the reach of each place, from the members that are at home so far."""
        members = self.members
        home = np.flatnonzero(self._is_home)
        counts = np.maximum(members.total(self._is_home), 1)
        radii = np.nan_to_num(quantiles(members.radii[home], members.values[home], members.value_count, RADIUS_SHARE))
        self.usual_radius = float(np.median(radii[members.can_tell])) if len(home) else 0.0
        self.radius = np.maximum(radii, self.usual_radius * np.minimum(BORROWED / counts, 1))
        self.reach = self.radius * np.maximum(REACH_RADII, FEW_RADII / np.sqrt(counts))

    def _has_company(self, chosen: np.ndarray) -> np.ndarray:
        members = self.members
        values = members.values[chosen, None]
        chords, around = members.locations.around(members.positions[chosen], NEIGHBORS + 1)
        is_fellow = (members.value_at[around] == values) & (
            chords <= np.maximum(self.radius[values], self.usual_radius)
        )
        return is_fellow[:, 1:].sum(axis=1) >= COMPANY

    def _is_remote(self, chosen: np.ndarray, doubt: float) -> np.ndarray:
        """Far beyond the size of its place, of the usual place, and of the gaps between locations there."""
        members = self.members
        size = np.maximum(self.radius[members.values[chosen]], self.usual_radius)
        is_remote = self.chords[chosen] > doubt * REMOTE_RADII * size
        candidates = chosen[is_remote]
        gaps, _ = members.locations.around(members.positions[self.nearest[candidates]], FEWEST_FELLOWS + 1)
        is_remote[is_remote] = self.chords[candidates] > doubt * REMOTE_RADII * gaps[:, -1]
        return is_remote

    def _has_others_between(self, chosen: np.ndarray, doubt: float) -> np.ndarray:
        """Whether the circle from each member to its nearest fellow holds other places, and no fellow at its middle.

        That spares a record beside a border, on an island, or in the empty part of a large place.
        """
        members = self.members
        needed = round(doubt * np.clip(len(members.locations) // 20, 3, BETWEEN))
        middles = (members.positions[chosen] + members.positions[self.nearest[chosen]]) / 2
        chords, around = members.locations.around(middles, max(needed, 2))
        is_inside = chords < 0.499 * self.chords[chosen, None]
        return np.asarray((is_inside & (members.value_at[around] != members.values[chosen, None])).all(axis=1))


def _is_in_run(members: Members) -> np.ndarray:
    """Flags the members with company among the locations that are numbered next to theirs. That takes no search."""
    keys = members.values.astype(np.int64) * 2 * (len(members.locations) + NEIGHBORS) + members.at
    starts_run = keys[COMPANY:] - keys[:-COMPANY] < NEIGHBORS
    is_in_run = np.zeros(len(members), bool)
    for shift in range(COMPANY + 1):
        is_in_run[shift : shift + len(starts_run)] |= starts_run
    return is_in_run
