"""Boxes, and a tree of them. Coordinates have a row for each axis here, which is the faster way for numpy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .. import progress

# Pairs of a query and a box in one step down the tree: enough to keep numpy busy, and few enough for the CPU's cache.
MOST_PAIRS = 30_000
# A slab is thin if its box is several times as wide.
THIN = 1 / 3

# Given a level of the tree and pairs of a query and a box on that level, says which pairs to follow further down.
BoxFilter = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


class Boxes(NamedTuple):
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def between(cls, starts: np.ndarray, ends: np.ndarray) -> Boxes:
        return cls(np.minimum(starts, ends), np.maximum(starts, ends))

    def take(self, numbers: np.ndarray) -> Boxes:
        return Boxes(self.lows.take(numbers, axis=1), self.highs.take(numbers, axis=1))

    def merged(self, firsts: np.ndarray) -> Boxes:
        """A box around each stretch of these boxes, from one of `firsts` to the next."""
        return Boxes(np.minimum.reduceat(self.lows, firsts, axis=1), np.maximum.reduceat(self.highs, firsts, axis=1))

    def squared_gaps(self, others: Boxes) -> np.ndarray:
        """From each box to the same one among the others; 0 where they meet."""
        gaps = np.maximum(self.lows - others.highs, others.lows - self.highs)
        return squared_lengths(np.maximum(gaps, 0, out=gaps))

    def along(self, directions: np.ndarray) -> Boxes:
        """The stretch that each box covers in the direction of the same number, as a box with one axis."""
        lows, highs = Boxes.between(self.lows * directions, self.highs * directions)
        return Boxes(lows.sum(axis=0)[None], highs.sum(axis=0)[None])


class Capsules(NamedTuple):
    """Each is all that lies within a radius of a straight line. It fits a slanting shape, whose box is mostly empty."""

    centres: np.ndarray
    halves: np.ndarray  # from the centre to an end of the line
    radii: np.ndarray

    def take(self, numbers: np.ndarray) -> Capsules:
        return Capsules(*(values.take(numbers, axis=-1) for values in self))

    def along(self, directions: np.ndarray) -> Boxes:
        """Like `Boxes.along`."""
        middles = dots(self.centres, directions)[None]
        reaches = np.abs(dots(self.halves, directions)) + self.radii
        return Boxes(middles - reaches, middles + reaches)

    def normals(self) -> np.ndarray:
        """A unit vector across each line. In three dimensions, the one that is level with the Earth's surface."""
        is_planar = len(self.halves) == 2
        across = self.halves[::-1] * [[1], [-1]] if is_planar else np.cross(self.halves, self.centres, axis=0)
        return across / np.maximum(np.sqrt(squared_lengths(across)), 1e-100)


class Slabs(NamedTuple):
    """For each of some boxes, two parallel sides that enclose what is in it."""

    normals: np.ndarray
    stretches: Boxes  # along the normals
    is_thin: np.ndarray  # whether the slab leaves out most of the box, and so is worth a look

    @classmethod
    def within(cls, boxes: Boxes, capsules: Capsules, per_box: int = 1) -> Slabs:
        """Each box holds that many consecutive capsules. Its slab follows the longest."""
        count = len(capsules.radii)
        firsts = np.arange(0, count, per_box)
        lengths = np.pad(squared_lengths(capsules.halves), (0, -count % per_box))
        normals = capsules.take(firsts + lengths.reshape(-1, per_box).argmax(axis=1)).normals()
        stretches = capsules.along(normals.repeat(per_box, axis=1)[:, :count]).merged(firsts)
        of_boxes = boxes.along(normals)
        is_thin = stretches.highs - stretches.lows < THIN * (of_boxes.highs - of_boxes.lows)
        return cls(normals, stretches, is_thin[0])

    def squared_gaps(self, numbers: np.ndarray, others: Boxes | Capsules) -> np.ndarray:
        """From each of these slabs to the same one among the others."""
        return self.stretches.take(numbers).squared_gaps(others.along(self.normals.take(numbers, axis=1)))


class BoxTree:
    """Level 0 has the boxes in `order`. Box n of any other level is around boxes 2n and 2n + 1 of the level below."""

    def __init__(self, boxes: Boxes) -> None:
        self.order = tree_order((boxes.lows + boxes.highs) / 2)
        self.levels = list(map(Boxes, self.by_level(np.minimum, boxes.lows), self.by_level(np.maximum, boxes.highs)))

    def by_level(self, combine: np.ufunc, values: np.ndarray) -> list[np.ndarray]:
        """From a value for each box as it was given, a combined value for each box of each level."""
        levels = [values.take(self.order, axis=-1)]
        while (count := levels[-1].shape[-1]) > 1:
            levels.append(combine.reduceat(levels[-1], np.arange(0, count, 2), axis=-1))
        return levels

    def descend(self, queries: np.ndarray, passes: BoxFilter) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of the pairs of a query and a box of level 0 that pass the filter at every level.

        A batch is spread over many queries and many boxes, so what it shows can spare the filter most of the others.
        """
        pending = [(len(self.levels) - 1, queries, np.zeros(len(queries), np.intp))]
        while pending:
            level, queries, boxes = pending.pop()
            if len(queries) > MOST_PAIRS:
                pending += [(level, queries[1::2], boxes[1::2]), (level, queries[::2], boxes[::2])]
                continue
            progress.allow_cancel()
            passed = np.flatnonzero(passes(level, queries, boxes))
            if not len(passed):
                continue
            if level == 0:
                yield queries.take(passed), boxes.take(passed)
                continue
            queries = queries.take(passed).repeat(2)
            boxes = (2 * boxes.take(passed)).repeat(2)
            boxes[1::2] += 1
            boxes ^= (queries >> level % 12) & 1  # queries differ in which half comes first, so a batch spans the tree
            exists = np.flatnonzero(boxes < self.levels[level - 1].lows.shape[1])
            pending.append((level - 1, queries.take(exists), boxes.take(exists)))


def tree_order(points: np.ndarray, leaf_size: int = 2) -> np.ndarray:
    """The order that makes a tree's boxes small: halved again and again across the longest side, down to leaves."""
    count = points.shape[1]
    parts = np.arange(leaf_size * 2 ** ((count - 1) // leaf_size).bit_length())[None]
    padded = np.full((len(points), parts.size), np.nan)  # NaN sorts last
    padded[:, :count] = points
    while (length := parts.shape[1]) > leaf_size:
        values = padded.take(parts, axis=1)
        longest_axis = (np.fmax.reduce(values, axis=2) - np.fmin.reduce(values, axis=2)).argmax(axis=0)
        each = np.arange(len(parts))
        halves = values[longest_axis, each].argpartition(length // 2)
        parts = parts.take(halves + length * each[:, None]).reshape(-1, length // 2)  # faster than take_along_axis
        parts = parts[: -(-count // parts.shape[1])]
    return parts[parts < count]


def dots(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", vectors, others)


def squared_lengths(vectors: np.ndarray) -> np.ndarray:
    return dots(vectors, vectors)


def by_axis(points: np.ndarray) -> np.ndarray:
    """From a row for each point to a row for each axis."""
    return np.ascontiguousarray(points.T)
