"""The points of a table, from its coordinate columns."""

from __future__ import annotations

from itertools import compress

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsPointXY, QgsWkbTypes

from ...core.records import Reason
from ...language import tr
from ..compat import QgsProcessingException
from .columns import coordinate, coordinate_pairs
from .geometry import Geometries
from .integrity import check_file
from .source import Source


class CoordinateColumns(Geometries):
    """The points of a table. `named` is its x and y field, if the user gave them."""

    def __init__(self, source: Source, named: list[str], crs: QgsCoordinateReferenceSystem) -> None:
        pairs = [(*map(source.field_index, named), False)] if named else coordinate_pairs(source.fields)
        names = source.fields.names()
        if len(pairs) != 1:
            cause = (
                tr("“{layer}” has more than one pair of coordinate columns among: {fields}.")
                if pairs
                else tr("“{layer}” has no geometry, and no columns such as lon and lat among: {fields}.")
            )
            remedy = tr("Name the two in X_FIELD and Y_FIELD. If a title stands above the header, delete it.")
            message = f"{cause} {remedy}".format(layer=source.name, fields=", ".join(names))
            raise QgsProcessingException(" ".join([message, *check_file(source)]))  # which may know a deeper cause
        x, y, in_degrees = pairs[0]
        if named and not crs.isValid():
            in_degrees = (x, y, True) in coordinate_pairs(source.fields)
        # A projected CRS is meant for the other tables of the run.
        self.crs = QgsCoordinateReferenceSystem("EPSG:4326") if in_degrees and not crs.isGeographic() else crs
        self.wkb_type, self.columns = QgsWkbTypes.Type.Point, [x, y]
        self._axes = (0, 1) if self.crs.isGeographic() else (None, None)
        remark = tr("Coordinates of “{layer}”: the columns “{x}” and “{y}”, in {crs}.")
        crs_name = self.crs.authid() or self.crs.description() or tr("no CRS")
        self.remarks = [remark.format(layer=source.name, x=names[x], y=names[y], crs=crs_name)]

    def coordinates(self, batch: list[QgsFeature]) -> tuple[np.ndarray, np.ndarray | Reason]:
        columns = zip(self.columns, self._axes)
        xy = np.array([[coordinate(feature[column], axis) for feature in batch] for column, axis in columns]).T
        return xy, np.isnan(xy).any(axis=1) * np.uint8(Reason.UNREADABLE)

    def complete(self, batch: list[QgsFeature], coordinates: np.ndarray) -> None:
        known = np.isfinite(coordinates).all(axis=1)
        for feature, (x, y) in zip(compress(batch, known.tolist()), coordinates[known].tolist()):
            feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
        for feature in compress(batch, (~known).tolist()):  # it may have held another row
            feature.clearGeometry()
