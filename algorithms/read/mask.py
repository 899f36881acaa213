"""The polygons outside which raster cells are NoData."""

from __future__ import annotations

import json
from collections.abc import Iterator

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsGeometry, QgsRectangle

from ...core.outliers.surface import Surface, sample_box
from ...core.records import Records
from ...core.space.grid import Grid
from ...language import tr
from ..compat import QgsProcessingException, gdal_exceptions
from .crs import Transformer
from .polygons import Polygon, polygons_of, shapes_of
from .source import Source

# An edge that is straight in the mask's CRS is a curve in the raster's, traced in this many steps.
STEPS = 500


class Mask:
    """The polygons in the CRS of a surface."""

    def __init__(self, source: Source, surface: Surface, transform: Transformer) -> None:
        self._world_width = surface.world_width
        own_crs, shapes = transform.describe(source.crs), shapes_of(source)
        polygons = polygons_of(shapes)
        if own_crs.is_known and surface.crs.is_known and own_crs.wkt != surface.crs.wkt:
            # Far from the raster, the mask may not be transformable at all.
            view = transform(sample_box(surface.grid.bounds), surface.crs, own_crs)
            near = _clipped(shapes, view, own_crs.is_geographic) if np.isfinite(view).all() else shapes
            traced = polygons_of(shape.densifyByDistance(shape.length() / STEPS) for shape in near if shape.length())
            polygons = (self._joined([transform(ring, own_crs, surface.crs) for ring in rings]) for rings in traced)
        with gdal_exceptions():
            self._dataset = ogr.GetDriverByName("Memory").CreateDataSource("")
            self._layer = self._dataset.CreateLayer("mask")
            for rings in (rings for rings in polygons if len(rings[0])):
                polygon = {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}
                feature = ogr.Feature(self._layer.GetLayerDefn())
                feature.SetGeometry(ogr.CreateGeometryFromJson(json.dumps(polygon)))
                self._layer.CreateFeature(feature)

    def covers(self, window: Grid) -> np.ndarray:
        """Which cell centres are inside, also where the raster runs on past the antimeridian."""
        left, bottom, right, top = window.bounds
        with gdal_exceptions():
            canvas = gdal.GetDriverByName("MEM").Create("", window.columns, window.rows)
            for shift in (0, -self._world_width, self._world_width) if self._world_width else (0,):
                canvas.SetGeoTransform((left + shift, window.cell, 0, top, 0, -window.cell))
                self._layer.SetSpatialFilterRect(left + shift, bottom, right + shift, top)
                gdal.RasterizeLayer(canvas, [1], self._layer, burn_values=[1])
            return np.frombuffer(canvas.ReadRaster(), bool)

    def _joined(self, rings: Polygon) -> Polygon:
        """Drop the vertices that failed to transform, and undo the jumps across the antimeridian."""
        rings = [ring[~np.isnan(ring).any(axis=1)] for ring in rings]
        vertices = np.concatenate(rings)
        if self._world_width:
            radians = 2 * np.pi / self._world_width
            vertices[:, 0] = np.unwrap(vertices[:, 0] * radians) / radians
        return np.split(vertices, np.cumsum([len(ring) for ring in rings[:-1]], dtype=int))


def outline(source: Source, transform: Transformer) -> Records:
    """Points all along the edges, from which to tell the mask's extent in any CRS."""
    traced = (
        shape.convexHull().densifyByCount(10) for each in shapes_of(source) for shape in each.asGeometryCollection()
    )
    rings = [rings[0] for rings in polygons_of(traced)]
    if not rings:
        message = tr("“{layer}” has no polygons. Check its filter and selection, or choose another layer.")
        raise QgsProcessingException(message.format(layer=source.name))
    return Records.of(np.concatenate(rings), crs=transform.describe(source.crs))


def _clipped(shapes: Iterator[QgsGeometry], view: np.ndarray, in_degrees: bool) -> Iterator[QgsGeometry]:
    margin = np.ptp(view, axis=0) / 10
    (left, bottom), (right, top) = view.min(axis=0) - margin, view.max(axis=0) + margin
    for shape in shapes:
        for shift in (0, -360, 360) if in_degrees else (0,):
            box = QgsRectangle(left + shift, bottom, right + shift, top)
            if shape.boundingBoxIntersects(box):
                yield shape.clipped(box)
