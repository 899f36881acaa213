"""QGIS's CRSs as the core's, and the transform between them."""

from __future__ import annotations

import struct
from contextlib import suppress
from dataclasses import replace
from math import degrees

import numpy as np
from osgeo import osr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsGeometry,
    QgsReferencedRectangle,
    QgsUnitTypes,
)

from ...core import Ellipsoid, progress
from ...core.outliers.surface import sample_box
from ...core.records import Records
from ...core.space.crs import UNDEFINED, Crs
from ...language import tr
from ..compat import PREFERRED_WKT, QgsCsException, QgsProcessingException, gdal_exceptions
from .source import Source

LINESTRING_HEADER = struct.Struct("=BII")


class Transformer:
    """The core's `Transform`, between the CRSs that it has described."""

    def __init__(self, context: QgsCoordinateTransformContext, planar: bool) -> None:
        self._context, self._planar = context, planar
        self._originals = {"": QgsCoordinateReferenceSystem()}

    def __call__(self, xy: np.ndarray, source: Crs, target: Crs) -> np.ndarray:
        transform = QgsCoordinateTransform(self._originals[source.wkt], self._originals[target.wkt], self._context)
        if transform.isShortCircuited():
            return xy
        moved = np.full(xy.shape, np.nan)
        for block in progress.slices(len(xy), 65_536):
            # As the vertices of one line, all the points pass through PROJ in a single call.
            line = QgsGeometry()
            line.fromWkb(LINESTRING_HEADER.pack(np.little_endian, 2, len(xy[block])) + xy[block].tobytes())
            with suppress(QgsCsException):
                line.transform(transform)
                moved[block] = np.frombuffer(line.asWkb().data(), offset=LINESTRING_HEADER.size).reshape(-1, 2)
            progress.advance(len(xy[block]) / (len(xy) + 1e6))
        moved[np.isinf(moved)] = np.nan
        return moved

    def describe(self, original: QgsCoordinateReferenceSystem, heights_of: Source | None = None) -> Crs:
        with gdal_exceptions():
            crs = self._described(original)
            if not (heights_of and crs.is_known):
                return crs
            # QGIS may have dropped the vertical part, which the file or the code still has.
            definitions, by_code = [osr.SpatialReference(crs.wkt)], osr.SpatialReference()
            if heights_of.has_own_crs and (stored := heights_of.as_stored()) and (in_file := stored[1].GetSpatialRef()):
                definitions.append(in_file)
            with suppress(RuntimeError):
                by_code.SetFromUserInput(original.authid())
            units = (each.GetTargetLinearUnits("VERT_CS") for each in (*definitions, by_code) if each.IsCompound())
            return replace(crs, z_unit=next(units, 1.0 if crs.is_geographic else crs.unit))

    def outline(self, extent: QgsReferencedRectangle) -> Records:
        box = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
        return Records.of(sample_box(box), crs=self.describe(extent.crs()))

    def _described(self, original: QgsCoordinateReferenceSystem) -> Crs:
        wkt = original.toWkt(PREFERRED_WKT)
        if not original.isValid() or (definition := osr.SpatialReference(wkt)).GetName().lower() in UNDEFINED:
            return Crs()
        if definition.IsGeocentric():
            raise QgsProcessingException(
                tr("A geocentric CRS is not supported. Run “Reproject layer” to longitude and latitude first.")
            )
        self._originals[wkt] = original
        name = original.authid() or original.description() or tr("custom CRS")
        crs = Crs(name, wkt, unit_name=QgsUnitTypes.toAbbreviatedString(original.mapUnits()))
        # QGIS does not call a CRS geographic if it carries a datum shift.
        if not (definition.IsProjected() or definition.IsGeographic() or original.isGeographic()):
            return replace(crs, unit=definition.GetLinearUnits())
        base = definition.CloneGeogCS()
        # Planets have CRSs with other axes, which PROJ hands over in another order.
        is_usual = base.IsGeographic() and osr.OAO_West not in (base.GetAxisOrientation(None, axis) for axis in (0, 1))
        if not is_usual and not (self._planar and definition.IsProjected()):
            message = tr(
                "{crs} counts longitude westwards or latitude from the planet's centre, which is not supported. "
                "Run “Reproject layer” to a CRS on a sphere first."
            )
            raise QgsProcessingException(message.format(crs=name))
        crs = replace(crs, ellipsoid=Ellipsoid(base.GetSemiMajor(), base.GetSemiMinor()) if is_usual else None)
        if not definition.IsProjected():
            return replace(crs, unit=round(degrees(base.GetAngularUnits()), 12))
        base_crs = QgsCoordinateReferenceSystem.fromWkt(base.ExportToWkt(["FORMAT=WKT2_2018"]))
        # GetLinearUnits gives the vertical unit of a compound CRS on GDAL 3.3.
        unit = definition.GetTargetLinearUnits("PROJCS")
        return replace(crs, unit=unit, base=self._described(base_crs) if is_usual else None)
