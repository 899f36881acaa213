"""Arrays, GeoSeries and GeoDataFrames as the core's records, areas and CRSs.

A data frame is known by its members, so pandas is never imported. shapely and pyproj are, but only for a geometry.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from math import degrees
from typing import TYPE_CHECKING, Any

import numpy as np

from . import progress
from .column_types import NAMING_SAMPLE, naming_column
from .errors import InvalidArgumentError, SettingError
from .misplaced import Background, TextColumn, Towns
from .misplaced.maps import Gazetteer
from .records import Reason, Records, located, plain_value
from .space.area import Area, polygons_of
from .space.geodesy import Ellipsoid
from .space.geometry import Shapes
from .space.metric import UNDEFINED, Crs
from .space.wkb import read_wkb

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

# How the fields of `to_frame()` begin. They may have been joined to the frame.
ADDED_FIELDS = ("OUT_", "OUTLIER", "FIX_", "FINDING", "DECISION", "NEAREST")
SAMPLE = 1000  # about this many rows tell what a column holds


def has_geometry(data: Any) -> bool:
    return hasattr(data, "geom_type") and hasattr(data, "crs") and hasattr(data, "geometry")


def index_of(data: Any) -> Any:
    """The index of a frame or a series; else None."""
    return data.index if hasattr(data, "iloc") else None


def _headings_of(data: Any) -> list[Any]:
    """The names of a frame's columns; else none."""
    return list(getattr(data, "columns", ()))


def read_records(
    data: Any, name: str, crs: Crs, groups: Any = None, use_z: bool = False, with_shapes: bool = False
) -> Records:
    """`groups` are labels, or the names of columns. Lines and polygons are usable only `with_shapes`."""
    if columns := _column_names(data, groups):
        data, groups = _split_off(data, columns, name)
    if has_geometry(data):
        records = _from_geometries(np.asarray(data.geometry), name, crs, use_z, with_shapes)
    else:
        coordinates = as_array(data)
        if use_z and coordinates.shape[1] == 2:
            raise InvalidArgumentError(f"“{name}” has no third column for the heights. Leave out use_z.")
        is_missing = np.isnan(coordinates[:, 0]) | np.isnan(coordinates[:, 1])
        records = Records.of(coordinates, reasons=is_missing * np.uint8(Reason.UNREADABLE), crs=crs, name=name)
    if groups is None:
        return records
    number_of: dict[Any, int] = {}
    labels = by_row(groups, index_of(data), len(records), "groups")
    try:
        numbers = np.array([number_of.setdefault(label, len(number_of)) for label in labels], np.int32)
    except TypeError as error:
        raise InvalidArgumentError(f"A group's label must be a single value, such as a text: {error}") from error
    return records.grouped(", ".join(map(str, _names_of(groups))) or "group", list(number_of), numbers)


def read_like(model: Records, data: Any, name: str, distances: str, groups: Any, with_shapes: bool) -> Records:
    """Read further records that are to be measured against the model, with heights if it has them."""
    dimensions = model.coordinates.shape[1]
    use_z = dimensions == 3 and has_geometry(data)
    records = read_records(data, name, read_crs(data, model.crs, distances), groups, use_z, with_shapes)
    if records.coordinates.shape[1] != dimensions:
        raise InvalidArgumentError(f"“{name}” needs {dimensions} columns, like the points.")
    return records


def read_weighted(data: Any, name: str, crs: Crs, weights: Any) -> tuple[Records, np.ndarray | None]:
    """The records and their weights, which are numbers or the name of a column. A missing weight becomes NaN."""
    if isinstance(weights, str):
        data, weights = _split_off(data, [weights], name)
    records = read_records(data, name, crs)
    if weights is None:
        return records, None
    values = by_row(weights, index_of(data), len(records), "weights")
    try:
        return records, np.array(list(map(plain_value, values)), float).reshape(len(values))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"weights must be one number for each point: {error}") from error


def read_area(data: Any, crs: Crs) -> Area:
    """An area from polygons, or from the corners of one."""
    if not hasattr(data, "geom_type"):
        return Area([[as_array(data)[:, :2]]], crs, "area")
    geometries = np.atleast_1d(data.geometry if has_geometry(data) else data)
    return Area(polygons_of(_as_shapes(geometries)), crs, "area")


def _as_shapes(geometries: np.ndarray) -> Shapes:
    import shapely

    return read_wkb(shapely.to_wkb(geometries, output_dimension=2).tolist())


