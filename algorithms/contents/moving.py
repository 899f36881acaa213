"""Giving a record's geometry a new place. A line or a polygon moves as a whole, with the point that stands for it."""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.PyQt.QtGui import QTransform

from ...core.space.geometry import inner_points
from ...core.space.metric import Crs
from ..read.shapes import SHAPE_GEOMETRIES, as_core_shapes

# A new place that differs by less than this share from a repair of the old one is that repair.
ROUNDING = 1e-9
WKT_DECIMALS = 12


def moved(geometry: QgsGeometry, old: np.ndarray, new: np.ndarray, wkb_type: Any) -> QgsGeometry:
    """`wkb_type` is that of the layer. A record without a shape gets a point, or nothing among lines and polygons."""
    x, y = new.tolist()
    if geometry.type() in SHAPE_GEOMETRIES and np.isfinite(old).all():
        geometry.transform(_movement(old, new))
        return geometry
    if QgsWkbTypes.geometryType(wkb_type) in SHAPE_GEOMETRIES:
        return geometry
    if not geometry.isEmpty() and geometry.constGet().nCoordinates() == 1:  # type: ignore[union-attr]
        geometry.moveVertex(x, y, 0)  # which keeps its height
        return geometry
    return QgsGeometry.fromPointXY(QgsPointXY(x, y)).coerceToType(wkb_type)[0]


def moved_as_text(shape: QgsGeometry, old: np.ndarray, new: np.ndarray) -> str:
    return moved(shape, old, new, shape.wkbType()).asWkt(WKT_DECIMALS)


def stands_at(shape: QgsGeometry, place: np.ndarray, crs: Crs) -> bool:
    return bool(np.allclose(inner_points(as_core_shapes([shape]), crs), place, rtol=1e-7))


def _movement(old: np.ndarray, new: np.ndarray) -> QTransform:
    """A shift, unless the new place mends swapped axes, a sign or a decimal point: every vertex has that fault."""
    with np.errstate(divide="ignore", invalid="ignore"):
        for is_swapped, source in ((False, old), (True, old[::-1])):
            factors = np.sign(new / source) * 10.0 ** np.round(np.log10(np.abs(new / source)))
            if np.allclose(factors * source, new, rtol=ROUNDING, atol=0) and (is_swapped or (factors != 1).any()):
                x, y = factors.tolist()
                return QTransform(0, y, x, 0, 0, 0) if is_swapped else QTransform.fromScale(x, y)
    return QTransform.fromTranslate(*(new - old).tolist())
