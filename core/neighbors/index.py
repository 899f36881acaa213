"""The k nearest neighbours of query points among distinct locations, a block of query points at a time.

A neighbourhood takes in all that tie with the k-th neighbour. A location's `weight` is the number of neighbours that
it counts as, and a query's `width` is the number of locations that it fetches.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import TypeVar, cast

import numpy as np

from ..progress import parallel, slices
from ..space.geodesy import Ellipsoid, cartesian, on_ground
from ..space.geometry import Geometries, Shapes, as_shapes
from .kdtree import FEWEST_QUERIES, LOCATIONS_PER_TILE, Tiling, Tree, chords_between
from .locations import Locations
from .shape_search import ShapeSearch

# Query points times neighbours in one block: small enough for the CPU's cache.
BLOCK_ENTRIES = 150_000

Outcome = TypeVar("Outcome")
ByK = dict[int, np.ndarray]  # an array for each number of neighbours


@dataclass(frozen=True)
class Neighborhoods:
    """The neighbourhoods of some query points, for one or more values of k.

    Each column of `nearest` lists the locations around one query point, nearest first. The first
    `sizes[k]` of them are its neighbourhood at k. Distances are not kept: they would take four times
    the memory, and measuring them again is cheap.
    """

    rows: np.ndarray  # which of the query points the columns are
    nearest: np.ndarray
    sizes: ByK
    fitted: bool  # the query points are the locations themselves, each first in its own column
    involved: np.ndarray | None = None  # once packed, the locations that `nearest` indexes

    def packed(self) -> Neighborhoods:
        """The same in less memory. A batch involves a few thousand locations, so two bytes can number them."""
        first = self.nearest.min()
        offsets = self.nearest - first
        is_involved = np.zeros(offsets.max() + 1, bool)
        is_involved[offsets] = True
        involved = np.flatnonzero(is_involved)
        numbers = np.empty(len(is_involved), np.min_scalar_type(len(involved)))
        numbers[involved] = np.arange(len(involved))
        involved = (involved + first).astype(np.int32)
        return replace(self, rows=self.rows.astype(np.int32), nearest=numbers.take(offsets), involved=involved)

    def gather(self, per_location: np.ndarray, depth: int | None = None) -> np.ndarray:
        """The values of the first `depth` locations in each column."""
        values = per_location if self.involved is None else per_location.take(self.involved, axis=0)
        return values.take(self.nearest[:depth], axis=0)


class NeighborIndex:
    """Answers which locations are around a query point, and how far away they are.

    Of shapes it knows only the nearest and the k-distances. Whole neighbourhoods, which the LOF needs, are for points.
    """

    def __init__(self, locations: Locations, weights: np.ndarray, ellipsoid: Ellipsoid | None) -> None:
        self.locations = locations
        self.coordinates = locations.coordinates
        self.shapes = locations.shapes
        self.weights = weights
        self.tolerance = locations.tolerance
        self.ellipsoid = ellipsoid
        self.total = int(weights.sum())  # points or locations, as they are counted
        self.has_stacks = self.total > len(weights)
        # One value for all locations. A `joined` index has one for each, as its groups differ.
        self.group_sizes = np.array([len(locations)])
        self.tolerances = np.array([locations.tolerance])
        self._ground = partial(on_ground, ellipsoid=ellipsoid)

    @cached_property
    def _tree(self) -> Tree:
        """Shapes need none, and nor may a group that is fitted in a `joined` index."""
        return Tree(self.coordinates)

    @cached_property
    def _shape_search(self) -> ShapeSearch:
        return ShapeSearch(cast(Shapes, self.shapes), self.weights, self.ellipsoid)

    def __len__(self) -> int:
        return len(self.coordinates)

    def counted(self, per_location: np.ndarray) -> np.ndarray:
        """Each value repeated by its location's weight. Quartiles and ranks are taken over these."""
        return per_location.repeat(self.weights.astype(np.intp)) if self.has_stacks else per_location

    def by_feature(self, per_location: np.ndarray) -> np.ndarray:
        """Each value repeated for every feature on its location. A percent is taken over these."""
        locations = self.locations
        return per_location.repeat(locations.counts) if len(locations.of_point) > len(self) else per_location

    def nearest_locations(self, geometries: Geometries) -> np.ndarray:
        """The location that is nearest to each new point or shape."""
        if self.shapes:
            return self._shape_search.from_others(as_shapes(geometries), 1)[1]
        return self._tree.closest(self.queries(geometries))[1]

    def k_distances(self, k: int, new: Geometries | None = None) -> np.ndarray:
        """The distance to the k-th neighbour among the locations: from each of those, or from each new geometry."""
        if not self.shapes:
            chords = self._kth_chords(self.coordinates if new is None else self.queries(new), k, fitted=new is None)
        elif new is None:
            chords = self._shape_search.among_themselves(k)
        else:
            chords, _ = self._shape_search.from_others(as_shapes(new), k)
        return np.where(chords <= self.tolerances, 0, self._ground(chords))

    def queries(self, points: Geometries) -> np.ndarray:
        """New points in the metric's coordinates, as query points."""
        return cartesian(cast(np.ndarray, points), self.ellipsoid)

    def _kth_chords(self, queries: np.ndarray, k: int, *, fitted: bool) -> np.ndarray:
        """`fitted`: the query points are the locations themselves."""
        width = min(k + fitted, len(self))
        kth = np.empty(len(queries))
        tree = self._tree  # built here, and not by each thread
        tiling = None if fitted else Tiling.of_cells(tree, queries, width + 1)

        def measure(block: slice) -> None:
            chords, nearest = self._nearest(queries[block], width + bool(tiling), tiling)
            kth[block] = self._k_chords(chords, nearest, [k], fitted)[k]

        parallel(measure, _blocks(len(queries), k))
        return kth

    def visit_neighborhoods(
        self, visit: Callable[[Neighborhoods, ByK], Outcome], ks: Sequence[int], new_points: np.ndarray | None = None
    ) -> list[Outcome]:
        """Call `visit` on all cores with each batch of neighbourhoods and its k-distances.

        The neighbourhoods are those of `new_points`, or without them those of the locations themselves.
        """
        fitted = new_points is None
        queries = self.coordinates if new_points is None else new_points
        width = max(ks) + fitted + 1  # one location more than needed reveals whether a tie runs on
        tiling = Tiling.of_locations(self._tree, width) if fitted else Tiling.of_cells(self._tree, queries, width)
        if not tiling and len(queries) >= FEWEST_QUERIES:
            # If a sample shows many ties, as among rounded coordinates, start wider: it saves a second query.
            sample = queries[:: len(queries) // 100]
            chords, nearest = self._nearest(sample, min(width, len(self)), None)
            ties = chords[-1] <= self._k_chords(chords, nearest, ks, fitted)[max(ks)] + self.tolerance
            width = _wider(width) if ties.mean() > 0.4 else width

        def visit_block(block: slice) -> list[Outcome]:
            rows = self._tree.leaf_order[block] if fitted else np.arange(block.start, block.stop)
            if fitted and tiling:
                rows = tiling.arrange(rows)
            return [visit(*batch) for batch in self._neighborhoods(queries, rows, width, tiling, ks, fitted)]

        return list(chain.from_iterable(parallel(visit_block, _blocks(len(queries), max(ks)))))

    def _neighborhoods(
        self, queries: np.ndarray, rows: np.ndarray, width: int, tiling: Tiling | None, ks: Sequence[int], fitted: bool
    ) -> Iterator[tuple[Neighborhoods, ByK]]:
        """Yield batches of neighbourhoods with their k-distances. Where a tie runs on, query again, more widely.

        On a stack of more than k the k-distance is 0, which would make densities infinite. The
        distance to the nearest other location stands in for it.
        """
        width = min(width, len(self))
        chords, nearest = self._nearest(queries.take(rows, axis=0), width, tiling)
        k_chords = self._k_chords(chords, nearest, ks, fitted)
        tolerance = self.tolerances.take(rows, mode="clip")
        sizes = {k: _count(chords <= chord + tolerance) for k, chord in k_chords.items()}
        k_distances = {k: self._ground(np.maximum(chord, chords[1])) for k, chord in k_chords.items()}

        tied = rows[sizes[max(ks)] == width]
        if width < len(self) and len(tied):
            for piece in _blocks(len(tied), _wider(width)):
                yield from self._neighborhoods(queries, tied[piece], _wider(width), None, ks, fitted)
            done = np.flatnonzero(sizes[max(ks)] < width)
            rows = rows[done]
            nearest = nearest.take(done, axis=1)
            sizes, k_distances = ({k: by_k[k][done] for k in ks} for by_k in (sizes, k_distances))
        if len(rows):
            yield Neighborhoods(rows, nearest, sizes, fitted), k_distances

    def distances(self, queries: np.ndarray, around: Neighborhoods) -> np.ndarray:
        """The distance from each query point to each of its `nearest`."""
        return self._ground(chords_between(queries.take(around.rows, axis=0), around.gather(self.coordinates)))

    def distances_to(self, targets: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """The distance from each query point to the nearest location where `targets` is true; NaN if there is none."""
        if not targets.any():
            return np.full(len(queries), np.nan)
        return self._ground(Tree(self.coordinates.compress(targets, axis=0)).closest(queries)[0])

    def _nearest(self, queries: np.ndarray, width: int, tiling: Tiling | None) -> tuple[np.ndarray, np.ndarray]:
        """Chords and indices with a column for each query point, so that the first k rows lie together in memory."""
        if tiling:
            return tiling.nearest(queries, width)
        chords, nearest = self._tree.nearest(queries, width)
        return np.ascontiguousarray(chords.T), np.ascontiguousarray(nearest.T)

    def _k_chords(self, chords: np.ndarray, nearest: np.ndarray, ks: Sequence[int], fitted: bool) -> ByK:
        """For each k, the chord from each query point to its k-th neighbour."""
        if not self.has_stacks:
            return {k: chords[k - 1 + fitted] for k in ks}
        reached = self.weights.take(nearest)
        reached[0] -= fitted  # a point is never its own neighbour
        for row, above in zip(reached[1:], reached):  # several times as fast as cumsum down the columns
            row += above
        columns = np.arange(chords.shape[1])
        return {k: chords[_count(reached[: k + 1] < k), columns] for k in ks}


def joined(indexes: Sequence[NeighborIndex]) -> NeighborIndex:
    """Several small indexes of points as one, so that thousands of groups do not each pay numpy's overhead.

    An extra coordinate holds them so far apart that no neighbourhood reaches from one into another.
    """
    if len(indexes) == 1:
        return indexes[0]
    sizes = [len(index) for index in indexes]
    coordinates = np.concatenate([index.coordinates for index in indexes])
    apart = 8 * np.abs(coordinates).max() * np.arange(len(indexes)).repeat(sizes)
    weights = np.concatenate([index.weights for index in indexes])
    tolerances = np.repeat([index.tolerance for index in indexes], sizes)
    locations = Locations(np.column_stack([coordinates, apart]), weights, np.empty(0), tolerances.max())
    whole = NeighborIndex(locations, weights, indexes[0].ellipsoid)
    whole.group_sizes = np.repeat(sizes, sizes)
    whole.tolerances = tolerances
    return whole


def _wider(width: int) -> int:
    return width + 4 + width // 4


def _blocks(count: int, neighbors: int) -> list[slice]:
    """Cut the query points into blocks that suit this many neighbours, and can be halved down to tiles."""
    tiles = BLOCK_ENTRIES // LOCATIONS_PER_TILE // (neighbors + 2)
    return slices(count, LOCATIONS_PER_TILE * 2 ** (tiles // 2).bit_length())


def _count(mask: np.ndarray) -> np.ndarray:
    """The number of true values in each column. Summing in the smallest type is several times as fast."""
    return mask.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(mask)))
