"""From features to the core's points, and back from rows to the same features."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from functools import cached_property
from math import isnan, nan
from typing import Any

import numpy as np
from qgis.core import QgsExpression, QgsFeature, QgsGeometry, QgsGeometryCollection, QgsPoint, QgsWkbTypes
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core import progress
from ...core.points import Points, Reason
from ...report.language import tr
from ..compat import LINE_GEOMETRY, NO_GEOMETRY, POINT_GEOMETRY, POLYGON_GEOMETRY, QgsProcessingException, is_null
from .crs import Transformer
from .source import Source


class PointReader:
    """A source is read twice. The second time, a feature is known by its content, because ids and order can change."""

    def __init__(self, source: Source, transform: Transformer, group_field: object, use_z: bool) -> None:
        _check_points(source, use_z)
        self.source, self._use_z = source, use_z
        self._crs = transform.describe(source, use_z)
        self.group_field = None if group_field is None else str(group_field)
        self._group_index = -1 if self.group_field is None else source.fields.lookupField(self.group_field)
        if self.group_field is not None and self._group_index < 0:
            message = tr("“{layer}” has no field “{field}” to group by. Choose one of: {fields}")
            fields = ", ".join(source.fields.names())
            raise QgsProcessingException(message.format(layer=source.name, field=group_field, fields=fields))
        self._record = np.dtype([("xyz", float, 3 if use_z else 2), ("group", np.int32), ("reason", np.int32)])
        # Groups are matched as text, because one layer may hold 7 where another holds 7.0 or "7".
        self._groups: dict[str | None, int] = {} if self.group_field else {None: 0}
        self.group_values: dict[Any, Any] = {None: None}  # by label

    def read(self) -> Points:
        ids, records = array("q"), bytearray()
        request = self.source.request().setSubsetOfAttributes([self._group_index] if self.group_field else [])
        for batch in self.source.batches(request):
            ids.extend(map(QgsFeature.id, batch))
            records += self._content(batch).tobytes()
        if not ids:
            message = tr("“{layer}” has no features. Check its filter and selection, or choose another layer.")
            raise QgsProcessingException(message.format(layer=self.source.name))
        self.ids, self._contents = np.asarray(ids), np.frombuffer(records, f"V{self._record.itemsize}")
        table, labels = self._contents.view(self._record), sorted(self._groups, key=self._sort_key)
        return Points.of(
            table["xyz"],
            reasons=table["reason"].astype(np.uint8),
            groups=np.argsort([self._groups[label] for label in labels]).astype(np.int32)[table["group"]],
            labels=tuple(labels),
            grouped_by=self.group_field,
            crs=self._crs,
            name=self.source.name,
        )

    def features(self) -> Iterator[tuple[list[QgsFeature], np.ndarray]]:
        """Batches of whole features, each with their rows among the points."""
        is_taken, done = np.zeros(len(self.ids), bool), 0
        for batch in self.source.batches(self.source.request()):
            contents, rows = self._content(batch), np.arange(done, done + len(batch))
            if contents.tobytes() != self._contents[done : done + len(batch)].tobytes() or is_taken[rows].any():
                rows = self._rows_like(contents.view(self._contents.dtype), is_taken)
            is_taken[rows], done = True, done + len(batch)
            yield batch, rows
        if done != len(self.ids):
            raise self._changed()

    def labels(self, rows: np.ndarray) -> tuple[str, list[str]]:
        """A heading, and what the layer's display field or expression says of each row."""
        source, ids = self.source, self.ids[rows].tolist()
        expression = QgsExpression(source.display_expression)
        # QGIS often picks the group field to display, which would not tell the rows apart.
        if not expression.isValid() or source.display_field == self.group_field:
            return tr("Feature id"), list(map(str, ids))
        names = {}
        with progress.share(0):
            for batch in source.batches(source.request().setLimit(-1).setFilterFids(ids)):
                for feature, content in zip(batch, self._content(batch)):
                    source.expression_context.setFeature(feature)
                    names[feature.id(), content.tobytes()] = as_text(expression.evaluate(source.expression_context))
        keys = zip(ids, (content.tobytes() for content in self._contents[rows]))
        return source.display_field or tr("Feature"), [names.get(key) or f"#{key[0]}" for key in keys]

    def _content(self, batch: list[QgsFeature]) -> np.ndarray:
        """All that a verdict depends on."""
        table, geometries = np.zeros(len(batch), self._record), list(map(QgsFeature.geometry, batch))
        dimensions = 3 if self._use_z else 2
        xyz = self._all_at_once(geometries, dimensions) if all(map(QgsFeature.hasGeometry, batch)) else None
        if xyz is None:
            points, table["reason"] = zip(*map(_only_point, geometries))
            xyz = np.array([(point.x(), point.y(), point.z()) for point in points])[:, :dimensions]
        table["xyz"] = np.where(np.isnan(xyz), nan, xyz)  # one bit pattern for every NaN
        if self.group_field:
            table["group"] = [self._group(feature[self._group_index]) for feature in batch]
        return table

    def _all_at_once(self, geometries: list[QgsGeometry], dimensions: int) -> np.ndarray | None:
        """The coordinates, in under half the time, if these are all plain points."""
        if QgsWkbTypes.flatType(self.source.wkb_type) != QgsWkbTypes.Type.Point:
            return None
        collected = QgsGeometry.collectGeometry(geometries)
        kind, wkb = collected.wkbType(), collected.asWkb().data()
        part = np.dtype([("header", "V5"), ("xyz", float, QgsWkbTypes.coordDimensions(kind))])
        if len(wkb) != 9 + len(geometries) * part.itemsize or (self._use_z and not QgsWkbTypes.hasZ(kind)):
            return None
        xyz = np.frombuffer(wkb, part, offset=9)["xyz"][:, :dimensions]
        return xyz if xyz[:, 2:].all() else None  # collecting fills a missing Z with 0

    def _group(self, value: Any) -> int:
        label = as_text(value)
        if label not in self._groups:
            self._groups[label] = len(self._groups)
            self.group_values.setdefault(label, value)
        return self._groups[label]

    def _sort_key(self, label: str | None) -> tuple[bool, float, str]:
        value = self.group_values[label]
        return label is None, value if isinstance(value, (int, float)) else 0, label or ""

    def _rows_like(self, contents: np.ndarray, is_taken: np.ndarray) -> np.ndarray:
        """For each content, a row that has it and is not taken yet. Equal contents have equal verdicts."""
        order, passed = self._by_content
        rows = []
        for first, end in zip(*(self._contents.searchsorted(contents, side, order) for side in ("left", "right"))):
            while first < end and first + passed[first] < end and is_taken[order[first + passed[first]]]:
                passed[first] += 1
            if first == end or first + passed[first] == end:
                raise self._changed()
            rows.append(order[first + passed[first]])
            is_taken[rows[-1]] = True
        return np.array(rows)

    @cached_property
    def _by_content(self) -> tuple[np.ndarray, np.ndarray]:
        return self._contents.argsort(), np.zeros(len(self._contents), np.intp)

    def _changed(self) -> QgsProcessingException:
        message = tr("“{layer}” changed while it was being read. Run again, or save a copy and use that.")
        return QgsProcessingException(message.format(layer=self.source.name))


