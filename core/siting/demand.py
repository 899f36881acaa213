"""The weighted points to serve, and how much a new site would shorten their gaps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from .. import progress
from ..keys import distinct_keys
from ..space.geodesy import Ellipsoid, on_ground

# Points are measured in blocks of this many, each against only the sites that are near enough to help it.
BLOCK = 192
# Large odd numbers, with which a row of integers is hashed to one.
HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xFF51AFD7ED558CCD], np.uint64)


@dataclass(frozen=True)
class Demand:
    """It is fastest when points that are neighbours on the ground are in neighbouring rows."""

    positions: np.ndarray
    weights: np.ndarray
    gaps: np.ndarray
    ellipsoid: Ellipsoid | None

    def only(self, rows: np.ndarray) -> Demand:
        return Demand(self.positions.take(rows, axis=0), self.weights[rows], self.gaps[rows], self.ellipsoid)

    def distances_to(self, position: np.ndarray) -> np.ndarray:
        return on_ground(cdist(position[None], self.positions)[0], self.ellipsoid)

    def merged(self, box_sizes: np.ndarray) -> Demand:
        """Replace the points that share a box by one at their centre of weight. Each point has its own box size."""
        boxes = _box_numbers(self.positions, box_sizes)
        weights = np.bincount(boxes, self.weights)

        def mean_by_box(values: np.ndarray) -> np.ndarray:
            return np.bincount(boxes, self.weights * values) / weights

        positions = np.column_stack([mean_by_box(axis) for axis in self.positions.T])
        return Demand(positions, weights, mean_by_box(self.gaps), self.ellipsoid)

    def gains(self, sites: np.ndarray) -> np.ndarray:
        """For a new site at each of these positions, taken alone, the weighted distance that it would save."""
        centres, reaches = self._blocks
        in_reach = cdist(centres, sites) < reaches[:, None]
        gains = np.zeros(len(sites))
        for block in np.flatnonzero(in_reach.any(axis=1)):
            rows = slice(block * BLOCK, (block + 1) * BLOCK)
            near = in_reach[block]
            saved = self.gaps[rows] - on_ground(cdist(sites[near], self.positions[rows]), self.ellipsoid)
            np.maximum(saved, 0, out=saved)
            gains[near] += np.einsum("ij,j->i", saved, self.weights[rows])
        progress.advance(0.02)
        return gains

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre of each block, and how far from it a site can be and still help one of its points."""
        starts = np.arange(0, len(self.positions), BLOCK)
        low = np.minimum.reduceat(self.positions, starts)
        high = np.maximum.reduceat(self.positions, starts)
        radii = np.linalg.norm(high - low, axis=1) / 2
        largest_gaps = np.maximum.reduceat(self.gaps, starts)
        return (low + high) / 2, radii + largest_gaps


def _box_numbers(positions: np.ndarray, box_sizes: np.ndarray) -> np.ndarray:
    """The box of each point, in a grid whose spacing is the point's box size rounded down to a power of two."""
    exponents = np.frexp(box_sizes)[1] - 1
    hashes = exponents.astype(np.uint64) * HASH_FACTORS[positions.shape[1]]
    for axis, factor in zip(positions.T, HASH_FACTORS):
        hashes += np.floor(np.ldexp(axis, -exponents)).astype(np.int64).view(np.uint64) * factor

    # Neighbouring rows often share a box, and sorting one row of each such run is enough.
    starts_run = np.concatenate([[True], hashes[1:] != hashes[:-1]])
    first_runs, boxes = distinct_keys(hashes[starts_run])

    # Number the boxes in the order of their first rows, which keeps neighbours in neighbouring rows.
    is_first = np.zeros(len(boxes), bool)
    is_first[first_runs] = True
    numbers = is_first.cumsum()[first_runs] - 1
    return numbers[boxes][starts_run.cumsum() - 1]
