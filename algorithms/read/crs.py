"""QGIS's CRSs as the core's, and the transform between them."""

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
    QgsUnitTypes,
)

from ...core import Ellipsoid, progress
from ...core.space.metric import UNDEFINED, Crs
from ...language import tr
from ..compat import PREFERRED_WKT, QgsCsException, QgsProcessingException, gdal_exceptions
from .layer_source import LayerSource
from .source import Source

LINE_HEADER = struct.Struct("=BII")  # of WKB: the byte order, the type and the number of vertices
LINE_TYPE = 2
POINTS_PER_CALL = 65_536


class Transformer:
    """The core's `Transform`, between the CRSs that it has described."""

    def __init__(self, context: QgsCoordinateTransformContext, planar: bool) -> None:
        """`planar`: no distance is measured on an ellipsoid, so a projection may rest on one that is not supported."""
        self._context = context
        self._planar = planar
        self._originals = {"": QgsCoordinateReferenceSystem()}  # by their WKT

    def __call__(self, xy: np.ndarray, source: Crs, target: Crs) -> np.ndarray:
        transform = QgsCoordinateTransform(self._original(source), self._original(target), self._context)
        if transform.isShortCircuited():
            return xy
        moved = np.full(xy.shape, np.nan)
        for block in progress.slices(len(xy), POINTS_PER_CALL):
            with suppress(QgsCsException):
                moved[block] = _transformed(xy[block], transform)
            progress.advance(len(xy[block]) / (len(xy) + 1e6))  # a few points hardly move the bar
        moved[np.isinf(moved)] = np.nan
        return moved

    def _original(self, crs: Crs) -> QgsCoordinateReferenceSystem:
        """The core has one CRS of its own, that of the towns."""
        return self._originals.get(crs.wkt) or QgsCoordinateReferenceSystem.fromWkt(crs.wkt)

    @gdal_exceptions()
    def describe(self, original: QgsCoordinateReferenceSystem) -> Crs:
        """The core's description of a CRS. Refuses one that is not supported."""
        wkt = original.toWkt(PREFERRED_WKT)
        if not original.isValid():
            return Crs()
        definition = osr.SpatialReference(wkt)
        if definition.GetName().lower() in UNDEFINED:
            return Crs()
        if definition.IsGeocentric():
            message = tr("A geocentric CRS is not supported. Run “Reproject layer” to longitude and latitude first.")
            raise QgsProcessingException(message)
        self._originals[wkt] = original
        name = original.authid() or original.description() or tr("custom CRS")
        crs = Crs(name, wkt, unit_name=QgsUnitTypes.toAbbreviatedString(original.mapUnits()))
        # QGIS does not call a CRS geographic if it carries a datum shift.
        is_local_grid = not (definition.IsProjected() or definition.IsGeographic() or original.isGeographic())
        if is_local_grid:
            return replace(crs, unit=definition.GetLinearUnits())
        base = definition.CloneGeogCS()
        # Planets have CRSs with other axes, which PROJ hands over in another order.
        directions = (base.GetAxisOrientation(None, axis) for axis in (0, 1))
        is_usual = base.IsGeographic() and osr.OAO_West not in directions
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
        return replace(crs, unit=unit, base=self.describe(base_crs) if is_usual else None)


def _transformed(xy: np.ndarray, transform: QgsCoordinateTransform) -> np.ndarray:
    """As the vertices of one line, all the points pass through PROJ in a single call."""
    line = QgsGeometry()
    line.fromWkb(LINE_HEADER.pack(np.little_endian, LINE_TYPE, len(xy)) + xy.tobytes())
    line.transform(transform)
    return np.frombuffer(line.asWkb().data(), offset=LINE_HEADER.size).reshape(-1, 2)


@gdal_exceptions()
def unit_of_heights(crs: Crs, source: Source) -> float:
    """In metres. QGIS may have dropped the vertical part of the CRS, which the file or the code still has."""
    definitions = [osr.SpatialReference(crs.wkt)]
    if isinstance(source, LayerSource) and source.has_own_crs:
        _dataset, layer = source.as_stored()
        definitions.append(layer.GetSpatialRef())
    with suppress(RuntimeError):
        by_code = osr.SpatialReference()
        by_code.SetFromUserInput(source.crs.authid())
        definitions.append(by_code)
    for definition in definitions:
        if definition and definition.IsCompound():
            return float(definition.GetTargetLinearUnits("VERT_CS"))
    return 1.0 if crs.is_geographic else crs.unit
