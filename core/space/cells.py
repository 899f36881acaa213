"""Rectangles that cover an area, and can be quartered to follow its boundary ever more closely."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .area import Area

# From a cell's centre to those of its quarters.
QUARTERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
# The box around packed points is quartered this often, into 256 by 256 cells.
PACKED_LEVELS = 8


@dataclass(frozen=True)
class Cells:
    """Equal rectangles in the area's CRS, each with some of the area in it."""

    area: Area
    half_size: np.ndarray  # half of the width and of the height
    centres: np.ndarray
    inside: np.ndarray  # for each cell, whether its centre is in the area
    # These two run in step, with an entry for each time that an edge of the area passes through a cell.
    crossed_cells: np.ndarray
    crossing_edges: np.ndarray

    @classmethod
    def single(cls, area: Area, centre: np.ndarray, half_size: np.ndarray) -> Cells:
        """One cell to start from. Until it is quartered, every edge is taken to cross it."""
        edges = np.arange(len(area.starts))
        return cls(area, half_size, centre[None], np.zeros(1, bool), np.zeros_like(edges), edges)

    def only(self, wanted: np.ndarray) -> Cells:
        """The cells that `wanted` has a true flag for."""
        kept = wanted[self.crossed_cells]
        renumbered = np.flatnonzero(wanted).searchsorted(self.crossed_cells[kept])
        return Cells(
            self.area, self.half_size, self.centres[wanted], self.inside[wanted], renumbered, self.crossing_edges[kept]
        )

    def quartered(self) -> tuple[Cells, np.ndarray]:
        """The quarters that have some of the area in them, and the number of the cell that each came from."""
        half_size = self.half_size / 2
        centres = (self.centres[:, None] + QUARTERS * half_size).reshape(-1, 2)
        # Each edge that crosses a cell may cross any of its quarters.
        cells = (4 * self.crossed_cells[:, None] + np.arange(4)).ravel()
        edges = self.crossing_edges.repeat(4)

        inside = self.inside.repeat(4)  # which is right wherever no edge crosses the cell
        doubtful = np.unique(cells)
        inside[doubtful] = self.area.contains(centres[doubtful])

        crosses = _crosses(self.area.starts[edges], self.area.ends[edges], centres[cells], half_size)
        quarters = Cells(self.area, half_size, centres, inside, cells[crosses], edges[crosses])
        has_area = inside.copy()
        has_area[quarters.crossed_cells] = True
        return quarters.only(has_area), np.flatnonzero(has_area) // 4


def contains_packed(area: Area, xy: np.ndarray) -> np.ndarray:
    """`area.contains`, but faster for points that are packed as a raster's are: only those near an edge are tested."""
    low = np.array([axis.min() for axis in xy.T])
    high = np.array([axis.max() for axis in xy.T])
    if not (low < high).all():
        return area.contains(xy)
    cells = Cells.single(area, (low + high) / 2, (high - low) / 2)
    for _ in range(PACKED_LEVELS):
        cells, _parents = cells.quartered()

    side = 2**PACKED_LEVELS

    def cell_numbers(points: np.ndarray) -> np.ndarray:
        columns, rows = np.minimum((points - low) / (high - low) * side, side - 1).astype(np.intp).T
        return rows * side + columns

    cell_is_inside = np.zeros(side * side, bool)
    cell_is_inside[cell_numbers(cells.centres[cells.inside])] = True
    cell_is_crossed = np.zeros(side * side, bool)
    cell_is_crossed[cell_numbers(cells.centres[cells.crossed_cells])] = True

    cell_of_point = cell_numbers(xy)
    inside = cell_is_inside[cell_of_point]
    doubtful = cell_is_crossed[cell_of_point]
    inside[doubtful] = area.contains(xy[doubtful])
    return inside


def _crosses(starts: np.ndarray, ends: np.ndarray, centres: np.ndarray, half_size: np.ndarray) -> np.ndarray:
    """Whether each edge meets its rectangle: it does if they overlap along x, along y, and across the edge."""
    half_edge = (ends - starts) / 2
    to_midpoint = starts - centres + half_edge
    overlap_along_axes = (np.abs(to_midpoint) <= np.abs(half_edge) + half_size).all(axis=1)
    offset_across = np.abs(to_midpoint[:, 0] * half_edge[:, 1] - to_midpoint[:, 1] * half_edge[:, 0])
    reach_across = np.abs(half_edge) @ half_size[::-1]
    return overlap_along_axes & (offset_across <= reach_across)
