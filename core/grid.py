"""The grid of a raster, and the box that it covers."""

from __future__ import annotations

from math import ceil
from typing import NamedTuple

import numpy as np

from ..language import number, tr
from .errors import TooLargeError
from .records import Records
from .space.metric import Crs, Transform, compact_range, world_width

Box = tuple[float, float, float, float]  # left, bottom, right and top

DEFAULT_CELLS_ALONG = 1000
MAX_RASTER_CELLS = 400_000_000

# Around the points, as a share of the longer side of their box.
MARGIN = 0.05


class Grid(NamedTuple):
    left: float
    top: float
    cell: float
    columns: int
    rows: int

    def coarse(self, cells_along: int) -> Grid:
        """A grid over the same ground, with at most this many cells along its longer side."""
        factor = ceil(max(self.columns, self.rows) / cells_along)
        return Grid(self.left, self.top, factor * self.cell, ceil(self.columns / factor), ceil(self.rows / factor))

    def window(self, column: int, row: int, side: int) -> Grid:
        """The square of cells that starts at this one, as far as the grid reaches."""
        left, top = self.left + column * self.cell, self.top - row * self.cell
        return Grid(left, top, self.cell, min(side, self.columns - column), min(side, self.rows - row))

    def centres(self) -> np.ndarray:
        """x and y of every cell, row by row from the top."""
        x = self.left + (np.arange(self.columns) + 0.5) * self.cell
        y = self.top - (np.arange(self.rows) + 0.5) * self.cell
        return np.column_stack([np.tile(x, self.rows), y.repeat(self.columns)])


def sample_box(box: Box) -> np.ndarray:
    """Points all over a box, from which to tell where it lies in another CRS."""
    left, bottom, right, top = box
    return np.stack(np.meshgrid(np.linspace(left, right, 41), np.linspace(bottom, top, 41)), axis=-1).reshape(-1, 2)


class Surface(NamedTuple):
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
        has_edges = np.isfinite(edges).all(axis=1).any()
        left, bottom, right, top = _box_around(edges if has_edges else xy, crs, width, with_margin=not has_edges)
        sides = (right - left, top - bottom)
        cell = cell or max(sides) / DEFAULT_CELLS_ALONG
        # Rounding must not add a cell, and the counts stay finite however absurd the cell size.
        columns, rows = (ceil(np.clip(side / cell - 1e-6, 1, 1e18)) for side in sides)
        if columns * rows > MAX_RASTER_CELLS:
            text = tr(
                "The raster would have {columns} by {rows} cells, and the limit is {limit} cells. Set a larger cell "
                "size (it is in the units of the layer's CRS) or a smaller extent, or leave the cell size empty."
            )
            raise TooLargeError(text.format(columns=number(columns), rows=number(rows), limit=number(MAX_RASTER_CELLS)))
        return cls(Grid(left, top, cell, columns, rows), crs, width)


def _box_around(xy: np.ndarray, crs: Crs, width: float | None, with_margin: bool) -> Box:
    """The margin goes neither round the world nor over a pole."""
    x, y = xy[~np.isnan(xy[:, 0] + xy[:, 1])].T
    left, right = compact_range(x, width)
    bottom, top = float(y.min()), float(y.max())
    # Points all on one spot are refused later, by the detector.
    margin = (MARGIN * max(right - left, top - bottom) or 1.0) if with_margin else 0
    sideways = min(margin, max(width - (right - left), 0) / 2) if width else margin
    pole = 90 / crs.unit if crs.is_geographic and max(-bottom, top) * crs.unit <= 90 else np.inf
    return left - sideways, max(bottom - margin, -pole), right + sideways, min(top + margin, pole)
