"""The sites so far, and how well they serve the demand."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import progress
from ..neighbors.tree import Tree
from ..space.geodesy import Ellipsoid, on_ground
from .demand import Demand
from .mesh import Maximum, Mesh
from .options import Options
from .point_set import PointSet


class Network:
    """The existing sites and those added since. They serve either a set of points, or all the area of a mesh."""

    mean_gap: float
    worst_gap: float
    largest_circle: Maximum | None  # the largest empty one, when an area is served

    def __init__(self, sites: PointSet, served: PointSet | Mesh, options: Options, ellipsoid: Ellipsoid | None) -> None:
        self.options = options
        self.served = served
        self.least_gain = 1e-10 * np.abs(sites.positions).max()  # any less could be a rounding error
        self._ellipsoid = ellipsoid
        self._existing = Tree(sites.positions)
        self._added = Tree(sites.positions[:0])

        # A cell whose centre is outside the area has no weight. It is kept because the largest gap may lie in it.
        weights = served.sizes * served.cells.inside if isinstance(served, Mesh) else served.weights
        self.demand = Demand(served.positions, weights, self.gaps_at(served.positions), ellipsoid)

        # The gap that each point of the demand would have with a site on the option nearest to it.
        self.least_gaps = np.full(len(weights), np.inf)
        if served is options.mesh:  # every point of the demand is an option
            self.least_gaps[weights > 0] = 0
        elif len(options.positions):
            self.least_gaps[weights > 0] = self.distances_to(options.tree, served.positions[weights > 0])
        self._measure()

    def add(self, position: np.ndarray) -> None:
        self._added = Tree(np.vstack([self._added.coordinates, position]))
        gaps = np.minimum(self.demand.gaps, self.demand.distances_to(position))
        self.demand = replace(self.demand, gaps=gaps)
        self._measure()

    def gaps_at(self, positions: np.ndarray) -> np.ndarray:
        gaps = self.distances_to(self._existing, positions)
        if len(self._added.coordinates):
            return np.minimum(gaps, self.distances_to(self._added, positions))
        return gaps

    def distances_to(self, tree: Tree, positions: np.ndarray) -> np.ndarray:
        """From each position to the nearest point of the tree, on the ground."""
        chords = np.empty(len(positions))

        def measure(block: slice) -> None:
            chords[block] = tree.nearest(positions[block], 1)[0][:, 0]

        with progress.share(min(len(positions) / 2e6, 0.5)):
            progress.parallel(measure, progress.slices(len(positions), 50_000))
        return on_ground(chords, self._ellipsoid)

    def improvable_rows(self) -> np.ndarray:
        """The points of the demand whose gap some option would shorten."""
        return np.flatnonzero(self.demand.gaps > self.least_gaps + self.least_gain)

    def _measure(self) -> None:
        gaps = self.demand.gaps
        self.mean_gap = float(np.average(gaps, weights=self.demand.weights))
        if isinstance(self.served, Mesh):
            self.largest_circle = self.served.maximum(self.gaps_at, gaps)
            self.worst_gap = self.largest_circle.value
        else:
            self.largest_circle = None
            self.worst_gap = float(gaps.max())
