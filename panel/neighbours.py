"""The features that an outlier was measured against: its nearest in its group, in its own layer or the reference."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateTransform,
    QgsDistanceArea,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
)

from ..algorithms.attributes import as_text
from ..algorithms.compat import QgsCsException
from ..core import WGS84
from ..core.space.geodesy import cartesian
from .layer_scores import Scores
from .result_layer import Result

K_IF_UNKNOWN = 5  # the search gives each group a k of its own
# A shape's centre says only roughly how near it is, so this many more are measured.
SPARE = 100
MOST_FROM_REFERENCE = 20_000
WIDENINGS = 16


def geometry_of(layer: QgsVectorLayer, scores: Scores, row: int) -> QgsGeometry:
    if layer.isSpatial():
        return layer.getGeometry(int(scores.ids[row]))
    return QgsGeometry.fromPointXY(QgsPointXY(*scores.coordinates[row].tolist()))


def nearest_in_layer(layer: QgsVectorLayer, result: Result, scores: Scores, row: int, count: int) -> list[QgsGeometry]:
    """Of each location one, the nearest first."""
    rows = scores.groups[scores.group_of_row[row]].rows
    positions = cartesian(scores.coordinates[np.append(row, rows)], WGS84 if result.crs.isGeographic() else None)
    distances = np.linalg.norm(positions[1:] - positions[0], axis=1)
    others = np.flatnonzero(distances > 0)
    nearest = rows[others[distances[others].argsort()[: 10 * (count + SPARE)]]]
    _, firsts = np.unique(scores.coordinates[nearest], axis=0, return_index=True)
    candidates = (geometry_of(layer, scores, each) for each in nearest[np.sort(firsts)[: count + SPARE]])
    return _nearest(geometry_of(layer, scores, row), candidates, result, count)


def nearest_in_reference(geometry: QgsGeometry, result: Result, scores: Scores, row: int) -> list[QgsGeometry]:
    """In the CRS of the result. There are none unless the project has the reference, with its geometry."""
    reference = result.loaded_reference()
    if reference is None or not reference.isSpatial():
        return []
    group = dict(zip(scores.group_fields, map(as_text, scores.groups[scores.group_of_row[row]].values)))
    if not set(group) <= set(reference.fields().names()):
        return []
    project: Any = QgsProject.instance()
    try:
        extent = QgsCoordinateTransform(reference.crs(), result.crs, project).transformBoundingBox(reference.extent())
    except QgsCsException:
        return []
    extent.combineExtentWith(geometry.boundingBox())
    request = (
        QgsFeatureRequest().setDestinationCrs(result.crs, project.transformContext()).setLimit(MOST_FROM_REFERENCE)
    )

    def within(share: float) -> list[QgsGeometry]:
        box = geometry.boundingBox().buffered(share * max(extent.width(), extent.height()))
        features = reference.getFeatures(request.setFilterRect(box.intersect(extent.buffered(extent.width() / 100))))
        return [each.geometry() for each in features if all(as_text(each[name]) == group[name] for name in group)]

    k = neighbor_count(result)
    share = next((share for share in 0.5 ** np.arange(WIDENINGS, 0, -1) if len(within(share)) >= k), 1)
    # A feature in the corner of a box may be farther than one just outside it.
    return _nearest(geometry, within(3 * share), result, k)


def neighbor_count(result: Result) -> int:
    """The k of the run."""
    return int(float(result.settings.get("NEIGHBORS_USED") or result.settings.get("NEIGHBORS") or K_IF_UNKNOWN))


def _nearest(geometry: QgsGeometry, others: Iterable[QgsGeometry], result: Result, count: int) -> list[QgsGeometry]:
    ruler = QgsDistanceArea()
    if result.crs.isGeographic():
        ruler.setEllipsoid("WGS84")
    distinct = {bytes(each.asWkb()): each for each in others if not each.isEmpty()}
    return sorted(distinct.values(), key=lambda other: ruler.measureLength(geometry.shortestLine(other)))[:count]
