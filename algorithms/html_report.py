"""The HTML report, and what lies beneath the points on its maps: the land, the raster, and the mask or the area."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapToPixelSimplifier,
    QgsRectangle,
)

from ..core import progress
from ..core.grid import sample_box
from ..core.space.area import Area, polygons_of
from ..core.space.geometry import Kind, Shapes
from ..core.space.metric import DEGREES, Crs, compact_range
from ..report.basemap import Basemap, View
from ..report.summary import Names, Summary
from .raster import Raster
from .read.crs import Transformer
from .read.geometry_column import as_core_shapes
from .read.world import world_layer

SHADED_CELLS_ACROSS = 400
DETAILS_ACROSS = 1000
# A view grows to at most this many times its width to take in a mask or an area.
MOST_WIDENING = 3
# An edge is cut into pieces no longer than this share of its area's width, since in another CRS it is a curve.
LONGEST_PIECE = 1 / 200

# In degrees of longitude. The world map is too coarse for a narrower view.
NARROWEST = 0.5
# A wider part of the world may run across the edge of a projection, which would smear the land over the map.
WIDEST_PROJECTED = 180
# More states than this would only clutter a map.
MOST_STATES = 150


class Report(NamedTuple):
    """A report that was asked for."""

    transform: Transformer
    command: Sequence[str] = ()  # that repeats the run, up to its arguments
    arguments: Mapping[str, object] = {}

    def save(self, path: Path, summary: Summary, names: Names, raster: Raster | None, area: Area | None) -> None:
        """The maps show the raster, or the area of new sites."""
        from ..report.pages import RunInfo, render  # a run without a report needs no matplotlib

        with progress.share(0.1):
            maps = [_basemap(view, self.transform, raster, area) for view in summary.views()]
            towns = summary.near_towns(self.transform)
        info = RunInfo(f"QGIS {Qgis.version().partition('-')[0]}", names, maps, self.command, self.arguments, towns)
        path.write_text(render(summary, info), encoding="utf-8")


def _basemap(view: View, transform: Transformer, raster: Raster | None, area: Area | None) -> Basemap:
    outlined = raster.mask_area if raster else area
    view, outline = _with_outline(view, outlined, transform) if outlined else (view, np.empty(0))
    countries, states = _countries_and_states(view, transform)
    scores = _scores_on_map(raster, view, transform) if raster else None
    return Basemap(view, countries, states, outline, scores, raster.stops if raster else ())


def _with_outline(view: View, area: Area, transform: Transformer) -> tuple[View, np.ndarray]:
    """A view that shows the area too, if it can, and the pieces of the area's boundary on that map."""
    boundary = _boundary(area)
    vertices = view.metric.convert(boundary.vertices, area.crs, transform)
    # Points between the corners keep the seam of the longitudes from falling among them.
    shown = np.linspace(view.corners[0], view.corners[1], 50) * view.unit
    wider = View(np.concatenate([shown, vertices[~np.isnan(vertices[:, 0])]]), view.metric)
    view = wider if wider.width <= MOST_WIDENING * view.width else view

    detail = view.width / DETAILS_ACROSS
    boundary = replace(boundary, vertices=np.round(view.placed(vertices) / detail) * detail)
    pieces = np.stack([boundary.vertices, boundary.edge_ends], axis=1)
    across, up = np.abs(boundary.edge_ends - boundary.vertices).T
    crosses_seam = view.metric.on_ellipsoid & (across >= 180)
    return view, pieces[(across + up > 0) & ~crosses_seam]


def _boundary(area: Area) -> Shapes:
    """Without the edges that two polygons share, along which they run in opposite directions."""
    four_numbers = "V32"
    edges = np.hstack([area.starts, area.ends])
    backwards = np.hstack([area.ends, area.starts])
    edges = edges[~np.isin(edges.view(four_numbers), backwards.view(four_numbers)).ravel()]
    count = len(edges)
    lines = Shapes(count, edges.reshape(-1, 2), np.full(count, 2), np.full(count, Kind.LINE), np.arange(count))
    return lines.cut_to(LONGEST_PIECE * np.ptp(area.starts, axis=0).max() or 1)


