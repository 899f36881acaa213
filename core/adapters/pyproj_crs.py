"""The CRS of a GeoDataFrame as the core's, and the transform between such CRSs. Only their use needs pyproj."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from math import degrees
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InvalidArgumentError
from ..space.crs import UNDEFINED, Crs
from ..space.geodesy import Ellipsoid

if TYPE_CHECKING:
    from pyproj import CRS, Transformer


def degrees_on(ellipsoid: Ellipsoid) -> Crs:
    definition = f"+proj=longlat +a={ellipsoid.semi_major} +b={ellipsoid.semi_minor} +type=crs"
    return Crs("longitude and latitude", definition, unit_name="deg", ellipsoid=ellipsoid)


def describe(original: CRS, planar: bool) -> Crs:
    from pyproj.crs import CRS, BoundCRS

    if original.name.lower() in UNDEFINED:
        return Crs()
    if original.is_geocentric and len(original.axis_info) == 3:
        raise InvalidArgumentError("A geocentric CRS is not supported. Use to_crs() to get longitude and latitude.")
    code = original.to_authority(min_confidence=100)
    name = ":".join(code) if code else original.name.replace("unknown", "custom CRS")
    horizontal = original.sub_crs_list[0] if original.is_compound else original
    base = (horizontal.source_crs if horizontal.is_bound else horizontal).geodetic_crs
    axis = horizontal.axis_info[0]
    unit = axis.unit_conversion_factor
    unit_name = "m" if axis.unit_name == "metre" else axis.unit_name
    z_unit = 1.0 if horizontal.is_geographic else unit
    if original.is_compound and len(original.axis_info) > 2:
        z_unit = original.axis_info[2].unit_conversion_factor
    crs = Crs(name, original.to_wkt(), unit, unit_name, z_unit)
    if base is None or base.ellipsoid is None:  # a local grid
        return crs
    # Planets have CRSs with other axes, which PROJ hands over in another order.
    if not base.is_geographic or any(each.direction == "west" for each in base.axis_info):
        if planar and horizontal.is_projected:
            return crs
        raise InvalidArgumentError(
            f"{name} counts longitude westwards or latitude from the planet's centre, which is not supported. "
            "Use to_crs() to get a CRS on a sphere."
        )
    crs = replace(crs, ellipsoid=Ellipsoid(base.ellipsoid.semi_major_metre, base.ellipsoid.semi_minor_metre))
    if not horizontal.is_projected:
        return replace(crs, unit=round(degrees(unit), 12))
    if horizontal.is_bound:  # its datum shift holds for its longitude and latitude too
        base = CRS(BoundCRS(base, horizontal.target_crs, horizontal.coordinate_operation).to_wkt())
    return replace(crs, base=describe(base, planar))


def transform(xy: np.ndarray, source: Crs, target: Crs) -> np.ndarray:
    """The core's `Transform`."""
    if source.wkt == target.wkt or not (source.is_known and target.is_known):
        return xy
    # pyproj takes an array of one value for a number, which numpy warns of.
    x, y = xy.T.tolist() if len(xy) == 1 else xy.T
    moved = np.column_stack(_transformer(source.wkt, target.wkt).transform(x, y))
    moved[np.isinf(moved)] = np.nan
    return moved


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Transformer:
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError as error:
        raise InvalidArgumentError(f"There is no way from one CRS to the other. Give both the same: {error}") from error
