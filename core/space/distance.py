"""Distance in the plane of a CRS, or on its ellipsoid."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .crs import Crs, Transform
from .geodesy import Ellipsoid, is_on_globe
from .shapes import Shapes

# The plane serves where its scale is true to within this share.
MOST_SCALE_ERROR = 0.005
# An edge is straight in its own CRS only. In another, pieces this long stay within a centimetre of it.
LONGEST_PIECE = 500  # metres
METRES_PER_DEGREE = 111_000
# Maps of the world often reach a little beyond a pole, by rounding.
BEYOND_POLE = 1e-4  # degrees


@dataclass(frozen=True)
class Metric:
    """Measures in the plane of a CRS, or on its ellipsoid."""

    crs: Crs
    on_ellipsoid: bool

    @property
    def ellipsoid(self) -> Ellipsoid | None:
        return self.crs.ellipsoid if self.on_ellipsoid else None

    @property
    def coordinate_crs(self) -> Crs:
        """The CRS of the metric's coordinates, but for their unit."""
        return self.crs.base if self.on_ellipsoid and self.crs.base else self.crs

    def convert(self, coordinates: np.ndarray, source: Crs, transform: Transform) -> np.ndarray:
        """To the metric's coordinates: metres on the plane, or degrees on the ellipsoid. NaN where that fails."""
        xy = transform(coordinates[:, :2], source, self.coordinate_crs) * self.coordinate_crs.unit
        if self.on_ellipsoid:
            xy[~is_on_globe(xy)] = np.nan
        if coordinates.shape[1] == 2:
            return xy
        return np.column_stack([xy, coordinates[:, 2] * source.z_unit])

    def convert_shapes(self, shapes: Shapes, source: Crs, transform: Transform) -> Shapes:
        """Like `convert`, for every vertex."""
        if source.is_geographic and self.on_ellipsoid:
            x, y = shapes.vertices.T
            pole = 90 / source.unit
            y = np.where(np.abs(y) < pole + BEYOND_POLE, np.clip(y, -pole, pole), y)
            shapes = replace(shapes, vertices=np.column_stack([x, y]))
        if source.wkt != self.coordinate_crs.wkt:
            if source.is_geographic:
                shapes = shapes.unwrapped(360 / source.unit).cut_to(LONGEST_PIECE / METRES_PER_DEGREE / source.unit)
            else:
                shapes = shapes.cut_to(LONGEST_PIECE / source.unit)
        return replace(shapes, vertices=self.convert(shapes.vertices, source, transform))


def is_true_to_scale(
    crs: Crs, ellipsoid: Ellipsoid, lows: np.ndarray, highs: np.ndarray, transform: Transform
) -> np.ndarray:
    """For each box in a projected CRS, whether a map metre is a ground metre all over it, in every direction.

    `lows` and `highs` hold the opposite corners of the boxes, in metres.
    """
    step = 10.0
    lattice = np.indices((5, 5)).reshape(2, -1).T / 4
    samples = lows[:, None] + lattice * (highs - lows)[:, None]
    # At each sample, a step to the east and a step to the north.
    triangles = samples[:, :, None] + np.array([[0, 0], [step, 0], [0, step]])
    lon_lat = Metric(crs, on_ellipsoid=True).convert(triangles.reshape(-1, 2) / crs.unit, crs, transform)
    in_space = ellipsoid.geocentric(lon_lat).reshape(len(lows), len(lattice), 3, 3)
    ground_steps = np.nan_to_num(in_space[:, :, 1:] - in_space[:, :, :1]) / step
    # The singular values are the ground lengths of a map metre in its longest and shortest direction.
    stretch = np.linalg.svd(ground_steps, compute_uv=False)
    scale_is_true = (np.abs(stretch - 1) <= MOST_SCALE_ERROR * stretch).all(axis=(1, 2))
    # UTM is true to scale all the way round the Earth, but past halfway the other way round is shorter.
    within_half_the_earth = np.linalg.norm(highs - lows, axis=1) < np.pi * ellipsoid.semi_minor
    return np.asarray(scale_is_true & within_half_the_earth)


def world_width(crs: Crs, x: float, y: float, transform: Transform) -> float | None:
    """How far along x the map repeats itself near this point, as degrees and Mercator do; else None."""
    if crs.base is None:
        return 360 / crs.unit if crs.is_geographic else None

    def degrees_east_of_point(shift: float) -> np.ndarray:
        probes = np.array([[x + shift, y], [x + shift, y + step]])
        return Metric(crs, on_ellipsoid=True).convert(probes, crs, transform)

    step = 100_000 / crs.unit
    here = degrees_east_of_point(0)
    degrees_per_step = float(degrees_east_of_point(step)[0, 0] - here[0, 0]) % 360
    if not degrees_per_step > 0:
        return None
    width = 360 * step / degrees_per_step
    return width if np.allclose(here, degrees_east_of_point(width), rtol=0, atol=1e-6) else None
