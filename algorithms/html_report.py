"""The HTML report, and what lies beneath the points on its maps: the land, the raster, and the mask or the area."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from qgis.core import Qgis, QgsProcessingFeedback

from ..core import progress
from ..core.space.area import Area
from ..core.space.geometry import expand_ranges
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
    label = tr("Mask") if raster else tr("Area")
    result = []
    for view in summary.views():
        outline = None
        if outlined:
            starts, ends = (view.metric.convert(xy, outlined.crs, transform) for xy in _pieces(outlined))
            view = view.widened_to(starts)
            outline = _segments(starts, ends, view)
        countries, states = countries_and_states(view, transform)
        scores = _scores_on_map(raster, view, transform) if raster else None
        result.append(Basemap(view, countries, states, outline, label, scores, raster.stops if raster else ()))
    return result


def _pieces(area: Area) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the ends of short pieces of the area's boundary."""
    four_numbers = "V32"
    forwards = np.hstack([area.starts, area.ends]).view(four_numbers).ravel()
    backwards = np.hstack([area.ends, area.starts]).view(four_numbers).ravel()
    is_outer = ~np.isin(forwards, backwards)  # two polygons that share an edge run along it in opposite directions
    steps = (area.ends - area.starts)[is_outer]

    longest = LONGEST_PIECE * np.ptp(area.starts, axis=0).max() or 1
    counts = np.ceil(np.hypot(*steps.T) / longest).astype(np.intp)
    edges, pieces_before = expand_ranges(np.zeros_like(counts), counts)
    piece_steps = steps[edges] / counts[edges, None]
    starts = area.starts[is_outer][edges] + pieces_before[:, None] * piece_steps
    return starts, starts + piece_steps


def _segments(starts: np.ndarray, ends: np.ndarray, view: View) -> np.ndarray:
    """The pieces on the map, without those that are too short to see or that jump across it."""
    detail = view.width / DETAILS_ACROSS
    segments = np.round(np.stack([view.placed(starts), view.placed(ends)], axis=1) / detail) * detail
    steps = np.abs(segments[:, 1] - segments[:, 0])
    is_drawn = steps.sum(axis=1) > 0
    if view.metric.on_ellipsoid:
        is_drawn &= steps[:, 0] < 180
    return segments[is_drawn]


def _scores_on_map(raster: Raster, view: View, transform: Transformer) -> np.ndarray:
    """Each cell of the map takes the score of the cell of the raster that it lies in."""
    surface = raster.surface
    grid = surface.grid.coarse(SHADED_CELLS_ACROSS)
    scores = raster.scores(grid).reshape(grid.rows, grid.columns)

    centres = view.cell_centres(SHADED_CELLS_ACROSS)
    x, y = transform(centres.reshape(-1, 2), view.crs, surface.crs).T
    from_left = (x - grid.left) % surface.world_width if surface.world_width else x - grid.left
    columns = from_left / grid.cell
    rows = (grid.top - y) / grid.cell
    is_inside = (columns >= 0) & (columns < grid.columns) & (rows >= 0) & (rows < grid.rows)
    cells = np.full(len(x), np.nan)
    cells[is_inside] = scores[rows[is_inside].astype(np.intp), columns[is_inside].astype(np.intp)]
    return cells.reshape(centres.shape[:2])
