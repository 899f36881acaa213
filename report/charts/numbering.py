"""Where to write the numbers of a map's points, so that none covers another. All lengths are in points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

FONT_SIZE = 9
DIGIT_WIDTH = 0.7 * FONT_SIZE
PADDING = 1
DOT_RADIUS = 3

# A number stands beside its point if it can. Farther away, it needs a line to it.
BESIDE = DOT_RADIUS + 0.5
GAPS = (BESIDE, 11, 19, 28, 38)
ANGLES = np.radians([25, 155, -25, -155, 0, 180, 90, -90, 45, 135, -45, -135, 68, 112, -68, -112])


class Box(NamedTuple):
    """A rectangle by its centre, and half its width and height."""

    x: float
    y: float
    half_width: float
    half_height: float

    def overlaps(self, other: Box) -> bool:
        is_near_in_x = abs(self.x - other.x) < self.half_width + other.half_width
        is_near_in_y = abs(self.y - other.y) < self.half_height + other.half_height
        return is_near_in_x and is_near_in_y

    def covers_any(self, dots: np.ndarray) -> bool:
        reach = (self.half_width + DOT_RADIUS / 2, self.half_height + DOT_RADIUS / 2)
        return bool((np.abs(dots - (self.x, self.y)) < reach).all(axis=1).any())

    def is_within(self, width: float, height: float) -> bool:
        fits_across = self.half_width <= self.x <= width - self.half_width
        fits_up = self.half_height <= self.y <= height - self.half_height
        return fits_across and fits_up


class Slot(NamedTuple):
    """Where a number could be written."""

    box: Box
    needs_line: bool


def place_numbers(
    points: np.ndarray, texts: Sequence[str], width: float, height: float, scale_bar: Box, dots: np.ndarray
) -> Iterator[Slot | None]:
    """For each point in turn, the nearest free slot on a map of this size, or None if there is none.

    A number never covers another, a numbered point or the scale bar. It covers one of the `dots` only if it must.
    """
    taken = [scale_bar, *(Box(x, y, DOT_RADIUS, DOT_RADIUS) for x, y in points)]
    for (x, y), text in zip(points.tolist(), texts):
        chosen = None
        for slot in _slots_around(x, y, text):
            if not slot.box.is_within(width, height) or any(map(slot.box.overlaps, taken)):
                continue
            if not slot.box.covers_any(dots):
                chosen = slot
                break
            chosen = chosen or slot
        if chosen:
            taken.append(chosen.box)
        yield chosen


def _slots_around(x: float, y: float, text: str) -> Iterator[Slot]:
    half_width = len(text) * DIGIT_WIDTH / 2 + PADDING
    half_height = FONT_SIZE / 2 + PADDING / 2
    for gap in GAPS:
        for angle in ANGLES:
            direction = np.array([np.cos(angle), np.sin(angle)])
            # On a rectangle around the point, since a circle would bring the corner of the box too near.
            across, up = direction / np.abs(direction).max() * (gap + half_width, gap + half_height)
            yield Slot(Box(x + across, y + up, half_width, half_height), needs_line=gap > BESIDE)
