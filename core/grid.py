"""The raster of scores: its grid, the box that it covers, and the score that a new point would get in each cell."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil
from typing import Callable

import numpy as np

from ..language import number, tr
from .errors import TooLargeError
from .neighbors.kdtree import cells_by_tile
from .progress import slices
from .records import Records
from .space.metric import Crs, Metric, Transform, compact_range, world_width

DEFAULT_CELLS_ALONG = 1000
WINDOW = 1024  # cells a side
Box = tuple[float, float, float, float]  # left, bottom, right and top

MAX_RASTER_CELLS = 400_000_000

# Around the points, as a share of the longer side of their box.
MARGIN = 0.05

# Gives the scores of points in the coordinates of a metric.
Score = Callable[[np.ndarray], np.ndarray]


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
    def bounds(self) -> Box:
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


@dataclass(frozen=True)
class Window(Grid):
    first_column: int
    first_row: int


def sample_box(box: Box) -> np.ndarray:
    """Points all over a box, from which to tell where it lies in another CRS."""
    left, bottom, right, top = box
    return np.stack(np.meshgrid(np.linspace(left, right, 41), np.linspace(bottom, top, 41)), axis=-1).reshape(-1, 2)


def _cells_along(side: float, cell: float) -> int:
    count = min(side / cell, 1e18)  # finite, however absurd the cell size
    return max(1, ceil(count - 1e-6))  # rounding must not add a cell


@dataclass(frozen=True)
class Surface:
    grid: Grid
    crs: Crs
    world_width: float | None  # how far along x the map repeats itself

    @classmethod
    def covering(
        cls, layers: list[Records], to_cover: Records | None, cell: float | None, transform: Transform
    ) -> Surface:
        """A grid in the CRS of the first layer: just around `to_cover`, or else around the layers with a margin."""
        crs = layers[0].crs
        xy = np.concatenate([transform(layer.vertices()[0], layer.crs, crs) for layer in layers])
        width = world_width(crs, xy[0, 0], xy[0, 1], transform)
        edges = transform(to_cover.coordinates, to_cover.crs, crs) if to_cover else np.empty((0, 2))
        if np.isfinite(edges).all(axis=1).any():
            box = _box_around(edges, width)
        else:
            box = _with_margin(_box_around(xy, width), crs, width)
        grid = Grid.covering(*box, cell)
        if grid.columns * grid.rows > MAX_RASTER_CELLS:
            text = tr(
                "The raster would have {columns} by {rows} cells, and the limit is {limit} cells. Set a larger cell "
                "size (it is in the units of the layer's CRS) or a smaller extent, or leave the cell size empty."
            )
            limit = number(MAX_RASTER_CELLS)
            raise TooLargeError(text.format(columns=number(grid.columns), rows=number(grid.rows), limit=limit))
        return cls(grid, crs, width)

    def scores(
        self, window: Grid, wanted: np.ndarray | bool, score: Score, metric: Metric, transform: Transform
    ) -> np.ndarray:
        """Score the cells of a window, row by row from the top. NaN where one is not wanted or is off the globe."""
        centres = window.centres()
        if self.crs.is_geographic and self.world_width and metric.on_ellipsoid:
            centres[:, 0] = np.fmod(centres[:, 0], self.world_width)
        coordinates = metric.convert(centres, self.crs, transform)
        is_scored = wanted & ~np.isnan(coordinates[:, 0] + coordinates[:, 1])
        cells = cells_by_tile(window.rows, window.columns)
        cells = cells[is_scored[cells]]
        scores = np.full(len(centres), np.nan, np.float32)
        scores[cells] = score(coordinates.take(cells, axis=0))
        return scores


def _box_around(xy: np.ndarray, width: float | None) -> Box:
    x, y = xy[~np.isnan(xy[:, 0] + xy[:, 1])].T
    left, right = compact_range(x, width)
    return left, float(y.min()), right, float(y.max())


def _with_margin(box: Box, crs: Crs, width: float | None) -> Box:
    left, bottom, right, top = box
    # Points all on one spot are refused later, by the detector.
    margin = MARGIN * max(right - left, top - bottom) or 1.0
    sideways = min(margin, max(width - (right - left), 0) / 2) if width else margin
    pole = 90 / crs.unit if crs.is_geographic and max(-bottom, top) * crs.unit <= 90 else np.inf
    return left - sideways, max(bottom - margin, -pole), right + sideways, min(top + margin, pole)
