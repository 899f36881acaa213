"""Weighted points to serve, and how much a new site would shorten their distances."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from .. import progress
from ..space.geodesy import Ellipsoid, on_ground

# Rows are measured so many at a time, against only the sites that can help one of them.
BLOCK = 192
# Large odd numbers, which turn the position and size of a box into one key.
MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xFF51AFD7ED558CCD], np.uint64)


@dataclass(frozen=True)
class Demand:
    places: np.ndarray  # in space, with neighbours mostly in neighbouring rows
    weights: np.ndarray
    distances: np.ndarray  # to the nearest site
    ellipsoid: Ellipsoid | None

    def only(self, rows: np.ndarray) -> Demand:
        return Demand(self.places.take(rows, axis=0), self.weights[rows], self.distances[rows], self.ellipsoid)

    def distances_to(self, place: np.ndarray) -> np.ndarray:
        return on_ground(cdist(place[None], self.places)[0], self.ellipsoid)

    def merged(self, sizes: np.ndarray) -> Demand:
        """One point, at their centre of weight, for all that share a box of between half their size and their size."""
        levels = np.frexp(sizes)[1] - 1
        boxes = np.column_stack([np.floor(np.ldexp(self.places, -levels[:, None])), levels])
        box = np.unique(boxes.astype(np.int64).view(np.uint64) @ MIXERS[: boxes.shape[1]], return_inverse=True)[1]
        first, rows = np.full(box.max() + 1, len(box)), np.arange(len(box))
        np.minimum.at(first, box, rows)
        box = np.cumsum(first[box] == rows)[first[box]] - 1  # in the order of their rows, to keep neighbours together
        weights = np.bincount(box, self.weights)
        means = [np.bincount(box, self.weights * values) / weights for values in (*self.places.T, self.distances)]
        return Demand(np.column_stack(means[:-1]), weights, means[-1], self.ellipsoid)

    def gains(self, sites: np.ndarray) -> np.ndarray:
        """For each of these sites alone, the weighted distance that it would save."""
        centres, reaches = self._blocks
        gains, matters = np.zeros(len(sites)), cdist(centres, sites) < reaches[:, None]
        for block in np.flatnonzero(matters.any(axis=1)):
            rows, near = slice(block * BLOCK, (block + 1) * BLOCK), matters[block]
            saved = self.distances[rows] - on_ground(cdist(sites[near], self.places[rows]), self.ellipsoid)
            gains[near] += np.einsum("ij,j->i", np.maximum(saved, 0, out=saved), self.weights[rows])
        progress.advance(0.02)
        return gains

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre of each block of rows, and how far from it a site can still help one of them."""
        starts = np.arange(0, len(self.places), BLOCK)
        low, high = np.minimum.reduceat(self.places, starts), np.maximum.reduceat(self.places, starts)
        return (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2 + np.maximum.reduceat(self.distances, starts)
