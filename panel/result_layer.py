"""What a layer says of the run that made it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from math import isfinite, nan
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..algorithms.metadata import settings_of
from ..algorithms.read.cell_text import as_text
from ..algorithms.read.columns import coordinate_pairs
from ..algorithms.read.names import SAMPLE, naming_field
from ..algorithms.review.fields import SCORES, ReviewFields
from ..algorithms.review.fixes import crs_from
from ..algorithms.tables.notation import coordinate
from ..core import progress


def newest_score(fields: ReviewFields) -> str | None:
    """NTHDIST or LOF, if the newest run on the layer added one."""
    added = {index: name for name in (*SCORES, "OUT_CAUSE") if (index := fields.index(name)) is not None}
    newest = added[max(added)] if added else None
    return newest if newest in SCORES else None


def number_in(value: Any) -> float:
    """The number in one of our fields, or NaN. A CSV file holds it as text, perhaps with a decimal comma."""
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return nan


class Result:
    """A result layer as it is at one moment. It keeps no hold on the layer, so another thread may read it."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self.layer_fields = layer.fields()
        self.fields = ReviewFields(self.layer_fields.names())
        self.settings = settings_of(layer)
        self.is_spatial = layer.isSpatial()
        self._source = QgsVectorLayerFeatureSource(layer)

        sample = list(self.features(QgsFeatureRequest().setLimit(SAMPLE)))
        self.name_field = self.field_named(self.settings.get("LABEL_FIELD", ""))
        if self.name_field is None:
            self.name_field = naming_field(self.layer_fields, sample, self.fields.ours)

        self.crs = layer.crs()
        self.coordinate_columns: tuple[int, ...] = ()
        if not self.is_spatial and (pairs := coordinate_pairs(self.layer_fields)):
            x, y, in_degrees = pairs[0]
            self.coordinate_columns = (x, y)
            named_crs = self.text(sample[0], "FIX_CRS") if sample else ""
            self.crs = QgsCoordinateReferenceSystem("EPSG:4326") if in_degrees else crs_from(named_crs)

    def features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        # An iterator that is left open holds one of the layer's few connections.
        with closing(self._source.getFeatures(request)) as features:
            for count, feature in enumerate(features):
                if count % 1000 == 0:
                    progress.allow_cancel()
                yield feature

    def field_named(self, name: str) -> int | None:
        index = self.layer_fields.lookupField(name)
        return index if index >= 0 else None

    def column_name(self, ours: str) -> str:
        """The name that one of our fields really got. Empty if the layer lacks it."""
        index = self.fields.index(ours)
        return "" if index is None else self.layer_fields.at(index).name()

    def text(self, feature: QgsFeature, ours: str) -> str:
        """The value of one of our fields. Empty if there is none."""
        index = self.fields.index(ours)
        return "" if index is None else (as_text(feature[index]) or "").strip()

    def number(self, feature: QgsFeature, ours: str) -> float:
        """The value of one of our fields. NaN if there is none."""
        index = self.fields.index(ours)
        return nan if index is None else number_in(feature[index])

    def name(self, feature: QgsFeature) -> str:
        name = None if self.name_field is None else as_text(feature[self.name_field])
        return name or f"#{feature.id()}"

    def own_values(self, feature: QgsFeature) -> list[tuple[str, str]]:
        """The name and the value of each field that is not ours."""
        values = enumerate(zip(self.fields.names, feature.attributes()))
        return [(name, as_text(value) or "") for index, (name, value) in values if index not in self.fields.ours]

    def geometry(self, feature: QgsFeature) -> QgsGeometry:
        """In `crs`. That of a table's row is the point in its coordinate columns."""
        if not self.coordinate_columns:
            return feature.geometry()
        x, y = (coordinate(feature[index], axis) for axis, index in enumerate(self.coordinate_columns))
        return QgsGeometry.fromPointXY(QgsPointXY(x, y)) if isfinite(x + y) else QgsGeometry()
