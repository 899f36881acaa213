"""Where groups keep to their own ground, as states do, the other groups show where one of them ends."""

from __future__ import annotations

import numpy as np

from .. import progress
from ..neighbors.tree import Tree
from .body import Body
from .runs import lengths
from .spots import GroupTree, Spots

NEIGHBORS = 10
HALFWAY_NEIGHBORS = 4
# A spot with this many of its own group among its neighbours is at home.
AT_HOME = 4
# Groups have territories if this share of the three nearest neighbours is of a spot's own group.
TERRITORIAL = 0.7
SAMPLE = 5000


class Territories:
    """Who is around whom, among the spots of all groups."""

    def __init__(self, spots: Spots) -> None:
        self._spots = spots
        self._members = np.flatnonzero(spots.on_globe)
        self._tree = Tree(spots.positions.take(self._members, axis=0))
        self._exist = np.ptp(spots.groups[self._members]) > 0
        if self._exist:
            sample = self._members[:: 1 + len(self._members) // SAMPLE]
            self._exist = self._own_neighbors(sample)[:, :3].mean() >= TERRITORIAL

    def strangers(self, core: np.ndarray) -> np.ndarray:
        """The spots that are not at home, and have only other groups around the point halfway there.

        That spares a spot beside a border, or on a lonely island. The `core` is always at home.
        """
        spots = self._spots
        members = self._members
        is_stranger = np.zeros(len(core), bool)
        if not self._exist or len(members) <= NEIGHBORS:
            return is_stranger
        with progress.share(0.7):
            is_own = self._own_neighbors(members)
        own = np.zeros(len(spots))
        own[members] = is_own.sum(axis=1)
        purity = np.zeros(len(spots))
        purity[members] = is_own[:, :3].mean(axis=1)
        # One group may be scattered over the others, such as that of the records without a state.
        has_territory = (spots.total(purity) >= TERRITORIAL * spots.total(spots.on_globe)) & (spots.total(core) > 0)
        at_home = core | (own >= AT_HOME)
        alone = np.flatnonzero(~at_home & spots.on_globe & has_territory[spots.groups])
        positions = spots.positions[alone]
        groups = spots.groups[alone]
        homes = np.flatnonzero(at_home & spots.in_groups_of(alone))
        _, nearest = GroupTree(spots.positions[homes], spots.groups[homes]).nearest(positions, groups)
        halfway = self._around((positions + spots.positions[homes[nearest]]) / 2, HALFWAY_NEIGHBORS)
        is_stranger[alone] = (spots.groups[halfway] != groups[:, None]).all(axis=1)
        return is_stranger

    def hosts(self, chosen: np.ndarray, body: Body) -> np.ndarray:
        """The other group in whose body each chosen one lies, or -1."""
        spots = self._spots
        if not self._exist:
            return np.full(len(chosen), -1)
        around = self._around(spots.positions[chosen], 3 * NEIGHBORS)
        nearest = around[np.arange(len(chosen)), body.holds[around].argmax(axis=1)]
        hosts = spots.groups[nearest]
        is_near = lengths(spots.positions[nearest] - spots.positions[chosen]) <= body.near[hosts]
        return np.where(body.holds[nearest] & is_near & (hosts != spots.groups[chosen]), hosts, -1)

    def _own_neighbors(self, chosen: np.ndarray) -> np.ndarray:
        around = self._around(self._spots.positions.take(chosen, axis=0), NEIGHBORS + 1)
        # A spot may come after those of other groups on the same spot.
        is_other = around != chosen[:, None]
        is_other[is_other.all(axis=1), -1] = False
        return self._spots.groups[around[is_other].reshape(len(chosen), -1)] == self._spots.groups[chosen, None]

    def _around(self, positions: np.ndarray, count: int) -> np.ndarray:
        around = np.empty((len(positions), min(count, len(self._members))), np.int32)

        def look(block: slice) -> None:
            around[block] = self._members[self._tree.nearest(positions[block], around.shape[1])[1]]

        progress.parallel(look, progress.slices(len(positions), 10_000))
        return around
