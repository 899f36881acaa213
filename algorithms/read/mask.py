"""The polygons outside which raster cells are NoData."""

from __future__ import annotations

import numpy as np

from ...core import progress
from ...core.grid import Grid, Surface
from ...core.space.area import Area
from ...core.space.metric import truly_inside
from ...language import tr
from ..compat import QgsProcessingException
from .crs import Transformer
from .geometry_column import read_area
from .source import Source


class Mask:
    """Tells which cells of a surface lie in an area.

    The cells are taken to the polygons' CRS, not the other way round: only there are the edges straight, and a wide
    polygon may have no shape at all in the surface's CRS.
    """

    def __init__(self, area: Area, surface: Surface, transform: Transformer) -> None:
        self._area = area
        self._shifts = area.world_shifts(transform)
        self._surface_crs = surface.crs
        self._transform = transform

    def covers(self, window: Grid) -> np.ndarray:
        """Which cell centres are inside, also where the raster or the mask runs on past the antimeridian."""
        centres = window.centres()
        inside = np.zeros(len(centres), bool)
        with progress.share(0.2):
            xy = self._transform(centres, self._surface_crs, self._area.crs)
            for shift in self._shifts:
                shifted = xy + shift
                near = self._area.box_contains(shifted)
                inside[near] |= self._area.contains(shifted.compress(near, axis=0))
            return truly_inside(inside, centres, self._surface_crs, self._area.crs, self._transform)


def read_mask(source: Source, transform: Transformer) -> Area:
    """Refuses a source without polygons."""
    area = read_area(source, transform)
    if not len(area.starts):
        message = tr("“{layer}” has no polygons. Check its filter and selection, or choose another layer.")
        raise QgsProcessingException(message.format(layer=source.name))
    return area
