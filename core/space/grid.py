"""The grid of cells on which a fitted model is sampled, and the box that it covers."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np

from ..neighbors.tiles import SQUARE_SIDE
from ..progress import slices

DEFAULT_CELLS_ALONG = 1000
WINDOW = 1024
Box = tuple[float, float, float, float]  # left, bottom, right and top


@dataclass(frozen=True)
class Grid:
    left: float
    top: float
    cell: float
    columns: int
    rows: int

    @classmethod
    def covering(cls, left: float, bottom: float, right: float, top: float, cell: float | None) -> Grid:
        """Square cells from the top left corner, reaching at least to the other edges."""
        cell = cell or max(right - left, top - bottom) / DEFAULT_CELLS_ALONG
        return cls(left, top, cell, _cells_along(right - left, cell), _cells_along(top - bottom, cell))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        return self.left, self.top - self.rows * self.cell, self.left + self.columns * self.cell, self.top

    def coarse(self, cells_along: int) -> Grid:
        """A grid over the same ground, with at most this many cells along its longer side."""
        factor = ceil(max(self.columns, self.rows) / cells_along)
        return Grid.covering(*self.bounds, factor * self.cell)

    def windows(self) -> list[Window]:
        """Pieces small enough that memory does not depend on the size of the grid."""
        return [
            Window(
                self.left + across.start * self.cell,
                self.top - down.start * self.cell,
                self.cell,
                across.stop - across.start,
                down.stop - down.start,
                across.start,
                down.start,
            )
            for down in slices(self.rows, WINDOW)
            for across in slices(self.columns, WINDOW)
        ]

    def centres(self) -> np.ndarray:
        """x and y of every cell, row by row from the top."""
        x = self.left + (np.arange(self.columns) + 0.5) * self.cell
        y = self.top - (np.arange(self.rows) + 0.5) * self.cell
        return np.column_stack([np.tile(x, self.rows), y.repeat(self.columns)])

    def cells_by_square(self) -> np.ndarray:
        """The cell numbers, square by small square: the order in which cells can share a neighbour query."""
        side = SQUARE_SIDE
        cells = np.arange(self.rows * self.columns).reshape(self.rows, self.columns)
        padded = np.pad(cells, ((0, -self.rows % side), (0, -self.columns % side)), constant_values=-1)
        squares = padded.reshape(len(padded) // side, side, -1, side).swapaxes(1, 2).reshape(-1, side**2)
        # Incomplete squares go last, or they would shift the whole ones out of step.
        ordered = squares[(squares[:, -1] < 0).argsort(kind="stable")].ravel()
        return ordered[ordered >= 0]


@dataclass(frozen=True)
class Window(Grid):
    first_column: int
    first_row: int


def compact_range(x: np.ndarray, period: float | None) -> tuple[float, float]:
    """The range that holds every x, on an axis that repeats every `period`.

    It runs across the seam where that makes it much shorter, and leaves most values where they are.
    """
    low = float(x.min())
    high = float(x.max())
    if period is None or not period / 2 < high - low <= period:
        return low, high
    ascending = np.sort(x)
    west = int(np.diff(ascending).argmax()) + 1  # how many lie west of the widest gap
    west_end, east_start = ascending[west - 1 : west + 1].tolist()
    if west_end + period - east_start > 2 / 3 * (high - low):
        return low, high
    return (east_start - period, west_end) if 2 * west > len(x) else (east_start, west_end + period)


def sample_box(box: Box) -> np.ndarray:
    """Points all over a box, from which to tell where it lies in another CRS."""
    left, bottom, right, top = box
    return np.stack(np.meshgrid(np.linspace(left, right, 41), np.linspace(bottom, top, 41)), axis=-1).reshape(-1, 2)


def _cells_along(side: float, cell: float) -> int:
    count = min(side / cell, 1e18)  # finite, however absurd the cell size
    return max(1, ceil(count - 1e-6))  # rounding must not add a cell
