"""What a layer says of the run that made it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from math import isfinite, nan
from typing import Any, cast

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingContext,
    QgsProject,
    QgsReferencedPointXY,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..algorithms.compat import QgsProcessingException
from ..algorithms.fields import as_text
from ..algorithms.metadata import settings_of
from ..algorithms.read.crs import Transformer
from ..algorithms.read.geometry import Locator
from ..algorithms.read.layer_source import LayerSource
from ..algorithms.read.names import describing_fields, naming_field
from ..algorithms.review.fields import LONGEST_NAME_IN_SHAPEFILE, SCORES, ReviewFields
from ..algorithms.review.places import Projections, crs_text
from ..algorithms.review.read import description_of, fix_in, locate_records
from ..algorithms.tables import TableError
from ..algorithms.tables.numbers import number_in
from ..core import progress
from ..core.column_types import NAMING_SAMPLE
from ..core.origins import Origins


def newest_score(fields: ReviewFields) -> str | None:
    """NTHDIST or LOF, if the newest run on the layer added one."""
    added = {index: name for name in (*SCORES, "OUT_CAUSE") if (index := fields.index(name)) is not None}
    newest = added[max(added)] if added else None
    return newest if newest in SCORES else None


def _goes_by(layer: QgsVectorLayer, short_address: str) -> bool:
    """One of the two may name the only table of a file, where the other does not."""
    own = LayerSource(layer, None, QgsProcessingContext()).short_address
    return short_address in (own, own.partition("|")[0]) or short_address.partition("|")[0] == own


class Result:
    """A result layer as it is at one moment. It keeps no hold on the layer, so another thread may read it."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        source = LayerSource(layer, None, QgsProcessingContext())
        self.layer_fields = layer.fields()
        self.description = description_of(source)
        self.fields = ReviewFields(self.layer_fields.names(), self.description)
        self.settings = settings_of(layer)
        self.is_spatial = layer.isSpatial()
        self.is_filtered = bool(layer.subsetString())
        self._source = QgsVectorLayerFeatureSource(layer)

        sample = list(self.features(QgsFeatureRequest().setLimit(NAMING_SAMPLE)))
        self.name_field = self.field_named(self.settings.get("LABEL_FIELD", ""))
        if self.name_field is None:
            self.name_field = naming_field(self.layer_fields, sample, self.fields.ours)
        groups = map(self.field_named, filter(None, self.settings.get("GROUP_FIELD", "").split(";")))
        self.group_fields = [index for index in groups if index is not None]
        shown_anyway = {*self.fields.ours, *self.group_fields, self.name_field}
        self.describing_fields = describing_fields(self.layer_fields, sample, shown_anyway)

        transform = Transformer(layer.transformContext(), planar=True)
        self._projections = Projections(transform)
        self._locator = Locator(source, use_z=False)
        self._table = source
        if not self.is_spatial:
            named = filter(None, (self.settings.get(name) for name in ("X_FIELD", "Y_FIELD")))
            crs = QgsCoordinateReferenceSystem(self.settings.get("CRS", ""))
            with suppress(QgsProcessingException):  # its records then have no place on the map
                self._locator = locate_records(source, False, list(named), crs, transform)
            source.capture()

    @cached_property
    def locator(self) -> Locator:
        """As Apply's. For a table, the first use may read the layer through."""
        with suppress(QgsProcessingException, TableError):
            self._locator.decide()
        return self._locator

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        return self.locator.crs

    @property
    def coordinate_columns(self) -> list[int]:
        return self.locator.columns

    def features(self, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
        # An iterator that is left open holds one of the layer's few connections.
        with closing(self._source.getFeatures(request)) as features:
            for count, feature in enumerate(features):
                if count % 1000 == 0:
                    progress.allow_cancel()
                yield feature

    def field_named(self, name: str) -> int | None:
        """The field that had this name in the run's input."""
        indices = (self.layer_fields.lookupField(each) for each in (name, name[:LONGEST_NAME_IN_SHAPEFILE]))
        return next((index for index in indices if index >= 0), None)

    def loaded_reference(self) -> QgsVectorLayer | None:
        """The run's reference layer, if the project has it. Call it on the main thread."""
        address = self.settings.get("REFERENCE", "")
        for layer in cast(QgsProject, QgsProject.instance()).mapLayers().values() if address else ():
            if isinstance(layer, QgsVectorLayer) and layer.isValid() and _goes_by(layer, address):
                return layer
        return None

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
        """In `crs`. That of a table's row is the point at which Apply would find it."""
        if self.is_spatial:
            return feature.geometry()
        x, y = self._places.get(feature.id(), (nan, nan))
        return QgsGeometry.fromPointXY(QgsPointXY(x, y)) if isfinite(x + y) else QgsGeometry()

    def fix(self, feature: QgsFeature) -> QgsReferencedPointXY | None:
        """Where the feature is to be moved to, in the CRS that it is written in."""
        cells = [self.text(feature, name) for name in ("FIX_X", "FIX_Y", "FIX_CRS")]
        decimal_mark = self.description.text_form.decimal_mark if self.description else "."
        x, y, crs = fix_in(cells, self._projections.text_of(self.crs), self._projections, decimal_mark)
        return QgsReferencedPointXY(QgsPointXY(x, y), self._projections.crs(crs)) if isfinite(x + y) else None

    def fix_values(self, point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> dict[int, Any]:
        """The values that make this point a feature's fix, by field index. They are in the layer's CRS."""
        fix = QgsCoordinateTransform(crs, self.crs, QgsProject.instance()).transform(point)
        values = {"FIX_X": fix.x(), "FIX_Y": fix.y(), "FIX_CRS": crs_text(self.crs) or None}
        return {index: value for name, value in values.items() if (index := self.fields.index(name)) is not None}

    def named_place(self, feature: QgsFeature) -> QgsReferencedPointXY | None:
        """The place that the record names, if it lies far from there."""
        place = Origins.from_texts([self.text(feature, "OUT_ORIGIN")]).named_places.get(0)
        if self.description is None or place is None:
            return None
        crs = self._projections.crs(self.description.crs) if self.description.crs else self.crs
        return QgsReferencedPointXY(QgsPointXY(*place), crs)

    @cached_property
    def _places(self) -> dict[int, list[float]]:
        """Of a table's rows, by id."""
        places: dict[int, list[float]] = {}
        for ids, columns in self._table.blocks(self.coordinate_columns) if self.coordinate_columns else ():
            places.update(zip(ids.tolist(), self.locator.coordinates_in(columns)[0].tolist()))
        return places
