"""Choosing planar or ellipsoidal distance for each group, and converting the records for it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..language import tr
from . import progress
from .errors import NoEllipsoidError, OutlierError, check_choice
from .records import Frozen, Reason, Records
from .sorting import rows_by_label
from .space.geodesy import Ellipsoid
from .space.geometry import Shapes
from .space.metric import METRES_PER_DEGREE, Crs, Metric, Transform, is_true_to_scale

DISTANCES = ("automatic", "planar", "ellipsoid")
# An edge is straight in its own CRS only. In another, pieces this long stay within a centimetre of it.
LONGEST_PIECE = 500  # metres
# Maps of the world often reach a little beyond a pole, by rounding.
BEYOND_POLE = 1e-4  # degrees


@dataclass(frozen=True, eq=False)
class Placement(Frozen):
    """All the records in the coordinates of one metric. A row that has no such coordinates is unusable."""

    metric: Metric
    groups: np.ndarray  # for each group, whether it is measured by this metric
    records: Records
    reference: Records | None

    @property
    def fitted(self) -> Records:
        """The records among which neighbours are sought."""
        return self.reference or self.records


def place_groups(records: Records, reference: Records | None, distances: str, transform: Transform) -> list[Placement]:
    """Like `place`, after matching the groups of the reference and excluding the rows that are off the globe."""
    reference = reference and reference.grouped_like(records)
    if distances != "planar":
        records = records.on_globe()
        reference = reference and reference.on_globe()
    with progress.share(0.05):
        return place(records, reference, distances, transform)


def place(records: Records, reference: Records | None, distances: str, transform: Transform) -> list[Placement]:
    """One placement or, where groups differ, a planar and an ellipsoidal one. A reference sets the CRS."""
    check_choice("distances", distances, DISTANCES)
    _check_measurable([records, reference] if reference else [records], distances)
    crs = (reference or records).crs
    if crs.ellipsoid and (distances == "ellipsoid" or (distances == "automatic" and crs.is_geographic)):
        return [_placed(records, reference, Metric(crs, on_ellipsoid=True), transform)]
    flat = _placed(records, reference, Metric(crs, on_ellipsoid=False), transform)
    if distances == "planar" or crs.ellipsoid is None:
        return [flat]
    holds_every_row = np.array_equal(flat.records.reasons, records.reasons)
    if holds_every_row and _is_plane_true(flat, crs.ellipsoid, transform, by_group=False)[0]:
        return [flat]

    # Decided again for each group, so that one group's stray does not change how another is measured.
    curved = _placed(records, reference, Metric(crs, on_ellipsoid=True), transform)
    flat = replace(flat, records=replace(flat.records, reasons=curved.records.reasons))
    if flat.reference and curved.reference:
        flat = replace(flat, reference=replace(flat.reference, reasons=curved.reference.reasons))
    is_flat = _is_plane_true(flat, crs.ellipsoid, transform, by_group=True)
    both = replace(flat, groups=is_flat), replace(curved, groups=~is_flat)
    return [placement for placement in both if placement.groups.any()]


def _placed(records: Records, reference: Records | None, metric: Metric, transform: Transform) -> Placement:
    every_group = np.ones(len((reference or records).labels), bool)
    with progress.share(0.5):
        placed = converted(records, metric, transform)
        placed_reference = reference and converted(reference, metric, transform)
    # A row that fails in the plane may still convert on the ellipsoid. So only there is a failure final.
    for layer in filter(None, (placed, placed_reference) if metric.on_ellipsoid else (records, reference)):
        layer.check_any_usable()
    return Placement(metric, every_group, placed, placed_reference)


def converted(records: Records, metric: Metric, transform: Transform) -> Records:
    """The records in the coordinates of the metric. A row that has none there becomes unusable."""
    if metric == Metric(records.crs, on_ellipsoid=False) and records.crs.unit == records.crs.z_unit == 1:
        return records  # a copy would only take memory
    coordinates = metric.convert(records.coordinates, records.crs, transform)
    has_failed = np.isnan(coordinates[:, 0] + coordinates[:, 1])
    records = replace(records, coordinates=coordinates).excluding(has_failed, Reason.UNTRANSFORMABLE)
    if not records.shapes:
        return records
    shapes = _converted_shapes(records.shapes.only_rows(records.usable), records.crs, metric, transform)
    has_failed = shapes.has_any(np.isnan(shapes.vertices).any(axis=1))
    reason = Reason.OFF_GLOBE if records.crs.is_geographic and metric.on_ellipsoid else Reason.UNTRANSFORMABLE
    return replace(records, shapes=shapes).excluding(has_failed, reason)


def _converted_shapes(shapes: Shapes, source: Crs, metric: Metric, transform: Transform) -> Shapes:
    if source.is_geographic and metric.on_ellipsoid:
        x, y = shapes.vertices.T
        pole = 90 / source.unit
        y = np.where(np.abs(y) < pole + BEYOND_POLE, np.clip(y, -pole, pole), y)
        shapes = replace(shapes, vertices=np.column_stack([x, y]))
    if source.wkt != metric.coordinate_crs.wkt:
        if source.is_geographic:
            shapes = shapes.unwrapped(360 / source.unit).cut_to(LONGEST_PIECE / METRES_PER_DEGREE / source.unit)
        else:
            shapes = shapes.cut_to(LONGEST_PIECE / source.unit)
    return replace(shapes, vertices=metric.convert(shapes.vertices, source, transform))


def _is_plane_true(flat: Placement, ellipsoid: Ellipsoid, transform: Transform, by_group: bool) -> np.ndarray:
    """Whether the plane is true to scale in the box around each group, or in one box around them all.

    A group has no box, and so no true plane, if it has no usable row or one that the plane cannot hold.
    """
    layers = [flat.records, flat.reference] if flat.reference else [flat.records]
    vertices, rows = zip(*(layer.vertices() for layer in layers))
    x, y = np.concatenate(vertices).T
    groups = np.concatenate([layer.groups[of_layer] for layer, of_layer in zip(layers, rows)])
    boxes = np.full((len(flat.groups) if by_group else 1, 4), np.nan)
    for group, members in rows_by_label(groups).items() if by_group else [(0, slice(None))]:
        boxes[group] = x[members].min(), y[members].min(), x[members].max(), y[members].max()
    with progress.share(0):
        return is_true_to_scale(flat.metric.crs, ellipsoid, boxes[:, :2], boxes[:, 2:], transform)


def _check_measurable(layers: list[Records], distances: str) -> None:
    needs_ellipsoid = distances == "ellipsoid" or any(layer.crs.ellipsoid for layer in layers)
    for layer in layers:
        if needs_ellipsoid and layer.crs.ellipsoid is None:
            raise NoEllipsoidError(layer.name, compared=distances != "ellipsoid")
    fitted = layers[-1]
    if fitted.crs.is_geographic and distances == "planar" and fitted.coordinates.shape[1] == 3:
        text = tr("Planar distances in “{layer}” would mix degrees with heights. Choose automatic distances.")
        raise OutlierError(text.format(layer=fitted.name))
