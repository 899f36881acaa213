"""Writing a raster, window by window."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterFileWriter

from ...core import progress
from ...core.space.grid import Grid
from ...language import tr
from ..compat import gdal_exceptions

NO_DATA = -9999.0
GEOTIFF = ["TILED=YES", "COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]


def write_raster(grid: Grid, crs_wkt: str, values: Callable[[Grid], np.ndarray], path: Path, driver: str) -> list[str]:
    """With no driver, the suffix chooses one. Returns warnings."""
    driver = driver or QgsRasterFileWriter.driverForExtension(path.suffix)
    # Most other formats cannot be written piece by piece.
    geotiff = path if driver == "GTiff" else path.with_name("unconverted.tif")
    with gdal_exceptions():
        has_data = _write_geotiff(grid, crs_wkt, values, geotiff)
        if geotiff != path:
            _convert(geotiff, path, driver)
            gdal.GetDriverByName("GTiff").Delete(str(geotiff))
        gdal.Open(str(path)).ReadRaster(0, grid.rows - 1, grid.columns, 1)  # fails if it is cut short
    empty = tr(
        "Every raster cell is NoData. Check the mask, the extent, and that the cell size is in the units of the CRS."
    )
    return [] if has_data else [empty]


def _convert(geotiff: Path, path: Path, driver: str) -> None:
    converted = gdal.Translate(str(path), str(geotiff), format=driver, strict=True)
    if converted is None:
        raise OSError(gdal.GetLastErrorMsg() or path.name)
    getattr(converted, "Close", converted.FlushCache)()  # GDAL 3.8; left to its destructor, a failure is only printed


def _write_geotiff(grid: Grid, crs_wkt: str, values: Callable[[Grid], np.ndarray], path: Path) -> bool:
    has_data = False
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), grid.columns, grid.rows, 1, gdal.GDT_Float32, GEOTIFF)
    dataset.SetGeoTransform((grid.left, grid.cell, 0, grid.top, 0, -grid.cell))
    dataset.SetProjection(crs_wkt)
    dataset.GetRasterBand(1).SetNoDataValue(NO_DATA)
    windows = grid.windows()
    for window in progress.steps(windows, [window.columns * window.rows for window in windows]):
        cells = values(window)
        has_data |= not np.isnan(cells).all()
        cells[np.isnan(cells)] = NO_DATA
        dataset.WriteRaster(window.first_column, window.first_row, window.columns, window.rows, cells.tobytes())
        dataset.FlushCache()  # or GDAL's cache would grow with the raster
    return has_data
