"""Coordinates in the columns of a table: which columns they are, and what their text means."""

from __future__ import annotations

import re
from math import isfinite, nan
from typing import Any

from qgis.core import QgsFields

from ...language import tr
from ..compat import QgsProcessingException

# The names of x, those of y, and whether they mean degrees.
NAMES = (
    (
        ("lon", "lng", "long", "longitude", "longitud", "decimallongitude"),
        ("lat", "latitude", "latitud", "decimallatitude"),
        True,
    ),
    (("x",), ("y",), False),
    (("easting",), ("northing",), False),
)
HEMISPHERES = ({"E": 1, "W": -1, "O": -1}, {"N": 1, "S": -1})

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_SIGN = "[-+\N{MINUS SIGN}\N{EN DASH}]"
DECIMAL = re.compile(rf"\s*({_SIGN}?)\s*({_NUMBER}(?:e[-+]?\d+)?)\s*", re.ASCII | re.IGNORECASE)
# Only its last part may have decimals. Spaces alone set the parts apart only where a letter shows that it is an angle.
ANGLE = re.compile(
    rf"""\s*(?:(?P<sign>{_SIGN})|(?P<before>[NSEWO]))?\s*(?P<degrees>{_NUMBER})\s*(?P<mark>[°º˚:])?
    (?:(?<![\d.,])\s*(?P<minutes>{_NUMBER})\s*['\N{{PRIME}}\N{{RIGHT SINGLE QUOTATION MARK}}\N{{ACUTE ACCENT}}:]?
    (?:(?<![\d.,])\s*(?P<seconds>{_NUMBER})\s*(?:["\N{{DOUBLE PRIME}}\N{{RIGHT DOUBLE QUOTATION MARK}}]|'')?)?)?
    \s*(?P<after>[NSEWO])?\s*""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def coordinate_pairs(fields: QgsFields) -> list[tuple[int, int, bool]]:
    """Every pair of columns whose names make them x and y, and whether those mean degrees."""
    names = list(enumerate(name.strip().casefold() for name in fields.names()))
    return [
        (x, y, in_degrees)
        for x_names, y_names, in_degrees in NAMES
        for x, x_name in names
        if x_name in x_names
        for y, y_name in names
        if y_name in y_names
    ]


def coordinate(value: Any, axis: int | None = None) -> float:
    """NaN if it is not one. With an axis, 0 for longitude or 1 for latitude, it may be written as an angle."""
    if not isinstance(value, str):
        return float(value) if type(value) in (int, float) else nan
    if value.isascii() and "_" not in value:
        try:
            return number if isfinite(number := float(value)) else nan
        except ValueError:
            pass
    text = " ".join(value.split())  # no-break spaces too
    if match := DECIMAL.fullmatch(text):
        return _decimal(match[2]) * (1 if match[1] in ("", "+") else -1)
    match = ANGLE.fullmatch(text) if axis is not None and len(text) < 50 else None
    if axis is None or not match:
        return nan
    parts = [part for part in match.group("degrees", "minutes", "seconds") if part]
    signs = [mark.upper() for mark in match.group("sign", "before", "after") if mark]
    has_letter = bool(match["before"] or match["after"])
    if len(signs) > 1 or not (has_letter or match["mark"]) or not all(part.isdigit() for part in parts[:-1]):
        return nan
    if any(_decimal(part) >= 60 for part in parts[1:]):
        return nan
    sign = HEMISPHERES[axis].get(signs[0], nan) if has_letter else 1 if signs in ([], ["+"]) else -1
    return sign * sum(_decimal(part) / 60**place for place, part in enumerate(parts))


def weight(value: Any, layer: str) -> float:
    """Like a coordinate, but a count is often written with commas between its thousands."""
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", value.strip()):
        message = tr(
            "The weight “{value}” in “{layer}” could be thousands or decimals. Write the weights without commas."
        )
        raise QgsProcessingException(message.format(value=value, layer=layer))
    return coordinate(value)


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))
