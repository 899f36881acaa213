"""Where each value of a column occurs."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ... import progress
from ...sorting import distinct_keys
from ..arrays import lengths, quantiles, spread
from .locations import LocationIndex

# Values keep to their own ground if neighbours agree in them this well.
AGREEMENT = 0.7
# It takes three locations for two to outvote the third.
FEWEST_FELLOWS = 3


class Members:
    """The distinct pairs of a column's value and a location, sorted by value and then by location."""

    def __init__(self, codes: np.ndarray, locations: LocationIndex) -> None:
        rows = np.flatnonzero((codes >= 0) & (locations.of_row >= 0))
        first, numbers = distinct_keys(codes[rows].astype(np.int64) * len(locations) + locations.of_row[rows])
        self.locations = locations
        self.value_count = int(codes.max(initial=-1)) + 1
        self.values = codes[rows[first]]
        self.at = locations.of_row[rows[first]]  # the number of each one's location
        progress.allow_cancel()
        self.first_rows = rows[first].astype(np.int32)
        self.records = np.bincount(numbers).astype(np.int32)
        self.of_row = np.full(len(codes), -1, np.int32)
        self.of_row[rows] = numbers
        self.sizes = np.bincount(self.values, minlength=self.value_count)  # the members of each value

    def __len__(self) -> int:
        return len(self.values)

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """The sum over the members of each value."""
        return np.bincount(self.values, amounts, self.value_count)

    def by_row(self, values: np.ndarray, blank: float) -> np.ndarray:
        return np.append(values, np.array(blank, values.dtype))[self.of_row]

    def positions(self, chosen: np.ndarray) -> np.ndarray:
        return self.locations.positions(self.at[chosen])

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
        return np.arange(len(self), dtype=np.int32).repeat(1 + is_dominant)

    @cached_property
    def can_tell(self) -> np.ndarray:
        """Flags the values with enough members to show where the place is."""
        return np.bincount(self.values[self.voters], minlength=self.value_count) >= FEWEST_FELLOWS

    @cached_property
    def radii(self) -> np.ndarray:
        """From each member to the median of its value."""
        offsets = self.locations.positions(self.at)
        for axis in offsets.T:
            axis -= self.quantiles(axis, 0.5)[self.values]
            progress.allow_cancel()
        return lengths(offsets)

    def quantiles(self, amounts: np.ndarray, share: float) -> np.ndarray:
        """For each value, the quantile of its members' amounts."""
        return quantiles(amounts[self.voters], self.values[self.voters], self.value_count, share)

    def fellows_around(self, chosen: np.ndarray, neighbors: int, within: np.ndarray | float = np.inf) -> np.ndarray:
        """How many of the locations nearest to each chosen member have its value, and lie within this chord."""
        chords, around = self.locations.around(self.positions(chosen), neighbors + 1)
        is_fellow = (self.value_at[around] == self.values[chosen, None]) & (chords <= np.reshape(within, (-1, 1)))
        return np.asarray(is_fellow[:, 1:].sum(axis=1))

    def agreement(self) -> float:
        """How often a member's two nearest neighbours share its value, from 0 by chance to 1 (Cohen's kappa)."""
        is_alone = self.sizes[self.values] == 1
        is_revisited = is_alone & (self.records >= FEWEST_FELLOWS)
        sample = spread(np.flatnonzero(self.can_tell[self.values] | is_revisited))
        if not len(sample) or np.count_nonzero(self.sizes) < 2:
            return 0.0
        values = self.values[sample]
        _, around = self.locations.around(self.positions(sample), 3)
        neighbors = self.value_at[around[:, 1:]]
        agrees = (neighbors == values[:, None]) | is_revisited[sample, None]
        observed = agrees.sum() / max(np.count_nonzero(agrees | (neighbors >= 0)), 1)
        by_chance = (self.sizes[values] - 1).mean() / (len(self) - 1)
        return float((observed - by_chance) / (1 - by_chance))