def as_text(value: Any) -> str | None:
    """An attribute value as a person would write it, or None if there is none."""
    if isinstance(value, (str, int)):
        return str(value)
    if isinstance(value, float):
        return None if isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODateWithMs) or None
    return None if is_null(value) else str(value)


def _only_point(geometry: QgsGeometry) -> tuple[QgsPoint, Reason]:
    """The point, also out of a collection of one, or else an empty point and the reason."""
    shape = geometry.constGet()
    if type(shape) is QgsPoint:
        return shape, Reason.NONE
    if shape is None or shape.isEmpty():
        reason = Reason.NO_GEOMETRY
    elif not isinstance(shape, QgsGeometryCollection) or shape.dimension() > 0:
        reason = Reason.NOT_A_POINT
    elif shape.nCoordinates() > 1:
        reason = Reason.SEVERAL_PARTS
    else:
        return next(shape.vertices()), Reason.NONE
    return QgsPoint(nan, nan), reason


def _check_points(source: Source, use_z: bool) -> None:
    kind = QgsWkbTypes.geometryType(source.wkb_type)
    if kind == NO_GEOMETRY:
        problem = tr(
            "“{layer}” is a table without geometry. Load it as points with Layer > Add Layer > Add Delimited "
            "Text Layer, or run “Create points layer from table”. In a script, give a source such as {example} "
            "and check its X and Y fields, delimiter and decimal separator."
        )
    elif kind in (LINE_GEOMETRY, POLYGON_GEOMETRY):
        problem = tr(
            "“{layer}” holds lines or polygons, not points. Run “Centroids” or “Extract vertices” first. "
            "If it mixes them with points, add |geometrytype=Point to its path."
        )
    elif use_z and kind == POINT_GEOMETRY and not QgsWkbTypes.hasZ(source.wkb_type):
        problem = tr("“{layer}” has no Z values. Turn off “Use heights (Z)”, or add them with “Set Z value”.")
    else:
        return
    example = "delimitedtext://file:///path/points.csv?delimiter=,&xField=lon&yField=lat&crs=EPSG:4326"
    raise QgsProcessingException(problem.format(layer=source.name, example=example))
