"""The distinct locations of a whole layer, and which of them lie around a position."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ... import progress
from ...neighbors.kdtree import Tree
from ..arrays import spread
from ..spots import Spots


class LocationIndex:
    """They are numbered so that close numbers lie close together."""

    def __init__(self, spots: Spots, is_chosen: np.ndarray) -> None:
        """`spots` are those of the layer without its groups."""
        chosen = np.flatnonzero(is_chosen)
        self._tree = Tree(spots.positions.take(chosen, axis=0))
        progress.allow_cancel()
        order = self._tree.leaf_order()
        progress.allow_cancel()
        self._numbers = np.empty(len(chosen), np.int32)
        self._numbers[order] = np.arange(len(chosen))
        of_spot = np.full(len(spots), -1, np.int32)
        of_spot[chosen] = self._numbers
        self.of_row = spots.by_row(of_spot, -1)  # -1 for a row that is on none of them

    def __len__(self) -> int:
        return len(self._numbers)

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        return self._tree.coordinates.take(self._tree.leaf_order()[numbers], axis=0)

    def around(self, positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The chords to the nearest locations, and their numbers: a row for each position, the nearest first."""
        count = min(count, len(self))
        chords = np.empty((len(positions), count))
        numbers = np.empty((len(positions), count), np.int32)

        def look(block: slice) -> None:
            chords[block], found = self._tree.nearest(positions[block], count)
            numbers[block] = self._numbers[found]

        progress.parallel(look, progress.slices(len(positions), 2000))
        return chords, numbers

    @cached_property
    def close_rows(self) -> np.ndarray:
        """A sample of pairs of rows that lie next to each other, or on one location; as two arrays."""
        rows = np.flatnonzero(self.of_row >= 0)
        first = np.empty(len(self), np.intp)
        last = np.empty(len(self), np.intp)
        first[self.of_row[rows[::-1]]] = rows[::-1]
        last[self.of_row[rows]] = rows
        sample = spread(np.arange(len(self)))
        _, around = self.around(self.positions(sample), 2)
        stacks = sample[first[sample] != last[sample]]
        return np.array([first[np.r_[sample, stacks]], last[np.r_[around[:, -1], stacks]]])


def are_often_equal(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether the codes of close rows agree well beyond chance. This quick look spares most columns the full test."""
    is_known = (ours >= 0) & (theirs >= 0)
    if not is_known.any():
        return False
    ours = ours[is_known]
    theirs = theirs[is_known]
    by_chance = np.mean(ours == np.random.default_rng(0).permutation(theirs))
    return bool(np.mean(ours == theirs) - by_chance > 0.2 * (1 - by_chance))
