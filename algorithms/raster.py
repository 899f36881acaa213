"""The raster of local and global outliers: the score that a new point would get in each cell."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from uuid import uuid4

import numpy as np
from osgeo import gdal
from qgis.core import QgsProcessingFeedback, QgsRasterFileWriter, QgsReferencedRectangle

from ..core import progress
from ..core.grid import Grid, Surface, sample_box
from ..core.neighbors.kdtree import cells_by_tile
from ..core.placement import Placement
from ..core.records import Records
from ..core.space.metric import Crs
from ..language import tr
from ..report.outlier_summary import OutlierSummary
from ..report.palette import ramp_stops
from . import styles
from .compat import QgsProcessingException, gdal_exceptions
from .metadata import with_settings
from .read.crs import Transformer
from .read.geometry_column import read_area
from .read.land import land_of
from .read.source import Source
from .run import phase
from .write.transaction import Transaction

# The colours are fitted to a sample of the raster with this many cells along its longer side.
SAMPLE_SIDE = 100
# It is computed in squares of this many cells a side, so that memory does not depend on its size.
WINDOW_SIDE = 1024

NO_DATA = -9999.0
GEOTIFF = ["TILED=YES", "COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]


@dataclass
class Raster:
    """A raster that was asked for. Call `plan` before the detection, and `write` after it."""

    cell_size: float | None
    extent: QgsReferencedRectangle | None
    mask: Source | None
    driver: str  # empty where the file's suffix decides
    transform: Transformer

    def plan(self, records: Records, reference: Records | None, placement: Placement) -> None:
        """Lay out the `surface`, so that too many cells are refused at once. The `remarks` are for the log."""
        layers = [replace(records, reasons=placement.records.reasons)]
        if reference and placement.reference:
            layers.append(replace(reference, reasons=placement.reference.reasons))
        with progress.share(0.01):
            self.mask_area = read_area(self.mask, self.transform) if self.mask else None
            if self.mask_area and not len(self.mask_area.starts):
                message = tr("“{layer}” has no polygons. Check its filter and selection, or choose another layer.")
                raise QgsProcessingException(message.format(layer=self.mask_area.name))
            self.surface = Surface.covering(layers, self._to_cover(records.crs), self.cell_size, self.transform)
            land = None if self.mask or self.extent else land_of(layers, None, self.transform)
        self._area = self.mask_area or land
        remark = tr("The raster keeps to the land of {countries}. To cover other ground, give a mask or an extent.")
        self.remarks = [remark.format(countries=land.name)] if land else []

    def write(self, outputs: Transaction, feedback: QgsProcessingFeedback, summary: OutlierSummary) -> None:
        """From then on, a report can draw the same `scores` in the colours of the same `stops`."""
        found = summary.detection
        self._fit = found.fits[0]  # there are no groups
        self._metric = found.metric
        # A million cells take about as long as half a million features take to be written.
        with phase(feedback, tr("Computing the raster"), 5e5 / (5e5 + max(len(found.records), 1e5))):
            with progress.share(0.01):
                sample = self.scores(self.surface.grid.coarse(SAMPLE_SIDE))
            threshold = self._fit.as_reference().threshold
            self.stops = ramp_stops(sample, threshold, partial(summary.score_text, metric=found.metric))
            has_data = self._write_file(outputs.staged_file("OUTPUT_RASTER"), summary.score_label())
            outputs.style_raster("OUTPUT_RASTER", styles.for_surface(self.stops))
            outputs.metadata = with_settings(outputs.metadata, {"RUN": uuid4()})  # by which the panel finds the raster
        if not has_data:
            empty = tr("Every raster cell is NoData. Check the mask, the extent, and the unit of the cell size.")
            outputs.warnings.append(empty)

    def scores(self, window: Grid) -> np.ndarray:
        """Of any grid in the surface's CRS, row by row from the top. NaN outside the mask, and off the globe."""
        centres, crs = window.centres(), self.surface.crs
        with progress.share(0.2):
            is_wanted = self._area.covers(centres, crs, self.transform, with_boundary=False) if self._area else True
        if crs.is_geographic and self.surface.world_width and self._metric.on_ellipsoid:
            centres[:, 0] = np.fmod(centres[:, 0], self.surface.world_width)
        coordinates = self._metric.convert(centres, crs, self.transform)
        is_scored = is_wanted & ~np.isnan(coordinates[:, 0] + coordinates[:, 1])
        cells = cells_by_tile(window.rows, window.columns)
        cells = cells[is_scored[cells]]
        scores = np.full(len(centres), np.nan, np.float32)
        scores[cells] = self._fit.model.score(coordinates.take(cells, axis=0))
        return scores

    def _to_cover(self, crs: Crs) -> Records | None:
        """Points all over the extent, or else the mask, from which to tell where it lies. `crs` is the input's."""
        if extent := self.extent:
            box = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
            has_own_crs = extent.crs().isValid() and crs.is_known
            return Records.of(sample_box(box), crs=self.transform.describe(extent.crs()) if has_own_crs else crs)
        return Records.of(self.mask_area.samples(), crs=self.mask_area.crs) if self.mask_area else None

    @gdal_exceptions()
    def _write_file(self, path: Path, band_name: str) -> bool:
        """Returns whether any cell has a value."""
        driver = self.driver or QgsRasterFileWriter.driverForExtension(path.suffix)
        # Most other formats cannot be written piece by piece.
        geotiff = path if driver == "GTiff" else path.with_name("unconverted.tif")
        has_data = self._write_geotiff(geotiff, band_name)
        if geotiff != path:
            converted = gdal.Translate(str(path), str(geotiff), format=driver, strict=True)
            if converted is None:
                raise OSError(gdal.GetLastErrorMsg() or path.name)
            # If it were left to close itself, a failure would only be printed. Close came with GDAL 3.8.
            getattr(converted, "Close", converted.FlushCache)()
            del converted
            gdal.GetDriverByName("GTiff").Delete(str(geotiff))
        grid = self.surface.grid
        gdal.Open(str(path)).ReadRaster(0, grid.rows - 1, grid.columns, 1)  # fails if the file is cut short
        return has_data

    def _write_geotiff(self, path: Path, band_name: str) -> bool:
        grid = self.surface.grid
        has_data = False
        dataset = gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32, GEOTIFF)
        dataset.SetGeoTransform((grid.left, grid.cell, 0, grid.top, 0, -grid.cell))
        dataset.SetProjection(self.surface.crs.wkt)
        dataset.GetRasterBand(1).SetNoDataValue(NO_DATA)
        dataset.GetRasterBand(1).SetDescription(band_name)  # which QGIS shows in the legend
        corners = product(range(0, grid.rows, WINDOW_SIDE), range(0, grid.columns, WINDOW_SIDE))
        windows = [(column, row, grid.window(column, row, WINDOW_SIDE)) for row, column in corners]
        for column, row, window in progress.steps(windows, [each.columns * each.rows for _, _, each in windows]):
            cells = self.scores(window)
            has_data |= not np.isnan(cells).all()
            cells[np.isnan(cells)] = NO_DATA
            dataset.WriteRaster(column, row, window.columns, window.rows, cells.tobytes())
            dataset.FlushCache()  # or GDAL's cache would grow with the raster
        return has_data
