"""The area cut into cells: to average over it, and to find its best place by halving the promising ones."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, fsum, log2, sqrt
from typing import Callable

import numpy as np

from .. import progress
from .area import Area

QUARTERS = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
# No place that is better by this share is ever missed. Beyond it, only the best few cells are followed.
TOLERANCE = 5e-4

OfPlaces = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Cells:
    """Equal rectangles in the area's CRS, each with some of the area in it."""

    area: Area
    half: np.ndarray  # of their width and height
    centres: np.ndarray
    inside: np.ndarray  # whether the centre is
    crossed: np.ndarray  # a cell for each time that an edge passes through one,
    edges: np.ndarray  # and that edge

    def only(self, wanted: np.ndarray) -> Cells:
        kept = wanted[self.crossed]
        crossed = np.flatnonzero(wanted).searchsorted(self.crossed[kept])
        return Cells(self.area, self.half, self.centres[wanted], self.inside[wanted], crossed, self.edges[kept])

    def quartered(self) -> tuple[Cells, np.ndarray]:
        """The quarters, and the cell that each came from."""
        half, inside = self.half / 2, self.inside.repeat(4)
        centres = (self.centres[:, None] + QUARTERS * half).reshape(-1, 2)
        crossed, edges = (4 * self.crossed[:, None] + np.arange(4)).ravel(), self.edges.repeat(4)
        doubtful = np.unique(crossed)
        inside[doubtful] = self.area.contains(centres[doubtful])
        along = (self.area.ends[edges] - self.area.starts[edges]) / 2
        offset = self.area.starts[edges] - centres[crossed] + along
        aside = np.abs(offset[:, 0] * along[:, 1] - offset[:, 1] * along[:, 0])
        meets = (np.abs(offset) <= np.abs(along) + half).all(axis=1) & (aside <= np.abs(along) @ half[::-1])
        wanted = inside.copy()
        wanted[crossed[meets]] = True
        quarters = Cells(self.area, half, centres, inside, crossed[meets], edges[meets])
        return quarters.only(wanted), np.flatnonzero(wanted) // 4


class Mesh:
    """About `count` cells over an area, measured on the ground. `locate` takes its x and y into space."""

    def __init__(self, area: Area, count: int, locate: OfPlaces) -> None:
        low, extent = area.starts.min(axis=0), np.ptp(area.starts, axis=0)
        # The second term keeps a sliver from having countless cells along its edges.
        side = max(sqrt(area.size / count), fsum(np.hypot(*(area.ends - area.starts).T)) / (20 * count))
        across = np.ceil(extent / side)
        levels, edges = ceil(log2(across.max())), np.arange(len(area.starts))
        half = extent / across * 2.0 ** (levels - 1)
        cells = Cells(area, half, (low + half)[None], np.zeros(1, bool), np.zeros_like(edges), edges)
        for _ in progress.steps(range(levels), 2.0 ** np.arange(levels)):
            cells = cells.quartered()[0]
        places = locate(cells.centres)
        east, north = (2 * (locate(cells.centres + step) - places) for step in np.diag(cells.half / 2))
        real = ~np.isnan(east + north).any(axis=1)
        wide, tall, skew = ((a[real] * b[real]).sum(axis=1) for a, b in ((east, east), (north, north), (east, north)))
        self.cells, self.places, self._locate = cells.only(real), places[real], locate
        self.sizes = 4 * np.sqrt(np.maximum(wide * tall - skew**2, 0))
        self.radii = 1.05 * np.sqrt(wide + tall + 2 * np.abs(skew))  # the scale varies a little within a cell

    def summit(self, height: OfPlaces, heights: np.ndarray, rough: bool = False) -> tuple[float, np.ndarray]:
        """The greatest height in the area, and its x and y. `heights` are those of `places`.

        Height may change by at most one per unit of distance, which bounds what a cell can hold.
        """
        cells, radii, best, where = self.cells, self.radii, -np.inf, np.full(2, np.nan)
        for _ in range(10 if rough else 20):
            allowed = np.where(cells.inside & (heights > best), heights, -np.inf)
            if allowed.max(initial=best) > best:
                best, where = float(allowed.max()), cells.centres[allowed.argmax()]
            hopeful = heights + radii > best
            if rough or radii[hopeful].max(initial=0) < TOLERANCE * abs(best):
                rows = np.flatnonzero(hopeful)
                hopeful[rows[np.argsort(-heights[rows], kind="stable")[12 if rough else 200 :]]] = False
            if not hopeful.any():
                break
            cells, parents = cells.only(hopeful).quartered()
            radii, places = radii[hopeful][parents] / 2, self._locate(cells.centres)
            heights, real = np.full(len(places), -np.inf), ~np.isnan(places[:, 0])
            heights[real] = height(places[real])
        return best, where
