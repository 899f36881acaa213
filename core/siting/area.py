"""Where new sites may lie. Edges are straight in the area's own CRS, so containment is decided there."""

from __future__ import annotations

from collections.abc import Sequence
from math import fsum

import numpy as np

from .. import progress
from ..placement import world_width
from ..records import Records
from ..space.crs import Crs, Transform

Polygon = Sequence[np.ndarray]  # the outer ring and then the holes, as rows of x and y


class Area:
    """The union of some polygons, which may overlap."""

    def __init__(self, polygons: Sequence[Polygon], crs: Crs, name: str = "") -> None:
        self.polygons, self.crs, self.name = polygons, crs, name
        rings, sizes = [np.empty((0, 2))], []
        for polygon in polygons:
            for position, ring in enumerate(polygon):
                if len(ring) > 2 and np.isfinite(ring).all():
                    x, y = (ring - ring[0]).T
                    size = (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
                    # Holes run clockwise, so that they cancel the winding of their own polygon alone.
                    turn = 1 if (size > 0) == (position == 0) else -1
                    rings.append(ring[::turn])
                    sizes.append(size * turn)
        self.size = fsum(sizes)
        self.starts, self.ends = np.concatenate(rings), np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
        self._bottoms, self._tops = np.sort([self.starts[:, 1], self.ends[:, 1]], axis=0)

    def contains(self, xy: np.ndarray) -> np.ndarray:
        """By the winding number: each edge is paired with the points at its height."""
        inside, order = np.zeros(len(xy), bool), xy[:, 1].argsort()
        for block in progress.slices(len(xy), 4096):
            x, y = xy[order[block]].T
            edges = np.flatnonzero((self._tops > y[0]) & ~(self._bottoms > y[-1]))
            first, last = y.searchsorted(self._bottoms[edges]), y.searchsorted(self._tops[edges])
            counts = last - first
            rows = np.arange(counts.sum()) + (last - counts.cumsum()).repeat(counts)
            (x0, y0), (x1, y1) = (ends[edges].repeat(counts, axis=0).T for ends in (self.starts, self.ends))
            crossed = x[rows] < x0 + (y[rows] - y0) / (y1 - y0) * (x1 - x0)
            inside[order[block]] = np.bincount(rows, crossed * np.sign(y1 - y0), len(x)) > 0
            progress.advance(0)
        return inside

    def covers(self, xy: np.ndarray, transform: Transform) -> np.ndarray:
        """Like `contains`, but the boundary counts, and so does any way of writing a longitude."""
        width, hair = self._world_width(transform), 1e-11 * np.abs(self.starts).max()
        low, high = self.starts.min(axis=0) - 2 * hair, self.starts.max(axis=0) + 2 * hair
        covered = np.zeros(len(xy), bool)
        for shift in (0, -width, width) if width else (0,):
            for nudge in np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)]) * hair + (shift, 0):
                rows = np.flatnonzero(~covered & ((xy + nudge > low) & (xy + nudge < high)).all(axis=1))
                covered[rows] = self.contains(xy[rows] + nudge)
        return covered

    def joined_around(self, sites: Records, transform: Transform) -> Area:
        """A ring that leaps from 179° to -179° takes the short way round, if that is where the sites are."""
        width = self._world_width(transform)
        if not width:
            return self
        x = transform(sites.coordinates[sites.usable, :2], sites.crs, self.crs)[:, 0]
        if not 2 * np.count_nonzero(np.abs(x % width - width / 2) < width / 4) > len(x):
            return self

        def joined(polygon: Polygon) -> Polygon:
            moved = [np.column_stack([ring[:, 0] % width, ring[:, 1]]) for ring in polygon]
            before, after = (np.abs(np.diff(rings[0][:, 0])).max(initial=0) for rings in (polygon, moved))
            return moved if 0 < after < width / 2 < before else polygon

        return Area(list(map(joined, self.polygons)), self.crs, self.name)

    def _world_width(self, transform: Transform) -> float | None:
        x, y = self.starts.min(axis=0)
        return world_width(self.crs, x, y, transform)
