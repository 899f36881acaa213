"""Boxes, and a tree of them. Coordinates have a row for each axis here, which is the faster way for numpy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Callable, NamedTuple

import numpy as np

# Pairs of a query and a box in one step down the tree: enough to keep numpy busy, and few enough for the CPU's cache.
MOST_PAIRS = 30_000

# Given a level of the tree and pairs of a query and a box on that level, says which pairs to follow further down.
BoxFilter = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


class Boxes(NamedTuple):
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def between(cls, starts: np.ndarray, ends: np.ndarray) -> Boxes:
        return cls(np.minimum(starts, ends), np.maximum(starts, ends))

    @property
    def length(self) -> int:
        return self.lows.shape[1]

    def take(self, numbers: np.ndarray) -> Boxes:
        return Boxes(self.lows.take(numbers, axis=1), self.highs.take(numbers, axis=1))

    def merged(self, firsts: np.ndarray) -> Boxes:
        """A box around each stretch of these boxes, from one of `firsts` to the next."""
        return Boxes(np.minimum.reduceat(self.lows, firsts, axis=1), np.maximum.reduceat(self.highs, firsts, axis=1))

    def squared_gaps(self, others: Boxes) -> np.ndarray:
        """From each box to the same one among the others; 0 where they meet."""
        gaps = np.maximum(self.lows - others.highs, others.lows - self.highs)
        return squared_lengths(np.maximum(gaps, 0, out=gaps))

    def hold(self, points: np.ndarray) -> np.ndarray:
        """Whether each box holds the point of the same number."""
        return ((self.lows <= points) & (points <= self.highs)).all(axis=0)


class BoxTree:
    """Level 0 has the boxes as given. Box n of any other level is around boxes 2n and 2n + 1 of the level below."""

    def __init__(self, boxes: Boxes) -> None:
        self.levels = [boxes]
        while boxes.length > 1:
            boxes = Boxes(in_pairs(np.minimum, boxes.lows), in_pairs(np.maximum, boxes.highs))
            self.levels.append(boxes)

    def descend(self, queries: np.ndarray, passes: BoxFilter) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of the pairs of a query and a box of level 0 that pass the filter at every level."""
        pending = [(len(self.levels) - 1, queries, np.zeros(len(queries), np.intp))]
        while pending:
            level, queries, boxes = pending.pop()
            if len(queries) > MOST_PAIRS:
                half = len(queries) // 2
                pending += [(level, queries[half:], boxes[half:]), (level, queries[:half], boxes[:half])]
                continue
            passed = np.flatnonzero(passes(level, queries, boxes))
            if not len(passed):
                continue
            if level == 0:
                yield queries.take(passed), boxes.take(passed)
                continue
            queries = queries.take(passed).repeat(2)
            boxes = (2 * boxes.take(passed)).repeat(2)
            boxes[1::2] += 1
            if self.levels[level - 1].length % 2:
                exists = boxes < self.levels[level - 1].length
                queries = queries[exists]
                boxes = boxes[exists]
            pending.append((level - 1, queries, boxes))


def tree_order(boxes: Boxes) -> np.ndarray:
    """The order that makes a tree's boxes small: halved again and again across the longest side."""
    count = boxes.length
    parts = np.arange(2 ** (count - 1).bit_length())[None]
    centres = np.full((len(boxes.lows), parts.size), np.nan)  # NaN sorts last
    centres[:, :count] = (boxes.lows + boxes.highs) / 2
    while (length := parts.shape[1]) > 2:
        values = centres.take(parts, axis=1)
        longest_axis = (np.fmax.reduce(values, axis=2) - np.fmin.reduce(values, axis=2)).argmax(axis=0)
        halves = values[longest_axis, np.arange(len(parts))].argpartition(length // 2)
        parts = np.take_along_axis(parts, halves, axis=1).reshape(-1, length // 2)
        parts = parts[: -(-count // parts.shape[1])]
    return parts[parts < count]


def in_pairs(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
    """Combine each value with the next, along the last axis. An odd one at the end stays as it is."""
    combined = values[..., ::2].copy()
    paired = combined[..., : values.shape[-1] // 2]
    combine(paired, values[..., 1::2], out=paired)
    return combined


def squared_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", vectors, vectors)


def by_axis(points: np.ndarray) -> np.ndarray:
    """From a row for each point to a row for each axis."""
    return np.ascontiguousarray(points.T)
