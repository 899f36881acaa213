"""Repairs, and whether they put a record back among the records that it belongs with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import progress
from .arrays import bounds
from .ground import Ground
from .slips import undone
from .spots import GroupTree

# A repair must bring a record this many times nearer to the main body, or it may well fit by chance.
GAIN = 10
# A second repair spoils the fix unless it lands farther from any record than the best does from this many.
# If both are on equally crowded ground, that happens by luck once in 2 ** RIVAL times.
RIVAL = 5
# So many positions show the shape of a home well enough.
MOST_ANCHORS = 20_000
# So many records are tried at a time.
BLOCK = 10_000


@dataclass(frozen=True, eq=False)
class Repairs:
    """Possible repairs of some records. A record may have several, or none."""

    entries: np.ndarray  # which of the records each is for
    causes: np.ndarray
    xy: np.ndarray
    positions: np.ndarray

    @classmethod
    def of(cls, xy: np.ndarray, largest: np.ndarray, ground: Ground) -> Repairs:
        """Every repair that changes a record and leaves it on the globe. `largest` is as in `slips.undone`."""
        causes, repaired = zip(*undone(xy, largest, ground))
        entries = np.tile(np.arange(len(xy)), len(causes))
        new_xy = np.concatenate(repaired)
        is_changed = (new_xy[:, 0] != xy[entries, 0]) | (new_xy[:, 1] != xy[entries, 1])
        kept = np.flatnonzero(np.isfinite(new_xy[:, 0] + new_xy[:, 1]) & is_changed)
        with progress.share(0):
            positions = ground.positions(new_xy[kept])
        repairs = cls(entries[kept], np.repeat(np.array(causes, np.uint8), len(xy))[kept], new_xy[kept], positions)
        return repairs.taken(~np.isnan(positions[:, 0]))

    def taken(self, which: np.ndarray) -> Repairs:
        return Repairs(self.entries[which], self.causes[which], self.xy[which], self.positions[which])


class Homes:
    """Where records belong: the positions of the main body of each group, or of the fellows in each place."""

    def __init__(self, xy: np.ndarray, positions: np.ndarray, groups: np.ndarray, near: np.ndarray) -> None:
        """`groups` is sorted. `near` holds, for each group, the chord within which a position is among the others."""
        self.near = near
        self.lows, self.highs = bounds(xy, groups, len(near))
        self._box = bounds(positions, groups, len(near))
        self._tree = GroupTree(positions, groups)

    def exist(self, groups: np.ndarray) -> np.ndarray:
        return np.asarray((groups >= 0) & ~np.isnan(self.lows[groups, 0]))

    def chords(self, positions: np.ndarray, groups: np.ndarray, rank: int = 1) -> np.ndarray:
        """To the nearest position of each one's home, or to the second nearest and so on; infinite off the globe."""
        chords = np.full(len(groups), np.inf)
        placed = np.flatnonzero(~np.isnan(positions[:, 0]))
        chords[placed], _ = self._tree.nearest(positions[placed], groups[placed], rank)
        return chords

    def chords_if_near(self, positions: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The same, but infinite where a position is not near its home. That is far quicker."""
        lows, highs = self._box
        near = self.near[groups]
        is_in_box = np.ones(len(groups), bool)
        for axis, values in enumerate(positions.T):
            is_in_box &= (values >= lows[groups, axis] - near) & (values <= highs[groups, axis] + near)
        chords = np.full(len(groups), np.inf)
        with progress.share(0):
            chords[is_in_box] = self.chords(positions[is_in_box], groups[is_in_box])
        return np.where(chords <= near, chords, np.inf)

    def largest(self, groups: np.ndarray) -> np.ndarray:
        """The largest size of x and of y in each one's home."""
        return np.asarray(np.maximum(np.abs(self.lows[groups]), np.abs(self.highs[groups])))


def is_backed_by_huddle(huddle_of: np.ndarray, voters: np.ndarray, has_repair: np.ndarray) -> np.ndarray:
    """Records that huddle together went astray together, so a repair counts only if half of the voters have one.

    Otherwise a real remote town would lose those few records whose mirror image happens to fit.
    """
    votes = np.bincount(huddle_of[voters], np.where(has_repair, 1, -1), huddle_of.max(initial=-1) + 1)
    return np.asarray(votes[huddle_of] >= 0)
