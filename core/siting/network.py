"""The sites so far, and the best next one under each goal. All places here are in space, as `cartesian` gives them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Union

import numpy as np

from .. import progress
from ..neighbors.tree import Tree
from ..space.geodesy import Ellipsoid, on_ground
from .cells import Mesh
from .demand import Demand

# How many options a search starts from, and how many it follows in each later round.
SEEDS = 600
FOLLOWED = (64, 32, 16, 8, 4, 4)
# Up to this many options are all tried, and up to this many points are never merged.
FEW = 2000

# The row of one of the listed places, or else x and y in the area's CRS.
Choice = Union[int, np.ndarray]


class Network:
    def __init__(
        self,
        sites: np.ndarray,
        demand: tuple[np.ndarray, np.ndarray] | None,
        mesh: Mesh | None,
        listed: np.ndarray,
        is_free: bool,
        ellipsoid: Ellipsoid | None,
    ) -> None:
        """`demand` is places and weights, or None for all of the mesh. Unless `is_free`, a site must be `listed`."""
        options = np.concatenate([listed, mesh.places[mesh.cells.inside]]) if mesh and is_free else listed
        self._listed = len(listed)
        self._trees, self._added, self._ellipsoid = [Tree(sites)], sites[:0], ellipsoid
        self._options, self._option_tree, self._free = options, Tree(options), mesh if is_free else None
        self._rounding = 1e-10 * np.abs(sites).max()  # a site must help by more than this
        self._whole = None if demand else mesh
        if mesh and not demand:
            # Cells whose centre is outside count for nothing, but the largest gap may lie in one.
            demand = mesh.places, mesh.sizes * mesh.cells.inside
        assert demand
        self.demand = Demand(*demand, self.gaps(demand[0]), ellipsoid)
        # The least distance that each point could ever have.
        self._least = np.full(len(demand[1]), np.inf)
        if len(options):
            self._least[demand[1] > 0] = self._nearest(self._option_tree, demand[0][demand[1] > 0])
        self._measure()

    def gaps(self, places: np.ndarray) -> np.ndarray:
        return np.min([self._nearest(tree, places) for tree in self._trees], axis=0)

    def add(self, place: np.ndarray) -> float:
        """Returns its distance to the nearest other site."""
        gap, self._added = float(self.gaps(place[None])[0]), np.vstack([self._added, place])
        self._trees[1:] = [Tree(self._added)]
        self.demand = replace(self.demand, distances=np.minimum(self.demand.distances, self.demand.distances_to(place)))
        self._measure()
        return gap

    def closing_largest_gap(self) -> Choice | None:
        if self._whole and self._free:
            return self._centre_of_gap
        if self._whole:
            gaps = self.gaps(self._options)
            return int(gaps.argmax()) if gaps.max(initial=0) > self._rounding else None
        if not len(rows := self._could_be_helped()):
            return None
        worst = rows[self.demand.distances[rows].argmax()]
        place = self.demand.places[worst : worst + 1]
        if self._free and self._least[worst] > self._rounding:  # it lies outside the area
            distances = partial(self._nearest, Tree(place))
            return self._free.summit(lambda places: -distances(places), -distances(self._free.places))[1]
        return self._choice(self._nearest_options(place)[0])

    def shortening_average(self) -> Choice | None:
        if not len(rows := self._could_be_helped()):
            return None
        demand = self.demand.only(rows)
        possible = demand.weights * (demand.distances - self._least[rows])
        if len(self._options) <= FEW:
            options = np.arange(len(self._options))
        else:
            # A site gains most near the neighbourhoods that have the most to gain.
            crowds = replace(demand, weights=possible).merged(demand.distances)
            options = self._nearest_options(crowds.places[_highest(crowds.weights, SEEDS)])
        options = self._climb(options, _simplified(demand, demand.distances), FOLLOWED, stride=1 / 4)
        # Seen from the finalists, the points close to them must no longer be merged.
        away = np.min([demand.distances_to(place) for place in self._options[options]], axis=0)
        rows = np.flatnonzero(away <= away.min() + 1.25 * demand.distances)
        near = _simplified(demand.only(rows), np.clip(away, demand.distances / 1000, demand.distances)[rows])
        # The last option is sure to help, whatever merging has hidden.
        sure = self._nearest_options(demand.places[possible.argmax()][None])
        options = np.r_[self._climb(options, near, FOLLOWED[-3:], stride=1 / 16), sure]
        gains = demand.gains(self._options[options])
        return self._refined(int(options[gains.argmax()]), near)

    def _climb(self, options: np.ndarray, demand: Demand, followed: tuple[int, ...], stride: float) -> np.ndarray:
        """Keep the best options and try those around them, at an ever smaller share of their gaps."""
        axes = np.eye(self._options.shape[1])
        for turn, count in enumerate(followed):
            options = options[_highest(demand.gains(self._options[options]), count)]
            places = self._options[options]
            steps = stride * 0.6**turn * self.gaps(places)[:, None, None] * np.r_[axes, -axes]
            options = np.union1d(options, self._nearest_options((places[:, None] + steps).reshape(-1, len(axes))))
        return options[_highest(demand.gains(self._options[options]), followed[-1])]

    def _refined(self, option: int, demand: Demand) -> Choice:
        """A better place between the options, if sites are free to lie there."""
        if not self._free:
            return self._choice(option)
        place, total = self._options[option], demand.weights.sum()
        heights = np.full(len(self._free.places), -np.inf)
        close = np.linalg.norm(self._free.places - place, axis=1) < 5 * self._free.radii
        heights[close] = demand.gains(self._free.places[close]) / total
        height, xy = self._free.summit(lambda places: demand.gains(places) / total, heights, rough=True)
        return xy if height > demand.gains(place[None])[0] / total * (1 + 1e-9) else self._choice(option)

    def _choice(self, option: int) -> Choice:
        if self._free and option >= self._listed:
            return self._free.cells.centres[self._free.cells.inside][option - self._listed]
        return int(option)

    def _measure(self) -> None:
        distances = self.demand.distances
        self.mean, self.worst = float(np.average(distances, weights=self.demand.weights)), float(distances.max())
        if self._whole:
            self.worst, self._centre_of_gap = self._whole.summit(self.gaps, distances)

    def _could_be_helped(self) -> np.ndarray:
        return np.flatnonzero(self.demand.distances > self._least + self._rounding)

    def _nearest(self, tree: Tree, places: np.ndarray) -> np.ndarray:
        chords = np.empty(len(places))
        for block in progress.slices(len(places), 50_000):
            chords[block] = tree.nearest(places[block], 1)[0][:, 0]
            progress.advance(len(chords[block]) / 2e6)
        return on_ground(chords, self._ellipsoid)

    def _nearest_options(self, places: np.ndarray) -> np.ndarray:
        return np.unique(self._option_tree.nearest(places, 1)[1])


def _simplified(demand: Demand, scales: np.ndarray) -> Demand:
    return demand.merged(scales / 8) if len(scales) > FEW else demand


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-values, kind="stable")[:count]
