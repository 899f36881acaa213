"""Reading and writing the fix of one feature, with its CRS. For use on the main thread."""

from __future__ import annotations

from math import isfinite, nan
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsPointXY,
    QgsProject,
    QgsReferencedPointXY,
)

from ..compat import PREFERRED_WKT
from .fields import ReviewFields


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """A short text that means this CRS on any computer. Empty if there is no CRS."""
    if crs.description().lower().startswith("undefined"):  # as QGIS 3.22 opens a GeoPackage that has none
        return ""
    code = crs.authid()
    if code and not code.startswith("USER:"):
        return code
    return crs.toProj() or crs.toWkt(PREFERRED_WKT)


def crs_from(text: str) -> QgsCoordinateReferenceSystem:
    """The reverse of `crs_text`. A bare number, as a person may type it, is an EPSG code."""
    text = text.strip()
    if text.startswith("+"):
        return QgsCoordinateReferenceSystem.fromProj(text)
    return QgsCoordinateReferenceSystem(f"EPSG:{text}" if text.isdigit() else text)


def fix_of(
    feature: QgsFeature, fields: ReviewFields, layer_crs: QgsCoordinateReferenceSystem
) -> QgsReferencedPointXY | None:
    """Where the feature is to be moved to, in the CRS that it is written in."""
    x, y = (_number(_value(feature, fields, name)) for name in ("FIX_X", "FIX_Y"))
    if not (isfinite(x) and isfinite(y)):
        return None
    named_crs = str(_value(feature, fields, "FIX_CRS") or "").strip()
    return QgsReferencedPointXY(QgsPointXY(x, y), crs_from(named_crs) if named_crs else layer_crs)


def fix_values(
    fields: ReviewFields, point: QgsPointXY, crs: QgsCoordinateReferenceSystem, layer_crs: QgsCoordinateReferenceSystem
) -> dict[int, Any]:
    """The values that make this point a feature's fix, by field index. They are in the layer's CRS."""
    fix = QgsCoordinateTransform(crs, layer_crs, QgsProject.instance()).transform(point)
    values = {"FIX_X": fix.x(), "FIX_Y": fix.y(), "FIX_CRS": crs_text(layer_crs) or None}
    return {index: value for name, value in values.items() if (index := fields.index(name)) is not None}


def _value(feature: QgsFeature, fields: ReviewFields, name: str) -> Any:
    index = fields.index(name)
    return None if index is None else feature[index]


def _number(value: Any) -> float:
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return nan