def _from_geometries(geometries: np.ndarray, name: str, crs: Crs, use_z: bool, with_shapes: bool) -> Records:
    """A collection of one point counts as that point."""
    import shapely

    counts = shapely.get_num_coordinates(geometries)
    is_extended = (shapely.get_dimensions(geometries) > 0) & (counts > 0)
    if with_shapes and is_extended.any():
        if use_z:
            raise InvalidArgumentError(f"“{name}” holds lines or polygons, which have no heights. Leave out use_z.")
        shapes = _as_shapes(geometries)
        coordinates, reasons = located(shapes, crs)
        return Records.of(coordinates, reasons=reasons, crs=crs, name=name, shapes=shapes)
    is_point = (counts == 1) & ~is_extended
    if is_extended.any() and not is_point.any():
        raise InvalidArgumentError(f"“{name}” holds lines or polygons, not points. Use global_outliers() for those.")
    coordinates = np.full((len(geometries), 3 if use_z else 2), np.nan)
    coordinates[is_point] = shapely.get_coordinates(geometries[is_point], include_z=use_z)
    if use_z and is_point.any() and np.isnan(coordinates[:, 2]).all():
        raise InvalidArgumentError(f"“{name}” has no Z values. Leave out use_z.")
    is_plain = shapely.get_type_id(geometries) == shapely.GeometryType.POINT  # an empty one has invalid coordinates
    reasons = np.select(
        [is_plain, counts == 0, is_extended, counts > 1],
        [Reason.NONE, Reason.NO_GEOMETRY, Reason.NOT_A_POINT, Reason.SEVERAL_PARTS],
    )
    return Records.of(coordinates, reasons=reasons.astype(np.uint8), crs=crs, name=name)


def as_array(points: Any) -> np.ndarray:
    """Whatever is masked or missing becomes NaN."""
    try:
        if hasattr(points, "iloc"):  # numpy cannot convert the NA of pandas
            points = points.astype("Float64").to_numpy(float, na_value=np.nan)
        array = np.asarray(points, float)
    except (TypeError, ValueError) as error:
        message = f"Points must be a GeoDataFrame, a GeoSeries, or two or three columns of numbers: {error}"
        raise InvalidArgumentError(message) from error
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InvalidArgumentError(f"Points must have the shape (n, 2) or (n, 3), not {array.shape}.")
    return np.ascontiguousarray(np.where(points.mask, np.nan, array) if np.ma.is_masked(points) else array)


def same_columns(reference: Any, data: Any, groups: Any) -> list[Any] | None:
    """The columns of the reference that correspond to the `groups` of the data, if that can be told."""
    if names := _column_names(data, groups):
        _split_off(reference, names, "reference")  # refuses one that lacks them
    names = names or _names_of(groups)
    return names if names and all(name in _headings_of(reference) for name in names) else None


def names_in(data: Any, groups: Any) -> Any:
    """What to call each row: its value in the column that QGIS would choose, or else its index or its position."""
    samples = {}
    for position, heading in enumerate(_headings_of(data) if has_geometry(data) else ()):
        if heading != data.geometry.name and heading not in _column_names(data, groups):
            first = data.iloc[:NAMING_SAMPLE, position]
            samples[position] = str(heading), first.astype(str).where(first.notna(), "").tolist()
    chosen = naming_column(samples)
    if chosen is None:
        return range(len(data)) if index_of(data) is None else data.index
    names = data.iloc[:, chosen].to_numpy(object, copy=True, na_value="")
    names[names == ""] = [f"#{label}" for label in data.index[names == ""]]
    return names


def by_row(values: Any, index: Any, count: int, name: str) -> list[Any]:
    """One value for each of `count` rows, or a tuple of several. A series is matched by its index, as in pandas."""
    own = index_of(values)
    if own is not None and index is not None and not own.equals(index):
        if not (own.is_unique and index.isin(own).all()):
            message = f"The index of {name} does not match that of the points. To go by position, add .to_numpy()."
            raise InvalidArgumentError(message)
        values = values.reindex(index)
    array = np.ma.asarray(values, dtype=object)
    if array.ndim not in (1, 2) or len(array) != count:
        raise InvalidArgumentError(f"{name} needs a value for each of the {count} points, not the shape {array.shape}.")
    return list(map(tuple, array.tolist())) if array.ndim == 2 else array.tolist()


def _split_off(data: Any, names: list[Any], name: str) -> tuple[Any, Any]:
    """Split a frame into its points and these columns: one as a series, or several as a frame."""
    present = _headings_of(data)
    if missing := [each for each in names if each not in present]:
        known = f"Its columns are {', '.join(map(repr, present))}." if present else "Give the values themselves."
        raise InvalidArgumentError(f"“{name}” has no column {missing[0]!r}. {known}")
    points = data if has_geometry(data) else data.drop(columns=names)
    return points, data[names if len(names) > 1 else names[0]]


