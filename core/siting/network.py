"""The best next site for each goal: to shorten the average distance, or to close the largest gap.

The average is found by hill climbing from the neighbourhoods with the most to gain, which has no proven bound. Points
far from any site are merged during the climb, but not for the final choice or the figures.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from .. import progress
from ..neighbors.kdtree import Tree
from ..sorting import distinct_keys
from ..space.geodesy import Ellipsoid, on_ground
from ..space.metric import Metric
from .study_area import Mesh, Points, highest

# Up to this many options are all tried, and up to this many points of demand are never merged.
FEW = 2000
# Among more options, the search starts from this many.
SEEDS = 600
# How many options each round of a climb keeps.
FIRST_CLIMB = (64, 32, 16, 8, 4, 4)
FINAL_CLIMB = (8, 4, 4)

# Points are measured in blocks of this many, each against only the sites that are near enough to help it.
BLOCK = 192
# Large odd numbers, with which a row of integers is hashed to one.
HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xFF51AFD7ED558CCD], np.uint64)


@dataclass(frozen=True)
class Demand:
    """The weighted points to serve, each with its gap to the nearest site. Nearby points in nearby rows are fastest."""

    positions: np.ndarray
    weights: np.ndarray
    gaps: np.ndarray
    ellipsoid: Ellipsoid | None

    def only(self, rows: np.ndarray) -> Demand:
        return Demand(self.positions.take(rows, axis=0), self.weights[rows], self.gaps[rows], self.ellipsoid)

    def distances_to(self, sites: np.ndarray) -> np.ndarray:
        """From each point to the nearest of a few positions."""
        return on_ground(cdist(sites, self.positions).min(axis=0), self.ellipsoid)

    def merged(self, box_sizes: np.ndarray) -> Demand:
        """Replace the points that share a box by one at their centre of weight.

        Each point has its own box size. Its box is a cell of a grid with that spacing, rounded down to a power of two.
        """
        exponents = np.frexp(box_sizes)[1] - 1
        cells = np.column_stack([np.floor(np.ldexp(self.positions, -exponents[:, None])), exponents])
        first_rows, boxes = distinct_keys(cells.astype(np.int64).view(np.uint64) @ HASH_FACTORS[: cells.shape[1]])
        boxes = first_rows.argsort().argsort()[boxes]  # in the order of their first rows, so neighbours stay together
        weights = np.bincount(boxes, self.weights)
        *axes, gaps = (np.bincount(boxes, self.weights * values) / weights for values in (*self.positions.T, self.gaps))
        return Demand(np.column_stack(axes), weights, gaps, self.ellipsoid)

    def simplified(self, scales: np.ndarray) -> Demand:
        """Merge points that are much closer together than their scale, unless there are few."""
        return self.merged(scales / 8) if len(scales) > FEW else self

    def seen_from(self, sites: np.ndarray) -> Demand:
        """What a site near these positions could help, in full detail close to them and merged far away."""
        distances = self.distances_to(sites)
        in_reach = np.flatnonzero(distances <= distances.min() + 1.25 * self.gaps)
        scales = np.clip(distances, self.gaps / 1000, self.gaps)
        return self.only(in_reach).simplified(scales[in_reach])

    def gains(self, sites: np.ndarray) -> np.ndarray:
        """For a new site at each of these positions, taken alone, the weighted distance that it would save."""
        centres, reaches = self._blocks
        in_reach = cdist(centres, sites) < reaches[:, None]
        gains = np.zeros(len(sites))
        for block in np.flatnonzero(in_reach.any(axis=1)):
            rows = slice(block * BLOCK, (block + 1) * BLOCK)
            near = in_reach[block]
            saved = self.gaps[rows] - on_ground(cdist(sites[near], self.positions[rows]), self.ellipsoid)
            gains[near] += np.einsum("ij,j->i", np.maximum(saved, 0, out=saved), self.weights[rows])
        progress.advance(0.02)
        return gains

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre of each block, and how far from it a site can be and still help one of its points."""
        starts = np.arange(0, len(self.positions), BLOCK)
        low = np.minimum.reduceat(self.positions, starts)
        high = np.maximum.reduceat(self.positions, starts)
        return (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2 + np.maximum.reduceat(self.gaps, starts)


class Network:
    """The existing sites, of which there may be none, and those added since. They serve points, or a mesh's centres.

    The options for a new site are the `listed` points. If it may go `anywhere` in the area, the centres there are
    options too, and the place that is chosen may lie between them.
    """

    def __init__(
        self, sites: Points, served: Points, listed: Points, mesh: Mesh | None, anywhere: bool, metric: Metric
    ) -> None:
        self._ellipsoid = metric.ellipsoid
        self._served_area = mesh if mesh and served is mesh.centres else None
        self._allowed_area = mesh if anywhere else None
        self._listed = listed
        self._centres = mesh.centres if mesh and anywhere else listed.only([])
        self._inside = np.flatnonzero(self._centres.weights)
        self._options = np.concatenate([listed.positions, self._centres.positions[self._inside]])
        self._option_tree = Tree(self._options)
        self._existing = Tree(sites.positions)
        self._added = Tree(sites.positions[:0])
        self._has_sites = len(sites) > 0
        self._least_gain = 1e-10 * np.abs((sites or served).positions).max()  # any less could be a rounding error

        if not sites:
            # Every gap is this one at first, which any site shortens. So the best site is the weighted median.
            span = np.linalg.norm(np.ptp(np.concatenate([served.positions, self._options]), axis=0), keepdims=True)
            self._first_gap = on_ground(span, self._ellipsoid)[0] * 1.01 + 2 * self._least_gain or 1.0
        self.demand = Demand(served.positions, served.weights, self._gaps_at(served.positions), self._ellipsoid)

        # The gap that each point of the demand would have with a site on the option nearest to it.
        has_weight = served.weights > 0
        self._least_gaps = np.where(has_weight, 0, np.inf)
        if not (self._served_area and anywhere):  # else each is an option itself
            self._least_gaps[has_weight] = self._distances_to(self._option_tree, served.positions[has_weight])

        self.gaps: list[float] = []  # from each added site to the nearest before it; NaN if there was none
        self.means: list[float] = []  # the average gap of the demand: at first, and then after each added site
        self.worsts: list[float] = []  # its largest gap, likewise
        self._measure()

    def add_sites(self, count: int, goal: str) -> Iterator[Points]:
        """Add the best site again and again, as long as one would help."""
        for _ in progress.steps(range(count)):
            # Until there is a site, no gap is larger than another.
            site = self._close_largest_gap() if goal == "gap" and self._has_sites else self._shorten_average()
            if not site:
                return
            self.gaps.append(self._gaps_at(site.positions)[0] if self._has_sites else np.nan)
            self._has_sites = True
            self._added = Tree(np.concatenate([self._added.coordinates, site.positions]))
            gaps = np.minimum(self.demand.gaps, self.demand.distances_to(site.positions))
            self.demand = replace(self.demand, gaps=gaps)
            self._measure()
            yield site

    def _measure(self) -> None:
        gaps = self.demand.gaps
        worst = gaps.max()
        if self._served_area:
            worst, self._centre_of_largest_gap = self._served_area.maximum(self._gaps_at, gaps)
        self.means.append(float(np.average(gaps, weights=self.demand.weights)) if self._has_sites else np.nan)
        self.worsts.append(worst if self._has_sites else np.nan)

    def _close_largest_gap(self) -> Points | None:
        if self._served_area and self._allowed_area:
            return self._centre_of_largest_gap
        if self._served_area:
            gaps = self._gaps_at(self._options)
            return self._option(gaps.argmax()) if gaps.max(initial=0) > self._least_gain else None

        rows = self._improvable_rows()
        if not len(rows):
            return None
        worst = rows[self.demand.gaps[rows].argmax()]
        position = self.demand.positions[[worst]]
        if not self._allowed_area or self._least_gaps[worst] <= self._least_gain:  # a point inside is an option itself
            return self._option(self._options_nearest_to(position)[0])

        def closeness(positions: np.ndarray) -> np.ndarray:
            return -self._distances_to(Tree(position), positions)

        _, nearest_in_area = self._allowed_area.maximum(closeness, closeness(self._allowed_area.centres.positions))
        return nearest_in_area

    def _shorten_average(self) -> Points | None:
        rows = self._improvable_rows()
        if not len(rows):
            return None
        demand = self.demand.only(rows)
        possible_gains = demand.weights * (demand.gaps - self._least_gaps[rows])

        seeds = np.arange(len(self._options))
        if len(seeds) > FEW:
            neighbourhoods = replace(demand, weights=possible_gains).merged(demand.gaps)
            seeds = self._options_nearest_to(neighbourhoods.positions[highest(neighbourhoods.weights, SEEDS)])
        progress.advance(0.4)
        finalists = self._climb(seeds, demand.simplified(demand.gaps), FIRST_CLIMB, first_stride=1 / 4)
        local_demand = demand.seen_from(self._options[finalists])
        finalists = self._climb(finalists, local_demand, FINAL_CLIMB, first_stride=1 / 16)

        # Merging points can hide a gain, but the option nearest to the neediest point is sure to help.
        finalists = np.append(finalists, self._options_nearest_to(demand.positions[[possible_gains.argmax()]]))
        winner = self._option(finalists[demand.gains(self._options[finalists]).argmax()])
        return _refined(winner, self._allowed_area, local_demand) if self._allowed_area else winner

    def _climb(self, tried: np.ndarray, demand: Demand, counts: tuple[int, ...], first_stride: float) -> np.ndarray:
        """In each round, keep the best options and try those a stride away. A stride is a share of an option's gap."""
        axes = np.eye(self._options.shape[1])
        for round_number, count in enumerate(counts):
            kept = tried[highest(demand.gains(self._options[tried]), count)]
            strides = first_stride * 0.6**round_number * self._gaps_at(self._options[kept])
            around = [self._options[kept] + strides[:, None] * direction for direction in (*axes, *-axes)]
            tried = np.union1d(kept, self._options_nearest_to(np.concatenate(around)))
        return tried[highest(demand.gains(self._options[tried]), counts[-1])]

    def _improvable_rows(self) -> np.ndarray:
        """The points of the demand whose gap some option would shorten."""
        return np.flatnonzero(self.demand.gaps > self._least_gaps + self._least_gain)

    def _option(self, number: int | np.intp) -> Points:
        if number < len(self._listed):
            return self._listed.only([number])
        return self._centres.only([self._inside[number - len(self._listed)]])

    def _options_nearest_to(self, positions: np.ndarray) -> np.ndarray:
        return np.unique(self._option_tree.nearest(positions, 1)[1])

    def _gaps_at(self, positions: np.ndarray) -> np.ndarray:
        gaps = [self._distances_to(tree, positions) for tree in (self._existing, self._added) if len(tree.coordinates)]
        return np.min(gaps, axis=0) if gaps else np.full(len(positions), self._first_gap)

    def _distances_to(self, tree: Tree, positions: np.ndarray) -> np.ndarray:
        """From each position to the nearest point of the tree, on the ground."""
        with progress.share(min(len(positions) / 2e6, 0.5)):
            chords, _ = tree.closest(positions)
        return on_ground(chords, self._ellipsoid)


def _refined(site: Points, mesh: Mesh, demand: Demand) -> Points:
    """The site, or a better point beside it."""
    total_weight = demand.weights.sum()

    def mean_gain(positions: np.ndarray) -> np.ndarray:
        return demand.gains(positions) / total_weight

    close = cdist(site.positions, mesh.centres.positions)[0] < 5 * mesh.radii
    gains = np.full(len(close), -np.inf)
    gains[close] = mean_gain(mesh.centres.positions[close])
    gain, beside = mesh.maximum(mean_gain, gains, rough=True)
    return beside if gain > mean_gain(site.positions)[0] * (1 + 1e-9) else site  # by more than a rounding error