def _scores_on_map(raster: Raster, view: View, transform: Transformer) -> np.ndarray:
    """Each cell of the map takes the score of the cell of the raster that it lies in."""
    surface = raster.surface
    grid = surface.grid.coarse(SHADED_CELLS_ACROSS)
    scores = np.pad(raster.scores(grid).reshape(grid.rows, grid.columns), 1, constant_values=np.nan)
    across = np.linspace(view.west, view.east, SHADED_CELLS_ACROSS)
    up = np.linspace(view.south, view.north, round(SHADED_CELLS_ACROSS * view.height_per_width))
    cells = np.dstack(np.meshgrid(across, up)).reshape(-1, 2) * view.unit / view.crs.unit
    x, y = transform(cells, view.crs, surface.crs).T
    from_left = (x - grid.left) % surface.world_width if surface.world_width else x - grid.left
    # What lies beyond the raster falls on the padding.
    columns = np.digitize(from_left / grid.cell, range(grid.columns + 1))
    rows = np.digitize((grid.top - y) / grid.cell, range(grid.rows + 1))
    return scores[rows, columns].reshape(len(up), len(across))


def _countries_and_states(view: View, transform: Transformer) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Their rings, as x and y on a report's map. There are none where the world map does not suit the view."""
    degrees = transform.describe(QgsCoordinateReferenceSystem(DEGREES))
    box = _box_in_degrees(view, degrees, transform) if view.crs.is_on_earth else None
    if box is None:
        return [], []
    states = list(islice(_shapes_in("states_provinces", box), MOST_STATES + 1))
    state_rings = _rings(states, box) if len(states) <= MOST_STATES else []
    country_rings = _rings(_shapes_in("countries", box), box)
    return _on_map(country_rings, view, degrees, transform), _on_map(state_rings, view, degrees, transform)


def _box_in_degrees(view: View, degrees: Crs, transform: Transformer) -> QgsRectangle | None:
    """A little more than the view covers. It may run on past longitude 180."""
    if view.metric.on_ellipsoid:
        offset = _greenwich(view, degrees, transform)
        box = QgsRectangle(view.west - offset, view.south, view.east - offset, view.north)
    else:
        samples = transform(sample_box((view.west, view.south, view.east, view.north)), view.crs, degrees)
        if np.isnan(samples).any():
            return None
        west, east = compact_range(samples[:, 0], 360)
        if east - west > WIDEST_PROJECTED:
            return None
        box = QgsRectangle(west, samples[:, 1].min(), east, samples[:, 1].max())
    return box.buffered(box.width() / 20) if box.width() >= NARROWEST else None


def _rings(shapes: Iterable[tuple[QgsGeometry, int]], box: QgsRectangle) -> list[np.ndarray]:
    """The outer rings within the box, in no more detail than a map can show."""
    flag = QgsMapToPixelSimplifier.SimplifyFlag.SimplifyGeometry
    simplifier = QgsMapToPixelSimplifier(flag, box.width() / DETAILS_ACROSS)
    rings = []
    for shape, turn in shapes:
        simple = simplifier.simplify(shape)
        simple.translate(turn, 0)
        # Long edges are cut up, since a projection bends them.
        within = simple.clipped(box).densifyByDistance(box.width() / 50)
        rings += [polygon[0] for polygon in polygons_of(as_core_shapes([within]))]
    return rings


def _shapes_in(table: str, box: QgsRectangle) -> Iterator[tuple[QgsGeometry, int]]:
    """Each shape of the world map that touches the box, with the degrees to add to its longitudes."""
    layer = world_layer(table)
    for turn in (-360, 0, 360):
        part = QgsRectangle(box.xMinimum() - turn, box.yMinimum(), box.xMaximum() - turn, box.yMaximum())
        for feature in layer.getFeatures(QgsFeatureRequest(part).setNoAttributes()):
            yield feature.geometry(), turn


def _on_map(rings: list[np.ndarray], view: View, degrees: Crs, transform: Transformer) -> list[np.ndarray]:
    if not rings:
        return []
    vertices = np.concatenate(rings)
    if view.metric.on_ellipsoid:
        vertices[:, 0] += _greenwich(view, degrees, transform)
    else:
        vertices = transform(vertices, degrees, view.crs)
    ends = np.cumsum([len(ring) for ring in rings])
    return np.split(vertices, ends[:-1])


def _greenwich(view: View, degrees: Crs, transform: Transformer) -> float:
    """Its longitude on the map, which is not 0 if the CRS counts from Paris or Bogotá."""
    ((longitude, _),) = view.metric.convert(np.zeros((1, 2)), degrees, transform)
    return float(np.nan_to_num(longitude))
