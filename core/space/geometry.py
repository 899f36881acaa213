"""Points, lines and polygons as plain arrays, and a point on each.

A shape is the geometry of one row. It is made of paths: single points, lines, and the closed rings of polygons.
Every vertex starts an edge, which leads to the next vertex of its path. That of a path's last vertex has no length.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Union

import numpy as np

from .. import progress
from .metric import Crs

# Squares of larger coordinates could overflow.
MAX_COORDINATE = 1e100

# Cutting edges into pieces adds at most about this many vertices, however long they are.
MOST_ADDED_VERTICES = 1_000_000

# A review identifies a shape by its inner point, which must not jump when an export rounds the coordinates.
TIE_BREAK = 1e-3  # of two parts whose sizes differ by less than about this share, the western one wins
CLEARANCE = 1e-3  # the point's line keeps this share of a polygon's height away from its corners


class Kind(IntEnum):
    """What a path is. The number is its dimension, except for a hole."""

    POINT = 0
    LINE = 1
    SHELL = 2  # the first ring of a polygon
    HOLE = 3  # a further ring of the same polygon


@dataclass(frozen=True, eq=False)
class Shapes:
    """A shape for each of `count` rows. A row without paths has none."""

    count: int
    vertices: np.ndarray  # x and y, path after path
    sizes: np.ndarray  # for each path, the number of its vertices
    kinds: np.ndarray  # its Kind
    rows: np.ndarray  # and the row that it belongs to, in ascending order

    @classmethod
    def joined(cls, batches: Sequence[Shapes]) -> Shapes:
        """The rows of all the batches, one after another."""
        counts = np.array([batch.count for batch in batches])
        return cls(
            int(counts.sum()),
            np.concatenate([batch.vertices for batch in batches]),
            np.concatenate([batch.sizes for batch in batches]),
            np.concatenate([batch.kinds for batch in batches]),
            np.concatenate([batch.rows + first for batch, first in zip(batches, counts.cumsum() - counts)]),
        )

    def __len__(self) -> int:
        return self.count

    def __bool__(self) -> bool:
        """True even without rows, so that `if records.shapes` asks whether there are any."""
        return True

    @cached_property
    def firsts(self) -> np.ndarray:
        """The first vertex of each path."""
        return self.sizes.cumsum() - self.sizes

    @property
    def lasts(self) -> np.ndarray:
        return self.firsts + self.sizes - 1

    @cached_property
    def path_counts(self) -> np.ndarray:
        """The number of paths of each row."""
        return np.bincount(self.rows, minlength=self.count)

    @cached_property
    def first_paths(self) -> np.ndarray:
        """The first path of each row that has any."""
        return self.path_counts.cumsum() - self.path_counts

    @property
    def first_vertices(self) -> np.ndarray:
        """x and y of the first vertex of each row. Every row must have a shape."""
        return self.vertices.take(self.firsts[self.first_paths], axis=0)

    @property
    def is_ring(self) -> np.ndarray:
        return self.kinds >= Kind.SHELL

    @property
    def polygons(self) -> np.ndarray:
        """For each path that is a ring, a number that it shares with the other rings of its polygon."""
        return (self.kinds == Kind.SHELL).cumsum()

    @property
    def vertex_rows(self) -> np.ndarray:
        return self.rows.repeat(self.sizes)

    @cached_property
    def edge_ends(self) -> np.ndarray:
        """x and y of the end of the edge that each vertex starts."""
        ends = np.roll(self.vertices, -1, axis=0)
        ends[self.lasts] = self.vertices.take(self.lasts, axis=0)
        return ends

    @cached_property
    def edge_lengths(self) -> np.ndarray:
        x, y = (self.edge_ends - self.vertices).T
        return np.sqrt(x * x + y * y)

    @property
    def dimensions(self) -> np.ndarray:
        """For each row: 2 if it has a polygon, else 1 if it has a line, else 0."""
        dimensions = np.zeros(self.count, np.uint8)
        dimensions[self.rows[self.kinds == Kind.LINE]] = 1
        dimensions[self.rows[self.is_ring]] = 2
        return dimensions

    def path_boxes(self) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high corner of the box around each path."""
        return np.minimum.reduceat(self.vertices, self.firsts), np.maximum.reduceat(self.vertices, self.firsts)

    def has_any(self, per_vertex: np.ndarray) -> np.ndarray:
        """For each row, whether this is true of any of its vertices."""
        return np.bincount(self.vertex_rows[per_vertex], minlength=self.count) > 0

    def take(self, rows: np.ndarray) -> Shapes:
        """The shapes of these rows, in this order."""
        new_rows, paths = expand_ranges(self.first_paths[rows], self.path_counts[rows])
        return replace(self.only_paths(paths), count=len(rows), rows=new_rows)

    def only_rows(self, is_kept: np.ndarray) -> Shapes:
        """The same rows, where those that are not kept have no shape."""
        return self.only_paths(np.flatnonzero(is_kept[self.rows]))

    def only_paths(self, paths: np.ndarray) -> Shapes:
        """The same rows, with no paths but those of these numbers."""
        if len(paths) == len(self.rows) and (paths == np.arange(len(paths))).all():
            return self
        _, vertices = expand_ranges(self.firsts[paths], self.sizes[paths])
        kept = self.vertices.take(vertices, axis=0)
        return Shapes(self.count, kept, self.sizes[paths], self.kinds[paths], self.rows[paths])

    def cut(self, pieces: np.ndarray) -> Shapes:
        """The same shapes, with each edge cut into that many equal pieces, rounded up."""
        if pieces.max(initial=1) <= 1:
            return self
        counts = np.maximum(np.ceil(pieces), 1).astype(np.intp)
        edges, numbers = expand_ranges(np.zeros_like(counts), counts)
        steps = (self.edge_ends - self.vertices) / counts[:, None]
        vertices = self.vertices.take(edges, axis=0) + numbers[:, None] * steps.take(edges, axis=0)
        return replace(self, vertices=vertices, sizes=np.add.reduceat(counts, self.firsts))

    def cut_to(self, longest: float) -> Shapes:
        """The same shapes with no edge longer than this, as far as MOST_ADDED_VERTICES allows."""
        lengths = self.edge_lengths
        return self.cut(lengths / max(longest, lengths[lengths > longest].sum() / MOST_ADDED_VERTICES))

    def unwrapped(self, turn: float = 360) -> Shapes:
        """For longitudes: each edge takes the short way round, so that a path runs on past 180° without a jump.

        A ring's edge from -180° to 180° does go all the way round, as that of a map of the world does.
        """
        x, y = self.vertices.T
        ends = self.edge_ends[:, 0]
        steps = ends - x
        is_jump = (np.abs(steps) > turn / 2) & (np.abs(x) <= turn) & (np.abs(ends) <= turn)
        is_jump &= ~(self.is_ring.repeat(self.sizes) & np.isclose(np.abs(steps), turn, rtol=1e-9))
        if not is_jump.any():
            return self
        jumps = np.where(is_jump, np.sign(steps), 0)
        jumps_before = jumps.cumsum() - jumps
        jumps_in_path = jumps_before - jumps_before[self.firsts].repeat(self.sizes)
        return replace(self, vertices=np.column_stack([x - turn * jumps_in_path, y]))

    def fingerprints(self) -> np.ndarray:
        """For each row, a number that equal shapes share, wherever their rings begin and whichever way they run."""
        x, y = (self.vertices + 0.0).view(np.uint64).T  # the sum makes 0 of -0
        starts = _scrambled(x + _scrambled(y))
        ends = np.roll(starts, -1)
        ends[self.lasts] = starts[self.lasts]
        dimensions = np.minimum(self.kinds, Kind.SHELL).astype(np.uint64).repeat(self.sizes)
        of_edges = _scrambled(starts + ends + dimensions)
        of_edges[self.lasts[self.kinds != Kind.POINT]] = 0
        fingerprints = np.zeros(self.count, np.uint64)
        np.add.at(fingerprints, self.rows, np.add.reduceat(of_edges, self.firsts))
        return fingerprints


