"""Mending a polygon that was torn at the antimeridian, as reprojecting tears one that lies across it."""

from __future__ import annotations

import numpy as np

from ..records import Records
from ..space.area import Area, Polygon
from ..space.crs import Transform

# Only an edge that spans more than this share of the map's width can be a tear.
LEAST_TEAR = 300 / 360


def mended(area: Area, sites: Records, transform: Transform) -> Area:
    """Let an edge from 179° to -179° take the short way round, if the existing sites show that this was meant.

    They do if the polygon then holds some of them, and no fewer than it holds as it is drawn.
    """
    width = area.world_width(transform)
    if not width:
        return area
    sites_xy = transform(sites.coordinates[sites.usable, :2], sites.crs, area.crs)

    def sites_in(polygon: Polygon) -> int:
        return int(Area([polygon], area.crs).covers(sites_xy, transform).sum())

    polygons = list(area.polygons)
    for number, drawn in enumerate(area.polygons):
        if not _widest_edge(drawn) > LEAST_TEAR * width:
            continue
        short_way = [np.column_stack([ring[:, 0] % width, ring[:, 1]]) for ring in drawn]
        is_whole = 0 < _widest_edge(short_way) < width / 2
        if is_whole and sites_in(short_way) >= max(sites_in(drawn), 1):
            polygons[number] = short_way
    return Area(polygons, area.crs, area.name)


def _widest_edge(polygon: Polygon) -> float:
    """The greatest step in x along the outer ring."""
    return float(np.abs(np.diff(polygon[0][:, 0])).max(initial=0))
