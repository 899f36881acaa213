"""The raster of local and global outliers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Callable

import numpy as np
from qgis.core import QgsProcessingFeedback, QgsReferencedRectangle

from ...core import progress
from ...core.grid import Grid, Surface, sample_box
from ...core.placement import Placement
from ...core.records import Records
from ...core.space.area import Area
from ...language import tr
from ...report.outlier_summary import OutlierSummary
from ...report.palette import Stop, ramp_stops
from .. import styles
from ..output.raster import Band, write_raster
from ..output.transaction import Transaction
from ..read.crs import Transformer
from ..read.mask import Mask, read_mask
from ..read.source import Source
from .feedback import phase

# The colours are fitted to a sample of the raster with this many cells along its longer side.
SAMPLE_SIDE = 100


@dataclass(frozen=True)
class WrittenRaster:
    """What the report needs to draw the same surface."""

    surface: Surface
    scores: Callable[[Grid], np.ndarray]  # of the cells of any grid in the surface's CRS
    stops: list[Stop]
    mask: Area | None


@dataclass(frozen=True)
class Raster:
    """The settings of a raster that was asked for. Call `plan` before the detection, and `write` after it."""

    cell_size: float | None
    extent: QgsReferencedRectangle | None
    mask: Source | None
    driver: str  # empty where the file's suffix decides
    transform: Transformer

    def plan(self, records: Records, reference: Records | None, placement: Placement) -> Surface:
        """Lay out the cells. Do it before the detection, so that too many cells are refused at once."""
        layers = [replace(records, reasons=placement.records.reasons)]
        if reference and placement.reference:
            layers.append(replace(reference, reasons=placement.reference.reasons))
        with progress.share(0.01):
            return Surface.covering(layers, self._samples_to_cover(), self.cell_size, self.transform)

    def write(
        self, outputs: Transaction, feedback: QgsProcessingFeedback, surface: Surface, summary: OutlierSummary
    ) -> WrittenRaster:
        found = summary.detection
        fit = found.fits[0]  # there are no groups

        def scores(window: Grid) -> np.ndarray:
            wanted = inside.covers(window) if inside else True
            return surface.scores(window, wanted, fit.score_new, found.metric, self.transform)

        # A million cells take about as long as half a million features take to be written.
        with phase(feedback, tr("Computing the raster"), 5e5 / (5e5 + max(len(found.records), 1e5))):
            with progress.share(0.01):
                inside = Mask(self.mask, surface, self.transform) if self.mask else None
                sample = scores(surface.grid.coarse(SAMPLE_SIDE))
            band = Band(summary.score_label(), surface.grid, surface.crs.wkt, scores)
            stops = ramp_stops(sample, fit.as_reference().threshold, partial(summary.score_text, metric=found.metric))
            write = partial(write_raster, band, driver=self.driver)
            outputs.add_raster("OUTPUT_RASTER", write, styles.for_surface(stops))
        return WrittenRaster(surface, scores, stops, inside.area if inside else None)

    def _samples_to_cover(self) -> Records | None:
        """Points all over the extent, or else the mask, from which to tell where it lies in any CRS."""
        if extent := self.extent:
            box = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
            return Records.of(sample_box(box), crs=self.transform.describe(extent.crs()))
        if self.mask:
            area = read_mask(self.mask, self.transform)
            return Records.of(area.samples(), crs=area.crs)
        return None