# Rows of coordinates, or shapes.
Geometries = Union[np.ndarray, Shapes]


def as_shapes(geometries: Geometries) -> Shapes:
    if isinstance(geometries, Shapes):
        return geometries
    count = len(geometries)
    return Shapes(count, geometries, np.ones(count, np.intp), np.full(count, Kind.POINT, np.uint8), np.arange(count))


def expand_ranges(firsts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number of these ranges. Gives which range each is of, and the numbers themselves."""
    ranges = np.arange(len(counts)).repeat(counts)
    offsets = firsts - (counts.cumsum() - counts)
    return ranges, np.arange(len(ranges)) + offsets.take(ranges)


def batches_of_ranges(counts: np.ndarray, size: int) -> Iterator[slice]:
    """Cut ranges of these lengths into batches of about `size` numbers, to be expanded one at a time."""
    batch_of_range = (counts.cumsum() - counts) // size
    firsts = np.flatnonzero(np.diff(batch_of_range, prepend=-1)).tolist()
    for first, stop in zip(firsts, [*firsts[1:], len(counts)]):
        progress.allow_cancel()
        yield slice(first, stop)


def _scrambled(numbers: np.ndarray) -> np.ndarray:
    """The mixing step of SplitMix64: each bit of a number changes half of the bits of the result."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))


def inner_points(shapes: Shapes, crs: Crs) -> np.ndarray:
    """x and y for each row, on the largest part of its shape. NaN if it has no shape, or an invalid coordinate.

    Such a point stands for a shape where one place is needed. A centroid would not do: it may lie outside.
    """
    points = np.full((len(shapes), 2), np.nan)
    is_invalid = shapes.has_any(~(np.abs(shapes.vertices) < MAX_COORDINATE).all(axis=1))
    shapes = shapes.only_rows(~is_invalid)
    if not len(shapes.rows):
        return points
    if crs.is_geographic:
        shapes = shapes.unwrapped(360 / crs.unit)

    lows, highs = shapes.path_boxes()
    ranks = np.where(shapes.kinds == Kind.HOLE, 0, shapes.kinds)
    largest = _largest_of_each(shapes.rows, np.hypot(*(highs - lows).T), lows[:, 0] + lows[:, 1] / np.pi, ranks)

    # On a line, it is the middle of the middle edge or, if the edges are even in number, the vertex between two.
    sizes = np.where(shapes.kinds[largest] == Kind.LINE, shapes.sizes[largest], 1)
    before = shapes.vertices[shapes.firsts[largest] + (sizes - 1) // 2]
    after = shapes.vertices[shapes.firsts[largest] + sizes // 2]
    points[shapes.rows[largest]] = (before + after) / 2

    # In a polygon, it lies on a horizontal line at about half the height.
    shells = largest[shapes.kinds[largest] == Kind.SHELL]
    rings = shapes.only_paths(np.flatnonzero(shapes.is_ring & np.isin(shapes.polygons, shapes.polygons[shells])))
    bottoms, tops = np.zeros((2, len(shapes)))
    bottoms[shapes.rows[shells]] = lows[shells, 1]
    tops[shapes.rows[shells]] = highs[shells, 1]
    middle_y = (bottoms + tops) / 2
    clearances = CLEARANCE * (tops - bottoms)
    is_near = np.abs(rings.vertices[:, 1] - middle_y[rings.vertex_rows]) < clearances[rings.vertex_rows]
    middle_y += np.pi * clearances * rings.has_any(is_near)
    rows, x = _middles_of_widest_stretches(rings, middle_y)
    points[rows] = np.column_stack([x, middle_y[rows]])
    return points


def _middles_of_widest_stretches(rings: Shapes, y_of_row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a horizontal line runs longest inside each row's polygon. Gives the rows that it enters, and an x."""
    rows = rings.vertex_rows
    y = y_of_row[rows]
    ends = rings.edge_ends
    crossing = np.flatnonzero((rings.vertices[:, 1] > y) != (ends[:, 1] > y))
    start_x, start_y = rings.vertices[crossing].T
    end_x, end_y = ends[crossing].T
    x = start_x + (y[crossing] - start_y) / (end_y - start_y) * (end_x - start_x)
    rows = rows[crossing]

    # From left to right, the line enters and leaves by turns.
    order = np.lexsort((x, rows))
    entering, leaving = x[order].reshape(-1, 2).T
    rows = rows[order][::2]
    widest = _largest_of_each(rows, leaving - entering, entering)
    return rows[widest], (entering[widest] + leaving[widest]) / 2


def _largest_of_each(rows: np.ndarray, sizes: np.ndarray, x: np.ndarray, *ranks: np.ndarray) -> np.ndarray:
    """For each of the ascending rows, where its largest entry is. Rank counts before size, and a low x breaks a tie."""
    from_west = np.empty(len(rows))
    from_west[np.lexsort((x, rows))] = 1 + np.arange(len(rows)) - rows.searchsorted(rows)
    order = np.lexsort((sizes * (1 + TIE_BREAK * (1 / from_west)), *ranks, rows))
    return order[np.diff(rows[order], append=-1) != 0]
