"""Writing a raster, window by window."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterFileWriter

from ...core import progress
from ...core.grid import Grid
from ...language import tr
from ..compat import gdal_exceptions

NO_DATA = -9999.0
GEOTIFF = ["TILED=YES", "COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]


@dataclass(frozen=True)
class Band:
    """The one band of a raster."""

    name: str  # which QGIS shows in the legend
    grid: Grid
    crs_wkt: str
    values: Callable[[Grid], np.ndarray]  # of a window, row by row from the top; NaN for NoData


def write_raster(band: Band, path: Path, driver: str) -> list[str]:
    """Write the band and return any warnings. With no driver, the suffix chooses one."""
    driver = driver or QgsRasterFileWriter.driverForExtension(path.suffix)
    # Most other formats cannot be written piece by piece.
    geotiff = path if driver == "GTiff" else path.with_name("unconverted.tif")
    with gdal_exceptions():
        has_data = _write_geotiff(band, geotiff)
        if geotiff != path:
            _convert(geotiff, path, driver)
            gdal.GetDriverByName("GTiff").Delete(str(geotiff))
        gdal.Open(str(path)).ReadRaster(0, band.grid.rows - 1, band.grid.columns, 1)  # fails if it is cut short
    empty = tr(
        "Every raster cell is NoData. Check the mask, the extent, and that the cell size is in the units of the CRS."
    )
    return [] if has_data else [empty]


def _convert(geotiff: Path, path: Path, driver: str) -> None:
    converted = gdal.Translate(str(path), str(geotiff), format=driver, strict=True)
    if converted is None:
        raise OSError(gdal.GetLastErrorMsg() or path.name)
    # If it were left to close itself, a failure would only be printed.
    if hasattr(converted, "Close"):  # GDAL 3.8
        converted.Close()
    else:
        converted.FlushCache()


def _write_geotiff(band: Band, path: Path) -> bool:
    """Returns whether any cell has a value."""
    grid = band.grid
    has_data = False
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32, GEOTIFF)
    dataset.SetGeoTransform((grid.left, grid.cell, 0, grid.top, 0, -grid.cell))
    dataset.SetProjection(band.crs_wkt)
    dataset.GetRasterBand(1).SetNoDataValue(NO_DATA)
    dataset.GetRasterBand(1).SetDescription(band.name)
    windows = grid.windows()
    for window in progress.steps(windows, [window.columns * window.rows for window in windows]):
        cells = band.values(window)
        has_data |= not np.isnan(cells).all()
        cells[np.isnan(cells)] = NO_DATA
        dataset.WriteRaster(window.first_column, window.first_row, window.columns, window.rows, cells.tobytes())
        dataset.FlushCache()  # or GDAL's cache would grow with the raster
    return has_data