def _column_names(data: Any, groups: Any) -> list[Any]:
    """The columns that `groups` names; none if it holds the labels themselves."""
    if isinstance(groups, str):
        return [groups]
    if not isinstance(groups, (list, tuple)) or len(groups) > len(_headings_of(data)):
        return []
    # A short list with a misspelt name is still meant as names.
    are_names = len(groups) != len(data) or all(name in _headings_of(data) for name in groups)
    return list(groups) if are_names else []


def _names_of(labels: Any) -> list[Any]:
    """The names of a frame's columns, or the name of a series."""
    return [name for name in getattr(labels, "columns", [getattr(labels, "name", None)]) if name is not None]


def without_words(data: Any, groups: Any, place_fields: Any) -> Any:
    """The points alone. A frame without geometry loses the columns that cannot be coordinates, but not its groups."""
    if has_geometry(data) or not _headings_of(data):
        return data
    chosen = [] if place_fields is None else _listed(place_fields)
    words = [name for name in data.columns if name in chosen or not _holds_numbers(data[name])]
    points = data.drop(columns=[name for name in words if name not in _column_names(data, groups)])
    return points if len(points.columns) >= 2 else data


def read_background(
    data: Any, place_fields: Any, places: Any, places_field: Any, crs: Crs, distances: str
) -> Background:
    columns = _text_columns(data, place_fields, "points")
    towns = Towns(crs) if columns or place_fields is None else None
    if places is None:
        return Background(columns, place_fields is not None, towns=towns)
    if not has_geometry(places) or not _headings_of(places):
        raise InvalidArgumentError("places must be a GeoDataFrame with a column of names.")
    geometries = np.asarray(places.geometry)
    own = Gazetteer("places", (), lambda place: _as_shapes(geometries[[place]]), read_crs(places, crs, distances))
    gazetteers = own.named_by(_text_columns(places, places_field, "places"))
    return Background(columns, place_fields is not None, gazetteers, towns=towns)


def _listed(names: Any) -> list[Any]:
    return [names] if np.isscalar(names) else list(names)


def _text_columns(data: Any, chosen: Any, name: str) -> list[TextColumn]:
    """The chosen columns, or else all that may hold words. Without a geometry, those of numbers are the coordinates."""
    if chosen is not None:
        return [_text_column(_split_off(data, [heading], name)[1]) for heading in _listed(chosen)]
    columns = []
    for heading, column in data.items() if _headings_of(data) else ():
        progress.allow_cancel()
        may_hold_words = column.dtype.kind in "OUiuf" and not str(heading).startswith(ADDED_FIELDS)
        if may_hold_words and (has_geometry(data) or not _holds_numbers(column)):
            columns.append(_text_column(column))
    return columns


def _holds_numbers(column: Any) -> bool:
    sample = column.iloc[:: 1 + len(column) // SAMPLE].dropna()
    try:
        return column.dtype.kind in "iuf" or len(sample.astype(float)) > 0
    except (TypeError, ValueError):
        return False


def _text_column(column: Any) -> TextColumn:
    try:
        codes, values = column.factorize()
    except TypeError:  # a list or a dictionary among its values
        codes, values = column.astype(str).factorize()
    return TextColumn(str(column.name), values.array, codes.astype(np.int32))


def crs_for(data: Any, ellipsoid: Ellipsoid | None, distances: str) -> Crs:
    """The CRS of the main input, which also holds for any array that comes with it."""
    has_crs = has_geometry(data) and data.crs is not None
    if ellipsoid is None:
        return describe(data.crs, distances == "planar") if has_crs else Crs()
    if not isinstance(ellipsoid, Ellipsoid):
        raise SettingError("ellipsoid", ellipsoid, "Give WGS84 or another Ellipsoid object.")
    if has_crs:
        raise InvalidArgumentError("These points have a CRS, which decides how to measure. Leave out the ellipsoid.")
    definition = f"+proj=longlat +a={ellipsoid.semi_major} +b={ellipsoid.semi_minor} +type=crs"
    return Crs("longitude and latitude", definition, unit_name="deg", ellipsoid=ellipsoid)


def read_crs(data: Any, main: Crs, distances: str) -> Crs:
    """The CRS of a further input, such as the reference."""
    return crs_for(data, None, distances) if has_geometry(data) else main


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
