"""The HTML report, and what lies beneath the points on its maps: the land, the raster, and the mask or the area."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from qgis.core import Qgis, QgsProcessingFeedback

from ..core import progress
from ..core.space.area import Area
from ..core.space.geometry import Kind, Shapes
from ..language import tr
from ..report.basemap import Basemap, View
from ..report.summary import Summary
from .compat import command_line_program
from .raster import Raster
from .read.crs import Transformer
from .read.record_reader import RecordReader
from .read.world import DETAILS_ACROSS, countries_and_states
from .run import phase, read_names
from .write.transaction import Transaction

SHADED_CELLS_ACROSS = 400

# A view grows to at most this many times its width to take in a mask or an area.
MOST_WIDENING = 3

# An edge is cut into pieces no longer than this share of its area's width, since in another CRS it is a curve.
LONGEST_PIECE = 1 / 200


@dataclass(frozen=True)
class Report:
    """A report that was asked for."""

    algorithm_id: str
    arguments: dict[str, object]  # that repeat the run
    transform: Transformer

    def write(
        self,
        outputs: Transaction,
        feedback: QgsProcessingFeedback,
        summary: Summary,
        listed: RecordReader,
        reference: RecordReader | None = None,
        *,
        raster: Raster | None = None,
        area: Area | None = None,
    ) -> None:
        """`listed` has the features that the report lists by name. The maps show the raster or the area."""
        from ..report.pages import RunInfo, render  # a run without a report needs no matplotlib

        with phase(feedback, tr("Making the report"), 0.06):
            with progress.share(0.2):
                names = read_names(listed, summary, reference)
                maps = basemaps(summary, self.transform, raster, area)
                towns = summary.near_towns(self.transform)
            command = [command_line_program(), "run", self.algorithm_id, "--"]
            info = RunInfo(program(), names, maps, command, self.arguments, towns)
            outputs.staged_file("OUTPUT_REPORT").write_text(render(summary, info), encoding="utf-8")


def program() -> str:
    return f"QGIS {Qgis.version().partition('-')[0]}"


def basemaps(summary: Summary, transform: Transformer, raster: Raster | None, area: Area | None) -> list[Basemap]:
    """One for each of the summary's maps. `area` is that of new sites."""
    outlined = raster.mask_area if raster else area
    result = []
    for view in summary.views():
        view, outline = _with_outline(view, outlined, transform) if outlined else (view, np.empty(0))
        countries, states = countries_and_states(view, transform)
        scores = _scores_on_map(raster, view, transform) if raster else None
        result.append(Basemap(view, countries, states, outline, scores, raster.stops if raster else ()))
    return result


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
