"""Planar or ellipsoidal distance: the choice for each group, and the coordinates that each needs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from . import progress
from .checks import check_choice
from .errors import HeightsInDegreesError, NoEllipsoidError
from .records import Frozen, Reason, Records
from .space.crs import Crs, Transform
from .space.geodesy import Ellipsoid, is_on_globe

DISTANCES = ("automatic", "planar", "ellipsoid")
MOST_SCALE_ERROR = 0.005


@dataclass(frozen=True)
class Metric:
    """Measures in the plane of a CRS, or on its ellipsoid."""

    crs: Crs
    on_ellipsoid: bool

    @property
    def ellipsoid(self) -> Ellipsoid | None:
        return self.crs.ellipsoid if self.on_ellipsoid else None

    def convert(self, coordinates: np.ndarray, source: Crs, transform: Transform) -> np.ndarray:
        """Metres on the plane, or degrees on the ellipsoid; NaN where there is no such place."""
        target = (self.on_ellipsoid and self.crs.base) or self.crs
        xy = transform(coordinates[:, :2], source, target) * target.unit
        if self.on_ellipsoid:
            xy[~is_on_globe(xy)] = np.nan
        return np.column_stack([xy, coordinates[:, 2] * source.z_unit]) if coordinates.shape[1] == 3 else xy


@dataclass(frozen=True, eq=False)
class Placement(Frozen):
    """A metric, the groups that it measures, and all the points in its coordinates."""

    metric: Metric
    groups: np.ndarray  # a flag for each group
    points: Records
    reference: Records | None

    @property
    def fitted(self) -> Records:
        return self.reference or self.points


def place(points: Records, reference: Records | None, distances: str, transform: Transform) -> list[Placement]:
    """One frame or, where groups differ, a planar and an ellipsoidal one. They use the CRS of the fitted points."""
    check_choice("distances", distances, DISTANCES)
    _check_measurable(points, reference, distances)
    crs, group_count = (reference or points).crs, len((reference or points).labels)

    def frame(on_ellipsoid: bool) -> Placement:
        metric = Metric(crs, on_ellipsoid)
        with progress.share(0.5):
            converted = _converted(points, metric, transform), reference and _converted(reference, metric, transform)
        for layer in filter(None, converted if on_ellipsoid else (points, reference)):
            layer.check_any_usable()
        return Placement(metric, np.ones(group_count, bool), *converted)

    if distances == "planar" or crs.ellipsoid is None:
        return [frame(on_ellipsoid=False)]
    if distances == "ellipsoid" or crs.is_geographic:
        return [frame(on_ellipsoid=True)]
    flat = frame(on_ellipsoid=False)
    if np.array_equal(flat.points.reasons, points.reasons) and _plane_is_true(flat, crs.ellipsoid, 1, transform)[0]:
        return [flat]
    # Decided again for each group, so that one group's stray does not change how another is measured.
    curved = frame(on_ellipsoid=True)
    flat = replace(flat, points=replace(flat.points, reasons=curved.points.reasons))
    if flat.reference and curved.reference:
        flat = replace(flat, reference=replace(flat.reference, reasons=curved.reference.reasons))
    is_flat = _plane_is_true(flat, crs.ellipsoid, group_count, transform)
    return [each for each in (replace(flat, groups=is_flat), replace(curved, groups=~is_flat)) if each.groups.any()]


def world_width(crs: Crs, x: float, y: float, transform: Transform) -> float | None:
    """How far along x the map repeats itself near this point, as degrees and Mercator do; else None."""
    if crs.base is None:
        return 360 / crs.unit if crs.is_geographic else None
    ground, step = Metric(crs, on_ellipsoid=True), 100_000 / crs.unit
    probes = np.array([[x, y], [x, y + step]])
    here = ground.convert(probes, crs, transform)
    turn = float(ground.convert(probes + np.array([step, 0]), crs, transform)[0, 0] - here[0, 0]) % 360
    if not turn > 0:
        return None
    width = 360 * step / turn
    there = ground.convert(probes + np.array([width, 0]), crs, transform)
    return width if np.allclose(here, there, rtol=0, atol=1e-6) else None


def _converted(points: Records, metric: Metric, transform: Transform) -> Records:
    if metric == Metric(points.crs, on_ellipsoid=False) and points.crs.unit == points.crs.z_unit == 1:
        return points  # a copy would only take memory
    found = metric.convert(points.coordinates, points.crs, transform)
    return replace(points, coordinates=found).excluding(np.isnan(found[:, 0] + found[:, 1]), Reason.UNTRANSFORMABLE)


def _boxes(layers: list[Records], group_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the box around each group, or around everything for a count of 1; NaN where there is none."""
    xy = np.concatenate([points.coordinates[:, :2].compress(points.usable, axis=0) for points in layers])
    if group_count == 1:
        return np.array([[axis.min() for axis in xy.T]]), np.array([[axis.max() for axis in xy.T]])
    groups = np.concatenate([points.groups[points.usable] for points in layers])
    order = groups.argsort()
    present, starts = np.unique(groups[order], return_index=True)
    lows, highs = np.full((2, group_count, 2), np.nan)
    lows[present], highs[present] = np.minimum.reduceat(xy[order], starts), np.maximum.reduceat(xy[order], starts)
    return lows, highs


def _plane_is_true(flat: Placement, ellipsoid: Ellipsoid, group_count: int, transform: Transform) -> np.ndarray:
    """For each group, whether the scale is within bounds in every direction, all over the box around it."""
    crs, (lows, highs) = flat.metric.crs, _boxes([*filter(None, (flat.points, flat.reference))], group_count)
    step = 10.0
    shares = np.indices((5, 5)).reshape(2, -1).T / 4
    samples = lows[:, None] + shares * (highs - lows)[:, None]
    corners = samples[:, :, None] + np.array([[0, 0], [step, 0], [0, step]])
    with progress.share(0):
        lon_lat = Metric(crs, on_ellipsoid=True).convert(corners.reshape(-1, 2) / crs.unit, crs, transform)
    in_space = ellipsoid.geocentric(lon_lat).reshape(len(lows), len(shares), 3, 3)
    # The singular values are the ground lengths of a map metre in its longest and shortest direction.
    stretch = np.linalg.svd(np.nan_to_num(in_space[:, :, 1:] - in_space[:, :, :1]) / step, compute_uv=False)
    return np.asarray((np.abs(stretch - 1) <= MOST_SCALE_ERROR * stretch).all(axis=(1, 2)))


def _check_measurable(points: Records, reference: Records | None, distances: str) -> None:
    layers = [points, reference] if reference else [points]
    for layer in layers:
        if layer.crs.ellipsoid is None and (distances == "ellipsoid" or any(other.crs.ellipsoid for other in layers)):
            raise NoEllipsoidError(layer.name, compared=distances != "ellipsoid")
    fitted = reference or points
    if fitted.crs.is_geographic and distances == "planar" and fitted.coordinates.shape[1] == 3:
        raise HeightsInDegreesError(fitted.name)
