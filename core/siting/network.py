"""The state of the search: the sites so far, the demand that they serve, and where a new site may go.

`xy` is in a layer's own CRS, and `coordinates` are the metric's. `positions` are what `cartesian` makes of those.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ...language import number, tr
from .. import progress
from ..errors import InvalidArgumentError
from ..neighbors.kdtree import Tree
from ..neighbors.locations import distinct_locations
from ..placement import converted
from ..records import Records
from ..sorting import distinct_keys
from ..space.area import Area
from ..space.geodesy import Ellipsoid, cartesian, on_ground
from ..space.metric import Crs, Metric, Transform, truly_inside
from .study_area import Maximum, Mesh

# Points are measured in blocks of this many, each against only the sites that are near enough to help it.
BLOCK = 192
# Few enough for Cancel to be heard inside a ring of sites, where all are about as near and the tree is of no help.
QUERIES_PER_TASK = 4000
# Large odd numbers, with which a row of integers is hashed to one.
HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xFF51AFD7ED558CCD], np.uint64)


@dataclass(frozen=True)
class PointSet:
    """A layer's distinct locations with their weights, in an order that does not depend on that of its rows."""

    source: Records  # in its own CRS
    converted: Records  # in the metric's coordinates
    rows: np.ndarray  # the record that stands for the location
    coordinates: np.ndarray
    positions: np.ndarray
    weights: np.ndarray  # summed over the location's records

    @classmethod
    def of(cls, source: Records, metric: Metric, transform: Transform, weights: np.ndarray | None = None) -> PointSet:
        """Rows whose weight is NaN or 0 are left out."""
        placed = converted(replace(source, coordinates=source.coordinates[:, :2]), metric, transform)
        placed.check_any_usable()
        coordinates = placed.coordinates

        if weights is None:
            weights = np.ones(len(coordinates))
        if impossible := int(np.count_nonzero((weights < 0) | np.isinf(weights))):
            text = tr(
                "“{layer}” has weights that are negative or infinite: {impossible}. "
                "Correct them, or choose another field."
            )
            raise InvalidArgumentError(text.format(layer=source.name, impossible=number(impossible)))
        rows = np.flatnonzero(placed.usable & (weights > 0))
        if not len(rows):
            text = tr("No usable point of “{layer}” has a weight above 0. Choose a field that holds numbers, or none.")
            raise InvalidArgumentError(text.format(layer=source.name))
        rows = rows[weights[rows].argsort(kind="stable")]  # the rounding of a sum depends on the order of its terms
        relative_weights = weights[rows] / weights[rows].max()  # so that no sum overflows

        locations = distinct_locations(coordinates[rows])
        _, firsts = np.unique(locations.of_point, return_index=True)
        return cls(
            source=source,
            converted=placed,
            rows=rows[firsts],
            coordinates=locations.coordinates,
            positions=cartesian(locations.coordinates, metric.ellipsoid),
            weights=np.bincount(locations.of_point, relative_weights),
        )

    def within(self, area: Area, transform: Transform) -> PointSet:
        """The locations that lie in the area or on its boundary."""
        xy = self.source.coordinates[self.rows, :2]
        covered = area.covers(transform(xy, self.source.crs, area.crs), transform)
        kept = truly_inside(covered, xy, self.source.crs, area.crs, transform)
        return replace(
            self,
            rows=self.rows[kept],
            coordinates=self.coordinates[kept],
            positions=self.positions[kept],
            weights=self.weights[kept],
        )


@dataclass(frozen=True)
class Demand:
    """The weighted points to serve, each with its gap to the nearest site. Nearby points in nearby rows are fastest."""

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
    first_rows, boxes = distinct_keys(hashes)
    # Number the boxes in the order of their first rows, which keeps neighbours in neighbouring rows.
    return first_rows.argsort().argsort()[boxes]


@dataclass(frozen=True)
class NewSite:
    xy: np.ndarray
    crs: Crs  # of the layer or the area that it was taken from
    row: int | None = None  # in that layer


