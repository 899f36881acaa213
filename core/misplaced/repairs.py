"""Which repair, if any, puts a spot back among the records of its group."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import progress
from .body import Body
from .causes import Cause
from .ground import Ground
from .runs import bounds
from .slips import undone
from .spots import GroupTree, Spots, huddles

# A repair must bring a spot this many times nearer to the body, or it may well fit by chance.
GAIN = 10
# A second repair spoils the fix unless it lands farther from any spot than the best does from this many.
# If both are on equally crowded ground, that happens by luck once in 2 ** RIVAL times.
RIVAL = 5
# A few records cover little of their ground, so what is near n of them is wider by SPARSE / n.
SPARSE = 10
# So many spots of a huddle suffice to tell whether most of it has a repair.
VOTERS = 50
BLOCK = 20_000


@dataclass(frozen=True, eq=False)
class Repairs:
    """A row for each spot that was tried."""

    causes: np.ndarray  # NONE where nothing fits
    fixes: np.ndarray  # NaN unless just one repair fits
    chords: np.ndarray  # from the best repair to the body

    @classmethod
    def none(cls, count: int) -> Repairs:
        return cls(np.zeros(count, np.uint8), np.full((count, 2), np.nan), np.full(count, np.inf))

    def put(self, rows: np.ndarray, causes: np.ndarray | int, fixes: np.ndarray, chords: np.ndarray) -> None:
        self.causes[rows] = causes
        self.fixes[rows] = fixes
        self.chords[rows] = chords


class Repairer:
    """Tries the spots `outside` a body against it."""

    def __init__(self, spots: Spots, body: Body, outside: np.ndarray, ground: Ground) -> None:
        self._spots = spots
        self._limits = body.limits
        self._ground = ground
        inside = np.flatnonzero(body.holds & spots.in_groups_of(outside))
        positions = spots.positions.take(inside, axis=0)
        groups = spots.groups[inside]
        self._tree = GroupTree(positions, groups)
        self._near = body.near * (1 + SPARSE / np.maximum(spots.total(spots.sizes * body.holds), 1))
        self._lows, self._highs = bounds(positions, groups, spots.group_count)
        _, self._largest = bounds(np.abs(spots.xy.take(inside, axis=0)), groups, spots.group_count)
        placed = outside[spots.on_globe[outside]]
        self.chords = np.where(body.holds, 0, np.inf)  # from each spot to the body
        with progress.share(0.5):
            self.chords[placed], _ = self._tree.nearest(spots.positions[placed], spots.groups[placed])

    def repair(self, chosen: np.ndarray) -> Repairs:
        repairs = Repairs.none(len(chosen))
        is_tried = ~self._spots.on_globe[chosen]
        with progress.share(0.5):
            is_tried[~is_tried] = self._huddle_has_repairs(chosen[~is_tried])
        tried = np.flatnonzero(is_tried)
        for rows in progress.steps([tried[block] for block in progress.slices(len(tried), BLOCK)]):
            found = self._try(chosen[rows])
            repairs.put(rows, found.causes, found.fixes, found.chords)
        return repairs

    def _huddle_has_repairs(self, placed: np.ndarray) -> np.ndarray:
        """Spots that huddle together went astray together, so a repair counts only if half of them have one.

        Otherwise a real remote town would lose those few records whose mirror image happens to fit.
        """
        groups = self._spots.groups[placed]
        huddle_of = huddles(self._spots.positions[placed], groups, self._limits[groups])
        sizes = np.bincount(huddle_of)
        order = huddle_of.argsort(kind="stable")
        strides = 1 + sizes // VOTERS
        voters = order[np.arange(len(order)) % strides[huddle_of[order]] == 0]
        votes = np.where(self._try(placed[voters]).causes != Cause.NONE, 1, -1)
        return np.bincount(huddle_of[voters], votes, len(sizes))[huddle_of] >= 0

    def _try(self, chosen: np.ndarray) -> Repairs:
        groups = self._spots.groups[chosen]
        near = self._near[groups]
        best, runner_up = self._nearest_two(chosen)
        is_miss = best.chords > np.minimum(near, self.chords[chosen] / GAIN)
        best.put(is_miss, Cause.NONE, np.full(2, np.nan), np.array(np.inf))
        contested = np.flatnonzero(~is_miss & (runner_up <= near))
        crowding, _ = self._tree.nearest(self._ground.positions(best.fixes[contested]), groups[contested], RIVAL)
        best.fixes[contested[runner_up[contested] <= crowding]] = np.nan
        return best

    def _nearest_two(self, chosen: np.ndarray) -> tuple[Repairs, np.ndarray]:
        """The repair that lands nearest to the body, and how near the next one lands."""
        groups = self._spots.groups[chosen]
        original = self._spots.xy[chosen]
        lows = self._lows[groups] - self._near[groups, None]
        highs = self._highs[groups] + self._near[groups, None]
        best = Repairs.none(len(chosen))
        runner_up = np.full(len(chosen), np.inf)
        for cause, xy in undone(original, self._largest[groups], self._ground):
            progress.advance(0.1)
            is_new = (xy != best.fixes).any(axis=1) & (xy != original).any(axis=1)
            rows = np.flatnonzero(np.isfinite(xy[:, 0] + xy[:, 1]) & is_new)
            with progress.share(0):
                positions = self._ground.positions(xy[rows])
                is_in_box = ((positions >= lows[rows]) & (positions <= highs[rows])).all(axis=1)
                rows = rows[is_in_box]
                chords, _ = self._tree.nearest(positions[is_in_box], groups[rows])
            runner_up[rows] = np.minimum(runner_up[rows], np.maximum(chords, best.chords[rows]))
            is_better = chords < best.chords[rows]
            best.put(rows[is_better], cause, xy[rows[is_better]], chords[is_better])
        return best, runner_up