class Options:
    """Where a site may go, by number: first the listed ones, and then the mesh's centres in the area.

    The listed points are the candidates, or else the points to serve. With a mesh, a site may also go anywhere
    between the options.
    """

    def __init__(self, listed: PointSet | None, mesh: Mesh | None) -> None:
        self._listed = listed
        self.mesh = mesh
        positions = []
        if listed:
            positions.append(listed.positions)
        if mesh:
            positions.append(mesh.positions[mesh.cells.inside])
        self.positions = np.concatenate(positions)
        self.tree = Tree(self.positions)

    def nearest_to(self, positions: np.ndarray) -> np.ndarray:
        """The numbers of the options that are the nearest to one of these positions."""
        _, numbers = self.tree.nearest(positions, 1)
        return np.unique(numbers)

    def site_at(self, option: int) -> NewSite:
        if self._listed:
            if option < len(self._listed.rows):
                row = int(self._listed.rows[option])
                return NewSite(self._listed.source.coordinates[row, :2], self._listed.source.crs, row)
            option -= len(self._listed.rows)
        if not self.mesh:
            raise IndexError(option)
        return NewSite(self.mesh.cells.centres[self.mesh.cells.inside][option], self.mesh.crs)


class Network:
    """The existing sites and those added since. They serve either a set of points, or all the area of a mesh."""

    def __init__(
        self, sites: np.ndarray, served: PointSet | Mesh, options: Options, ellipsoid: Ellipsoid | None
    ) -> None:
        """`sites` are the positions of the existing ones, of which there may be none."""
        self.options = options
        self.served = served
        largest_coordinate = np.abs(sites if len(sites) else served.positions).max()
        self.least_gain = 1e-10 * largest_coordinate  # any less could be a rounding error
        self.has_sites = len(sites) > 0
        self.largest_circle: Maximum | None = None  # the largest empty one, when an area is served
        self.gaps: list[float] = []  # from each added site to the nearest before it; NaN if there was none
        self.means: list[float] = []  # the average gap of the demand: at first, and then after each added site
        self.worsts: list[float] = []  # its largest gap, likewise
        self._ellipsoid = ellipsoid
        self._existing = Tree(sites)
        self._added = Tree(sites[:0])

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
        self.gaps.append(self.gaps_at(position[None])[0] if self.has_sites else np.nan)
        self.has_sites = True
        self._added = Tree(np.vstack([self._added.coordinates, position]))
        gaps = np.minimum(self.demand.gaps, self.demand.distances_to(position))
        self.demand = replace(self.demand, gaps=gaps)
        self._measure()

    def gaps_at(self, positions: np.ndarray) -> np.ndarray:
        gaps = [self.distances_to(tree, positions) for tree in (self._existing, self._added) if len(tree.coordinates)]
        return np.minimum.reduce(gaps) if gaps else np.full(len(positions), self._beyond_all)

    @cached_property
    def _beyond_all(self) -> float:
        """The gap without any site. It is the same for all, so the site that saves most is the weighted median."""
        span = np.linalg.norm(np.ptp(np.concatenate([self.served.positions, self.options.positions]), axis=0))
        return float(on_ground(np.array([span]), self._ellipsoid)[0]) * 1.01 + 2 * self.least_gain or 1.0

    def distances_to(self, tree: Tree, positions: np.ndarray) -> np.ndarray:
        """From each position to the nearest point of the tree, on the ground."""
        chords = np.empty(len(positions))

        def measure(block: slice) -> None:
            chords[block] = tree.nearest(positions[block], 1)[0][:, 0]

        with progress.share(min(len(positions) / 2e6, 0.5)):
            progress.parallel(measure, progress.slices(len(positions), QUERIES_PER_TASK))
        return on_ground(chords, self._ellipsoid)

    def improvable_rows(self) -> np.ndarray:
        """The points of the demand whose gap some option would shorten."""
        return np.flatnonzero(self.demand.gaps > self.least_gaps + self.least_gain)

    def _measure(self) -> None:
        gaps = self.demand.gaps
        if isinstance(self.served, Mesh):
            self.largest_circle = self.served.maximum(self.gaps_at, gaps)
        worst = self.largest_circle.value if self.largest_circle else gaps.max()
        self.means.append(float(np.average(gaps, weights=self.demand.weights)) if self.has_sites else np.nan)
        self.worsts.append(worst if self.has_sites else np.nan)
